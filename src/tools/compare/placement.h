/* Where a layout puts the golden elements in a dump, however it is spelled. */
#ifndef AXM_TOOLS_COMPARE_PLACEMENT_H
#define AXM_TOOLS_COMPARE_PLACEMENT_H

#include "layout/digits.h"
#include "tools/compare/elements.h"

/* A digit, whose axis goes by number. It has no padding, so that bytes can be compared. */
typedef struct axm_placed_digit {
    int32_t axis;
    int32_t reversed;
    int64_t step;
    int64_t extent; /* as far as elements use it */
    int64_t stride;
} axm_placed_digit;

typedef struct axm_placement {
    int64_t start; /* in the dump, whose offsets all count elements */
    axm_swizzle swizzle;
    int count;
    axm_placed_digit digits[AXM_MAX_FACTORS]; /* by ascending stride */
} axm_placement;

/* The layout has just these axes, and has passed axm_layout_shape(). */
void axm_placement_init(axm_placement *placement, const axm_layout *layout, const axm_axes *axes,
                        int64_t start);

/* Puts a digit in its place among the others. There must be room. */
void axm_placement_add(axm_placement *placement, axm_placed_digit digit);

/* The bytes at the start of a placement that are equal in all spellings of it. */
size_t axm_placement_size(const axm_placement *placement);

/* From a golden position to an offset in the dump, and back. Padding gives -1. */
int64_t axm_placement_offset(const axm_placement *placement, const axm_axes *axes,
                             int64_t position);
int64_t axm_placement_position(const axm_placement *placement, const axm_axes *axes,
                               int64_t offset);

/* The largest offset of any element, without regard to a swizzle. */
int64_t axm_placement_last(const axm_placement *placement, const axm_axes *axes);

#endif
