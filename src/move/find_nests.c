/*
 * Each layout writes a position along an axis as digits, and gives each digit a stride. If one
 * axis's steps, from both layouts, all divide one another, then they make one number system, and
 * any range of positions is a few boxes in it: a body and its tails. A nest is one box of each
 * axis.
 */
#include "move/find_nests.h"

#include "layout/digits.h"
#include "layout/layout.h"
#include "support/arithmetic.h"

enum { MAX_LEVELS = 6, MAX_BOXES = 2 * MAX_LEVELS };

/* Steps ascend from 1. The last digit has no bound. */
typedef struct digits {
    int count;
    int64_t steps[MAX_LEVELS];
    int64_t strides[MAX_LEVELS];
} digits;

/* `count` steps of the digit `level`, with all lower digits whole, from the position `start`. */
typedef struct box {
    int64_t start;
    int64_t count;
    int level;
} box;

/* A range of one axis, in a number system where every operand is affine. */
typedef struct axis_range {
    int level_count;
    int box_count;
    int64_t origins[AXM_OPERAND_COUNT];
    int64_t steps[MAX_LEVELS];
    int64_t strides[MAX_LEVELS][AXM_OPERAND_COUNT];
    int64_t row_padding; /* follows the last box */
    box boxes[MAX_BOXES];
} axis_range;

typedef struct axis {
    int64_t extent;
    int64_t stored_extent; /* in the target */
    int64_t padding_start;
    digits target;
} axis;

typedef struct planner {
    const axm_problem *problem;
    axm_digits source;
    axm_digits target;
    int axis_count;
    axis axes[AXM_MAX_LOOPS];
    axis_range ranges[AXM_MAX_LOOPS];
    axm_nest *nests; /* NULL if they are only counted, */
    axm_nest latest; /* and then each is made here */
    int count;
    int padded_count;
} planner;

static axm_nest *nest_at(planner *p, int index) {
    return p->nests != NULL ? &p->nests[index] : &p->latest;
}

/* The digits of one axis that positions below `limit` use. False if there are too many. */
static bool find_digits(digits *d, bool *reversed, const axm_digits *side, char letter,
                        int64_t limit) {
    axm_digits selected;
    /* Even a lone position keeps its stride, which its row's padding continues. */
    axm_digits_of_axis(side, letter, axm_max(limit, 2), &selected);
    if (selected.count > MAX_LEVELS) {
        return false;
    }
    *reversed = selected.count > 0 && selected.items[0].reversed;
    d->count = (int)axm_max(selected.count, 1);
    d->steps[0] = 1;
    d->strides[0] = 0;
    for (int i = 0; i < selected.count; i++) {
        d->steps[i] = selected.items[i].step;
        d->strides[i] = selected.items[i].stride;
    }
    return true;
}

static int64_t offset_of(const digits *d, int64_t position) {
    int64_t offset = 0;
    for (int i = d->count - 1; i > 0; i--) {
        offset += position / d->steps[i] * d->strides[i];
        position %= d->steps[i];
    }
    return offset + position * d->strides[0];
}

/* Counting from the other end complements each digit, provided that no block is partial. */
static bool mirror(digits *d, int64_t extent, int64_t *origin) {
    if (extent % d->steps[d->count - 1] != 0) {
        return false;
    }
    *origin = offset_of(d, extent - 1);
    for (int i = 0; i < d->count; i++) {
        d->strides[i] = -d->strides[i];
    }
    return true;
}

