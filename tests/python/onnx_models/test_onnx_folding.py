"""What the pass works out before a run must be what a runtime gives."""

import itertools

import numpy as np
import onnx_ir as ir
import pytest
from axismap.onnx._inference import infer
from onnx_helpers import assign, parse, random_feed, run

F32, I64 = np.float32, np.array


@pytest.mark.parametrize(
    ("body", "target"),
    [
        ("k = MaxPool<kernel_shape=[1,1]>(c)", "nhwc"),
        ("k = Neg(c)", {"Neg": "NHWC", "Conv": "NHWC"}),
        ("k = Concat<axis=0>(c, c)", {"Concat": "NWHC"}),
        ("k = LpNormalization<p=1, axis=1>(c)", "nhwc"),
        ("k = Dropout<seed=3>(c, half, yes)", "nhwc"),
        ("k = Dropout<seed=3>(a, half, yes)", "nhwc"),
        ("i = Cast<to=7>(c)  j = Div(i, two)  k = Cast<to=1>(j)", "nhwc"),
        ("i = Cast<to=7>(c)  j = Mod<fmod=1>(i, two)  k = Cast<to=1>(j)", "nhwc"),
    ],
)
def test_an_operator_on_a_small_constant(body, target):
    model = parse(
        f"""g (float[2,2,3,1] x) => (float[2,2,3,1] y, float[?,2,3,1] k) {{
            a = Conv(x, w)  {body}  b = Add(a, k)  y = Conv(b, w) }}""",
        w=(2, 2, 1, 1),
        c=F32([1, -2, -3, 4, -5, 7]).reshape(1, 2, 3, 1),
        half=F32(0.5),
        yes=np.array(True),
        two=I64(2),
    )
    assign(model, target=target)


def assert_extents_are_right(model, **sizes):
    """Returns how many of the outputs' extents are known as numbers."""
    loaded = ir.from_proto(model)
    facts, known = infer(loaded, sizes), 0
    for value, y in zip(loaded.graph.outputs, run(model, random_feed(model, **sizes)), strict=True):
        for extent, real in zip(facts.shapes.get(value, y.shape), y.shape, strict=True):
            assert extent == real or not isinstance(extent, int), value.producer()
            known += isinstance(extent, int)
    return known


@pytest.mark.parametrize("operator", ["ConvTranspose", "MaxPool", "AveragePool", "LpPool"])
@pytest.mark.parametrize("padding", ['auto_pad="SAME_UPPER"', 'auto_pad="VALID"', "pads=[1,1]"])
def test_the_extent_of_every_window(operator, padding):
    nodes = []
    for kernel, stride, dilation, odd in itertools.product([2, 3], [2, 3], [1, 2], [0, 1]):
        if kernel < stride and operator == "MaxPool" and "SAME" in padding:
            continue  # ONNX Runtime refuses its negative padding
        common = f"kernel_shape=[{kernel}], strides=[{stride}], dilations=[{dilation}], {padding}"
        if operator == "ConvTranspose":
            nodes.append(f"{operator}<{common}, output_padding=[{odd}]>(x, w{kernel})")
        else:
            nodes.append(f"{operator}<{common}, ceil_mode={odd}>(x)")
    outputs = ", ".join(f"float[] y{i}" for i in range(len(nodes)))
    body = "  ".join(f"y{i} = {node}" for i, node in enumerate(nodes))
    for width in 5, 6, 7:
        text = f"g (float[1,1,{width}] x) => ({outputs}) {{ {body} }}"
        known = assert_extents_are_right(parse(text, 19, w2=(1, 1, 2), w3=(1, 1, 3)))
        assert known > 2 * len(nodes)


@pytest.mark.parametrize(
    "body",
    [
        'b = ConvTranspose<strides=[2,2], auto_pad="SAME_UPPER", output_padding=[1,1]>(a, v)',
        'b = MaxPool<kernel_shape=[2,2], dilations=[2,2], auto_pad="SAME_UPPER">(a)',
        "b = Slice(a, back, end, two, back)",
        """b = If(yes) <else_branch = f () => (float[] q) { q = Slice(a, back, end, two, back) },
              then_branch = t () => (float[] p) { p = Slice(a, back, end, two, back) }>""",
        """s = Shape<end=1>(a)  f = Cast<to=1>(s)  g = Concat<axis=0>(f, fraction)  h = Ceil(g)
           e = Cast<to=7>(h)  b = Slice(a, zeros, e, axes)""",
        """s = Shape<end=1>(a)  f = Cast<to=1>(s)  g = Concat<axis=0>(f, fraction)
           e = Cast<to=7>(g)  b = Slice(a, zeros, e, axes)""",
        """s = Shape<end=1>(a)  d = Sub(s, three)  q = Equal(d, back)  e = Where(q, two, three)
           z = Sub(e, e)  b = Slice(a, z, e, two)""",
    ],
)
def test_a_shape_is_what_the_runtime_gives(body):
    numbers = {"back": -1, "end": 2**63 - 1, "two": 2, "three": 3}
    model = parse(
        f"""g (float[n,3,4,4] x) => (float[?,3,?,?] y, int64[4] shape) {{
            a = Conv(x, w)  {body}  y = Conv(b, w)  shape = Shape(y) }}""",
        w=(3, 3, 1, 1),
        v=(3, 3, 3, 3),
        yes=np.array(True),
        fraction=F32([2.5]),
        zeros=I64([0, 0]),
        axes=I64([0, 2]),
        **{name: I64([number]) for name, number in numbers.items()},
    )
    assert_extents_are_right(model, n=2)
    assign(model, random_feed(model, n=2), random_feed(model, n=5))


@pytest.mark.parametrize(
    "body", ["y = Squeeze(x, none)", "y = Range(tenth, end, tenth)", "y = Pad(x, none, , none)"]
)
def test_an_extent_that_onnx_infers_otherwise(body):
    constants = {"none": np.zeros(0, np.int64), "tenth": F32(0.1), "end": F32(1.1)}
    model = parse(f"g (float[2,1,5] x) => (float[] y) {{ {body} }}", 18, **constants)
    assert_extents_are_right(model)


@pytest.mark.parametrize("batch", ["n", "2"])
def test_a_stale_annotation_of_an_unknown_operator(batch):
    model = parse(
        f"""g (float[{batch},3,5,7] x) => (float[?,3,5,7] y, int64[4] s)
            <float[1,3,5,7] a, float[1,3,5,7] b> {{
            a = Conv(x, w)  b = com.microsoft.Trilu(a)  y = Conv(b, w)  s = Shape(y) }}""",
        w=(3, 3, 1, 1),
    )
    loaded = ir.from_proto(model)
    assert infer(loaded, {}).shapes[loaded.graph.outputs[0]][0] != 1
