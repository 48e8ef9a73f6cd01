#include "layout/element.h"

#include <inttypes.h>
#include <math.h>

#include "layout/cast.h"
#include "layout/checks.h"
#include "layout/packed.h"
#include "support/arithmetic.h"
#include "support/error.h"

static bool is_complex(axm_dtype dtype) {
    return dtype == AXM_C64 || dtype == AXM_C128;
}

static axm_dtype real_part_type(axm_dtype dtype) {
    if (is_complex(dtype)) {
        return dtype == AXM_C64 ? AXM_F32 : AXM_F64;
    }
    return dtype;
}

/*
 * A float of 8 bits or fewer. Past its largest finite code come infinity, if it has one, and NaN.
 * f4e2m1 has no NaN, so it borrows a code that its 4 bits cannot hold.
 */
typedef struct small_float_format {
    unsigned sign_bit; /* 0 for the one type that has neither a sign nor a zero */
    int mantissa_bits;
    int bias;
    unsigned largest;
    unsigned nan;
    bool has_infinity;
} small_float_format;

/* NULL for any other type. */
static const small_float_format *small_float_format_of(axm_dtype dtype) {
    static const small_float_format formats[] = {
        [AXM_F8E4M3] = {0x80, 3, 7, 0x7E, 0x7F, false},
        [AXM_F8E5M2] = {0x80, 2, 15, 0x7B, 0x7F, true},
        [AXM_F8E8M0] = {0, 0, 127, 0xFE, 0xFF, false},
        [AXM_F8E4M3FNUZ] = {0x80, 3, 8, 0x7F, 0x80, false},
        [AXM_F8E5M2FNUZ] = {0x80, 2, 16, 0x7F, 0x80, false},
        [AXM_F4E2M1] = {0x08, 1, 1, 0x07, 0x10, false},
    };
    const bool is_small = (size_t)dtype < AXM_COUNT_OF(formats) && formats[dtype].largest != 0;
    return is_small ? &formats[dtype] : NULL;
}

/* What a code without its sign would be worth if every code were finite. */
static double small_float_magnitude(const small_float_format *format, unsigned code) {
    const unsigned one = 1U << format->mantissa_bits;
    const bool is_subnormal = code < one && format->sign_bit != 0;
    const int exponent = is_subnormal ? 1 : (int)(code / one);
    const int power = exponent - format->bias - format->mantissa_bits;
    return (code % one + (is_subnormal ? 0 : one)) * axm_f64_value((uint64_t)(1023 + power) << 52);
}

static double small_float_to_double(const small_float_format *format, unsigned bits) {
    const unsigned code = bits & ~format->sign_bit;
    const bool is_infinite = format->has_infinity && code == format->largest + 1;
    if (bits == format->nan || (code > format->largest && !is_infinite)) {
        return NAN;
    }
    const double magnitude = is_infinite ? INFINITY : small_float_magnitude(format, code);
    return code != bits ? -magnitude : magnitude;
}

double axm_element_to_double(axm_dtype dtype, const void *element, int part) {
    const unsigned char *bytes = element;
    if (part != 0 && !is_complex(dtype)) {
        return 0;
    }
    if (dtype == AXM_BOOL) {
        return bytes[0] != 0 ? 1 : 0;
    }
    const small_float_format *format = small_float_format_of(dtype);
    if (format != NULL) {
        return small_float_to_double(format, bytes[0]);
    }
    const axm_dtype real = real_part_type(dtype);
    const int width = axm_castable_width(real);
    const uint64_t bits = axm_load_bits(bytes + (part != 0 ? width / 8 : 0), width);
    return axm_f64_value(axm_cast(real, AXM_F64, bits));
}

bool axm_element_equal(axm_dtype dtype, const void *a, const void *b) {
    const bool same_bits = memcmp(a, b, axm_dtype_stride(dtype)) == 0;
    if (same_bits || axm_dtype_is_integer(dtype)) {
        return same_bits;
    }
    for (int part = 0; part < 2; part++) {
        const double x = axm_element_to_double(dtype, a, part);
        const double y = axm_element_to_double(dtype, b, part);
        if (x != y && !(isnan(x) && isnan(y))) {
            return false;
        }
    }
    return true;
}

/* Counts up through the codes to the nearest. What is out of range gives infinity or NaN. */
static unsigned small_float_from_double(const small_float_format *format, double value) {
    if (isnan(value) || (value < 0 && format->sign_bit == 0)) {
        return format->nan;
    }
    const double size = value < 0 ? -value : value;
    unsigned code = 0;
    for (; code <= format->largest; code++) {
        const double halfway =
            (small_float_magnitude(format, code) + small_float_magnitude(format, code + 1)) / 2;
        if (size < halfway || (size == halfway && code % 2 == 0)) {
            break;
        }
    }
    if (code > format->largest && !format->has_infinity) {
        return format->nan;
    }
    const unsigned bits = code | (axm_f64_bits(value) >> 63 != 0 ? format->sign_bit : 0);
    return bits != format->nan ? bits : 0; /* where -0.0's bits are the NaN */
}

axm_status axm_element_store_whole(axm_dtype dtype, axm_integer value, void *element,
                                   axm_error *error) {
    const axm_dtype storage = dtype == AXM_BOOL ? AXM_U8 : dtype;
    if (value.magnitude > axm_integer_limit(storage, value.negative) ||
        (dtype == AXM_BOOL && value.magnitude > 1)) {
        return AXM_FAIL(error, AXM_INVALID, "%s cannot hold %s%" PRIu64, axm_dtype_name(dtype),
                        value.negative ? "-" : "", value.magnitude);
    }
    axm_store_bits(element, axm_castable_width(storage), axm_integer_to_bits(storage, value));
    return AXM_OK;
}

axm_status axm_element_from_double(axm_dtype dtype, double value, void *element, axm_error *error) {
    AXM_TRY(axm_any_dtype_check(dtype, error));
    if (dtype == AXM_BOOL || axm_dtype_is_integer(dtype)) {
        const axm_integer whole = axm_integer_from_double(value);
        if (whole.magnitude == UINT64_MAX ||
            (double)whole.magnitude != (whole.negative ? -value : value)) {
            return AXM_FAIL(error, AXM_INVALID, "%s cannot hold %g", axm_dtype_name(dtype), value);
        }
        return axm_element_store_whole(dtype, whole, element, error);
    }
    const axm_dtype real = real_part_type(dtype);
    memset(element, 0, axm_dtype_stride(dtype));
    const small_float_format *format = small_float_format_of(dtype);
    if (format != NULL) {
        *(unsigned char *)element = (unsigned char)small_float_from_double(format, value);
    } else {
        axm_store_bits(element, axm_castable_width(real),
                       axm_cast_from_f64(real, axm_f64_bits(value)));
    }
    const double stored = axm_element_to_double(dtype, element, 0);
    if (!isfinite(stored) && (!isnan(value) || dtype == AXM_F4E2M1) && stored != value) {
        return AXM_FAIL(error, AXM_INVALID, "%s cannot hold %g", axm_dtype_name(dtype), value);
    }
    return AXM_OK;
}

axm_status axm_element_from_integer(axm_dtype dtype, bool negative, uint64_t magnitude,
                                    void *element, axm_error *error) {
    if (dtype == AXM_BOOL || axm_dtype_is_integer(dtype)) {
        return axm_element_store_whole(dtype, (axm_integer){negative, magnitude}, element, error);
    }
    const double size = (double)magnitude;
    return axm_element_from_double(dtype, negative ? -size : size, element, error);
}
