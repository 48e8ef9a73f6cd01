/*
 * The converter of folded steps (folding.h), included once for each tier. The tier defines, for
 * vectors of 16-bit integers, load_shorts() of bytes, multiply_high(), and narrow_shorts() of two
 * vectors, which saturates.
 */
#include <string.h>

#include "move/cpu/kernels/vector/common.h"

typedef uint16_t shorts __attribute__((vector_size(sizeof(vector))));
enum { SHORTS = sizeof(shorts) / sizeof(uint16_t) };

/* Converts one vector of bytes, from the element `at`. */
AXM_SPECIALISED void convert_vector(axm_conversion types, const shorts *shared, const float *lists,
                                    ptrdiff_t pitch, const uint8_t *source, uint8_t *target,
                                    ptrdiff_t at) {
    vector y[2];
    AXM_UNROLLED
    for (ptrdiff_t i = 0; i < 2; i++) {
        const ptrdiff_t first = at + i * SHORTS;
        shorts terms[AXM_PARAMETER_COUNT];
        AXM_UNROLLED
        for (ptrdiff_t t = 0; t < AXM_PARAMETER_COUNT; t++) {
            terms[t] = shared != NULL
                           ? shared[t]
                           : (shorts)load_vector((const uint8_t *)(lists + t * pitch) + 2 * first);
        }
        const shorts x = (shorts)load_shorts(source + first, types.from == AXM_I8);
        const shorts inner = x * terms[AXM_INNER_FACTOR] + terms[AXM_INNER_TERM];
        y[i] = (vector)((shorts)multiply_high((vector)inner, (vector)terms[AXM_OUTER_FACTOR]) +
                        terms[AXM_OUTER_TERM]);
    }
    store_vector(target + at, narrow_shorts(y, types.to == AXM_I8));
}

/* The last vector overlaps the one before. */
AXM_SPECIALISED void convert_vectors(axm_dtype from, axm_dtype to, const float *parameters,
                                     ptrdiff_t pitch, const uint8_t *source, uint8_t *target,
                                     ptrdiff_t count) {
    const axm_conversion types = {.from = from, .to = to};
    const ptrdiff_t last = count - 2 * SHORTS;
    if (pitch != 0) {
        for (ptrdiff_t at = 0; at < last; at += 2 * SHORTS) {
            convert_vector(types, NULL, parameters, pitch, source, target, at);
        }
        convert_vector(types, NULL, parameters, pitch, source, target, last);
        return;
    }
    shorts shared[AXM_PARAMETER_COUNT];
    for (ptrdiff_t t = 0; t < AXM_PARAMETER_COUNT; t++) {
        shared[t] = (shorts){0} + (uint16_t)axm_load_bits(parameters + t, 16);
    }
    for (ptrdiff_t at = 0; at < count; at += 2 * SHORTS) {
        convert_vector(types, shared, NULL, 0, source, target, axm_min(at, last));
    }
}

/* Less than a vector is converted as one, on the stack. No list has room for less. */
static void convert_folded(const axm_conversion *c, const float *parameters, ptrdiff_t pitch,
                           const uint8_t *source, uint8_t *target, ptrdiff_t count) {
    if (count < 2 * SHORTS) {
        uint8_t from[2 * SHORTS] = {0};
        uint8_t to[2 * SHORTS];
        memcpy(from, source, (size_t)count);
        convert_folded(c, parameters, pitch, from, to, 2 * SHORTS);
        memcpy(target, to, (size_t)count);
    } else if (c->from == AXM_U8 && c->to == AXM_U8) {
        convert_vectors(AXM_U8, AXM_U8, parameters, pitch, source, target, count);
    } else if (c->from == AXM_U8) {
        convert_vectors(AXM_U8, AXM_I8, parameters, pitch, source, target, count);
    } else if (c->to == AXM_U8) {
        convert_vectors(AXM_I8, AXM_U8, parameters, pitch, source, target, count);
    } else {
        convert_vectors(AXM_I8, AXM_I8, parameters, pitch, source, target, count);
    }
}
