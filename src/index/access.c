/*
 * Composes patterns with a tile. Inverting a pattern's map gives the coordinates that a lane's
 * register holds, a place adds to those, and the tile's map gives their offset.
 */
#include "index/access.h"

#include <stdlib.h>
#include <string.h>

#include "index/languages/index_code.h"
#include "support/context.h"
#include "support/sized.h"

#define MAX_ELEMENTS (1 << 22)

/* How much of an axis one *place*, a repetition of the pattern, covers. */
static int64_t cover(const axm_pattern *pattern, int axis) {
    return axm_max(pattern->map.extents[axis], 1);
}

static axm_status set_tile(axm_access *access, const axm_access_spec *spec, const char *layout,
                           axm_error *error) {
    const axm_emit_spec tile = {.size = sizeof tile,
                                .layout = layout,
                                .dtype = spec->dtype,
                                .index_bits = spec->index_bits,
                                .extents = spec->extents,
                                .axes = spec->axes,
                                .name = spec->name};
    axm_emitter_destroy(access->tile);
    return axm_emitter_create(&access->tile, &tile, error);
}

static axm_status check_tile(const axm_emitter *tile, axm_error *error) {
    if (tile->unknown_axes[0] != '\0') {
        return AXM_FAIL(error, AXM_INVALID, "tile \"%s\" needs the extent of %c, as in %c=64",
                        tile->spelling.text, tile->unknown_axes[0], tile->unknown_axes[0]);
    }
    if (tile->map.size == 0 || tile->map.size > MAX_ELEMENTS) {
        return AXM_FAIL(error, tile->map.size == 0 ? AXM_INVALID : AXM_LIMIT,
                        "the tile has %" PRId64 " elements; give from 1 to the limit of 2^22",
                        tile->map.size);
    }
    return AXM_OK;
}

/* Finds how often the pattern repeats along each axis, and makes room for its offsets. */
static axm_status lay_out(axm_access *access, axm_lane_tiling *t, axm_error *error) {
    const axm_pattern *pattern = &t->pattern;
    const axm_emitter *tile = access->tile;
    const uint32_t held_bits = axm_layout_axis_bits(&pattern->layout);
    const uint32_t tile_bits = axm_layout_axis_bits(&tile->layout);
    /* With a misnamed axis, as for ".b" on MK, the counts would be those of a broadcast. */
    if (pattern->is_preset && (held_bits & ~tile_bits) != 0 && (tile_bits & ~held_bits) != 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%s is \"%s\", whose axes are not those of tile \"%s\"; use its letters, "
                        "or write the pattern out if lanes share elements",
                        pattern->name, axm_layout_quote(&pattern->layout).text,
                        tile->spelling.text);
    }
    int rank = 0;
    t->count = axm_min(pattern->map.size, MAX_ELEMENTS + 1);
    for (; tile->axes[rank] != '\0'; rank++) {
        const char letter = tile->axes[rank];
        const int64_t extent = tile->map.extents[letter - 'A'];
        const int64_t covered = cover(pattern, letter - 'A');
        if (extent % covered != 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "%s covers %c=%" PRId64 ", so the tile's %c=%" PRId64
                            " must be a multiple of that",
                            pattern->name, letter, covered, letter, extent);
        }
        t->shape[rank] = extent / covered;
        t->count *= t->shape[rank];
    }
    if (t->count > MAX_ELEMENTS) {
        return AXM_FAIL(error, AXM_LIMIT, "%s fills more than the limit of 2^22 registers",
                        pattern->name);
    }
    t->shape[rank] = pattern->lanes;
    t->shape[rank + 1] = pattern->registers;
    t->offsets = AXM_NEW(&access->arena, int32_t, t->count);
    t->result = (axm_pattern_access){
        .pattern = pattern->name, .rank = rank + 2, .shape = t->shape, .offsets = t->offsets};
    return t->offsets != NULL ? AXM_OK : axm_out_of_memory(error);
}

static void find_offsets(const axm_emitter *tile, axm_lane_tiling *t) {
    const axm_map *held = &t->pattern.map;
    for (int64_t i = 0; i < held->size; i++) {
        int64_t at[AXM_MAX_AXES];
        axm_map_invert(held, i, at);
        for (int64_t place = 0; place < t->count; place += held->size) {
            t->offsets[place + i] = (int32_t)axm_map_offset(&tile->map, at);
            for (int last = t->result.rank - 3; last >= 0; last--) {
                const int axis = tile->axes[last] - 'A';
                if ((at[axis] += cover(&t->pattern, axis)) < tile->map.extents[axis]) {
                    break;
                }
                at[axis] -= tile->map.extents[axis];
            }
        }
    }
}

