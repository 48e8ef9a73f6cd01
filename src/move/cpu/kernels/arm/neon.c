/* One lane, on little-endian AArch64, where NEON is always there. Plain stores stream by
 * themselves. */
#include <arm_neon.h>

#include "move/cpu/kernels/kernels.h"

#define TIER AXM_ISA_NEON
#define CASTS axm_baseline_casts
enum { LANES = 1, REACH = AXM_LANE };
typedef uint8x16_t vector;
typedef float32x4_t floats;
typedef int32x4_t integers;
typedef uint32x4_t words;

AXM_SPECIALISED vector load_vector(const void *source) {
    return vld1q_u8(source);
}

AXM_SPECIALISED vector load_lanes(const uint8_t *const *lanes) {
    return load_vector(lanes[0]);
}

AXM_SPECIALISED void store_vector(void *target, vector value) {
    vst1q_u8(target, value);
}

AXM_SPECIALISED void store_lane(void *target, vector value, int lane) {
    (void)lane;
    store_vector(target, value);
}

AXM_SPECIALISED vector interleave_low(vector a, vector b, int size) {
    switch (size) {
    case 1:
        return vzip1q_u8(a, b);
    case 2:
        return (vector)vzip1q_u16((uint16x8_t)a, (uint16x8_t)b);
    case 4:
        return (vector)vzip1q_u32((uint32x4_t)a, (uint32x4_t)b);
    default:
        return (vector)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b);
    }
}

AXM_SPECIALISED vector interleave_high(vector a, vector b, int size) {
    switch (size) {
    case 1:
        return vzip2q_u8(a, b);
    case 2:
        return (vector)vzip2q_u16((uint16x8_t)a, (uint16x8_t)b);
    case 4:
        return (vector)vzip2q_u32((uint32x4_t)a, (uint32x4_t)b);
    default:
        return (vector)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b);
    }
}

#define stream_vector store_vector
#define permute_bytes pick_bytes

AXM_SPECIALISED vector blend_bytes(vector a, vector b, vector mask, int piece) {
    (void)piece;
    return vbslq_u8(mask, b, a);
}

AXM_SPECIALISED void transpose_lanes(vector *v) {
    (void)v;
}

AXM_SPECIALISED vector pick_bytes(vector bytes, vector indices) {
    return vqtbl1q_u8(bytes, indices);
}

AXM_SPECIALISED integers widen_8(const void *source, bool is_signed) {
    const uint8x8_t bytes = vcreate_u8(axm_load_bits(source, 32));
    return vmovl_s16(
        vget_low_s16(is_signed ? vmovl_s8((int8x8_t)bytes) : (int16x8_t)vmovl_u8(bytes)));
}

AXM_SPECIALISED integers widen_16(const void *source, bool is_signed) {
    const uint8x8_t halves = vld1_u8(source);
    return is_signed ? vmovl_s16((int16x4_t)halves) : (integers)vmovl_u16((uint16x4_t)halves);
}

AXM_SPECIALISED void narrow_8(void *target, const integers *v, bool is_signed) {
    const int16x8_t low = vqmovn_high_s32(vqmovn_s32(v[0]), v[1]);
    const int16x8_t high = vqmovn_high_s32(vqmovn_s32(v[2]), v[3]);
    store_vector(target, is_signed ? (vector)vqmovn_high_s16(vqmovn_s16(low), high)
                                   : vqmovun_high_s16(vqmovun_s16(low), high));
}

AXM_SPECIALISED vector load_shorts(const void *source, bool is_signed) {
    const uint8x8_t bytes = vld1_u8(source);
    return is_signed ? (vector)vmovl_s8((int8x8_t)bytes) : (vector)vmovl_u8(bytes);
}

AXM_SPECIALISED vector multiply_high(vector a, vector b) {
    const int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return (vector)vuzp2q_s16((int16x8_t)low,
                              (int16x8_t)vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}

AXM_SPECIALISED vector narrow_shorts(const vector *v, bool is_signed) {
    return is_signed ? (vector)vqmovn_high_s16(vqmovn_s16((int16x8_t)v[0]), (int16x8_t)v[1])
                     : vqmovun_high_s16(vqmovun_s16((int16x8_t)v[0]), (int16x8_t)v[1]);
}

AXM_SPECIALISED void narrow_16(void *target, const integers *v) {
    store_vector(target, (vector)vqmovn_high_s32(vqmovn_s32(v[0]), v[1]));
}

AXM_SPECIALISED floats load_f16(const uint8_t *source) {
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(source)));
}

AXM_SPECIALISED void store_f16(uint8_t *target, floats value) {
    vst1_u8(target, vreinterpret_u8_f16(vcvt_f16_f32(value)));
}

AXM_SPECIALISED floats load_f64(const uint8_t *source) {
    return vcvt_high_f32_f64(vcvt_f32_f64((float64x2_t)load_vector(source)),
                             (float64x2_t)load_vector(source + 16));
}

AXM_SPECIALISED void store_f64(uint8_t *target, floats value) {
    store_vector(target, (vector)vcvt_f64_f32(vget_low_f32(value)));
    store_vector(target + 16, (vector)vcvt_high_f64_f32(value));
}

AXM_SPECIALISED floats round_half_even(floats value) {
    return vrndnq_f32(value);
}

AXM_SPECIALISED words number_mask(floats value) {
    return vceqq_f32(value, value);
}

AXM_SPECIALISED integers round_to_integers(floats value) {
    return vcvtnq_s32_f32(value);
}

AXM_SPECIALISED floats at_least(floats value, floats low) {
    return vmaxq_f32(value, low);
}

AXM_SPECIALISED floats at_most(floats value, floats high) {
    return vminq_f32(value, high);
}

#include "move/cpu/kernels/vector/convert.h"
#include "move/cpu/kernels/vector/folded.h"
#include "move/cpu/kernels/vector/moves.h"

void axm_kernels_use_neon(axm_kernels *kernels) {
    use_moves(kernels);
    kernels->converter = choose_converter;
    kernels->convert_folded = convert_folded;
}
