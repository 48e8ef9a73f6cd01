/*
 * Leaves the graph as it was where the gain is within the estimate's error.
 *
 * Changed operators that share tensors form a *change*, which is kept or taken back as a whole. It
 * saves time on some tensors and operators and adds time on others, and is kept if the first sum
 * beats the second by the target's margin. So removing a transpose always counts, and moving it to
 * a slightly smaller tensor does not.
 */
#include "graph/estimate.h"

typedef struct graph_change {
    axm_assignment *assignment;
    AXM_LIST(axm_op_node *) nodes;
    AXM_LIST(axm_tensor_node *) tensors;
    AXM_LIST(int) choices;   /* of the nodes as written, until swap_choices() */
    AXM_LIST(int64_t) times; /* of the tensors, as solved */
    bool is_forced;          /* some node cannot run as written */
    double saved;
    double added;
} graph_change;

static bool beats(const axm_assignment *a, double saved, double added) {
    return saved > added * (1 + a->graph->target.margin);
}

static bool has_moved(const axm_op_node *node) {
    return node->rule->kind != AXM_RULE_VIEW && !axm_node_arrangement(node)->moves_nothing;
}

/* The cheapest seed of the first alternative that moves no element, or -1. */
static int written_candidate(const axm_op_node *node) {
    int found = -1;
    for (int c = 0; c < node->rule->seeds.count; c++) {
        if (node->candidates.items[c].arrangement->moves_nothing &&
            (found < 0 || axm_cost_less(axm_node_cost(node, c), axm_node_cost(node, found)))) {
            found = c;
        }
    }
    return found;
}

/* The time of a tensor's conversions, under the nodes' choices. */
static int64_t tensor_time(axm_assignment *a, const axm_tensor_node *tensor) {
    axm_tally tally = axm_tally_start(a, tensor, axm_produced_order(a, tensor));
    for (const axm_port *port = tensor->ports; port != NULL; port = port->next) {
        axm_tally_add(&tally, axm_port_order(port, port->node->choice));
    }
    return tally.time;
}

static void add_node(graph_change *change, axm_op_node *node) {
    axm_arena *arena = &change->assignment->arena;
    if (!node->is_judged && has_moved(node)) {
        const int written = written_candidate(node);
        node->is_judged = true;
        change->is_forced = change->is_forced || written < 0;
        (void)AXM_APPEND(arena, change->nodes, node);
        (void)AXM_APPEND(arena, change->choices, written);
    }
}

/* Collects the change that `start` belongs to. It is empty if that node has not moved. */
static void gather(graph_change *change, axm_op_node *start) {
    change->nodes.count = change->tensors.count = change->choices.count = change->times.count = 0;
    change->is_forced = false;
    add_node(change, start);
    for (int n = 0; n < change->nodes.count; n++) {
        const axm_op_node *node = change->nodes.items[n];
        for (const axm_port *p = node->ports; p < node->ports + node->rule->term_count; p++) {
            if (p->tensor->is_judged || p->tensor->bytes == 0) {
                continue;
            }
            p->tensor->is_judged = true;
            (void)AXM_APPEND(&change->assignment->arena, change->tensors, p->tensor);
            for (const axm_port *other = p->tensor->ports; other != NULL; other = other->next) {
                add_node(change, other->node);
            }
        }
    }
}

static void swap_choices(graph_change *change) {
    for (int n = 0; n < change->nodes.count; n++) {
        const int choice = change->nodes.items[n]->choice;
        change->nodes.items[n]->choice = change->choices.items[n];
        change->choices.items[n] = choice;
    }
}

static void compare(graph_change *change, int64_t written, int64_t solved) {
    *(written > solved ? &change->saved : &change->added) += (double)axm_abs(written - solved);
}

/* Returns false if it takes back a change that had a gain. */
static bool judge(graph_change *change) {
    axm_assignment *a = change->assignment;
    for (int t = 0; t < change->tensors.count; t++) {
        (void)AXM_APPEND(&a->arena, change->times, tensor_time(a, change->tensors.items[t]));
    }
    if (axm_assignment_failed(a)) {
        return false;
    }
    swap_choices(change);
    change->saved = change->added = 0;
    for (int t = 0; t < change->tensors.count; t++) {
        const axm_tensor_node *tensor = change->tensors.items[t];
        compare(change, axm_min(tensor->written_time, tensor_time(a, tensor)),
                change->times.items[t]);
    }
    for (int n = 0; n < change->nodes.count; n++) {
        const axm_op_node *node = change->nodes.items[n];
        compare(change, axm_node_cost(node, node->choice).time,
                axm_node_cost(node, change->choices.items[n]).time);
    }
    if (beats(a, change->saved, change->added)) {
        swap_choices(change);
        return true;
    }
    return change->saved <= change->added;
}

/*
 * If no operator around a tensor changes, its transposes as written might still merge into fewer.
 * That too must beat the margin. Returns false if a smaller gain is passed over.
 */
static bool judge_views(axm_assignment *a, axm_tensor_node *tensor) {
    bool stays = true;
    for (const axm_port *port = tensor->ports; stays && port != NULL; port = port->next) {
        stays = axm_port_order(port, port->node->choice) == port->view;
    }
    const int64_t merged = stays ? tensor_time(a, tensor) : 0;
    tensor->keeps_views = stays && !beats(a, (double)tensor->written_time, (double)merged);
    tensor->has_unjudged_views = false;
    return !tensor->keeps_views || tensor->written_time <= merged;
}

bool axm_apply_margin(axm_assignment *a) {
    graph_change change = {.assignment = a};
    bool lost_nothing = true;
    for (axm_op_node *node = a->nodes; node < a->nodes + a->node_count; node++) {
        gather(&change, node);
        if (change.nodes.count > 0 && !change.is_forced) {
            lost_nothing = judge(&change) && lost_nothing;
        }
    }
    for (const axm_op_node *node = a->nodes; node < a->nodes + a->node_count; node++) {
        axm_tensor_node *tensor = node->rule->kind == AXM_RULE_VIEW ? node->ports[0].tensor : NULL;
        if (tensor != NULL && tensor->has_unjudged_views) {
            lost_nothing = judge_views(a, tensor) && lost_nothing;
        }
    }
    return lost_nothing;
}
