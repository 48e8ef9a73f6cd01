/*
 * Turns the choices and conversions into edits, in one walk over the operators.
 *
 * A value is *intact* if it can still hold what it held as written. A view of an intact value is
 * intact too, if it moves nothing or is the first to do a conversion of the answer. Readers take an
 * intact value where there is one, so whatever gains nothing keeps its operators. Other forms of a
 * tensor are made when a reader first asks. The views that nobody has read by the end are removed.
 *
 * A tensor goes by the number of its first value.
 */
#include "graph/graph.h"

enum { NONE = -1, ANY_CONVERSION = AXM_GRAPH_NOT_STORED - 1 };

typedef struct value_state {
    const axm_shape *shape;
    int viewed;     /* the operand of the view that gives it, or NONE */
    bool is_broken; /* not intact */
    bool is_read;
} value_state;

typedef struct conversion_state {
    int value;   /* the first that holds its result, or NONE */
    int dropped; /* a view that did it and is removed, or NONE */
} conversion_state;

typedef struct editor {
    axm_assignment *assignment;
    axm_graph *graph;
    int op;              /* the operator that the walk has reached */
    value_state *values; /* with room for the new ones */
    int value_count;
    conversion_state *conversions;
    axm_table shapes;
    AXM_LIST(int) pending;
    AXM_LIST(int) operands;
    int spare; /* stands in for an entry of `shapes` once the arena has failed */
} editor;

/*
 * The value that holds a tensor's elements after a conversion and in a shape, plus 1; or 0 for
 * none. Under ANY_CONVERSION it is a removed reshape to that shape instead, whose name a new one
 * may take.
 */
static int *number_of(editor *e, int tensor, int conversion, const axm_shape *shape) {
    const intptr_t key[] = {tensor, conversion, (intptr_t)shape};
    int *found = axm_table_value(&e->shapes, &e->assignment->arena, key, sizeof key, sizeof *found);
    e->spare = 0;
    return found != NULL ? found : &e->spare;
}

static void mark_read(editor *e, int value) {
    for (; value != NONE && !e->values[value].is_read; value = e->values[value].viewed) {
        e->values[value].is_read = true;
    }
}

/* Adds an edit that makes a new value, and returns that. */
static int make_value(editor *e, axm_graph_edit edit) {
    edit.op = e->op;
    edit.result = e->value_count++;
    mark_read(e, edit.source);
    e->values[edit.result] = (value_state){.shape = edit.shape, .viewed = NONE};
    (void)AXM_APPEND(&e->graph->answer_arena, e->graph->edits, edit);
    return edit.result;
}

/* A constant that no operator computes, so that its elements can be moved now. */
static bool is_stored_constant(const editor *e, int tensor) {
    const axm_value *value = &e->graph->values.items[tensor];
    return value->constant && value->producer < 0;
}

static int first_value(const editor *e, int tensor, int conversion) {
    return conversion == AXM_GRAPH_PRODUCED ? tensor : e->conversions[conversion].value;
}

/* The value that holds a conversion's result in this shape. Some value holds it already. */
static int reshaped(editor *e, int tensor, int conversion, const axm_shape *shape) {
    const int first = first_value(e, tensor, conversion);
    const axm_shape *first_shape = e->values[first].shape;
    if (first_shape == shape) {
        return first;
    }
    int *number = number_of(e, tensor, conversion, shape);
    if (*number == 0) {
        axm_graph_edit edit = {AXM_GRAPH_RESHAPE, .source = first, .replaces = NONE,
                               .shape = shape};
        if (is_stored_constant(e, tensor)) {
            edit.kind = AXM_GRAPH_MOVE_CONSTANT;
            edit.factors = first_shape;
            edit.transpose =
                axm_catalog_permutation(e->assignment->catalog, NULL, first_shape->rank);
        } else {
            int *dropped = number_of(e, tensor, ANY_CONVERSION, shape);
            edit.replaces = *dropped - 1;
            *dropped = 0;
        }
        *number = make_value(e, edit) + 1;
    }
    return *number - 1;
}

/* Does a conversion whose source exists. A constant goes straight to the shape `wanted`. */
static void convert(editor *e, int number, const axm_shape *wanted) {
    const axm_graph_conversion *c = &e->graph->conversions.items[number];
    axm_graph_edit edit = {AXM_GRAPH_MOVE_CONSTANT, .source = first_value(e, c->value, c->source),
                           .replaces = NONE,        .shape = wanted,
                           .factors = c->shape,     .transpose = &c->transpose};
    if (!is_stored_constant(e, c->value)) {
        edit.kind = AXM_GRAPH_TRANSPOSE;
        edit.source = reshaped(e, c->value, c->source, c->shape);
        edit.replaces = e->conversions[number].dropped;
        edit.shape = axm_catalog_transposed(e->assignment->catalog, c->shape, &c->transpose);
        edit.factors = NULL;
    }
    e->conversions[number].value = make_value(e, edit);
}

