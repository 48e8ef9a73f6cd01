/* The names in a rule: the pieces in braces, and a NAME that is filled from what GLOB matched. */
#ifndef AXM_TOOLS_CHECKPOINT_NAMES_H
#define AXM_TOOLS_CHECKPOINT_NAMES_H

#include "support/arena.h"
#include "tools/checkpoint/globs.h"

#define AXM_MAX_PIECES 1024

/* "{T=q,k,v}" */
typedef struct axm_pieces {
    char axis;
    int count;
    const char **names;
    size_t start; /* the offsets of the braces in their text: of the first, and after the second */
    size_t end;
} axm_pieces;

/* `*pieces` is NULL if the text has none. A backslash quotes a brace. */
axm_status axm_pieces_parse(const axm_pieces **pieces, const char *text, axm_arena *arena,
                            axm_error *error);

/* Checks that a NAME has no more stars than its glob, and no braces but those of `pieces`. */
axm_status axm_name_check(const char *name_form, const axm_pieces *pieces, const char *glob,
                          axm_error *error);

/*
 * Fills a checked NAME's stars from `source`, and its braces with `piece`. NULL if the arena fails.
 */
const char *axm_name_fill(const char *name_form, const char *source, const axm_captures *captures,
                          const char *piece, axm_arena *arena);

#endif
