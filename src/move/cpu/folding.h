/* A cheaper conversion with the same results. */
#ifndef AXM_MOVE_CPU_FOLDING_H
#define AXM_MOVE_CPU_FOLDING_H

#include "move/cpu/plan.h"

/*
 * Quantising divides, which is slow. But a source of bytes has only 256 values, so one subtraction
 * and one multiplication can be tried on them all. If each comes out the same, for every set of
 * parameters, this gives the plan that conversion instead.
 */
void axm_fold_steps(axm_cpu_plan *cpu);

#endif
