/* What a plan refuses, and where it lives. */
#include <axismap/plan.h>

#include <math.h>

#include "support/check.h"
#include "support/failing_allocator.h"
#include "support/guarded.h"

#define SPEC(...) (&(const axm_plan_spec){.size = sizeof(axm_plan_spec), __VA_ARGS__})
#define IMAGE .from = "HWC", .to = "CHW", .shape = {3, {2, 2, 3}}
#define FLOATS(...)                                                                                \
    { (const float[]){__VA_ARGS__}, AXM_COUNT_OF(((const float[]){__VA_ARGS__})) }
#define ZERO_POINT(value) .zero_point = {&(const int32_t){value}, 1}

static axm_status make_and_free(void *spec, axm_error *error) {
    axm_plan *plan = NULL;
    const axm_status status = axm_plan_create(&plan, spec, error);
    assert_int_equal(plan != NULL, status == AXM_OK);
    axm_plan_destroy(plan);
    return status;
}

#define assert_refused(words, ...)                                                                 \
    assert_fails(make_and_free((void *)SPEC(__VA_ARGS__), &error), words)

static void bad_layouts_and_strides(void **state) {
    (void)state;
    assert_refused("element type", IMAGE);
    assert_refused("either to or to_permutation", .from = "C", .dtype = AXM_U8);
    assert_refused("axis C", .from = "HWC", .to = "HW", .dtype = AXM_U8, .shape = {3, {2, 2, 3}});
    assert_refused("unknown", .from = "C", .to = "C", .dtype = AXM_U8, .shape = {1, {AXM_UNKNOWN}});
    assert_refused("limit of 16", .from = "C", .to = "C", .dtype = AXM_U8, .shape = {.rank = 17});
    assert_refused("limit", .from = "C", .to = "C", .dtype = AXM_U8, .shape = {1, {INT64_MAX}});
    assert_refused("before its buffer", IMAGE, .dtype = AXM_U8,
                   .source_strides = (const int64_t[]){6, 3, -1});
    assert_refused("overlaps itself", IMAGE, .dtype = AXM_U8,
                   .target_strides = (const int64_t[]){3, 2, 1});
    assert_refused("overlaps itself", IMAGE, .dtype = AXM_U8,
                   .target_strides = (const int64_t[]){0, 2, 1});
    assert_refused("overlaps itself", IMAGE, .dtype = AXM_F32,
                   .target_strides = (const int64_t[]){16, 8, 2});
}

static void bad_conversions(void **state) {
    (void)state;
    assert_refused("only be moved", IMAGE, .dtype = AXM_BOOL, .cast = AXM_F32);
    assert_refused("only be moved", IMAGE, .dtype = AXM_C64, .mean = FLOATS(1));
    assert_refused("two integer types", IMAGE, .dtype = AXM_U8, .cast = AXM_I8, .scale = FLOATS(2));
    assert_refused("an integer type on one side", IMAGE, .dtype = AXM_F32, .scale = FLOATS(2));
    assert_refused("needs a scale", IMAGE, .dtype = AXM_F32, .cast = AXM_I8, ZERO_POINT(1));
    assert_refused("i8 cannot hold 128", IMAGE, .dtype = AXM_F32, .cast = AXM_I8,
                   .scale = FLOATS(2), ZERO_POINT(128));
    assert_refused("mean has 2 numbers, but axis C has extent 3", IMAGE, .dtype = AXM_F32,
                   .mean = FLOATS(1, 2));
    assert_refused("no such axis", IMAGE, .dtype = AXM_F32, .mean = FLOATS(1, 2),
                   .along_axes = "x");
    assert_refused("std cannot be 0", IMAGE, .dtype = AXM_F32, .std = FLOATS(1, 0, 1));
    assert_refused("mean cannot be", IMAGE, .dtype = AXM_F32, .mean = FLOATS(INFINITY));
    assert_refused("no values", IMAGE, .dtype = AXM_F32, .mean = {NULL, 3});
}

