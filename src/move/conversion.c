/* Checks a spec's conversion, and lays out its numbers for the kernels. */
#include <inttypes.h>
#include <math.h>

#include "layout/extents.h"
#include "move/problem.h"
#include "support/arithmetic.h"
#include "support/text.h"

/* The steps run in f32, which holds every integer up to here. */
#define LARGEST_ZERO_POINT (1 << 24)

static axm_status choose_steps(axm_conversion *conversion, const axm_plan_spec *spec,
                               axm_error *error) {
    const char *from = axm_dtype_name(conversion->from);
    const char *to = axm_dtype_name(conversion->to);
    const bool scales = spec->scale.count > 0;
    conversion->normalise = spec->mean.count > 0 || spec->std.count > 0;
    conversion->quantise = scales && axm_dtype_is_integer(conversion->to);
    conversion->dequantise = scales && !conversion->quantise;

    if (spec->zero_point.count > 0 && !scales) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a zero point needs a scale; to fill the padding, give a pad value");
    }
    if (!axm_conversion_is_move(conversion) &&
        !(axm_dtype_is_castable(conversion->from) && axm_dtype_is_castable(conversion->to))) {
        return AXM_FAIL(
            error, AXM_WRONG_TYPE,
            "cannot convert %s to %s: bool, complex, f4 and f8 elements can only be moved", from,
            to);
    }
    if (conversion->dequantise && !axm_dtype_is_integer(conversion->from)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a scale needs an integer type on one side, not %s and %s; cast to one to "
                        "quantise, or give std to divide",
                        from, to);
    }
    if (conversion->quantise && axm_dtype_is_integer(conversion->from) && !conversion->normalise) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a scale between two integer types, %s and %s, needs mean or std; to "
                        "dequantise, cast to a floating type",
                        from, to);
    }
    return AXM_OK;
}

/* The axes that lists follow, in upper case, and whether the caller named them. */
typedef struct list_axes {
    char letters[AXM_MAX_AXES + 1];
    bool are_given;
} list_axes;

static axm_status read_axes(list_axes *along, const axm_plan_spec *spec, axm_error *error) {
    *along = (list_axes){"C", spec->along_axes != NULL};
    return along->are_given ? axm_axes_parse(along->letters, "along", spec->along_axes, error)
                            : AXM_OK;
}

/* A list of more than one number makes the parameters follow those axes. */
static axm_status check_list(axm_problem *problem, const list_axes *along, const char *name,
                             const void *values, size_t count, axm_error *error) {
    if (count > 0 && values == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "%s has a count, but no values", name);
    }
    if (count == 0 || (count == 1 && !along->are_given)) {
        return AXM_OK;
    }
    int64_t sets = 1;
    for (const char *axis = along->letters; *axis != '\0'; axis++) {
        const int64_t extent = axm_extents_get(&problem->extents, *axis);
        if (extent == AXM_UNKNOWN) {
            return AXM_FAIL(
                error, AXM_INVALID,
                "%s runs along %c, but the layouts have no such axis; name one with along", name,
                axm_is_letter(*axis) ? *axis : '?');
        }
        sets = axm_checked_multiply(sets, extent, &sets) ? sets : INT64_MAX;
    }
    if (count == 1) {
        return AXM_OK;
    }
    if ((uint64_t)sets != count) {
        const bool is_one = along->letters[1] == '\0';
        return AXM_FAIL(error, AXM_INVALID,
                        "%s has %zu numbers, but %s %s %s %" PRId64
                        "%s; give one number, or one for each coordinate",
                        name, count, is_one ? "axis" : "the axes", along->letters,
                        is_one ? "has extent" : "have", sets, is_one ? "" : " coordinates");
    }
    memcpy(problem->along, along->letters, sizeof problem->along);
    problem->parameter_count = sets;
    return AXM_OK;
}

int64_t axm_parameter_stride(const axm_problem *problem, char axis) {
    const char *found = strchr(problem->along, axis);
    int64_t stride = found != NULL && axm_extents_get(&problem->extents, axis) > 1 ? 1 : 0;
    while (stride != 0 && *++found != '\0') {
        stride *= axm_extents_get(&problem->extents, *found);
    }
    return stride;
}

