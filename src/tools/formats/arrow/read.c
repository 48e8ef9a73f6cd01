/* Arrow IPC. A column of tensors or of lists is an entry: its logical view, rows first. */
#include <stdlib.h>
#include <string.h>

#include "arrow/c_schema.h"
#include "arrow/ipc/failure.h"
#include "arrow/ipc/reader.h"
#include "arrow/ipc/tensor_field.h"
#include "support/arithmetic.h"
#include "support/text.h"
#include "tools/formats/arrow/arrow.h"
#include "tools/formats/dense.h"

static bool recognises_file(const unsigned char *head, size_t head_size, int64_t file_size) {
    (void)file_size;
    return head_size >= AXM_IPC_MAGIC_SIZE && memcmp(head, AXM_IPC_MAGIC, AXM_IPC_MAGIC_SIZE) == 0;
}

static bool recognises_stream(const unsigned char *head, size_t head_size, int64_t file_size) {
    if (head_size < 2 * AXM_IPC_WORD) {
        return false;
    }
    const int64_t first = axm_flat_load(head, AXM_IPC_WORD);
    const int64_t second = axm_flat_load(head + AXM_IPC_WORD, AXM_IPC_WORD);
    if (first == AXM_IPC_CONTINUATION) {
        return second > 0 && second % AXM_IPC_WORD == 0;
    }
    /* Before Arrow 0.15: the length of the metadata, and then the short way to its root table. */
    return first < file_size && first % AXM_IPC_WORD == 0 && second > 0 && second < first &&
           second < AXM_HEAD_SIZE && second % AXM_IPC_WORD == 0;
}

/* A letter for the rows and then the logical names, if those are distinct letters. */
static const char *spell_layout(const axm_tensor_type *type, char layout[AXM_MAX_RANK + 1]) {
    const char *const *names = axm_tensor_type_logical_names(type);
    layout[0] = ' ';
    for (int i = 0; names != NULL && i < axm_tensor_type_logical_shape(type)->rank; i++) {
        const char letter = axm_to_upper(names[i][0]);
        if (!axm_is_letter(letter) || names[i][1] != '\0' || strchr(layout, letter) != NULL) {
            return NULL;
        }
        layout[i + 1] = letter;
    }
    const char *const rows = "NBCDEFGHIJKLMOPQ";
    layout[0] = rows[strspn(rows, layout)];
    return names != NULL ? layout : NULL;
}

static axm_shape shape_of(const axm_ipc_reader *table, const axm_tensor_type *type) {
    const axm_shape *cell = axm_tensor_type_logical_shape(type);
    axm_shape shape = {cell->rank + 1, {table->row_count}};
    memcpy(shape.extents + 1, cell->extents, (size_t)cell->rank * sizeof *cell->extents);
    return shape;
}

static axm_status describe_tensor(const axm_ipc_reader *table, axm_arrow_tensor *tensor,
                                  axm_entry *entry, axm_error *error) {
    const axm_ipc_field *field = &table->schema.fields.items[tensor->column];
    AXM_TRY(axm_ipc_field_parse_type(&tensor->type, field, error));
    if (axm_tensor_type_logical_shape(tensor->type)->rank == AXM_MAX_RANK) {
        return AXM_FAIL(error, AXM_LIMIT, "with the rows, its rank is above the limit of %d",
                        AXM_MAX_RANK);
    }
    entry->dtype = axm_tensor_type_dtype(tensor->type);
    entry->type_name = axm_ipc_field_type_name(&field->children.items[0]);
    if (strcmp(entry->type_name, axm_dtype_name(AXM_BOOL)) == 0) {
        entry->refusal = "Arrow packs bool values into bits, which are not read; cast the column "
                         "to uint8 first";
    }
    entry->shape = shape_of(table, tensor->type);
    entry->layout = spell_layout(tensor->type, tensor->layout);
    return AXM_OK;
}

static bool has_own_metadata(const axm_ipc_field *field) {
    for (size_t i = 0; i < field->metadata.count; i++) {
        const axm_flat_string key = field->metadata.items[i].key;
        if (!axm_ipc_string_is(key, AXM_EXTENSION_NAME_KEY) &&
            !axm_ipc_string_is(key, AXM_EXTENSION_METADATA_KEY)) {
            return true;
        }
    }
    return false;
}

static axm_status list_columns(axm_reader *reader, axm_arrow_state *state, axm_error *error) {
    const axm_ipc_reader *table = state->table;
    size_t tensor_count = 0;
    size_t list_count = 0;
    for (size_t i = 0; i < reader->column_count; i++) {
        tensor_count += axm_ipc_reader_column(table, i)->is_tensor;
        list_count += axm_ipc_reader_column(table, i)->list_depth > 0;
    }
    AXM_TRY(axm_dense_entries(reader, tensor_count + list_count, error));
    reader->entry_count = tensor_count;
    reader->list_count = list_count;
    state->names = calloc(reader->column_count + 1, sizeof *state->names);
    state->tensors = calloc(tensor_count + list_count + 1, sizeof *state->tensors);
    if (state->names == NULL || state->tensors == NULL) {
        return axm_out_of_memory(error);
    }
    reader->columns = state->names;
    bool has_metadata = table->schema.metadata.count > 0 || table->footer.metadata.count > 0 ||
                        table->has_batch_metadata;
    for (size_t i = 0, next_tensor = 0, next_list = tensor_count; i < reader->column_count; i++) {
        const axm_ipc_column *column = axm_ipc_reader_column(table, i);
        const axm_ipc_field *field = &table->schema.fields.items[i];
        state->names[i] = column->name;
        if (!column->is_tensor && column->list_depth == 0) {
            continue;
        }
        const size_t index = column->is_tensor ? next_tensor++ : next_list++;
        axm_arrow_tensor *tensor = &state->tensors[index];
        axm_entry *entry = &reader->entries[index];
        tensor->column = i;
        entry->name = column->name;
        entry->dtype = axm_ipc_field_list_dtype(field);
        if (column->is_tensor) {
            AXM_TRY(axm_ipc_add_context(column->name, describe_tensor(table, tensor, entry, error),
                                        error));
        }
        has_metadata = has_metadata || has_own_metadata(field);
    }
    (void)snprintf(reader->extras, sizeof reader->extras, "%s", has_metadata ? "the metadata" : "");
    return AXM_OK;
}

