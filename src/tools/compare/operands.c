#include "tools/compare/operands.h"

#include <string.h>

#include <axismap/preset.h>

#include "layout/checks.h"
#include "layout/element.h"
#include "support/arithmetic.h"
#include "support/context.h"
#include "support/sized.h"

axm_status axm_operands_open(axm_operands *operands, const axm_compare_spec *spec,
                             axm_error *error) {
    AXM_TRY(AXM_SIZED_READ(axm_compare_spec, rtol, &operands->spec, spec, error));
    spec = &operands->spec;
    if (spec->a == NULL || spec->b == NULL || spec->a_layout == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "a comparison needs a, b and a_layout");
    }
    AXM_TRY(axm_add_context("the first tensor", axm_tensor_check(spec->a, error), error));
    AXM_TRY(axm_add_context("the second tensor", axm_tensor_check(spec->b, error), error));
    operands->b_dtype = spec->b_dtype != AXM_NO_DTYPE ? spec->b_dtype : spec->b->dtype;
    AXM_TRY(axm_dtype_check(operands->b_dtype, error));
    return axm_layout_resolve(&operands->golden_layout, spec->a_layout, spec->a->dtype, error);
}

static axm_status row_major(const axm_tensor *tensor, axm_scratch *scratch, axm_elements *elements,
                            axm_error *error) {
    *elements = (axm_elements){.dtype = tensor->dtype, axm_dtype_size(tensor->dtype)};
    AXM_TRY(axm_shape_count(&tensor->shape, &elements->count, error));
    if (elements->count > 0 && axm_tensor_has_order(tensor, AXM_ROW_MAJOR)) {
        elements->bytes = (const unsigned char *)tensor->buffer + tensor->offset;
        return AXM_OK;
    }
    int64_t size = 0;
    if (!axm_checked_multiply(elements->count, (int64_t)elements->element_size, &size)) {
        return AXM_FAIL(error, AXM_LIMIT, "a tensor is past the limit of 2^63-1 bytes");
    }
    axm_tensor copy;
    AXM_TRY(axm_scratch_reserve(scratch, size, error));
    AXM_TRY(axm_tensor_init(&copy, tensor->dtype, &tensor->shape, NULL, scratch->bytes,
                            (size_t)size, error));
    elements->bytes = scratch->bytes;
    return axm_tensor_copy(tensor, &copy, error);
}

axm_status axm_operands_load(axm_operands *operands, const axm_extents *extents, axm_error *error) {
    const axm_compare_spec *spec = &operands->spec;
    axm_axes_init(&operands->axes, &operands->golden_layout, extents);
    AXM_TRY(
        axm_tolerance_init(&operands->tolerance, spec, &operands->axes, operands->b_dtype, error));
    axm_elements a;
    axm_elements b;
    AXM_TRY(row_major(spec->a, &operands->copies[0], &a, error));
    AXM_TRY(row_major(spec->b, &operands->copies[1], &b, error));
    operands->b_bytes = b.bytes;
    operands->b_size = b.count * (int64_t)b.element_size;
    return axm_elements_unpack(&a, &operands->golden_layout, &operands->axes, &operands->unpacked,
                               &operands->golden, error);
}

void axm_operands_release(axm_operands *operands) {
    axm_scratch_release(&operands->copies[0]);
    axm_scratch_release(&operands->copies[1]);
    axm_scratch_release(&operands->unpacked);
}

axm_status axm_operands_read(const axm_operands *operands, axm_reading reading,
                             axm_scratch *scratch, axm_elements *elements, axm_error *error) {
    const size_t element_size = axm_dtype_size(reading.dtype);
    const size_t count = (size_t)(operands->b_size - reading.first_byte) / element_size;
    *elements = (axm_elements){reading.dtype, element_size, operands->b_bytes + reading.first_byte,
                               (int64_t)count};
    if (reading.swaps_bytes) {
        const size_t size = count * element_size;
        AXM_TRY(axm_scratch_reserve(scratch, (int64_t)size, error));
        elements->bytes = memcpy(scratch->bytes, elements->bytes, size);
        axm_swap_if_foreign(!axm_machine_is_big_endian(), reading.dtype, scratch->bytes, size);
    }
    return AXM_OK;
}

void axm_share_extents(const axm_layout *layout, const axm_extents *extents, axm_extents *given) {
    char letters[AXM_MAX_AXES + 1];
    for (int i = axm_layout_axes(layout, letters) - 1; i >= 0; i--) {
        if (axm_layout_block_product(layout, letters[i]) == 1) {
            axm_extents_set(given, letters[i], axm_extents_get(extents, letters[i]), NULL);
        }
    }
}