typedef enum float_use { SUBTRACTED, DIVIDED_BY, INVERTED } float_use;

static axm_status check_floats(axm_problem *problem, const list_axes *along, const char *name,
                               axm_floats list, float_use use, axm_error *error) {
    AXM_TRY(check_list(problem, along, name, list.values, list.count, error));
    for (size_t i = 0; i < list.count; i++) {
        const float value = list.values[i];
        const float inverse = use == INVERTED && value != 0 ? 1.0F / value : 1.0F;
        if (!isfinite(value) || (use != SUBTRACTED && value == 0) || !isfinite(inverse)) {
            return AXM_FAIL(error, AXM_INVALID, "%s cannot be %g; give a finite number%s", name,
                            (double)value, use == SUBTRACTED ? "" : " that can be divided by");
        }
    }
    return AXM_OK;
}

static axm_status store_zero_point(axm_dtype dtype, int32_t value, void *element,
                                   axm_error *error) {
    if (value < -LARGEST_ZERO_POINT || value > LARGEST_ZERO_POINT) {
        return AXM_FAIL(error, AXM_LIMIT, "the zero point %" PRId32 " is past the limit of 2^24",
                        value);
    }
    const axm_integer whole = {value < 0, (uint64_t)axm_abs(value)};
    const axm_status status = axm_element_store_whole(dtype, whole, element, error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "the zero point is out of range: ");
    }
    return status;
}

axm_status axm_problem_init_conversion(axm_problem *problem, const axm_plan_spec *spec,
                                       axm_error *error) {
    axm_conversion *conversion = &problem->conversion;
    const axm_integers zero_point = spec->zero_point;
    conversion->from = problem->source.dtype;
    conversion->to = problem->target.dtype;
    problem->parameter_count = 1;
    list_axes along;
    AXM_TRY(read_axes(&along, spec, error));
    AXM_TRY(choose_steps(conversion, spec, error));
    AXM_TRY(check_floats(problem, &along, "mean", spec->mean, SUBTRACTED, error));
    AXM_TRY(check_floats(problem, &along, "std", spec->std, INVERTED, error));
    AXM_TRY(check_floats(problem, &along, "scale", spec->scale, DIVIDED_BY, error));
    AXM_TRY(
        check_list(problem, &along, "the zero point", zero_point.values, zero_point.count, error));

    const bool pads_with_it = conversion->quantise && zero_point.count == 1;
    for (size_t i = 0; i < zero_point.count; i++) {
        uint8_t unused[AXM_MAX_ELEMENT_SIZE];
        AXM_TRY(store_zero_point(conversion->quantise ? conversion->to : conversion->from,
                                 zero_point.values[i], pads_with_it ? problem->pad : unused,
                                 error));
    }
    if (spec->pad != NULL) {
        memcpy(problem->pad, spec->pad, axm_dtype_stride(conversion->to));
    }
    if (axm_dtype_is_packed(conversion->to)) {
        problem->pad[0] = (uint8_t)((problem->pad[0] & 0x0F) * 0x11);
    }
    return AXM_OK;
}

static float number_at(axm_floats list, size_t i, float absent) {
    return list.count == 0 ? absent : list.values[list.count == 1 ? 0 : i];
}

void axm_problem_parameters(const axm_problem *problem, const axm_plan_spec *spec,
                            float *parameters) {
    const axm_integers zero_point = spec->zero_point;
    for (size_t i = 0; i < (size_t)problem->parameter_count; i++) {
        float *set = parameters + i * AXM_PARAMETER_COUNT;
        set[AXM_ZERO_POINT] =
            zero_point.count == 0 ? 0 : (float)zero_point.values[zero_point.count == 1 ? 0 : i];
        set[AXM_SCALE] = number_at(spec->scale, i, 1);
        set[AXM_MEAN] = number_at(spec->mean, i, 0);
        set[AXM_INVERSE_STD] = 1.0F / number_at(spec->std, i, 1);
    }
}
