/*
 * A launch is one kernel with its arguments. The host cuts a plan into launches, in plain C; then
 * either a device runs them, or the tests' emulator does.
 */
#ifndef AXM_MOVE_CUDA_LAUNCH_H
#define AXM_MOVE_CUDA_LAUNCH_H

#include <axismap/plan.h>

#include "layout/cast.h"

AXM_BEGIN_DECLARATIONS

#include "move/nest.h"

enum {
    AXM_CUDA_THREADS = 256,          /* in every block */
    AXM_CUDA_VECTOR = 16,            /* bytes in the widest access */
    AXM_CUDA_BATCH = 4,              /* loads that a thread starts before it needs the first */
    AXM_CUDA_VECTOR_TILE_BITS = 10,  /* log2 of the vectors in a tile of vectors */
    AXM_CUDA_ELEMENT_TILE_BITS = 11, /* log2 of the elements in a tile of elements */
    AXM_CUDA_SETS = 256,             /* sets of a conversion's numbers in one launch */
    AXM_CUDA_MOST_ELEMENTS = 1 << 30 /* in one launch, so that indices take 32 bits */
};

typedef enum axm_cuda_kernel {
    AXM_CUDA_RUNS,
    AXM_CUDA_VECTOR_TILES,
    AXM_CUDA_ELEMENT_TILES,
    AXM_CUDA_SPLIT_CHANNELS,
    AXM_CUDA_MERGE_CHANNELS,
    AXM_CUDA_GENERAL
} axm_cuda_kernel;

/* Addresses and strides are unsigned, so that a place past the end of a tile merely wraps. */
typedef struct axm_cuda_loop {
    uint32_t extent;
    uint32_t multiplier; /* with `shift`, divides any number below 2^31 by the extent */
    uint32_t shift;
    uint32_t set_stride;
    uint64_t source_stride;
    uint64_t target_stride;
} axm_cuda_loop;

/* A nest in a kernel's terms: `loops` number its pieces of work, such as tiles. */
typedef struct axm_cuda_nest {
    uint64_t source;
    uint64_t target;
    uint32_t set;
    uint32_t count; /* the product of the loops' extents */
    int loop_count;

    /* The source is densest along x, and the target along y. A tile is 2^x_bits by 2^y_bits. */
    axm_cuda_loop x;
    axm_cuda_loop y;
    uint32_t x_bits;
    uint32_t y_bits;
    uint32_t padding_start; /* along y, whose extent counts the padding */
    uint32_t pad[4];        /* the pad value, repeated */

    axm_cuda_loop loops[AXM_MAX_LOOPS];
} axm_cuda_nest;

/* The numbers travel in the kernel's arguments, so that a launch needs no memory on the device. */
typedef struct axm_cuda_conversion {
    axm_conversion steps;
    int source_size; /* at most 8, as is target_size */
    int target_size;
    bool aligned; /* every element, to its size */
    float parameters[AXM_CUDA_SETS * AXM_PARAMETER_COUNT];
} axm_cuda_conversion;

/* For what is not affine. A place is a number whose digits are the target's factors. */
typedef struct axm_cuda_general {
    axm_indexer source;
    axm_indexer target;
    axm_divisor by_inner_extents[AXM_MAX_FACTORS];
    int64_t first_place;

    /* The launch takes only these positions along one axis, which its sets of numbers follow. */
    int along; /* or -1 */
    int top_factor;
    int64_t first_digit; /* of that factor, whose extent counts from there */
    int64_t first_position;
    int64_t first_set;
} axm_cuda_general;

typedef struct axm_cuda_launch {
    axm_cuda_kernel kernel;
    int width; /* bytes that move as one element; 0 if `conversion` handles each */
    uint32_t blocks;
    axm_cuda_nest nest;
    axm_cuda_conversion conversion;
    axm_cuda_general general;
} axm_cuda_launch;

typedef axm_status (*axm_cuda_launcher)(const axm_cuda_launch *launch, void *context);

/* Hands each launch to `launcher`, in order, until one fails. Reads no byte of either buffer. */
axm_status axm_cuda_for_each_launch(const axm_plan *plan, const void *source, void *target,
                                    int64_t most_elements, axm_cuda_launcher launcher,
                                    void *context);

/*
 * Picks the kernel for a nest that fits one launch, and lays out its work. The nest's origins are
 * addresses. Of the launch, the pad and all of the conversion but `aligned` must be set.
 */
void axm_cuda_choose(axm_cuda_launch *launch, const axm_nest *nest);

/* The checks of axm_cuda_run() that need no device. */
axm_status axm_cuda_check(const axm_plan *plan, const void *source, size_t source_size,
                          const void *target, size_t target_size, axm_error *error);

AXM_END_DECLARATIONS

#endif
