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

/* For a constant count. The last few lines are left to the runner. */
AXM_SPECIALISED void fetch_lines(axm_lines_ahead *ahead, int count) {
    if (ahead->end - ahead->next >= count) {
        AXM_UNROLLED
        for (int i = 0; i < count; i++) {
            AXM_PREFETCH(ahead->base + *ahead->next++);
        }
    }
}

/* A line of each row in a lane of them. Its stores must be together, or it leaves in parts. */
AXM_SPECIALISED void stream_block(plane p, variant v) {
    enum { VECTORS = AXM_LINE / sizeof(vector) };
    const int side = AXM_LANE / v.size;
    vector halves[VECTORS][AXM_LANE / 4];
    AXM_UNROLLED
    for (ptrdiff_t i = 0; i < VECTORS; i++) {
        load_halves(halves[i], run_from(p.columns, i * LANES * side, 0, v), side, 0, v);
    }
    AXM_UNROLLED
    for (int row = 0; row < side; row++) {
        uint8_t *line = run_next(&p.rows, row, v);
        AXM_UNROLLED
        for (ptrdiff_t i = 0; i < VECTORS; i++) {
            stream_vector(line + i * LANES * AXM_LANE, finish_row(halves[i], row, v));
        }
    }
}

AXM_SPECIALISED void stream_squares(const axm_tile *tile, variant v) {
    const axm_tile t = *tile;
    const int side = AXM_LANE / v.size;
    const ptrdiff_t line = AXM_LINE / v.size;
    axm_lines_ahead ahead = t.ahead->sides[0];
    for (ptrdiff_t batch = 0; batch < t.batches; batch++) {
        for (ptrdiff_t first = 0; first < t.rows; first += line) {
            const ptrdiff_t rows = axm_min(t.rows - first, line);
            for (ptrdiff_t column = 0; column < t.columns; column += line) {
                plane p = plane_from(plane_of(&t, batch, v), first, column, v);
                for (ptrdiff_t row = 0; row < rows; row += side) {
                    fetch_lines(&ahead, side);
                    stream_block(p, v);
                    p = plane_from(p, side, 0, v);
                }
                fetch_lines(&ahead, 1); /* a column's ends lie in lines of their own */
            }
        }
    }
    t.ahead->sides[0].next = ahead.next;
}

static void stream_transposed(const axm_tile *tile, bool uniform) {
    if (tile->element_size == 4 && uniform) {
        stream_squares(tile, (variant){4, true});
    } else if (tile->element_size == 4) {
        stream_squares(tile, (variant){4, false});
    } else if (tile->element_size == 8) {
        stream_squares(tile, (variant){8, false});
    } else {
        stream_squares(tile, (variant){AXM_LANE, false});
    }
}

static void end_streams(void) {
    _mm_sfence();
}
