#include "move/cpu/strategies/blocks.h"

enum { WHOLE_VECTORS = 64 };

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

int64_t axm_cut_blocks(axm_tiling *tiling, const axm_nest *nest, int64_t most) {
    int64_t taken[AXM_MAX_LOOPS] = {0};
    if (!choose_block(taken, nest, most)) {
        return 0;
    }
    write_tiling(tiling, nest, taken);
    int64_t count = 1;
    for (int i = 0; i < nest->loop_count; i++) {
        count *= axm_divide_up(nest->loops[i].extent, taken[i]);
    }
    return count;
}

void axm_block_nest(axm_nest *nest, const axm_tiling *tiling) {
    *nest = (axm_nest){.loop_count = tiling->element.count};
    memcpy(nest->loops, tiling->loops, (size_t)nest->loop_count * sizeof *nest->loops);
}

void axm_block_in_scratch(axm_nest *nest, const axm_tiling *tiling, axm_operand operand,
                          axm_operand like, ptrdiff_t element_size) {
    for (int i = 0; i < nest->loop_count; i++) {
        const int64_t own = tiling->loops[i].strides[like];
        int64_t stride = element_size;
        for (int other = 0; other < nest->loop_count; other++) {
            const int64_t theirs = axm_abs(tiling->loops[other].strides[like]);
            const bool inside = theirs < axm_abs(own) || (theirs == axm_abs(own) && other < i);
            stride *= inside ? tiling->loops[other].extent : 1;
        }
        nest->loops[i].strides[operand] = own < 0 ? -stride : stride;
        nest->origins[operand] += own < 0 ? stride * (tiling->loops[i].extent - 1) : 0;
    }
}

bool axm_schedule_step(axm_schedule *schedule, axm_scheduler room, axm_nest *nest,
                       axm_block_step step, void *tables) {
    axm_nest_simplify(nest);
    room.nest = nest;
    room.is_encoded = false;
    room.step = step;
    room.schedule = schedule;
    const bool found = axm_scheduler_run(&room);
    if (tables != NULL) {
        axm_schedule_bind(&room, tables);
    }
    return found;
}

/* Moves the last whole block of a loop that is cut on to that loop's ragged end. Else false. */
static bool move_to_end(axm_position *at, const axm_tiling *t, const axm_loop_range *cut) {
    const axm_loop *outer = axm_loops_of(t, &t->outer);
    if (cut->outer < 0 || at->indices[cut->outer] != outer[cut->outer].extent - 1) {
        return false;
    }
    for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
        at->origins[operand] +=
            outer[cut->outer].strides[operand] / cut->per_tile * (cut->total % cut->per_tile);
    }
    return true;
}

void axm_run_blocks(const axm_cpu_job *job, int64_t first, int64_t end,
                    void (*run_block)(const axm_cpu_job *job, const int64_t *origins)) {
    const axm_tiling *t = &job->schedule->winner.tiling;
    for (int64_t unit = first; unit < end; unit++) {
        for (int ends = 0; ends < 4; ends++) {
            axm_position at;
            axm_seek(&at, t->origins, axm_loops_of(t, &t->outer), t->outer.count, unit);
            if ((ends % 2 == 0 || move_to_end(&at, t, &t->columns)) &&
                (ends / 2 == 0 || move_to_end(&at, t, &t->rows))) {
                run_block(job, at.origins);
            }
        }
    }
}
