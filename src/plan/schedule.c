#include "plan/schedule.h"

#include "core/arithmetic.h"
#include "plan/pattern.h"
#ifdef TUNE
#include <stdlib.h>
static int64_t K(const char *name, int64_t value) {
    const char *s = getenv(name);
    return s ? atoll(s) : value;
}
#else
#define K(name, value) (value)
#endif

enum {
    LONG_ROW_BYTES =
        256, /* a shared run this long is copied as a row; a shorter one is an element */
    PATTERN_FROM_BYTES = 1024, /* below this, finding a pattern takes longer than it saves */
    TILE_BYTES = 16384,
    PAGE_BYTES = 4096
};

/* Loops of the nest, innermost first, that are contiguous on one track. */
typedef struct chain {
    int count;
    int64_t size;
    int loops[AXM_MAX_LOOPS];
} chain;

typedef struct scheduler {
    axm_schedule *schedule;
    const axm_setting *setting;
    axm_nest nest;
    ptrdiff_t source_size; /* of one scalar */
    ptrdiff_t target_size;
    bool converts;
    bool large; /* the target is far larger than a core's caches */
    uint32_t taken_bits;
    chain element;
    chain columns;
    chain rows;
    chain layers;
    int64_t wanted_columns;
    int64_t wanted_rows;
    int64_t wanted_layers;
} scheduler;

void axm_list_offsets(ptrdiff_t *offsets, ptrdiff_t count, const axm_loop *loops, int loop_count,
                      axm_track track) {
    offsets[0] = 0;
    ptrdiff_t listed = 1;
    for (int i = 0; i < loop_count && listed < count; i++) {
        const ptrdiff_t end = i + 1 < loop_count ? axm_min(listed * loops[i].extent, count) : count;
        const ptrdiff_t stride = loops[i].strides[track];
        if (listed == 1) {
            for (ptrdiff_t at = 1; at < end; at++) {
                offsets[at] = at * stride;
            }
        } else {
            for (ptrdiff_t at = listed; at < end; at++) {
                offsets[at] = offsets[at - listed] + stride;
            }
        }
        listed = end;
    }
}

static bool is_free(const scheduler *s, int loop) {
    return (s->taken_bits >> loop & 1) == 0;
}

static void take(scheduler *s, chain *c, int loop) {
    s->taken_bits |= 1U << loop;
    c->loops[c->count++] = loop;
    c->size *= s->nest.loops[loop].extent;
}

static void release_all(scheduler *s) {
    s->taken_bits = 0;
    s->element.count = s->columns.count = s->rows.count = s->layers.count = 0;
    s->element.size = s->columns.size = s->rows.size = s->layers.size = 1;
}

/* The free loop with the smallest stride on a track, but for strides of 0; or -1. */
static int innermost_free(const scheduler *s, axm_track track) {
    int best = -1;
    int64_t least = INT64_MAX;
    for (int i = 0; i < s->nest.loop_count; i++) {
        const int64_t stride = axm_abs(s->nest.loops[i].strides[track]);
        if (is_free(s, i) && stride != 0 && stride < least) {
            best = i;
            least = stride;
        }
    }
    return best;
}

/* Adds the loops that continue a chain, until it has `wanted` steps or would need `barred`. */
static void grow(scheduler *s, chain *c, axm_track track, int64_t step, int64_t wanted,
                 int barred) {
    while (c->size < wanted) {
        const int next = innermost_free(s, track);
        if (next < 0 || next == barred) {
            return;
        }
        axm_loop *loop = &s->nest.loops[next];
        if (axm_abs(loop->strides[track]) != c->size * step) {
            return;
        }
        if (loop->strides[track] < 0) {
            axm_loop_reverse(loop, s->nest.origins);
        }
        take(s, c, next);
    }
}

static ptrdiff_t element_bytes(const scheduler *s) {
    return s->element.size * s->source_size;
}

static int64_t steps_in(int64_t bytes, int64_t step, int64_t most) {
    return axm_max(axm_min(bytes / step, most), 1);
}

/* Folds what is contiguous on both sides into the element. True if that ends in a long row. */
static bool fold_shared_run(scheduler *s) {
    const bool staged_anyway = s->large && !s->converts && !s->nest.fills;
    const int64_t long_row = staged_anyway ? K("LONG", 4 * LONG_ROW_BYTES) : LONG_ROW_BYTES;
    for (int i = 0; i < s->nest.loop_count && s->nest.row_padding == 0; i++) {
        const axm_loop *loop = &s->nest.loops[i];
        const bool shared = loop->strides[AXM_TARGET] == s->element.size * s->target_size &&
                            (s->nest.fills || loop->strides[AXM_SOURCE] == element_bytes(s));
        if (!shared && loop->extent > 1) {
            return false;
        }
        if (i + 1 == s->nest.loop_count || loop->extent * element_bytes(s) >= long_row) {
            take(s, &s->columns, i);
            return true;
        }
        take(s, &s->element, i);
    }
    return false;
}

