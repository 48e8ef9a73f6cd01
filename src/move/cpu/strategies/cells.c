/*
 * Moves 4-bit elements in vectors, whatever their order within a byte or a word.
 *
 * A *cell* is a few of the nest's loops, enough that it lies in runs of 16 whole bytes or more on
 * both sides. Every cell is rearranged in the same way, so many are done at once, one in each lane:
 *
 *   1. Transpose the source's runs, so that a vector holds the same byte of every cell.
 *   2. Make each vector of the target from a half of one vector and a half of another.
 *   3. Transpose those back, into the target's runs.
 *
 * From "K(N8k)" to "KN", a cell is 8 values of K by 32 of N: 8 runs of 16 bytes on either side.
 */
#include "move/cpu/strategy.h"

/* A cell and its runs are counted in halves. */
enum {
    SHORTEST_RUN = 2 * AXM_LANE,
    LONGEST_RUN = 2 * AXM_LINE,
    MOST_LANES = 2 * AXM_LANE,
    LARGEST_CELL = 2048,
    MOST_RUNS = LARGEST_CELL / SHORTEST_RUN,
    MOST_LOOPS = AXM_MAX_LOOPS + 3
};

/* A move has no parameters, so their stride is free to be a loop's stride in the loaded cell. */
static const axm_operand LOADED = AXM_PARAMETERS;

typedef struct workspace {
    uint8_t loaded[LARGEST_CELL / 2 * AXM_LANE];
    uint8_t run[LONGEST_RUN / 2 * MOST_LANES];
    uint16_t halves[LARGEST_CELL];  /* where each of the target's halves is in the loaded cell */
    ptrdiff_t runs[2][MOST_RUNS];   /* on each side, the bytes from a cell to its runs */
    ptrdiff_t cells[2][MOST_LANES]; /* and from element zero to each lane's cell */
    ptrdiff_t vectors[LONGEST_RUN / 2]; /* i * lanes */
} workspace;

_Static_assert(!AXM_HAS_TILES || sizeof(workspace) <= AXM_STACK_SCRATCH,
               "a run must need no lent scratch");

/*
 * In the tiling, `element` is the cell's loops, in the target's order, and `outer` the rest. These
 * say how long the runs are, and how many cells go at once.
 */
static ptrdiff_t run_bytes(const axm_tiling *t, axm_operand side) {
    return side == AXM_SOURCE ? t->source_element_size : t->target_element_size;
}

static ptrdiff_t lane_count(const axm_tiling *t) {
    return t->element.total <= LARGEST_CELL / 2 ? MOST_LANES : AXM_LANE;
}

static bool is_in_run(const axm_loop *loop, const axm_tiling *t, axm_operand side) {
    return loop->strides[side] > 0 && loop->strides[side] < 2 * run_bytes(t, side);
}

static void list_tables(workspace *w, const axm_tiling *t) {
    ptrdiff_t listed = 1;
    ptrdiff_t runs[2] = {1, 1};
    w->halves[0] = 0;
    w->runs[AXM_SOURCE][0] = w->runs[AXM_TARGET][0] = 0;
    for (const axm_loop *loop = t->loops; loop < t->loops + t->element.count; loop++) {
        for (ptrdiff_t i = listed; i < listed * loop->extent; i++) {
            w->halves[i] = (uint16_t)(w->halves[i - listed] + loop->strides[LOADED]);
        }
        listed *= (ptrdiff_t)loop->extent;
        for (axm_operand side = AXM_SOURCE; side <= AXM_TARGET; side++) {
            const ptrdiff_t end =
                runs[side] * (is_in_run(loop, t, side) ? 1 : (ptrdiff_t)loop->extent);
            for (ptrdiff_t i = runs[side]; i < end; i++) {
                w->runs[side][i] =
                    w->runs[side][i - runs[side]] + (ptrdiff_t)loop->strides[side] / 2;
            }
            runs[side] = end;
        }
    }
    for (ptrdiff_t i = 0; i < LONGEST_RUN / 2; i++) {
        w->vectors[i] = i * lane_count(t);
    }
}

/* The next cell, with its offsets in halves. */
typedef struct cursor {
    int64_t indices[MOST_LOOPS];
    int64_t offsets[2];
} cursor;

static void seek(cursor *at, const axm_tiling *t, int64_t cell) {
    *at = (cursor){.offsets = {t->origins[AXM_SOURCE], t->origins[AXM_TARGET]}};
    for (int i = t->outer.first; cell > 0; cell /= t->loops[i++].extent) {
        at->indices[i] = cell % t->loops[i].extent;
        at->offsets[AXM_SOURCE] += at->indices[i] * t->loops[i].strides[AXM_SOURCE];
        at->offsets[AXM_TARGET] += at->indices[i] * t->loops[i].strides[AXM_TARGET];
    }
}

