/* Two lanes, and F16C. Loading the lanes apart is free of the slow shuffles that cross them. */
#include <immintrin.h>

#define X86(name) _mm256_##name
#define TIER AXM_ISA_AVX2
#define CASTS axm_avx2_casts
#define LANES 2
#define REACH AXM_LANE
#define permute_bytes pick_bytes
#define in_order(packed) _mm256_permute4x64_epi64(packed, 0xD8)
#define load_half(source) _mm_loadu_si128((const void *)(source))
#define load_quarter _mm_loadl_epi64
typedef __m256i vector;

#include "move/cpu/kernels/x86/shared.h"

AXM_SPECIALISED vector load_lanes(const uint8_t *const *lanes) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load_half(lanes[0])), load_half(lanes[1]),
                                   1);
}

AXM_SPECIALISED void store_lane(void *target, vector value, int lane) {
    _mm_storeu_si128(target, lane == 0 ? _mm256_castsi256_si128(value)
                                       : _mm256_extracti128_si256(value, 1));
}

AXM_SPECIALISED vector blend_bytes(vector a, vector b, vector mask, int piece) {
    switch (piece) {
    case 2:
        return _mm256_blend_epi16(a, b, 0xAA);
    case 4:
        return _mm256_blend_epi32(a, b, 0xAA);
    case 8:
        return _mm256_blend_epi32(a, b, 0xCC);
    default:
        return _mm256_blendv_epi8(a, b, mask);
    }
}

AXM_SPECIALISED void transpose_lanes(vector *v) {
    const vector lows = _mm256_permute2x128_si256(v[0], v[1], 0x20);
    v[1] = _mm256_permute2x128_si256(v[0], v[1], 0x31);
    v[0] = lows;
}

AXM_SPECIALISED void narrow_8(void *target, const i32s *v, bool is_signed) {
    const vector low = _mm256_packs_epi32((vector)v[0], (vector)v[1]);
    const vector high = _mm256_packs_epi32((vector)v[2], (vector)v[3]);
    const vector bytes = is_signed ? _mm256_packs_epi16(low, high) : _mm256_packus_epi16(low, high);
    store_vector(target,
                 _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

AXM_SPECIALISED void store_f16(void *target, f32s value) {
    _mm_storeu_si128(target, _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

AXM_SPECIALISED f32s round_half_even(f32s value) {
    return _mm256_round_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

AXM_SPECIALISED u32s number_mask(f32s value) {
    return (u32s)_mm256_cmp_ps(value, value, _CMP_ORD_Q);
}

#include "move/cpu/kernels/gather.h"
#include "move/cpu/kernels/vector/tier.h"

axm_kernel axm_transpose_avx2(ptrdiff_t element_size, ptrdiff_t columns, bool uniform) {
    return choose_transpose(element_size, columns, uniform);
}

axm_kernel axm_shuffle_avx2(const axm_shuffle *shuffle, ptrdiff_t columns) {
    return choose_shuffle(shuffle, columns);
}

void axm_copy_avx2(const axm_rows *rows) {
    copy(rows);
}

void axm_kernels_use_avx2(axm_kernels *kernels) {
    use_vectors(kernels);
    kernels->lanes = LANES;
    kernels->gather = choose_gather;
    kernels->copy = axm_copy_avx2;
    kernels->repeat = repeat;
}
