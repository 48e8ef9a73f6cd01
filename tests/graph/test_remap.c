#include <axismap/remap.h>

#include "support/check.h"
#include "support/random.h"

#define TRANSPOSE(...)                                                                             \
    transpose_of((const int[]){__VA_ARGS__}, (int)AXM_COUNT_OF(((const int[]){__VA_ARGS__})))

#define assert_transpose(permutation, ...)                                                         \
    do {                                                                                           \
        const axm_permutation wanted = TRANSPOSE(__VA_ARGS__);                                     \
        assert_true(axm_permutation_equal(permutation, &wanted));                                  \
    } while (0)

static axm_permutation transpose_of(const int *list, int rank) {
    axm_permutation transpose;
    assert_ok(axm_permutation_from_list(&transpose, list, rank, &error));
    return transpose;
}

static void axes_move_and_keep_their_order(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    int64_t axis = 0;
    assert_ok(axm_remap_axis(&to_nhwc, 1, &axis, &error));
    assert_int_equal(axis, 3);
    assert_ok(axm_remap_axis(&to_nhwc, -1, &axis, &error));
    assert_int_equal(axis, 2);
    assert_fails(axm_remap_axis(&to_nhwc, 4, &axis, &error), "axis 4 is out of range");
    assert_fails(axm_remap_axis(&to_nhwc, -5, &axis, &error), "axis -5 is out of range");
    assert_fails(axm_remap_axis(&to_nhwc, INT64_MIN, &axis, &error), "out of range");
    assert_fails(axm_remap_axis(&(axm_permutation){0}, 0, &axis, &error), "rank 0 has no axes");

    int64_t axes[] = {2, 1};
    assert_ok(axm_remap_axes(&to_nhwc, axes, 2, axes, &error));
    assert_list(axes, 1, 3);
    assert_fails(axm_remap_axes(&to_nhwc, (const int64_t[]){3, -1}, 2, axes, &error), "twice");
}

static void values_pads_and_masks_move(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    int64_t values[] = {1, 2, 3, 4};
    assert_ok(axm_remap_values(&to_nhwc, values, 4, values, &error));
    assert_list(values, 1, 3, 4, 2);
    assert_fails(axm_remap_values(&to_nhwc, values, 3, values, &error), "3 values");

    int64_t pads[] = {0, 0, 1, 3, 0, 0, 2, 4};
    assert_ok(axm_remap_pads(&to_nhwc, AXM_PADS_BEGINS_THEN_ENDS, pads, 8, pads, &error));
    assert_list(pads, 0, 1, 3, 0, 0, 2, 4, 0);
    int64_t pairs[] = {0, 0, 0, 0, 1, 2, 3, 4};
    assert_ok(axm_remap_pads(&to_nhwc, AXM_PADS_PAIRS, pairs, 8, pairs, &error));
    assert_list(pairs, 0, 0, 1, 2, 3, 4, 0, 0);
    assert_fails(axm_remap_pads(&to_nhwc, AXM_PADS_PAIRS, pads, 4, pads, &error), "4 pads");
    assert_fails(axm_remap_pads(&to_nhwc, (axm_pads_order)2, pads, 8, pads, &error), "2 is no");

    uint32_t mask = 0;
    assert_ok(axm_remap_mask(&to_nhwc, 0x2, &mask, &error));
    assert_int_equal(mask, 0x8);
    assert_fails(axm_remap_mask(&to_nhwc, 0x10, &mask, &error), "bits past rank 4");
}

static void a_reduction_leaves_a_smaller_transpose(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    axm_permutation remaining;
    assert_ok(axm_remap_reduction(&to_nhwc, (const int64_t[]){2}, 1, &remaining, &error));
    assert_transpose(&remaining, 0, 2, 1);
    assert_ok(axm_remap_reduction(&to_nhwc, (const int64_t[]){-1, 2}, 2, &remaining, &error));
    assert_transpose(&remaining, 0, 1);
    assert_ok(axm_remap_reduction(&to_nhwc, (const int64_t[]){0}, 1, &remaining, &error));
    assert_transpose(&remaining, 1, 2, 0);
    assert_fails(axm_remap_reduction(&to_nhwc, (const int64_t[]){4}, 1, &remaining, &error),
                 "out of range");
}

