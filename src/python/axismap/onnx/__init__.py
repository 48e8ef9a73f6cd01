"""Gives an ONNX model the layouts of a target. It needs the extra: pip install "axismap[onnx]"."""

import copy
from collections.abc import Mapping
from typing import TypeVar

import onnx
import onnx_ir as ir

from .._front_end.report import Transpose
from . import _files, _pass
from ._report import Report
from ._target import Target, TargetLike

__all__ = ["Report", "Transpose", "assign_layouts"]

Model = TypeVar("Model", onnx.ModelProto, ir.Model)


def assign_layouts(
    model: Model,
    target: TargetLike = "nhwc",
    *,
    filter: str | None = None,
    inputs: Mapping[str, str] | None = None,
    outputs: Mapping[str, str] | None = None,
    sizes: Mapping[str, int] | None = None,
    max_rank: int | None = None,
) -> tuple[Model, Report]:
    """A new model in the target's layouts, and a report. `model` does not change.

    `target` is "nhwc", "nchw", a JSON file, or what such a file holds. `filter` is the layout of
    convolutions' filters, such as "OHWI". `inputs` and `outputs` change the layouts of those that
    they name. `sizes` weighs symbolic dimensions; the result stays valid at every size. No new
    shape has a rank above `max_rank`, by default 6, unless the model or the target needs that.

    Raises ValueError for a bad model, and names the node.
    """
    if not isinstance(model, onnx.ModelProto | ir.Model):
        raise TypeError(
            f"give a model from onnx.load() or onnx_ir.load(), not {type(model).__name__}"
        )
    result = model.clone() if isinstance(model, ir.Model) else _files.from_proto(model)
    outcome = _pass.run(
        result, Target.read(target, filter, max_rank), inputs or {}, outputs or {}, sizes or {}
    )
    if isinstance(model, onnx.ModelProto):
        proto = _files.to_proto(result) if outcome.changed else copy.deepcopy(model)
        return proto, outcome.report
    return result if outcome.changed else model.clone(), outcome.report


Report.__module__ = __name__
