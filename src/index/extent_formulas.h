/* Binding a layout whose extents are partly unknown, and writing its map's numbers as formulas. */
#ifndef AXM_INDEX_EXTENT_FORMULAS_H
#define AXM_INDEX_EXTENT_FORMULAS_H

#include "index/expression.h"
#include "layout/map.h"

typedef struct axm_formula_list {
    int count;
    axm_formula items[AXM_MAX_DIGITS + 2 * AXM_MAX_RANK];
} axm_formula_list;

/* Appends a symbol for each letter. */
void axm_append_letters(axm_arena *arena, axm_formula_list *list, const char *letters);

bool axm_any_uses(const axm_formula_list *list, const char *symbol);

/*
 * Checks that the extents suit the layout, and gives its size with 1 for each that is unknown or 0.
 * No number in a formula of the layout is greater.
 */
axm_status axm_least_size(const axm_layout *layout, const axm_extents *extents, int64_t *size,
                          axm_error *error);

/* Starts `symbols`, and gives `known` with a symbol, named by its letter, for each other axis. */
axm_extents axm_name_extents(axm_symbols *symbols, axm_arena *arena, const axm_layout *layout,
                             const axm_extents *known);

axm_formula axm_extent_formula(const axm_symbols *symbols, int64_t extent);

/* Turns a coordinate into its position along the stored axis, and a position into a coordinate. */
axm_formula axm_mirror_formula(const axm_map *map, int axis, axm_formula value);

/*
 * An offset in `map`, before its swizzle, of the element at which the digits of `reader`, such as a
 * nest's loops, have these values. Where the maps can be refined, only single digits get divided.
 */
axm_formula axm_offset_formula(const axm_map *map, const axm_map *reader,
                               const axm_formula *values);

/* The stored shape. `pitches` has a "%n" or 0 for each dimension, or is NULL. */
void axm_shape_formulas(const axm_map *map, const int64_t *pitches, axm_formula_list *shape);

#endif
