/* Finding one golden element's place in the dump, by its value and its neighbours. See trace.h. */
#include "tools/compare/trace.h"

enum {
    ANCHOR_DRAWS = 32,  /* golden samples, of which the rarest is the anchor */
    SEEDS = 192,        /* offsets with the anchor's value that are examined further */
    MAX_REACH = 48,     /* coordinates that a seed may span on each side of the anchor */
    MAX_SEED_SIZE = 32, /* a seed of so many elements grows along no further axis */
};

#define EFFORT_OF_LOOKUP 40 /* a search of the index, which mostly misses the cache */

const axm_sought_element *axm_tracer_look_up(axm_tracer *tracer, int64_t position) {
    axm_sought_element *cached =
        &tracer->cache[(uint64_t)position * 0x9E3779B1U / 65536 % AXM_COUNT_OF(tracer->cache)];
    tracer->effort_left--;
    if (cached->position == position) {
        return cached;
    }
    const axm_value_bounds values = axm_matching_values(
        &tracer->search->tolerance, position, axm_number_at(tracer->search->golden, position));
    axm_sought_element *last = &tracer->last_element;
    if (values.low != tracer->last_values.low || values.high != tracer->last_values.high) {
        tracer->last_values = values;
        last->range = axm_value_index_find(&tracer->index, values);
        last->bits = last->range.count > 0
                         ? log2f((float)tracer->index.count / (float)last->range.count)
                         : 0;
        tracer->effort_left -= EFFORT_OF_LOOKUP;
    }
    last->position = position;
    *cached = *last;
    return cached;
}

/* The evidence that a seed must gain from another axis: more than any stride would by chance. */
#define NEW_AXIS_BITS 12.0F

/*
 * A guess at the anchor's offset in the dump, with the box of golden neighbours that supports it.
 * Within the box, each axis has one stride.
 */
typedef struct seed {
    int64_t offset;
    float bits;
    struct {
        int low; /* coordinates, from the anchor's */
        int high;
        int stride; /* or 0 */
    } sides[AXM_DETECT_MAX_AXES];
} seed;

static int64_t draw(axm_tracer *tracer, int64_t count) {
    return axm_scatter(tracer->draws++, count);
}

static axm_sought_element choose_anchor(axm_tracer *tracer) {
    const axm_samples *samples = &tracer->search->golden_samples;
    if (++tracer->anchor_count == 1) {
        return *axm_tracer_look_up(tracer, 0);
    }
    /* Draw fewer from a small tensor, or every trace would start at the same rarest value. */
    const int64_t draws = axm_min(ANCHOR_DRAWS, 1 + samples->count / 16);
    axm_sought_element rarest = {0};
    for (int i = 0; i < draws; i++) {
        const axm_sought_element *drawn =
            axm_tracer_look_up(tracer, samples->items[draw(tracer, samples->count)]);
        rarest = drawn->bits > rarest.bits ? *drawn : rarest;
    }
    return rarest;
}

/* The evidence for a seed's box if its centre is moved to this position and offset, or -1. */
static float box_bits(axm_tracer *tracer, const seed *box, int axis, int64_t position,
                      int64_t offset) {
    while (axis < tracer->axes->count && box->sides[axis].stride == 0) {
        axis++;
    }
    if (axis == tracer->axes->count) {
        const axm_sought_element *golden = axm_tracer_look_up(tracer, position);
        return axm_value_is_at(&tracer->index, &golden->range, offset) ? golden->bits : -1;
    }
    float bits = 0;
    for (int64_t i = box->sides[axis].low; i <= box->sides[axis].high; i++) {
        const float more =
            box_bits(tracer, box, axis + 1, position + i * tracer->axes->strides[axis],
                     offset + i * box->sides[axis].stride);
        if (more < 0) {
            return -1;
        }
        bits += more;
    }
    return bits;
}

/*
 * How many coordinates a box can be moved along an axis and still match. Common values also match
 * by chance past the end of a block, so the result is the last coordinate with a rare value.
 */
static int reach(axm_tracer *tracer, const seed *box, int axis, int stride, int way, float *bits) {
    const int64_t room =
        way < 0 ? tracer->anchor[axis] : tracer->axes->extents[axis] - 1 - tracer->anchor[axis];
    int reached = 0;
    for (int64_t i = 1; i <= room && i <= MAX_REACH; i++) {
        const float more =
            box_bits(tracer, box, 0, tracer->trace.position + way * i * tracer->axes->strides[axis],
                     box->offset + way * i * stride);
        if (more < 0) {
            break;
        }
        if (more >= tracer->anchor_bits / 4) {
            reached = way * (int)i;
            *bits += more;
        }
    }
    return reached;
}

