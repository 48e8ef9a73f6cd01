"""Conversions in PyTorch's own operators, which run on any device and under any transform."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from .._ambiguity import check_strides
from .._emit import Step
from .._layout import Layout, LayoutLike
from .._pattern import resolve
from .._plan import Plan
from ._planning import is_packed, plan_of, torch_type


def rearrange(x: torch.Tensor, pattern: str, sizes: Mapping[str, int]) -> torch.Tensor:
    move = resolve(pattern, x.shape, sizes)
    return _copy(x.reshape(move.extents).permute(move.order)).reshape(move.shape)


def convert(
    x: torch.Tensor, source: LayoutLike, target: LayoutLike, keywords: tuple[Any, ...]
) -> torch.Tensor:
    """The plan is never run, but it checks the arguments."""
    plan = plan_of(x, source, target, keywords)
    if is_packed(plan):
        raise TypeError("PyTorch's operators lack 4-bit types; use axismap.convert()")
    check_strides("x", plan.source.layout, x.shape, x.stride())
    spec, dtype = plan._spec.keywords(), torch_type(plan.target.dtype)
    zero_points = spec.get("zero_point", [])
    has_own_zero = len(set(zero_points)) == 1 and not dtype.is_floating_point
    pad = spec.get("pad", zero_points[0] if has_own_zero else 0)
    if dtype == x.dtype and not spec.keys() & {"mean", "std", "scale"}:
        return _run(x, plan.steps(), pad)

    # Lists of numbers follow an axis, so the arithmetic needs a layout where each axis is whole.
    reads = Layout(plan.source.layout)
    whole = _run(x, reads.steps_to(reads.axes, plan.extents), 0, must_copy=False)
    converted = _compute(whole, plan, reads.axes, dtype)
    return _run(converted, Layout(reads.axes).steps_to(plan.target.layout, plan.extents), pad)


def _copy(x: torch.Tensor) -> torch.Tensor:
    return x.clone(memory_format=torch.contiguous_format)


def _run(
    x: torch.Tensor, steps: Sequence[Step], pad: complex, *, must_copy: bool = True
) -> torch.Tensor:
    for step in steps:
        numbers = [int(argument) for argument in step.arguments]
        if step.kind == "reshape":
            x = x.reshape(numbers)
        elif step.kind == "slice":
            x = x[tuple(slice(kept) for kept in numbers)]
        elif step.kind == "transpose":
            x, must_copy = _copy(x.permute(numbers)), False
        elif step.kind == "flip":
            x, must_copy = x.flip(numbers), False
        else:
            for dimension, added in enumerate(numbers):
                if added > 0:
                    shape = (*x.shape[:dimension], added, *x.shape[dimension + 1 :])
                    x, must_copy = torch.cat([x, x.new_full(shape, pad)], dimension), False
    return _copy(x) if must_copy else x.contiguous()


def _compute(x: torch.Tensor, plan: Plan, axes: str, dtype: torch.dtype) -> torch.Tensor:
    """The three steps of arithmetic, and the cast. x has one dimension for each axis."""
    spec = plan._spec.keywords()
    if not spec.keys() & {"mean", "std", "scale"}:
        return _cast(x, dtype)
    along = [axis for axis in spec.get("along", "C").upper() if axis.isalpha()]

    normalises = bool(spec.keys() & {"mean", "std"})
    wide = {"f64", "i32", "u32", "i64", "u64"} if normalises else {"f64"}
    precision = torch.float64 if wide & {plan.source.dtype, plan.target.dtype} else torch.float32

    def spread(values: Any) -> torch.Tensor:
        numbers = torch.tensor(values, dtype=precision).to(x.device)
        if len(values) == 1:
            return numbers.reshape(())
        order = [*along, *(axis for axis in axes if axis not in along)]
        numbers = numbers.reshape([plan.extents[axis] if axis in along else 1 for axis in order])
        return numbers.permute([order.index(axis) for axis in axes])

    scale, zero_point = spread(spec.get("scale", [1])), spread(spec.get("zero_point", [0]))
    quantises = "scale" in spec and not dtype.is_floating_point
    y = x.to(precision)
    if "scale" in spec and not quantises:
        y = (y - zero_point) * scale
    if normalises and precision == torch.float64:
        y = (y - spread(spec.get("mean", [0]))) / spread(spec.get("std", [1]))
    elif normalises:
        reciprocal = 1 / np.array(spec.get("std", [1]), np.float32)
        y = (y - spread(spec.get("mean", [0]))) * spread(reciprocal.tolist())
    if quantises:
        y = (y / scale).round().nan_to_num(0) + zero_point
    return _cast(y, dtype)


def _cast(x: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Into an integer type, PyTorch truncates and wraps, where axismap rounds and saturates."""
    if dtype.is_floating_point or dtype == x.dtype:
        return x.to(dtype)
    limits = torch.iinfo(dtype)
    if not x.dtype.is_floating_point:
        own = torch.iinfo(x.dtype)
        return x.clamp(max(limits.min, own.min), min(limits.max, own.max)).to(dtype)
    x = x.to(torch.promote_types(x.dtype, torch.float32)).round().nan_to_num(0)
    # The largest integer may be no float, but the power of two after it is.
    is_above = x >= float(limits.max + 1)
    inside = x.clamp(min=float(limits.min)).masked_fill(is_above, 0).to(dtype)
    return inside.masked_fill(is_above, limits.max)
