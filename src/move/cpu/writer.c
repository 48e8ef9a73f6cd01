/* The last steps of a tile: rows that are in the target's order are converted and stored. */
#include "move/cpu/runner.h"

enum { LONG_CALL = 256 }; /* scalars, which repay the setting up of a call to convert them */

/* Streaming a line in two parts is slow, so each line belongs to the tile that it starts in. */
static void stream_row_parts(axm_runner *r, axm_rows rows) {
    const axm_tiling *t = &r->winner->tiling;
    const ptrdiff_t own = r->own_columns * t->target_element_size;
    const int64_t left = (t->columns.total - r->first_column) * t->target_element_size;
    for (ptrdiff_t row = 0; row < rows.count; row++) {
        const uint8_t *start = rows.target + rows.target_rows[row];
        const ptrdiff_t begin = r->first_column == 0 ? 0 : axm_bytes_to_line(start, 0);
        const ptrdiff_t end = axm_min(own + axm_bytes_to_line(start, own), left);
        if (begin < end) {
            axm_rows part = rows;
            part.source += row * rows.source_pitch + begin;
            part.target += begin;
            part.target_rows += row;
            part.count = 1;
            part.size = end - begin;
            r->kernels->stream(&part);
        }
    }
}

static void put(axm_runner *r, const axm_rows *rows) {
    if (r->winner->store == AXM_STORE_STREAMED) {
        r->kernels->stream(rows);
    } else {
        r->kernels->copy(rows);
    }
}

static void store(axm_runner *r, const uint8_t *source, ptrdiff_t pitch, ptrdiff_t first,
                  ptrdiff_t count) {
    const axm_tiling *t = &r->winner->tiling;
    const ptrdiff_t size = r->tile.columns * t->target_element_size;
    axm_rows rows = {.source = source,
                     .source_pitch = pitch,
                     .target = r->tile.target,
                     .target_rows = r->tile.target_rows + first,
                     .count = count,
                     .size = size};
    if (t->target_column_step != t->target_element_size) {
        for (ptrdiff_t row = 0; row < count; row++) {
            put(r, &(axm_rows){.source = source + row * pitch,
                               .source_pitch = t->target_element_size,
                               .target = rows.target + rows.target_rows[row],
                               .target_pitch = t->target_column_step,
                               .count = r->tile.columns,
                               .size = t->target_element_size});
        }
    } else if (r->winner->map.keeps_lines_whole) {
        stream_row_parts(r, rows);
    } else if (t->adjacent_rows == 1 || t->adjacent_rows * size < AXM_LINE || pitch != size) {
        put(r, &rows);
    } else {
        rows.count = 1;
        ptrdiff_t run = t->adjacent_rows - first % t->adjacent_rows;
        for (ptrdiff_t row = 0; row < count; row += run, run = t->adjacent_rows) {
            rows.source = source + row * size;
            rows.target_rows = r->tile.target_rows + first + row;
            rows.size = axm_min(run, count - row) * size;
            put(r, &rows);
        }
    }
}

/* Spreads one parameter, of rows that start at `key->first_row`, over their scalars. */
static void spread_one(const axm_runner *r, const axm_spread_key *key, ptrdiff_t which,
                       float *spread) {
    const axm_schedule *s = r->job.schedule;
    const float *list = r->job.cpu->parameters + which;
    const ptrdiff_t length = key->length;
    for (ptrdiff_t row = 0; row < key->rows; row++, spread += length) {
        const int64_t first =
            key->first_set + (s->sets_by_row != NULL ? s->sets_by_row[key->first_row + row] : 0);
        if (s->sets_by_scalar == NULL) {
            /* In whole steps: the next row overwrites the excess, and the last has room for it. */
            const float value = list[first * AXM_PARAMETER_COUNT];
            for (ptrdiff_t at = 0; at < length; at += AXM_SPREAD_STEP) {
                for (ptrdiff_t i = 0; i < AXM_SPREAD_STEP; i++) {
                    spread[at + i] = value;
                }
            }
            continue;
        }
        for (ptrdiff_t i = 0; i < length; i++) {
            spread[i] = list[(first + s->sets_by_scalar[i]) * AXM_PARAMETER_COUNT];
        }
    }
}

/* Lists the parameters of each scalar in scratch, unless they are there from the last call. */
static const float *spread_parameters(axm_runner *r, ptrdiff_t first, ptrdiff_t count) {
    const axm_scratch_map *s = &r->winner->map;
    const ptrdiff_t scalars = r->winner->tiling.scalars;
    const bool repeats = s->parameters == AXM_REPEATED_SETS;
    float *spread = (float *)(void *)(r->job.scratch + s->spread_at);
    count = repeats ? 1 : count;
    const axm_spread_key key = {r->first_set, r->job.schedule->sets_by_row != NULL ? first : 0,
                                count, (repeats ? 1 : r->tile.columns) * scalars};
    const axm_spread_key *held = &r->spread;
    if (held->first_set != key.first_set || held->first_row != key.first_row ||
        held->rows < count ||
        (count == 1 ? held->length < key.length : held->length != key.length)) {
        r->spread = key;
        for (ptrdiff_t p = 0; p < AXM_PARAMETER_COUNT; p++) {
            float *list = spread + p * s->spread_pitch;
            if (!axm_conversion_uses(&r->job.cpu->conversion, p) &&
                !(repeats && r->job.cpu->parameters == r->job.cpu->folded)) {
                continue;
            }
            spread_one(r, &key, p, list);
            if (repeats) {
                axm_repeat(r->kernels, list + scalars, list, scalars * (ptrdiff_t)sizeof *list,
                           s->spread_pitch / scalars - 1);
            }
        }
    }
    return spread;
}

