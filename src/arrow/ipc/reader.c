#include "arrow/ipc/reader.h"

#include <stdlib.h>
#include <string.h>

#include "arrow/ipc/failure.h"
#include "arrow/ipc/tensor_field.h"
#include "support/arithmetic.h"
#include "support/byte_order.h"
#include "support/sized.h"

#define DEFAULT_MAX_DECOMPRESSED ((int64_t)2 << 30)

static void add_footprint(const axm_ipc_field *field, axm_ipc_footprint *footprint) {
    if (field->dictionary.present) {
        axm_ipc_type_add_footprint(&field->dictionary.index_type, footprint);
        return;
    }
    axm_ipc_type_add_footprint(&field->type, footprint);
    for (size_t i = 0; i < field->children.count; i++) {
        add_footprint(&field->children.items[i], footprint);
    }
}

static axm_status list_columns(axm_ipc_reader *reader, axm_error *error) {
    const axm_ipc_fields *fields = &reader->schema.fields;
    reader->columns = calloc(fields->count + 1, sizeof *reader->columns);
    if (reader->columns == NULL) {
        return axm_out_of_memory(error);
    }
    for (size_t i = 0; i < fields->count; i++) {
        const axm_ipc_field *field = &fields->items[i];
        const bool is_tensor = axm_ipc_field_is_tensor(field);
        reader->columns[i].description = (axm_ipc_column){
            .name = field->name.text != NULL ? field->name.text : "",
            .type_name = is_tensor ? "tensor" : axm_ipc_field_type_name(field),
            .nullable = field->nullable,
            .is_tensor = is_tensor,
            .list_depth = axm_ipc_field_list_depth(field),
        };
        reader->columns[i].dtype = axm_ipc_field_dtype(field);
        add_footprint(field, &reader->columns[i].footprint);
    }
    return AXM_OK;
}

/* False unless the batch has exactly the nodes and buffers that the schema calls for. */
static bool place_columns(axm_ipc_reader *reader) {
    const axm_ipc_header *header = &reader->message.header;
    size_t node = 0;
    size_t view = 0;
    uint64_t buffer = 0;
    for (size_t i = 0; i < reader->schema.fields.count; i++) {
        axm_ipc_column_state *column = &reader->columns[i];
        column->first_node = node;
        column->first_buffer = (size_t)buffer;
        node += column->footprint.nodes;
        buffer += column->footprint.buffers;
        buffer += header->version == AXM_IPC_V4 ? column->footprint.old_bitmaps : 0;
        for (size_t j = 0; j < column->footprint.views; j++, view++) {
            if (view == header->view_counts.count) {
                return false;
            }
            const uint64_t count = axm_load_little(header->view_counts.items + 8 * view, 8);
            if (count > header->buffers.count) {
                return false;
            }
            buffer += count;
        }
    }
    return header->kind == AXM_IPC_BATCH && node == header->nodes.count &&
           buffer == header->buffers.count;
}

static axm_status find_columns(axm_ipc_reader *reader, size_t batch, axm_error *error) {
    if (!place_columns(reader)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "batch %zu does not hold the columns of the schema" AXM_IPC_DAMAGED, batch);
    }
    return AXM_OK;
}

static axm_status check_is_dictionary(const axm_ipc_reader *reader, int64_t at, axm_error *error) {
    if (reader->message.header.kind != AXM_IPC_DICTIONARY) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the message at offset %" PRId64 " is out of place" AXM_IPC_DAMAGED, at);
    }
    return AXM_OK;
}

/* The next two note the message that was just read from `at`. */
static axm_status add_batch(axm_ipc_reader *reader, int64_t at, axm_error *error) {
    const axm_ipc_batch_entry entry = {at, reader->row_count};
    AXM_TRY(find_columns(reader, axm_ipc_reader_batch_count(reader), error));
    if (!axm_checked_add(entry.first_row, reader->message.header.rows, &reader->row_count)) {
        return AXM_FAIL(error, AXM_LIMIT, "the batches hold over the limit of 2^63 - 1 rows");
    }
    for (size_t i = 0; i < reader->schema.fields.count; i++) {
        if (reader->columns[i].dtype != AXM_NO_DTYPE) {
            AXM_TRY(axm_ipc_add_context(reader->columns[i].description.name,
                                        axm_ipc_stored_column_check(reader, i, error), error));
        }
    }
    reader->has_batch_metadata |= reader->message.header.metadata.count > 0;
    return axm_ipc_bytes_append(&reader->batches, &entry, sizeof entry, error);
}

