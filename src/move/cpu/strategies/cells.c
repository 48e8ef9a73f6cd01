/*
 * Moves 4-bit or swizzled elements in vectors, where the layouts permute the bits of an offset.
 *
 * A *bit* is a loop of extent 2, split off a loop of the nest, and a *cell* is up to 14 of them.
 * Lowest first, the bits of k and n lie in "K(N8k)" and in "KN" as
 *
 *     half of a byte   byte of a lane   beyond
 *          k0           k1 k2 n0 n1     n2 n3 n4 ...
 *          n0           n1 n2 n3 n4     n5 ... k0 k1 k2
 *
 * The kernel's first pass (kernels/cell.h) exchanges k0 for n0, and each round of its second takes
 * one bit out of the lane and another in. All that lies beyond a lane is a matter of tables. So is
 * a swizzle, if it moves whole lanes and the cell holds every bit that it reads.
 */
#include "move/cpu/kernels/cell.h"
#include "move/cpu/strategy.h"

enum { LANE_BITS = 4, MOST_BITS = 14, MOST_STRIDE = 1 << 26 /* so that offsets fit 32 bits */ };
enum { LONG_RUN = 1024 }; /* bytes, from which the lines at its ends no longer matter */

/* A bit's third stride is the one that it has in the latest pass's output. */
static const axm_operand HELD = AXM_PARAMETERS;

typedef struct bit_list {
    int count;
    int bits[MOST_BITS];
} bit_list;

typedef struct division {
    const axm_scheduler *scheduler;
    axm_tiling tiling; /* the loops from cell to cell */
    int bit_count;
    int64_t strides[MOST_BITS][AXM_OPERAND_COUNT];
    int halves[2];    /* 1 for a side of 4-bit elements, else 0 */
    bit_list runs[2]; /* each side's contiguous bits, lowest first */
    bit_list lane;    /* after the latest pass */
    bit_list spare;   /* in neither side's lane, so they can number the lanes of a vector */
} division;

static int place_of(const bit_list *list, int bit) {
    int place = list->count - 1;
    while (place >= 0 && list->bits[place] != bit) {
        place--;
    }
    return place;
}

static bit_list part_of(const bit_list *list, int first, int count) {
    bit_list part = {count, {0}};
    memcpy(part.bits, list->bits + first, (size_t)count * sizeof *part.bits);
    return part;
}

/* The bits of `a` that `b` lacks. */
static bit_list without(bit_list a, bit_list b) {
    bit_list rest = {0};
    for (int i = 0; i < a.count; i++) {
        if (place_of(&b, a.bits[i]) < 0) {
            rest.bits[rest.count++] = a.bits[i];
        }
    }
    return rest;
}

static bit_list joined(bit_list a, bit_list b) {
    const bit_list rest = without(b, a);
    memcpy(a.bits + a.count, rest.bits, (size_t)rest.count * sizeof *a.bits);
    a.count += rest.count;
    return a;
}

/* Every bit but those whose stride is below `least`, in the order of their strides. */
static bit_list bits_from(const division *d, axm_operand side, int64_t least) {
    bit_list list = {0};
    for (int bit = 0; bit < d->bit_count; bit++) {
        const int64_t stride = axm_abs(d->strides[bit][side]);
        if (stride >= least) {
            int at = list.count++;
            for (; at > 0 && axm_abs(d->strides[list.bits[at - 1]][side]) > stride; at--) {
                list.bits[at] = list.bits[at - 1];
            }
            list.bits[at] = bit;
        }
    }
    return list;
}

static bool split_off(division *d, axm_loop *loop) {
    if (loop->extent % 2 != 0 || d->bit_count == MOST_BITS - 1 + (d->halves[0] & d->halves[1]) ||
        axm_max(axm_abs(loop->strides[AXM_SOURCE]), loop->strides[AXM_TARGET]) > MOST_STRIDE) {
        return false;
    }
    loop->extent /= 2;
    for (axm_operand side = AXM_SOURCE; side <= AXM_TARGET; side++) {
        d->strides[d->bit_count][side] = loop->strides[side];
        loop->strides[side] *= 2;
    }
    d->bit_count++;
    return true;
}

