/* Lays out the scratch that a tile passes through. */
#ifndef AXM_MOVE_CPU_SCRATCH_MAP_H
#define AXM_MOVE_CPU_SCRATCH_MAP_H

#include "move/cpu/scheduler.h"

/* A row is worth a call of its own if it has so many scalars to convert. */
enum { AXM_LONG_ROW = 32 };

/* Sets a proposal's `map` and scratch bytes, from its tiling, load and store. */
void axm_map_scratch(axm_proposal *proposal, const axm_scheduler *scheduler);

#endif
