/*
 * A conversion as steps. Both layouts cut each axis into parts. Where the cuts nest and nothing is
 * padded or flipped, the axis is cut at all of them, and its parts just change places. Any other
 * axis is needed *whole*, in a dimension of its own, to be sliced, flipped, padded and cut anew.
 *
 * From "NCHW4c" to "NHW(C8c)" with C=18, that is C. The target has its parts side by side, so the
 * middle takes the target's order, and one transpose is enough:
 *
 *     [N,5,H,W,4]  transpose  [N,H,W,5,4]  reshape  [N,H,W,20]  slice  [N,H,W,18]  pad  [N,H,W,24]
 */
#include "index/steps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <axismap/preset.h>

#include "support/arithmetic.h"

/* A reshape waits until something needs it, so that two in a row become one. */
typedef struct builder {
    axm_steps *steps;
    axm_arena *arena;
    axm_formula_list shape;
    axm_formula_list wanted;
    uint32_t whole_bits; /* by letter */
} builder;

static bool is_whole(const builder *b, char axis) {
    return (b->whole_bits >> (axis - 'A') & 1) != 0;
}

static bool same_list(const axm_formula_list *a, const axm_formula_list *b) {
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++) {
        same = axm_same_formula(a->items[i], b->items[i]);
    }
    return same;
}

static void append(builder *b, axm_step_kind kind, const axm_formula_list *arguments,
                   const axm_formula_list *shape) {
    b->steps->items[b->steps->count++] = (axm_step){
        kind, arguments->count,
        axm_arena_copy(b->arena, arguments->items, (size_t)arguments->count * sizeof(axm_formula)),
        shape->count,
        axm_arena_copy(b->arena, shape->items, (size_t)shape->count * sizeof(axm_formula))};
    b->shape = *shape;
}

static void finish_reshape(builder *b) {
    if (!same_list(&b->shape, &b->wanted)) {
        append(b, AXM_STEP_RESHAPE, &b->wanted, &b->wanted);
    }
}

static void add_step(builder *b, axm_step_kind kind, const axm_formula_list *arguments,
                     const axm_formula_list *shape) {
    finish_reshape(b);
    append(b, kind, arguments, shape);
    b->wanted = b->shape;
}

static void slice(builder *b, const axm_formula_list *shape) {
    if (!same_list(&b->wanted, shape)) {
        add_step(b, AXM_STEP_SLICE, shape, shape);
    }
}

/* Returns the first dimension that grows, or -1. */
static int pad(builder *b, const axm_formula_list *shape) {
    axm_formula_list widths = {shape->count, {0}};
    int first = -1;
    for (int i = shape->count - 1; i >= 0; i--) {
        widths.items[i] = axm_difference(b->arena, shape->items[i], b->wanted.items[i]);
        first = axm_equals_number(widths.items[i], 0) ? first : i;
    }
    if (first >= 0) {
        add_step(b, AXM_STEP_PAD, &widths, shape);
    }
    return first;
}

static int find_part(const axm_parts *parts, const axm_part *part) {
    int i = 0;
    while (parts->items[i].axis != part->axis || parts->items[i].step != part->step) {
        i++;
    }
    return i;
}

/* Whether part `i` of `a` follows the same part in `b` as in `a`, within one dimension of each. */
static bool stays_attached(const axm_parts *a, int i, const axm_parts *b) {
    const int j = find_part(b, &a->items[i]);
    return i > 0 && j > 0 && find_part(b, &a->items[i - 1]) == j - 1 &&
           a->items[i - 1].dimension == a->items[i].dimension &&
           b->items[j - 1].dimension == b->items[j].dimension;
}

/* Gives each run of parts that stay attached a dimension of its own. */
static void split_dimensions(const axm_parts *parts, const axm_parts *other, axm_parts *split) {
    *split = *parts;
    split->rank = 0;
    for (int i = 0; i < parts->count; i++) {
        split->rank += stays_attached(parts, i, other) ? 0 : 1;
        split->items[i].dimension = split->rank - 1;
    }
}

static bool has_whole_dimensions(const axm_parts *parts, const axm_parts *other) {
    bool whole = true;
    for (int i = 1; whole && i < parts->count; i++) {
        whole = parts->items[i - 1].dimension != parts->items[i].dimension ||
                stays_attached(parts, i, other);
    }
    return whole;
}

/* Parts of extent 1 can change places in a reshape. */
static bool moves_elements(const axm_parts *from, const axm_parts *to) {
    for (int i = 0, last = -1; i < to->count; i++) {
        if (!axm_equals_number(to->items[i].extent, 1)) {
            const int place = find_part(from, &to->items[i]);
            if (place < last) {
                return true;
            }
            last = place;
        }
    }
    return false;
}

static int first_part_of(const axm_parts *parts, int dimension) {
    for (int i = 0; i < parts->count; i++) {
        if (parts->items[i].dimension == dimension) {
            return i;
        }
    }
    return -1;
}

