/* What vector/convert.h and folded.h ask of a tier, in AVX-512. */
#define CASTS axm_avx512_casts
typedef float floats __attribute__((vector_size(64)));
typedef int32_t integers __attribute__((vector_size(64)));
typedef uint32_t words __attribute__((vector_size(64)));

AXM_SPECIALISED integers widen_8(const void *source, bool is_signed) {
    const __m128i bytes = _mm_loadu_si128(source);
    return (integers)(is_signed ? _mm512_cvtepi8_epi32(bytes) : _mm512_cvtepu8_epi32(bytes));
}

AXM_SPECIALISED integers widen_16(const void *source, bool is_signed) {
    const __m256i halves = _mm256_loadu_si256(source);
    return (integers)(is_signed ? _mm512_cvtepi16_epi32(halves) : _mm512_cvtepu16_epi32(halves));
}

AXM_SPECIALISED void narrow_8(void *target, const integers *v, bool is_signed) {
    const vector halves = _mm512_packs_epi32((vector)v[0], (vector)v[1]);
    const vector bytes =
        is_signed ? _mm512_packs_epi16(halves, halves) : _mm512_packus_epi16(halves, halves);
    const integers order = {0, 4, 8, 12, 1, 5, 9, 13};
    _mm256_storeu_si256(target,
                        _mm512_castsi512_si256(_mm512_permutexvar_epi32((vector)order, bytes)));
}

AXM_SPECIALISED vector load_shorts(const void *source, bool is_signed) {
    const __m256i bytes = _mm256_loadu_si256(source);
    return is_signed ? _mm512_cvtepi8_epi16(bytes) : _mm512_cvtepu8_epi16(bytes);
}

AXM_SPECIALISED vector multiply_high(vector a, vector b) {
    return _mm512_mulhi_epi16(a, b);
}

AXM_SPECIALISED vector narrow_shorts(const vector *v, bool is_signed) {
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                    is_signed ? _mm512_packs_epi16(v[0], v[1])
                                              : _mm512_packus_epi16(v[0], v[1]));
}

AXM_SPECIALISED void narrow_16(void *target, const integers *v) {
    store_vector(target, _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                                  _mm512_packs_epi32((vector)v[0], (vector)v[1])));
}

AXM_SPECIALISED floats load_f16(const void *source) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(source));
}

AXM_SPECIALISED void store_f16(void *target, floats value) {
    _mm256_storeu_si256(target, _mm512_maskz_cvtps_ph(0xFFFF, value, _MM_FROUND_TO_NEAREST_INT));
}

AXM_SPECIALISED floats load_f64(const uint8_t *source) {
    const __m256d low = (__m256d)_mm512_cvtpd_ps(_mm512_loadu_pd(source));
    const __m256d high = (__m256d)_mm512_cvtpd_ps(_mm512_loadu_pd(source + 64));
    return (floats)_mm512_insertf64x4(_mm512_castpd256_pd512(low), high, 1);
}

AXM_SPECIALISED void store_f64(uint8_t *target, floats value) {
    _mm512_storeu_pd(target, _mm512_cvtps_pd(_mm512_castps512_ps256(value)));
    _mm512_storeu_pd(target + 64,
                     _mm512_cvtps_pd((__m256)_mm512_extractf64x4_pd((__m512d)value, 1)));
}

AXM_SPECIALISED floats round_half_even(floats value) {
    return _mm512_roundscale_ps(value, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

/* From a mask register, GCC would make it with an instruction that waits for the last one. */
AXM_SPECIALISED words number_mask(floats value) {
    return (words)((((integers)value & INT32_MAX) - 0x7F800001) >> 31);
}

AXM_SPECIALISED integers round_to_integers(floats value) {
    return (integers)_mm512_cvtps_epi32(value);
}

AXM_SPECIALISED floats at_least(floats value, floats low) {
    return _mm512_max_ps(value, low);
}

AXM_SPECIALISED floats at_most(floats value, floats high) {
    return _mm512_min_ps(value, high);
}
