#include "index/extent_formulas.h"

void axm_append_letters(axm_arena *arena, axm_formula_list *list, const char *letters) {
    for (; *letters != '\0'; letters++) {
        list->items[list->count++] = axm_letter(arena, *letters);
    }
}

bool axm_any_uses(const axm_formula_list *list, const char *symbol) {
    bool used = false;
    for (int i = 0; i < list->count; i++) {
        used = used || axm_formula_uses(list->items[i], symbol);
    }
    return used;
}

axm_status axm_least_size(const axm_layout *layout, const axm_extents *extents, int64_t *size,
                          axm_error *error) {
    axm_shape shape;
    AXM_TRY(axm_layout_partial_shape(layout, extents, &shape, error));
    axm_extents least;
    AXM_TRY(axm_layout_partial_extents(layout, &shape, extents, &least, error));
    for (int axis = 'A'; axis <= 'Z'; axis++) {
        const int64_t extent = axm_extents_get(extents, (char)axis);
        AXM_TRY(axm_extents_set(&least, (char)axis, axm_max(extent, 1), error));
    }
    /* The swizzle has been checked against the true extents, and need not fit these. */
    axm_layout unswizzled = *layout;
    unswizzled.swizzle = (axm_swizzle){0};
    AXM_TRY(axm_layout_shape(&unswizzled, &least, &shape, error));
    return axm_shape_count(&shape, size, error);
}

axm_extents axm_name_extents(axm_symbols *symbols, axm_arena *arena, const axm_layout *layout,
                             const axm_extents *known) {
    axm_extents named = *known;
    axm_symbols_init(symbols, arena, AXM_MAX_FACTORS);
    for (const axm_factor *f = layout->factors; f < layout->factors + layout->factor_count; f++) {
        if (axm_factor_is_open(f, known)) {
            int64_t *extent = &named.values[f->axis - 'A'];
            int64_t blocks = 0;
            *extent = axm_extent_new_symbol(symbols, (const char[]){f->axis, '\0'}, 1);
            /* Symbols print in the order of their making, so make the count of blocks now. */
            axm_extent_blocks(symbols, *extent, axm_factor_step(layout, f), &blocks);
        }
    }
    return named;
}

axm_formula axm_extent_formula(const axm_symbols *symbols, int64_t extent) {
    axm_arena *arena = symbols->arena;
    const axm_product product = axm_extent_product(symbols, extent);
    axm_formula formula = axm_constant(arena, product.number);
    for (int i = 0; i < product.count; i++) {
        const axm_symbol *symbol = &symbols->symbols.items[product.symbols[i]];
        const axm_formula factor =
            symbol->name != NULL
                ? axm_variable(arena, symbol->name)
                : axm_block_count(arena, axm_extent_formula(symbols, symbol->whole), symbol->block);
        formula = axm_times(arena, formula, factor);
    }
    return formula;
}

axm_formula axm_mirror_formula(const axm_map *map, int axis, axm_formula value) {
    axm_arena *arena = map->symbols->arena;
    const axm_formula extent = axm_extent_formula(map->symbols, map->extents[axis]);
    return axm_difference(arena, axm_difference(arena, extent, axm_constant(arena, 1)), value);
}

/* What a digit adds to an offset. `value` counts the axis in `unit`s, which divide the step. */
static axm_formula term_of(const axm_map *map, const axm_digit *digit, axm_formula value,
                           int64_t unit, bool is_top) {
    axm_arena *arena = map->symbols->arena;
    value = axm_quotient(arena, value, axm_constant(arena, digit->step / unit));
    value = is_top ? value : axm_remainder(arena, value, axm_constant(arena, digit->extent));
    return axm_times(arena, value, axm_extent_formula(map->symbols, digit->stride));
}

axm_formula axm_offset_formula(const axm_map *map, const axm_map *reader,
                               const axm_formula *values) {
    axm_arena *arena = map->symbols->arena;
    axm_map fine = *map;
    axm_map pieces = *reader;
    const uint32_t mirrored_bits = map->reversed_bits ^ reader->reversed_bits;
    const uint32_t whole_bits = mirrored_bits | axm_map_refine(&fine, &pieces, ~mirrored_bits);
    axm_formula offset = axm_constant(arena, 0);
    axm_formula positions[AXM_MAX_AXES] = {0};
    const axm_digit *piece = pieces.digits;
    for (int i = 0; i < reader->count; i++) {
        const axm_digit *d = &reader->digits[i];
        if ((whole_bits >> d->axis & 1) != 0) {
            const axm_formula part = axm_times(arena, values[i], axm_constant(arena, d->step));
            const axm_formula above = positions[d->axis];
            positions[d->axis] = above != NULL ? axm_sum(arena, above, part) : part;
            piece++;
            continue;
        }
        for (const axm_digit *top = piece; piece == top || piece[-1].step != d->step; piece++) {
            const axm_digit *stored = axm_map_find(&fine, d->axis, piece->step);
            if (stored != NULL) {
                offset =
                    axm_sum(arena, offset, term_of(map, stored, values[i], d->step, piece == top));
            }
        }
    }
    for (const axm_digit *d = fine.digits; d < fine.digits + fine.count; d++) {
        axm_formula position = positions[d->axis];
        if (position != NULL) {
            const bool is_top = axm_map_above(&fine, d->axis, d->step) == NULL;
            position = (mirrored_bits >> d->axis & 1) != 0
                           ? axm_mirror_formula(map, d->axis, position)
                           : position;
            offset = axm_sum(arena, offset, term_of(map, d, position, 1, is_top));
        }
    }
    return offset;
}

void axm_shape_formulas(const axm_map *map, const int64_t *pitches, axm_formula_list *shape) {
    axm_arena *arena = map->symbols->arena;
    shape->count = map->rank;
    for (int dimension = 0, i = 0; dimension < map->rank; dimension++) {
        axm_formula size = axm_constant(arena, 1);
        for (; i < map->count && map->digits[i].dimension == dimension; i++) {
            size = axm_times(arena, size, axm_extent_formula(map->symbols, map->digits[i].extent));
        }
        const bool has_pitch = pitches != NULL && pitches[dimension] != 0;
        shape->items[dimension] = has_pitch ? axm_round_up(arena, size, pitches[dimension]) : size;
    }
}
