#include "arrow/ipc/tensor_field.h"

#include <stdio.h>
#include <stdlib.h>

#include "arrow/c_schema.h"
#include "arrow/ipc/failure.h"
#include "arrow/value_format.h"

bool axm_ipc_field_is_tensor(const axm_ipc_field *field) {
    const axm_ipc_pair *name = axm_ipc_pairs_find(&field->metadata, AXM_EXTENSION_NAME_KEY);
    return name != NULL && axm_ipc_string_is(name->value, AXM_TENSOR_EXTENSION_NAME);
}

const char *axm_ipc_field_type_name(const axm_ipc_field *field) {
    return field->dictionary.present ? "dictionary" : axm_ipc_type_name(&field->type);
}

static bool is_fixed_size_list(const axm_ipc_field *field) {
    return field->type.id == AXM_IPC_FIXED_SIZE_LIST && !field->dictionary.present;
}

axm_dtype axm_ipc_field_dtype(const axm_ipc_field *field) {
    if (!axm_ipc_field_is_tensor(field) || !is_fixed_size_list(field) ||
        field->children.items[0].dictionary.present) {
        return AXM_NO_DTYPE;
    }
    return axm_ipc_type_dtype(&field->children.items[0].type);
}

axm_status axm_ipc_field_parse_type(axm_tensor_type **type, const axm_ipc_field *field,
                                    axm_error *error) {
    *type = NULL;
    if (!is_fixed_size_list(field)) {
        return AXM_FAIL(error, AXM_INVALID, "Expected FixedSizeList storage type, got %s",
                        axm_ipc_field_type_name(field));
    }
    const axm_dtype dtype = axm_ipc_field_dtype(field);
    struct ArrowSchema values = {.format = "n", .name = "item", .flags = ARROW_FLAG_NULLABLE};
    if (dtype != AXM_NO_DTYPE) {
        AXM_TRY(axm_value_format_for(dtype, &values.format, error));
    }
    char format[16];
    (void)snprintf(format, sizeof format, "+w:%" PRId32, field->type.numbers[0]);
    const struct ArrowSchema storage = {
        .format = format, .n_children = 1, .children = &(struct ArrowSchema *){&values}};
    const axm_ipc_pair *pair = axm_ipc_pairs_find(&field->metadata, AXM_EXTENSION_METADATA_KEY);
    const axm_flat_string json =
        pair != NULL && pair->value.text != NULL ? pair->value : axm_ipc_string("");
    return axm_tensor_type_parse(type, &storage, json.text, json.length, error);
}

static bool is_list(const axm_ipc_field *field) {
    const int id = field->type.id;
    return (id == AXM_IPC_LIST || id == AXM_IPC_LARGE_LIST || id == AXM_IPC_FIXED_SIZE_LIST) &&
           !field->dictionary.present;
}

static axm_c_bytes find_bytes(const axm_ipc_field *field, const char *key) {
    const axm_ipc_pair *pair = axm_ipc_pairs_find(&field->metadata, key);
    return pair != NULL ? (axm_c_bytes){pair->value.text, pair->value.length} : (axm_c_bytes){0};
}

axm_dtype axm_ipc_field_list_dtype(const axm_ipc_field *field) {
    if (!is_list(field) || axm_ipc_field_is_tensor(field)) {
        return AXM_NO_DTYPE;
    }
    while (is_list(field)) {
        field = &field->children.items[0];
        if (find_bytes(field, AXM_EXTENSION_NAME_KEY).data != NULL) {
            return AXM_NO_DTYPE;
        }
    }
    return field->dictionary.present ? AXM_NO_DTYPE : axm_ipc_type_dtype(&field->type);
}

size_t axm_ipc_field_list_depth(const axm_ipc_field *field) {
    size_t depth = 0;
    for (const axm_ipc_field *level = field; is_list(level); level = level->children.items) {
        depth++;
    }
    return axm_ipc_field_list_dtype(field) != AXM_NO_DTYPE ? depth : 0;
}

axm_status axm_ipc_field_lists(axm_lists *lists, const axm_ipc_field *field, axm_error *error) {
    *lists = (axm_lists){.dtype = axm_ipc_field_list_dtype(field)};
    for (const axm_ipc_field *level = field; is_list(level); level = level->children.items) {
        const size_t offset_size = axm_dtype_size(axm_ipc_type_buffer_dtype(&level->type));
        AXM_TRY(axm_lists_add_level(lists, (int)offset_size, level->type.numbers[0], error));
    }
    return AXM_OK;
}

axm_status axm_ipc_field_declare(axm_lists *lists, const axm_ipc_field *field, axm_error *error) {
    return axm_lists_declare(lists, find_bytes(field, AXM_EXTENSION_NAME_KEY),
                             find_bytes(field, AXM_EXTENSION_METADATA_KEY), error);
}

axm_status axm_ipc_field_retype(axm_ipc_field *field, axm_ipc_field_parts *parts,
                                const axm_tensor_type *type, axm_error *error) {
    if (axm_tensor_type_dtype(type) == AXM_NO_DTYPE) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "only tensors of numbers are written as Arrow IPC");
    }
    parts->pairs = calloc(field->metadata.count + 2, sizeof *parts->pairs);
    if (parts->pairs == NULL) {
        return axm_out_of_memory(error);
    }
    size_t count = 0;
    for (size_t i = 0; i < field->metadata.count; i++) {
        const axm_ipc_pair *pair = &field->metadata.items[i];
        if (!axm_ipc_string_is(pair->key, AXM_EXTENSION_NAME_KEY) &&
            !axm_ipc_string_is(pair->key, AXM_EXTENSION_METADATA_KEY)) {
            parts->pairs[count++] = *pair;
        }
    }
    parts->pairs[count++] = (axm_ipc_pair){axm_ipc_string(AXM_EXTENSION_NAME_KEY),
                                           axm_ipc_string(AXM_TENSOR_EXTENSION_NAME)};
    parts->pairs[count++] = (axm_ipc_pair){axm_ipc_string(AXM_EXTENSION_METADATA_KEY),
                                           axm_ipc_string(axm_tensor_type_metadata(type))};

    const axm_ipc_field usual_child = {.name = axm_ipc_string("item"), .nullable = true};
    parts->child = field->children.count > 0 ? field->children.items[0] : usual_child;
    while (parts->child.children.count > 0) {
        parts->child = parts->child.children.items[0];
    }
    parts->child.type = axm_ipc_type_of(axm_tensor_type_dtype(type));
    field->type = (axm_ipc_type){.id = AXM_IPC_FIXED_SIZE_LIST,
                                 .numbers = {(int32_t)axm_tensor_type_list_size(type)}};
    field->children = (axm_ipc_fields){&parts->child, 1};
    field->metadata = (axm_ipc_pairs){parts->pairs, count};
    return AXM_OK;
}
