/*
 * A plan moves a tensor from one layout to another, and may convert its elements on the way.
 *
 * Make it once and run it often. It never changes, so any number of threads may run it at once, and
 * a run allocates nothing.
 *
 * In an optimised build no call here takes more than 48 KB of stack, on any thread. With the CMake
 * option AXISMAP_SMALL, a run takes no more than 8 KB. On a Cortex-M, nor does axm_plan_init().
 */
#ifndef AXISMAP_PLAN_H
#define AXISMAP_PLAN_H

#include <axismap/isa.h>
#include <axismap/layout.h>
#include <axismap/tensor.h>

AXM_BEGIN_DECLARATIONS

typedef struct axm_plan axm_plan;

/* No numbers (the default), one number, or one for each coordinate of `along_axes`. */
typedef struct axm_floats {
    const float *values;
    size_t count;
} axm_floats;

typedef struct axm_doubles {
    const double *values;
    size_t count;
} axm_doubles;

typedef struct axm_integers {
    const int32_t *values;
    size_t count;
} axm_integers;

/*
 * What a plan is to do. Start from zeros, which are the defaults, and set `size`, so that later
 * releases can add fields. A plan copies what it needs, and keeps none of these pointers.
 *
 *     axm_plan_spec spec = {.size = sizeof spec, .from = "NHWC", .to = "NCHW",
 *                           .dtype = AXM_U8, .shape = {4, {1, 720, 1280, 3}}};
 */
typedef struct axm_plan_spec {
    size_t size;

    /* Two layouts or presets of the same axes, */
    const char *from;
    const char *to;
    /* or two permutations of one domain, whose axes then go by the letters A, B, C and so on. */
    const axm_permutation *from_permutation;
    const axm_permutation *to_permutation;

    axm_dtype dtype;            /* the source's */
    axm_shape shape;            /* the source's, as stored */
    const axm_extents *extents; /* what the shape leaves open: see axm_layout_extents() */

    /*
     * Byte strides, one for each stored dimension (NULL for row-major), and the bytes from the
     * start of the buffer to element zero. A target may not overlap itself; its gaps are left
     * alone. A side of 4-bit elements is row-major, and takes no strides. If a target has an odd
     * number of them, the last half of its last byte becomes zero.
     */
    const int64_t *source_strides;
    const int64_t *target_strides;
    size_t source_offset;
    size_t target_offset;

    /*
     * One element of the target's type, for its padding; a 4-bit one lies in the low half of a
     * byte. NULL means the target's zero point, else 0. Where zero points differ, padding beyond
     * the end of their own axes is 0, and any other is refused without `pad`.
     */
    const void *pad;

    /* The highest tier to use. A tier of another architecture means the portable one. */
    axm_isa max_isa;

    /*
     * Conversion. These steps run in f32, without FMA, in this order:
     *
     *   1. with `scale`, from an integer type:  (x - zero_point) * scale
     *   2. with `mean` or `std`:                (x - mean) * (1.0f / std)
     *   3. with `scale`, into an integer type:  saturate(round_half_even(x / scale) + zero_point)
     *
     * Between two integer types, `scale` needs step 2, and serves step 3 alone. A plain cast rounds
     * once, half to even, and saturates into an integer type. There NaN gives the zero point, or 0.
     *
     * The steps run in f64, and divide by `std`, if either type is f64, or if there is a step 2 and
     * either is an integer of 32 bits or more.
     *
     * `cast` is the target's type. AXM_NO_DTYPE keeps the source's, but integers that are
     * normalised become f32. With a zero point they keep their type, and a scale alone is refused.
     */
    axm_dtype cast;
    axm_floats mean;
    axm_floats std;
    axm_floats scale;
    axm_integers zero_point;
    /*
     * The axes that lists of numbers follow, in row-major order and before any reversal, such as
     * "CM". NULL means "C".
     */
    const char *along_axes;
    /* In place of `mean` and `std`, for numbers that a float would round. */
    axm_doubles mean_f64;
    axm_doubles std_f64;
} axm_plan_spec;

