/* Lays out the scratch that a tile passes through. */
#ifndef AXM_MOVE_CPU_STAGING_H
#define AXM_MOVE_CPU_STAGING_H

#include "move/cpu/search.h"

/* A row is worth a call of its own if it has so many scalars to convert. */
enum { AXM_LONG_ROW = 32 };

/* Sets a candidate's `staging` and scratch bytes, from its tiling, load and store. */
void axm_stage(axm_candidate *candidate, const axm_search *search);

#endif
