/* The tensor type's JSON. Whatever parses must serialise, and parse again to the same type. */
#include <stdlib.h>
#include <string.h>

#include <axismap/arrow_abi.h>
#include <axismap/tensor_type.h>

#include "fuzz/fuzz.h"

static void check_round_trip(const axm_tensor_type *type) {
    const char *metadata = axm_tensor_type_metadata(type);
    axm_tensor_type *again = NULL;
    int64_t strides[AXM_MAX_RANK];
    if (axm_tensor_type_parse(&again, axm_tensor_type_storage(type), metadata, strlen(metadata),
                              NULL) != AXM_OK ||
        !axm_tensor_type_equal(type, again) ||
        axm_tensor_type_view_strides(type, strides, NULL) != AXM_OK) {
        abort();
    }
    axm_tensor_type_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {"+w:0", "+w:1", "+w:24"};
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++) {
        struct ArrowSchema *values = &(struct ArrowSchema){.format = "f"};
        const struct ArrowSchema storage = {
            .format = formats[i], .n_children = 1, .children = &values};
        axm_tensor_type *type = NULL;
        axm_error error = {""};
        if (axm_tensor_type_parse(&type, &storage, (const char *)data, size, &error) == AXM_OK) {
            check_round_trip(type);
        } else if (type != NULL || error.message[0] == '\0') {
            abort();
        }
        axm_tensor_type_destroy(type);
    }
    return 0;
}