/* Both have the same dimensions. Those without parts keep their order. */
static void transpose(builder *b, const axm_parts *from, const axm_parts *to) {
    axm_formula_list order = {to->rank, {0}};
    for (int dimension = 0, unit = -1; dimension < to->rank; dimension++) {
        const int part = first_part_of(to, dimension);
        if (part < 0) {
            while (first_part_of(from, ++unit) >= 0) {
            }
        }
        order.items[dimension] = axm_constant(
            b->arena, part < 0 ? unit : from->items[find_part(from, &to->items[part])].dimension);
    }
    axm_formula_list shape;
    axm_parts_shape(b->arena, from, NULL, &b->wanted);
    axm_parts_shape(b->arena, to, NULL, &shape);
    add_step(b, AXM_STEP_TRANSPOSE, &order, &shape);
}

static void rearrange(builder *b, const axm_parts *from, const axm_parts *to) {
    axm_steps *steps = b->steps;
    steps->rearrangements[steps->rearrangement_count++] =
        (axm_rearrangement){*from, *to, steps->count};
    if (moves_elements(from, to)) {
        axm_parts before = *from;
        axm_parts after = *to;
        if (from->rank != to->rank || !has_whole_dimensions(from, to) ||
            !has_whole_dimensions(to, from)) {
            split_dimensions(from, to, &before);
            split_dimensions(to, from, &after);
        }
        transpose(b, &before, &after);
    }
    axm_parts_shape(b->arena, to, NULL, &b->wanted);
}

static uint32_t find_whole_axes(const axm_parts *source, const axm_parts *target,
                                const axm_extents *extents) {
    uint32_t bits = 0;
    for (const axm_part *a = source->items; a < source->items + source->count; a++) {
        const int64_t extent = axm_extents_get(extents, a->axis);
        for (const axm_part *b = target->items; b < target->items + target->count; b++) {
            const int64_t step = axm_max(a->step, b->step);
            const bool is_padded = step > 1 && (extent == AXM_UNKNOWN || extent % step != 0);
            const bool nests = step % axm_min(a->step, b->step) == 0;
            if (a->axis == b->axis && (is_padded || !nests || a->reversed != b->reversed)) {
                bits |= 1U << (a->axis - 'A');
            }
        }
    }
    return bits;
}

/* The part of an axis with the greatest step below `limit`, or NULL. */
static const axm_part *part_below(const axm_parts *parts, char axis, int64_t limit) {
    const axm_part *found = NULL;
    for (const axm_part *part = parts->items; part < parts->items + parts->count; part++) {
        if (part->axis == axis && part->step < limit &&
            (found == NULL || part->step > found->step)) {
            found = part;
        }
    }
    return found;
}

static const axm_part *top_part(const axm_parts *parts, char axis) {
    const axm_part *part = parts->items;
    while (part->axis != axis || !part->is_top) {
        part++;
    }
    return part;
}

/* Cuts the axes that are not needed whole wherever `other` does. */
static void refine(builder *b, const axm_parts *parts, const axm_parts *other, axm_parts *refined) {
    *refined = (axm_parts){.rank = parts->rank};
    for (int i = 0; i < parts->count; i++) {
        axm_part rest = parts->items[i];
        const axm_part *cut = NULL;
        if (!is_whole(b, rest.axis)) {
            cut = rest.is_top ? top_part(other, rest.axis)
                              : part_below(other, rest.axis, rest.step * rest.extent->number);
        }
        for (; cut != NULL && cut->step > rest.step;
             cut = part_below(other, cut->axis, cut->step)) {
            const axm_formula lower_extent = axm_constant(b->arena, cut->step / rest.step);
            axm_part *upper = &refined->items[refined->count++];
            *upper = rest;
            upper->step = cut->step;
            upper->extent = axm_quotient(b->arena, rest.extent, lower_extent);
            rest.is_top = false;
            rest.extent = lower_extent;
        }
        refined->items[refined->count++] = rest;
    }
}

/* The order of `base`, but with each whole axis in one dimension, and cut as in `side`. */
static void gather(const builder *b, const axm_parts *base, const axm_parts *side,
                   axm_parts *middle) {
    *middle = (axm_parts){0};
    for (const axm_part *part = base->items; part < base->items + base->count; part++) {
        const bool whole = is_whole(b, part->axis);
        if (whole && !part->is_top) {
            continue;
        }
        const bool joins = !whole && part > base->items && !is_whole(b, part[-1].axis) &&
                           part[-1].dimension == part->dimension;
        middle->rank += joins ? 0 : 1;
        for (const axm_part *added = whole ? top_part(side, part->axis) : part; added != NULL;
             added = whole ? part_below(side, added->axis, added->step) : NULL) {
            middle->items[middle->count] = *added;
            middle->items[middle->count++].dimension = middle->rank - 1;
        }
    }
}

#define NOTE_TOKEN(steps, ...)                                                                     \
    ((steps)->first_token[0] == '\0'                                                               \
         ? axm_snprintf((steps)->first_token, sizeof(steps)->first_token, __VA_ARGS__)             \
         : (void)0)