static axm_status add_dictionary(axm_ipc_reader *reader, int64_t at, axm_error *error) {
    const axm_ipc_header *header = &reader->message.header;
    AXM_TRY(check_is_dictionary(reader, at, error));
    const axm_ipc_dictionary_entry entry = {at, header->dictionary_id,
                                            axm_ipc_reader_batch_count(reader), header->is_delta};
    return axm_ipc_bytes_append(&reader->dictionaries, &entry, sizeof entry, error);
}

static int64_t end_of(const axm_ipc_message *message) {
    return message->body_at + message->header.body_size;
}

/* `room` is what the file has left for messages, so that a footer cannot multiply the work. */
static axm_status add_blocks(axm_ipc_reader *reader, axm_flat_vector blocks, axm_ipc_kind kind,
                             int64_t *room, axm_error *error) {
    for (size_t i = 0; i < blocks.count; i++) {
        const int64_t at = axm_flat_load(blocks.items + i * AXM_IPC_BLOCK_SIZE, 8);
        AXM_TRY(axm_ipc_message_read(&reader->message, &reader->source, at, error));
        *room -= end_of(&reader->message) - at;
        if (*room < 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "the footer lists messages that overlap" AXM_IPC_DAMAGED);
        }
        AXM_TRY(kind == AXM_IPC_BATCH ? add_batch(reader, at, error)
                                      : add_dictionary(reader, at, error));
    }
    return AXM_OK;
}

/* Writers differ in what follows the opening magic, so only the footer is believed. */
static axm_status open_file(axm_ipc_reader *reader, axm_error *error) {
    axm_ipc_footer *footer = &reader->footer;
    int64_t room = reader->source.size;
    AXM_TRY(axm_ipc_footer_read(footer, &reader->schema, &reader->footer_bytes, &reader->source,
                                error));
    AXM_TRY(list_columns(reader, error));
    AXM_TRY(add_blocks(reader, footer->dictionaries, AXM_IPC_DICTIONARY, &room, error));
    return add_blocks(reader, footer->batches, AXM_IPC_BATCH, &room, error);
}

/* Anything but a little padding would be lost without a word, as when two streams were joined. */
static axm_status check_nothing_follows(const axm_ipc_source *source, int64_t at,
                                        axm_error *error) {
    static const unsigned char zeros[64];
    unsigned char rest[sizeof zeros];
    const int64_t size = source->size - at;
    if (size <= (int64_t)sizeof rest) {
        AXM_TRY(axm_ipc_source_read(source, (axm_ipc_range){at, size}, rest, error));
        if (memcmp(rest, zeros, (size_t)size) == 0) {
            return AXM_OK;
        }
    }
    return AXM_FAIL(error, AXM_INVALID,
                    "%" PRId64 " bytes follow the end of the Arrow stream at offset %" PRId64
                    "; if streams were joined, split them there",
                    size, at);
}

static axm_status open_stream(axm_ipc_reader *reader, axm_error *error) {
    const axm_ipc_message *message = &reader->message;
    AXM_TRY(axm_ipc_message_read(&reader->first_message, &reader->source, 0, error));
    if (reader->first_message.header.kind != AXM_IPC_SCHEMA) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the Arrow stream does not start with a schema; write the whole stream");
    }
    AXM_TRY(axm_ipc_schema_parse(&reader->schema, reader->first_message.schema, error));
    AXM_TRY(list_columns(reader, error));
    for (int64_t at = end_of(&reader->first_message); at < reader->source.size;
         at = end_of(message)) {
        AXM_TRY(axm_ipc_message_read(&reader->message, &reader->source, at, error));
        if (message->header.kind == AXM_IPC_END) {
            return check_nothing_follows(&reader->source, end_of(message), error);
        }
        AXM_TRY(message->header.kind == AXM_IPC_BATCH ? add_batch(reader, at, error)
                                                      : add_dictionary(reader, at, error));
    }
    return AXM_OK;
}

