/* Rows that are contiguous on both sides. They are converted or streamed from where they lie. */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

/* Where parameters change along a shared run, it is several loops, and any may be the columns. */
static void propose(axm_scheduler *scheduler) {
    for (int depth = 0;; depth++) {
        axm_tiler t;
        axm_tiler_start(&t, scheduler, &axm_copy_strategy);
        while (t.element.count < depth) {
            axm_tiler_take(&t, &t.element, t.element.count);
        }
        const ptrdiff_t size = axm_tiler_element_bytes(&t);
        if (!axm_tiler_run_continues(&t) || size > AXM_TILE_BYTES) {
            return;
        }
        axm_tiler_take(&t, &t.columns, depth);
        t.columns.tile_extent =
            axm_steps_in(axm_long_tile_bytes(scheduler, 4 * AXM_TILE_BYTES), size, INT64_MAX);
        /* A tiny tensor takes its first proposal, and short rows have better ones. */
        if (!scheduler->is_tiny || t.columns.size >= AXM_LINE / size || depth + 1 == t.loop_count) {
            axm_tiler_offer(&t);
        }
    }
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    const int64_t moves = axm_divide_up(t->columns.per_tile * t->source_element_size, 32);
    proposal->kernel.only_copies = true;
    proposal->kernel.instructions =
        scheduler->converts ? 0 : (double)t->batches.per_tile * (double)(14 + 3 * moves);
    return true;
}

static void rearrange(const axm_runner *runner, const axm_tile *tile) {
    runner->kernels->copy(&(axm_rows){.source = tile->source,
                                      .source_rows = tile->source_batches,
                                      .target = tile->target,
                                      .target_rows = tile->target_rows,
                                      .count = tile->batches,
                                      .size = tile->columns * tile->element_size});
}

const axm_strategy axm_copy_strategy = {.name = "copy",
                                        .propose = propose,
                                        .run = axm_run_tiles,
                                        .assess = assess,
                                        .rearrange = rearrange};
