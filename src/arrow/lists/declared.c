/* The shapes that other packages' extension types give in their metadata. */
#include <string.h>

#include "arrow/lists/lists.h"
#include "arrow/tensor_objects.h"
#include "support/arithmetic.h"
#include "support/error.h"
#include "support/json/json.h"

typedef struct extension {
    const char *name;
    bool is_wrapped; /* the shape is the first item of the metadata, and not all of it */
} extension;

static const extension extensions[] = {
    /* One flat list, and [2,3]. */
    {"ray.data.arrow_tensor", false},
    {"ray.data.arrow_tensor_v2", false},
    /* A list for each dimension, and [[null,3],"uint8"], where null leaves an extent open. */
    {"datasets.features.features.Array2DExtensionType", true},
    {"datasets.features.features.Array3DExtensionType", true},
    {"datasets.features.features.Array4DExtensionType", true},
    {"datasets.features.features.Array5DExtensionType", true},
};

static const extension *find_extension(axm_c_bytes name) {
    for (size_t i = 0; i < AXM_COUNT_OF(extensions); i++) {
        const char *known = extensions[i].name;
        if (name.size == strlen(known) && memcmp(name.data, known, name.size) == 0) {
            return &extensions[i];
        }
    }
    return NULL;
}

static axm_status read_shape(const cJSON *list, axm_lists *lists, axm_error *error) {
    axm_shape shape = {0};
    for (const cJSON *item = list->child; item != NULL; item = item->next) {
        if (shape.rank + 1 == AXM_MAX_RANK) {
            return AXM_FAIL(error, AXM_LIMIT, "with the rows, its rank is above the limit of %d",
                            AXM_MAX_RANK);
        }
        int64_t *extent = &shape.extents[shape.rank++];
        *extent = AXM_UNKNOWN;
        if (!cJSON_IsNull(item)) {
            AXM_TRY(axm_json_count(item, extent, error));
        }
    }
    return axm_lists_set_shape(lists, &shape, error);
}

axm_status axm_lists_declare(axm_lists *lists, axm_c_bytes name, axm_c_bytes metadata,
                             axm_error *error) {
    const extension *known = find_extension(name);
    if (known == NULL || metadata.size == 0) {
        return AXM_OK;
    }
    /* Some releases of Ray write a pickle. That is a program, so it is never read. */
    cJSON *root = NULL;
    axm_status status =
        axm_json_parse(&root, metadata.data, metadata.size, AXM_MAX_TENSOR_METADATA, error);
    if (status != AXM_OK) {
        return status == AXM_INVALID ? AXM_OK : status;
    }
    const cJSON *list = known->is_wrapped ? root->child : root;
    status = cJSON_IsArray(list) ? read_shape(list, lists, error) : AXM_OK;
    cJSON_Delete(root);
    if (status != AXM_OK) {
        axm_error_prefix(error, "in the shape that %s gives: ", known->name);
    }
    return status;
}
