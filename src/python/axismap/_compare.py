"""Comparing a tensor with a golden one, and finding the layout of a dump."""

import operator
import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _dtype
from ._ambiguity import check_mask, check_strides
from ._column import Column
from ._layout import LayoutLike, outline_of, text_of
from ._operand import Operand, is_column, source_operand
from ._plan import convert
from ._spec import packed_list, plain_extents


@dataclass(frozen=True)
class Mismatch:
    at: dict[str, int]
    """The coordinates, by axis."""
    a: complex
    b: complex
    """Dequantised, if there is a scale."""
    error: float


@dataclass(frozen=True)
class Difference:
    """What diff() found. `ok` says whether every element matches."""

    elements: int
    mismatches: int
    max_error: float
    cosine: float
    snr_db: float
    worst: Mismatch | None
    within: dict[str, tuple[int, int]]
    """By axis, the lowest and the highest coordinate of a mismatch."""
    first: tuple[Mismatch, ...] = field(repr=False)
    by_axis: dict[str, dict[int, int]] = field(repr=False)
    """By axis, the coordinates that have mismatches, and how many each has."""

    @property
    def ok(self) -> bool:
        return self.mismatches == 0

    def __bool__(self) -> bool:
        raise TypeError("a Difference is neither true nor false; test its .ok")


@dataclass(frozen=True)
class Fit:
    """One way to place the golden elements in a dump."""

    layout: str
    offset: int
    """The bytes before it."""
    matched: float
    """The share of elements that match."""
    mismatches: int
    bytes_after: int
    shape: tuple[int, ...]
    presets: tuple[str, ...]
    spellings: tuple[str, ...] = field(repr=False)
    """Other layouts that mean the same at these extents."""


@dataclass(frozen=True)
class Detection:
    """What detect() found. `ok` says whether a layout matches in full."""

    layouts: tuple[Fit, ...]
    """Best first: all that match in full, or else the closest few."""
    difference: Difference | None
    """Under the first layout."""
    hint: str | None
    searched: str = field(repr=False)

    @property
    def ok(self) -> bool:
        return self.difference is not None and self.difference.ok

    def __bool__(self) -> bool:
        raise TypeError("a Detection is neither true nor false; test its .ok")


def diff(
    a: object,
    b: object,
    a_layout: LayoutLike | None = None,
    b_layout: LayoutLike | None = None,
    *,
    axes: Mapping[str, int] | None = None,
    atol: float = 0,
    rtol: float = 0,
    rounding: bool = False,
    scale: ArrayLike | None = None,
    zero_point: ArrayLike | None = None,
    along: str | None = None,
    dtype: _dtype.DTypeLike = None,
    offset: int = 0,
    swap_bytes: bool = False,
) -> Difference:
    """Compares two tensors in any layouts and element types, and ignores their padding.

    `b_layout` is `a_layout` by default. Without either, the dimensions go by A, B, C and so on.

    Keywords:
        axes: true extents that the shapes leave open, as in {"C": 20}.
        atol, rtol: values match if |a - b| <= atol + rtol * |a|, or both are NaN.
        rounding: also allow the rounding of the narrower type.
        scale, zero_point: the integers of `b` are quantised so, and may be off by half a step.
        along: the axis that lists of those two follow; "C" by default.
        dtype: `b` is only bytes, which hold elements of this type.
        offset: with `dtype`, the bytes before the elements.
        swap_bytes: the elements of `b` are in the other byte order.
    """
    if a_layout is None and b_layout is not None:
        raise ValueError("b_layout needs a_layout, which names the dimensions of a")
    b_layout = a_layout if b_layout is None else b_layout
    first, a_layout = _read("a", a, a_layout)
    if a_layout is None:
        a_layout = string.ascii_uppercase[: len(first.shape)]
    second, b_text = _read("b", _bytes_of(b, dtype), b_layout, is_bytes=dtype is not None)
    if dtype is not None and b_text != b_layout:
        if swap_bytes or _dtype.name_of(dtype)[0] not in "iu":
            raise ValueError("bytes in a 4-bit preset hold little-endian integers, or uint4")
        dtype, offset = "u8", 2 * offset
    spec, types = _make_spec(
        (first, second),
        (a_layout, b_text),
        axes,
        (atol, rtol, rounding),
        (scale, zero_point, along),
        (dtype, offset, swap_bytes),
    )
    return _difference(_core.diff(spec), types)


