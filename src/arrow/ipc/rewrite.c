/* Copies a table message by message, and changes one tensor column on the way. */
#include <stdlib.h>
#include <string.h>

#include "arrow/c_array.h"
#include "arrow/ipc/failure.h"
#include "arrow/ipc/reader.h"
#include "arrow/ipc/sink.h"
#include "arrow/ipc/tensor_field.h"
#include "arrow/tensor_objects.h"
#include "layout/element.h"
#include "support/arithmetic.h"
#include "support/table.h"

typedef struct rewriter {
    axm_ipc_reader *reader;
    size_t column;
    const axm_tensor_type *target_type;
    axm_ipc_convert convert;
    void *context;

    axm_ipc_sink sink;
    axm_ipc_schema schema; /* the reader's; with a column to change, its list of fields is a copy */
    axm_ipc_field *fields;
    axm_ipc_field_parts parts;
    axm_tensor_array *source; /* the current batch */
    axm_ipc_cells target;
} rewriter;

static const axm_ipc_dictionary_entry *dictionaries_of(const axm_ipc_reader *reader,
                                                       size_t *count) {
    *count = reader->dictionaries.size / sizeof(axm_ipc_dictionary_entry);
    return (const void *)reader->dictionaries.room;
}

/* A file's dictionaries serve all of its batches, so none can take another's place. */
static axm_status check_no_replacement(const axm_ipc_reader *reader, axm_error *error) {
    size_t count = 0;
    const axm_ipc_dictionary_entry *entries = dictionaries_of(reader, &count);
    axm_arena arena = {0};
    axm_table ids = {0};
    size_t whole_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!entries[i].is_delta) {
            axm_table_intern(&ids, &arena, &entries[i].id, sizeof(int64_t), sizeof(int64_t));
            whole_count++;
        }
    }
    const axm_status status = arena.failed ? axm_out_of_memory(error) : AXM_OK;
    axm_arena_free(&arena);
    if (status == AXM_OK && ids.count < whole_count) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the input replaces a dictionary between batches, which an Arrow file "
                        "cannot do; write a stream (.arrows)");
    }
    return status;
}

static axm_status change_schema(rewriter *r, axm_error *error) {
    const axm_ipc_fields *fields = &r->reader->schema.fields;
    const axm_tensor_type *source_type = NULL;
    AXM_TRY(axm_ipc_reader_column_type(r->reader, r->column, &source_type, error));
    r->fields = calloc(fields->count, sizeof *r->fields);
    if (r->fields == NULL) {
        return axm_out_of_memory(error);
    }
    memcpy(r->fields, fields->items, fields->count * sizeof *r->fields);
    r->schema.fields.items = r->fields;
    return axm_ipc_field_retype(&r->fields[r->column], &r->parts, r->target_type, error);
}

/* Adds nodes and buffers of the loaded message, from `first` up to `end`. */
static axm_status copy_nodes(rewriter *r, size_t first, size_t end, axm_error *error) {
    for (size_t i = first; i < end; i++) {
        AXM_TRY(
            axm_ipc_sink_add_node(&r->sink, axm_ipc_message_node(&r->reader->message, i), error));
    }
    return AXM_OK;
}

static axm_status copy_buffers(rewriter *r, size_t first, size_t end, axm_error *error) {
    const axm_ipc_message *message = &r->reader->message;
    int64_t room = message->header.body_size;
    for (size_t i = first; i < end; i++) {
        const axm_ipc_range range = axm_ipc_message_buffer(message, i);
        /* Else a small input could call for an output of any size. */
        room -= range.size;
        if (room < 0) {
            return AXM_FAIL(error, AXM_INVALID, "the buffers of a batch overlap" AXM_IPC_DAMAGED);
        }
        AXM_TRY(axm_ipc_sink_add_copy(&r->sink, range, error));
    }
    return AXM_OK;
}

