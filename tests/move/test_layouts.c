/* Known values. Each row of the first test is a mistake that a public converter has made. */
#include <axismap/plan.h>

#include "support/check.h"

static axm_plan *plan_for(const char *from, const char *to, axm_shape shape, const char *given) {
    axm_extents extents;
    assert_ok(axm_extents_parse(&extents, given, &error));
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = from,
                                .to = to,
                                .dtype = AXM_I64,
                                .shape = shape,
                                .extents = &extents};
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    return plan;
}

static void known_results(void **state) {
    (void)state;
    static const struct {
        const char *from;
        axm_shape shape;
        const char *given;
        int64_t first_value;
        const char *to;
        axm_shape target_shape;
        int64_t values[12];
    } rows[] = {
        {"HWCM", {4, {1, 2, 2, 2}}, "", 0, "(CM)1HW", {4, {4, 1, 1, 2}}, {0, 4, 1, 5, 2, 6, 3, 7}},
        {"O(CHW)", {2, {1, 6}}, "C=2 H=1", 0, "O(HWC)", {2, {1, 6}}, {0, 3, 1, 4, 2, 5}},
        {"(GI)OHW",
         {4, {4, 3, 1, 1}},
         "G=2",
         0,
         "(GO)IHW",
         {4, {6, 2, 1, 1}},
         {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11}},
        {"NCHW",
         {4, {1, 3, 1, 2}},
         "",
         1,
         "NCHW2c",
         {5, {1, 2, 1, 2, 2}},
         {1, 3, 2, 4, 5, 0, 6, 0}},
        {"NCHW", {4, {1, 3, 1, 2}}, "", 1, "NHW(C4c)", {4, {1, 1, 2, 4}}, {1, 3, 5, 0, 2, 4, 6, 0}},
        {"HW-C", {3, {1, 2, 3}}, "", 0, "CHW", {3, {3, 1, 2}}, {2, 5, 1, 4, 0, 3}},
        {"NHWC",
         {4, {1, 2, 2, 3}},
         "",
         1,
         "NHW(2h2wC)",
         {4, {1, 1, 1, 12}},
         {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}},
        {"NHWC",
         {4, {1, 2, 2, 3}},
         "",
         1,
         "N(C2h2w)HW",
         {4, {1, 12, 1, 1}},
         {1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12}},
        {"NHWC",
         {4, {1, 2, 4, 1}},
         "",
         0,
         "NHW(2h2wC)",
         {4, {1, 1, 2, 4}},
         {0, 1, 4, 5, 2, 3, 6, 7}},
        {"C", {1, {3}}, "", 1, "-C2c", {2, {2, 2}}, {3, 2, 1, 0}},
        {"C", {1, {6}}, "", 1, "2cC", {2, {2, 3}}, {1, 3, 5, 2, 4, 6}},
        {"", {0}, "", 7, "11", {2, {1, 1}}, {7}},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        int64_t source[12];
        int64_t target[12];
        for (int j = 0; j < 12; j++) {
            source[j] = rows[i].first_value + j;
            target[j] = -1;
        }
        axm_plan *plan = plan_for(rows[i].from, rows[i].to, rows[i].shape, rows[i].given);
        assert_true(axm_shape_equal(&axm_plan_target(plan)->shape, &rows[i].target_shape));
        assert_ok(axm_plan_run(plan, source, sizeof source, target, sizeof target, NULL, &error));
        assert_memory_equal(target, rows[i].values, axm_plan_target(plan)->buffer_size);
        axm_plan_destroy(plan);
    }
}

