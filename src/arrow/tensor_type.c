#include <axismap/tensor_type.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arrow/c_schema.h"
#include "arrow/tensor_objects.h"
#include "arrow/value_format.h"
#include "support/json/json.h"
#include "support/json/utf8.h"
#include "support/sized.h"
#include "support/text.h"

static axm_status check_cell(const axm_tensor_type_spec *spec, int64_t *list_size,
                             axm_error *error) {
    const axm_shape *shape = &spec->shape;
    AXM_TRY(axm_shape_count(shape, list_size, error));
    if (*list_size > INT32_MAX) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "a cell of shape %s has more elements than Arrow's limit of 2^31 - 1",
                        axm_list_print(shape->extents, shape->rank).text);
    }
    if (spec->permutation == NULL) {
        return AXM_OK;
    }
    if (axm_permutation_rank(spec->permutation) != shape->rank) {
        return AXM_FAIL(error, AXM_INVALID,
                        "permutation size must match shape size: expected %d, got %d", shape->rank,
                        axm_permutation_rank(spec->permutation));
    }
    const axm_status status = axm_permutation_check(spec->permutation, shape->rank, error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "Invalid permutation: ");
    }
    return status;
}

static axm_status check_names(const axm_tensor_type_spec *spec, size_t *size, axm_error *error) {
    if (spec->names == NULL) {
        return AXM_OK;
    }
    if (spec->name_count != (size_t)spec->shape.rank) {
        return AXM_FAIL(error, AXM_INVALID,
                        "dim_names size must match shape size: expected %d, got %zu",
                        spec->shape.rank, spec->name_count);
    }
    for (size_t i = 0; i < spec->name_count; i++) {
        const char *name = spec->names[i];
        if (name == NULL || axm_utf8_valid_length(name, strlen(name)) != strlen(name)) {
            return AXM_FAIL(error, AXM_INVALID, "Invalid dim_names: name %zu is not UTF-8 text", i);
        }
        *size += strlen(name) + 1;
    }
    return AXM_OK;
}

static axm_status make_storage(axm_tensor_type *type, const axm_tensor_type_spec *spec,
                               axm_error *error) {
    struct ArrowSchema values = {.flags = ARROW_FLAG_NULLABLE};
    if (spec->value_type == NULL) {
        AXM_TRY(axm_value_format_for(spec->dtype, &values.format, error));
    } else if (spec->dtype == AXM_NO_DTYPE) {
        values = *spec->value_type;
    } else {
        return AXM_FAIL(error, AXM_INVALID, "give a dtype or a value type, not both");
    }
    values.name = values.name != NULL && values.name[0] != '\0' ? values.name : "item";

    char format[sizeof "+w:-9223372036854775808"];
    (void)snprintf(format, sizeof format, "+w:%" PRId64, type->list_size);
    const struct ArrowSchema storage = {.format = format,
                                        .flags = ARROW_FLAG_NULLABLE,
                                        .n_children = 1,
                                        .children = (struct ArrowSchema *[]){&values}};
    AXM_TRY(axm_c_schema_check(&storage, error));
    type->dtype = axm_value_type_dtype(&values);
    return axm_c_schema_copy(&storage, &type->storage, error);
}

static void describe_cell(axm_tensor_type *type, const axm_tensor_type_spec *spec) {
    const int rank = spec->shape.rank;
    char *text = type->name_texts;
    type->stored_shape.rank = rank;
    type->logical_shape.rank = rank;
    for (int i = 0; i < rank; i++) {
        type->stored_shape.extents[i] = spec->shape.extents[i];
        if (spec->names != NULL) {
            type->stored_names[i] = text;
            text = stpcpy(text, spec->names[i]) + 1;
        }
    }
    for (int i = 0; i < rank; i++) {
        const int stored = spec->permutation ? axm_permutation_get(spec->permutation, i) : i;
        (void)axm_permutation_set(&type->permutation, i, stored, NULL);
        type->logical_shape.extents[i] = type->stored_shape.extents[stored];
        type->logical_names[i] = type->stored_names[stored];
    }
}

static axm_status serialise(axm_tensor_type *type, axm_error *error) {
    const int rank = type->stored_shape.rank;
    cJSON *root =
        AXM_JSON_OBJECT({"shape", axm_json_create_integers(type->stored_shape.extents, rank)});
    if (!axm_permutation_is_identity(&type->permutation)) {
        int64_t list[AXM_MAX_RANK];
        for (int i = 0; i < rank; i++) {
            list[i] = axm_permutation_get(&type->permutation, i);
        }
        root = AXM_JSON_WITH(root, {"permutation", axm_json_create_integers(list, rank)});
    }
    if (type->stored_names[0] != NULL) {
        root =
            AXM_JSON_WITH(root, {"dim_names", cJSON_CreateStringArray(type->stored_names, rank)});
    }
    type->metadata = cJSON_PrintUnformatted(root);
    cJSON_Delete(root);
    if (type->metadata == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a tensor type's JSON");
    }
    if (strlen(type->metadata) > AXM_MAX_TENSOR_METADATA) {
        return AXM_FAIL(error, AXM_LIMIT, "the names take more than the limit of %zu bytes of JSON",
                        AXM_MAX_TENSOR_METADATA);
    }
    return AXM_OK;
}

