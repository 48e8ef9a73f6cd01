/* Pitches, steps and swizzles. */
#include <axismap/plan.h>
#include <axismap/preset.h>

#include "support/check.h"

static axm_extents extents_of(const char *text) {
    axm_extents extents;
    assert_ok(axm_extents_parse(&extents, text, &error));
    return extents;
}

/* The result lasts until the next call. */
static const axm_layout *layout_of(const char *text, axm_dtype dtype) {
    static axm_layout layout;
    assert_ok(axm_layout_resolve(&layout, text, dtype, &error));
    return &layout;
}

static void has_one_spelling(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"h ( w c % 64 )", "H(WC%64)"},
        {"H(W%8)", "H(W%8)"},
        {"H(W%1)", "HW"},
        {"H(1%4)", "H(1%4)"},
        {"K(N2n @ 1 4n@2%32)", "K(N 2n@1 4n@2%32)"},
        {"K(N 4n@2 2n@1)", "K(N4n2n)"},
        {"C 2c@1 1 3c@2 W", "C 2c@1 1 3c@2 W"},
        {"HW ^ 3, 3, 3 ", "HW^3,3,3"},
        {"HW^0,4,3", "HW"},
        {"nvfp4:scales", "RC 32r@1 4r@32 4c"},
        {"Marlin:QWeight", "K(N 8n@1 4k@2 4n@16 2k@1 2n@8 2k@8)"},
        {"ncnn:mat", "C(HW%8)"},
    };
    char text[AXM_LAYOUT_TEXT_SIZE];
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        axm_layout_print(layout_of(cases[i][0], AXM_F16), text);
        assert_string_equal(text, cases[i][1]);
    }
    axm_layout_print(layout_of("ncnn:mat", AXM_C128), text);
    assert_string_equal(text, "C(HW)");
    axm_layout_print(layout_of("ascend:NC1HWC0", AXM_INT4), text);
    assert_string_equal(text, "NCHW64c");
}

static void errors_point_at_their_token(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"HW%4", "character 3 (\"%\"): a pitch stands last in the parentheses"},
        {"H(W%4C)", "character 4 (\"%\"): a pitch stands last"},
        {"H(%4)", "character 3 (\"%\"): a pitch stands last"},
        {"H(W%4%8)", "character 4 (\"%\"): a pitch stands last"},
        {"H(W%0)", "character 4 (\"%\"): a pitch is a number of 1 or more"},
        {"H(W%4", "character 2 (\"(\"): this parenthesis is never closed"},
        {"H(W%9223372036854775808)", "character 4 (\"%\"): this number is past the limit"},
        {"HW@2", "character 3 (\"@\"): a step stands after a block"},
        {"C8c@", "character 4 (\"@\"): a step is a number"},
        {"C8c@2", "character 4 (\"@\"): the steps of C do not tile it: this one must be 1,"},
        {"N 2n@1 4n@3", "character 10 (\"@\"): the steps of N do not tile it: this one must be 2,"},
        {"N 2n@1 4n@1", "character 10 (\"@\"): the steps of N do not tile"},
        {"N 2n@1 4n", "character 8 (\"4\"): another block of N has a step"},
        {"N2n@14n@2", "character 4 (\"@\"): put a space between a step and"},
        {"HW^3,3", "character 3 (\"^\"): a swizzle is three numbers"},
        {"H^3,3,3 W", "character 2 (\"^\"): a swizzle is three numbers"},
        {"HW^3,3,-3", "character 3 (\"^\"): a swizzle is three numbers"},
        {"HW^3,3,2", "character 3 (\"^\"): in ^b,m,s the bits that are read"},
        {"HW^3,30,30", "character 3 (\"^\"): in ^b,m,s the sum b+m+s is past the limit of 62"},
    };
    axm_layout layout;
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        assert_fails(axm_layout_parse(&layout, cases[i][0], &error), cases[i][1]);
    }
}

