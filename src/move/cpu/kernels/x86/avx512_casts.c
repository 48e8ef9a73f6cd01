#define CASTS axm_avx512_casts

#include "move/cpu/kernels/vector/casts.h"
