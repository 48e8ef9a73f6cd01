/* Plans on the heap, in a file of their own, so that other programs need not link malloc. */
#include <stdlib.h>

#include "move/cpu/plan.h"
#include "support/error.h"

axm_status axm_plan_create_with(axm_plan **plan, const axm_plan_spec *spec,
                                const axm_planner *planner, axm_error *error) {
    axm_plan_draft draft;
    axm_planner usual;
    *plan = NULL;
    AXM_TRY(axm_cpu_plan_draft(&draft, spec, error));
    if (planner == NULL) {
        axm_planner_init(&usual, draft.spec.max_isa);
        planner = &usual;
    }
    const size_t size = axm_cpu_plan_size(&draft, planner);
    void *memory = malloc(size);
    if (memory == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a plan of %zu bytes", size);
    }
    *plan = axm_cpu_plan_build(memory, &draft, planner);
    return AXM_OK;
}

axm_status axm_plan_create(axm_plan **plan, const axm_plan_spec *spec, axm_error *error) {
    return axm_plan_create_with(plan, spec, NULL, error);
}

void axm_plan_destroy(axm_plan *plan) {
    free(plan);
}
