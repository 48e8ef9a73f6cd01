/*
 * Turning a trace into digits. If C = 0 to 11 lie at
 *
 *     0  1  2  3  140  141  ?  143  280  281  282  283
 *
 * then blocks of 4 are the largest within which the stride stays 1. The blocks start at 0, 140 and
 * 280, and the same reasoning makes of those one more digit, with a step of 4 and a stride of 140.
 */
#ifndef AXM_TOOLS_COMPARE_FIT_DIGITS_H
#define AXM_TOOLS_COMPARE_FIT_DIGITS_H

#include "tools/compare/trace.h"

/* False if no layout has such strides. The placement may reach outside the dump. */
bool axm_fit_digits(const axm_trace *trace, const axm_axes *axes, axm_map *placement);

#endif
