#include "arrow/fixtures.h"

static axm_tensor counting_tensor(axm_shape shape, const int64_t *strides) {
    axm_tensor tensor;
    assert_ok(
        axm_tensor_init(&tensor, AXM_I64, &shape, strides, counting(), COUNTING_SIZE, &error));
    return tensor;
}

static void assert_type_is(const axm_tensor_array *array, cell expected) {
    axm_tensor_type *type = make_type(expected);
    assert_string_equal(axm_tensor_type_metadata(axm_tensor_array_type(array)),
                        axm_tensor_type_metadata(type));
    axm_tensor_type_destroy(type);
}

static void a_permuted_cell_shows_the_right_element(void **state) {
    (void)state;
    axm_tensor_type *type = make_type((cell){{3, {2, 3, 4}}, ORDER(2, 0, 1), {"H", "W", "C"}});
    axm_tensor_array *array = make_array(type, 2, NULL);
    axm_tensor_type_destroy(type);
    axm_tensor tensor;
    assert_ok(axm_tensor_array_row(array, 0, &tensor, &error));
    assert_int_equal(value_at(&tensor, (axm_index){3, {1, 0, 2}}), 9);
    assert_string_equal(tensor.names[0], "C");
    assert_ok(axm_tensor_array_row(array, 1, &tensor, &error));
    assert_int_equal(value_at(&tensor, (axm_index){3, {1, 0, 2}}), 33);
    assert_fails(axm_tensor_array_row(array, 2, &tensor, &error), "row 2 is outside");
    assert_fails(axm_tensor_array_row(array, -1, &tensor, &error), "row -1 is outside");
    axm_tensor_array_destroy(array);
}

static void a_tensor_comes_back_from_its_array(void **state) {
    (void)state;
    const struct {
        axm_shape shape;
        int64_t strides[4];
        cell stored;
    } rows[] = {
        {{3, {3, 3, 4}}, {96, 32, 8}, {{2, {3, 4}}, ORDER(0, 1), {"y", "z"}}},
        {{3, {3, 3, 4}}, {96, 8, 24}, {{2, {4, 3}}, ORDER(1, 0), {0}}},
        {{3, {3, 4, 3}}, {96, 24, 8}, {{2, {4, 3}}, ORDER(0, 1), {0}}},
        {{3, {3, 4, 3}}, {96, 8, 32}, {{2, {3, 4}}, ORDER(1, 0), {0}}},
        {{3, {6, 2, 3}}, {48, 24, 8}, {{2, {2, 3}}, ORDER(0, 1), {0}}},
        {{3, {6, 2, 3}}, {48, 8, 16}, {{2, {3, 2}}, ORDER(1, 0), {0}}},
        {{3, {2, 3, 6}}, {144, 48, 8}, {{2, {3, 6}}, ORDER(0, 1), {0}}},
        {{3, {2, 3, 6}}, {144, 8, 24}, {{2, {6, 3}}, ORDER(1, 0), {0}}},
        {{4, {2, 3, 2, 3}}, {144, 48, 24, 8}, {{3, {3, 2, 3}}, ORDER(0, 1, 2), {0}}},
        {{4, {2, 3, 2, 3}}, {144, 8, 24, 48}, {{3, {3, 2, 3}}, ORDER(2, 1, 0), {0}}},
        {{4, {2, 3, 4, 5}}, {480, 8, 120, 24}, {{3, {4, 5, 3}}, ORDER(2, 0, 1), {0}}},
        {{4, {2, 3, 4, 5}}, {480, 8, 120, 24}, {{3, {4, 5, 3}}, ORDER(2, 0, 1), {"H", "W", "C"}}},
        {{1, {5}}, {8}, {{0, {0}}, NULL, {0}}},
        {{3, {0, 3, 4}}, {8, 8, 8}, {{2, {3, 4}}, NULL, {0}}},
        {{2, {3, 0}}, {8, 8}, {{1, {0}}, NULL, {0}}},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        const cell *stored = &rows[i].stored;
        axm_tensor tensor = counting_tensor(rows[i].shape, rows[i].strides);
        tensor.names[0] = "";
        for (int d = 0; stored->names[0] != NULL && d < stored->shape.rank; d++) {
            tensor.names[d + 1] = stored->names[stored->permutation[d]];
        }
        axm_tensor_array *array = NULL;
        axm_tensor back;
        assert_ok(axm_tensor_array_from_tensor(&array, &tensor, NULL, &error));
        assert_type_is(array, *stored);
        assert_int_equal(axm_tensor_array_length(array), tensor.shape.extents[0]);
        assert_ok(axm_tensor_array_view(array, &back, &error));
        assert_ok(axm_tensor_check(&back, &error));
        assert_ptr_equal((char *)back.buffer + back.offset, tensor.buffer);
        assert_memory_equal(back.strides, rows[i].strides, sizeof rows[i].strides);
        assert_true(axm_tensor_equal(&back, &tensor));
        assert_null(back.names[0]);
        for (int d = 1; d < tensor.shape.rank; d++) {
            assert_string_equal(back.names[d] ? back.names[d] : "none",
                                tensor.names[d] ? tensor.names[d] : "none");
        }
        axm_tensor_array_destroy(array);
    }
}

