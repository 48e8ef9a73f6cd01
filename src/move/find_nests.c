/*
 * Refining the two maps (layout/map.h) writes each axis in digits that have a stride on both sides.
 * Any range of positions is then a few boxes of those digits: with blocks of 8, the 20 channels are
 * 2 whole blocks and then 4 channels. A nest is one box of each axis.
 */
#include "move/find_nests.h"

#include "layout/map.h"

enum { MAX_LEVELS = 6, MAX_BOXES = 2 * MAX_LEVELS };

/* `count` steps of the digit `level`, with all lower digits whole, from the position `start`. */
typedef struct box {
    int64_t start;
    int64_t count;
    int level;
} box;

/* A range of one axis, in digits whose steps ascend from 1. The last digit has no bound. */
typedef struct axis_range {
    int axis;
    int level_count;
    int box_count;
    int64_t steps[MAX_LEVELS];
    int64_t strides[MAX_LEVELS][AXM_OPERAND_COUNT];
    int64_t row_padding;   /* follows the last box */
    int64_t padding_start; /* of the padding that no row takes along */
    int64_t stored_extent; /* in the target */
    box boxes[MAX_BOXES];
} axis_range;

typedef struct nest_finder {
    const axm_problem *problem;
    axm_map source; /* these two place the elements, */
    axm_map target;
    axm_map stored; /* and this the target's padding too */
    int64_t parameter_origin;
    int axis_count;
    axis_range ranges[AXM_MAX_LOOPS];
    axm_nest *nests; /* NULL if they are only counted, */
    axm_nest latest; /* and then each is made here */
    int count;
    int padded_count;
} nest_finder;

static axm_nest *nest_at(nest_finder *p, int index) {
    return p->nests != NULL ? &p->nests[index] : &p->latest;
}

static void bind_side(axm_map *map, const axm_plan_side *side, const axm_extents *extents) {
    axm_map_bind(map, &side->layout, extents, NULL, side->strides);
    axm_map_coalesce(map);
}

/* Counts an axis from its other end, by complementing each digit. False if a block is partial. */
static bool mirror(axm_map *map, int axis) {
    const int64_t extent = map->extents[axis];
    axm_digit *end = map->digits + map->count;
    for (const axm_digit *d = map->digits; d < end; d++) {
        if (d->axis == axis && extent % d->step != 0) {
            return false;
        }
    }
    for (axm_digit *d = map->digits; d < end; d++) {
        if (d->axis == axis) {
            map->origin += (d->extent - 1) * d->stride;
            d->stride = -d->stride;
        }
    }
    map->reversed_bits ^= 1U << axis;
    return true;
}

/* Makes both maps count each axis the same way, and in the same digits. */
static bool align(axm_map *source, axm_map *target) {
    for (int axis = 0; source->reversed_bits != target->reversed_bits; axis++) {
        if (axm_map_reverses(source, axis) != axm_map_reverses(target, axis) &&
            !mirror(source, axis) && !mirror(target, axis)) {
            return false;
        }
    }
    return axm_map_refine(source, target, AXM_ALL_AXES) == 0;
}

/* Takes the range's digits from aligned maps. `source` is NULL for padding, which reads nothing. */
static bool read_digits(axis_range *range, const axm_map *source, const axm_map *target,
                        int64_t parameter_step) {
    range->level_count = 0;
    for (const axm_digit *d = axm_map_above(target, range->axis, 0); d != NULL;
         d = axm_map_above(target, range->axis, d->step)) {
        const int level = range->level_count++;
        if (level == MAX_LEVELS) {
            return false;
        }
        range->steps[level] = d->step;
        range->strides[level][AXM_SOURCE] =
            source != NULL ? axm_map_find(source, d->axis, d->step)->stride : 0;
        range->strides[level][AXM_TARGET] = d->stride;
        range->strides[level][AXM_PARAMETERS] = d->step * parameter_step;
    }
    return true;
}

static void cut_into_boxes(axis_range *range, int64_t start, int64_t end) {
    range->row_padding = 0;
    range->box_count = 0;
    while (start < end) {
        int level = range->level_count - 1;
        while (level > 0 &&
               (start % range->steps[level] != 0 || range->steps[level] > end - start)) {
            level--;
        }
        int64_t length = end - start;
        if (level + 1 < range->level_count) {
            const int64_t above = range->steps[level + 1];
            length = axm_min(length, above - start % above);
        }
        const box found = {start, length / range->steps[level], level};
        range->boxes[range->box_count++] = found;
        start += found.count * range->steps[level];
    }
}

