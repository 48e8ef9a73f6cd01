"""A plan's arguments, as plain values that the extension reads and that pickle."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _dtype
from ._ambiguity import check_mask
from ._layout import LayoutLike, text_of

Pad: TypeAlias = complex | np.number[Any] | np.bool_ | None


class Spec(NamedTuple):
    """plan_spec.c reads these in order. Lists of numbers are the bytes of arrays, as in _LISTS."""

    source: str
    target: str
    shape: tuple[int, ...]
    dtype: str
    axes: dict[str, int]
    pad: complex | None
    cast: str | None
    mean: bytes
    std: bytes
    scale: bytes
    zero_point: bytes
    along: str | None
    strides: tuple[int, ...] | None
    target_strides: tuple[int, ...] | None = None

    def keywords(self) -> dict[str, Any]:
        """What makes this spec again, whatever the machine's byte order."""
        given = {name: getattr(self, name) for name in ("axes", "pad", "along", "strides")}
        for name, dtype in _LISTS.items():
            given[name] = np.frombuffer(getattr(self, name), dtype).tolist() or None
        return {name: value for name, value in given.items() if value is not None}


_LISTS = {"mean": "float64", "std": "float64", "scale": "float32", "zero_point": "int32"}


def make_spec(
    source: LayoutLike,
    target: LayoutLike,
    shape: Sequence[int],
    dtype: _dtype.DTypeLike,
    axes: Mapping[str, int] | None,
    pad: Pad,
    cast: _dtype.DTypeLike,
    lists: Sequence[ArrayLike | None],
    along: str | None,
    strides: Sequence[int] | None,
) -> Spec:
    """`lists` are the mean, the std, the scale and the zero point."""
    extents = plain_extents(axes)
    if along is not None and not isinstance(along, str):
        raise TypeError(f"along={along!r} is no text; give letters, as in 'C' or 'CM'")
    flat = (np.ravel(each) if each is not None and np.ndim(each) > 1 else each for each in lists)
    mean, std, scale, zero_point = map(packed_list, _LISTS, flat)
    return Spec(
        text_of(source),
        text_of(target),
        _integers(shape),
        _dtype.name_of(dtype),
        extents,
        _plain_number(pad),
        None if cast is None else _dtype.name_of(cast),
        mean,
        std,
        scale,
        zero_point,
        along,
        None if strides is None else _integers(strides),
    )


def plain_extents(axes: Mapping[str, int] | None) -> dict[str, int]:
    if axes is not None and not isinstance(axes, Mapping):
        raise TypeError(f"axes={axes!r} is no mapping; give extents by letter, as in {{'C': 20}}")
    return {axis: operator.index(extent) for axis, extent in (axes or {}).items()}


def check_list_shapes(
    lists: Sequence[ArrayLike | None], along: str | None, extents: Mapping[str, int]
) -> None:
    """A list that is not flat has the shape of its axes, so that a transposed one is noticed."""
    axes = "".join(filter(str.isalpha, along or "C")).upper()
    wanted = tuple(extents.get(axis) for axis in axes)
    for name, given in zip(_LISTS, lists, strict=True):
        shape = () if given is None else np.shape(given)
        if len(shape) > 1 and shape != wanted:
            shaped = f", or the shape {wanted} of {axes}" if len(axes) > 1 else ""
            raise ValueError(
                f"{name} has the shape {shape}; give one number, or a flat list{shaped}"
            )


def _integers(values: Sequence[int]) -> tuple[int, ...]:
    return tuple(map(operator.index, values))


def _plain_number(pad: Any) -> complex | None:
    number = pad.item() if isinstance(pad, np.generic) else pad
    if number is not None and not isinstance(number, int | float | complex):
        raise TypeError(f"pad={pad!r} is not a number")
    return number


def packed_list(name: str, given: ArrayLike | None) -> bytes:
    if given is None:
        return b""
    check_mask(name, given)
    values = np.asarray(given)
    whole = _LISTS[name] == "int32"
    if values.ndim > 1 or values.size == 0:
        raise ValueError(f"{name} has the shape {values.shape}; give one number, or a flat list")
    if not np.can_cast(values.dtype, np.int64 if whole else np.float64, "same_kind"):
        raise TypeError(f"{name} must hold {'whole' if whole else 'real'} numbers, not {given!r}")
    with np.errstate(over="ignore"):
        packed = values.astype(_LISTS[name])
    if (packed != values).any() if whole else (np.isinf(packed) > np.isinf(values)).any():
        raise ValueError(f"{name}={given!r} is outside the range of {packed.dtype}")
    return packed.tobytes()
