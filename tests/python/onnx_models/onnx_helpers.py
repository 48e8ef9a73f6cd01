"""Builds small ONNX models, and checks a result with ONNX's checker and ONNX Runtime alone."""

import numpy as np
import onnx
import onnxruntime
from axismap.onnx import assign_layouts
from onnx import helper, numpy_helper


def parse(text, opset=17, **constants):
    """A model from ONNX's text form. A constant is an array, or the shape of a random one."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1, "com.microsoft": 1]>\n'
    model = onnx.parser.parse_model(header + text)
    rng = np.random.default_rng(1)
    for name, value in constants.items():
        array = rng.standard_normal(value, np.float32) if isinstance(value, tuple) else value
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), name))
    for node in model.graph.node:
        node.name = f"to_{node.output[0]}"
    return model


def small_model(body="a = Conv(x, w)  y = Relu(a)", opset=17):
    text = f"g (float[n,3,5,7] x) => (float[n,128,5,7] y) {{ {body} }}"
    return parse(text, opset, w=(128, 3, 1, 1))


def random_feed(model, **sizes):
    rng = np.random.default_rng(0)
    return {
        value.name: rng.standard_normal(
            [d.dim_value or sizes[d.dim_param] for d in value.type.tensor_type.shape.dim]
        ).astype(helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type))
        for value in model.graph.input
    }


def run(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)


def assert_same_outputs(result, model, feed):
    for got, expected in zip(run(result, feed), run(model, feed), strict=True):
        scale = np.abs(np.nan_to_num(expected.astype(float), posinf=0, neginf=0)).max(initial=1)
        np.testing.assert_allclose(got, expected, rtol=0, atol=1e-4 * scale, strict=True)


def transposed_bytes(model, feed):
    """What the Transpose nodes move in a run, from their operands' real shapes."""
    varying = set(feed)
    for node in model.graph.node:
        is_computed = varying & set(node.input) or node.op_type == "Dropout"
        if is_computed and node.op_type not in ("Shape", "Size"):
            varying.update(filter(None, node.output))
    nodes = [n for n in model.graph.node if n.op_type == "Transpose" and n.input[0] in varying]
    probe = onnx.ModelProto.FromString(model.SerializeToString())
    probe.graph.ClearField("output")
    names = list(dict.fromkeys(node.output[0] for node in nodes))
    probe.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    values = dict(zip(names, run(probe, feed) if names else [], strict=True))
    total = 0
    for node in nodes:
        y = values[node.output[0]]
        order = next((a.ints for a in node.attribute), range(y.ndim)[::-1])
        moved = [d for d, extent in zip(order, y.shape, strict=True) if extent != 1]
        total += y.nbytes * (moved != sorted(moved))
    return total


def assign(model, *feeds, **options):
    """The result and the report, once it is valid, equal on each feed, and final."""
    before = model.SerializeToString()
    result, report = assign_layouts(model, **options)
    assert model.SerializeToString() == before
    onnx.checker.check_model(result, full_check=True)
    for feed in feeds or [random_feed(model)]:
        assert_same_outputs(result, model, feed)
    for ends in "input", "output":
        assert getattr(result.graph, ends) == getattr(model.graph, ends)
    again, second_report = assign_layouts(result, **options)
    assert again == result
    assert second_report.transposes == report.transposes
    return result, report


def kinds(model):
    return [node.op_type.split("_")[0] for node in model.graph.node]