/* How the two layouts differ. Strides and conversion do not count. */
typedef enum axm_plan_kind {
    AXM_PLAN_IDENTITY = 0,  /* the same layout, without padding */
    AXM_PLAN_RESHAPE = 1,   /* the same elements in the same order */
    AXM_PLAN_TRANSPOSE = 2, /* whole axes change places */
    AXM_PLAN_REPACK = 3     /* blocks, padding, reversal or a swizzle */
} axm_plan_kind;

/* One side of a plan. Constant, and valid as long as the plan; later releases may add fields. */
typedef struct axm_plan_side {
    axm_layout layout;
    axm_dtype dtype;
    axm_shape shape;
    int64_t strides[AXM_MAX_RANK]; /* in bytes, but in elements for a 4-bit type */
    size_t offset;
    size_t buffer_size; /* the least that a run accepts */
} axm_plan_side;

/*
 * A parallel loop, lent to a run. `run` must call task(context, i) once for each i below `count`,
 * on any threads and in any order, and return when all have returned. Small work never calls it.
 */
typedef void (*axm_task)(void *context, size_t index);

typedef struct axm_parallel {
    void (*run)(void *pool, axm_task task, void *context, size_t count);
    void *pool;
    int threads; /* how many tasks can run at once */
} axm_parallel;

/* Makes a plan on the heap. On failure `*plan` is NULL. */
AXM_API axm_status axm_plan_create(axm_plan **plan, const axm_plan_spec *spec, axm_error *error);

/* Frees a plan from axm_plan_create(). NULL is allowed. */
AXM_API void axm_plan_destroy(axm_plan *plan);

/* The bytes that axm_plan_init() needs for this spec, at any alignment. */
AXM_API axm_status axm_plan_size(const axm_plan_spec *spec, size_t *size, axm_error *error);

/* Makes a plan in the caller's memory, without allocating. Never move, copy or destroy it. */
AXM_API axm_status axm_plan_init(axm_plan **plan, void *memory, size_t size,
                                 const axm_plan_spec *spec, axm_error *error);

/*
 * Runs a plan, on the calling thread if `parallel` is NULL. The buffers need no alignment. Fails,
 * with nothing written, if a buffer is too small or the two tensors overlap. Gaps count as part of
 * a tensor, so two that interleave overlap too.
 */
AXM_API axm_status axm_plan_run(const axm_plan *plan, const void *source, size_t source_size,
                                void *target, size_t target_size, const axm_parallel *parallel,
                                axm_error *error);

/*
 * Some large plans run faster with more scratch memory than the stack can spare. This is how many
 * bytes a run on so many threads could use: at most 320 KB for each, and 0 for most plans.
 */
AXM_API size_t axm_plan_scratch_size(const axm_plan *plan, int threads);

/*
 * axm_plan_run(), with scratch memory lent to it. That needs no alignment, and must be no part of
 * either tensor or in use by another run. If it is NULL or too small, the run does without.
 */
AXM_API axm_status axm_plan_run_with_scratch(const axm_plan *plan, const void *source,
                                             size_t source_size, void *target, size_t target_size,
                                             const axm_parallel *parallel, void *scratch,
                                             size_t scratch_size, axm_error *error);

AXM_API const axm_plan_side *axm_plan_source(const axm_plan *plan);
AXM_API const axm_plan_side *axm_plan_target(const axm_plan *plan);
AXM_API const axm_extents *axm_plan_extents(const axm_plan *plan);
AXM_API axm_plan_kind axm_plan_get_kind(const axm_plan *plan);

/* "identity", "reshape", "transpose" or "repack"; NULL for any other value. */
AXM_API const char *axm_plan_kind_name(axm_plan_kind kind);

/*
 * Describes the loop nests and how each is run, in lines for people, which may change between
 * releases. Like snprintf, it writes at most `size` bytes and returns the length of the whole text.
 */
AXM_API size_t axm_plan_print(const axm_plan *plan, char *text, size_t size);

/* Copies between two views of one type and shape, whatever their strides, without allocating. */
AXM_API axm_status axm_tensor_copy(const axm_tensor *source, const axm_tensor *target,
                                   axm_error *error);

AXM_END_DECLARATIONS

#endif
