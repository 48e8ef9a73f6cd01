/*
 * Converts before it rearranges, where that leaves less to do: the elements narrow, or the target
 * has padding. A block at a time is converted into scratch, in the source's order, and then moved
 * to the target. Each of those two steps is a nest with a schedule of its own.
 *
 * In the tiling, `element` is a block's loops and `outer` the rest. Blocks cut at most two loops,
 * which `columns` and `rows` describe.
 */
#include "move/cpu/strategy.h"

enum { BLOCK_INSTRUCTIONS = 400, WHOLE_VECTORS = 64 };

/* The loop that a block would next take more of, to lengthen its runs on one side; or -1. */
static int next_loop(const axm_nest *nest, const int64_t *taken, axm_operand side) {
    int best = -1;
    for (int i = 0; i < nest->loop_count; i++) {
        const int64_t stride = axm_abs(nest->loops[i].strides[side]);
        if (taken[i] < nest->loops[i].extent && stride != 0 &&
            (best < 0 || stride < axm_abs(nest->loops[best].strides[side]))) {
            best = i;
        }
    }
    return best;
}

static double run_bytes(const axm_nest *nest, const int64_t *taken, int loop, axm_operand side) {
    return (double)taken[loop] * (double)axm_abs(nest->loops[loop].strides[side]);
}

/* Doubles the shorter of a block's runs, up to so many scalars. False if a padded row is more. */
static bool choose_block(int64_t *taken, const axm_nest *nest, int64_t most) {
    for (int i = 0; i < nest->loop_count; i++) {
        taken[i] = i == 0 && nest->row_padding > 0 ? nest->loops[0].extent : 1;
    }
    for (int64_t size = taken[0]; size <= most;) {
        const int across = next_loop(nest, taken, AXM_SOURCE);
        int loop = next_loop(nest, taken, AXM_TARGET);
        if (loop < 0) {
            return true;
        }
        if (across >= 0 &&
            run_bytes(nest, taken, across, AXM_SOURCE) < run_bytes(nest, taken, loop, AXM_TARGET)) {
            loop = across;
        }
        const int64_t others = size / taken[loop];
        const int64_t wanted = axm_min(2 * taken[loop], nest->loops[loop].extent);
        if (others * wanted > most) {
            return true;
        }
        taken[loop] = wanted;
        size = others * wanted;
    }
    return false;
}

/* Blocks of about the same size, so that the last overlaps little of the one before. */
static int64_t even_out(int64_t taken, int64_t extent) {
    const int64_t unit = axm_min(taken, WHOLE_VECTORS);
    return axm_min(axm_divide_up(axm_divide_up(extent, axm_divide_up(extent, taken)), unit) * unit,
                   taken);
}

static void write_tiling(axm_tiling *t, const axm_nest *nest, int64_t *taken) {
    memcpy(t->origins, nest->origins, sizeof t->origins);
    t->row_padding = nest->row_padding;
    for (int i = 0; i < nest->loop_count; i++) {
        taken[i] = even_out(taken[i], nest->loops[i].extent);
        if (taken[i] > 1 || taken[i] == nest->loops[i].extent) {
            t->loops[t->element.count] = nest->loops[i];
            t->loops[t->element.count++].extent = taken[i];
        }
    }
    t->element.total = axm_loops_size(t->loops, t->element.count);
    t->outer.first = t->element.count;
    t->columns.outer = t->rows.outer = -1;
    for (int i = 0; i < nest->loop_count; i++) {
        axm_loop loop = nest->loops[i];
        if (taken[i] == loop.extent) {
            continue;
        }
        if (loop.extent % taken[i] != 0) {
            *(t->columns.outer < 0 ? &t->columns : &t->rows) = (axm_loop_range){
                .total = loop.extent, .per_tile = taken[i], .outer = t->outer.count};
        }
        loop.extent /= taken[i];
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            loop.strides[operand] *= taken[i];
        }
        t->loops[t->outer.first + t->outer.count++] = loop;
    }
    t->tile_count = axm_loops_size(axm_loops_of(t, &t->outer), t->outer.count);
}

