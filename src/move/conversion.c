/* Checks a spec's cast and arithmetic, its *conversion*, and lays out the numbers for kernels. */
#include <inttypes.h>
#include <math.h>

#include "layout/extents.h"
#include "move/problem.h"
#include "support/arithmetic.h"
#include "support/text.h"

/* A zero point is kept in an f32, which holds every integer up to here. */
#define LARGEST_ZERO_POINT (1 << 24)

static bool normalises(const axm_plan_spec *spec) {
    return (spec->mean.count | spec->std.count | spec->mean_f64.count | spec->std_f64.count) != 0;
}

axm_dtype axm_spec_target_dtype(const axm_plan_spec *spec) {
    if (spec->cast != AXM_NO_DTYPE) {
        return spec->cast;
    }
    const bool has_fractions =
        axm_dtype_is_integer(spec->dtype) && normalises(spec) && spec->zero_point.count == 0;
    return has_fractions ? AXM_F32 : spec->dtype;
}

/* A scale alone on wide integers stays in f32, which is how ONNX and the runtimes define it. */
static bool needs_f64(axm_dtype dtype, bool normalise) {
    return dtype == AXM_F64 || (normalise && dtype >= AXM_I32 && dtype <= AXM_U64);
}

static axm_status choose_steps(axm_conversion *conversion, const axm_plan_spec *spec,
                               axm_error *error) {
    const char *from = axm_dtype_name(conversion->from);
    const char *to = axm_dtype_name(conversion->to);
    const bool scales = spec->scale.count > 0;
    conversion->normalise = normalises(spec);
    conversion->quantise = scales && axm_dtype_is_integer(conversion->to);
    conversion->dequantise = scales && !conversion->quantise;
    conversion->in_f64 = axm_conversion_has_steps(conversion) &&
                         (needs_f64(conversion->from, conversion->normalise) ||
                          needs_f64(conversion->to, conversion->normalise));

    if (scales && spec->cast == AXM_NO_DTYPE && conversion->to != conversion->from) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "with mean or std, a scale may dequantise %s first or quantise into it last; "
            "give the cast: f32 for the first, or %s",
            from, from);
    }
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

/* A list of the spec, which may be given in either precision. */
typedef enum list_kind { MEAN, STD, SCALE } list_kind;

static const axm_floats *floats_of(const axm_plan_spec *spec, list_kind kind) {
    return kind == MEAN ? &spec->mean : kind == STD ? &spec->std : &spec->scale;
}

static const axm_doubles *doubles_of(const axm_plan_spec *spec, list_kind kind) {
    static const axm_doubles none = {0};
    return kind == MEAN ? &spec->mean_f64 : kind == STD ? &spec->std_f64 : &none;
}

/* One number serves every coordinate, and an absent one changes nothing. */
static double number_at(const axm_plan_spec *spec, list_kind kind, size_t i) {
    const axm_floats *floats = floats_of(spec, kind);
    const axm_doubles *doubles = doubles_of(spec, kind);
    if (doubles->count > 0) {
        return doubles->values[doubles->count == 1 ? 0 : i];
    }
    const float absent = kind == MEAN ? 0 : 1;
    return (double)(floats->count == 0 ? absent : floats->values[floats->count == 1 ? 0 : i]);
}

static axm_status check_numbers(axm_problem *problem, const list_axes *along,
                                const axm_plan_spec *spec, list_kind kind, axm_error *error) {
    const char *name = kind == MEAN ? "mean" : kind == STD ? "std" : "scale";
    const axm_floats *floats = floats_of(spec, kind);
    const axm_doubles *doubles = doubles_of(spec, kind);
    const size_t count = floats->count + doubles->count;
    if (floats->count > 0 && doubles->count > 0) {
        return AXM_FAIL(error, AXM_INVALID, "give either %s or %s_f64", name, name);
    }
    AXM_TRY(check_list(problem, along, name,
                       doubles->count > 0 ? (const void *)doubles->values : floats->values, count,
                       error));
    const bool in_f64 = problem->conversion.in_f64;
    const bool divides = kind == STD || (kind == SCALE && problem->conversion.quantise);
    for (size_t i = 0; i < count; i++) {
        const double given = number_at(spec, kind, i);
        const double value = in_f64 ? given : (double)(float)given;
        if (!isfinite(value) || (divides && value == 0) ||
            (kind == STD && !in_f64 && !isfinite(1.0F / (float)value))) {
            return AXM_FAIL(error, AXM_INVALID, "%s cannot be %g; give a finite number%s%s", name,
                            given,
                            isfinite(given) && !isfinite(value) ? " in the range of float32" : "",
                            divides ? " that can be divided by" : "");
        }
    }
    return AXM_OK;
}

