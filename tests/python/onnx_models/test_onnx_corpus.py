"""The models of the onnx package's own tests: each is right, or refused for a stated reason.

By default every eighth runs. AXISMAP_ALL_ONNX_MODELS=1 runs them all.
"""

import os
import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
import onnx_ir as ir
import pytest
from axismap.onnx import assign_layouts
from axismap.onnx._inference import infer
from axismap.onnx._lift import lift
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator
from onnx_helpers import run

STEP = 1 if os.environ.get("AXISMAP_ALL_ONNX_MODELS") else 8
DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
REASONS = "export (it|the model) with opset 13"

pytestmark = pytest.mark.filterwarnings("ignore")


def from_files(model, folder):
    def read(pattern, values):
        paths = sorted(folder.glob(pattern), key=lambda path: int(path.stem.split("_")[-1]))
        are_tensors = all(value.type.HasField("tensor_type") for value in values)
        return [onnx.load_tensor(path) if are_tensors else None for path in paths]

    return read("input_*.pb", model.graph.input), read("output_*.pb", model.graph.output)


def all_cases():
    """Each one's name, model, inputs and outputs."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for case in collect_testcases(None):
            yield case.name, case.model, *case.data_sets[0]
    for path in sorted(DATA.glob("*/*/model.onnx")):
        if path.parts[-3] != "node":
            model = onnx.load(path)
            yield path.parent.name, model, *from_files(model, path.parent / "test_data_set_0")
    for path in sorted(DATA.glob("light/*.onnx")):
        model = onnx.load(path)
        shapes = [[d.dim_value for d in x.type.tensor_type.shape.dim] for x in fed_inputs(model)]
        inputs = [np.random.default_rng(0).random(shape, np.float32) for shape in shapes]
        yield path.stem, model, inputs, None


def fed_inputs(model):
    stored = {each.name for each in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in stored]


def arrays(values):
    return [ir.from_proto(x).numpy() if isinstance(x, onnx.TensorProto) else x for x in values]


@pytest.fixture(scope="module")
def cases():
    return [
        (name, model, arrays(inputs), outputs and arrays(outputs))
        for name, model, inputs, outputs in list(all_cases())[::STEP]
    ]


def evaluate(model, feed):
    try:
        return run(model, feed)
    except Exception:  # ONNX Runtime lacks some types and the newest opsets
        return ReferenceEvaluator(onnx.inliner.inline_local_functions(model)).run(None, feed)


def is_valid(model):
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def are_close(found, expected):
    return all(
        a.shape == b.shape and np.allclose(a.astype(float), b.astype(float), 1e-3, 1e-5, True)
        for a, b in zip(found, expected, strict=True)
    )


def test_each_model_is_right_or_refused(cases):
    faults, refused, changed = {}, [], 0
    for name, model, inputs, outputs in cases:
        try:
            result, _ = assign_layouts(model)
        except ValueError as error:
            refused.append(name)
            if not re.search(REASONS, str(error)) and is_valid(model):
                faults[name] = str(error)
            continue
        if result != model:
            changed += 1
            onnx.checker.check_model(result, full_check=True)
            feed = {x.name: np.asarray(a) for x, a in zip(fed_inputs(model), inputs, strict=True)}
            found = evaluate(result, feed)
            # Where a runtime differs from the stored outputs, it must do so for both models.
            if not (outputs and are_close(found, outputs)) and not are_close(
                found, evaluate(model, feed)
            ):
                faults[name] = "differs"
    print(f"{len(cases)} models, {changed} changed, refused: {refused}")
    assert faults == {}
    assert changed > len(cases) / 20 > len(refused)


def test_each_old_model_is_lifted_to_an_equal_one(cases):
    """The pass returns most of them unlifted, as they gain nothing."""
    faults, count = [], 0
    for name, proto, inputs, outputs in cases:
        model = ir.from_proto(proto)
        if model.opset_imports.get("", 13) >= 13 or not outputs:
            continue
        if not all(isinstance(x, np.ndarray) and x.dtype.kind in "biuf" for x in inputs + outputs):
            continue
        feed = {x.name: np.asarray(a) for x, a in zip(fed_inputs(proto), inputs, strict=True)}
        try:
            lift(model)
        except ValueError as error:
            faults += [name] * (not re.search(REASONS, str(error)))
            continue
        if all(node.domain == "" for node in model.graph):
            count += 1
            faults += [name] * (not are_close(evaluate(ir.to_proto(model), feed), outputs))
    print(f"{count} lifted")
    assert faults == []


def test_inferred_extents_and_folded_values_are_the_stored_ones(cases):
    """With every input a constant, which shows the most."""
    faults, extents, folded = [], 0, 0
    for name, proto, inputs, outputs in cases:
        opsets = {each.domain: each.version for each in proto.opset_import}
        are_arrays = outputs and all(isinstance(x, np.ndarray | np.generic) for x in inputs)
        if not (are_arrays and opsets.get("", 0) >= 13 and is_valid(proto)):
            continue
        model = ir.from_proto(proto)
        if any(v.dtype.numpy() != x.dtype for v, x in zip(model.graph.inputs, inputs, strict=True)):
            continue  # old versions of onnx store bfloat16 and the like as integers
        for value, x in zip(list(model.graph.inputs), inputs, strict=True):
            value.const_value = ir.tensor(np.asarray(x), name=value.name)
            model.graph.inputs.remove(value)
            model.graph.register_initializer(value)
        for value in model.graph.outputs:
            value.shape = None
        facts = infer(model, {})
        for value, y in zip(model.graph.outputs, outputs, strict=True):
            if (shape := facts.shapes.get(value)) is not None:
                known = [(a, b) for a, b in zip(shape, y.shape, strict=True) if isinstance(a, int)]
                extents += len(known)
                faults += [name] * any(a != b for a, b in known)
            if (numbers := facts.numbers(value)) is not None:
                folded += 1
                faults += [name] * (not are_close([numbers], [np.asarray(y)]))
    print(f"{extents} extents, {folded} folded values")
    assert faults == []
    assert extents > len(cases)
    assert folded > len(cases) / 20
