/*
 * A conversion as steps. Where the two maps can be refined along an axis, and nothing is padded or
 * flipped, its digits just change places. Any other axis is needed *whole*, in a dimension of its
 * own, to be sliced, flipped, padded and cut anew.
 *
 * From "NCHW4c" to "NHW(C8c)" with C=18, that is C. The target has its digits side by side, so the
 * middle takes the target's order, and one transpose is enough:
 *
 *     [N,5,H,W,4]  transpose  [N,H,W,5,4]  reshape  [N,H,W,20]  slice  [N,H,W,18]  pad  [N,H,W,24]
 *
 * The maps in between serve only for the order of their digits, and for their dimensions.
 */
#include "index/steps.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"

/* A reshape to `wanted` is added only before the next other step, so two in a row become one. */
typedef struct steps_builder {
    axm_steps *steps;
    axm_arena *arena;
    axm_formula_list shape;
    axm_formula_list wanted;
    uint32_t whole_bits; /* by letter */
} steps_builder;

static bool is_whole(const steps_builder *b, int axis) {
    return (b->whole_bits >> axis & 1) != 0;
}

static bool same_list(const axm_formula_list *a, const axm_formula_list *b) {
    bool same = a->count == b->count;
    for (int i = 0; same && i < a->count; i++) {
        same = axm_same_formula(a->items[i], b->items[i]);
    }
    return same;
}

static void append(steps_builder *b, axm_step_kind kind, const axm_formula_list *arguments,
                   const axm_formula_list *shape) {
    b->steps->items[b->steps->count++] = (axm_step){
        kind, arguments->count,
        axm_arena_copy(b->arena, arguments->items, (size_t)arguments->count * sizeof(axm_formula)),
        shape->count,
        axm_arena_copy(b->arena, shape->items, (size_t)shape->count * sizeof(axm_formula))};
    b->shape = *shape;
}

static void finish_reshape(steps_builder *b) {
    if (!same_list(&b->shape, &b->wanted)) {
        append(b, AXM_STEP_RESHAPE, &b->wanted, &b->wanted);
    }
}

static void add_step(steps_builder *b, axm_step_kind kind, const axm_formula_list *arguments,
                     const axm_formula_list *shape) {
    finish_reshape(b);
    append(b, kind, arguments, shape);
    b->wanted = b->shape;
}

static void slice(steps_builder *b, const axm_formula_list *shape) {
    if (!same_list(&b->wanted, shape)) {
        add_step(b, AXM_STEP_SLICE, shape, shape);
    }
}

