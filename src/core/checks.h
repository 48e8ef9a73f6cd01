/* Checks that the core's own calls share. */
#ifndef AXM_CORE_CHECKS_H
#define AXM_CORE_CHECKS_H

#include <axismap/dtype.h>

axm_status axm_rank_check(int rank, axm_error *error);
axm_status axm_dtype_check(axm_dtype dtype, axm_error *error);

#endif
