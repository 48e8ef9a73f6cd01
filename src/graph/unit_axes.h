/*
 * Places each operator's axes of extent 1 to suit its neighbours, which spares reshapes. A sigmoid
 * between two channels-last convolutions of [1,C,1,1] moves no element in any order, so the search
 * leaves it as written. Here it becomes [1,1,1,C], as they are.
 */
#ifndef AXM_GRAPH_UNIT_AXES_H
#define AXM_GRAPH_UNIT_AXES_H

#include "graph/graph.h"

/* Sets each node's `wanted`, from the last one back. */
void axm_find_wanted_shapes(axm_assignment *a);

/* How a node stores each of its terms, or NULL. Its producers' tensors must have their shapes. */
const axm_form *axm_node_forms(axm_assignment *a, axm_op_node *node);

#endif
