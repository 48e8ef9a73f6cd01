/*
 * Writes a group's cost as a sum, for variable elimination: one summand for each node, and one for
 * each edge, over all its nodes.
 *
 * That table would grow exponentially with a tensor's readers. Such a tensor gets a variable of its
 * own instead: the set of orders in which it is stored. One summand prices the set, and one for
 * each reader forbids the orders outside it.
 */
#include <string.h>

#include "graph/elimination.h"
#include "graph/group.h"

enum { MAX_SET = 12 };

typedef struct order_set {
    int variable;
    int count;
    axm_element_order *orders[MAX_SET]; /* one for each bit of the variable */
} order_set;

typedef struct summand {
    const axm_edge *edge;   /* NULL for a node's own cost */
    const order_set *set;   /* or NULL */
    const axm_port *reader; /* NULL for the price of the set */
} summand;

typedef struct sum_builder {
    axm_group *group;
    AXM_LIST(int) sizes;
    AXM_LIST(axm_scope) scopes;
    AXM_LIST(summand) summands;
    int *last_edge; /* of each node: one more than the last edge that listed it */
} sum_builder;

static int64_t set_time(const sum_builder *b, const summand *t, const int *choices) {
    const int bits = choices[t->set->variable];
    if (t->reader != NULL) {
        const axm_element_order *wanted =
            axm_port_order(t->reader, choices[t->reader->node->variable]);
        for (int i = 0; i < t->set->count; i++) {
            if (t->set->orders[i] == wanted) {
                return (bits >> i & 1) != 0 ? 0 : AXM_FORBIDDEN;
            }
        }
        return 0;
    }
    axm_tally tally = axm_edge_tally(b->group, t->edge, choices);
    for (int i = 0; i < t->set->count; i++) {
        if ((bits >> i & 1) != 0) {
            axm_tally_add(&tally, t->set->orders[i]);
        }
    }
    return tally.time;
}

static axm_cost cost_of(void *context, int number, const int *choices) {
    const sum_builder *b = context;
    const summand *t = &b->summands.items[number];
    if (t->edge == NULL) {
        return axm_node_cost(b->group->nodes.items[number], choices[number]);
    }
    return (axm_cost){
        t->set != NULL ? set_time(b, t, choices) : axm_edge_time(b->group, t->edge, choices), 0};
}

static void add_summand(sum_builder *b, summand added, const int *variables, int count) {
    axm_arena *arena = b->group->arena;
    const axm_scope scope = {count, axm_arena_copy(arena, variables, (size_t)count * sizeof(int))};
    (void)AXM_APPEND(arena, b->scopes, scope);
    (void)AXM_APPEND(arena, b->summands, added);
}

/* The orders that readers may add to the steady ones. False if there are too many. */
static bool find_set(const sum_builder *b, const axm_edge *edge, order_set *set) {
    const int64_t mark = ++b->group->assignment->catalog->orders.last_mark;
    for (int i = 0; i < edge->steady.count; i++) {
        edge->steady.items[i]->mark = mark;
    }
    for (int i = 0; i < edge->varying.count; i++) {
        const axm_port *port = edge->varying.items[i];
        for (int c = 0; port != edge->tensor->producer && c < port->node->candidates.count; c++) {
            axm_element_order *order = axm_port_order(port, c);
            if (order->mark != mark && set->count == MAX_SET) {
                return false;
            }
            if (order->mark != mark) {
                order->mark = mark;
                set->orders[set->count++] = order;
            }
        }
    }
    return true;
}

static void add_set(sum_builder *b, const axm_edge *edge, const order_set *found) {
    const order_set *set = axm_arena_copy(b->group->arena, found, sizeof *found);
    const axm_port *producer = edge->tensor->producer;
    int pair[2] = {found->variable, edge->produced == NULL ? producer->node->variable : -1};
    (void)AXM_APPEND(b->group->arena, b->sizes, 1 << found->count);
    add_summand(b, (summand){edge, set, NULL}, pair, pair[1] >= 0 ? 2 : 1);
    for (int i = 0; i < edge->varying.count; i++) {
        const axm_port *port = edge->varying.items[i];
        pair[1] = port->node->variable;
        if (port != producer) {
            add_summand(b, (summand){edge, set, port}, pair, 2);
        }
    }
}

static void add_edge(sum_builder *b, int number) {
    const axm_edge *edge = &b->group->edges.items[number];
    int *variables = AXM_NEW(b->group->arena, int, edge->varying.count);
    int count = 0;
    int64_t cells = 1;
    int64_t choices = 0;
    for (int i = 0; variables != NULL && i < edge->varying.count; i++) {
        const int variable = edge->varying.items[i]->node->variable;
        if (b->last_edge[variable] != number + 1) {
            b->last_edge[variable] = number + 1;
            variables[count++] = variable;
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each variable has a size */
            cells *= cells <= AXM_MAX_CELLS ? b->sizes.items[variable] : 1;
            choices += b->sizes.items[variable];
        }
    }
    order_set set = {.variable = b->sizes.count};
    if (count > 3 && find_set(b, edge, &set) &&
        (cells > AXM_MAX_CELLS || cells > choices << set.count)) {
        add_set(b, edge, &set);
    } else if (count > 0) {
        add_summand(b, (summand){edge, NULL, NULL}, variables, count);
    }
}

bool axm_group_eliminate(axm_group *group, int64_t *effort, int *choices) {
    sum_builder b = {.group = group, .last_edge = AXM_NEW(group->arena, int, group->nodes.count)};
    for (int n = 0; n < group->nodes.count; n++) {
        const int size = group->nodes.items[n]->candidates.count;
        if (size > AXM_MAX_CHOICES) {
            return false;
        }
        (void)AXM_APPEND(group->arena, b.sizes, size);
        add_summand(&b, (summand){0}, &n, 1);
    }
    for (int e = 0; e < group->edges.count && !group->arena->failed; e++) {
        add_edge(&b, e);
    }
    const axm_sum sum = {b.sizes.count,  b.sizes.items, b.summands.count,
                         b.scopes.items, cost_of,       &b};
    int *found = AXM_NEW(group->arena, int, sum.variable_count);
    if (found == NULL || !axm_eliminate(&sum, group->arena, effort, found)) {
        return false;
    }
    memcpy(choices, found, (size_t)group->nodes.count * sizeof *choices);
    return true;
}