/* Doubles a side's run, with a bit that the cell has or can get. */
static bool lengthen(division *d, axm_operand side) {
    bit_list *run = &d->runs[side];
    const int64_t stride = INT64_C(1) << run->count;
    int bit = 0;
    while (bit < d->bit_count && d->strides[bit][side] != stride) {
        bit++;
    }
    for (int i = 0; bit == d->bit_count; i++) {
        if (i == d->tiling.outer.count) {
            return false;
        }
        if (d->tiling.loops[i].strides[side] == stride) {
            split_off(d, &d->tiling.loops[i]);
        }
    }
    run->bits[run->count++] = bit;
    return true;
}

/* Takes a side's lane, and all that its swizzle reads. False unless every run then starts alike. */
static bool take_least_run(division *d, axm_operand side) {
    const axm_swizzle swizzle = axm_byte_swizzle(d->scheduler->plan, side);
    const int period = swizzle.bits > 0 ? swizzle.base + swizzle.shift + swizzle.bits : 0;
    bool fits = swizzle.bits == 0 || swizzle.base >= LANE_BITS + d->halves[side];
    while (fits && d->runs[side].count < axm_max(period, LANE_BITS + d->halves[side])) {
        fits = lengthen(d, side);
    }
    int64_t starts = d->tiling.origins[side];
    for (int i = 0; i < d->tiling.outer.count; i++) {
        starts |= d->tiling.loops[i].extent > 1 ? d->tiling.loops[i].strides[side] : 0;
    }
    for (int bit = 0; bit < d->bit_count; bit++) {
        starts |= place_of(&d->runs[side], bit) < 0 ? d->strides[bit][side] : 0;
    }
    return fits && starts % (INT64_C(1) << axm_max(period, d->halves[side])) == 0;
}

static int64_t run_bytes(const division *d, axm_operand side) {
    return INT64_C(1) << (d->runs[side].count - d->halves[side]);
}

static bit_list lane_of(const division *d, axm_operand side) {
    return part_of(&d->runs[side], d->halves[side], LANE_BITS);
}

static int count_spare_bits(const division *d) {
    return axm_rounds_below(d->scheduler->machine->kernels.vector_bytes / AXM_LANE);
}

/* Cells follow the target, but a few in a row first lengthen a short run of the source. */
static void follow_source(division *d) {
    const int64_t run = INT64_C(1) << d->runs[AXM_SOURCE].count;
    const int64_t wanted = (int64_t)LONG_RUN << d->halves[AXM_SOURCE];
    axm_loop *loops = d->tiling.loops; /* the first has been used up */
    for (axm_loop *loop = loops + 1; loop < loops + d->tiling.outer.count; loop++) {
        if (loop->strides[AXM_SOURCE] == run && run < wanted && loops->extent == 1) {
            *loops = *loop;
            loops->extent = axm_min(loop->extent & -loop->extent, wanted / run);
            loop->extent /= loops->extent;
            loop->strides[AXM_SOURCE] *= loops->extent;
            loop->strides[AXM_TARGET] *= loops->extent;
        }
    }
}

