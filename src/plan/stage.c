/* Runs tiles by way of a small buffer, a strip at a time, while the next tile is fetched. */
#include "core/arithmetic.h"
#include "plan/output.h"

enum {
    STRIP_BYTES = 4096,
    STRIP_ROWS = 256,
    STAGE_BYTES = 2 * AXM_TILE_ROW_BYTES,
    LOOKAHEAD_LINES = 1536
};

typedef struct stage {
    axm_output output;
    axm_converter *converter; /* NULL for a move */
    bool rows_share_alignment;

    ptrdiff_t pitch;
    ptrdiff_t strip_rows;
    ptrdiff_t rows[STRIP_ROWS + AXM_LANE];
    ptrdiff_t line_count;
    ptrdiff_t lines[LOOKAHEAD_LINES];
    _Alignas(AXM_LINE) uint8_t bytes[STAGE_BYTES + AXM_LANE];
} stage;

static bool keeps_alignment(const axm_loop *loops, int count) {
    bool keeps = true;
    for (int i = 0; i < count; i++) {
        keeps = keeps && loops[i].strides[AXM_TARGET] % AXM_LINE == 0;
    }
    return keeps;
}

/* A streamed tile gives up the columns before its first line, and takes those up to its last. */
static axm_tile choose_columns(stage *st, const axm_place *place) {
    const axm_schedule *s = st->output.walk->schedule;
    axm_tile tile = place->tile;
    ptrdiff_t skipped = 0;
    if (s->streams && s->columns.tile_count > 1) {
        const ptrdiff_t size = s->target_element_size;
        const ptrdiff_t beyond = st->rows_share_alignment
                                     ? axm_bytes_to_line(tile.target, tile.columns * size)
                                     : AXM_LINE - 1;
        const ptrdiff_t end = axm_min(tile.columns + axm_divide_up(beyond, size),
                                      s->columns.total - place->first_column);
        if (st->rows_share_alignment && place->first_column > 0) {
            const ptrdiff_t fewest = s->method == AXM_SHUFFLE ? s->pattern.items : AXM_LANE;
            skipped = axm_max(axm_min(axm_bytes_to_line(tile.target, 0) / size, end - fewest), 0);
        }
        tile.columns = end - skipped;
        if (axm_lists_columns(s)) {
            tile.source_columns += skipped;
        } else {
            tile.source += skipped * axm_column_step(s);
        }
    }
    st->output.place = place;
    st->output.skipped_columns = skipped;
    st->output.columns = tile.columns;
    return tile;
}

static void add_lines(stage *st, ptrdiff_t begin, ptrdiff_t size) {
    /* A tile may start anywhere in a line, so the last byte is listed as well. */
    for (ptrdiff_t at = begin; at < begin + size - 1 + AXM_LINE; at += AXM_LINE) {
        const ptrdiff_t offset = axm_min(at, begin + size - 1);
        const bool extends = st->line_count > 1 && offset >= st->lines[st->line_count - 1] &&
                             offset <= st->lines[st->line_count - 2] + AXM_LINE &&
                             st->lines[st->line_count - 2] <= st->lines[st->line_count - 1];
        st->line_count -= extends ? 1 : 0;
        if (st->line_count < LOOKAHEAD_LINES) {
            st->lines[st->line_count++] = offset;
        }
    }
}

/* Lists the source's lines that a whole tile reads, as they are much the same for every tile. */
static void list_lines(stage *st) {
    const axm_walk *walk = st->output.walk;
    const axm_schedule *s = walk->schedule;
    const ptrdiff_t size = s->source_element_size;
    const ptrdiff_t columns =
        axm_min(s->columns.per_tile + axm_schedule_columns(s) - axm_group_largest(&s->columns),
                s->filled_columns);
    for (ptrdiff_t layer = 0; layer < s->layers.per_tile; layer++) {
        const ptrdiff_t start = walk->source_layers[layer];
        if (axm_lists_columns(s)) {
            const ptrdiff_t step =
                s->rows.count > 0 ? s->loops[s->rows.first].strides[AXM_SOURCE] : 0;
            for (ptrdiff_t i = 0; i < columns && step <= axm_max(size, AXM_LINE); i++) {
                add_lines(st, start + walk->source_columns[i],
                          (s->rows.per_tile - 1) * step + size);
            }
        } else if (s->method == AXM_COPY) {
            add_lines(st, start, columns * size);
        } else {
            const axm_pattern *p = &s->pattern;
            const ptrdiff_t step = p->items * p->source_item_step;
            const ptrdiff_t reach = (columns - p->items) * p->source_item_step;
            for (int i = 0, last = 0; i < p->vectors; i = last + 1) {
                for (last = i;
                     last + 1 < p->vectors && p->inputs[last + 1] <= p->inputs[last] + AXM_LINE;
                     last++) {
                }
                const ptrdiff_t length = p->inputs[last] - p->inputs[i] + AXM_LANE;
                if (axm_abs(step) <= length + AXM_LINE) {
                    add_lines(st, start + p->inputs[i] + axm_min(reach, 0),
                              axm_abs(reach) + length);
                    continue;
                }
                for (ptrdiff_t item = 0; item < columns; item += p->items) {
                    add_lines(st, start + p->inputs[i] + item * p->source_item_step, length);
                }
            }
        }
    }
}

