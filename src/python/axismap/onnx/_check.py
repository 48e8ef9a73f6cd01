"""ONNX Runtime's side of --check."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir

from .._front_end.check import Feed, Input
from . import _files
from ._inference import input_sizes, size_names
from ._nodes import RANDOM, all_nodes, kind


def inputs_of(graph: ir.Graph, sizes: Mapping[str, int]) -> list[Input]:
    """The inputs that have no default value."""
    sizes = input_sizes(graph, sizes)

    def describe(value: ir.Value) -> Input:
        if not isinstance(value.type, ir.TensorType):
            return Input(f"{value.name}", np.dtype(object), None)
        chosen = {d: sizes[name] for d, name in size_names(value).items()}
        shape: Any = tuple(chosen.get(d, n) for d, n in enumerate(value.shape or ()))
        dtype = value.type.dtype.numpy()
        return Input(f"{value.name}", dtype, None if value.shape is None else shape)

    return [describe(value) for value in graph.inputs if not value.is_initializer()]


def runnable(path: Path, scratch: Path) -> Path:
    """The model itself or, if need be, a copy in `scratch`.

    In the copy every random operator has a seed, so both models draw the same numbers. Its data
    is no symbolic link, which some versions of ONNX Runtime refuse.
    """
    _, model = _files.load(path)
    unseeded = [n for n in all_nodes(model) if kind(n) in RANDOM and "seed" not in n.attributes]
    if model.opset_imports.get("", 0) < 12:  # Dropout has no seed yet, and drops nothing
        unseeded = [node for node in unseeded if node.op_type != "Dropout"]
    for node in unseeded:
        seed = 1 if node.op_type == "Dropout" else 1.0
        node.attributes.add(ir.convenience.convert_attribute("seed", seed))
    data_files = _files.data_files(model)
    if not unseeded and all(each.parent == path.parent.resolve() for each in data_files):
        return path
    copy = Path(tempfile.mkdtemp(dir=scratch), path.name)
    _files.save(model, copy, copy.parent / "copy", external=bool(data_files))
    return copy


def run(path: Path, feed: Feed) -> dict[str, Any]:
    import onnxruntime  # only the child process needs it

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = False  # the arena reserves more than the model needs
    # Fusions would round the two models differently.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))
