/*
 * Conversions between floating types, for hosts and CUDA devices. NaNs are handled as bits, since
 * processors disagree about them: each keeps its sign and leading payload.
 */
#ifndef AXM_LAYOUT_FLOAT_BITS_H
#define AXM_LAYOUT_FLOAT_BITS_H

#include <string.h>

#include <axismap/indexer.h>

#define AXM_F32_SIGN 0x80000000U
#define AXM_F32_INFINITY 0x7F800000U
#define AXM_F32_QUIET_NAN 0x7FC00000U

AXM_INLINE uint32_t axm_f32_bits(float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

AXM_INLINE float axm_f32_value(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

AXM_INLINE uint64_t axm_f64_bits(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

AXM_INLINE double axm_f64_value(uint64_t bits) {
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

AXM_INLINE bool axm_f32_is_nan(uint32_t bits) {
    return (bits & ~AXM_F32_SIGN) > AXM_F32_INFINITY;
}

AXM_INLINE bool axm_f64_is_nan(uint64_t bits) {
    return bits << 1 > UINT64_C(0x7FF) << 53;
}

/* value / 2^shift, rounded half to even. */
AXM_INLINE uint32_t axm_shift_rounding(uint32_t value, uint32_t shift) {
    return (value + (1U << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

AXM_INLINE uint32_t axm_f16_to_f32(uint16_t bits) {
    const uint32_t sign = (uint32_t)(bits & 0x8000) << 16;
    const uint32_t magnitude = bits & 0x7FFFU;
    if (magnitude >= 0x7C00) {
        return sign | magnitude << 13 | (magnitude > 0x7C00 ? AXM_F32_QUIET_NAN : AXM_F32_INFINITY);
    }
    if (magnitude < 0x0400) {
        return sign | axm_f32_bits((float)magnitude / (float)(1 << 24));
    }
    return sign | ((magnitude << 13) + ((127 - 15) << 23));
}

AXM_INLINE uint16_t axm_f32_to_f16(uint32_t bits) {
    const uint32_t sign = bits >> 16 & 0x8000;
    const uint32_t magnitude = bits & ~AXM_F32_SIGN;
    const uint32_t exponent = magnitude >> 23;
    uint32_t result = 0;
    if (axm_f32_is_nan(bits)) {
        result = 0x7E00 | (magnitude >> 13 & 0x03FF);
    } else if (exponent >= 127 + 16) {
        result = 0x7C00;
    } else if (exponent >= 127 - 14) {
        result = axm_shift_rounding(magnitude - ((127 - 15) << 23), 13);
    } else if (exponent >= 127 - 25) {
        result = axm_shift_rounding((magnitude & 0x7FFFFF) | 0x800000, 126 - exponent);
    }
    return (uint16_t)(sign | result);
}

AXM_INLINE uint16_t axm_f32_to_bf16(uint32_t bits) {
    return (uint16_t)(axm_f32_is_nan(bits) ? bits >> 16 | 0x40 : axm_shift_rounding(bits, 16));
}

AXM_INLINE uint64_t axm_f32_to_f64(uint32_t bits) {
    if (axm_f32_is_nan(bits)) {
        return (uint64_t)(bits >> 31) << 63 | UINT64_C(0x7FF8) << 48 |
               (uint64_t)(bits & 0x7FFFFF) << 29;
    }
    return axm_f64_bits((double)axm_f32_value(bits));
}

AXM_INLINE uint32_t axm_f64_to_f32(uint64_t bits) {
    if (axm_f64_is_nan(bits)) {
        return (uint32_t)(bits >> 63) << 31 | AXM_F32_QUIET_NAN | (uint32_t)(bits >> 29 & 0x7FFFFF);
    }
    return axm_f32_bits((float)axm_f64_value(bits));
}

/* Rounds to odd, so that rounding on to 16 bits gives what rounding once would. */
AXM_INLINE uint32_t axm_f64_to_odd_f32(uint64_t bits) {
    const uint32_t nearest = axm_f64_to_f32(bits);
    const uint64_t back = axm_f32_to_f64(nearest);
    if (back == bits || axm_f64_is_nan(bits)) {
        return nearest;
    }
    return (back > bits ? nearest - 1 : nearest) | 1;
}

#endif
