/*
 * Finds the candidates: the arrangements that are worth trying for each operator.
 *
 * An operator starts with its seeds, which its rule names. For each candidate it *offers* an order
 * on each of its tensors. A neighbour that can read or write the tensor in that order would spare a
 * conversion, so it gains that arrangement as a candidate, and makes offers in turn. Offers spread
 * breadth first, so the two limits below drop only those that come from furthest away.
 */
#include "graph/estimate.h"

enum { MAX_CANDIDATES = 32, MAX_OFFERS = 32 };

typedef struct offer {
    axm_tensor_node *tensor;
    axm_element_order *order;
} offer;

typedef AXM_LIST(offer) offer_queue;

static bool has_candidate(const axm_op_node *node, int count, const axm_arrangement *arrangement) {
    for (int c = 0; c < count; c++) {
        if (node->candidates.items[c].arrangement == arrangement) {
            return true;
        }
    }
    return false;
}

/* A candidate shares the arrangement's list of orders, unless a port reads a view. */
static bool add_candidate(axm_assignment *a, axm_op_node *node, axm_arrangement *arrangement) {
    axm_arrangement_weigh(a, arrangement);
    const int count = node->rule->term_count;
    axm_node_candidate added = {arrangement, arrangement->orders};
    for (int t = 0; t < count; t++) {
        if (node->ports[t].view->count == 0) {
            continue;
        }
        if (added.orders == arrangement->orders) {
            added.orders = axm_arena_copy(&a->arena, arrangement->orders,
                                          (size_t)count * sizeof(axm_element_order *));
        }
        if (added.orders == NULL) {
            return false;
        }
        added.orders[t] =
            axm_order_then(&a->catalog->orders, node->ports[t].view, arrangement->orders[t]);
    }
    return AXM_APPEND(&a->arena, node->candidates, added);
}

static void make_offer(axm_assignment *a, offer_queue *queue, offer made) {
    axm_tensor_node *tensor = made.tensor;
    bool is_new = tensor->bytes > 0; /* a constant converts for free, so nobody need match it */
    for (int i = 0; is_new && i < tensor->offered.count; i++) {
        is_new = tensor->offered.items[i] != made.order;
    }
    if (is_new && tensor->offered.count == MAX_OFFERS) {
        tensor->cut_off = true;
    } else if (is_new && AXM_APPEND(&a->arena, tensor->offered, made.order)) {
        (void)AXM_APPEND(&a->arena, *queue, made);
    }
}

static void add_and_offer(axm_assignment *a, offer_queue *queue, axm_op_node *node,
                          axm_arrangement *arrangement) {
    if (!add_candidate(a, node, arrangement)) {
        return;
    }
    for (int t = 0; t < node->rule->term_count; t++) {
        const axm_port *port = &node->ports[t];
        make_offer(a, queue,
                   (offer){port->tensor, axm_port_order(port, node->candidates.count - 1)});
    }
}

/*
 * Gives a port's node the candidates that match an offer. A port may lack some axes, as a bias
 * does. Each candidate so far then serves as a *base*, which supplies the order of those.
 */
static void take_offer(axm_assignment *a, offer_queue *queue, const axm_port *port,
                       axm_element_order *order) {
    axm_op_node *node = port->node;
    axm_element_order *own = axm_order_between(&a->catalog->orders, port->view, order);
    const bool has_all = node->rule->terms[port->term].long_bits == node->rule->long_bits;
    const int bases = has_all && node->rule->next == NULL ? 1 : node->candidates.count;
    for (int b = 0; own != NULL && b < bases && !axm_assignment_failed(a); b++) {
        axm_arrangement *base = node->candidates.items[b].arrangement;
        axm_arrangement *found = base->rule->kind == AXM_RULE_FREE
                                     ? axm_arrangement_match(a->catalog, base, port->term, own)
                                     : NULL;
        if (found == NULL || has_candidate(node, node->candidates.count, found) ||
            !axm_arrangement_weigh(a, found)) {
            continue;
        }
        if (node->candidates.count >= MAX_CANDIDATES) {
            node->cut_off = true;
        } else {
            add_and_offer(a, queue, node, found);
        }
    }
}

/* Tries each axis as the innermost, in case no neighbour offers an order that avoids a price. */
static void avoid_prices(axm_assignment *a, offer_queue *queue, axm_op_node *node) {
    const axm_subaxes written = axm_rule_subaxes(node->rule);
    int64_t least = axm_node_cost(node, 0).time;
    for (int i = 0; least > 0 && i < written.count; i++) {
        axm_subaxes subaxes = {0};
        for (int other = 0; other < written.count; other++) {
            subaxes.items[subaxes.count++] = written.items[(i + 1 + other) % written.count];
        }
        axm_subaxes_sort(node->rule, &subaxes);
        axm_arrangement *found = axm_arrange(a->catalog, node->rule, &subaxes);
        if (found != NULL && axm_arrangement_weigh(a, found) && found->cost.time < least) {
            least = found->cost.time;
            add_and_offer(a, queue, node, found);
        }
    }
}

void axm_find_candidates(axm_assignment *a) {
    offer_queue queue = {0};
    for (axm_op_node *node = a->nodes; node < a->nodes + a->node_count; node++) {
        const int operand_count = node->rule->operand_count;
        const bool has_prices = node->rule->kind == AXM_RULE_FREE && node->rule->priced.count > 0;
        for (const axm_op_rule *rule = node->rule; rule != NULL; rule = rule->next) {
            for (int s = 0; rule->kind != AXM_RULE_VIEW && s < rule->seeds.count; s++) {
                add_and_offer(a, &queue, node, rule->seeds.items[s]);
            }
        }
        if (has_prices && !axm_assignment_failed(a)) {
            avoid_prices(a, &queue, node);
        }
        for (int t = 0; t < operand_count; t++) {
            if (node->ports[t].tensor->producer == NULL) {
                make_offer(a, &queue,
                           (offer){node->ports[t].tensor, &a->catalog->orders.row_major});
            }
        }
    }
    for (int next = 0; next < queue.count && !axm_assignment_failed(a); next++) {
        const offer made = queue.items[next];
        for (const axm_port *port = made.tensor->ports; port != NULL; port = port->next) {
            if (axm_has_free_alternative(port->node->rule)) {
                take_offer(a, &queue, port, made.order);
            }
        }
    }
}

bool axm_add_permutations(axm_assignment *a, axm_op_node *node) {
    const int known = node->candidates.count;
    bool added = true;
    for (axm_op_rule *rule = node->rule; added && rule != NULL; rule = rule->next) {
        added = rule->kind != AXM_RULE_FREE || axm_rule_permute(a->catalog, rule);
        for (int i = 0; added && i < rule->permutations.count; i++) {
            axm_arrangement *each = rule->permutations.items[i];
            added = has_candidate(node, known, each) || !axm_arrangement_weigh(a, each) ||
                    add_candidate(a, node, each);
        }
    }
    return added;
}
