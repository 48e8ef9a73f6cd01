/*
 * The kernel that splits and merges short sides, included once for each tier: see
 * strategies/rotate.c.
 *
 * Beyond what lines.h needs, the tier defines REACH, the bytes that permute_bytes() can reach, and
 * blend_bytes(), which takes the second vector's bytes where the mask's are 0xFF. If its `piece` is
 * not 0, the mask marks every other piece of that size.
 */

enum { FEW = 4 };

/* Constants that each copy of the code is compiled for. */
typedef struct short_side {
    int count;
    int size; /* of an element; 0 where a shuffle reaches a line, and the masks alone say it */
    bool splits;
} short_side;

/* Each byte moves to the same place in another vector, by the sum of its rounds' distances. */
AXM_SPECIALISED void rotate(vector *vectors, const axm_rotations *r, bool of_items, short_side s) {
    const int places = s.size > 0 ? AXM_LANE / s.size : s.count;
    const int shared = s.size > 0 && s.count % places == 0 ? places : s.count & -s.count;
    const int rounds = axm_rounds_below(of_items ? places : shared);
    AXM_UNROLLED
    for (int round = 0; round < rounds; round++) {
        const vector mask = load_vector(of_items ? r->item_masks[round] : r->plane_masks[round]);
        const int piece = (of_items ? s.size : s.size * places / shared) << round;
        vector before[AXM_LONGEST_SIDE];
        AXM_UNROLLED
        for (int i = 0; i < s.count; i++) {
            before[i] = vectors[i];
        }
        AXM_UNROLLED
        for (int i = 0; i < s.count; i++) {
            const vector later = before[(i + (1 << round)) % s.count];
            vectors[i] = of_items ? blend_bytes(before[i], later, mask, piece)
                                  : blend_bytes(later, before[i], mask, piece);
        }
    }
}

/* Where a shuffle reaches only a lane, the next lane's items lie `count` lanes further on. */
AXM_SPECIALISED void store_rotated(const vector *vectors, const axm_rotating *run, short_side s,
                                   bool streams) {
    AXM_UNROLLED
    for (int i = 0; i < s.count; i++) {
        uint8_t *first = run->target + as_index(run->outputs[i]);
        if (REACH < sizeof(vector) && !s.splits) {
            store_lane(first, vectors[i], 0);
            store_lane(first + s.count * AXM_LANE, vectors[i], 1);
        } else if (streams) {
            stream_vector(first, vectors[i]);
        } else {
            store_vector(first, vectors[i]);
        }
    }
}

AXM_SPECIALISED void rotate_step(const axm_rotating *run, short_side s) {
    const axm_rotations *r = run->rotations;
    const bool apart = REACH < sizeof(vector);
    vector vectors[AXM_LONGEST_SIDE];
    AXM_UNROLLED
    for (int i = 0; i < s.count; i++) {
        const uint8_t *first = run->source + as_index(r->inputs[i]);
        vectors[i] =
            apart && s.splits ? load_spaced(first, s.count * AXM_LANE) : load_vector(first);
    }
    rotate(vectors, r, s.splits, s);
    AXM_UNROLLED
    for (int i = 0; i < s.count; i++) {
        vectors[i] = permute_bytes(vectors[i], load_vector(r->selectors[i]));
    }
    rotate(vectors, r, !s.splits, s);
    if (axm_rotation_streams(sizeof(vector), s.count, s.splits) && run->streams) {
        store_rotated(vectors, run, s, true);
    } else {
        store_rotated(vectors, run, s, false);
    }
}

AXM_SPECIALISED void rotate_steps(const axm_rotating *rotating, short_side s) {
    axm_rotating run = *rotating; /* a copy, which stores of bytes cannot be taken to change */
    /* The same for a few vectors' tables, which then stay in registers. */
    axm_rotations few;
    ptrdiff_t outputs[FEW];
    if (s.count <= FEW) {
        AXM_UNROLLED
        for (int round = 0; round < AXM_MOST_ROUNDS; round++) {
            store_vector(few.item_masks[round], load_vector(run.rotations->item_masks[round]));
            store_vector(few.plane_masks[round], load_vector(run.rotations->plane_masks[round]));
        }
        AXM_UNROLLED
        for (int i = 0; i < s.count; i++) {
            store_vector(few.selectors[i], load_vector(run.rotations->selectors[i]));
            few.inputs[i] = run.rotations->inputs[i];
            outputs[i] = run.outputs[i];
        }
        run.rotations = &few;
        run.outputs = outputs;
    }
    for (size_t step = 0; step < (size_t)run.steps; step++) {
        if (run.ahead != 0 && step % (AXM_LINE / sizeof(vector)) == 0) {
            AXM_UNROLLED
            for (ptrdiff_t i = 0; i < s.count;
                 i++) { /* a line of each plane, or as many of items */
                AXM_PREFETCH_NEAR(run.source + run.ahead +
                                  (s.splits ? i * AXM_LINE : as_index(run.rotations->inputs[i])));
            }
        }
        rotate_step(&run, s);
        __asm__(""
                : "+r"(run.source), "+r"(run.target)); /* or GCC keeps a pointer for each vector */
        run.source += (s.splits ? s.count : 1) * LANES * AXM_LANE;
        run.target += (s.splits ? 1 : s.count) * LANES * AXM_LANE;
    }
}

/* A function for each short side, so that its vectors stay in registers. */
#define DEFINE_ROTATES(count, size)                                                                \
    static void merge_##count##_of_##size(const axm_rotating *run) {                               \
        rotate_steps(run, (short_side){count, size, false});                                       \
    }                                                                                              \
    static void split_##count##_of_##size(const axm_rotating *run) {                               \
        rotate_steps(run, (short_side){count, size, true});                                        \
    }
#define LIST_ROTATES(count, size)                                                                  \
    [size][count] = {merge_##count##_of_##size, split_##count##_of_##size},

/* Within a lane, the transpose kernel is the faster for 8 and 16, and for the longer sides. */
/* clang-format off */
#define FOR_SIDES(DO, size)                                                                        \
    DO(2, size) DO(3, size) DO(4, size) DO(5, size) DO(6, size) DO(7, size) DO(9, size)            \
    DO(10, size) DO(11, size)
#if LANES == 4
#define FOR_ALL_SIDES(DO)                                                                          \
    FOR_SIDES(DO, 0) DO(8, 0) DO(12, 0) DO(13, 0) DO(14, 0) DO(15, 0) DO(16, 0) DO(17, 0)          \
    DO(18, 0) DO(19, 0) DO(20, 0) DO(21, 0)
#else
#define FOR_ALL_SIDES(DO)                                                                          \
    FOR_SIDES(DO, 1) DO(12, 1) DO(13, 1) DO(14, 1) DO(15, 1) DO(17, 1)                             \
    FOR_SIDES(DO, 2) DO(12, 2) FOR_SIDES(DO, 4)
#endif
/* clang-format on */

FOR_ALL_SIDES(DEFINE_ROTATES)

static axm_rotate_function *choose_rotate(ptrdiff_t count, ptrdiff_t size, bool splits) {
    static axm_rotate_function *const kernels[][AXM_LONGEST_SIDE + 1][2] = {
        FOR_ALL_SIDES(LIST_ROTATES)};
    const size_t row = REACH == sizeof(vector) && LANES > 1 ? 0 : (size_t)size;
    return row < AXM_COUNT_OF(kernels) ? kernels[row][count][splits] : NULL;
}
