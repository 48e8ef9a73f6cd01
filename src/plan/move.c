/* Hands a tile to its kernel, and keeps the kernel's wide loads inside the source. */
#include "core/arithmetic.h"
#include "plan/walk.h"

/* A transpose whose source is staged goes in pieces of about this many bytes each way. */
enum { PIECE_ROW_BYTES = 128, PIECE_COLUMNS = 64 };

void axm_repeat_pad(uint8_t *buffer, size_t size, const axm_plan *plan) {
    const size_t mask = axm_dtype_size(plan->problem.target.dtype) - 1;
    for (size_t i = 0; i < AXM_LANE; i++) {
        buffer[i] = plan->problem.pad[i & mask];
    }
    for (size_t at = AXM_LANE; at < size; at += AXM_LANE) {
        memcpy(buffer + at, buffer, AXM_LANE);
    }
}

static void copy_rows(const axm_tile *tile) {
    for (ptrdiff_t layer = 0; layer < tile->layers; layer++) {
        memcpy(tile->target + tile->target_rows[layer], tile->source + tile->source_layers[layer],
               (size_t)(tile->columns * tile->element_size));
    }
}

static void fill_rows(const axm_tile *tile) {
    const ptrdiff_t size = tile->columns * tile->element_size;
    for (ptrdiff_t layer = 0; layer < tile->layers; layer++) {
        uint8_t *row = tile->target + tile->target_rows[layer];
        for (ptrdiff_t at = 0; at < size; at += AXM_WIDEST_PAD) {
            memcpy(row + at, tile->source, (size_t)axm_min(size - at, AXM_WIDEST_PAD));
        }
    }
}

static void shuffle_rows(const axm_walk *walk, const axm_tile *tile) {
    const axm_schedule *s = walk->schedule;
    ptrdiff_t outputs[AXM_MAX_SHUFFLE_VECTORS];
    for (int n = 0; n < s->pattern.vectors; n++) {
        outputs[n] =
            tile->target_rows[s->pattern_rows[n]] - tile->target_rows[0] + s->pattern.outputs[n];
    }
    walk->plan->kernels.shuffle(tile, &s->pattern, outputs, tile->columns);
}

static ptrdiff_t largest(const ptrdiff_t *offsets, ptrdiff_t count) {
    ptrdiff_t result = offsets[0];
    for (ptrdiff_t i = 1; i < count; i++) {
        result = offsets[i] > result ? offsets[i] : result;
    }
    return result;
}

/* How many of a tile's first layers end at least `margin` bytes before the source does. */
static ptrdiff_t layers_with_margin(const axm_walk *walk, const axm_tile *tile, ptrdiff_t margin) {
    const ptrdiff_t room = walk->source_end - tile->source - margin;
    if (walk->schedule->source_reach <= room) {
        return tile->layers;
    }
    const ptrdiff_t layer_reach = largest(tile->source_columns, tile->columns) +
                                  axm_max((tile->rows - 1) * tile->source_row_step, 0) +
                                  tile->element_size;
    ptrdiff_t layers = 0;
    while (layers < tile->layers && tile->source_layers[layers] + layer_reach <= room) {
        layers++;
    }
    return layers;
}

static axm_tile some_layers(const axm_tile *tile, ptrdiff_t first, ptrdiff_t end) {
    axm_tile part = *tile;
    part.layers = end - first;
    part.source_layers += first;
    part.target_rows += first * tile->rows;
    return part;
}

/* A piece takes in a remainder of less than `least`. */
static ptrdiff_t piece_size(ptrdiff_t left, ptrdiff_t wanted, ptrdiff_t least) {
    return left < wanted + least ? left : wanted;
}

/* The columns are first copied side by side, where a padding column can stand among them. */
static void transpose_staged(const axm_walk *walk, const axm_tile *tile) {
    enum { PITCH = PIECE_ROW_BYTES + AXM_LANE * 2, MOST_COLUMNS = PIECE_COLUMNS + AXM_LANE };
    _Alignas(AXM_LINE) uint8_t stage[MOST_COLUMNS * PITCH];
    ptrdiff_t staged_columns[MOST_COLUMNS];
    static const ptrdiff_t at_start = 0;
    const axm_kernels *kernels = &walk->plan->kernels;
    const ptrdiff_t size = tile->element_size;
    const ptrdiff_t side = AXM_LANE / size;
    const ptrdiff_t filled = axm_min(tile->columns, walk->schedule->filled_columns);
    uint8_t *const pads = stage + (MOST_COLUMNS - 1) * PITCH;
    if (filled < tile->columns) {
        axm_repeat_pad(pads, PITCH, walk->plan);
    }

    for (ptrdiff_t column = 0, columns = 0; column < tile->columns; column += columns) {
        columns = piece_size(tile->columns - column, PIECE_COLUMNS, side);
        const ptrdiff_t copied = axm_max(axm_min(filled - column, columns), 0);
        for (ptrdiff_t i = 0; i < axm_max(columns, side); i++) {
            staged_columns[i] = i < copied ? i * PITCH : pads - stage;
        }
        for (ptrdiff_t layer = 0; layer < tile->layers; layer++) {
            for (ptrdiff_t row = 0, rows = 0; row < tile->rows; row += rows) {
                rows = piece_size(tile->rows - row, PIECE_ROW_BYTES / size, side);
                const axm_tile copy = {.source =
                                           tile->source + tile->source_layers[layer] + row * size,
                                       .target = stage,
                                       .element_size = rows * size,
                                       .layers = copied,
                                       .rows = 1,
                                       .columns = 1,
                                       .source_layers = tile->source_columns + column,
                                       .source_columns = &at_start,
                                       .target_rows = staged_columns};
                const axm_tile piece = {.source = stage,
                                        .target = tile->target + column * size,
                                        .element_size = size,
                                        .layers = 1,
                                        .rows = rows,
                                        .columns = columns,
                                        .source_row_step = size,
                                        .source_layers = &at_start,
                                        .source_columns = staged_columns,
                                        .target_rows =
                                            tile->target_rows + layer * tile->rows + row};
                kernels->gather(&copy, false);
                kernels->transpose(&piece);
            }
        }
    }
}

static void transpose_tile(const axm_walk *walk, const axm_tile *tile) {
    const ptrdiff_t spare = AXM_LANE - tile->rows * tile->element_size;
    ptrdiff_t direct = 0;
    if (!walk->schedule->stages_source) {
        direct = spare <= 0 ? tile->layers : layers_with_margin(walk, tile, spare);
    }
    if (direct == tile->layers) {
        walk->plan->kernels.transpose(tile);
        return;
    }
    const axm_tile first = some_layers(tile, 0, direct);
    const axm_tile rest = some_layers(tile, direct, tile->layers);
    walk->plan->kernels.transpose(&first);
    transpose_staged(walk, &rest);
}

void axm_move_tile(const axm_walk *walk, const axm_tile *tile) {
    switch (walk->schedule->method) {
    case AXM_COPY:
        copy_rows(tile);
        break;
    case AXM_FILL:
        fill_rows(tile);
        break;
    case AXM_TRANSPOSE:
        transpose_tile(walk, tile);
        break;
    case AXM_SHUFFLE:
        shuffle_rows(walk, tile);
        break;
    case AXM_GATHER:
        walk->plan->kernels.gather(tile, layers_with_margin(walk, tile, AXM_GATHER_SLACK) ==
                                             tile->layers);
        break;
    }
}
