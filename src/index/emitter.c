/*
 * Index code. A layout's parts (parts.h) become formulas here, which a file in languages/ prints.
 * steps.c uses the same parts to give a conversion as graph operators.
 *
 * An offset is Horner's rule over the digits. "NCHW8c" with C=20 gives
 *
 *     (((n*3 + c/8)*H + h)*W + w)*8 + c%8
 *
 * and the coordinates are its inverse, by dividing from the inside out. Known extents shorten both:
 * a digit of extent 1 goes, two that continue each other merge, and with C=5 the block is just c.
 * A dimension that a pitch pads is a *segment* of its own, which counts as one digit from outside.
 */
#include "index/emitter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <axismap/preset.h>

#include "layout/extents.h"
#include "support/sized.h"

/* Digits whose strides are contiguous. */
typedef struct segment {
    int first;
    int end;
    axm_formula size;
    axm_formula padded_size; /* NULL without a pitch that pads */
} segment;

typedef struct segments {
    axm_parts parts;
    int count;
    segment items[AXM_MAX_RANK];
} segments;

/* Appends a part, or merges it into the one above, if that stands at `first` or later. */
static void add_part(axm_arena *arena, axm_parts *parts, int first, const axm_part *part) {
    if (parts->count > first && axm_part_continues(&parts->items[parts->count - 1], part)) {
        axm_part *upper = &parts->items[parts->count - 1];
        upper->extent = axm_product(arena, upper->extent, part->extent);
        upper->step = part->step;
    } else {
        parts->items[parts->count++] = *part;
    }
}

static void find_segments(axm_emitter *e, const axm_parts *parts, segments *found) {
    axm_formula_list sizes;
    axm_parts_shape(&e->arena, parts, NULL, &sizes);
    *found = (segments){0};
    for (int dimension = 0, i = 0; dimension < parts->rank; dimension++) {
        const axm_formula size = sizes.items[dimension];
        const bool has_gap = !axm_same_formula(size, e->shape.items[dimension]);
        if (has_gap || found->count == 0 || found->items[found->count - 1].padded_size != NULL) {
            found->items[found->count++] =
                (segment){found->parts.count, 0, size, has_gap ? e->shape.items[dimension] : NULL};
        }
        segment *last = &found->items[found->count - 1];
        for (; i < parts->count && parts->items[i].dimension == dimension; i++) {
            const axm_formula extent = parts->items[i].extent;
            if (!axm_equals_number(extent, 0) && !axm_equals_number(extent, 1)) {
                add_part(&e->arena, &found->parts, last->first, &parts->items[i]);
            }
        }
        last->end = found->parts.count;
    }
}

/* Turns a coordinate into a position, and a position into a coordinate. */
static axm_formula mirror(axm_emitter *e, char axis, axm_formula value) {
    axm_arena *arena = &e->arena;
    const axm_formula extent = axm_axis_extent(arena, &e->known, axis);
    return axm_difference(arena, axm_difference(arena, extent, axm_constant(arena, 1)), value);
}

/* `limit` is above every position, or is AXM_UNKNOWN. */
static axm_formula digit_of(axm_emitter *e, const axm_part *part, int64_t limit) {
    axm_arena *arena = &e->arena;
    if (limit != AXM_UNKNOWN && limit <= part->step) {
        return axm_constant(arena, 0);
    }
    axm_formula digit = axm_letter(arena, axm_to_lower(part->axis));
    digit = part->reversed ? mirror(e, part->axis, digit) : digit;
    digit = axm_quotient(arena, digit, axm_constant(arena, part->step));
    const bool takes_the_rest =
        part->is_top || (limit != AXM_UNKNOWN && limit <= part->step * part->extent->number);
    return takes_the_rest ? digit : axm_remainder(arena, digit, part->extent);
}

static axm_formula find_offset(axm_emitter *e, const segments *all) {
    axm_arena *arena = &e->arena;
    axm_formula offset = axm_constant(arena, 0);
    for (const segment *s = all->items; s < all->items + all->count; s++) {
        axm_formula sum = s->padded_size != NULL ? axm_constant(arena, 0) : offset;
        for (int i = s->first; i < s->end; i++) {
            const axm_part *part = &all->parts.items[i];
            sum = axm_sum(arena, axm_product(arena, sum, part->extent),
                          digit_of(e, part, axm_extents_get(&e->known, part->axis)));
        }
        offset = s->padded_size != NULL
                     ? axm_sum(arena, axm_product(arena, offset, s->padded_size), sum)
                     : sum;
    }
    return offset;
}

