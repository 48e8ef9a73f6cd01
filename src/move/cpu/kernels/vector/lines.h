/*
 * The kernel that moves a sweep of whole lines, included once for each tier. Each line of the
 * source is read in one go and each line of the target is written in one go, so no stride can
 * evict a line that is half done.
 *
 * Beyond what transpose.h needs, the tier defines stream_vector(), and transpose_lanes(), which
 * swaps lane i of vector j with lane j of vector i.
 */

enum { LINE_VECTORS = LINE_LANES / LANES };

/* For each vector of a line, the two halves of a lane's worth of columns: see finish_row(). */
typedef struct line_squares {
    vector halves[LINE_VECTORS][AXM_LANE];
} line_squares;

/* A line's vectors lie `step` apart in `vectors`. */
AXM_SPECIALISED void put_line(uint8_t *target, ptrdiff_t row_offset, const vector *vectors,
                              ptrdiff_t step, bool streams) {
    if (__builtin_expect(row_offset < 0, 0)) {
        return;
    }
    AXM_UNROLLED
    for (ptrdiff_t i = 0; i < LINE_VECTORS; i++) {
        if (streams) {
            stream_vector(target + row_offset + i * LANES * AXM_LANE, vectors[i * step]);
        } else {
            store_vector(target + row_offset + i * LANES * AXM_LANE, vectors[i * step]);
        }
    }
}

/* Half of a square is at most eight columns, whose lines fit one set of any L1 cache. */
AXM_SPECIALISED void load_squares(line_squares *squares, const axm_sweep *b, ptrdiff_t first,
                                  int size) {
    const int half = AXM_LANE / size / 2;
    AXM_UNROLLED
    for (int start = 0; start < 2 * half; start += half) {
        AXM_UNROLLED
        for (int i = start; i < start + half; i++) {
            const ptrdiff_t offset = as_index(b->source_columns[first + i]);
            const uint8_t *line = b->source + offset;
            AXM_PREFETCH_NEAR(b->ahead + offset);
            AXM_UNROLLED
            for (ptrdiff_t j = 0; j < LINE_VECTORS; j++) {
                squares->halves[j][i] = load_vector(line + j * LANES * AXM_LANE);
            }
        }
        AXM_UNROLLED
        for (int j = 0; j < LINE_VECTORS; j++) {
            interleave(squares->halves[j] + start, half, size);
        }
    }
}

/* Writes the rows that come from vector `j` of the source's lines. */
AXM_SPECIALISED void store_squares(const line_squares *squares, const axm_sweep *b, ptrdiff_t j,
                                   int size, bool streams) {
    const int side = AXM_LANE / size;
    AXM_UNROLLED
    for (int i = 0; i < side; i++) {
        vector rows[LINE_LANES];
        AXM_UNROLLED
        for (int square = 0; square < LINE_LANES; square++) {
            rows[square] = finish_row(squares[square].halves[j], i, size);
        }
        AXM_UNROLLED
        for (int first = 0; first < LINE_LANES; first += LANES) {
            transpose_lanes(rows + first);
        }
        AXM_UNROLLED
        for (ptrdiff_t lane = 0; lane < LANES; lane++) {
            put_line(b->target, as_index(b->target_rows[(j * LANES + lane) * side + i]),
                     rows + lane, LANES, streams);
        }
    }
}

/* Wide elements stay in registers. Narrow ones wait on the stack anyway, so their loops stay. */
AXM_SPECIALISED void transpose_lines(const axm_sweep *b, int size, bool streams) {
    line_squares squares[LINE_LANES];
    if (size >= 4) {
        AXM_UNROLLED
        for (ptrdiff_t i = 0; i < LINE_LANES; i++) {
            load_squares(&squares[i], b, i * AXM_LANE / size, size);
        }
        AXM_UNROLLED
        for (ptrdiff_t j = 0; j < LINE_VECTORS; j++) {
            store_squares(squares, b, j, size, streams);
        }
        return;
    }
    for (ptrdiff_t i = 0; i < LINE_LANES; i++) {
        load_squares(&squares[i], b, i * AXM_LANE / size, size);
    }
    for (ptrdiff_t j = 0; j < LINE_VECTORS; j++) {
        store_squares(squares, b, j, size, streams);
    }
}

