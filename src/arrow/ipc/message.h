/* The messages of a stream or a file, and a file's footer: their metadata, read and built. */
#ifndef AXM_ARROW_IPC_MESSAGE_H
#define AXM_ARROW_IPC_MESSAGE_H

#include "arrow/ipc/schema.h"
#include "arrow/ipc/source.h"

/* What a file starts and ends with. At the start it is padded. */
#define AXM_IPC_MAGIC "ARROW1"

enum {
    AXM_IPC_MAGIC_SIZE = 6,
    AXM_IPC_ALIGNMENT = 8,
    AXM_IPC_CONTINUATION = -1, /* stands before a message's length, since Arrow 0.15 */
    AXM_IPC_WORD = 4,          /* bytes in that marker, and in a length */
    AXM_IPC_PAIR_SIZE = 16,    /* a node or a buffer: two numbers */
    AXM_IPC_BLOCK_SIZE = 24    /* a footer's entry: offset, size of metadata, size of body */
};

enum { AXM_IPC_V4 = 3, AXM_IPC_V5 = 4 };

typedef enum axm_ipc_kind {
    AXM_IPC_END = 0,
    AXM_IPC_SCHEMA = 1,
    AXM_IPC_DICTIONARY = 2,
    AXM_IPC_BATCH = 3
} axm_ipc_kind;

typedef struct axm_ipc_node {
    int64_t length;
    int64_t null_count;
} axm_ipc_node;

/* What a message says, but for a schema. Its vectors are borrowed. */
typedef struct axm_ipc_header {
    axm_ipc_kind kind;
    int version;
    int64_t body_size;
    axm_ipc_pairs metadata;

    /* Of a batch or a dictionary. */
    int64_t rows;
    axm_flat_vector nodes;
    axm_flat_vector buffers;
    axm_flat_vector view_counts;
    axm_ipc_codec codec;

    /* Of a dictionary. */
    int64_t dictionary_id;
    bool is_delta;
} axm_ipc_header;

/* A message as it was read. Zero-initialise it; each read then replaces the last. */
typedef struct axm_ipc_message {
    axm_ipc_header header;
    int64_t body_at;
    axm_ipc_bytes bytes;
    axm_flat_buffer flat;
    axm_flat_table schema; /* if that is its kind */
} axm_ipc_message;

typedef struct axm_ipc_footer {
    int version;
    axm_flat_vector dictionaries;
    axm_flat_vector batches;
    axm_ipc_pairs metadata;
} axm_ipc_footer;

/* Reads the metadata at `at`, and checks that the body and its buffers lie inside the source. */
axm_status axm_ipc_message_read(axm_ipc_message *message, const axm_ipc_source *source, int64_t at,
                                axm_error *error);
void axm_ipc_message_release(axm_ipc_message *message);

axm_ipc_node axm_ipc_message_node(const axm_ipc_message *message, size_t index);

/* Where a buffer lies in the source. */
axm_ipc_range axm_ipc_message_buffer(const axm_ipc_message *message, size_t index);

/* Reads a file's footer into `bytes`. The caller releases all three, even after a failure. */
axm_status axm_ipc_footer_read(axm_ipc_footer *footer, axm_ipc_schema *schema, axm_ipc_bytes *bytes,
                               const axm_ipc_source *source, axm_error *error);

/* Each builds a whole buffer. A message needs `schema` only if that is its kind. */
axm_status axm_ipc_message_build(axm_flat_builder *builder, const axm_ipc_header *header,
                                 const axm_ipc_schema *schema, axm_error *error);
axm_status axm_ipc_footer_build(axm_flat_builder *builder, const axm_ipc_footer *footer,
                                const axm_ipc_schema *schema, axm_error *error);

#endif