/* Padding that continues a contiguous row is written with the row, while it is in the cache. */
static void attach_row_padding(const nest_finder *p, axis_range *range) {
    const int64_t size = (int64_t)axm_dtype_stride(p->problem->target.dtype);
    if (range->boxes[range->box_count - 1].level == 0 && range->strides[0][AXM_TARGET] == size &&
        axm_map_find(&p->stored, range->axis, 1)->stride == size) {
        const int64_t row = axm_map_find(&p->stored, range->axis, 1)->extent;
        const int64_t extent = p->stored.extents[range->axis];
        range->padding_start = axm_divide_up(extent, row) * row;
        range->row_padding = range->padding_start - extent;
    }
}

static bool add_axis(nest_finder *p, char letter) {
    const int axis = letter - 'A';
    const int64_t extent = p->stored.extents[axis];
    const int64_t block = axm_layout_block_product(&p->problem->target.layout, letter);
    if (extent == 1 && block == 1) {
        return true;
    }
    if (p->axis_count == AXM_MAX_LOOPS) {
        return false;
    }
    axis_range *range = &p->ranges[p->axis_count++];
    range->axis = axis;
    range->padding_start = extent;
    range->stored_extent = axm_divide_up(extent, block) * block;
    int64_t follows = axm_parameter_stride(p->problem, letter);
    if (axm_map_reverses(&p->target, axis)) {
        p->parameter_origin += (extent - 1) * follows;
        follows = -follows;
    }
    /* A lone position has no digit, but keeps the stride that its row's padding continues. */
    if (!(extent == 1 ? read_digits(range, NULL, &p->stored, follows)
                      : read_digits(range, &p->source, &p->target, follows))) {
        return false;
    }
    cut_into_boxes(range, 0, extent);
    if (range->stored_extent > extent) {
        attach_row_padding(p, range);
    }
    return true;
}

static bool add_box(axm_nest *nest, const axis_range *range, int which) {
    const box *b = &range->boxes[which];
    if (nest->loop_count + b->level >= AXM_MAX_LOOPS) {
        return false;
    }
    axm_loop *lowest = &nest->loops[nest->loop_count];
    int64_t rest = b->start;
    for (int level = range->level_count - 1; level >= 0; level--) {
        const int64_t digit = rest / range->steps[level];
        rest -= digit * range->steps[level];
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            nest->origins[operand] += digit * range->strides[level][operand];
        }
    }
    for (int level = 0; level <= b->level; level++) {
        axm_loop *loop = &nest->loops[nest->loop_count++];
        loop->extent = level == b->level ? b->count : range->steps[level + 1] / range->steps[level];
        memcpy(loop->strides, range->strides[level], sizeof loop->strides);
    }
    if (which == range->box_count - 1 && range->row_padding > 0) {
        const axm_loop row = *lowest;
        *lowest = nest->loops[0];
        nest->loops[0] = row;
        nest->row_padding = range->row_padding;
    }
    return true;
}

/* One nest for each way to choose a box from every range. */
static bool add_nests(nest_finder *p, bool fills) {
    int choices[AXM_MAX_LOOPS] = {0};
    for (int carry = -1; carry < p->axis_count;) {
        if (p->count == AXM_MAX_NESTS) {
            return false;
        }
        axm_nest *nest = nest_at(p, p->count);
        nest->fills = fills;
        nest->loop_count = 0;
        nest->row_padding = 0;
        nest->origins[AXM_SOURCE] = fills ? 0 : p->source.origin;
        nest->origins[AXM_TARGET] = fills ? 0 : p->target.origin;
        nest->origins[AXM_PARAMETERS] = fills ? 0 : p->parameter_origin;
        for (int i = 0; i < p->axis_count; i++) {
            if (!add_box(nest, &p->ranges[i], choices[i])) {
                return false;
            }
        }
        axm_nest_simplify(nest);
        p->count++;
        p->padded_count += nest->row_padding > 0 ? 1 : 0;
        for (carry = 0; carry < p->axis_count && ++choices[carry] == p->ranges[carry].box_count;
             carry++) {
            choices[carry] = 0;
        }
    }
    return true;
}