/* A block's nest for one step. In scratch it is dense, with the order and signs of the source. */
static void write_step(axm_nest *nest, const axm_tiling *t, axm_block_step step) {
    const axm_operand scratch = step == AXM_CONVERTING_STEP ? AXM_TARGET : AXM_SOURCE;
    *nest = (axm_nest){.loop_count = t->element.count};
    for (int i = 0; i < nest->loop_count; i++) {
        const int64_t own = t->loops[i].strides[AXM_SOURCE];
        int64_t stride = t->target_size;
        for (int other = 0; other < nest->loop_count; other++) {
            const int64_t theirs = axm_abs(t->loops[other].strides[AXM_SOURCE]);
            const bool inside = theirs < axm_abs(own) || (theirs == axm_abs(own) && other < i);
            stride *= inside ? t->loops[other].extent : 1;
        }
        nest->loops[i] = t->loops[i];
        nest->loops[i].strides[scratch] = own < 0 ? -stride : stride;
        nest->origins[scratch] += own < 0 ? stride * (t->loops[i].extent - 1) : 0;
        nest->loops[i].strides[AXM_PARAMETERS] *= step == AXM_CONVERTING_STEP ? 1 : 0;
    }
    nest->row_padding = step == AXM_MOVING_STEP ? t->row_padding : 0;
    axm_nest_simplify(nest);
}

/* The block comes first in scratch, with room for kernels that read past an element. */
static ptrdiff_t block_bytes(const axm_tiling *t) {
    return (ptrdiff_t)(axm_divide_up(t->element.total * t->target_size, AXM_LINE) + 1) * AXM_LINE;
}

/* The steps' schedules come first in the tables, and share the rest. */
static ptrdiff_t step_table_room(const axm_scheduler *scheduler) {
    return (scheduler->table_room / 2 - (ptrdiff_t)sizeof(axm_schedule)) / AXM_LINE * AXM_LINE;
}

/* Binds the winner too, unless `tables` is NULL. */
static bool schedule_step(axm_schedule *schedule, const axm_scheduler *whole, const axm_proposal *c,
                          axm_block_step step, void *tables) {
    axm_nest nest;
    write_step(&nest, &c->tiling, step);
    axm_scheduler scheduler = {.plan = whole->plan,
                               .nest = &nest,
                               .step = step,
                               .machine = whole->machine,
                               .strategies = whole->strategies,
                               .forced = whole->forced,
                               .table_room = step_table_room(whole),
                               .scratch_room = c->choice.scratch_bytes - block_bytes(&c->tiling),
                               .schedule = schedule};
    const bool found = axm_scheduler_run(&scheduler);
    if (tables != NULL) {
        axm_schedule_bind(&scheduler, tables);
    }
    return found;
}

static void offer(axm_scheduler *scheduler, ptrdiff_t scratch_bytes) {
    int64_t taken[AXM_MAX_LOOPS] = {0};
    axm_proposal c = {
        .choice = {.strategy = &axm_convert_first_strategy, .scratch_bytes = scratch_bytes},
        .tiling = {.target_size = scheduler->target_size}};
    if (!choose_block(taken, scheduler->nest, scratch_bytes / 2 / scheduler->target_size)) {
        return;
    }
    write_tiling(&c.tiling, scheduler->nest, taken);
    double instructions = BLOCK_INSTRUCTIONS;
    for (axm_block_step step = AXM_CONVERTING_STEP; step <= AXM_MOVING_STEP; step++) {
        axm_schedule schedule;
        if (!schedule_step(&schedule, scheduler, &c, step, NULL)) {
            return;
        }
        instructions += schedule.winner.choice.instructions;
    }
    for (int i = 0; i < scheduler->nest->loop_count; i++) {
        instructions *= (double)axm_divide_up(scheduler->nest->loops[i].extent, taken[i]);
    }
    c.choice.instructions = instructions;
    axm_offer(scheduler, &c);
}

