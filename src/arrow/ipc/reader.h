/* An open file or stream: its schema, and where its messages lie. */
#ifndef AXM_ARROW_IPC_READER_H
#define AXM_ARROW_IPC_READER_H

#include <axismap/arrow_abi.h>

#include "arrow/ipc/message.h"

typedef struct axm_ipc_column_state {
    axm_ipc_column description;
    axm_dtype dtype; /* AXM_NO_DTYPE unless it is a tensor of numbers */
    axm_ipc_footprint footprint;
    axm_tensor_type *type; /* once it has been needed */

    /* Where it starts in the batch that was loaded last. */
    size_t first_node;
    size_t first_buffer;
} axm_ipc_column_state;

typedef struct axm_ipc_batch_entry {
    int64_t at;
    int64_t first_row;
} axm_ipc_batch_entry;

typedef struct axm_ipc_dictionary_entry {
    int64_t at;
    int64_t id;
    size_t next_batch; /* the batch that it stands before */
    bool is_delta;
} axm_ipc_dictionary_entry;

struct axm_ipc_reader {
    axm_ipc_source source;
    int64_t max_decompressed;
    axm_ipc_format format;

    /* The schema points into one of these two. */
    axm_ipc_message first_message;
    axm_ipc_bytes footer_bytes;
    axm_ipc_footer footer;
    axm_ipc_schema schema;
    axm_ipc_column_state *columns;

    axm_ipc_bytes batches;      /* of axm_ipc_batch_entry */
    axm_ipc_bytes dictionaries; /* of axm_ipc_dictionary_entry */
    int64_t row_count;
    bool has_batch_metadata;

    axm_ipc_message message; /* the one that was loaded last */
};

/* Reads a batch's metadata into `message`, and finds the columns in it. */
axm_status axm_ipc_reader_load(axm_ipc_reader *reader, size_t batch, axm_error *error);

/* Checks the loaded batch's sizes for a column of tensors, or of lists below rank 16. */
axm_status axm_ipc_stored_column_check(const axm_ipc_reader *reader, size_t column,
                                       axm_error *error);

/*
 * Checks and reads its buffers, into an array for the caller to release. They are aligned, and in
 * the machine's byte order. Without `with_values`, the innermost array has no data buffer.
 */
axm_status axm_ipc_stored_column_read(const axm_ipc_reader *reader, size_t column, bool with_values,
                                      struct ArrowArray *rows, axm_error *error);

/* Reads the metadata of the dictionary at `at` into `message`. */
axm_status axm_ipc_reader_load_dictionary(axm_ipc_reader *reader, int64_t at, axm_error *error);

/* For the number of batches, the number of rows. */
int64_t axm_ipc_reader_first_row(const axm_ipc_reader *reader, size_t batch);

/* As axm_ipc_reader_infer_type(), but the type stays the reader's. */
axm_status axm_ipc_reader_column_type(axm_ipc_reader *reader, size_t column,
                                      const axm_tensor_type **type, axm_error *error);

#endif
