/* A cheaper conversion with the same results. */
#ifndef AXM_MOVE_CPU_FOLDING_H
#define AXM_MOVE_CPU_FOLDING_H

#include "move/cpu/plan.h"

/*
 * From bytes to bytes, all steps together are a rounded straight line through only 256 values. It
 * is fitted twice: as (x - mean) * inverse_std, which any converter takes, and for long rows in
 * 16-bit integers, as ((x * factor + term) * factor >> 16) + term. If both give every value, for
 * every set of parameters, the plan gets them in place of its steps.
 */
void axm_fold_steps(axm_cpu_plan *cpu);

#endif
