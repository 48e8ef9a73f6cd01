/*
 * A layout's digits when extents may be unknown. They have the steps and extents of
 * layout/digits.h, but an extent is a formula, and a digit remembers its dimension. With only C=20
 * known, "N(CH8c)" has these, outermost first:
 *
 *     axis  dimension  step  extent
 *      N        0        1     N
 *      C        1        8     3
 *      H        1        1     H
 *      C        1        1     8
 */
#ifndef AXM_INDEX_PARTS_H
#define AXM_INDEX_PARTS_H

#include "index/expression.h"
#include "layout/layout.h"

/* Enough to cut each axis wherever either of two layouts does. */
#define AXM_MAX_PARTS (2 * AXM_MAX_FACTORS)

typedef struct axm_part {
    char axis;
    bool reversed;
    bool is_top; /* the most significant of its axis, which takes whatever is left */
    int dimension;
    int64_t step;
    axm_formula extent;
} axm_part;

typedef struct axm_parts {
    int rank; /* a dimension without parts has size one */
    int count;
    axm_part items[AXM_MAX_PARTS];
} axm_parts;

typedef struct axm_formula_list {
    int count;
    axm_formula items[AXM_MAX_PARTS + 2 * AXM_MAX_RANK];
} axm_formula_list;

/*
 * Checks that the extents suit the layout, and gives its size with 1 for each that is unknown or 0.
 * No number in a formula of the layout is greater.
 */
axm_status axm_least_size(const axm_layout *layout, const axm_extents *extents, int64_t *size,
                          axm_error *error);

/* A number, or the axis's letter. */
axm_formula axm_axis_extent(axm_arena *arena, const axm_extents *extents, char axis);

/* One part for each letter and block. The extents have passed axm_least_size(). */
void axm_layout_parts(axm_arena *arena, const axm_layout *layout, const axm_extents *extents,
                      axm_parts *parts);

/* `pitches` has a "%n" or 0 for each dimension, or is NULL. */
void axm_parts_shape(axm_arena *arena, const axm_parts *parts, const int64_t *pitches,
                     axm_formula_list *shape);

/* Whether `lower` is the digit just below `upper`, on the same axis. */
bool axm_part_continues(const axm_part *upper, const axm_part *lower);

#endif
