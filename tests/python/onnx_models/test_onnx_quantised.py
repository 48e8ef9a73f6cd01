"""Models as ONNX Runtime's quantiser writes them."""

import numpy as np
import onnx
import pytest
from onnx_helpers import assign, kinds, parse, random_feed
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

FORMATS = {
    "QDQ": {"per_channel": True},
    "16-bit QDQ": {
        "activation_type": QuantType.QUInt16,
        "extra_options": {"UseQDQContribOps": True},
    },
    "operators": {"quant_format": QuantFormat.QOperator, "activation_type": QuantType.QUInt8},
}


def quantise(model, feed, folder, form):
    class Samples(quantization.CalibrationDataReader):
        def __init__(self):
            self.feeds = iter([feed])

        def get_next(self):
            return next(self.feeds, None)

    onnx.save(model, folder / "float.onnx")
    quantization.quantize_static(
        folder / "float.onnx", folder / "q.onnx", Samples(), **FORMATS[form]
    )
    return onnx.load(folder / "q.onnx")


@pytest.mark.parametrize("form", FORMATS)
def test_only_the_input_is_transposed(tmp_path, form):
    model = parse(
        """g (float[n,3,h,7] x) => (float[n,11] y) {
            a = Conv(x, w)  b = LeakyRelu(a)  c = Add(a, b)  p = GlobalAveragePool(c)
            q = Conv(p, v)  r = Sigmoid(q)  d = Mul(c, r)  e = Concat<axis=1>(d, a)
            f = Softmax<axis=1>(e)  k = AveragePool<kernel_shape=[2,3]>(f)
            l = GlobalAveragePool(k)  m = Flatten(l)  y = Gemm(m, u, t) }""",
        w=(5, 3, 1, 1),
        v=(5, 5, 1, 1),
        u=(10, 11),
        t=(11,),
    )
    feeds = random_feed(model, n=2, h=13), random_feed(model, n=3, h=2)
    model = quantise(model, feeds[0], tmp_path, form)
    result, report = assign(model, *feeds, sizes={"n": 2, "h": 13})
    assert sorted(kinds(result)) == sorted(["Transpose", *kinds(model)])
    assert (report.calls, report.skipped) == (5, {})
    assert report.bytes == feeds[0]["x"].size * (2 if "16" in form else 1)
    plain, _ = assign(result, *feeds, target="nchw")
    assert kinds(plain) == kinds(model)


def test_no_reshape_comes_between_a_convolution_and_its_dequantisation(tmp_path):
    """The input has one channel, and the middle is a TensorFlow model's."""
    model = parse(
        """g (float[n,1,5,7] x) => (float[n,1,1,3] y) {
            a = Conv(x, w)  b = Transpose<perm=[0,2,3,1]>(a)  c = Sigmoid(b)
            d = Transpose<perm=[0,3,1,2]>(c)  e = Conv(d, v)  y = Transpose<perm=[0,2,3,1]>(e) }""",
        w=(2, 1, 5, 7),
        v=(3, 2, 1, 1),
    )
    feed = random_feed(model, n=2)
    result, _ = assign(quantise(model, feed, tmp_path, "QDQ"), feed)
    producers = {name: node.op_type for node in result.graph.node for name in node.output}
    calls = [node for node in result.graph.node if node.domain]
    assert [producers[node.input[0]] for node in calls] == ["DequantizeLinear"] * 2
    assert kinds(result).count("Reshape") == 1


@pytest.mark.parametrize(
    "body",
    [
        "q = QuantizeLinear(x, s, z)  d = DequantizeLinear(q, s, z)  y = Conv(d, w)",
        "d = DequantizeLinear(k, s, z)  a = Conv(x, w)  b = Mul(a, d)  y = Conv(b, v)",
        """a = Conv(x, w)  b = Reshape(a, split)  t = Transpose<perm=[0,2,1,3,4]>(b)
           c = Reshape(t, whole)  q = QuantizeLinear(c, s, z)  d = DequantizeLinear(q, s, z)
           y = Conv(d, v)""",
    ],
)
def test_no_reshape_is_added_on_4_bits(body):
    model = parse(
        f"g (float[2,1,5,7] x) => (float[2,6,5,7] y) {{ {body} }}",
        21,
        w=(6, 1, 1, 1),
        v=(6, 6, 1, 1),
        s=np.float32(0.25),
        split=np.array([2, 2, 3, 5, 7]),
        whole=np.array([2, 6, 5, 7]),
    )
    for name, shape, numbers in ("z", [], [1]), ("k", [6, 1, 1], range(6)):
        tensor = onnx.helper.make_tensor(name, onnx.TensorProto.INT4, shape, list(numbers))
        model.graph.initializer.append(tensor)
    assign(model)
