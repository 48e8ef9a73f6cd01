#include "arrow/ipc/message.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "arrow/ipc/failure.h"
#include "support/arithmetic.h"

/* The slots of the tables in Arrow's Message.fbs and File.fbs. */
enum { MESSAGE_VERSION, MESSAGE_KIND, MESSAGE_HEADER, MESSAGE_BODY_SIZE, MESSAGE_METADATA };
enum { BATCH_ROWS, BATCH_NODES, BATCH_BUFFERS, BATCH_COMPRESSION, BATCH_VIEW_COUNTS };
enum { COMPRESSION_CODEC, COMPRESSION_METHOD };
enum { DICTIONARY_ID, DICTIONARY_BATCH, DICTIONARY_IS_DELTA };
enum { FOOTER_VERSION, FOOTER_SCHEMA, FOOTER_DICTIONARIES, FOOTER_BATCHES, FOOTER_METADATA };

static axm_status fetch_metadata(const axm_ipc_source *source, axm_ipc_range range,
                                 const char *what, axm_ipc_bytes *bytes, axm_error *error) {
    if (range.size > AXM_IPC_MAX_METADATA) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "%s claims %" PRId64 " bytes of metadata, over the limit of %d MB", what,
                        range.size, AXM_IPC_MAX_METADATA_MB);
    }
    AXM_TRY(axm_ipc_source_check(source, range, what, error));
    return axm_ipc_source_fetch(source, range, bytes, error);
}

static axm_status read_word(const axm_ipc_source *source, int64_t *at, int64_t *word,
                            axm_error *error) {
    const axm_ipc_range range = {*at, AXM_IPC_WORD};
    unsigned char bytes[AXM_IPC_WORD];
    AXM_TRY(axm_ipc_source_check(source, range, "the length of an Arrow message", error));
    AXM_TRY(axm_ipc_source_read(source, range, bytes, error));
    *word = axm_flat_load(bytes, AXM_IPC_WORD);
    *at += AXM_IPC_WORD;
    return AXM_OK;
}

static axm_status parse_codec(axm_ipc_header *header, axm_flat_table compression,
                              axm_error *error) {
    /* Arrow 0.17 named the codec in the message's metadata. */
    const axm_ipc_pair *old =
        axm_ipc_pairs_find(&header->metadata, "ARROW:experimental_compression");
    int64_t codec = AXM_IPC_UNCOMPRESSED;
    if (compression.at != 0) {
        codec = AXM_IPC_LZ4 + (uint8_t)axm_flat_number_at(compression, COMPRESSION_CODEC, 1, 0);
    } else if (header->version == AXM_IPC_V4 && old != NULL && old->value.text != NULL) {
        codec = strncasecmp(old->value.text, "lz4", 3) == 0 ? AXM_IPC_LZ4
                : strcasecmp(old->value.text, "zstd") == 0  ? AXM_IPC_ZSTD
                                                            : INT64_MAX;
    }
    if (codec > AXM_IPC_ZSTD || axm_flat_number_at(compression, COMPRESSION_METHOD, 1, 0) != 0) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "a batch has an unknown compression; write it with LZ4, ZSTD or none");
    }
    header->codec = (axm_ipc_codec)codec;
    return AXM_OK;
}

static int64_t half_of_pair(axm_flat_vector pairs, size_t index, size_t half) {
    return axm_flat_load(pairs.items + index * AXM_IPC_PAIR_SIZE + half * 8, 8);
}