static void specs_of_other_releases(void **state) {
    (void)state;
    struct {
        axm_plan_spec spec;
        uint64_t later_field;
    } later = {{.size = sizeof later, IMAGE, .dtype = AXM_U8}, 0};
    assert_ok(make_and_free(&later, &error));
    later.later_field = 1;
    assert_fails(make_and_free(&later, &error), "later release");
    later.spec.size = 0;
    assert_fails(make_and_free(&later, &error), "sizeof(axm_plan_spec)");
}

static void bad_buffers(void **state) {
    (void)state;
    uint8_t bytes[24] = {1, 2, 3};
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, SPEC(IMAGE, .dtype = AXM_U8), &error));
    assert_fails(axm_plan_run(plan, bytes, 11, bytes + 12, 12, NULL, &error),
                 "source buffer has 11 bytes, but the plan needs 12");
    assert_fails(axm_plan_run(plan, bytes, 12, NULL, 12, NULL, &error), "target buffer");
    assert_fails(axm_plan_run(plan, bytes, 12, bytes + 11, 12, NULL, &error), "overlap");
    assert_fails(axm_plan_run(plan, bytes + 11, 12, bytes, 12, NULL, &error), "overlap");
    assert_memory_equal(bytes, ((const uint8_t[24]){1, 2, 3}), 24);
    assert_ok(axm_plan_run(plan, bytes, 24, bytes + 12, 12, NULL, &error));
    axm_plan_destroy(plan);
}

static void lives_in_the_callers_memory_without_allocating(void **state) {
    (void)state;
    const axm_plan_spec *spec =
        SPEC(.from = "W-C", .to = "W(C4c)", .shape = {2, {2, 3}}, .dtype = AXM_U8, .cast = AXM_I8,
             .mean = FLOATS(10, 20, 30), .scale = FLOATS(2), ZERO_POINT(-5));
    size_t size = 0;
    assert_ok(axm_plan_size(spec, &size, &error));
    guarded_buffer memory = guarded_create(size, true);
    axm_plan *plan = NULL;
    assert_fails(axm_plan_init(&plan, memory.bytes, size - 1, spec, &error), "needs");

    const uint8_t bgr[] = {32, 24, 16, 255, 0, 10};
    int8_t target[8];
    allocator_watch(0);
    assert_ok(axm_plan_init(&plan, memory.bytes, size, spec, &error));
    assert_ok(axm_plan_run(plan, bgr, sizeof bgr, target, sizeof target, NULL, &error));
    assert_int_equal(allocator_stop().requests, 0);
    assert_memory_equal(target, ((const int8_t[]){-2, -3, -4, -5, -5, -15, 107, -5}), 8);
    guarded_destroy(&memory);
}

static void survives_a_failed_allocation(void **state) {
    (void)state;
    assert_int_equal(fail_each_allocation(make_and_free, (void *)SPEC(IMAGE, .dtype = AXM_U8)), 1);
}

static void the_tier_can_be_capped(void **state) {
    (void)state;
    char text[1024];
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan,
                              SPEC(.from = "HW", .to = "WH", .dtype = AXM_F32,
                                   .shape = {2, {64, 64}}, .max_isa = AXM_ISA_PORTABLE),
                              &error));
    axm_plan_print(plan, text, sizeof text);
    assert_non_null(strstr(text, "kernel: gather"));
    axm_plan_destroy(plan);
    assert_int_not_equal(axm_isa_select(AXM_ISA_SSSE3), AXM_ISA_AVX2);
    assert_int_not_equal(axm_isa_select(AXM_ISA_BEST), AXM_ISA_BEST);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_layouts_and_strides),
        cmocka_unit_test(bad_conversions),
        cmocka_unit_test(specs_of_other_releases),
        cmocka_unit_test(bad_buffers),
        cmocka_unit_test(lives_in_the_callers_memory_without_allocating),
        cmocka_unit_test(survives_a_failed_allocation),
        cmocka_unit_test(the_tier_can_be_capped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
