"""Operators that can take another layout only by changing their own form."""

import itertools

import numpy as np
import pytest
from axismap.onnx import assign_layouts
from onnx_helpers import assign, kinds, parse, random_feed
from test_onnx_quantised import FORMATS, quantise

I64 = np.array


def between_convolutions(body, **constants):
    text = (
        f"g (float[2,6,5,7] x) => (float[2,6,5,7] y) {{ a = Conv(x, w)  {body}  y = Conv(b, w) }}"
    )
    return parse(text, w=(6, 6, 1, 1), **constants)


def assert_only_the_ends_are_transposed(model):
    result, report = assign(model)
    assert [t.producer for t in report.transposes] == ["x", "to_y"]
    return result


@pytest.mark.parametrize(
    ("equation", "shape"),
    [
        ("bchw,dc->bdhw", (6, 6)),
        ("bcHw, Hh -> bchw", (5, 5)),
        ("...w,wv->...v", (7, 7)),
        ("bc...,cd->bd...", (6, 6)),
        ("bchw,hw->bchw", (5, 7)),
        ("achw,bcdw->adhw", (3, 6, 6, 7)),
        ("...w,wx", (7, 7)),
    ],
)
def test_einsum_takes_any_order(equation, shape):
    body = f'b = Einsum<equation="{equation}">(a, k)'
    assert_only_the_ends_are_transposed(between_convolutions(body, k=shape))


def test_einsum_takes_operands_and_a_result_in_different_orders():
    model = parse(
        """g (float[2,6,5,7] x) => (float[2,3,5,7] y) {
            a = Conv(x, w)  y = Einsum<equation="bchw,dc->bdhw">(a, k) }""",
        w=(6, 6, 1, 1),
        k=(3, 6),
    )
    assert kinds(assign(model)[0]) == ["Transpose", "Conv", "Einsum"]


def test_einsum_of_a_diagonal_stays_as_written():
    model = between_convolutions('b = Einsum<equation="bchw,cc->bchw">(a, k)', k=(6, 6))
    assert len(assign(model)[1].transposes) == 4


@pytest.mark.parametrize("depth", [2, 4])
@pytest.mark.parametrize("channels", [[0, 1], [2, 3, 4], [-1], [4, 0, 2]])
def test_scattering_some_channels(channels, depth):
    grid = np.meshgrid(*[range(2), channels, range(5), range(7)][:depth], indexing="ij")
    model = between_convolutions(
        "u = Conv(a, v)  i = Concat<axis=-1>(first, rest)  b = ScatterND(a, i, u)",
        v=(len(channels), 6, 1, 1),
        first=np.stack(grid[:1], -1),
        rest=np.stack(grid[1:], -1),
    )
    assert "ScatterND" not in kinds(assert_only_the_ends_are_transposed(model))


@pytest.mark.parametrize("target", ["nhwc", "nchw"])
@pytest.mark.parametrize("channels", [[1], [2, 3, 4], [4, 0, 2]])
@pytest.mark.parametrize(
    "updates",
    [
        "c = Conv(a, v)  u = Reshape(c, s)",
        "u = Identity(k)",
        "u = Relu(k)",
        "c = Conv(a, v)  r = Reshape(c, s)  t = Transpose(r)  u = Transpose(t)",
    ],
)
def test_scattering_some_channels_by_a_flat_list(updates, channels, target):
    shape = 2 * len(channels), 5, 7
    model = between_convolutions(
        f"{updates}  b = ScatterND(a, i, u)",
        v=(len(channels), 6, 1, 1),
        s=I64(shape),
        k=shape,
        i=I64(list(itertools.product(range(2), channels))),
    )
    result, report = assign(model, target=target)
    assert len(report.transposes) == (2 if target == "nhwc" else 0)
    assert ("ScatterND" in kinds(result)) == (target == "nchw")


