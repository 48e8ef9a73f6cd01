/* One lane, on little-endian AArch64, which always has NEON. Plain stores stream by themselves. */
#include <arm_neon.h>

#define TIER AXM_ISA_NEON
#define CASTS axm_baseline_casts
#define LANES 1
#define REACH AXM_LANE
#define pick_bytes vqtbl1q_u8
#define permute_bytes vqtbl1q_u8
#define round_half_even vrndnq_f32
#define round_to_integers vcvtnq_s32_f32
#define at_least vmaxq_f32
#define at_most vminq_f32
typedef uint8x16_t vector;

#include "move/cpu/kernels/vector/types.h"

AXM_SPECIALISED void stream_vector(void *target, vector value) {
    store_vector(target, value);
}

#define ZIP(bits, T) (vector)(high ? vzip2q_u##bits((T)a, (T)b) : vzip1q_u##bits((T)a, (T)b))

AXM_SPECIALISED vector zip(vector a, vector b, int size, bool high) {
    return size == 1   ? ZIP(8, vector)
           : size == 2 ? ZIP(16, uint16x8_t)
           : size == 4 ? ZIP(32, uint32x4_t)
                       : ZIP(64, uint64x2_t);
}

AXM_SPECIALISED vector blend_bytes(vector a, vector b, vector mask, int piece) {
    (void)piece;
    return vbslq_u8(mask, b, a);
}

AXM_SPECIALISED i32s widen_8(const void *source, bool is_signed) {
    const uint8x8_t bytes = vcreate_u8(axm_load_bits(source, 32));
    return vmovl_s16(
        vget_low_s16(is_signed ? vmovl_s8((int8x8_t)bytes) : (int16x8_t)vmovl_u8(bytes)));
}

AXM_SPECIALISED i32s widen_16(const void *source, bool is_signed) {
    const uint8x8_t halves = vld1_u8(source);
    return is_signed ? (i32s)vmovl_s16((int16x4_t)halves) : (i32s)vmovl_u16((uint16x4_t)halves);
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

AXM_SPECIALISED vector narrow_shorts(vector a, vector b, bool is_signed) {
    return is_signed ? (vector)vqmovn_high_s16(vqmovn_s16((int16x8_t)a), (int16x8_t)b)
                     : vqmovun_high_s16(vqmovun_s16((int16x8_t)a), (int16x8_t)b);
}

AXM_SPECIALISED vector narrow_integers(i32s a, i32s b) {
    return (vector)vqmovn_high_s32(vqmovn_s32(a), b);
}

AXM_SPECIALISED void narrow_8(void *target, const i32s *v, bool is_signed) {
    store_vector(
        target, narrow_shorts(narrow_integers(v[0], v[1]), narrow_integers(v[2], v[3]), is_signed));
}

AXM_SPECIALISED f32s load_f16(const uint8_t *source) {
    return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(source)));
}

AXM_SPECIALISED void store_f16(uint8_t *target, f32s value) {
    vst1_u8(target, vreinterpret_u8_f16(vcvt_f16_f32(value)));
}

AXM_SPECIALISED u32s number_mask(f32s value) {
    return vceqq_f32(value, value);
}

#include "move/cpu/kernels/vector/tier.h"

void axm_kernels_use_neon(axm_kernels *kernels) {
    use_vectors(kernels);
}
