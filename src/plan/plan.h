/* The inside of a plan, for the planner, its runners and the CUDA library. */
#ifndef AXM_PLAN_PLAN_H
#define AXM_PLAN_PLAN_H

#include <axismap/plan.h>

#include "core/cast.h"
#include "core/element.h"
#include "core/nest.h"
#include "core/strides.h"
#include "kernels/kernels.h"
#include "plan/schedule.h"

/* A spec, once it is checked and everything that it leaves open is settled. */
typedef struct axm_problem {
    axm_plan_side source;
    axm_plan_side target;
    axm_span source_span;
    axm_span target_span;
    axm_extents extents;
    int64_t target_count; /* elements, padding included */
    axm_conversion conversion;
    char along;              /* 0 if one set of parameters serves every element */
    int64_t parameter_count; /* sets of parameters */
    uint8_t pad[AXM_MAX_ELEMENT_SIZE];
} axm_problem;

/* A nest, and how a processor is to run it. */
typedef struct axm_pass {
    axm_nest nest;
    axm_schedule schedule;
} axm_pass;

/*
 * For what is not affine. Both indexers list coordinates in one order, and their strides count
 * bytes: a cursor's offset is then the element's place in the target's order, not an address.
 */
typedef struct axm_general {
    axm_indexer source;
    axm_indexer target;
    int along; /* a place among the coordinates, or -1 */
} axm_general;

#define AXM_RELEASE ((AXM_VERSION_MAJOR * 1000 + AXM_VERSION_MINOR) * 1000 + AXM_VERSION_PATCH)

/* The arrays follow the struct, in the same block of memory. An empty tensor has none to run. */
struct axm_plan {
    int32_t release; /* first in every release: the CUDA library checks it before it reads on */
    axm_problem problem;
    axm_plan_kind kind;
    axm_kernels kernels;
    int pass_count; /* run in order: two that fill may write the same padding */
    const axm_pass *passes;
    const axm_general *general; /* NULL unless it stands in for the passes */
    const float *parameters;    /* AXM_PARAMETER_COUNT numbers for each set */
};

AXM_BEGIN_DECLARATIONS

/* The checks of axm_plan_run(), which read no byte of either buffer. */
axm_status axm_plan_check_buffers(const axm_plan *plan, const void *source, size_t source_size,
                                  const void *target, size_t target_size, axm_error *error);

AXM_END_DECLARATIONS

#endif
