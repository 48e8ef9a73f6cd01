#include <axismap/feature.h>

#include "support/check.h"
#include "support/random.h"

static axm_permutation list_of(const int *list, int rank) {
    axm_permutation permutation;
    assert_ok(axm_permutation_from_list(&permutation, list, rank, &error));
    return permutation;
}

/* NumPy's rule, applied to a shape. */
static axm_shape transposed(axm_shape shape, const axm_permutation *transpose) {
    axm_shape result = shape;
    for (int i = 0; i < shape.rank; i++) {
        result.extents[i] = shape.extents[axm_permutation_get(transpose, i)];
    }
    return result;
}

static void holds_any_numbers(void **state) {
    (void)state;
    axm_permutation permutation = {0};
    for (int axis = 0; axis < 4; axis++) {
        assert_int_equal(axm_permutation_get(&permutation, axis), -1);
        assert_false(axm_permutation_is_mapped(&permutation, axis));
        assert_ok(axm_permutation_set(&permutation, axis, 5 + axis, &error));
    }
    for (int axis = 0; axis < 4; axis++) {
        assert_true(axm_permutation_is_mapped(&permutation, axis));
        assert_int_equal(axm_permutation_get(&permutation, axis), 5 + axis);
    }
    assert_int_equal(axm_permutation_rank(&permutation), 4);
    assert_fails(axm_permutation_set(&permutation, 16, 0, &error), "no axis 16");
    assert_fails(axm_permutation_set(&permutation, -1, 0, &error), "no axis -1");
    assert_false(axm_permutation_is_mapped(&permutation, 40));
}

static void operations_check_their_operands(void **state) {
    (void)state;
    const axm_permutation duplicate = list_of((const int[]){0, 0}, 2);
    const axm_permutation negative = list_of((const int[]){0, -1}, 2);
    const axm_permutation two = list_of(NULL, 2);
    const axm_permutation three = list_of(NULL, 3);
    axm_permutation result;
    assert_fails(axm_permutation_invert(&duplicate, &result, &error), "axis 0 and axis 1");
    assert_fails(axm_permutation_compose(&two, &negative, &result, &error), "outside 0 to 1");
    assert_fails(axm_permutation_compose(&two, &three, &result, &error), "rank");
    assert_fails(axm_permutation_check(&three, 2, &error), "axis 2 is mapped");
    assert_fails(axm_permutation_from_list(&result, NULL, 17, &error), "limit of 16");
}

static void nchw_to_nhwc(void **state) {
    (void)state;
    axm_permutation nchw;
    axm_permutation nhwc;
    axm_permutation transpose;
    assert_ok(axm_domain_parse(&axm_feature_domain, "NCHW", &nchw, &error));
    assert_ok(axm_domain_parse(&axm_feature_domain, "NHWC", &nhwc, &error));
    assert_ok(axm_permutation_between(&nchw, &nhwc, &transpose, &error));
    axm_permutation expected = list_of((const int[]){0, 2, 3, 1}, 4);
    assert_true(axm_permutation_equal(&transpose, &expected));
    assert_false(axm_permutation_is_identity(&transpose));
    assert_ok(axm_permutation_invert(&transpose, &transpose, &error));
    expected = list_of((const int[]){0, 3, 1, 2}, 4);
    assert_true(axm_permutation_equal(&transpose, &expected));
}

static void algebra_agrees_with_transposing_shapes(void **state) {
    (void)state;
    random_state random = {1};
    for (int round = 0; round < 500; round++) {
        const axm_shape shape = {round % (AXM_MAX_RANK + 1),
                                 {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53}};
        int list[AXM_MAX_RANK];
        random_order(&random, list, shape.rank);
        const axm_permutation a = list_of(list, shape.rank);
        random_order(&random, list, shape.rank);
        const axm_permutation b = list_of(list, shape.rank);

        axm_permutation result;
        assert_ok(axm_permutation_compose(&a, &b, &result, &error));
        const axm_shape stepwise = transposed(transposed(shape, &a), &b);
        const axm_shape at_once = transposed(shape, &result);
        assert_true(axm_shape_equal(&stepwise, &at_once));

        assert_ok(axm_permutation_invert(&a, &result, &error));
        assert_ok(axm_permutation_compose(&a, &result, &result, &error));
        assert_true(axm_permutation_is_identity(&result));

        assert_ok(axm_permutation_between(&a, &b, &result, &error));
        const axm_shape moved = transposed(shape, &result);
        for (int axis = 0; axis < shape.rank; axis++) {
            assert_int_equal(moved.extents[axm_permutation_get(&b, axis)],
                             shape.extents[axm_permutation_get(&a, axis)]);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_any_numbers),
        cmocka_unit_test(operations_check_their_operands),
        cmocka_unit_test(nchw_to_nhwc),
        cmocka_unit_test(algebra_agrees_with_transposing_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
