/*
 * A local search, for groups that are too wide for elimination.
 *
 * A move proposes one other candidate for each node of a region: it starts from one node, and gives
 * each neighbour the candidate that matches. Which nodes take the proposal is then a minimum cut,
 * as in alpha-expansion (Boykov, Veksler and Zabih, 2001). With only two candidates, as for NCHW
 * against NHWC, one move is exact.
 */
#include <string.h>

#include "graph/group.h"
#include "graph/min_cut.h"

enum { NO_PROPOSAL = -1 };

typedef struct local_search {
    axm_group *group;
    axm_arena scratch; /* of one move */
    int64_t *effort;
    int *choices;
    int *proposals;
    int *vertices; /* in the flow network, of each node in the region */
    bool **tried;  /* by node and candidate, in this pass */
    AXM_LIST(int) region;
    AXM_LIST(const axm_edge *) edges; /* that touch the region */
    bool *edge_listed;
    bool exact; /* the last move covered every choice at its true cost, so nothing is better */
} local_search;

static void propose(local_search *s, int node, int candidate) {
    if (AXM_APPEND(s->group->arena, s->region, node)) {
        s->proposals[node] = candidate;
        s->tried[node][candidate] = true;
    }
}

/* Proposes to each node on an edge a candidate with this order, if possible one not tried yet. */
static void spread(local_search *s, const axm_edge *edge, const axm_element_order *order) {
    for (int i = 0; i < edge->varying.count; i++) {
        const axm_port *port = edge->varying.items[i];
        const int node = port->node->variable;
        int found = NO_PROPOSAL;
        for (int c = port->node->candidates.count - 1; s->proposals[node] < 0 && c >= 0; c--) {
            const bool better = found < 0 || !s->tried[node][c] || s->tried[node][found];
            found = axm_port_order(port, c) == order && better ? c : found;
        }
        if (found >= 0) {
            propose(s, node, found);
        }
        *s->effort -= port->node->candidates.count;
    }
}

static void grow_region(local_search *s, int start, int candidate) {
    propose(s, start, candidate);
    for (int r = 0; r < s->region.count; r++) {
        const axm_op_node *node = s->group->nodes.items[s->region.items[r]];
        for (const axm_port *p = node->ports; p < node->ports + node->rule->term_count; p++) {
            const int e = p->tensor->edge;
            if (axm_port_may_vary(p) && !s->edge_listed[e] &&
                AXM_APPEND(s->group->arena, s->edges, &s->group->edges.items[e])) {
                s->edge_listed[e] = true;
                spread(s, &s->group->edges.items[e],
                       axm_port_order(p, s->proposals[node->variable]));
            }
        }
    }
}

/* The order of a port now (0), or under the proposal (1). */
static axm_element_order *order_at(const local_search *s, const axm_port *port, int side) {
    const int node = port->node->variable;
    const bool proposed = side == 1 && s->proposals[node] != NO_PROPOSAL;
    return axm_port_order(port, proposed ? s->proposals[node] : s->choices[node]);
}

/*
 * A cut needs one price for each order: that of converting to it from the order that is produced
 * now. That is exact if no proposal changes the producer, or if all prices are the same.
 */
static int64_t price_of(local_search *s, const axm_edge *edge, axm_element_order *order) {
    axm_assignment *a = s->group->assignment;
    const axm_tensor_node *tensor = edge->tensor;
    axm_element_order *now =
        edge->produced != NULL ? edge->produced : order_at(s, tensor->producer, 0);
    axm_element_order *next = edge->produced != NULL ? now : order_at(s, tensor->producer, 1);
    const int64_t price = axm_conversion_time(a, tensor, order == now ? next : now, order);
    s->exact =
        s->exact &&
        (now == next || (price == axm_conversion_time(a, tensor, now, next) &&
                         (order == next || price == axm_conversion_time(a, tensor, next, order))));
    return price;
}

/*
 * A tensor pays for an order if any port ends up with it. A vertex stands for "some port keeps it",
 * and another for "some port takes it"; the nodes on the source's side take the proposal. An order
 * that needs both may be paid twice, which can only make the move look worse than it is.
 */
static void connect_edge(local_search *s, axm_network *network, const axm_edge *edge) {
    axm_orders *orders = &s->group->assignment->catalog->orders;
    const int64_t open = ++orders->last_mark;
    const int64_t certain = ++orders->last_mark;

    for (int i = 0; i < edge->steady.count; i++) {
        edge->steady.items[i]->mark = certain;
        (void)price_of(s, edge, edge->steady.items[i]);
    }
    if (edge->produced != NULL) {
        edge->produced->mark = certain;
    }
    for (int i = 0; i < edge->varying.count; i++) {
        if (order_at(s, edge->varying.items[i], 0) == order_at(s, edge->varying.items[i], 1)) {
            order_at(s, edge->varying.items[i], 0)->mark = certain;
        }
    }
    for (int i = 0; i < 2 * edge->varying.count; i++) {
        const axm_port *port = edge->varying.items[i / 2];
        const int takes = i % 2;
        axm_element_order *order = order_at(s, port, takes);
        const int64_t price = price_of(s, edge, order);
        if (order->mark == certain) {
            continue;
        }
        if (order->mark != open) {
            order->mark = open;
            order->note[0] = order->note[1] = 0;
        }
        int *vertex = &order->note[takes];
        if (*vertex == 0) {
            *vertex = network->vertex_count++;
            axm_network_connect(network, takes ? *vertex : AXM_FLOW_SOURCE,
                                takes ? AXM_FLOW_SINK : *vertex, price);
        }
        const int node = s->vertices[port->node->variable];
        axm_network_connect(network, takes ? node : *vertex, takes ? *vertex : node, AXM_FORBIDDEN);
        s->exact = s->exact && order->note[!takes] == 0;
    }
    s->exact = s->exact && !edge->tangled;
}

