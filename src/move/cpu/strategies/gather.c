/* Any nest without row padding, an element at a time, through a table of the columns. */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

enum { FEW_COLUMNS = 4 };

/* Returns how many columns the tile had. A long shared run is left to the copy strategy. */
static int64_t offer(axm_scheduler *scheduler, bool columns_first) {
    axm_tiler t;
    axm_tiler_start(&t, scheduler, &axm_gather_strategy);
    if (!axm_tiler_take_element(&t)) {
        return INT64_MAX;
    }
    axm_tile_shape shape = AXM_USUAL_TILE;
    shape.columns_first = columns_first;
    axm_tiler_take_sides(&t, shape);
    const int64_t columns = t.columns.size;
    axm_tiler_offer(&t);
    return columns;
}

static void propose(axm_scheduler *scheduler) {
    if (scheduler->nest->row_padding == 0 && offer(scheduler, false) < FEW_COLUMNS) {
        offer(scheduler, true);
    }
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    (void)scheduler;
    axm_assessment *kernel = &proposal->kernel;
    const int64_t columns = t->columns.per_tile;
    kernel->lists_columns = true;
    kernel->least_rows = kernel->least_columns = 1;
    kernel->must_buffer_store = t->target_column_step != t->target_element_size;
    kernel->instructions =
        (double)(t->batches.per_tile * t->rows.per_tile) *
        ((columns > 1 ? 20 : 2) +
         (double)columns * (1 + axm_move_instructions(t->source_element_size, columns > 4)));
    return true;
}

static axm_kernel bind(const axm_proposal *proposal, const axm_kernels *kernels) {
    return kernels->gather(proposal->tiling.source_element_size, true);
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
                                          .bind = bind,
                                          .rearrange = rearrange};
