/*
 * The transpose kernel, included once for each tier. Every lane of a vector transposes its own
 * square, so no shuffle crosses lanes: the loads put the lanes where they belong.
 *
 * The tier defines TIER, load_lanes() and store_lane().
 */

/* Constants that each copy of the code is compiled for. */
typedef struct variant {
    int size;     /* of an element */
    bool uniform; /* columns and rows are evenly spaced, which spares the tables */
} variant;

/* Columns of the source, or rows of the target, from some first one on. */
typedef struct tile_side {
    uint8_t *base; /* the first itself if they are uniform, else what `offsets` count from */
    ptrdiff_t step;
    const ptrdiff_t *offsets;
} tile_side;

/* The side from its `count`th on, and `bytes` further along each. */
AXM_SPECIALISED tile_side side_from(tile_side r, ptrdiff_t count, ptrdiff_t bytes, variant v) {
    return (tile_side){r.base + (bytes + (v.uniform ? count * r.step : 0)), r.step,
                       r.offsets + count};
}

/*
 * The address of the `i`th, for i = 0, 1, 2... in turn. One register reaches four of a uniform
 * side, so that a block of 32 needs no more registers than there are.
 */
AXM_SPECIALISED uint8_t *side_next(tile_side *r, int i, variant v) {
    if (!v.uniform) {
        return r->base + as_index(r->offsets[i]);
    }
    if (i % 4 == 0) {
        r->base += i > 0 ? 4 * r->step : 0;
        __asm__("" : "+r"(r->base));
    }
    return r->base + (i % 4 == 3 ? as_index(3 * r->step) : i % 4 * r->step);
}

/* Each lane lies `lane_columns` columns and `lane_bytes` bytes on from the one before. */
AXM_SPECIALISED void load_halves(vector *halves, tile_side columns, ptrdiff_t lane_columns,
                                 ptrdiff_t lane_bytes, variant v) {
    const int side = AXM_LANE / v.size;
    tile_side runs[LANES];
    AXM_UNROLLED
    for (int lane = 0; lane < LANES; lane++) {
        runs[lane] = side_from(columns, lane * lane_columns, lane * lane_bytes, v);
    }
    AXM_UNROLLED
    for (int i = 0; i < side; i++) {
        const uint8_t *lanes[LANES];
        AXM_UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = side_next(&runs[lane], i, v);
        }
        halves[i] = load_lanes(lanes);
        if (i == side / 2 - 1 || i == side - 1) {
            interleave(halves + i + 1 - side / 2, side / 2, v.size);
        }
    }
}

/* One batch of a tile. */
typedef struct batch_plane {
    tile_side columns;
    tile_side rows;
} batch_plane;

AXM_SPECIALISED batch_plane plane_of(const axm_tile *t, ptrdiff_t batch, variant v) {
    const ptrdiff_t *target_rows = t->target_rows + batch * t->rows;
    uint8_t *source = (uint8_t *)t->source + t->source_batches[batch];
    return (batch_plane){
        {source + (v.uniform ? t->source_columns[0] : 0), t->source_column_step, t->source_columns},
        {t->target + (v.uniform ? target_rows[0] : 0), t->target_row_step, target_rows}};
}

AXM_SPECIALISED batch_plane plane_from(batch_plane p, ptrdiff_t row, ptrdiff_t column, variant v) {
    p.columns = side_from(p.columns, column, row * v.size, v);
    p.rows = side_from(p.rows, row, column * v.size, v);
    return p;
}

typedef enum direction { DOWN, ALONG } direction;

/*
 * Moves on by a block of `size`, or returns false. `*left` counts what lies beyond the block; a
 * ragged edge is finished by a block that overlaps the one before.
 */
