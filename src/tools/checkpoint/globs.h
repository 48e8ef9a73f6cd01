/*
 * Matching a name against thousands of globs at once, with the meaning of fnmatch().
 *
 * The globs share a tree of their tokens, and a name walks only the branches that it fits. So
 * "*.1.w" and "*.12.?" share "*.1", and "a.12.b" tries each "." of its own there, finds "1", and
 * leaves the first glob behind at "2". The walk may pass too many globs but never too few, and
 * fnmatch() judges those that are left. A glob without wildcards is found in a sorted list.
 */
#ifndef AXM_TOOLS_CHECKPOINT_GLOBS_H
#define AXM_TOOLS_CHECKPOINT_GLOBS_H

#include <axismap/base.h>

#define AXM_NO_GLOB SIZE_MAX

typedef struct axm_globs axm_globs;

/* Copies the list, but borrows the texts. Returns NULL when out of memory. */
axm_globs *axm_globs_create(const char *const *texts, size_t count);
void axm_globs_destroy(axm_globs *globs);

/* The index of the first glob that is or matches the whole name, or AXM_NO_GLOB. */
size_t axm_globs_match(axm_globs *globs, const char *name);

/* Whether a glob has matched any name so far, even one that an earlier glob took. */
bool axm_globs_has_matched(const axm_globs *globs, size_t index);

#define AXM_MAX_CAPTURES 16

/* Where the parts of a glob lie in a name, as offsets. */
typedef struct axm_captures {
    size_t starts[AXM_MAX_CAPTURES]; /* of what the first stars took */
    size_t ends[AXM_MAX_CAPTURES];
    size_t mark;
} axm_captures;

/*
 * For a name that the glob matches. Earlier stars take the shortest match. `mark` is an offset in
 * the glob, between two tokens. False only for a set that C libraries read in different ways.
 */
bool axm_glob_capture(const char *text, size_t mark, const char *name, axm_captures *captures);

/* Those that are neither quoted nor in a set. */
size_t axm_glob_count_stars(const char *text);

#endif
