/* Lays out the scratch that a tile passes through. */
#include "move/cpu/plan.h"
#include "move/cpu/rules.h"

#include "support/arithmetic.h"

enum {
    STRIP_BYTES = 4096, /* it stays in the L1 cache beside the lines that pass through */
    LONG_ROW = 32,      /* scalars to convert, which are worth a call of their own */
    MOST_STRIP_ROWS = 256,
    CONVERTED_AT_ONCE = 512 /* scalars */
};

/* Returns the offset of so many more bytes of scratch. */
static ptrdiff_t reserve(axm_proposal *c, int64_t bytes) {
    const ptrdiff_t at = c->scratch_bytes;
    c->scratch_bytes += (ptrdiff_t)(axm_divide_up(bytes, AXM_LINE) * AXM_LINE);
    return at;
}

/* Columns are an odd number of lines apart, so that they fall in every set of the cache. */
static void map_load(axm_proposal *c) {
    const axm_tiling *t = &c->tiling;
    axm_scratch_map *s = &c->map;
    const ptrdiff_t bytes = axm_most_of(&t->rows) * t->source_element_size;
    const ptrdiff_t batches = axm_most_of(&t->batches);
    s->column_pitch =
        bytes < 2 * AXM_LINE ? bytes : (axm_divide_up(bytes, AXM_LINE) | 1) * AXM_LINE;
    s->load_at = reserve(c, batches * s->columns * s->column_pitch + AXM_LANE);
    s->load_tables_at =
        reserve(c, (s->columns + AXM_LANE + batches) * (ptrdiff_t)sizeof(ptrdiff_t));
}

/* A strip takes whole lines of each column, or whole batches. */
static void map_strip(axm_proposal *c) {
    const axm_tiling *t = &c->tiling;
    axm_scratch_map *s = &c->map;
    const ptrdiff_t pitch = s->columns * t->source_element_size;
    const ptrdiff_t rows = axm_most_of(&t->rows);
    const ptrdiff_t least = c->kernel.least_rows;
    ptrdiff_t unit = least == 0 ? rows : least;
    if (least > 0 && !c->kernel.buffers_load) {
        unit = axm_max(AXM_LINE / t->source_element_size, least);
        /* A sweep takes as long however few of its rows are wanted. */
        const bool is_large = (unit + least) * pitch > AXM_STACK_SCRATCH - STRIP_BYTES;
        unit = is_large && c->kernel.spare_columns == 0 ? least : unit;
    }
    s->strip_rows = axm_max(axm_min(STRIP_BYTES / pitch, MOST_STRIP_ROWS) / unit, 1) * unit;
    const ptrdiff_t all_rows = rows * axm_most_of(&t->batches);
    if (s->has_strip) {
        const ptrdiff_t most = axm_min(s->strip_rows + axm_max(least - 1, 0), all_rows);
        s->strip_at = reserve(c, most * pitch + AXM_LANE);
        s->strip_table_at = reserve(c, most * (ptrdiff_t)sizeof(ptrdiff_t));
    } else if (!c->prefetches) {
        s->strip_rows = all_rows;
    }
}

static void map_conversion(axm_proposal *c, const axm_scheduler *scheduler) {
    const axm_tiling *t = &c->tiling;
    axm_scratch_map *s = &c->map;
    const ptrdiff_t scalars = s->columns * t->scalars;
    const bool direct = c->store == AXM_STORE_DIRECT;
    const bool columns_vary = axm_parameters_vary(t, &t->element, &t->columns);
    const bool rows_vary = axm_parameters_vary(t, &t->rows, &t->batches);
    const bool is_long = scalars >= LONG_ROW;
    const bool listed = is_long && t->scalars == 1 && t->columns.count == 1 &&
                        axm_step_of(t, &t->columns, AXM_PARAMETERS) == 1 &&
                        axm_lists_parameters(&scheduler->plan->problem);
    const bool rows_apart = !s->has_strip && axm_step_of(t, &t->batches, AXM_SOURCE) !=
                                                 scalars * scheduler->source_size;
    s->converts_by_row = rows_apart || listed || (is_long && direct && t->adjacent_rows == 1) ||
                         (rows_vary && scalars >= (columns_vary ? 1 : 4) * LONG_ROW);
    s->parameters = listed ? AXM_LISTED_SETS : AXM_ONE_SET;
    if (!listed && (columns_vary || (rows_vary && !s->converts_by_row))) {
        s->parameters = AXM_SPREAD_SETS;
    }
    if (s->parameters == AXM_SPREAD_SETS && !columns_vary && t->rows.count == 0 &&
        axm_step_of(t, &t->batches, AXM_PARAMETERS) == 1 && t->columns.tile_count == 1 &&
        scalars >= AXM_SHORTEST_ROW && axm_cpu_plan_of(scheduler->plan)->converter.takes_rows) {
        s->parameters = AXM_SETS_BY_ROW;
        s->period =
            t->batches.count > 1 ? (ptrdiff_t)t->loops[t->batches.first].extent : PTRDIFF_MAX;
    }
    if (columns_vary && !axm_parameters_vary(t, &t->columns, &t->batches) &&
        t->scalars <= CONVERTED_AT_ONCE / 2) {
        s->parameters = AXM_REPEATED_SETS;
    }
    const ptrdiff_t all_rows = axm_most_of(&t->rows) * axm_most_of(&t->batches);
    s->converted_rows = direct && s->parameters != AXM_SPREAD_SETS
                            ? all_rows
                            : axm_max(axm_min(CONVERTED_AT_ONCE / scalars, all_rows), 1);
    if (!direct) {
        s->converted_at = reserve(c, s->converted_rows * scalars * scheduler->target_size);
    }
    if (s->parameters == AXM_SPREAD_SETS) {
        s->spread_pitch = (s->converts_by_row ? 1 : s->converted_rows) * scalars + AXM_SPREAD_STEP;
    } else if (s->parameters == AXM_REPEATED_SETS) {
        const ptrdiff_t elements = CONVERTED_AT_ONCE / t->scalars;
        s->period = (elements >= AXM_CHUNK ? elements & -AXM_CHUNK : elements) * t->scalars;
        s->spread_pitch = s->period + AXM_CHUNK + t->scalars;
    }
    if (s->parameters >= AXM_REPEATED_SETS) {
        s->spread_pitch = axm_divide_up(s->spread_pitch, AXM_SPREAD_STEP) * AXM_SPREAD_STEP;
        s->spread_at = reserve(c, AXM_PARAMETER_COUNT * s->spread_pitch * (ptrdiff_t)sizeof(float));
    }
}

void axm_map_scratch(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    axm_scratch_map *s = &proposal->map;
    const axm_store store = proposal->store;
    proposal->scratch_bytes = 0;
    s->keeps_lines_whole =
        t->columns.tile_count > 1 && store == AXM_STORE_STREAMED && !proposal->kernel.can_stream;
    s->columns = axm_most_of(&t->columns);
    if (s->keeps_lines_whole) {
        s->columns = axm_max(s->columns, t->columns.per_tile +
                                             axm_divide_up(AXM_LINE - 1, t->target_element_size));
    }
    s->has_strip = (scheduler->converts || store != AXM_STORE_DIRECT) &&
                   !proposal->kernel.only_copies && !proposal->kernel.can_stream;
    s->parameters = AXM_ONE_SET;
    if (proposal->kernel.buffers_load) {
        map_load(proposal);
    }
    map_strip(proposal);
    if (scheduler->converts) {
        map_conversion(proposal, scheduler);
    }
}
