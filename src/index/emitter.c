/*
 * Index code. A layout's map becomes formulas here, which a file in languages/ prints.
 *
 * An offset is Horner's rule over the digits. "NCHW8c" with C=20 gives
 *
 *     (((n*3 + c/8)*H + h)*W + w)*8 + c%8
 *
 * and the coordinates are its inverse, by dividing from the inside out. Known extents shorten both,
 * since the map is coalesced first: with C=5 the block is just c.
 */
#include "index/emitter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "layout/extents.h"
#include "support/context.h"
#include "support/sized.h"

static axm_formula formula_of(const axm_emitter *e, int64_t extent) {
    return axm_extent_formula(&e->symbols, extent);
}

static axm_formula mirror(const axm_map *map, int axis, axm_formula value) {
    return axm_map_reverses(map, axis) ? axm_mirror_formula(map, axis, value) : value;
}

/* A digit's value, from its coordinate. The top digit of an axis needs no remainder. */
static axm_formula value_of(axm_emitter *e, const axm_map *map, const axm_digit *digit,
                            bool is_top) {
    axm_arena *arena = &e->arena;
    axm_formula value = mirror(map, digit->axis, axm_letter(arena, (char)('a' + digit->axis)));
    value = axm_quotient(arena, value, formula_of(e, digit->step));
    return is_top ? value : axm_remainder(arena, value, formula_of(e, digit->extent));
}

/*
 * Horner's rule: the sum so far is multiplied by the ratio of two strides, and the next digit
 * added. After a pitch that ratio may not be whole, so the sum waits on a stack for a stride that
 * divides.
 */
static axm_formula find_offset(axm_emitter *e, const axm_map *map) {
    axm_arena *arena = &e->arena;
    axm_formula sums[AXM_MAX_DIGITS + 1] = {0};
    int64_t strides[AXM_MAX_DIGITS + 1];
    int waiting = 0;
    for (const axm_digit *d = map->digits; d <= map->digits + map->count; d++) {
        const bool is_end = d == map->digits + map->count;
        const int64_t stride = is_end ? 1 : d->stride;
        axm_formula sum = is_end
                              ? axm_constant(arena, 0)
                              : value_of(e, map, d, axm_map_above(map, d->axis, d->step) == NULL);
        for (int64_t ratio = 0;
             waiting > 0 && axm_extent_divide(&e->symbols, strides[waiting - 1], stride, &ratio);) {
            sum = axm_sum(arena, axm_times(arena, sums[--waiting], formula_of(e, ratio)), sum);
        }
        sums[waiting] = sum;
        strides[waiting++] = stride;
    }
    return sums[0];
}

/* Digits of extent 1 stay, so that a plain layout's index is a permutation at any extents. */
static void find_stored_index(axm_emitter *e, const axm_map *map) {
    axm_arena *arena = &e->arena;
    e->stored_index.count = map->rank;
    const axm_digit *next = map->digits;
    const axm_digit *end = map->digits + map->count;
    for (int dimension = 0; dimension < map->rank; dimension++) {
        axm_formula index = axm_constant(arena, 0);
        while (next < end && next->dimension == dimension) {
            axm_digit digit = *next++;
            const bool is_top = axm_map_above(map, digit.axis, digit.step) == NULL;
            while (next < end && next->dimension == dimension &&
                   axm_digit_merge(&e->symbols, &digit, next)) {
                next++;
            }
            index = axm_sum(arena, axm_times(arena, index, formula_of(e, digit.extent)),
                            value_of(e, map, &digit, is_top));
        }
        e->stored_index.items[dimension] = index;
    }
}

static void require_below(axm_emitter *e, axm_formula value, int64_t limit) {
    e->gaps[e->gap_count++] = (axm_bound){value, formula_of(e, limit)};
}

/*
 * axm_map_invert() in formulas: each digit's value at the symbol "offset". Digits come in runs
 * whose strides divide each other. A run takes what the runs outside it have left, and divides that
 * from its innermost digit outwards, so that each quotient and remainder share one division.
 */
