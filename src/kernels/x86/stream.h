/* The stream kernel, included once for each x86 tier, which defines stream_vector(). */
#include <string.h>

#include "core/arithmetic.h"
#include "kernels/kernels.h"

/* Only whole lines pass the cache: part of one would have to be merged in memory. */
static void stream(uint8_t *target, const uint8_t *source, ptrdiff_t size, axm_lookahead *ahead) {
    const uint8_t *base = ahead->base;
    const ptrdiff_t *next = ahead->next;
    const ptrdiff_t *end = ahead->end;
    ptrdiff_t at = axm_min((ptrdiff_t)(-(uintptr_t)target % AXM_LINE), size);
    if (at > 0) {
        memcpy(target, source, (size_t)at);
    }
    for (; at + AXM_LINE <= size; at += AXM_LINE) {
        if (next < end) {
            AXM_PREFETCH(base + *next++);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < AXM_LINE; i += sizeof(vector)) {
            stream_vector(target + at + i, load_vector(source + at + i));
        }
    }
    if (at < size) {
        memcpy(target + at, source + at, (size_t)(size - at));
    }
    ahead->next = next;
}

static void end_streams(void) {
    _mm_sfence();
}
