"""Plans and element types for PyTorch's tensors."""

import contextlib
from typing import Any

import torch

from .. import _core, _dtype
from .._layout import LayoutLike
from .._plan import Plan, _recent_plan


def _types_by_name() -> dict[str, torch.dtype]:
    found = {}
    for dtype in vars(torch).values():
        # Those narrower than a byte have other packings than axismap's.
        if isinstance(dtype, torch.dtype) and not str(dtype).endswith(("int4", "_x2")):
            with contextlib.suppress(TypeError, ValueError):
                found[_dtype.name_of(dtype)] = dtype
    return found


_TYPES = _types_by_name()
_KNOWN = frozenset(_TYPES.values())


def torch_type(name: str) -> torch.dtype:
    """For one of the library's short names."""
    if name not in _TYPES:
        raise TypeError(f"PyTorch lacks {name}; use axismap.convert()")
    return _TYPES[name]


def is_packed(plan: Plan) -> bool:
    return plan._source.dtype in _dtype.PACKED or plan._target.dtype in _dtype.PACKED


def result_of(plan: Plan) -> tuple[tuple[int, ...], torch.dtype]:
    """The shape and type of a new result. Only a preset says which integers carry 4-bit ones."""
    if plan._target.dtype in _dtype.PACKED and not _core.preset_dtype(plan._spec.target):
        raise TypeError(f"PyTorch lacks {plan._target.dtype}; use axismap.convert()")
    return plan._result[0], torch_type(plan._result[1])


def plan_of(
    x: torch.Tensor,
    source: LayoutLike,
    target: LayoutLike,
    keywords: tuple[Any, ...],
    strides: tuple[int, ...] | None = None,
) -> Plan:
    """`keywords` are in the order of _KEYWORDS, and `strides` in bytes."""
    if x.dtype not in _KNOWN:
        raise TypeError(f"x holds {x.dtype}; view it as integers, and use axismap.convert()")
    return _recent_plan(source, target, (tuple(map(int, x.shape)), x.dtype, strides), keywords)
