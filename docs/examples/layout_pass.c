/*
 * A small compiler. Its IR is written in NCHW, and its back end has one convolution, whose layouts
 * are fixed by a feature codec and a filter codec. <axismap/graph.h> lays out everything else.
 *
 * The network is two convolutions with a bias, a residual sum, a channel shuffle and a dense layer.
 * It is run as written and as compiled, and the results are compared.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <axismap/feature.h>
#include <axismap/filter.h>
#include <axismap/graph.h>
#include <axismap/plan.h>

enum { CAPACITY = 2048, MAX_NODES = 32 };

typedef enum kind {
    INPUT,
    CONSTANT,
    CONV,
    ADD,
    SHUFFLE,
    RESHAPE,
    TRANSPOSE,
    DENSE,
    OUTPUT,
    GONE
} kind;

/* Node i gives value i. */
typedef struct node {
    const char *name;
    kind kind;
    axm_shape shape;
    int operand_count;
    int operands[2];
} node;

static const node network[] = {
    {"image", INPUT, {4, {2, 3, 5, 7}}, 0, {0}},
    {"w1", CONSTANT, {4, {6, 3, 3, 3}}, 0, {0}},
    {"conv1", CONV, {4, {2, 6, 5, 7}}, 2, {0, 1}},
    {"bias", CONSTANT, {3, {6, 1, 1}}, 0, {0}},
    {"biased", ADD, {4, {2, 6, 5, 7}}, 2, {2, 3}},
    {"w2", CONSTANT, {4, {6, 6, 3, 3}}, 0, {0}},
    {"conv2", CONV, {4, {2, 6, 5, 7}}, 2, {4, 5}},
    {"residual", ADD, {4, {2, 6, 5, 7}}, 2, {6, 4}},
    {"shuffle", SHUFFLE, {4, {2, 6, 5, 7}}, 1, {7}},
    {"flatten", RESHAPE, {2, {2, 210}}, 1, {8}},
    {"w3", CONSTANT, {2, {210, 4}}, 0, {0}},
    {"dense", DENSE, {2, {2, 4}}, 2, {9, 10}},
    {"logits", OUTPUT, {2, {2, 4}}, 1, {11}},
};
enum { NODES = sizeof network / sizeof network[0] };

static axm_error error;