/* Extends a seed along the one axis, and by the one stride, that gain the most. */
static void grow(axm_tracer *tracer, seed *box, int max_stride, float least_gain) {
    int size = 1;
    for (int axis = 0; axis < tracer->axes->count; axis++) {
        size *= box->sides[axis].high - box->sides[axis].low + 1;
    }
    seed best = *box;
    for (int axis = 0; size < MAX_SEED_SIZE && axis < tracer->axes->count; axis++) {
        const bool is_open = box->sides[axis].stride == 0 && tracer->axes->extents[axis] > 1;
        for (int stride = max_stride; is_open && stride >= -max_stride; stride--) {
            float gain = 0;
            const int low = stride != 0 ? reach(tracer, box, axis, stride, -1, &gain) : 0;
            const int high = stride != 0 ? reach(tracer, box, axis, stride, 1, &gain) : 0;
            if (gain > least_gain && box->bits + gain > best.bits) {
                best = *box;
                best.bits += gain;
                best.sides[axis].low = low;
                best.sides[axis].high = high;
                best.sides[axis].stride = stride;
            }
        }
    }
    *box = best;
}

/* Keeps the best seeds, the best first. */
static void keep_seed(seed *seeds, int *count, const seed *added) {
    if (*count == SEEDS && added->bits <= seeds[SEEDS - 1].bits) {
        return;
    }
    int place = *count < SEEDS ? (*count)++ : SEEDS - 1;
    for (; place > 0 && seeds[place - 1].bits < added->bits; place--) {
        seeds[place] = seeds[place - 1];
    }
    seeds[place] = *added;
}

static seed find_seed(axm_tracer *tracer, const axm_sought_element *anchor) {
    /* The innermost stride is mostly 1, and cannot exceed the dump's room for each element. */
    const int64_t room = axm_divide_up(tracer->index.count, tracer->search->golden->count);
    const int first_stride = tracer->anchor_count % 2 == 0 ? 1 : (int)axm_min(room, 64);
    const float plenty = 2 * tracer->enough_bits + NEW_AXIS_BITS;
    seed seeds[SEEDS];
    int count = 0;
    /* The first anchor is element 0, which most layouts store first; that needs no rare value. */
    const bool is_first = tracer->anchor_count == 1;
    const int64_t places =
        is_first ? axm_value_is_at(&tracer->index, &anchor->range, 0) : anchor->range.count;
    for (int64_t i = 0; i < places && tracer->effort_left > 0; i++) {
        seed box = {is_first ? 0 : axm_value_offset(&tracer->index, &anchor->range, i),
                    .bits = anchor->bits};
        grow(tracer, &box, first_stride, 0);
        keep_seed(seeds, &count, &box);
    }
    seed best = count > 0 ? seeds[0] : (seed){0};
    for (int i = 0; i < count && best.bits < plenty && tracer->effort_left > 0; i++) {
        for (float before = 0; seeds[i].bits > before && seeds[i].bits < plenty;) {
            before = seeds[i].bits;
            grow(tracer, &seeds[i], 128, NEW_AXIS_BITS);
        }
        best = seeds[i].bits > best.bits ? seeds[i] : best;
    }
    return best;
}

static void start_trace(axm_tracer *tracer, const seed *box) {
    tracer->trace.offset = box->offset;
    for (int axis = 0; axis < tracer->axes->count; axis++) {
        axm_axis_trace *line = &tracer->trace.axes[axis];
        const int64_t extent = tracer->axes->extents[axis];
        tracer->is_seeded[axis] = box->sides[axis].stride != 0;
        line->count = (int)axm_min(extent, AXM_TRACED_COORDINATES);
        line->first =
            axm_min(axm_max(tracer->anchor[axis] - line->count / 2, 0), extent - line->count);
        for (int i = 0; i < line->count; i++) {
            const int64_t away = line->first + i - tracer->anchor[axis];
            const bool is_inside = away >= box->sides[axis].low && away <= box->sides[axis].high;
            line->moves[i] = is_inside ? away * box->sides[axis].stride : AXM_NOT_FOUND;
        }
    }
}

bool axm_find_anchor(axm_tracer *tracer) {
    const axm_sought_element anchor =
        tracer->effort_left > 0 ? choose_anchor(tracer) : (axm_sought_element){0};
    if (anchor.bits == 0) {
        return false;
    }
    tracer->anchor_bits = anchor.bits;
    tracer->trace.position = anchor.position;
    for (int axis = 0; axis < tracer->axes->count; axis++) {
        tracer->anchor[axis] = axm_coordinate(tracer->axes, axis, anchor.position);
    }
    const seed box = find_seed(tracer, &anchor);
    if (box.bits < tracer->enough_bits - 0.01F) {
        return false;
    }
    start_trace(tracer, &box);
    return true;
}
