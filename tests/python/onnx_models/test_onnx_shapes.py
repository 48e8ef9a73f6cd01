"""Models whose shapes are hard to know, or that only look like the usual ones."""

import numpy as np
import pytest
from axismap.onnx import assign_layouts
from onnx_helpers import assert_same_outputs, assign, kinds, parse, random_feed, run


def test_a_resize_whose_extent_depends_on_the_rounding():
    model = parse(
        """g (float[2,3,10,10] x) => (float[2,?,3] y, int64[4] z) {
            a = Conv(x, w)  b = Resize(a, , scales)  z = Shape(b)  c = Reshape(b, s)
            y = Transpose<perm=[0,2,1]>(c) }""",
        w=(3, 3, 1, 1),
        scales=np.float32([1, 1, 0.7, 0.9]),
        s=np.array([2, 3, -1]),
    )
    assert len(assign(model)[1].transposes) == 1


def test_a_resize_that_is_channels_last_already_stays():
    model = parse(
        """g (float[n,h,7,3] x) => (float[n,?,14,3] y) {
            t = Transpose<perm=[0,3,1,2]>(x)  a = Conv(t, w)  u = Transpose<perm=[0,2,3,1]>(a)
            y = Resize<mode="linear">(u, , scales) }""",
        w=(3, 3, 1, 1),
        scales=np.float32([1, 2, 2, 1]),
    )
    assert kinds(assign(model, random_feed(model, n=2, h=5))[0]) == ["Conv", "Resize"]


@pytest.mark.parametrize(("channels", "calls"), [("6", 2), ("c", 1)])
def test_a_group_norm_with_a_scale_for_each_group(channels, calls):
    model = parse(
        f"""g (float[2,{channels},5,7] x) => (float[2,6,5,7] y) {{
            a = GroupNormalization<num_groups=2>(x, scale, bias)  y = Conv(a, w) }}""",
        18,
        w=(6, 6, 1, 1),
        scale=(2,),
        bias=(2,),
    )
    result, report = assign_layouts(model)
    assert_same_outputs(result, model, random_feed(model, c=6))
    assert report.calls == calls


@pytest.mark.parametrize("rank", [6, 9])
def test_a_reshape_to_an_unknown_shape_weighs_what_its_operand_does(rank):
    model = parse(
        f"""g (float[2,3,4,4] x, int64[{rank}] s) => (float[{",".join("?" * rank)}] y) {{
            a = Conv(x, w)  b = Reshape(a, s)  y = Transpose(b) }}""",
        w=(3, 3, 1, 1),
    )
    x = np.arange(96, dtype=np.float32).reshape(2, 3, 4, 4)
    _, report = assign(model, {"x": x, "s": np.array([2, 3, 2, 2, 2, 2, 1, 1, 1][:rank])})
    assert [each.bytes for each in report.transposes] == [x.nbytes] * 3


@pytest.mark.parametrize(
    "middle",
    [
        """If(yes) <then_branch = t () => (float[] p) { p = Neg(a) },
                    else_branch = f () => (float[] q) { q = Abs(a) }>""",
        """Loop(two, , a) <body = l (int64 i, bool c, float[] p) => (bool d, float[] q) {
            d = Identity(c)  r = Softmax(a)  q = Add(p, r) }>""",
        "Scan(a) <num_scan_inputs = 1, body = l (float[] p) => (float[] q) { q = Softmax(p) }>",
    ],
)
def test_an_operator_after_a_subgraph_is_pinned(middle):
    model = parse(
        f"""g (float[2,3,5,7] x) => (float[2,3,1,1] y) {{
            a = Conv(x, w)  b = {middle}  m = MaxPool<kernel_shape=[2,2]>(b)
            y = GlobalMaxPool(m) }}""",
        w=(3, 3, 1, 1),
        yes=np.array(True),
        two=np.array(2),
    )
    _, report = assign(model)
    assert (report.calls, report.skipped) == (3, {})
    assert [each.consumer for each in report.transposes] == ["to_a", "to_b", "to_m"]
    assert None not in [each.bytes for each in report.transposes]


