#include "tools/formats/dense.h"

#include <inttypes.h>
#include <stdlib.h>

#include "layout/element.h"
#include "layout/packed.h"
#include "support/arithmetic.h"
#include "support/text.h"

enum { COPY_SIZE = 1 << 20 };

axm_status axm_dense_size(axm_dtype dtype, const axm_shape *shape, int64_t *size,
                          axm_error *error) {
    int64_t count = 0;
    AXM_TRY(axm_shape_count(shape, &count, error));
    if (axm_dtype_is_packed(dtype)) {
        *size = axm_divide_up(count, 2);
    } else if (!axm_checked_multiply(count, (int64_t)axm_dtype_size(dtype), size)) {
        return AXM_FAIL(error, AXM_LIMIT, "%s %s is past the limit of 2^63 - 1 bytes",
                        axm_dtype_name(dtype), axm_list_print(shape->extents, shape->rank).text);
    }
    return AXM_OK;
}

axm_status axm_dense_entries(axm_reader *reader, size_t count, axm_error *error) {
    reader->entries = calloc(count > 0 ? count : 1, sizeof *reader->entries);
    if (reader->entries == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a list of %zu tensors", count);
    }
    reader->entry_count = count;
    return AXM_OK;
}

axm_status axm_dense_header(axm_reader *reader, int64_t start, int64_t length, const char **text,
                            axm_error *error) {
    if (length > reader->input.size - start) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the file is cut short: it has %" PRId64
                        " bytes, but its header ends at %" PRId64 "; copy it again",
                        reader->input.size, start + length);
    }
    AXM_TRY(axm_scratch_reserve(&reader->slab, length + 1, error));
    char *bytes = reader->slab.bytes;
    bytes[length] = '\0';
    *text = bytes;
    return axm_input_read(&reader->input, start, bytes, (size_t)length, error);
}

static axm_status fill_slab(axm_reader *reader, int64_t offset, int64_t size, axm_error *error) {
    reader->cached = NULL;
    AXM_TRY(axm_scratch_reserve(&reader->slab, size, error));
    return axm_input_read(&reader->input, offset, reader->slab.bytes, (size_t)size, error);
}

axm_status axm_dense_read(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                          int64_t row_count, axm_tensor *slab, axm_error *error) {
    /* Each row of a column-major tensor is spread over all of it, so that is read whole, once. */
    const bool whole = entry->order == AXM_COLUMN_MAJOR;
    const int64_t row_size = entry->size / axm_row_count(&entry->shape);
    const int64_t size = whole ? entry->size : row_count * row_size;
    if (reader->cached != entry) {
        AXM_TRY(fill_slab(reader, entry->offset + (whole ? 0 : first_row * row_size), size, error));
        axm_swap_if_foreign(entry->big_endian, entry->dtype, reader->slab.bytes, (size_t)size);
        reader->cached = whole ? entry : NULL;
    }
    *slab = (axm_tensor){.dtype = entry->dtype,
                         .shape = entry->shape,
                         .buffer = reader->slab.bytes,
                         .buffer_size = (size_t)size};
    slab->shape.extents[0] = row_count;
    slab->offset = whole && size > 0 ? (size_t)first_row * axm_dtype_size(entry->dtype) : 0;
    return axm_contiguous_strides(entry->dtype, &entry->shape, entry->order, slab->strides, error);
}

axm_status axm_dense_write(const axm_job *job, const axm_target *target, axm_output *output,
                           axm_error *error) {
    axm_tensor slab;
    int64_t left = 0;
    AXM_TRY(axm_dense_size(target->dtype, &target->shape, &left, error));
    /* Rows without elements are read too, as a null one is an error. */
    for (int64_t row = 0; left > 0 || row < axm_row_count(&target->shape);
         row += axm_row_count(&slab.shape)) {
        int64_t size = 0;
        AXM_TRY(job->read(job->context, target, row, &slab, error));
        AXM_TRY(axm_dense_size(slab.dtype, &slab.shape, &size, error));
        unsigned char *bytes = (unsigned char *)slab.buffer + slab.offset;
        axm_swap_if_foreign(false, slab.dtype, bytes, (size_t)size);
        AXM_TRY(axm_output_write(output, bytes, (size_t)size, error));
        left -= size;
    }
    return AXM_OK;
}

axm_status axm_dense_copy(axm_reader *reader, const axm_entry *entry, axm_output *output,
                          axm_error *error) {
    for (int64_t done = 0; done < entry->size; done += COPY_SIZE) {
        const int64_t size = axm_min(entry->size - done, COPY_SIZE);
        AXM_TRY(fill_slab(reader, entry->offset + done, size, error));
        AXM_TRY(axm_output_write(output, reader->slab.bytes, (size_t)size, error));
    }
    return AXM_OK;
}

axm_status axm_scratch_tensor(axm_scratch *scratch, axm_dtype dtype, const axm_shape *shape,
                              axm_tensor *tensor, axm_error *error) {
    int64_t size = 0;
    AXM_TRY(axm_dense_size(dtype, shape, &size, error));
    AXM_TRY(axm_scratch_reserve(scratch, size, error));
    if (axm_dtype_is_packed(dtype)) {
        *tensor = (axm_tensor){
            .dtype = dtype, .shape = *shape, .buffer = scratch->bytes, .buffer_size = (size_t)size};
        return AXM_OK;
    }
    return axm_tensor_init(tensor, dtype, shape, NULL, scratch->bytes, (size_t)size, error);
}