/* Converts rows that are adjacent on both sides. */
static void convert(axm_runner *r, const uint8_t *source, uint8_t *target, ptrdiff_t first,
                    ptrdiff_t count) {
    const axm_cpu_plan *cpu = r->job.cpu;
    const axm_tiling *t = &r->winner->tiling;
    const axm_scratch_map *s = &r->winner->map;
    const ptrdiff_t *sets_by_row = r->job.schedule->sets_by_row;
    const int64_t set = r->first_set + (sets_by_row != NULL ? sets_by_row[first] : 0);
    const ptrdiff_t scalars = count * r->tile.columns * t->scalars;
    const float *parameters = cpu->parameters + set * AXM_PARAMETER_COUNT;
    ptrdiff_t pitch = 0;
    if (s->parameters == AXM_LISTED_SETS) {
        parameters = cpu->parameter_lists + set;
        pitch = (ptrdiff_t)cpu->plan.problem.parameter_count;
    } else if (s->parameters == AXM_SETS_BY_ROW) {
        pitch = -r->tile.columns * t->scalars;
    } else if (s->parameters != AXM_ONE_SET) {
        parameters = spread_parameters(r, first, count);
        pitch = s->spread_pitch;
    }
    if (cpu->parameters == cpu->folded && r->kernels->convert_folded != NULL &&
        scalars >= LONG_CALL &&
        (pitch == 0 || (s->parameters == AXM_REPEATED_SETS && t->scalars <= AXM_LANE))) {
        r->kernels->convert_folded(&cpu->conversion, parameters, pitch, pitch == 0 ? 1 : t->scalars,
                                   source, target, scalars);
        return;
    }
    /* Repeated sets start again after each period. */
    const ptrdiff_t period = s->parameters == AXM_REPEATED_SETS ? s->period : scalars;
    for (ptrdiff_t done = 0, taken = 0; done < scalars; done += taken) {
        taken = axm_next_part(scalars - done, period, AXM_CHUNK);
        cpu->converter.convert(&cpu->conversion, parameters, pitch, source + done * t->source_size,
                               target + done * t->target_size, taken);
    }
}

/* Short rows would spend as long in convert() as in the converter. */
static void convert_each_row(const axm_runner *r, const uint8_t *rows, ptrdiff_t pitch,
                             ptrdiff_t first, ptrdiff_t count) {
    const axm_cpu_plan *cpu = r->job.cpu;
    const ptrdiff_t *sets_by_row = r->job.schedule->sets_by_row;
    const ptrdiff_t scalars = r->tile.columns * r->winner->tiling.scalars;
    for (ptrdiff_t row = first; row < first + count; row++, rows += pitch) {
        const int64_t set = r->first_set + (sets_by_row != NULL ? sets_by_row[row] : 0);
        cpu->converter.convert(&cpu->conversion, cpu->parameters + set * AXM_PARAMETER_COUNT, 0,
                               rows, r->tile.target + r->tile.target_rows[row], scalars);
    }
}

void axm_write_rows(axm_runner *runner, const uint8_t *rows, ptrdiff_t pitch, ptrdiff_t first,
                    ptrdiff_t count) {
    if (!runner->job.schedule->converts) {
        store(runner, rows, pitch, first, count);
        return;
    }
    const axm_scratch_map *s = &runner->winner->map;
    const axm_tile *tile = &runner->tile;
    const int64_t adjacent = runner->winner->tiling.adjacent_rows;
    const bool direct = runner->winner->store == AXM_STORE_DIRECT;
    const ptrdiff_t size = tile->columns * runner->winner->tiling.target_element_size;
    const bool by_row = s->converts_by_row || pitch != tile->columns * tile->element_size;
    if (direct && by_row && s->parameters == AXM_ONE_SET && tile->columns < LONG_CALL) {
        convert_each_row(runner, rows, pitch, first, count);
        return;
    }
    for (ptrdiff_t done = 0, taken = 0; done < count; done += taken) {
        const ptrdiff_t row = first + done;
        taken = axm_min(s->converted_rows, count - done);
        taken = direct && !by_row ? axm_min(taken, adjacent - row % adjacent) : taken;
        if (s->parameters == AXM_SETS_BY_ROW) {
            taken = axm_min(taken, s->period - row % s->period);
        }
        uint8_t *buffer = direct ? NULL : runner->job.scratch + s->converted_at;
        for (ptrdiff_t i = 0; i < taken; i += by_row ? 1 : taken) {
            convert(runner, rows + (done + i) * pitch,
                    direct ? tile->target + tile->target_rows[row + i] : buffer + i * size, row + i,
                    by_row ? 1 : taken);
        }
        if (!direct) {
            store(runner, buffer, size, row, taken);
        }
    }
}
