/* Turns the nodes' choices into ports, with their stored shapes, and conversions. */
#include "graph/estimate.h"

/* A tensor in one order. */
typedef struct stored_order {
    const axm_tensor_node *tensor;
    axm_element_order *order;
    const axm_shape *shape;  /* NULL while nothing stores it so */
    const axm_op_node *view; /* the transpose that gives this order, if those stay as written */
    int conversion;
} stored_order;

typedef struct answer_writer {
    axm_assignment *assignment;
    axm_graph *graph;
    axm_catalog *catalog;
    axm_table stored;
    AXM_LIST(stored_order *) pending;
} answer_writer;

static stored_order *find_stored(answer_writer *w, const axm_tensor_node *tensor,
                                 axm_element_order *order) {
    const stored_order key = {.tensor = tensor, .order = order};
    return axm_table_intern(&w->stored, &w->assignment->arena, &key, offsetof(stored_order, shape),
                            sizeof key);
}

static stored_order *find_source(answer_writer *w, const stored_order *result) {
    axm_element_order *produced = axm_produced_order(w->assignment, result->tensor);
    return find_stored(w, result->tensor,
                       result->view != NULL
                           ? result->view->ports[0].view
                           : axm_order_source(&w->catalog->orders, produced, result->order));
}

/* Lists a step as a transpose of `source` itself. False if the step splits a dimension. */
static bool transpose_whole(axm_symbols *symbols, const axm_element_order *step,
                            const axm_shape *source, const axm_shape *target, int *list) {
    axm_map whole;
    axm_map moved;
    axm_map_transposed(&whole, symbols, source->extents, NULL, source->rank);
    axm_order_map(symbols, step, &moved);
    const int64_t count = whole.count;
    if (axm_map_refine(&whole, &moved, AXM_ALL_AXES) != 0 || whole.count != count ||
        moved.count != count || symbols->arena->failed) {
        return false;
    }
    /* Dimensions of 1 go where the target has them. */
    for (int d = 0, next = 0, one = 0; d < source->rank; d++) {
        while (one < source->rank && source->extents[one] != 1) {
            one++;
        }
        const bool wanted = next == count || (d < target->rank && target->extents[d] == 1);
        list[d] = wanted && one < source->rank
                      ? one++
                      : axm_map_find(&whole, 0, moved.digits[next++].step)->dimension;
    }
    return true;
}

/*
 * Writes a step as a reshape to `shape` and a transpose. Where it can, it spares the reshape from
 * `source` before, or else the one to `target` after, unless that shape is above `max_rank`.
 */
static void write_step(axm_symbols *symbols, const axm_element_order *step, const axm_shape *source,
                       const axm_shape *target, int max_rank, axm_shape *shape,
                       axm_permutation *transpose) {
    const axm_element_order undo = axm_order_inverse(step);
    int list[AXM_MAX_RANK] = {0};
    int back[AXM_MAX_RANK] = {0};
    if (source->rank <= max_rank && transpose_whole(symbols, step, source, target, list)) {
        *shape = *source;
    } else if (target->rank <= max_rank && transpose_whole(symbols, &undo, target, source, back)) {
        shape->rank = target->rank;
        for (int d = 0; d < target->rank; d++) {
            shape->extents[d] = target->extents[back[d]];
            list[back[d]] = d;
        }
    } else {
        shape->rank = (int)step->count;
        for (int d = 0; d < shape->rank; d++) {
            shape->extents[d] = step->extents[d];
            list[d] = (unsigned char)step->transpose[d];
        }
    }
    axm_permutation_from_list(transpose, list, shape->rank, NULL);
}

/* Stores `result`, whose source is stored already: in one transpose, if the rank allows. */
static void add_conversions(answer_writer *w, const axm_port *reader, stored_order *result,
                            const axm_shape *target) {
    axm_orders *orders = &w->catalog->orders;
    const axm_tensor_node *tensor = reader->tensor;
    const stored_order *source = find_source(w, result);
    if (source == NULL || axm_assignment_failed(w->assignment)) {
        return;
    }
    const axm_op_rule *view = result->view != NULL ? result->view->rule : NULL;
    const int max_rank =
        view != NULL ? (int)axm_max(view->rank, view->view->count) : w->graph->target.max_rank;
    axm_element_order *rest =
        view != NULL ? view->view : axm_order_between(orders, source->order, result->order);
    result->shape = view != NULL ? view->terms[0].shape : source->shape;
    result->conversion = source->conversion;
    for (axm_element_order *step; (step = axm_order_next_step(orders, &rest, max_rank)) != NULL;) {
        axm_graph_conversion added = {
            .value = tensor->value,
            .source = result->conversion,
            .bytes = tensor->bytes,
            .producer = tensor->producer != NULL ? tensor->producer->node->number : -1,
            .consumer = reader->node->number};
        axm_shape shape;
        write_step(&orders->symbols, step, result->shape, target, max_rank, &shape,
                   &added.transpose);
        added.shape = axm_catalog_shape(w->catalog, &shape);
        result->shape = axm_catalog_transposed(w->catalog, &shape, &added.transpose);
        result->conversion = w->graph->conversions.count;
        (void)AXM_APPEND(&w->graph->answer_arena, w->graph->conversions, added);
        axm_graph_answer *answer = &w->graph->answer;
        answer->bytes = axm_time_add(answer->bytes, added.bytes);
        answer->cost = axm_time_add(answer->cost, axm_step_time(w->assignment, tensor, step));
    }
}

