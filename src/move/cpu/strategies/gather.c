/* Any nest without row padding, an element at a time, through a table of the columns. */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

enum { FEW_COLUMNS = 4 };

/* Sets `columns_first` if that is worth a try. A long shared run is left to the copy strategy. */
static void offer(axm_search *search, axm_tile_shape *shape) {
    axm_tiler t;
    axm_tiler_start(&t, search, &axm_gather_strategy);
    if (!axm_tiler_take_element(&t)) {
        return;
    }
    axm_tiler_take_sides(&t, *shape);
    if (t.columns.size < FEW_COLUMNS && !shape->columns_first) {
        shape->columns_first = true;
    }
    axm_tiler_offer(&t);
}

static void propose(axm_search *search) {
    axm_tile_shape shape;
    for (int i = 0; search->nest->row_padding == 0 && axm_tile_shape_at(search, i, &shape); i++) {
        offer(search, &shape);
        if (shape.columns_first) {
            offer(search, &shape);
        }
    }
}

static bool assess(axm_candidate *candidate, const axm_search *search) {
    const axm_tiling *t = &candidate->tiling;
    const axm_cache *l1 = &search->machine->caches.l1;
    axm_assessment *kernel = &candidate->kernel;
    const int64_t columns = t->columns.per_tile;
    kernel->lists_columns = true;
    kernel->least_rows = kernel->least_columns = 1;
    kernel->must_buffer_store = t->target_column_step != t->target_element_size;
    kernel->source_conflicts = search->working_set > l1->bytes &&
                               t->source_element_size < AXM_LINE && t->rows.count > 0 &&
                               axm_steps_before_conflict(t, &t->columns, AXM_SOURCE, l1) < columns;
    kernel->instructions =
        (double)(t->batches.per_tile * t->rows.per_tile) *
        ((columns > 1 ? 20 : 2) +
         (double)columns * (1 + axm_move_instructions(t->source_element_size, columns > 4)));
    return true;
}

static axm_kernel bind(const axm_candidate *candidate, const axm_kernels *kernels) {
    return kernels->gather(candidate->tiling.source_element_size, true);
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
