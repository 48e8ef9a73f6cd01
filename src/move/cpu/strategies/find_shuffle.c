#include "move/cpu/strategies/find_shuffle.h"

#include "support/arithmetic.h"

enum { MAX_BYTES = AXM_MAX_SHUFFLE_VECTORS * AXM_LANE, NO_BYTE = 0xFF };
#define PADDING PTRDIFF_MAX

/* One way to cut the nest. Offsets are in the source, and listed in the target's order. */
typedef struct item_cut {
    axm_item_loops choice;
    ptrdiff_t size;
    ptrdiff_t item_step;
    int64_t row_items;
    ptrdiff_t rows;
    ptrdiff_t scalar_offsets[MAX_BYTES];
    ptrdiff_t row_offsets[AXM_MAX_SHUFFLE_VECTORS];
} item_cut;

/* Where each scalar of a step is, row after row. Returns their count. */
static ptrdiff_t list_step(ptrdiff_t *offsets, const item_cut *c, ptrdiff_t items) {
    ptrdiff_t count = 0;
    for (ptrdiff_t row = 0; row < c->rows; row++) {
        for (ptrdiff_t item = 0; item < items; item++) {
            const ptrdiff_t first = c->row_offsets[row] + item * c->item_step;
            for (ptrdiff_t i = 0; i < c->choice.item_scalars; i++) {
                offsets[count++] =
                    c->scalar_offsets[i] == PADDING ? PADDING : first + c->scalar_offsets[i];
            }
        }
    }
    return count;
}

/* Covers the scalars with lanes that stay between the first and last. 0 if that takes too many. */
static int cover(ptrdiff_t *lanes, const ptrdiff_t *offsets, ptrdiff_t count, ptrdiff_t size) {
    ptrdiff_t end = PTRDIFF_MIN;
    for (ptrdiff_t i = 0; i < count; i++) {
        end = offsets[i] != PADDING && offsets[i] + size > end ? offsets[i] + size : end;
    }
    int lane_count = 0;
    for (ptrdiff_t covered = PTRDIFF_MIN; covered < end; lane_count++) {
        ptrdiff_t first = end;
        for (ptrdiff_t i = 0; i < count; i++) {
            first = offsets[i] < first && offsets[i] + size > covered ? offsets[i] : first;
        }
        if (lane_count == AXM_MAX_SHUFFLE_VECTORS || (lane_count == 0 && end - first < AXM_LANE)) {
            return 0;
        }
        lanes[lane_count] = axm_min(first, end - AXM_LANE);
        covered = lanes[lane_count] + AXM_LANE;
    }
    return lane_count;
}

static uint8_t selector_for(const axm_shuffle *shuffle, ptrdiff_t offset) {
    int lane = 0;
    while (offset >= shuffle->inputs[lane] + AXM_LANE) {
        lane++;
    }
    return (uint8_t)(lane * AXM_LANE + (offset - shuffle->inputs[lane]));
}

/* Spare inputs and outputs repeat the last, since the kernel takes equally many of each. */
static void write_shuffle(axm_shuffle *shuffle, const item_cut *c, ptrdiff_t items,
                          const uint8_t *pad) {
    ptrdiff_t offsets[MAX_BYTES];
    const int inputs = cover(shuffle->inputs, offsets, list_step(offsets, c, items), c->size);
    const ptrdiff_t row_bytes = items * c->choice.item_scalars * c->size;
    const ptrdiff_t row_lanes = axm_divide_up(row_bytes, AXM_LANE);
    shuffle->vectors = (int)axm_max(inputs, c->rows * row_lanes);
    shuffle->items = items;
    shuffle->source_item_step = c->item_step;
    shuffle->target_item_step = c->choice.item_scalars * c->size;
    for (int n = 0; n < shuffle->vectors; n++) {
        const ptrdiff_t output = axm_min(n, c->rows * row_lanes - 1);
        const ptrdiff_t row = output / row_lanes;
        shuffle->inputs[n] = shuffle->inputs[axm_min(n, inputs - 1)];
        shuffle->outputs[n] = axm_min(output % row_lanes * AXM_LANE, row_bytes - AXM_LANE);
        shuffle->rows[n] = (int)row;
        const ptrdiff_t *offset = offsets + (row * row_bytes + shuffle->outputs[n]) / c->size;
        for (ptrdiff_t at = 0; at < AXM_LANE; at += c->size, offset++) {
            for (ptrdiff_t byte = 0; byte < c->size; byte++) {
                const bool pads = *offset == PADDING;
                shuffle->selectors[n][at + byte] =
                    pads ? NO_BYTE : selector_for(shuffle, *offset + byte);
                shuffle->fill[n][at + byte] = pads ? pad[byte] : 0;
            }
        }
    }
}

/* Succeeds if interleaving in such pieces takes each byte from the input that it is wanted from. */
static bool try_interleaving(axm_shuffle *shuffle, int piece) {
    uint8_t selectors[AXM_MAX_SHUFFLE_VECTORS][AXM_LANE];
    for (int byte = 0; byte < shuffle->vectors * AXM_LANE; byte++) {
        const uint8_t selector = shuffle->selectors[byte / AXM_LANE][byte % AXM_LANE];
        const int input = byte / piece % shuffle->vectors;
        if (selector != NO_BYTE && selector / AXM_LANE != input) {
            return false;
        }
        selectors[input][byte / piece / shuffle->vectors * piece + byte % piece] =
            selector == NO_BYTE ? NO_BYTE : selector % AXM_LANE;
    }
    memcpy(shuffle->selectors, selectors, (size_t)shuffle->vectors * AXM_LANE);
    shuffle->piece = piece;
    return true;
}

