#include <axismap/dtype.h>

#include "support/check.h"

static void every_type_reads_its_own_name(void **state) {
    (void)state;
    for (axm_dtype each = AXM_BOOL; each <= AXM_F4E2M1; each++) {
        axm_dtype dtype = AXM_NO_DTYPE;
        assert_ok(axm_dtype_parse(&dtype, axm_dtype_name(each), &error));
        assert_int_equal(dtype, each);
    }
    assert_null(axm_dtype_name((axm_dtype)(AXM_F4E2M1 + 1)));
}

static void names_as_other_tools_spell_them(void **state) {
    (void)state;
    const char *const names[][2] = {
        {"uint8", "u8"},
        {"F32", "f32"},
        {"BF16", "bf16"},
        {"fp16", "f16"},
        {"FP32", "f32"},
        {"INT8", "i8"},
        {"I8", "i8"},
        {"U8", "u8"},
        {"half", "f16"},
        {"Double", "f64"},
        {"F8_E4M3", "f8e4m3"},
        {"FLOAT8E4M3FN", "f8e4m3"},
        {"F8_E8M0", "f8e8m0"},
        {"float8_e8m0fnu", "f8e8m0"},
        {"F8_E4M3FNUZ", "f8e4m3fnuz"},
        {"float8_e5m2fnuz", "f8e5m2fnuz"},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(names); i++) {
        axm_dtype dtype = AXM_NO_DTYPE;
        assert_ok(axm_dtype_parse(&dtype, names[i][0], &error));
        assert_string_equal(axm_dtype_name(dtype), names[i][1]);
    }
}

static void names_that_could_mean_two_types(void **state) {
    (void)state;
    const char *const names[][2] = {
        {"float", "f32 in C, but f64 in NumPy; use f32 or f64"},
        {"INT", "use i32 or i64"},
        {"i4", "count bits, not bytes, so for NumPy's \"i4\" use i32"},
        {"U4", "use u32"},
        {"F4", "use f32"},
        {"f8", "use f64, and for 8 bits f8e4m3"},
        {"float8_e4m3", "f4e2m1, which count bits"},
        {"f3", "unknown"},
        {"f322", "unknown"},
        {"", "unknown"},
        {"_", "unknown"},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(names); i++) {
        axm_dtype dtype = AXM_NO_DTYPE;
        assert_fails(axm_dtype_parse(&dtype, names[i][0], &error), names[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_reads_its_own_name),
        cmocka_unit_test(names_as_other_tools_spell_them),
        cmocka_unit_test(names_that_could_mean_two_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
