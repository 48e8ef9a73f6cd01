/*
 * When an element of the second tensor matches a golden one. A scale may differ from one coordinate
 * to the next, so the calls take the golden element's position.
 */
#ifndef AXM_TOOLS_COMPARE_TOLERANCE_H
#define AXM_TOOLS_COMPARE_TOLERANCE_H

#include "tools/compare/elements.h"

typedef struct axm_tolerance {
    double absolute;
    double relative;

    /* With rounding: the two types, of which the coarser counts. Else AXM_NO_DTYPE. */
    axm_dtype rounded_types[2];

    axm_floats scale;
    axm_integers zero_point;
    const axm_axes *axes;
    char along[AXM_MAX_AXES + 1]; /* the axes that a list of several follows */
} axm_tolerance;

/* Checks the spec's numbers. The tolerance borrows its lists, and the axes. */
axm_status axm_tolerance_init(axm_tolerance *tolerance, const axm_compare_spec *spec,
                              const axm_axes *axes, axm_dtype b_dtype, axm_error *error);

/* What a stored element of the second tensor stands for. */
axm_number axm_dequantise(const axm_tolerance *tolerance, int64_t position, axm_number stored);

/* No tolerance covers an infinite distance. */
bool axm_numbers_match(const axm_tolerance *tolerance, int64_t position, axm_number golden,
                       axm_number stored);

/* The stored real parts that can match a golden value, but for rounding at the two ends. */
typedef struct axm_value_bounds {
    double low;
    double high;
} axm_value_bounds;

axm_value_bounds axm_matching_values(const axm_tolerance *tolerance, int64_t position,
                                     axm_number golden);

/* Counts the mismatches of two unpacked tensors, and may stop once they are more than `limit`. */
int64_t axm_count_mismatches(const axm_tolerance *tolerance, const axm_elements *golden,
                             const axm_elements *stored, int64_t limit);

#endif