static void prefer_interleaving(axm_shuffle *shuffle) {
    shuffle->piece = 0;
    for (int piece = 1; shuffle->vectors % 4 == 0 && piece * shuffle->vectors <= AXM_LANE &&
                        !try_interleaving(shuffle, piece);
         piece *= 2) {
    }
}

/* Each output picks from each input, and every vector is loaded and stored. */
static double step_cost(const item_cut *c, ptrdiff_t items, double to_beat) {
    const ptrdiff_t row_bytes = items * c->choice.item_scalars * c->size;
    const int64_t outputs = c->rows * axm_divide_up(row_bytes, AXM_LANE);
    /* Steps go two at a time, so on a short row many of their bytes are moved twice. */
    const int64_t stepped = items > 0 ? axm_divide_up(c->row_items, 2 * items) * 2 * items : 1;
    const double bytes = (double)(c->rows * row_bytes) * (double)c->row_items / (double)stepped;
    if (row_bytes < AXM_LANE || outputs > AXM_MAX_SHUFFLE_VECTORS ||
        (double)(outputs * (outputs + 3)) / bytes >= to_beat) {
        return to_beat;
    }
    ptrdiff_t offsets[MAX_BYTES];
    ptrdiff_t lanes[AXM_MAX_SHUFFLE_VECTORS];
    const int inputs = cover(lanes, offsets, list_step(offsets, c, items), c->size);
    const int64_t vectors = axm_max(inputs, outputs);
    return inputs == 0 ? to_beat : (double)(vectors * (vectors + 3)) / bytes;
}

/* Rows are the loops that lie between two items in the source, as the channels of a pixel do. */
static void find_rows(item_cut *c, const axm_nest *nest) {
    axm_loop loops[AXM_MAX_LOOPS];
    int count = 0;
    c->choice.row_loop_bits = 0;
    for (int i = c->choice.item_loops + 1; i < nest->loop_count; i++) {
        if (axm_abs(nest->loops[i].strides[AXM_SOURCE]) < axm_abs(c->item_step)) {
            loops[count++] = nest->loops[i];
            c->choice.row_loop_bits |= 1U << i;
        }
    }
    if (axm_loops_size(loops, count) > AXM_MAX_SHUFFLE_VECTORS) {
        count = 0;
        c->choice.row_loop_bits = 0;
    }
    c->rows = axm_loops_size(loops, count);
    axm_list_offsets(c->row_offsets, c->rows, loops, count, AXM_SOURCE);
}

/* Takes the next loop into the item. False if the item would outgrow any shuffle. */
static bool grow_item(item_cut *c, const axm_nest *nest) {
    const axm_loop *loop = &nest->loops[c->choice.item_loops];
    const int64_t extent = loop->extent + (c->choice.item_loops == 0 ? nest->row_padding : 0);
    const ptrdiff_t before = c->choice.item_scalars;
    if (extent > MAX_BYTES / (before * c->size)) {
        return false;
    }
    for (ptrdiff_t i = before; i < before * extent; i++) {
        const ptrdiff_t inner = c->scalar_offsets[i % before];
        const bool pads = inner == PADDING || i / before >= loop->extent;
        c->scalar_offsets[i] = pads ? PADDING : inner + i / before * loop->strides[AXM_SOURCE];
    }
    c->choice.item_scalars *= extent;
    c->choice.item_loops++;
    return true;
}

bool axm_find_shuffle(axm_shuffle *shuffle, axm_item_loops *choice, const axm_nest *nest,
                      ptrdiff_t source_size, ptrdiff_t target_size, const uint8_t *pad,
                      double rival_cost) {
    item_cut c = {.choice = {.item_scalars = 1}, .size = source_size};
    item_cut best = c;
    ptrdiff_t best_items = 0;
    double best_cost = rival_cost;
    if (nest->row_padding > 0 && !grow_item(&c, nest)) {
        return false;
    }
    while (c.choice.item_loops < nest->loop_count) {
        const axm_loop *row = &nest->loops[c.choice.item_loops];
        /* Lone scalars may have gaps between them, if they are stored through scratch. */
        if (c.choice.item_loops > 0 &&
            row->strides[AXM_TARGET] != c.choice.item_scalars * target_size) {
            break;
        }
        c.item_step = row->strides[AXM_SOURCE];
        c.row_items = row->extent;
        find_rows(&c, nest);
        for (ptrdiff_t lanes = 1; lanes <= AXM_MAX_SHUFFLE_VECTORS; lanes++) {
            const ptrdiff_t items =
                axm_min(lanes * AXM_LANE / (c.choice.item_scalars * c.size), row->extent);
            const double cost = step_cost(&c, items, best_cost);
            if (cost < best_cost) {
                best = c;
                best_items = items;
                best_cost = cost;
            }
        }
        if (!grow_item(&c, nest)) {
            break;
        }
    }
    if (best_items > 0) {
        write_shuffle(shuffle, &best, best_items, pad);
        prefer_interleaving(shuffle);
        *choice = best.choice;
    }
    return best_items > 0;
}
