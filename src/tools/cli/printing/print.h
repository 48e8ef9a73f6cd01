/* Text for people. What comes from a file or an argument may hold anything, and must stay text. */
#ifndef AXM_TOOLS_CLI_PRINTING_PRINT_H
#define AXM_TOOLS_CLI_PRINTING_PRINT_H

#include <stdio.h>

#include <cjson/cJSON.h>

#include <axismap/layout.h>

#include "layout/extents.h"
#include "support/context.h"
#include "support/text.h"

/* Prints foreign text, with control characters and broken UTF-8 as escapes such as \x1b. */
void axm_print_safely(FILE *stream, const char *text);

/* Prints one line, with such characters as \u escapes, and deletes the value. NULL is no memory. */
axm_status axm_print_json_value(cJSON *value, axm_error *error);

/* For a table on stdout: a column's width once it holds `text` too, and one cell and its gap. */
size_t axm_widen(size_t width, const char *text);
void axm_print_padded(const char *text, size_t width);

/* Prints "axismap: " and a message, safely, as one line on stderr. */
void axm_print_message(const char *format, ...) AXM_PRINTF(1, 2);

/* Flushes stdout, and fails if anything that was printed there is lost. */
axm_status axm_print_flush(axm_error *error);

/* "[1,3,224,224]" */
static inline axm_list_text axm_shape_print(const axm_shape *shape) {
    return axm_list_print(shape->extents, shape->rank);
}

/* "N=0 C=17 H=3 W=5", with one coordinate for each of `letters`. */
axm_extents_text axm_coordinates_print(const char *letters, const int64_t *coordinates);

/* The index of the element at `offset` in a row-major tensor that is not empty. */
axm_index axm_stored_index(const axm_shape *shape, int64_t offset);

/* A note says what a run left out. Notes wait until it ends, so that an error stays one line. */
void axm_hold_note(const char *words);

/* Each prints what is held, and forgets it: a line for each note, or one line with an error. */
void axm_print_notes(void);
void axm_print_failure(const axm_error *error);

#endif
