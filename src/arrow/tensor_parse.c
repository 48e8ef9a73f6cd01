/* Reads a tensor type from its JSON, and finds it by its extension name. */
#include <inttypes.h>
#include <string.h>

#include "arrow/c_schema.h"
#include "arrow/tensor_objects.h"
#include "arrow/value_format.h"
#include "support/json/json.h"
#include "support/text.h"

#define INVALID_JSON "Invalid serialized JSON data: "

/* What has been read so far. The names point into the parsed JSON. */
typedef struct parsed_type {
    axm_tensor_type_spec spec;
    axm_permutation permutation;
    const char *names[AXM_MAX_RANK];
} parsed_type;

static axm_status within(const char *context, axm_status status, axm_error *error) {
    if (status != AXM_OK && status != AXM_NO_MEMORY) {
        axm_error_prefix(error, "%s", context);
    }
    return status;
}

/* `*list` is NULL for a key that is absent or null. */
static axm_status find_list(const cJSON *root, const char *key, const cJSON **list,
                            axm_error *error) {
    AXM_TRY(axm_json_member(root, key, list, error));
    *list = cJSON_IsNull(*list) ? NULL : *list;
    if (*list != NULL && !cJSON_IsArray(*list)) {
        return AXM_FAIL(error, AXM_INVALID, "\"%s\" is not a list", key);
    }
    return AXM_OK;
}

static axm_status check_length(const cJSON *list, int rank, axm_error *error) {
    if (cJSON_GetArraySize(list) != rank) {
        return AXM_FAIL(error, AXM_INVALID, "its size is %d, but the shape's is %d",
                        cJSON_GetArraySize(list), rank);
    }
    return AXM_OK;
}

static axm_status read_shape(const cJSON *root, axm_shape *shape, axm_error *error) {
    const cJSON *list = NULL;
    AXM_TRY(find_list(root, "shape", &list, error));
    if (list == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "there is no \"shape\"");
    }
    if (cJSON_GetArraySize(list) > AXM_MAX_RANK) {
        return AXM_FAIL(error, AXM_LIMIT, "the shape's rank of %d is above the limit of %d",
                        cJSON_GetArraySize(list), AXM_MAX_RANK);
    }
    for (const cJSON *item = list->child; item != NULL; item = item->next) {
        int64_t *extent = &shape->extents[shape->rank++];
        AXM_TRY(within("in the shape, ", axm_json_count(item, extent, error), error));
    }
    return AXM_OK;
}

static axm_status read_permutation(const cJSON *root, const char *key, parsed_type *parsed,
                                   axm_error *error) {
    const int rank = parsed->spec.shape.rank;
    const cJSON *list = NULL;
    AXM_TRY(find_list(root, key, &list, error));
    if (list == NULL) {
        return AXM_OK;
    }
    AXM_TRY(check_length(list, rank, error));
    axm_permutation permutation = {0};
    int axis = 0;
    for (const cJSON *item = list->child; item != NULL; item = item->next) {
        int64_t dimension = 0;
        AXM_TRY(axm_json_count(item, &dimension, error));
        if (dimension >= rank) {
            return AXM_FAIL(error, AXM_INVALID, "%" PRId64 " is no dimension of a shape of size %d",
                            dimension, rank);
        }
        AXM_TRY(axm_permutation_set(&permutation, axis++, (int)dimension, error));
    }
    AXM_TRY(axm_permutation_check(&permutation, rank, error));
    if (parsed->spec.permutation && !axm_permutation_equal(&permutation, &parsed->permutation)) {
        return AXM_FAIL(error, AXM_INVALID, "\"permutation\" and \"permutations\" disagree");
    }
    parsed->permutation = permutation;
    parsed->spec.permutation = &parsed->permutation;
    return AXM_OK;
}

static axm_status read_names(const cJSON *root, parsed_type *parsed, axm_error *error) {
    const cJSON *list = NULL;
    AXM_TRY(find_list(root, "dim_names", &list, error));
    if (list == NULL) {
        return AXM_OK;
    }
    AXM_TRY(check_length(list, parsed->spec.shape.rank, error));
    for (const cJSON *item = list->child; item != NULL; item = item->next) {
        if (!cJSON_IsString(item)) {
            return AXM_FAIL(error, AXM_INVALID, "name %zu is not a string",
                            parsed->spec.name_count);
        }
        parsed->names[parsed->spec.name_count++] = item->valuestring;
    }
    parsed->spec.names = parsed->names;
    return AXM_OK;
}

static axm_status check_list_size(const axm_shape *shape, int64_t list_size, axm_error *error) {
    int64_t count = 0;
    AXM_TRY(axm_shape_count(shape, &count, error));
    if (count != list_size) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the shape %s has %" PRId64 " elements, but the storage's list size is "
                        "%" PRId64,
                        axm_list_print(shape->extents, shape->rank).text, count, list_size);
    }
    return AXM_OK;
}

static axm_status read_type(axm_tensor_type **type, const struct ArrowSchema *storage,
                            const cJSON *root, axm_error *error) {
    parsed_type parsed = {.spec = {.size = sizeof parsed.spec, .value_type = storage->children[0]}};
    AXM_TRY(within(INVALID_JSON, read_shape(root, &parsed.spec.shape, error), error));
    /* The second spelling is that of arrow-rs. */
    static const char *const keys[] = {"permutation", "permutations"};
    for (int i = 0; i < 2; i++) {
        const axm_status status = read_permutation(root, keys[i], &parsed, error);
        AXM_TRY(within("Invalid permutation: ", status, error));
    }
    AXM_TRY(within("Invalid dim_names: ", read_names(root, &parsed, error), error));
    AXM_TRY(check_list_size(&parsed.spec.shape, axm_value_format_of(storage).width, error));
    return axm_tensor_type_create(type, &parsed.spec, error);
}

axm_status axm_tensor_type_parse(axm_tensor_type **type, const struct ArrowSchema *storage,
                                 const char *metadata, size_t length, axm_error *error) {
    *type = NULL;
    if (storage->format != NULL && axm_value_format_of(storage).kind != AXM_VALUES_FIXED_LIST) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "Expected FixedSizeList storage type, got %s",
                        axm_value_type_name(storage));
    }
    AXM_TRY(axm_c_schema_check(storage, error));
    cJSON *root = NULL;
    axm_status status = axm_json_parse(&root, metadata, length, AXM_MAX_TENSOR_METADATA, error);
    AXM_TRY(within(INVALID_JSON, status, error));
    status = read_type(type, storage, root, error);
    cJSON_Delete(root);
    return status;
}

const axm_arrow_extension *axm_arrow_extension_find(const char *name, size_t length) {
    static const axm_arrow_extension tensor = {AXM_TENSOR_EXTENSION_NAME, axm_tensor_type_parse};
    return length == strlen(tensor.name) && memcmp(name, tensor.name, length) == 0 ? &tensor : NULL;
}
