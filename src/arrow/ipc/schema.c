#include "arrow/ipc/schema.h"

#include <stdlib.h>
#include <string.h>

#include "arrow/c_schema.h"
#include "arrow/ipc/failure.h"
#include "support/arithmetic.h"

/* The slots of the tables in Arrow's Schema.fbs. */
enum { SCHEMA_ENDIANNESS, SCHEMA_FIELDS, SCHEMA_METADATA, SCHEMA_FEATURES };
enum {
    FIELD_NAME,
    FIELD_NULLABLE,
    FIELD_TYPE_ID,
    FIELD_TYPE,
    FIELD_DICTIONARY,
    FIELD_CHILDREN,
    FIELD_METADATA
};
enum { DICTIONARY_ID, DICTIONARY_INDEX_TYPE, DICTIONARY_ORDERED };
enum { PAIR_KEY, PAIR_VALUE };
enum { FEATURE_SIZE = 8 };

/*
 * FlatBuffers may share tables and strings, so a few bytes can unfold into a huge tree. Whatever is
 * visited therefore counts against the limit on metadata, at about the size that it takes in
 * memory.
 */
typedef struct schema_parser {
    int64_t allowance;
    axm_error *error;
} schema_parser;

axm_flat_string axm_ipc_string(const char *text) {
    return (axm_flat_string){text, strlen(text)};
}

bool axm_ipc_string_is(axm_flat_string string, const char *text) {
    return string.text != NULL && string.length == strlen(text) &&
           memcmp(string.text, text, string.length) == 0;
}

axm_status axm_ipc_check_intact(const axm_flat_buffer *buffer, axm_error *error) {
    if (buffer->damaged) {
        return AXM_FAIL(error, AXM_INVALID, "an offset in Arrow metadata is wrong" AXM_IPC_DAMAGED);
    }
    return AXM_OK;
}

static axm_status charge(schema_parser *p, size_t count, size_t size) {
    p->allowance -= (int64_t)count * (int64_t)size;
    if (p->allowance < 0) {
        return AXM_FAIL(p->error, AXM_LIMIT,
                        "the Arrow metadata unfolds to over the limit of %d MB",
                        AXM_IPC_MAX_METADATA_MB);
    }
    return AXM_OK;
}

static axm_status parse_pairs(schema_parser *p, axm_ipc_pairs *pairs, axm_flat_table table,
                              int slot) {
    const axm_flat_vector tables = axm_flat_vector_at(table, slot, AXM_FLAT_OFFSET);
    if (tables.count == 0) {
        return AXM_OK;
    }
    AXM_TRY(charge(p, tables.count, sizeof *pairs->items));
    pairs->items = calloc(tables.count, sizeof *pairs->items);
    if (pairs->items == NULL) {
        return axm_out_of_memory(p->error);
    }
    pairs->count = tables.count;
    for (size_t i = 0; i < tables.count; i++) {
        const axm_flat_table item = axm_flat_item(table.buffer, tables, i);
        axm_ipc_pair *pair = &pairs->items[i];
        pair->key = axm_flat_string_at(item, PAIR_KEY);
        pair->value = axm_flat_string_at(item, PAIR_VALUE);
        AXM_TRY(charge(p, pair->key.length + pair->value.length, 1));
    }
    return AXM_OK;
}

static axm_status parse_dictionary(axm_ipc_dictionary *dictionary, axm_flat_table table,
                                   axm_error *error) {
    dictionary->present = table.at != 0;
    dictionary->id = axm_flat_number_at(table, DICTIONARY_ID, 8, 0);
    dictionary->ordered = axm_flat_number_at(table, DICTIONARY_ORDERED, 1, 0) != 0;
    const axm_flat_table index_type = axm_flat_table_at(table, DICTIONARY_INDEX_TYPE);
    if (index_type.at == 0) {
        dictionary->index_type = axm_ipc_type_of(AXM_I32);
        return AXM_OK;
    }
    return axm_ipc_type_parse(&dictionary->index_type, AXM_IPC_INT, index_type, error);
}

static axm_status parse_fields(schema_parser *p, axm_ipc_fields *fields, axm_flat_table table,
                               int slot, int depth);

