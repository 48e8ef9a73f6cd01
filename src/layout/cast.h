/*
 * The conversion of one element, for hosts and CUDA devices. This is the definition: every vector
 * kernel must give these bits. Compile it without contraction into FMA.
 */
#ifndef AXM_LAYOUT_CAST_H
#define AXM_LAYOUT_CAST_H

#include <stddef.h>

#include <axismap/dtype.h>

#include "layout/float_bits.h"

/* The types and the steps of a conversion. `dequantise` and `quantise` are never both set. */
typedef struct axm_conversion {
    axm_dtype from;
    axm_dtype to;
    bool dequantise;
    bool normalise;
    bool quantise;
    bool in_f64; /* else the steps run in f32 */
    /* In f64, a mean and a std for each set of parameters, whose AXM_MEAN holds the set's index. */
    const double *statistics;
} axm_conversion;

/* A conversion's numbers, as places in an array of floats. */
enum { AXM_ZERO_POINT, AXM_SCALE, AXM_MEAN, AXM_INVERSE_STD, AXM_PARAMETER_COUNT };

/* Any value of any integer type. */
typedef struct axm_integer {
    bool negative;
    uint64_t magnitude;
} axm_integer;

AXM_INLINE bool axm_conversion_has_steps(const axm_conversion *conversion) {
    return conversion->dequantise || conversion->normalise || conversion->quantise;
}

AXM_INLINE bool axm_conversion_is_move(const axm_conversion *conversion) {
    return conversion->from == conversion->to && !axm_conversion_has_steps(conversion);
}

AXM_INLINE bool axm_dtype_is_4_bit_integer(axm_dtype dtype) {
    return dtype == AXM_INT4 || dtype == AXM_UINT4;
}

AXM_INLINE bool axm_dtype_is_integer(axm_dtype dtype) {
    return (dtype >= AXM_I8 && dtype <= AXM_U64) || axm_dtype_is_4_bit_integer(dtype);
}

AXM_INLINE bool axm_dtype_is_castable(axm_dtype dtype) {
    return (dtype >= AXM_I8 && dtype <= AXM_F64) || axm_dtype_is_4_bit_integer(dtype);
}

AXM_INLINE bool axm_integer_is_signed(axm_dtype dtype) {
    return dtype <= AXM_U64 ? (dtype - AXM_I8) % 2 == 0 : dtype == AXM_INT4;
}

/* For castable types. */
AXM_INLINE int axm_castable_width(axm_dtype dtype) {
    if (axm_dtype_is_4_bit_integer(dtype)) {
        return 4;
    }
    if (axm_dtype_is_integer(dtype)) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a shift of 0 to 3 */
        return 8 << (dtype - AXM_I8) / 2;
    }
    return dtype < AXM_F32 ? 16 : 32 << (dtype - AXM_F32);
}

/* Here a 4-bit element has a byte to itself. */
AXM_INLINE uint64_t axm_load_bits(const void *element, int width) {
    uint16_t half = 0;
    uint32_t word = 0;
    uint64_t bits = 0;
    switch (width) {
    case 4:
        return *(const uint8_t *)element & 0x0FU;
    case 8:
        return *(const uint8_t *)element;
    case 16:
        memcpy(&half, element, sizeof half);
        return half;
    case 32:
        memcpy(&word, element, sizeof word);
        return word;
    default:
        memcpy(&bits, element, sizeof bits);
        return bits;
    }
}

AXM_INLINE void axm_store_bits(void *element, int width, uint64_t bits) {
    const uint16_t half = (uint16_t)bits;
    const uint32_t word = (uint32_t)bits;
    switch (width) {
    case 4:
        *(uint8_t *)element = (uint8_t)(bits & 0x0F);
        break;
    case 8:
        *(uint8_t *)element = (uint8_t)bits;
        break;
    case 16:
        memcpy(element, &half, sizeof half);
        break;
    case 32:
        memcpy(element, &word, sizeof word);
        break;
    default:
        memcpy(element, &bits, sizeof bits);
    }
}

