/* The target's innermost loop, with any strides and no table: one channel of an image, say. */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

enum { LEAST_COLUMNS = 8, CALL_INSTRUCTIONS = 150 };

/* The rest of each source line would be evicted before another loop came back for it. */
static bool wastes_lines(const axm_tiler *t) {
    const int64_t step = axm_abs(t->loops[t->element.count].strides[AXM_SOURCE]);
    bool shares_lines = false;
    for (int i = t->element.count + 1; i < t->loop_count; i++) {
        shares_lines = shares_lines || axm_abs(t->loops[i].strides[AXM_SOURCE]) < AXM_LINE;
    }
    return step > AXM_LINE && shares_lines;
}

static void propose(axm_scheduler *scheduler) {
    axm_tiler t;
    axm_tiler_start(&t, scheduler, &axm_strided_strategy);
    if (scheduler->nest->row_padding == 0 && axm_tiler_take_element(&t) &&
        axm_tiler_element_bytes(&t) < AXM_LINE &&
        t.loops[t.element.count].extent >= LEAST_COLUMNS && !wastes_lines(&t)) {
        axm_tiler_take(&t, &t.columns, t.element.count);
        t.columns.tile_extent =
            axm_steps_in(AXM_TILE_BYTES, axm_tiler_element_bytes(&t), INT64_MAX);
        axm_tiler_offer(&t);
    }
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    const ptrdiff_t size = t->source_element_size;
    proposal->kernel.only_copies =
        scheduler->converts && axm_step_of(t, &t->columns, AXM_SOURCE) == size;
    proposal->kernel.leaves_gaps = true;
    const int64_t moved = proposal->kernel.only_copies ? 0 : t->columns.per_tile;
    proposal->kernel.instructions =
        (double)t->batches.per_tile *
        ((int)CALL_INSTRUCTIONS + (double)moved * (1 + axm_move_instructions(size, false)));
    return true;
}

static void rearrange(const axm_runner *runner, const axm_tile *tile) {
    for (ptrdiff_t batch = 0; batch < tile->batches; batch++) {
        runner->kernels->copy(&(axm_rows){.source = tile->source + tile->source_batches[batch],
                                          .source_pitch = tile->source_column_step,
                                          .target = tile->target + tile->target_rows[batch],
                                          .target_pitch = tile->target_column_step,
                                          .count = tile->columns,
                                          .size = tile->element_size});
    }
}

const axm_strategy axm_strided_strategy = {.name = "strided",
                                           .propose = propose,
                                           .run = axm_run_tiles,
                                           .assess = assess,
                                           .rearrange = rearrange};
