/* A fifth domain, defined outside the library. */
#include <axismap/plan.h>

#include "domains/codec_rules.h"

static const axm_axis axes[] = {{'B', "Batch"}, {'S', "Sequence"}, {'E', "Embedding"}};
static const axm_domain tokens = {"token", 3, axes};

static void validity(void **state) {
    (void)state;
    check_validity(&tokens, (const int[]){0, 6, 1}, (const int[]){0, 1, 1}, (const int[]){2, 0, 1});
}

static void translates_and_passes_unknown_extents(void **state) {
    (void)state;
    axm_encoder encoder = {.domain = &tokens};
    assert_ok(axm_domain_parse(&tokens, "s e b", &encoder.permutation, &error));
    char letters[AXM_MAX_RANK + 1];
    assert_ok(axm_domain_print(&tokens, &encoder.permutation, letters, &error));
    assert_string_equal(letters, "SEB");

    int64_t extents[3];
    assert_ok(axm_encode_shape(&encoder, &(axm_shape){3, {AXM_UNKNOWN, 5, 7}}, extents, &error));
    assert_list(extents, 7, AXM_UNKNOWN, 5);
    axm_shape shape;
    int64_t count = 0;
    assert_ok(
        axm_decode_shape(&(axm_decoder){&tokens, encoder.permutation}, extents, &shape, &error));
    assert_list(shape.extents, AXM_UNKNOWN, 5, 7);
    assert_fails(axm_shape_count(&shape, &count, &error),
                 "dimension 0 of the shape [-1,5,7] is unknown");

    assert_fails(axm_encode_shape(&encoder, &(axm_shape){3, {-2, 5, 7}}, extents, &error),
                 "Sequence");
    assert_fails(axm_encode_shape(&encoder, &(axm_shape){2, {5, 7}}, extents, &error), "rank 2");
}

static void refuses_other_letters(void **state) {
    (void)state;
    axm_permutation permutation;
    assert_fails(axm_domain_parse(&tokens, "BS", &permutation, &error), "axis E");
    assert_fails(axm_domain_parse(&tokens, "BSEX", &permutation, &error), "axis X");
    assert_fails(axm_domain_parse(&tokens, "BSS", &permutation, &error), "twice");
    assert_fails(axm_domain_parse(&tokens, "BSE8e", &permutation, &error), "a block");
}

static void refuses_a_bad_definition(void **state) {
    (void)state;
    static const axm_axis twins[] = {{'A', "First"}, {'A', "Second"}};
    axm_permutation permutation;
    assert_fails(axm_domain_parse(&(axm_domain){"twin", 2, twins}, "AB", &permutation, &error),
                 "axis 1");
    assert_fails(axm_domain_parse(NULL, "AB", &permutation, &error), "no domain");
    assert_fails(axm_domain_parse(&(axm_domain){"big", 17, twins}, "A", &permutation, &error),
                 "16");
}

static void makes_plans(void **state) {
    (void)state;
    axm_permutation from;
    axm_permutation to;
    assert_ok(axm_domain_parse(&tokens, "SEB", &from, &error));
    assert_ok(axm_domain_parse(&tokens, "BSE", &to, &error));
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from_permutation = &from,
                                .to_permutation = &to,
                                .dtype = AXM_U8,
                                .shape = {3, {3, 5, 2}}};
    uint8_t source[3][5][2];
    uint8_t target[2][3][5];
    for (size_t i = 0; i < sizeof source; i++) {
        ((uint8_t *)source)[i] = (uint8_t)i;
    }
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    assert_ok(axm_plan_run(plan, source, sizeof source, target, sizeof target, NULL, &error));
    axm_plan_destroy(plan);
    for (int i = 0; i < 30; i++) {
        assert_int_equal(target[i % 2][i % 3][i % 5], source[i % 3][i % 5][i % 2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(validity),
        cmocka_unit_test(translates_and_passes_unknown_extents),
        cmocka_unit_test(refuses_other_letters),
        cmocka_unit_test(refuses_a_bad_definition),
        cmocka_unit_test(makes_plans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
