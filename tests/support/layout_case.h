/*
 * Random conversions between layouts, and a naive reference for them. The reference knows nothing
 * of the library's parser, planner or indexers: it takes one coordinate at a time, with / and %.
 * It needs no test framework, so that device tests can use it too.
 */
#ifndef AXM_TESTS_LAYOUT_CASE_H
#define AXM_TESTS_LAYOUT_CASE_H

#include <axismap/plan.h>

#include "support/random.h"

AXM_BEGIN_DECLARATIONS

enum { CASE_MAX_AXES = 6, CASE_MAX_PARAMETERS = 512 };

/* What a random case may have, beyond a permutation. */
enum {
    CASE_BLOCKS = 1, /* and merges, ones and reversals */
    CASE_STRIDES = 2,
    CASE_CONVERSION = 4,
    CASE_TOKENS = 8, /* with CASE_BLOCKS: pitches and steps; and lists along two axes */
    CASE_SWIZZLE = 16,
    CASE_PACKED = 32, /* 4-bit elements, on one side at least */
    /* Both sides end in a block of one axis, and neither divides the other. */
    CASE_UNLIKE_BLOCKS = 64,
    /* As weights for a GPU have: round extents, swizzles of whole lanes, and 4 bits cast to 8. */
    CASE_TILES = 128
};

typedef struct case_token {
    int axis; /* 0 is A; -1 is a 1 */
    int block;
    int dimension;
    int step; /* 0 for the usual order */
} case_token;

typedef struct case_side {
    int token_count;
    case_token tokens[AXM_MAX_FACTORS];
    bool reversed[CASE_MAX_AXES];
    int pitches[AXM_MAX_RANK];
    axm_swizzle swizzle;
    char text[256];
    axm_dtype dtype;
    axm_shape shape;
    int64_t strides[AXM_MAX_RANK];
    size_t offset;
    size_t size; /* of a buffer that holds just this tensor */
} case_side;

/* `spec` points into the struct, so pass it by address. */
typedef struct layout_case {
    int axis_count;
    int64_t extents[CASE_MAX_AXES];
    case_side source;
    case_side target;
    axm_plan_spec spec;
    axm_extents given;
    char along[3];
    uint8_t pad[16];
    float floats[3][CASE_MAX_PARAMETERS];
    int32_t zero_points[CASE_MAX_PARAMETERS];
} layout_case;

/* A case whose sides store about `most_elements` at most. */
void case_make(layout_case *c, random_state *random, unsigned features, int64_t most_elements);

/* Random bytes; for a conversion, mostly numbers of a size that its steps do not saturate. */
void case_fill_source(const layout_case *c, random_state *random, uint8_t *source);

/* Writes every element of the target, padding included, and leaves its gaps alone. */
void case_reference(const layout_case *c, const uint8_t *source, uint8_t *target);

/* The coordinates of the element at a row-major place in a side. False for padding. */
bool case_coordinates(const layout_case *c, const case_side *side, int64_t place,
                      int64_t *coordinates);

int64_t case_stored_count(const case_side *side);
int64_t case_token_extent(const layout_case *c, const case_side *side, int token);

AXM_END_DECLARATIONS

#endif