static void split_offset(axm_emitter *e, const axm_map *map, axm_formula *values) {
    axm_arena *arena = &e->arena;
    const axm_digit *digits = map->digits;
    axm_formula left = axm_variable(arena, "offset");
    int64_t room = map->size; /* `left` is below this */
    for (int first = 0, last = 0; first < map->count; first = ++last) {
        int64_t radices[AXM_MAX_FACTORS]; /* above a digit's extent where a gap follows it */
        while (last + 1 < map->count &&
               axm_extent_divide(&e->symbols, digits[last].stride, digits[last + 1].stride,
                                 &radices[last + 1])) {
            last++;
        }
        axm_formula rest = axm_quotient(arena, left, formula_of(e, digits[last].stride));
        for (int i = last; i > first; i--) {
            values[i] = axm_remainder(arena, rest, formula_of(e, radices[i]));
            rest = axm_quotient(arena, rest, formula_of(e, radices[i]));
            if (radices[i] != digits[i].extent) {
                require_below(e, values[i], digits[i].extent);
            }
        }
        values[first] = rest;
        int64_t span = 0;
        axm_extent_multiply(&e->symbols, digits[first].extent, digits[first].stride, &span);
        if (span != room && room != 0) {
            require_below(e, left, span);
        }
        room = digits[last].stride;
        left = axm_remainder(arena, left, formula_of(e, room));
    }
    if (room > 1 || room < 0) {
        require_below(e, left, 1);
    }
}

static void find_coordinates(axm_emitter *e, const axm_map *map) {
    axm_arena *arena = &e->arena;
    axm_formula values[AXM_MAX_FACTORS] = {0};
    split_offset(e, map, values);
    for (int place = 0; e->axes[place] != '\0'; place++) {
        const int axis = e->axes[place] - 'A';
        axm_formula position = axm_constant(arena, 0);
        for (int i = 0; i < map->count; i++) {
            if (map->digits[i].axis == axis) {
                const axm_formula step = formula_of(e, map->digits[i].step);
                position = axm_sum(arena, position, axm_times(arena, values[i], step));
            }
        }
        e->coordinates[place] = mirror(map, axis, position);
        e->padded_bits |= (map->padded_bits >> axis & 1) << place;
    }
}

static void find_function(axm_emitter *e) {
    e->function = (axm_offset_function){.name = e->name,
                                        .comment = "Where an element lies, counted in elements.",
                                        .coordinate_count = (int)strlen(e->axes),
                                        .offset = e->formulas.offset};
    axm_append_letters(&e->arena, &e->function.parameters, e->coordinate_letters);
    axm_append_letters(&e->arena, &e->function.parameters, e->unknown_axes);
}

static void build(axm_emitter *e) {
    axm_arena *arena = &e->arena;
    axm_map *map = &e->map;
    const axm_extents named = axm_name_extents(&e->symbols, arena, &e->layout, &e->known);
    axm_map_bind(map, &e->layout, &named, &e->symbols, NULL);
    if (arena->failed) {
        return;
    }
    for (int place = 0, unknown = 0; e->axes[place] != '\0'; place++) {
        e->coordinate_letters[place] = axm_to_lower(e->axes[place]);
        e->extents[place] = formula_of(e, map->extents[e->axes[place] - 'A']);
        if (!axm_is_number(e->extents[place])) {
            e->unknown_axes[unknown++] = e->axes[place];
        }
    }
    axm_shape_formulas(map, e->layout.pitches, &e->shape);
    axm_formula size = axm_constant(arena, 1);
    for (int i = 0; i < e->shape.count; i++) {
        size = axm_times(arena, size, e->shape.items[i]);
    }
    find_stored_index(e, map);

    axm_map_coalesce(map);
    find_coordinates(e, map);
    for (int i = 0; i < map->count; i++) {
        const axm_digit *d = &map->digits[i];
        e->digits[i] =
            (axm_index_digit){(char)('A' + d->axis), axm_map_reverses(map, d->axis), d->step,
                              formula_of(e, d->extent), formula_of(e, d->stride)};
    }
    axm_map elements = *map;
    axm_map_trim(&elements);
    e->spelling = axm_layout_spelling(&e->layout);
    e->formulas = (axm_index_formulas){.layout = e->spelling.text,
                                       .axes = e->axes,
                                       .extents = e->extents,
                                       .rank = e->shape.count,
                                       .shape = e->shape.items,
                                       .size = size,
                                       .digit_count = (int)map->count,
                                       .digits = e->digits,
                                       .offset = find_offset(e, &elements),
                                       .swizzle = e->layout.swizzle};
    find_function(e);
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
    /* Text that does not parse is checked as it is, since that message lists the layout's axes. */
    const bool is_list = axm_axes_parse(e->axes, "axes", axes, NULL) == AXM_OK;
    return axm_layout_check_order(&e->layout, is_list ? e->axes : axes, error);
}

