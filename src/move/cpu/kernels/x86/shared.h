/* What every x86 tier spells alike. It defines X86(name) as its own intrinsic of that name. */
#include "move/cpu/kernels/vector/types.h"

#define pick_bytes X86(shuffle_epi8)
#define multiply_high X86(mulhi_epi16)
#define round_to_integers (i32s) X86(cvtps_epi32)
#define at_least X86(max_ps)
#define at_most X86(min_ps)

/* These two work within lanes, so the tier's in_order() then sorts their pieces of 8 bytes. */
#define narrow_integers(a, b) in_order(X86(packs_epi32)((vector)(a), (vector)(b)))
#define narrow_shorts(a, b, is_signed)                                                             \
    in_order((is_signed) ? X86(packs_epi16)(a, b) : X86(packus_epi16)(a, b))

AXM_SPECIALISED vector zip(vector a, vector b, int size, bool high) {
    switch (size) {
    case 1:
        return high ? X86(unpackhi_epi8)(a, b) : X86(unpacklo_epi8)(a, b);
    case 2:
        return high ? X86(unpackhi_epi16)(a, b) : X86(unpacklo_epi16)(a, b);
    case 4:
        return high ? X86(unpackhi_epi32)(a, b) : X86(unpacklo_epi32)(a, b);
    default:
        return high ? X86(unpackhi_epi64)(a, b) : X86(unpacklo_epi64)(a, b);
    }
}

/* In assembly: clang 14 turns some of the intrinsics into plain stores, 50 times as slow. */
AXM_SPECIALISED void stream_vector(void *target, vector value) {
#if defined(AXM_EMULATED_AVX512)
    store_vector(target, value);
#elif LANES == 1
    __asm__ volatile("movntdq %1, %0" : "=m"(*(vector *)target) : "x"(value));
#else
    __asm__ volatile("vmovntdq %1, %0" : "=m"(*(vector *)target) : "v"(value));
#endif
}

/* Only whole lines pass the cache: part of one would have to be merged in memory. */
static void stream(const axm_rows *rows) {
    const axm_rows r = *rows;
    for (ptrdiff_t row = 0; row < r.count; row++) {
        const uint8_t *source = r.source + row * r.source_pitch;
        uint8_t *target = r.target + r.target_rows[row];
        ptrdiff_t at = axm_min(axm_bytes_to_line(target, 0), r.size);
        if (at > 0) {
            memcpy(target, source, (size_t)at);
        }
        for (; at + AXM_LINE <= r.size; at += AXM_LINE) {
            AXM_UNROLLED
            for (size_t i = 0; i < AXM_LINE; i += sizeof(vector)) {
                stream_vector(target + at + i, load_vector(source + at + i));
            }
        }
        if (at < r.size) {
            memcpy(target + at, source + at, (size_t)(r.size - at));
        }
    }
}

static void end_streams(void) {
    _mm_sfence();
}

/* AVX2 and AVX-512 widen alike, from the tier's load_half() and load_quarter() of a vector. */
#if LANES > 1 && defined(CASTS)
AXM_SPECIALISED i32s widen_8(const void *source, bool is_signed) {
    const __m128i bytes = load_quarter(source);
    return (i32s)(is_signed ? X86(cvtepi8_epi32)(bytes) : X86(cvtepu8_epi32)(bytes));
}

AXM_SPECIALISED i32s widen_16(const void *source, bool is_signed) {
    return (i32s)(is_signed ? X86(cvtepi16_epi32)(load_half(source))
                            : X86(cvtepu16_epi32)(load_half(source)));
}

AXM_SPECIALISED vector load_shorts(const void *source, bool is_signed) {
    return is_signed ? X86(cvtepi8_epi16)(load_half(source))
                     : X86(cvtepu8_epi16)(load_half(source));
}

AXM_SPECIALISED f32s load_f16(const void *source) {
    return X86(cvtph_ps)(load_half(source));
}
#endif
