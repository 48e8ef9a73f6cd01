/* The model of shared memory's banks, and the search for the tile that suits it best. */
#include <stdlib.h>
#include <string.h>

#include "index/access.h"

static int32_t find_vector(const axm_lane_tiling *tiling, const int32_t *offsets,
                           int element_bits) {
    int32_t vector = AXM_MAX_VECTOR_BITS / element_bits;
    while (tiling->pattern.registers % vector != 0) {
        vector /= 2;
    }
    for (int32_t i = 0; vector > 1 && i < tiling->count; i++) {
        while (offsets[i] != (offsets[i & -vector] & -vector) + (i & (vector - 1))) {
            vector /= 2;
        }
    }
    return vector;
}

/*
 * Vectors are aligned, so two lanes use either the same banks or none in common. Banks are thus
 * counted in *groups* that are one vector wide, or one word. A phase has as many lanes as groups.
 */
typedef struct phase {
    const int32_t *offsets; /* of the first lane's vector */
    int64_t lane_stride;
    int64_t lanes;
    int32_t vector;
    int32_t group_count;
    int group_shift; /* takes an offset to its row of banks and its group */
    uint8_t ways[AXM_BANK_COUNT];
} phase;

/* Fills in each group's ways, and returns the most. */
static int serve(phase *p) {
    int32_t served[AXM_BANK_COUNT][AXM_BANK_COUNT];
    int most = 0;
    memset(p->ways, 0, sizeof p->ways);
    for (int64_t lane = 0; lane < p->lanes; lane++) {
        const int32_t word = p->offsets[lane * p->lane_stride] >> p->group_shift;
        const int32_t group = word & (p->group_count - 1);
        int way = 0;
        served[group][p->ways[group]] = word;
        while (served[group][way] != word) {
            way++;
        }
        if (way == p->ways[group]) {
            most = ++p->ways[group] > most ? p->ways[group] : most;
        }
    }
    return most;
}

/* Marks the phase's elements whose banks serve at least so many words. */
static void mark(const phase *p, int least_ways, uint8_t bit, uint8_t *marks) {
    for (int64_t lane = 0; marks != NULL && lane < p->lanes; lane++) {
        const int32_t offset = p->offsets[lane * p->lane_stride];
        const int ways = p->ways[offset >> p->group_shift & (p->group_count - 1)];
        for (int32_t i = 0; ways >= least_ways && i < p->vector; i++) {
            marks[offset + i] |= bit;
        }
    }
}

void axm_count_conflicts(const axm_lane_tiling *tiling, const int32_t *offsets, int element_bits,
                         int64_t limit, axm_pattern_access *result, uint8_t *marks) {
    const axm_pattern *pattern = &tiling->pattern;
    const int32_t vector = find_vector(tiling, offsets, element_bits);
    const int64_t warps = axm_divide_up(pattern->lanes, pattern->is_amd ? 64 : 32);
    result->vector = vector;
    result->instructions = tiling->count / pattern->lanes / vector * warps;
    result->ways = result->wavefronts = pattern->is_amd ? AXM_UNKNOWN : 0;
    if (pattern->is_amd) {
        return;
    }
    phase p = {.lane_stride = pattern->registers, .vector = vector};
    while (element_bits << p.group_shift < axm_max(AXM_BANK_BITS, (int64_t)vector * element_bits)) {
        p.group_shift++;
    }
    p.group_count = AXM_BANK_COUNT * AXM_BANK_BITS / (element_bits << p.group_shift);
    phase worst = {0};
    for (int64_t place = 0; place < tiling->count && result->wavefronts <= limit;
         place += pattern->map.size) {
        for (int64_t first = 0; first < pattern->registers; first += vector) {
            for (int64_t lane = 0; lane < pattern->lanes; lane += p.group_count) {
                p.offsets = offsets + place + lane * pattern->registers + first;
                p.lanes = axm_min(p.group_count, pattern->lanes - lane);
                const int ways = serve(&p);
                result->wavefronts += ways;
                if (ways > result->ways) {
                    result->ways = ways;
                    worst = p;
                }
                mark(&p, 2, AXM_IN_CONFLICT, marks);
            }
        }
    }
    mark(&worst, 1, AXM_IN_WORST_PHASE, marks);
}

