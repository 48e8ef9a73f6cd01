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
    int64_t large_above;  /* two tensors of more bytes than this do not stay in the cache */
    bool scatters_slowly; /* its memory wants streamed lines in runs of a few KB */
    axm_kernels kernels;
} axm_machine;

/* This processor under a cap. A cache that it does not report gets a common size. */
void axm_machine_detect(axm_machine *machine, axm_isa max_isa);

/* Sets `large_above` too. */
void axm_machine_set_caches(axm_machine *machine, axm_caches caches);

#endif
