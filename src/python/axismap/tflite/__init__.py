"""Removes the transposes that slow a LiteRT model down. It needs pip install "axismap[tflite]"."""

import io
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .._front_end import check, child
from .._front_end.report import Transpose
from . import _file, _measure, _pass, _runtime
from ._report import Report

__all__ = ["Report", "Transpose", "assign_layouts"]


def assign_layouts(
    model: bytes | bytearray | memoryview,
    *,
    inputs: Mapping[str, str] | None = None,
    outputs: Mapping[str, str] | None = None,
    max_rank: int | None = None,
    measure: bool = False,
) -> tuple[bytes, Report]:
    """The contents of a new .tflite file, and a report. If nothing gains, they equal `model`.

    `inputs` and `outputs` change the layouts of those that they name, as in {"x": "NHWC"}. No new
    shape has more than `max_rank` dimensions: by default 6, or 4 in a quantised model. `measure`
    times the model and a few answers on this machine, and keeps the fastest; without it the result
    is always the same.

    Raises ValueError for a damaged file.
    """
    if not isinstance(model, bytes | bytearray | memoryview):
        raise TypeError(f"give a file's bytes, from Path.read_bytes(), not {type(model).__name__}")
    request = _pass.Request(inputs or {}, outputs or {}, max_rank)
    if not measure:
        file = io.BytesIO()
        report = _pass.run(model, request, file).report
        return file.getvalue(), report
    limits = child.Limits(check.BASE_GIGABYTES + 3 * len(model) / 1e9, check.SECONDS)
    try:
        feed = next(check.made_up_feeds(_runtime.inputs_of(_file.read(model)), limits))
    except check.Unchecked as error:
        raise ValueError(f"the model could not be timed: {error}") from None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.tflite")
        report = _measure.run(model, request, path, feed, limits).report
        return path.read_bytes(), report


Report.__module__ = __name__
