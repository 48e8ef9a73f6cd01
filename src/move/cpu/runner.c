#include "move/cpu/runner.h"

#include "move/cpu/strategy.h"

void axm_seek(axm_position *at, const int64_t *origins, const axm_loop *loops, int count,
              int64_t step) {
    memcpy(at->origins, origins, sizeof at->origins);
    for (int i = 0; i < count; i++) {
        at->indices[i] = step % loops[i].extent;
        step /= loops[i].extent;
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            at->origins[operand] += at->indices[i] * loops[i].strides[operand];
        }
    }
}

static ptrdiff_t extent_here(const axm_runner *r, const axm_loop_range *range) {
    const bool last = range->outer < 0 || r->next.indices[range->outer] == range->tile_count - 1;
    return (ptrdiff_t)(last ? range->last_tile : range->per_tile);
}

/* Makes the next tile this one. */
static void advance(axm_runner *r) {
    const axm_tiling *t = &r->winner->tiling;
    r->tile.source = r->job.source + r->next.origins[AXM_SOURCE];
    r->tile.target = r->job.target + r->next.origins[AXM_TARGET];
    r->tile.batches = extent_here(r, &t->batches);
    r->tile.rows = extent_here(r, &t->rows);
    r->tile.columns = r->own_columns = extent_here(r, &t->columns);
    r->first_column =
        t->columns.outer < 0 ? 0 : r->next.indices[t->columns.outer] * t->columns.per_tile;
    r->first_set = r->job.first_set + r->next.origins[AXM_PARAMETERS];
    axm_advance(&r->next, axm_loops_of(t, &t->outer), t->outer.count);
}

/*
 * A burst of prefetches stalls the core, and a pause idles the memory. So each strip, whose first
 * row is `row` of `batch`, fetches only the same rows of the next tile.
 */
static void fetch_ahead(const axm_runner *r, const axm_tile *strip, ptrdiff_t batch,
                        ptrdiff_t row) {
    const axm_tile *t = &r->tile;
    const ptrdiff_t columns = r->winner->kernel.lists_columns ? t->columns : 0;
    const ptrdiff_t in_line = axm_max(AXM_LINE / axm_max(axm_abs(t->source_column_step), 1), 1);
    for (ptrdiff_t i = 0; i < strip->batches; i++) {
        const uint8_t *source = r->job.source + r->next.origins[AXM_SOURCE] +
                                t->source_batches[batch + i] + row * t->source_row_step;
        for (ptrdiff_t column = 0; column < columns; column += in_line) {
            for (ptrdiff_t at = 0; at < strip->rows * t->source_row_step; at += AXM_LINE) {
                AXM_PREFETCH(source + t->source_columns[column] + at);
            }
        }
        if (columns == 0) {
            axm_fetch_run(source, t->columns * t->source_column_step);
        }
    }
}

static void list_evenly(ptrdiff_t *table, ptrdiff_t count, ptrdiff_t step) {
    for (ptrdiff_t i = 0; i < count; i++) {
        table[i] = i * step;
    }
}

static ptrdiff_t *table_at(const axm_runner *r, ptrdiff_t offset) {
    return (ptrdiff_t *)(void *)(r->job.scratch + offset);
}

/* Lists the buffer's columns and batches. Columns of padding are written once, for all tiles. */
static void prepare_load(const axm_runner *r) {
    const axm_tiling *t = &r->winner->tiling;
    const axm_scratch_map *s = &r->winner->map;
    ptrdiff_t *columns = table_at(r, s->load_tables_at);
    ptrdiff_t *batches = columns + s->columns + AXM_LANE;
    memset(columns + s->columns, 0, AXM_LANE * sizeof *columns);
    list_evenly(columns, s->columns, s->column_pitch);
    list_evenly(batches, axm_most_of(&t->batches), s->columns * s->column_pitch);
    for (ptrdiff_t batch = 0; t->row_padding > 0 && batch < axm_most_of(&t->batches); batch++) {
        axm_repeat(r->kernels,
                   r->job.scratch + s->load_at + batches[batch] + columns[axm_filled_columns(t)],
                   r->job.cpu->pads, t->source_element_size,
                   t->row_padding * s->column_pitch / t->source_element_size);
    }
}

/* Copies the tile's columns side by side, and returns the same tile there. */
static axm_tile load(const axm_runner *r) {
    const axm_scratch_map *s = &r->winner->map;
    const axm_tile *tile = &r->tile;
    axm_tile loaded = *tile;
    loaded.source = r->job.scratch + s->load_at;
    loaded.source_columns = table_at(r, s->load_tables_at);
    loaded.source_batches = loaded.source_columns + s->columns + AXM_LANE;
    loaded.source_column_step = s->column_pitch;
    for (ptrdiff_t batch = 0; batch < tile->batches; batch++) {
        r->kernels->copy(
            &(axm_rows){.source = tile->source + tile->source_batches[batch],
                        .source_rows = tile->source_columns,
                        .target = r->job.scratch + s->load_at + loaded.source_batches[batch],
                        .target_pitch = s->column_pitch,
                        .count = axm_min(tile->columns, axm_filled_columns(&r->winner->tiling)),
                        .size = tile->rows * tile->element_size});
    }
    return loaded;
}