/* Columns that are a lane wide need no shuffle: each line loads its four into place. */
AXM_SPECIALISED void gather_line(const axm_sweep *b, ptrdiff_t row, ptrdiff_t at, bool streams) {
    const ptrdiff_t last = b->columns - LINE_LANES;
    const ptrdiff_t *columns = at < last ? b->source_columns + at : b->last_columns;
    const uint8_t *lanes[LINE_LANES];
    vector line[LINE_VECTORS];
    /* Of rows that share a line of the source, each fetches another column's. */
    const size_t fetched = (size_t)(row * b->row_step) / AXM_LANE % LINE_LANES;
    AXM_PREFETCH_NEAR(b->ahead + row * b->row_step + columns[fetched]);
    AXM_UNROLLED
    for (int i = 0; i < LINE_LANES; i++) {
        lanes[i] = b->source + row * b->row_step + as_index(columns[i]);
    }
    AXM_UNROLLED
    for (ptrdiff_t i = 0; i < LINE_VECTORS; i++) {
        line[i] = load_lanes(lanes + i * LANES);
    }
    put_line(b->target + axm_min(at, last) * AXM_LANE,
             (at < last ? b->target_rows : b->last_rows)[row], line, 1, streams);
}

/* Rows that share the source's lines go together, and others one after another. */
AXM_SPECIALISED void sweep_lanes(const axm_sweep *b, int together, bool streams) {
    for (ptrdiff_t row = 0; row < LINE_LANES; row += together) {
        for (ptrdiff_t at = 0; at < b->columns; at += LINE_LANES) {
            AXM_UNROLLED
            for (int i = 0; i < together; i++) {
                gather_line(b, row + i, at, streams);
            }
        }
    }
}

AXM_SPECIALISED void sweep_sized(const axm_sweep *sweep, int size, bool streams) {
    axm_sweep b = *sweep; /* a copy, which stores of bytes cannot be taken to change */
    const ptrdiff_t width = AXM_LINE / size;
    if (size == AXM_LANE) {
        if (b.row_step == AXM_LANE) {
            sweep_lanes(&b, LINE_LANES, streams);
        } else {
            sweep_lanes(&b, 1, streams);
        }
        return;
    }
    for (ptrdiff_t left = b.columns - width;;) {
        b.source_columns = left == 0 ? b.last_columns : b.source_columns;
        b.target_rows = left == 0 ? b.last_rows : b.target_rows;
        transpose_lines(&b, size, streams);
        if (left == 0) {
            return;
        }
        const ptrdiff_t step = axm_min(width, left);
        b.source_columns += step;
        b.target += step * size;
        left -= step;
    }
}

#define DEFINE_SWEEPS(stored, streamed, size)                                                      \
    static void stored(const axm_sweep *sweep) {                                                   \
        sweep_sized(sweep, size, false);                                                           \
    }                                                                                              \
    static void streamed(const axm_sweep *sweep) {                                                 \
        sweep_sized(sweep, size, true);                                                            \
    }

DEFINE_SWEEPS(sweep_1, stream_sweep_1, 1)
DEFINE_SWEEPS(sweep_2, stream_sweep_2, 2)
DEFINE_SWEEPS(sweep_4, stream_sweep_4, 4)
DEFINE_SWEEPS(sweep_8, stream_sweep_8, 8)
DEFINE_SWEEPS(sweep_16, stream_sweep_16, 16)

static axm_sweep_function *choose_sweep(ptrdiff_t column_size, bool streams) {
    static axm_sweep_function *const kernels[][2] = {
        [1] = {sweep_1, stream_sweep_1},    [2] = {sweep_2, stream_sweep_2},
        [4] = {sweep_4, stream_sweep_4},    [8] = {sweep_8, stream_sweep_8},
        [16] = {sweep_16, stream_sweep_16},
    };
    return kernels[column_size][streams];
}
