/*
 * Solves each group among the candidates that were offered. That is nearly always the best answer,
 * but a proof has to rule out every other order of the axes: by one of two quick arguments, or else
 * by solving again with all of them.
 */
#include "graph/group.h"
#include "support/arithmetic.h"

enum {
    EFFORT_PER_NODE = 512,  /* for finding an answer; a proof draws on the caller's effort alone */
    EFFORT_PER_PROOF = 256, /* about what adding one node's orders takes */
    MOST_PAIRS = 1 << 15    /* enough for five axes on both sides of an edge */
};

/* Whether the cost is only what no choice avoids: the steady orders, and the cheapest layouts. */
static bool meets_lower_bound(const axm_group *group, const int *choices) {
    axm_orders *orders = &group->assignment->catalog->orders;
    int64_t bound = 0;
    for (int n = 0; n < group->nodes.count; n++) {
        const axm_op_node *node = group->nodes.items[n];
        int64_t least = axm_has_free_alternative(node->rule) ? 0 : INT64_MAX;
        for (int c = 0; c < node->candidates.count; c++) {
            least = axm_min(least, axm_node_cost(node, c).time);
        }
        bound += least;
    }
    for (int e = 0; e < group->edges.count; e++) {
        const axm_tensor_node *tensor = group->edges.items[e].tensor;
        const int64_t mark = ++orders->last_mark;
        int count = tensor->producer == NULL ? 1 : 0;
        orders->row_major.mark = count > 0 ? mark : 0;
        for (const axm_port *port = tensor->ports; port != NULL; port = port->next) {
            if (!axm_port_may_vary(port) && axm_port_order(port, 0)->mark != mark) {
                axm_port_order(port, 0)->mark = mark;
                count++;
            }
        }
        bound += axm_max(count - 1, 0) * axm_least_conversion_time(group->assignment, tensor);
    }
    return axm_group_cost(group, choices).time == bound;
}

/* Whether no order could be cheaper than `written` to convert from or to any that was offered. */
static bool converts_cheaply(axm_assignment *a, const axm_tensor_node *tensor,
                             axm_element_order *written) {
    const int64_t least = axm_least_conversion_time(a, tensor);
    bool cheap = true;
    for (int i = 0; cheap && i < tensor->offered.count; i++) {
        cheap = axm_conversion_time(a, tensor, written, tensor->offered.items[i]) <= least &&
                axm_conversion_time(a, tensor, tensor->offered.items[i], written) <= least;
    }
    return cheap;
}

/*
 * Whether the candidates must include a best answer. Suppose that each port of a free node has all
 * the node's axes, and that those nodes, as written, cost nothing and need no conversion between
 * them. Nodes in an order that was never offered then agree only with each other, so putting them
 * all back as written loses nothing.
 */
static bool candidates_suffice(const axm_group *group) {
    bool suffice = true;
    for (int n = 0; suffice && n < group->nodes.count; n++) {
        const axm_op_node *node = group->nodes.items[n];
        suffice = !axm_has_free_alternative(node->rule) ||
                  (node->rule->next == NULL && axm_node_cost(node, 0).time == 0);
    }
    for (int e = 0; suffice && e < group->edges.count; e++) {
        const axm_edge *edge = &group->edges.items[e];
        axm_element_order *written = NULL;
        suffice = !edge->tangled && !edge->tensor->cut_off;
        for (const axm_port *port = edge->tensor->ports; port != NULL; port = port->next) {
            const axm_op_rule *rule = port->node->rule;
            if (rule->kind == AXM_RULE_FREE && axm_port_may_vary(port)) {
                written = written != NULL ? written : axm_port_order(port, 0);
                suffice = suffice && !port->node->cut_off && axm_port_order(port, 0) == written &&
                          rule->terms[port->term].long_bits == rule->long_bits;
            }
        }
        suffice = suffice &&
                  (written == NULL || converts_cheaply(group->assignment, edge->tensor, written));
    }
    return suffice;
}

/* The effort counts a new pair of orders as one step, but it takes microseconds and is kept. */
static bool has_few_pairs(const axm_group *group) {
    for (int e = 0; e < group->edges.count; e++) {
        const axm_tensor_node *tensor = group->edges.items[e].tensor;
        const int64_t made =
            tensor->producer != NULL ? tensor->producer->node->candidates.count : 1;
        for (const axm_port *port = tensor->ports; port != NULL; port = port->next) {
            if (port != tensor->producer && made * port->node->candidates.count > MOST_PAIRS) {
                return false;
            }
        }
    }
    return true;
}

static bool solve_with_all_orders(axm_group *group, int64_t *effort, int *choices) {
    const int64_t setup = (int64_t)group->nodes.count * EFFORT_PER_PROOF;
    if (setup > *effort) {
        return false;
    }
    *effort -= setup;
    for (int n = 0; n < group->nodes.count; n++) {
        if (!axm_add_permutations(group->assignment, group->nodes.items[n])) {
            return false;
        }
    }
    axm_group_survey(group);
    return !group->arena->failed && has_few_pairs(group) &&
           axm_group_eliminate(group, effort, choices);
}

static bool solve_group(axm_group *group, int64_t *effort) {
    const int64_t allowance = (int64_t)group->nodes.count * EFFORT_PER_NODE;
    int *choices = AXM_NEW(group->arena, int, group->nodes.count);
    axm_group_survey(group);
    if (group->arena->failed) {
        return false;
    }
    int64_t left = axm_min(*effort, INT64_MAX / 2) + allowance;
    bool exact = axm_group_eliminate(group, &left, choices);
    exact = exact || (!group->arena->failed && axm_group_search(group, &left, choices));
    *effort = axm_max(axm_min(*effort, left), 0);
    const bool proved =
        !group->arena->failed &&
        ((exact && candidates_suffice(group)) || meets_lower_bound(group, choices) ||
         (exact && solve_with_all_orders(group, effort, choices)));
    for (int n = 0; n < group->nodes.count; n++) {
        group->nodes.items[n]->choice = choices[n];
    }
    return proved;
}

static bool has_choice(const axm_op_node *node) {
    bool found = node->candidates.count > 1 ||
                 (node->rule->kind == AXM_RULE_FREE && axm_node_cost(node, 0).time > 0);
    for (int t = 0; node->rule->kind == AXM_RULE_FREE && t < node->rule->term_count; t++) {
        found = found || axm_port_may_vary(&node->ports[t]);
    }
    return found;
}

bool axm_solve(axm_assignment *a, int64_t effort) {
    axm_arena scratch = {0};
    bool proved = true;
    for (int n = 0; n < a->node_count && !axm_assignment_failed(a); n++) {
        if (a->nodes[n].variable < 0 && has_choice(&a->nodes[n])) {
            axm_group group = {.assignment = a, .arena = &scratch};
            axm_group_gather(&group, &a->nodes[n]);
            proved = !scratch.failed && solve_group(&group, &effort) && proved;
            a->arena.failed = a->arena.failed || scratch.failed;
            axm_arena_reset(&scratch);
        }
    }
    axm_arena_free(&scratch);
    return proved;
}