/* Digits of extent 1 stay, so that a plain layout's map is a permutation at any extents. */
static void find_stored_index(axm_emitter *e, const axm_parts *parts) {
    axm_arena *arena = &e->arena;
    e->stored_index.count = parts->rank;
    for (int dimension = 0, i = 0; dimension < parts->rank; dimension++) {
        axm_parts merged = {0};
        for (; i < parts->count && parts->items[i].dimension == dimension; i++) {
            add_part(arena, &merged, 0, &parts->items[i]);
        }
        axm_formula index = axm_constant(arena, 0);
        for (const axm_part *part = merged.items; part < merged.items + merged.count; part++) {
            index = axm_sum(arena, axm_product(arena, index, part->extent),
                            digit_of(e, part, AXM_UNKNOWN));
        }
        e->stored_index.items[dimension] = index;
    }
}

static void find_digits(axm_emitter *e, const segments *all) {
    axm_formula stride = axm_constant(&e->arena, 1);
    for (int s = all->count - 1; s >= 0; s--) {
        const segment *current = &all->items[s];
        const axm_formula innermost = stride;
        for (int i = current->end - 1; i >= current->first; i--) {
            const axm_part *part = &all->parts.items[i];
            e->digits[i] =
                (axm_index_digit){part->axis, part->reversed, part->step, part->extent, stride};
            stride = axm_product(&e->arena, part->extent, stride);
        }
        if (current->padded_size != NULL) {
            stride = axm_product(&e->arena, current->padded_size, innermost);
        }
    }
    e->formulas.digit_count = all->parts.count;
}

/* Each digit's value at the symbol "offset". The outermost takes the rest, without a modulo. */
static void split_offset(axm_emitter *e, const segments *all, axm_formula *values) {
    axm_arena *arena = &e->arena;
    axm_formula rest = axm_symbol(arena, "offset");
    for (int s = all->count - 1; s >= 0; s--) {
        const segment *current = &all->items[s];
        const axm_formula whole = rest;
        if (current->padded_size != NULL) {
            rest = s > 0 ? axm_remainder(arena, whole, current->padded_size) : whole;
            e->gaps[e->gap_count++] = (axm_bound){rest, current->size};
        }
        for (int i = current->end - 1; i >= current->first; i--) {
            const axm_formula extent = all->parts.items[i].extent;
            const bool is_outermost =
                i == current->first && (s == 0 || current->padded_size != NULL);
            values[i] = is_outermost ? rest : axm_remainder(arena, rest, extent);
            rest = axm_quotient(arena, rest, extent);
        }
        if (current->padded_size != NULL) {
            rest = axm_quotient(arena, whole, current->padded_size);
        }
    }
}

static void find_coordinates(axm_emitter *e, const segments *all) {
    axm_arena *arena = &e->arena;
    axm_formula values[AXM_MAX_FACTORS] = {0};
    split_offset(e, all, values);
    for (int place = 0; e->axes[place] != '\0'; place++) {
        const char axis = e->axes[place];
        axm_formula position = axm_constant(arena, 0);
        bool reversed = false;
        for (int i = 0; i < all->parts.count; i++) {
            const axm_part *part = &all->parts.items[i];
            if (part->axis == axis) {
                reversed = part->reversed;
                position = axm_sum(arena, position,
                                   axm_product(arena, values[i], axm_constant(arena, part->step)));
            }
        }
        e->coordinates[place] = reversed ? mirror(e, axis, position) : position;
        const int64_t block = axm_layout_block_product(&e->layout, axis);
        if (!axm_same_formula(e->extents[place], axm_round_up(arena, e->extents[place], block))) {
            e->padded_bits |= 1U << place;
        }
    }
}