static axm_status open_table(axm_reader *reader, axm_error *error) {
    axm_arrow_state *state = calloc(1, sizeof *state);
    if (state == NULL) {
        return axm_out_of_memory(error);
    }
    reader->state = state;
    const axm_ipc_input input = {
        .size = sizeof input, .file = reader->input.file, .max_decompressed = reader->max_batch};
    AXM_TRY(axm_ipc_reader_open(&state->table, &input, error));
    reader->is_table = true;
    reader->row_count = axm_ipc_reader_row_count(state->table);
    reader->column_count = axm_ipc_reader_column_count(state->table);
    return list_columns(reader, state, error);
}

static axm_status measure_lists(const axm_reader *reader, axm_entry *entry, axm_error *error) {
    const axm_arrow_state *state = reader->state;
    axm_arrow_tensor *tensor = &state->tensors[entry - reader->entries];
    if (tensor->type == NULL) {
        AXM_TRY(axm_ipc_reader_infer_type(&tensor->type, state->table, tensor->column, error));
        entry->shape = shape_of(state->table, tensor->type);
    }
    return AXM_OK;
}

static void close_table(axm_reader *reader) {
    axm_arrow_state *state = reader->state;
    if (state == NULL) {
        return;
    }
    const size_t count = state->tensors != NULL ? reader->entry_count + reader->list_count : 0;
    for (size_t i = 0; i < count; i++) {
        axm_tensor_type_destroy(state->tensors[i].type);
    }
    axm_tensor_array_destroy(state->batch);
    axm_ipc_reader_destroy(state->table);
    free(state->tensors);
    free(state->names);
    free(state);
}

/* The last batch that starts at or before `row`, which passes over empty ones. */
static size_t batch_of(const axm_ipc_reader *table, int64_t row) {
    size_t low = 0;
    for (size_t high = axm_ipc_reader_batch_count(table); high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (axm_ipc_reader_first_row(table, middle) <= row) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

static axm_status refuse_null_rows(const axm_tensor_array *batch, int64_t first_row,
                                   axm_error *error) {
    if (axm_tensor_array_null_count(batch) == 0) {
        return AXM_OK;
    }
    int64_t row = 0;
    while (!axm_tensor_array_is_null(batch, row)) {
        row++;
    }
    return AXM_FAIL(error, AXM_INVALID,
                    "Null values not supported in tensors: row %" PRId64
                    " is null, which only Arrow output can keep; drop or fill the null rows",
                    first_row + row);
}

static axm_status load_batch(axm_reader *reader, const axm_entry *entry, int64_t row,
                             axm_error *error) {
    axm_arrow_state *state = reader->state;
    const size_t batch = batch_of(state->table, row);
    reader->cached = NULL;
    axm_tensor_array_destroy(state->batch);
    state->first_row = axm_ipc_reader_first_row(state->table, batch);
    AXM_TRY(axm_ipc_reader_read(&state->batch, state->table,
                                axm_arrow_tensor_of(reader, entry)->column, batch, error));
    AXM_TRY(axm_ipc_add_context(entry->name,
                                refuse_null_rows(state->batch, state->first_row, error), error));
    AXM_TRY(axm_ipc_add_context(entry->name,
                                axm_tensor_array_view(state->batch, &state->view, error), error));
    reader->cached = entry;
    return AXM_OK;
}

static axm_status read_rows(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                            int64_t row_count, axm_tensor *slab, axm_error *error) {
    const axm_arrow_state *state = reader->state;
    if (reader->cached != entry || first_row < state->first_row ||
        first_row - state->first_row >= state->view.shape.extents[0]) {
        AXM_TRY(load_batch(reader, entry, first_row, error));
    }
    const int64_t skipped = first_row - state->first_row;
    *slab = state->view;
    slab->shape.extents[0] = axm_min(row_count, slab->shape.extents[0] - skipped);
    slab->offset = slab->buffer_size > 0 ? (size_t)(skipped * slab->strides[0]) : 0;
    return AXM_OK;
}

static const char *stream_drops(const axm_reader *reader) {
    const axm_arrow_state *state = reader->state;
    return state->table->footer.metadata.count > 0 ? "the footer's metadata" : "";
}

const axm_format axm_arrow_file_format = {
    .name = "arrow",
    .extensions = {".arrow", ".feather"},
    .recognises = recognises_file,
    .open = open_table,
    .close = close_table,
    .measure = measure_lists,
    .read = read_rows,
    .accepts = axm_arrow_accepts,
    .write = axm_arrow_write,
    .rewrite = axm_arrow_rewrite,
};

const axm_format axm_arrow_stream_format = {
    .name = "arrow-stream",
    .extensions = {".arrows"},
    .is_stream = true,
    .recognises = recognises_stream,
    .open = open_table,
    .close = close_table,
    .measure = measure_lists,
    .read = read_rows,
    .accepts = axm_arrow_accepts,
    .write = axm_arrow_write,
    .rewrite = axm_arrow_rewrite,
    .drops = stream_drops,
};
