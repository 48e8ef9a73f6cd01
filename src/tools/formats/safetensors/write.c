/* Writing safetensors. The header borrows its strings from the reader and the job. */
#include <stdlib.h>
#include <string.h>

#include "support/arithmetic.h"
#include "support/context.h"
#include "support/json/json.h"
#include "tools/formats/dense.h"
#include "tools/formats/safetensors/safetensors.h"

enum { ALIGNMENT = 8 };

static axm_dtype dtype_of(const axm_safetensors_tensor *tensor) {
    return tensor->target != NULL ? tensor->target->dtype : tensor->entry->dtype;
}

/* A type that we don't know may need any alignment that divides its tensor's size. */
static int64_t alignment_of(const axm_safetensors_tensor *tensor) {
    const int64_t size = (int64_t)axm_dtype_size(dtype_of(tensor));
    const int64_t bits = (size != 0 ? size : tensor->size) | ALIGNMENT;
    return bits & -bits;
}

/* Gaps are forbidden, so only wide types first keeps every tensor aligned, as loaders need. */
static int by_alignment(const void *first, const void *second) {
    const axm_safetensors_tensor *a = first;
    const axm_safetensors_tensor *b = second;
    const int64_t difference = alignment_of(b) - alignment_of(a);
    return difference != 0 ? (int)difference : (a->number > b->number) - (a->number < b->number);
}

static bool add_borrowed(cJSON *object, const char *key, cJSON *item) {
    if (!cJSON_AddItemToObjectCS(object, key, item)) {
        cJSON_Delete(item);
        return false;
    }
    return true;
}

/* The earlier metadata, which may be NULL, with the record of the target, which is named `name`. */
static axm_status make_metadata(cJSON **metadata, const cJSON *earlier, const char *name,
                                const char *record, axm_error *error) {
    *metadata = NULL;
    if (!cJSON_IsObject(earlier) && (record == NULL || record[0] == '\0')) {
        return AXM_OK;
    }
    *metadata = cJSON_CreateObject();
    bool ok = *metadata != NULL;
    for (const cJSON *item = earlier ? earlier->child : NULL; ok && item; item = item->next) {
        axm_record_kind kind;
        const char *owner = axm_recorded_name(item->string, &kind);
        const bool is_of_layout = kind == AXM_LAYOUT_RECORD || kind == AXM_FROM_RECORD;
        if (record == NULL || !is_of_layout || strcmp(owner, name) != 0) {
            ok = add_borrowed(*metadata, item->string,
                              cJSON_CreateStringReference(item->valuestring));
        }
    }
    if (ok && record != NULL) {
        ok = axm_add_default_format(*metadata) &&
             (record[0] == '\0' || axm_add_record(*metadata, AXM_LAYOUT_RECORD, name, record));
    }
    if (!ok) {
        cJSON_Delete(*metadata);
        return axm_out_of_memory(error);
    }
    return AXM_OK;
}

static bool add_tensor(cJSON *header, const axm_safetensors_tensor *tensor,
                       const int64_t offsets[2]) {
    const axm_shape *shape =
        tensor->target != NULL ? &tensor->target->shape : &tensor->entry->shape;
    const char *type_name = tensor->target != NULL ? axm_safetensors_type_name(dtype_of(tensor))
                                                   : tensor->entry->type_name;
    cJSON *object =
        AXM_JSON_OBJECT({"dtype", cJSON_CreateString(type_name)},
                        {"shape", axm_json_create_integers(shape->extents, shape->rank)},
                        {"data_offsets", axm_json_create_integers(offsets, 2)});
    return add_borrowed(header, tensor->name, axm_json_freeze(object));
}