static void send(stage *st, const uint8_t *rows, ptrdiff_t first, ptrdiff_t count) {
    if (st->converter != NULL) {
        axm_convert_rows(&st->output, st->converter, rows, first, count);
    } else {
        axm_write_rows(&st->output, rows, first, count);
    }
}

static void set_pitch(stage *st, const axm_tile *tile) {
    const axm_schedule *s = st->output.walk->schedule;
    const ptrdiff_t pitch = tile->columns * tile->element_size;
    if (pitch == st->pitch) {
        return;
    }
    st->pitch = pitch;
    st->strip_rows = axm_min(STRIP_BYTES / pitch, STRIP_ROWS);
    if (s->method == AXM_TRANSPOSE) {
        const ptrdiff_t side = AXM_LANE / tile->element_size;
        st->strip_rows = axm_max(st->strip_rows / (2 * side) * 2 * side, side);
    }
    st->strip_rows = axm_max(st->strip_rows, s->method == AXM_SHUFFLE ? s->rows.total : 1);
    for (ptrdiff_t row = 0; row < st->strip_rows + AXM_LANE; row++) {
        st->rows[row] = row * pitch;
    }
}

static void run_strips(stage *st, const axm_tile *tile) {
    const axm_walk *walk = st->output.walk;
    set_pitch(st, tile);
    const ptrdiff_t fewest_rows =
        walk->schedule->method == AXM_TRANSPOSE ? AXM_LANE / tile->element_size : 1;
    const ptrdiff_t strip_layers = axm_max(st->strip_rows / tile->rows, 1);
    axm_tile strip = *tile;
    strip.target = st->bytes;
    strip.target_rows = st->rows;
    for (ptrdiff_t layer = 0; layer < tile->layers; layer += strip_layers) {
        strip.layers = axm_min(strip_layers, tile->layers - layer);
        strip.source_layers = tile->source_layers + layer;
        for (ptrdiff_t row = 0; row < tile->rows; row += strip.rows) {
            const ptrdiff_t left = tile->rows - row;
            strip.rows = left < st->strip_rows + fewest_rows ? left : st->strip_rows;
            strip.source = tile->source + row * tile->source_row_step;
            axm_move_tile(walk, &strip);
            send(st, st->bytes, layer * tile->rows + row, strip.layers * strip.rows);
        }
    }
}

static void run_tiles(axm_walk *walk, axm_converter *converter, int64_t count) {
    const axm_schedule *s = walk->schedule;
    stage st;
    st.output.walk = walk;
    st.converter = converter;
    st.rows_share_alignment =
        keeps_alignment(s->loops + s->rows.first, s->rows.count + s->layers.count);
    st.pitch = 0;
    st.line_count = 0;
    if (s->prefetches) {
        list_lines(&st);
    }
    for (int64_t i = 0; i < count; i++) {
        axm_place place;
        axm_walk_next(walk, &place);
        const axm_tile tile = choose_columns(&st, &place);
        axm_lookahead *ahead = &st.output.ahead;
        *ahead = (axm_lookahead){walk->source + walk->origins[AXM_SOURCE], st.lines,
                                 st.lines + st.line_count};
        if (s->method == AXM_COPY) {
            for (ptrdiff_t layer = 0; layer < tile.layers; layer++) {
                send(&st, tile.source + tile.source_layers[layer], layer, 1);
            }
        } else {
            run_strips(&st, &tile);
        }
        for (; ahead->next < ahead->end; ahead->next++) {
            AXM_PREFETCH(ahead->base + *ahead->next);
        }
    }
    if (s->streams) {
        walk->plan->kernels.end_streams();
    }
}

/* Apart, so that a move does not pay for the converter's stack. */
static AXM_NEVER_INLINE void convert_tiles(axm_walk *walk, int64_t count) {
    axm_converter converter;
    axm_converter_init(&converter, walk->schedule);
    run_tiles(walk, &converter, count);
}

void axm_run_staged(axm_walk *walk, int64_t count) {
    if (axm_conversion_is_move(&walk->plan->problem.conversion)) {
        run_tiles(walk, NULL, count);
    } else {
        convert_tiles(walk, count);
    }
}
