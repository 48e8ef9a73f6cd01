/* Reading safetensors. Tensors are sorted and searched here, as cJSON's own lookups are linear. */
#include "tools/formats/safetensors/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "support/arithmetic.h"
#include "support/context.h"
#include "support/json/json.h"
#include "support/text.h"
#include "tools/formats/dense.h"

enum { HEADER_AT = AXM_SAFETENSORS_HEADER_AT };

/* The format has no magic string, so look for a plausible length and then a JSON object. */
static bool recognises_safetensors(const unsigned char *head, size_t head_size, int64_t file_size) {
    if (head_size <= HEADER_AT) {
        return false;
    }
    size_t start = HEADER_AT;
    while (start < head_size && head[start] != '\0' && strchr(" \t\n\r", head[start]) != NULL) {
        start++;
    }
    const unsigned char last = head[HEADER_AT - 1];
    const bool fits = axm_load_little(head, HEADER_AT) <= (uint64_t)file_size;
    const bool opens_object = start < head_size && head[start] == '{';
    const bool opens_key = start + 1 < head_size && head[start + 1] == '"';
    if (fits) {
        return opens_object || start == AXM_HEAD_SIZE;
    }
    return opens_object && (last == 0 || (opens_key && last >= 0x7F));
}

static axm_status parse_counts(const cJSON *tensor, const char *key, int limit, int64_t *counts,
                               int *length, axm_error *error) {
    const cJSON *list = NULL;
    AXM_TRY(axm_json_member(tensor, key, &list, error));
    if (list == NULL || !cJSON_IsArray(list)) {
        return AXM_FAIL(error, AXM_INVALID, "expected a list under \"%s\"", key);
    }
    *length = 0;
    for (const cJSON *item = list->child; item != NULL; item = item->next) {
        if (*length == limit) {
            return AXM_FAIL(error, AXM_LIMIT, "\"%s\" is past the limit of %d numbers", key, limit);
        }
        AXM_TRY(axm_json_count(item, &counts[(*length)++], error));
    }
    return AXM_OK;
}

static axm_status parse_type(const cJSON *tensor, axm_entry *entry, axm_error *error) {
    const cJSON *type = NULL;
    AXM_TRY(axm_json_member(tensor, "dtype", &type, error));
    entry->type_name = cJSON_GetStringValue(type);
    if (entry->type_name == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "expected a string under \"dtype\"");
    }
    entry->dtype = axm_safetensors_dtype(entry->type_name);
    return AXM_OK;
}

/* Whether count * bits / 8 is `size` exactly. It counts in eights, so as not to overflow. */
static bool fills_size(int64_t count, int bits, int64_t size) {
    const int64_t rest = count % 8 * bits;
    int64_t whole = 0;
    return axm_checked_multiply(count / 8, bits, &whole) && rest % 8 == 0 &&
           whole == size - rest / 8;
}

static axm_status check_size(const axm_entry *entry, axm_error *error) {
    const int bits = axm_safetensors_bits(entry->type_name);
    int64_t count = 0;
    AXM_TRY(axm_shape_count(&entry->shape, &count, error));
    if (bits == 0 || fills_size(count, bits, entry->size)) {
        return AXM_OK;
    }
    int64_t size = 0;
    AXM_TRY(axm_dense_size(entry->dtype, &entry->shape, &size, error));
    return AXM_FAIL(error, AXM_INVALID,
                    "%s %s takes %.15g bytes, but its data_offsets hold %" PRId64, entry->type_name,
                    axm_list_print(entry->shape.extents, entry->shape.rank).text,
                    (double)count * bits / 8, entry->size);
}

/* The offset counts from the start of the data, until check_offsets(). */
static axm_status parse_tensor(const cJSON *tensor, axm_entry *entry, axm_error *error) {
    axm_shape *shape = &entry->shape;
    int64_t offsets[2] = {0, 0};
    int offset_count = 0;
    AXM_TRY(parse_type(tensor, entry, error));
    AXM_TRY(parse_counts(tensor, "shape", AXM_MAX_RANK, shape->extents, &shape->rank, error));
    AXM_TRY(parse_counts(tensor, "data_offsets", 2, offsets, &offset_count, error));
    if (offset_count != 2 || offsets[1] < offsets[0]) {
        return AXM_FAIL(error, AXM_INVALID, "data_offsets %s is not a start and an end",
                        axm_list_print(offsets, offset_count).text);
    }
    entry->offset = offsets[0];
    entry->size = offsets[1] - offsets[0];
    return check_size(entry, error);
}

static axm_status parse_tensors(axm_reader *reader, const cJSON *metadata, axm_error *error) {
    const cJSON *header = reader->state;
    const size_t count = (size_t)cJSON_GetArraySize(header) - (metadata != NULL ? 1 : 0);
    AXM_TRY(axm_dense_entries(reader, count, error));
    axm_entry *entry = reader->entries;
    for (const cJSON *tensor = header->child; tensor != NULL; tensor = tensor->next) {
        if (tensor != metadata) {
            entry->name = tensor->string;
            AXM_TRY(axm_entry_add_context(entry, parse_tensor(tensor, entry, error), error));
            entry++;
        }
    }
    return AXM_OK;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const axm_entry *)a)->name, ((const axm_entry *)b)->name);
}

static int by_place(const void *first, const void *second) {
    const axm_entry *a = first;
    const axm_entry *b = second;
    if (a->offset != b->offset) {
        return a->offset < b->offset ? -1 : 1;
    }
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : by_name(a, b);
}

