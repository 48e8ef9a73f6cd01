/* Four lanes, for all but the kernels that gather and repeat, which already wait for memory. */
#if defined(AXM_EMULATED_AVX512)
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#define CASTS axm_avx512_casts
#endif

#define X86(name) _mm512_##name
#define TIER AXM_ISA_AVX512
#define LANES 4
#define REACH AXM_LINE
#define permute_bytes(bytes, indices) _mm512_permutexvar_epi8(indices, bytes)
#define in_order(packed) _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed)
#define load_half _mm256_loadu_si256
#define load_quarter _mm_loadu_si128
typedef __m512i vector;

#include "move/cpu/kernels/x86/shared.h"

AXM_SPECIALISED vector load_lanes(const uint8_t *const *lanes) {
    vector value = _mm512_castsi128_si512(_mm_loadu_si128((const void *)lanes[0]));
    value = _mm512_inserti32x4(value, _mm_loadu_si128((const void *)lanes[1]), 1);
    value = _mm512_inserti32x4(value, _mm_loadu_si128((const void *)lanes[2]), 2);
    return _mm512_inserti32x4(value, _mm_loadu_si128((const void *)lanes[3]), 3);
}

AXM_SPECIALISED void store_lane(void *target, vector value, int lane) {
    _mm_storeu_si128(target, lane == 0   ? _mm512_castsi512_si128(value)
                             : lane == 1 ? _mm512_extracti32x4_epi32(value, 1)
                             : lane == 2 ? _mm512_extracti32x4_epi32(value, 2)
                                         : _mm512_extracti32x4_epi32(value, 3));
}

AXM_SPECIALISED vector blend_bytes(vector a, vector b, vector mask, int piece) {
    (void)piece;
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(mask), a, b);
}

AXM_SPECIALISED void transpose_lanes(vector *v) {
    const vector pairs[] = {
        _mm512_shuffle_i32x4(v[0], v[1], 0x88), _mm512_shuffle_i32x4(v[0], v[1], 0xDD),
        _mm512_shuffle_i32x4(v[2], v[3], 0x88), _mm512_shuffle_i32x4(v[2], v[3], 0xDD)};
    v[0] = _mm512_shuffle_i32x4(pairs[0], pairs[2], 0x88);
    v[1] = _mm512_shuffle_i32x4(pairs[1], pairs[3], 0x88);
    v[2] = _mm512_shuffle_i32x4(pairs[0], pairs[2], 0xDD);
    v[3] = _mm512_shuffle_i32x4(pairs[1], pairs[3], 0xDD);
}

/* SIMDe, through which machines without AVX-512 test the moves, lacks these instructions. */
#if !defined(AXM_EMULATED_AVX512)
AXM_SPECIALISED void narrow_8(void *target, const i32s *v, bool is_signed) {
    const vector halves = _mm512_packs_epi32((vector)v[0], (vector)v[1]);
    const vector bytes =
        is_signed ? _mm512_packs_epi16(halves, halves) : _mm512_packus_epi16(halves, halves);
    const i32s order = {0, 4, 8, 12, 1, 5, 9, 13};
    _mm256_storeu_si256(target,
                        _mm512_castsi512_si256(_mm512_permutexvar_epi32((vector)order, bytes)));
}

AXM_SPECIALISED void store_f16(void *target, f32s value) {
    _mm256_storeu_si256(target, _mm512_maskz_cvtps_ph(0xFFFF, value, _MM_FROUND_TO_NEAREST_INT));
}

AXM_SPECIALISED f32s round_half_even(f32s value) {
    return _mm512_roundscale_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

/* From a mask register, GCC would make it with an instruction that waits for the last one. */
AXM_SPECIALISED u32s number_mask(f32s value) {
    return (u32s)((((i32s)value & INT32_MAX) - 0x7F800001) >> 31);
}

/* Rows that lie close together go several to a vector, whose masks leave the gaps alone. */
static void copy_close_rows(const axm_rows *rows) {
    /* A masked store takes as long as a dozen plain ones on Zen 5. */
    enum { LEAST_AT_ONCE = 16, WORTH_THE_MASKS = 128 };
    const ptrdiff_t pitch = axm_max(rows->source_pitch, rows->target_pitch);
    if (pitch > AXM_LINE / LEAST_AT_ONCE || rows->count < WORTH_THE_MASKS ||
        axm_min(rows->source_pitch, rows->target_pitch) < rows->size || rows->source_rows != NULL ||
        rows->target_rows != NULL) {
        axm_copy_avx2(rows);
        return;
    }
    axm_rows r = *rows;
    const ptrdiff_t at_once = AXM_LINE / pitch;
    uint8_t picks[AXM_LINE] = {0};
    uint64_t loaded = 0;
    uint64_t stored = 0;
    for (ptrdiff_t row = 0; row < at_once; row++) {
        for (ptrdiff_t i = 0; i < r.size; i++) {
            picks[row * r.target_pitch + i] = (uint8_t)(row * r.source_pitch + i);
            loaded |= UINT64_C(1) << (row * r.source_pitch + i);
            stored |= UINT64_C(1) << (row * r.target_pitch + i);
        }
    }
    const vector order = _mm512_loadu_si512(picks);
    for (; r.count > at_once; r.count -= at_once) {
        const vector bytes = _mm512_maskz_loadu_epi8(loaded, r.source);
        _mm512_mask_storeu_epi8(r.target, stored, _mm512_permutexvar_epi8(order, bytes));
        r.source += at_once * r.source_pitch;
        r.target += at_once * r.target_pitch;
    }
    axm_copy_avx2(&r);
}
#endif

#include "move/cpu/kernels/vector/tier.h"

static axm_kernel transpose_wide_rows(ptrdiff_t size, ptrdiff_t columns, bool uniform) {
    return columns * size < LANES * AXM_LANE ? axm_transpose_avx2(size, columns, uniform)
                                             : choose_transpose(size, columns, uniform);
}

/* Four lanes pay where picking sets the pace, one side moves whole vectors, and rows are long. */
static axm_kernel shuffle_long_rows(const axm_shuffle *shuffle, ptrdiff_t columns) {
    const bool pays = shuffle->piece == 0 && columns >= 4 * LANES * shuffle->items &&
                      (shuffle->items * shuffle->source_item_step == AXM_LANE ||
                       shuffle->items * shuffle->target_item_step == AXM_LANE);
    return pays ? choose_shuffle(shuffle, columns) : axm_shuffle_avx2(shuffle, columns);
}

void axm_kernels_use_avx512(axm_kernels *kernels) {
    use_vectors(kernels);
    kernels->shuffle = shuffle_long_rows;
    kernels->transpose = transpose_wide_rows;
#if !defined(AXM_EMULATED_AVX512)
    kernels->copy = copy_close_rows;
#endif
}
