/* Shares a run's work among threads, and finds each its scratch. */
#include "move/cpu/strategy.h"
#include "support/error.h"

enum { TASKS_PER_THREAD = 4 };

/* A job, cut into tasks of whole tiles. If it has scratch, that holds a share for each task. */
typedef struct tasks {
    axm_cpu_job job;
    int64_t tiles_per_task;
} tasks;

static AXM_NEVER_INLINE void run_on_stack(axm_cpu_job job, int64_t first, int64_t end) {
    _Alignas(AXM_LINE) uint8_t scratch[AXM_STACK_SCRATCH];
    job.scratch = scratch;
    job.schedule->winner.strategy->run(&job, first, end);
}

static void run_task(void *context, size_t index) {
    const tasks *all = context;
    axm_cpu_job job = all->job;
    const axm_proposal *winner = &job.schedule->winner;
    const int64_t first = (int64_t)index * all->tiles_per_task;
    const int64_t end = axm_min(first + all->tiles_per_task, winner->tiling.tile_count);
    if (job.scratch == NULL && winner->scratch_bytes > 0) {
        run_on_stack(job, first, end);
        return;
    }
    if (job.scratch != NULL) {
        job.scratch += index * (size_t)job.cpu->scratch_bytes;
    }
    winner->strategy->run(&job, first, end);
}

static int64_t count_tasks(const axm_cpu_job *job, const axm_parallel *parallel) {
    if (parallel == NULL || parallel->threads <= 1) {
        return 1;
    }
    const axm_conversion *conversion = &job->cpu->plan.problem.conversion;
    const int64_t size = axm_max((int64_t)axm_dtype_stride(conversion->from),
                                 (int64_t)axm_dtype_stride(conversion->to));
    const int64_t count = axm_min(job->schedule->scalar_count / (job->cpu->least_task_bytes / size),
                                  (int64_t)parallel->threads * TASKS_PER_THREAD);
    return axm_max(count - (count > parallel->threads ? count % parallel->threads : 0), 1);
}

/* `shares` is for how many tasks the job's scratch would do. */
static void run_pass(axm_cpu_job job, const axm_pass *pass, const axm_parallel *parallel,
                     int64_t shares) {
    job.schedule = pass->on_stack;
    int64_t count = count_tasks(&job, parallel);
    if (pass->with_scratch != NULL &&
        shares >= (count > 1 ? axm_min(count, parallel->threads) : 1)) {
        job.schedule = pass->with_scratch;
        count = shares < count ? parallel->threads : count;
    } else {
        job.scratch = NULL;
    }
    if (job.schedule->fills) {
        job.source = job.cpu->pads;
        job.source_end = job.cpu->pads + sizeof job.cpu->pads;
    }
    const int64_t tiles = job.schedule->winner.tiling.tile_count;
    tasks all = {job, count > 1 ? axm_divide_up(tiles, count) : tiles};
    if (all.tiles_per_task < tiles) {
        parallel->run(parallel->pool, run_task, &all,
                      (size_t)axm_divide_up(tiles, all.tiles_per_task));
    } else {
        run_task(&all, 0);
    }
}

size_t axm_plan_scratch_size(const axm_plan *plan, int threads) {
    const size_t share = (size_t)axm_cpu_plan_of(plan)->scratch_bytes;
    const size_t count = threads > 1 ? (size_t)threads : 1;
    return share == 0 || count > SIZE_MAX / 2 / share ? 0 : count * share + AXM_LINE - 1;
}

axm_status axm_plan_run_with_scratch(const axm_plan *plan, const void *source, size_t source_size,
                                     void *target, size_t target_size, const axm_parallel *parallel,
                                     void *scratch, size_t scratch_size, axm_error *error) {
    AXM_TRY(axm_plan_check_buffers(plan, source, source_size, target, target_size, error));
    if (parallel != NULL && parallel->run == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the parallel loop has no run function");
    }
    const axm_problem *problem = &plan->problem;
    if (problem->target_count == 0) {
        return AXM_OK;
    }
    axm_cpu_job job = {.cpu = axm_cpu_plan_of(plan),
                       .source = (const uint8_t *)source + problem->source.offset,
                       .target = (uint8_t *)target + problem->target.offset};
    job.source_end = job.source + problem->source_span.end;
    int64_t shares = 0;
    if (AXM_HAS_TILES && scratch != NULL && job.cpu->scratch_bytes > 0 &&
        scratch_size >= AXM_LINE) {
        job.scratch = (uint8_t *)scratch + axm_bytes_to_line(scratch, 0);
        shares = (int64_t)((scratch_size - (AXM_LINE - 1)) / (size_t)job.cpu->scratch_bytes);
    }
    if (!AXM_HAS_TILES) {
        axm_run_small(&job);
    }
    for (int i = 0; AXM_HAS_TILES && i < job.cpu->pass_count; i++) {
        run_pass(job, &job.cpu->passes[i], parallel, shares);
    }
    if (axm_dtype_is_packed(problem->target.dtype) && problem->target_count % 2 != 0) {
        axm_store_half(job.target, problem->target_count, 0);
    }
    return AXM_OK;
}

axm_status axm_plan_run(const axm_plan *plan, const void *source, size_t source_size, void *target,
                        size_t target_size, const axm_parallel *parallel, axm_error *error) {
    return axm_plan_run_with_scratch(plan, source, source_size, target, target_size, parallel, NULL,
                                     0, error);
}
