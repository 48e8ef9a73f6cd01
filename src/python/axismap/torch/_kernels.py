"""Runs plans on tensors that have memory. Nothing here knows of autograd."""

from collections.abc import Mapping
from typing import Any

import torch

from .. import _core
from .._layout import LayoutLike
from .._plan import Plan
from .._rearrange import plan_for
from . import _fallback
from ._planning import is_packed, plan_of, result_of


def count(threads: int | None) -> int:
    return torch.get_num_threads() if threads is None else threads


def convert(
    x: torch.Tensor,
    source: LayoutLike,
    target: LayoutLike,
    keywords: tuple[Any, ...],
    out: torch.Tensor | None = None,
) -> torch.Tensor:
    """x is in reach."""
    strides = tuple([stride * x.itemsize for stride in x.stride()])
    plan = plan_of(x, source, target, keywords, strides)
    if out is not None:
        plan(x.detach(), out=out.detach(), stream=_stream_of(x))
        return out
    shape, dtype = result_of(plan)
    result = x.new_empty(shape, dtype=dtype)
    if is_packed(plan):
        return plan(x.detach(), out=result, stream=_stream_of(x))
    return _run(plan, x, result)


def rearrange(x: torch.Tensor, pattern: str, sizes: Mapping[str, int]) -> torch.Tensor:
    """x is in reach."""
    plan = plan_for(pattern, sizes, x.shape, x.dtype, x.stride(), torch.get_num_threads())
    if plan is None:
        return _fallback.rearrange(x, pattern, sizes)
    return _run(plan, x, x.new_empty(size=plan._target.shape))


def is_in_reach(x: torch.Tensor) -> bool:
    return x.is_cpu or (x.is_cuda and bool(_core.has_cuda))


def _stream_of(x: torch.Tensor) -> object:
    return None if x.is_cpu else torch.cuda.current_stream(x.device)


def _run(plan: Plan, x: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
    if not x.is_cpu:
        return plan(x.detach(), out=out, stream=_stream_of(x))
    # The plan was made for these very shapes and strides, so DLPack would only cost time.
    plan._run_at(x.data_ptr(), out.data_ptr())
    return out
