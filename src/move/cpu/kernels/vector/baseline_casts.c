/* The casts in the vectors that every processor of the architecture has: SSE2, or NEON. */
#define CASTS axm_baseline_casts

#include "move/cpu/kernels/vector/casts.h"
