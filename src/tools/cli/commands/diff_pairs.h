/* Which tensors of two safetensors files `diff` compares with each other. */
#ifndef AXM_TOOLS_CLI_COMMANDS_DIFF_PAIRS_H
#define AXM_TOOLS_CLI_COMMANDS_DIFF_PAIRS_H

#include "support/arena.h"
#include "tools/formats/format.h"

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
