"""What each kind of operator gains, and what must stay."""

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from axismap.tflite import assign_layouts
from tflite_helpers import (
    TO_FIRST,
    TO_LAST,
    Builder,
    assert_close,
    feed_for,
    kinds,
    left_to_cpu,
    pack,
    quantise,
    rewritten,
    run,
    small_model,
    unpack,
)

SHAPE = 2, 36, 5, 7
FORMS = {"float": {}, "fp16": {"halves": True}, "int8": {"zero_point": -3}}


def between_convolutions(middle, **form):
    """A channels-last model, which needs no transpose if `middle` runs in any order."""
    b = Builder(**form)
    x = b.transpose(b.conv(b.input([2, 5, 7, 3]), 36), TO_FIRST)
    return b.finish(b.conv(b.transpose(middle(b, x), TO_LAST), 4))


def scatter(b, x):
    part = b.op("SLICE", [x, [0, 0, 0, 0], [2, 33, 5, 7]], [2, 33, 5, 7])
    indices = np.stack(np.indices([2, 33, 5, 7]), -1) + np.array([0, 2, 0, 0])
    return b.op("ADD", [x, b.op("SCATTER_ND", [indices.tolist(), part, SHAPE], SHAPE)], SHAPE)


def einsum(b, x):
    """nchw,co->nohw, as converters write it."""
    rows = b.reshape(b.transpose(x, TO_LAST), [70, 36])
    product = b.op("BATCH_MATMUL", [rows, b.constant([36, 8])], [70, 8])
    return b.transpose(b.reshape(product, [2, 5, 7, 8]), TO_FIRST)


def pack_first(b, x):
    pair = b.op("PACK", [x, b.op("ABS", [x], SHAPE)], [2, *SHAPE], axis=0, valuesCount=2)
    return b.op("SUM", [pair, [0]], SHAPE)


MIDDLES = {
    "gelu": lambda b, x: b.op("GELU", [x], SHAPE),
    "bias": lambda b, x: b.op("ADD", [x, b.constant([36, 1, 1])], SHAPE),
    "prelu": lambda b, x: b.op("PRELU", [x, b.constant([36, 1, 1])], SHAPE),
    "mean": lambda b, x: b.op("MEAN", [x, [-1]], [2, 36, 5, 1], keepDims=True),
    "concat": lambda b, x: b.op("CONCATENATION", [x, x], [2, 72, 5, 7], axis=-3),
    "pad": lambda b, x: b.op("PAD", [x, [[0, 0], [0, 0], [1, 2], [3, 0]]], [2, 36, 8, 10]),
    "slice": lambda b, x: b.op("SLICE", [x, [0, 0, 1, 2], [-1, 36, 3, -1]], [2, 36, 3, 5]),
    "gather": lambda b, x: b.op("GATHER", [x, [4, 0, 1]], [2, 36, 3, 7], axis=2),
    "einsum": einsum,
    "pack": pack_first,
    "scatter": scatter,
}


@pytest.mark.parametrize("name", MIDDLES)
def test_an_operator_runs_channels_last(name):
    assert "TRANSPOSE" not in kinds(rewritten(between_convolutions(MIDDLES[name])))


def test_a_group_norm_between_quantize_and_dequantize():
    def middle(b, x):
        zero_point, b.zero_point = b.zero_point, None
        grouped = b.reshape(b.op("DEQUANTIZE", [x], SHAPE), [2, 2, 18, 35])
        peak = b.op("REDUCE_MAX", [grouped, [2, 3]], [2, 2, 1, 1], keepDims=True)
        y = b.reshape(b.op("SUB", [grouped, peak], [2, 2, 18, 35]), SHAPE)
        b.zero_point = zero_point
        return b.op("QUANTIZE", [y], SHAPE)

    assert "TRANSPOSE" not in kinds(rewritten(between_convolutions(middle, zero_point=0)))


