/* A group is a connected set of nodes that have a choice. No other choice changes its cost. */
#ifndef AXM_GRAPH_GROUP_H
#define AXM_GRAPH_GROUP_H

#include "graph/estimate.h"

/* A tensor that joins nodes of a group. */
typedef struct axm_edge {
    axm_tensor_node *tensor;
    AXM_LIST(const axm_port *) varying;   /* whose order depends on the choice */
    AXM_LIST(axm_element_order *) steady; /* the other ports' orders, each once */
    axm_element_order *produced;          /* NULL if that varies */
    bool tangled; /* some two of its orders may be more than one step apart */
} axm_edge;

typedef struct axm_group {
    axm_assignment *assignment;
    axm_arena *arena;
    AXM_LIST(axm_op_node *) nodes; /* by their `variable` */
    AXM_LIST(axm_edge) edges;
} axm_group;

/* Whether some order of its node's axes, or some candidate, gives a port another order. */
bool axm_port_may_vary(const axm_port *port);

/* Finds the group of a node that is in none yet. */
void axm_group_gather(axm_group *group, axm_op_node *start);

/* Sorts each edge's ports into varying and steady ones, for the candidates as they are now. */
void axm_group_survey(axm_group *group);

/* Starts a tally with an edge's steady orders. `choices` has a candidate for each node. */
axm_tally axm_edge_tally(const axm_group *group, const axm_edge *edge, const int *choices);

int64_t axm_edge_time(const axm_group *group, const axm_edge *edge, const int *choices);
axm_cost axm_group_cost(const axm_group *group, const int *choices);

/* Both take their steps from `*effort`, and return whether `choices` is now the best there is. */
bool axm_group_eliminate(axm_group *group, int64_t *effort, int *choices);
bool axm_group_search(axm_group *group, int64_t *effort, int *choices);

#endif
