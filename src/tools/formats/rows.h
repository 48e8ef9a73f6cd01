/* Any run of a tensor's rows, from a format that may hand them over in several pieces. */
#ifndef AXM_TOOLS_FORMATS_ROWS_H
#define AXM_TOOLS_FORMATS_ROWS_H

#include "tools/formats/format.h"

/* As axm_reader_read(), for an entry that can be read and whose elements are whole bytes. */
axm_status axm_read_rows(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                         int64_t row_count, axm_tensor *slab, axm_error *error);

#endif
