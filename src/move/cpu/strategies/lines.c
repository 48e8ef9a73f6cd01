/*
 * Plain moves of large tensors, in whole cache lines. A tile is taken in *sweeps*, each one line of
 * the source deep. A run that both sides share counts as several columns of 16 bytes.
 *
 * If all rows start at the same place in a line, the columns are shifted to the target's lines. The
 * last line of a row then *wraps*: it ends with the first columns of the row that follows it in the
 * target. The loop that steps to that row *joins* the rows, and only its first and last steps have
 * loose ends, which are gathered. A move has no parameters, so their stride counts those steps.
 */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

enum {
    LONGEST_RUN = 4096,     /* shared runs that are longer are left to the copy strategy */
    LEAST_JOINED = 1024,    /* bytes of the target between two loose ends */
    FEW_COLUMNS = 128,      /* their rows lie so close that the target's order does not matter */
    SHORT_SOURCE_RUN = 640, /* bytes, which are best read to their end */
    FOLLOWED_STREAMS = 32,  /* that a processor prefetches by itself */
    LINES_AHEAD = 64,       /* about what memory delivers within its latency */
    NOT_WRITTEN = -1        /* a row's offset: see axm_sweep */
};

static const axm_operand JOINED = AXM_PARAMETERS;

/* The loop that joins rows, if it runs forwards in the source; else NULL. */
static const axm_loop *joining_loop(const axm_tiling *t) {
    for (int i = t->rows.first; i < t->outer.first + t->outer.count; i++) {
        if (t->loops[i].strides[JOINED] == 1 && t->loops[i].strides[AXM_SOURCE] >= 0 &&
            t->loops[i].strides[AXM_TARGET] == t->columns.total * t->source_size) {
            return &t->loops[i];
        }
    }
    return NULL;
}

static bool rows_share_alignment(const axm_tiling *t) {
    return t->columns.total * t->source_size % AXM_LINE == 0 &&
           axm_steps_by_lines(t, &t->rows, AXM_TARGET) &&
           axm_steps_by_lines(t, &t->batches, AXM_TARGET) &&
           axm_steps_by_lines(t, &t->outer, AXM_TARGET) && joining_loop(t) != NULL;
}

/*
 * A tile's width, in bytes of the target: four lines, or eight shared runs, so that the source is
 * read in few streams. Memory that scatters slowly gets as many columns as have room for two sweeps
 * in the L2 cache's sets.
 */
static int64_t choose_width(const axm_scheduler *s, const axm_tiler *t, int64_t shared_run) {
    if (shared_run > AXM_LANE) {
        return axm_max(16 * AXM_LINE, 8 * shared_run);
    }
    const int64_t size = s->source_size;
    const axm_loop *column = &t->loops[0];
    const int64_t stride = axm_abs(column->strides[AXM_SOURCE]);
    const int64_t room = s->machine->caches.l2.bytes / 2 / axm_max(stride & -stride, AXM_LINE);
    if (s->machine->scatters_slowly && axm_streams(s) && column->extent > FEW_COLUMNS &&
        stride > SHORT_SOURCE_RUN) {
        return axm_max(axm_min(room, AXM_TILE_SIDE) * size, 4 * AXM_LINE);
    }
    return 4 * AXM_LINE;
}

