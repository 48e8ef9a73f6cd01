/* Sorts the operators, dissolves the views, and joins the other operators by the tensors. */
#include "graph/estimate.h"

enum { UNSEEN, OPEN, DONE };

typedef struct visit {
    int op;
    int operand; /* the next one to follow */
} visit;

/* Depth first, so that operators that are already sorted keep their order. */
static axm_status sort_operators(axm_assignment *a, axm_error *error) {
    const axm_graph *graph = a->graph;
    char *states = AXM_NEW(&a->arena, char, graph->operators.count);
    visit *stack = AXM_NEW(&a->arena, visit, graph->operators.count);
    a->nodes = AXM_NEW(&a->arena, axm_op_node, graph->operators.count);
    if (states == NULL || stack == NULL || a->nodes == NULL) {
        return AXM_NO_MEMORY;
    }
    for (int start = 0, depth = 0; start < graph->operators.count; start++) {
        if (states[start] == UNSEEN) {
            stack[depth++] = (visit){start, 0};
        }
        while (depth > 0) {
            visit *top = &stack[depth - 1];
            const axm_operator *op = &graph->operators.items[top->op];
            states[top->op] = OPEN;
            if (top->operand == op->rule->operand_count) {
                states[top->op] = DONE;
                a->nodes[a->node_count++] =
                    (axm_op_node){.rule = op->rule, .number = top->op, .variable = -1};
                depth--;
                continue;
            }
            const int producer = graph->values.items[op->values[top->operand++]].producer;
            if (producer >= 0 && states[producer] == OPEN) {
                return AXM_FAIL(error, AXM_INVALID,
                                "operator \"%.200s\" is on a cycle: its results lead to an operand "
                                "of \"%.200s\", whose result it reads",
                                op->name, graph->operators.items[producer].name);
            }
            if (producer >= 0 && states[producer] == UNSEEN) {
                stack[depth++] = (visit){producer, 0};
            }
        }
    }
    return AXM_OK;
}

/* The tensor that holds a value's elements, and the order in which the value lists them. */
typedef struct value_source {
    axm_tensor_node *tensor;
    axm_element_order *view;
} value_source;

static value_source new_tensor(axm_assignment *a, int number) {
    const axm_value *value = &a->graph->values.items[number];
    axm_tensor_node *tensor = AXM_NEW(&a->arena, axm_tensor_node, 1);
    if (tensor != NULL) {
        tensor->value = number;
        tensor->shape = value->shape;
        tensor->edge = -1;
        tensor->bytes = value->constant ? 0 : value->bytes;
    }
    return (value_source){tensor, &a->catalog->orders.row_major};
}

static bool connect(axm_assignment *a, axm_op_node *node, value_source *sources) {
    const axm_op_rule *rule = node->rule;
    const int *values = a->graph->operators.items[node->number].values;
    node->ports = AXM_NEW(&a->arena, axm_port, rule->term_count);
    for (int t = 0; node->ports != NULL && t < rule->term_count; t++) {
        value_source *at = &sources[values[t]];
        if (rule->kind == AXM_RULE_VIEW && t == 1) {
            at->tensor = node->ports[0].tensor;
            at->view = axm_order_then(&a->catalog->orders, node->ports[0].view, rule->view);
            if (rule->view->count > 0 && at->tensor->bytes > 0) {
                at->tensor->has_unjudged_views = true;
                at->tensor->written_time = axm_time_add(at->tensor->written_time,
                                                        axm_step_time(a, at->tensor, rule->view));
            }
        } else if (at->tensor == NULL) {
            *at = new_tensor(a, values[t]);
        }
        if (at->tensor == NULL) {
            return false;
        }
        axm_port *port = &node->ports[t];
        *port = (axm_port){node, at->tensor, at->view, at->tensor->ports, t};
        node->is_folded = t >= rule->operand_count && at->tensor->bytes == 0 &&
                          (t == rule->operand_count || node->is_folded);
        if (rule->kind != AXM_RULE_VIEW) {
            at->tensor->ports = port;
            at->tensor->producer = t >= rule->operand_count ? port : at->tensor->producer;
        }
    }
    return node->ports != NULL;
}

axm_status axm_find_tensors(axm_assignment *a, axm_error *error) {
    AXM_TRY(sort_operators(a, error));
    value_source *sources = AXM_NEW(&a->arena, value_source, a->graph->values.count);
    bool connected = sources != NULL;
    for (int n = 0; connected && n < a->node_count; n++) {
        connected = connect(a, &a->nodes[n], sources);
    }
    return connected ? AXM_OK : AXM_NO_MEMORY;
}
