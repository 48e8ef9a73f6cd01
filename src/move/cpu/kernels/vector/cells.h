/* The kernel that moves a cell (kernels/cell.h), included once for each tier. */
#include "move/cpu/kernels/cell.h"

enum { SLICE = 128 }; /* lanes that a pass takes between prefetches */

AXM_SPECIALISED vector gather_lanes(const uint8_t *source, const int32_t *offsets, bool is_whole) {
    if (is_whole) {
        return load_vector(source + offsets[0]);
    }
    const uint8_t *lanes[LANES];
    AXM_UNROLLED
    for (int i = 0; i < LANES; i++) {
        lanes[i] = source + offsets[i];
    }
    return load_lanes(lanes);
}

/* `bias` is 8 for int4, and takes its values to those of uint4. */
AXM_SPECIALISED u32s saturate_half(vector bytes, uint8_t bias) {
    const u8s x = (u8s)bytes;
    const u8s fits = (u8s)(((x + bias) & 0xF0) == 0);
    const u8s negative = (u8s)((u32s)x >> 7) & (uint8_t)(bias / 8);
    return (u32s)((x & fits & 0x0F) | (((uint8_t)(15 - bias) + negative) & ~fits));
}

AXM_SPECIALISED vector extend_half(u32s halves, uint8_t bias) {
    return (vector)((((u8s)halves & 0x0F) ^ bias) - bias);
}

/* The next two take a slice of a pass, and return the end of what they stored. */

AXM_SPECIALISED vector *move_halves(const axm_cell *cell, const uint8_t *source, vector *out,
                                    const int32_t *next, const int32_t *end, axm_half_step step) {
    const uint8_t bias = cell->is_signed ? 8 : 0;
    const bool is_whole = cell->halves.is_whole;
    const bool regroups = cell->regroups;
    const vector regrouping = load_vector(cell->regrouping);
    for (; next < end; next += 2 * LANES) {
        vector pair[] = {gather_lanes(source, next, is_whole),
                         gather_lanes(source, next + LANES, is_whole)};
        if (regroups) {
            pair[0] = pick_bytes(pair[0], regrouping);
            pair[1] = pick_bytes(pair[1], regrouping);
            interleave(pair, 2, AXM_LANE / 2);
        }
        const u32s a = (u32s)pair[0];
        const u32s b = (u32s)pair[1];
        if (step == AXM_SWAP_HALVES) {
            const u32s difference = (a >> 4 ^ b) & 0x0F0F0F0F;
            *out++ = (vector)(a ^ difference << 4);
            *out++ = (vector)(b ^ difference);
        } else if (step == AXM_PACK_HALVES) {
            *out++ = (vector)(saturate_half(pair[0], bias) | saturate_half(pair[1], bias) << 4);
        } else {
            *out++ = extend_half(a, bias);
            *out++ = extend_half(a >> 4, bias);
            *out++ = extend_half(b, bias);
            *out++ = extend_half(b >> 4, bias);
        }
    }
    return out;
}

/* Four rounds replace all of a lane, so they need no shuffles. */
AXM_SPECIALISED vector *move_bytes(const axm_cell *cell, const uint8_t *source, vector *out,
                                   const int32_t *next, const int32_t *end, int count) {
    enum { HALF = AXM_LANE / 2 };
    const bool is_whole = cell->bytes.is_whole;
    const vector before = load_vector(cell->before);
    const vector after = load_vector(cell->after);
    while (next < end) {
        vector v[AXM_LANE];
        AXM_UNROLLED
        for (int i = 0; i < count; i++, next += LANES) {
            v[i] = gather_lanes(source, next, is_whole);
            v[i] = count < AXM_LANE ? pick_bytes(v[i], before) : v[i];
        }
        interleave(v, count < AXM_LANE ? count : HALF, 1);
        if (count == AXM_LANE) {
            interleave(v + HALF, HALF, 1);
        }
        AXM_UNROLLED
        for (int i = 0; i < count; i++) {
            *out++ = count < AXM_LANE ? pick_bytes(v[i], after) : finish_row(v, i, 1);
        }
    }
    return out;
}

