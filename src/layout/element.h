/* Single elements of any type, at any alignment: for pad values, comparisons and messages. */
#ifndef AXM_LAYOUT_ELEMENT_H
#define AXM_LAYOUT_ELEMENT_H

#include <axismap/dtype.h>

#include "layout/cast.h"
#include "layout/packed.h"
#include "support/byte_order.h"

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

/* The same, for bool and integer types alone, which links none of the code for floats. */
axm_status axm_element_store_whole(axm_dtype dtype, axm_integer value, void *element,
                                   axm_error *error);

/* Between a file's byte order and the machine's. The parts of a complex number swap apart. */
static inline void axm_swap_if_foreign(bool big_endian, axm_dtype dtype, unsigned char *bytes,
                                       size_t size) {
    if (big_endian != axm_machine_is_big_endian()) {
        const size_t parts = dtype == AXM_C64 || dtype == AXM_C128 ? 2 : 1;
        axm_swap_bytes(bytes, size, axm_dtype_stride(dtype) / parts);
    }
}

#endif
