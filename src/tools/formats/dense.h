/* What the formats share whose tensors each lie in one piece: npy, safetensors and raw files. */
#ifndef AXM_TOOLS_FORMATS_DENSE_H
#define AXM_TOOLS_FORMATS_DENSE_H

#include "support/byte_order.h"
#include "tools/formats/format.h"

/* The bytes in a tensor without gaps. */
axm_status axm_dense_size(axm_dtype dtype, const axm_shape *shape, int64_t *size, axm_error *error);

/* Makes a row-major tensor, of unspecified values, in scratch memory. */
axm_status axm_scratch_tensor(axm_scratch *scratch, axm_dtype dtype, const axm_shape *shape,
                              axm_tensor *tensor, axm_error *error);

/* Gives a reader `count` entries, zeroed. */
axm_status axm_dense_entries(axm_reader *reader, size_t count, axm_error *error);

/* Reads a header into the reader's slab, and ends it with a NUL. */
axm_status axm_dense_header(axm_reader *reader, int64_t start, int64_t length, const char **text,
                            axm_error *error);

/* A format's `read`, from the entry's offset, size, order and byte order. */
axm_status axm_dense_read(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                          int64_t row_count, axm_tensor *slab, axm_error *error);

/* Writes a target's elements, row-major and little-endian. */
axm_status axm_dense_write(const axm_job *job, const axm_target *target, axm_output *output,
                           axm_error *error);

/* Writes an entry's bytes as they are. */
axm_status axm_dense_copy(axm_reader *reader, const axm_entry *entry, axm_output *output,
                          axm_error *error);

#endif