static AXM_NEVER_INLINE vector *move_slice(const axm_cell *cell, const axm_cell_pass *pass,
                                           const uint8_t *source, vector *out, const int32_t *next,
                                           const int32_t *end) {
    switch (pass == &cell->bytes ? 1 << cell->rounds : 0) {
    case 1:
        return move_bytes(cell, source, out, next, end, 1);
    case 2:
        return move_bytes(cell, source, out, next, end, 2);
    case 4:
        return move_bytes(cell, source, out, next, end, 4);
    case 8:
        return move_bytes(cell, source, out, next, end, 8);
    case 16:
        return move_bytes(cell, source, out, next, end, 16);
    default:
        return cell->half_step == AXM_SWAP_HALVES
                   ? move_halves(cell, source, out, next, end, AXM_SWAP_HALVES)
               : cell->half_step == AXM_PACK_HALVES
                   ? move_halves(cell, source, out, next, end, AXM_PACK_HALVES)
                   : move_halves(cell, source, out, next, end, AXM_UNPACK_HALVES);
    }
}

/*
 * A burst of prefetches stalls the core, and a pause idles the memory. So each step fetches the
 * same share of the next cell as it moves of this one. Returns the lanes that are then done.
 */
AXM_SPECIALISED ptrdiff_t fetch_ahead(const axm_cell *cell, const uint8_t *const *ahead,
                                      ptrdiff_t done, ptrdiff_t lanes) {
    AXM_UNROLLED
    for (int side = 0; side < 2; side++) {
        const ptrdiff_t end = (done + lanes) * cell->rates[side] >> 10;
        for (ptrdiff_t i = done * cell->rates[side] >> 10; i < end; i++) {
            AXM_PREFETCH(ahead[side] + cell->lines[side][i]);
        }
    }
    return done + lanes;
}

/* Stores whole lines from the first that the run reaches, and the lanes around them one by one. */
AXM_SPECIALISED void move_run(const axm_cell *cell, uint8_t *target, const uint8_t *source,
                              const int32_t *next, const uint8_t *const *ahead, ptrdiff_t done,
                              bool streams) {
    const int32_t *end = next + cell->run_lanes;
    const ptrdiff_t slice = axm_min(cell->run_lanes, SLICE);
    for (; next < end && (uintptr_t)target % AXM_LINE >= AXM_LANE; target += AXM_LANE) {
        memcpy(target, source + *next++, AXM_LANE);
    }
    do {
        done = fetch_ahead(cell, ahead, done, slice);
        for (const int32_t *stop = next + (axm_min(end - next, SLICE) & -LINE_LANES);
             next < stop;) {
            AXM_UNROLLED
            for (int i = 0; i < LINE_LANES; i += LANES, next += LANES, target += sizeof(vector)) {
                if (streams) {
                    stream_vector(target, gather_lanes(source, next, false));
                } else {
                    store_vector(target, gather_lanes(source, next, false));
                }
            }
        }
    } while (end - next >= LINE_LANES);
    for (; next < end; target += AXM_LANE) {
        memcpy(target, source + *next++, AXM_LANE);
    }
}

static void move_cell(const axm_cell *cell, const uint8_t *source, uint8_t *target, void *scratch,
                      const uint8_t *const ahead[2]) {
    const axm_cell_pass *const passes[] = {&cell->halves, &cell->bytes};
    vector *out = scratch;
    ptrdiff_t done = 0;
    for (size_t i = 0; i < AXM_COUNT_OF(passes); i++) {
        const ptrdiff_t slice = axm_min(passes[i]->count, SLICE);
        const uint8_t *made = (const uint8_t *)out;
        for (ptrdiff_t at = 0; at < passes[i]->count; at += slice) {
            done = fetch_ahead(cell, ahead, done, slice);
            out = move_slice(cell, passes[i], source, out, passes[i]->lanes + at,
                             passes[i]->lanes + at + slice);
        }
        source = slice > 0 ? made : source;
    }
    const int32_t *run = cell->runs;
    for (ptrdiff_t at = 0; at < cell->lanes.count; at += cell->run_lanes, run++) {
        if (cell->streams && (uintptr_t)(target + *run) % AXM_LANE == 0) {
            move_run(cell, target + *run, source, cell->lanes.lanes + at, ahead, done + at, true);
        } else {
            move_run(cell, target + *run, source, cell->lanes.lanes + at, ahead, done + at, false);
        }
    }
}
