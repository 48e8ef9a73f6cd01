#include "tools/compare/elements.h"

#include <stdio.h>
#include <string.h>

#include "layout/cast.h"
#include "layout/element.h"
#include "support/arithmetic.h"

void axm_axes_init(axm_axes *axes, const axm_layout *layout, const axm_extents *extents) {
    *axes = (axm_axes){.by_letter = *extents};
    axes->count = axm_layout_axes(layout, axes->letters);
    int64_t stride = 1;
    for (int axis = axes->count - 1; axis >= 0; axis--) {
        axes->extents[axis] = axm_extents_get(extents, axes->letters[axis]);
        axes->strides[axis] = stride;
        /* Only an empty tensor's can overflow, and it has no positions. */
        stride = axm_checked_multiply(stride, axes->extents[axis], &stride) ? stride : 0;
    }
}

static axm_status run_into_scratch(const axm_plan *plan, const axm_elements *stored,
                                   axm_scratch *scratch, axm_elements *plain, axm_error *error) {
    const size_t size = axm_plan_target(plan)->buffer_size;
    AXM_TRY(axm_scratch_reserve(scratch, (int64_t)size, error));
    AXM_TRY(axm_plan_run(plan, stored->bytes, (size_t)stored->count * stored->element_size,
                         scratch->bytes, size, NULL, error));
    plain->bytes = scratch->bytes;
    plain->count = (int64_t)(size / stored->element_size);
    return AXM_OK;
}

axm_status axm_elements_unpack(const axm_elements *stored, const axm_layout *layout,
                               const axm_axes *axes, axm_scratch *scratch, axm_elements *plain,
                               axm_error *error) {
    const axm_layout_text from = axm_layout_spelling(layout);
    *plain = *stored;
    if (strcmp(from.text, axes->letters) == 0 || axes->count == 0) {
        return AXM_OK;
    }
    /* One merged dimension, since there can be more axes than a tensor has dimensions. */
    char to[AXM_MAX_AXES + 3];
    (void)snprintf(to, sizeof to, "(%s)", axes->letters);
    axm_plan_spec spec = {
        .size = sizeof spec,
        .from = from.text,
        .to = to,
        .dtype = stored->dtype,
        .extents = &axes->by_letter,
    };
    axm_plan *plan = NULL;
    AXM_TRY(axm_layout_shape(layout, spec.extents, &spec.shape, error));
    AXM_TRY(axm_plan_create(&plan, &spec, error));
    const axm_status status = run_into_scratch(plan, stored, scratch, plain, error);
    axm_plan_destroy(plan);
    return status;
}

static axm_number number_from_integer(axm_integer value) {
    const uint64_t rest = value.magnitude >> 53 != 0 ? value.magnitude & 0x7FF : 0;
    const double sign = value.negative ? -1 : 1;
    return (axm_number){sign * (double)(value.magnitude - rest), sign * (double)rest, 0};
}

axm_number axm_number_at(const axm_elements *elements, int64_t position) {
    const axm_dtype dtype = elements->dtype;
    const unsigned char *element = elements->bytes + (size_t)position * elements->element_size;
    if (dtype == AXM_F32) {
        return (axm_number){axm_f32_value((uint32_t)axm_load_bits(element, 32)), 0, 0};
    }
    if (axm_dtype_is_integer(dtype)) {
        return number_from_integer(
            axm_integer_from_bits(dtype, axm_load_bits(element, axm_castable_width(dtype))));
    }
    return (axm_number){axm_element_to_double(dtype, element, 0), 0,
                        axm_element_to_double(dtype, element, 1)};
}

/* Equal infinities are no distance apart. */
static double subtract(double a, double b) {
    return a == b ? 0 : a - b;
}

double axm_distance(axm_number a, axm_number b) {
    const bool a_is_nan = isnan(a.real) || isnan(a.imaginary);
    const bool b_is_nan = isnan(b.real) || isnan(b.imaginary);
    if (a_is_nan || b_is_nan) {
        return a_is_nan && b_is_nan ? 0 : INFINITY;
    }
    return axm_modulus(subtract(a.real, b.real) + (a.rest - b.rest),
                       subtract(a.imaginary, b.imaginary));
}

/* Inlined with a constant type, this is a tight loop. */
static inline void read_through_f32(axm_dtype dtype, const unsigned char *bytes, int count,
                                    double *reals) {
    const int width = axm_castable_width(dtype);
    for (int i = 0; i < count; i++, bytes += width / 8) {
        reals[i] = axm_f32_value((uint32_t)axm_cast(dtype, AXM_F32, axm_load_bits(bytes, width)));
    }
}

int axm_read_reals(const axm_elements *elements, int64_t start, double *reals) {
    const int count = (int)axm_min(AXM_RUN_LENGTH, elements->count - start);
    const unsigned char *bytes = elements->bytes + (size_t)start * elements->element_size;
    switch (elements->dtype) {
    case AXM_I8:
        read_through_f32(AXM_I8, bytes, count, reals);
        break;
    case AXM_U8:
        read_through_f32(AXM_U8, bytes, count, reals);
        break;
    case AXM_F16:
        read_through_f32(AXM_F16, bytes, count, reals);
        break;
    case AXM_BF16:
        read_through_f32(AXM_BF16, bytes, count, reals);
        break;
    case AXM_F32:
        read_through_f32(AXM_F32, bytes, count, reals);
        break;
    case AXM_F64:
        memcpy(reals, bytes, (size_t)count * sizeof *reals);
        break;
    default:
        for (int i = 0; i < count; i++) {
            const axm_number number = axm_number_at(elements, start + i);
            reals[i] = number.rest == 0 && number.imaginary == 0 ? number.real : NAN;
        }
    }
    return count;
}
