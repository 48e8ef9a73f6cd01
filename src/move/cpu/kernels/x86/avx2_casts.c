#include <immintrin.h>

#include "move/cpu/kernels/kernels.h"

#define CASTS axm_avx2_casts

/* GCC's way to narrow crosses lanes at each halving, which is slow. Clang's needs no help. */
#if defined(__clang__)
#define NARROWS_BY_HAND false
#else
#define NARROWS_BY_HAND true
#endif

/* The low bits of eight numbers, in the order 0, 1, 4, 5, 2, 3, 6, 7. */
AXM_SPECIALISED __m256i low_words(const uint64_t *whole, int mask) {
    const __m256 words =
        _mm256_shuffle_ps((__m256)_mm256_loadu_si256((const void *)whole),
                          (__m256)_mm256_loadu_si256((const void *)(whole + 4)), 0x88);
    return _mm256_and_si256((__m256i)words, _mm256_set1_epi32(mask));
}

AXM_SPECIALISED __m256i low_halves(const uint64_t *whole, int mask) {
    return _mm256_permutevar8x32_epi32(
        _mm256_packus_epi32(low_words(whole, mask), low_words(whole + 8, mask)),
        _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

AXM_SPECIALISED void store_low_parts(uint8_t *target, const uint64_t *whole, size_t size) {
    _Static_assert(AXM_CHUNK == 32, "a chunk is two vectors of 16-bit numbers");
    if (size == 4) {
        for (size_t i = 0; i < AXM_CHUNK; i += 8) {
            _mm256_storeu_si256((void *)(target + 4 * i),
                                _mm256_permute4x64_epi64(low_words(whole + i, -1), 0xD8));
        }
        return;
    }
    const int mask = size == 1 ? UINT8_MAX : UINT16_MAX;
    const __m256i halves[] = {low_halves(whole, mask), low_halves(whole + 16, mask)};
    if (size == 1) {
        _mm256_storeu_si256((void *)target, _mm256_permute4x64_epi64(
                                                _mm256_packus_epi16(halves[0], halves[1]), 0xD8));
    } else {
        _mm256_storeu_si256((void *)target, halves[0]);
        _mm256_storeu_si256((void *)(target + sizeof *halves), halves[1]);
    }
}

/* False if a result is INT32_MIN, which is also what NaN and numbers out of range give. */
AXM_SPECIALISED bool round_to_int32(const uint8_t *source, uint8_t *target) {
    __m128i least = _mm_setzero_si128();
    for (size_t i = 0; i < AXM_CHUNK; i += 4) {
        const __m128i whole = _mm256_cvtpd_epi32(_mm256_loadu_pd((const void *)(source + 8 * i)));
        _mm_storeu_si128((void *)(target + 4 * i), whole);
        least = _mm_min_epi32(least, whole);
    }
    return _mm_movemask_epi8(_mm_cmpeq_epi32(least, _mm_set1_epi32(INT32_MIN))) == 0;
}

#include "move/cpu/kernels/vector/casts.h"
