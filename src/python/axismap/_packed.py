"""4-bit elements. No array has their types, so integers carry them in the last dimension."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _dtype
from ._operand import Operand, target_operand
from ._spec import Spec, make_spec


def shape_of(role: str, carrier: str, shape: tuple[int, ...], dtype: str) -> tuple[int, ...]:
    """The shape of the elements that integers carry: i32 (3, 5) carries (3, 40)."""
    if not _is_integer(carrier) or not shape:
        raise TypeError(
            f"{role} holds {carrier} {shape}, but {dtype} lies in the last dimension of integers"
        )
    integer = np.dtype(_dtype.numpy_type(carrier))
    if integer.itemsize > 1 and sys.byteorder == "big":
        raise TypeError(f"on a big-endian machine, give {role} as bytes to hold {dtype}")
    return (*shape[:-1], shape[-1] * 2 * integer.itemsize)


def bytes_shape(shape: tuple[int, ...], dtype: str) -> tuple[int, ...]:
    """The shape of the u8 that carries these elements."""
    if not shape or shape[-1] % 2 != 0:
        raise ValueError(
            f"{dtype} {shape} does not end in whole bytes, as an array needs; pad the last "
            "dimension to an even size, as in H(W%2)"
        )
    return (*shape[:-1], shape[-1] // 2)


def view(role: str, carrier: Operand, dtype: str, *, may_copy: bool) -> Operand:
    """Turns an operand of integers into one of `dtype`, if that is a 4-bit type."""
    if dtype not in _dtype.PACKED:
        return carrier
    shape = shape_of(role, carrier.dtype, carrier.shape, dtype)
    packed = _core.pack_operand(carrier.handle, dtype, shape)
    if packed is not None:
        return Operand(*packed)
    if not may_copy:
        raise ValueError(f"{role} has the strides {carrier.strides}, but {dtype} must be row-major")
    return view(role, target_operand(_row_major_copy(carrier)), dtype, may_copy=False)


def _row_major_copy(x: Operand) -> NDArray[Any]:
    axes = "ABCDEFGHIJKLMNOP"[: len(x.shape)]
    spec = make_spec(axes, axes, x.shape, x.dtype, None, None, None, [None] * 4, None, x.strides)
    copy = np.empty(x.shape, _dtype.numpy_type(x.dtype))
    _core.Plan(spec, None)._run(x.handle, target_operand(copy).handle, 0)
    return copy


def check_range(x: Operand) -> None:
    """For plain integers that a preset packs, where nobody asked for saturation."""
    values = _row_major_copy(x)
    if values.size > 0 and not 0 <= values.min() <= values.max() <= 15:
        raise ValueError(
            f"x holds values from {values.min()} to {values.max()}, but the preset holds uint4, "
            'from 0 to 15; give dtype="uint4" if x is packed already, or cast="uint4" to saturate'
        )


class Implied(NamedTuple):
    """A plan's arguments, once presets for 4-bit weights have filled in what was left out."""

    shape: tuple[int, ...]
    dtype: _dtype.DTypeLike
    cast: _dtype.DTypeLike
    carrier: str = "u8"
    """The integers of a new 4-bit result."""
    checks_range: bool = False


def implied(spec: Spec, dtype: _dtype.DTypeLike, cast: _dtype.DTypeLike) -> Implied:
    reads, writes = _core.preset_dtype(spec.source), _core.preset_dtype(spec.target)
    computes = bool(spec.mean or spec.std or spec.scale)
    found = Implied(spec.shape, dtype, cast)
    if reads and spec.dtype not in _dtype.PACKED:
        cast = "u8" if cast is None and not writes and not computes else cast
        found = Implied(shape_of("x", spec.dtype, spec.shape, reads), reads, cast, spec.dtype)
    # Into a preset, a wider integer type as the cast names the integers that carry it.
    if not writes or (spec.cast is not None and not _is_integer(spec.cast)):
        return found
    if spec.scale:
        return found._replace(cast=writes, carrier=spec.cast or found.carrier)
    if not computes and (reads or spec.dtype in _dtype.PACKED):
        return found._replace(cast=None, carrier=spec.cast or found.carrier)
    if not computes and _is_integer(spec.dtype):
        carrier = spec.cast or ("i32" if spec.dtype in ("i64", "u64") else spec.dtype)
        return found._replace(cast=writes, carrier=carrier, checks_range=True)
    return found


def result_of(shape: tuple[int, ...], dtype: str, carrier: str) -> tuple[tuple[int, ...], str]:
    """The shape and type of a new array that holds a plan's target."""
    if dtype not in _dtype.PACKED:
        return shape, dtype
    *outer, size = bytes_shape(shape, dtype)
    width = np.dtype(_dtype.numpy_type(carrier)).itemsize
    return ((*outer, size // width), carrier) if size % width == 0 else ((*outer, size), "u8")


def _is_integer(name: str) -> bool:
    dtype = _dtype.numpy_type(name)
    return dtype is not None and dtype.kind in "iu"
