/* The two ways to write a rule. Both fill in the terms' axes, and leave the extents to rule.c. */
#ifndef AXM_GRAPH_RULE_TEXT_H
#define AXM_GRAPH_RULE_TEXT_H

#include "graph/rule.h"

/* "NCHW, C11 -> NCHW". Each call cuts `text` up. */
axm_status axm_rule_read_terms(axm_op_rule *rule, char *text, axm_error *error);

/* What follows the first semicolon. Extents such as "G=32" go to `given`. */
axm_status axm_rule_read_clauses(axm_op_rule *rule, axm_arena *arena, char *text,
                                 axm_extents *given, axm_error *error);

/* Reads distinct dimensions, such as "2,-1", of a tensor of this rank. */
axm_status axm_rule_read_dimensions(const char *text, int rank, int8_t *dimensions, int *count,
                                    axm_error *error);

/* "reduce 2,3". A reshape becomes a view whose terms are opaque. */
axm_status axm_rule_read_name(axm_op_rule *rule, axm_arena *arena, const char *text,
                              axm_error *error);

#endif
