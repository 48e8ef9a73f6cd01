/*
 * The shuffle kernel, included once for each tier of one or two lanes. Each lane takes one step of
 * the pattern.
 *
 * Beyond what transpose.h needs, the tier defines load_vector(), and pick_bytes(), in which an
 * index with its top bit set gives zero.
 */
#include "core/arithmetic.h"
#include "kernels/kernels.h"

typedef uint8_t byte_vector __attribute__((vector_size(sizeof(vector))));

/* The lanes are `distance` bytes apart. */
AXM_SPECIALISED vector load_spaced(const uint8_t *first, ptrdiff_t distance) {
    const uint8_t *const lanes[] = {first, first + distance};
    return distance == AXM_LANE ? load_vector(first) : load_lanes(lanes);
}

AXM_SPECIALISED void store_spaced(uint8_t *first, ptrdiff_t distance, vector value) {
    if (LANES == 1 || distance == AXM_LANE) {
        store_vector(first, value);
    } else {
        store_lane(first, value, 0);
        store_lane(first + distance, value, 1);
    }
}

/* A pattern, held where the compiler can keep it in registers. */
typedef struct shuffle_masks {
    vector picks[AXM_MAX_SHUFFLE_VECTORS][AXM_MAX_SHUFFLE_VECTORS];
    vector fill[AXM_MAX_SHUFFLE_VECTORS];
    ptrdiff_t inputs[AXM_MAX_SHUFFLE_VECTORS];
    ptrdiff_t outputs[AXM_MAX_SHUFFLE_VECTORS];
} shuffle_masks;

AXM_SPECIALISED void shuffle_step(const shuffle_masks *masks, const uint8_t *source,
                                  ptrdiff_t source_distance, uint8_t *target,
                                  ptrdiff_t target_distance, int vectors) {
    vector inputs[AXM_MAX_SHUFFLE_VECTORS];
#pragma GCC unroll 8
    for (int i = 0; i < vectors; i++) {
        inputs[i] = load_spaced(source + masks->inputs[i], source_distance);
    }
#pragma GCC unroll 8
    for (int n = 0; n < vectors; n++) {
        vector output = masks->fill[n];
#pragma GCC unroll 8
        for (int i = 0; i < vectors; i++) {
            output |= pick_bytes(inputs[i], masks->picks[n][i]);
        }
        store_spaced(target + masks->outputs[n], target_distance, output);
    }
}

AXM_SPECIALISED void shuffle_sized(const axm_tile *tile, const axm_pattern *pattern,
                                   const ptrdiff_t *outputs, ptrdiff_t items, int vectors) {
    shuffle_masks masks;
    for (int n = 0; n < vectors; n++) {
        const byte_vector selectors = (byte_vector)load_spaced(pattern->selectors[n], 0);
        for (int i = 0; i < vectors; i++) {
            const byte_vector own = selectors - (uint8_t)(i * AXM_LANE);
            masks.picks[n][i] = (vector)(own | (byte_vector)(own >= AXM_LANE));
        }
        masks.fill[n] = load_spaced(pattern->fill[n], 0);
        masks.inputs[n] = pattern->inputs[n];
        masks.outputs[n] = outputs[n];
    }

    /* The lanes overlap if the items are few, and the last pass overlaps the one before. */
    const axm_tile t = *tile;
    const ptrdiff_t source_step = pattern->source_item_step;
    const ptrdiff_t target_step = pattern->target_item_step;
    const ptrdiff_t lane_items = LANES == 1 ? 0 : axm_min(pattern->items, items - pattern->items);
    const ptrdiff_t pass_items = pattern->items + lane_items;
    const ptrdiff_t source_distance = lane_items * source_step;
    const ptrdiff_t target_distance = lane_items * target_step;
    for (ptrdiff_t layer = 0; layer < t.layers; layer++) {
        const uint8_t *source = t.source + t.source_layers[layer];
        uint8_t *target = t.target + t.target_rows[layer * t.rows];
        for (ptrdiff_t next = 0; next < items; next += pass_items) {
            const ptrdiff_t item = axm_min(next, items - pass_items);
            const uint8_t *from = source + item * source_step;
            uint8_t *to = target + item * target_step;
            /* Splitting and merging are common enough to get their test out of the step. */
            if (target_distance == AXM_LANE && source_distance != AXM_LANE) {
                shuffle_step(&masks, from, source_distance, to, AXM_LANE, vectors);
            } else {
                shuffle_step(&masks, from, source_distance, to, target_distance, vectors);
            }
        }
    }
}

static void shuffle(const axm_tile *tile, const axm_pattern *pattern, const ptrdiff_t *outputs,
                    ptrdiff_t items) {
    switch (pattern->vectors) {
    case 1:
        shuffle_sized(tile, pattern, outputs, items, 1);
        break;
    case 2:
        shuffle_sized(tile, pattern, outputs, items, 2);
        break;
    case 3:
        shuffle_sized(tile, pattern, outputs, items, 3);
        break;
    case 4:
        shuffle_sized(tile, pattern, outputs, items, 4);
        break;
    case 5:
        shuffle_sized(tile, pattern, outputs, items, 5);
        break;
    case 6:
        shuffle_sized(tile, pattern, outputs, items, 6);
        break;
    case 7:
        shuffle_sized(tile, pattern, outputs, items, 7);
        break;
    default:
        shuffle_sized(tile, pattern, outputs, items, AXM_MAX_SHUFFLE_VECTORS);
    }
}
