#include "arrow/fixtures.h"
#include "support/random.h"

static axm_tensor_array *slice_of(const axm_tensor_array *array, int64_t offset, int64_t length) {
    axm_tensor_array *slice = NULL;
    assert_ok(axm_tensor_array_slice(&slice, array, offset, length, &error));
    assert_ok(axm_tensor_array_validate(slice, &error));
    return slice;
}

/* The first value of a slice, or -1 if nulls keep it from being a tensor. */
static int64_t first_value(const axm_tensor_array *array, int64_t offset, int64_t length) {
    axm_tensor_array *slice = slice_of(array, offset, length);
    axm_tensor tensor;
    axm_error error;
    const bool viewed = axm_tensor_array_view(slice, &tensor, &error) == AXM_OK;
    assert_true(viewed || strstr(error.message, "Null values not supported in tensors"));
    const int64_t value = viewed ? value_at(&tensor, (axm_index){.rank = tensor.shape.rank}) : -1;
    axm_tensor_array_destroy(slice);
    return value;
}

static bool equal_and_destroy(axm_tensor_array *a, axm_tensor_array *b) {
    bool equal = false;
    assert_ok(axm_tensor_array_equal(a, b, &equal, &error));
    axm_tensor_array_destroy(a);
    axm_tensor_array_destroy(b);
    return equal;
}

static void slices_share_the_storage(void **state) {
    (void)state;
    axm_tensor_type *type = make_type((cell){{2, {3, 4}}, NULL, {0}});
    axm_tensor_array *array = make_array(type, 3, NULL);
    assert_int_equal(axm_tensor_array_length(array), 3);
    assert_int_equal(axm_tensor_array_null_count(array), 0);
    assert_ok(axm_tensor_array_validate(array, &error));
    assert_true(equal_and_destroy(slice_of(array, 0, 2), make_array(type, 2, NULL)));
    assert_false(equal_and_destroy(slice_of(array, 1, 2), make_array(type, 2, NULL)));
    assert_false(equal_and_destroy(slice_of(array, 0, 1), make_array(type, 2, NULL)));
    assert_true(equal_and_destroy(slice_of(array, 3, 0), make_array(type, 0, NULL)));
    assert_int_equal(first_value(array, 1, 2), 12);

    axm_tensor_array *slice = slice_of(array, 1, 2);
    axm_tensor_array_destroy(array);
    assert_int_equal(first_value(slice, 1, 1), 24);
    const int64_t outside[][2] = {{-1, 1}, {0, -1}, {1, 2}, {3, 0}, {INT64_MAX, INT64_MAX}};
    for (size_t i = 0; i < AXM_COUNT_OF(outside); i++) {
        assert_fails(axm_tensor_array_slice(&array, slice, outside[i][0], outside[i][1], &error),
                     "outside an array of 2");
    }
    assert_fails(axm_tensor_array_from_values(&array, type, 3, counting(), 287, NULL, NULL, &error),
                 "287 bytes do not hold 3 rows of 12 i64");
    axm_tensor_array_destroy(slice);
    axm_tensor_type_destroy(type);
}

static void empty_cells_still_count(void **state) {
    (void)state;
    axm_tensor_type *type = make_type((cell){{1, {0}}, NULL, {0}});
    axm_tensor_array *array = NULL;
    axm_tensor tensor;
    assert_ok(axm_tensor_array_from_values(&array, type, 3, NULL, 0, NULL, NULL, &error));
    assert_ok(axm_tensor_array_validate(array, &error));
    assert_int_equal(axm_tensor_array_length(array), 3);
    assert_ok(axm_tensor_array_view(array, &tensor, &error));
    assert_list(tensor.shape.extents, 3, 0);
    axm_tensor_array_destroy(array);
    axm_tensor_type_destroy(type);
}

