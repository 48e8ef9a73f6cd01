/*
 * The common layouts, which are tried one by one. That needs no rare values, so it also serves
 * tiny, constant and repetitive tensors, and it finds all the layouts that their values leave open.
 */
#ifndef AXM_TOOLS_COMPARE_CANDIDATES_H
#define AXM_TOOLS_COMPARE_CANDIDATES_H

#include "tools/compare/search.h"

/*
 * Gives axm_matches_try() the layouts that fill this stretch of the dump: every order of the axes,
 * with or without one reversed axis, and with or without a block of 2 to 64, 128 or 256 at any
 * place.
 */
void axm_visit_candidates(axm_search *search, int64_t start, int64_t size);

#endif
