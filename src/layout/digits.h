/*
 * A layout's digits: the one form that says where elements lie, however the layout is spelled.
 *
 * A position along an axis is written in digits, and an element's offset is the sum, over all
 * digits, of `position / step % extent * stride`. With N=1 C=20 H=3 W=5, "NCHW8c" has these:
 *
 *     axis  step  extent  stride
 *      C      1      8        1
 *      W      1      5        8
 *      H      1      3       40
 *      C      8      3      120
 *
 * N has none, since it takes one value. "C(HW8c)N" has the same four. With H=1 and W=1 the two
 * digits of C would be contiguous, and would merge into one of extent 24.
 *
 * A block's "@s" is its digit's step, so an axis's steps need not ascend with the strides. A "%n"
 * lengthens the strides outside it, and leaves gaps that no digit reaches. A swizzle is applied to
 * the sum.
 */
#ifndef AXM_LAYOUT_DIGITS_H
#define AXM_LAYOUT_DIGITS_H

#include "layout/layout.h"

typedef struct axm_digit {
    char axis;
    bool reversed;  /* the position is the axis's extent - 1 - the coordinate */
    int64_t extent; /* at least 2; it counts padding too */
    int64_t step;   /* along the axis */
    int64_t stride; /* in memory */
} axm_digit;

typedef struct axm_digits {
    int count;
    bool padded;   /* some stored elements are padding, in blocks or in gaps */
    bool has_gaps; /* a pitch pads a dimension */
    axm_swizzle swizzle;
    axm_digit items[AXM_MAX_FACTORS]; /* innermost first */
} axm_digits;

/*
 * `extents` has passed axm_layout_shape(). `strides` has one stride for each stored dimension,
 * in any unit, or is NULL for a row-major tensor counted in elements. An empty tensor has the
 * digits that it would have if each factor of extent 0 had extent 1. A swizzle acts on row-major
 * offsets, so it does not compose with `strides`.
 */
void axm_layout_digits(const axm_layout *layout, const axm_extents *extents, const int64_t *strides,
                       axm_digits *digits);

/* The offset of the element whose coordinates, by axis letter, are `at`. */
int64_t axm_digits_offset(const axm_digits *digits, const axm_extents *extents,
                          const axm_extents *at);

bool axm_digits_equal(const axm_digits *a, const axm_digits *b);

/*
 * Selects the digits of one axis that positions below `limit` use, by ascending step, and cuts the
 * last one's extent to fit. With the axis's extent as the limit, two layouts put every element in
 * the same place, before any swizzle, exactly when these are equal for every axis.
 */
void axm_digits_of_axis(const axm_digits *digits, char axis, int64_t limit, axm_digits *selected);

#endif
