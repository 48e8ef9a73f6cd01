/* Any nest, as its plain loops, on one thread: the least code, for builds without tiles. */
#include "move/cpu/strategy.h"

/* One pass of the innermost loop, and the padding after it. */
static void run_row(const axm_cpu_job *job, const axm_nest *nest, const int64_t *at) {
    const axm_plan *plan = &job->cpu->plan;
    const int64_t *steps = nest->loops[0].strides;
    const int64_t extent = nest->loops[0].extent;
    const int64_t size = (int64_t)axm_dtype_size(plan->problem.target.dtype); /* 0 for halves */
    const bool moves = !nest->fills && !job->schedule->converts && size > 0;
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

static void run(const axm_cpu_job *job, int64_t first, int64_t end) {
    (void)first; /* the whole nest is one unit */
    (void)end;
    const axm_pass *pass = job->cpu->passes;
    while (pass->on_stack != job->schedule) {
        pass++;
    }
    const axm_nest *nest = pass->nest;
    int64_t indices[AXM_MAX_LOOPS] = {0};
    int level = 0;
    do {
        int64_t at[AXM_OPERAND_COUNT];
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            at[operand] = nest->origins[operand];
            for (int i = 1; i < nest->loop_count; i++) {
                at[operand] += indices[i] * nest->loops[i].strides[operand];
            }
        }
        run_row(job, nest, at);
        for (level = 1; level < nest->loop_count && ++indices[level] == nest->loops[level].extent;
             level++) {
            indices[level] = 0;
        }
    } while (level < nest->loop_count);
}

static void propose(axm_scheduler *scheduler) {
    if (scheduler->nest != NULL) {
        axm_offer_units(scheduler, &axm_loops_strategy, 1, 0);
    }
}

const axm_strategy axm_loops_strategy = {
    .name = "loops", .propose = propose, .run = run, .decodes = true};
