/*
 * Writing digits in the notation. Strides of 1 for W, 5 for H and 28 for C, with extents of 5, 5
 * and 3, leave a gap of three elements after each plane. That is "C(HW%4)".
 */
#ifndef AXM_TOOLS_COMPARE_SPELLING_H
#define AXM_TOOLS_COMPARE_SPELLING_H

#include "tools/compare/search.h"

/* Gives axm_matches_try() a few spellings of a placement. Some placements have none. */
void axm_visit_spellings(axm_search *search, const axm_map *placement);

#endif
