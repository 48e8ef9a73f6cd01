/*
 * Leaves the graph as it was where the gain is within the estimate's error.
 *
 * Changed operators that share tensors form a *change*, which is kept or taken back as a whole. It
 * saves time on some tensors and operators and adds time on others, and is kept if the first sum
 * beats the second by the target's margin. So removing a transpose always counts, and moving it to
 * a slightly smaller tensor does not.
 */
#include "graph/estimate.h"

typedef struct changed_node {
    axm_op_node *node;
    int written; /* candidates */
    int solved;
} changed_node;

typedef struct changed_tensor {
    axm_tensor_node *tensor;
    int64_t solved_time;
} changed_tensor;

typedef struct graph_change {
    axm_assignment *assignment;
    AXM_LIST(changed_node) nodes;
    AXM_LIST(changed_tensor) tensors;
    bool is_forced; /* some node cannot run as written */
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
        axm_tally_add(&tally, axm_chosen_order(port));
    }
    return tally.time;
}

static void add_node(graph_change *change, axm_op_node *node) {
    if (!node->is_judged && has_moved(node)) {
        const changed_node added = {node, written_candidate(node), node->choice};
        node->is_judged = AXM_APPEND(&change->assignment->arena, change->nodes, added);
        change->is_forced = change->is_forced || added.written < 0;
    }
}

/* Collects the change that `start` belongs to. It is empty if that node has not moved. */
static void gather(graph_change *change, axm_op_node *start) {
    change->nodes.count = change->tensors.count = 0;
    change->is_forced = false;
    add_node(change, start);
    for (int n = 0; n < change->nodes.count; n++) {
        const axm_op_node *node = change->nodes.items[n].node;
        for (const axm_port *p = node->ports; p < node->ports + node->rule->term_count; p++) {
            if (p->tensor->is_judged || p->tensor->bytes == 0) {
                continue;
            }
            p->tensor->is_judged = true;
            (void)AXM_APPEND(&change->assignment->arena, change->tensors,
                             (changed_tensor){.tensor = p->tensor});
            for (const axm_port *other = p->tensor->ports; other != NULL; other = other->next) {
                add_node(change, other->node);
            }
        }
    }
}

/* Returns false if it takes back a change that had a gain. */
static bool judge(graph_change *change) {
    axm_assignment *a = change->assignment;
    changed_tensor *tensors = change->tensors.items;
    const changed_node *nodes = change->nodes.items;
    double saved = 0;
    double added = 0;
    for (int t = 0; t < change->tensors.count; t++) {
        tensors[t].solved_time = tensor_time(a, tensors[t].tensor);
    }
    for (int n = 0; n < change->nodes.count; n++) {
        axm_op_node *node = nodes[n].node;
        const int64_t gain =
            axm_node_cost(node, nodes[n].written).time - axm_node_cost(node, nodes[n].solved).time;
        *(gain > 0 ? &saved : &added) += (double)axm_abs(gain);
        node->choice = nodes[n].written;
    }
    for (int t = 0; t < change->tensors.count; t++) {
        const axm_tensor_node *tensor = tensors[t].tensor;
        const int64_t gain =
            axm_min(tensor->written_time, tensor_time(a, tensor)) - tensors[t].solved_time;
        *(gain > 0 ? &saved : &added) += (double)axm_abs(gain);
    }
    const bool is_kept = beats(a, saved, added);
    for (int n = 0; is_kept && n < change->nodes.count; n++) {
        nodes[n].node->choice = nodes[n].solved;
    }
    return is_kept || saved <= added;
}

/*
 * If no operator around a tensor changes, its transposes as written might still merge into fewer.
 * That too must beat the margin. Returns false if a smaller gain is passed over.
 */
static bool judge_views(axm_assignment *a, axm_tensor_node *tensor) {
    bool stays = true;
    for (const axm_port *port = tensor->ports; stays && port != NULL; port = port->next) {
        stays = axm_chosen_order(port) == port->view;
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