static void advance(cursor *at, const axm_tiling *t) {
    for (int i = t->outer.first; i < t->outer.first + t->outer.count; i++) {
        const axm_loop *loop = &t->loops[i];
        const bool wraps = ++at->indices[i] == loop->extent;
        const int64_t steps = wraps ? 1 - loop->extent : 1;
        at->offsets[AXM_SOURCE] += steps * loop->strides[AXM_SOURCE];
        at->offsets[AXM_TARGET] += steps * loop->strides[AXM_TARGET];
        if (!wraps) {
            return;
        }
        at->indices[i] = 0;
    }
}

/* Shifts of whole words serve every byte, since a mask drops what crosses. */
AXM_SPECIALISED void join_halves(uint8_t *restrict out, const uint8_t *restrict lows, int down,
                                 const uint8_t *restrict highs, int up, ptrdiff_t lanes) {
    const uint64_t mask = UINT64_C(0x0F0F0F0F0F0F0F0F);
    for (ptrdiff_t lane = 0; lane < lanes; lane += 8) {
        uint64_t a = 0;
        uint64_t b = 0;
        memcpy(&a, lows + lane, sizeof a);
        memcpy(&b, highs + lane, sizeof b);
        a = (a >> down & mask) | (b << up & ~mask);
        memcpy(out + lane, &a, sizeof a);
    }
}

/* Step 2, for one run. gcc vectorises only shifts by constants. */
AXM_SPECIALISED void combine(uint8_t *restrict out, const uint8_t *restrict loaded,
                             const uint16_t *restrict halves, ptrdiff_t bytes, ptrdiff_t lanes) {
    for (ptrdiff_t i = 0; i < bytes; i++, out += lanes) {
        const unsigned low = halves[2 * i];
        const unsigned high = halves[2 * i + 1];
        const uint8_t *lows = loaded + low / 2 * lanes;
        const uint8_t *highs = loaded + high / 2 * lanes;
        if (low % 2 == 0 && high % 2 == 0) {
            join_halves(out, lows, 0, highs, 4, lanes);
        } else if (low % 2 == 0) {
            join_halves(out, lows, 0, highs, 0, lanes);
        } else if (high % 2 == 0) {
            join_halves(out, lows, 4, highs, 4, lanes);
        } else {
            join_halves(out, lows, 4, highs, 0, lanes);
        }
    }
}

static void move_cells(workspace *w, const axm_cpu_job *job) {
    static const ptrdiff_t at_start = 0;
    const axm_tiling *t = &job->schedule->winner.tiling;
    const ptrdiff_t lanes = lane_count(t);
    const ptrdiff_t cell_bytes = (ptrdiff_t)t->element.total / 2;
    axm_tile tile = {.element_size = 1,
                     .batches = 1,
                     .source_row_step = 1,
                     .target_column_step = 1,
                     .source_batches = &at_start,
                     .row_block = LONGEST_RUN / 2};
    tile.rows = run_bytes(t, AXM_SOURCE);
    tile.columns = lanes;
    tile.source_columns = w->cells[AXM_SOURCE];
    tile.target_rows = w->vectors;
    for (ptrdiff_t run = 0; run * tile.rows < cell_bytes; run++) {
        tile.source = job->source + w->runs[AXM_SOURCE][run];
        tile.target = w->loaded + run * tile.rows * lanes;
        job->schedule->kernel.move(&tile);
    }
    tile.rows = lanes;
    tile.columns = run_bytes(t, AXM_TARGET);
    tile.source = w->run;
    tile.source_columns = w->vectors;
    tile.target_rows = w->cells[AXM_TARGET];
    for (ptrdiff_t run = 0; run * tile.columns < cell_bytes; run++) {
        const uint16_t *halves = w->halves + 2 * run * tile.columns;
        if (lanes == MOST_LANES) {
            combine(w->run, w->loaded, halves, tile.columns, MOST_LANES);
        } else {
            combine(w->run, w->loaded, halves, tile.columns, AXM_LANE);
        }
        tile.target = job->target + w->runs[AXM_TARGET][run];
        job->schedule->kernel.move(&tile);
    }
}

static void run(const axm_cpu_job *job, int64_t first, int64_t end) {
    const axm_tiling *t = &job->schedule->winner.tiling;
    workspace *w = (workspace *)(void *)job->scratch;
    cursor at;
    list_tables(w, t);
    seek(&at, t, first);
    while (first < end) {
        /* Spare lanes repeat the last cell. */
        for (ptrdiff_t lane = 0; lane < lane_count(t); lane++) {
            w->cells[AXM_SOURCE][lane] = (ptrdiff_t)(at.offsets[AXM_SOURCE] >> 1);
            w->cells[AXM_TARGET][lane] = (ptrdiff_t)(at.offsets[AXM_TARGET] >> 1);
            if (++first < end) {
                advance(&at, t);
            }
        }
        move_cells(w, job);
    }
}

/* What a loop is for, from the innermost use to the outermost. */
typedef enum loop_role { IN_CELL, ALONG_LINE, OUTER } loop_role;

typedef struct division {
    int count;
    axm_loop loops[MOST_LOOPS];
    loop_role roles[MOST_LOOPS];
} division;

