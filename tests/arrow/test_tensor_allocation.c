/* Each allocation of each call fails in turn, cJSON's included. */
#include <stdlib.h>

#include <cjson/cJSON.h>

#include "arrow/fixtures.h"
#include "support/failing_allocator.h"

/* Each step runs only while all before it have succeeded. */
#define STEP(call) (status = status == AXM_OK ? (call) : status)

static axm_status parse_and_share(void *context, axm_error *error) {
    (void)context;
    static const char metadata[] =
        "{\"shape\":[2,1],\"permutation\":[1,0],\"dim_names\":[\"x\",\"y\"],\"other\":0.5}";
    const struct ArrowSchema *schema = LIST_OF("+w:2", SCHEMA("l", .dictionary = LEAF("l")));
    int releases = 0;
    struct ArrowArray *dictionary = ARRAY(4, BUFFERS(NULL, counting()));
    struct ArrowArray *values = ARRAY(4, BUFFERS(NULL, counting()), .dictionary = dictionary);
    struct ArrowArray *storage = ARRAY(2, BUFFERS(NULL), CHILD(values), .private_data = &releases);
    axm_tensor_type *types[2] = {NULL};
    axm_tensor_array *arrays[2] = {NULL};
    struct ArrowSchema field = {.release = NULL};
    struct ArrowArray exported = {.release = NULL};

    axm_status status = axm_tensor_type_parse(&types[0], schema, metadata, strlen(metadata), error);
    STEP(axm_tensor_type_export(types[0], "f0", &field, error));
    STEP(axm_tensor_type_import(&types[1], &field, error));
    STEP(axm_tensor_array_import(&arrays[0], types[1], storage, error));
    STEP(axm_tensor_array_slice(&arrays[1], arrays[0], 1, 1, error));
    STEP(axm_tensor_array_export(arrays[1], &exported, error));

    if (field.release != NULL) {
        field.release(&field);
    }
    if (exported.release != NULL) {
        exported.release(&exported);
    }
    assert_int_equal(storage->release == NULL, arrays[0] != NULL);
    for (int i = 0; i < 2; i++) {
        axm_tensor_type_destroy(types[i]);
        axm_tensor_array_destroy(arrays[i]);
    }
    assert_int_equal(releases, storage->release == NULL);
    return status;
}

static axm_status start_from_a_tensor(void *context, axm_error *error) {
    (void)context;
    const axm_tensor tensor = {AXM_I64,    {2, {2, 3}},   {24, 8}, {NULL, "W"},
                               counting(), COUNTING_SIZE, 0};
    int releases = 0;
    const axm_owner owner = {count_release, &releases};
    axm_encoder encoder = {.domain = &axm_matrix_domain};
    axm_tensor_type *type = NULL;
    axm_tensor_array *shared = NULL;
    axm_tensor_array *copied = NULL;
    struct DLManagedTensorVersioned *versioned = NULL;
    struct DLManagedTensor *legacy = NULL;

    axm_status status = axm_domain_parse(encoder.domain, "HW", &encoder.permutation, error);
    STEP(axm_tensor_type_from_encoder(&type, &encoder, AXM_I64, &tensor.shape, error));
    STEP(axm_tensor_array_from_tensor(&shared, &tensor, &owner, error));
    STEP(axm_tensor_array_copy_tensor(&copied, &tensor, error));
    STEP(axm_dlpack_export(&tensor, true, &owner, &versioned, error));
    STEP(axm_dlpack_export_legacy(&tensor, &owner, &legacy, error));

    const int users = (shared != NULL) + (versioned != NULL) + (legacy != NULL);
    axm_tensor view;
    axm_owner deleter;
    bool read_only = false;
    if (versioned != NULL && axm_dlpack_import(versioned, &view, &read_only, &deleter, NULL) == 0) {
        deleter.release(deleter.context);
    }
    if (legacy != NULL && axm_dlpack_import_legacy(legacy, &view, &deleter, NULL) == AXM_OK) {
        deleter.release(deleter.context);
    }
    axm_tensor_array_destroy(copied);
    axm_tensor_array_destroy(shared);
    axm_tensor_type_destroy(type);
    assert_int_equal(releases, users);
    return status;
}

static void every_failure_is_an_error_without_a_leak(void **state) {
    (void)state;
    cJSON_InitHooks(&(cJSON_Hooks){malloc, free});
    assert_true(fail_each_allocation(parse_and_share, NULL) > 50);
    assert_true(fail_each_allocation(start_from_a_tensor, NULL) > 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_failure_is_an_error_without_a_leak)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
