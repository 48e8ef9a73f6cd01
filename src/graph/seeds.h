#ifndef AXM_GRAPH_SEEDS_H
#define AXM_GRAPH_SEEDS_H

#include "graph/arrangement.h"

/* Works out a bound rule's fields from `axis_count` on. There is at least one seed. */
axm_status axm_rule_seed(axm_catalog *catalog, axm_op_rule *rule, axm_error *error);

#endif
