/*
 * Converts before it rearranges, where that leaves less to do: the elements narrow, or the target
 * has padding. A block at a time is converted into scratch, in the source's order, and then moved
 * to the target. Each of those two steps is a nest with a schedule of its own.
 */
#include "move/cpu/strategies/blocks.h"

enum { BLOCK_INSTRUCTIONS = 400 };

/* The steps' schedules come first in the tables, and share the rest. */
static ptrdiff_t step_table_room(const axm_scheduler *scheduler) {
    return (scheduler->table_room / 2 - (ptrdiff_t)sizeof(axm_schedule)) / AXM_LINE * AXM_LINE;
}

static bool schedule_step(axm_schedule *schedule, const axm_scheduler *whole, const axm_proposal *c,
                          axm_block_step step, void *tables) {
    axm_nest nest;
    axm_block_nest(&nest, &c->tiling);
    axm_block_in_scratch(&nest, &c->tiling, step == AXM_CONVERTING_STEP ? AXM_TARGET : AXM_SOURCE,
                         AXM_SOURCE, whole->target_size);
    for (int i = 0; step == AXM_MOVING_STEP && i < nest.loop_count; i++) {
        nest.loops[i].strides[AXM_PARAMETERS] = 0;
    }
    nest.row_padding = step == AXM_MOVING_STEP ? c->tiling.row_padding : 0;
    axm_scheduler room = *whole;
    room.table_room = step_table_room(whole);
    room.scratch_room = c->scratch_bytes - axm_block_bytes(&c->tiling, whole->target_size);
    return axm_schedule_step(schedule, room, &nest, step, tables);
}

static void propose(axm_scheduler *scheduler) {
    const axm_nest *nest = scheduler->nest;
    if (nest == NULL || !scheduler->converts || scheduler->step != AXM_ALL_STEPS ||
        scheduler->is_tiny || step_table_room(scheduler) <= 0 ||
        (nest->row_padding == 0 &&
         (nest->loop_count == 1 || scheduler->target_size >= scheduler->source_size))) {
        return;
    }
    axm_proposal c = {.strategy = &axm_convert_first_strategy,
                      .scratch_bytes = axm_min(scheduler->scratch_room, AXM_MOST_SCRATCH / 2),
                      .tiling.target_size = scheduler->target_size};
    const int64_t blocks =
        axm_cut_blocks(&c.tiling, nest, c.scratch_bytes / 2 / scheduler->target_size);
    if (blocks == 0) {
        return;
    }
    double instructions = BLOCK_INSTRUCTIONS;
    for (axm_block_step step = AXM_CONVERTING_STEP; step <= AXM_MOVING_STEP; step++) {
        axm_schedule schedule;
        if (!schedule_step(&schedule, scheduler, &c, step, NULL)) {
            return;
        }
        instructions += schedule.winner.instructions;
    }
    c.instructions = instructions * (double)blocks;
    axm_offer(scheduler, &c);
}

static void prepare(axm_schedule *schedule, const axm_scheduler *scheduler) {
    axm_schedule *steps = schedule->own_tables;
    char *rest = (char *)(steps + 2);
    schedule_step(&steps[0], scheduler, &schedule->winner, AXM_CONVERTING_STEP, rest);
    schedule_step(&steps[1], scheduler, &schedule->winner, AXM_MOVING_STEP,
                  rest + step_table_room(scheduler));
    schedule->steps = steps;
    schedule->step_count = 2;
}

static void run_block(const axm_cpu_job *job, const int64_t *origins) {
    const axm_tiling *t = &job->schedule->winner.tiling;
    uint8_t *rest = job->scratch + axm_block_bytes(t, t->target_size);
    axm_run_step(&(axm_cpu_job){.cpu = job->cpu,
                                .schedule = &job->schedule->steps[0],
                                .source = job->source + origins[AXM_SOURCE],
                                .source_end = job->source_end,
                                .target = job->scratch,
                                .first_set = origins[AXM_PARAMETERS],
                                .scratch = rest});
    axm_run_step(&(axm_cpu_job){.cpu = job->cpu,
                                .schedule = &job->schedule->steps[1],
                                .source = job->scratch,
                                .source_end = rest,
                                .target = job->target + origins[AXM_TARGET],
                                .scratch = rest});
}

static void run(const axm_cpu_job *job, int64_t first, int64_t end) {
    axm_run_blocks(job, first, end, run_block);
}

const axm_strategy axm_convert_first_strategy = {
    .name = "convert-first", .propose = propose, .prepare = prepare, .run = run};