static axm_status copy_message(rewriter *r, axm_error *error) {
    const axm_ipc_header *header = &r->reader->message.header;
    AXM_TRY(axm_ipc_sink_begin_batch(&r->sink, error));
    AXM_TRY(copy_nodes(r, 0, header->nodes.count, error));
    AXM_TRY(copy_buffers(r, 0, header->buffers.count, error));
    return axm_ipc_sink_end_batch(&r->sink, header, error);
}

/* Writers often make the values of a null row null too. Those alone can be forgotten. */
static axm_status check_null_values(const rewriter *r, int64_t first_row, axm_error *error) {
    const struct ArrowArray *values = r->source->rows.children[0];
    const int64_t list_size = r->source->type->list_size;
    const bool has_any = values->null_count > 0 && list_size > 0;
    for (int64_t row = 0; has_any && row < r->source->rows.length; row++) {
        if (!axm_tensor_array_is_null(r->source, row) &&
            axm_c_array_nulls(values, row * list_size, list_size) > 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "Null values not supported in tensors: row %" PRId64
                            " has some; fill them, or make the whole row null",
                            first_row + row);
        }
    }
    return AXM_OK;
}

static axm_status view_cells(const axm_ipc_cells *cells, const axm_tensor_type *type,
                             axm_tensor *view, axm_error *error) {
    const axm_ipc_bytes *values = &cells->buffers[AXM_IPC_VALUES];
    axm_tensor_array *array = NULL;
    AXM_TRY(axm_tensor_array_from_values(&array, type, cells->row_count, values->data, values->size,
                                         NULL, NULL, error));
    const axm_status status = axm_tensor_array_view(array, view, error);
    axm_tensor_array_destroy(array);
    return status;
}

static axm_status make_target(rewriter *r, axm_error *error) {
    const struct ArrowArray *rows = &r->source->rows; /* a whole batch, so its offset is 0 */
    axm_ipc_cells *target = &r->target;
    const int64_t width = (int64_t)axm_dtype_size(axm_tensor_type_dtype(r->target_type));
    const int64_t list_size = axm_tensor_type_list_size(r->target_type);
    int64_t size = 0;
    if (!axm_checked_multiply(rows->length, list_size * width, &size)) {
        return AXM_FAIL(error, AXM_LIMIT, "a batch would be over the limit of 2^63 - 1 bytes");
    }
    target->row_count = rows->length;
    target->null_rows = rows->null_count;
    target->value_count = size / width;
    target->buffers[AXM_IPC_ROW_BITS].data = rows->buffers[0];
    target->buffers[AXM_IPC_ROW_BITS].size =
        rows->null_count > 0 ? (size_t)axm_divide_up(rows->length, 8) : 0;
    return axm_ipc_bytes_resize(&target->buffers[AXM_IPC_VALUES], size, error);
}

/* Loads the batch, too. */
static axm_status convert_cells(rewriter *r, size_t batch, axm_error *error) {
    const int64_t first_row = axm_ipc_reader_first_row(r->reader, batch);
    const char *name = r->reader->columns[r->column].description.name;
    axm_tensor source;
    axm_tensor target;
    axm_tensor_array_destroy(r->source);
    AXM_TRY(axm_ipc_reader_read(&r->source, r->reader, r->column, batch, error));
    AXM_TRY(axm_ipc_add_context(name, check_null_values(r, first_row, error), error));
    AXM_TRY(make_target(r, error));
    AXM_TRY(axm_tensor_array_view_all_rows(r->source, &source, error));
    AXM_TRY(view_cells(&r->target, r->target_type, &target, error));
    if (r->target.row_count > 0) {
        AXM_TRY(r->convert(r->context, first_row, &source, &target, error));
    }
    axm_ipc_bytes *values = &r->target.buffers[AXM_IPC_VALUES];
    axm_swap_if_foreign(r->schema.big_endian, target.dtype, values->room, values->size);
    return AXM_OK;
}

