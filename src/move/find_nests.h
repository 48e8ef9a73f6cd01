/* From two layouts to affine loop nests. */
#ifndef AXM_MOVE_FIND_NESTS_H
#define AXM_MOVE_FIND_NESTS_H

#include "move/plan.h"

/* Past this many, the general kernel takes over. A small build spares itself the search. */
#if defined(AXM_SMALL)
#define AXM_MAX_NESTS 0
#else
#define AXM_MAX_NESTS 32
#endif

/*
 * Writes the nests, unless `nests` is NULL, and counts them and those with row
 * padding. They leave out any swizzle. False if the problem, which is not empty, has no short list
 * of nests.
 */
bool axm_find_nests(const axm_problem *problem, axm_nest *nests, int *count, int *padded_count);

/* The one nest of two plain layouts. */
void axm_find_plain_nest(const axm_problem *problem, axm_nest *nest);

/*
 * For a plan that moves its elements by indexers: if the target has gaps, writes a nest that fills
 * all of it, unless `nest` is NULL. Returns the number of nests, 0 or 1.
 */
int axm_find_background(const axm_problem *problem, axm_nest *nest);

#endif
