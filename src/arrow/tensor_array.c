/* Making arrays, slicing them, and their nulls. */
#include <axismap/c_data.h>

#include <inttypes.h>
#include <stdlib.h>

#include "arrow/tensor_objects.h"
#include "support/arithmetic.h"
#include "support/context.h"

/* What a fixed-size list over the caller's buffers points to. */
typedef struct lent_storage {
    axm_owner owner;
    const void *row_buffers[1];
    const void *value_buffers[2];
    struct ArrowArray values;
    struct ArrowArray *children[1];
} lent_storage;

axm_status axm_tensor_array_import(axm_tensor_array **array, const axm_tensor_type *type,
                                   struct ArrowArray *storage, axm_error *error) {
    *array = NULL;
    AXM_TRY(axm_c_array_check(&type->storage, storage, error));
    const struct ArrowArray rows = *storage;
    axm_tensor_array *made = malloc(sizeof *made);
    axm_shared_array *shared = made != NULL ? axm_shared_array_create(storage) : NULL;
    if (shared == NULL) {
        free(made);
        return axm_out_of_memory(error);
    }
    *made = (axm_tensor_array){axm_tensor_type_retain(type), shared, rows};
    *array = made;
    return AXM_OK;
}

/* The values have no memory of their own, as this child is never handed out. */
static void release_lent(struct ArrowArray *array) {
    lent_storage *lent = array->private_data;
    if (lent != NULL && lent->owner.release != NULL) {
        lent->owner.release(lent->owner.context);
    }
    free(lent);
    array->release = NULL;
}

axm_status axm_tensor_array_from_values(axm_tensor_array **array, const axm_tensor_type *type,
                                        int64_t length, const void *values, size_t values_size,
                                        const uint8_t *validity, const axm_owner *owner,
                                        axm_error *error) {
    *array = NULL;
    AXM_TRY(axm_tensor_type_need_numbers(type, error));
    int64_t count = 0;
    if (length < 0 || !axm_checked_multiply(length, type->list_size, &count) ||
        (uint64_t)count > values_size / axm_dtype_size(type->dtype)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%zu bytes do not hold %" PRId64 " rows of %" PRId64 " %s values",
                        values_size, length, type->list_size, axm_dtype_name(type->dtype));
    }
    lent_storage *lent = malloc(sizeof *lent);
    if (lent == NULL) {
        return axm_out_of_memory(error);
    }
    *lent = (lent_storage){.owner = owner != NULL ? *owner : (axm_owner){NULL, NULL},
                           .row_buffers = {validity},
                           .value_buffers = {NULL, values},
                           .values = {.length = count,
                                      .n_buffers = 2,
                                      .buffers = lent->value_buffers,
                                      .release = release_lent},
                           .children = {&lent->values}};
    struct ArrowArray rows = {.length = length,
                              .null_count = axm_count_clear_bits(validity, 0, length),
                              .n_buffers = 1,
                              .n_children = 1,
                              .buffers = lent->row_buffers,
                              .children = lent->children,
                              .release = release_lent,
                              .private_data = lent};
    const axm_status status = axm_tensor_array_import(array, type, &rows, error);
    if (status != AXM_OK) {
        free(lent);
    }
    return status;
}

axm_status axm_tensor_array_slice(axm_tensor_array **slice, const axm_tensor_array *array,
                                  int64_t offset, int64_t length, axm_error *error) {
    *slice = NULL;
    if (offset < 0 || length < 0 || length > array->rows.length - offset) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%" PRId64 " rows from row %" PRId64 " are outside an array of %" PRId64,
                        length, offset, array->rows.length);
    }
    axm_tensor_array *made = malloc(sizeof *made);
    if (made == NULL) {
        return axm_out_of_memory(error);
    }
    *made = (axm_tensor_array){axm_tensor_type_retain(array->type),
                               axm_shared_array_retain(array->shared), array->rows};
    made->rows.offset += offset;
    made->rows.length = length;
    made->rows.null_count = axm_c_array_nulls(&array->rows, offset, length);
    *slice = made;
    return AXM_OK;
}

void axm_tensor_array_destroy(axm_tensor_array *array) {
    if (array != NULL) {
        axm_shared_array_drop(array->shared);
        axm_tensor_type_destroy(array->type);
        free(array);
    }
}

const axm_tensor_type *axm_tensor_array_type(const axm_tensor_array *array) {
    return array->type;
}

int64_t axm_tensor_array_length(const axm_tensor_array *array) {
    return array->rows.length;
}

int64_t axm_tensor_array_null_count(const axm_tensor_array *array) {
    return axm_c_array_nulls(&array->rows, 0, array->rows.length);
}

bool axm_tensor_array_is_null(const axm_tensor_array *array, int64_t row) {
    return row >= 0 && row < array->rows.length && axm_c_array_nulls(&array->rows, row, 1) != 0;
}
