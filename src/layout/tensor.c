#include <axismap/tensor.h>

#include <inttypes.h>
#include <string.h>

#include "layout/checks.h"
#include "layout/element.h"
#include "layout/strides.h"
#include "support/text.h"

axm_status axm_tensor_init(axm_tensor *tensor, axm_dtype dtype, const axm_shape *shape,
                           const int64_t *strides, void *buffer, size_t buffer_size,
                           axm_error *error) {
    AXM_TRY(axm_rank_check(shape->rank, error));
    axm_tensor made = {
        .dtype = dtype, .shape = *shape, .buffer = buffer, .buffer_size = buffer_size};
    if (strides != NULL) {
        memcpy(made.strides, strides, (size_t)shape->rank * sizeof *strides);
    } else {
        AXM_TRY(axm_contiguous_strides(dtype, shape, AXM_ROW_MAJOR, made.strides, error));
    }
    AXM_TRY(axm_tensor_check(&made, error));
    *tensor = made;
    return AXM_OK;
}

axm_status axm_tensor_check(const axm_tensor *tensor, axm_error *error) {
    const axm_shape *shape = &tensor->shape;
    int64_t count = 0;
    axm_span span;
    AXM_TRY(axm_dtype_check(tensor->dtype, error));
    AXM_TRY(axm_shape_count(shape, &count, error));
    AXM_TRY(axm_strides_span(shape, tensor->strides, axm_dtype_size(tensor->dtype), &span, error));
    if (count > 0 && tensor->buffer == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the tensor has elements, but no buffer");
    }
    if (tensor->offset > tensor->buffer_size || (uint64_t)-span.begin > tensor->offset ||
        (uint64_t)span.end > tensor->buffer_size - tensor->offset) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the shape %s with strides %s reaches outside its buffer of %zu bytes: "
                        "bytes %" PRId64 " to %" PRId64 ", counted from offset %zu",
                        axm_list_print(shape->extents, shape->rank).text,
                        axm_list_print(tensor->strides, shape->rank).text, tensor->buffer_size,
                        span.begin, span.end, tensor->offset);
    }
    return AXM_OK;
}

bool axm_tensor_has_order(const axm_tensor *tensor, axm_order order) {
    int64_t count = 0;
    int64_t strides[AXM_MAX_RANK];
    if (axm_shape_count(&tensor->shape, &count, NULL) != AXM_OK ||
        axm_contiguous_strides(tensor->dtype, &tensor->shape, order, strides, NULL) != AXM_OK) {
        return false;
    }
    for (int i = 0; count > 0 && i < tensor->shape.rank; i++) {
        if (tensor->shape.extents[i] > 1 && tensor->strides[i] != strides[i]) {
            return false;
        }
    }
    return true;
}

bool axm_tensor_is_contiguous(const axm_tensor *tensor) {
    return axm_tensor_has_order(tensor, AXM_ROW_MAJOR) ||
           axm_tensor_has_order(tensor, AXM_COLUMN_MAJOR);
}

void *axm_tensor_at(const axm_tensor *tensor, const axm_index *index) {
    if (index->rank != tensor->shape.rank) {
        return NULL;
    }
    /* Unsigned, because the strides of an empty tensor may be anything. */
    size_t offset = tensor->offset;
    for (int i = 0; i < index->rank; i++) {
        if (index->coordinates[i] < 0 || index->coordinates[i] >= tensor->shape.extents[i]) {
            return NULL;
        }
        offset += (size_t)index->coordinates[i] * (size_t)tensor->strides[i];
    }
    return (char *)tensor->buffer + offset;
}

bool axm_tensor_equal(const axm_tensor *a, const axm_tensor *b) {
    int64_t count = 0;
    if (a->dtype != b->dtype || !axm_shape_equal(&a->shape, &b->shape) ||
        axm_shape_count(&a->shape, &count, NULL) != AXM_OK) {
        return false;
    }
    axm_index index = {.rank = a->shape.rank};
    for (; count > 0; count--) {
        if (!axm_element_equal(a->dtype, axm_tensor_at(a, &index), axm_tensor_at(b, &index))) {
            return false;
        }
        for (int i = index.rank - 1; i >= 0 && ++index.coordinates[i] == a->shape.extents[i]; i--) {
            index.coordinates[i] = 0;
        }
    }
    return true;
}