static void a_broadcast_operand_gets_the_full_rank(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    axm_permutation transpose;
    axm_shape shape = {3, {5, 1, 1}};
    assert_ok(axm_remap_broadcast(&to_nhwc, &shape, &transpose, &shape, &error));
    assert_transpose(&transpose, 1, 2, 0);
    assert_true(axm_shape_equal(&shape, &(axm_shape){4, {1, 1, 1, 5}}));
    shape = (axm_shape){1, {AXM_UNKNOWN}};
    assert_ok(axm_remap_broadcast(&to_nhwc, &shape, &transpose, &shape, &error));
    assert_true(axm_shape_equal(&shape, &(axm_shape){4, {1, 1, AXM_UNKNOWN, 1}}));
    assert_fails(axm_remap_broadcast(&to_nhwc, &(axm_shape){5, {0}}, &transpose, &shape, &error),
                 "operand of rank 5");
    assert_fails(axm_remap_broadcast(&to_nhwc, &(axm_shape){1, {-2}}, &transpose, &shape, &error),
                 "extent -2");
}

static void values_of_any_size_move(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    float scales[] = {1, 3, 2, 0.5F};
    assert_ok(axm_remap_array(&to_nhwc, scales, 4, sizeof scales[0], scales, &error));
    assert_memory_equal(scales, ((const float[]){1, 2, 0.5F, 3}), sizeof scales);
    char names[13] = "";
    assert_ok(axm_remap_array(&to_nhwc, "numdepheiwid", 4, 3, names, &error));
    assert_string_equal(names, "numheiwiddep");
    assert_fails(axm_remap_array(&to_nhwc, scales, 3, 1, scales, &error), "3 values");
}

static void new_axes_leave_a_larger_transpose(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    axm_permutation left;
    assert_ok(axm_remap_unsqueeze(&to_nhwc, (const int64_t[]){1}, 1, &left, &error));
    assert_transpose(&left, 0, 1, 3, 4, 2);
    assert_fails(axm_remap_unsqueeze(&to_nhwc, NULL, SIZE_MAX, &left, &error), "limit of rank");
    assert_ok(axm_remap_gather(&to_nhwc, 1, 2, &left, &error));
    assert_transpose(&left, 0, 3, 4, 1, 2);
    assert_ok(axm_remap_gather(&to_nhwc, -2, 0, &left, &error));
    assert_transpose(&left, 0, 2, 1);
    assert_ok(axm_remap_gather(&to_nhwc, 0, AXM_MAX_RANK - 3, &left, &error));
    assert_int_equal(axm_permutation_get(&left, AXM_MAX_RANK - 1), AXM_MAX_RANK - 3);

    int64_t axes[2];
    assert_ok(axm_remap_broadcast_axes(&to_nhwc, 2, axes, &error));
    assert_list(axes, 0, 3);
    assert_fails(axm_remap_broadcast_axes(&to_nhwc, -1, axes, &error), "rank -1");
}

static void a_transpose_crosses_some_reshapes(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    const axm_shape from = {4, {AXM_UNKNOWN, 3, 5, 7}};
    axm_shape to = {3, {AXM_UNKNOWN, 3, 35}};
    axm_permutation left;
    bool crosses = false;
    assert_ok(axm_remap_reshape(&to_nhwc, &from, &to, &crosses, &left, &error));
    assert_true(crosses);
    assert_transpose(&left, 0, 2, 1);
    to = (axm_shape){2, {AXM_UNKNOWN, 105}};
    assert_ok(axm_remap_reshape(&to_nhwc, &from, &to, &crosses, &left, &error));
    assert_false(crosses);
    to = (axm_shape){1, {100}};
    assert_fails(axm_remap_reshape(&to_nhwc, &from, &to, &crosses, &left, &error), "to [100]");
    to.rank = AXM_MAX_RANK + 1;
    assert_fails(axm_remap_reshape(&to_nhwc, &from, &to, &crosses, &left, &error), "rank 17");
}

static void an_interval_takes_whole_blocks(void **state) {
    (void)state;
    axm_layout layout;
    axm_interval stored;
    bool crosses = false;
    assert_ok(axm_layout_parse(&layout, "NCHW4c", &error));
    assert_ok(axm_remap_interval(&layout, NULL, 'C', 8, 16, &crosses, &stored, &error));
    assert_true(crosses && stored.dimension == 1 && stored.start == 2 && stored.stop == 4);
    assert_ok(axm_remap_interval(&layout, NULL, 'C', 6, 16, &crosses, &stored, &error));
    assert_false(crosses);
    assert_fails(axm_remap_interval(&layout, NULL, 'C', 0, INT64_MAX, &crosses, &stored, &error),
                 "limit");
}

static bool is_reshape(axm_permutation transpose, axm_shape shape) {
    bool answer = false;
    assert_ok(axm_transpose_is_reshape(&transpose, &shape, &answer, &error));
    return answer;
}

