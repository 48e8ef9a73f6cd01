/* The rules that take the place of timing: each is a few lines in rules.c, with its reason. */
#ifndef AXM_MOVE_CPU_RULES_H
#define AXM_MOVE_CPU_RULES_H

#include "move/cpu/scheduler.h"

/* Decides how a proposal's tiles are ordered, loaded, stored and prefetched. */
void axm_choose_route(axm_proposal *proposal, const axm_scheduler *scheduler);

/* Sets a proposal's `map` and scratch bytes, from its tiling and route. */
void axm_map_scratch(axm_proposal *proposal, const axm_scheduler *scheduler);

/* Roughly how many instructions the whole nest takes, once its scratch is mapped. */
double axm_count_instructions(const axm_proposal *proposal, const axm_scheduler *scheduler);

/* Whether the target is written past the cache, wherever it has runs that are long enough. */
bool axm_streams(const axm_scheduler *scheduler);

/* The same, for rows that must first be made in scratch. */
bool axm_streams_from_strips(const axm_scheduler *scheduler);

/* The bytes of the source in a tile of long rows: `usual`, or fewer. */
int64_t axm_long_tile_bytes(const axm_scheduler *scheduler, int64_t usual);

/* How many of a range's steps have their lines in a cache before one of its sets overflows. */
int64_t axm_steps_before_conflict(const axm_tiling *tiling, const axm_loop_range *range,
                                  axm_operand operand, const axm_cache *cache);

#endif