AXM_INLINE axm_integer axm_integer_from_bits(axm_dtype dtype, uint64_t bits) {
    const int width = axm_castable_width(dtype);
    const bool negative = axm_integer_is_signed(dtype) && bits >> (width - 1) != 0;
    const axm_integer value = {negative, negative ? (0 - bits) & UINT64_MAX >> (64 - width) : bits};
    return value;
}

/* The largest magnitude that an integer type holds on one side of zero. */
AXM_INLINE uint64_t axm_integer_limit(axm_dtype dtype, bool negative) {
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a width is 4 to 64 */
    const uint64_t all = UINT64_MAX >> (64 - axm_castable_width(dtype));
    if (axm_integer_is_signed(dtype)) {
        return all / 2 + (negative ? 1 : 0);
    }
    return negative ? 0 : all;
}

/* Rounds half to even. NaN gives 0, and anything past 64 bits the largest magnitude. */
AXM_INLINE axm_integer axm_integer_from_double(double value) {
    const double size = value < 0 ? -value : value;
    axm_integer result = {value < 0, 0};
    if (size >= 18446744073709551616.0) {
        result.magnitude = UINT64_MAX;
    } else if (size > 0) {
        const uint64_t whole = (uint64_t)size;
        const double fraction = size - (double)whole;
        result.magnitude = whole + (fraction > 0.5 || (fraction == 0.5 && whole % 2 != 0) ? 1 : 0);
    }
    return result;
}

/* Saturates. */
AXM_INLINE uint64_t axm_integer_to_bits(axm_dtype dtype, axm_integer value) {
    const uint64_t limit = axm_integer_limit(dtype, value.negative);
    const uint64_t magnitude = value.magnitude < limit ? value.magnitude : limit;
    return value.negative ? 0 - magnitude : magnitude;
}

AXM_INLINE uint64_t axm_cast_from_f32(axm_dtype to, uint32_t bits) {
    switch (to) {
    case AXM_F16:
        return axm_f32_to_f16(bits);
    case AXM_BF16:
        return axm_f32_to_bf16(bits);
    case AXM_F32:
        return bits;
    case AXM_F64:
        return axm_f32_to_f64(bits);
    default:
        return axm_integer_to_bits(to, axm_integer_from_double((double)axm_f32_value(bits)));
    }
}

AXM_INLINE uint64_t axm_cast_from_f64(axm_dtype to, uint64_t bits) {
    switch (to) {
    case AXM_F16:
    case AXM_BF16:
        return axm_cast_from_f32(to, axm_f64_to_odd_f32(bits));
    case AXM_F32:
        return axm_f64_to_f32(bits);
    case AXM_F64:
        return bits;
    default:
        return axm_integer_to_bits(to, axm_integer_from_double(axm_f64_value(bits)));
    }
}

AXM_INLINE uint64_t axm_cast_from_integer(axm_dtype to, axm_integer value) {
    if (axm_dtype_is_integer(to)) {
        return axm_integer_to_bits(to, value);
    }
    uint64_t magnitude = value.magnitude;
    /* A double drops a large integer's low bits; keep a trace of them for the real rounding. */
    if (to != AXM_F64 && magnitude >> 53 != 0 && (magnitude & 0x7FF) != 0) {
        magnitude = (magnitude & ~UINT64_C(0x7FF)) | 0x800;
    }
    return axm_cast_from_f64(to,
                             axm_f64_bits(value.negative ? -(double)magnitude : (double)magnitude));
}

/* A plain cast, from bits to bits. Only the low bits of the result count. */
AXM_INLINE uint64_t axm_cast(axm_dtype from, axm_dtype to, uint64_t bits) {
    switch (from) {
    case AXM_F16:
        return axm_cast_from_f32(to, axm_f16_to_f32((uint16_t)bits));
    case AXM_BF16:
        return axm_cast_from_f32(to, (uint32_t)bits << 16);
    case AXM_F32:
        return axm_cast_from_f32(to, (uint32_t)bits);
    case AXM_F64:
        return axm_cast_from_f64(to, bits);
    default:
        return axm_cast_from_integer(to, axm_integer_from_bits(from, bits));
    }
}