static void the_stride_of_an_extent_of_one_does_not_matter(void **state) {
    (void)state;
    const struct {
        axm_shape shape;
        int64_t strides[4];
        cell stored;
    } rows[] = {
        {{3, {1, 2, 3}}, {8, 24, 8}, {{2, {2, 3}}, NULL, {0}}},
        {{4, {2, 3, 1, 1}}, {24, 8, 8, 8}, {{3, {3, 1, 1}}, NULL, {0}}},
        {{4, {2, 1, 3, 1}}, {24, -5, 8, 999}, {{3, {1, 3, 1}}, NULL, {0}}},
        {{4, {2, 3, 1, 5}}, {120, 8, 0, 24}, {{3, {5, 1, 3}}, ORDER(2, 1, 0), {0}}},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        const axm_tensor tensor = counting_tensor(rows[i].shape, rows[i].strides);
        axm_tensor_array *array = NULL;
        axm_tensor back;
        assert_ok(axm_tensor_array_from_tensor(&array, &tensor, NULL, &error));
        assert_type_is(array, rows[i].stored);
        assert_ok(axm_tensor_array_view(array, &back, &error));
        assert_true(axm_tensor_equal(&back, &tensor));
        axm_tensor_array_destroy(array);
    }
}

static void what_cannot_be_shared_is_copied(void **state) {
    (void)state;
    /* Column-major, overlapping, with gaps between rows and within them, reversed, broadcast. */
    const int64_t strides[][3] = {{8, 24, 72},  {96, 8, 32},  {104, 32, 8},
                                  {120, 40, 8}, {96, 32, -8}, {0, 32, 8}};
    for (size_t i = 0; i < AXM_COUNT_OF(strides); i++) {
        axm_tensor tensor = counting_tensor((axm_shape){3, {3, 3, 4}}, NULL);
        memcpy(tensor.strides, strides[i], sizeof strides[i]);
        tensor.offset = 24;
        tensor.names[2] = "z";
        axm_tensor_array *array = NULL;
        axm_tensor back;
        int releases = 0;
        const axm_owner owner = {count_release, &releases};
        assert_fails(axm_tensor_array_from_tensor(&array, &tensor, &owner, &error),
                     "Only first-major tensors can be zero-copy converted to arrays");
        assert_int_equal(releases, 0);
        assert_ok(axm_tensor_array_copy_tensor(&array, &tensor, &error));
        assert_type_is(array, (cell){{2, {3, 4}}, NULL, {"", "z"}});
        assert_ok(axm_tensor_array_view(array, &back, &error));
        assert_true(axm_tensor_equal(&back, &tensor));
        axm_tensor_array_destroy(array);
    }
}

static void refuses_tensors_that_no_array_can_hold(void **state) {
    (void)state;
    axm_tensor_array *array = NULL;
    axm_tensor tensor = counting_tensor((axm_shape){3, {3, 3, 4}}, (int64_t[]){96, 8, 32});
    tensor.buffer_size = 36 * sizeof(int64_t);
    assert_fails(axm_tensor_array_from_tensor(&array, &tensor, NULL, &error), "outside its buffer");
    assert_fails(axm_tensor_array_copy_tensor(&array, &tensor, &error), "outside its buffer");
    tensor = counting_tensor((axm_shape){0, {0}}, NULL);
    assert_fails(axm_tensor_array_from_tensor(&array, &tensor, NULL, &error), "rank 0");
    tensor = counting_tensor((axm_shape){1, {2}}, NULL);
    tensor.dtype = AXM_C64;
    assert_fails(axm_tensor_array_copy_tensor(&array, &tensor, &error), "no tensors of c64");
    assert_null(array);
}

static void a_tensor_needs_numbers(void **state) {
    (void)state;
    axm_tensor_type *type = make_type_of(LEAF("z"), 2);
    struct ArrowArray *values = ARRAY(2, BUFFERS(NULL, (int32_t[]){0, 1, 3}, "abc"));
    axm_tensor_array *array = NULL;
    axm_tensor tensor;
    assert_ok(
        axm_tensor_array_import(&array, type, ARRAY(1, BUFFERS(NULL), CHILD(values)), &error));
    assert_fails(axm_tensor_array_view(array, &tensor, &error),
                 "binary is not valid data type for a tensor");
    assert_fails(axm_tensor_array_row(array, 0, &tensor, &error), "binary is not valid");
    assert_fails(axm_tensor_type_packed_strides(type, tensor.strides, &error), "binary is not");
    axm_tensor_array_destroy(array);
    axm_tensor_type_destroy(type);
}

static void cells_of_the_highest_rank_are_viewed_one_by_one(void **state) {
    (void)state;
    axm_tensor_type *type =
        make_type((cell){{16, {2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3}}, NULL, {0}});
    axm_tensor_array *array = make_array(type, 2, NULL);
    axm_tensor tensor;
    assert_fails(axm_tensor_array_view(array, &tensor, &error), "limit of 16");
    assert_ok(axm_tensor_array_row(array, 1, &tensor, &error));
    assert_int_equal(value_at(&tensor, (axm_index){16, {1}}), 9);
    axm_tensor_array_destroy(array);
    axm_tensor_type_destroy(type);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_permuted_cell_shows_the_right_element),
        cmocka_unit_test(a_tensor_comes_back_from_its_array),
        cmocka_unit_test(the_stride_of_an_extent_of_one_does_not_matter),
        cmocka_unit_test(what_cannot_be_shared_is_copied),
        cmocka_unit_test(refuses_tensors_that_no_array_can_hold),
        cmocka_unit_test(a_tensor_needs_numbers),
        cmocka_unit_test(cells_of_the_highest_rank_are_viewed_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
