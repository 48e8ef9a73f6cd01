/* Columns of lists, through the C Data Interface. lists/lists.h has the overview. */
#include <axismap/column.h>

#include "arrow/c_array.h"
#include "arrow/lists/lists.h"
#include "arrow/value_format.h"
#include "support/arithmetic.h"
#include "support/error.h"

static bool is_canonical(const struct ArrowSchema *field) {
    const axm_c_bytes name = axm_c_schema_find(field, AXM_EXTENSION_NAME_KEY);
    return name.data != NULL && axm_arrow_extension_find(name.data, name.size) != NULL;
}

static axm_status describe_lists(const struct ArrowSchema *field, axm_lists *lists,
                                 axm_error *error) {
    *lists = (axm_lists){0};
    for (;; field = field->children[0]) {
        /* An extension type inside the lists gives its numbers a meaning that would be lost. */
        const axm_c_bytes inner = axm_c_schema_find(field, AXM_EXTENSION_NAME_KEY);
        if (lists->depth > 0 && inner.data != NULL) {
            return AXM_FAIL(error, AXM_WRONG_TYPE, "expected lists of numbers, got lists of %.*s",
                            (int)axm_min((int64_t)inner.size, 200), inner.data);
        }
        const axm_value_format format = axm_value_format_of(field);
        if (format.kind != AXM_VALUES_LIST && format.kind != AXM_VALUES_FIXED_LIST) {
            break;
        }
        const int offset_size = format.kind == AXM_VALUES_LIST ? (int)format.width : 0;
        AXM_TRY(axm_lists_add_level(lists, offset_size, format.width, error));
    }
    lists->dtype = axm_value_type_dtype(field);
    if (lists->depth == 0 || lists->dtype == AXM_NO_DTYPE) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "expected tensors or lists of numbers, got %s %s",
                        lists->depth == 0 ? "plain" : "lists of", axm_value_type_name(field));
    }
    return AXM_OK;
}

axm_status axm_column_type(axm_tensor_type **type, const struct ArrowSchema *field,
                           const struct ArrowArray *chunks, size_t chunk_count, axm_error *error) {
    *type = NULL;
    AXM_TRY(axm_c_field_check(field, error));
    if (is_canonical(field)) {
        return axm_tensor_type_import(type, field, error);
    }
    axm_lists lists;
    AXM_TRY(describe_lists(field, &lists, error));
    AXM_TRY(axm_lists_declare(&lists, axm_c_schema_find(field, AXM_EXTENSION_NAME_KEY),
                              axm_c_schema_find(field, AXM_EXTENSION_METADATA_KEY), error));
    for (size_t i = 0; i < chunk_count; i++) {
        AXM_TRY(axm_c_array_check(field, &chunks[i], error));
        if (axm_lists_learn(&lists, &chunks[i])) {
            break;
        }
    }
    return axm_lists_type(type, &lists, error);
}

static bool stores(const struct ArrowSchema *field, const axm_tensor_type *type) {
    const axm_value_format format = axm_value_format_of(field);
    return format.kind == AXM_VALUES_FIXED_LIST &&
           format.width == axm_tensor_type_list_size(type) &&
           axm_c_schema_same_type(field->children[0], axm_tensor_type_storage(type)->children[0]);
}

axm_status axm_column_import(axm_tensor_array **array, const axm_tensor_type *type,
                             const struct ArrowSchema *field, struct ArrowArray *chunk,
                             int64_t first_row, axm_error *error) {
    *array = NULL;
    AXM_TRY(axm_c_field_check(field, error));
    if (is_canonical(field) && stores(field, type)) {
        return axm_tensor_array_import(array, type, chunk, error);
    }
    axm_lists lists;
    AXM_TRY(describe_lists(field, &lists, error));
    if (lists.dtype != axm_tensor_type_dtype(type)) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "the column holds %s, but the type does not",
                        axm_dtype_name(lists.dtype));
    }
    AXM_TRY(axm_lists_set_shape(&lists, axm_tensor_type_stored_shape(type), error));
    AXM_TRY(axm_c_array_check(field, chunk, error));
    return axm_lists_import(array, type, &lists, chunk, first_row, INT64_MAX, error);
}
