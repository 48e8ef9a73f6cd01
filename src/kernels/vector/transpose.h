/*
 * The transpose kernel, included once for each tier. Every lane of a vector transposes its own
 * square, so no shuffle crosses lanes: the loads put the lanes where they belong.
 *
 * The tier defines LANES, the type `vector`, load_lanes(), store_vector(), store_lane(),
 * interleave_low() and interleave_high().
 */
#include "core/arithmetic.h"
#include "kernels/kernels.h"

/* Interleaving the first half of the rows with the second, log2(side) times, transposes them. */
AXM_SPECIALISED void transpose_squares(vector *rows, int size) {
    const int side = AXM_LANE / size;
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
        vector mixed[AXM_LANE];
#pragma GCC unroll 8
        for (int i = 0; i < side / 2; i++) {
            mixed[2 * i] = interleave_low(rows[i], rows[i + side / 2], size);
            mixed[2 * i + 1] = interleave_high(rows[i], rows[i + side / 2], size);
        }
#pragma GCC unroll 16
        for (int i = 0; i < side; i++) {
            rows[i] = mixed[i];
        }
    }
}

/* The lanes lie side by side in the target, so each row gets one whole vector. */
AXM_SPECIALISED void transpose_wide_block(const uint8_t *source, const ptrdiff_t *source_columns,
                                          uint8_t *target, const ptrdiff_t *target_rows,
                                          ptrdiff_t rows, int size) {
    const int side = AXM_LANE / size;
    vector block[AXM_LANE];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) {
        const uint8_t *lanes[LANES];
#pragma GCC unroll 4
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = source + source_columns[lane * side + i];
        }
        block[i] = load_lanes(lanes);
    }
    transpose_squares(block, size);
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) {
        if (i < rows) {
            store_vector(target + target_rows[i], block[i]);
        }
    }
}

/* For rows shorter than a vector: each lane takes other rows. `first` is each lane's first row. */
AXM_SPECIALISED void transpose_tall_block(const uint8_t *source, const ptrdiff_t *source_columns,
                                          uint8_t *target, const ptrdiff_t *target_rows,
                                          const ptrdiff_t *first, ptrdiff_t rows, int size) {
    const int side = AXM_LANE / size;
    vector block[AXM_LANE];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) {
        const uint8_t *lanes[LANES];
#pragma GCC unroll 4
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = source + first[lane] * size + source_columns[i];
        }
        block[i] = load_lanes(lanes);
    }
    transpose_squares(block, size);
#pragma GCC unroll 4
    for (int lane = 0; lane < LANES; lane++) {
        if (lane > 0 && first[lane] == first[lane - 1]) {
            break;
        }
#pragma GCC unroll 16
        for (int i = 0; i < side; i++) {
            if (i < rows) {
                store_lane(target + target_rows[first[lane] + i], block[i], lane);
            }
        }
    }
}

/* In both of these, a ragged edge is finished by a block that overlaps the one before. */

AXM_SPECIALISED void transpose_wide(const axm_tile *t, ptrdiff_t block_rows, int size) {
    const ptrdiff_t width = LANES * AXM_LANE / size;
    const ptrdiff_t last_row = t->rows - block_rows;
    const ptrdiff_t last_column = t->columns - width;
    for (ptrdiff_t layer = 0; layer < t->layers; layer++) {
        for (ptrdiff_t next_row = 0; next_row < t->rows; next_row += block_rows) {
            const ptrdiff_t row = axm_min(next_row, last_row);
            const uint8_t *source = t->source + t->source_layers[layer] + row * size;
            const ptrdiff_t *target_rows = t->target_rows + layer * t->rows + row;
            for (ptrdiff_t next_column = 0; next_column < t->columns; next_column += width) {
                const ptrdiff_t column = axm_min(next_column, last_column);
                transpose_wide_block(source, t->source_columns + column, t->target + column * size,
                                     target_rows, block_rows, size);
            }
        }
    }
}

AXM_SPECIALISED void transpose_tall(const axm_tile *t, ptrdiff_t block_rows, int size) {
    const ptrdiff_t side = AXM_LANE / size;
    const ptrdiff_t last_column = axm_max(t->columns - side, 0);
    for (ptrdiff_t layer = 0; layer < t->layers; layer++) {
        for (ptrdiff_t row = 0; row < t->rows; row += LANES * side) {
            ptrdiff_t first[LANES];
            for (int lane = 0; lane < LANES; lane++) {
                first[lane] = axm_min(row + lane * side, t->rows - block_rows);
            }
            for (ptrdiff_t next_column = 0; next_column < t->columns; next_column += side) {
                const ptrdiff_t column = axm_min(next_column, last_column);
                transpose_tall_block(t->source + t->source_layers[layer],
                                     t->source_columns + column, t->target + column * size,
                                     t->target_rows + layer * t->rows, first, block_rows, size);
            }
        }
    }
}

AXM_SPECIALISED void transpose_sized(const axm_tile *tile, int size) {
    const axm_tile t = *tile; /* a copy, which stores of bytes cannot be taken to change */
    const ptrdiff_t side = AXM_LANE / size;
    if (t.columns < LANES * side) {
        transpose_tall(&t, axm_min(t.rows, side), size);
    } else if (t.rows >= side) {
        transpose_wide(&t, side, size);
    } else {
        transpose_wide(&t, t.rows, size);
    }
}

static inline void transpose(const axm_tile *tile) {
    switch (tile->element_size) {
    case 1:
        transpose_sized(tile, 1);
        break;
    case 2:
        transpose_sized(tile, 2);
        break;
    case 4:
        transpose_sized(tile, 4);
        break;
    case 8:
        transpose_sized(tile, 8);
        break;
    default:
        transpose_sized(tile, AXM_LANE);
    }
}
