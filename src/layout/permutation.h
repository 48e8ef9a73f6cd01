/* The one check behind permutations, domains and codecs. */
#ifndef AXM_LAYOUT_PERMUTATION_H
#define AXM_LAYOUT_PERMUTATION_H

#include <axismap/domain.h>

/* axm_permutation_check(), but naming an axis at fault by `axes`, unless that is NULL. */
axm_status axm_permutation_check_axes(const axm_permutation *permutation, int rank,
                                      const axm_axis *axes, axm_error *error);

#endif
