#include "tools/compare/tolerance.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

#include "layout/cast.h"
#include "layout/extents.h"
#include "support/arithmetic.h"

/* A quantiser divides in f32, so a value next to a tie may fall on its other side. */
#define QUANTISER_ERROR (2 * FLT_EPSILON)

static axm_status check_list(axm_tolerance *tolerance, const char *along_axes, const char *name,
                             const void *values, size_t count, axm_error *error) {
    if (count > 0 && values == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the %s has a count, but no values", name);
    }
    if (count == 0 || (count == 1 && along_axes == NULL)) {
        return AXM_OK;
    }
    char *along = tolerance->along;
    AXM_TRY(axm_axes_parse(along, "along", along_axes != NULL ? along_axes : "C", error));
    int64_t wanted = 1;
    for (const char *axis = along; *axis != '\0'; axis++) {
        if (strchr(tolerance->axes->letters, *axis) == NULL) {
            return AXM_FAIL(error, AXM_INVALID,
                            "the %s runs along %c, but there is no such axis; name one with along",
                            name, *axis);
        }
        if (!axm_checked_multiply(wanted, axm_extents_get(&tolerance->axes->by_letter, *axis),
                                  &wanted)) {
            wanted = 0; /* only an empty tensor's extents can overflow */
        }
    }
    if (count > 1 && (uint64_t)wanted != count) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the %s has %zu numbers, but axis %s has extent %" PRId64
                        "; give one number, or one for each coordinate",
                        name, count, along, wanted);
    }
    return AXM_OK;
}

axm_status axm_tolerance_init(axm_tolerance *tolerance, const axm_compare_spec *spec,
                              const axm_axes *axes, axm_dtype b_dtype, axm_error *error) {
    const axm_floats scale = spec->scale;
    const axm_integers zero_point = spec->zero_point;
    *tolerance = (axm_tolerance){spec->atol, spec->rtol, .axes = axes, .scale = scale,
                                 .zero_point = zero_point};
    if (spec->rounding) {
        tolerance->rounded_types[0] = spec->a->dtype;
        tolerance->rounded_types[1] = scale.count == 0 ? b_dtype : AXM_NO_DTYPE;
    }
    if (!(spec->atol >= 0 && spec->rtol >= 0)) {
        return AXM_FAIL(error, AXM_INVALID, "atol and rtol must be 0 or more, not %g and %g",
                        spec->atol, spec->rtol);
    }
    if (zero_point.count > 0 && scale.count == 0) {
        return AXM_FAIL(error, AXM_INVALID, "a zero point needs a scale");
    }
    if (scale.count > 0 && !axm_dtype_is_integer(b_dtype)) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "a scale describes the second tensor, which must hold integers, not %s",
                        axm_dtype_name(b_dtype));
    }
    AXM_TRY(check_list(tolerance, spec->along_axes, "scale", scale.values, scale.count, error));
    for (size_t i = 0; i < scale.count; i++) {
        if (!isfinite(scale.values[i])) {
            return AXM_FAIL(error, AXM_INVALID, "the scale cannot be %g; give a finite number",
                            (double)scale.values[i]);
        }
    }
    return check_list(tolerance, spec->along_axes, "zero point", zero_point.values,
                      zero_point.count, error);
}

static size_t list_index(const axm_tolerance *tolerance, int64_t position, size_t count) {
    const axm_axes *axes = tolerance->axes;
    int64_t index = 0;
    for (const char *letter = tolerance->along; count > 1 && *letter != '\0'; letter++) {
        const int axis = (int)(strchr(axes->letters, *letter) - axes->letters);
        index = index * axes->extents[axis] + axm_coordinate(axes, axis, position);
    }
    return (size_t)index;
}

static double scale_at(const axm_tolerance *tolerance, int64_t position) {
    return tolerance->scale.values[list_index(tolerance, position, tolerance->scale.count)];
}

static double zero_point_at(const axm_tolerance *tolerance, int64_t position) {
    const axm_integers list = tolerance->zero_point;
    return list.count == 0 ? 0 : list.values[list_index(tolerance, position, list.count)];
}

axm_number axm_dequantise(const axm_tolerance *tolerance, int64_t position, axm_number stored) {
    if (tolerance->scale.count == 0) {
        return stored;
    }
    const double steps = stored.real + stored.rest - zero_point_at(tolerance, position);
    return (axm_number){steps * scale_at(tolerance, position), 0, 0};
}