static void some_transposes_are_reshapes(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    assert_true(is_reshape(to_nhwc, (axm_shape){4, {8, 1, 5, 7}}));
    assert_true(is_reshape(to_nhwc, (axm_shape){4, {8, 3, 1, 1}}));
    assert_false(is_reshape(to_nhwc, (axm_shape){4, {8, 3, 5, 7}}));
    assert_true(is_reshape(to_nhwc, (axm_shape){4, {0, 3, 5, 7}}));
    assert_true(is_reshape(to_nhwc, (axm_shape){4, {AXM_UNKNOWN, 1, 5, 7}}));
    assert_false(is_reshape(to_nhwc, (axm_shape){4, {8, AXM_UNKNOWN, 5, 7}}));
    bool answer = false;
    assert_fails(axm_transpose_is_reshape(&to_nhwc, &(axm_shape){3, {0}}, &answer, &error),
                 "rank 3");
}

static void transposes_merge_and_cancel(void **state) {
    (void)state;
    const axm_permutation to_nhwc = TRANSPOSE(0, 2, 3, 1);
    axm_permutation result;
    assert_ok(axm_permutation_invert(&to_nhwc, &result, &error));
    assert_transpose(&result, 0, 3, 1, 2);
    assert_ok(axm_permutation_compose(&to_nhwc, &result, &result, &error));
    assert_true(axm_permutation_is_identity(&result));
    const axm_permutation swap_first = TRANSPOSE(1, 0, 2, 3);
    assert_ok(axm_permutation_compose(&to_nhwc, &swap_first, &result, &error));
    assert_transpose(&result, 2, 0, 3, 1);
}

static void an_invalid_transpose_is_refused(void **state) {
    (void)state;
    axm_permutation bad = TRANSPOSE(0, 1, 1, 2);
    axm_shape shape = {4, {1, 1, 1, 1}};
    int64_t values[8] = {0};
    uint32_t mask = 0;
    bool answer = false;
    const axm_status statuses[] = {
        axm_remap_axis(&bad, 0, values, NULL),
        axm_remap_values(&bad, values, 4, values, NULL),
        axm_remap_pads(&bad, AXM_PADS_PAIRS, values, 8, values, NULL),
        axm_remap_mask(&bad, 1, &mask, NULL),
        axm_remap_reduction(&bad, values, 1, &bad, NULL),
        axm_remap_broadcast(&bad, &shape, &bad, &shape, NULL),
        axm_transpose_is_reshape(&bad, &shape, &answer, NULL),
        axm_strides_fit(AXM_U8, &shape, values, &bad, &answer, NULL),
    };
    for (size_t i = 0; i < AXM_COUNT_OF(statuses); i++) {
        assert_int_equal(statuses[i], AXM_INVALID);
    }
}

static void strides_can_fit_several_layouts(void **state) {
    (void)state;
    const axm_shape shape = {4, {2, 3, 1, 1}};
    const int64_t strides[] = {24, 8, 8, 8};
    const axm_permutation orders[] = {TRANSPOSE(0, 1, 2, 3), TRANSPOSE(0, 2, 3, 1),
                                      TRANSPOSE(1, 2, 3, 0)};
    for (size_t i = 0; i < AXM_COUNT_OF(orders); i++) {
        bool fits = false;
        assert_ok(axm_strides_fit(AXM_I64, &shape, strides, &orders[i], &fits, &error));
        assert_int_equal(fits, i < 2); /* NCHW and NHWC, but not CHWN */
    }
    axm_permutation found[4];
    uint64_t count = 0;
    assert_ok(axm_strides_orders(AXM_I64, &shape, strides, found, 4, &count, &error));
    assert_int_equal(count, 12);
    assert_transpose(&found[0], 0, 1, 2, 3);
    assert_transpose(&found[3], 0, 2, 3, 1);

    const axm_shape empty = {AXM_MAX_RANK, {0}};
    assert_ok(axm_strides_orders(AXM_U8, &empty, empty.extents, NULL, 0, &count, &error));
    assert_int_equal(count, 20922789888000); /* 16! */
    assert_fails(axm_strides_orders(AXM_U8, &(axm_shape){1, {AXM_UNKNOWN}}, strides, NULL, 0,
                                    &count, &error),
                 "unknown");
}

/* The properties below label each axis with its old number, and follow the labels. */
typedef struct random_transpose {
    int rank;
    int labels[AXM_MAX_RANK];
    axm_permutation permutation;
} random_transpose;

static random_transpose make_transpose(random_state *random, int max_rank) {
    random_transpose made = {.rank = random_between(random, 0, max_rank)};
    random_order(random, made.labels, made.rank);
    made.permutation = transpose_of(made.labels, made.rank);
    return made;
}

