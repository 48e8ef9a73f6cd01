/* A checkpoint's rules, in order, and which of them a name meets. */
#ifndef AXM_TOOLS_CHECKPOINT_RULES_H
#define AXM_TOOLS_CHECKPOINT_RULES_H

#include "tools/checkpoint/rule.h"

/* One glob of a rule. A join has one for each piece, and any other rule has just one. */
typedef struct axm_pattern {
    axm_rule *rule;
    const char *glob;
    int piece;
} axm_pattern;

/* Zero-initialised, it is empty. */
typedef struct axm_rules {
    axm_arena arena;
    AXM_LIST(axm_rule *) list; /* after a failure, the last may be the one that was refused */

    /* Once they are indexed. */
    axm_pattern *patterns;
    size_t pattern_count;
    axm_globs *globs; /* they know which patterns have matched */
    axm_globs *probe; /* the same globs, for asking without a trace; made on demand */
} axm_rules;

axm_status axm_rules_add(axm_rules *rules, const char *text, axm_error *error);

/* Adds a file's rules, one a line. Blank lines and comments are skipped. */
axm_status axm_rules_add_text(axm_rules *rules, const char *text, size_t length, const char *path,
                              axm_error *error);
axm_status axm_rules_add_file(axm_rules *rules, const char *path, axm_error *error);

/* Call it once, between the last rule and the first match. */
axm_status axm_rules_index(axm_rules *rules, axm_error *error);

/* The first pattern that is or matches the whole name, or NULL. It marks the rules. */
const axm_pattern *axm_rules_match(axm_rules *rules, const char *name);

/* The same, but it marks none. */
axm_status axm_rules_probe(axm_rules *rules, const char *name, const axm_pattern **pattern,
                           axm_error *error);

/* The next rule that has matched no name, or NULL. `*cursor` starts as 0. */
axm_rule *axm_rules_next_unmatched(const axm_rules *rules, size_t *cursor);

void axm_rules_release(axm_rules *rules);

#endif