static void shapes_include_the_padding(void **state) {
    (void)state;
    axm_shape shape;
    axm_extents given = extents_of("C=3 H=5 W=5");
    assert_ok(axm_layout_partial_shape(layout_of("ncnn:mat", AXM_F32), &given, &shape, &error));
    assert_list(shape.extents, 3, 28);

    axm_extents found;
    given = extents_of("H=5 W=5");
    assert_ok(
        axm_layout_partial_extents(layout_of("ncnn:mat", AXM_F32), &shape, &given, &found, &error));
    assert_int_equal(axm_extents_get(&found, 'C'), 3);
    assert_ok(axm_layout_partial_shape(layout_of("ncnn:mat", AXM_F32), &given, &shape, &error));
    assert_list(shape.extents, AXM_UNKNOWN, 28);
    given = extents_of("H=4");
    assert_fails(
        axm_layout_partial_extents(layout_of("C(HW%4)", AXM_F32), &shape, &given, &found, &error),
        "does not tell the extent of W");
    given = extents_of("H=4 W=5");
    assert_fails(
        axm_layout_partial_extents(layout_of("C(HW%4)", AXM_F32), &shape, &given, &found, &error),
        "needs dimension 1 to be 20");

    given = extents_of("R=200 C=10");
    assert_ok(
        axm_layout_partial_shape(layout_of("nvfp4:scales", AXM_NO_DTYPE), &given, &shape, &error));
    assert_list(shape.extents, 2, 3, 32, 4, 4);
    assert_fails(
        axm_layout_partial_shape(layout_of("RC^3,3,3", AXM_NO_DTYPE), &given, &shape, &error),
        "character 3 (\"^\"): the swizzle would leave the tensor");
    given = extents_of("W=9223372036854775807");
    assert_fails(axm_layout_partial_shape(layout_of("(W%2)", AXM_NO_DTYPE), &given, &shape, &error),
                 "past the limit");
}

static void an_indexer_includes_the_swizzle(void **state) {
    (void)state;
    const axm_extents extents = extents_of("H=16 W=64");
    axm_indexer indexer;
    assert_ok(axm_layout_indexer(layout_of("HW^3,3,3", AXM_F16), &extents, "WH", &indexer, &error));
    assert_int_equal(axm_indexer_offset(&indexer, 2, (const int64_t[]){16, 5}), 376);
}

static void every_listed_preset_resolves(void **state) {
    (void)state;
    int with_steps = 0;
    for (size_t i = 0; axm_preset_at(i) != NULL; i++) {
        const axm_layout *layout = layout_of(axm_preset_at(i)->name, AXM_F16);
        with_steps += layout->factors[layout->factor_count - 1].step != 0 ? 1 : 0;
    }
    assert_true(with_steps >= 2);
}

static void an_odd_count_of_halves_ends_in_zero(void **state) {
    (void)state;
    const uint8_t source[] = {0x21, 0x43, 0x65, 0x87, 0xF9};
    uint8_t target[8];
    memset(target, 0xFF, sizeof target);
    axm_plan_spec spec = {.size = sizeof spec,
                          .from = "HW",
                          .to = "W(H%5)",
                          .dtype = AXM_UINT4,
                          .shape = {2, {3, 3}},
                          .pad = "\x0E"};
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    assert_int_equal(axm_plan_target(plan)->buffer_size, 8);
    assert_int_equal(axm_plan_target(plan)->layout.pitches[1], 5);
    assert_ok(axm_plan_run(plan, source, sizeof source, target, sizeof target, NULL, &error));
    assert_memory_equal(target, "\x41\xE7\x2E\x85\xEE\x63\xE9\x0E", 8);
    axm_plan_destroy(plan);

    spec.source_strides = (const int64_t[]){3, 1};
    assert_fails(axm_plan_create(&plan, &spec, &error), "takes no strides");
    axm_tensor tensor;
    assert_fails(axm_tensor_init(&tensor, AXM_UINT4, &spec.shape, NULL, target, 8, &error),
                 "uint4 is packed two to a byte");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(has_one_spelling),
        cmocka_unit_test(errors_point_at_their_token),
        cmocka_unit_test(shapes_include_the_padding),
        cmocka_unit_test(an_indexer_includes_the_swizzle),
        cmocka_unit_test(every_listed_preset_resolves),
        cmocka_unit_test(an_odd_count_of_halves_ends_in_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
