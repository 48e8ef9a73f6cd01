/*
 * A cell is a few kilobytes that are rearranged in the same way each time, in up to three passes.
 * Each pass gathers lanes through a table and stores whole vectors in order, since a store whose
 * address comes from a table can hold up the loads behind it.
 *
 *   1. Halves: pairs of vectors exchange halves of bytes; or bytes are packed, or unpacked.
 *   2. Bytes: 2^rounds vectors are interleaved, so that each lane becomes a lane of the target.
 *   3. Lanes: those are put in the target's order.
 */
#ifndef AXM_MOVE_CPU_KERNELS_CELL_H
#define AXM_MOVE_CPU_KERNELS_CELL_H

#include "move/cpu/kernels/kernels.h"

enum { AXM_CELL_BYTES = 8192, AXM_CELL_LANES = AXM_CELL_BYTES / AXM_LANE };

typedef enum axm_half_step { AXM_SWAP_HALVES, AXM_PACK_HALVES, AXM_UNPACK_HALVES } axm_half_step;

typedef struct axm_cell_pass {
    ptrdiff_t count; /* of lanes; 0 if the pass is left out */
    bool is_whole;   /* the lanes of each vector lie side by side */
    int32_t lanes[AXM_CELL_LANES];
} axm_cell_pass;

struct axm_cell {
    axm_cell_pass halves;
    axm_half_step half_step;
    bool is_signed;
    bool regroups; /* a pair is first shuffled, and interleaved in half lanes */
    uint8_t regrouping[AXM_LINE];

    axm_cell_pass bytes;
    int rounds;
    uint8_t before[AXM_LINE]; /* shuffles on either side of the rounds */
    uint8_t after[AXM_LINE];

    axm_cell_pass lanes;
    ptrdiff_t run_lanes; /* so many at a time are contiguous in the target */
    int32_t runs[AXM_CELL_LANES];
    bool streams;
};

/* One side's lines in the next cell, at base + each offset from `next` to `end`. */
typedef struct axm_lines_ahead {
    const uint8_t *base;
    const int32_t *next;
    const int32_t *end;
    ptrdiff_t rate; /* lines for each 2^AXM_RATE_BITS bytes that are handled */
} axm_lines_ahead;

/*
 * A burst of prefetches stalls the core, and a pause idles the memory. So each step of a cell says
 * how many bytes it has handled, and the same share of the next cell is fetched.
 */
struct axm_lookahead {
    axm_lines_ahead sides[2];
};

enum { AXM_RATE_BITS = 12 };

/* Rounds up, so that like steps fetch alike, and the processor can predict the loop. */
AXM_SPECIALISED void axm_fetch_lines(axm_lines_ahead *lines, ptrdiff_t bytes) {
    const ptrdiff_t due = (bytes * lines->rate + (1 << AXM_RATE_BITS) - 1) >> AXM_RATE_BITS;
    const uint8_t *base = lines->base;
    const int32_t *next = lines->next;
    const int32_t *end = due < lines->end - next ? next + due : lines->end;
    for (; next < end; next++) {
        AXM_PREFETCH(base + *next);
    }
    lines->next = end;
}

AXM_SPECIALISED void axm_fetch_ahead(axm_lookahead *ahead, ptrdiff_t bytes) {
    if (ahead != NULL) {
        axm_fetch_lines(&ahead->sides[0], bytes);
        axm_fetch_lines(&ahead->sides[1], bytes);
    }
}

#endif
