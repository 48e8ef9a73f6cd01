/* axismap diff of two whole safetensors files: each tensor against its namesake. */
#ifndef AXM_TOOLS_CLI_COMMANDS_DIFF_FILES_H
#define AXM_TOOLS_CLI_COMMANDS_DIFF_FILES_H

#include "support/arena.h"
#include "tools/cli/options/options.h"

/*
 * Does nothing, and leaves `*is_done` false, unless both files are safetensors, no --tensor is
 * given, and one of them has other than one tensor.
 */
axm_status axm_diff_whole_files(const axm_options *options, bool *is_done, int *exit_status,
                                axm_error *error);

/* A tensor of each file. One is NULL if the other has no partner. */
typedef struct axm_entry_pair {
    const axm_entry *entries[2];
} axm_entry_pair;

/*
 * A tensor goes with the one that its record says it was renamed from, and else with its namesake.
 * The pairs lie in `arena`, by name, and end with one of two NULLs. NULL when out of memory.
 */
const axm_entry_pair *axm_pair_entries(const axm_reader *a, const axm_reader *b, axm_arena *arena);

#endif
