/* The C interface. The Python tests beside this one run the code of each language. */
#include <axismap/access.h>
#include <axismap/emit.h>
#include <axismap/steps.h>

#include "layout/map.h"
#include "support/check.h"
#include "support/failing_allocator.h"
#include "support/layout_case.h"

/* `at` holds coordinates, by axis letter. */
static int64_t evaluate(const axm_expression *e, const axm_extents *extents, const int64_t *at) {
    if (e->kind == AXM_EXPRESSION_NUMBER) {
        return e->number;
    }
    if (e->kind == AXM_EXPRESSION_SYMBOL) {
        return e->symbol[0] >= 'a' ? at[e->symbol[0] - 'a']
                                   : axm_extents_get(extents, e->symbol[0]);
    }
    const int64_t a = evaluate(e->left, extents, at);
    const int64_t b = evaluate(e->right, extents, at);
    assert_true(a >= 0 && b >= 0);
    switch (e->kind) {
    case AXM_EXPRESSION_ADD:
        return a + b;
    case AXM_EXPRESSION_SUBTRACT:
        return a - b;
    case AXM_EXPRESSION_MULTIPLY:
        return a * b;
    default:
        return e->kind == AXM_EXPRESSION_DIVIDE ? a / b : a % b;
    }
}

static void check_digits(const axm_index_formulas *formulas, const layout_case *c) {
    axm_layout layout;
    axm_map map;
    assert_ok(axm_layout_parse(&layout, c->source.text, &error));
    axm_map_bind(&map, &layout, &c->given, NULL, NULL);
    axm_map_coalesce(&map);
    assert_int_equal(formulas->digit_count, map.count);
    for (int i = 0; i < map.count; i++) {
        const axm_index_digit *found = &formulas->digits[i];
        const axm_digit *expected = &map.digits[i];
        assert_true(found->axis == 'A' + expected->axis &&
                    found->reversed == axm_map_reverses(&map, expected->axis));
        assert_int_equal(found->step, expected->step);
        assert_int_equal(found->extent->number, expected->extent);
        assert_int_equal(found->stride->number, expected->stride);
    }
}

static void trees_agree_with_the_reference_and_the_core(void **state) {
    (void)state;
    random_state random = {1};
    for (int round = 0; round < 400; round++) {
        layout_case c;
        case_make(&c, &random, CASE_BLOCKS, 300);
        const axm_emit_spec spec = {sizeof spec, c.source.text,
                                    .extents = round % 2 ? &c.given : NULL};
        axm_emitter *emitter = NULL;
        assert_ok(axm_emitter_create(&emitter, &spec, &error));
        const axm_index_formulas *formulas = axm_emitter_formulas(emitter);
        const int64_t size = case_stored_count(&c.source);
        int64_t at[CASE_MAX_AXES] = {0};
        assert_int_equal(evaluate(formulas->size, &c.given, at), size);
        for (int64_t offset = 0; offset < size; offset++) {
            if (case_coordinates(&c, &c.source, offset, at)) {
                assert_int_equal(evaluate(formulas->offset, &c.given, at), offset);
            }
        }
        if (spec.extents != NULL) {
            check_digits(formulas, &c);
        }
        axm_emitter_destroy(emitter);
    }
}

static void printing_is_like_snprintf(void **state) {
    (void)state;
    axm_emitter *emitter = NULL;
    assert_ok(axm_emitter_create(&emitter, &(axm_emit_spec){sizeof(axm_emit_spec), .layout = "HW"},
                                 &error));
    char whole[1024];
    char cut[5];
    size_t length = 0;
    assert_ok(axm_emitter_print(emitter, "python", whole, sizeof whole, &length, &error));
    assert_non_null(strstr(whole, "return h*W + w\n"));
    assert_ok(axm_emitter_print(emitter, "python", cut, sizeof cut, &length, &error));
    assert_int_equal(length, strlen(whole));
    assert_string_equal(cut, "# La");
    assert_fails(axm_emitter_print(emitter, "json", NULL, 0, &length, &error), "formulas");
    axm_emitter_destroy(emitter);
}

static void a_spec_is_checked(void **state) {
    (void)state;
    axm_emitter *emitter = NULL;
    axm_emit_spec spec = {0};
    assert_fails(axm_emitter_create(&emitter, &spec, &error), "sizeof(axm_emit_spec)");
    spec.size = sizeof spec;
    assert_fails(axm_emitter_create(&emitter, &spec, &error), "give a layout");
    spec.layout = "HW";
    spec.index_bits = 16;
    assert_fails(axm_emitter_create(&emitter, &spec, &error), "32 or 64");
    assert_null(emitter);
}

