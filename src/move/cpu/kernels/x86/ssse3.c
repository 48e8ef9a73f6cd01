/* One lane, for x86 processors without AVX2. SSSE3 has a byte shuffle, but no blend to rotate. */
#include <tmmintrin.h>

#define X86(name) _mm_##name
#define TIER AXM_ISA_SSSE3
#define CASTS axm_baseline_casts
#define LANES 1
#define in_order(packed) (packed)
typedef __m128i vector;

#include "move/cpu/kernels/x86/shared.h"

/* Widening repeats each element across its word, and shifts the top copy down. */

AXM_SPECIALISED i32s widen_8(const void *source, bool is_signed) {
    const vector bytes = _mm_cvtsi32_si128((int)axm_load_bits(source, 32));
    const vector pairs = _mm_unpacklo_epi8(bytes, bytes);
    const vector fours = _mm_unpacklo_epi16(pairs, pairs);
    return (i32s)(is_signed ? _mm_srai_epi32(fours, 24) : _mm_srli_epi32(fours, 24));
}

AXM_SPECIALISED i32s widen_16(const void *source, bool is_signed) {
    const vector halves = _mm_loadl_epi64(source);
    const vector pairs = _mm_unpacklo_epi16(halves, halves);
    return (i32s)(is_signed ? _mm_srai_epi32(pairs, 16) : _mm_srli_epi32(pairs, 16));
}

AXM_SPECIALISED void narrow_8(void *target, const i32s *v, bool is_signed) {
    store_vector(
        target, narrow_shorts(narrow_integers(v[0], v[1]), narrow_integers(v[2], v[3]), is_signed));
}

AXM_SPECIALISED vector load_shorts(const void *source, bool is_signed) {
    const vector bytes = _mm_loadl_epi64(source);
    const vector pairs = _mm_unpacklo_epi8(bytes, bytes);
    return is_signed ? _mm_srai_epi16(pairs, 8) : _mm_srli_epi16(pairs, 8);
}

/* This tier has no instructions for f16. */

static f32s load_f16(const uint8_t *source) {
    u32s bits = (u32s)widen_16(source, false);
    for (int i = 0; i < 4; i++) {
        bits[i] = axm_f16_to_f32((uint16_t)bits[i]);
    }
    return (f32s)bits;
}

static void store_f16(uint8_t *target, f32s value) {
    for (ptrdiff_t i = 0; i < 4; i++) {
        axm_store_bits(target + 2 * i, 16, axm_f32_to_f16(((u32s)value)[i]));
    }
}

/* Adding 2^23, with the value's sign, leaves no room for a fraction. */
AXM_SPECIALISED f32s round_half_even(f32s value) {
    const u32s small = (u32s)((f32s)((u32s)value & ~AXM_F32_SIGN) < 8388608.0F);
    const f32s shift = (f32s)((((u32s)value & AXM_F32_SIGN) | 0x4B000000) & small);
    return value + shift - shift;
}

AXM_SPECIALISED u32s number_mask(f32s value) {
    return (u32s)_mm_cmpord_ps(value, value);
}

#include "move/cpu/kernels/vector/tier.h"

void axm_kernels_use_ssse3(axm_kernels *kernels) {
    use_vectors(kernels);
}
