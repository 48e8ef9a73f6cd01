#include <axismap/c_data.h>

#include <stdlib.h>

#include "arrow/c_schema.h"
#include "arrow/tensor_objects.h"
#include "arrow/value_format.h"
#include "support/arithmetic.h"
#include "support/error.h"

axm_status axm_tensor_type_import(axm_tensor_type **type, const struct ArrowSchema *field,
                                  axm_error *error) {
    *type = NULL;
    AXM_TRY(axm_c_field_check(field, error));
    const axm_c_bytes name = axm_c_schema_find(field, AXM_EXTENSION_NAME_KEY);
    if (name.data == NULL) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "expected the Arrow type " AXM_TENSOR_EXTENSION_NAME ", got plain %s",
                        axm_value_type_name(field));
    }
    const axm_arrow_extension *extension = axm_arrow_extension_find(name.data, name.size);
    if (extension == NULL) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "expected the Arrow type " AXM_TENSOR_EXTENSION_NAME ", got %.*s",
                        (int)axm_min((int64_t)name.size, 200), name.data);
    }
    const axm_c_bytes metadata = axm_c_schema_find(field, AXM_EXTENSION_METADATA_KEY);
    return extension->parse(type, field, metadata.data, metadata.size, error);
}

axm_status axm_tensor_type_export(const axm_tensor_type *type, const char *name,
                                  struct ArrowSchema *field, axm_error *error) {
    const char *const entries[] = {AXM_EXTENSION_NAME_KEY, AXM_TENSOR_EXTENSION_NAME,
                                   AXM_EXTENSION_METADATA_KEY, type->metadata};
    char *metadata = axm_c_schema_encode_metadata(entries, 2);
    field->release = NULL;
    if (metadata == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for an Arrow field's metadata");
    }
    struct ArrowSchema borrowed = type->storage;
    borrowed.name = name;
    borrowed.metadata = metadata;
    const axm_status status = axm_c_schema_copy(&borrowed, field, error);
    free(metadata);
    return status;
}

axm_status axm_tensor_array_export(const axm_tensor_array *array, struct ArrowArray *storage,
                                   axm_error *error) {
    return axm_shared_array_export(array->shared, &array->rows, storage, error);
}
