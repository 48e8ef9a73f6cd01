/* The scalar conversions, against values worked out from the formats' definitions. */
#include "layout/cast.h"

#include <math.h>

#include "layout/element.h"
#include "support/check.h"

/* The value of a finite 16-bit float that has `fraction_bits` bits of fraction. */
static double value_of(uint32_t code, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const int exponent = (int)(code >> fraction_bits);
    const double fraction = code & ((1U << fraction_bits) - 1);
    return exponent == 0 ? ldexp(fraction, 1 - bias - fraction_bits)
                         : ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
}

static uint64_t from_double(axm_dtype to, double value) {
    return axm_cast(AXM_F64, to, axm_f64_bits(value));
}

static void check_every_pattern(axm_dtype dtype, int fraction_bits) {
    const uint32_t infinity = 0x7FFFU >> fraction_bits << fraction_bits;
    for (uint32_t code = 0; code < infinity; code++) {
        const double value = value_of(code, fraction_bits);
        const double middle = (value + value_of(code + 1, fraction_bits)) / 2;
        assert_true(axm_cast(dtype, AXM_F64, code) == axm_f64_bits(value));
        assert_true(axm_cast(dtype, AXM_F64, code | 0x8000) == axm_f64_bits(-value));
        assert_int_equal(from_double(dtype, -value), code | 0x8000);
        assert_int_equal(from_double(dtype, middle), code + code % 2);
        assert_int_equal(axm_cast(AXM_F32, dtype, axm_f32_bits((float)middle)), code + code % 2);
        /* By way of a rounded f32, these two would land on the tie. */
        assert_int_equal(from_double(dtype, nextafter(middle, 0)), code);
        assert_int_equal(from_double(dtype, nextafter(middle, INFINITY)), code + 1);
    }
    for (uint32_t code = infinity + 1; code < 0x8000; code++) {
        const uint64_t wide = axm_cast(dtype, AXM_F32, code);
        assert_true(axm_f32_is_nan((uint32_t)wide));
        assert_int_equal(axm_cast(AXM_F32, dtype, wide), code | 1U << (fraction_bits - 1));
    }
    assert_int_equal(from_double(dtype, 1e300), infinity);
    assert_int_equal(from_double(dtype, 1e-300), 0);
    assert_int_equal(axm_cast(dtype, AXM_F32, infinity), AXM_F32_INFINITY);
}

static void every_f16_and_bf16(void **state) {
    (void)state;
    check_every_pattern(AXM_F16, 10);
    check_every_pattern(AXM_BF16, 7);
}

static void into_integers(void **state) {
    (void)state;
    static const struct {
        double value;
        axm_dtype to;
        int64_t expected;
    } rows[] = {
        {0.5, AXM_I8, 0},           {1.5, AXM_I8, 2},
        {2.5, AXM_I8, 2},           {-2.5, AXM_I8, -2},
        {-3.5, AXM_I8, -4},         {127.5, AXM_I8, 127},
        {-1e9, AXM_I8, -128},       {-1, AXM_U8, 0},
        {256, AXM_U8, 255},         {NAN, AXM_I32, 0},
        {INFINITY, AXM_U16, 65535}, {2147483647.5, AXM_I32, INT32_MAX},
        {1e19, AXM_I64, INT64_MAX}, {-INFINITY, AXM_I64, INT64_MIN},
        {1e20, AXM_U64, -1},        {4294967294.5, AXM_U32, 4294967294},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        assert_true(from_double(rows[i].to, rows[i].value) == (uint64_t)rows[i].expected);
    }
    assert_true(axm_cast(AXM_U64, AXM_I64, UINT64_MAX) == INT64_MAX);
    assert_true(axm_cast(AXM_I8, AXM_U64, 0x80) == 0);
    assert_true(axm_cast(AXM_I16, AXM_I64, 0x8000) == (uint64_t)INT16_MIN);
    assert_true(axm_cast(AXM_I64, AXM_U64, INT64_MAX) == INT64_MAX);
}

static void large_integers_round_once(void **state) {
    (void)state;
    const uint64_t big = UINT64_C(1) << 62;
    assert_int_equal(axm_cast(AXM_I64, AXM_F32, big + (big >> 24)), 0x5E800000);
    assert_int_equal(axm_cast(AXM_I64, AXM_F32, big + (big >> 24) + 1), 0x5E800001);
    assert_int_equal(axm_cast(AXM_I64, AXM_BF16, big + (big >> 8) + 1), 0x5E81);
    assert_int_equal(axm_cast(AXM_I32, AXM_BF16, (1 << 30) + (1 << 22) + 1), 0x4E81);
}