/* From 2^23 up, an f32 has no fraction. Each assignment rounds, even where registers are wider. */
AXM_INLINE float axm_round_half_even(float value) {
    const float shift = value < 0 ? -8388608.0F : 8388608.0F;
    if (!(value > -8388608.0F && value < 8388608.0F)) {
        return value;
    }
    const float shifted = value + shift;
    return shifted - shift;
}

/* The steps, on an f32. Any NaN comes out as the same one. */
AXM_INLINE uint32_t axm_apply_steps(const axm_conversion *conversion, const float *parameters,
                                    float x) {
    if (conversion->dequantise) {
        x = x - parameters[AXM_ZERO_POINT];
        x = x * parameters[AXM_SCALE];
    }
    if (conversion->normalise) {
        x = x - parameters[AXM_MEAN];
        x = x * parameters[AXM_INVERSE_STD];
    }
    if (conversion->quantise) {
        x = axm_f32_is_nan(axm_f32_bits(x)) ? 0.0F : x / parameters[AXM_SCALE];
        x = axm_round_half_even(x) + parameters[AXM_ZERO_POINT];
    }
    return axm_f32_is_nan(axm_f32_bits(x)) ? AXM_F32_QUIET_NAN : axm_f32_bits(x);
}

/* The same in f64, where it divides by the std. Parameter p is parameters[p * pitch]. */
AXM_INLINE double axm_apply_steps_in_f64(const axm_conversion *conversion, const float *parameters,
                                         ptrdiff_t pitch, double x) {
    if (conversion->dequantise) {
        x = x - (double)parameters[AXM_ZERO_POINT * pitch];
        x = x * (double)parameters[AXM_SCALE * pitch];
    }
    if (conversion->normalise) {
        const size_t set = axm_f32_bits(parameters[AXM_MEAN * pitch]);
        x = x - conversion->statistics[2 * set];
        x = x / conversion->statistics[2 * set + 1];
    }
    if (conversion->quantise) {
        x = x != x ? 0 : x / (double)parameters[AXM_SCALE * pitch];
        const double shift = x < 0 ? -0x1p52 : 0x1p52;
        const double shifted = x + shift;
        x = x > -0x1p52 && x < 0x1p52 ? shifted - shift : x;
        x = x + (double)parameters[AXM_ZERO_POINT * pitch];
    }
    return x != x ? axm_f64_value(UINT64_C(0x7FF8) << 48) : x;
}

/* From bits to bits. `parameters` holds AXM_PARAMETER_COUNT numbers. */
AXM_INLINE uint64_t axm_convert_bits(const axm_conversion *conversion, const float *parameters,
                                     uint64_t bits) {
    if (!axm_conversion_has_steps(conversion)) {
        return axm_cast(conversion->from, conversion->to, bits);
    }
    if (conversion->in_f64) {
        const double x = axm_f64_value(axm_cast(conversion->from, AXM_F64, bits));
        return axm_cast_from_f64(
            conversion->to, axm_f64_bits(axm_apply_steps_in_f64(conversion, parameters, 1, x)));
    }
    const float x = axm_f32_value((uint32_t)axm_cast(conversion->from, AXM_F32, bits));
    return axm_cast_from_f32(conversion->to, axm_apply_steps(conversion, parameters, x));
}

AXM_INLINE void axm_convert_element(const axm_conversion *conversion, const float *parameters,
                                    const void *source, void *target) {
    const uint64_t bits = axm_load_bits(source, axm_castable_width(conversion->from));
    axm_store_bits(target, axm_castable_width(conversion->to),
                   axm_convert_bits(conversion, parameters, bits));
}

#endif