static axm_tile_cost measure(axm_access *access) {
    axm_tile_cost cost = {0, 0, access->tile->map.size};
    bool all_run = true;
    for (axm_lane_tiling *t = access->tilings; t < access->tilings + access->count; t++) {
        find_offsets(access->tile, t);
        axm_count_conflicts(t, t->offsets, access->element_bits, INT64_MAX, &t->result, NULL);
        cost.wavefronts += t->result.wavefronts;
        cost.instructions += t->result.instructions;
        all_run = all_run && axm_can_run(access, t, t->result.vector);
    }
    cost.wavefronts = all_run ? cost.wavefronts : INT64_MAX;
    return cost;
}

static axm_status solve(axm_access *access, const axm_access_spec *spec, axm_error *error) {
    axm_layout best = access->tile->layout;
    axm_layout plain = best;
    plain.swizzle = (axm_swizzle){0};
    memset(plain.pitches, 0, sizeof plain.pitches);
    const axm_tile_cost given = measure(access);
    AXM_TRY(set_tile(access, spec, axm_layout_spelling(&plain).text, error));
    measure(access);
    return axm_solve_tile(access, given, &best)
               ? set_tile(access, spec, axm_layout_spelling(&best).text, error)
               : axm_out_of_memory(error);
}

/* Says why an instruction cannot run on the tile; or gives NULL. */
static const char *find_note(axm_access *access, const axm_lane_tiling *t) {
    return axm_can_run(access, t, t->result.vector)
               ? NULL
               : axm_arena_print(&access->arena,
                                 "%s cannot run on this tile: it needs vectors of 16 bytes, and "
                                 "these are plain loads of %d bits",
                                 t->pattern.name, (int)t->result.vector * access->element_bits);
}

static axm_status check_instructions(const axm_access *access, axm_error *error) {
    for (const axm_lane_tiling *t = access->tilings; t < access->tilings + access->count; t++) {
        if (!axm_can_run(access, t, t->result.vector)) {
            return AXM_FAIL(error, AXM_INVALID,
                            "%s cannot run on tile \"%s\": it needs 16 bytes in a row along %c; "
                            "change the tile, or use the mma's own pattern for plain loads",
                            t->pattern.name, access->tile->spelling.text,
                            t->pattern.layout.factors[t->pattern.layout.factor_count - 1].axis);
        }
    }
    return AXM_OK;
}

/* The tile's offset, where its coordinates come in digits: the places, and then the pattern's. */
static void find_function(axm_access *access, const axm_lane_tiling *t,
                          axm_offset_function *function) {
    axm_emitter *tile = access->tile;
    axm_arena *arena = &tile->arena;
    const axm_map *held = &t->pattern.map;
    axm_formula_list *parameters = &function->parameters;
    *parameters = (axm_formula_list){2, {axm_variable(arena, "lane"), axm_variable(arena, "reg")}};
    axm_append_letters(arena, parameters, tile->coordinate_letters);
    function->coordinate_count = parameters->count;

    axm_map reader = {.symbols = &tile->symbols};
    axm_formula values[AXM_MAX_DIGITS];
    for (int i = 0; tile->axes[i] != '\0'; i++) {
        const int axis = tile->axes[i] - 'A';
        if (t->shape[i] > 1) {
            values[reader.count] = parameters->items[2 + i];
            reader.digits[reader.count++] =
                (axm_digit){axis, 0, cover(&t->pattern, axis), t->shape[i], 0};
        }
    }
    const axm_digit *end = held->digits + held->count;
    for (const axm_digit *next = held->digits; next < end;) {
        axm_digit d = *next++;
        while (next < end && next->dimension == d.dimension && axm_digit_merge(NULL, &d, next)) {
            next++;
        }
        if (d.extent == 1 || tile->map.extents[d.axis] == 0) {
            continue;
        }
        const int64_t step = d.dimension == 0 ? d.stride / t->pattern.registers : d.stride;
        const int64_t length = d.dimension == 0 ? t->pattern.lanes : t->pattern.registers;
        axm_formula value =
            axm_quotient(arena, parameters->items[d.dimension], axm_constant(arena, step));
        if (step * d.extent < length) {
            value = axm_remainder(arena, value, axm_constant(arena, d.extent));
        }
        values[reader.count] = axm_map_reverses(held, d.axis)
                                   ? axm_difference(arena, axm_constant(arena, d.extent - 1), value)
                                   : value;
        reader.digits[reader.count++] = d;
    }
    axm_map elements = tile->map;
    axm_map_trim(&elements);
    function->offset = axm_offset_formula(&elements, &reader, values);
    function->name = access->count == 1
                         ? tile->name
                         : axm_arena_print(arena, "%s%d", tile->name, (int)(t - access->tilings));
    function->comment = axm_arena_print(
        arena,
        "%s of %s: %" PRId64 " lanes of %" PRId64 " elements. Letters count its repetitions.",
        t->pattern.name, axm_dtype_name(access->dtype), t->pattern.lanes, t->pattern.registers);
}

