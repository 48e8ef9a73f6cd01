#include "tools/formats/packed.h"

#include <axismap/plan.h>

#include "layout/cast.h"
#include "layout/element.h"
#include "support/arithmetic.h"
#include "support/text.h"
#include "tools/formats/dense.h"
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