/* Columns run along the target and rows along the source, so that both use whole cache lines. */
static void choose_sides(scheduler *s, bool gathers) {
    const ptrdiff_t size = element_bytes(s);
    const ptrdiff_t target_size = s->element.size * s->target_size;
    const int64_t lane = steps_in(AXM_LANE, size, AXM_LANE);
    s->wanted_columns = steps_in(s->large ? K("LC", 256) : K("SC", 256), size, AXM_TILE_SIDE / 2);
    s->wanted_columns = axm_max(s->wanted_columns, s->large ? K("LW", 8) : K("SW", 8));
    s->wanted_rows = steps_in(s->large ? K("LR", 1024) : K("SR", 256), size, AXM_TILE_SIDE);
    s->wanted_rows = axm_max(s->wanted_rows, K("WR", 4));

    int across = innermost_free(s, AXM_SOURCE);
    const bool padded = s->nest.row_padding > 0;
    if (padded) {
        take(s, &s->columns, 0);
        s->columns.size += s->nest.row_padding;
    } else {
        grow(s, &s->columns, AXM_TARGET, target_size, 2 * lane, gathers ? -1 : across);
    }
    if (across >= 0 && is_free(s, across)) {
        const int64_t step = axm_abs(s->nest.loops[across].strides[AXM_SOURCE]);
        grow(s, &s->rows, AXM_SOURCE, step, axm_max(lane, 2), -1);
        if (!padded) {
            grow(s, &s->columns, AXM_TARGET, target_size, s->wanted_columns, -1);
        }
        grow(s, &s->rows, AXM_SOURCE, step, s->wanted_rows, -1);
    }
    /* A short side leaves room in the tile for more of the other. */
    if (s->rows.size < lane || s->rows.size < s->wanted_rows / 4) {
        const int64_t most = s->rows.size < lane ? AXM_TILE_SIDE : AXM_TILE_SIDE / 2;
        s->wanted_columns =
            axm_max(s->wanted_columns, steps_in(s->rows.size < lane ? 2048 : 1024, size, most));
        if (!padded) {
            grow(s, &s->columns, AXM_TARGET, target_size, s->wanted_columns, -1);
        }
    }
    if (s->columns.size < s->wanted_columns) {
        s->wanted_rows =
            axm_max(s->wanted_rows, steps_in(TILE_BYTES, s->columns.size * size, AXM_TILE_SIDE));
    }
}

/* Vector operations for each byte that is moved, or 0 if the tile cannot be transposed. */
static double transpose_cost(const scheduler *s) {
    const ptrdiff_t size = element_bytes(s);
    if (s->setting->kernels->transpose == NULL || size > AXM_LANE || AXM_LANE % size != 0 ||
        s->rows.count == 0 || s->nest.loops[s->rows.loops[0]].strides[AXM_SOURCE] != size) {
        return 0;
    }
    const int64_t side = AXM_LANE / size;
    int64_t operations = 3 * side;
    for (int64_t round = 1; round < side; round *= 2) {
        operations += side;
    }
    operations += s->columns.size < side ? side : 0;
    return (double)operations /
           (double)(axm_min(s->rows.size, side) * axm_min(s->columns.size, side) * size);
}

static bool choose_shuffle(scheduler *s, const axm_nest *nest, double rival_cost) {
    axm_pattern_choice choice;
    if (s->setting->kernels->shuffle == NULL || s->setting->target_bytes < PATTERN_FROM_BYTES ||
        nest->fills || element_bytes(s) >= AXM_LANE ||
        !axm_find_pattern(s->schedule, &choice, nest, s->source_size, s->target_size,
                          s->setting->pad, rival_cost)) {
        return false;
    }
    s->nest = *nest;
    release_all(s);
    for (int i = 0; i < nest->loop_count; i++) {
        if (i <= choice.item_loops) {
            take(s, i < choice.item_loops ? &s->element : &s->columns, i);
        } else if ((choice.row_loop_bits >> i & 1) != 0) {
            take(s, &s->rows, i);
        }
    }
    s->element.size = choice.item_scalars;
    s->wanted_rows = s->rows.size;
    const int64_t bytes = s->large ? K("LS", PAGE_BYTES) : K("SS", 4 * TILE_BYTES);
    const int64_t passes = steps_in(
        bytes, 4 * s->schedule->pattern.items * s->rows.size * element_bytes(s), INT64_MAX);
    s->wanted_columns = 4 * passes * s->schedule->pattern.items;
    return true;
}