/* Takes whole axes from the source's padded extents and directions to the target's. */
static void recut(builder *b, const axm_parts *before, const axm_parts *after) {
    axm_formula_list shape = b->wanted;
    axm_formula_list flipped = {0};
    for (const axm_part *part = before->items; part < before->items + before->count; part++) {
        if (!part->is_top || !is_whole(b, part->axis)) {
            continue;
        }
        shape.items[part->dimension] = axm_axis_extent(b->arena, &b->steps->extents, part->axis);
        if (part->reversed != top_part(after, part->axis)->reversed) {
            flipped.items[flipped.count++] = axm_constant(b->arena, part->dimension);
            NOTE_TOKEN(b->steps, "-%c", part->axis);
        }
    }
    slice(b, &shape);
    if (flipped.count > 0) {
        add_step(b, AXM_STEP_FLIP, &flipped, &shape);
    }
    axm_parts_shape(b->arena, after, NULL, &shape);
    const int padded = pad(b, &shape);
    if (padded >= 0 && !b->arena->failed) {
        const axm_part *block = &after->items[first_part_of(after, padded) + 1];
        NOTE_TOKEN(b->steps, "%" PRId64 "%c", block->extent->number, axm_to_lower(block->axis));
    }
}

static void move(builder *b, const axm_parts *source, const axm_parts *target) {
    if (b->whole_bits == 0) {
        rearrange(b, source, target);
        return;
    }
    axm_parts before;
    axm_parts after;
    gather(b, source, source, &before);
    const axm_parts *base = moves_elements(source, &before) ? target : source;
    gather(b, base, source, &before);
    gather(b, base, target, &after);
    rearrange(b, source, &before);
    recut(b, &before, &after);
    rearrange(b, &after, target);
}

static void build(axm_steps *steps) {
    builder b = {.steps = steps, .arena = &steps->arena};
    axm_parts from;
    axm_parts to;
    axm_parts source;
    axm_parts target;
    axm_layout_parts(b.arena, &steps->from, &steps->extents, &from);
    axm_layout_parts(b.arena, &steps->to, &steps->extents, &to);
    if (b.arena->failed) {
        return;
    }
    b.whole_bits = find_whole_axes(&from, &to, &steps->extents);
    refine(&b, &from, &to, &source);
    refine(&b, &to, &from, &target);
    if (b.arena->failed) {
        return;
    }

    axm_formula_list shape;
    axm_parts_shape(b.arena, &source, steps->from.pitches, &steps->source_shape);
    b.shape = b.wanted = steps->source_shape;
    axm_parts_shape(b.arena, &source, NULL, &shape);
    slice(&b, &shape);
    move(&b, &source, &target);
    axm_parts_shape(b.arena, &target, steps->to.pitches, &shape);
    const int padded = pad(&b, &shape);
    if (padded >= 0) {
        NOTE_TOKEN(steps, "%%%" PRId64, steps->to.pitches[padded]);
    }
    finish_reshape(&b);
}

axm_status axm_steps_between(axm_steps **steps, const axm_layout *from, const axm_layout *to,
                             const axm_extents *extents, axm_error *error) {
    *steps = NULL;
    const axm_extents known = extents != NULL ? *extents : (axm_extents){0};
    int64_t size = 0;
    AXM_TRY(axm_layout_check_same_axes(from, to, error));
    AXM_TRY(axm_layout_refuse_tokens(from, "^", "reshapes and transposes", error));
    AXM_TRY(axm_layout_refuse_tokens(to, "^", "reshapes and transposes", error));
    AXM_TRY(axm_least_size(from, &known, &size, error));
    AXM_TRY(axm_least_size(to, &known, &size, error));
    axm_steps *made = calloc(1, sizeof *made);
    if (made != NULL) {
        made->from = *from;
        made->to = *to;
        made->extents = known;
        build(made);
    }
    if (made == NULL || made->arena.failed) {
        axm_steps_destroy(made);
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a conversion's steps");
    }
    *steps = made;
    return AXM_OK;
}

axm_status axm_steps_create(axm_steps **steps, const char *from, const char *to, axm_dtype dtype,
                            const axm_extents *extents, axm_error *error) {
    axm_layout source;
    axm_layout target;
    *steps = NULL;
    AXM_TRY(axm_layout_resolve(&source, from, dtype, error));
    AXM_TRY(axm_layout_resolve(&target, to, dtype, error));
    return axm_steps_between(steps, &source, &target, extents, error);
}

void axm_steps_destroy(axm_steps *steps) {
    if (steps != NULL) {
        axm_arena_free(&steps->arena);
        free(steps);
    }
}

const axm_step *axm_steps_at(const axm_steps *steps, size_t index) {
    return index < (size_t)steps->count ? &steps->items[index] : NULL;
}

const char *axm_step_kind_name(axm_step_kind kind) {
    static const char *const names[] = {"reshape", "transpose", "flip", "slice", "pad"};
    return (size_t)kind < AXM_COUNT_OF(names) ? names[kind] : NULL;
}