/* Chooses the cell. Its strides end up in bytes, and that of a half is then 0. */
static bool divide(division *d, const axm_scheduler *scheduler) {
    const axm_nest *nest = scheduler->nest;
    const axm_conversion *types = &scheduler->plan->problem.conversion;
    *d = (division){.scheduler = scheduler,
                    .tiling.outer.count = nest->loop_count + 1,
                    .halves = {axm_dtype_is_packed(types->from), axm_dtype_is_packed(types->to)}};
    axm_tiling *t = &d->tiling;
    memcpy(t->origins, nest->origins, sizeof t->origins);
    t->loops[0] = (axm_loop){scheduler->target_size, {1, 1}};
    memcpy(t->loops + 1, nest->loops, (size_t)nest->loop_count * sizeof *t->loops);
    if (!take_least_run(d, AXM_SOURCE) || !take_least_run(d, AXM_TARGET)) {
        return false;
    }
    /* After two lines of the source, the target's runs lead, since their ends cannot stream. */
    for (bool grows = true; grows;) {
        const axm_operand side =
            run_bytes(d, AXM_SOURCE) < axm_max(2 * AXM_LINE, run_bytes(d, AXM_TARGET) / 2)
                ? AXM_SOURCE
                : AXM_TARGET;
        grows = lengthen(d, side) || lengthen(d, side == AXM_SOURCE ? AXM_TARGET : AXM_SOURCE);
        for (int i = 0; !grows && i < t->outer.count; i++) {
            grows = split_off(d, &t->loops[i]);
        }
    }
    if (run_bytes(d, AXM_TARGET) >= LONG_RUN / 2) {
        follow_source(d);
    }
    t->tile_count = axm_loops_size(t->loops, t->outer.count);
    d->lane = lane_of(d, AXM_SOURCE);
    d->spare = bits_from(d, AXM_SOURCE, 0);
    for (axm_operand side = AXM_SOURCE; side <= AXM_TARGET; side++) {
        d->spare = without(d->spare, part_of(&d->runs[side], 0, LANE_BITS + d->halves[side]));
        for (int bit = 0; bit < d->bit_count; bit++) {
            d->strides[bit][side] /= 1 + d->halves[side];
            d->strides[bit][HELD] = d->strides[bit][AXM_SOURCE];
        }
    }
    return d->spare.count > count_spare_bits(d);
}

static ptrdiff_t list_offsets(int32_t *offsets, const division *d, bit_list list,
                              axm_operand side) {
    offsets[0] = 0;
    for (int place = 0; place < list.count; place++) {
        for (int i = 0; i < 1 << place; i++) {
            offsets[(1 << place) + i] = offsets[i] + (int32_t)d->strides[list.bits[place]][side];
        }
    }
    return (ptrdiff_t)1 << list.count;
}

/* Lists a pass's lanes, with these bits first, and returns the order of all. */
static bit_list list_pass(axm_cell_pass *pass, const division *d, bit_list first, bit_list gone) {
    const bit_list order = without(joined(first, bits_from(d, HELD, 0)), joined(d->lane, gone));
    pass->count = list_offsets(pass->lanes, d, order, HELD);
    pass->is_whole = true;
    for (int i = 0; i < count_spare_bits(d); i++) {
        pass->is_whole = pass->is_whole && d->strides[order.bits[i]][HELD] == AXM_LANE << i;
    }
    return order;
}

/* A pass has stored its lanes in this order. */
static void hold(division *d, bit_list lane, bit_list order) {
    d->lane = lane;
    for (int i = 0; i < order.count; i++) {
        d->strides[order.bits[i]][HELD] = AXM_LANE << i;
    }
}

static void write_shuffle(uint8_t *selectors, bit_list from, bit_list to) {
    selectors[0] = 0;
    for (int place = 0; place < LANE_BITS; place++) {
        for (int i = 0; i < 1 << place; i++) {
            selectors[(1 << place) + i] =
                (uint8_t)(selectors[i] + (1 << place_of(&from, to.bits[place])));
        }
    }
    for (int i = AXM_LANE; i < AXM_LINE; i += AXM_LANE) {
        memcpy(selectors + i, selectors, AXM_LANE);
    }
}

/* The target's half must tell the two vectors of a pair apart, so it first leaves the lane. */
static void plan_halves(axm_cell *cell, division *d, bit_list from, bit_list to) {
    const bit_list vector_bits = part_of(&d->spare, 0, count_spare_bits(d));
    bit_list lane = d->lane;
    bit_list pair = to;
    cell->regroups = to.count > 0 && place_of(&lane, to.bits[0]) >= 0;
    if (cell->regroups) {
        const bit_list wanted = without(lane_of(d, AXM_TARGET), joined(lane, from));
        pair = wanted.count > 0 ? part_of(&wanted, 0, 1) : part_of(&d->spare, vector_bits.count, 1);
        write_shuffle(cell->regrouping, lane, joined(without(lane, to), to));
        lane = joined(without(lane, to), pair);
    }
    const bit_list order = list_pass(&cell->halves, d, joined(vector_bits, pair), from);
    hold(d, lane, joined(joined(vector_bits, from), without(order, pair)));
    cell->half_step = from.count == 0 ? AXM_PACK_HALVES : AXM_SWAP_HALVES;
    cell->half_step = to.count == 0 ? AXM_UNPACK_HALVES : cell->half_step;
    cell->is_signed = d->scheduler->plan->problem.source.dtype == AXM_INT4 ||
                      d->scheduler->plan->problem.target.dtype == AXM_INT4;
}

