/*
 * Suggesting why a dump does not match: its byte order or type, rounding, or quantisation. A hint
 * is given only if a search under it then finds a layout.
 */
#ifndef AXM_TOOLS_COMPARE_HINTS_H
#define AXM_TOOLS_COMPARE_HINTS_H

#include "support/text.h"
#include "tools/compare/search.h"

/* `own` is the search under the caller's spec. Adds nothing to `hint` if nothing does much better.
 */
axm_status axm_find_hint(const axm_search *own, axm_text *hint, axm_error *error);

#endif