static void kinds_and_kernels(void **state) {
    (void)state;
    static const struct {
        const char *from;
        axm_shape shape;
        const char *given;
        const char *to;
        axm_plan_kind kind;
        bool affine;
    } rows[] = {
        {"NCHW", {4, {2, 3, 5, 7}}, "", "nchw", AXM_PLAN_IDENTITY, true},
        {"NCHW", {4, {2, 3, 5, 7}}, "", "N(CHW)1", AXM_PLAN_RESHAPE, true},
        {"NCHW", {4, {8, 1, 5, 7}}, "", "NHWC", AXM_PLAN_RESHAPE, true},
        {"NHWC", {4, {2, 3, 5, 16}}, "", "NHWC8c", AXM_PLAN_RESHAPE, true},
        {"NCHW", {4, {8, 3, 5, 7}}, "", "NHWC", AXM_PLAN_TRANSPOSE, true},
        {"HWCM", {4, {3, 3, 5, 2}}, "", "(CM)1HW", AXM_PLAN_TRANSPOSE, true},
        {"NCHW", {4, {1, 32, 5, 7}}, "", "NCHW8c", AXM_PLAN_REPACK, true},
        {"NHWC", {4, {1, 5, 7, 3}}, "", "NHW-C", AXM_PLAN_REPACK, true},
        {"NHWC", {4, {1, 5, 7, 3}}, "", "NHW(C4c)", AXM_PLAN_REPACK, true},
        {"nChw8c", {5, {1, 3, 25, 25, 8}}, "C=20", "nChw8c", AXM_PLAN_REPACK, true},
        {"nChw8c", {5, {1, 3, 25, 25, 8}}, "C=20", "NCHW", AXM_PLAN_REPACK, true},
        {"nChw8c", {5, {1, 3, 25, 25, 8}}, "C=20", "nChw16c", AXM_PLAN_REPACK, true},
        {"OIHW", {4, {20, 19, 3, 3}}, "", "OIhw4i16o4i", AXM_PLAN_REPACK, true},
        {"NCHW3c", {5, {1, 7, 5, 5, 3}}, "", "NCHW8c", AXM_PLAN_REPACK, false},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        char text[8192];
        axm_plan *plan = plan_for(rows[i].from, rows[i].to, rows[i].shape, rows[i].given);
        assert_string_equal(axm_plan_kind_name(axm_plan_get_kind(plan)),
                            axm_plan_kind_name(rows[i].kind));
        const size_t length = axm_plan_print(plan, text, sizeof text);
        assert_int_equal(length, strlen(text));
        assert_int_equal(axm_plan_print(plan, NULL, 0), length);
        assert_int_equal(strstr(text, "not affine") == NULL, rows[i].affine);
        axm_plan_destroy(plan);
    }
}

static void the_highest_rank(void **state) {
    (void)state;
    static int64_t source[1 << 16];
    static int64_t target[1 << 16];
    const axm_shape shape = {16, {2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}};
    for (int64_t i = 0; i < 1 << 16; i++) {
        source[i] = i;
    }
    axm_plan *plan = plan_for("ABCDEFGHIJKLMNOP", "PONMLKJIHGFEDCBA", shape, "");
    assert_ok(axm_plan_run(plan, source, sizeof source, target, sizeof target, NULL, &error));
    for (int64_t i = 0; i < 1 << 16; i++) {
        int64_t mirrored = 0;
        for (int bit = 0; bit < 16; bit++) {
            mirrored |= (i >> bit & 1) << (15 - bit);
        }
        assert_int_equal(target[i], mirrored);
    }
    axm_plan_destroy(plan);
}

/* Several small loops together make a row that is longer than the converter takes at once. */
static void conversion_with_many_short_loops(void **state) {
    (void)state;
    enum { A = 161, B = 5, C = 3, D = 4, E = 3, COUNT = A * B * C * D * E };
    static uint8_t source[COUNT];
    static float target[D][B][A][C][E];
    for (int i = 0; i < COUNT; i++) {
        source[i] = (uint8_t)(i % 251);
    }
    static const int means[C] = {1, 20, 300};
    for (axm_isa isa = AXM_ISA_BEST; isa <= AXM_ISA_PORTABLE; isa++) {
        const axm_plan_spec spec = {
            .size = sizeof spec,
            .from = "ABCDE",
            .to = "DBACE",
            .dtype = AXM_U8,
            .shape = {5, {A, B, C, D, E}},
            .cast = AXM_F32,
            .mean = {(const float[]){1, 20, 300}, isa == AXM_ISA_BEST ? 1 : C},
            .max_isa = isa};
        axm_plan *plan = NULL;
        assert_ok(axm_plan_create(&plan, &spec, &error));
        assert_ok(axm_plan_run(plan, source, sizeof source, target, sizeof target, NULL, &error));
        for (int i = 0; i < COUNT; i++) {
            const int c = i / (D * E) % C;
            assert_int_equal(
                (int)target[i / E % D][i / (C * D * E) % B][i / (B * C * D * E)][c][i % E],
                source[i] - means[spec.mean.count > 1 ? c : 0]);
        }
        axm_plan_destroy(plan);
    }
}

static void empty_tensors(void **state) {
    (void)state;
    axm_plan *plan = plan_for("NCHW", "NCHW8c", (axm_shape){4, {2, 0, 5, 7}}, "");
    assert_true(axm_shape_equal(&axm_plan_target(plan)->shape, &(axm_shape){5, {2, 0, 5, 7, 8}}));
    assert_ok(axm_plan_run(plan, NULL, 0, NULL, 0, NULL, &error));
    axm_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_results),    cmocka_unit_test(kinds_and_kernels),
        cmocka_unit_test(the_highest_rank), cmocka_unit_test(conversion_with_many_short_loops),
        cmocka_unit_test(empty_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
