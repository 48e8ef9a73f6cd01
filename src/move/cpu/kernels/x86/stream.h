/*
 * The streaming kernels, included after transpose.h by each x86 tier. Its stream_vector() is
 * written in assembly: clang 14 turns some of the intrinsics into plain stores, which is 50 times
 * as slow.
 */
#include <string.h>

#include "move/cpu/kernels/vector/common.h"

AXM_SPECIALISED void stream_line(uint8_t *target, const uint8_t *source) {
    AXM_UNROLLED
    for (size_t i = 0; i < AXM_LINE; i += sizeof(vector)) {
        stream_vector(target + i, load_vector(source + i));
    }
}

/* Only whole lines pass the cache: part of one would have to be merged in memory. */
static void stream(const axm_rows *rows) {
    const axm_rows r = *rows;
    ptrdiff_t unfetched = 0;
    for (ptrdiff_t row = 0; row < r.count; row++) {
        const uint8_t *source = r.source + row * r.source_pitch;
        uint8_t *target = r.target + r.target_rows[row];
        ptrdiff_t at = axm_min(axm_bytes_to_line(target, 0), r.size);
        if (at > 0) {
            memcpy(target, source, (size_t)at);
        }
        for (; at + 2 * AXM_LINE <= r.size; at += 2 * AXM_LINE) {
            pace(r.ahead, &unfetched, 2 * AXM_LINE);
            stream_line(target + at, source + at);
            stream_line(target + at + AXM_LINE, source + at + AXM_LINE);
        }
        pace(r.ahead, &unfetched, r.size - at);
        if (at + AXM_LINE <= r.size) {
            stream_line(target + at, source + at);
            at += AXM_LINE;
        }
        if (at < r.size) {
            memcpy(target + at, source + at, (size_t)(r.size - at));
        }
    }
    axm_fetch_ahead(r.ahead, unfetched);
}

static void end_streams(void) {
    _mm_sfence();
}