@pytest.mark.parametrize("form", FORMS)
def test_orders_fold_into_dense_weights_on_both_sides(form):
    b = Builder(**FORMS[form])
    x = b.transpose(b.conv(b.input([2, 5, 7, 3]), 6), TO_FIRST)
    y = b.reshape(b.dense(x, 4 * 3 * 5, inner=6 * 5 * 7), [2, 4, 3, 5])
    result = rewritten(b.finish(b.conv(b.transpose(y, TO_LAST), 2)))
    assert "TRANSPOSE" not in kinds(result)
    assert left_to_cpu(result) == []


@pytest.mark.parametrize("form", FORMS)
def test_a_pixel_shuffle_keeps_its_channels_side_by_side(form):
    def middle(b, x):
        y = b.transpose(b.reshape(x, [2, 9, 2, 2, 5, 7]), [0, 1, 4, 2, 5, 3])
        return b.reshape(y, [2, 9, 10, 14])

    result = rewritten(between_convolutions(middle, **FORMS[form]))
    graph = unpack(result).subgraphs[0]
    (op,) = (op for op, k in zip(graph.operators, kinds(result), strict=True) if k == "TRANSPOSE")
    assert graph.tensors[op.outputs[0]].shape[-1] == 2 * 9


def test_a_quantised_channel_shuffle_goes_by_way_of_channels_first():
    def middle(b, x):
        x = b.op("CONCATENATION", [x, b.op("ABS", [x], SHAPE)], [2, 72, 5, 7], axis=1)
        y = b.reshape(b.transpose(b.reshape(x, [2, 2, 36, 5, 7]), [0, 2, 1, 3, 4]), [2, 72, 5, 7])
        return b.op("SLICE", [y, [0, 3, 0, 0], [2, 67, 5, 7]], [2, 67, 5, 7])

    result = rewritten(between_convolutions(middle, zero_point=0))
    graph = unpack(result).subgraphs[0]
    moves = [op for op, k in zip(graph.operators, kinds(result), strict=True) if k == "TRANSPOSE"]
    assert [list(graph.tensors[op.outputs[0]].shape) for op in moves] == [[36, 2, 70], [70, 36, 2]]


@pytest.mark.parametrize("batch", [2, 11])
@pytest.mark.parametrize("form", FORMS)
def test_a_wide_convolution_does_its_own_pixel_shuffle(form, batch):
    b = Builder(**FORMS[form])
    x = b.transpose(b.conv(b.input([batch, 5, 7, 3]), 17 * 2 * 3), TO_FIRST)
    y = b.transpose(b.reshape(x, [batch, 17, 3, 2, 5, 7]), [0, 1, 4, 2, 5, 3])
    y = b.conv(b.transpose(b.reshape(y, [batch, 17, 15, 14]), TO_LAST), 4)
    found = [kind for kind in kinds(rewritten(b.finish(y))) if kind != "DEQUANTIZE"]
    assert found == [*["CONV_2D"] * 3, "CONCATENATION", "RESHAPE", "CONV_2D"]


