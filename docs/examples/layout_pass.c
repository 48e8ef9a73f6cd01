/*
 * A compiler pass that moves a chain of operators (pad, concat, reduce) from NCHW to NHWC.
 *
 * The model's inputs and output have their channels last, so an importer has put transposes around
 * its NCHW operators. The pass carries those along the chain, unapplied, until they cancel.
 */
#include <stdio.h>
#include <stdlib.h>

#include <axismap/layout.h>
#include <axismap/remap.h>

enum { RANK = 4, MAX_NODES = 16, CAPACITY = 2048 };

typedef enum operator_kind { INPUT, TRANSPOSE, PAD, CONCAT, REDUCE_SUM } operator_kind;

typedef struct node {
    operator_kind kind;
    int input_count;
    int inputs[2];             /* earlier nodes */
    axm_shape shape;           /* INPUT */
    axm_permutation transpose; /* TRANSPOSE */
    int64_t pads[2 * RANK];    /* PAD: the begins, then the ends */
    int64_t axis;              /* CONCAT, and REDUCE_SUM, which drops it */
} node;

/* The last node is the result. */
typedef struct graph {
    int count;
    node nodes[MAX_NODES];
} graph;

static axm_error error;

static void check(axm_status status) {
    if (status != AXM_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static int add(graph *model, node added) {
    model->nodes[model->count] = added;
    return model->count++;
}

static int add_transpose(graph *model, int input, axm_permutation transpose) {
    return add(model, (node){TRANSPOSE, 1, {input}, .transpose = transpose});
}

static axm_permutation between(const char *from_text, const char *to_text) {
    axm_layout from;
    axm_layout to;
    axm_permutation transpose;
    check(axm_layout_parse(&from, from_text, &error));
    check(axm_layout_parse(&to, to_text, &error));
    check(axm_layout_transpose(&from, &to, &transpose, &error));
    return transpose;
}

/* The pass. A value of the old graph is a node of the new one, and a transpose that it still owes.
 */
typedef struct value {
    int node;
    axm_permutation owed;
} value;

static int settle(graph *after, value debtor) {
    return axm_permutation_is_identity(&debtor.owed)
               ? debtor.node
               : add_transpose(after, debtor.node, debtor.owed);
}

static value transposed(value input, const axm_permutation *transpose) {
    check(axm_permutation_compose(&input.owed, transpose, &input.owed, &error));
    return input;
}

static value rewrite(graph *after, node op, const value *values, const axm_permutation *to_nhwc) {
    axm_permutation moved = *to_nhwc; /* from the operator's old result to its new one */
    for (int i = 0; i < op.input_count; i++) {
        op.inputs[i] = settle(after, transposed(values[op.inputs[i]], to_nhwc));
    }
    if (op.kind == REDUCE_SUM) {
        check(axm_remap_reduction(to_nhwc, &op.axis, 1, &moved, &error));
    }
    if (op.kind == PAD) {
        check(
            axm_remap_pads(to_nhwc, AXM_PADS_BEGINS_THEN_ENDS, op.pads, 2 * RANK, op.pads, &error));
    } else {
        check(axm_remap_axis(to_nhwc, op.axis, &op.axis, &error));
    }
    value result = {.node = add(after, op)};
    check(axm_permutation_invert(&moved, &result.owed, &error));
    return result;
}

static graph to_channels_last(const graph *before) {
    const axm_permutation to_nhwc = between("NCHW", "NHWC");
    value values[MAX_NODES] = {{0}};
    graph after = {0};
    for (int i = 0; i < before->count; i++) {
        const node *op = &before->nodes[i];
        if (op->kind == INPUT) {
            values[i].node = add(&after, *op);
            check(axm_permutation_from_list(&values[i].owed, NULL, op->shape.rank, &error));
        } else if (op->kind == TRANSPOSE) {
            values[i] = transposed(values[op->inputs[0]], &op->transpose);
        } else {
            values[i] = rewrite(&after, *op, values, &to_nhwc);
        }
    }
    settle(&after, values[before->count - 1]);
    return after;
}

/* An interpreter, to compare the two graphs. Each operator adds every input element somewhere. */
typedef struct tensor {
    axm_shape shape;
    int values[CAPACITY];
} tensor;

/* Where an index goes; `start` is where this input begins along a concatenation's axis. */
static axm_index destination(const node *op, axm_index index, int64_t start) {
    axm_index result = {0};
    for (int i = 0; i < index.rank; i++) {
        if (op->kind == TRANSPOSE) {
            const int from = axm_permutation_get(&op->transpose, i);
            result.coordinates[result.rank++] = index.coordinates[from];
        } else if (op->kind != REDUCE_SUM || i != op->axis) {
            result.coordinates[result.rank++] =
                index.coordinates[i] + op->pads[i] + (i == op->axis ? start : 0);
        }
    }
    return result;
}

static axm_index index_at(const axm_shape *shape, int64_t offset) {
    axm_index index = {shape->rank, {0}};
    for (int i = shape->rank - 1; i >= 0; offset /= shape->extents[i--]) {
        index.coordinates[i] = offset % shape->extents[i];
    }
    return index;
}

static int64_t count_of(const axm_shape *shape) {
    int64_t count = 0;
    check(axm_shape_count(shape, &count, &error));
    return count;
}

static void evaluate(const node *op, const tensor *tensors, tensor *output) {
    const int64_t starts[2] = {0, tensors[op->inputs[0]].shape.extents[op->axis]};
    const int last = op->input_count > 1 ? 1 : 0;
    const axm_shape *last_shape = &tensors[op->inputs[last]].shape;
    const axm_index corner =
        destination(op, index_at(last_shape, count_of(last_shape) - 1), starts[last]);
    *output = (tensor){.shape.rank = corner.rank};
    for (int i = 0; i < corner.rank; i++) {
        output->shape.extents[i] = corner.coordinates[i] + 1 + op->pads[RANK + i];
    }
    for (int k = 0; k <= last; k++) {
        const tensor *input = &tensors[op->inputs[k]];
        for (int64_t from = 0; from < count_of(&input->shape); from++) {
            const axm_index index = destination(op, index_at(&input->shape, from), starts[k]);
            int64_t to = 0;
            for (int i = 0; i < index.rank; i++) {
                to = to * output->shape.extents[i] + index.coordinates[i];
            }
            output->values[to] += input->values[from];
        }
    }
}

static tensor run(const graph *model) {
    static tensor tensors[MAX_NODES];
    int next_input = 1;
    for (int i = 0; i < model->count; i++) {
        if (model->nodes[i].kind != INPUT) {
            evaluate(&model->nodes[i], tensors, &tensors[i]);
            continue;
        }
        tensors[i].shape = model->nodes[i].shape;
        for (int64_t offset = 0; offset < count_of(&tensors[i].shape); offset++) {
            tensors[i].values[offset] = next_input++;
        }
    }
    return tensors[model->count - 1];
}

static int count_transposes(const graph *model) {
    int count = 0;
    for (int i = 0; i < model->count; i++) {
        count += model->nodes[i].kind == TRANSPOSE ? 1 : 0;
    }
    return count;
}

int main(void) {
    graph before = {0};
    int a = add(&before, (node){INPUT, .shape = {RANK, {2, 2, 4, 3}}});
    int b = add(&before, (node){INPUT, .shape = {RANK, {2, 5, 11, 4}}});
    a = add_transpose(&before, a, between("NHWC", "NCHW"));
    b = add_transpose(&before, b, between("NHWC", "NCHW"));
    a = add(&before, (node){PAD, 1, {a}, .pads = {0, 0, 1, 3, 0, 0, 2, 4}});
    a = add(&before, (node){CONCAT, 2, {a, b}, .axis = 1});
    a = add(&before, (node){REDUCE_SUM, 1, {a}, .axis = 2});
    add_transpose(&before, a, between("NCW", "NWC"));

    const graph after = to_channels_last(&before);
    const tensor expected = run(&before);
    const tensor result = run(&after);
    bool equal = axm_shape_equal(&result.shape, &expected.shape);
    for (int i = 0; i < CAPACITY; i++) {
        equal = equal && result.values[i] == expected.values[i];
    }
    printf("%d transposes before, %d after; the results are %s\n", count_transposes(&before),
           count_transposes(&after), equal ? "equal" : "different");
    return equal && count_transposes(&after) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
