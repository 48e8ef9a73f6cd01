/* A checkpoint's rules, in order, and which of them a name meets. */
#ifndef AXM_TOOLS_CHECKPOINT_RULES_H
#define AXM_TOOLS_CHECKPOINT_RULES_H

#include <axismap/checkpoint.h>

#include "tools/checkpoint/rule.h"
#include "tools/checkpoint/shards.h"

/* One glob of a rule. A join has one for each piece, and any other rule has just one. */
typedef struct axm_rule_glob {
    axm_weight_rule *rule;
    const char *text;
    int piece;
} axm_rule_glob;

/* Zero-initialised, it is empty. */
typedef struct axm_rules {
    axm_arena arena;
    AXM_LIST(axm_weight_rule *) list;

    /* Once they are indexed. */
    axm_rule_glob *globs;
    size_t glob_count;
    axm_globs *matcher;
    axm_arena partner_name; /* for one at a time */
} axm_rules;

/* Adds one rule, or many, one a line, where blank lines and comments are skipped. */
axm_status axm_rules_add(axm_rules *rules, axm_checkpoint_rule given, axm_error *error);

/* Call it once, between the last rule and the first match. */
axm_status axm_rules_index(axm_rules *rules, axm_error *error);

/*
 * The first glob that is or matches the whole name, or NULL. If `shards` is not NULL, a rule counts
 * only if they hold its partner. With `marks`, the rules keep who has won.
 */
const axm_rule_glob *axm_rules_match(axm_rules *rules, const char *name, const axm_shards *shards,
                                     bool marks);

/* The new name of a matched tensor, or of a split's piece. NULL if the arena fails. */
const char *axm_rule_name(const axm_rule_glob *glob, const char *name, int piece, axm_arena *arena);

/* The tensor that a rule's "with" names, for a name that the glob matches; or NULL. */
const axm_stored *axm_rules_partner(axm_rules *rules, const axm_rule_glob *glob, const char *name,
                                    const axm_shards *shards);

void axm_rules_release(axm_rules *rules);

#endif
