/*
 * Layout assignment. Take this graph, where the convolutions run only in NHWC:
 *
 *     x [1,3,8,8] -> conv -> a [1,6,8,8] -> reshape -> b [1,6,64] -> relu -> c -> transpose -> ...
 *
 * 1. Rules are bound to shapes as operators are added (rule.c), once for all that are alike.
 * 2. *Views*, which are reshapes and transposes, dissolve (tensors.c). a and b become one *tensor*,
 *    with a *port* for each other operator that writes or reads it. An operator's *arrangement*
 *    (arrangement.h) gives each of its ports an *order* of the tensor's elements (order.h). The
 *    tensor needs a *conversion* for every order beyond its producer's.
 * 3. Orders spread from port to port (candidates.c). conv *offers* (HW)C, so relu gains the
 *    *candidate* arrangement that matches it, [1,64,6], and offers that on c in turn.
 * 4. Each connected group of operators that have a choice is solved on its own (solve.c), for the
 *    least estimated time (estimate.h): exactly, by variable elimination (elimination.c), or else
 *    by moves that are minimum cuts (search.c).
 * 5. Changes that gain less than the estimate's error are taken back (margin.c).
 * 6. The orders become shapes and conversions (answer.c), and those become edits (edits.c).
 */
#ifndef AXM_GRAPH_GRAPH_H
#define AXM_GRAPH_GRAPH_H

#include <axismap/graph.h>

#include "graph/arrangement.h"

typedef struct axm_value {
    const axm_shape *shape;
    int64_t bytes; /* -1 past the limit */
    int producer;  /* or -1 */
    bool constant;
} axm_value;

typedef struct axm_operator {
    const char *name;
    axm_op_rule *rule;
    const int *values; /* one for each term */
} axm_operator;

struct axm_graph {
    axm_catalog catalog; /* its arena holds the values and operators too */
    AXM_LIST(axm_value) values;
    AXM_LIST(axm_operator) operators;
    AXM_LIST(const void *) key; /* room to look a rule up */
    int64_t worst_cost;
    int64_t port_count;
    axm_graph_target target;
    int64_t assignment_count;

    axm_arena answer_arena;
    axm_graph_answer answer;
    axm_graph_choice *choices; /* NULL while there is no answer */
    AXM_LIST(axm_graph_conversion) conversions;
    AXM_LIST(axm_graph_edit) edits;
};

/* An arrangement, and the order that it gives each port's tensor. */
typedef struct axm_node_candidate {
    axm_arrangement *arrangement;
    axm_element_order **orders;
} axm_node_candidate;

typedef struct axm_port {
    struct axm_op_node *node;
    struct axm_tensor_node *tensor;
    axm_element_order *view; /* of the value as written */
    struct axm_port *next;
    int term;
} axm_port;

/* An operator, while layouts are assigned. */
typedef struct axm_op_node {
    axm_op_rule *rule;
    axm_port *ports;
    AXM_LIST(axm_node_candidate) candidates; /* none for a view; the seeds come first */
    const axm_shape *wanted; /* the shape in which all readers want its result, or NULL */
    int choice;              /* among the candidates */
    int number;              /* the operator's */
    int variable;            /* its place in its group, or -1 */
    bool is_folded;          /* its results are constants, so it takes no time in a run */
    bool cut_off;            /* a candidate was dropped, at the limit */
    bool is_judged;          /* margin.c has put it in a change */
    bool leads; /* its results' shapes are new, so its readers' axes of extent 1 should follow */
} axm_op_node;

/* The elements that a value and its views share. */
typedef struct axm_tensor_node {
    int value;
    int64_t bytes;      /* of one conversion; 0 for a constant */
    axm_port *producer; /* or NULL */
    axm_port *ports;    /* the producer's among them; a view has none here */
    AXM_LIST(axm_element_order *) offered;
    int64_t written_time;    /* of its views, if each ran as written */
    const axm_shape *shape;  /* as written, and from answer.c on as produced */
    int edge;                /* its place in its group, or -1 */
    bool cut_off;            /* an offer was dropped, at the limit */
    bool is_judged;          /* margin.c has put it in a change */
    bool has_unjudged_views; /* some view moves elements, and margin.c has yet to judge it */
    bool keeps_views;        /* its transposes stay as written, and are its conversions */
} axm_tensor_node;

/* One run of axm_graph_assign(). Each step gives up quietly if an arena fails. */
typedef struct axm_assignment {
    axm_graph *graph;
    axm_catalog *catalog;
    axm_arena arena;
    int node_count;
    axm_op_node *nodes;                 /* producers before their consumers */
    struct axm_known_step *known_steps; /* estimate.c's cache */
} axm_assignment;

static inline bool axm_assignment_failed(const axm_assignment *a) {
    return a->arena.failed || a->catalog->arena.failed || a->graph->answer_arena.failed;
}

static inline axm_element_order *axm_port_order(const axm_port *port, int candidate) {
    return port->node->candidates.items[candidate].orders[port->term];
}

static inline axm_element_order *axm_chosen_order(const axm_port *port) {
    return axm_port_order(port, port->node->choice);
}

static inline axm_arrangement *axm_node_arrangement(const axm_op_node *node) {
    return node->candidates.items[node->choice].arrangement;
}

static inline axm_cost axm_node_cost(const axm_op_node *node, int candidate) {
    const axm_cost cost = node->candidates.items[candidate].arrangement->cost;
    return (axm_cost){node->is_folded ? 0 : cost.time, cost.changes};
}

/* The order in which a tensor's producer writes it, under that node's choice. */
static inline axm_element_order *axm_produced_order(const axm_assignment *a,
                                                    const axm_tensor_node *tensor) {
    return tensor->producer != NULL ? axm_chosen_order(tensor->producer)
                                    : &a->catalog->orders.row_major;
}

/* Sorts the operators, which fails if there is a cycle, and connects their ports. */
axm_status axm_find_tensors(axm_assignment *a, axm_error *error);

void axm_find_candidates(axm_assignment *a);

/* Adds every order of whole axes to a node's candidates. False if there are too many. */
bool axm_add_permutations(axm_assignment *a, axm_op_node *node);

/* Sets each node's choice, and returns whether that is proved best. */
bool axm_solve(axm_assignment *a, int64_t effort);

/* Takes back the choices that gain too little, and sets `keeps_views`. False if a gain was lost. */
bool axm_apply_margin(axm_assignment *a);

/* Sets each node's `wanted`, from the last one back. */
void axm_find_wanted_shapes(axm_assignment *a);

/* How a node stores each of its terms, or NULL. Its producers' tensors must have their shapes. */
const axm_form *axm_node_forms(axm_assignment *a, axm_op_node *node);

/* Fills in the graph's answer, choices and conversions. */
void axm_write_answer(axm_assignment *a);

/* Lists the edits that apply those. */
void axm_list_edits(axm_assignment *a);

#endif
