/*
 * Plain casts, as one template over pairs of C types. It gives the bits of layout/cast.h, in loops
 * without branches, which the compiler turns into the vectors of the tier that includes it. The
 * function for a pair has a name such as cast_int8_t_to_float. f16 and bf16 go by way of f32: see
 * convert.h. The includer defines CASTS, the name of its table. One that defines NARROWS_BY_HAND
 * has a store_low_parts() that is faster than the compiler's way from 64 bits to fewer, and a
 * round_to_int32() for doubles.
 */
#include "move/cpu/kernels/kernels.h"
#include "support/arithmetic.h"

/* Adding 1.5 * 2^23, or 1.5 * 2^52, leaves no fraction, and the whole number in the low bits. */
AXM_SPECIALISED uint32_t round_float(float x) {
    return axm_f32_bits(x + 0x1.8p23F) - axm_f32_bits(0x1.8p23F);
}

AXM_SPECIALISED uint64_t round_double(double x) {
    return axm_f64_bits(x + 0x1.8p52) - axm_f64_bits(0x1.8p52);
}

/* Keeps the bits above `dropped`, and sets the lowest of them if any that it drops was set. */
AXM_SPECIALISED uint64_t round_to_odd(uint64_t bits, uint64_t dropped) {
    return (bits | ((bits & dropped) + dropped)) & ~dropped;
}

/* NOLINTBEGIN(bugprone-*,misc-redundant-expression): some pairs of types make a test trivial */
#define IS_SIGNED(T) ((T)-1 < 1)
#define IS_WIDE_INTEGER(T) ((T)0.5 == 0 && sizeof(T) == 8)
#define MOST(T) (UINT64_MAX >> (64 - 8 * sizeof(T) + IS_SIGNED(T)))
#define LEAST(T) (IS_SIGNED(T) ? -1 - (double)MOST(T) : 0)

/* Not 0 unless `value` is from 0 to `most`, or if signed from -most - 1. `most` is all ones. */
#define BEYOND(value, most, is_signed)                                                             \
    ((is_signed) ? ((value) + (most) + 1) & ~(2 * (most) + 1) : (value) & ~(most))

/*
 * The ways from `x` to `y`. Clamping is slow for wide types, so a chunk is first done without it.
 * If that sets `beyond` it is done again with `clamps`, and if that does too, it is left to the
 * caller.
 */

#define SATURATE(FROM, TO)                                                                         \
    const FROM most = (FROM)(MOST(TO) < MOST(FROM) ? MOST(TO) : MOST(FROM));                       \
    const bool both_signed = IS_SIGNED(FROM) && IS_SIGNED(TO);                                     \
    if (clamps || sizeof(FROM) < 8) {                                                              \
        x = x > (FROM)(both_signed ? -most - 1 : 0) ? x : (FROM)(both_signed ? -most - 1 : 0);     \
        x = x < most ? x : most;                                                                   \
    } else {                                                                                       \
        beyond |= BEYOND((uint64_t)x, (uint64_t)most, both_signed);                                \
    }                                                                                              \
    whole[i] = (uint64_t)x;                                                                        \
    y = (TO)x

#define ROUND(FROM, TO)                                                                            \
    double wide = (double)x;                                                                       \
    if (clamps) {                                                                                  \
        wide = x == x ? wide : 0;                                                                  \
        wide = wide > LEAST(TO) ? wide : LEAST(TO);                                                \
        wide = wide < (double)MOST(TO) ? wide : (double)MOST(TO);                                  \
    }                                                                                              \
    if (sizeof(FROM) == 4 && !clamps) {                                                            \
        narrow_beyond |=                                                                           \
            BEYOND(round_float((float)x), (uint32_t)MOST(TO) & (UINT32_MAX >> 11), IS_SIGNED(TO)); \
        y = (TO)(int32_t)round_float((float)x);                                                    \
    } else {                                                                                       \
        beyond |= BEYOND(round_double(wide), MOST(TO) & (UINT64_MAX >> 14), IS_SIGNED(TO));        \
        whole[i] = round_double(wide);                                                             \
        y = (TO)round_double(wide);                                                                \
    }

/* Where no vector converts 64-bit integers, small ones go the way of round_double(), backwards. */
#if defined(__AVX512DQ__) || defined(__aarch64__)
enum { CONVERTS_WIDE_INTEGERS = true };
#else
enum { CONVERTS_WIDE_INTEGERS = false };
#endif
#define AS_FLOAT(FROM, TO)                                                                         \
    (IS_WIDE_INTEGER(FROM) && !CONVERTS_WIDE_INTEGERS && !clamps                                   \
         ? (beyond |= BEYOND((uint64_t)x, UINT64_MAX >> 14, IS_SIGNED(FROM)),                      \
            (TO)(axm_f64_value((uint64_t)x + axm_f64_bits(0x1.8p52)) - 0x1.8p52))                  \
         : (TO)x)

/* C rounds once, and the processors that have tiers keep a NaN's sign and leading payload. */
#define CONVERT(FROM, TO) y = AS_FLOAT(FROM, TO)

/* To an f32 of 14 bits, from which rounding on to 16-bit floats gives what rounding once would. */
typedef float odd_float;
#define ROUND_TO_ODD(FROM, TO)                                                                     \
    beyond |= IS_WIDE_INTEGER(FROM) && (clamps || CONVERTS_WIDE_INTEGERS)                          \
                  ? BEYOND((uint64_t)x, UINT64_MAX >> 11, IS_SIGNED(FROM))                         \
                  : 0;                                                                             \
    y = (float)axm_f64_value(                                                                      \
        round_to_odd(axm_f64_bits(AS_FLOAT(FROM, double)), (UINT64_C(1) << 39) - 1))

