/* From two layouts to affine loop nests. */
#ifndef AXM_PLAN_NESTS_H
#define AXM_PLAN_NESTS_H

#include "plan/plan.h"

/* More than this many, and the general kernel takes over. */
#define AXM_MAX_NESTS 32

/*
 * Writes the nest of each pass, unless `passes` is NULL, and counts the nests and those with row
 * padding. False if the problem, which is not empty, has no short list of nests.
 */
bool axm_find_nests(const axm_problem *problem, axm_pass *passes, int *count, int *padded_count);

#endif
