/* Reading a rule's text. This fills in the terms' axes, and leaves their extents to rule.c. */
#ifndef AXM_GRAPH_RULE_TEXT_H
#define AXM_GRAPH_RULE_TEXT_H

#include "graph/rule.h"

/* Reads the terms or the name, and the clauses. Extents such as "G=32" go to `given`. */
axm_status axm_rule_read(axm_op_rule *rule, axm_arena *arena, axm_extents *given, axm_error *error);

/* Reads distinct dimensions, such as "2,-1", of a tensor of this rank. */
axm_status axm_rule_read_dimensions(const char *text, int rank, int8_t *dimensions, int *count,
                                    axm_error *error);

/* "reduce 2,3". A reshape becomes a view whose terms are opaque. */
axm_status axm_rule_read_name(axm_op_rule *rule, axm_arena *arena, const char *text,
                              axm_error *error);

#endif
