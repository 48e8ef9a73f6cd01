/* The input: one safetensors file, or the shards of a folder, as one list of tensors. */
#ifndef AXM_TOOLS_CHECKPOINT_SHARDS_H
#define AXM_TOOLS_CHECKPOINT_SHARDS_H

#include "tools/checkpoint/index.h"
#include "tools/formats/format.h"

typedef struct axm_shard {
    const char *path;
    const char *name; /* without its folder */
    axm_reader reader;
    const cJSON *metadata; /* an object, or NULL */
} axm_shard;

/* What the metadata says of a tensor, each under a prefix of its own and the tensor's name. */
typedef enum axm_record_kind {
    AXM_LAYOUT_RECORD, /* "HWIO H=5 W=7 I=3 O=2" */
    AXM_ORDER_RECORD,  /* "G=1,0,2": the order that was last applied */
    AXM_SOURCE_RECORD, /* the name that it was last made from; for a join, the first piece's */
    AXM_RECORD_KINDS
} axm_record_kind;

extern const char *const axm_record_prefixes[AXM_RECORD_KINDS];

/* The name of the tensor that a metadata key holds a record of, or NULL. */
const char *axm_recorded_name(const char *key, axm_record_kind *kind);

/* A tensor of the input. */
typedef struct axm_stored {
    axm_shard *shard;
    const axm_entry *entry;
    const char *records[AXM_RECORD_KINDS]; /* each may be NULL */
} axm_stored;

typedef struct axm_shards {
    axm_arena arena;
    axm_shard *list; /* by name */
    size_t count;
    axm_stored *tensors; /* shard by shard, in the order of their bytes */
    axm_stored **by_name;
    size_t tensor_count;

    const char *index_name; /* for the output's index; NULL if the input is a lone file */
    axm_shard_index index;  /* it has no root if the input has no index */
} axm_shards;

/*
 * Opens a file, a folder or an index, and checks the shards against the index and one another.
 * Errors name the file. Whether this succeeds or not, call axm_shards_close() in the end.
 */
axm_status axm_shards_open(axm_shards *shards, const char *path, axm_error *error);

/* NULL if there is no tensor of this name. */
axm_stored *axm_shards_find(const axm_shards *shards, const char *name);

void axm_shards_close(axm_shards *shards);

#endif
