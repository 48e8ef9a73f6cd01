/* A small build makes no schedules. It runs each nest as its plain loops, on one thread. */
#include "move/cpu/strategy.h"

/* One pass of the innermost loop, and the padding after it. */
static void run_row(const axm_cpu_job *job, const axm_nest *nest, const int64_t *at) {
    const axm_plan *plan = &job->cpu->plan;
    const int64_t *steps = nest->loops[0].strides;
    const int64_t extent = nest->loops[0].extent;
    const int64_t size = (int64_t)axm_dtype_size(plan->problem.target.dtype); /* 0 for halves */
    const bool moves =
        !nest->fills && axm_conversion_is_move(&plan->problem.conversion) && size > 0;
    int64_t i = 0;
    if (moves && steps[AXM_SOURCE] == size && steps[AXM_TARGET] == size) {
        memcpy(job->target + at[AXM_TARGET], job->source + at[AXM_SOURCE], (size_t)(extent * size));
        i = extent;
    }
    for (; i < extent + nest->row_padding; i++) {
        const bool pads = nest->fills || i >= extent;
        axm_run_element(plan, job->source, at[AXM_SOURCE] + i * steps[AXM_SOURCE], job->target,
                        at[AXM_TARGET] + i * steps[AXM_TARGET],
                        pads ? -1 : at[AXM_PARAMETERS] + i * steps[AXM_PARAMETERS]);
    }
}

void axm_run_small(const axm_cpu_job *job) {
    const axm_plan *plan = &job->cpu->plan;
    for (int i = 0; i < plan->nest_count; i++) {
        const axm_nest *nest = &plan->nests[i];
        axm_position at;
        axm_seek(&at, nest->origins, nest->loops + 1, nest->loop_count - 1, 0);
        do {
            run_row(job, nest, at.origins);
        } while (axm_advance(&at, nest->loops + 1, nest->loop_count - 1));
    }
    if (plan->general != NULL) {
        axm_run_general(job, 0, plan->general->target.size);
    }
}