/*
 * The conversion that stores a port's tensor in `order`. If there is none yet, it is added for a
 * reader that wants the shape `target`. A view's port has no `target`, and adds nothing.
 */
static int conversion_for(answer_writer *w, const axm_port *port, axm_element_order *order,
                          const axm_shape *target) {
    const axm_tensor_node *tensor = port->tensor;
    axm_element_order *produced = axm_produced_order(w->assignment, tensor);
    if (order == produced) {
        return AXM_GRAPH_PRODUCED;
    }
    stored_order *first = find_stored(w, tensor, produced);
    stored_order *wanted = find_stored(w, tensor, order);
    if (first == NULL || wanted == NULL) {
        return AXM_GRAPH_NOT_STORED;
    }
    first->shape = tensor->shape;
    first->conversion = AXM_GRAPH_PRODUCED;
    w->pending.count = 0;
    for (stored_order *s = wanted; target != NULL && s != NULL && s->shape == NULL &&
                                   AXM_APPEND(&w->assignment->arena, w->pending, s);) {
        s = find_source(w, s);
    }
    while (w->pending.count > 0) {
        add_conversions(w, port, w->pending.items[--w->pending.count], target);
    }
    return wanted->shape != NULL ? wanted->conversion : AXM_GRAPH_NOT_STORED;
}

/* A transpose that stays as written is the way to convert to its order. */
static void note_view(answer_writer *w, const axm_op_node *node) {
    const axm_port *result = &node->ports[1];
    if (result->tensor->keeps_views && node->rule->view->count > 0) {
        stored_order *stored = find_stored(w, result->tensor, result->view);
        if (stored != NULL && stored->view == NULL) {
            stored->view = node;
        }
    }
}

static void write_choice(answer_writer *w, axm_op_node *node, axm_graph_choice *choice) {
    const bool dissolved = node->rule->kind == AXM_RULE_VIEW;
    const axm_arrangement *arrangement =
        dissolved ? node->rule->seeds.items[0] : axm_node_arrangement(node);
    const axm_op_rule *rule = arrangement->rule;
    const axm_form *forms = dissolved ? arrangement->forms : axm_node_forms(w->assignment, node);
    axm_graph_port *ports = AXM_NEW(&w->graph->answer_arena, axm_graph_port, rule->term_count);
    const axm_graph_port **pointers =
        AXM_NEW(&w->graph->answer_arena, const axm_graph_port *, rule->term_count);
    if (forms == NULL || ports == NULL || pointers == NULL) {
        return;
    }
    *choice = (axm_graph_choice){rule->term_count,      pointers,  arrangement->listed,
                                 rule->alternative > 0, dissolved, rule->alternative};
    for (int t = 0; t < rule->term_count && !axm_assignment_failed(w->assignment); t++) {
        const axm_port *port = &node->ports[t];
        const axm_form *written = &rule->terms[t].written;
        pointers[t] = &ports[t];
        ports[t] = (axm_graph_port){
            .layout = forms[t].layout,
            .shape = forms[t].shape,
            .transpose = forms[t].transpose,
            .value = port->tensor->value,
            .conversion = dissolved
                              ? conversion_for(w, port, port->view, NULL)
                              : conversion_for(w, port, axm_chosen_order(port), forms[t].shape),
            .changed = forms[t].layout != written->layout || forms[t].shape != written->shape ||
                       arrangement->orders[t]->count > 0};
        choice->changed = choice->changed || ports[t].changed;
        if (port == port->tensor->producer) {
            port->tensor->shape = forms[t].shape;
        }
    }
    node->leads = node->leads || choice->changed;
    if (!dissolved) {
        w->graph->answer.cost =
            axm_time_add(w->graph->answer.cost, axm_node_cost(node, node->choice).time);
    }
}

void axm_write_answer(axm_assignment *a) {
    axm_graph *graph = a->graph;
    answer_writer w = {.assignment = a, .graph = graph, .catalog = a->catalog};
    axm_op_node *const end = a->nodes + a->node_count;
    graph->choices = AXM_NEW(&graph->answer_arena, axm_graph_choice, a->node_count);
    axm_find_wanted_shapes(a);
    for (axm_op_node *node = a->nodes; node < end && !axm_assignment_failed(a); node++) {
        if (node->rule->kind == AXM_RULE_VIEW) {
            note_view(&w, node);
        } else {
            write_choice(&w, node, &graph->choices[node->number]);
        }
    }
    /* A view's ports report the conversions that the other operators have asked for. */
    for (axm_op_node *node = a->nodes; node < end && !axm_assignment_failed(a); node++) {
        if (node->rule->kind == AXM_RULE_VIEW) {
            write_choice(&w, node, &graph->choices[node->number]);
        }
    }
    graph->answer.conversion_count = graph->conversions.count;
}
