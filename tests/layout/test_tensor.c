#include <axismap/plan.h>

#include <math.h>

#include "support/check.h"

static int64_t cells[36];

static void row_and_column_major(void **state) {
    (void)state;
    const axm_shape shape = {3, {3, 3, 4}};
    axm_tensor tensor;
    assert_ok(axm_tensor_init(&tensor, AXM_I64, &shape, NULL, cells, sizeof cells, &error));
    assert_list(tensor.strides, 96, 32, 8);
    assert_true(axm_tensor_is_contiguous(&tensor));
    assert_false(axm_tensor_has_order(&tensor, AXM_COLUMN_MAJOR));
    assert_ptr_equal(axm_tensor_at(&tensor, &(axm_index){3, {1, 0, 2}}), &cells[14]);
    assert_null(axm_tensor_at(&tensor, &(axm_index){3, {1, 3, 2}}));

    assert_ok(axm_contiguous_strides(AXM_I64, &shape, AXM_COLUMN_MAJOR, tensor.strides, &error));
    assert_list(tensor.strides, 8, 24, 72);
    assert_true(axm_tensor_is_contiguous(&tensor));
    assert_false(axm_tensor_has_order(&tensor, AXM_ROW_MAJOR));

    assert_ok(axm_tensor_init(&tensor, AXM_I64, &shape, (const int64_t[]){96, 8, 24}, cells,
                              sizeof cells, &error));
    assert_false(axm_tensor_is_contiguous(&tensor));
}

static void empty_tensors_and_scalars(void **state) {
    (void)state;
    int64_t strides[3];
    for (axm_order order = AXM_ROW_MAJOR; order <= AXM_COLUMN_MAJOR; order++) {
        assert_ok(
            axm_contiguous_strides(AXM_I64, &(axm_shape){3, {3, 0, 4}}, order, strides, &error));
        assert_list(strides, 8, 8, 8);
    }
    axm_tensor empty;
    assert_ok(axm_tensor_init(&empty, AXM_I64, &(axm_shape){1, {0}}, NULL, NULL, 0, &error));
    assert_list(empty.strides, 8);
    assert_true(axm_tensor_is_contiguous(&empty));
    assert_ok(axm_tensor_copy(&empty, &empty, &error));

    int64_t count = 0;
    axm_tensor scalar;
    assert_ok(axm_shape_count(&(axm_shape){0}, &count, &error));
    assert_int_equal(count, 1);
    assert_fails(axm_tensor_init(&scalar, AXM_I64, &(axm_shape){0}, NULL, cells, 7, &error),
                 "outside");
}

static void strides_stay_inside_the_buffer(void **state) {
    (void)state;
    const axm_shape shape = {3, {3, 3, 4}};
    axm_tensor tensor;
    assert_fails(axm_tensor_init(&tensor, AXM_I64, &shape, (const int64_t[]){96, 8, 32}, cells,
                                 sizeof cells, &error),
                 "outside its buffer of 288 bytes");
    assert_fails(axm_tensor_init(&tensor, AXM_I64, &shape, (const int64_t[]){96, 32, -8}, cells,
                                 sizeof cells, &error),
                 "outside");
    assert_fails(axm_tensor_init(&tensor, AXM_I64, &shape, (const int64_t[]){INT64_MIN, 32, 8},
                                 cells, sizeof cells, &error),
                 "limit");
    assert_fails(
        axm_tensor_init(&tensor, AXM_I64, &(axm_shape){2, {INT64_MAX, 2}}, NULL, cells, 8, &error),
        "limit");
    assert_fails(
        axm_tensor_init(&tensor, AXM_I64, &(axm_shape){1, {INT64_MAX}}, NULL, cells, 8, &error),
        "limit");
    assert_fails(axm_tensor_init(&tensor, AXM_NO_DTYPE, &shape, NULL, cells, 8, &error),
                 "element type");
    assert_fails(axm_tensor_init(&tensor, AXM_I64, &shape, NULL, NULL, 288, &error), "no buffer");

    tensor = (axm_tensor){AXM_I64,     shape, {96, 0, -8}, .buffer = cells, .buffer_size = 224,
                          .offset = 24};
    assert_ok(axm_tensor_check(&tensor, &error));
    tensor.offset = 23;
    assert_fails(axm_tensor_check(&tensor, &error), "outside");
}

static void equality_and_copying_ignore_strides(void **state) {
    (void)state;
    const axm_shape shape = {2, {2, 3}};
    float rows[] = {0.0F, 1, 2, 3, 4, NAN};
    float columns[] = {-0.0F, 3, 1, 4, 2, -NAN};
    axm_tensor a;
    axm_tensor b;
    assert_ok(axm_tensor_init(&a, AXM_F32, &shape, NULL, rows, sizeof rows, &error));
    assert_ok(axm_tensor_init(&b, AXM_F32, &shape, (const int64_t[]){4, 8}, columns, sizeof columns,
                              &error));
    assert_true(axm_tensor_equal(&a, &b));
    rows[4] = 9;
    assert_false(axm_tensor_equal(&a, &b));
    assert_ok(axm_tensor_copy(&a, &b, &error));
    assert_true(columns[3] == 9);
    assert_true(axm_tensor_equal(&a, &b));

    b.dtype = AXM_I32;
    assert_false(axm_tensor_equal(&a, &b));
    assert_fails(axm_tensor_copy(&a, &b, &error), "cannot copy f32 [2,3] into i32 [2,3]");
    assert_fails(axm_tensor_copy(&a, &a, &error), "overlap");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(row_and_column_major),
        cmocka_unit_test(empty_tensors_and_scalars),
        cmocka_unit_test(strides_stay_inside_the_buffer),
        cmocka_unit_test(equality_and_copying_ignore_strides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
