#include "tools/formats/entry.h"

#include "support/error.h"

axm_status axm_entry_add_context(const axm_entry *entry, axm_status status, axm_error *error) {
    if (status != AXM_OK && entry->name[0] != '\0') {
        axm_error_prefix(error, "tensor \"%.160s\": ", entry->name);
    }
    return status;
}

axm_status axm_entry_check(const axm_entry *entry, axm_error *error) {
    if (entry->dtype != AXM_NO_DTYPE) {
        return AXM_OK;
    }
    if (entry->refusal != NULL) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "%s", entry->refusal);
    }
    return AXM_FAIL(error, AXM_WRONG_TYPE,
                    "elements of type %.100s cannot be read; save them as another type",
                    entry->type_name);
}