static int value_for(editor *e, const axm_graph_port *port) {
    for (int c = port->conversion; first_value(e, port->value, c) == NONE &&
                                   AXM_APPEND(&e->assignment->arena, e->pending, c);) {
        c = e->graph->conversions.items[c].source;
    }
    while (e->pending.count > 0 && !axm_assignment_failed(e->assignment)) {
        convert(e, e->pending.items[--e->pending.count], port->shape);
    }
    return axm_assignment_failed(e->assignment)
               ? port->value
               : reshaped(e, port->value, port->conversion, port->shape);
}

/* Decides whether a view's result is intact, and records it for readers to use or to replace. */
static void visit_view(editor *e, const axm_operator *op, const axm_graph_choice *choice) {
    const axm_graph_port *from = choice->ports[0];
    const axm_graph_port *to = choice->ports[1];
    const int value = op->values[1];
    const bool moves = op->rule->view->count > 0;
    const bool is_first =
        moves && to->conversion >= 0 && e->conversions[to->conversion].value == NONE;
    const bool is_free = !moves && to->conversion != AXM_GRAPH_NOT_STORED;
    const bool is_wanted =
        is_free ||
        (is_first && e->graph->conversions.items[to->conversion].source == from->conversion);
    value_state *state = &e->values[value];
    state->viewed = op->values[0];
    state->is_broken = e->values[state->viewed].is_broken || op->rule->priced.count > 0 ||
                       !(is_wanted || e->graph->values.items[to->value].constant);
    if (is_stored_constant(e, to->value) || (!state->is_broken && !is_wanted)) {
        return;
    }
    if (is_first) {
        conversion_state *conversion = &e->conversions[to->conversion];
        conversion->value = state->is_broken ? NONE : value;
        conversion->dropped = conversion->dropped == NONE ? e->op : conversion->dropped;
    } else if (!moves) {
        int *number =
            number_of(e, to->value, state->is_broken ? ANY_CONVERSION : to->conversion, to->shape);
        *number = *number != 0 ? *number : 1 + (state->is_broken ? e->op : value);
    }
}

static void visit_operator(editor *e, const axm_operator *op, const axm_graph_choice *choice) {
    bool differs = choice->changed;
    e->operands.count = 0;
    for (int t = 0; t < op->rule->operand_count; t++) {
        const bool stays = !choice->ports[t]->changed && !e->values[op->values[t]].is_broken;
        const int value = stays ? op->values[t] : value_for(e, choice->ports[t]);
        mark_read(e, value);
        differs = differs || value != op->values[t];
        (void)AXM_APPEND(&e->assignment->arena, e->operands, value);
    }
    for (int t = op->rule->operand_count; t < choice->port_count; t++) {
        e->values[op->values[t]].shape = choice->ports[t]->shape;
        e->values[op->values[t]].is_broken = choice->ports[t]->changed;
    }
    if (differs) {
        axm_arena *arena = &e->graph->answer_arena;
        axm_graph_edit edit = {AXM_GRAPH_REWIRE, e->op, NONE, NONE, .replaces = NONE};
        edit.operands =
            axm_arena_copy(arena, e->operands.items, (size_t)e->operands.count * sizeof(int));
        (void)AXM_APPEND(arena, e->graph->edits, edit);
    }
}

void axm_list_edits(axm_assignment *a) {
    axm_graph *graph = a->graph;
    editor e = {.assignment = a, .graph = graph, .value_count = graph->values.count};
    /* A port may need a reshape, and a conversion a reshape and a transpose. */
    e.values = AXM_NEW(&a->arena, value_state,
                       e.value_count + graph->port_count + 2 * (int64_t)graph->conversions.count);
    e.conversions = AXM_NEW(&a->arena, conversion_state, graph->conversions.count);
    if (e.values == NULL || e.conversions == NULL) {
        return;
    }
    for (int c = 0; c < graph->conversions.count; c++) {
        e.conversions[c] = (conversion_state){NONE, NONE};
    }
    for (int v = 0; v < e.value_count; v++) {
        e.values[v] = (value_state){.shape = graph->values.items[v].shape, .viewed = NONE};
    }
    for (int n = 0; n < a->node_count && !axm_assignment_failed(a); n++) {
        e.op = a->nodes[n].number;
        const axm_graph_choice *choice = &graph->choices[e.op];
        (choice->dissolved ? visit_view : visit_operator)(&e, &graph->operators.items[e.op],
                                                          choice);
    }
    for (int n = a->node_count - 1; n >= 0 && !axm_assignment_failed(a); n--) {
        const int op = a->nodes[n].number;
        if (graph->choices[op].dissolved &&
            !e.values[graph->operators.items[op].values[1]].is_read) {
            const axm_graph_edit edit = {AXM_GRAPH_REMOVE, op, NONE, NONE, .replaces = NONE};
            (void)AXM_APPEND(&graph->answer_arena, graph->edits, edit);
        }
    }
    graph->answer.edit_count = graph->edits.count;
}