/* Whether some padding lies at a coordinate of the lists' axes, and so has a zero point. */
static bool pads_within_lists(const axm_problem *problem) {
    const axm_layout *layout = &problem->target.layout;
    uint64_t count = 1;
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (strchr(problem->along, factor->axis) != NULL) {
            count *= (uint64_t)axm_factor_extent(layout, factor, &problem->extents);
        } else if (factor->block == 0 && factor->axis != AXM_UNIT_AXIS) {
            count *= (uint64_t)axm_extents_get(&problem->extents, factor->axis);
        }
    }
    return count != (uint64_t)problem->target_count;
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
    for (list_kind kind = MEAN; kind <= SCALE; kind++) {
        AXM_TRY(check_numbers(problem, &along, spec, kind, error));
    }
    AXM_TRY(
        check_list(problem, &along, "the zero point", zero_point.values, zero_point.count, error));

    uint8_t zero[AXM_MAX_ELEMENT_SIZE] = {0};
    bool differ = false;
    for (size_t i = 0; i < zero_point.count; i++) {
        AXM_TRY(store_zero_point(conversion->quantise ? conversion->to : conversion->from,
                                 zero_point.values[i], zero, error));
        differ |= zero_point.values[i] != zero_point.values[0];
    }
    if (spec->pad != NULL) {
        memcpy(problem->pad, spec->pad, axm_dtype_stride(conversion->to));
    } else if (conversion->quantise && !differ) {
        memcpy(problem->pad, zero, sizeof zero);
    } else if (conversion->quantise && pads_within_lists(problem)) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "the zero points differ along %s, so no one value pads \"%s\" with zeros; give the pad",
            problem->along, axm_layout_quote(&problem->target.layout).text);
    }
    if (axm_dtype_is_packed(conversion->to)) {
        problem->pad[0] = (uint8_t)((problem->pad[0] & 0x0F) * 0x11);
    }
    return AXM_OK;
}

void axm_problem_parameters(const axm_problem *problem, const axm_plan_spec *spec,
                            float *parameters) {
    const axm_integers zero_point = spec->zero_point;
    const bool in_f64 = problem->conversion.in_f64;
    for (size_t i = 0; i < (size_t)problem->parameter_count; i++) {
        float *set = parameters + i * AXM_PARAMETER_COUNT;
        set[AXM_ZERO_POINT] =
            zero_point.count == 0 ? 0 : (float)zero_point.values[zero_point.count == 1 ? 0 : i];
        set[AXM_SCALE] = (float)number_at(spec, SCALE, i);
        /* In f64, the mean's bits hold the set's place in `statistics`, which has both numbers. */
        set[AXM_MEAN] = in_f64 ? axm_f32_value((uint32_t)i) : (float)number_at(spec, MEAN, i);
        set[AXM_INVERSE_STD] = in_f64 ? 0 : 1.0F / (float)number_at(spec, STD, i);
    }
}

size_t axm_statistics_size(const axm_problem *problem) {
    return problem->conversion.in_f64 ? (size_t)problem->parameter_count * 2 * sizeof(double) : 0;
}

void axm_problem_keep_statistics(axm_problem *problem, const axm_plan_spec *spec,
                                 double *statistics) {
    for (size_t i = 0; problem->conversion.in_f64 && i < (size_t)problem->parameter_count; i++) {
        statistics[2 * i] = number_at(spec, MEAN, i);
        statistics[2 * i + 1] = number_at(spec, STD, i);
    }
    problem->conversion.statistics = statistics;
}
