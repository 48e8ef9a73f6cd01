/* What planning knows of a processor. Tests and benchmarks may make one up. */
#ifndef AXM_MOVE_CPU_MACHINE_H
#define AXM_MOVE_CPU_MACHINE_H

#include "move/cpu/kernels/kernels.h"

typedef struct axm_cache {
    int64_t bytes;
    int ways;
} axm_cache;

typedef struct axm_caches {
    axm_cache l1; /* for data */
    axm_cache l2;
    axm_cache l3;
} axm_caches;

typedef struct axm_machine {
    axm_caches caches;
    int64_t prefetch_above; /* bytes, of both tensors together */
    int64_t stream_above;
    axm_kernels kernels;
} axm_machine;

/* This processor under a cap. A cache that it does not report gets a common size. */
void axm_machine_detect(axm_machine *machine, axm_isa max_isa);

/* Sets the limits that follow from the caches too. */
void axm_machine_set_caches(axm_machine *machine, axm_caches caches);

#endif