static axm_status open_input(axm_ipc_reader *reader, const axm_ipc_input *given, axm_error *error) {
    axm_ipc_input input;
    AXM_TRY(AXM_SIZED_READ(axm_ipc_input, max_decompressed, &input, given, error));
    AXM_TRY(axm_ipc_source_init(&reader->source, &input, error));
    reader->max_decompressed =
        input.max_decompressed != 0 ? input.max_decompressed : DEFAULT_MAX_DECOMPRESSED;
    char head[AXM_IPC_MAGIC_SIZE] = "";
    const axm_ipc_range range = {0, axm_min(reader->source.size, sizeof head)};
    AXM_TRY(axm_ipc_source_read(&reader->source, range, head, error));
    reader->format = memcmp(head, AXM_IPC_MAGIC, sizeof head) == 0 ? AXM_IPC_FILE : AXM_IPC_STREAM;
    return reader->format == AXM_IPC_FILE ? open_file(reader, error) : open_stream(reader, error);
}

axm_status axm_ipc_reader_open(axm_ipc_reader **reader, const axm_ipc_input *input,
                               axm_error *error) {
    *reader = calloc(1, sizeof **reader);
    const axm_status status =
        *reader != NULL ? open_input(*reader, input, error) : axm_out_of_memory(error);
    if (status != AXM_OK) {
        axm_ipc_reader_destroy(*reader);
        *reader = NULL;
    }
    return status;
}

void axm_ipc_reader_destroy(axm_ipc_reader *reader) {
    if (reader == NULL) {
        return;
    }
    for (size_t i = 0; reader->columns != NULL && i < reader->schema.fields.count; i++) {
        axm_tensor_type_destroy(reader->columns[i].type);
    }
    free(reader->columns);
    axm_ipc_schema_release(&reader->schema);
    axm_ipc_message_release(&reader->first_message);
    axm_ipc_message_release(&reader->message);
    free(reader->footer.metadata.items);
    free(reader->footer_bytes.room);
    free(reader->batches.room);
    free(reader->dictionaries.room);
    free(reader);
}

axm_ipc_format axm_ipc_reader_format(const axm_ipc_reader *reader) {
    return reader->format;
}

int64_t axm_ipc_reader_row_count(const axm_ipc_reader *reader) {
    return reader->row_count;
}

size_t axm_ipc_reader_batch_count(const axm_ipc_reader *reader) {
    return reader->batches.size / sizeof(axm_ipc_batch_entry);
}

size_t axm_ipc_reader_column_count(const axm_ipc_reader *reader) {
    return reader->schema.fields.count;
}

const axm_ipc_column *axm_ipc_reader_column(const axm_ipc_reader *reader, size_t column) {
    return column < reader->schema.fields.count ? &reader->columns[column].description : NULL;
}

const char *axm_ipc_reader_metadata(const axm_ipc_reader *reader, size_t column, const char *key,
                                    size_t *length) {
    const axm_ipc_pair *pair = NULL;
    if (column == AXM_IPC_NO_COLUMN) {
        pair = axm_ipc_pairs_find(&reader->schema.metadata, key);
    } else if (column < reader->schema.fields.count) {
        pair = axm_ipc_pairs_find(&reader->schema.fields.items[column].metadata, key);
    }
    if (length != NULL) {
        *length = pair != NULL ? pair->value.length : 0;
    }
    return pair != NULL ? pair->value.text : NULL;
}

static const axm_ipc_batch_entry *batch_entry(const axm_ipc_reader *reader, size_t batch) {
    return (const axm_ipc_batch_entry *)(const void *)reader->batches.room + batch;
}

int64_t axm_ipc_reader_first_row(const axm_ipc_reader *reader, size_t batch) {
    return batch < axm_ipc_reader_batch_count(reader) ? batch_entry(reader, batch)->first_row
                                                      : reader->row_count;
}

axm_status axm_ipc_reader_load(axm_ipc_reader *reader, size_t batch, axm_error *error) {
    if (batch >= axm_ipc_reader_batch_count(reader)) {
        return AXM_FAIL(error, AXM_INVALID, "there is no batch %zu among %zu", batch,
                        axm_ipc_reader_batch_count(reader));
    }
    const axm_ipc_batch_entry *entry = batch_entry(reader, batch);
    AXM_TRY(axm_ipc_message_read(&reader->message, &reader->source, entry->at, error));
    if (reader->message.header.rows !=
        axm_ipc_reader_first_row(reader, batch + 1) - entry->first_row) {
        return AXM_FAIL(error, AXM_INVALID, "the data changed while it was being read");
    }
    return find_columns(reader, batch, error);
}

axm_status axm_ipc_reader_load_dictionary(axm_ipc_reader *reader, int64_t at, axm_error *error) {
    AXM_TRY(axm_ipc_message_read(&reader->message, &reader->source, at, error));
    return check_is_dictionary(reader, at, error);
}
