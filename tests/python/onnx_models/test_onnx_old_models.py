"""Old opsets and IR versions, and what earlier releases wrote."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from axismap.onnx import assign_layouts
from onnx_helpers import assert_same_outputs, assign, kinds, parse, random_feed, run


def after_a_convolution(body, opset, scales=(1, 1, 1, 1)):
    text = f"g (float[n,3,5,7] x) => (float[?,?,?,?] y) {{ a = Conv(x, w)  {body} }}"
    return parse(text, opset, w=(128, 3, 1, 1), s=np.float32(scales))


@pytest.mark.parametrize(
    ("opset", "body", "scales"),
    [
        (11, "y = Softmax(a)", ()),
        (9, "y = LogSoftmax<axis=2>(a)", ()),
        (11, "y = Hardmax<axis=3>(a)", ()),
        (12, "y = ReduceSum<axes=[1]>(a)", ()),
        (7, 'y = Upsample<mode="linear", scales=[1.0,1.0,2.0,3.0]>(a)', ()),
        (9, "y = Upsample(a, s)", (1, 1, 1.5, 2.5)),
        (10, 'y = Resize<mode="linear">(a, s)', (1, 1, 2, 3)),
        (10, "y = Resize(a, s)", (1, 1, 1.5, 2.5)),
        (10, "y = Resize(a, s)", (1, 1, 0.7, 0.6)),
        (10, "y = Clip<min=0.0>(a)", ()),
        (9, "y = Pad<pads=[0,0,1,2,0,0,3,4], value=2.0>(a)", ()),
    ],
)
def test_an_old_opset_is_lifted(opset, body, scales):
    model = after_a_convolution(body, opset, scales)
    model.graph.node[0].metadata_props.add(key="layer", value="first")
    result, report = assign(model, random_feed(model, n=2))
    assert (result.opset_import[0].version, report.lifted_from) == (13, opset)
    assert f"lifted from opset {opset} to 13" in str(report)
    assert any(node.metadata_props for node in result.graph.node)


@pytest.mark.parametrize("name", ["Softmax", "LogSoftmax"])
def test_a_lifted_softmax_over_all_axes_runs_channels_last(name):
    model = after_a_convolution(f"b = {name}(a)  y = GlobalMaxPool(b)", 11)
    _, report = assign(model, random_feed(model, n=2))
    assert [each.producer for each in report.transposes] == ["x"]


def test_what_cannot_be_lifted_is_refused():
    with pytest.raises(ValueError, match=r'"to_y" \(Resize\): .* opset 13 or later'):
        assign_layouts(after_a_convolution("y = Resize(a, s)", 10, (1, 1, 0.7, 2)))
    with pytest.raises(ValueError, match=r"cannot lift the model from opset 8: .*MeanVariance"):
        assign_layouts(after_a_convolution("y = MeanVarianceNormalization(a)", 8))
    scan = "y = Scan(, a) <num_scan_inputs=1, body = l (float[] p) => (float[] q) { q = Neg(p) }>"
    with pytest.raises(ValueError, match="opset 13 or later"):
        assign_layouts(after_a_convolution(scan, 8))
    clipped_halves = "b = Cast<to=10>(a)  c = Clip<min=0.0>(b)  y = Cast<to=1>(c)"
    with pytest.raises(ValueError, match="Clip"):
        assign_layouts(after_a_convolution(clipped_halves, 9))


def test_an_old_model_that_gains_nothing_is_not_lifted():
    model = after_a_convolution("y = Softmax(a)", 11)
    result, report = assign_layouts(model, "nchw")
    assert (result, report.lifted_from) == (model, None)


@pytest.mark.parametrize("opset", [8, 13])
def test_under_ir_version_3_an_initializer_is_a_constant_and_an_input(opset):
    model = parse(
        """g (float[2,3,5,7] x, float[3,3,1,1] w, float[3,5,7] k) => (float[2,3,1,1] y) {
            a = Conv(x, w)  b = Mul(a, k)  y = GlobalMaxPool(b) }""",
        opset,
        w=(3, 3, 1, 1),
        k=(3, 5, 7),
    )
    model.ir_version = 3
    result, report = assign_layouts(model, filter="OHWI")
    onnx.checker.check_model(result, full_check=True)
    assert_same_outputs(result, model, {"x": random_feed(model)["x"]})
    assert ([each.name for each in result.graph.input], len(report.transposes)) == (["x"], 1)


def test_a_model_that_1_1_0_wrote():
    """It was given filter="OHWI" and inputs={"x": "NHWC"}."""
    written = onnx.load(Path(__file__).with_name("written_by_1.1.0.onnx"))
    original = parse(
        """g (float[n,3,5,7] x) => (float[n,2,4,6] y) {
            a = Conv(x, w)  b = Relu(a)  y = MaxPool<kernel_shape=[2,1]>(b) }""",
        w=(2, 3, 1, 2),
    )
    assert assign_layouts(written, filter="OHWI", inputs={"x": "NHWC"})[0] == written
    plain, _ = assign_layouts(written, "nchw", inputs={"x": "NCHW"})
    assert (kinds(plain), list(plain.functions)) == (kinds(original), [])
    feed = random_feed(original, n=2)
    np.testing.assert_array_equal(run(plain, feed), run(original, feed))
