/*
 * Matching a name against thousands of globs at once.
 *
 * The globs are sorted, so those that start alike lie together, and a name visits only the groups
 * whose start it fits. "*.1.w" and "*.12.?" share "*.1": the name "a.12.b" tries each "." of its
 * own there, finds "1", and leaves the first glob behind at "2".
 */
#ifndef AXM_TOOLS_CHECKPOINT_GLOBS_H
#define AXM_TOOLS_CHECKPOINT_GLOBS_H

#include "support/arena.h"

typedef struct axm_globs axm_globs;

/* Copies the list, but borrows the texts. NULL if the arena fails. */
axm_globs *axm_globs_create(const char *const *texts, size_t count, axm_arena *arena);

/* Counts the globs that are or match the name. `*found` has their indices, until the next call. */
size_t axm_globs_match(axm_globs *globs, const char *name, const size_t **found);

#define AXM_MAX_CAPTURES 16

/* Where the parts of a glob lie in a name, as offsets. */
typedef struct axm_captures {
    size_t starts[AXM_MAX_CAPTURES]; /* of what the first stars took */
    size_t ends[AXM_MAX_CAPTURES];
    size_t mark;
} axm_captures;

/*
 * Whether one glob is or matches the whole name. Earlier stars take the shortest match. `mark` is
 * an offset in the glob, between two tokens.
 */
bool axm_glob_capture(const char *text, size_t mark, const char *name, axm_captures *captures);

/* Those that are neither quoted nor in a set. */
size_t axm_glob_count_stars(const char *text);

#endif