static axm_status init(axm_access *access, const axm_access_spec *given, axm_error *error) {
    axm_access_spec spec;
    AXM_TRY(AXM_SIZED_READ(axm_access_spec, index_bits, &spec, given, error));
    access->dtype = spec.dtype;
    access->element_bits = axm_dtype_bits(spec.dtype);
    if (spec.patterns == NULL || spec.pattern_count == 0 || access->element_bits == 0) {
        return AXM_FAIL(error, AXM_INVALID, "give one or more patterns, and an element type");
    }
    access->count = spec.pattern_count;
    access->tilings = AXM_NEW(&access->arena, axm_lane_tiling, access->count);
    access->functions = AXM_NEW(&access->arena, axm_offset_function, access->count);
    if (access->arena.failed) {
        return axm_out_of_memory(error);
    }
    /* In "--axis M=64 K=64", K=64 arrives as a pattern. Its error beats that of a missing K. */
    for (size_t i = 0; i < access->count; i++) {
        AXM_TRY(
            axm_pattern_parse(&access->tilings[i].pattern, spec.patterns[i], spec.dtype, error));
    }
    AXM_TRY(set_tile(access, &spec, spec.tile, error));
    AXM_TRY(check_tile(access->tile, error));
    for (axm_lane_tiling *t = access->tilings; t < access->tilings + access->count; t++) {
        AXM_TRY(lay_out(access, t, error));
        if (spec.solve && t->pattern.is_amd) {
            return AXM_FAIL(error, AXM_UNSUPPORTED,
                            "cannot solve for %s: only NVIDIA's banks are modelled",
                            t->pattern.name);
        }
    }
    AXM_TRY(spec.solve ? solve(access, &spec, error) : AXM_OK);
    measure(access);
    AXM_TRY(spec.solve ? check_instructions(access, error) : AXM_OK);
    access->tile->command = "access";
    for (size_t i = 0; i < access->count; i++) {
        access->tilings[i].result.note = find_note(access, &access->tilings[i]);
        find_function(access, &access->tilings[i], &access->functions[i]);
    }
    return access->arena.failed || access->tile->arena.failed ? axm_out_of_memory(error) : AXM_OK;
}

axm_status axm_access_create(axm_access **access, const axm_access_spec *spec, axm_error *error) {
    *access = calloc(1, sizeof **access);
    const axm_status status =
        *access != NULL ? init(*access, spec, error) : axm_out_of_memory(error);
    if (status != AXM_OK) {
        axm_access_destroy(*access);
        *access = NULL;
    }
    return status;
}

void axm_access_destroy(axm_access *access) {
    if (access != NULL) {
        axm_emitter_destroy(access->tile);
        axm_arena_free(&access->arena);
        free(access);
    }
}

const char *axm_access_tile(const axm_access *access) {
    return access->tile->spelling.text;
}

int64_t axm_access_bytes(const axm_access *access) {
    return axm_divide_up(access->tile->map.size * access->element_bits, 8);
}

const axm_pattern_access *axm_access_at(const axm_access *access, size_t index) {
    return index < access->count ? &access->tilings[index].result : NULL;
}

axm_status axm_access_print(const axm_access *access, const char *language, char *text, size_t size,
                            size_t *length, axm_error *error) {
    const bool is_c = axm_same_word(language, "c");
    if (!is_c && !axm_same_word(language, "triton")) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "\"%.64s\" is not a language for an access; use c or triton, where c serves "
            "CUDA too",
            language);
    }
    for (size_t i = 0; i < access->count; i++) {
        AXM_TRY(axm_layout_refuse_tokens(&access->tilings[i].pattern.layout, "^",
                                         "the code for a pattern", error));
    }
    AXM_TRY(check_instructions(access, error));
    axm_text out = {text, size, 0};
    (is_c ? axm_print_c_offsets : axm_print_triton_offsets)(access->tile, access->functions,
                                                            access->count, &out);
    *length = out.length;
    return AXM_OK;
}
