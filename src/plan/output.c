#include "plan/output.h"

#include "core/arithmetic.h"

/* A row of this many scalars is worth a call of its own. */
enum { LONG_ROW = 64 };

/*
 * Where a row of the target spans several tiles, each line belongs to the tile that it starts in,
 * so that no line is streamed in two parts.
 */
static void stream_row_part(axm_output *output, uint8_t *target, const uint8_t *row) {
    const axm_schedule *s = output->walk->schedule;
    const ptrdiff_t size = s->target_element_size;
    const ptrdiff_t own = output->place->tile.columns * size;
    const ptrdiff_t left = (s->columns.total - output->place->first_column) * size;
    const ptrdiff_t begin = output->place->first_column == 0 ? 0 : axm_bytes_to_line(target, 0);
    const ptrdiff_t end = axm_min(own + axm_bytes_to_line(target, own), left);
    if (begin < end) {
        output->walk->plan->kernels.stream(target + begin,
                                           row + (begin - output->skipped_columns * size),
                                           end - begin, &output->ahead);
    }
}

void axm_write_rows(axm_output *output, const uint8_t *rows, ptrdiff_t first, ptrdiff_t count) {
    const axm_schedule *s = output->walk->schedule;
    const axm_kernels *kernels = &output->walk->plan->kernels;
    const ptrdiff_t *offsets = output->place->tile.target_rows + first;
    const ptrdiff_t pitch = output->columns * s->target_element_size;
    uint8_t *target = output->place->tile.target;
    if (s->streams && s->columns.tile_count > 1) {
        for (ptrdiff_t row = 0; row < count; row++) {
            stream_row_part(output, target + offsets[row], rows + row * pitch);
        }
    } else if (s->streams || s->adjacent_rows * pitch >= AXM_LINE) {
        ptrdiff_t run = s->adjacent_rows == 1 ? 1 : s->adjacent_rows - first % s->adjacent_rows;
        for (ptrdiff_t row = 0; row < count; row += run, run = s->adjacent_rows) {
            const ptrdiff_t size = axm_min(run, count - row) * pitch;
            if (s->streams) {
                kernels->stream(target + offsets[row], rows + row * pitch, size, &output->ahead);
            } else {
                memcpy(target + offsets[row], rows + row * pitch, (size_t)size);
            }
        }
    } else {
        static const ptrdiff_t at_start = 0;
        const axm_tile scatter = {.source = rows,
                                  .target = target,
                                  .element_size = pitch,
                                  .layers = 1,
                                  .rows = count,
                                  .columns = 1,
                                  .source_row_step = pitch,
                                  .source_layers = &at_start,
                                  .source_columns = &at_start,
                                  .target_rows = offsets};
        kernels->gather(&scatter, false);
    }
}

static bool any_varies(const axm_loop *loops, int count) {
    bool varies = false;
    for (int i = 0; i < count; i++) {
        varies = varies || loops[i].strides[AXM_PARAMETERS] != 0;
    }
    return varies;
}

void axm_converter_init(axm_converter *converter, const axm_schedule *schedule) {
    const axm_loop *row_loops = schedule->loops + schedule->rows.first;
    const int row_loop_count = schedule->rows.count + schedule->layers.count;
    converter->columns_vary = any_varies(schedule->loops, schedule->rows.first);
    converter->rows_vary = any_varies(row_loops, row_loop_count);
    converter->key.rows = 0;
    axm_list_offsets(converter->by_row,
                     axm_group_largest(&schedule->layers) * axm_group_largest(&schedule->rows),
                     row_loops, row_loop_count, AXM_PARAMETERS);
    if (converter->columns_vary || converter->rows_vary) {
        const ptrdiff_t scalars = axm_schedule_columns(schedule) * schedule->scalars;
        axm_list_offsets(converter->by_scalar, axm_min(scalars, AXM_CONVERTED_AT_ONCE),
                         schedule->loops, schedule->rows.first, AXM_PARAMETERS);
    }
}

static void spread_parameters(const axm_output *output, axm_converter *converter, ptrdiff_t first,
                              ptrdiff_t count) {
    const struct axm_spread_key key = {output->place->parameters, converter->rows_vary ? first : 0,
                                       output->skipped_columns, output->columns, count};
    const struct axm_spread_key *held = &converter->key;
    if (held->rows >= count && held->first_set == key.first_set &&
        held->first_row == key.first_row && held->skipped_columns == key.skipped_columns &&
        held->columns == key.columns) {
        return;
    }
    converter->key = key;
    const ptrdiff_t scalars = output->walk->schedule->scalars;
    const ptrdiff_t *by_scalar = converter->by_scalar + output->skipped_columns * scalars;
    ptrdiff_t at = 0;
    for (ptrdiff_t row = first; row < first + count; row++) {
        for (ptrdiff_t i = 0; i < output->columns * scalars; i++, at++) {
            const int64_t set = key.first_set + converter->by_row[row] + by_scalar[i];
            for (ptrdiff_t p = 0; p < AXM_PARAMETER_COUNT; p++) {
                converter->spread[p][at] =
                    output->walk->plan->parameters[set * AXM_PARAMETER_COUNT + p];
            }
        }
    }
}

static void convert_span(const axm_output *output, axm_converter *converter, const uint8_t *source,
                         uint8_t *target, ptrdiff_t first, ptrdiff_t count) {
    const axm_plan *plan = output->walk->plan;
    const int64_t set = output->place->parameters + converter->by_row[first];
    const bool varies = converter->columns_vary || (converter->rows_vary && count > 1);
    if (varies) {
        spread_parameters(output, converter, first, count);
    }
    plan->kernels.convert(&plan->problem.conversion,
                          varies ? (const float *)converter->spread
                                 : plan->parameters + set * AXM_PARAMETER_COUNT,
                          varies ? AXM_CONVERTED_AT_ONCE : 0, source, target,
                          count * output->columns * output->walk->schedule->scalars);
}

void axm_convert_rows(axm_output *output, axm_converter *converter, const uint8_t *rows,
                      ptrdiff_t first, ptrdiff_t count) {
    const axm_schedule *s = output->walk->schedule;
    const axm_tile *tile = &output->place->tile;
    const ptrdiff_t scalars = output->columns * s->scalars;
    const ptrdiff_t source_pitch = output->columns * s->source_element_size;
    const ptrdiff_t pitch = output->columns * s->target_element_size;
    const ptrdiff_t batch = AXM_CONVERTED_AT_ONCE / scalars;
    for (ptrdiff_t done = 0; done < count; done += batch) {
        const ptrdiff_t row = first + done;
        const ptrdiff_t taken = axm_min(batch, count - done);
        const uint8_t *source = rows + done * source_pitch;
        const bool adjacent = row % s->adjacent_rows + taken <= s->adjacent_rows;
        const bool one_by_one =
            scalars >= LONG_ROW && (converter->rows_vary || !(adjacent || s->streams));
        const bool direct = !s->streams && (adjacent || one_by_one);
        const ptrdiff_t span = one_by_one ? 1 : taken;
        for (ptrdiff_t i = 0; i < taken; i += span) {
            uint8_t *target = direct ? tile->target + tile->target_rows[row + i]
                                     : converter->converted + i * pitch;
            convert_span(output, converter, source + i * source_pitch, target, row + i, span);
        }
        if (!direct) {
            axm_write_rows(output, converter->converted, row, taken);
        }
    }
}
