/* One lane, for x86 processors without AVX2. SSSE3 is the first with a byte shuffle. */
#include <tmmintrin.h>

#include "move/cpu/kernels/kernels.h"

#define X86(name) _mm_##name
#define TIER AXM_ISA_SSSE3
#define CASTS axm_baseline_casts
enum { LANES = 1, REACH = AXM_LANE };
typedef __m128i vector;
typedef float floats __attribute__((vector_size(16)));
typedef int32_t integers __attribute__((vector_size(16)));
typedef uint32_t words __attribute__((vector_size(16)));

AXM_SPECIALISED vector load_vector(const void *source) {
    return _mm_loadu_si128(source);
}

AXM_SPECIALISED vector load_lanes(const uint8_t *const *lanes) {
    return load_vector(lanes[0]);
}

AXM_SPECIALISED void store_vector(void *target, vector value) {
    _mm_storeu_si128(target, value);
}

AXM_SPECIALISED void store_lane(void *target, vector value, int lane) {
    (void)lane;
    store_vector(target, value);
}

AXM_SPECIALISED void stream_vector(void *target, vector value) {
    __asm__ volatile("movntdq %1, %0" : "=m"(*(vector *)target) : "x"(value));
}

#define permute_bytes pick_bytes

AXM_SPECIALISED vector blend_bytes(vector a, vector b, vector mask, int piece) {
    (void)piece;
    return a ^ ((a ^ b) & mask);
}

AXM_SPECIALISED void transpose_lanes(vector *v) {
    (void)v;
}

AXM_SPECIALISED vector pick_bytes(vector bytes, vector indices) {
    return _mm_shuffle_epi8(bytes, indices);
}

/* Widening repeats each element across its word, and shifts the top copy down. */

AXM_SPECIALISED integers widen_8(const void *source, bool is_signed) {
    const vector bytes = _mm_cvtsi32_si128((int)axm_load_bits(source, 32));
    const vector pairs = _mm_unpacklo_epi8(bytes, bytes);
    const vector fours = _mm_unpacklo_epi16(pairs, pairs);
    return (integers)(is_signed ? _mm_srai_epi32(fours, 24) : _mm_srli_epi32(fours, 24));
}

AXM_SPECIALISED integers widen_16(const void *source, bool is_signed) {
    const vector halves = _mm_loadl_epi64(source);
    const vector pairs = _mm_unpacklo_epi16(halves, halves);
    return (integers)(is_signed ? _mm_srai_epi32(pairs, 16) : _mm_srli_epi32(pairs, 16));
}

AXM_SPECIALISED void narrow_8(void *target, const integers *v, bool is_signed) {
    const vector low = _mm_packs_epi32((vector)v[0], (vector)v[1]);
    const vector high = _mm_packs_epi32((vector)v[2], (vector)v[3]);
    store_vector(target, is_signed ? _mm_packs_epi16(low, high) : _mm_packus_epi16(low, high));
}

AXM_SPECIALISED vector load_shorts(const void *source, bool is_signed) {
    const vector bytes = _mm_loadl_epi64(source);
    const vector pairs = _mm_unpacklo_epi8(bytes, bytes);
    return is_signed ? _mm_srai_epi16(pairs, 8) : _mm_srli_epi16(pairs, 8);
}

AXM_SPECIALISED vector multiply_high(vector a, vector b) {
    return _mm_mulhi_epi16(a, b);
}

AXM_SPECIALISED vector narrow_shorts(const vector *v, bool is_signed) {
    return is_signed ? _mm_packs_epi16(v[0], v[1]) : _mm_packus_epi16(v[0], v[1]);
}

AXM_SPECIALISED void narrow_16(void *target, const integers *v) {
    store_vector(target, _mm_packs_epi32((vector)v[0], (vector)v[1]));
}

/* This tier has no instructions for f16. */

static floats load_f16(const uint8_t *source) {
    words bits = (words)widen_16(source, false);
    for (int i = 0; i < 4; i++) {
        bits[i] = axm_f16_to_f32((uint16_t)bits[i]);
    }
    return (floats)bits;
}

static void store_f16(uint8_t *target, floats value) {
    for (ptrdiff_t i = 0; i < 4; i++) {
        axm_store_bits(target + 2 * i, 16, axm_f32_to_f16(((words)value)[i]));
    }
}

AXM_SPECIALISED floats load_f64(const uint8_t *source) {
    return _mm_movelh_ps(_mm_cvtpd_ps((__m128d)load_vector(source)),
                         _mm_cvtpd_ps((__m128d)load_vector(source + 16)));
}

AXM_SPECIALISED void store_f64(uint8_t *target, floats value) {
    store_vector(target, (vector)_mm_cvtps_pd(value));
    store_vector(target + 16, (vector)_mm_cvtps_pd(_mm_movehl_ps(value, value)));
}

/* Adding 2^23, with the value's sign, leaves no room for a fraction. */
AXM_SPECIALISED floats round_half_even(floats value) {
    const words small = (words)((floats)((words)value & ~AXM_F32_SIGN) < 8388608.0F);
    const floats shift = (floats)((((words)value & AXM_F32_SIGN) | 0x4B000000) & small);
    return value + shift - shift;
}

AXM_SPECIALISED words number_mask(floats value) {
    return (words)_mm_cmpord_ps(value, value);
}

AXM_SPECIALISED integers round_to_integers(floats value) {
    return (integers)_mm_cvtps_epi32(value);
}

AXM_SPECIALISED floats at_least(floats value, floats low) {
    return _mm_max_ps(value, low);
}

AXM_SPECIALISED floats at_most(floats value, floats high) {
    return _mm_min_ps(value, high);
}

#include "move/cpu/kernels/x86/interleave.h"

#include "move/cpu/kernels/vector/convert.h"
#include "move/cpu/kernels/vector/folded.h"
#include "move/cpu/kernels/vector/moves.h"
#include "move/cpu/kernels/x86/stream.h"

void axm_kernels_use_ssse3(axm_kernels *kernels) {
    use_moves(kernels);
    kernels->converter = choose_converter;
    kernels->convert_folded = convert_folded;
    kernels->stream = stream;
    kernels->end_streams = end_streams;
}
