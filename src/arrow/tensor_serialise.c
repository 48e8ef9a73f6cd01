/* Writes a tensor type as JSON. */
#include <string.h>

#include "arrow/tensor_objects.h"
#include "support/error.h"
#include "support/json/json.h"

static cJSON *create_permutation(const axm_tensor_type *type) {
    int64_t list[AXM_MAX_RANK];
    for (int i = 0; i < type->stored_shape.rank; i++) {
        list[i] = axm_permutation_get(&type->permutation, i);
    }
    return axm_json_create_integers(list, type->stored_shape.rank);
}

static cJSON *create_names(const axm_tensor_type *type) {
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; list != NULL && i < type->stored_shape.rank; i++) {
        if (!cJSON_AddItemToArray(list, cJSON_CreateStringReference(type->stored_names[i]))) {
            cJSON_Delete(list);
            return NULL;
        }
    }
    return list;
}

axm_status axm_tensor_type_serialise(axm_tensor_type *type, axm_error *error) {
    const axm_shape *shape = &type->stored_shape;
    cJSON *root = cJSON_CreateObject();
    if (axm_json_add(root, "shape", axm_json_create_integers(shape->extents, shape->rank)) &&
        (axm_permutation_is_identity(&type->permutation) ||
         axm_json_add(root, "permutation", create_permutation(type))) &&
        (type->stored_names[0] == NULL || axm_json_add(root, "dim_names", create_names(type)))) {
        type->metadata = cJSON_PrintUnformatted(root);
    }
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
