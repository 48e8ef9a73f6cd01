/*
 * The estimate of time, in bytes (see axm_graph_target). Only what depends on layouts is counted:
 *
 *     a transpose   its bytes + operator_cost + its short runs
 *     an operator   the costs of the clauses that it meets + its short runs
 *
 * A run of n elements costs run_cost * (1 - n / long_run). tests/bench/graphs/weights.py measures
 * that curve.
 */
#ifndef AXM_GRAPH_ESTIMATE_H
#define AXM_GRAPH_ESTIMATE_H

#include "graph/graph.h"

/* Before any call below. False if there is no memory. */
bool axm_estimate_start(axm_assignment *a);

/* Sets an arrangement's time and dimensions for the target. False if it is past `max_rank`. */
bool axm_arrangement_weigh(axm_assignment *a, axm_arrangement *arrangement);

/* One transpose of a tensor, whatever its rank. */
int64_t axm_step_time(const axm_assignment *a, const axm_tensor_node *tensor,
                      const axm_element_order *step);

/* The transposes within the target's rank that take a tensor from one order to another. */
int64_t axm_conversion_time(axm_assignment *a, const axm_tensor_node *tensor,
                            axm_element_order *from, axm_element_order *to);

/* What any conversion of a tensor takes at least. */
int64_t axm_least_conversion_time(const axm_assignment *a, const axm_tensor_node *tensor);

/* Adds up the conversions that one tensor needs. Only one tally can be open at a time. */
typedef struct axm_tally {
    axm_assignment *assignment;
    const axm_tensor_node *tensor;
    axm_element_order *produced;
    int64_t mark; /* of the orders that are stored */
    int64_t time;
} axm_tally;

static inline axm_tally axm_tally_start(axm_assignment *a, const axm_tensor_node *tensor,
                                        axm_element_order *produced) {
    produced->mark = ++a->catalog->orders.last_mark;
    return (axm_tally){a, tensor, produced, produced->mark, 0};
}

/* Adds the conversions that store the tensor in this order too, unless it is stored so already. */
void axm_tally_add(axm_tally *tally, axm_element_order *wanted);

#endif
