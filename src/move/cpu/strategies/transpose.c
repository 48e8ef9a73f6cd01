/* Elements of 1, 2, 4, 8 or 16 bytes, as squares in registers. A ragged edge overlaps the last. */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

enum {
    ROW_BLOCK_BYTES = 4 * AXM_LINE, /* long enough for the processor to see a stream */
    NEAR_BYTES = 4096
};

static void propose(axm_scheduler *scheduler) {
    axm_tiler t;
    axm_tiler_start(&t, scheduler, &axm_transpose_strategy);
    if (scheduler->machine->kernels.transpose != NULL && axm_tiler_take_element(&t) &&
        AXM_LANE % axm_tiler_element_bytes(&t) == 0) {
        /* Columns a power of two apart share a few sets of the L1 cache, so it takes fewer. */
        const int64_t stride = t.loops[t.element.count].strides[AXM_SOURCE];
        const int64_t room = axm_steps_in(scheduler->machine->caches.l1.bytes,
                                          axm_max(stride & -stride, 1), AXM_TILE_SIDE);
        axm_tiler_take_sides(
            &t,
            axm_min(AXM_TILE_ROW_BYTES, axm_max(room * axm_tiler_element_bytes(&t), 2 * AXM_LINE)));
        axm_tiler_offer(&t);
    }
}

/*
 * The kernel comes back to each line several times, and strides that are powers of two evict it in
 * between. Smaller row blocks keep fewer lines of the target open, but more of the source's.
 */
static void find_conflicts(axm_assessment *kernel, const axm_tiling *t, const axm_cache *l1) {
    const ptrdiff_t size = t->source_element_size;
    const int64_t side = AXM_LANE / size;
    const int64_t rows = axm_steps_before_conflict(t, &t->rows, AXM_TARGET, l1);
    const int64_t columns = axm_steps_before_conflict(t, &t->columns, AXM_SOURCE, l1);
    if (rows / 2 < kernel->row_block) {
        kernel->row_block = (ptrdiff_t)(axm_max(rows / 2 / side, 1) * side);
        kernel->buffers_store |=
            rows < side || (columns != INT64_MAX && kernel->row_block * size < AXM_LINE);
    }
    kernel->buffers_load |= columns < 2 * side;
}

/* A square is loaded, goes through log2(side) rounds of shuffles, and is stored. */
static double count_instructions(const axm_tiling *t, int lanes) {
    const int64_t side = AXM_LANE / t->source_element_size;
    int64_t per_square = 3 * side;
    for (int64_t round = 1; round < side; round *= 2) {
        per_square += side;
    }
    const int64_t rows = t->rows.per_tile;
    const int64_t columns = t->columns.per_tile;
    const bool wide = columns >= lanes * side;
    const int64_t blocks = axm_divide_up(columns, wide ? lanes * side : side) *
                           axm_divide_up(rows, wide ? side : lanes * side);
    return (double)t->batches.per_tile *
           (double)(30 + blocks * (per_square + (wide ? 0 : side) + 6));
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    axm_assessment *kernel = &proposal->kernel;
    const ptrdiff_t size = t->source_element_size;
    const ptrdiff_t side = AXM_LANE / size;
    const bool padded = t->row_padding > 0;
    if (axm_step_of(t, &t->rows, AXM_SOURCE) != size ||
        axm_step_of(t, &t->columns, AXM_SOURCE) == 0 ||
        (t->columns.tile_count > 1 && (padded || axm_least_of(&t->columns) < side)) ||
        (t->rows.tile_count > 1 && axm_least_of(&t->rows) < side) ||
        (scheduler->converts && padded)) {
        return false;
    }
    kernel->instructions = count_instructions(t, scheduler->machine->kernels.lanes);
    kernel->lists_columns = true;
    kernel->least_rows = side;
    kernel->buffers_load = padded;
    kernel->buffers_store = t->columns.total < side;
    /* Where the rows lie far apart, it is the target's lines that should be finished soon. */
    const bool near = axm_abs(axm_step_of(t, &t->rows, AXM_TARGET)) <= NEAR_BYTES;
    kernel->row_block = (near ? ROW_BLOCK_BYTES : AXM_LINE) / size;
    if (scheduler->working_set > scheduler->machine->caches.l1.bytes) {
        find_conflicts(kernel, t, &scheduler->machine->caches.l1);
    }
    return true;
}

/* Too few columns for a lane are made up from the table, so they are never evenly spaced. */
static void prepare(axm_schedule *schedule, const axm_scheduler *scheduler) {
    const axm_proposal *proposal = &schedule->winner;
    const axm_tiling *t = &proposal->tiling;
    const bool uniform = (t->columns.count == 1 || proposal->kernel.buffers_load) &&
                         (t->rows.count == 1 || proposal->map.has_strip) &&
                         t->columns.total * t->source_element_size >= AXM_LANE;
    schedule->kernel = scheduler->machine->kernels.transpose(t->source_element_size,
                                                             axm_least_of(&t->columns), uniform);
}

/* With less than a lane of rows the kernel reads past them, so the source's end is gathered. */
static void rearrange(const axm_runner *runner, const axm_tile *tile) {
    const axm_proposal *c = runner->winner;
    const ptrdiff_t spare = AXM_LANE - tile->rows * tile->element_size;
    axm_tile part = *tile;
    part.row_block = c->map.has_strip ? ROW_BLOCK_BYTES / tile->element_size : tile->row_block;
    if (spare > 0 && !c->kernel.buffers_load) {
        part.batches = axm_batches_with_margin(runner, tile, spare);
    }
    runner->job.schedule->kernel.move(&part);
    if (part.batches < tile->batches) {
        part.source_batches += part.batches;
        part.target_rows += part.batches * tile->rows;
        part.batches = tile->batches - part.batches;
        runner->kernels->gather(tile->element_size, false).move(&part);
    }
}

const axm_strategy axm_transpose_strategy = {.name = "transpose",
                                             .propose = propose,
                                             .run = axm_run_tiles,
                                             .assess = assess,
                                             .prepare = prepare,
                                             .rearrange = rearrange};
