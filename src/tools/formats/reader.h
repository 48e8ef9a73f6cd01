/* Reading a file, whatever its format. */
#ifndef AXM_TOOLS_FORMATS_READER_H
#define AXM_TOOLS_FORMATS_READER_H

#include "tools/formats/format.h"

/*
 * Opens a file in any format. `raw_dtype` and `raw_shape` describe it where it does not. Whether
 * this succeeds or not, call axm_reader_close() in the end.
 */
axm_status axm_reader_open(axm_reader *reader, const char *path, axm_dtype raw_dtype,
                           const axm_shape *raw_shape, int64_t max_batch, axm_error *error);

/* The same for a file that must be in `format`. One in another gives AXM_WRONG_TYPE. */
axm_status axm_reader_open_as(axm_reader *reader, const char *path, const axm_format *format,
                              axm_error *error);

void axm_reader_close(axm_reader *reader);

/* Gives a column of lists its shape, or says why it has none. Other entries have theirs. */
axm_status axm_reader_measure(const axm_reader *reader, const axm_entry *entry, axm_error *error);

/*
 * Views exactly these rows, which may be none, with any strides, until the next call. 4-bit
 * elements come widened to a byte each: see packed.h.
 */
axm_status axm_reader_read(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                           int64_t row_count, axm_tensor *slab, axm_error *error);

/* The same, but row-major, in a buffer that holds nothing else. */
axm_status axm_reader_load_rows(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                                int64_t row_count, axm_tensor *tensor, axm_error *error);

/* Views packed elements: for all rows of a 4-bit entry, or some that are whole bytes. */
axm_status axm_read_packed(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                           int64_t row_count, axm_tensor *view, axm_error *error);

/*
 * Reads the tensor, and fails with AXM_INVALID if an integer type would change any value, or a
 * floating type would make a finite one infinite, or all of them zero. The message ends in
 * `remedy`.
 */
axm_status axm_check_cast(axm_reader *reader, const axm_entry *entry, axm_dtype to,
                          const char *remedy, axm_error *error);

/* The names of a file's columns or tensors, as far as a message has room. `but` may be NULL. */
typedef struct axm_names_text {
    char text[256];
} axm_names_text;

axm_names_text axm_reader_names(const axm_reader *reader, const axm_entry *but);

#endif