/* Leaves `tensors` in the order to write them. */
static axm_status fill_header(cJSON *header, cJSON *metadata, axm_safetensors_tensor *tensors,
                              size_t count, axm_error *error) {
    if (metadata != NULL && !add_borrowed(header, AXM_SAFETENSORS_METADATA, metadata)) {
        return axm_out_of_memory(error);
    }
    for (axm_safetensors_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        tensor->number = (size_t)(tensor - tensors);
        tensor->size = tensor->entry->size;
        if (tensor->target != NULL) {
            AXM_TRY(axm_dense_size(dtype_of(tensor), &tensor->target->shape, &tensor->size, error));
        }
    }
    qsort(tensors, count, sizeof *tensors, by_alignment);
    int64_t offsets[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        offsets[0] = offsets[1];
        if (!axm_checked_add(offsets[0], tensors[i].size, &offsets[1])) {
            return AXM_FAIL(error, AXM_LIMIT, "the output is past the limit of 2^63 - 1 bytes");
        }
        if (!add_tensor(header, &tensors[i], offsets)) {
            return axm_out_of_memory(error);
        }
    }
    return AXM_OK;
}

static axm_status write_text(const char *text, axm_output *output, axm_error *error) {
    const size_t length = strlen(text);
    const size_t padding = (ALIGNMENT - length % ALIGNMENT) % ALIGNMENT;
    unsigned char bytes[AXM_SAFETENSORS_HEADER_AT];
    AXM_TRY(axm_safetensors_check_header_size(length + padding, error));
    axm_store_little(length + padding, bytes, sizeof bytes);
    AXM_TRY(axm_output_write(output, bytes, sizeof bytes, error));
    AXM_TRY(axm_output_write(output, text, length, error));
    return axm_output_write(output, "        ", padding, error);
}

static axm_status write_header(cJSON *metadata, axm_safetensors_tensor *tensors, size_t count,
                               axm_output *output, axm_error *error) {
    cJSON *header = cJSON_CreateObject();
    axm_status status = fill_header(header, metadata, tensors, count, error);
    char *text = status == AXM_OK ? cJSON_PrintUnformatted(header) : NULL;
    cJSON_Delete(header);
    if (status == AXM_OK) {
        status = text != NULL ? write_text(text, output, error) : axm_out_of_memory(error);
    }
    cJSON_free(text);
    return status;
}

axm_status axm_safetensors_write_tensors(const axm_job *job, cJSON *metadata,
                                         axm_safetensors_tensor *tensors, size_t count,
                                         axm_output *output, axm_error *error) {
    AXM_TRY(write_header(metadata, tensors, count, output, error));
    for (const axm_safetensors_tensor *tensor = tensors; tensor < tensors + count; tensor++) {
        AXM_TRY(tensor->target != NULL ? axm_dense_write(job, tensor->target, output, error)
                                       : axm_dense_copy(job->reader, tensor->entry, output, error));
    }
    return AXM_OK;
}

axm_status axm_safetensors_accepts(const axm_target *target, axm_error *error) {
    if (axm_safetensors_type_name(target->dtype) == NULL) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "safetensors has no type %s",
                        axm_dtype_name(target->dtype));
    }
    if (strcmp(target->name, AXM_SAFETENSORS_METADATA) == 0) {
        return AXM_FAIL(error, AXM_INVALID, "no tensor may be named %s; choose another name",
                        target->name);
    }
    return AXM_OK;
}

axm_status axm_safetensors_write(const axm_format *format, const axm_job *job, axm_output *output,
                                 axm_error *error) {
    const axm_reader *reader = job->reader;
    const axm_target *target = job->target;
    const bool keeps_rest = reader->format == format;
    const size_t count = keeps_rest ? reader->entry_count : 1;
    axm_safetensors_tensor *tensors = calloc(count, sizeof *tensors);
    if (tensors == NULL) {
        return axm_out_of_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        const axm_entry *entry = keeps_rest ? &reader->entries[i] : target->source;
        tensors[i].name = keeps_rest ? entry->name : target->name;
        tensors[i].entry = entry;
        tensors[i].target = entry == target->source ? target : NULL;
    }
    const cJSON *earlier =
        keeps_rest ? cJSON_GetObjectItemCaseSensitive(reader->state, AXM_SAFETENSORS_METADATA)
                   : NULL;
    const char *name = keeps_rest ? target->source->name : target->name;
    cJSON *metadata = NULL;
    axm_status status = make_metadata(&metadata, earlier, name, target->record, error);
    if (status == AXM_OK) {
        status = axm_safetensors_write_tensors(job, metadata, tensors, count, output, error);
    }
    free(tensors);
    return status;
}