/* Each round takes the lane's highest bit out, and brings another in as its lowest. */
static void plan_bytes(axm_cell *cell, division *d, bit_list half) {
    const bit_list vector_bits = part_of(&d->spare, 0, count_spare_bits(d));
    const bit_list wanted = lane_of(d, AXM_TARGET);
    const bit_list entering = without(wanted, d->lane);
    const bit_list leaving = without(d->lane, wanted);
    const bit_list staying = without(d->lane, leaving);
    cell->rounds = entering.count;
    write_shuffle(cell->before, d->lane, joined(staying, leaving));
    write_shuffle(cell->after, joined(entering, staying), wanted);
    const bit_list order = list_pass(&cell->bytes, d, joined(vector_bits, entering), half);
    hold(d, wanted, joined(joined(vector_bits, leaving), without(order, entering)));
}

static void swizzle_tables(axm_cell *cell, const division *d) {
    axm_swizzle swizzles[2];
    for (axm_operand side = AXM_SOURCE; side <= AXM_TARGET; side++) {
        swizzles[side] = axm_byte_swizzle(d->scheduler->plan, side);
        swizzles[side].base -= swizzles[side].bits > 0 ? d->halves[side] : 0;
    }
    axm_cell_pass *first = cell->bytes.count > 0 ? &cell->bytes : &cell->lanes;
    first = cell->halves.count > 0 ? &cell->halves : first;
    first->is_whole = first->is_whole && swizzles[AXM_SOURCE].bits == 0;
    for (ptrdiff_t i = 0; i < first->count; i++) {
        first->lanes[i] = (int32_t)axm_private_swizzle(swizzles[AXM_SOURCE], first->lanes[i]);
    }
    for (ptrdiff_t i = 0; i < cell->lanes.count; i++) {
        const int64_t other = axm_private_swizzle(swizzles[AXM_TARGET], i * AXM_LANE) / AXM_LANE;
        if (other < i) {
            const int32_t lane = cell->lanes.lanes[i];
            cell->lanes.lanes[i] = cell->lanes.lanes[other];
            cell->lanes.lanes[other] = lane;
        }
    }
}

/* Lists a byte to prefetch in each line; of a streamed run, only in its last, which is stored
 * plainly. */
static void list_lines(axm_cell *cell, const division *d, axm_operand side) {
    const int64_t run = run_bytes(d, side);
    const int64_t piece =
        side == AXM_TARGET && cell->streams ? run : axm_min(axm_max(run / 2, AXM_LANE), AXM_LINE);
    int32_t *offsets = cell->lines[side];
    const ptrdiff_t count = list_offsets(offsets, d, bits_from(d, side, piece), side);
    for (ptrdiff_t i = 0; i < count; i++) {
        offsets[i] += (int32_t)piece - 1;
    }
    cell->rates[side] =
        (count << 10) / (cell->halves.count + cell->bytes.count + cell->lanes.count);
}

