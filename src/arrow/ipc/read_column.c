/* The type of a column of tensors or of lists, and its batches as tensor arrays. */
#include <axismap/c_data.h>

#include "arrow/ipc/failure.h"
#include "arrow/ipc/reader.h"
#include "arrow/ipc/tensor_field.h"
#include "arrow/tensor_objects.h"

axm_status axm_ipc_reader_type(axm_tensor_type **type, const axm_ipc_reader *reader, size_t column,
                               axm_error *error) {
    *type = NULL;
    if (column >= reader->schema.fields.count) {
        return AXM_FAIL(error, AXM_INVALID, "there is no column %zu among %zu", column,
                        reader->schema.fields.count);
    }
    const axm_ipc_field *field = &reader->schema.fields.items[column];
    const axm_ipc_column *description = &reader->columns[column].description;
    if (!description->is_tensor) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "column \"%.160s\" is of type %s, not a tensor",
                        description->name, description->type_name);
    }
    axm_status status = axm_ipc_field_parse_type(type, field, error);
    if (status == AXM_OK && reader->columns[column].dtype == AXM_NO_DTYPE) {
        axm_tensor_type_destroy(*type);
        *type = NULL;
        status = AXM_FAIL(error, AXM_WRONG_TYPE, "%s is not valid data type for a tensor",
                          axm_ipc_field_type_name(&field->children.items[0]));
    }
    return axm_ipc_add_context(description->name, status, error);
}

static axm_status read_stored(axm_ipc_reader *reader, size_t column, size_t batch, bool with_values,
                              struct ArrowArray *rows, axm_error *error) {
    AXM_TRY(axm_ipc_reader_load(reader, batch, error));
    return axm_ipc_stored_column_read(reader, column, with_values, rows, error);
}

/* Fixed-size lists cannot be ragged, so only a column with offsets is read. */
static axm_status measure_lists(axm_tensor_type **type, axm_ipc_reader *reader, size_t column,
                                axm_error *error) {
    axm_lists lists;
    AXM_TRY(axm_ipc_field_lists(&lists, &reader->schema.fields.items[column], error));
    AXM_TRY(axm_ipc_field_declare(&lists, &reader->schema.fields.items[column], error));
    bool has_offsets = false;
    for (int i = 0; i < lists.depth; i++) {
        has_offsets = has_offsets || lists.levels[i].offset_size > 0;
    }
    for (size_t batch = 0; has_offsets && batch < axm_ipc_reader_batch_count(reader); batch++) {
        struct ArrowArray rows;
        AXM_TRY(read_stored(reader, column, batch, false, &rows, error));
        const axm_status status =
            axm_lists_learn(&lists, &rows)
                ? axm_lists_check(&lists, &rows, axm_ipc_reader_first_row(reader, batch), error)
                : AXM_OK;
        rows.release(&rows);
        AXM_TRY(status);
    }
    return axm_lists_type(type, &lists, error);
}

axm_status axm_ipc_reader_column_type(axm_ipc_reader *reader, size_t column,
                                      const axm_tensor_type **type, axm_error *error) {
    const axm_ipc_column *description = axm_ipc_reader_column(reader, column);
    if (description == NULL || reader->columns[column].type == NULL) {
        axm_tensor_type *found = NULL;
        AXM_TRY(description != NULL && description->list_depth > 0
                    ? axm_ipc_add_context(description->name,
                                          measure_lists(&found, reader, column, error), error)
                    : axm_ipc_reader_type(&found, reader, column, error));
        reader->columns[column].type = found;
    }
    *type = reader->columns[column].type;
    return AXM_OK;
}

axm_status axm_ipc_reader_infer_type(axm_tensor_type **type, axm_ipc_reader *reader, size_t column,
                                     axm_error *error) {
    const axm_tensor_type *kept = NULL;
    *type = NULL;
    AXM_TRY(axm_ipc_reader_column_type(reader, column, &kept, error));
    *type = axm_tensor_type_retain(kept);
    return AXM_OK;
}

static axm_status import_lists(axm_tensor_array **array, const axm_ipc_reader *reader,
                               size_t column, size_t batch, struct ArrowArray *rows,
                               axm_error *error) {
    const axm_tensor_type *type = reader->columns[column].type;
    axm_lists lists;
    AXM_TRY(axm_ipc_field_lists(&lists, &reader->schema.fields.items[column], error));
    AXM_TRY(axm_lists_set_shape(&lists, axm_tensor_type_stored_shape(type), error));
    return axm_lists_import(array, type, &lists, rows, axm_ipc_reader_first_row(reader, batch),
                            reader->max_decompressed, error);
}

axm_status axm_ipc_reader_read(axm_tensor_array **array, axm_ipc_reader *reader, size_t column,
                               size_t batch, axm_error *error) {
    *array = NULL;
    const axm_tensor_type *type = NULL;
    AXM_TRY(axm_ipc_reader_column_type(reader, column, &type, error));
    const axm_ipc_column *description = &reader->columns[column].description;
    struct ArrowArray rows = {.release = NULL};
    axm_status status = read_stored(reader, column, batch, true, &rows, error);
    if (status == AXM_OK) {
        status = description->is_tensor ? axm_tensor_array_import(array, type, &rows, error)
                                        : import_lists(array, reader, column, batch, &rows, error);
    }
    if (rows.release != NULL) {
        rows.release(&rows);
    }
    return axm_ipc_add_context(description->name, status, error);
}
