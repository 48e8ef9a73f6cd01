/* A cheaper conversion with the same results. */
#ifndef AXM_MOVE_CPU_FOLDING_H
#define AXM_MOVE_CPU_FOLDING_H

#include "move/cpu/plan.h"

/*
 * From bytes to bytes, all steps together are a rounded straight line through only 256 values. If
 * 16-bit integers give each of them, for every set of parameters, this gives the plan that
 * conversion instead: see `convert_folded` in kernels/kernels.h.
 */
void axm_fold_steps(axm_cpu_plan *cpu);

#endif
