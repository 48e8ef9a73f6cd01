#include "tools/formats/reader.h"

#include <stdlib.h>
#include <string.h>

#include <axismap/plan.h>

#include "layout/element.h"
#include "support/context.h"
#include "support/text.h"
#include "tools/formats/dense.h"
#include "tools/formats/packed.h"
#include "tools/formats/registry.h"

/* How much of a message a list of names may take, and one name. */
enum { LIST_SIZE = 200, NAME_SIZE = 80 };

axm_status axm_entry_check(const axm_entry *entry, axm_error *error) {
    if (entry->dtype != AXM_NO_DTYPE) {
        return AXM_OK;
    }
    if (entry->refusal != NULL) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "%s", entry->refusal);
    }
    return AXM_FAIL(error, AXM_WRONG_TYPE,
                    "elements of type %.100s cannot be read; save them as another type",
                    entry->type_name);
}

static axm_status find_format(axm_reader *reader, const char *path, axm_error *error) {
    const axm_format *named = axm_format_by_extension(path);
    const bool is_described = reader->raw_dtype != AXM_NO_DTYPE;
    const axm_format *shown = NULL;
    const axm_status status = axm_format_by_content(&reader->input, &shown, error);
    /* A .bin is raw whatever it holds, unless it has no --dtype and is a known zip or pickle. */
    if (named == &axm_raw_format ? is_described || status != AXM_UNSUPPORTED
                                 : named == NULL && is_described && status == AXM_INVALID) {
        reader->format = &axm_raw_format;
        return AXM_OK;
    }
    reader->format = shown;
    if (named == &axm_raw_format) {
        return axm_add_remedy(status, "if it is raw after all, give --dtype and --shape", error);
    }
    return status;
}

axm_status axm_reader_open(axm_reader *reader, const char *path, axm_dtype raw_dtype,
                           const axm_shape *raw_shape, int64_t max_batch, axm_error *error) {
    *reader = (axm_reader){.raw_dtype = raw_dtype, .raw_shape = raw_shape, .max_batch = max_batch};
    AXM_TRY(axm_input_open(&reader->input, path, error));
    AXM_TRY(find_format(reader, path, error));
    return reader->format->open(reader, error);
}

axm_status axm_reader_open_as(axm_reader *reader, const char *path, const axm_format *format,
                              axm_error *error) {
    *reader = (axm_reader){0};
    AXM_TRY(axm_input_open(&reader->input, path, error));
    const axm_format *shown = NULL;
    const axm_status status = axm_format_by_content(&reader->input, &shown, error);
    /* The advice for a file of no known format is to read it as raw, which is no help here. */
    if (status == AXM_INVALID && reader->input.size > 0) {
        return AXM_FAIL(error, status, "this is not a %s file; save it as one", format->name);
    }
    AXM_TRY(status);
    if (shown != format) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "its format is %s, not %s", shown->name,
                        format->name);
    }
    reader->format = format;
    return format->open(reader, error);
}

void axm_reader_close(axm_reader *reader) {
    if (reader->format != NULL && reader->format->close != NULL) {
        reader->format->close(reader);
    }
    free(reader->entries);
    axm_scratch_release(&reader->slab);
    axm_scratch_release(&reader->gathered);
    axm_scratch_release(&reader->packed);
    axm_input_close(&reader->input);
    *reader = (axm_reader){0};
}

axm_status axm_reader_measure(const axm_reader *reader, const axm_entry *entry, axm_error *error) {
    const size_t index = (size_t)(entry - reader->entries);
    return index < reader->entry_count
               ? AXM_OK
               : reader->format->measure(reader, &reader->entries[index], error);
}

static axm_status read_rows(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                            int64_t row_count, axm_tensor *slab, axm_error *error) {
    axm_tensor piece = {.shape = {1, {0}}};
    if (row_count > 0) {
        AXM_TRY(reader->format->read(reader, entry, first_row, row_count, &piece, error));
        if (axm_row_count(&piece.shape) == row_count) {
            *slab = piece;
            return AXM_OK;
        }
    }
    axm_shape shape = entry->shape;
    shape.extents[0] = row_count;
    AXM_TRY(axm_scratch_tensor(&reader->gathered, entry->dtype, &shape, slab, error));
    for (int64_t done = 0; done < row_count; done += piece.shape.extents[0]) {
        if (done > 0) {
            AXM_TRY(reader->format->read(reader, entry, first_row + done, row_count - done, &piece,
                                         error));
        }
        axm_tensor place = *slab;
        place.shape = piece.shape;
        place.offset = slab->buffer_size > 0 ? (size_t)(done * slab->strides[0]) : 0;
        AXM_TRY(axm_tensor_copy(&piece, &place, error));
    }
    return AXM_OK;
}