static void propose(axm_scheduler *scheduler) {
    const axm_nest *given = scheduler->nest;
    const ptrdiff_t scalar = scheduler->source_size;
    const axm_loop *run = &given->loops[0];
    const bool is_shared = run->strides[AXM_SOURCE] == scalar && run->strides[AXM_TARGET] == scalar;
    const int64_t bytes = is_shared ? run->extent * scalar : scalar;
    if (scheduler->machine->kernels.sweep == NULL || scheduler->converts ||
        scheduler->step != AXM_ALL_STEPS || given->row_padding > 0 ||
        scheduler->working_set <= scheduler->machine->caches.l2.bytes || bytes > LONGEST_RUN ||
        (bytes % AXM_LANE != 0 && AXM_LANE % bytes != 0)) {
        return;
    }
    if (run->strides[AXM_SOURCE] == 0) {
        return; /* a broadcast has nothing to transpose, and repeat writes it twice as fast */
    }
    /* The same nest, with a column for its scalar. */
    axm_nest nest = *given;
    axm_scheduler own = *scheduler;
    own.nest = &nest;
    own.source_size = own.target_size = (ptrdiff_t)axm_min(bytes, AXM_LANE);
    if (is_shared) {
        nest.loops[0] = (axm_loop){bytes / own.source_size, {own.source_size, own.source_size}};
        axm_nest_simplify(&nest);
    }
    axm_tiler t;
    axm_tiler_start(&t, &own, &axm_lines_strategy);
    if (bytes > AXM_LANE) {
        axm_tiler_take(&t, &t.columns, 0);
    }
    axm_tiler_take_lines(&t, choose_width(&own, &t, bytes));
    for (int i = 0; i < nest.loop_count; i++) {
        nest.loops[i].strides[JOINED] =
            nest.loops[i].strides[AXM_TARGET] == t.columns.size * own.source_size ? 1 : 0;
    }
    if (t.columns.count > 0 && t.rows.count > 0 && t.reversed_bits == 0) {
        axm_tiler_offer(&t);
    }
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    const ptrdiff_t size = t->source_size;
    const ptrdiff_t side = AXM_LINE / size;
    const int64_t row_bytes = t->columns.total * size;
    const int64_t lines = t->batches.per_tile * t->rows.per_tile * t->columns.per_tile / side;
    const bool aligned = rows_share_alignment(t);
    proposal->kernel = (axm_assessment){.instructions = 30 * (double)lines,
                                        .least_rows = 1,
                                        .lists_columns = true,
                                        .spare_columns = side,
                                        .fetches_itself = true,
                                        .can_stream = aligned};
    /*
     * Whole columns are fetched if they all come from memory, are too many or too short for the
     * processor to follow, and find room in the L2 cache. Shared runs that fill less than a page of
     * each column gain sooner, since their few sweeps can hardly fetch for one another.
     */
    const axm_machine *machine = scheduler->machine;
    const int64_t row_step = axm_step_of(t, &t->rows, AXM_SOURCE);
    const bool is_shallow = size == AXM_LANE && t->rows.total * row_step <= LONGEST_RUN;
    proposal->kernel.fetches_next =
        scheduler->working_set / (is_shallow ? 2 : 4) > machine->large_above &&
        (t->columns.per_tile * size / row_step > FOLLOWED_STREAMS || t->rows.tile_count == 1) &&
        lines * AXM_LINE <= machine->caches.l2.bytes / 4;
    if (t->target_column_step != size || axm_least_of(&t->columns) < side ||
        axm_least_of(&t->rows) < side ||
        (aligned ? row_bytes * joining_loop(t)->extent < LEAST_JOINED : row_bytes < 4 * AXM_LINE)) {
        return false;
    }
    if (aligned ? axm_streams(scheduler) : axm_streams_from_strips(scheduler)) {
        return true;
    }
    /*
     * With plain stores it beats squares only if both sides are in line and no set overflows; and
     * for wide elements, which squares do well, only if a block stays in registers.
     */
    return aligned && axm_steps_by_lines(t, &t->columns, AXM_SOURCE) &&
           size < (machine->kernels.vector_bytes == AXM_LINE ? AXM_LANE : 4) &&
           axm_steps_before_conflict(t, &t->rows, AXM_TARGET, &machine->caches.l1) >= side;
}

/* What all the sweeps of a tile share. */
typedef struct sweeper {
    const axm_runner *runner;
    const axm_tile *tile; /* the runner's, or a strip of it */
    axm_sweep_function *move;
    ptrdiff_t side;  /* a sweep's rows, and a line's columns */
    ptrdiff_t shift; /* the columns before the target's first line */
    bool wraps;
    ptrdiff_t last_step;         /* of the joining loop, counted from the tile's first */
    ptrdiff_t reach;             /* from a sweep's source to the end of its wrapped columns */
    ptrdiff_t wrapped[AXM_LINE]; /* the columns of a row's last line */
} sweeper;

