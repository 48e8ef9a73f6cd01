/* A caller's spec, checked and made ready for axm_diff() and axm_detect(). */
#ifndef AXM_TOOLS_COMPARE_OPERANDS_H
#define AXM_TOOLS_COMPARE_OPERANDS_H

#include "tools/compare/tolerance.h"

/* Zero-initialised, it may be released. */
typedef struct axm_operands {
    axm_compare_spec spec;
    axm_layout golden_layout;
    axm_axes axes;
    axm_elements golden; /* unpacked */
    axm_tolerance tolerance;

    /* The second tensor, row-major. */
    axm_dtype b_dtype;
    const unsigned char *b_bytes;
    int64_t b_size;

    axm_scratch copies[2];
    axm_scratch unpacked;
} axm_operands;

/* Reads the spec, and the layout of its golden tensor. */
axm_status axm_operands_open(axm_operands *operands, const axm_compare_spec *spec,
                             axm_error *error);

/* Then reads the elements, given every extent. */
axm_status axm_operands_load(axm_operands *operands, const axm_extents *extents, axm_error *error);

void axm_operands_release(axm_operands *operands);

/* One way to take the bytes of the second tensor as elements. */
typedef struct axm_reading {
    axm_dtype dtype;
    bool swaps_bytes;
    int64_t first_byte; /* at most the size */
} axm_reading;

/* All the whole elements. They lie in `scratch` if their bytes must be swapped. */
axm_status axm_operands_read(const axm_operands *operands, axm_reading reading,
                             axm_scratch *scratch, axm_elements *elements, axm_error *error);

/* Adds to `given` the extents that one tensor knows for sure: those of its axes without blocks. */
void axm_share_extents(const axm_layout *layout, const axm_extents *extents, axm_extents *given);

/* Compares unpacked elements with the golden ones. Free the result as that of axm_diff(). */
axm_status axm_measure_difference(const axm_operands *operands, const axm_elements *b,
                                  axm_difference **difference, axm_error *error);

/* Fails for a golden tensor that axm_detect() refuses, so that none has to be read first. */
axm_status axm_detect_check(const axm_layout *layout, const axm_extents *extents, axm_error *error);

#endif