typedef struct solver {
    const axm_access *access;
    int32_t *offsets; /* room for any tiling's */
    axm_tile_cost least;
    axm_layout *best;
} solver;

/* Moves a plain tile's offsets by a swizzle, or by a `gap` after every `span` elements. */
static void move_offsets(const axm_lane_tiling *t, axm_swizzle swizzle, uint32_t span, uint32_t gap,
                         int32_t *moved) {
    const int32_t mask = ((1 << swizzle.bits) - 1) << swizzle.base;
    for (int64_t i = 0; gap == 0 && i < t->count; i++) {
        moved[i] = t->offsets[i] ^ (t->offsets[i] >> swizzle.shift & mask);
    }
    for (int64_t i = 0; gap != 0 && i < t->count; i++) {
        moved[i] = t->offsets[i] + (int32_t)((uint32_t)t->offsets[i] / span * gap);
    }
}

static void try_tile(solver *s, const axm_layout *tile, int32_t span, int32_t gap) {
    const axm_access *access = s->access;
    const int64_t size = access->tile->map.size;
    axm_tile_cost cost = {0, 0, size + size / span * gap};
    for (const axm_lane_tiling *t = access->tilings; t < access->tilings + access->count; t++) {
        move_offsets(t, tile->swizzle, (uint32_t)span, (uint32_t)gap, s->offsets);
        axm_pattern_access counts;
        axm_count_conflicts(t, s->offsets, access->element_bits,
                            s->least.wavefronts - cost.wavefronts, &counts, NULL);
        cost.wavefronts += counts.wavefronts;
        cost.instructions += counts.instructions;
        if (cost.wavefronts > s->least.wavefronts || !axm_can_run(access, t, counts.vector)) {
            return;
        }
    }
    if (cost.wavefronts < s->least.wavefronts || cost.instructions < s->least.instructions ||
        (cost.instructions == s->least.instructions && cost.size < s->least.size)) {
        s->least = cost;
        *s->best = *tile;
    }
}

/* Skips swizzles that read bits above the tile's offsets: they equal one with fewer bits. */
static void try_swizzles(solver *s) {
    axm_layout tile = s->access->tile->layout;
    const int64_t size = s->access->tile->map.size;
    for (int bits = 1; size % ((int64_t)1 << bits) == 0; bits++) {
        for (int base = 0; size % ((int64_t)1 << (bits + base)) == 0; base++) {
            for (int shift = bits; (int64_t)1 << (bits + base + shift - 1) < size; shift++) {
                tile.swizzle = (axm_swizzle){bits, base, shift};
                try_tile(s, &tile, 1, 0);
            }
        }
    }
}

/* A pitch that is longer by a whole row of banks puts every element in the same bank again. */
static void try_pitches(solver *s) {
    const axm_emitter *plain = s->access->tile;
    const int32_t period = AXM_BANK_COUNT * AXM_BANK_BITS / s->access->element_bits;
    int32_t stride = 1;
    for (int dimension = plain->layout.rank - 1; dimension > 0; dimension--) {
        const int32_t length = (int32_t)plain->shape.items[dimension]->number;
        axm_layout tile = plain->layout;
        for (int32_t padding = 1; padding < period; padding++) {
            tile.pitches[dimension] = length + padding;
            try_tile(s, &tile, length * stride, padding * stride);
        }
        stride *= length;
    }
}

bool axm_solve_tile(const axm_access *access, axm_tile_cost cost, axm_layout *best) {
    int64_t most = 1;
    for (size_t i = 0; i < access->count; i++) {
        most = axm_max(most, access->tilings[i].count);
    }
    solver s = {access, calloc((size_t)most, sizeof *s.offsets), cost, best};
    if (s.offsets == NULL) {
        return false;
    }
    try_tile(&s, &access->tile->layout, 1, 0);
    try_swizzles(&s);
    try_pitches(&s);
    free(s.offsets);
    return true;
}
