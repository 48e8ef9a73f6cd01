/*
 * The shuffle kernel, included once for each tier. Each lane takes one step of
 * the shuffle.
 *
 * Beyond what transpose.h needs, the tier defines pick_bytes(), in which an
 * index with its top bit set gives zero.
 */

/* A shuffle, held where the compiler can keep it in registers. */
typedef struct shuffle_masks {
    vector picks[AXM_MAX_SHUFFLE_VECTORS][AXM_MAX_SHUFFLE_VECTORS];
    vector fill[AXM_MAX_SHUFFLE_VECTORS];
    ptrdiff_t inputs[AXM_MAX_SHUFFLE_VECTORS];
    ptrdiff_t outputs[AXM_MAX_SHUFFLE_VECTORS];
} shuffle_masks;

/* Which side, if any, has its lanes next to one another. */
typedef enum adjacency { ADJACENT_IN_SOURCE, ADJACENT_IN_TARGET, APART } adjacency;

AXM_SPECIALISED void load_masks(shuffle_masks *masks, const axm_tile *tile, int vectors,
                                int piece) {
    const axm_shuffle *shuffle = tile->shuffle;
    const int picks = piece != 0 ? 1 : vectors;
    AXM_UNROLLED
    for (int n = 0; n < vectors; n++) {
        const u8s selectors = (u8s)load_spaced(shuffle->selectors[n], 0);
        AXM_UNROLLED
        for (int i = 0; i < picks; i++) {
            const u8s own = selectors - (uint8_t)(i * AXM_LANE);
            masks->picks[n][i] = (vector)(own | (u8s)(own >= AXM_LANE));
        }
        masks->fill[n] = load_spaced(shuffle->fill[n], 0);
        masks->inputs[n] = shuffle->inputs[n];
        masks->outputs[n] =
            tile->target_rows[shuffle->rows[n]] - tile->target_rows[0] + shuffle->outputs[n];
    }
}

/* The first lane's step starts at `source` and `target`, and each other's a pitch further on. */
AXM_SPECIALISED void shuffle_step(const shuffle_masks *masks, const uint8_t *source,
                                  ptrdiff_t source_pitch, uint8_t *target, ptrdiff_t target_pitch,
                                  adjacency adjacent, int vectors, int piece) {
    vector inputs[AXM_MAX_SHUFFLE_VECTORS];
    AXM_UNROLLED
    for (int i = 0; i < vectors; i++) {
        const uint8_t *first = source + as_index(masks->inputs[i]);
        inputs[i] =
            adjacent == ADJACENT_IN_SOURCE ? load_vector(first) : load_spaced(first, source_pitch);
        inputs[i] = piece != 0 ? pick_bytes(inputs[i], masks->picks[i][0]) : inputs[i];
    }
    if (piece != 0) {
        interleave(inputs, vectors, piece);
    }
    const int picks = piece != 0 ? 0 : vectors;
    vector outputs[AXM_MAX_SHUFFLE_VECTORS];
    AXM_UNROLLED
    for (int n = 0; n < vectors; n++) {
        outputs[n] = masks->fill[n];
        if (piece != 0) {
            outputs[n] |= inputs[n];
        }
        AXM_UNROLLED
        for (int i = 0; i < picks; i++) {
            outputs[n] |= pick_bytes(inputs[i], masks->picks[n][i]);
        }
        if (adjacent == ADJACENT_IN_TARGET) {
            store_vector(target + as_index(masks->outputs[n]), outputs[n]);
        } else {
            store_lane(target + as_index(masks->outputs[n]), outputs[n], 0);
        }
    }
    if (adjacent == ADJACENT_IN_TARGET) {
        return;
    }
    AXM_UNROLLED
    for (int lane = 1; lane < LANES; lane++) {
        AXM_UNROLLED
        for (int n = 0; n < vectors; n++) {
            store_lane(target + lane * target_pitch + as_index(masks->outputs[n]), outputs[n],
                       lane);
        }
    }
}