AXM_SPECIALISED bool next_block(batch_plane *p, ptrdiff_t *left, ptrdiff_t size, direction way,
                                variant v) {
    if (__builtin_expect(*left >= size, 1)) {
        *p = plane_from(*p, way == DOWN ? size : 0, way == ALONG ? size : 0, v);
        *left -= size;
        return true;
    }
    if (*left <= 0) {
        return false;
    }
    *p = plane_from(*p, way == DOWN ? *left : 0, way == ALONG ? *left : 0, v);
    *left = 0;
    return true;
}

/* The lanes lie side by side in the target, so each of `rows` rows gets one whole vector. */
AXM_SPECIALISED void transpose_wide_block(batch_plane p, ptrdiff_t rows, variant v) {
    const int side = AXM_LANE / v.size;
    vector halves[AXM_LANE];
    load_halves(halves, p.columns, side, 0, v);
    AXM_UNROLLED
    for (int i = 0; i < side; i++) {
        store_vector(side_next(&p.rows, i, v), finish_row(halves, i, v.size));
        if (i + 1 == rows) {
            return;
        }
    }
}

/* For rows shorter than a vector: the second lane takes other rows, `spacing` on from the first. */
AXM_SPECIALISED void transpose_tall_block(batch_plane p, ptrdiff_t spacing, ptrdiff_t rows,
                                          variant v) {
    const int side = AXM_LANE / v.size;
    vector halves[AXM_LANE];
    vector finished[AXM_LANE];
    tile_side later = side_from(p.rows, spacing, 0, v);
    load_halves(halves, p.columns, 0, spacing * v.size, v);
    AXM_UNROLLED
    for (int i = 0; i < side; i++) {
        finished[i] = finish_row(halves, i, v.size);
        if (i < rows) {
            store_lane(side_next(&p.rows, i, v), finished[i], 0);
        }
    }
    if (LANES > 1 && spacing > 0) {
        AXM_UNROLLED
        for (int i = 0; i < side; i++) {
            store_lane(side_next(&later, i, v), finished[i], 1);
        }
    }
}

/*
 * Stores that straddle cost double, so a long row gets in step after its first block. This is by
 * how many columns the second block then overlaps the first.
 */
AXM_SPECIALISED ptrdiff_t skew_of(const axm_tile *t, variant v) {
    const ptrdiff_t bytes =
        (ptrdiff_t)((uintptr_t)(t->target + t->target_rows[0]) % sizeof(vector));
    /* The extra block costs most where shuffles set the pace. */
    const ptrdiff_t blocks = LANES * AXM_LANE == AXM_LINE && v.size > 1 ? 3 : 6;
    return t->columns * v.size >= blocks * LANES * AXM_LANE ? bytes / v.size : 0;
}

AXM_SPECIALISED bool next_along(batch_plane *p, ptrdiff_t *left, ptrdiff_t *skew, variant v) {
    const ptrdiff_t width = LANES * AXM_LANE / v.size;
    if (__builtin_expect(*skew == 0, 1)) {
        return next_block(p, left, width, ALONG, v);
    }
    *p = plane_from(*p, 0, width - *skew, v);
    *left -= width - *skew;
    *skew = 0;
    return true;
}

/* Takes `rows` rows, a lane's worth at most, along all the columns, and then the next. */
AXM_SPECIALISED void transpose_along(const axm_tile *t, ptrdiff_t rows, variant v) {
    const ptrdiff_t tile_skew = skew_of(t, v);
    for (ptrdiff_t batch = 0; batch < t->batches; batch++) {
        batch_plane strip = plane_of(t, batch, v);
        ptrdiff_t rows_left = t->rows - rows;
        do {
            batch_plane p = strip;
            ptrdiff_t left = t->columns - LANES * AXM_LANE / v.size;
            ptrdiff_t skew = tile_skew;
            do {
                transpose_wide_block(p, rows, v);
            } while (next_along(&p, &left, &skew, v));
        } while (next_block(&strip, &rows_left, rows, DOWN, v));
    }
}

