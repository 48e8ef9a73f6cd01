"""rearrange(), for NumPy's arrays and their like. PyTorch's tensors go on to axismap.torch."""

import operator
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _dtype
from ._pattern import resolve
from ._plan import Plan, _recent_plans


class _Tensor(Protocol):
    def reshape(self, shape: Any, /) -> object: ...


_Scalar = TypeVar("_Scalar", bound=np.generic)
_Other = TypeVar("_Other", bound=_Tensor)


@overload
def rearrange(
    x: NDArray[_Scalar] | Sequence[NDArray[_Scalar]], /, pattern: str, **sizes: int
) -> NDArray[_Scalar]: ...
@overload
def rearrange(x: _Other, /, pattern: str, **sizes: int) -> _Other: ...
@overload
def rearrange(x: Sequence[_Other], /, pattern: str, **sizes: int) -> _Other: ...
def rearrange(x: Any, /, pattern: str, **sizes: int) -> Any:
    """einops' rearrange, whose result is always a new row-major tensor of the same kind as x.

    >>> rearrange(np.zeros((2, 6, 8, 3)), "b (h p) (w q) c -> b (h w) (c p q)", p=2, q=2).shape
    (2, 12, 12)

    x is a NumPy array, a PyTorch tensor, or a list of either, which counts as the first dimension.
    """
    if type(x) is np.ndarray or isinstance(x, np.memmap):
        plan = plan_for(pattern, sizes, x.shape, x.dtype, x.strides, 1)
        if plan is not None:
            return plan(x)
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(x, torch.Tensor):
        import axismap.torch

        return axismap.torch._rearrange(x, pattern, sizes)
    if isinstance(x, (list, tuple)):
        if not x:
            raise ValueError("x is an empty list, whose items have no shape")
        package = torch if torch is not None and isinstance(x[0], torch.Tensor) else np
        if package is np and any(hasattr(item, "mask") for item in x):
            package = np.ma
        return rearrange(package.stack(x), pattern, **sizes)
    if not all(hasattr(x, name) for name in ("shape", "reshape", "transpose", "flatten")):
        raise TypeError(f"x is a {type(x).__name__}; give an array or a tensor, or a list of them")
    move = resolve(pattern, x.shape, _integers(sizes))
    return x.reshape(move.extents).transpose(move.order).flatten().reshape(move.shape)


def plan_for(
    pattern: str,
    sizes: Mapping[str, int],
    shape: tuple[int, ...],
    dtype: _dtype.DTypeLike,
    strides: tuple[int, ...],
    threads: int,
) -> Plan | None:
    """None where no plan can stand for the move. `strides` count as those of x's own package do."""
    key: tuple[object, ...] = (pattern, shape, dtype, strides, threads)
    if sizes:
        try:
            key = (*key, *sizes, *map(operator.index, sizes.values()))
        except TypeError:
            raise _no_integers(sizes) from None
    plan = _recent_plans.get(key)
    if plan is not None:
        return plan
    move = resolve(pattern, shape, _integers(sizes))
    if not move.fits_layouts() or not _is_movable(dtype):
        return None
    if not isinstance(dtype, np.dtype):
        strides = tuple(stride * dtype.itemsize for stride in strides)
    source, target, extents = move.layouts()
    plan = Plan(source, target, shape, dtype, axes=extents, strides=strides, threads=threads)
    _recent_plans.add(key, plan, plan._bytes_held(), plan._workers)
    return plan


def _is_movable(dtype: _dtype.DTypeLike) -> bool:
    try:
        name = _dtype.name_of(dtype)
    except (TypeError, ValueError):
        return False
    if name in _dtype.PACKED:  # no package packs them as axismap does
        return False
    return not isinstance(dtype, np.dtype) or (
        dtype.isnative and _dtype.numpy_type(dtype) is not None
    )


def _integers(sizes: Mapping[str, Any]) -> dict[str, int]:
    try:
        return {name: operator.index(size) for name, size in sizes.items()}
    except TypeError:
        raise _no_integers(sizes) from None


def _no_integers(sizes: Mapping[str, Any]) -> TypeError:
    return TypeError(f"the sizes of axes are integers, unlike those in {sizes}")
