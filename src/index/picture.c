/*
 * A picture is a column of grids, each with a title. Its text is numbers and what the library has
 * printed, never what was typed, so nothing needs escaping.
 */
#include "index/picture.h"

#include <stdlib.h>
#include <string.h>

#include "index/access.h"
#include "layout/extents.h"

enum { LEFT = 44, LINE = 18, CELL_HEIGHT = 24, DIGIT_WIDTH = 6, TITLE_LETTER_WIDTH = 8 };

typedef struct grid_cell {
    char upper[32];
    char lower[24];
    int64_t colour; /* from 0, or -1 for none */
    int marks;
} grid_cell;

typedef struct grid {
    int64_t rows;
    int64_t columns;
    int64_t row_step; /* between the numbers beside the rows */
    int label_length;
    void (*find_cell)(const void *context, int64_t row, int64_t column, grid_cell *found);
    const void *context;
} grid;

typedef struct canvas {
    axm_text *text;
    int64_t max_cells; /* of one grid */
    int width;
    int height;
} canvas;

/* Eight hues, each in four shades: neighbours such as a vector's banks look related. */
static unsigned colour_of(int64_t number) {
    static const unsigned hues[] = {0x5B9BD5, 0xF4A040, 0x62B868, 0xB58AD8,
                                    0xE6CF3C, 0x45C0C0, 0xF08FB8, 0xB09070};
    if (number < 0) {
        return 0xF0F0F0;
    }
    unsigned colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const unsigned channel = hues[number / 4 % 8] >> shift & 0xFF;
        colour |= (channel + (0xFF - channel) * (unsigned)(number % 4 + 1) / 6) << shift;
    }
    return colour;
}

static void draw_line(canvas *c, const char *format, ...) AXM_PRINTF(2, 3);
static void draw_line(canvas *c, const char *format, ...) {
    char words[200];
    va_list arguments;
    va_start(arguments, format);
    (void)axm_vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    c->height += LINE;
    c->width = (int)axm_max(c->width, LEFT + (int64_t)strlen(words) * TITLE_LETTER_WIDTH);
    axm_text_append(c->text, "<text class=\"title\" x=\"%d\" y=\"%d\">%s</text>\n", LEFT,
                    c->height - 4, words);
}

static void draw_cell(canvas *c, const grid_cell *it, int x, int y, int width) {
    const bool is_framed = (it->marks & AXM_IN_WORST_PHASE) != 0;
    const int inset = is_framed ? 1 : 0;
    axm_text_append(
        c->text,
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#%06X\"%s/>"
        "<text x=\"%d\" y=\"%d\">%s</text><text class=\"low\" x=\"%d\" y=\"%d\">%s</text>\n",
        x + inset, y + inset, width - 1 - inset, CELL_HEIGHT - 1 - inset, colour_of(it->colour),
        is_framed ? " stroke=\"#000\"" : "", x + width / 2, y + 11, it->upper, x + width / 2,
        y + 21, it->lower);
    if ((it->marks & AXM_IN_CONFLICT) != 0) {
        axm_text_append(c->text, "<path class=\"conflict\" d=\"M%d %dv-7l7 7z\"/>\n", x,
                        y + CELL_HEIGHT - 1);
    }
}

static void draw_grid(canvas *c, const grid *g) {
    const int64_t widest = axm_min(c->max_cells, axm_max(64, c->max_cells / 256));
    const int columns = (int)axm_min(g->columns, widest);
    const int rows = (int)axm_min(g->rows, c->max_cells / columns);
    const int width = (int)axm_max(g->label_length, 2) * DIGIT_WIDTH + 8;
    if (rows < g->rows || columns < g->columns) {
        draw_line(c, "The first %d of %" PRId64 " rows, and %d of %" PRId64 " columns", rows,
                  g->rows, columns, g->columns);
    }
    c->height += LINE;
    for (int column = 0; column < columns; column++) {
        axm_text_append(c->text, "<text class=\"low\" x=\"%d\" y=\"%d\">%d</text>\n",
                        LEFT + column * width + width / 2, c->height - 4, column);
    }
    for (int row = 0; row < rows; row++, c->height += CELL_HEIGHT) {
        axm_text_append(c->text, "<text class=\"low\" x=\"%d\" y=\"%d\">%" PRId64 "</text>\n",
                        LEFT / 2, c->height + 15, row * g->row_step);
        for (int column = 0; column < columns; column++) {
            grid_cell found = {.colour = -1};
            g->find_cell(g->context, row, column, &found);
            draw_cell(c, &found, LEFT + column * width, c->height, width);
        }
    }
    c->width = (int)axm_max(c->width, LEFT + columns * width);
    c->height += LINE / 2;
}

