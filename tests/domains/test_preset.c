#include <axismap/preset.h>

#include "support/check.h"

static void assert_resolves(const char *name, axm_dtype dtype, const char *notation) {
    axm_layout layout;
    char text[AXM_LAYOUT_TEXT_SIZE];
    assert_ok(axm_layout_resolve(&layout, name, dtype, &error));
    assert_string_equal(axm_layout_print(&layout, text), notation);
}

static void assert_refused(const char *name, axm_dtype dtype, const char *words) {
    axm_layout layout;
    assert_fails(axm_layout_resolve(&layout, name, dtype, &error), words);
    assert_int_not_equal(axm_layout_resolve(&layout, name, dtype, NULL), AXM_OK);
}

static void every_preset_resolves_to_its_own_row(void **state) {
    (void)state;
    size_t count = 0;
    for (const axm_preset *preset; (preset = axm_preset_at(count)) != NULL; count++) {
        axm_layout layout;
        assert_ok(axm_layout_resolve(&layout, preset->name, AXM_F16, &error));
        assert_int_equal(strchr(preset->layout, '?') != NULL, preset->block_bytes != 0);
        if (preset->block_bytes == 0) {
            assert_resolves(preset->name, AXM_NO_DTYPE, preset->layout);
        }
        for (size_t i = 0; i < count; i++) {
            assert_string_not_equal(axm_preset_at(i)->name, preset->name);
        }
    }
    assert_true(count > 0);
    assert_null(axm_preset_at(SIZE_MAX));
}

static void presets_of_one_kind_name_the_same_axes(void **state) {
    (void)state;
    for (size_t i = 0; axm_preset_at(i) != NULL; i++) {
        for (size_t j = 0; j < i; j++) {
            const char *names[] = {axm_preset_at(i)->name, axm_preset_at(j)->name};
            char letters[2][AXM_MAX_AXES + 1];
            for (int side = 0; side < 2; side++) {
                axm_layout layout;
                assert_ok(axm_layout_resolve(&layout, names[side], AXM_F16, &error));
                axm_layout_axes(&layout, letters[side]);
            }
            /* Scales come by groups of weights, or by blocks of a matrix. */
            const char *kind = strchr(names[0], ':');
            if (strcmp(kind, strchr(names[1], ':')) == 0 && strcmp(kind, ":scales") != 0) {
                assert_int_equal(strspn(letters[0], letters[1]), strlen(letters[1]));
                assert_int_equal(strlen(letters[0]), strlen(letters[1]));
            }
        }
    }
}

static void blocks_in_bytes_follow_the_element_type(void **state) {
    (void)state;
    assert_resolves("tensorrt:DLA_LINEAR", AXM_I8, "NCH(W64w)");
    assert_resolves("tensorrt:DLA_LINEAR", AXM_F16, "NCH(W32w)");
    assert_resolves("ascend:NC1HWC0", AXM_F16, "NCHW16c");
    assert_resolves("ascend:FRACTAL_Z", AXM_I8, "(IHW)O16o32i");
    assert_resolves("rk3588:NC1HWC2", AXM_I8, "NCHW16c");
    assert_resolves("rk356x:NC1HWC2", AXM_F16, "NCHW4c");
    assert_resolves("rk3562:NC1HWC2", AXM_F16, "NCHW8c");
    assert_refused("ascend:NC1HWC0", AXM_F32,
                   "\"NCHW8c\" for blocks of 32 bytes, or ascend:NC1HWC0_16");
    assert_refused("gptq:qweight", AXM_I32, "holds uint4, not i32");
    assert_resolves("ascend:NC1HWC0_16", AXM_F32, "NCHW16c");
    assert_resolves("tensorrt:CHW32", AXM_F16, "NCHW32c");
    assert_refused("ascend:NC1HWC0", AXM_NO_DTYPE, "give the element type");
    assert_refused("rk356x:NC1HWC2", AXM_F64, "cannot hold two f64 elements");
    assert_refused("rk356x:NC1HWC2", AXM_C128, "cannot hold two c128 elements");
}

static void names_and_notation_are_read_as_typed(void **state) {
    (void)state;
    assert_resolves(" TensorRT:chw4 ", AXM_NO_DTYPE, "NCHW4c");
    assert_resolves("nChw8c", AXM_NO_DTYPE, "NCHW8c");
    assert_resolves("", AXM_NO_DTYPE, "");
}

static void a_bare_vendor_name_suggests_its_presets(void **state) {
    (void)state;
    assert_refused("NC4HW4", AXM_F32, "one of the presets mnn:NC4HW4, mnn3:NC4HW4");
    assert_refused("nc4hw4", AXM_F32, "mnn:NC4HW4");
    assert_refused("CHW32", AXM_F32, "use the preset tensorrt:CHW32");
    assert_refused("kCHW32", AXM_F32, "tensorrt:CHW32");
    assert_refused("NC1HWC2", AXM_F32, "one of the presets rk3588:NC1HWC2, rk356x:NC1HWC2");
    assert_refused("channels_last", AXM_F32, "torch:channels_last");

    axm_layout layout;
    axm_error syntax = {""};
    assert_int_not_equal(axm_layout_parse(&layout, "NCHW5", &syntax), AXM_OK);
    assert_refused("NCHW5", AXM_F32, syntax.message);
}

static void an_unknown_preset_lists_what_is_near(void **state) {
    (void)state;
    assert_refused("keras:linear", AXM_F32,
                   "unknown preset \"keras:linear\"; use one of keras:conv,");
    assert_refused("keras:", AXM_F32, "keras:dense");
    assert_refused("keras:con", AXM_F32, "unknown preset");
    assert_refused("keras:dense2", AXM_F32, "unknown preset");
    assert_refused("ker:conv", AXM_F32, "unknown preset");
    assert_refused("pytorch:conv", AXM_F32, "torch:conv, onnx:conv");
    assert_refused("tnn:pack4", AXM_F32, "one of torch, onnx, coreml");
    assert_refused(":", AXM_F32, "ethos-u");

    char long_name[2000] = "";
    memset(long_name, ':', sizeof long_name - 1);
    assert_refused(long_name, AXM_F32, "ethos-u");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_preset_resolves_to_its_own_row),
        cmocka_unit_test(presets_of_one_kind_name_the_same_axes),
        cmocka_unit_test(blocks_in_bytes_follow_the_element_type),
        cmocka_unit_test(names_and_notation_are_read_as_typed),
        cmocka_unit_test(a_bare_vendor_name_suggests_its_presets),
        cmocka_unit_test(an_unknown_preset_lists_what_is_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