def detect(
    golden: object,
    dump: object,
    layout: LayoutLike,
    *,
    axes: Mapping[str, int] | None = None,
    atol: float = 0,
    rtol: float = 0,
    rounding: bool = False,
    scale: ArrayLike | None = None,
    zero_point: ArrayLike | None = None,
    along: str | None = None,
    dtype: _dtype.DTypeLike = None,
    swap_bytes: bool = False,
) -> Detection:
    """Finds the layout of `dump`, given the tensor that it should hold and that one's `layout`.

    The dump is taken in row-major order, and its shape may be wrong. The keywords are diff()'s.
    """
    first, text = _read("a", golden, layout)
    spec, types = _make_spec(
        (first, _read("b", _bytes_of(dump, dtype), None)[0]),
        (text, None),
        axes,
        (atol, rtol, rounding),
        (scale, zero_point, along),
        (dtype, 0, swap_bytes),
    )
    fits, difference, hint, searched = _core.detect(spec)
    return Detection(
        tuple(Fit(*fit) for fit in fits),
        difference and _difference(difference, types),
        hint,
        searched,
    )


def _read(
    role: str, x: object, layout: LayoutLike | None, *, is_bytes: bool = False
) -> tuple[Operand, LayoutLike | None]:
    """A 4-bit preset's elements become a byte each, and the preset its notation."""
    check_mask(role, x)
    if is_column(x):
        column = Column(x, keep_nulls=False)
        x = column.values
        if layout is not None:
            column.check_layout(layout)
    operand = source_operand(x)
    if layout is None:
        return operand, None
    if packed := _core.preset_dtype(text_of(layout)):
        axes = string.ascii_uppercase[: len(operand.shape)]
        return source_operand(convert(x, axes, axes, dtype=packed, cast="u8")), outline_of(layout)
    if not is_bytes:
        check_strides(role, outline_of(layout), operand.shape, operand.strides)
    return operand, layout


def _bytes_of(b: object, dtype: _dtype.DTypeLike) -> object:
    """With a `dtype`, an array's bytes must stay as they are, whatever byte order it claims."""
    check_mask("b", b)
    if dtype is not None and isinstance(b, np.ndarray):
        return np.ascontiguousarray(b).reshape(-1).view(np.uint8)
    return b


def _make_spec(
    operands: tuple[Operand, Operand],
    layouts: tuple[LayoutLike | None, LayoutLike | None],
    axes: Mapping[str, int] | None,
    tolerance: tuple[float, float, bool],
    quantisation: tuple[ArrayLike | None, ArrayLike | None, str | None],
    reading: tuple[_dtype.DTypeLike, int, bool],
) -> tuple[tuple[object, ...], tuple[str, str]]:
    """What compare.c reads, in order, and the types that the two sides' values have."""
    (a, b), (scale, zero_point, along), (dtype, offset, swap) = operands, quantisation, reading
    extents = plain_extents(axes)
    raw_type = None if dtype is None else _dtype.name_of(dtype)
    if raw_type is not None and isinstance(dtype, np.dtype) and not dtype.isnative:
        swap = not swap
    spec = (
        a.handle,
        b.handle,
        *(None if layout is None else text_of(layout) for layout in layouts),
        extents,
        *tolerance,
        packed_list("scale", scale),
        packed_list("zero_point", zero_point),
        along,
        raw_type,
        operator.index(offset),
        swap,
    )
    return spec, (a.dtype, (raw_type or b.dtype) if scale is None else "f64")


def _number(parts: tuple[float, float, float], dtype: str) -> complex:
    real, rest, imaginary = parts
    if dtype[0] in "iu":
        return int(real) + int(rest)
    return complex(real, imaginary) if dtype[0] == "c" else real


def _difference(found: tuple[Any, ...], types: tuple[str, str]) -> Difference:
    axes, elements, count, max_error, cosine, snr_db, listed, counts = found
    mismatches = [
        Mismatch(
            dict(zip(axes, at, strict=True)), _number(a, types[0]), _number(b, types[1]), error
        )
        for at, a, b, error in listed
    ]
    by_axis = {}
    for axis, packed in zip(axes, counts, strict=False):
        along = np.frombuffer(packed, np.int64)
        at = np.flatnonzero(along)
        by_axis[axis] = dict(zip(at.tolist(), along[at].tolist(), strict=True))
    return Difference(
        elements,
        count,
        max_error,
        cosine,
        snr_db,
        mismatches[0] if mismatches else None,
        {axis: (min(at), max(at)) for axis, at in by_axis.items()},
        tuple(mismatches[1:]),
        by_axis,
    )