@pytest.mark.parametrize("flags", [(0, 0), (1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("place", ["first", "second", "result"])
def test_a_transpose_folds_into_a_matmuls_flags(place, flags):
    def operand(name, shape, is_adjoint):
        shape = shape[::-1] if is_adjoint else shape
        if name != place:
            return b.input([3, *shape], name)
        return b.transpose(b.input([3, *shape[::-1]], name), [0, 2, 1])

    b = Builder()
    operands = operand("first", [37, 41], flags[0]), operand("second", [41, 43], flags[1])
    y = b.op("BATCH_MATMUL", operands, [3, 37, 43], adjX=flags[0], adjY=flags[1])
    result = rewritten(b.finish(b.transpose(y, [0, 2, 1]) if place == "result" else y))
    assert kinds(result) == ["BATCH_MATMUL"]
    assert left_to_cpu(result) == []


def test_a_flatten_whose_shape_is_computed_from_the_batch():
    b = Builder()
    x = b.transpose(b.conv(b.input([11, 5, 7, 3]), 6), TO_FIRST)
    shape = b.op("SHAPE", [x], [4], dtype="int32", outType=schema.TensorType.INT32)
    batch = b.op("STRIDED_SLICE", [shape, [0], [1], [1]], [], dtype="int32", shrinkAxisMask=1)
    asked = b.op("PACK", [batch, b.integers(210)], [2], dtype="int32", valuesCount=2)
    y = b.dense(b.op("RESHAPE", [x, asked], [11, 210]), 4)
    assert kinds(rewritten(b.finish(y))) == ["CONV_2D", "RESHAPE", "FULLY_CONNECTED"]


def test_unknown_heights_and_widths():
    b = Builder()
    x = b.first_conv(b.input([1, 3, 11, 13]), 36)
    x = b.op("ADD", [x, b.first_conv(b.op("RELU", [x], b.shapes[x]), 36)], b.shapes[x])
    assert kinds(rewritten(b.finish(b.first_conv(x, 4)))).count("TRANSPOSE") == 2


def test_a_flatten_that_stays_reads_its_operand_as_written():
    b = Builder()
    x = b.transpose(b.conv(b.input([1, 11, 13, 3]), 36), TO_FIRST)
    for kind in "RELU", "ABS":
        x = b.op(kind, [x], b.shapes[x])
    ends = [
        b.conv(b.transpose(b.op(kind, [x], b.shapes[x]), TO_LAST), 4) for kind in ("NEG", "SIN")
    ]
    assert kinds(rewritten(b.finish(*ends, b.dense(x, 4, inner=6)))).count("TRANSPOSE") == 1


@pytest.mark.parametrize("kind", ["ADD", "SUB", "MUL", "DIV", "SOFTMAX", "TANH", "RELU"])
def test_no_operator_writes_over_a_tensor_that_is_still_needed(kind):
    b, flat = Builder(), [70, 36]
    x = b.op("ADD", [b.conv(b.input([2, 5, 7, 3]), 36), b.constant([36])], [2, 5, 7, 36])
    rows = b.reshape(b.transpose(b.transpose(x, TO_FIRST), TO_LAST), flat)
    operands = [rows] if kind in ("SOFTMAX", "TANH", "RELU") else [rows, b.constant([36])]
    y = b.op(kind, operands, flat, beta=1.0)
    result = rewritten(b.finish(b.op("ABS", [y], flat), b.op("ABS", [x], b.shapes[x])))
    assert kinds(result).count("TRANSPOSE") == (kind not in ("TANH", "RELU"))


def test_an_unknown_rank_is_no_scalar():
    def middle(b, x):
        row = b.op("ABS", [b.input([7], "row")], [])
        b.graph.tensors[row].hasRank = False
        return b.op("ADD", [x, row], SHAPE)

    assert kinds(rewritten(between_convolutions(middle))).count("TRANSPOSE") == 2


def test_a_batch_that_only_the_input_leaves_open():
    b = Builder()
    x = b.transpose(b.conv(b.input([11, 5, 7, 3]), 6), TO_FIRST)
    y = b.dense(b.reshape(x, [11, 210]), 4)
    for tensor in b.graph.tensors[1:]:
        tensor.shapeSignature = None
    data = b.finish(y)
    assert rewritten(data) == data


@pytest.mark.parametrize(
    ("order", "axes"), [(TO_FIRST, [2, 3]), ((1, 3, 0, 2), [1, 2]), ((1, 3, 0, 2), [-2, 1])]
)
def test_a_quantised_mean_keeps_its_rounding(order, axes):
    b = Builder(zero_point=3)
    x = b.transpose(b.conv(b.input([2, 5, 7, 3]), 36), order)
    shape = [1 if d in axes or d - 4 in axes else n for d, n in enumerate(b.shapes[x])]
    y = b.op("MEAN", [x, axes], shape, keepDims=True)
    quantise(b.graph.tensors[y], [0.013], -7)
    assert ("TRANSPOSE" in kinds(rewritten(b.finish(y)))) == (order != TO_FIRST)


def test_a_quantised_softmax_adds_in_the_same_order():
    """In another order, one of these 1.7 million results differs."""
    b, rows = Builder(zero_point=3), 40_000
    x = b.reshape(b.transpose(b.input([rows, 6, 7]), [0, 2, 1]), [rows, 42])
    y = b.op("SOFTMAX", [x], [rows, 42], beta=1.0)
    grid = b.reshape(y, [rows, 7, 6])
    back = b.transpose(grid, [0, 2, 1])
    for t in y, grid, back:
        quantise(b.graph.tensors[t], [1 / 256], -128)
    rewritten(b.finish(back))


def test_a_convolution_is_not_split_for_a_transpose_that_moves_nothing():
    b = Builder()
    x = b.reshape(b.conv(b.input([2, 1, 1, 3]), 128), [2, 1, 2, 64])
    assert kinds(rewritten(b.finish(b.transpose(x, [0, 2, 1, 3])))).count("CONV_2D") == 1


def test_outputs_that_become_the_same_tensor_stay_apart():
    b = Builder()
    x = b.input([2, 3, 5, 7])
    y = b.op("ABS", [x], [2, 3, 5, 7])
    same = [b.transpose(b.transpose(t, TO_LAST), TO_FIRST) for t in (x, y, y)]
    data = b.finish(*same, y, same[0])
    old, new = (unpack(each).subgraphs[0] for each in (data, rewritten(data)))
    assert [new.tensors[t].name for t in new.outputs] == [old.tensors[t].name for t in old.outputs]
    assert len({*new.inputs, *new.outputs}) == 5


@pytest.mark.parametrize("kind", ["CUSTOM", "STABLEHLO_COMPOSITE"])
def test_unknown_operators_keep_their_layouts(kind):
    def middle(b, x):
        y = b.op(kind, [b.op("RELU", [x], SHAPE)], SHAPE)
        b.graph.operators[-1].customOptions = np.arange(5, dtype=np.uint8)
        return b.transpose(b.transpose(y, TO_LAST), TO_FIRST)

    result, report = assign_layouts(between_convolutions(middle))
    graph = unpack(result).subgraphs[0]
    op = graph.operators[kinds(result).index(kind)]
    assert [tuple(graph.tensors[t].shape) for t in (*op.inputs, *op.outputs)] == [SHAPE, SHAPE]
    assert list(op.customOptions) == [0, 1, 2, 3, 4]
    assert len(report.transposes) == 2
    assert report.transposes[1].cause.startswith(kind)


def test_a_transpose_that_changes_the_scale_stays():
    model = unpack(small_model(Builder(zero_point=0)))
    graph = model.subgraphs[0]
    quantise(graph.tensors[graph.operators[2].outputs[0]], [0.125], 0)
    data = pack(model)
    result, feed = assign_layouts(data)[0], feed_for(data)
    assert_close(run(result, feed, delegate=False), run(data, feed, delegate=False))


def test_packed_weights_keep_their_order():
    b = Builder(zero_point=0)
    y = b.dense(b.transpose(b.conv(b.input([2, 5, 7, 3]), 6), TO_FIRST), 4, inner=210)
    b.graph.tensors[b.graph.operators[-1].inputs[1]].type = schema.TensorType.INT4
    data = b.finish(y)
    assert assign_layouts(data)[0] == data


def test_no_transpose_moves_to_a_type_that_the_delegate_lacks():
    b = Builder()
    x = b.transpose(b.conv(b.input([2, 5, 7, 3]), 36), TO_FIRST)
    data = b.finish(b.op("GREATER", [x, b.constant([])], SHAPE, dtype="bool"))
    assert left_to_cpu(rewritten(data)) == left_to_cpu(data)
