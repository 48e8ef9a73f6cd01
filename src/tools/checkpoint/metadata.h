/* The metadata of the output's files: the input's, the caller's settings, and the records. */
#ifndef AXM_TOOLS_CHECKPOINT_METADATA_H
#define AXM_TOOLS_CHECKPOINT_METADATA_H

#include <axismap/checkpoint.h>

#include "tools/checkpoint/shards.h"

/*
 * Changes the metadata that was read, in every shard and in the index, to what the output's will
 * be apart from the records: the spec's settings, the format, and the names of tied tensors.
 */
axm_status axm_metadata_plan(axm_checkpoint *checkpoint, axm_error *error);

/*
 * The metadata for one shard, whose results are the checkpoint's from `first` up to `end`. The
 * records come last and by name, so that a second run writes the same bytes. The object borrows its
 * strings from the checkpoint. NULL when out of memory.
 */
cJSON *axm_metadata_create(const axm_checkpoint *checkpoint, const axm_shard *shard, int first,
                           int end);

#endif
