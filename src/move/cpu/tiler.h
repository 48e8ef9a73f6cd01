/*
 * Helps a strategy to sort a nest's loops into a tile. The strategy takes loops into chains, says
 * how many steps of each a tile should have, and calls axm_tiler_offer().
 */
#ifndef AXM_MOVE_CPU_TILER_H
#define AXM_MOVE_CPU_TILER_H

#include "move/cpu/scheduler.h"

enum {
    AXM_TILE_BYTES = 16384,   /* enough to repay a tile's overhead; half of a small L1 cache */
    AXM_TILE_ROW_BYTES = 512, /* of the target: long enough for the processor to see a stream */
    AXM_TILE_SIDE = 512       /* columns, or rows in all batches, where a table lists them */
};

/* Some loops of the nest, innermost first. */
typedef struct axm_chain {
    int count;
    int64_t size;
    int64_t tile_extent;
    uint8_t loops[AXM_MAX_LOOPS];
} axm_chain;

typedef struct axm_tiler {
    axm_scheduler *scheduler;
    const axm_loop *loops; /* the nest's */
    int loop_count;
    uint32_t taken_bits;
    uint32_t reversed_bits;
    axm_chain element;
    axm_chain columns;
    axm_chain rows;
    axm_chain batches;
    int64_t tile_bytes;         /* batches fill a tile up to this */
    bool batches_follow_source; /* at first */
    axm_proposal proposal;
} axm_tiler;

/* Starts, or starts again, with every loop free. */
void axm_tiler_start(axm_tiler *t, axm_scheduler *scheduler, const axm_strategy *strategy);

void axm_tiler_take(axm_tiler *t, axm_chain *chain, int loop);

/* Takes the first loop as the columns, with its row padding. */
void axm_tiler_take_padded_row(axm_tiler *t);

/* Whether the loop after the element's continues it on both sides. */
bool axm_tiler_run_continues(const axm_tiler *t);

/* Takes what is contiguous on both sides as the element. False if that is a long row, or all. */
bool axm_tiler_take_element(axm_tiler *t);

/* Takes columns along the target and rows along the source, so that both use whole lines. */
void axm_tiler_take_sides(axm_tiler *t, int64_t row_bytes);

/* The same for whole lines: rows of about `row_bytes`, and columns as long as a tile allows. */
void axm_tiler_take_lines(axm_tiler *t, int64_t row_bytes);

/* Adds batches and offers the tile, and then smaller ones, until one fits the scratch. */
void axm_tiler_offer(axm_tiler *t);

static inline ptrdiff_t axm_tiler_element_bytes(const axm_tiler *t) {
    return (ptrdiff_t)t->element.size * t->scheduler->source_size;
}

/* How many steps fit in so many bytes: at least one, and at most `most`. */
static inline int64_t axm_steps_in(int64_t bytes, int64_t step, int64_t most) {
    return axm_max(axm_min(bytes / step, most), 1);
}

#endif
