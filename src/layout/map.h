/*
 * A map is a layout bound to extents: the one form that says where elements lie.
 *
 * A position along an axis is written in *digits*. With N=1 C=20 H=3 W=5, "NCHW8c" has these:
 *
 *     axis  step  extent  stride
 *      N      1      1      360
 *      C      8      3      120
 *      H      1      3       40
 *      W      1      5        8
 *      C      1      8        1
 *
 * An element's offset is the origin plus, for each digit, position / step % extent * stride; then
 * the swizzle is applied. On a reversed axis, the position is its extent - 1 - the coordinate.
 *
 * A block's "@s" is its digit's step. A pitch lengthens the strides outside it, and so leaves
 * *gaps* that no digit reaches. Extents, steps and strides may be symbolic (symbols.h).
 */
#ifndef AXM_LAYOUT_MAP_H
#define AXM_LAYOUT_MAP_H

#include "layout/layout.h"
#include "layout/symbols.h"

/* Enough to cut a layout wherever another does. A small build spares its stack. */
#if defined(AXM_SMALL)
#define AXM_MAX_DIGITS AXM_MAX_FACTORS
#else
#define AXM_MAX_DIGITS (2 * AXM_MAX_FACTORS)
#endif

#define AXM_ALL_AXES UINT32_MAX

typedef struct axm_digit {
    int axis;       /* 0 for A */
    int dimension;  /* of the shape that it came from */
    int64_t step;   /* along the axis */
    int64_t extent; /* it counts padding too */
    int64_t stride; /* in memory */
} axm_digit;

typedef struct axm_map {
    axm_symbols *symbols;          /* NULL if there are only numbers */
    int64_t extents[AXM_MAX_AXES]; /* the true ones, of the axes that it has */
    int64_t size;                  /* stored elements, padding included */
    int rank;
    uint32_t padded_bits; /* bit 0 is set if A's last block may be partial, and so on */
    bool has_gaps;

    /* From here to the last digit there are no padding bytes, since `detect` hashes them. */
    int64_t origin;
    axm_swizzle swizzle;
    uint32_t reversed_bits;
    int64_t count;
    axm_digit digits[AXM_MAX_DIGITS]; /* outermost first */
} axm_map;

/*
 * Gives each letter and block of a layout its digit. `strides` has one for each stored dimension,
 * in any unit, or is NULL for a row-major tensor counted in elements; a swizzle is right only with
 * the latter. The size must be known to fit. In strides, an extent of 0 counts as 1.
 */
void axm_map_bind(axm_map *map, const axm_layout *layout, const axm_extents *extents,
                  axm_symbols *symbols, const int64_t *strides);

/*
 * A tensor of this shape, stored after a transpose, which is NULL for none. The map has one axis:
 * the row-major position before the transpose. Dimensions of extent 1 get no digit.
 */
void axm_map_transposed(axm_map *map, axm_symbols *symbols, const int64_t *shape,
                        const int8_t *transpose, int rank);

/* A dimension's extent, without the gap that a pitch adds. */
int64_t axm_map_dimension(const axm_map *map, int dimension);

/* The digit of an axis that has this step, or NULL. */
const axm_digit *axm_map_find(const axm_map *map, int axis, int64_t step);

/* The digit of an axis with the least step above `step`, or NULL. The steps must be numbers. */
const axm_digit *axm_map_above(const axm_map *map, int axis, int64_t step);

static inline bool axm_map_reverses(const axm_map *map, int axis) {
    return (map->reversed_bits >> axis & 1) != 0;
}

/* Takes `lower` into `upper`, if it is the digit below it both along its axis and in memory. */
bool axm_digit_merge(axm_symbols *symbols, axm_digit *upper, const axm_digit *lower);

/*
 * Coalesce: the fewest digits that put every element and all padding in the same place. Above, N
 * would go. With H=1 and W=1, the digits of C would become one of extent 24.
 */
void axm_map_coalesce(axm_map *map);

/*
 * Drops from a coalesced map the values of digits that only padding takes, and the dimensions. Two
 * such maps with the same extents, reversals and swizzle are equal if they place elements alike.
 */
void axm_map_trim(axm_map *map);

bool axm_map_equal(const axm_map *a, const axm_map *b);

/*
 * Refine: on each of these axes, cuts the digits of both maps wherever the other has a step, so
 * that axm_map_find() pairs them. Against "NCHW8c", the C of "NHWC" becomes 3 by 8. Returns the
 * axes that it left as they were because the steps don't divide each other, as 3 and 8 don't.
 */
uint32_t axm_map_refine(axm_map *a, axm_map *b, uint32_t axis_bits);

/*
 * Compose: reads `to` through `from`. The result has one axis, an element's offset in `from`, and
 * gives its offset in `to`. Its digits' dimensions ascend as their steps descend. Both maps have
 * the same extents and are coalesced, and `from` is row-major; they end up refined. False where
 * digits cannot say it: if refining fails, the reversals differ, or `from` pads or swizzles.
 */
bool axm_map_compose(axm_map *result, axm_map *from, axm_map *to);

/* The calls below take maps of numbers. Coordinates go by axis. */
int64_t axm_map_offset(const axm_map *map, const int64_t coordinates[AXM_MAX_AXES]);

/*
 * Invert: the coordinates at an offset, or false for padding and gaps. Each stride must clear all
 * those after it, as in any row-major map that is not empty.
 */
bool axm_map_invert(const axm_map *map, int64_t offset, int64_t coordinates[AXM_MAX_AXES]);

/*
 * The packed form for kernels, with `blocked` set. It calls a digit a factor, and a step a weight.
 * `axes` gives the order of its coordinates. There are at most AXM_MAX_FACTORS digits.
 */
void axm_map_indexer(const axm_map *map, const char *axes, axm_indexer *indexer);

#endif
