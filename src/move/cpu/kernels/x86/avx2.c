/* Two lanes, and F16C. Loading the lanes apart is free of the slow shuffles that cross them. */
#include <immintrin.h>

#include "move/cpu/kernels/kernels.h"

#define X86(name) _mm256_##name
#define TIER AXM_ISA_AVX2
#define CASTS axm_avx2_casts
enum { LANES = 2, REACH = AXM_LANE };
typedef __m256i vector;
typedef float floats __attribute__((vector_size(32)));
typedef int32_t integers __attribute__((vector_size(32)));
typedef uint32_t words __attribute__((vector_size(32)));

AXM_SPECIALISED __m128i load_lane(const void *source) {
    return _mm_loadu_si128(source);
}

AXM_SPECIALISED vector load_vector(const void *source) {
    return _mm256_loadu_si256(source);
}

AXM_SPECIALISED vector load_lanes(const uint8_t *const *lanes) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load_lane(lanes[0])), load_lane(lanes[1]),
                                   1);
}

AXM_SPECIALISED void store_vector(void *target, vector value) {
    _mm256_storeu_si256(target, value);
}

AXM_SPECIALISED void store_lane(void *target, vector value, int lane) {
    _mm_storeu_si128(target, lane == 0 ? _mm256_castsi256_si128(value)
                                       : _mm256_extracti128_si256(value, 1));
}

AXM_SPECIALISED void stream_vector(void *target, vector value) {
    __asm__ volatile("vmovntdq %1, %0" : "=m"(*(vector *)target) : "x"(value));
}

#define permute_bytes pick_bytes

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

AXM_SPECIALISED vector pick_bytes(vector bytes, vector indices) {
    return _mm256_shuffle_epi8(bytes, indices);
}

AXM_SPECIALISED integers widen_8(const void *source, bool is_signed) {
    const __m128i bytes = _mm_loadl_epi64(source);
    return (integers)(is_signed ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
}

AXM_SPECIALISED integers widen_16(const void *source, bool is_signed) {
    const __m128i halves = load_lane(source);
    return (integers)(is_signed ? _mm256_cvtepi16_epi32(halves) : _mm256_cvtepu16_epi32(halves));
}

AXM_SPECIALISED void narrow_8(void *target, const integers *v, bool is_signed) {
    const vector low = _mm256_packs_epi32((vector)v[0], (vector)v[1]);
    const vector high = _mm256_packs_epi32((vector)v[2], (vector)v[3]);
    const vector bytes = is_signed ? _mm256_packs_epi16(low, high) : _mm256_packus_epi16(low, high);
    store_vector(target,
                 _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

AXM_SPECIALISED vector load_shorts(const void *source, bool is_signed) {
    const __m128i bytes = load_lane(source);
    return is_signed ? _mm256_cvtepi8_epi16(bytes) : _mm256_cvtepu8_epi16(bytes);
}

AXM_SPECIALISED vector multiply_high(vector a, vector b) {
    return _mm256_mulhi_epi16(a, b);
}

AXM_SPECIALISED vector narrow_shorts(const vector *v, bool is_signed) {
    return _mm256_permute4x64_epi64(
        is_signed ? _mm256_packs_epi16(v[0], v[1]) : _mm256_packus_epi16(v[0], v[1]), 0xD8);
}

AXM_SPECIALISED void narrow_16(void *target, const integers *v) {
    store_vector(target,
                 _mm256_permute4x64_epi64(_mm256_packs_epi32((vector)v[0], (vector)v[1]), 0xD8));
}

AXM_SPECIALISED floats load_f16(const uint8_t *source) {
    return _mm256_cvtph_ps(load_lane(source));
}

AXM_SPECIALISED void store_f16(void *target, floats value) {
    _mm_storeu_si128(target, _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT));
}

AXM_SPECIALISED floats load_f64(const uint8_t *source) {
    return _mm256_set_m128(_mm256_cvtpd_ps((__m256d)load_vector(source + 32)),
                           _mm256_cvtpd_ps((__m256d)load_vector(source)));
}

AXM_SPECIALISED void store_f64(uint8_t *target, floats value) {
    store_vector(target, (vector)_mm256_cvtps_pd(_mm256_castps256_ps128(value)));
    store_vector(target + 32, (vector)_mm256_cvtps_pd(_mm256_extractf128_ps(value, 1)));
}

AXM_SPECIALISED floats round_half_even(floats value) {
    return _mm256_round_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

AXM_SPECIALISED words number_mask(floats value) {
    return (words)_mm256_cmp_ps(value, value, _CMP_ORD_Q);
}

AXM_SPECIALISED integers round_to_integers(floats value) {
    return (integers)_mm256_cvtps_epi32(value);
}

AXM_SPECIALISED floats at_least(floats value, floats low) {
    return _mm256_max_ps(value, low);
}

AXM_SPECIALISED floats at_most(floats value, floats high) {
    return _mm256_min_ps(value, high);
}

#include "move/cpu/kernels/x86/interleave.h"

#include "move/cpu/kernels/gather.h"
#include "move/cpu/kernels/vector/convert.h"
#include "move/cpu/kernels/vector/folded.h"
#include "move/cpu/kernels/vector/moves.h"
#include "move/cpu/kernels/x86/stream.h"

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
    use_moves(kernels);
    kernels->lanes = LANES;
    kernels->gather = choose_gather;
    kernels->copy = axm_copy_avx2;
    kernels->repeat = repeat;
    kernels->converter = choose_converter;
    kernels->convert_folded = convert_folded;
    kernels->stream = stream;
    kernels->end_streams = end_streams;
}
