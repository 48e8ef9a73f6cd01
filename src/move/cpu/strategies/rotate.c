/*
 * Splits items of N elements into N planes, or merges them, in N vectors at a time. This is the
 * in-place transpose of Catanzaro, Keller and Garland, with a vector for each row of their matrix.
 *
 * Take N = 3, and vectors of E = 4 elements. No two elements of a plane have the same place in
 * their vectors, so a *rotation*, which moves place j on by j vectors, gathers each plane:
 *
 *     a0 b0 c0 a1        a0 a3 a2 a1        a0 a1 a2 a3
 *     c2 a3 b3 c3   ->   c2 c1 c0 c3   ->   c0 c1 c2 c3
 *     b1 c1 a2 b2        b1 b0 b3 b2        b0 b1 b2 b3
 *
 * That takes a round of blends for each bit of j, and one shuffle then sorts each vector. If N and
 * E share a factor, so many planes are still mixed, and a short second rotation parts them. To
 * merge is to do the same backwards. A split's tile has N rows, and a merge's an element of N.
 */
#include "move/cpu/strategy.h"
#include "move/cpu/tiler.h"

enum {
    TILE_BYTES = 16 * AXM_TILE_BYTES, /* each row costs two extra steps, to get in line and out */
    LEAST_STREAMED = 4096,            /* bytes of a plane, so that those steps are few */
    AHEAD = 4 * AXM_LINE              /* bytes of each plane, to prefetch */
};

typedef struct side_shape {
    bool splits;
    ptrdiff_t count;  /* N */
    ptrdiff_t size;   /* of one of the N */
    ptrdiff_t pitch;  /* from one to the next, in the source */
    ptrdiff_t places; /* E */
    ptrdiff_t shared; /* the greatest factor of both */
} side_shape;

typedef struct side_tables {
    axm_rotations rotations;
    ptrdiff_t outputs[AXM_LONGEST_SIDE]; /* offsets to merge; to split, which row */
    side_shape shape;
    bool prefetches;
} side_tables;

static side_shape shape_of(const axm_tiling *t, const axm_kernels *kernels) {
    const bool splits = t->rows.count > 0;
    const axm_loop *side = &t->loops[splits ? t->rows.first : t->element.count - 1];
    side_shape s = {splits, (ptrdiff_t)side->extent, .pitch = (ptrdiff_t)side->strides[AXM_SOURCE]};
    s.size = t->source_element_size / (splits ? 1 : s.count);
    s.places = kernels->reach / s.size;
    s.shared = axm_min(s.count & -s.count, s.places);
    return s;
}

/* `side` and `items` are loops of the nest. A merge has its side first, and a split its items. */
static void offer(axm_tiler t, int side, int items) {
    const int64_t size = axm_tiler_element_bytes(&t);
    const int64_t count = t.loops[side].extent;
    const int64_t step = t.element.size * t.scheduler->target_size;
    const int64_t *along = t.loops[items].strides;
    const int64_t *across = t.loops[side].strides;
    if (count <= AXM_LONGEST_SIDE &&
        (side > items ? along[AXM_TARGET] == step && along[AXM_SOURCE] == count * size &&
                            axm_abs(across[AXM_SOURCE]) == size
                      : along[AXM_SOURCE] == size && along[AXM_TARGET] == count * step &&
                            across[AXM_TARGET] == step)) {
        axm_tiler_take(&t, side > items ? &t.rows : &t.element, side);
        axm_tiler_take(&t, &t.columns, items);
        t.rows.tile_extent = t.rows.size;
        t.columns.tile_extent =
            axm_max(axm_long_tile_bytes(t.scheduler, TILE_BYTES) / (count * size) & -AXM_LINE,
                    2 * AXM_LINE);
        axm_tiler_offer(&t);
    }
}

static void propose(axm_scheduler *scheduler) {
    const axm_kernels *kernels = &scheduler->machine->kernels;
    axm_tiler t;
    axm_tiler_start(&t, scheduler, &axm_rotate_strategy);
    if (kernels->rotate == NULL || scheduler->is_tiny || scheduler->nest->row_padding > 0 ||
        !axm_tiler_take_element(&t) || kernels->reach / 2 % axm_tiler_element_bytes(&t) != 0) {
        return;
    }
    const int first = t.element.count;
    for (int other = first + 1; other < t.loop_count; other++) {
        offer(t, other, first);
    }
    if (first + 1 < t.loop_count) {
        offer(t, first, first + 1);
    }
}