static void list_wrapped(sweeper *s) {
    const axm_tiling *t = &s->runner->winner->tiling;
    const axm_loop *joining = joining_loop(t);
    const ptrdiff_t *columns = s->tile->source_columns;
    const ptrdiff_t own = s->side - s->shift;
    int64_t to_next_row = joining->strides[AXM_SOURCE];
    if (t->columns.outer >= 0) {
        const axm_loop *tiles = axm_loops_of(t, &t->outer) + t->columns.outer;
        to_next_row -= (tiles->extent - 1) * tiles->strides[AXM_SOURCE];
    }
    for (ptrdiff_t i = 0; i < s->side; i++) {
        s->wrapped[i] = i < own ? columns[s->tile->columns - own + i]
                                : columns[i - own] + (ptrdiff_t)to_next_row;
        s->reach = axm_max(s->reach, s->wrapped[i]);
    }
    s->reach += (s->side - 1) * s->tile->source_row_step + s->tile->element_size;
    s->last_step = (ptrdiff_t)(joining->extent - 1 - s->runner->first_set);
}

/*
 * Gathers the last line of each row that no other follows. The kernel would still read its wrapped
 * columns, so at the source's end it is left without the last line of any row.
 */
static void gather_last_lines(const sweeper *s, axm_sweep *sweep, ptrdiff_t *last_rows,
                              const ptrdiff_t *steps, bool readable) {
    const ptrdiff_t size = s->tile->element_size;
    for (ptrdiff_t i = 0; i < s->side; i++) {
        const bool is_loose = steps[i] == s->last_step;
        last_rows[i] = is_loose ? NOT_WRITTEN : sweep->target_rows[i];
        if ((is_loose || !readable) && sweep->target_rows[i] != NOT_WRITTEN) {
            axm_gather(s->runner->kernels,
                       sweep->target + sweep->target_rows[i] + (sweep->columns - s->side) * size,
                       sweep->source + i * sweep->row_step, s->wrapped, size,
                       is_loose ? s->side - s->shift : s->side);
        }
    }
    sweep->last_rows = readable ? last_rows : sweep->target_rows;
    if (!readable) {
        sweep->columns -= s->side;
        sweep->last_columns = sweep->source_columns + axm_max(sweep->columns - s->side, 0);
    }
}

/*
 * A sweep takes one line from each column, an order in which memory is slow. So the sweep of rows
 * `first` up to `end`, in the runner's tile, fetches whole columns of the next batch or tile.
 */
static void fetch_columns(const sweeper *s, ptrdiff_t batch, ptrdiff_t first, ptrdiff_t end) {
    const axm_runner *r = s->runner;
    const axm_tile *t = &r->tile;
    const uint8_t *next = batch + 1 < t->batches ? t->source + t->source_batches[batch + 1]
                                                 : r->job.source + r->next.origins[AXM_SOURCE];
    const ptrdiff_t in_run = t->source_row_step / t->element_size; /* columns that share one */
    const ptrdiff_t runs = axm_divide_up(t->columns, in_run);
    for (ptrdiff_t i = first * runs / t->rows; i < end * runs / t->rows; i++) {
        const ptrdiff_t in_last = i * in_run - (t->columns - s->side);
        axm_fetch_run(next + (s->wraps && in_last >= 0 ? s->wrapped[in_last]
                                                       : t->source_columns[s->shift + i * in_run]),
                      t->rows * t->source_row_step);
    }
}

