/* Rows that repeat one element: padding, and sources that are broadcast along the target's rows. */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

static void propose(axm_scheduler *scheduler) {
    axm_tiler t;
    axm_tiler_start(&t, scheduler, &axm_repeat_strategy);
    if (scheduler->nest->row_padding > 0 || !axm_tiler_take_element(&t)) {
        return;
    }
    const axm_loop *row = &t.loops[t.element.count];
    if (row->strides[AXM_SOURCE] == 0 &&
        row->strides[AXM_TARGET] == t.element.size * scheduler->target_size) {
        axm_tiler_take(&t, &t.columns, t.element.count);
        t.columns.tile_extent =
            axm_steps_in(4 * AXM_TILE_BYTES, axm_tiler_element_bytes(&t), INT64_MAX);
        axm_tiler_offer(&t);
    }
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    (void)scheduler;
    const axm_tiling *t = &proposal->tiling;
    const ptrdiff_t size = t->source_element_size;
    const int64_t start = 8 % size == 0 ? 15 : 120; /* others are first doubled up to a long row */
    proposal->kernel.only_writes = true;
    const int64_t stores = t->columns.per_tile * size / 32;
    proposal->kernel.instructions = (double)t->batches.per_tile * (double)(start + stores);
    return true;
}

static void rearrange(const axm_runner *runner, const axm_tile *tile) {
    runner->kernels->repeat(&(axm_rows){.source = tile->source,
                                        .source_rows = tile->source_batches,
                                        .target = tile->target,
                                        .target_rows = tile->target_rows,
                                        .count = tile->batches,
                                        .size = tile->columns * tile->element_size},
                            tile->element_size);
}

const axm_strategy axm_repeat_strategy = {.name = "repeat",
                                          .propose = propose,
                                          .run = axm_run_tiles,
                                          .assess = assess,
                                          .rearrange = rearrange};
