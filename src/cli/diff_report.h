/* What axismap diff prints. */
#ifndef AXM_CLI_DIFF_REPORT_H
#define AXM_CLI_DIFF_REPORT_H

#include "cli/compare.h"

/* Two tensors of the same extents, in the same plain order. */
typedef struct axm_diff_pair {
    axm_elements a;
    axm_elements b;
    axm_indexer indexer; /* of that order */
    const char *letters; /* of its axes; NULL if they go by position */
} axm_diff_pair;

/* Prints the mismatches, by coordinate. Returns whether there is none. */
bool axm_diff_report(const axm_diff_pair *both, const axm_tolerance *tolerance);

#endif
