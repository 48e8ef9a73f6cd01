#include "move/cpu/footprint.h"

#include "support/arithmetic.h"

enum { PAGE = 4096, MOST_SETS = 128, MOST_STEPS = 256 };

/* A run of bytes from `start`, and loops that repeat it, by ascending stride. */
typedef struct runs {
    int64_t start;
    int64_t bytes;
    int first;
    int end;
    struct {
        int64_t extent;
        int64_t stride;
    } loops[AXM_MAX_LOOPS];
} runs;

static void add_group(runs *r, const axm_tiling *tiling, const axm_group *group, int64_t steps,
                      axm_operand operand) {
    for (int i = group->first; i < group->first + group->count; i++) {
        const int64_t stride = tiling->loops[i].strides[operand];
        const int64_t padding = i == 0 ? tiling->row_padding : 0;
        const int64_t whole = tiling->loops[i].extent + padding;
        const int64_t extent = axm_min(steps, whole) - (operand == AXM_SOURCE ? padding : 0);
        steps = axm_divide_up(steps, whole);
        r->start += (extent - 1) * axm_min(stride, 0);
        int place = r->end++;
        for (; place > 0 && r->loops[place - 1].stride > axm_abs(stride); place--) {
            r->loops[place] = r->loops[place - 1];
        }
        r->loops[place].extent = extent;
        r->loops[place].stride = axm_abs(stride);
    }
}

static void find_runs(runs *r, const axm_tiling *tiling, int64_t columns, int64_t rows,
                      int64_t batches, axm_operand operand) {
    r->start = r->first = r->end = 0;
    r->bytes = operand == AXM_SOURCE ? tiling->source_size : tiling->target_size;
    add_group(r, tiling, &tiling->element, tiling->scalars, operand);
    add_group(r, tiling, &tiling->columns, columns, operand);
    add_group(r, tiling, &tiling->rows, rows, operand);
    add_group(r, tiling, &tiling->batches, batches, operand);
    for (; r->first < r->end && r->loops[r->first].stride < r->bytes + AXM_LINE; r->first++) {
        r->bytes += (r->loops[r->first].extent - 1) * r->loops[r->first].stride;
    }
}

/* Loops whose strides share a large power of two send their runs to the same few sets. */
static int64_t crowding_of(const runs *r, const axm_cache *cache) {
    const int64_t way_bytes = cache->bytes / cache->ways;
    int64_t most = 1;
    for (int i = r->first; i < r->end; i++) {
        const int64_t power = r->loops[i].stride & -r->loops[i].stride;
        int64_t count = 1;
        for (int other = r->first; other < r->end; other++) {
            count *= (r->loops[other].stride & (power - 1)) == 0 ? r->loops[other].extent : 1;
        }
        most = axm_max(most, count * axm_min(power, way_bytes) / way_bytes);
    }
    return most;
}

axm_footprint axm_footprint_of(const axm_tiling *tiling, axm_operand operand,
                               const axm_caches *caches) {
    runs r;
    find_runs(&r, tiling, tiling->columns.per_tile, tiling->rows.per_tile, tiling->batches.per_tile,
              operand);
    axm_footprint footprint = {r.bytes, 1, 1, crowding_of(&r, &caches->l1),
                               crowding_of(&r, &caches->l2)};
    int64_t span = r.bytes;
    for (int i = r.first; i < r.end; i++) {
        footprint.run_count *= r.loops[i].extent;
        if (r.loops[i].stride < span + PAGE) {
            span += (r.loops[i].extent - 1) * r.loops[i].stride;
        } else {
            footprint.page_count *= r.loops[i].extent;
        }
    }
    footprint.page_count *= axm_divide_up(span, PAGE);
    return footprint;
}

ptrdiff_t axm_list_lines(int32_t *offsets, ptrdiff_t room, const axm_tiling *tiling,
                         int64_t columns, axm_operand operand) {
    runs r;
    find_runs(&r, tiling, columns, tiling->rows.per_tile, tiling->batches.per_tile, operand);
    if (r.start < INT32_MIN || r.bytes > INT32_MAX) {
        return 0;
    }
    /* A run may start anywhere in a line, so its last byte is listed as well. */
    ptrdiff_t count = 0;
    for (int64_t at = 0; at < r.bytes - 1 + AXM_LINE && count < room; at += AXM_LINE) {
        offsets[count++] = (int32_t)(r.start + axm_min(at, r.bytes - 1));
    }
    for (int i = r.first; i < r.end; i++) {
        const ptrdiff_t inner = count;
        const int64_t end = axm_min(inner * r.loops[i].extent, room);
        for (; count < end && offsets[count - inner] + r.loops[i].stride <= INT32_MAX; count++) {
            offsets[count] = (int32_t)(offsets[count - inner] + r.loops[i].stride);
        }
    }
    return count;
}

int64_t axm_source_reach(const axm_tiling *tiling, int64_t columns) {
    runs r;
    find_runs(&r, tiling, columns, axm_most_of(&tiling->rows), axm_most_of(&tiling->batches),
              AXM_SOURCE);
    for (int i = r.first; i < r.end; i++) {
        r.bytes += (r.loops[i].extent - 1) * r.loops[i].stride;
    }
    return r.start + r.bytes;
}

int64_t axm_steps_before_conflict(const axm_tiling *tiling, const axm_group *group,
                                  axm_operand operand, const axm_cache *cache) {
    ptrdiff_t offsets[MOST_STEPS];
    uint8_t lines_in_set[MOST_SETS] = {0};
    const size_t sets =
        (size_t)axm_max(axm_min(cache->bytes / cache->ways / AXM_LINE, MOST_SETS), 1);
    const ptrdiff_t count = axm_min(group->per_tile, MOST_STEPS);
    axm_list_offsets(offsets, count, axm_loops_of(tiling, group), group->count, operand);
    for (ptrdiff_t i = 0; i < count; i++) {
        const size_t line = (size_t)offsets[i] / AXM_LINE;
        const bool is_new = i == 0 || line != (size_t)offsets[i - 1] / AXM_LINE;
        /* Sets come in powers of two. */
        if (is_new && ++lines_in_set[line & (sets - 1)] > cache->ways) {
            return i;
        }
    }
    return INT64_MAX;
}
