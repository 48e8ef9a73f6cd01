/* The metadata of the output's files: the input's, the caller's settings, and the records. */
#ifndef AXM_TOOLS_CHECKPOINT_METADATA_H
#define AXM_TOOLS_CHECKPOINT_METADATA_H

#include <axismap/checkpoint.h>

#include "tools/checkpoint/shards.h"

typedef struct axm_metadata_item {
    const char *key;
    const char *value;
} axm_metadata_item;

typedef struct axm_metadata_settings {
    axm_metadata_item *items; /* by key */
    size_t count;
} axm_metadata_settings;

/* Reads texts of the form KEY=VALUE. */
axm_status axm_metadata_settings_parse(axm_metadata_settings *settings, const char *const *texts,
                                       size_t count, axm_arena *arena, axm_error *error);

/*
 * The metadata for one shard, whose results are the checkpoint's from `first` up to `end`. What
 * does not change keeps its place, so that a second run writes the same bytes. The object borrows
 * its strings from the checkpoint. NULL when out of memory.
 */
cJSON *axm_metadata_create(const axm_checkpoint *checkpoint, const axm_shard *shard, int first,
                           int end);

#endif
