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

    /* On each side: offsets to prefetch, and how many of them for each 1,024 lanes that move. */
    int32_t lines[2][AXM_CELL_LANES];
    ptrdiff_t rates[2];
};

#endif
