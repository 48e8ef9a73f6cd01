#include "move/cpu/tiler.h"

#include "move/cpu/strategy.h"

enum {
    LONGEST_ELEMENT = 1024, /* bytes */
    COLUMN_BYTES = 1024,    /* of the source; with the rows, a tile that fits any L2 cache */
    LEAST_SPACED_COLUMNS = 8
};

void axm_tiler_start(axm_tiler *t, axm_scheduler *scheduler, const axm_strategy *strategy) {
    t->scheduler = scheduler;
    t->loops = scheduler->nest->loops;
    t->loop_count = scheduler->nest->loop_count;
    t->taken_bits = t->reversed_bits = 0;
    t->element = t->columns = t->rows = t->batches = (axm_chain){.size = 1, .tile_extent = 1};
    t->tile_bytes = AXM_TILE_BYTES;
    t->batches_follow_source = false;
    t->proposal.strategy = strategy;
}

static bool is_free(const axm_tiler *t, int loop) {
    return (t->taken_bits >> loop & 1) == 0;
}

void axm_tiler_take(axm_tiler *t, axm_chain *chain, int loop) {
    t->taken_bits |= 1U << loop;
    chain->loops[chain->count++] = (uint8_t)loop;
    chain->size *= t->loops[loop].extent;
}

void axm_tiler_take_padded_row(axm_tiler *t) {
    axm_tiler_take(t, &t->columns, 0);
    t->columns.size += t->scheduler->nest->row_padding;
}

static void give_back_last(axm_tiler *t, axm_chain *chain) {
    const int last = chain->loops[--chain->count];
    chain->size /= t->loops[last].extent;
    t->taken_bits &= ~(1U << last);
    t->reversed_bits &= ~(1U << last);
}

bool axm_tiler_run_continues(const axm_tiler *t) {
    if (t->element.count == t->loop_count || t->scheduler->nest->row_padding > 0) {
        return false;
    }
    const axm_loop *loop = &t->loops[t->element.count];
    return loop->extent == 1 ||
           (loop->strides[AXM_TARGET] == t->element.size * t->scheduler->target_size &&
            loop->strides[AXM_SOURCE] == axm_tiler_element_bytes(t));
}

bool axm_tiler_take_element(axm_tiler *t) {
    while (axm_tiler_run_continues(t)) {
        if (t->loops[t->element.count].extent > LONGEST_ELEMENT / axm_tiler_element_bytes(t)) {
            return false;
        }
        axm_tiler_take(t, &t->element, t->element.count);
    }
    return t->element.count < t->loop_count;
}

/* The free loop with the smallest stride for an operand, but for strides of 0; or -1. */
static int innermost_free(const axm_tiler *t, axm_operand operand) {
    int best = -1;
    int64_t least = INT64_MAX;
    for (int i = 0; i < t->loop_count; i++) {
        const int64_t stride = axm_abs(t->loops[i].strides[operand]);
        if (is_free(t, i) && stride != 0 && stride < least) {
            best = i;
            least = stride;
        }
    }
    return best;
}

/* Adds the loops that continue a chain, until it has `size` steps or would need `barred`. */
static void grow(axm_tiler *t, axm_chain *c, axm_operand operand, int64_t step, int64_t size,
                 int barred) {
    while (c->size < size) {
        const int next = innermost_free(t, operand);
        if (next < 0 || next == barred ||
            axm_abs(t->loops[next].strides[operand]) != c->size * step) {
            return;
        }
        t->reversed_bits |= t->loops[next].strides[operand] < 0 ? 1U << next : 0;
        axm_tiler_take(t, c, next);
    }
}

/* Columns have gaps between them if the target does, unless they would be few. */
static void grow_columns(axm_tiler *t, int64_t size, int barred) {
    const axm_loop *first = &t->loops[t->element.count];
    if (t->scheduler->nest->row_padding == 0) {
        grow(t, &t->columns, AXM_TARGET,
             first->extent >= LEAST_SPACED_COLUMNS ? first->strides[AXM_TARGET]
                                                   : t->element.size * t->scheduler->target_size,
             size, barred);
    }
}