static void both_offsets_count_and_nulls_outside_do_not(void **state) {
    (void)state;
    /* Of the rows that are left, row 1 is null, and row 3 holds a null value: 5 + 4 * 2 + 1. */
    axm_tensor_type *type = make_type((cell){{1, {2}}, NULL, {0}});
    struct ArrowArray *values = ARRAY(12, .offset = 5, .null_count = -1,
                                      BUFFERS((uint8_t[]){0xE0, 0xBF, 0xFF}, counting()));
    struct ArrowArray *rows =
        ARRAY(5, .offset = 1, .null_count = -1, BUFFERS((uint8_t[]){0x3A}), CHILD(values));
    axm_tensor_array *array = NULL;
    assert_ok(axm_tensor_array_import(&array, type, rows, &error));
    assert_int_equal(axm_tensor_array_null_count(array), 1);
    const int64_t firsts[] = {7, -1, 11, -1, 15};
    for (int row = 0; row < 5; row++) {
        axm_tensor tensor;
        assert_int_equal(axm_tensor_array_is_null(array, row), row == 1);
        assert_int_equal(first_value(array, row, 1), firsts[row]);
        assert_int_equal(axm_tensor_array_row(array, row, &tensor, NULL) != AXM_OK,
                         firsts[row] < 0);
    }
    assert_int_equal(first_value(array, 0, 5), -1);
    assert_false(axm_tensor_array_is_null(array, -1) || axm_tensor_array_is_null(array, 5));
    axm_tensor_array_destroy(array);
    axm_tensor_type_destroy(type);
}

static void counts_nulls_from_any_bit(void **state) {
    (void)state;
    random_state random = {3};
    uint8_t validity[40];
    random_fill(&random, validity, sizeof validity);
    axm_tensor_type *type = make_type((cell){{1, {0}}, NULL, {0}});
    axm_tensor_array *array = make_array(type, 320, validity);
    for (int trial = 0; trial < 500; trial++) {
        const int offset = random_between(&random, 0, 320);
        const int length = random_between(&random, 0, 320 - offset);
        int nulls = 0;
        for (int row = offset; row < offset + length; row++) {
            nulls += 1 - (validity[row / 8] >> row % 8 & 1);
        }
        axm_tensor_array *slice = slice_of(array, offset, length);
        assert_int_equal(axm_tensor_array_null_count(slice), nulls);
        axm_tensor_array_destroy(slice);
    }
    axm_tensor_array_destroy(array);
    axm_tensor_type_destroy(type);
}

/* One value for each row. */
static axm_status import_values(axm_tensor_array **array, const struct ArrowSchema *schema,
                                struct ArrowArray **values, axm_error *error) {
    static const void *no_bitmap[] = {NULL};
    axm_tensor_type *type = make_type_of(schema, 1);
    struct ArrowArray *rows =
        ARRAY(3, .n_buffers = 1, .buffers = no_bitmap, .n_children = 1, .children = values);
    const axm_status status = axm_tensor_array_import(array, type, rows, error);
    axm_tensor_type_destroy(type);
    return status;
}

static void finds_faults_of_structure_and_of_data(void **state) {
    (void)state;
    const int64_t *numbers = counting();
    struct ArrowArray *two = ARRAY(2, BUFFERS(NULL, numbers));
    struct {
        const struct ArrowSchema *schema;
        struct ArrowArray *values;
        const char *words;
    } rows[] = {
        {LEAF("l"), two, "needs 3 values, but has 2"},
        {LEAF("l"), NULL, "missing"},
        {LEAF("l"), ARRAY(3, BUFFERS(NULL)), "too few buffers"},
        {LEAF("l"), ARRAY(3, BUFFERS(NULL, NULL)), "no data buffer"},
        {LEAF("l"), ARRAY(3, .offset = -1, BUFFERS(NULL, numbers)), "out of range"},
        {LEAF("l"), ARRAY(3, .offset = INT64_MAX / 8, BUFFERS(NULL, numbers)), "out of range"},
        {LEAF("l"), ARRAY(3, .null_count = 1, BUFFERS(NULL, numbers)), "null count"},
        {LEAF("l"), ARRAY(3, BUFFERS(NULL, numbers), CHILD(two)), "other children"},
        {LEAF("l"), ARRAY(3, BUFFERS("\x05", numbers)), "claims 0 nulls, but its bitmap has 1"},
        {LEAF("z"), ARRAY(3, BUFFERS(NULL, (int32_t[]){0, 2, 1, 3}, "abc")), "value 1 has offsets"},
        {LEAF("U"), ARRAY(3, BUFFERS(NULL, numbers, "ab\xC3")), "value 2 is not UTF-8"},
        {LIST_OF("+L", LEAF("l")), ARRAY(3, BUFFERS(NULL, numbers), CHILD(two)), "value 2 has"},
        {SCHEMA("l", .dictionary = LEAF("l")), ARRAY(3, BUFFERS(NULL, numbers), .dictionary = two),
         "value 2 is outside its dictionary"},
    };
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        axm_tensor_array *array = NULL;
        assert_fails(import_values(&array, rows[i].schema, &rows[i].values, &error) != AXM_OK
                         ? AXM_INVALID
                         : axm_tensor_array_validate(array, &error),
                     rows[i].words);
        axm_tensor_array_destroy(array);
    }
}