/* `steps` has each row's step of the joining loop, or is NULL if they all have the tile's. */
static void sweep_batch(const sweeper *s, ptrdiff_t batch, const ptrdiff_t *steps) {
    static const ptrdiff_t no_steps[AXM_LINE];
    const axm_tile *t = s->tile;
    const axm_runner *r = s->runner;
    const ptrdiff_t side = s->side;
    const ptrdiff_t step = t->source_row_step;
    const uint8_t *source = t->source + t->source_batches[batch];
    const ptrdiff_t *target_rows = t->target_rows + batch * t->rows;
    const bool has_loose_ends =
        s->wraps && (steps != NULL ? steps[t->rows - 1] : 0) == s->last_step;

    /* Where a strip lies in the runner's tile. */
    const ptrdiff_t whole_batch = t->source_batches + batch - r->tile.source_batches;
    const ptrdiff_t first_row = (t->source - r->tile.source) / step;

    /* Loads that straddle two lines read each twice, but avoiding them takes one more sweep. */
    ptrdiff_t end =
        step < AXM_LANE && t->rows >= 8 * side ? axm_bytes_to_line(source, 0) / step : 0;
    /* A prefetch is for the end of a load, in case that straddles. */
    const ptrdiff_t ahead =
        axm_divide_up(LINES_AHEAD, t->columns) * side * step + (step < AXM_LANE ? AXM_LINE - 1 : 0);
    ptrdiff_t rows[2][AXM_LINE];
    axm_sweep sweep = {.source_columns = t->source_columns + s->shift,
                       .row_step = step,
                       .columns = t->columns,
                       .target = t->target + s->shift * t->element_size};
    sweep.last_columns = s->wraps ? s->wrapped : sweep.source_columns + t->columns - side;
    for (ptrdiff_t row = 0; row < t->rows; row = end) {
        end = axm_min(end > row ? end : row + side, t->rows);
        /* A sweep at either edge reads some rows that are another's. */
        const ptrdiff_t read = axm_min(row, r->tile.rows - first_row - side);
        for (ptrdiff_t i = 0; end - row < side && i < side; i++) {
            rows[0][i] = read + i >= row && read + i < end ? target_rows[read + i] : NOT_WRITTEN;
        }
        sweep.source = source + read * step;
        sweep.target_rows = sweep.last_rows = end - row < side ? rows[0] : target_rows + read;
        sweep.ahead = sweep.source + ahead;
        if (r->winner->kernel.fetches_next) {
            fetch_columns(s, whole_batch, first_row + row, first_row + end);
        }
        const bool readable = !s->wraps || s->reach <= r->job.source_end - sweep.source;
        if (has_loose_ends || !readable) {
            sweep.columns = t->columns;
            sweep.last_columns = s->wrapped;
            gather_last_lines(s, &sweep, rows[1], steps != NULL ? steps + read : no_steps,
                              readable);
        }
        if (sweep.columns > 0) {
            s->move(&sweep);
        }
    }
}

static void rearrange(const axm_runner *runner, const axm_tile *tile) {
    const axm_proposal *winner = runner->winner;
    const ptrdiff_t size = tile->element_size;
    const ptrdiff_t skew = axm_bytes_to_line(tile->target, 0);
    const bool aligned = winner->kernel.can_stream && skew % size == 0;
    sweeper s;
    s.runner = runner;
    s.tile = tile;
    s.move = runner->kernels->sweep(size, aligned && winner->store == AXM_STORE_STREAMED);
    s.side = AXM_LINE / size;
    s.shift = aligned ? skew / size : 0;
    s.wraps = s.shift > 0 && runner->first_column + tile->columns == winner->tiling.columns.total;
    s.reach = s.last_step = 0;
    if (s.wraps) {
        list_wrapped(&s);
    }
    const bool may_start = s.shift > 0 && runner->first_column == 0 && runner->first_set == 0;
    const ptrdiff_t *steps = runner->job.schedule->sets_by_row;
    for (ptrdiff_t batch = 0, first = 0; batch < tile->batches; batch++, first += tile->rows) {
        sweep_batch(&s, batch, steps != NULL ? steps + first : NULL);
        /* The columns before the first line of each row that follows no other. */
        for (ptrdiff_t row = 0; may_start && row < tile->rows; row++) {
            if (steps == NULL || steps[first + row] == 0) {
                axm_gather(runner->kernels, tile->target + tile->target_rows[first + row],
                           tile->source + tile->source_batches[batch] + row * tile->source_row_step,
                           tile->source_columns, size, s.shift);
            }
        }
    }
}

static void prepare(axm_schedule *schedule, const axm_scheduler *scheduler) {
    schedule->kernel.isa = scheduler->machine->kernels.isa; /* alignment chooses the function */
}

const axm_strategy axm_lines_strategy = {.name = "lines",
                                         .is_preferred = true,
                                         .propose = propose,
                                         .run = axm_run_tiles,
                                         .assess = assess,
                                         .prepare = prepare,
                                         .rearrange = rearrange};
