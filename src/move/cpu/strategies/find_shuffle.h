/* Finds byte patterns for the shuffle kernel. */
#ifndef AXM_MOVE_CPU_STRATEGIES_FIND_SHUFFLE_H
#define AXM_MOVE_CPU_STRATEGIES_FIND_SHUFFLE_H

#include "move/cpu/proposal.h"

/* The nest's first loops make an item, and the one after them counts items along a row. */
typedef struct axm_item_loops {
    int item_loops;
    ptrdiff_t item_scalars; /* padding included */
    uint32_t row_loop_bits;
} axm_item_loops;

/*
 * Looks for the cheapest shuffle, and keeps it if it costs less than `rival_cost`,
 * in vector operations for each byte. Sizes are those of one scalar.
 */
bool axm_find_shuffle(axm_shuffle *shuffle, axm_item_loops *choice, const axm_nest *nest,
                      ptrdiff_t source_size, ptrdiff_t target_size, const uint8_t *pad,
                      double rival_cost);

#endif