axm_status axm_tensor_type_create(axm_tensor_type **type, const axm_tensor_type_spec *spec,
                                  axm_error *error) {
    *type = NULL;
    int64_t list_size = 0;
    size_t names_size = 0;
    axm_tensor_type_spec copy;
    AXM_TRY(AXM_SIZED_READ(axm_tensor_type_spec, name_count, &copy, spec, error));
    AXM_TRY(check_cell(&copy, &list_size, error));
    AXM_TRY(check_names(&copy, &names_size, error));
    axm_tensor_type *made = calloc(1, sizeof *made + names_size);
    if (made == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a tensor type");
    }
    atomic_init(&made->users, 1);
    made->list_size = list_size;
    describe_cell(made, &copy);
    axm_status status = make_storage(made, &copy, error);
    if (status == AXM_OK) {
        status = serialise(made, error);
    }
    if (status != AXM_OK) {
        axm_tensor_type_destroy(made);
        return status;
    }
    *type = made;
    return AXM_OK;
}

axm_tensor_type *axm_tensor_type_retain(const axm_tensor_type *type) {
    axm_tensor_type *retained = (axm_tensor_type *)type;
    retained->users++;
    return retained;
}

void axm_tensor_type_destroy(axm_tensor_type *type) {
    if (type == NULL || --type->users != 0) {
        return;
    }
    if (type->storage.release != NULL) {
        type->storage.release(&type->storage);
    }
    if (type->metadata != NULL) {
        cJSON_free(type->metadata);
    }
    free(type);
}

const char *axm_tensor_type_metadata(const axm_tensor_type *type) {
    return type->metadata;
}

/* A shape, a permutation and names serialise in one way only. */
bool axm_tensor_type_equal(const axm_tensor_type *a, const axm_tensor_type *b) {
    return strcmp(a->metadata, b->metadata) == 0 &&
           axm_c_schema_same_type(&a->storage, &b->storage);
}

axm_dtype axm_tensor_type_dtype(const axm_tensor_type *type) {
    return type->dtype;
}

const struct ArrowSchema *axm_tensor_type_storage(const axm_tensor_type *type) {
    return &type->storage;
}

int64_t axm_tensor_type_list_size(const axm_tensor_type *type) {
    return type->list_size;
}

const axm_permutation *axm_tensor_type_permutation(const axm_tensor_type *type) {
    return &type->permutation;
}

const axm_shape *axm_tensor_type_stored_shape(const axm_tensor_type *type) {
    return &type->stored_shape;
}

const axm_shape *axm_tensor_type_logical_shape(const axm_tensor_type *type) {
    return &type->logical_shape;
}

const char *const *axm_tensor_type_stored_names(const axm_tensor_type *type) {
    return type->stored_names[0] != NULL ? type->stored_names : NULL;
}

const char *const *axm_tensor_type_logical_names(const axm_tensor_type *type) {
    return type->logical_names[0] != NULL ? type->logical_names : NULL;
}

axm_status axm_tensor_type_need_numbers(const axm_tensor_type *type, axm_error *error) {
    if (type->dtype == AXM_NO_DTYPE) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "%s is not valid data type for a tensor; cast the values to integers or "
                        "floats",
                        axm_value_type_name(type->storage.children[0]));
    }
    return AXM_OK;
}

axm_status axm_tensor_type_view_strides(const axm_tensor_type *type, int64_t *strides,
                                        axm_error *error) {
    int64_t stored[AXM_MAX_RANK];
    AXM_TRY(axm_tensor_type_need_numbers(type, error));
    AXM_TRY(axm_contiguous_strides(type->dtype, &type->stored_shape, AXM_ROW_MAJOR, stored, error));
    for (int i = 0; i < type->stored_shape.rank; i++) {
        strides[i] = stored[axm_permutation_get(&type->permutation, i)];
    }
    return AXM_OK;
}

axm_status axm_tensor_type_packed_strides(const axm_tensor_type *type, int64_t *strides,
                                          axm_error *error) {
    AXM_TRY(axm_tensor_type_need_numbers(type, error));
    return axm_contiguous_strides(type->dtype, &type->logical_shape, AXM_ROW_MAJOR, strides, error);
}
