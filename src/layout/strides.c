#include "layout/strides.h"

#include <axismap/tensor.h>

#include "layout/checks.h"
#include "support/arithmetic.h"
#include "support/text.h"

static bool is_empty(const axm_shape *shape) {
    for (int i = 0; i < shape->rank; i++) {
        if (shape->extents[i] == 0) {
            return true;
        }
    }
    return false;
}

axm_status axm_contiguous_strides(axm_dtype dtype, const axm_shape *shape, axm_order order,
                                  int64_t *strides, axm_error *error) {
    int64_t count = 0;
    int64_t bytes = 0;
    AXM_TRY(axm_dtype_check(dtype, error));
    AXM_TRY(axm_shape_count(shape, &count, error));
    int64_t stride = (int64_t)axm_dtype_size(dtype);
    if (!axm_checked_multiply(count, stride, &bytes)) {
        return AXM_FAIL(error, AXM_LIMIT, "the shape %s of %s is past the limit of 2^63-1 bytes",
                        axm_list_print(shape->extents, shape->rank).text, axm_dtype_name(dtype));
    }
    for (int step = 0; step < shape->rank; step++) {
        const int i = order == AXM_COLUMN_MAJOR ? step : shape->rank - 1 - step;
        strides[i] = stride;
        stride *= count == 0 ? 1 : shape->extents[i];
    }
    return AXM_OK;
}

axm_status axm_strides_span(const axm_shape *shape, const int64_t *strides, size_t element_size,
                            axm_span *span, axm_error *error) {
    *span = (axm_span){0, 0};
    if (is_empty(shape)) {
        return AXM_OK;
    }
    int64_t length = (int64_t)element_size;
    for (int i = 0; i < shape->rank; i++) {
        int64_t reach = 0;
        if (!axm_checked_multiply(shape->extents[i] - 1, strides[i], &reach) ||
            reach == INT64_MIN || !axm_checked_add(length, axm_abs(reach), &length)) {
            return AXM_FAIL(error, AXM_LIMIT, "the strides %s reach past the limit of 2^63-1 bytes",
                            axm_list_print(strides, shape->rank).text);
        }
        span->begin += axm_min(reach, 0);
    }
    span->end = span->begin + length;
    return AXM_OK;
}

bool axm_strides_overlap(const axm_shape *shape, const int64_t *strides, size_t element_size) {
    if (is_empty(shape)) {
        return false;
    }
    for (int i = 0; i < shape->rank; i++) {
        if (shape->extents[i] == 1) {
            continue;
        }
        int64_t inner_length = (int64_t)element_size;
        for (int j = 0; j < shape->rank; j++) {
            if (j != i && shape->extents[j] > 1 && axm_abs(strides[j]) <= axm_abs(strides[i])) {
                inner_length += axm_abs(strides[j]) * (shape->extents[j] - 1);
            }
        }
        if (axm_abs(strides[i]) < inner_length) {
            return true;
        }
    }
    return false;
}
