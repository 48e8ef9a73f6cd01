/* A tensor as rows of its last dimension. Padding ends its axis, so the last corner shows it. */
#include <inttypes.h>
#include <string.h>

#include "tools/cli/printing/picture.h"
#include "tools/cli/printing/print.h"

enum { SHOWN_WHOLE = 12, SHOWN_FIRST = 5, SHOWN_LAST = 3 };

typedef struct picture {
    const axm_shape *shape;
    const axm_explained_side *drawn;
    const axm_explained_side *source;
    int column_dimension; /* -1 for rank 0 */
    int64_t columns;
    int label_width;
    int cell_width;
} picture;

/* Whether this row or column is the "..." that stands for the middle of a long run. */
static bool is_gap(int64_t position, int64_t count) {
    return count > SHOWN_WHOLE && position == SHOWN_FIRST;
}

static int64_t next_shown(int64_t position, int64_t count) {
    return is_gap(position, count) ? count - SHOWN_LAST : position + 1;
}

/* "[0,2,1,:]" */
static axm_list_text row_label(const picture *view, int64_t row) {
    const axm_index index = axm_stored_index(view->shape, row * view->columns);
    axm_list_text label;
    axm_text text = {label.text, sizeof label.text, 0};
    axm_text_append(&text, "[");
    for (int i = 0; i < index.rank; i++) {
        axm_text_append(&text, "%s", i > 0 ? "," : "");
        if (i == view->column_dimension) {
            axm_text_append(&text, ":");
        } else {
            axm_text_append(&text, "%" PRId64, index.coordinates[i]);
        }
    }
    axm_text_append(&text, "]");
    return label;
}

/* Negative for padding. */
static int64_t source_offset(const picture *view, int64_t drawn_offset) {
    const axm_indexer *source = &view->source->indexer;
    return axm_indexer_translate(&view->drawn->indexer, source, source->axis_count, drawn_offset);
}

static void print_row(const picture *view, int64_t row) {
    printf("  %-*s ", view->label_width, row_label(view, row).text);
    for (int64_t column = 0; column < view->columns; column = next_shown(column, view->columns)) {
        const int64_t offset = source_offset(view, row * view->columns + column);
        if (is_gap(column, view->columns)) {
            printf(" ...");
        } else if (offset < 0) {
            printf(" %*s", view->cell_width, "pad");
        } else {
            printf(" %*" PRId64, view->cell_width, offset);
        }
    }
    printf("\n");
}

void axm_explain_picture(const axm_explained_side *drawn, const axm_explained_side *source) {
    const axm_shape *shape = &drawn->side->shape;
    picture view = {shape, drawn, source, shape->rank - 1, 1, 0, (int)strlen("pad")};
    while (view.column_dimension > 0 && shape->extents[view.column_dimension] == 1) {
        view.column_dimension--;
    }
    if (view.column_dimension >= 0) {
        view.columns = shape->extents[view.column_dimension];
    }
    const int64_t rows = drawn->indexer.size / view.columns;
    view.label_width = (int)strlen(row_label(&view, rows - 1).text);
    for (int64_t rest = (source->indexer.size - 1) / 1000; rest > 0; rest /= 10) {
        view.cell_width++;
    }
    for (int64_t row = 0; row < rows; row = next_shown(row, rows)) {
        if (is_gap(row, rows)) {
            printf("  ...\n");
        } else {
            print_row(&view, row);
        }
    }
}