static axm_status parse_batch(axm_ipc_header *header, axm_flat_table table, axm_error *error) {
    header->rows = axm_flat_number_at(table, BATCH_ROWS, 8, 0);
    header->nodes = axm_flat_vector_at(table, BATCH_NODES, AXM_IPC_PAIR_SIZE);
    header->buffers = axm_flat_vector_at(table, BATCH_BUFFERS, AXM_IPC_PAIR_SIZE);
    header->view_counts = axm_flat_vector_at(table, BATCH_VIEW_COUNTS, 8);
    if (table.at == 0 || header->rows < 0) {
        return AXM_FAIL(error, AXM_INVALID, "a batch has no valid length" AXM_IPC_DAMAGED);
    }
    for (size_t i = 0; i < header->buffers.count; i++) {
        const int64_t at = half_of_pair(header->buffers, i, 0);
        const int64_t size = half_of_pair(header->buffers, i, 1);
        if (size != 0 && (at < 0 || size < 0 || size > header->body_size - at)) {
            return AXM_FAIL(error, AXM_INVALID,
                            "a buffer claims %" PRId64 " bytes at offset %" PRId64
                            " of a body of %" PRId64 AXM_IPC_DAMAGED,
                            size, at, header->body_size);
        }
    }
    return parse_codec(header, axm_flat_table_at(table, BATCH_COMPRESSION), error);
}

static axm_status parse_content(axm_ipc_message *message, axm_flat_table root, axm_error *error) {
    axm_ipc_header *header = &message->header;
    const int64_t kind = axm_flat_number_at(root, MESSAGE_KIND, 1, 0);
    const axm_flat_table table = axm_flat_table_at(root, MESSAGE_HEADER);
    if (kind < AXM_IPC_SCHEMA || kind > AXM_IPC_BATCH) {
        return AXM_FAIL(error, AXM_INVALID,
                        "an Arrow message of kind %d is no schema, dictionary or record batch; "
                        "only tables are read",
                        (int)kind);
    }
    header->kind = (axm_ipc_kind)kind;
    if (kind == AXM_IPC_SCHEMA) {
        message->schema = table;
        return AXM_OK;
    }
    if (kind == AXM_IPC_BATCH) {
        return parse_batch(header, table, error);
    }
    header->dictionary_id = axm_flat_number_at(table, DICTIONARY_ID, 8, 0);
    header->is_delta = axm_flat_number_at(table, DICTIONARY_IS_DELTA, 1, 0) != 0;
    return parse_batch(header, axm_flat_table_at(table, DICTIONARY_BATCH), error);
}

axm_status axm_ipc_message_read(axm_ipc_message *message, const axm_ipc_source *source, int64_t at,
                                axm_error *error) {
    axm_ipc_header *header = &message->header;
    free(header->metadata.items);
    *header = (axm_ipc_header){.kind = AXM_IPC_END};
    int64_t size = 0;
    AXM_TRY(read_word(source, &at, &size, error));
    if (size == AXM_IPC_CONTINUATION) {
        AXM_TRY(read_word(source, &at, &size, error));
    }
    message->body_at = at + size;
    if (size == 0) {
        return AXM_OK;
    }
    AXM_TRY(fetch_metadata(source, (axm_ipc_range){at, size}, "an Arrow message", &message->bytes,
                           error));
    message->flat = (axm_flat_buffer){message->bytes.data, message->bytes.size, false};
    const axm_flat_table root = axm_flat_root(&message->flat);
    header->version = (int)axm_flat_number_at(root, MESSAGE_VERSION, 2, 0);
    header->body_size = axm_flat_number_at(root, MESSAGE_BODY_SIZE, 8, 0);
    AXM_TRY(axm_ipc_pairs_parse(&header->metadata, root, MESSAGE_METADATA, error));
    if (header->version < AXM_IPC_V4 || header->version > AXM_IPC_V5) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "Arrow metadata version %d cannot be read; write it as version 4 or 5",
                        header->version + 1);
    }
    AXM_TRY(axm_ipc_source_check(source, (axm_ipc_range){message->body_at, header->body_size},
                                 "the body of an Arrow message", error));
    AXM_TRY(parse_content(message, root, error));
    return axm_ipc_check_intact(&message->flat, error);
}

void axm_ipc_message_release(axm_ipc_message *message) {
    free(message->header.metadata.items);
    free(message->bytes.room);
}