static void check(axm_status status) {
    if (status != AXM_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* The kernels. Each takes tensors in whatever shapes they are stored. */

typedef struct tensor {
    axm_shape shape;
    int64_t values[CAPACITY];
} tensor;

typedef struct codecs {
    axm_feature_encoder feature;
    axm_filter_encoder filter;
} codecs;

static int64_t count_of(const axm_shape *shape) {
    int64_t count = 0;
    check(axm_shape_count(shape, &count, &error));
    return count;
}

static axm_index index_at(const axm_shape *shape, int64_t offset) {
    axm_index index = {shape->rank, {0}};
    for (int d = shape->rank - 1; d >= 0; offset /= shape->extents[d--]) {
        index.coordinates[d] = offset % shape->extents[d];
    }
    return index;
}

/* Broadcasts as NumPy does. */
static int64_t element(const tensor *x, const axm_index *index) {
    int64_t offset = 0;
    for (int d = 0; d < x->shape.rank; d++) {
        const int64_t coordinate = index->coordinates[index->rank - x->shape.rank + d];
        offset = offset * x->shape.extents[d] + coordinate % x->shape.extents[d];
    }
    return x->values[offset];
}

/* One element of a 3 by 3 convolution. It speaks of channels and rows, never of dimensions. */
static int64_t convolve(const codecs *in, const tensor *x, const tensor *w, const axm_index *at) {
    const axm_feature_decoder decoder = {in->feature.permutation};
    axm_feature_shape shape;
    axm_feature_index out;
    check(axm_feature_encode_shape(&in->feature, &x->shape, &shape, &error));
    check(axm_feature_decode_index(&decoder, at, &out, &error));
    int64_t sum = 0;
    for (int64_t i = 0; i < shape.depth * 9; i++) {
        const axm_filter_index tap = {out.channel, i / 9, i / 3 % 3, i % 3};
        const axm_feature_index pixel = {out.batch, tap.channel, (out.row + tap.row) % shape.height,
                                         (out.column + tap.column) % shape.width};
        axm_index x_index;
        axm_index w_index;
        check(axm_feature_encode_index(&in->feature, &pixel, &x_index, &error));
        check(axm_filter_encode_index(&in->filter, &tap, &w_index, &error));
        sum += element(x, &x_index) * element(w, &w_index);
    }
    return sum;
}

static int64_t compute(const node *n, const codecs *in, const tensor *values, int64_t offset) {
    const tensor *x = &values[n->operands[0]];
    const tensor *y = &values[n->operands[1]];
    axm_index at = index_at(&n->shape, offset);
    int64_t sum = 0;
    switch (n->kind) {
    case INPUT:
    case CONSTANT:
        return (offset * offset + n->name[1]) % 11 - 5;
    case CONV:
        return convolve(in, x, y, &at);
    case ADD:
        return element(x, &at) + element(y, &at);
    case SHUFFLE:
        at.coordinates[1] = at.coordinates[1] % 2 * 3 + at.coordinates[1] / 2;
        return element(x, &at);
    case DENSE:
        for (int64_t k = 0; k < y->shape.extents[0]; k++) {
            sum += element(x, &(axm_index){2, {at.coordinates[0], k}}) *
                   element(y, &(axm_index){2, {k, at.coordinates[1]}});
        }
        return sum;
    default:
        return x->values[offset];
    }
}

static void transpose(const tensor *x, const axm_shape *shape, const axm_permutation *order,
                      tensor *result) {
    axm_permutation identity;
    axm_plan *plan = NULL;
    check(axm_permutation_from_list(&identity, NULL, shape->rank, &error));
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from_permutation = order,
                                .to_permutation = &identity,
                                .dtype = AXM_I64,
                                .shape = *shape};
    check(axm_plan_create(&plan, &spec, &error));
    check(axm_plan_run(plan, x->values, sizeof x->values, result->values, sizeof result->values,
                       NULL, &error));
    axm_plan_destroy(plan);
}

/* A program, with room for the nodes that the pass adds. */
typedef struct program {
    int count;
    node nodes[MAX_NODES];
    int before[MAX_NODES]; /* the node of the network that each runs before, or is */
    axm_permutation transposes[MAX_NODES];
    codecs codecs[MAX_NODES];
    tensor values[MAX_NODES];
} program;

static void run_node(program *p, int i) {
    const node *n = &p->nodes[i];
    const tensor *x = &p->values[n->operands[0]];
    p->values[i].shape = n->shape;
    if (n->kind == TRANSPOSE) {
        transpose(x, &x->shape, &p->transposes[i], &p->values[i]);
    }
    for (int64_t at = 0; n->kind != TRANSPOSE && at < count_of(&n->shape); at++) {
        p->values[i].values[at] = compute(n, &p->codecs[i], p->values, at);
    }
}

static void load(program *p) {
    for (int i = 0; i < NODES; i++, p->count++) {
        p->nodes[i] = network[i];
        check(axm_feature_encoder_parse(&p->codecs[i].feature, "NCHW", &error));
        check(axm_filter_encoder_parse(&p->codecs[i].filter, "OIHW", &error));
        if (network[i].operand_count == 0) {
            run_node(p, i);
        }
    }
}

static const tensor *run(program *p) {
    for (int i = 0; i < NODES; i++) {
        for (int added = NODES; added < p->count; added++) {
            if (p->before[added] == i && p->nodes[added].kind != CONSTANT) {
                run_node(p, added);
            }
        }
        if (p->nodes[i].operand_count > 0 && p->nodes[i].kind != GONE) {
            run_node(p, i);
        }
    }
    return &p->values[NODES - 1];
}

/* The pass: describe each node, and perform the edits. */

/* Inputs and constants are only values, so `nodes` says which node each operator is. */
static axm_graph *describe(const codecs *back_end, int *nodes) {
    static const char *const rules[] = {
        [CONV] = "fixed",      [ADD] = "elementwise", [SHUFFLE] = "N(GC)HW -> N(CG)HW; G=2",
        [RESHAPE] = "reshape", [DENSE] = "matmul",    [OUTPUT] = "fixed"};
    const axm_permutation *pins[] = {&back_end->feature.permutation, &back_end->filter.permutation,
                                     &back_end->feature.permutation};
    axm_graph *graph = NULL;
    check(axm_graph_create(&graph, &error));
    for (int i = 0, op = 0; i < NODES; i++) {
        const node *n = &network[i];
        int values[3] = {n->operands[0], n->operands[1]};
        check(axm_graph_add_value(graph, &n->shape, AXM_I64, n->kind == CONSTANT,
                                  &values[n->operand_count], &error));
        if (n->operand_count == 0) {
            continue;
        }
        check(axm_graph_add_operator(graph, n->name, rules[n->kind], values, n->operand_count, 1,
                                     &error));
        for (int port = 0; n->kind == CONV && port < 3; port++) {
            check(axm_graph_pin(graph, op, port, NULL, pins[port], &error));
        }
        nodes[op++] = i;
    }
    return graph;
}

static void rewire(program *p, int i, const int *operands, const axm_graph_choice *choice) {
    node *n = &p->nodes[i];
    memcpy(n->operands, operands, (size_t)n->operand_count * sizeof *operands);
    n->shape = *choice->ports[n->operand_count]->shape;
    if (n->kind == CONV) {
        check(axm_graph_port_codec(choice->ports[0], NULL, &p->codecs[i].feature.permutation,
                                   &error));
        check(
            axm_graph_port_codec(choice->ports[1], NULL, &p->codecs[i].filter.permutation, &error));
    }
}

static void add_node(program *p, int before, kind what, const axm_graph_edit *edit) {
    p->nodes[edit->result] = (node){"added", what, *edit->shape, 1, {edit->source}};
    p->before[edit->result] = before;
    p->values[edit->result].shape = *edit->shape;
    p->count++;
}

static void perform(program *p, int i, const axm_graph_edit *edit, const axm_graph_choice *choice) {
    switch (edit->kind) {
    case AXM_GRAPH_RESHAPE:
        add_node(p, i, RESHAPE, edit);
        break;
    case AXM_GRAPH_TRANSPOSE:
        add_node(p, i, TRANSPOSE, edit);
        p->transposes[edit->result] = *edit->transpose;
        printf("a transpose goes before %s\n", network[i].name);
        break;
    case AXM_GRAPH_MOVE_CONSTANT:
        add_node(p, i, CONSTANT, edit);
        transpose(&p->values[edit->source], edit->factors, edit->transpose,
                  &p->values[edit->result]);
        break;
    case AXM_GRAPH_REWIRE:
        rewire(p, i, edit->operands, choice);
        break;
    case AXM_GRAPH_REMOVE:
        p->nodes[i].kind = GONE;
        printf("%s goes away\n", network[i].name);
        break;
    }
}

int main(void) {
    static program written;
    static program compiled;
    load(&written);
    load(&compiled);

    codecs back_end;
    check(axm_feature_encoder_parse(&back_end.feature, "NHWC", &error));
    check(axm_filter_encoder_parse(&back_end.filter, "OHWI", &error));
    int nodes[NODES] = {0};
    const axm_graph_answer *answer = NULL;
    axm_graph *graph = describe(&back_end, nodes);
    check(axm_graph_assign(graph, 0, &answer, &error));
    for (int e = 0; e < answer->edit_count; e++) {
        const axm_graph_edit *edit = axm_graph_get_edit(graph, e);
        perform(&compiled, nodes[edit->op], edit, axm_graph_get_choice(graph, edit->op));
    }

    const bool equal =
        memcmp(run(&compiled)->values, run(&written)->values, sizeof(int64_t[CAPACITY])) == 0;
    printf("%" PRId64 " bytes move in a run; the results are %s\n", answer->bytes,
           equal ? "equal" : "different");

    /* Only the image is transposed: the shuffle and the flatten fold into the dense weights. */
    const bool least = answer->bytes == count_of(&network[0].shape) * (int64_t)sizeof(int64_t);
    axm_graph_destroy(graph);
    return equal && least ? EXIT_SUCCESS : EXIT_FAILURE;
}