/* Each lane is `spacing` items after the last. The last pass overlaps the one before. */
AXM_SPECIALISED void shuffle_batches(const axm_tile *tile, const axm_shuffle *shuffle,
                                     const shuffle_masks *masks, ptrdiff_t spacing,
                                     adjacency adjacent, int vectors, int piece) {
    const axm_tile t = *tile; /* a copy, which stores of bytes cannot be taken to change */
    const ptrdiff_t source_step = shuffle->source_item_step;
    const ptrdiff_t target_step = shuffle->target_item_step;
    const ptrdiff_t pass = shuffle->items + (LANES - 1) * spacing;
    for (ptrdiff_t batch = 0; batch < t.batches; batch++) {
        const uint8_t *source = t.source + t.source_batches[batch];
        uint8_t *target = t.target + t.target_rows[batch * t.rows];
        for (ptrdiff_t left = t.columns - pass;;) {
            shuffle_step(masks, source, spacing * source_step, target, spacing * target_step,
                         adjacent, vectors, piece);
            if (__builtin_expect(left >= pass, 1)) {
                source += pass * source_step;
                target += pass * target_step;
                left -= pass;
            } else if (left > 0) {
                source += left * source_step;
                target += left * target_step;
                left = 0;
            } else {
                break;
            }
        }
    }
}

AXM_SPECIALISED void shuffle_sized(const axm_tile *tile, int vectors, int piece) {
    const axm_shuffle *shuffle = tile->shuffle;
    shuffle_masks masks;
    load_masks(&masks, tile, vectors, piece);
    const ptrdiff_t spare = tile->columns - shuffle->items;
    const ptrdiff_t spacing = axm_min(shuffle->items, LANES > 2 ? spare / 3 : (LANES - 1) * spare);
    if (spacing * shuffle->target_item_step == AXM_LANE) {
        shuffle_batches(tile, shuffle, &masks, spacing, ADJACENT_IN_TARGET, vectors, piece);
    } else if (spacing * shuffle->source_item_step == AXM_LANE) {
        shuffle_batches(tile, shuffle, &masks, spacing, ADJACENT_IN_SOURCE, vectors, piece);
    } else {
        shuffle_batches(tile, shuffle, &masks, spacing, APART, vectors, piece);
    }
}

/* A function for each count of vectors and size of piece, so that each gets all the registers. */
#define DEFINE_SHUFFLE(name, vectors, piece)                                                       \
    static void name(const axm_tile *tile) {                                                       \
        shuffle_sized(tile, vectors, piece);                                                       \
    }

DEFINE_SHUFFLE(pick_1, 1, 0)
DEFINE_SHUFFLE(pick_2, 2, 0)
DEFINE_SHUFFLE(pick_3, 3, 0)
DEFINE_SHUFFLE(pick_4, 4, 0)
DEFINE_SHUFFLE(pick_5, 5, 0)
DEFINE_SHUFFLE(pick_6, 6, 0)
DEFINE_SHUFFLE(pick_7, 7, 0)
DEFINE_SHUFFLE(pick_8, 8, 0)
DEFINE_SHUFFLE(interleave_4_by_1, 4, 1)
DEFINE_SHUFFLE(interleave_4_by_2, 4, 2)
DEFINE_SHUFFLE(interleave_4_by_4, 4, 4)
DEFINE_SHUFFLE(interleave_8_by_1, 8, 1)
DEFINE_SHUFFLE(interleave_8_by_2, 8, 2)

static axm_kernel choose_shuffle(const axm_shuffle *shuffle, ptrdiff_t columns) {
    (void)columns;
    static void (*const kernels[][AXM_MAX_SHUFFLE_VECTORS + 1])(const axm_tile *) = {
        [0] = {NULL, pick_1, pick_2, pick_3, pick_4, pick_5, pick_6, pick_7, pick_8},
        [1] = {[4] = interleave_4_by_1, [8] = interleave_8_by_1},
        [2] = {[4] = interleave_4_by_2, [8] = interleave_8_by_2},
        [4] = {[4] = interleave_4_by_4},
    };
    return (axm_kernel){kernels[shuffle->piece][shuffle->vectors], TIER};
}
