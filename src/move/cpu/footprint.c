#include "move/cpu/footprint.h"

#include "support/arithmetic.h"

enum { PAGE = 4096, MOST_SETS = 128, MOST_STEPS = 256 };

/*
 * A run of bytes from `start`, and loops that repeat it, by ascending stride. A gap that could not
 * hide a cache line does not end a run.
 */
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

static void add_range(runs *r, const axm_tiling *tiling, const axm_loop_range *range, int64_t steps,
                      axm_operand operand) {
    for (int i = range->first; i < range->first + range->count; i++) {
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
    add_range(r, tiling, &tiling->element, tiling->scalars, operand);
    add_range(r, tiling, &tiling->columns, columns, operand);
    add_range(r, tiling, &tiling->rows, rows, operand);
    add_range(r, tiling, &tiling->batches, batches, operand);
    for (; r->first < r->end && r->loops[r->first].stride < r->bytes + AXM_LINE; r->first++) {
        r->bytes += (r->loops[r->first].extent - 1) * r->loops[r->first].stride;
    }
}

bool axm_has_few_long_runs(const axm_tiling *tiling, axm_operand operand) {
    runs r;
    find_runs(&r, tiling, tiling->columns.per_tile, tiling->rows.per_tile, tiling->batches.per_tile,
              operand);
    return r.bytes >= PAGE;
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

int64_t axm_steps_before_conflict(const axm_tiling *tiling, const axm_loop_range *range,
                                  axm_operand operand, const axm_cache *cache) {
    ptrdiff_t offsets[MOST_STEPS];
    uint8_t lines_in_set[MOST_SETS] = {0};
    const size_t sets =
        (size_t)axm_max(axm_min(cache->bytes / cache->ways / AXM_LINE, MOST_SETS), 1);
    const ptrdiff_t count = axm_min(range->per_tile, MOST_STEPS);
    axm_list_offsets(offsets, count, axm_loops_of(tiling, range), range->count, operand);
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
