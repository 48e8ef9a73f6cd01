#include "tools/compare/trace.h"

enum {
    PATCH_DRAWS = 512, /* elements, of which the rarest make the patch */
    PATCH_SIZE = 96,
    LOOKUPS = 3,   /* values of a patch to look up, since any one may be corrupted */
    MAX_LOST = 24, /* after so many coordinates in a row are not found, give up on an axis */
    ROUNDS = 5,
};

#define MISMATCH_BITS 3.0F /* the evidence that a mismatch takes away */
#define HOPELESS_BITS 7.0F /* an offset is rejected once its evidence is this far below 0 */

/* The elements whose places are known, in the anchor's plane across one axis; or some of them. */
typedef struct plane {
    int count;
    struct {
        int64_t position;
        int64_t move;
    } items[PATCH_DRAWS];
} plane;

typedef struct patch {
    int count;
    float bits;
    float absent_bits; /* of values that the dump lacks, and which are not listed */
    axm_sought_element items[PATCH_SIZE]; /* the rarest first */
} patch;

static int list_found(const axm_axis_trace *line, int found[AXM_TRACED_COORDINATES]) {
    int count = 0;
    for (int i = 0; i < line->count; i++) {
        if (line->moves[i] != AXM_NOT_FOUND) {
            found[count++] = i;
        }
    }
    return count;
}

static void draw_plane(axm_tracer *tracer, int across, plane *drawn) {
    int found[AXM_DETECT_MAX_AXES][AXM_TRACED_COORDINATES];
    int counts[AXM_DETECT_MAX_AXES];
    int64_t total = 1;
    for (int axis = 0; axis < tracer->axes->count; axis++) {
        counts[axis] = list_found(&tracer->trace.axes[axis], found[axis]);
        total *= axis != across ? counts[axis] : 1;
    }
    /* Steps of a prime visit each combination of coordinates once, in a scattered order. */
    const int64_t prime = 2654435761;
    drawn->count = (int)axm_min(total, PATCH_DRAWS);
    for (int i = 0; i < drawn->count; i++) {
        int64_t combination = i * prime % total;
        drawn->items[i].position = tracer->trace.position;
        drawn->items[i].move = 0;
        for (int axis = 0; axis < tracer->axes->count; axis++) {
            const axm_axis_trace *line = &tracer->trace.axes[axis];
            if (axis != across) {
                const int at = found[axis][combination % counts[axis]];
                combination /= counts[axis];
                drawn->items[i].position +=
                    (line->first + at - tracer->anchor[axis]) * tracer->axes->strides[axis];
                drawn->items[i].move += line->moves[at];
            }
        }
    }
}

/* Shifts a plane by some positions, and takes its rarest values until they are evidence enough. */
static void make_patch(axm_tracer *tracer, const plane *known, int64_t shift, patch *made) {
    made->count = 0;
    made->bits = made->absent_bits = 0;
    for (int i = 0; i < known->count && made->count < PATCH_SIZE; i++) {
        if (i >= 8 && made->bits + made->absent_bits >= 6 * tracer->enough_bits) {
            break;
        }
        axm_sought_element added = *axm_tracer_look_up(tracer, known->items[i].position + shift);
        made->absent_bits += added.range.count == 0 ? tracer->enough_bits / 2 : 0;
        if (added.bits < 0.25F) {
            continue;
        }
        added.move = known->items[i].move;
        int place = made->count++;
        for (; place > 0 && made->items[place - 1].bits < added.bits; place--) {
            made->items[place] = made->items[place - 1];
        }
        made->items[place] = added;
        made->bits += added.bits;
    }
}

/* The evidence for a patch at a move from the anchor; at most 0 where it is hopeless. */
static float patch_bits(axm_tracer *tracer, const patch *sought, int64_t move) {
    float bits = 0;
    for (int i = 0; i < sought->count && bits > -HOPELESS_BITS; i++) {
        const axm_sought_element *item = &sought->items[i];
        const int64_t offset = tracer->trace.offset + move + item->move;
        bits += axm_value_is_at(&tracer->index, &item->range, offset) ? item->bits : -MISMATCH_BITS;
        tracer->effort_left--;
    }
    return bits;
}