def test_the_report_names_an_operator_that_could_not_be_pinned():
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,3,1,1] y) {
            a = Conv(x, w)  b = com.microsoft.Trilu(a)  y = GlobalMaxPool(b) }""",
        w=(3, 3, 1, 1),
    )
    _, report = assign(model)
    assert report.skipped == {"to_y": "its type or rank is unknown"}
    assert "skipped  to_y: its type or rank is unknown" in str(report)
    assert assign(model, target={"Conv": "NWC"})[1].skipped == {
        "to_a": "no listed layout serves rank 4"
    }


def test_the_report_names_an_operator_inside_a_subgraph():
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,3,5,7] y) {
            y = If(yes) <then_branch = t () => (float[2,3,5,7] p) { p = Conv(x, w) },
                         else_branch = f () => (float[2,3,5,7] q) { q = Neg(x) }> }""",
        w=(3, 3, 1, 1),
        yes=np.array(True),
    )
    assert assign(model)[1].skipped == {"p": "it is inside a subgraph"}


@pytest.mark.parametrize(
    "middle",
    [
        "p = Slice(a, back, end, two)  q = Slice(a, zero, back, two)  b = Concat<axis=2>(p, q)",
        """h = Gather(s, two)  k = Mod(back, h)
           p = Slice(a, k, h, two)  q = Slice(a, zero, k, two)  b = Concat<axis=2>(p, q)""",
        "b = Slice(a, last, first, two, last)",
    ],
    ids=["roll", "roll by a remainder", "flip"],
)
def test_a_roll_or_flip_keeps_a_symbolic_extent(middle):
    numbers = {"first": -(2**63), "back": -3, "last": -1, "end": 2**63 - 1}
    numbers |= {"zero": 0, "two": 2, "three": 3}
    model = parse(
        f"""g (float[n,3,h,w] x) => (float[n,3,h,w] y, float[n,?,3] z) {{
            a = Conv(x, w)  s = Shape(a)  {middle}  y = Add(b, x)
            e = Gather(s, two)  f = Gather(s, last)  l = Mul(e, f)  m = Gather(s, zero)
            t = Concat<axis=0>(m, three, l)  c = Reshape(b, t)
            z = Transpose<perm=[0,2,1]>(c) }}""",
        w=(3, 3, 1, 1),
        **{name: np.array([number]) for name, number in numbers.items()},
    )
    feeds = random_feed(model, n=2, h=5, w=7), random_feed(model, n=3, h=2, w=11)
    _, report = assign(model, *feeds, sizes={"n": 2, "h": 5, "w": 7})
    assert [each.bytes for each in report.transposes] == [840, 840]


def test_a_short_time_fourier_transform_as_pytorch_writes_it():
    model = parse(
        """g (float[2,32] x) => (float[2,3,?,2] y) {
            a = com.microsoft.Trilu(x)  b = STFT(a, step, , length)  y = Conv(b, w) }""",
        w=(3, 7, 1, 1),
        step=np.array(4),
        length=np.array(8),
    )
    expected = run(model, random_feed(model))
    model.graph.value_info.add().CopyFrom(model.graph.input[0])
    model.graph.value_info[0].name = "a"
    result, report = assign_layouts(model)
    result.graph.ClearField("value_info")
    np.testing.assert_allclose(run(result, random_feed(model)), expected, atol=1e-4)
    assert report.calls == 1


def test_a_squeeze_without_axes_has_no_rank_to_rely_on():
    model = parse(
        """g (float[n,3,5,7] x) => (int64[?] y) <float[n,2,5,7] s, float[n,2,5,7] r> {
            a = Conv(x, w)  s = Squeeze(a)  r = Relu(s)
            t = Transpose(r)  u = Relu(t)  v = Transpose(u)  y = Shape(v) }""",
        w=(2, 3, 1, 1),
    )
    result, _ = assign(model, random_feed(model, n=2))
    assert run(result, random_feed(model, n=1))[0].tolist() == [2, 5, 7]