static void layouts_with_two_readings_are_refused(void **state) {
    (void)state;
    axm_emitter *emitter = NULL;
    axm_steps *steps = NULL;
    axm_access *access = NULL;
    axm_emit_spec spec = {sizeof spec, "mnn:NC4HW4", .dtype = AXM_F32};
    assert_fails(axm_emitter_create(&emitter, &spec, &error), "two meanings");
    spec.layout = "H-W";
    spec.to = "W-H";
    assert_fails(axm_emitter_create(&emitter, &spec, &error), "minus sign");
    assert_fails(axm_steps_create(&steps, "NCHW", "mnn:NC4HW4", AXM_F32, NULL, &error),
                 "two meanings");
    const char *const pattern = "CW C=4 W=1";
    const axm_access_spec tile = {sizeof tile, &pattern, 1, "mnn:NC4HW4", .dtype = AXM_F32};
    assert_fails(axm_access_create(&access, &tile, &error), "two meanings");
}

static void steps_end_in_null(void **state) {
    (void)state;
    axm_steps *steps = NULL;
    assert_ok(axm_steps_create(&steps, "torch:conv", "HWIO", AXM_NO_DTYPE, NULL, &error));
    const axm_step *step = axm_steps_at(steps, 0);
    assert_int_equal(step->kind, AXM_STEP_TRANSPOSE);
    assert_int_equal(step->arguments[2]->number, 1);
    assert_string_equal(step->shape[3]->symbol, "O");
    assert_null(axm_steps_at(steps, 1));
    assert_null(axm_step_kind_name((axm_step_kind)5));
    axm_steps_destroy(steps);
}

/* Each of these fills several of the arena's blocks. */
static axm_status make_both(void *context, axm_error *error) {
    (void)context;
    const char *const from = "-A(B3a C%5)D 2b@1 4b@2 E(F 8c G)-H 2d 2e 2f";
    const char *const to = "H(G-F 4a%3)E 3b D(C B)A 5c 2h 2g 3d";
    axm_emitter *emitter = NULL;
    axm_steps *steps = NULL;
    AXM_TRY(axm_emitter_create(&emitter, &(axm_emit_spec){sizeof(axm_emit_spec), .layout = from},
                               error));
    axm_emitter_destroy(emitter);
    AXM_TRY(axm_steps_create(&steps, from, to, AXM_NO_DTYPE, NULL, error));
    axm_steps_destroy(steps);
    return AXM_OK;
}

static axm_status make_conversion(void *context, axm_error *error) {
    (void)context;
    const axm_emit_spec spec = {sizeof spec, "-A(B3a C%5)D 2b@1 4b@2 8c", AXM_F32,
                                .to = "3b D(C B%7)A 4c 2c 3d"};
    axm_emitter *emitter = NULL;
    size_t length = 0;
    AXM_TRY(axm_emitter_create(&emitter, &spec, error));
    const axm_status status = axm_emitter_print(emitter, "c", NULL, 0, &length, error);
    axm_emitter_destroy(emitter);
    return status;
}

static axm_status make_access(void *context, axm_error *error) {
    (void)context;
    const char *const patterns[] = {"ldmatrix:x4.a", "mma:m16n8k16.a"};
    axm_extents extents;
    AXM_TRY(axm_extents_parse(&extents, "M=16 K=64", error));
    const axm_access_spec spec = {sizeof spec, patterns, 2, "MK", &extents, AXM_F16, .solve = true};
    axm_access *access = NULL;
    size_t length = 0;
    AXM_TRY(axm_access_create(&access, &spec, error));
    assert_string_equal(axm_access_tile(access), "MK^3,3,3");
    assert_int_equal(axm_access_at(access, 1)->offsets[5 * 8 + 2], 586);
    assert_null(axm_access_at(access, 2));
    const axm_status status = axm_access_draw(access, NULL, 100, NULL, 0, &length, error);
    axm_access_destroy(access);
    return status;
}

static void memory_may_run_out(void **state) {
    (void)state;
    assert_true(fail_each_allocation(make_both, NULL) > 4);
    assert_true(fail_each_allocation(make_conversion, NULL) > 4);
    assert_true(fail_each_allocation(make_access, NULL) > 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trees_agree_with_the_reference_and_the_core),
        cmocka_unit_test(printing_is_like_snprintf),
        cmocka_unit_test(a_spec_is_checked),
        cmocka_unit_test(layouts_with_two_readings_are_refused),
        cmocka_unit_test(steps_end_in_null),
        cmocka_unit_test(memory_may_run_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