/* A loop that would continue either side goes to the one that lacks a vector, or two lines. */
void axm_tiler_take_sides(axm_tiler *t, int64_t row_bytes) {
    const ptrdiff_t size = axm_tiler_element_bytes(t);
    const int64_t lane = axm_steps_in(AXM_LANE, size, AXM_LANE);
    axm_chain *columns = &t->columns;
    axm_chain *rows = &t->rows;
    columns->tile_extent = axm_max(axm_min(row_bytes / size, AXM_TILE_SIDE), 8);
    rows->tile_extent =
        axm_max(axm_steps_in(AXM_TILE_BYTES, columns->tile_extent * size, AXM_TILE_SIDE),
                axm_steps_in(COLUMN_BYTES, size, AXM_TILE_SIDE));

    const int across = innermost_free(t, AXM_SOURCE);
    if (t->scheduler->nest->row_padding > 0) {
        axm_tiler_take_padded_row(t);
    }
    grow_columns(t, 2 * lane, across);
    const int64_t row_step =
        across >= 0 && is_free(t, across) ? axm_abs(t->loops[across].strides[AXM_SOURCE]) : 0;
    grow(t, rows, AXM_SOURCE, row_step, axm_max(lane, 2), -1);
    if (columns->size * size >= 2 * AXM_LINE) {
        grow(t, rows, AXM_SOURCE, row_step, 2 * AXM_LINE / size, -1);
    }
    grow_columns(t, columns->tile_extent, -1);
    grow(t, rows, AXM_SOURCE, row_step, rows->tile_extent, -1);

    /* A short side leaves room in the tile for more of the other. */
    if (rows->size < rows->tile_extent / 2) {
        columns->tile_extent = axm_max(
            columns->tile_extent, axm_steps_in(AXM_TILE_BYTES, rows->size * size, AXM_TILE_SIDE));
        grow_columns(t, columns->tile_extent, -1);
    }
    /* Cutting a row of the target that is only a little too long would leave two short ones. */
    if (columns->size <= axm_min(2 * columns->tile_extent, AXM_TILE_SIDE)) {
        columns->tile_extent = columns->size;
        rows->tile_extent = axm_max(
            rows->tile_extent, axm_steps_in(AXM_TILE_BYTES, columns->size * size, AXM_TILE_SIDE));
    }
}

/* The steps of a chain's loops but for the last. */
static int64_t steps_inside(const axm_tiler *t, const axm_chain *c) {
    return c->count > 0 ? c->size / t->loops[c->loops[c->count - 1]].extent : 1;
}

/* The two sides grow in turn, so that the shorter takes a loop that would continue either. */
void axm_tiler_take_lines(axm_tiler *t, int64_t row_bytes) {
    const ptrdiff_t size = axm_tiler_element_bytes(t);
    const int64_t row_step = t->columns.size * size;
    axm_chain *columns = &t->columns;
    for (int64_t steps = 2; steps <= AXM_TILE_SIDE; steps *= 2) {
        grow(t, &t->rows, AXM_SOURCE, row_step, steps, -1);
        if (columns->size * size < row_bytes || columns->size * size % AXM_LINE != 0) {
            grow(t, columns, AXM_TARGET, size, axm_min(steps * row_step / size, AXM_TILE_SIDE), -1);
        }
    }
    /* Tiles cut only the last loop, after as many steps as make whole lines. */
    const int64_t inner = size * steps_inside(t, columns);
    const int64_t least = inner * AXM_LINE / axm_min(inner & -inner, AXM_LINE);
    /* Rows that are out of line overlap the next tile's, so they get longer tiles. */
    const int64_t bytes = columns->size * size;
    const int64_t wanted =
        axm_max(row_bytes, bytes % AXM_LINE == 0 ? least : axm_min(8 * AXM_LINE, 256 * size));
    columns->tile_extent =
        axm_min(bytes <= 2 * wanted ? columns->size : wanted / size, AXM_TILE_SIDE);
    t->rows.tile_extent = AXM_TILE_SIDE;
}

/* Tiles cut only the last loop of a chain, so the others alone must fit in one. */
static void shorten(axm_tiler *t, axm_chain *c) {
    while (steps_inside(t, c) > c->tile_extent) {
        give_back_last(t, c);
    }
}

/* Batches fill up a tile that holds a whole plane, so that small planes do not each pay for one. */
static void take_batches(axm_tiler *t) {
    t->batches.tile_extent = 1;
    if (t->rows.size <= t->rows.tile_extent && t->columns.size <= t->columns.tile_extent) {
        t->batches.tile_extent =
            axm_steps_in(t->tile_bytes, t->rows.size * t->columns.size * axm_tiler_element_bytes(t),
                         AXM_TILE_SIDE / t->rows.size);
    }
    while (t->batches.size < t->batches.tile_extent) {
        const bool by_source = t->batches_follow_source && t->batches.count == 0;
        const int next = innermost_free(t, by_source ? AXM_SOURCE : AXM_TARGET);
        if (next < 0) {
            return;
        }
        axm_tiler_take(t, &t->batches, next);
    }
}

/* Rounds a count of steps down, so that they make whole cache lines, if it is large enough to. */
static int64_t whole_lines(int64_t steps, int64_t step) {
    const int64_t unit = AXM_LINE / axm_min(step & -step, AXM_LINE);
    return steps >= unit ? steps & -unit : steps;
}