/* Fills one axis's padding, across all that the target stores of the others. */
static bool add_padding(nest_finder *p, int padded) {
    for (int i = 0; i < p->axis_count; i++) {
        axis_range *range = &p->ranges[i];
        if (!read_digits(range, NULL, &p->stored, 0)) {
            return false;
        }
        cut_into_boxes(range, i == padded ? range->padding_start : 0, range->stored_extent);
    }
    return add_nests(p, true);
}

/* Fills the target from `first` on along one dimension, and whole along the others. */
static void fill_from(axm_nest *nest, const axm_plan_side *target, int dimension, int64_t first) {
    *nest = (axm_nest){.fills = true, .loop_count = target->shape.rank};
    for (int i = 0; i < nest->loop_count; i++) {
        nest->loops[i] = (axm_loop){target->shape.extents[i], {[AXM_TARGET] = target->strides[i]}};
    }
    nest->loops[dimension].extent -= first;
    nest->origins[AXM_TARGET] = first * target->strides[dimension];
    axm_nest_simplify(nest);
}

/* Fills the end of a dimension, where a pitch pads it. */
static bool add_gap(nest_finder *p, int dimension) {
    const axm_plan_side *target = &p->problem->target;
    const axm_layout *to = &p->problem->target.layout;
    int64_t used = 1;
    for (int i = 0; i < to->factor_count; i++) {
        if (to->factors[i].dimension == dimension) {
            used *= axm_factor_extent(to, &to->factors[i], &p->problem->extents);
        }
    }
    const int64_t gap = target->shape.extents[dimension] - used;
    if (gap == 0) {
        return true;
    }
    /* If the only nest's rows are this dimension, the gap is written with them. */
    axm_nest *only = nest_at(p, 0);
    const int64_t size = (int64_t)axm_dtype_stride(target->dtype);
    if (p->count == 1 && only->row_padding == 0 && target->strides[dimension] == size &&
        only->loops[0].strides[AXM_TARGET] == size && only->loops[0].extent == used) {
        only->row_padding = gap;
        p->padded_count++;
        return true;
    }
    if (p->count == AXM_MAX_NESTS) {
        return false;
    }
    fill_from(nest_at(p, p->count++), target, dimension, used);
    return true;
}

int axm_find_background(const axm_problem *problem, axm_nest *nest) {
    axm_map target;
    bind_side(&target, &problem->target, &problem->extents);
    if (target.has_gaps && nest != NULL) {
        fill_from(nest, &problem->target, 0, 0);
    }
    return target.has_gaps ? 1 : 0;
}

void axm_find_plain_nest(const axm_problem *problem, axm_nest *nest) {
    nest->fills = false;
    nest->loop_count = problem->target.layout.rank;
    nest->row_padding = 0;
    memset(nest->origins, 0, sizeof nest->origins);
    for (int i = 0; i < nest->loop_count; i++) {
        const char letter = problem->target.layout.factors[i].axis;
        int from = 0;
        while (problem->source.layout.factors[from].axis != letter) {
            from++;
        }
        nest->loops[i] = (axm_loop){problem->target.shape.extents[i],
                                    {problem->source.strides[from], problem->target.strides[i],
                                     axm_parameter_stride(problem, letter)}};
    }
    axm_nest_simplify(nest);
}

bool axm_find_nests(const axm_problem *problem, axm_nest *nests, int *count, int *padded_count) {
    if (AXM_MAX_NESTS == 0) {
        return false;
    }
    nest_finder p;
    p.problem = problem;
    p.nests = nests;
    p.axis_count = p.count = p.padded_count = 0;
    p.parameter_origin = 0;
    bind_side(&p.source, &problem->source, &problem->extents);
    bind_side(&p.stored, &problem->target, &problem->extents);
    p.target = p.stored;
    axm_map_trim(&p.source);
    axm_map_trim(&p.target);

    char letters[AXM_MAX_AXES + 1];
    bool affine = align(&p.source, &p.target);
    for (int i = axm_layout_axes(&problem->target.layout, letters) - 1; affine && i >= 0; i--) {
        affine = add_axis(&p, letters[i]);
    }
    affine = affine && add_nests(&p, false);
    for (int i = 0; affine && i < p.axis_count; i++) {
        affine = p.ranges[i].padding_start == p.ranges[i].stored_extent || add_padding(&p, i);
    }
    for (int i = problem->target.layout.rank - 1; affine && p.target.has_gaps && i >= 0; i--) {
        affine = add_gap(&p, i);
    }
    *count = p.count;
    *padded_count = p.padded_count;
    return affine;
}
