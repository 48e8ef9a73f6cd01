"""Which layout an input or output has, when the caller names only the new one."""

import numpy as np
import pytest
from axismap.onnx import assign_layouts
from onnx_helpers import parse, random_feed, run

CONSTANTS = {
    "w": (2, 1, 1, 1),
    "s": np.array([-1, 1, 5, 7]),
    "last": np.array([3]),
    "one": np.array([1]),
    "twice": np.float32([1, 2, 2, 1]),
}


def from_tensorflow(shape, body):
    return parse(f"g (float[{shape}] x) => (float[?,2,?,?] y) {{ {body} }}", **CONSTANTS)


@pytest.mark.parametrize(
    ("shape", "body"),
    [
        ("n,5,7,1", "a = Reshape(x, s)"),
        ("1,5,7,1", "a = Reshape(x, s)"),
        ("n,5,7,1", "b = Squeeze(x, last)  a = Unsqueeze(b, one)"),
        ("1,5,7,3", "p, q, r = Split<axis=3>(x)  a = Reshape(q, s)"),
        ("n,5,7,3", "b = ReduceSum(x, last)  a = Reshape(b, s)"),
        ("n,5,7,1", "b = Resize(x, , twice)  a = Transpose<perm=[0,3,1,2]>(b)"),
    ],
)
@pytest.mark.parametrize("earlier", ["nchw", "nhwc"])
def test_an_input_that_is_channels_last_already(shape, body, earlier):
    model = from_tensorflow(shape, f"{body}  y = Conv(a, w)")
    x = random_feed(model, n=2)["x"]
    (expected,) = run(model, {"x": x})
    model, _ = assign_layouts(model, earlier)
    for layout, given in ("NHWC", x), ("NCHW", x.transpose(0, 3, 1, 2)):
        result, _ = assign_layouts(model, inputs={"x": layout})
        np.testing.assert_allclose(run(result, {"x": given})[0], expected, atol=1e-5, strict=True)


@pytest.mark.parametrize(
    ("shape", "body"),
    [
        ("3,7,5,2", "a = Reshape(x, s)  y = Conv(a, w)"),
        ("3,2,5,7", "y = Relu(x)"),
        ("3,1,5,5", "t = Transpose<perm=[0,1,3,2]>(x)  a=Conv(x, w)  b=Conv(t, w)  y = Add(a, b)"),
    ],
    ids=["mixed by a reshape", "no convolution", "two that disagree"],
)
def test_a_layout_that_the_model_does_not_show_must_be_stated(shape, body):
    model = from_tensorflow(shape, body)
    with pytest.raises(ValueError, match=r"x=NCHW->NHWC.*x=NHWC->NHWC"):
        assign_layouts(model, inputs={"x": "NHWC"})
    feed = random_feed(model)
    result, _ = assign_layouts(model, inputs={"x": "NHWC->NHWC"})
    np.testing.assert_allclose(run(result, feed), run(model, feed), atol=1e-5)


def test_a_recorded_layout_is_not_contradicted():
    model = parse("g (float[2,16,5,7] x) => (float[] y) { y = Conv(x, w) }", w=(2, 16, 1, 1))
    last, _ = assign_layouts(model, inputs={"x": "NHWC"})
    with pytest.raises(ValueError, match="is recorded as NHWC"):
        assign_layouts(last, inputs={"x": "NCHW->NWHC"})
    blocked, _ = assign_layouts(model, inputs={"x": "NCHW2c"})
    with pytest.raises(ValueError, match="is NCHW2c already"):
        assign_layouts(blocked, inputs={"x": "NHWC"})
    assert assign_layouts(blocked, inputs={"x": "NCHW2c"})[0] == blocked


def test_denotations_move_with_their_dimensions():
    model = from_tensorflow("n,1,5,7", "y = Conv(x, w)")
    for end in model.graph.input[0], model.graph.output[0]:
        for dimension, letter in zip(end.type.tensor_type.shape.dim, "NCHW", strict=True):
            dimension.denotation = letter
    result, _ = assign_layouts(model, inputs={"x": "NHWC"}, outputs={"y": "NWCH"})
    for end, layout in (result.graph.input[0], "NHWC"), (result.graph.output[0], "NWCH"):
        assert "".join(each.denotation for each in end.type.tensor_type.shape.dim) == layout