static axm_status check_names(axm_reader *reader, axm_error *error) {
    qsort(reader->entries, reader->entry_count, sizeof(axm_entry), by_name);
    for (size_t i = 1; i < reader->entry_count; i++) {
        const axm_entry *entry = &reader->entries[i];
        if (by_name(entry - 1, entry) == 0) {
            return axm_entry_add_context(entry, AXM_FAIL(error, AXM_INVALID, "it appears twice"),
                                         error);
        }
    }
    return AXM_OK;
}

/* The entries are sorted by name. */
static axm_status parse_metadata(axm_reader *reader, const cJSON *metadata, axm_error *error) {
    if (metadata == NULL || cJSON_IsNull(metadata)) {
        return AXM_OK;
    }
    if (!cJSON_IsObject(metadata)) {
        return AXM_FAIL(error, AXM_INVALID, AXM_SAFETENSORS_METADATA " is not an object");
    }
    for (const cJSON *item = metadata->child; item != NULL; item = item->next) {
        axm_record_kind kind;
        const axm_entry key = {.name = axm_recorded_name(item->string, &kind)};
        axm_entry *entry =
            kind != AXM_LAYOUT_RECORD
                ? NULL
                : bsearch(&key, reader->entries, reader->entry_count, sizeof key, by_name);
        if (!cJSON_IsString(item) || (entry != NULL && entry->layout != NULL)) {
            return AXM_FAIL(error, AXM_INVALID, "the metadata's \"%.200s\" is not one string",
                            item->string);
        }
        if (entry != NULL) {
            entry->layout = item->valuestring;
        }
    }
    snprintf(reader->extras, sizeof reader->extras, "%s", metadata->child ? "the metadata" : "");
    return AXM_OK;
}

static axm_status check_place(const axm_entry *entry, int64_t end, int64_t data_size,
                              axm_error *error) {
    if (entry->offset < end) {
        return AXM_FAIL(error, AXM_INVALID, "it overlaps \"%.100s\"", entry[-1].name);
    }
    if (entry->offset > end) {
        return AXM_FAIL(error, AXM_INVALID, "there is a hole of %" PRId64 " bytes before it",
                        entry->offset - end);
    }
    if (entry->size > data_size - end) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the file is cut short, with %" PRId64 " of its %" PRId64 " bytes",
                        data_size - end, entry->size);
    }
    return AXM_OK;
}

static axm_status check_offsets(axm_reader *reader, int64_t data_start, axm_error *error) {
    const int64_t data_size = reader->input.size - data_start;
    int64_t end = 0;
    qsort(reader->entries, reader->entry_count, sizeof(axm_entry), by_place);
    for (size_t i = 0; i < reader->entry_count; i++) {
        axm_entry *entry = &reader->entries[i];
        AXM_TRY(axm_entry_add_context(entry, check_place(entry, end, data_size, error), error));
        entry->offset += data_start;
        end += entry->size;
    }
    if (end == data_size) {
        return AXM_OK;
    }
    axm_error_set(error, "%" PRId64 " bytes that belong to no tensor come last", data_size - end);
    return reader->entry_count == 0
               ? AXM_INVALID
               : axm_entry_add_context(&reader->entries[reader->entry_count - 1], AXM_INVALID,
                                       error);
}

static axm_status parse_header(axm_reader *reader, const char *text, size_t length,
                               axm_error *error) {
    cJSON *header = NULL;
    const cJSON *metadata = NULL;
    const axm_status status = axm_json_parse(&header, text, length, length, error);
    reader->state = header;
    axm_scratch_release(&reader->slab);
    if (status != AXM_OK) {
        axm_error_prefix(error, "the safetensors header: ");
        return status;
    }
    AXM_TRY(axm_json_member(header, AXM_SAFETENSORS_METADATA, &metadata, error));
    AXM_TRY(parse_tensors(reader, metadata, error));
    AXM_TRY(check_names(reader, error));
    AXM_TRY(parse_metadata(reader, metadata, error));
    return check_offsets(reader, HEADER_AT + (int64_t)length, error);
}

static axm_status open_safetensors(axm_reader *reader, axm_error *error) {
    unsigned char bytes[HEADER_AT];
    const char *text = NULL;
    AXM_TRY(axm_input_read(&reader->input, 0, bytes, sizeof bytes, error));
    const uint64_t length = axm_load_little(bytes, sizeof bytes);
    AXM_TRY(axm_safetensors_check_header_size(length, error));
    AXM_TRY(axm_dense_header(reader, HEADER_AT, (int64_t)length, &text, error));
    const axm_status status = parse_header(reader, text, (size_t)length, error);
    return status == AXM_INVALID ? axm_add_remedy(status, "copy or save the file again", error)
                                 : status;
}

static void close_safetensors(axm_reader *reader) {
    cJSON_Delete(reader->state);
}

const axm_format axm_safetensors_format = {
    .name = "safetensors",
    .extensions = {".safetensors"},
    .is_dense = true,
    .has_records = true,
    .packed_dtype = AXM_F4E2M1,
    .recognises = recognises_safetensors,
    .open = open_safetensors,
    .close = close_safetensors,
    .read = axm_dense_read,
    .accepts = axm_safetensors_accepts,
    .write = axm_safetensors_write,
    .rewrite = axm_safetensors_write,
};
