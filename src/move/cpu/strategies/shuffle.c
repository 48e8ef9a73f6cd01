/* A few channels, or small blocks: the bytes of up to 8 vectors, rearranged by a fixed shuffle. */
#include "move/cpu/strategies/find_shuffle.h"
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

enum { SCATTERED_BYTES = 256 };

static void offer(axm_tiler *t, const axm_item_loops *choice) {
    axm_tiler_start(t, t->scheduler, &axm_shuffle_strategy); /* again, with every loop free */
    for (int i = 0; i < t->loop_count; i++) {
        if (i <= choice->item_loops) {
            axm_tiler_take(t, i < choice->item_loops ? &t->element : &t->columns, i);
        } else if ((choice->row_loop_bits >> i & 1) != 0) {
            axm_tiler_take(t, &t->rows, i);
        }
    }
    const axm_shuffle *shuffle = &t->proposal.shuffle;
    t->element.size = choice->item_scalars;
    t->rows.tile_extent = t->rows.size;
    /* A multiple of four steps keeps every tile as well aligned as the first. */
    const int64_t items = 4 * shuffle->items;
    t->columns.tile_extent =
        items * axm_steps_in(axm_long_tile_bytes(t->scheduler, 4 * AXM_TILE_BYTES),
                             items * t->rows.size * axm_tiler_element_bytes(t), INT64_MAX);
    /* Items that lie far apart leave most of their lines to the next loop of the source. */
    t->batches_follow_source = axm_abs(shuffle->source_item_step) > SCATTERED_BYTES;
    axm_tiler_offer(t);
}

/* The instructions of the best proposal so far. */
static double best_for_each_byte(const axm_scheduler *scheduler) {
    const axm_proposal *best = &scheduler->schedule->winner;
    const axm_nest *nest = scheduler->nest;
    const int64_t bytes = axm_loops_size(nest->loops, nest->loop_count) * scheduler->source_size;
    return best->strategy != NULL && scheduler->forced == NULL ? best->instructions / (double)bytes
                                                               : 1e9;
}

/* Finding a shuffle takes microseconds, so only one that would beat the other kernels is sought. */
static void propose(axm_scheduler *scheduler) {
    const axm_kernels *kernels = &scheduler->machine->kernels;
    const axm_nest *nest = scheduler->nest;
    axm_tiler t;
    axm_item_loops choice;
    axm_tiler_start(&t, scheduler, &axm_shuffle_strategy);
    if (kernels->shuffle == NULL || nest->fills || scheduler->is_tiny ||
        !axm_tiler_take_element(&t) || axm_tiler_element_bytes(&t) >= AXM_LANE ||
        (scheduler->converts && nest->row_padding > 0) ||
        !axm_find_shuffle(&t.proposal.shuffle, &choice, nest, scheduler->source_size,
                          scheduler->target_size, scheduler->plan->problem.pad,
                          1.5 * best_for_each_byte(scheduler) * kernels->lanes)) {
        return;
    }
    offer(&t, &choice);
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    const axm_shuffle *shuffle = &proposal->shuffle;
    const int vectors = shuffle->vectors;
    const int64_t steps =
        axm_divide_up(t->columns.per_tile, shuffle->items * scheduler->machine->kernels.lanes);
    const int picks = shuffle->piece != 0 ? 5 : 2 * vectors;
    proposal->kernel.instructions =
        3 * vectors * picks +
        (double)t->batches.per_tile * (double)(10 + steps * (vectors * (picks + 3) + 4));
    return axm_least_of(&t->columns) >= shuffle->items;
}

static void prepare(axm_schedule *schedule, const axm_scheduler *scheduler) {
    const axm_proposal *winner = &schedule->winner;
    schedule->kernel = scheduler->machine->kernels.shuffle(
        &winner->shuffle, (ptrdiff_t)winner->tiling.columns.per_tile);
}

static void rearrange(const axm_runner *runner, const axm_tile *tile) {
    runner->job.schedule->kernel.move(tile);
}

const axm_strategy axm_shuffle_strategy = {.name = "shuffle",
                                           .propose = propose,
                                           .run = axm_run_tiles,
                                           .assess = assess,
                                           .prepare = prepare,
                                           .rearrange = rearrange};
