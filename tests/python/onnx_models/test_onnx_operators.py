"""ONNX's own operator tests, each placed between transposes."""

import re
import warnings

import numpy as np
import onnx
import onnx.inliner
import pytest
from axismap.onnx import assign_layouts
from axismap.onnx._nodes import ELEMENTWISE
from axismap.onnx._operators import _RULES
from axismap.onnx._target import SPATIAL
from onnx import helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator

HAS_SMALL_TYPES = helper.tensor_dtype_to_np_dtype(onnx.TensorProto.INT4).name == "int4"


def has_rule(name):
    return name in ELEMENTWISE or name in _RULES or name in SPATIAL or name.startswith("Reduce")


def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        collected = collect_testcases(None)
    for case in collected:
        if len(case.model.graph.node) == 1 and has_rule(case.model.graph.node[0].op_type):
            inputs, outputs = (
                [numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x for x in side]
                for side in case.data_sets[0]
            )
            are_arrays = all(isinstance(x, np.ndarray | np.generic) for x in inputs + outputs)
            # Before 1.19, onnx has no NumPy types for bfloat16 and the smaller floats and integers.
            is_typed = HAS_SMALL_TYPES or not re.search(
                r"bfloat16|float[48]|int4|e[245]m[123]", case.name.lower()
            )
            if (
                are_arrays
                and is_typed
                and max(x.ndim for x in inputs + outputs) >= 2
                and "training" not in case.name
            ):
                yield case, inputs, outputs


def rotation(rank):
    """Channels last, which from rank 4 is not its own inverse."""
    return [0, *range(2, rank), 1] if rank > 2 else [1, 0]


def between_transposes(case, inputs, outputs):
    """The model, and its feed. Operands of the first one's rank come and go rotated."""
    (node,) = case.model.graph.node
    rank = inputs[0].ndim
    before, after, ends, constants, feed = [], [], ([], []), [], {}
    for value, x in zip(case.model.graph.input, inputs, strict=True):
        is_filter = node.op_type in SPATIAL and value.name not in np.take(
            node.input, SPATIAL[node.op_type][0], mode="clip"
        )
        if x.ndim == rank >= 2 and not is_filter:
            back = np.argsort(rotation(rank)).tolist()
            before.append(
                helper.make_node("Transpose", [f"{value.name}'"], [value.name], perm=back)
            )
            feed[f"{value.name}'"] = x = x.transpose(rotation(rank))
            dtype = value.type.tensor_type.elem_type
            ends[0].append(helper.make_tensor_value_info(f"{value.name}'", dtype, x.shape))
        else:
            constants.append(numpy_helper.from_array(np.asarray(x), value.name))
    for value, y in zip(case.model.graph.output, outputs, strict=True):
        name, order = value.name, rotation(y.ndim) if y.ndim >= 2 else list(range(y.ndim))
        if y.ndim >= 2:
            name += "'"
            after.append(helper.make_node("Transpose", [value.name], [name], perm=order))
        dtype = value.type.tensor_type.elem_type
        ends[1].append(helper.make_tensor_value_info(name, dtype, y.transpose(order).shape))
    graph = helper.make_graph([*before, node, *after], case.name, *ends, constants)
    opset = helper.make_opsetid("", max(case.model.opset_import[0].version, 13))
    return helper.make_model(graph, opset_imports=[opset]), feed


@pytest.fixture(scope="module")
def outcomes():
    """For each case: its operator, and the bytes left. The results are compared on the way."""
    found = []
    for case, inputs, outputs in cases():
        model, feed = between_transposes(case, inputs, outputs)
        try:
            onnx.checker.check_model(model, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
            continue  # an old form of the operator, or a type that Transpose lacks
        result, report = assign_layouts(model)
        onnx.checker.check_model(result, full_check=True)
        if result != model:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                got = ReferenceEvaluator(onnx.inliner.inline_local_functions(result)).run(
                    None, feed
                )
            for y, expected in zip(got, outputs, strict=True):
                expected = (
                    expected.transpose(rotation(expected.ndim)) if expected.ndim > 1 else expected
                )
                assert y.shape == expected.shape, case.name
                if expected.dtype.kind in "OU":
                    np.testing.assert_array_equal(y, expected, case.name)
                else:
                    y, expected = np.asarray(y).astype(float), expected.astype(float)
                    np.testing.assert_allclose(y, expected, 1e-3, 1e-5, err_msg=case.name)
        same_rank = all(y.ndim == inputs[0].ndim and y.size > 0 for y in outputs)
        found.append(
            (case.name, case.model.graph.node[0].op_type, report, same_rank and inputs[0].ndim)
        )
    return found


def test_transposes_cancel_across_each_operator_that_can_run_in_any_order(outcomes):
    bound = {"Gemm", "LayerNormalization", "RMSNormalization", "ScatterND", "Transpose", "Trilu"}
    left = [
        name
        for name, operator, report, rank in outcomes
        if rank
        and report.bytes > 0
        and operator not in bound
        and "MatMul" not in operator
        and (rank > 2 or operator not in SPATIAL)
    ]
    assert left == [], left
    assert len(outcomes) > 600
    assert (
        len({operator for _, operator, report, _ in outcomes if report.bytes < report.bytes_before})
        > 100
    )


def test_no_operator_gains_a_transpose_unless_it_is_pinned(outcomes):
    for name, operator, report, _ in outcomes:
        assert report.bytes <= report.bytes_before or operator in SPATIAL, name
