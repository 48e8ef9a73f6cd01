/* Writes a new table from tensor arrays. */
#include <stdlib.h>
#include <string.h>

#include "arrow/ipc/failure.h"
#include "arrow/ipc/sink.h"
#include "arrow/ipc/tensor_field.h"
#include "arrow/tensor_objects.h"
#include "support/arithmetic.h"
#include "support/byte_order.h"
#include "support/json/utf8.h"

typedef struct written_column {
    char *name;
    axm_tensor_type *type;
    axm_ipc_field_parts parts;
    axm_ipc_cells cells;
} written_column;

struct axm_ipc_writer {
    axm_ipc_sink sink;
    axm_ipc_schema schema;
    written_column *columns;
};

static axm_status add_column(axm_ipc_writer *writer, const char *name, const axm_tensor_type *type,
                             axm_error *error) {
    const size_t index = writer->schema.fields.count++;
    written_column *added = &writer->columns[index];
    if (axm_utf8_valid_length(name, strlen(name)) != strlen(name)) {
        return AXM_FAIL(error, AXM_INVALID, "the name of column %zu is not UTF-8", index);
    }
    added->type = axm_tensor_type_retain(type);
    added->name = strdup(name);
    if (added->name == NULL) {
        return axm_out_of_memory(error);
    }
    axm_ipc_field *field = &writer->schema.fields.items[index];
    *field = (axm_ipc_field){.name = axm_ipc_string(added->name), .nullable = true};
    return axm_ipc_add_context(name, axm_ipc_field_retype(field, &added->parts, type, error),
                               error);
}

static axm_status start(axm_ipc_writer *writer, const axm_ipc_output *output,
                        const char *const *names, const axm_tensor_type *const *types, size_t count,
                        axm_error *error) {
    AXM_TRY(axm_ipc_sink_init(&writer->sink, output, error));
    if (count == 0) {
        return AXM_FAIL(error, AXM_INVALID, "an Arrow table needs at least one column");
    }
    writer->columns = calloc(count, sizeof *writer->columns);
    writer->schema.fields.items = calloc(count, sizeof *writer->schema.fields.items);
    if (writer->columns == NULL || writer->schema.fields.items == NULL) {
        return axm_out_of_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        AXM_TRY(add_column(writer, names[i], types[i], error));
    }
    writer->schema.big_endian = axm_machine_is_big_endian();
    const axm_ipc_header header = {.version = AXM_IPC_V5};
    return axm_ipc_sink_start(&writer->sink, &header, &writer->schema, error);
}

axm_status axm_ipc_writer_create(axm_ipc_writer **writer, const axm_ipc_output *output,
                                 const char *const *names, const axm_tensor_type *const *types,
                                 size_t column_count, axm_error *error) {
    *writer = calloc(1, sizeof **writer);
    const axm_status status = *writer != NULL
                                  ? start(*writer, output, names, types, column_count, error)
                                  : axm_out_of_memory(error);
    if (status != AXM_OK) {
        axm_ipc_writer_destroy(*writer);
        *writer = NULL;
    }
    return status;
}

/* IPC has no offsets, so a slice's bits move to the start of a bitmap of their own. */
static axm_status gather_bits(const struct ArrowArray *array, int64_t first, int64_t count,
                              axm_ipc_bytes *bits, int64_t *null_count, axm_error *error) {
    *null_count = axm_c_array_nulls(array, first, count);
    bits->size = 0;
    if (*null_count == 0) {
        return AXM_OK;
    }
    AXM_TRY(axm_ipc_bytes_resize(bits, axm_divide_up(count, 8), error));
    axm_copy_bits(bits->room, array->buffers[0], array->offset + first, count);
    return AXM_OK;
}

static axm_status gather_cells(axm_ipc_cells *cells, const axm_tensor_array *array,
                               axm_error *error) {
    const struct ArrowArray *rows = &array->rows;
    const struct ArrowArray *values = rows->children[0];
    const int64_t first = rows->offset * array->type->list_size;
    const size_t width = axm_dtype_size(array->type->dtype);
    cells->row_count = rows->length;
    cells->value_count = rows->length * array->type->list_size;
    axm_ipc_bytes *buffer = &cells->buffers[AXM_IPC_VALUES];
    buffer->size = (size_t)cells->value_count * width;
    buffer->data = buffer->size > 0 ? (const unsigned char *)values->buffers[1] +
                                          (size_t)(values->offset + first) * width
                                    : NULL;
    AXM_TRY(gather_bits(rows, 0, cells->row_count, &cells->buffers[AXM_IPC_ROW_BITS],
                        &cells->null_rows, error));
    return gather_bits(values, first, cells->value_count, &cells->buffers[AXM_IPC_VALUE_BITS],
                       &cells->null_values, error);
}

static axm_status add_array(axm_ipc_sink *sink, written_column *to, const axm_tensor_array *array,
                            int64_t rows, axm_error *error) {
    if (!axm_tensor_type_equal(array->type, to->type)) {
        return AXM_FAIL(error, AXM_INVALID, "the array's type is not the column's");
    }
    if (array->rows.length != rows) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the array has %" PRId64 " rows, but the first %" PRId64,
                        array->rows.length, rows);
    }
    AXM_TRY(gather_cells(&to->cells, array, error));
    return axm_ipc_sink_add_cells(sink, &to->cells, sink->output.codec, error);
}

axm_status axm_ipc_writer_write(axm_ipc_writer *writer, const axm_tensor_array *const *arrays,
                                axm_error *error) {
    const axm_ipc_header header = {.kind = AXM_IPC_BATCH,
                                   .version = AXM_IPC_V5,
                                   .rows = arrays[0]->rows.length,
                                   .codec = writer->sink.output.codec};
    AXM_TRY(axm_ipc_sink_begin_batch(&writer->sink, error));
    for (size_t i = 0; i < writer->schema.fields.count; i++) {
        written_column *to = &writer->columns[i];
        AXM_TRY(axm_ipc_add_context(
            to->name, add_array(&writer->sink, to, arrays[i], header.rows, error), error));
    }
    return axm_ipc_sink_end_batch(&writer->sink, &header, error);
}

axm_status axm_ipc_writer_finish(axm_ipc_writer *writer, axm_error *error) {
    return axm_ipc_sink_finish(&writer->sink, &(axm_ipc_pairs){0}, error);
}

void axm_ipc_writer_destroy(axm_ipc_writer *writer) {
    if (writer == NULL) {
        return;
    }
    for (size_t i = 0; i < writer->schema.fields.count; i++) {
        free(writer->columns[i].name);
        free(writer->columns[i].parts.pairs);
        axm_tensor_type_destroy(writer->columns[i].type);
        axm_ipc_cells_release(&writer->columns[i].cells);
    }
    free(writer->columns);
    free(writer->schema.fields.items);
    axm_ipc_sink_release(&writer->sink);
    free(writer);
}
