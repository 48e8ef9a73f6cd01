/*
 * Judging a placement without reading both tensors.
 *
 * Most elements of a sparse or constant tensor say nothing of its layout. So each tensor is split
 * into a background and the values that stand out, such that every golden background value matches
 * every background value of the dump. A layout can then fail only at a value that stands out. A few
 * samples of those rule out most layouts, and if there are few in all, they prove the rest; only
 * otherwise is the whole dump compared.
 */
#ifndef AXM_TOOLS_COMPARE_SAMPLES_H
#define AXM_TOOLS_COMPARE_SAMPLES_H

#include "tools/compare/search.h"

void axm_take_samples(axm_search *search);

/*
 * Follows up to `count` samples of each tensor to their elements in the other, and counts the
 * mismatches. It stops once they are more than `limit`.
 */
int axm_sampled_mismatches(const axm_search *search, const axm_map *placement, int count,
                           int limit);

/* Whether far more golden samples match than do at offsets that are drawn at random. */
bool axm_beats_chance(const axm_search *search, const axm_map *placement);

#endif
