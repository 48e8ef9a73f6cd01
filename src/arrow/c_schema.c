#include "arrow/c_schema.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "arrow/value_format.h"
#include "support/context.h"

/* Metadata is a count of pairs, then each key and value after its length, all as int32. */

static int32_t take_number(const char **cursor) {
    int32_t number = 0;
    memcpy(&number, *cursor, sizeof number);
    *cursor += sizeof number;
    return number;
}

static axm_c_bytes take_bytes(const char **cursor) {
    const size_t size = (size_t)take_number(cursor);
    *cursor += size;
    return (axm_c_bytes){*cursor - size, size};
}

static char *put(char *cursor, const void *data, size_t size) {
    return (char *)memcpy(cursor, data, size) + size;
}

static bool measure_metadata(const char *metadata, size_t *size) {
    *size = 0;
    if (metadata == NULL) {
        return true;
    }
    const char *cursor = metadata;
    const int64_t pair_count = take_number(&cursor);
    for (int64_t i = 0; i < 2 * pair_count; i++) {
        const int32_t length = take_number(&cursor);
        if (length < 0) {
            return false;
        }
        cursor += length;
    }
    *size = (size_t)(cursor - metadata);
    return pair_count >= 0;
}

static bool same_bytes(axm_c_bytes a, axm_c_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

axm_c_bytes axm_c_schema_find(const struct ArrowSchema *schema, const char *key) {
    const char *cursor = schema->metadata;
    for (int32_t left = cursor != NULL ? take_number(&cursor) : 0; left > 0; left--) {
        const bool found = same_bytes(take_bytes(&cursor), (axm_c_bytes){key, strlen(key)});
        const axm_c_bytes value = take_bytes(&cursor);
        if (found) {
            return value;
        }
    }
    return (axm_c_bytes){NULL, 0};
}

char *axm_c_schema_encode_metadata(const char *const *texts, int pair_count) {
    size_t size = sizeof(int32_t);
    for (int i = 0; i < 2 * pair_count; i++) {
        size += sizeof(int32_t) + strlen(texts[i]);
    }
    char *metadata = malloc(size);
    if (metadata == NULL) {
        return NULL;
    }
    char *cursor = put(metadata, &(int32_t){pair_count}, sizeof(int32_t));
    for (int i = 0; i < 2 * pair_count; i++) {
        const size_t length = strlen(texts[i]);
        cursor = put(cursor, &(int32_t){(int32_t)length}, sizeof(int32_t));
        cursor = put(cursor, texts[i], length);
    }
    return metadata;
}

static bool children_suit(const struct ArrowSchema *schema, axm_value_kind kind) {
    if (schema->n_children < 0 || (schema->n_children > 0 && schema->children == NULL)) {
        return false;
    }
    const bool is_list = kind == AXM_VALUES_LIST || kind == AXM_VALUES_FIXED_LIST;
    return kind == AXM_VALUES_STRUCT || kind == AXM_VALUES_OPAQUE ||
           schema->n_children == (is_list ? 1 : 0);
}

static axm_status check_node(const struct ArrowSchema *schema, int depth, axm_error *error) {
    if (depth > AXM_ARROW_MAX_DEPTH) {
        return AXM_FAIL(error, AXM_LIMIT, "the Arrow type nests deeper than the limit of %d",
                        AXM_ARROW_MAX_DEPTH);
    }
    size_t size = 0;
    if (schema == NULL || schema->format == NULL || !measure_metadata(schema->metadata, &size)) {
        return AXM_FAIL(error, AXM_INVALID, "an ArrowSchema is missing or malformed");
    }
    const axm_value_format format = axm_value_format_of(schema);
    if (format.kind == AXM_VALUES_UNKNOWN) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "\"%s\" is no known Arrow format", schema->format);
    }
    if (!children_suit(schema, format.kind)) {
        return AXM_FAIL(error, AXM_INVALID, "Arrow's %s cannot have these %" PRId64 " children",
                        format.name, schema->n_children);
    }
    for (int64_t i = 0; i < schema->n_children; i++) {
        AXM_TRY(check_node(schema->children[i], depth + 1, error));
    }
    if (schema->dictionary == NULL) {
        return AXM_OK;
    }
    if (format.dtype < AXM_I8 || format.dtype > AXM_U64) {
        return AXM_FAIL(error, AXM_INVALID, "%s cannot index a dictionary", format.name);
    }
    return check_node(schema->dictionary, depth + 1, error);
}