static bool merge_digits(axis_range *range, const digits *source, const digits *target,
                         int64_t parameter_step) {
    range->level_count = 0;
    for (int s = 0, t = 0; s < source->count || t < target->count;) {
        const int64_t step = axm_min(s < source->count ? source->steps[s] : INT64_MAX,
                                     t < target->count ? target->steps[t] : INT64_MAX);
        s += s < source->count && source->steps[s] == step ? 1 : 0;
        t += t < target->count && target->steps[t] == step ? 1 : 0;
        const int level = range->level_count++;
        if (level == MAX_LEVELS || (level > 0 && step % range->steps[level - 1] != 0)) {
            return false;
        }
        range->steps[level] = step;
        range->strides[level][AXM_SOURCE] = offset_of(source, step);
        range->strides[level][AXM_TARGET] = offset_of(target, step);
        range->strides[level][AXM_PARAMETERS] = step * parameter_step;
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
static void attach_row_padding(const planner *p, axis *a, axis_range *range) {
    const box *last = &range->boxes[range->box_count - 1];
    const int64_t size = (int64_t)axm_dtype_stride(p->problem->target.dtype);
    if (last->level == 0 && a->target.strides[0] == size && range->origins[AXM_TARGET] == 0) {
        const int64_t row = a->target.count > 1 ? a->target.steps[1] : a->stored_extent;
        a->padding_start = axm_divide_up(a->extent, row) * row;
        range->row_padding = a->padding_start - a->extent;
    }
}

static bool add_axis(planner *p, char letter) {
    const axm_problem *problem = p->problem;
    const axm_layout *to = &problem->target.layout;
    const int64_t extent = problem->extents.values[letter - 'A'];
    const int64_t block = axm_layout_block_product(to, letter);
    const int64_t stored_extent = axm_divide_up(extent, block) * block;
    if (stored_extent == 1) {
        return true;
    }
    if (p->axis_count == AXM_MAX_LOOPS) {
        return false;
    }
    axis *a = &p->axes[p->axis_count];
    axis_range *range = &p->ranges[p->axis_count++];
    a->extent = a->padding_start = extent;
    a->stored_extent = stored_extent;

    digits source;
    digits target;
    bool source_reversed = false;
    bool reversed = false;
    if (!find_digits(&source, &source_reversed, &p->source, letter, extent) ||
        !find_digits(&target, &reversed, &p->target, letter, extent) ||
        !find_digits(&a->target, &reversed, &p->target, letter, stored_extent)) {
        return false;
    }
    memset(range->origins, 0, sizeof range->origins);
    if (source_reversed != reversed && !mirror(&source, extent, &range->origins[AXM_SOURCE])) {
        reversed = source_reversed;
        if (!mirror(&target, extent, &range->origins[AXM_TARGET])) {
            return false;
        }
    }
    const int64_t follows = axm_parameter_stride(problem, letter);
    range->origins[AXM_PARAMETERS] = reversed ? (extent - 1) * follows : 0;
    if (!merge_digits(range, &source, &target, reversed ? -follows : follows)) {
        return false;
    }
    cut_into_boxes(range, 0, extent);
    if (stored_extent > extent) {
        attach_row_padding(p, a, range);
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
            nest->origins[operand] += level == 0 ? range->origins[operand] : 0;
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
static bool add_nests(planner *p, bool fills) {
    int choices[AXM_MAX_LOOPS] = {0};
    for (int carry = -1; carry < p->axis_count;) {
        if (p->count == AXM_MAX_NESTS) {
            return false;
        }
        axm_nest *nest = nest_at(p, p->count);
        nest->fills = fills;
        nest->loop_count = 0;
        nest->row_padding = 0;
        memset(nest->origins, 0, sizeof nest->origins);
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
static bool add_padding(planner *p, int padded) {
    static const digits nowhere = {1, {1}, {0}};
    for (int i = 0; i < p->axis_count; i++) {
        const axis *a = &p->axes[i];
        axis_range *range = &p->ranges[i];
        memset(range->origins, 0, sizeof range->origins);
        merge_digits(range, &nowhere, &a->target, 0);
        cut_into_boxes(range, i == padded ? a->padding_start : 0, a->stored_extent);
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
static bool add_gap(planner *p, int dimension) {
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
    axm_digits target;
    axm_layout_digits(&problem->target.layout, &problem->extents, NULL, &target);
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
    if (AXM_MAX_NESTS == 0 || problem->source.layout.swizzle.bits != 0 ||
        problem->target.layout.swizzle.bits != 0) {
        return false;
    }
    planner p;
    p.problem = problem;
    p.nests = nests;
    p.axis_count = p.count = p.padded_count = 0;
    axm_layout_digits(&problem->source.layout, &problem->extents, problem->source.strides,
                      &p.source);
    axm_layout_digits(&problem->target.layout, &problem->extents, problem->target.strides,
                      &p.target);

    char letters[AXM_MAX_AXES + 1];
    bool affine = true;
    for (int i = axm_layout_axes(&problem->target.layout, letters) - 1; affine && i >= 0; i--) {
        affine = add_axis(&p, letters[i]);
    }
    affine = affine && add_nests(&p, false);
    for (int i = 0; affine && i < p.axis_count; i++) {
        affine = p.axes[i].padding_start == p.axes[i].stored_extent || add_padding(&p, i);
    }
    for (int i = problem->target.layout.rank - 1; affine && p.target.has_gaps && i >= 0; i--) {
        affine = add_gap(&p, i);
    }
    *count = p.count;
    *padded_count = p.padded_count;
    return affine;
}
