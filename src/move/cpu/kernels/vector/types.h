/* What every tier has, once it has defined `vector` and LANES, the count of its lanes. */
#include <string.h>

#include "move/cpu/kernels/kernels.h"
#include "support/arithmetic.h"

/* The same vector, as elements of each type. */
typedef uint8_t u8s __attribute__((vector_size(sizeof(vector))));
typedef uint16_t u16s __attribute__((vector_size(sizeof(vector))));
typedef uint32_t u32s __attribute__((vector_size(sizeof(vector))));
typedef int32_t i32s __attribute__((vector_size(sizeof(vector))));
typedef float f32s __attribute__((vector_size(sizeof(vector))));
typedef long long unaligned __attribute__((vector_size(sizeof(vector)), aligned(1), may_alias));

AXM_SPECIALISED vector load_vector(const void *source) {
    return (vector) * (const unaligned *)source;
}

AXM_SPECIALISED void store_vector(void *target, vector value) {
    *(unaligned *)target = (unaligned)value;
}

#if LANES == 1
#define load_lanes(lanes) load_vector((lanes)[0])
#define store_lane(target, value, lane) ((void)(lane), store_vector(target, value))
#define transpose_lanes(vectors) (void)(vectors)
#endif
