/* The part of axm_diff() that axm_detect() uses too. */
#ifndef AXM_TOOLS_COMPARE_DIFF_H
#define AXM_TOOLS_COMPARE_DIFF_H

#include "tools/compare/operands.h"

/* Compares unpacked elements with the golden ones. Free the result as that of axm_diff(). */
axm_status axm_measure_difference(const axm_operands *operands, const axm_elements *b,
                                  axm_difference **difference, axm_error *error);

#endif