axm_ipc_node axm_ipc_message_node(const axm_ipc_message *message, size_t index) {
    const axm_flat_vector nodes = message->header.nodes;
    return (axm_ipc_node){half_of_pair(nodes, index, 0), half_of_pair(nodes, index, 1)};
}

axm_ipc_range axm_ipc_message_buffer(const axm_ipc_message *message, size_t index) {
    const axm_flat_vector buffers = message->header.buffers;
    const int64_t size = half_of_pair(buffers, index, 1);
    /* The offset of an empty buffer may be anything. */
    const int64_t offset = size > 0 ? half_of_pair(buffers, index, 0) : 0;
    return (axm_ipc_range){message->body_at + offset, size};
}

axm_status axm_ipc_footer_read(axm_ipc_footer *footer, axm_ipc_schema *schema, axm_ipc_bytes *bytes,
                               const axm_ipc_source *source, axm_error *error) {
    unsigned char tail[AXM_IPC_WORD + AXM_IPC_MAGIC_SIZE] = {0};
    const int64_t tail_at = source->size - (int64_t)sizeof tail;
    if (tail_at >= AXM_IPC_ALIGNMENT) {
        AXM_TRY(axm_ipc_source_read(source, (axm_ipc_range){tail_at, sizeof tail}, tail, error));
    }
    if (memcmp(tail + AXM_IPC_WORD, AXM_IPC_MAGIC, AXM_IPC_MAGIC_SIZE) != 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the Arrow file has no footer; it is truncated, or its writer was not "
                        "closed, so copy or write it again");
    }
    const int64_t size = axm_flat_load(tail, AXM_IPC_WORD);
    AXM_TRY(fetch_metadata(source, (axm_ipc_range){tail_at - size, size}, "the Arrow footer", bytes,
                           error));
    axm_flat_buffer flat = {bytes->data, bytes->size, false};
    const axm_flat_table root = axm_flat_root(&flat);
    footer->version = (int)axm_flat_number_at(root, FOOTER_VERSION, 2, 0);
    footer->dictionaries = axm_flat_vector_at(root, FOOTER_DICTIONARIES, AXM_IPC_BLOCK_SIZE);
    footer->batches = axm_flat_vector_at(root, FOOTER_BATCHES, AXM_IPC_BLOCK_SIZE);
    AXM_TRY(axm_ipc_pairs_parse(&footer->metadata, root, FOOTER_METADATA, error));
    return axm_ipc_schema_parse(schema, axm_flat_table_at(root, FOOTER_SCHEMA), error);
}

static void build_vector(axm_flat_builder *builder, const axm_flat_slot *slot,
                         axm_flat_vector vector, size_t item_size) {
    if (slot->width > 0) {
        axm_flat_add_vector(builder, slot->at, vector.items, vector.count, item_size);
    }
}

static void build_batch(axm_flat_builder *builder, size_t link, const axm_ipc_header *header) {
    const bool compressed = header->codec != AXM_IPC_UNCOMPRESSED;
    axm_flat_slot slots[] = {
        [BATCH_ROWS] = axm_flat_number(8, header->rows),
        [BATCH_NODES] = axm_flat_link(true),
        [BATCH_BUFFERS] = axm_flat_link(true),
        [BATCH_COMPRESSION] = axm_flat_link(compressed),
        [BATCH_VIEW_COUNTS] = axm_flat_link(header->view_counts.count > 0),
    };
    axm_flat_add_table(builder, link, slots, AXM_COUNT_OF(slots));
    build_vector(builder, &slots[BATCH_NODES], header->nodes, AXM_IPC_PAIR_SIZE);
    build_vector(builder, &slots[BATCH_BUFFERS], header->buffers, AXM_IPC_PAIR_SIZE);
    build_vector(builder, &slots[BATCH_VIEW_COUNTS], header->view_counts, 8);
    if (compressed) {
        axm_flat_slot codec = axm_flat_number(1, header->codec - AXM_IPC_LZ4);
        axm_flat_add_table(builder, slots[BATCH_COMPRESSION].at, &codec, 1);
    }
}