def test_scattering_some_channels_of_a_symbolic_batch():
    model = parse(
        """g (float[n,6,5,7] x) => (float[n,6,5,7] y) {
            a = Conv(x, w)  u = Conv(a, v)  s = Shape(a)  n = Gather(s, zero)
            r = Range(zero, n, one)  rows = Unsqueeze(r, last)  sum = Add(rows, channels)
            both = Shape(sum)  e = Expand(rows, both)  f = Expand(channels, both)
            p = Unsqueeze(e, last)  q = Unsqueeze(f, last)  i = Concat<axis=-1>(p, q)
            b = ScatterND(a, i, u)  y = Conv(b, w) }""",
        w=(6, 6, 1, 1),
        v=(2, 6, 1, 1),
        zero=I64(0),
        one=I64(1),
        last=I64([-1]),
        channels=I64([3, 4]),
    )
    _, report = assign(model, random_feed(model, n=3), random_feed(model, n=1))
    assert [t.producer for t in report.transposes] == ["x", "to_y"]


@pytest.mark.parametrize(
    ("attributes", "indices"),
    [('<reduction="add">', [[[0, 1]], [[1, 1]]]), ("", [[[0, 1]], [[1, 2]]])],
)
def test_any_other_scatter_stays_as_written(attributes, indices):
    body = f"u = Conv(a, v)  b = ScatterND{attributes}(a, i, u)"
    assert "ScatterND" in kinds(
        assign(between_convolutions(body, v=(1, 6, 1, 1), i=I64(indices)))[0]
    )


@pytest.mark.parametrize("name", ["Gelu", "FastGelu", "QuickGelu"])
def test_the_gelus_of_onnx_runtime_are_element_wise(name):
    assert_only_the_ends_are_transposed(between_convolutions(f"b = com.microsoft.{name}(a)"))


@pytest.mark.parametrize("name", ["FastGelu", "BiasGelu"])
def test_a_gelu_keeps_its_bias_along_the_last_axis(name):
    assign(between_convolutions(f"b = com.microsoft.{name}(a, k)", k=(7,)))


@pytest.mark.parametrize("bias", [None, (), (7,), (3, 1), (3, 7)])
def test_the_flags_of_gemm_absorb_transposes(bias):
    for turned_a, turned_b, turned_y, flag_a, flag_b in itertools.product([0, 1], repeat=5):
        steps = ["Relu", "Transpose"]
        a, b = ["3,5", "5,3"][turned_a ^ flag_a], ["5,7", "7,5"][turned_b ^ flag_b]
        flags = f"<transA={flag_a}, transB={flag_b}, alpha=0.5>"
        product = f"Gemm{flags}(p, q{'' if bias is None else ', k'})"
        if bias is None and not (flag_a or flag_b):
            product = "MatMul(p, q)"
        model = parse(
            f"""g (float[{a}] a, float[{b}] b) => (float[{["3,7", "7,3"][turned_y]}] y) {{
                p = {steps[turned_a]}(a)  q = {steps[turned_b]}(b)
                r = {product}  y = {steps[turned_y]}(r) }}""",
            **({} if bias is None else {"k": bias}),
        )
        assert not assign(model, target="nchw")[1].transposes


def test_swapped_operands_absorb_the_transposes_around_a_product():
    model = parse(
        """g (float[n,3,5,7] x, float[3,11,13] z) => (float[n,3,11,7] y) {
            a = Transpose<perm=[0,1,3,2]>(x)  b = MatMul(a, w)  c = Add(b, k)  d = Relu(c)
            t = Transpose<perm=[0,2,1]>(z)  e = MatMul(d, t)  y = Transpose<perm=[0,1,3,2]>(e) }""",
        w=(5, 13),
        k=(13,),
    )
    result, _ = assign(model, random_feed(model, n=2), target="nchw")
    assert kinds(result) == ["MatMul", "Add", "Relu", "MatMul"]


@pytest.mark.parametrize("axis", [-1, 2])
def test_the_softmax_of_attention_keeps_its_axis_last(axis):
    model = parse(
        f"""g (float[3,5,32] x) => (float[3,5,32] y) {{
            q = Transpose<perm=[0,2,1]>(x)  a = MatMul(q, x)  p = Softmax<axis={axis}>(a)
            d = Identity(p)  b = MatMul(d, q)  y = Transpose<perm=[0,2,1]>(b) }}"""
    )
    result, _ = assign(model, target="nchw")
    assert result.graph.node[kinds(result).index("Softmax")].attribute[0].i in (-1, 2)