/* Takes a vector's columns down `row_block` rows, and then the next. */
AXM_SPECIALISED void transpose_down(const axm_tile *t, ptrdiff_t row_block, variant v) {
    const ptrdiff_t side = AXM_LANE / v.size;
    for (ptrdiff_t batch = 0; batch < t->batches; batch++) {
        for (ptrdiff_t first = 0, rows = 0; first < t->rows; first += rows) {
            rows = axm_next_part(t->rows - first, row_block, side);
            batch_plane strip = plane_from(plane_of(t, batch, v), first, 0, v);
            ptrdiff_t columns_left = t->columns - LANES * side;
            ptrdiff_t skew = skew_of(t, v);
            do {
                batch_plane p = strip;
                ptrdiff_t left = rows - side;
                do {
                    transpose_wide_block(p, side, v);
                } while (next_block(&p, &left, side, DOWN, v));
            } while (next_along(&strip, &columns_left, &skew, v));
        }
    }
}

AXM_SPECIALISED void transpose_tall(const axm_tile *t, ptrdiff_t spacing, ptrdiff_t rows,
                                    variant v) {
    const ptrdiff_t side = AXM_LANE / v.size;
    const ptrdiff_t height = (LANES - 1) * spacing + rows;
    for (ptrdiff_t batch = 0; batch < t->batches; batch++) {
        batch_plane strip = plane_of(t, batch, v);
        ptrdiff_t rows_left = t->rows - height;
        do {
            batch_plane p = strip;
            ptrdiff_t left = t->columns - side;
            do {
                transpose_tall_block(p, spacing, rows, v);
            } while (next_block(&p, &left, side, ALONG, v));
        } while (next_block(&strip, &rows_left, height, DOWN, v));
    }
}

AXM_SPECIALISED void transpose_variant(const axm_tile *tile, variant v) {
    const axm_tile t = *tile; /* a copy, which stores of bytes cannot be taken to change */
    const ptrdiff_t side = AXM_LANE / v.size;
    if (LANES <= 2 && t.columns < LANES * side) {
        if (t.rows >= LANES * side) {
            transpose_tall(&t, side, side, v);
        } else {
            transpose_tall(&t, axm_max(t.rows - side, 0), axm_min(t.rows, side), v);
        }
    } else if (t.rows < side) {
        transpose_along(&t, t.rows, v);
    } else if (axm_min(t.row_block, t.rows) * v.size < AXM_LINE) {
        transpose_along(&t, side, v);
    } else {
        transpose_down(&t, t.row_block, v);
    }
}

/* A function for each variant: in one, the compiler would spill the loops' registers. */
#define DEFINE_TRANSPOSES(listed, uniform, size)                                                   \
    static void listed(const axm_tile *tile) {                                                     \
        transpose_variant(tile, (variant){size, false});                                           \
    }                                                                                              \
    static void uniform(const axm_tile *tile) {                                                    \
        transpose_variant(tile, (variant){size, true});                                            \
    }

DEFINE_TRANSPOSES(transpose_1, transpose_uniform_1, 1)
DEFINE_TRANSPOSES(transpose_2, transpose_uniform_2, 2)
DEFINE_TRANSPOSES(transpose_4, transpose_uniform_4, 4)
DEFINE_TRANSPOSES(transpose_8, transpose_uniform_8, 8)
DEFINE_TRANSPOSES(transpose_16, transpose_uniform_16, 16)

static inline axm_kernel choose_transpose(ptrdiff_t element_size, ptrdiff_t columns, bool uniform) {
    (void)columns;
    static void (*const kernels[][2])(const axm_tile *) = {
        [1] = {transpose_1, transpose_uniform_1},    [2] = {transpose_2, transpose_uniform_2},
        [4] = {transpose_4, transpose_uniform_4},    [8] = {transpose_8, transpose_uniform_8},
        [16] = {transpose_16, transpose_uniform_16},
    };
    return (axm_kernel){kernels[element_size][uniform], TIER};
}
