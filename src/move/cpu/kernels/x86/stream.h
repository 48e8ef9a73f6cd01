/*
 * The streaming copy, included by the SSSE3 and AVX2 tiers. Its stream_vector() is
 * written in assembly: clang 14 turns some of the intrinsics into plain stores, which is 50 times
 * as slow.
 */
#include <string.h>

#include "move/cpu/kernels/vector/common.h"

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