/* Its plain stores are nearly as fast as memcpy's, so it waits for half of the L3 cache to fill. */
static bool is_large(const axm_scheduler *scheduler) {
    return scheduler->working_set / 4 * 3 > scheduler->machine->large_above;
}

static bool assess(axm_proposal *proposal, const axm_scheduler *scheduler) {
    const axm_tiling *t = &proposal->tiling;
    const axm_kernels *kernels = &scheduler->machine->kernels;
    const side_shape s = shape_of(t, kernels);
    const bool in_lanes = kernels->reach == AXM_LANE;
    const int64_t plane_bytes = axm_least_of(&t->columns) * s.size;
    const int64_t steps = axm_divide_up(t->columns.per_tile * s.size, kernels->vector_bytes);
    /* Besides its blends, each vector is found, loaded, shuffled and stored. */
    const int64_t each = axm_rounds_below((int)(in_lanes ? s.places : s.count)) +
                         axm_rounds_below((int)s.shared) + 4 +
                         kernels->vector_bytes / kernels->reach;
    proposal->kernel = (axm_assessment){
        .instructions = (double)(t->batches.per_tile * (100 + steps * s.count * each)),
        .table_bytes = sizeof(side_tables) + AXM_LINE,
        .fetches_itself = true,
        .can_stream = axm_rotation_streams(kernels->vector_bytes, (int)s.count, s.splits) &&
                      !scheduler->converts && is_large(scheduler) &&
                      axm_steps_by_lines(t, &t->rows, AXM_TARGET)};
    /*
     * With plain stores, squares are faster for whole lanes and for planes that crowd a set, and
     * the shuffle kernel's two rounds are for a split into four.
     */
    const axm_cache *l1 = &scheduler->machine->caches.l1;
    const bool has_rival = s.count * s.size % AXM_LANE == 0 || (s.splits && s.count == 4);
    const bool suits = (proposal->kernel.can_stream && axm_streams(scheduler)) ||
                       ((!has_rival || scheduler->forced != NULL) &&
                        axm_steps_before_conflict(t, &t->rows, AXM_TARGET, l1) >= s.count);
    return suits && plane_bytes >= kernels->vector_bytes &&
           kernels->rotate(s.count, s.size, s.splits) != NULL;
}

/*
 * A split numbers its vectors downwards and a merge upwards, so that both rotate the same way.
 * This is the place, in the kernel's array, of the vector that a merge would hold at `index`.
 */
static ptrdiff_t slot_of(side_shape s, ptrdiff_t index) {
    return ((s.splits ? -index : index) % s.count + s.count) % s.count;
}

static void write_masks(axm_rotations *r, side_shape s) {
    for (ptrdiff_t byte = 0; byte < AXM_LINE; byte++) {
        const ptrdiff_t place = byte / s.size % s.places;
        const ptrdiff_t mixed = place / (s.places / s.shared); /* which of the mixed planes */
        /* In a lane, a distance that is left unreduced gives masks that a blend has built in. */
        const ptrdiff_t distance = s.places * s.size > AXM_LANE ? place % s.count : place;
        for (int round = 0; round < AXM_MOST_ROUNDS; round++) {
            r->item_masks[round][byte] = (distance >> round & 1) != 0 ? 0xFF : 0;
            r->plane_masks[round][byte] =
                1 << round >= s.shared || (mixed >> round & 1) != 0 ? 0xFF : 0;
        }
        for (ptrdiff_t plane = 0; plane < s.count; plane++) {
            /* Where this byte of a plane lies in its vector of items. */
            const ptrdiff_t other = byte + ((place * s.count + plane) % s.places - place) * s.size;
            r->selectors[slot_of(s, plane + mixed)][s.splits ? byte : other] =
                (uint8_t)((s.splits ? other : byte) % (s.places * s.size));
        }
    }
}

/* On a cache line, so that no mask straddles two. */
static side_tables *aligned(uint8_t *tables) {
    return (side_tables *)(void *)(tables + axm_bytes_to_line(tables, 0));
}

