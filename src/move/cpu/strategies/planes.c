/*
 * Moves that are not affine, such as NCHW3c to NCHW8c, where the target's last factors still
 * make a plane: the indexer lists its columns, and its rows are evenly spaced.
 */
#include "move/cpu/strategy.h"

enum { MOST_COLUMNS = 256, MOST_ROWS = 8192 };
enum { INSTRUCTIONS_PER_PLANE = 900, INSTRUCTIONS_PER_ELEMENT = 3 };
enum { BYTES_AT_ONCE = 8192 }; /* of the target, which stay in the L1 cache from column to column */

static int factors_of_axis(const axm_indexer *indexer, int axis) {
    int count = 0;
    for (int i = 0; i < indexer->factor_count; i++) {
        count += indexer->factors[i].axis == axis;
    }
    return count;
}

static int64_t source_pitch_of(const axm_general *general, const axm_indexer_factor *factor) {
    return (axm_indexer_axis_offset(&general->source, factor->axis, 1) -
            axm_indexer_axis_offset(&general->source, factor->axis, 0)) *
           axm_axis_step(&general->target, factor);
}

/* The rows are the whole axes before the columns, while they are evenly spaced on both sides. */
static int64_t count_rows(const axm_general *general) {
    const axm_indexer *to = &general->target;
    const axm_indexer_factor *first = &to->factors[to->factor_count - 2];
    int64_t count = 1;
    for (int i = to->factor_count - 2; i >= 0; i--) {
        const axm_indexer_factor *factor = &to->factors[i];
        if (factors_of_axis(to, factor->axis) != 1 ||
            factors_of_axis(&general->source, factor->axis) != 1 ||
            factor->extent != to->extents[factor->axis] || factor->extent < 2 ||
            factor->stride != count * first->stride ||
            source_pitch_of(general, factor) != count * source_pitch_of(general, first)) {
            break;
        }
        count *= factor->extent;
    }
    return count;
}

/* Lists the source's columns, and returns how many come before the padding. */
static ptrdiff_t list_columns(ptrdiff_t *offsets, const axm_general *general,
                              const axm_cursor *at) {
    const axm_indexer *to = &general->target;
    const axm_indexer_factor *columns = &to->factors[to->factor_count - 1];
    int64_t shared = 0;
    for (int axis = 0; axis < to->axis_count; axis++) {
        if ((uint64_t)at->coordinates[axis] >= (uint64_t)to->extents[axis]) {
            return 0;
        }
        shared += axis != columns->axis
                      ? axm_indexer_axis_offset(&general->source, axis, at->coordinates[axis])
                      : 0;
    }
    ptrdiff_t count = 0;
    for (int64_t coordinate = at->coordinates[columns->axis];
         count < columns->extent && (uint64_t)coordinate < (uint64_t)to->extents[columns->axis];
         coordinate += axm_axis_step(to, columns)) {
        offsets[count++] = (ptrdiff_t)(shared + axm_indexer_axis_offset(&general->source,
                                                                        columns->axis, coordinate));
    }
    return count;
}

/*
 * `rows` stands at the plane's first column. Columns that are adjacent in the source go together,
 * in a move of the next power of two where the following columns will overwrite the excess.
 */
static void copy_columns(const axm_cpu_job *job, axm_rows rows, const ptrdiff_t *offsets,
                         ptrdiff_t filled) {
    const axm_general *general = job->cpu->plan.general;
    const axm_indexer_factor *columns = &general->target.factors[general->target.factor_count - 1];
    const ptrdiff_t size = (ptrdiff_t)columns->stride;
    const ptrdiff_t last_row = axm_max((rows.count - 1) * rows.source_pitch, 0);
    const uint8_t *source = rows.source;
    for (ptrdiff_t column = 0, count = 0; column < columns->extent; column += count) {
        if (column < filled) {
            for (count = 1; column + count < filled &&
                            offsets[column + count] == offsets[column] + count * size;) {
                count++;
            }
            /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it is filled */
            rows.source = source + offsets[column];
            for (rows.size = size; rows.size < count * size;) {
                rows.size *= 2;
            }
            if (rows.size > axm_min((columns->extent - column) * size, AXM_GATHER_SLACK) ||
                rows.size > job->source_end - rows.source - last_row) {
                rows.size = count * size;
            }
        } else {
            count = (ptrdiff_t)axm_min(columns->extent - column, AXM_PAD_BYTES / size);
            rows.source = job->cpu->pads;
            rows.source_pitch = 0;
            rows.size = count * size;
        }
        job->cpu->kernels.copy(&rows);
        rows.target += count * size;
    }
}

/* A unit is a plane, or MOST_ROWS of a taller one. */
static void run(const axm_cpu_job *job, int64_t first, int64_t end) {
    const axm_general *general = job->cpu->plan.general;
    const axm_indexer *to = &general->target;
    const axm_indexer_factor *columns = &to->factors[to->factor_count - 1];
    const axm_indexer_factor *rows = columns - 1;
    const int64_t row_count = count_rows(general);
    const int64_t parts = axm_divide_up(row_count, MOST_ROWS);
    const int64_t at_once = axm_divide_up(BYTES_AT_ONCE, columns->extent * columns->stride);
    const int64_t pitch = source_pitch_of(general, rows);
    for (int64_t unit = first; unit < end; unit++) {
        const int64_t row = unit % parts * MOST_ROWS;
        const axm_cursor at =
            axm_private_cursor_at(to, (unit / parts * row_count + row) * columns->extent);
        int64_t offset = 0;
        for (int i = 0; i < to->factor_count; i++) {
            offset += at.digits[i] * to->factors[i].stride;
        }
        ptrdiff_t offsets[MOST_COLUMNS];
        const ptrdiff_t filled = list_columns(offsets, general, &at);
        const int64_t count = axm_min(row_count - row, MOST_ROWS);
        for (int64_t done = 0; done < count; done += at_once) {
            copy_columns(job,
                         (axm_rows){.source = job->source + done * pitch,
                                    .source_pitch = (ptrdiff_t)pitch,
                                    .target = job->target + offset + done * rows->stride,
                                    .target_pitch = (ptrdiff_t)rows->stride,
                                    .count = (ptrdiff_t)axm_min(count - done, at_once)},
                         offsets, filled);
        }
    }
}

static void propose(axm_scheduler *scheduler) {
    const axm_problem *problem = &scheduler->plan->problem;
    const axm_general *general = scheduler->plan->general;
    if (scheduler->nest != NULL || scheduler->converts || general->target.factor_count < 2 ||
        axm_has_swizzle(problem) || general->target.size != problem->target_count) {
        return;
    }
    const axm_indexer *to = &general->target;
    const axm_indexer_factor *columns = &to->factors[to->factor_count - 1];
    const int64_t row_count = count_rows(general);
    if (columns->stride != (int64_t)axm_dtype_size(problem->target.dtype) ||
        columns->extent > MOST_COLUMNS || row_count < 2 || columns->stride == 0) {
        return;
    }
    const int64_t units =
        to->size / columns->extent / row_count * axm_divide_up(row_count, MOST_ROWS);
    const double instructions = (double)units * (int)INSTRUCTIONS_PER_PLANE +
                                (double)to->size * (int)INSTRUCTIONS_PER_ELEMENT;
    axm_offer(scheduler,
              &(axm_proposal){&axm_planes_strategy, instructions, .tiling.tile_count = units});
}

const axm_strategy axm_planes_strategy = {.name = "planes", .propose = propose, .run = run};
