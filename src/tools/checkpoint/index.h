/*
 * The index of a sharded checkpoint, as Hugging Face writes it:
 *
 *     {"metadata": {"total_size": 840}, "weight_map": {"fc.weight": "model-2.safetensors", ...}}
 *
 * One that we write also has "axismap.files", with the size of each shard. That tells our own
 * earlier output, which a run may replace, from anyone else's files.
 */
#ifndef AXM_TOOLS_CHECKPOINT_INDEX_H
#define AXM_TOOLS_CHECKPOINT_INDEX_H

#include "support/arena.h"
#include "support/json/json.h"

#define AXM_INDEX_NAME "model.safetensors.index.json"

/*
 * The file that loaders take in place of an index: model.fp16.safetensors for the variant
 * model.safetensors.index.fp16.json. NULL if `name` is no index's, or if the arena fails.
 */
const char *axm_unsharded_name(const char *name, axm_arena *arena);

/* Sets an object's member, which keeps its place if it is there. Takes `item`, even on failure. */
bool axm_set_member(cJSON *object, const char *key, cJSON *item);

typedef struct axm_shard_index {
    cJSON *root;
    const cJSON *weight_map; /* of strings, each a path that stays inside the index's folder */
    const cJSON *own_files;  /* NULL unless we wrote it; its keys are names without a folder */
} axm_shard_index;

/* Whether these succeed or not, call axm_shard_index_release() in the end. */
axm_status axm_shard_index_parse(axm_shard_index *index, const char *text, size_t length,
                                 axm_error *error);
axm_status axm_shard_index_read(axm_shard_index *index, const char *path, axm_error *error);

void axm_shard_index_release(axm_shard_index *index);

/* What a new index says. */
typedef struct axm_index_contents {
    cJSON *weight_map;
    cJSON *own_files;
    int64_t total_size; /* of the tensors, in bytes */
    int64_t total_parameters;
} axm_index_contents;

/*
 * Prints a new index, which keeps what else the earlier one says; that may have no root. Frees the
 * two objects of `contents`. Free the text with cJSON_free(); it is NULL when out of memory.
 */
char *axm_shard_index_print(const axm_shard_index *earlier, axm_index_contents contents);

#endif