/* Rearranges some of the tile's rows, from `first`, and writes them to the target. */
static void run_strip(axm_runner *r, axm_tile *strip, ptrdiff_t first) {
    const axm_proposal *c = r->winner;
    const ptrdiff_t count = strip->batches * strip->rows;
    if (c->map.has_strip) {
        c->strategy->rearrange(r, strip);
        axm_write_rows(r, strip->target, r->strip_pitch, first, count);
    } else if (r->job.schedule->converts || c->store != AXM_STORE_DIRECT) {
        /* The rows are read where they lie, as many at a time as are evenly spaced. */
        const axm_loop_range *batches = &c->tiling.batches;
        const int64_t even =
            batches->count > 1 ? c->tiling.loops[batches->first].extent : INT32_MAX;
        for (ptrdiff_t row = 0, taken = 0; row < count; row += taken) {
            taken = axm_min(count - row, even - (first + row) % even);
            axm_write_rows(r, strip->source + strip->source_batches[row],
                           axm_step_of(&c->tiling, batches, AXM_SOURCE), first + row, taken);
        }
    } else {
        strip->target_rows = r->tile.target_rows + first;
        c->strategy->rearrange(r, strip);
    }
}

static void aim_at_scratch(axm_runner *r, axm_tile *strip) {
    const axm_scratch_map *s = &r->winner->map;
    ptrdiff_t *rows = table_at(r, s->strip_table_at);
    if (r->strip_pitch != strip->columns * strip->element_size) {
        const axm_tiling *t = &r->winner->tiling;
        r->strip_pitch = strip->columns * strip->element_size;
        list_evenly(rows,
                    axm_min(s->strip_rows + axm_max(r->winner->kernel.least_rows - 1, 0),
                            axm_most_of(&t->rows) * axm_most_of(&t->batches)),
                    r->strip_pitch);
    }
    strip->target = r->job.scratch + s->strip_at;
    strip->target_rows = rows;
    strip->target_row_step = r->strip_pitch;
    strip->target_column_step = strip->element_size;
}

static void run_strips(axm_runner *r, const axm_tile *tile) {
    const axm_proposal *c = r->winner;
    const ptrdiff_t strip_batches = axm_max(c->map.strip_rows / tile->rows, 1);
    axm_tile strip = *tile;
    if (c->map.has_strip) {
        aim_at_scratch(r, &strip);
    }
    for (ptrdiff_t batch = 0; batch < tile->batches; batch += strip_batches) {
        strip.batches = axm_min(strip_batches, tile->batches - batch);
        strip.source_batches = tile->source_batches + batch;
        for (ptrdiff_t row = 0; row < tile->rows; row += strip.rows) {
            const ptrdiff_t first = batch * tile->rows + row;
            strip.rows = axm_next_part(tile->rows - row, c->map.strip_rows, c->kernel.least_rows);
            strip.source = tile->source + row * tile->source_row_step;
            if (c->prefetches) {
                fetch_ahead(r, &strip, batch, row);
            }
            run_strip(r, &strip, first);
        }
    }
}

static void run_tile(axm_runner *r) {
    const axm_proposal *way = r->winner;
    advance(r);
    if (r->winner->map.keeps_lines_whole) {
        /* Each row goes on to the end of its last line. */
        const axm_tiling *t = &r->winner->tiling;
        r->tile.columns =
            axm_min(r->own_columns + axm_divide_up(AXM_LINE - 1, t->target_element_size),
                    t->columns.total - r->first_column);
    }
    if (way->kernel.buffers_load) {
        const axm_tile loaded = load(r);
        run_strips(r, &loaded);
    } else if (!r->job.schedule->converts && !way->prefetches &&
               (way->store == AXM_STORE_DIRECT || r->winner->kernel.can_stream)) {
        way->strategy->rearrange(r, &r->tile);
    } else {
        run_strips(r, &r->tile);
    }
}

void axm_run_tiles(const axm_cpu_job *job, int64_t first, int64_t end) {
    const axm_proposal *c = &job->schedule->winner;
    const axm_tiling *t = &c->tiling;
    axm_runner r;
    r.job = *job;
    r.kernels = &job->cpu->kernels;
    r.winner = c;
    r.strip_pitch = 0;
    r.spread = (axm_spread_key){0};
    r.tile = (axm_tile){.element_size = t->source_element_size,
                        .source_row_step = axm_step_of(t, &t->rows, AXM_SOURCE),
                        .source_batches = job->schedule->source_batches,
                        .source_columns = job->schedule->source_columns,
                        .target_rows = job->schedule->target_rows,
                        .source_column_step = axm_step_of(t, &t->columns, AXM_SOURCE),
                        .target_column_step = t->target_column_step,
                        .target_row_step = axm_step_of(t, &t->rows, AXM_TARGET),
                        .row_block = c->kernel.row_block,
                        .shuffle = &c->shuffle};
    if (c->kernel.buffers_load) {
        prepare_load(&r);
    }
    axm_seek(&r.next, t->origins, axm_loops_of(t, &t->outer), t->outer.count, first);
    for (int64_t i = first; i < end; i++) {
        run_tile(&r);
    }
    if (c->store == AXM_STORE_STREAMED) {
        r.kernels->end_streams();
    }
}

ptrdiff_t axm_batches_with_margin(const axm_runner *runner, const axm_tile *tile,
                                  ptrdiff_t margin) {
    const ptrdiff_t room = runner->job.source_end - tile->source - margin;
    const ptrdiff_t reach = runner->job.schedule->furthest_column +
                            axm_max((tile->rows - 1) * tile->source_row_step, 0) +
                            tile->element_size;
    ptrdiff_t batches = 0;
    while (batches < tile->batches && tile->source_batches[batches] + reach <= room) {
        batches++;
    }
    return batches;
}