/* Draws twice, since the size comes first in the file. A file holds at most 2^20 cells. */
static void draw_picture(axm_text *text, int64_t max_cells, int64_t grid_count,
                         void (*draw)(canvas *, void *), void *context) {
    max_cells = axm_max(axm_min(max_cells, 1 << 20) / grid_count, 1);
    canvas trial = {&(axm_text){NULL, 0, 0}, max_cells, 0, 0};
    draw(&trial, context);
    axm_text_append(
        text,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"axismap\" width=\"%d\" "
        "height=\"%d\" viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"10\" "
        "text-anchor=\"middle\">\n"
        "<style>.axismap .title{font-size:13px;text-anchor:start}"
        ".axismap .low{font-size:8px;fill:#444}.axismap .conflict{fill:#D00}</style>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#FFF\"/>\n",
        trial.width + 8, trial.height, trial.width + 8, trial.height);
    draw(&(canvas){text, max_cells, 0, 0}, context);
    axm_text_append(text, "</svg>\n");
}

/* A tile's grid has its innermost axis across, and the others down. */
typedef struct tile_view {
    const axm_access *access;
    const char *colour;
    int across;
    const axm_lane_tiling *tiling;
    bool by_bank;
    int32_t *holders; /* for each stored element: the first lane * registers + register */
    uint8_t *marks;
} tile_view;

enum { IS_SHARED = 4 }; /* beside the marks of access.h */

static void find_tile_cell(const void *context, int64_t row, int64_t column, grid_cell *found) {
    const tile_view *v = context;
    const axm_emitter *tile = v->access->tile;
    int64_t at[AXM_MAX_AXES] = {0};
    for (int place = (int)strlen(tile->axes) - 1; place >= 0; place--) {
        const int axis = tile->axes[place] - 'A';
        at[axis] = axis == v->across ? column : row % tile->map.extents[axis];
        row /= axis == v->across ? 1 : tile->map.extents[axis];
    }
    const int64_t offset = axm_map_offset(&tile->map, at);
    const int64_t registers = v->tiling->pattern.registers;
    const int64_t lane = v->holders[offset] / registers;
    found->marks = v->marks[offset];
    found->colour = v->by_bank ? offset * v->access->element_bits / AXM_BANK_BITS : lane;
    axm_snprintf(found->upper, sizeof found->upper, "%" PRId64 "%s", lane,
                 (found->marks & IS_SHARED) != 0 ? "+" : "");
    axm_snprintf(found->lower, sizeof found->lower, "%" PRId64, v->holders[offset] % registers);
}

static void find_key_cell(const void *context, int64_t row, int64_t column, grid_cell *found) {
    (void)context;
    (void)row;
    found->colour = column;
}

static void draw_tiling(canvas *c, tile_view *v) {
    const axm_emitter *tile = v->access->tile;
    const axm_lane_tiling *t = v->tiling;
    const size_t size = (size_t)tile->map.size;
    axm_pattern_access counts;
    memset(v->marks, 0, size);
    memset(v->holders, 0xFF, size * sizeof *v->holders);
    axm_count_conflicts(t, t->offsets, v->access->element_bits, INT64_MAX, &counts, v->marks);
    int64_t elements = 0;
    for (int64_t i = 0; i < t->count; i++) {
        if (v->holders[t->offsets[i]] < 0) {
            v->holders[t->offsets[i]] = (int32_t)(i % t->pattern.map.size);
            elements++;
        } else {
            v->marks[t->offsets[i]] |= IS_SHARED;
        }
    }
    const int64_t columns = axm_max(tile->map.extents[v->across], 1);
    const bool is_long =
        t->pattern.lanes > 100 || t->pattern.registers > 100 || elements < t->count;
    if (t->result.note != NULL) {
        draw_line(c, "Note: %s.", t->result.note);
    }
    for (int pass = 0; pass < (t->pattern.is_amd ? 1 : 2); pass++) {
        const char *colour = pass == 0 ? "lane" : "bank";
        if (v->colour == NULL || axm_same_word(v->colour, colour)) {
            char ways[32];
            axm_snprintf(ways, sizeof ways, ", %" PRId64 "-way conflict", counts.ways);
            draw_line(c, "%s, coloured by %s: vector %" PRId64 "%s", t->pattern.name, colour,
                      counts.vector,
                      counts.ways > 1    ? ways
                      : counts.ways == 1 ? ", no conflict"
                                         : "");
            v->by_bank = pass == 1;
            draw_grid(c,
                      &(grid){elements / columns, columns, 1, is_long ? 3 : 2, find_tile_cell, v});
        }
    }
}