static axm_status rewrite_batch(rewriter *r, size_t batch, axm_error *error) {
    if (r->column == AXM_IPC_NO_COLUMN) {
        AXM_TRY(axm_ipc_reader_load(r->reader, batch, error));
        return copy_message(r, error);
    }
    const axm_ipc_header *header = &r->reader->message.header;
    const axm_ipc_column_state *column = &r->reader->columns[r->column];
    AXM_TRY(convert_cells(r, batch, error));
    AXM_TRY(axm_ipc_sink_begin_batch(&r->sink, error));
    AXM_TRY(copy_nodes(r, 0, column->first_node, error));
    AXM_TRY(copy_buffers(r, 0, column->first_buffer, error));
    AXM_TRY(axm_ipc_sink_add_cells(&r->sink, &r->target, header->codec, error));
    AXM_TRY(
        copy_nodes(r, column->first_node + column->footprint.nodes, header->nodes.count, error));
    AXM_TRY(copy_buffers(r, column->first_buffer + column->footprint.buffers, header->buffers.count,
                         error));
    return axm_ipc_sink_end_batch(&r->sink, header, error);
}

static axm_status rewrite_messages(rewriter *r, axm_error *error) {
    axm_ipc_reader *reader = r->reader;
    const size_t batch_count = axm_ipc_reader_batch_count(reader);
    size_t dictionary_count = 0;
    const axm_ipc_dictionary_entry *dictionaries = dictionaries_of(reader, &dictionary_count);
    for (size_t batch = 0, next = 0; batch <= batch_count; batch++) {
        for (; next < dictionary_count && dictionaries[next].next_batch == batch; next++) {
            AXM_TRY(axm_ipc_reader_load_dictionary(reader, dictionaries[next].at, error));
            AXM_TRY(copy_message(r, error));
        }
        if (batch < batch_count) {
            AXM_TRY(rewrite_batch(r, batch, error));
        }
    }
    return AXM_OK;
}

static axm_status rewrite(rewriter *r, const axm_ipc_output *output, axm_error *error) {
    const axm_ipc_reader *reader = r->reader;
    AXM_TRY(axm_ipc_sink_init(&r->sink, output, error));
    if (r->sink.output.codec != AXM_IPC_UNCOMPRESSED) {
        return AXM_FAIL(error, AXM_INVALID, "a rewrite keeps each batch's codec; leave it unset");
    }
    if (r->sink.output.format == AXM_IPC_FILE) {
        AXM_TRY(check_no_replacement(reader, error));
    }
    if (r->column != AXM_IPC_NO_COLUMN) {
        AXM_TRY(change_schema(r, error));
    }
    axm_ipc_header first = reader->first_message.header;
    if (reader->format == AXM_IPC_FILE) {
        /* Old footers leave the version out. */
        first.version = reader->footer.version == AXM_IPC_V5 ? AXM_IPC_V5 : AXM_IPC_V4;
    }
    r->sink.source = &reader->source;
    AXM_TRY(axm_ipc_sink_start(&r->sink, &first, &r->schema, error));
    AXM_TRY(rewrite_messages(r, error));
    return axm_ipc_sink_finish(&r->sink, &reader->footer.metadata, error);
}

axm_status axm_ipc_rewrite(axm_ipc_reader *reader, const axm_ipc_output *output, size_t column,
                           const axm_tensor_type *type, axm_ipc_convert convert, void *context,
                           axm_error *error) {
    rewriter r = {.reader = reader,
                  .column = column,
                  .target_type = type,
                  .convert = convert,
                  .context = context,
                  .schema = reader->schema};
    const axm_status status = rewrite(&r, output, error);
    axm_ipc_sink_release(&r.sink);
    axm_tensor_array_destroy(r.source);
    axm_ipc_cells_release(&r.target);
    free(r.parts.pairs);
    free(r.fields);
    return status;
}
