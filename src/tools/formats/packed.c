#include "tools/formats/packed.h"

#include <inttypes.h>

#include <axismap/plan.h>

#include "layout/cast.h"
#include "layout/element.h"
#include "support/arithmetic.h"
#include "support/text.h"
#include "tools/formats/flat.h"
#include "tools/formats/reader.h"
#include "tools/formats/registry.h"

static axm_status count_halves(axm_shape *shape, axm_dtype carrier, axm_error *error) {
    int64_t *last = &shape->extents[shape->rank - 1];
    if (!axm_checked_multiply(*last, axm_dtype_bits(carrier) / 4, last)) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "the last dimension is past the limit of 2^63-1 elements");
    }
    return AXM_OK;
}

axm_status axm_entry_carried(axm_entry *packed, const axm_entry *carrier, axm_dtype dtype,
                             axm_error *error) {
    if (!axm_dtype_is_integer(carrier->dtype) || carrier->shape.rank == 0) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "it holds %s %s, but %s is read from the last dimension of integers",
                        axm_dtype_name(carrier->dtype),
                        axm_list_print(carrier->shape.extents, carrier->shape.rank).text,
                        axm_dtype_name(dtype));
    }
    *packed = (axm_entry){.name = carrier->name,
                          .dtype = dtype,
                          .shape = carrier->shape,
                          .layout = carrier->layout,
                          .carrier = carrier};
    return count_halves(&packed->shape, carrier->dtype, error);
}

axm_status axm_target_fit(axm_target *target, const axm_format *format, axm_dtype carrier,
                          axm_error *error) {
    const axm_dtype dtype = target->dtype;
    axm_shape *shape = &target->shape;
    if (!axm_dtype_is_packed(dtype) || format == &axm_raw_format) {
        return AXM_OK;
    }
    const int count = axm_dtype_bits(carrier) / 4;
    if (shape->rank == 0 || shape->extents[shape->rank - 1] % count != 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%s %s does not end in whole %s, as %s needs; pad the last dimension "
                        "to a multiple of %d, as in H(W%%%d), or write a raw file",
                        axm_dtype_name(dtype), axm_list_print(shape->extents, shape->rank).text,
                        count == 2 ? "bytes" : axm_dtype_name(carrier), format->name, count, count);
    }
    if (dtype != format->packed_dtype) {
        target->dtype = carrier;
        shape->extents[shape->rank - 1] /= count;
    }
    return AXM_OK;
}

axm_status axm_view_as_carrier(axm_tensor *tensor, axm_dtype stored, axm_error *error) {
    if (tensor->dtype == stored) {
        return AXM_OK;
    }
    axm_shape shape = tensor->shape;
    shape.extents[shape.rank - 1] /= axm_dtype_bits(stored) / 4;
    axm_swap_if_foreign(false, stored, tensor->buffer, tensor->buffer_size);
    return axm_tensor_init(tensor, stored, &shape, NULL, tensor->buffer, tensor->buffer_size,
                           error);
}

axm_status axm_view_carried(const axm_tensor *carrier, axm_dtype dtype, axm_scratch *scratch,
                            axm_tensor *view, axm_error *error) {
    AXM_TRY(axm_scratch_tensor(scratch, carrier->dtype, &carrier->shape, view, error));
    AXM_TRY(axm_tensor_copy(carrier, view, error));
    /* An integer's first element is its lowest, whatever the machine. */
    axm_swap_if_foreign(false, view->dtype, view->buffer, view->buffer_size);
    view->dtype = dtype;
    return count_halves(&view->shape, carrier->dtype, error);
}

axm_status axm_read_packed(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                           int64_t row_count, axm_tensor *view, axm_error *error) {
    const bool is_whole = row_count == axm_row_count(&entry->shape);
    if (entry->carrier != NULL) {
        axm_tensor rows;
        AXM_TRY(axm_reader_read(reader, entry->carrier, first_row,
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

axm_status axm_read_widened(axm_reader *reader, const axm_entry *entry, int64_t first_row,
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