/* Returns the first dimension that grows, or -1. */
static int pad(steps_builder *b, const axm_formula_list *shape) {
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

static int place_of(const axm_map *map, const axm_digit *digit) {
    return (int)(axm_map_find(map, digit->axis, digit->step) - map->digits);
}

/* Whether digit `i` of `a` has the same digit before it, in its own dimension, in both maps. */
static bool stays_attached(const axm_map *a, int i, const axm_map *b) {
    const int j = place_of(b, &a->digits[i]);
    return i > 0 && j > 0 && place_of(b, &a->digits[i - 1]) == j - 1 &&
           a->digits[i - 1].dimension == a->digits[i].dimension &&
           b->digits[j - 1].dimension == b->digits[j].dimension;
}

/* Gives each run of digits that stay attached a dimension of its own. */
static void split_dimensions(const axm_map *map, const axm_map *other, axm_map *split) {
    *split = *map;
    split->rank = 0;
    for (int i = 0; i < map->count; i++) {
        split->rank += stays_attached(map, i, other) ? 0 : 1;
        split->digits[i].dimension = split->rank - 1;
    }
}

static bool has_whole_dimensions(const axm_map *map, const axm_map *other) {
    bool whole = true;
    for (int i = 1; whole && i < map->count; i++) {
        whole = map->digits[i - 1].dimension != map->digits[i].dimension ||
                stays_attached(map, i, other);
    }
    return whole;
}

/* Whether a transpose is needed. Digits of extent 1 don't count, as a reshape can move those. */
static bool moves_elements(const axm_map *from, const axm_map *to) {
    for (int i = 0, last = -1; i < to->count; i++) {
        if (to->digits[i].extent != 1) {
            const int place = place_of(from, &to->digits[i]);
            if (place < last) {
                return true;
            }
            last = place;
        }
    }
    return false;
}

static int first_digit_of(const axm_map *map, int dimension) {
    for (int i = 0; i < map->count; i++) {
        if (map->digits[i].dimension == dimension) {
            return i;
        }
    }
    return -1;
}

/* The maps have the same dimensions in two orders. Those without digits keep their order. */
static void transpose(steps_builder *b, const axm_map *from, const axm_map *to) {
    axm_formula_list order = {to->rank, {0}};
    for (int dimension = 0, unit = -1; dimension < to->rank; dimension++) {
        const int digit = first_digit_of(to, dimension);
        if (digit < 0) {
            while (first_digit_of(from, ++unit) >= 0) {
            }
        }
        order.items[dimension] = axm_constant(
            b->arena,
            digit < 0 ? unit : from->digits[place_of(from, &to->digits[digit])].dimension);
    }
    axm_formula_list shape;
    axm_shape_formulas(from, NULL, &b->wanted);
    axm_shape_formulas(to, NULL, &shape);
    add_step(b, AXM_STEP_TRANSPOSE, &order, &shape);
}

static void rearrange(steps_builder *b, const axm_map *from, const axm_map *to) {
    axm_steps *steps = b->steps;
    steps->rearrangements[steps->rearrangement_count++] =
        (axm_rearrangement){*from, *to, steps->count};
    if (moves_elements(from, to)) {
        axm_map before = *from;
        axm_map after = *to;
        if (from->rank != to->rank || !has_whole_dimensions(from, to) ||
            !has_whole_dimensions(to, from)) {
            split_dimensions(from, to, &before);
            split_dimensions(to, from, &after);
        }
        transpose(b, &before, &after);
    }
    axm_shape_formulas(to, NULL, &b->wanted);
}

/* The digit of an axis with the greatest step below `limit`, or NULL. */
static const axm_digit *digit_below(const axm_map *map, int axis, int64_t limit) {
    const axm_digit *found = NULL;
    for (const axm_digit *d = axm_map_above(map, axis, 0); d != NULL && d->step < limit;
         d = axm_map_above(map, axis, d->step)) {
        found = d;
    }
    return found;
}

static bool is_top(const axm_map *map, const axm_digit *digit) {
    return axm_map_above(map, digit->axis, digit->step) == NULL;
}

/* Makes `middle`: `base`, but each whole axis is one dimension, with the digits of `side`. */
static void gather(const steps_builder *b, const axm_map *base, const axm_map *side,
                   axm_map *middle) {
    *middle = *side;
    middle->count = middle->rank = 0;
    for (const axm_digit *digit = base->digits; digit < base->digits + base->count; digit++) {
        const bool whole = is_whole(b, digit->axis);
        if (whole && !is_top(base, digit)) {
            continue;
        }
        const bool joins = !whole && digit > base->digits && !is_whole(b, digit[-1].axis) &&
                           digit[-1].dimension == digit->dimension;
        middle->rank += joins ? 0 : 1;
        for (const axm_digit *added = whole ? digit_below(side, digit->axis, INT64_MAX) : digit;
             added != NULL; added = whole ? digit_below(side, added->axis, added->step) : NULL) {
            middle->digits[middle->count] = *added;
            middle->digits[middle->count++].dimension = middle->rank - 1;
        }
    }
}

#define NOTE_TOKEN(steps, ...)                                                                     \
    ((steps)->first_token[0] == '\0'                                                               \
         ? axm_snprintf((steps)->first_token, sizeof(steps)->first_token, __VA_ARGS__)             \
         : (void)0)

/* Takes whole axes from the source's padded extents and directions to the target's. */
static void recut(steps_builder *b, const axm_map *before, const axm_map *after) {
    axm_formula_list shape = b->wanted;
    axm_formula_list flipped = {0};
    for (const axm_digit *digit = before->digits; digit < before->digits + before->count; digit++) {
        if (!is_top(before, digit) || !is_whole(b, digit->axis)) {
            continue;
        }
        shape.items[digit->dimension] =
            axm_extent_formula(before->symbols, before->extents[digit->axis]);
        if (axm_map_reverses(before, digit->axis) != axm_map_reverses(after, digit->axis)) {
            flipped.items[flipped.count++] = axm_constant(b->arena, digit->dimension);
            NOTE_TOKEN(b->steps, "-%c", 'A' + digit->axis);
        }
    }
    slice(b, &shape);
    if (flipped.count > 0) {
        add_step(b, AXM_STEP_FLIP, &flipped, &shape);
    }
    axm_shape_formulas(after, NULL, &shape);
    const int padded = pad(b, &shape);
    if (padded >= 0 && !b->arena->failed) {
        const axm_digit *block = &after->digits[first_digit_of(after, padded) + 1];
        NOTE_TOKEN(b->steps, "%" PRId64 "%c", block->extent, 'a' + block->axis);
    }
}

static void move(steps_builder *b, const axm_map *source, const axm_map *target) {
    if (b->whole_bits == 0) {
        rearrange(b, source, target);
        return;
    }
    axm_map before;
    axm_map after;
    gather(b, source, source, &before);
    const axm_map *base = moves_elements(source, &before) ? target : source;
    gather(b, base, source, &before);
    gather(b, base, target, &after);
    rearrange(b, source, &before);
    recut(b, &before, &after);
    rearrange(b, &after, target);
}

static void build(axm_steps *steps) {
    steps_builder b = {.steps = steps, .arena = &steps->arena};
    axm_map source;
    axm_map target;
    const axm_extents named =
        axm_name_extents(&steps->symbols, b.arena, &steps->from, &steps->extents);
    axm_map_bind(&source, &steps->from, &named, &steps->symbols, NULL);
    axm_map_bind(&target, &steps->to, &named, &steps->symbols, NULL);
    if (b.arena->failed) {
        return;
    }
    b.whole_bits =
        source.padded_bits | target.padded_bits | (source.reversed_bits ^ target.reversed_bits);
    b.whole_bits |= axm_map_refine(&source, &target, ~b.whole_bits);

    axm_formula_list shape;
    axm_shape_formulas(&source, steps->from.pitches, &steps->source_shape);
    b.shape = b.wanted = steps->source_shape;
    axm_shape_formulas(&source, NULL, &shape);
    slice(&b, &shape);
    move(&b, &source, &target);
    axm_shape_formulas(&target, steps->to.pitches, &shape);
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
    AXM_TRY(axm_check_layouts(from, to, extents != NULL ? extents : &(axm_extents){0}, error));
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