static void build(axm_emitter *e) {
    axm_arena *arena = &e->arena;
    for (int place = 0, unknown = 0; e->axes[place] != '\0'; place++) {
        e->coordinate_letters[place] = axm_to_lower(e->axes[place]);
        e->extents[place] = axm_axis_extent(arena, &e->known, e->axes[place]);
        if (!axm_is_number(e->extents[place])) {
            e->unknown_axes[unknown++] = e->axes[place];
        }
    }
    axm_parts parts;
    segments all;
    axm_layout_parts(arena, &e->layout, &e->known, &parts);
    axm_parts_shape(arena, &parts, e->layout.pitches, &e->shape);
    axm_formula size = axm_constant(arena, 1);
    for (int i = 0; i < e->shape.count; i++) {
        size = axm_product(arena, size, e->shape.items[i]);
    }
    e->spelling = axm_layout_spelling(&e->layout);
    find_segments(e, &parts, &all);
    e->formulas = (axm_index_formulas){.layout = e->spelling.text,
                                       .axes = e->axes,
                                       .extents = e->extents,
                                       .rank = e->shape.count,
                                       .shape = e->shape.items,
                                       .size = size,
                                       .digits = e->digits,
                                       .offset = find_offset(e, &all),
                                       .swizzle = e->layout.swizzle};
    find_digits(e, &all);
    find_stored_index(e, &parts);
    find_coordinates(e, &all);
}

static axm_status read_name(axm_emitter *e, const char *name, axm_error *error) {
    size_t length = 0;
    while (axm_is_letter(name[length]) || name[length] == '_' ||
           (length > 0 && axm_is_digit(name[length]))) {
        length++;
    }
    if (length == 0 || name[length] != '\0') {
        return AXM_FAIL(error, AXM_INVALID,
                        "the name \"%.64s\" is not an identifier; give a letter or _, and then "
                        "letters, digits and _",
                        name);
    }
    if (length > AXM_MAX_NAME_LENGTH) {
        return AXM_FAIL(error, AXM_LIMIT, "the name is past the limit of %d characters",
                        AXM_MAX_NAME_LENGTH);
    }
    memcpy(e->name, name, length);
    return AXM_OK;
}

static axm_status read_axes(axm_emitter *e, const char *axes, axm_error *error) {
    axm_layout_axes(&e->layout, e->axes);
    if (axes == NULL) {
        return AXM_OK;
    }
    /* What is no list of axes gets the message that names the layout's own. */
    const bool is_list = axm_axes_parse(e->axes, "axes", axes, NULL) == AXM_OK;
    return axm_layout_check_order(&e->layout, is_list ? e->axes : axes, error);
}

static axm_status read_index_bits(axm_emitter *e, int bits, axm_error *error) {
    e->index_bits = bits != 0 ? bits : 64;
    if (e->index_bits != 32 && e->index_bits != 64) {
        return AXM_FAIL(error, AXM_INVALID, "an index has 32 or 64 bits, not %d", bits);
    }
    int64_t size = 0;
    AXM_TRY(axm_least_size(&e->layout, &e->known, &size, error));
    const axm_swizzle swizzle = e->layout.swizzle;
    const int64_t swizzled_run = (int64_t)1 << (swizzle.bits + swizzle.base);
    size = size > swizzled_run ? size : swizzled_run;
    if (e->index_bits == 32 && size > INT32_MAX) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "layout \"%s\" stores at least %" PRId64
                        " elements, which would overflow an i32 index; use i64",
                        axm_layout_spelling(&e->layout).text, size);
    }
    return AXM_OK;
}

static axm_status init(axm_emitter *e, const axm_emit_spec *given, axm_error *error) {
    axm_emit_spec spec;
    AXM_TRY(AXM_SIZED_READ(axm_emit_spec, name, &spec, given, error));
    if (spec.layout == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "give a layout");
    }
    e->known = spec.extents != NULL ? *spec.extents : (axm_extents){0};
    AXM_TRY(axm_layout_resolve(&e->layout, spec.layout, spec.dtype, error));
    AXM_TRY(read_name(e, spec.name != NULL ? spec.name : "x", error));
    AXM_TRY(read_axes(e, spec.axes, error));
    AXM_TRY(read_index_bits(e, spec.index_bits, error));
    build(e);
    return e->arena.failed ? AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for index code")
                           : AXM_OK;
}

axm_status axm_emitter_create(axm_emitter **emitter, const axm_emit_spec *spec, axm_error *error) {
    *emitter = calloc(1, sizeof **emitter);
    if (*emitter == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for index code");
    }
    const axm_status status = init(*emitter, spec, error);
    if (status != AXM_OK) {
        axm_emitter_destroy(*emitter);
        *emitter = NULL;
    }
    return status;
}

void axm_emitter_destroy(axm_emitter *emitter) {
    if (emitter != NULL) {
        axm_arena_free(&emitter->arena);
        free(emitter);
    }
}

const axm_index_formulas *axm_emitter_formulas(const axm_emitter *emitter) {
    return &emitter->formulas;
}
