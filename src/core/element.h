/* Single elements of any type, at any alignment: for pad values, comparisons and messages. */
#ifndef AXM_CORE_ELEMENT_H
#define AXM_CORE_ELEMENT_H

#include <axismap/dtype.h>

#define AXM_MAX_ELEMENT_SIZE 16

/* Part 0 is the value, or its real part; part 1 is the imaginary part, or 0. */
double axm_element_to_double(axm_dtype dtype, const void *element, int part);

/* Exact, and as numbers: 0.0 equals -0.0, and a NaN equals any other NaN. */
bool axm_element_equal(axm_dtype dtype, const void *a, const void *b);

/*
 * Stores a number that a user gave. Floating types round it, but not to infinity; bool and integer
 * types must hold it exactly.
 */
axm_status axm_element_from_double(axm_dtype dtype, double value, void *element, axm_error *error);
axm_status axm_element_from_integer(axm_dtype dtype, bool negative, uint64_t magnitude,
                                    void *element, axm_error *error);

#endif