static void prepare(axm_schedule *schedule, const axm_scheduler *scheduler) {
    const axm_machine *machine = scheduler->machine;
    const axm_proposal *winner = &schedule->winner;
    const side_shape s = shape_of(&winner->tiling, &machine->kernels);
    side_tables *own = aligned(schedule->own_tables);
    for (ptrdiff_t i = 0; i < s.count; i++) {
        const ptrdiff_t of_items = slot_of(s, i * s.places + i / (s.count / s.shared));
        const ptrdiff_t of_plane = slot_of(s, i + s.shared - 1);
        const ptrdiff_t offset = i * machine->kernels.reach;
        if (s.splits) {
            own->rotations.inputs[of_items] = offset + axm_min((s.count - 1) * s.pitch, 0);
            own->outputs[of_plane] = s.pitch > 0 ? i : s.count - 1 - i;
        } else {
            own->rotations.inputs[of_plane] = i * s.pitch;
            own->outputs[of_items] = offset;
        }
    }
    write_masks(&own->rotations, s);
    own->shape = s;
    schedule->kernel.isa = machine->kernels.isa;
    /* A prefetch costs as much as a store, which only wide vectors or many planes repay. */
    own->prefetches = machine->kernels.vector_bytes == AXM_LINE
                          ? scheduler->working_set > machine->caches.l2.bytes
                          : is_large(scheduler) && s.count > 4;
}

/* Stores that straddle cost double, so a long row gets in line after so many items; or -1. */
static ptrdiff_t items_to_line(const axm_tile *t, const uint8_t *target, ptrdiff_t items) {
    for (ptrdiff_t i = 0; i < (t->columns >= 8 * items ? items : 1); i++) {
        if (axm_bytes_to_line(target, i * t->element_size) == 0) {
            return i;
        }
    }
    return -1;
}

/*
 * A row's steps go from its first line on. Those before that line, and one that ends with the row,
 * overlap them. A line must not get both kinds of store, so the two that they touch never stream.
 */
static void rearrange(const axm_runner *runner, const axm_tile *t) {
    const side_tables *own = aligned(runner->job.schedule->own_tables);
    const side_shape s = own->shape;
    axm_rotate_function *move = runner->kernels->rotate(s.count, s.size, s.splits);
    ptrdiff_t outputs[AXM_LONGEST_SIDE];
    for (ptrdiff_t i = 0; i < s.count; i++) {
        const ptrdiff_t output = own->outputs[i];
        outputs[i] = s.splits ? t->target_rows[output] - t->target_rows[0] : output;
    }
    const ptrdiff_t items = runner->kernels->vector_bytes / s.size;
    const uint8_t *first_target = t->target + t->target_rows[0];
    const ptrdiff_t in_line = items_to_line(t, first_target, AXM_LINE / s.size);
    const ptrdiff_t skew = axm_max(in_line, 0);
    const ptrdiff_t line = AXM_LINE / s.size;
    const ptrdiff_t tail = (t->columns - skew) % line;
    const bool streams = runner->winner->kernel.can_stream && in_line >= 0 &&
                         runner->winner->store == AXM_STORE_STREAMED &&
                         (skew + tail == 0 || t->columns * s.size >= LEAST_STREAMED);
    const ptrdiff_t begin = streams && skew > 0 ? skew + line : skew;
    const ptrdiff_t end =
        streams && tail > 0 ? t->columns - tail - line : t->columns - (t->columns - skew) % items;
    const ptrdiff_t starts[] = {0, skew, begin, end, t->columns - items};
    const ptrdiff_t steps[] = {axm_divide_up(skew, items), (begin - skew) / items,
                               (end - begin) / items, (t->columns - end) / items,
                               (t->columns - end) % items > 0};
    axm_rotating run = {.rotations = &own->rotations,
                        .outputs = outputs,
                        .ahead = own->prefetches ? AHEAD * (s.splits ? s.count : 1) : 0};
    for (ptrdiff_t batch = 0; batch < t->batches; batch++) {
        const uint8_t *source = t->source + t->source_batches[batch];
        uint8_t *target = t->target + t->target_rows[batch * t->rows];
        for (int i = 0; i < 5; i++) {
            if (steps[i] > 0) {
                run.source = source + starts[i] * t->source_column_step;
                run.target = target + starts[i] * t->element_size;
                run.steps = steps[i];
                run.streams = streams && i == 2 && (target - first_target) % AXM_LINE == 0;
                move(&run);
            }
        }
    }
}

const axm_strategy axm_rotate_strategy = {.name = "rotate",
                                          .propose = propose,
                                          .run = axm_run_tiles,
                                          .assess = assess,
                                          .prepare = prepare,
                                          .rearrange = rearrange};