static void attributes_follow_their_axes(void **state) {
    (void)state;
    random_state random = {41};
    for (int round = 0; round < 1000; round++) {
        const random_transpose made = make_transpose(&random, AXM_MAX_RANK);
        const axm_permutation *transpose = &made.permutation;
        const size_t rank = (size_t)made.rank;
        const uint32_t mask = (uint32_t)random_bits(&random) & (((uint32_t)1 << rank) - 1);
        int64_t old[2 * AXM_MAX_RANK];
        int64_t values[AXM_MAX_RANK];
        int64_t pads[2 * AXM_MAX_RANK];
        int64_t pairs[2 * AXM_MAX_RANK];
        uint32_t new_mask = 0;
        random_fill(&random, old, sizeof old);
        assert_ok(axm_remap_values(transpose, old, rank, values, &error));
        assert_ok(
            axm_remap_pads(transpose, AXM_PADS_BEGINS_THEN_ENDS, old, 2 * rank, pads, &error));
        assert_ok(axm_remap_pads(transpose, AXM_PADS_PAIRS, old, 2 * rank, pairs, &error));
        assert_ok(axm_remap_mask(transpose, mask, &new_mask, &error));
        for (size_t i = 0; i < rank; i++) {
            const size_t label = (size_t)made.labels[i];
            int64_t axis = made.labels[i] - (random_one_in(&random, 2) ? made.rank : 0);
            assert_ok(axm_remap_axis(transpose, axis, &axis, &error));
            assert_int_equal(axis, i);
            assert_true(values[i] == old[label]);
            assert_true(pads[i] == old[label] && pads[rank + i] == old[rank + label]);
            assert_true(pairs[2 * i] == old[2 * label] && pairs[2 * i + 1] == old[2 * label + 1]);
            assert_int_equal(new_mask >> i & 1, mask >> label & 1);
        }
    }
}

static void the_remaining_transpose_joins_the_two_results(void **state) {
    (void)state;
    random_state random = {42};
    for (int round = 0; round < 1000; round++) {
        const random_transpose made = make_transpose(&random, AXM_MAX_RANK);
        bool is_dropped[AXM_MAX_RANK];
        int64_t dropped[AXM_MAX_RANK];
        int old_result[AXM_MAX_RANK] = {0};
        size_t dropped_count = 0;
        int kept = 0;
        for (int axis = 0; axis < made.rank; axis++) {
            is_dropped[axis] = random_one_in(&random, 3);
            if (is_dropped[axis]) {
                dropped[dropped_count++] = axis;
            } else {
                old_result[kept++] = axis;
            }
        }
        axm_permutation left;
        assert_ok(axm_remap_reduction(&made.permutation, dropped, dropped_count, &left, &error));
        assert_ok(axm_permutation_check(&left, kept, &error));
        for (int i = 0, at = 0; i < made.rank; i++) {
            if (!is_dropped[made.labels[i]]) {
                assert_int_equal(old_result[axm_permutation_get(&left, at++)], made.labels[i]);
            }
        }
    }
}

static axm_shape make_shape(random_state *random, int rank) {
    axm_shape shape = {rank, {0}};
    for (int i = 0; i < rank; i++) {
        shape.extents[i] = random_between(random, 1, 3);
    }
    return shape;
}

/* Where element `position` of x.transpose(order) lies, given the strides of x. */
static int64_t transposed_offset(const axm_shape *shape, const int64_t *strides,
                                 const axm_permutation *order, int64_t position) {
    int64_t offset = 0;
    for (int i = shape->rank - 1; i >= 0; i--) {
        const int dimension = axm_permutation_get(order, i);
        offset += position % shape->extents[dimension] * strides[dimension];
        position /= shape->extents[dimension];
    }
    return offset;
}

static bool visits_bytes_in_order(const axm_shape *shape, const int64_t *strides,
                                  const axm_permutation *order) {
    int64_t count = 0;
    assert_ok(axm_shape_count(shape, &count, &error));
    bool in_order = true;
    for (int64_t position = 0; in_order && position < count; position++) {
        in_order = transposed_offset(shape, strides, order, position) == position;
    }
    return in_order;
}

