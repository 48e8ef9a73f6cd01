/*
 * Places each operator's axes of extent 1 to suit its neighbours, which spares reshapes. A sigmoid
 * between two channels-last convolutions of [1,C,1,1] moves no element in any order, so the search
 * leaves it as written. Here it becomes [1,1,1,C], as they are.
 */
#include <string.h>

#include "graph/form.h"
#include "graph/graph.h"

static axm_form *make_forms(axm_assignment *a, const axm_arrangement *arrangement,
                            const axm_subaxes *dimensions) {
    const axm_op_rule *rule = arrangement->rule;
    axm_form *forms = AXM_NEW(&a->arena, axm_form, rule->term_count);
    for (int t = 0; forms != NULL && t < rule->term_count; t++) {
        forms[t] =
            axm_form_of(a->catalog, rule, &rule->terms[t], dimensions, arrangement->is_squeezed);
    }
    return forms;
}

static const axm_form *default_forms(axm_assignment *a, axm_arrangement *arrangement) {
    if (arrangement->default_forms == NULL) {
        arrangement->default_forms = make_forms(a, arrangement, arrangement->dimensions);
    }
    return arrangement->default_forms;
}

/* The shape in which a reader would like its operand. */
static const axm_shape *wanted_by(axm_assignment *a, const axm_port *reader) {
    const axm_op_node *node = reader->node;
    const axm_op_rule *rule = axm_node_arrangement(node)->rule;
    if (node->wanted != NULL &&
        rule->terms[reader->term].shape == rule->terms[rule->operand_count].shape) {
        return node->wanted;
    }
    const axm_form *forms = default_forms(a, axm_node_arrangement(node));
    return forms != NULL ? forms[reader->term].shape : NULL;
}

/*
 * The shape in which all readers want a node's result, or NULL. It matters only for a free node
 * with one result, which has an axis of extent 1 after its first.
 */
static const axm_shape *find_wanted(axm_assignment *a, const axm_op_node *node) {
    const axm_op_rule *rule = axm_node_arrangement(node)->rule;
    if (rule->kind != AXM_RULE_FREE || rule->term_count != rule->operand_count + 1 ||
        axm_node_arrangement(node)->forms != NULL) {
        return NULL;
    }
    const axm_port *result = &node->ports[rule->operand_count];
    const axm_shape *written = rule->terms[result->term].shape;
    bool agree = false;
    for (int d = 1; d < written->rank; d++) {
        agree = agree || written->extents[d] == 1;
    }
    const axm_shape *wanted = NULL;
    for (const axm_port *p = result->tensor->ports; agree && p != NULL; p = p->next) {
        if (p != result) {
            const axm_shape *shape = wanted_by(a, p);
            agree = axm_chosen_order(p) == axm_chosen_order(result) &&
                    (wanted == NULL || wanted == shape);
            wanted = shape;
        }
    }
    return agree ? wanted : NULL;
}

void axm_find_wanted_shapes(axm_assignment *a) {
    for (int n = a->node_count - 1; n >= 0 && !axm_assignment_failed(a); n--) {
        axm_op_node *node = &a->nodes[n];
        node->wanted = node->rule->kind != AXM_RULE_VIEW ? find_wanted(a, node) : NULL;
    }
}

/*
 * Takes an operand in the shape that its producer writes. A node does so if the producer `leads`,
 * since the new shape then has to go somewhere; if its readers want that same shape; or if its
 * result would be reshaped anyway.
 */
static bool follow_producer(axm_assignment *a, axm_op_node *node, axm_subaxes *dimensions) {
    const axm_op_rule *rule = axm_node_arrangement(node)->rule;
    const bool is_reshaped = node->choice == 0 && node->wanted != NULL &&
                             node->wanted != rule->terms[rule->operand_count].shape;
    for (int t = 0; t < rule->operand_count; t++) {
        const axm_tensor_node *tensor = node->ports[t].tensor;
        if (tensor->producer == NULL ||
            axm_chosen_order(tensor->producer) != axm_chosen_order(&node->ports[t])) {
            continue;
        }
        const bool leads = tensor->producer->node->leads;
        if ((leads || is_reshaped || tensor->shape == node->wanted) &&
            ((node->choice == 0 && tensor->shape == rule->terms[t].shape) ||
             axm_dimensions_fit(a->catalog, rule, &rule->terms[t], tensor->shape, dimensions))) {
            node->leads = leads;
            return true;
        }
    }
    return false;
}

/*
 * Writes a result in the shape that a reader takes. That must not cost a reshape of the operands.
 * So a node that reads only constants follows any reader that has changed, and a node that changes
 * anyway follows one with listed layouts.
 */
static void follow_reader(axm_assignment *a, const axm_op_node *node, axm_subaxes *dimensions) {
    const axm_op_rule *rule = axm_node_arrangement(node)->rule;
    bool reads_constants = true;
    for (int t = 0; t < rule->operand_count; t++) {
        reads_constants =
            reads_constants && a->graph->values.items[node->ports[t].tensor->value].constant;
    }
    for (int t = rule->operand_count; t < rule->term_count; t++) {
        for (const axm_port *p = node->ports[t].tensor->ports; p != NULL; p = p->next) {
            axm_arrangement *reader = axm_node_arrangement(p->node);
            const bool is_free = (reads_constants && p->node != node && reader->cost.changes > 0) ||
                                 (node->choice != 0 && reader->forms != NULL);
            const axm_form *forms = is_free ? default_forms(a, reader) : NULL;
            if (forms != NULL && axm_chosen_order(p) == axm_chosen_order(&node->ports[t]) &&
                axm_dimensions_fit(a->catalog, rule, &rule->terms[t], forms[p->term].shape,
                                   dimensions)) {
                return;
            }
        }
    }
}

const axm_form *axm_node_forms(axm_assignment *a, axm_op_node *node) {
    axm_arrangement *arrangement = axm_node_arrangement(node);
    if (arrangement->forms != NULL || arrangement->is_squeezed) {
        return default_forms(a, arrangement);
    }
    axm_subaxes dimensions = *arrangement->dimensions;
    if (!follow_producer(a, node, &dimensions)) {
        follow_reader(a, node, &dimensions);
    }
    const size_t size = (size_t)dimensions.count * sizeof(axm_subaxis);
    return memcmp(dimensions.items, arrangement->dimensions->items, size) == 0
               ? default_forms(a, arrangement)
               : make_forms(a, arrangement, &dimensions);
}
