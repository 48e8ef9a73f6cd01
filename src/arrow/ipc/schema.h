/* An Arrow schema as a tree, from and to its FlatBuffers tables. Text in it is borrowed. */
#ifndef AXM_ARROW_IPC_SCHEMA_H
#define AXM_ARROW_IPC_SCHEMA_H

#include "arrow/ipc/field_type.h"

/* The most bytes of metadata in a message or a footer. */
#define AXM_IPC_MAX_METADATA_MB 64
#define AXM_IPC_MAX_METADATA (AXM_IPC_MAX_METADATA_MB << 20)

typedef struct axm_ipc_pair {
    axm_flat_string key;
    axm_flat_string value;
} axm_ipc_pair;

typedef struct axm_ipc_pairs {
    axm_ipc_pair *items;
    size_t count;
} axm_ipc_pairs;

typedef struct axm_ipc_dictionary {
    bool present;
    bool ordered;
    int64_t id;
    axm_ipc_type index_type;
} axm_ipc_dictionary;

typedef struct axm_ipc_fields {
    struct axm_ipc_field *items;
    size_t count;
} axm_ipc_fields;

typedef struct axm_ipc_field {
    axm_flat_string name;
    bool nullable;
    axm_ipc_type type;
    axm_ipc_dictionary dictionary;
    axm_ipc_fields children;
    axm_ipc_pairs metadata;
} axm_ipc_field;

typedef struct axm_ipc_schema {
    bool big_endian;
    axm_ipc_fields fields;
    axm_ipc_pairs metadata;
    axm_flat_vector features;
} axm_ipc_schema;

/* Fills a zeroed schema, which needs releasing even after a failure. */
axm_status axm_ipc_schema_parse(axm_ipc_schema *schema, axm_flat_table table, axm_error *error);
void axm_ipc_schema_release(axm_ipc_schema *schema);
void axm_ipc_schema_build(axm_flat_builder *builder, size_t link, const axm_ipc_schema *schema);

/* The same for the key-value pairs of a message or a footer. The caller frees `items`. */
axm_status axm_ipc_pairs_parse(axm_ipc_pairs *pairs, axm_flat_table table, int slot,
                               axm_error *error);
void axm_ipc_pairs_build(axm_flat_builder *builder, size_t link, const axm_ipc_pairs *pairs);

/* The first pair with this key, or NULL. */
const axm_ipc_pair *axm_ipc_pairs_find(const axm_ipc_pairs *pairs, const char *key);

axm_flat_string axm_ipc_string(const char *text);
bool axm_ipc_string_is(axm_flat_string string, const char *text);

/* Fails if a read of the buffer has met a bad offset. */
axm_status axm_ipc_check_intact(const axm_flat_buffer *buffer, axm_error *error);

#endif
