/* The names and limits in a safetensors header, for reading and writing alike. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/arithmetic.h"
#include "support/error.h"
#include "tools/formats/safetensors/safetensors.h"

static const char *const type_names[] = {
    [AXM_BOOL] = "BOOL",
    [AXM_I8] = "I8",
    [AXM_U8] = "U8",
    [AXM_I16] = "I16",
    [AXM_U16] = "U16",
    [AXM_I32] = "I32",
    [AXM_U32] = "U32",
    [AXM_I64] = "I64",
    [AXM_U64] = "U64",
    [AXM_F16] = "F16",
    [AXM_BF16] = "BF16",
    [AXM_F32] = "F32",
    [AXM_F64] = "F64",
    [AXM_C64] = "C64",
    [AXM_F8E4M3] = "F8_E4M3",
    [AXM_F8E5M2] = "F8_E5M2",
    [AXM_F8E8M0] = "F8_E8M0",
    [AXM_F8E4M3FNUZ] = "F8_E4M3FNUZ",
    [AXM_F8E5M2FNUZ] = "F8_E5M2FNUZ",
    [AXM_F4E2M1] = "F4",
};

/* The format's types that can only be copied. */
static const struct {
    const char *name;
    int bits;
} packed_types[] = {{"F6_E2M3", 6}, {"F6_E3M2", 6}};

const char *axm_safetensors_type_name(axm_dtype dtype) {
    return (size_t)dtype < AXM_COUNT_OF(type_names) ? type_names[dtype] : NULL;
}

axm_dtype axm_safetensors_dtype(const char *type_name) {
    for (size_t dtype = 0; dtype < AXM_COUNT_OF(type_names); dtype++) {
        if (type_names[dtype] != NULL && strcmp(type_names[dtype], type_name) == 0) {
            return (axm_dtype)dtype;
        }
    }
    return AXM_NO_DTYPE;
}

int axm_safetensors_bits(const char *type_name) {
    for (size_t i = 0; i < AXM_COUNT_OF(packed_types); i++) {
        if (strcmp(packed_types[i].name, type_name) == 0) {
            return packed_types[i].bits;
        }
    }
    return axm_dtype_bits(axm_safetensors_dtype(type_name));
}

static const char *const record_prefixes[AXM_RECORD_KINDS] = {"axismap.layout.", "axismap.from.",
                                                              "axismap.order.", "axismap.source."};

const char *axm_recorded_name(const char *key, axm_record_kind *kind) {
    for (*kind = 0; *kind < AXM_RECORD_KINDS; (*kind)++) {
        const size_t length = strlen(record_prefixes[*kind]);
        if (strncmp(key, record_prefixes[*kind], length) == 0) {
            return key + length;
        }
    }
    return NULL;
}

bool axm_add_record(cJSON *metadata, axm_record_kind kind, const char *name, const char *text) {
    char *key = malloc(strlen(record_prefixes[kind]) + strlen(name) + 1);
    if (key == NULL) {
        return false;
    }
    stpcpy(stpcpy(key, record_prefixes[kind]), name);
    const bool added = axm_json_add(metadata, key, cJSON_CreateStringReference(text));
    free(key);
    return added;
}

bool axm_add_default_format(cJSON *metadata) {
    return cJSON_GetObjectItemCaseSensitive(metadata, "format") != NULL ||
           cJSON_AddStringToObject(metadata, "format", "pt") != NULL;
}

axm_status axm_safetensors_check_header_size(uint64_t size, axm_error *error) {
    if (size > AXM_SAFETENSORS_MAX_HEADER_SIZE) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "a safetensors header of %" PRIu64
                        " bytes is past the limit of 100 MB; split the checkpoint",
                        size);
    }
    return AXM_OK;
}