@pytest.mark.parametrize(("batch", "rows", "swaps"), [(512, 2, False), (16, 64, True)])
def test_operands_are_not_swapped_to_leave_a_few_columns(batch, rows, swaps):
    model = parse(
        f"""g (float[{batch},128,{rows}] x) => (float[{batch},128,{rows}] y) {{
            a = Transpose<perm=[0,2,1]>(x)  b = MatMul(a, w)  y = Transpose<perm=[0,2,1]>(b) }}""",
        w=(128, 128),
    )
    assert (kinds(assign(model, target="nchw")[0]) == ["MatMul"]) == swaps


@pytest.mark.parametrize(
    "body",
    [
        "m = ReduceMean<axes=[1]>(a)  n = ReduceMax<axes=[1]>(a)  b = Concat<axis=1>(m, n)",
        "p, q = Split<axis=1>(a)  r = Neg(p)  b = Concat<axis=1>(q, r)",
        "c = Mul(a, k)  d = Add(c, k)  e = Sub(d, k)  f = Mul(e, k)  b = Add(f, k)",
    ],
)
def test_few_channels_buy_no_transposes(body):
    text = f"""g (float[1,2,53,59] x) => (float[1,2,53,59] y) {{
        a = Conv(x, w)  {body}  y = Conv(b, w) }}"""
    assert_only_the_ends_are_transposed(parse(text, w=(2, 2, 1, 1), k=(2, 1, 1)))


@pytest.mark.parametrize("form", FORMATS)
def test_a_quantised_group_norm_runs_as_one_operator(tmp_path, form):
    model = between_convolutions(
        """r = Reshape(a, groups)  n = InstanceNormalization(r, one, zero)  c = Reshape(n, s)
        m = Mul(c, k)  b = Add(m, k)""",
        groups=I64([0, 2, -1]),
        s=I64([2, 6, 5, 7]),
        one=np.ones(2, np.float32),
        zero=np.zeros(2, np.float32),
        k=(6, 1, 1),
    )
    result, report = assign(quantise(model, random_feed(model), tmp_path, form))
    assert len(report.transposes) == 2
    at = kinds(result).index("GroupNormalization")
    makers = {node.output[0]: node.op_type for node in result.graph.node}
    assert makers[result.graph.node[at].input[0]] == "DequantizeLinear"
    assert kinds(result)[at + 1] == "QuantizeLinear"
    assert "Reshape" not in kinds(result)


@pytest.mark.parametrize(("max_rank", "count"), [(None, 2), (7, 1)])
def test_transposes_merge_only_within_the_highest_rank(max_rank, count):
    model = parse(
        """g (float[2,3,5,7,6,32] x) => (float[3,2,35,3,2,32] y) {
            a = Transpose<perm=[1,0,3,2,4,5]>(x)  b = Reshape(a, s)
            y = Transpose<perm=[0,1,2,4,3,5]>(b) }""",
        s=I64([3, 2, 35, 2, 3, 32]),
    )
    assert len(assign(model, target="nchw", max_rank=max_rank)[1].transposes) == count


def test_a_target_sets_its_weights():
    model = between_convolutions("b = Gather<axis=1>(a, i)", i=I64([5, 3, 1, 0, 2, 4]))
    assert len(assign(model, target={"Conv": "NHWC"})[1].transposes) == 2
    timed = {"Conv": "NHWC", "weights": {"run_cost": 64}}
    assert len(assign(model, target=timed)[1].transposes) == 4
    with pytest.raises(ValueError, match="max_rank is 2; give a number from 3"):
        assign_layouts(model, max_rank=2)
    with pytest.raises(ValueError, match='"weights" may have operator_cost'):
        assign_layouts(model, {"weights": {"run": 1}})
