#ifndef AXM_MOVE_CPU_KERNELS_X86_CPU_H
#define AXM_MOVE_CPU_KERNELS_X86_CPU_H

#include "move/cpu/machine.h"

/* The highest tier that both the processor and the operating system support. */
axm_isa axm_x86_best_isa(void);

/* Overwrites what the processor reports. */
void axm_x86_read_caches(axm_caches *caches);

#endif