static axm_status check_size(const axm_emitter *e, const axm_layout *layout, axm_error *error) {
    int64_t size = 0;
    AXM_TRY(axm_least_size(layout, &e->known, &size, error));
    size = axm_max(size, (int64_t)1 << (layout->swizzle.bits + layout->swizzle.base));
    if (e->index_bits == 32 && size > INT32_MAX) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "layout \"%s\" stores at least %" PRId64
                        " elements, which would overflow an i32 index; use i64",
                        axm_layout_spelling(layout).text, size);
    }
    return AXM_OK;
}

static axm_status read_index_bits(axm_emitter *e, int bits, axm_error *error) {
    e->index_bits = bits != 0 || e->converts ? bits : 64;
    if (bits != 0 && bits != 32 && bits != 64) {
        return AXM_FAIL(error, AXM_INVALID, "an index has 32 or 64 bits, not %d", bits);
    }
    return check_size(e, &e->layout, error);
}

static axm_status read_target(axm_emitter *e, const axm_emit_spec *spec, axm_error *error) {
    AXM_TRY(axm_layout_resolve(&e->target, spec->to, spec->dtype, error));
    AXM_TRY(axm_layout_check_same_axes(&e->layout, &e->target, error));
    AXM_TRY(check_size(e, &e->target, error));
    if (axm_dtype_bits(spec->dtype) == 0) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "a conversion needs its element type, as in --dtype u8");
    }
    if (axm_dtype_size(spec->dtype) == 0) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "an emitted conversion cannot take %s, which is half a byte; use a plan",
                        axm_dtype_name(spec->dtype));
    }
    if (e->index_bits == 0 && (e->layout.swizzle.bits != 0 || e->target.swizzle.bits != 0)) {
        e->index_bits = 64; /* a swizzle's shift must know the width */
    }
    e->dtype = spec->dtype;
    if (spec->pad != NULL) {
        memcpy(e->pad, spec->pad, axm_dtype_size(e->dtype));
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
    e->converts = spec.to != NULL;
    e->command = "emit";
    AXM_TRY(axm_check_layouts(spec.layout, spec.to, &e->known, error));
    AXM_TRY(axm_layout_resolve(&e->layout, spec.layout, spec.dtype, error));
    AXM_TRY(read_name(e, spec.name != NULL ? spec.name : "x", error));
    AXM_TRY(read_axes(e, spec.axes, error));
    AXM_TRY(read_index_bits(e, spec.index_bits, error));
    AXM_TRY(e->converts ? read_target(e, &spec, error) : AXM_OK);
    build(e);
    return e->arena.failed ? axm_out_of_memory(error) : AXM_OK;
}

axm_status axm_emitter_create(axm_emitter **emitter, const axm_emit_spec *spec, axm_error *error) {
    *emitter = calloc(1, sizeof **emitter);
    const axm_status status =
        *emitter != NULL ? init(*emitter, spec, error) : axm_out_of_memory(error);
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
