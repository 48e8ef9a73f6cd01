/* The input: one safetensors file, or the shards of a folder, as one list of tensors. */
#ifndef AXM_TOOLS_CHECKPOINT_SHARDS_H
#define AXM_TOOLS_CHECKPOINT_SHARDS_H

#include "tools/checkpoint/index.h"
#include "tools/formats/safetensors/safetensors.h"

typedef struct axm_shard {
    const char *path;
    const char *name; /* without its folder */
    axm_reader reader;
    const cJSON *metadata; /* an object, or NULL */
    cJSON *new_metadata;   /* the output's, from planning until it is written */
} axm_shard;

/* A tensor of the input. */
typedef struct axm_stored {
    axm_shard *shard;
    const axm_entry *entry;
    const char *records[AXM_RECORD_KINDS]; /* each may be NULL */
    const char *new_name;                  /* set by planning, if a rule renames it whole */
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