static void a_remapped_operand_meets_the_same_elements(void **state) {
    (void)state;
    random_state random = {43};
    for (int round = 0; round < 500; round++) {
        const random_transpose made = make_transpose(&random, 6);
        const axm_shape operand = make_shape(&random, random_between(&random, 0, made.rank));
        const int missing = made.rank - operand.rank;
        int64_t strides[2 * AXM_MAX_RANK] = {0};
        axm_shape widened = {made.rank, {1, 1, 1, 1, 1, 1}};
        memcpy(widened.extents + missing, operand.extents, (size_t)operand.rank * sizeof(int64_t));
        int64_t count = 0;
        assert_ok(axm_shape_count(&operand, &count, &error));
        assert_ok(
            axm_contiguous_strides(AXM_U8, &operand, AXM_ROW_MAJOR, strides + missing, &error));

        axm_permutation own;
        axm_shape remapped;
        assert_ok(axm_remap_broadcast(&made.permutation, &operand, &own, &remapped, &error));
        assert_ok(axm_permutation_check(&own, operand.rank, &error));
        assert_int_equal(remapped.rank, made.rank);
        for (int i = 0; i < made.rank; i++) {
            assert_int_equal(remapped.extents[i], widened.extents[made.labels[i]]);
        }
        for (int64_t at = 0; at < count; at++) {
            assert_int_equal(transposed_offset(&operand, strides + missing, &own, at),
                             transposed_offset(&widened, strides, &made.permutation, at));
        }
    }
}

static void a_reshape_moves_no_element(void **state) {
    (void)state;
    random_state random = {44};
    for (int round = 0; round < 1000; round++) {
        const random_transpose made = make_transpose(&random, 6);
        const axm_shape shape = make_shape(&random, made.rank);
        int64_t strides[AXM_MAX_RANK];
        assert_ok(axm_contiguous_strides(AXM_U8, &shape, AXM_ROW_MAJOR, strides, &error));
        assert_int_equal(is_reshape(made.permutation, shape),
                         visits_bytes_in_order(&shape, strides, &made.permutation));
    }
}

/* Tries every list of `rank` digits, which meets the permutations in dictionary order. */
static void check_every_order(const axm_shape *shape, const int64_t *strides) {
    axm_permutation found[24];
    uint64_t count = 0;
    uint64_t expected = 0;
    assert_ok(axm_strides_orders(AXM_U8, shape, strides, found, 24, &count, &error));
    for (int digits = 0; digits < 1 << 2 * shape->rank; digits++) {
        int list[4] = {0};
        for (int i = 0; i < shape->rank; i++) {
            list[i] = digits >> 2 * (shape->rank - 1 - i) & 3;
        }
        const axm_permutation order = transpose_of(list, shape->rank);
        bool fits = false;
        if (axm_strides_fit(AXM_U8, shape, strides, &order, &fits, NULL) == AXM_OK) {
            assert_int_equal(fits, visits_bytes_in_order(shape, strides, &order));
            assert_true(!fits || axm_permutation_equal(&order, &found[expected++]));
        }
    }
    assert_int_equal(count, expected);
}

static void the_orders_that_fit_are_those_without_gaps(void **state) {
    (void)state;
    random_state random = {45};
    for (int round = 0; round < 500; round++) {
        const random_transpose made = make_transpose(&random, 4);
        const axm_shape shape = make_shape(&random, made.rank);
        int64_t strides[AXM_MAX_RANK];
        int64_t stride = 1;
        for (int i = 0; i < made.rank; i++) {
            const bool is_spoilt = random_one_in(&random, 6);
            strides[made.labels[i]] = is_spoilt ? random_between(&random, -2, 6) : stride;
            stride *= shape.extents[made.labels[i]];
        }
        check_every_order(&shape, strides);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(axes_move_and_keep_their_order),
        cmocka_unit_test(values_pads_and_masks_move),
        cmocka_unit_test(a_reduction_leaves_a_smaller_transpose),
        cmocka_unit_test(a_broadcast_operand_gets_the_full_rank),
        cmocka_unit_test(values_of_any_size_move),
        cmocka_unit_test(new_axes_leave_a_larger_transpose),
        cmocka_unit_test(a_transpose_crosses_some_reshapes),
        cmocka_unit_test(an_interval_takes_whole_blocks),
        cmocka_unit_test(some_transposes_are_reshapes),
        cmocka_unit_test(transposes_merge_and_cancel),
        cmocka_unit_test(an_invalid_transpose_is_refused),
        cmocka_unit_test(strides_can_fit_several_layouts),
        cmocka_unit_test(attributes_follow_their_axes),
        cmocka_unit_test(the_remaining_transpose_joins_the_two_results),
        cmocka_unit_test(a_remapped_operand_meets_the_same_elements),
        cmocka_unit_test(a_reshape_moves_no_element),
        cmocka_unit_test(the_orders_that_fit_are_those_without_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
