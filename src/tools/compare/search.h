/* One search for a layout: of one reading of the dump, under one tolerance. See detect.c. */
#ifndef AXM_TOOLS_COMPARE_SEARCH_H
#define AXM_TOOLS_COMPARE_SEARCH_H

#include "support/table.h"
#include "tools/compare/operands.h"
#include "tools/compare/placement.h"

enum { AXM_DETECT_MAX_AXES = 6, AXM_DETECT_MAX_BLOCK = 256 };

/* Elements of one tensor that stand out from the background, by position or by offset. */
typedef struct axm_samples {
    int64_t items[4096];
    int count;
    bool is_complete; /* else these are an even selection */
} axm_samples;

/* The layouts that put every element in one place (matches.h). */
typedef struct axm_match axm_match;

typedef struct axm_search {
    const axm_operands *operands;
    const axm_axes *axes;
    const axm_elements *golden; /* not empty */
    axm_reading reading;
    axm_elements dump;
    axm_tolerance tolerance;

    axm_samples golden_samples;
    axm_samples dump_samples;

    axm_arena arena;
    axm_table matches_by_placement;
    AXM_LIST(axm_match *) matches; /* in the end, only those to report, best first */
    int64_t fewest_mismatches;     /* of those; else the count of golden elements */

    axm_scratch swapped;
    axm_scratch unpacked;
} axm_search;

/* Makes a search, and runs it. Destroy it even if this fails. */
axm_status axm_search_dump(axm_search **search, const axm_operands *operands, axm_reading reading,
                           const axm_tolerance *tolerance, axm_error *error);

/* NULL is allowed. */
void axm_search_destroy(axm_search *search);

/* Says what would fit much better than `own`, the search under the caller's spec, if anything. */
axm_status axm_find_hint(const axm_search *own, axm_text *hint, axm_error *error);

#endif
