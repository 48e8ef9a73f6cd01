/*
 * Trying every common layout against the dump. Unlike tracing (trace.h), this needs no rare values,
 * so it serves tiny, constant and repetitive tensors too, and lists all the layouts that fit those.
 */
#ifndef AXM_TOOLS_COMPARE_COMMON_LAYOUTS_H
#define AXM_TOOLS_COMPARE_COMMON_LAYOUTS_H

#include "tools/compare/search.h"

/*
 * Gives axm_matches_try() the layouts that have `size` elements, to be read from `start` on: every
 * order of the axes, with or without one reversed axis, and with or without a block of 2 to 64, 128
 * or 256 at any place.
 */
void axm_try_common_layouts(axm_search *search, int64_t start, int64_t size);

#endif