static void propose(axm_scheduler *scheduler) {
    const axm_nest *nest = scheduler->nest;
    if (nest == NULL || !scheduler->converts || scheduler->step != AXM_ALL_STEPS ||
        scheduler->is_tiny || step_table_room(scheduler) <= 0 ||
        (nest->row_padding == 0 &&
         (nest->loop_count == 1 || scheduler->target_size >= scheduler->source_size))) {
        return;
    }
    offer(scheduler, (ptrdiff_t)axm_min(scheduler->scratch_room, AXM_MOST_SCRATCH / 2));
}

static void prepare(axm_schedule *schedule, const axm_scheduler *scheduler, void *tables) {
    axm_schedule *steps = tables;
    char *rest = (char *)(steps + 2);
    schedule_step(&steps[0], scheduler, &schedule->winner, AXM_CONVERTING_STEP, rest);
    schedule_step(&steps[1], scheduler, &schedule->winner, AXM_MOVING_STEP,
                  rest + step_table_room(scheduler));
    schedule->steps = steps;
}

static void run_step(const axm_cpu_job *job) {
    const axm_proposal *winner = &job->schedule->winner;
    winner->choice.strategy->run(job, 0, winner->tiling.tile_count);
}

static void run_block(const axm_cpu_job *job, const int64_t *origins) {
    uint8_t *rest = job->scratch + block_bytes(&job->schedule->winner.tiling);
    run_step(&(axm_cpu_job){.cpu = job->cpu,
                            .schedule = &job->schedule->steps[0],
                            .source = job->source + origins[AXM_SOURCE],
                            .source_end = job->source_end,
                            .target = job->scratch,
                            .first_set = origins[AXM_PARAMETERS],
                            .scratch = rest});
    run_step(&(axm_cpu_job){.cpu = job->cpu,
                            .schedule = &job->schedule->steps[1],
                            .source = job->scratch,
                            .source_end = rest,
                            .target = job->target + origins[AXM_TARGET],
                            .scratch = rest});
}

/*
 * Finds a unit's block. Each bit of `edges` moves it on to the ragged end of a loop that is cut.
 * False if the unit is not the last of that loop.
 */
static bool locate(int64_t *origins, const axm_tiling *t, int64_t unit, unsigned edges) {
    memcpy(origins, t->origins, sizeof t->origins);
    for (int i = 0; i < t->outer.count; i++) {
        const axm_loop *loop = &t->loops[t->outer.first + i];
        const int64_t index = unit % loop->extent;
        const unsigned edge = (t->columns.outer == i ? 1U : 0) | (t->rows.outer == i ? 2U : 0);
        const axm_loop_range *cut = edge == 1 ? &t->columns : &t->rows;
        const bool moves_on = (edges & edge) != 0 && index == loop->extent - 1;
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            const int64_t stride = loop->strides[operand];
            origins[operand] +=
                moves_on ? stride / cut->per_tile * (cut->total - cut->per_tile) : stride * index;
        }
        edges &= moves_on ? ~edge : ~0U;
        unit /= loop->extent;
    }
    return edges == 0;
}

/* Blocks that overlap are one unit, so that no two threads write the same bytes. */
static void run(const axm_cpu_job *job, int64_t first, int64_t end) {
    for (int64_t unit = first; unit < end; unit++) {
        for (unsigned edges = 0; edges < 4; edges++) {
            int64_t origins[AXM_OPERAND_COUNT];
            if (locate(origins, &job->schedule->winner.tiling, unit, edges)) {
                run_block(job, origins);
            }
        }
    }
}

static void describe(axm_text *text, const axm_proposal *proposal) {
    axm_text_append(text, ", in blocks of %ld elements", (long)proposal->tiling.element.total);
}

const axm_strategy axm_convert_first_strategy = {.name = "convert-first",
                                                 .propose = propose,
                                                 .prepare = prepare,
                                                 .run = run,
                                                 .describe = describe};