static axm_cost region_cost(const local_search *s) {
    axm_cost cost = {0, 0};
    for (int r = 0; r < s->region.count; r++) {
        const int node = s->region.items[r];
        cost = axm_cost_add(cost, axm_node_cost(s->group->nodes.items[node], s->choices[node]));
    }
    for (int e = 0; e < s->edges.count; e++) {
        cost.time = axm_time_add(cost.time, axm_edge_time(s->group, s->edges.items[e], s->choices));
    }
    return cost;
}

/* Swaps the choice and the proposal on the source's side, so a second call undoes the first. */
static void swap_cut(local_search *s, const axm_network *network) {
    for (int r = 0; r < s->region.count; r++) {
        const int node = s->region.items[r];
        if (axm_network_reaches(network, s->vertices[node])) {
            const int choice = s->choices[node];
            s->choices[node] = s->proposals[node];
            s->proposals[node] = choice;
        }
    }
}

/* Returns whether the cost fell. */
static bool move(local_search *s) {
    axm_network network = {.arena = &s->scratch, .vertex_count = AXM_FLOW_FIRST_VERTEX};
    s->exact = s->region.count == s->group->nodes.count;
    for (int r = 0; r < s->region.count; r++) {
        const int node = s->region.items[r];
        const axm_op_node *op = s->group->nodes.items[node];
        const int vertex = s->vertices[node] = network.vertex_count++;
        const int64_t rise =
            axm_node_cost(op, s->proposals[node]).time - axm_node_cost(op, s->choices[node]).time;
        axm_network_connect(&network, rise > 0 ? vertex : AXM_FLOW_SOURCE,
                            rise > 0 ? AXM_FLOW_SINK : vertex, axm_abs(rise));
        s->exact =
            s->exact && op->candidates.count == (s->proposals[node] != s->choices[node] ? 2 : 1);
    }
    for (int e = 0; e < s->edges.count; e++) {
        connect_edge(s, &network, s->edges.items[e]);
    }
    if (!axm_network_cut(&network, s->effort)) {
        s->exact = false;
        return false;
    }
    const axm_cost before = region_cost(s);
    swap_cut(s, &network);
    const bool better = axm_cost_less(region_cost(s), before);
    if (!better) {
        swap_cut(s, &network);
    }
    return better;
}

static void clear_region(local_search *s) {
    for (int r = 0; r < s->region.count; r++) {
        s->proposals[s->region.items[r]] = NO_PROPOSAL;
    }
    for (int e = 0; e < s->edges.count; e++) {
        s->edge_listed[s->edges.items[e]->tensor->edge] = false;
    }
    s->region.count = s->edges.count = 0;
    s->group->arena->failed = s->group->arena->failed || s->scratch.failed;
    axm_arena_reset(&s->scratch);
}

static bool goes_on(const local_search *s) {
    return !s->exact && *s->effort > 0 && !s->group->arena->failed;
}

/* Proposes each candidate once. Returns whether the cost fell. */
static bool pass(local_search *s) {
    const axm_group *group = s->group;
    bool improved = false;
    for (int n = 0; n < group->nodes.count; n++) {
        memset(s->tried[n], 0, (size_t)group->nodes.items[n]->candidates.count * sizeof(bool));
    }
    for (int n = 0; n < group->nodes.count; n++) {
        for (int c = 0; c < group->nodes.items[n]->candidates.count && goes_on(s); c++) {
            if (c != s->choices[n] && !s->tried[n][c]) {
                grow_region(s, n, c);
                improved = (!group->arena->failed && move(s)) || improved;
                clear_region(s);
            }
        }
    }
    return improved;
}

bool axm_group_search(axm_group *group, int64_t *effort, int *choices) {
    const int count = group->nodes.count;
    local_search s = {.group = group, .effort = effort, .choices = choices};
    s.proposals = AXM_NEW(group->arena, int, count);
    s.vertices = AXM_NEW(group->arena, int, count);
    s.tried = AXM_NEW(group->arena, bool *, count);
    s.edge_listed = AXM_NEW(group->arena, bool, group->edges.count);
    for (int n = 0; n < count && !group->arena->failed; n++) {
        s.proposals[n] = NO_PROPOSAL;
        s.tried[n] = AXM_NEW(group->arena, bool, group->nodes.items[n]->candidates.count);
    }
    while (goes_on(&s) && pass(&s)) {
    }
    axm_arena_free(&s.scratch);
    return s.exact;
}