axm_status axm_read_packed(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                           int64_t row_count, axm_tensor *view, axm_error *error) {
    const bool is_whole = row_count == axm_row_count(&entry->shape);
    if (entry->carrier != NULL) {
        axm_tensor rows;
        AXM_TRY(read_rows(reader, entry->carrier, first_row,
                          is_whole ? axm_row_count(&entry->carrier->shape) : row_count, &rows,
                          error));
        return axm_view_carried(&rows, entry->dtype, &reader->packed, view, error);
    }
    const int64_t row_size = is_whole ? 0 : entry->size / axm_row_count(&entry->shape);
    axm_shape shape = entry->shape;
    shape.extents[0] = row_count;
    AXM_TRY(axm_scratch_tensor(&reader->packed, entry->dtype, &shape, view, error));
    return axm_input_read(&reader->input, entry->offset + first_row * row_size, view->buffer,
                          view->buffer_size, error);
}

/* For any rows. Each element gets a byte, of a type that holds it exactly: i8, u8 or f8e4m3. */
static axm_status read_widened(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                               int64_t row_count, axm_tensor *slab, axm_error *error) {
    const axm_dtype wide = axm_dtype_widened(entry->dtype);
    uint8_t values[16];
    for (uint8_t code = 0; code < 16; code++) {
        AXM_TRY(axm_element_from_double(wide, axm_element_to_double(entry->dtype, &code, 0),
                                        &values[code], error));
    }
    const bool is_cut = axm_rows_are_whole_bytes(&entry->shape);
    axm_tensor view;
    AXM_TRY(axm_read_packed(reader, entry, is_cut ? first_row : 0,
                            is_cut ? row_count : axm_row_count(&entry->shape), &view, error));
    axm_shape shape = entry->shape;
    shape.extents[0] = row_count;
    AXM_TRY(axm_scratch_tensor(&reader->gathered, wide, &shape, slab, error));
    const int64_t count = (int64_t)slab->buffer_size;
    const int64_t first = is_cut || count == 0 ? 0 : count / row_count * first_row;
    for (int64_t i = 0; i < count; i++) {
        ((uint8_t *)slab->buffer)[i] = values[axm_load_half(view.buffer, first + i)];
    }
    return AXM_OK;
}

axm_status axm_reader_read(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                           int64_t row_count, axm_tensor *slab, axm_error *error) {
    AXM_TRY(axm_entry_check(entry, error));
    if (axm_dtype_is_packed(entry->dtype)) {
        return read_widened(reader, entry, first_row, row_count, slab, error);
    }
    return read_rows(reader, entry, first_row, row_count, slab, error);
}

axm_status axm_reader_load_rows(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                                int64_t row_count, axm_tensor *tensor, axm_error *error) {
    axm_tensor view;
    AXM_TRY(axm_reader_read(reader, entry, first_row, row_count, &view, error));
    if (axm_tensor_has_order(&view, AXM_ROW_MAJOR)) {
        int64_t size = 0;
        AXM_TRY(axm_dense_size(view.dtype, &view.shape, &size, error));
        return axm_tensor_init(tensor, view.dtype, &view.shape, NULL,
                               (char *)view.buffer + view.offset, (size_t)size, error);
    }
    AXM_TRY(axm_scratch_tensor(&reader->gathered, view.dtype, &view.shape, tensor, error));
    return axm_tensor_copy(&view, tensor, error);
}

static size_t name_count(const axm_reader *reader) {
    return reader->is_table ? reader->column_count : reader->entry_count;
}

axm_names_text axm_reader_names(const axm_reader *reader, const axm_entry *but) {
    axm_names_text list = {""};
    axm_text text = {list.text, sizeof list.text, 0};
    size_t unlisted = 0;
    for (size_t i = 0; i < name_count(reader); i++) {
        const char *name = reader->is_table ? reader->columns[i] : reader->entries[i].name;
        if (but != NULL && strcmp(name, but->name) == 0) {
            but = NULL; /* a table may have two columns of one name */
        } else if (unlisted > 0 || text.length + strnlen(name, NAME_SIZE) > LIST_SIZE) {
            unlisted++;
        } else {
            axm_text_append(&text, "%s\"%.*s\"", text.length > 0 ? ", " : "", NAME_SIZE, name);
        }
    }
    if (unlisted > 0) {
        axm_text_append(&text, " and %zu more", unlisted);
    }
    return list;
}