static void steps(void **state) {
    (void)state;
    const float numbers[] = {
        [AXM_ZERO_POINT] = 3, [AXM_SCALE] = 2, [AXM_MEAN] = 10, [AXM_INVERSE_STD] = 0.25F};
    const axm_conversion quantise = {AXM_F32, AXM_U8, .quantise = true};
    /* Adding the odd zero point before rounding would give 6. */
    assert_int_equal(axm_convert_bits(&quantise, numbers, axm_f32_bits(5)), 5);
    assert_int_equal(axm_convert_bits(&quantise, numbers, axm_f32_bits(NAN)), 3);
    assert_int_equal(axm_convert_bits(&quantise, numbers, axm_f32_bits(-100)), 0);
    const axm_conversion both = {AXM_I8, AXM_F32, .dequantise = true, .normalise = true};
    assert_int_equal(axm_convert_bits(&both, numbers, 0xFB), axm_f32_bits(-6.5F));
    const axm_conversion normalise = {AXM_F32, AXM_F32, .normalise = true};
    assert_int_equal(axm_convert_bits(&normalise, numbers, 0xFF800123), AXM_F32_QUIET_NAN);
}

static void values_that_users_give(void **state) {
    (void)state;
    uint8_t element[AXM_MAX_ELEMENT_SIZE];
    for (axm_dtype dtype = AXM_F8E4M3; dtype <= AXM_F8E5M2FNUZ; dtype++) {
        const uint8_t nans[] = {0x7F, 0x7F, 0xFF, 0x80, 0x80};
        for (int code = 0; code < 256; code++) {
            const double value = axm_element_to_double(dtype, &(uint8_t){(uint8_t)code}, 0);
            assert_ok(axm_element_from_double(dtype, value, element, &error));
            assert_int_equal(element[0], isnan(value) ? nans[dtype - AXM_F8E4M3] : code);
        }
    }
    assert_true(axm_element_to_double(AXM_F8E4M3, "\x7E", 0) == 448);
    assert_true(axm_element_to_double(AXM_F8E4M3, "\x81", 0) == -1.0 / 512);
    assert_true(axm_element_to_double(AXM_F8E5M2, "\x7B", 0) == 57344);
    assert_true(axm_element_to_double(AXM_F8E5M2, "\xFC", 0) == -INFINITY);
    assert_true(axm_element_to_double(AXM_F8E8M0, "\x7C", 0) == 0.125);
    assert_true(axm_element_to_double(AXM_F8E4M3FNUZ, "\xFF", 0) == -240);
    assert_true(axm_element_to_double(AXM_F8E5M2FNUZ, "\x01", 0) == 1.0 / (1 << 17));
    assert_ok(axm_element_from_double(AXM_F8E4M3FNUZ, -0.0, element, &error));
    assert_int_equal(element[0], 0);
    assert_fails(axm_element_from_double(AXM_F8E4M3FNUZ, -248, element, &error), "cannot hold");
    assert_fails(axm_element_from_double(AXM_F8E8M0, -1, element, &error), "cannot hold -1");
    assert_ok(axm_element_from_double(AXM_C64, -1.5, element, &error));
    assert_true(axm_element_equal(AXM_C64, element, (const float[]){-1.5F, 0}));
    assert_false(axm_element_equal(AXM_C64, element, (const float[]){-1.5F, 1}));
    assert_ok(axm_element_from_integer(AXM_I64, true, UINT64_C(1) << 63, element, &error));
    assert_list(element, INT64_MIN);

    assert_fails(axm_element_from_double(AXM_U8, 256, element, &error), "u8 cannot hold 256");
    assert_fails(axm_element_from_double(AXM_I32, 1.5, element, &error), "cannot hold 1.5");
    assert_fails(axm_element_from_double(AXM_I32, NAN, element, &error), "cannot hold");
    assert_fails(axm_element_from_double(AXM_F16, 1e5, element, &error), "cannot hold");
    assert_fails(axm_element_from_double(AXM_F8E4M3, INFINITY, element, &error), "cannot hold");
    assert_fails(axm_element_from_integer(AXM_BOOL, false, 2, element, &error), "cannot hold 2");
    assert_fails(axm_element_from_integer(AXM_U64, true, 1, element, &error), "cannot hold -1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_f16_and_bf16),        cmocka_unit_test(into_integers),
        cmocka_unit_test(large_integers_round_once), cmocka_unit_test(steps),
        cmocka_unit_test(values_that_users_give),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
