/* The memory that a tile touches on one side, which is much the same for every tile. */
#ifndef AXM_MOVE_CPU_FOOTPRINT_H
#define AXM_MOVE_CPU_FOOTPRINT_H

#include "move/cpu/machine.h"
#include "move/cpu/proposal.h"

/* Whether the processor's own prefetcher can follow a tile on one side. */
bool axm_has_few_long_runs(const axm_tiling *tiling, axm_operand operand);

/*
 * Lists an offset in each line of a tile of so many columns, and returns their count. They are only
 * hints, so the list ends where `room` does.
 */
ptrdiff_t axm_list_lines(int32_t *offsets, ptrdiff_t room, const axm_tiling *tiling,
                         int64_t columns, axm_operand operand);

/* No element of a tile of so many columns ends further than this from its start, in the source. */
int64_t axm_source_reach(const axm_tiling *tiling, int64_t columns);

/* How many of a range's steps have their lines in a cache before one of its sets overflows. */
int64_t axm_steps_before_conflict(const axm_tiling *tiling, const axm_loop_range *range,
                                  axm_operand operand, const axm_cache *cache);

#endif