/* `step` is the bytes from one step of the chain to the next. */
static axm_loop_range write_range(axm_tiler *t, const axm_chain *c, int64_t step,
                                  const axm_loop_range *before) {
    axm_tiling *tiling = &t->proposal.tiling;
    const int first = before != NULL ? before->first + before->count : 0;
    axm_loop_range range = {first, c->count, c->size, c->size, c->size, 1, -1};
    axm_loop *loops = tiling->loops + first;
    for (int i = 0; i < c->count; i++) {
        loops[i] = t->loops[c->loops[i]];
        if ((t->reversed_bits >> c->loops[i] & 1) != 0) {
            axm_loop_reverse(&loops[i], tiling->origins);
        }
    }
    if (c->size > c->tile_extent) {
        const int64_t inner = axm_loops_size(loops, c->count - 1);
        const int64_t per_tile =
            inner * whole_lines(axm_max(c->tile_extent / inner, 1), inner * step);
        range.tile_count = axm_max((c->size + per_tile / 2) / per_tile, 1);
        range.per_tile = range.tile_count > 1 ? per_tile : c->size;
        range.last_tile = c->size - (range.tile_count - 1) * range.per_tile;
    }
    return range;
}

/* The loops that no chain took, and one for each range that has several tiles. */
static void write_outer_loops(axm_tiler *t) {
    axm_tiling *tiling = &t->proposal.tiling;
    axm_loop_range *outer = &tiling->outer;
    *outer = (axm_loop_range){.first = tiling->batches.first + tiling->batches.count};
    axm_loop *loops = tiling->loops + outer->first;
    for (int i = 0; i < t->loop_count; i++) {
        if (is_free(t, i)) {
            loops[outer->count++] = t->loops[i];
        }
    }
    axm_loop_range *const ranges[] = {&tiling->columns, &tiling->rows, &tiling->batches};
    for (size_t i = 0; i < AXM_COUNT_OF(ranges); i++) {
        axm_loop_range *range = ranges[i];
        if (range->tile_count > 1) {
            const axm_loop *own = axm_loops_of(tiling, range);
            const int64_t steps = range->per_tile / axm_loops_size(own, range->count - 1);
            range->outer = outer->count++;
            loops[range->outer].extent = range->tile_count;
            for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
                loops[range->outer].strides[operand] =
                    own[range->count - 1].strides[operand] * steps;
            }
        }
    }
    tiling->tile_count = axm_loops_size(loops, outer->count);
}

static int64_t count_adjacent_rows(const axm_tiling *t) {
    const int64_t row_bytes = t->columns.total * t->target_element_size;
    const axm_loop *loops = axm_loops_of(t, &t->rows);
    const bool whole =
        t->columns.tile_count == 1 && t->target_column_step == t->target_element_size;
    int64_t rows = 1;
    for (int i = 0; whole && i < t->rows.count + t->batches.count &&
                    loops[i].strides[AXM_TARGET] == rows * row_bytes;
         i++) {
        rows *= loops[i].extent;
    }
    return rows;
}

static void write_tiling(axm_tiler *t) {
    axm_tiling *tiling = &t->proposal.tiling;
    t->element.tile_extent = t->element.size;
    tiling->scalars = (ptrdiff_t)t->element.size;
    tiling->source_size = t->scheduler->source_size;
    tiling->target_size = t->scheduler->target_size;
    tiling->source_element_size = tiling->scalars * t->scheduler->source_size;
    tiling->target_element_size = tiling->scalars * t->scheduler->target_size;
    tiling->row_padding = t->scheduler->nest->row_padding;
    memcpy(tiling->origins, t->scheduler->nest->origins, sizeof tiling->origins);
    tiling->element = write_range(t, &t->element, AXM_LINE, NULL);
    tiling->columns = write_range(t, &t->columns, tiling->target_element_size, &tiling->element);
    tiling->rows = write_range(t, &t->rows, tiling->source_element_size, &tiling->columns);
    tiling->batches = write_range(t, &t->batches, AXM_LINE, &tiling->rows);
    tiling->target_column_step = t->columns.size > 1
                                     ? axm_step_of(tiling, &tiling->columns, AXM_TARGET)
                                     : tiling->target_element_size;
    tiling->adjacent_rows = count_adjacent_rows(tiling);
    write_outer_loops(t);
}

/* Halves the batches, or else the longer side. False if the tile is one element. */
static bool shrink(axm_tiler *t) {
    const axm_tiling *tiling = &t->proposal.tiling;
    const int64_t rows = t->proposal.kernel.least_rows == 0 ? 1 : tiling->rows.per_tile;
    if (tiling->batches.per_tile > 1) {
        t->tile_bytes = t->batches.tile_extent / 2 * t->rows.size * t->columns.size *
                        axm_tiler_element_bytes(t);
        return true;
    }
    axm_chain *longer = rows > tiling->columns.per_tile ? &t->rows : &t->columns;
    longer->tile_extent = axm_min(longer->tile_extent, longer->size) / 2;
    t->tile_bytes = 0;
    return longer->tile_extent > 0;
}

void axm_tiler_offer(axm_tiler *t) {
    axm_proposal *proposal = &t->proposal;
    do {
        while (t->batches.count > 0) {
            give_back_last(t, &t->batches);
        }
        shorten(t, &t->columns);
        shorten(t, &t->rows);
        take_batches(t);
        write_tiling(t);
        proposal->kernel = (axm_assessment){0};
    } while (proposal->strategy->assess(proposal, t->scheduler) &&
             !axm_offer_tiling(t->scheduler, proposal) && shrink(t));
}