static bool choose_method(scheduler *s, const axm_nest *nest) {
    axm_method *method = &s->schedule->method;
    if (fold_shared_run(s)) {
        *method = nest->fills ? AXM_FILL : AXM_COPY;
        s->wanted_rows = 1;
        s->wanted_columns =
            steps_in(s->large ? TILE_BYTES : 16 * TILE_BYTES, element_bytes(s), INT64_MAX);
        return true;
    }
    choose_sides(s, false);
    const int64_t side = AXM_LANE / element_bytes(s);
    const double gathering = 6.0 / (double)element_bytes(s);
    const double transposing = transpose_cost(s);
    const bool transposes = transposing > 0 && transposing < gathering;
    const bool wastes = !transposes || s->rows.size < side || s->columns.size < side;
    if (wastes &&
        choose_shuffle(s, nest,
                       transposes ? transposing * (double)K("FUDGE", 130) / 100 : gathering)) {
        *method = AXM_SHUFFLE;
        return true;
    }
    *method = transposes ? AXM_TRANSPOSE : AXM_GATHER;
    if (nest->row_padding > 0) {
        return transposes && s->columns.size <= s->wanted_columns;
    }
    if (!transposes && s->columns.size < 4) {
        s->nest = *nest;
        release_all(s);
        fold_shared_run(s);
        choose_sides(s, true);
    }
    return true;
}

/* Layers fill up a tile whose rows are whole, so that small planes do not each pay for one. */
static void choose_layers(scheduler *s) {
    if (s->converts) {
        s->wanted_columns =
            axm_min(s->wanted_columns, steps_in(AXM_TILE_CONVERTED, s->element.size, INT64_MAX));
    }
    const int64_t columns = axm_min(s->columns.size, s->wanted_columns);
    const bool whole_rows = s->rows.size <= s->wanted_rows;
    const int64_t plane_bytes = axm_min(s->rows.size, s->wanted_rows) * columns * element_bytes(s);
    s->wanted_layers = whole_rows && columns == s->columns.size
                           ? steps_in(TILE_BYTES, plane_bytes, AXM_TILE_SIDE / s->rows.size)
                           : 1;
    while (s->layers.size < s->wanted_layers) {
        const bool reads_part_of_a_line =
            s->schedule->method == AXM_SHUFFLE && s->layers.count == 0 &&
            axm_abs(s->schedule->pattern.source_item_step) > 4 * AXM_LINE;
        const int next = innermost_free(s, reads_part_of_a_line ? AXM_SOURCE : AXM_TARGET);
        if (next < 0) {
            return;
        }
        take(s, &s->layers, next);
    }
}

static void add_outer(axm_schedule *schedule, axm_loop loop, axm_group *group) {
    if (group != NULL) {
        group->outer = schedule->outer_count;
    }
    schedule->outer[schedule->outer_count++] = loop;
    schedule->tile_count *= loop.extent;
}

static void write_group(scheduler *s, axm_group *group, const axm_group *before, const chain *c,
                        int64_t wanted) {
    const int first = before != NULL ? before->first + before->count : 0;
    *group = (axm_group){first, c->count, c->size, c->size, 1, -1};
    for (int i = 0; i < c->count; i++) {
        s->schedule->loops[first + i] = s->nest.loops[c->loops[i]];
    }
    if (c->size > wanted) {
        const int64_t inner = axm_loops_size(s->schedule->loops + first, c->count - 1);
        const int64_t per_tile = inner * axm_max(wanted / inner, 1);
        group->tile_count = axm_max((c->size + per_tile / 2) / per_tile, 1);
        group->per_tile = group->tile_count > 1 ? per_tile : c->size;
    }
}

/* The loop that steps from one tile of a group to the next. */
static axm_loop tile_loop(const axm_schedule *schedule, const axm_group *group) {
    const axm_loop *loops = schedule->loops + group->first;
    const int64_t steps = group->per_tile / axm_loops_size(loops, group->count - 1);
    axm_loop loop = {group->tile_count, {0}};
    for (int track = 0; track < AXM_TRACK_COUNT; track++) {
        loop.strides[track] = loops[group->count - 1].strides[track] * steps;
    }
    return loop;
}

static int64_t outer_rank(const scheduler *s, const axm_loop *loop) {
    const int64_t mode = s->large ? K("LO", 0) : K("SO", 1);
    const int64_t a = axm_abs(loop->strides[AXM_SOURCE]), b = axm_abs(loop->strides[AXM_TARGET]);
    return mode == 0 && !s->nest.fills ? a : mode == 2 ? axm_min(a, b) : b;
}