static void split(division *d, int i, int64_t inner_extent) {
    for (int j = d->count++; j > i; j--) {
        d->loops[j] = d->loops[j - 1];
        d->roles[j] = d->roles[j - 1];
    }
    d->loops[i].extent = inner_extent;
    d->loops[i + 1].extent /= inner_extent;
    for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
        d->loops[i + 1].strides[operand] *= inner_extent;
    }
}

/* Claims contiguous loops of one side until they reach `wanted` halves. Returns how far they do. */
static int64_t claim_run(division *d, axm_operand side, int64_t wanted, loop_role role) {
    int64_t run = 1;
    while (run < wanted) {
        int i = 0;
        while (i < d->count && d->loops[i].strides[side] != run) {
            i++;
        }
        if (i == d->count) {
            break;
        }
        const int64_t extent = d->loops[i].extent;
        int64_t taken = axm_min(axm_divide_up(wanted, run), extent);
        while (taken < extent && (extent % taken != 0 || run * taken % 2 != 0)) {
            if (run * ++taken > 4 * wanted) {
                return run;
            }
        }
        if (taken < extent) {
            split(d, i, taken);
        }
        d->roles[i] = role < d->roles[i] ? role : d->roles[i];
        run *= taken;
    }
    return run;
}

/* Orders the loops by role. False unless every run starts at a byte. */
static bool arrange(axm_tiling *t, const division *d) {
    int64_t odd = t->origins[AXM_SOURCE] | t->origins[AXM_TARGET];
    int64_t next_stride = 2 * run_bytes(t, AXM_SOURCE);
    axm_loop *loop = t->loops;
    for (loop_role role = IN_CELL; role <= OUTER; role++) {
        for (int i = 0; i < d->count; i++) {
            if (d->roles[i] != role) {
                continue;
            }
            *loop = d->loops[i];
            const bool in_source_run = is_in_run(loop, t, AXM_SOURCE);
            odd |= in_source_run ? 0 : loop->strides[AXM_SOURCE];
            odd |= is_in_run(loop, t, AXM_TARGET) ? 0 : loop->strides[AXM_TARGET];
            loop->strides[LOADED] = in_source_run ? loop->strides[AXM_SOURCE] : next_stride;
            next_stride *= in_source_run ? 1 : loop->extent;
            t->element.count += role == IN_CELL ? 1 : 0;
            loop++;
        }
    }
    t->element.total = axm_loops_size(t->loops, t->element.count);
    t->outer = (axm_loop_range){.first = t->element.count, .count = d->count - t->element.count};
    t->tile_count = axm_loops_size(axm_loops_of(t, &t->outer), t->outer.count);
    return odd % 2 == 0;
}

static bool is_fit_run(int64_t halves) {
    return halves >= SHORTEST_RUN && halves <= LONGEST_RUN && halves % 2 == 0;
}

static void propose(axm_scheduler *scheduler) {
    static const double INSTRUCTIONS_PER_ELEMENT = 1.5;
    const axm_nest *nest = scheduler->nest;
    if (nest == NULL || !scheduler->has_halves || scheduler->converts || nest->fills ||
        nest->row_padding > 0) {
        return;
    }
    division d = {.count = nest->loop_count};
    for (int i = 0; i < d.count; i++) {
        d.loops[i] = nest->loops[i];
        d.roles[i] = OUTER;
    }
    const int64_t source_run = claim_run(&d, AXM_SOURCE, SHORTEST_RUN, IN_CELL);
    const int64_t target_run = claim_run(&d, AXM_TARGET, SHORTEST_RUN, IN_CELL);
    /* Cells follow the target, but first use up the source's cache lines. */
    claim_run(&d, AXM_SOURCE, 2 * AXM_LINE, ALONG_LINE);
    axm_proposal c = {
        .choice = {.strategy = &axm_cells_strategy, .scratch_bytes = sizeof(workspace)}};
    axm_tiling *t = &c.tiling;
    memcpy(t->origins, nest->origins, sizeof t->origins);
    t->source_element_size = (ptrdiff_t)source_run / 2;
    t->target_element_size = (ptrdiff_t)target_run / 2;
    if (is_fit_run(source_run) && is_fit_run(target_run) && arrange(t, &d) &&
        t->element.total <= LARGEST_CELL) {
        c.choice.instructions = (double)axm_max(t->tile_count, lane_count(t)) *
                                (double)t->element.total * INSTRUCTIONS_PER_ELEMENT;
        axm_offer(scheduler, &c);
    }
}

static axm_kernel bind(const axm_proposal *proposal, const axm_kernels *kernels) {
    (void)proposal;
    return kernels->transpose != NULL ? kernels->transpose(1, AXM_LANE, false)
                                      : kernels->gather(1, false);
}

static void describe(axm_text *text, const axm_proposal *proposal) {
    const axm_tiling *t = &proposal->tiling;
    axm_text_append(text, ", %ld at a time, of %ld bytes", (long)lane_count(t),
                    (long)t->element.total / 2);
}

const axm_strategy axm_cells_strategy = {.name = "cells",
                                         .takes_halves = true,
                                         .propose = propose,
                                         .run = run,
                                         .bind = bind,
                                         .describe = describe};
