/* A few channels, or small blocks: the bytes of up to 8 vectors, rearranged by a fixed pattern. */
#include "move/cpu/strategies/pattern.h"
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

enum { SCATTERED_BYTES = 256 };

static void offer(axm_tiler *t, const axm_pattern_choice *choice, int64_t tile_bytes) {
    axm_tiler_start(t, t->search, &axm_shuffle_strategy);
    for (int i = 0; i < t->loop_count; i++) {
        if (i <= choice->item_loops) {
            axm_tiler_take(t, i < choice->item_loops ? &t->element : &t->columns, i);
        } else if ((choice->row_loop_bits >> i & 1) != 0) {
            axm_tiler_take(t, &t->rows, i);
        }
    }
    const axm_pattern *pattern = &t->candidate.pattern;
    t->element.size = choice->item_scalars;
    t->rows.tile_extent = t->rows.size;
    /* A multiple of four steps keeps every tile as well aligned as the first. */
    const int64_t items = 4 * pattern->items;
    t->columns.tile_extent =
        items *
        axm_steps_in(tile_bytes, items * t->rows.size * axm_tiler_element_bytes(t), INT64_MAX);
    /* Items that lie far apart leave most of their lines to the next loop of the source. */
    t->batches_follow_source = axm_abs(pattern->source_item_step) > SCATTERED_BYTES;
    axm_tiler_offer(t);
}

/* Finding a pattern takes microseconds, so only one that would beat the other kernels is sought. */
static void propose(axm_search *search) {
    const axm_kernels *kernels = &search->machine->kernels;
    const axm_nest *nest = search->nest;
    axm_tiler t;
    axm_pattern_choice choice;
    axm_tiler_start(&t, search, &axm_shuffle_strategy);
    if (kernels->shuffle == NULL || nest->fills || search->breadth == AXM_FIRST_FIT ||
        !axm_tiler_take_element(&t) || axm_tiler_element_bytes(&t) >= AXM_LANE ||
        (search->converts && nest->row_padding > 0) ||
        !axm_find_pattern(&t.candidate.pattern, &choice, nest, search->source_size,
                          search->target_size, search->plan->problem.pad,
                          1.5 * search->least_instructions * kernels->lanes)) {
        return;
    }
    offer(&t, &choice, 4 * AXM_TILE_BYTES);
    if (search->breadth == AXM_ALL_SHAPES) {
        offer(&t, &choice, AXM_TILE_BYTES / 2);
    }
}

static bool assess(axm_candidate *candidate, const axm_search *search) {
    const axm_tiling *t = &candidate->tiling;
    const axm_pattern *pattern = &candidate->pattern;
    const int vectors = pattern->vectors;
    const int64_t steps =
        axm_divide_up(t->columns.per_tile, pattern->items * search->machine->kernels.lanes);
    const int picks = pattern->piece != 0 ? 5 : 2 * vectors;
    candidate->kernel.must_buffer_store = t->target_column_step != t->target_element_size;
    candidate->kernel.least_columns = pattern->items;
    candidate->kernel.instructions =
        3 * vectors * picks +
        (double)t->batches.per_tile * (double)(10 + steps * (vectors * (picks + 3) + 4));
    return axm_least_of(&t->columns) >= pattern->items;
}

static axm_kernel bind(const axm_candidate *candidate, const axm_kernels *kernels) {
    return kernels->shuffle(&candidate->pattern, (ptrdiff_t)candidate->tiling.columns.per_tile);
}

static void rearrange(const axm_runner *runner, const axm_tile *tile) {
    runner->job.schedule->kernel.move(tile);
}

static void describe(axm_text *text, const axm_candidate *candidate) {
    axm_text_append(text, ", %ld columns in %d vectors", (long)candidate->pattern.items,
                    candidate->pattern.vectors);
}

const axm_strategy axm_shuffle_strategy = {.name = "shuffle",
                                           .propose = propose,
                                           .run = axm_run_tiles,
                                           .assess = assess,
                                           .bind = bind,
                                           .rearrange = rearrange,
                                           .describe = describe};