/*
 * A patch's offset from the anchor's. Where repeated data gives several equally good ones, it takes
 * the nearest to the first guess.
 */
static int64_t locate(axm_tracer *tracer, const patch *sought, const int64_t guesses[2]) {
    const int64_t expected = guesses[0];
    const float all = sought->bits - 0.01F;
    float best_bits = fmaxf(tracer->enough_bits - 0.01F, (sought->bits + sought->absent_bits) / 3);
    if (sought->bits < best_bits) {
        return AXM_NOT_FOUND;
    }
    /* Accept a guess without searching if it matches twice the bits that rule out chance. */
    const float convincing = fminf(all, fmaxf(2 * tracer->enough_bits, 0.7F * all));
    for (int i = 0; i < 2; i++) {
        if (guesses[i] != 0 && patch_bits(tracer, sought, guesses[i]) >= convincing) {
            return guesses[i];
        }
    }
    int64_t best = AXM_NOT_FOUND;
    for (int i = 0; i < LOOKUPS && i < sought->count && (i == 0 || best_bits < convincing); i++) {
        const axm_sought_element *key = &sought->items[i];
        for (int64_t k = 0; k < key->range.count && tracer->effort_left > 0; k++) {
            const int64_t move =
                axm_value_offset(&tracer->index, &key->range, k) - key->move - tracer->trace.offset;
            const float bits = move != 0 ? patch_bits(tracer, sought, move) : 0;
            if (bits > best_bits ||
                (bits == best_bits &&
                 (best == AXM_NOT_FOUND || axm_abs(move - expected) < axm_abs(best - expected)))) {
                best_bits = bits;
                best = move;
            }
        }
    }
    return best;
}

/* Traces one axis outwards from the anchor, and returns whether that changed anything. */
static bool trace_axis(axm_tracer *tracer, int axis) {
    axm_axis_trace *line = &tracer->trace.axes[axis];
    const int centre = (int)(tracer->anchor[axis] - line->first);
    bool changed = false;
    plane known;
    draw_plane(tracer, axis, &known);
    for (int way = -1; way <= 1; way += 2) {
        int64_t last_move = 0;
        int64_t steps[2] = {0, 0}; /* the last two different strides: within a block, and across */
        int lost = 0;
        for (int i = centre + way; i >= 0 && i < line->count; i += way) {
            if (lost >= MAX_LOST) {
                line->moves[i] = AXM_NOT_FOUND;
                continue;
            }
            patch sought;
            make_patch(tracer, &known, (i - centre) * tracer->axes->strides[axis], &sought);
            if (sought.bits + sought.absent_bits < tracer->enough_bits - 0.01F ||
                tracer->effort_left <= 0) {
                continue;
            }
            const int64_t before = line->moves[i];
            const int64_t guesses[] = {before != AXM_NOT_FOUND ? before : last_move + steps[0],
                                       last_move + steps[1]};
            const int64_t move = locate(tracer, &sought, guesses);
            changed = changed || move != before;
            line->moves[i] = move;
            lost = move == AXM_NOT_FOUND ? lost + 1 : 0;
            if (move != AXM_NOT_FOUND) {
                steps[1] = move - last_move != steps[0] ? steps[0] : steps[1];
                steps[0] = move - last_move;
                last_move = move;
            }
        }
    }
    return changed;
}

void axm_trace_axes(axm_tracer *tracer) {
    bool changed = true;
    for (int round = 0; round < ROUNDS && changed; round++) {
        changed = false;
        for (int axis = 0; axis < tracer->axes->count; axis++) {
            /* At first, only the seed's axes can make a patch for the others. */
            const bool waits = round == 0 && tracer->is_seeded[axis];
            changed = waits || trace_axis(tracer, axis) || changed;
        }
    }
}