axm_status axm_c_schema_check(const struct ArrowSchema *schema, axm_error *error) {
    return check_node(schema, 1, error);
}

axm_status axm_c_field_check(const struct ArrowSchema *field, axm_error *error) {
    if (field->release == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the ArrowSchema is already released");
    }
    return axm_c_schema_check(field, error);
}

/* Each node owns one block, so that a consumer may move a child out of its parent. */
static void release_copy(struct ArrowSchema *schema) {
    struct ArrowSchema *nodes = schema->private_data;
    for (int64_t i = 0; i <= schema->n_children; i++) {
        if (nodes[i].release != NULL) {
            nodes[i].release(&nodes[i]);
        }
    }
    free(nodes);
    schema->release = NULL;
}

/* The block holds the children, the dictionary, pointers to the children, and then the texts. */
axm_status axm_c_schema_copy(const struct ArrowSchema *schema, struct ArrowSchema *copy,
                             axm_error *error) {
    const size_t count = (size_t)schema->n_children;
    const char *name = schema->name != NULL ? schema->name : "";
    const size_t format_size = strlen(schema->format) + 1;
    const size_t name_size = strlen(name) + 1;
    size_t metadata_size = 0;
    measure_metadata(schema->metadata, &metadata_size);
    struct ArrowSchema *nodes = calloc(1, (count + 1) * sizeof *nodes + count * sizeof(void *) +
                                              metadata_size + format_size + name_size);
    copy->release = NULL;
    if (nodes == NULL) {
        return axm_out_of_memory(error);
    }
    struct ArrowSchema **children = (struct ArrowSchema **)(nodes + count + 1);
    char *texts = (char *)(children + count);
    *copy = (struct ArrowSchema){
        .metadata = metadata_size > 0 ? memcpy(texts, schema->metadata, metadata_size) : NULL,
        .format = memcpy(texts + metadata_size, schema->format, format_size),
        .name = memcpy(texts + metadata_size + format_size, name, name_size),
        .flags = schema->flags,
        .n_children = schema->n_children,
        .children = count > 0 ? children : NULL,
        .dictionary = schema->dictionary != NULL ? &nodes[count] : NULL,
        .release = release_copy,
        .private_data = nodes};
    axm_status status = schema->dictionary != NULL
                            ? axm_c_schema_copy(schema->dictionary, &nodes[count], error)
                            : AXM_OK;
    for (size_t i = 0; status == AXM_OK && i < count; i++) {
        children[i] = &nodes[i];
        status = axm_c_schema_copy(schema->children[i], &nodes[i], error);
    }
    if (status != AXM_OK) {
        release_copy(copy);
    }
    return status;
}

static bool same_entry(const struct ArrowSchema *a, const struct ArrowSchema *b, const char *key) {
    return same_bytes(axm_c_schema_find(a, key), axm_c_schema_find(b, key));
}

static bool same_name(const struct ArrowSchema *a, const struct ArrowSchema *b) {
    return strcmp(a->name != NULL ? a->name : "", b->name != NULL ? b->name : "") == 0;
}

bool axm_c_schema_same_type(const struct ArrowSchema *a, const struct ArrowSchema *b) {
    bool same = strcmp(a->format, b->format) == 0 && a->n_children == b->n_children &&
                (a->flags | ARROW_FLAG_NULLABLE) == (b->flags | ARROW_FLAG_NULLABLE) &&
                (a->dictionary == NULL) == (b->dictionary == NULL) &&
                same_entry(a, b, AXM_EXTENSION_NAME_KEY) &&
                same_entry(a, b, AXM_EXTENSION_METADATA_KEY);
    const bool names_count = strcmp(a->format, "+s") == 0 || strncmp(a->format, "+u", 2) == 0;
    for (int64_t i = 0; same && i < a->n_children; i++) {
        same = axm_c_schema_same_type(a->children[i], b->children[i]) &&
               (!names_count || same_name(a->children[i], b->children[i]));
    }
    return same && (a->dictionary == NULL || axm_c_schema_same_type(a->dictionary, b->dictionary));
}