static axm_status parse_field(schema_parser *p, axm_ipc_field *field, axm_flat_table table,
                              int depth) {
    field->name = axm_flat_string_at(table, FIELD_NAME);
    field->nullable = axm_flat_number_at(table, FIELD_NULLABLE, 1, 0) != 0;
    const int id = (unsigned char)axm_flat_number_at(table, FIELD_TYPE_ID, 1, 0);
    AXM_TRY(axm_ipc_type_parse(&field->type, id, axm_flat_table_at(table, FIELD_TYPE), p->error));
    AXM_TRY(charge(p, field->name.length + field->type.time_zone.length, 1));
    AXM_TRY(
        parse_dictionary(&field->dictionary, axm_flat_table_at(table, FIELD_DICTIONARY), p->error));
    AXM_TRY(parse_pairs(p, &field->metadata, table, FIELD_METADATA));
    AXM_TRY(parse_fields(p, &field->children, table, FIELD_CHILDREN, depth + 1));
    const int children = axm_ipc_type_children(&field->type);
    if (children != AXM_IPC_ANY_CHILDREN && field->children.count != (size_t)children) {
        return AXM_FAIL(p->error, AXM_INVALID,
                        "a field of type %s has %zu children, not %d" AXM_IPC_DAMAGED,
                        axm_ipc_type_name(&field->type), field->children.count, children);
    }
    return AXM_OK;
}

static axm_status parse_fields(schema_parser *p, axm_ipc_fields *fields, axm_flat_table table,
                               int slot, int depth) {
    const axm_flat_vector tables = axm_flat_vector_at(table, slot, AXM_FLAT_OFFSET);
    if (tables.count == 0) {
        return AXM_OK;
    }
    if (depth > AXM_ARROW_MAX_DEPTH) {
        return AXM_FAIL(p->error, AXM_LIMIT, "Arrow types nest deeper than the limit of %d",
                        AXM_ARROW_MAX_DEPTH);
    }
    AXM_TRY(charge(p, tables.count, sizeof *fields->items));
    fields->items = calloc(tables.count, sizeof *fields->items);
    if (fields->items == NULL) {
        return axm_out_of_memory(p->error);
    }
    fields->count = tables.count;
    for (size_t i = 0; i < tables.count; i++) {
        AXM_TRY(parse_field(p, &fields->items[i], axm_flat_item(table.buffer, tables, i), depth));
    }
    return AXM_OK;
}

axm_status axm_ipc_pairs_parse(axm_ipc_pairs *pairs, axm_flat_table table, int slot,
                               axm_error *error) {
    schema_parser p = {AXM_IPC_MAX_METADATA, error};
    AXM_TRY(parse_pairs(&p, pairs, table, slot));
    return axm_ipc_check_intact(table.buffer, error);
}

axm_status axm_ipc_schema_parse(axm_ipc_schema *schema, axm_flat_table table, axm_error *error) {
    schema_parser p = {AXM_IPC_MAX_METADATA, error};
    const int64_t endianness = axm_flat_number_at(table, SCHEMA_ENDIANNESS, 2, 0);
    if (table.at == 0 || endianness < 0 || endianness > 1) {
        return AXM_FAIL(error, AXM_INVALID, "there is no valid Arrow schema" AXM_IPC_DAMAGED);
    }
    schema->big_endian = endianness == 1;
    schema->features = axm_flat_vector_at(table, SCHEMA_FEATURES, FEATURE_SIZE);
    AXM_TRY(parse_fields(&p, &schema->fields, table, SCHEMA_FIELDS, 1));
    AXM_TRY(parse_pairs(&p, &schema->metadata, table, SCHEMA_METADATA));
    return axm_ipc_check_intact(table.buffer, error);
}

static void release_fields(axm_ipc_fields *fields) {
    for (size_t i = 0; i < fields->count; i++) {
        release_fields(&fields->items[i].children);
        free(fields->items[i].metadata.items);
    }
    free(fields->items);
}

void axm_ipc_schema_release(axm_ipc_schema *schema) {
    release_fields(&schema->fields);
    free(schema->metadata.items);
}

const axm_ipc_pair *axm_ipc_pairs_find(const axm_ipc_pairs *pairs, const char *key) {
    for (size_t i = 0; i < pairs->count; i++) {
        if (axm_ipc_string_is(pairs->items[i].key, key)) {
            return &pairs->items[i];
        }
    }
    return NULL;
}