/* How far rounding into a type can move a number of this size. */
static double half_spacing(axm_dtype dtype, double size) {
    static const struct {
        double relative; /* at a power of two */
        double least;    /* among the subnormals */
    } halves[] = {
        [AXM_F16] = {0x1p-11, 0x1p-25},       [AXM_BF16] = {0x1p-8, 0x1p-134},
        [AXM_F32] = {0x1p-24, 0x1p-150},      [AXM_C64] = {0x1p-23, 0x1p-149},
        [AXM_F8E4M3] = {0x1p-4, 0x1p-10},     [AXM_F8E5M2] = {0x1p-3, 0x1p-17},
        [AXM_F8E4M3FNUZ] = {0x1p-4, 0x1p-11}, [AXM_F8E5M2FNUZ] = {0x1p-3, 0x1p-18},
        [AXM_F8E8M0] = {0x1p-1, 0x1p-127},
    };
    if (axm_dtype_is_integer(dtype)) {
        return 0.5;
    }
    if ((size_t)dtype >= AXM_COUNT_OF(halves)) {
        return 0;
    }
    const double power_of_two = axm_f64_value(axm_f64_bits(size) >> 52 << 52);
    const double half = power_of_two * halves[dtype].relative;
    return half > halves[dtype].least ? half : halves[dtype].least;
}

/* The largest error that is allowed of a golden value whose modulus is `size`. */
static double allowance_of(const axm_tolerance *tolerance, int64_t position, double size) {
    double allowance = tolerance->absolute + tolerance->relative * size;
    if (tolerance->rounded_types[0] != AXM_NO_DTYPE) {
        const double a = half_spacing(tolerance->rounded_types[0], size);
        const double b = half_spacing(tolerance->rounded_types[1], size);
        /* An f64 may have been rounded twice, by way of f32. */
        allowance += (a > b ? a : b) * (1 + 0x1p-12);
    }
    if (tolerance->scale.count > 0) {
        allowance += fabs(scale_at(tolerance, position)) / 2 + QUANTISER_ERROR * size;
    }
    return allowance;
}

bool axm_numbers_match(const axm_tolerance *tolerance, int64_t position, axm_number golden,
                       axm_number stored) {
    const double distance = axm_distance(golden, axm_dequantise(tolerance, position, stored));
    const double size = axm_modulus(golden.real, golden.imaginary);
    return distance == 0 ||
           (distance < INFINITY && distance <= allowance_of(tolerance, position, size));
}

axm_value_bounds axm_matching_values(const axm_tolerance *tolerance, int64_t position,
                                     axm_number golden) {
    const double size = axm_modulus(golden.real, golden.imaginary);
    double centre = golden.real;
    double radius = isfinite(size) ? allowance_of(tolerance, position, size) : 0;
    if (tolerance->scale.count > 0 && scale_at(tolerance, position) == 0) {
        /* Every integer stands for 0, so all match or none does. */
        return (axm_value_bounds){fabs(centre) <= radius ? -INFINITY : INFINITY, INFINITY};
    }
    if (tolerance->scale.count > 0) {
        centre = centre / scale_at(tolerance, position) + zero_point_at(tolerance, position);
        radius /= fabs(scale_at(tolerance, position));
    }
    return (axm_value_bounds){centre - radius, centre + radius};
}

int64_t axm_count_mismatches(const axm_tolerance *tolerance, const axm_elements *golden,
                             const axm_elements *stored, int64_t limit) {
    const bool is_scaled = tolerance->scale.count > 0;
    int64_t mismatches = 0;
    for (int64_t start = 0; start < golden->count && mismatches <= limit; start += AXM_RUN_LENGTH) {
        const size_t offset = (size_t)start * golden->element_size;
        const size_t size =
            (size_t)axm_min(AXM_RUN_LENGTH, golden->count - start) * golden->element_size;
        if (!is_scaled && golden->dtype == stored->dtype &&
            memcmp(golden->bytes + offset, stored->bytes + offset, size) == 0) {
            continue;
        }
        double a[AXM_RUN_LENGTH];
        double b[AXM_RUN_LENGTH];
        const int count = axm_read_reals(golden, start, a);
        axm_read_reals(stored, start, b);
        for (int i = 0; i < count; i++) {
            /* Most reals are settled without the whole rule. */
            const double distance = fabs(a[i] - b[i]);
            if ((is_scaled || !(distance < INFINITY) ||
                 distance > tolerance->absolute + tolerance->relative * fabs(a[i])) &&
                !axm_numbers_match(tolerance, start + i, axm_number_at(golden, start + i),
                                   axm_number_at(stored, start + i))) {
                mismatches++;
            }
        }
    }
    return mismatches;
}
