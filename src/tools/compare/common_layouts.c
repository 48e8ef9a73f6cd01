/*
 * Trying every common layout against the dump. Unlike tracing (trace.h), this needs no rare values,
 * so it serves tiny, constant and repetitive tensors too, and lists all the layouts that fit those.
 *
 * The loops nest from the last function here to the first: over the axis that has a block and the
 * block's size, the order of the axes, the block's place, and the axis that is reversed.
 */
#include <axismap/preset.h>

#include "tools/compare/matches.h"

#define NO_AXIS (-1)

typedef struct enumeration {
    axm_search *search;
    int64_t start;
    int64_t size;
    int axis_count;

    /* The layout that the loops have reached. */
    int order[AXM_DETECT_MAX_AXES];
    int reversed_axis;
    int blocked_axis;
    int block;
    int block_place; /* how many letters stand before it */
    bool is_merged;  /* the block shares a dimension with its letter, as in (C8c) */
} enumeration;

static void append(axm_layout *layout, axm_factor factor, bool is_merged) {
    factor.dimension = is_merged ? layout->rank - 1 : layout->rank++;
    layout->factors[layout->factor_count++] = factor;
}

static void visit_layout(const enumeration *at) {
    const char *letters = at->search->axes->letters;
    axm_layout layout = {0};
    for (int place = 0; place <= at->axis_count; place++) {
        if (at->blocked_axis != NO_AXIS && place == at->block_place) {
            append(&layout, (axm_factor){letters[at->blocked_axis], .block = at->block},
                   at->is_merged);
        }
        if (place < at->axis_count) {
            const int axis = at->order[place];
            append(&layout, (axm_factor){letters[axis], .reversed = axis == at->reversed_axis},
                   false);
        }
    }
    axm_matches_try(at->search, &layout, NULL, at->start, at->size);
}

static void visit_reversals(enumeration *at) {
    for (at->reversed_axis = NO_AXIS; at->reversed_axis < at->axis_count; at->reversed_axis++) {
        if (at->reversed_axis == NO_AXIS || at->search->axes->extents[at->reversed_axis] > 1) {
            visit_layout(at);
        }
    }
}

/*
 * A block right after its own letter moves no element. Such a layout is tried only if the block
 * pads the axis, as in NHW(C8c), or if the dump's shape has a dimension for it, as in NHWC8c.
 */
static void visit_block_places(enumeration *at) {
    const bool pads = at->size > at->search->golden->count;
    const axm_shape *shape = &at->search->operands->spec.b->shape;
    for (int place = 0; place <= at->axis_count; place++) {
        const bool follows_letter = place > 0 && at->order[place - 1] == at->blocked_axis;
        at->block_place = place;
        at->is_merged = false;
        if (!follows_letter ||
            (shape->rank == at->axis_count + 1 && shape->extents[place] == at->block)) {
            visit_reversals(at);
        }
        if (follows_letter && pads) {
            at->is_merged = true;
            visit_reversals(at);
        }
    }
}

/* The first `place` axes of the order are chosen, and `used_bits` has them. */
static void visit_orders(enumeration *at, int place, unsigned used_bits) {
    if (place == at->axis_count) {
        (at->blocked_axis == NO_AXIS ? visit_reversals : visit_block_places)(at);
    }
    for (int axis = 0; axis < at->axis_count; axis++) {
        if ((used_bits >> axis & 1) == 0) {
            at->order[place] = axis;
            visit_orders(at, place + 1, used_bits | 1U << axis);
        }
    }
}

void axm_try_common_layouts(axm_search *search, int64_t start, int64_t size) {
    const axm_layout *golden = &search->operands->golden_layout;
    axm_matches_try(search, golden, NULL, start, size);
    const axm_preset *preset = NULL;
    for (size_t i = 0; (preset = axm_preset_at(i)) != NULL; i++) {
        axm_layout layout;
        if (axm_search_resolve(search, &layout, preset->name, NULL) == AXM_OK &&
            axm_layout_axis_bits(&layout) == axm_layout_axis_bits(golden)) {
            axm_matches_try(search, &layout, preset->name, start, size);
        }
    }
    const int64_t count = search->golden->count;
    enumeration at = {search, start, size, search->axes->count, .blocked_axis = NO_AXIS};
    if (count == size) {
        visit_orders(&at, 0, 0);
    }
    for (at.blocked_axis = 0; at.blocked_axis < at.axis_count; at.blocked_axis++) {
        const int64_t extent = search->axes->extents[at.blocked_axis];
        for (at.block = 2; at.block <= AXM_DETECT_MAX_BLOCK;
             at.block += at.block < 64 ? 1 : at.block) {
            const int64_t padded = axm_divide_up(extent, at.block) * at.block;
            if (count / extent * padded == size) {
                visit_orders(&at, 0, 0);
            }
        }
    }
}
