/* Any nest without row padding, an element at a time, through a table of the columns. */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

/* A long shared run is left to the copy strategy. */
static void propose(axm_scheduler *scheduler) {
    axm_tiler t;
    axm_tiler_start(&t, scheduler, &axm_gather_strategy);
    if (scheduler->nest->row_padding == 0 && axm_tiler_take_element(&t)) {
        axm_tiler_take_sides(&t, AXM_TILE_ROW_BYTES);
        axm_tiler_offer(&t);
    }
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    (void)scheduler;
    axm_assessment *kernel = &proposal->kernel;
    const int64_t columns = t->columns.per_tile;
    kernel->lists_columns = true;
    kernel->least_rows = 1;
    kernel->instructions =
        (double)(t->batches.per_tile * t->rows.per_tile) *
        ((columns > 1 ? 20 : 2) +
         (double)columns * (1 + axm_move_instructions(t->source_element_size, columns > 4)));
    return true;
}

static void prepare(axm_schedule *schedule, const axm_scheduler *scheduler) {
    schedule->kernel =
        scheduler->machine->kernels.gather(schedule->winner.tiling.source_element_size, true);
}

static void rearrange(const axm_runner *runner, const axm_tile *tile) {
    if (axm_batches_with_margin(runner, tile, AXM_GATHER_SLACK) == tile->batches) {
        runner->job.schedule->kernel.move(tile);
    } else {
        runner->kernels->gather(tile->element_size, false).move(tile);
    }
}

const axm_strategy axm_gather_strategy = {.name = "gather",
                                          .propose = propose,
                                          .run = axm_run_tiles,
                                          .assess = assess,
                                          .prepare = prepare,
                                          .rearrange = rearrange};
