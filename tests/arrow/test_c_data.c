#include "arrow/c_schema.h"
#include "arrow/fixtures.h"

static void assert_entry(const struct ArrowSchema *field, const char *key, const char *value) {
    const axm_c_bytes found = axm_c_schema_find(field, key);
    assert_int_equal(found.size, strlen(value));
    assert_memory_equal(found.data, value, found.size);
}

static void a_field_outlives_its_type(void **state) {
    (void)state;
    const cell described = {{2, {3, 4}}, ORDER(1, 0), {0}};
    axm_tensor_type *type = make_type(described);
    struct ArrowSchema field;
    assert_ok(axm_tensor_type_export(type, "f0", &field, &error));
    axm_tensor_type_destroy(type);
    assert_string_equal(field.name, "f0");
    assert_int_equal(field.flags, ARROW_FLAG_NULLABLE);
    assert_entry(&field, "ARROW:extension:name", "arrow.fixed_shape_tensor");
    assert_entry(&field, "ARROW:extension:metadata", "{\"shape\":[3,4],\"permutation\":[1,0]}");

    assert_ok(axm_tensor_type_import(&type, &field, &error));
    assert_list(axm_tensor_type_logical_shape(type)->extents, 4, 3);
    axm_tensor_type_destroy(type);

    *strchr((char *)axm_c_schema_find(&field, "ARROW:extension:name").data, 'f') = 'm';
    assert_fails(axm_tensor_type_import(&type, &field, &error), "got arrow.mixed_shape_tensor");

    struct ArrowSchema moved = *field.children[0];
    field.children[0]->release = NULL;
    field.release(&field);
    assert_fails(axm_tensor_type_import(&type, &field, &error), "already released");
    assert_string_equal(moved.format, "l");
    moved.release(&moved);
    assert_null(moved.release);
}

static void storage_is_released_once_by_its_last_user(void **state) {
    (void)state;
    axm_tensor_type *type = make_type((cell){{1, {4}}, NULL, {0}});
    for (int last = 0; last < 4; last++) {
        int releases = 0;
        struct ArrowArray *values = ARRAY(12, .offset = 2, BUFFERS(NULL, counting()));
        struct ArrowArray *storage =
            ARRAY(3, .null_count = 1, BUFFERS("\x06"), CHILD(values), .private_data = &releases);
        axm_tensor_array *arrays[2] = {NULL};
        struct ArrowArray exports[2];
        assert_ok(axm_tensor_array_import(&arrays[0], type, storage, &error));
        assert_null(storage->release);
        assert_ok(axm_tensor_array_slice(&arrays[1], arrays[0], 1, 2, &error));
        assert_ok(axm_tensor_array_export(arrays[1], &exports[0], &error));
        exports[1] = *exports[0].children[0];
        exports[0].children[0]->release = NULL;
        assert_list(((int64_t[]){exports[0].offset, exports[0].length, exports[0].null_count,
                                 exports[1].offset, exports[1].length}),
                    1, 2, 0, 2, 12);
        assert_ptr_equal(exports[1].buffers[1], counting());

        for (int step = 1; step <= 4; step++) {
            const int user = (last + step) % 4;
            assert_int_equal(releases, 0);
            if (user < 2) {
                axm_tensor_array_destroy(arrays[user]);
            } else {
                exports[user - 2].release(&exports[user - 2]);
                assert_null(exports[user - 2].release);
            }
        }
        assert_int_equal(releases, 1);
    }
    axm_tensor_type_destroy(type);
}

static void refused_storage_stays_the_callers(void **state) {
    (void)state;
    int releases = 0;
    axm_tensor_type *type = make_type((cell){{1, {4}}, NULL, {0}});
    struct ArrowArray *storage = ARRAY(3, BUFFERS(NULL), .private_data = &releases);
    axm_tensor_array *array = NULL;
    assert_fails(axm_tensor_array_import(&array, type, storage, &error), "other children");
    assert_int_equal(releases, 0);
    storage->release(storage);
    assert_fails(axm_tensor_array_import(&array, type, storage, &error), "already released");
    axm_tensor_type_destroy(type);
}

static void an_owner_waits_for_the_export(void **state) {
    (void)state;
    int releases = 0;
    axm_tensor tensor;
    axm_tensor_array *array = NULL;
    struct ArrowArray storage;
    const axm_shape shape = {2, {3, 4}};
    assert_ok(axm_tensor_init(&tensor, AXM_I64, &shape, NULL, counting(), COUNTING_SIZE, &error));
    tensor.offset = 40;
    assert_ok(axm_tensor_array_from_tensor(&array, &tensor, &(axm_owner){count_release, &releases},
                                           &error));
    assert_ok(axm_tensor_array_export(array, &storage, &error));
    axm_tensor_array_destroy(array);
    assert_int_equal(releases, 0);
    assert_ptr_equal(storage.children[0]->buffers[1], counting() + 5);
    storage.release(&storage);
    assert_int_equal(releases, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_field_outlives_its_type),
        cmocka_unit_test(storage_is_released_once_by_its_last_user),
        cmocka_unit_test(refused_storage_stays_the_callers),
        cmocka_unit_test(an_owner_waits_for_the_export),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
