/* Finds byte patterns for the shuffle kernel. */
#ifndef AXM_MOVE_CPU_STRATEGIES_PATTERN_H
#define AXM_MOVE_CPU_STRATEGIES_PATTERN_H

#include "move/cpu/candidate.h"

/* The nest's first loops make an item, and the one after them counts items along a row. */
typedef struct axm_pattern_choice {
    int item_loops;
    ptrdiff_t item_scalars; /* padding included */
    uint32_t row_loop_bits;
} axm_pattern_choice;

/*
 * Looks for the cheapest pattern, and keeps it if it costs less than `rival_cost`,
 * in vector operations for each byte. Sizes are those of one scalar.
 */
bool axm_find_pattern(axm_pattern *pattern, axm_pattern_choice *choice, const axm_nest *nest,
                      ptrdiff_t source_size, ptrdiff_t target_size, const uint8_t *pad,
                      double rival_cost);

#endif