/* Some readers refuse an absent name, key or value. */
static void build_text(axm_flat_builder *builder, size_t link, axm_flat_string string) {
    axm_flat_add_string(builder, link, string.text != NULL ? string : axm_ipc_string(""));
}

void axm_ipc_pairs_build(axm_flat_builder *builder, size_t link, const axm_ipc_pairs *pairs) {
    if (pairs->count == 0) {
        return;
    }
    const size_t links = axm_flat_add_vector(builder, link, NULL, pairs->count, AXM_FLAT_OFFSET);
    for (size_t i = 0; i < pairs->count; i++) {
        axm_flat_slot slots[] = {axm_flat_link(true), axm_flat_link(true)};
        axm_flat_add_table(builder, links + i * AXM_FLAT_OFFSET, slots, AXM_COUNT_OF(slots));
        build_text(builder, slots[PAIR_KEY].at, pairs->items[i].key);
        build_text(builder, slots[PAIR_VALUE].at, pairs->items[i].value);
    }
}

static void build_dictionary(axm_flat_builder *builder, size_t link,
                             const axm_ipc_dictionary *dictionary) {
    axm_flat_slot slots[] = {
        [DICTIONARY_ID] = axm_flat_number(8, dictionary->id),
        [DICTIONARY_INDEX_TYPE] = axm_flat_link(true),
        [DICTIONARY_ORDERED] = axm_flat_number(1, dictionary->ordered),
    };
    axm_flat_add_table(builder, link, slots, AXM_COUNT_OF(slots));
    axm_ipc_type_build(builder, slots[DICTIONARY_INDEX_TYPE].at, &dictionary->index_type);
}

static void build_fields(axm_flat_builder *builder, size_t link, const axm_ipc_fields *fields) {
    const size_t links = axm_flat_add_vector(builder, link, NULL, fields->count, AXM_FLAT_OFFSET);
    for (size_t i = 0; i < fields->count; i++) {
        const axm_ipc_field *field = &fields->items[i];
        axm_flat_slot slots[] = {
            [FIELD_NAME] = axm_flat_link(true),
            [FIELD_NULLABLE] = axm_flat_number(1, field->nullable),
            [FIELD_TYPE_ID] = axm_flat_number(1, field->type.id),
            [FIELD_TYPE] = axm_flat_link(true),
            [FIELD_DICTIONARY] = axm_flat_link(field->dictionary.present),
            [FIELD_CHILDREN] = axm_flat_link(true),
            [FIELD_METADATA] = axm_flat_link(field->metadata.count > 0),
        };
        axm_flat_add_table(builder, links + i * AXM_FLAT_OFFSET, slots, AXM_COUNT_OF(slots));
        build_text(builder, slots[FIELD_NAME].at, field->name);
        axm_ipc_type_build(builder, slots[FIELD_TYPE].at, &field->type);
        if (field->dictionary.present) {
            build_dictionary(builder, slots[FIELD_DICTIONARY].at, &field->dictionary);
        }
        build_fields(builder, slots[FIELD_CHILDREN].at, &field->children);
        axm_ipc_pairs_build(builder, slots[FIELD_METADATA].at, &field->metadata);
    }
}

void axm_ipc_schema_build(axm_flat_builder *builder, size_t link, const axm_ipc_schema *schema) {
    const axm_flat_vector *features = &schema->features;
    axm_flat_slot slots[] = {
        [SCHEMA_ENDIANNESS] = axm_flat_number(2, schema->big_endian),
        [SCHEMA_FIELDS] = axm_flat_link(true),
        [SCHEMA_METADATA] = axm_flat_link(schema->metadata.count > 0),
        [SCHEMA_FEATURES] = axm_flat_link(features->count > 0),
    };
    axm_flat_add_table(builder, link, slots, AXM_COUNT_OF(slots));
    build_fields(builder, slots[SCHEMA_FIELDS].at, &schema->fields);
    axm_ipc_pairs_build(builder, slots[SCHEMA_METADATA].at, &schema->metadata);
    if (features->count > 0) {
        axm_flat_add_vector(builder, slots[SCHEMA_FEATURES].at, features->items, features->count,
                            FEATURE_SIZE);
    }
}