static void build_dictionary(axm_flat_builder *builder, size_t link, const axm_ipc_header *header) {
    axm_flat_slot slots[] = {
        [DICTIONARY_ID] = axm_flat_number(8, header->dictionary_id),
        [DICTIONARY_BATCH] = axm_flat_link(true),
        [DICTIONARY_IS_DELTA] = axm_flat_number(1, header->is_delta),
    };
    axm_flat_add_table(builder, link, slots, AXM_COUNT_OF(slots));
    build_batch(builder, slots[DICTIONARY_BATCH].at, header);
}

static axm_status end_buffer(axm_flat_builder *builder, const char *what, axm_error *error) {
    axm_flat_end(builder);
    if (builder->status == AXM_LIMIT) {
        return AXM_FAIL(error, AXM_LIMIT, "%s would be over the limit of %d MB of metadata", what,
                        AXM_IPC_MAX_METADATA_MB);
    }
    return builder->status == AXM_OK ? AXM_OK : axm_out_of_memory(error);
}

axm_status axm_ipc_message_build(axm_flat_builder *builder, const axm_ipc_header *header,
                                 const axm_ipc_schema *schema, axm_error *error) {
    axm_flat_slot slots[] = {
        [MESSAGE_VERSION] = axm_flat_number(2, header->version),
        [MESSAGE_KIND] = axm_flat_number(1, header->kind),
        [MESSAGE_HEADER] = axm_flat_link(true),
        [MESSAGE_BODY_SIZE] = axm_flat_number(8, header->body_size),
        [MESSAGE_METADATA] = axm_flat_link(header->metadata.count > 0),
    };
    axm_flat_begin(builder, AXM_IPC_MAX_METADATA);
    axm_flat_add_table(builder, AXM_FLAT_ROOT, slots, AXM_COUNT_OF(slots));
    if (header->kind == AXM_IPC_SCHEMA) {
        axm_ipc_schema_build(builder, slots[MESSAGE_HEADER].at, schema);
    } else if (header->kind == AXM_IPC_DICTIONARY) {
        build_dictionary(builder, slots[MESSAGE_HEADER].at, header);
    } else {
        build_batch(builder, slots[MESSAGE_HEADER].at, header);
    }
    axm_ipc_pairs_build(builder, slots[MESSAGE_METADATA].at, &header->metadata);
    return end_buffer(builder, "an Arrow message", error);
}

axm_status axm_ipc_footer_build(axm_flat_builder *builder, const axm_ipc_footer *footer,
                                const axm_ipc_schema *schema, axm_error *error) {
    axm_flat_slot slots[] = {
        [FOOTER_VERSION] = axm_flat_number(2, footer->version),
        [FOOTER_SCHEMA] = axm_flat_link(true),
        [FOOTER_DICTIONARIES] = axm_flat_link(true),
        [FOOTER_BATCHES] = axm_flat_link(true),
        [FOOTER_METADATA] = axm_flat_link(footer->metadata.count > 0),
    };
    axm_flat_begin(builder, AXM_IPC_MAX_METADATA);
    axm_flat_add_table(builder, AXM_FLAT_ROOT, slots, AXM_COUNT_OF(slots));
    axm_ipc_schema_build(builder, slots[FOOTER_SCHEMA].at, schema);
    build_vector(builder, &slots[FOOTER_DICTIONARIES], footer->dictionaries, AXM_IPC_BLOCK_SIZE);
    build_vector(builder, &slots[FOOTER_BATCHES], footer->batches, AXM_IPC_BLOCK_SIZE);
    axm_ipc_pairs_build(builder, slots[FOOTER_METADATA].at, &footer->metadata);
    return end_buffer(builder, "the Arrow footer", error);
}