static void compares_values_of_any_type(void **state) {
    (void)state;
    /* In each array, the first value equals the last and not the second. */
    struct ArrowArray *bytes = ARRAY(6, .offset = 1, BUFFERS(NULL, "-abaaab"));
    const int32_t pairs[] = {0, 2, 4, 6};
    struct {
        const struct ArrowSchema *schema;
        struct ArrowArray *values;
    } rows[] = {
        {LEAF("f"), ARRAY(3, BUFFERS(NULL, (float[]){0.0F, 1.0F, -0.0F}))},
        {LEAF("l"), ARRAY(3, .null_count = 2, BUFFERS("\x02", counting()))},
        {LEAF("b"), ARRAY(3, .offset = 1, BUFFERS(NULL, "\x0A"))},
        {LEAF("w:2"), ARRAY(3, BUFFERS(NULL, "abaaab"))},
        {LEAF("d:5,2,32"), ARRAY(3, BUFFERS(NULL, (int32_t[]){7, 8, 7}))},
        {LEAF("u"), ARRAY(3, BUFFERS(NULL, pairs, "abaaab"))},
        {LEAF("z"), ARRAY(3, BUFFERS(NULL, (int32_t[]){0, 1, 3, 4}, "aaaa"))},
        {LIST_OF("+l", LEAF("C")), ARRAY(3, BUFFERS(NULL, pairs), CHILD(bytes))},
        {LIST_OF("+w:2", LEAF("C")), ARRAY(3, BUFFERS(NULL), CHILD(bytes))},
        {LIST_OF("+s", LEAF("C")), ARRAY(3, BUFFERS(NULL), CHILD(bytes))},
        {SCHEMA("l", .dictionary = LEAF("C")),
         ARRAY(3, BUFFERS(NULL, counting()), .dictionary = bytes)},
    };
    axm_tensor_array *array = NULL;
    for (size_t i = 0; i < AXM_COUNT_OF(rows); i++) {
        assert_ok(import_values(&array, rows[i].schema, &rows[i].values, &error));
        assert_true(equal_and_destroy(slice_of(array, 0, 1), slice_of(array, 2, 1)));
        assert_false(equal_and_destroy(slice_of(array, 0, 1), slice_of(array, 1, 1)));
        axm_tensor_array_destroy(array);
    }
    struct ArrowArray *views = ARRAY(3, BUFFERS(NULL, (char[48]){0}, NULL));
    bool equal = false;
    assert_ok(import_values(&array, LEAF("vu"), &views, &error));
    assert_fails(axm_tensor_array_equal(array, array, &equal, &error), "string_view");
    axm_tensor_array_destroy(array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_share_the_storage),
        cmocka_unit_test(empty_cells_still_count),
        cmocka_unit_test(both_offsets_count_and_nulls_outside_do_not),
        cmocka_unit_test(counts_nulls_from_any_bit),
        cmocka_unit_test(finds_faults_of_structure_and_of_data),
        cmocka_unit_test(compares_values_of_any_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