static void order_outer_loops(scheduler *s) {
    axm_schedule *schedule = s->schedule;
    axm_loop loops[AXM_MAX_LOOPS];
    axm_group *groups[AXM_MAX_LOOPS];
    axm_group *const tiled[] = {&schedule->columns, &schedule->rows, &schedule->layers};
    int count = 0;
    for (size_t i = 0; i < AXM_COUNT_OF(tiled); i++) {
        if (tiled[i]->tile_count > 1) {
            loops[count] = tile_loop(schedule, tiled[i]);
            groups[count++] = tiled[i];
        }
    }
    for (int i = 0; i < s->nest.loop_count; i++) {
        if (is_free(s, i)) {
            loops[count] = s->nest.loops[i];
            groups[count++] = NULL;
        }
    }
    schedule->outer_count = 0;
    schedule->tile_count = 1;
    for (; count > 0; count--) {
        int best = 0;
        for (int i = 1; i < count; i++) {
            best = outer_rank(s, &loops[i]) < outer_rank(s, &loops[best]) ? i : best;
        }
        add_outer(schedule, loops[best], groups[best]);
        loops[best] = loops[count - 1];
        groups[best] = groups[count - 1];
    }
}

static int64_t count_adjacent_rows(const axm_schedule *schedule) {
    const int64_t row_bytes = schedule->columns.total * schedule->target_element_size;
    const axm_loop *loops = schedule->loops + schedule->rows.first;
    const int count = schedule->rows.count + schedule->layers.count;
    int64_t rows = 1;
    for (int i = 0; schedule->columns.tile_count == 1 && i < count &&
                    loops[i].strides[AXM_TARGET] == rows * row_bytes;
         i++) {
        rows *= loops[i].extent;
    }
    return rows;
}

static void choose_buffers(scheduler *s) {
    axm_schedule *schedule = s->schedule;
    const int64_t run_bytes =
        schedule->adjacent_rows * schedule->columns.total * schedule->target_element_size;
    const bool transposes = schedule->method == AXM_TRANSPOSE;
    schedule->prefetches =
        (s->large || s->setting->target_bytes >= K("PF", 1 << 30)) && !s->nest.fills;
    schedule->streams = s->large && !s->nest.fills && s->setting->kernels->stream != NULL &&
                        run_bytes >= K("RUN", 256);
    schedule->stages_source = transposes && (s->nest.row_padding > 0 || K("STS", 0));
    schedule->stages_target =
        s->converts || schedule->streams || K("STT", 0) ||
        (transposes && schedule->columns.total * schedule->source_element_size < AXM_LANE);
}

static int64_t group_reach(const axm_schedule *schedule, const axm_group *group, int64_t steps) {
    int64_t reach = 0;
    for (int i = group->first; i < group->first + group->count; i++) {
        const axm_loop *loop = &schedule->loops[i];
        reach += (axm_min(steps, loop->extent) - 1) * axm_max(loop->strides[AXM_SOURCE], 0);
        steps = axm_divide_up(steps, loop->extent);
    }
    return reach;
}

bool axm_schedule_init(axm_schedule *schedule, const axm_nest *nest, const axm_setting *setting) {
    scheduler s;
    s.schedule = schedule;
    s.setting = setting;
    s.nest = *nest;
    s.target_size = (ptrdiff_t)axm_dtype_size(setting->conversion->to);
    s.source_size =
        nest->fills ? s.target_size : (ptrdiff_t)axm_dtype_size(setting->conversion->from);
    s.converts = !nest->fills && !axm_conversion_is_move(setting->conversion);
    s.large = setting->target_bytes >= K("LARGE", AXM_STREAM_FROM_BYTES);
    release_all(&s);
    if ((nest->row_padding > 0 && s.converts) || !choose_method(&s, nest)) {
        return false;
    }
    choose_layers(&s);

    schedule->scalars = s.element.size;
    schedule->source_element_size = s.element.size * s.source_size;
    schedule->target_element_size = s.element.size * s.target_size;
    schedule->filled_columns =
        s.columns.size - (schedule->method == AXM_TRANSPOSE ? nest->row_padding : 0);
    memcpy(schedule->origins, s.nest.origins, sizeof schedule->origins);
    write_group(&s, &schedule->element, NULL, &s.element, INT64_MAX);
    write_group(&s, &schedule->columns, &schedule->element, &s.columns, s.wanted_columns);
    write_group(&s, &schedule->rows, &schedule->columns, &s.rows, s.wanted_rows);
    write_group(&s, &schedule->layers, &schedule->rows, &s.layers, s.wanted_layers);
    schedule->adjacent_rows = count_adjacent_rows(schedule);
    order_outer_loops(&s);
    choose_buffers(&s);
    schedule->source_reach =
        schedule->source_element_size +
        group_reach(schedule, &schedule->columns, axm_schedule_columns(schedule)) +
        group_reach(schedule, &schedule->rows, axm_group_largest(&schedule->rows)) +
        group_reach(schedule, &schedule->layers, axm_group_largest(&schedule->layers));
    return true;
}