static void prepare(axm_schedule *schedule, const axm_scheduler *scheduler) {
    axm_cell *cell = schedule->own_tables;
    division d;
    divide(&d, scheduler);
    const bit_list from = part_of(&d.runs[AXM_SOURCE], 0, d.halves[AXM_SOURCE]);
    const bit_list to = part_of(&d.runs[AXM_TARGET], 0, d.halves[AXM_TARGET]);
    cell->halves.count = cell->bytes.count = 0;
    if (memcmp(&from, &to, sizeof to) != 0) {
        plan_halves(cell, &d, from, to);
    }
    if (memcmp(d.lane.bits, lane_of(&d, AXM_TARGET).bits, LANE_BITS * sizeof(int)) != 0) {
        plan_bytes(cell, &d, to);
    }
    const bit_list order = list_pass(&cell->lanes, &d, bits_from(&d, AXM_TARGET, 0), to);
    list_offsets(cell->runs, &d, without(order, d.runs[AXM_TARGET]), AXM_TARGET);
    cell->run_lanes = (ptrdiff_t)run_bytes(&d, AXM_TARGET) / AXM_LANE;
    cell->streams = schedule->winner.store == AXM_STORE_STREAMED;
    swizzle_tables(cell, &d);
    for (axm_operand side = AXM_SOURCE; side <= AXM_TARGET; side++) {
        cell->rates[side] = 0;
        if (schedule->winner.prefetches) {
            list_lines(cell, &d, side);
        }
    }
}

/* Whether each element keeps its value, or only saturates to the 4-bit type of its own sign. */
static bool only_moves(const axm_conversion *c) {
    return axm_conversion_is_move(c) ||
           (!axm_conversion_has_steps(c) && axm_dtype_is_integer(axm_dtype_widened(c->from)) &&
            axm_dtype_widened(c->from) == axm_dtype_widened(c->to));
}

static void propose(axm_scheduler *scheduler) {
    enum { PER_CELL = 200, PER_LANE = 12 };
    const axm_nest *nest = scheduler->nest;
    division d;
    if (!scheduler->is_encoded || nest == NULL || nest->fills || nest->row_padding > 0 ||
        scheduler->machine->kernels.move_cell == NULL ||
        scheduler->table_room < (ptrdiff_t)sizeof(axm_cell) ||
        !only_moves(&scheduler->plan->problem.conversion) || !divide(&d, scheduler)) {
        return;
    }
    const bool streams = axm_streams(scheduler) && run_bytes(&d, AXM_TARGET) >= LONG_RUN / 2;
    const bool prefetches = scheduler->working_set > scheduler->machine->caches.l2.bytes;
    const int64_t lanes = (INT64_C(1) << (d.bit_count - d.halves[AXM_TARGET])) / AXM_LANE;
    axm_offer(scheduler, &(axm_proposal){.strategy = &axm_cells_strategy,
                                         .instructions = (double)((PER_CELL + PER_LANE * lanes) *
                                                                  d.tiling.tile_count),
                                         .scratch_bytes = 2 * AXM_CELL_BYTES,
                                         .store = streams ? AXM_STORE_STREAMED : AXM_STORE_DIRECT,
                                         .prefetches = prefetches,
                                         .tiling = d.tiling});
}

static void run(const axm_cpu_job *job, int64_t first, int64_t end) {
    const axm_cell *cell = job->schedule->own_tables;
    const axm_tiling *t = &job->schedule->winner.tiling;
    const axm_conversion *types = &job->cpu->plan.problem.conversion;
    const int halves[] = {axm_dtype_is_packed(types->from), axm_dtype_is_packed(types->to)};
    axm_position next;
    axm_seek(&next, t->origins, t->loops, t->outer.count, first);
    for (int64_t i = first; i < end; i++) {
        const uint8_t *source = job->source + (next.origins[AXM_SOURCE] >> halves[AXM_SOURCE]);
        uint8_t *target = job->target + (next.origins[AXM_TARGET] >> halves[AXM_TARGET]);
        axm_advance(&next, t->loops, t->outer.count);
        const uint8_t *const ahead[] = {
            job->source + (next.origins[AXM_SOURCE] >> halves[AXM_SOURCE]),
            job->target + (next.origins[AXM_TARGET] >> halves[AXM_TARGET])};
        job->cpu->kernels.move_cell(cell, source, target, job->scratch, ahead);
    }
    if (cell->streams) {
        job->cpu->kernels.end_streams();
    }
}

const axm_strategy axm_cells_strategy = {
    .name = "cells", .decodes = true, .propose = propose, .prepare = prepare, .run = run};