static void draw_access(canvas *c, void *context) {
    tile_view *v = context;
    const axm_emitter *tile = v->access->tile;
    draw_line(c, "Tile %s with %s, where %c runs across. A cell has its lane over its register.",
              tile->spelling.text, axm_extents_print(&tile->layout, &tile->known).text,
              'A' + v->across);
    bool has_banks = false;
    for (size_t i = 0; i < v->access->count; i++) {
        has_banks = has_banks || !v->access->tilings[i].pattern.is_amd;
    }
    if (has_banks) {
        draw_line(c,
                  "A red corner is a conflict. The framed cells are one phase: the first with the "
                  "most ways.");
    }
    c->height += LINE / 2;
    for (size_t i = 0; i < v->access->count; i++) {
        v->tiling = &v->access->tilings[i];
        draw_tiling(c, v);
    }
    draw_line(c, "The colours, by number");
    draw_grid(c, &(grid){1, AXM_BANK_COUNT, 1, 2, find_key_cell, NULL});
}

axm_status axm_access_draw(const axm_access *access, const char *colour, int64_t max_cells,
                           char *text, size_t size, size_t *length, axm_error *error) {
    const bool by_bank = colour != NULL && axm_same_word(colour, "bank");
    if (colour != NULL && !by_bank && !axm_same_word(colour, "lane")) {
        return AXM_FAIL(error, AXM_INVALID, "cannot colour by \"%.64s\"; use lane or bank", colour);
    }
    for (size_t i = 0; by_bank && i < access->count; i++) {
        if (access->tilings[i].pattern.is_amd) {
            return AXM_FAIL(error, AXM_UNSUPPORTED,
                            "only NVIDIA's banks are modelled; colour %s by lane",
                            access->tilings[i].pattern.name);
        }
    }
    const axm_map *map = &access->tile->map;
    tile_view v = {.access = access,
                   .colour = colour,
                   .across = map->count > 0 ? map->digits[map->count - 1].axis : 0,
                   .holders = calloc((size_t)map->size, sizeof *v.holders + sizeof *v.marks)};
    if (v.holders == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a picture");
    }
    v.marks = (uint8_t *)(v.holders + map->size);
    axm_text out = {text, size, 0};
    draw_picture(&out, max_cells, (int64_t)access->count * (colour == NULL ? 2 : 1), draw_access,
                 &v);
    free(v.holders);
    *length = out.length;
    return AXM_OK;
}

typedef struct memory_view {
    const axm_layout *layouts;
    int count;
    axm_extents extents;
    bool is_example;
    char axes[AXM_MAX_AXES + 1];
    int coloured_axis;
    axm_shape shapes[2];
    axm_map maps[2];
    const axm_map *drawn;
    int64_t columns;
} memory_view;

static size_t label(const memory_view *v, const int64_t *at, grid_cell *found) {
    axm_text text = {found->upper, sizeof found->upper, 0};
    for (const char *axis = v->axes; *axis != '\0'; axis++) {
        axm_text_append(&text, "%s%" PRId64, axis > v->axes ? "," : "", at[*axis - 'A']);
    }
    return strlen(found->upper);
}