#if !defined(NARROWS_BY_HAND)
#define NARROWS_BY_HAND false
#define store_low_parts(target, whole, size) (void)(whole)
#define round_to_int32(source, target) false
#endif

#define DEFINE_CAST(FROM, TO, WAY)                                                                 \
    AXM_SPECIALISED bool chunk_##FROM##_to_##TO(const uint8_t *restrict source,                    \
                                                uint8_t *restrict target, bool clamps) {           \
        uint64_t beyond = 0;                                                                       \
        uint32_t narrow_beyond = 0;                                                                \
        const bool by_hand =                                                                       \
            NARROWS_BY_HAND && sizeof(FROM) == 8 && sizeof(TO) < 8 && (TO)0.5 == 0;                \
        uint64_t whole[AXM_CHUNK];                                                                 \
        if (by_hand && !clamps && (FROM)0.5 != 0 && sizeof(TO) == 4 && IS_SIGNED(TO)) {            \
            return round_to_int32(source, target);                                                 \
        }                                                                                          \
        for (size_t i = 0; i < AXM_CHUNK; i++) {                                                   \
            FROM x;                                                                                \
            TO y;                                                                                  \
            memcpy(&x, source + i * sizeof x, sizeof x);                                           \
            WAY(FROM, TO);                                                                         \
            if (!by_hand) {                                                                        \
                memcpy(target + i * sizeof y, &y, sizeof y);                                       \
            }                                                                                      \
        }                                                                                          \
        if (by_hand) {                                                                             \
            store_low_parts(target, whole, sizeof(TO));                                            \
        }                                                                                          \
        return (beyond | narrow_beyond) == 0;                                                      \
    }                                                                                              \
    static bool cast_##FROM##_to_##TO(const uint8_t *source, uint8_t *target, ptrdiff_t chunks) {  \
        while (chunks > 0 && (chunk_##FROM##_to_##TO(source, target, false) ||                     \
                              chunk_##FROM##_to_##TO(source, target, true))) {                     \
            source += AXM_CHUNK * sizeof(FROM);                                                    \
            target += AXM_CHUNK * sizeof(TO);                                                      \
            chunks--;                                                                              \
        }                                                                                          \
        return chunks == 0;                                                                        \
    }

#define DEFINE_CASTS_FROM(FROM, TO_INTEGER)                                                        \
    DEFINE_CAST(FROM, int8_t, TO_INTEGER)                                                          \
    DEFINE_CAST(FROM, uint8_t, TO_INTEGER)                                                         \
    DEFINE_CAST(FROM, int16_t, TO_INTEGER)                                                         \
    DEFINE_CAST(FROM, uint16_t, TO_INTEGER)                                                        \
    DEFINE_CAST(FROM, int32_t, TO_INTEGER)                                                         \
    DEFINE_CAST(FROM, uint32_t, TO_INTEGER)                                                        \
    DEFINE_CAST(FROM, int64_t, TO_INTEGER)                                                         \
    DEFINE_CAST(FROM, uint64_t, TO_INTEGER)                                                        \
    DEFINE_CAST(FROM, odd_float, ROUND_TO_ODD)                                                     \
    DEFINE_CAST(FROM, float, CONVERT)                                                              \
    DEFINE_CAST(FROM, double, CONVERT)

DEFINE_CASTS_FROM(int8_t, SATURATE)
DEFINE_CASTS_FROM(uint8_t, SATURATE)
DEFINE_CASTS_FROM(int16_t, SATURATE)
DEFINE_CASTS_FROM(uint16_t, SATURATE)
DEFINE_CASTS_FROM(int32_t, SATURATE)
DEFINE_CASTS_FROM(uint32_t, SATURATE)
DEFINE_CASTS_FROM(int64_t, SATURATE)
DEFINE_CASTS_FROM(uint64_t, SATURATE)
DEFINE_CASTS_FROM(float, ROUND)
DEFINE_CASTS_FROM(double, ROUND)
/* NOLINTEND(bugprone-*,misc-redundant-expression) */

#define CASTS_FROM(FROM)                                                                           \
    {                                                                                              \
        [AXM_I8] = cast_##FROM##_to_int8_t, [AXM_U8] = cast_##FROM##_to_uint8_t,                   \
        [AXM_I16] = cast_##FROM##_to_int16_t, [AXM_U16] = cast_##FROM##_to_uint16_t,               \
        [AXM_I32] = cast_##FROM##_to_int32_t, [AXM_U32] = cast_##FROM##_to_uint32_t,               \
        [AXM_I64] = cast_##FROM##_to_int64_t, [AXM_U64] = cast_##FROM##_to_uint64_t,               \
        [AXM_F16] = cast_##FROM##_to_odd_float, [AXM_BF16] = cast_##FROM##_to_odd_float,           \
        [AXM_F32] = cast_##FROM##_to_float, [AXM_F64] = cast_##FROM##_to_double                    \
    }

const axm_cast_table CASTS = {[AXM_I8] = CASTS_FROM(int8_t),   [AXM_U8] = CASTS_FROM(uint8_t),
                              [AXM_I16] = CASTS_FROM(int16_t), [AXM_U16] = CASTS_FROM(uint16_t),
                              [AXM_I32] = CASTS_FROM(int32_t), [AXM_U32] = CASTS_FROM(uint32_t),
                              [AXM_I64] = CASTS_FROM(int64_t), [AXM_U64] = CASTS_FROM(uint64_t),
                              [AXM_F32] = CASTS_FROM(float),   [AXM_F64] = CASTS_FROM(double)};
