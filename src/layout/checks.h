/* Checks that the core's own calls share. */
#ifndef AXM_LAYOUT_CHECKS_H
#define AXM_LAYOUT_CHECKS_H

#include <axismap/domain.h>
#include <axismap/dtype.h>
#include <axismap/shape.h>

axm_status axm_rank_check(int rank, axm_error *error);

/* The first refuses the packed types too. */
axm_status axm_dtype_check(axm_dtype dtype, axm_error *error);
axm_status axm_any_dtype_check(axm_dtype dtype, axm_error *error);

/* Checks the rank, and that each extent is 0 or more, or AXM_UNKNOWN. */
axm_status axm_partial_shape_check(const axm_shape *shape, axm_error *error);

/* axm_shape_count() of the extents that are known. */
axm_status axm_partial_shape_count(const axm_shape *shape, int64_t *count, axm_error *error);

/* As axm_dtype_name(), but the name in NumPy or ml_dtypes: "float32". */
const char *axm_dtype_numpy_name(axm_dtype dtype);

/* axm_permutation_check(), but naming an axis at fault by `axes`, unless that is NULL. */
axm_status axm_permutation_check_axes(const axm_permutation *permutation, int rank,
                                      const axm_axis *axes, axm_error *error);

#endif
