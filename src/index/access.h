/* What an access's counts, its solver and its pictures share. */
#ifndef AXM_INDEX_ACCESS_H
#define AXM_INDEX_ACCESS_H

#include <axismap/access.h>

#include "index/emitter.h"
#include "index/pattern.h"

enum { AXM_BANK_COUNT = 32, AXM_BANK_BITS = 32, AXM_MAX_VECTOR_BITS = 128 };

/* A pattern, repeated over the tile. */
typedef struct axm_lane_tiling {
    axm_pattern pattern;
    axm_pattern_access result;
    int64_t shape[AXM_MAX_AXES + 2];
    int64_t count; /* of offsets */
    int32_t *offsets;
} axm_lane_tiling;

struct axm_access {
    axm_arena arena;
    axm_emitter *tile;
    axm_dtype dtype;
    int element_bits;
    size_t count;
    axm_lane_tiling *tilings;
    axm_offset_function *functions;
};

/* ldmatrix moves 16 bytes for each lane. Plain loads take any vector. */
static inline bool axm_can_run(const axm_access *access, const axm_lane_tiling *tiling,
                               int64_t vector) {
    return !tiling->pattern.is_ldmatrix || vector * access->element_bits == AXM_MAX_VECTOR_BITS;
}

/* What a picture shows of an element. */
enum { AXM_IN_CONFLICT = 1, AXM_IN_WORST_PHASE = 2 };

/*
 * The vector and the counts of a tiling, were these its offsets. It gives up once the wavefronts
 * pass `limit`. `marks` is NULL, or has a byte for each stored element, which gets the bits above.
 */
void axm_count_conflicts(const axm_lane_tiling *tiling, const int32_t *offsets, int element_bits,
                         int64_t limit, axm_pattern_access *result, uint8_t *marks);

/* What --solve minimises, in this order. */
typedef struct axm_tile_cost {
    int64_t wavefronts; /* INT64_MAX if an instruction cannot run */
    int64_t instructions;
    int64_t size;
} axm_tile_cost;

/*
 * Tries the access's tile, which has no swizzle or pitch, as it is and with each of those. If one
 * costs less than `cost`, it writes the best into `*best`. False if there is no memory.
 */
bool axm_solve_tile(const axm_access *access, axm_tile_cost cost, axm_layout *best);

#endif
