#include "graph/group.h"

static bool varies(const axm_port *port) {
    for (int c = 1; c < port->node->candidates.count; c++) {
        if (axm_port_order(port, c) != axm_port_order(port, 0)) {
            return true;
        }
    }
    return false;
}

bool axm_port_may_vary(const axm_port *port) {
    if (port->tensor->bytes == 0) {
        return false;
    }
    for (const axm_op_rule *rule = port->node->rule; rule != NULL; rule = rule->next) {
        const uint32_t movable = rule->terms[port->term].long_bits & ~rule->innermost_bits;
        if (rule->kind == AXM_RULE_FREE && (movable & (movable - 1)) != 0) {
            return true;
        }
    }
    return varies(port);
}

static void add_node(axm_group *group, axm_op_node *node) {
    if (node->variable < 0 && AXM_APPEND(group->arena, group->nodes, node)) {
        node->variable = group->nodes.count - 1;
    }
}

void axm_group_gather(axm_group *group, axm_op_node *start) {
    add_node(group, start);
    for (int n = 0; n < group->nodes.count; n++) {
        const axm_op_node *node = group->nodes.items[n];
        for (const axm_port *p = node->ports; p < node->ports + node->rule->term_count; p++) {
            if (p->tensor->edge >= 0 || !axm_port_may_vary(p)) {
                continue;
            }
            p->tensor->edge = group->edges.count;
            (void)AXM_APPEND(group->arena, group->edges, (axm_edge){.tensor = p->tensor});
            for (const axm_port *other = p->tensor->ports; other != NULL; other = other->next) {
                if (other->node->variable < 0 && axm_port_may_vary(other)) {
                    add_node(group, other->node);
                }
            }
        }
    }
}

static void survey(axm_group *group, axm_edge *edge) {
    axm_orders *orders = &group->assignment->catalog->orders;
    const axm_port *producer = edge->tensor->producer;
    edge->produced = producer == NULL   ? &orders->row_major
                     : varies(producer) ? NULL
                                        : axm_port_order(producer, 0);
    edge->varying.count = edge->steady.count = 0;
    edge->tangled = false;
    axm_cuts cuts = {0};
    const int64_t mark = ++orders->last_mark;
    for (const axm_port *port = edge->tensor->ports; port != NULL; port = port->next) {
        const bool is_steady = !varies(port);
        for (int c = 0; c < (is_steady ? 1 : port->node->candidates.count); c++) {
            axm_element_order *order = axm_port_order(port, c);
            if (order->mark != mark) {
                order->mark = mark;
                order->note[0] = false; /* whether it is among the steady ones */
                edge->tangled = edge->tangled || !axm_cuts_add(orders, &cuts, order);
            }
            if (is_steady && !order->note[0]) {
                order->note[0] = AXM_APPEND(group->arena, edge->steady, order);
            }
        }
        if (!is_steady) {
            (void)AXM_APPEND(group->arena, edge->varying, port);
        }
    }
}

void axm_group_survey(axm_group *group) {
    for (int e = 0; e < group->edges.count; e++) {
        survey(group, &group->edges.items[e]);
    }
}

axm_tally axm_edge_tally(const axm_group *group, const axm_edge *edge, const int *choices) {
    const axm_port *producer = edge->tensor->producer;
    axm_tally tally = axm_tally_start(
        group->assignment, edge->tensor,
        edge->produced != NULL ? edge->produced
                               : axm_port_order(producer, choices[producer->node->variable]));
    for (int i = 0; i < edge->steady.count; i++) {
        axm_tally_add(&tally, edge->steady.items[i]);
    }
    return tally;
}

int64_t axm_edge_time(const axm_group *group, const axm_edge *edge, const int *choices) {
    axm_tally tally = axm_edge_tally(group, edge, choices);
    for (int i = 0; i < edge->varying.count; i++) {
        const axm_port *port = edge->varying.items[i];
        axm_tally_add(&tally, axm_port_order(port, choices[port->node->variable]));
    }
    return tally.time;
}

axm_cost axm_group_cost(const axm_group *group, const int *choices) {
    axm_cost cost = {0, 0};
    for (int n = 0; n < group->nodes.count; n++) {
        const axm_op_node *node = group->nodes.items[n];
        cost = axm_cost_add(cost, axm_node_cost(node, choices[n]));
    }
    for (int e = 0; e < group->edges.count; e++) {
        cost.time = axm_time_add(cost.time, axm_edge_time(group, &group->edges.items[e], choices));
    }
    return cost;
}