static void find_memory_cell(const void *context, int64_t row, int64_t column, grid_cell *found) {
    const memory_view *v = context;
    int64_t at[AXM_MAX_AXES];
    if (axm_map_invert(v->drawn, row * v->columns + column, at)) {
        label(v, at, found);
        axm_snprintf(found->lower, sizeof found->lower, "%" PRId64, axm_map_offset(v->maps, at));
        found->colour = at[v->coloured_axis] % 8 * 4 + at[v->coloured_axis] / 8 % 4;
    }
}

static void draw_memory(canvas *c, void *context) {
    memory_view *v = context;
    draw_line(c, "%s %s. Colours follow %c, and grey is padding.",
              v->is_example ? "For example," : "With",
              axm_extents_print(v->layouts, &v->extents).text, 'A' + v->coloured_axis);
    draw_line(c, "A cell has its coordinates %s over its offset%s.", v->axes,
              v->count > 1 ? " in the source" : "");
    c->height += LINE / 2;
    const int label_length = (int)label(v, v->extents.values, &(grid_cell){.colour = -1});
    for (int side = 0; side < v->count; side++) {
        const axm_shape *shape = &v->shapes[side];
        v->drawn = &v->maps[side];
        v->columns = 1;
        for (int i = shape->rank - 1;
             i >= 0 && (v->columns == 1 || shape->extents[i] <= 16 / v->columns); i--) {
            v->columns *= axm_max(shape->extents[i], 1);
        }
        draw_line(c, "%s%s, stored as %s",
                  v->count == 1 ? ""
                  : side == 0   ? "From "
                                : "To ",
                  axm_layout_quote(&v->layouts[side]).text,
                  axm_list_print(shape->extents, shape->rank).text);
        draw_grid(c, &(grid){v->drawn->size / v->columns, v->columns, v->columns, label_length,
                             find_memory_cell, v});
    }
}

/* Enough to show what a layout does: a block and a half, or a whole period of its swizzle. */
static int64_t example_extent(const memory_view *v, char axis, int axes_after) {
    const axm_swizzle swizzle = v->layouts[0].swizzle;
    const int64_t block = axm_max(axm_layout_block_product(&v->layouts[0], axis),
                                  axm_layout_block_product(&v->layouts[v->count - 1], axis));
    if (swizzle.bits != 0) {
        const bool is_across = axis - 'A' == v->coloured_axis;
        return (int64_t)1 << (is_across ? swizzle.base + swizzle.shift : swizzle.bits);
    }
    return block > 1 ? block + axm_min(block / 2, 1 << 20) : axm_max(4 - axes_after, 2);
}

axm_status axm_draw_layouts(const axm_layout *layouts, int count, const axm_extents *extents,
                            int64_t max_cells, axm_text *text, axm_error *error) {
    memory_view v = {.layouts = layouts, .count = count};
    const axm_layout *last = &layouts[count - 1];
    for (const axm_factor *f = last->factors; f < last->factors + last->factor_count; f++) {
        v.coloured_axis = f->axis != AXM_UNIT_AXIS ? f->axis - 'A' : v.coloured_axis;
    }
    const int axis_count = axm_layout_axes(layouts, v.axes);
    int64_t size = 0;
    /* A swizzle may not fit smaller extents. */
    const bool keeps_extents =
        extents != NULL && (layouts[0].swizzle.bits != 0 || last->swizzle.bits != 0 ||
                            (axm_least_size(last, extents, &size, NULL) == AXM_OK && size <= 256));
    for (int i = 0; i < axis_count; i++) {
        const int64_t given = extents != NULL ? axm_extents_get(extents, v.axes[i]) : INT64_MAX;
        const int64_t extent =
            keeps_extents ? given
                          : axm_min(given, example_extent(&v, v.axes[i], axis_count - 1 - i));
        v.is_example = v.is_example || extent != given;
        AXM_TRY(axm_extents_set(&v.extents, v.axes[i], extent, error));
    }
    for (int side = 0; side < count; side++) {
        AXM_TRY(axm_layout_shape(&layouts[side], &v.extents, &v.shapes[side], error));
        axm_map_bind(&v.maps[side], &layouts[side], &v.extents, NULL, NULL);
    }
    draw_picture(text, max_cells, count, draw_memory, &v);
    return AXM_OK;
}
