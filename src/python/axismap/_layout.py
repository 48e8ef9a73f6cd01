"""Layouts, presets and index translation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _dtype, _emit
from ._symbols import UNKNOWN, Extent, number_of, numbers_of


class Preset(NamedTuple):
    layout: str
    """The notation, where "?" is as many elements as fill `block_bytes`."""
    block_bytes: int
    was_run: bool
    """Whether it was compared with the real framework, and not only with its documentation."""


def presets() -> dict[str, Preset]:
    """Every preset, by its name."""
    return {name: Preset(layout, size, was_run) for name, layout, size, was_run in _core.presets()}


@dataclass(frozen=True, init=False, repr=False)
class Layout:
    """A layout, from its notation or a preset. A preset that counts bytes needs `dtype`."""

    notation: str
    axes: str
    """The letters of the axes, in the order that they stand."""
    rank: int
    is_plain: bool
    """Whether each dimension is one whole axis, running forwards."""

    def __init__(self, layout: "LayoutLike", dtype: _dtype.DTypeLike = None) -> None:
        name = None if dtype is None else _dtype.name_of(dtype)
        notation, axes, rank, is_plain = _core.layout_resolve(text_of(layout), name)
        vars(self).update(notation=notation, axes=axes, rank=rank, is_plain=is_plain)
        # Checks that need extents or a second layout come later, and go by what was typed.
        text = text_of(layout)
        counts_bytes = name is not None and ":" in text and _counts_bytes(text)
        vars(self)["_text"] = notation if counts_bytes else text

    def extents(
        self, shape: Sequence[Extent], axes: Mapping[str, int] | None = None
    ) -> dict[str, Extent | int]:
        """Each axis's true extent, from a stored shape. `axes` settles what that leaves open.

        An unknown extent (-1, None or a symbol) passes to the axis that is its whole dimension,
        and leaves other axes at -1.
        """
        shape = tuple(shape)
        found = _core.layout_extents(self.notation, numbers_of(shape), dict(axes or {}))
        _core.check_layouts(text_of(self), None, found)
        stored = dict(zip(_core.layout_whole_axes(self.notation), shape, strict=True))
        return {axis: found.get(axis, stored.get(axis, UNKNOWN)) for axis in self.axes}

    def shape(self, extents: Mapping[str, Extent]) -> tuple[Extent | int, ...]:
        """The stored shape, padding included.

        Each axis needs an entry. An unknown one (-1, None or a symbol) passes to a dimension that
        is that whole axis, and makes any other -1.
        """
        extents = dict(extents)
        numbers = {axis: number_of(extent) for axis, extent in extents.items()}
        shape = _core.layout_shape(self.notation, numbers)
        given = {axis.upper(): extent for axis, extent in extents.items()}
        for axis in self.axes:
            if axis not in given:
                raise ValueError(f'layout "{self}" needs the extent of {axis}, which is unknown')
        _core.check_layouts(text_of(self), None, numbers)
        return tuple(
            given.get(axis, UNKNOWN) if number == UNKNOWN else number
            for axis, number in zip(_core.layout_whole_axes(self.notation), shape, strict=True)
        )

    def transpose_to(self, target: "LayoutLike") -> tuple[int, ...]:
        """The argument of numpy.transpose() that gives another order of the same dimensions."""
        _core.check_layouts(text_of(self), text_of(target), {})
        return _core.layout_transpose(self.notation, Layout(target).notation)

    def steps_to(
        self, target: "LayoutLike", extents: Mapping[str, object] | None = None
    ) -> tuple[_emit.Step, ...]:
        """The conversion as graph operators. An axis without an extent stays a symbol."""
        return _emit.steps(text_of(self), text_of(target), extents)

    def emit(
        self,
        lang: str,
        axes: str | None = None,
        extents: Mapping[str, object] | None = None,
        name: str = "x",
        index: _dtype.DTypeLike = None,
        *,
        to: "LayoutLike | None" = None,
        dtype: _dtype.DTypeLike = None,
        pad: complex | None = None,
    ) -> str:
        """Index code in "c", "python", "triton", "mlir", "tvm", "cute" or "json".

        Coordinates come in the order of `axes`, by default the layout's own. An axis that is not in
        `extents` becomes a parameter. `name` starts the code's names, and `index` may be "i32".
        With `to` and `dtype`, it is a whole conversion in C, which fills any padding with `pad`.
        """
        target = None if to is None else text_of(to)
        return _emit.index_code(text_of(self), lang, axes, extents, name, index, target, dtype, pad)

    def _repr_svg_(self) -> str | None:
        return _emit.picture(self.notation, None, {})

    def __str__(self) -> str:
        return self.notation

    def __repr__(self) -> str:
        return f"Layout({self.notation!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Layout, (text_of(self),)


LayoutLike: TypeAlias = str | Layout


def text_of(layout: LayoutLike) -> str:
    if not isinstance(layout, str | Layout):
        raise TypeError(f"{layout!r} is no layout; give text such as 'NCHW'")
    return layout if isinstance(layout, str) else vars(layout)["_text"]


def outline_of(layout: LayoutLike) -> str:
    """The notation, but for the size of a block that counts bytes."""
    text = text_of(layout)
    return _core.layout_resolve(text, _core.preset_dtype(text) or "u8")[0]


def _counts_bytes(preset: str) -> bool:
    try:
        _core.layout_resolve(preset, None)
    except TypeError:
        return True
    return False


Integers: TypeAlias = NDArray[np.int64]


def _is_array(value: object) -> bool:
    return not isinstance(value, int) and np.ndim(value) > 0  # type: ignore[arg-type]


def _below(values: ArrayLike, limit: int, what: str, limit_name: str) -> Integers:
    array = np.asarray(values)
    if np.ma.is_masked(values) or (array.size and array.dtype.kind not in "iu"):
        raise TypeError(f"each {what} must be an integer, and none masked")
    for value in (int(array.min()), int(array.max())) if array.size else ():
        if not 0 <= value < limit:
            raise ValueError(f"{what} {value} is outside the {limit_name}")
    return array.astype(np.int64, order="C")


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Indexer:
    """A layout bound to true extents. Offsets and strides count elements.

    Its calls take integers, or arrays of them. Arrays give int64 arrays, with -1 for padding.
    """

    layout: Layout
    extents: Mapping[str, int]
    size: int
    """The stored elements, padding included."""
    strides: Mapping[str, int] | None
    """An offset is `origin` plus each coordinate times its stride. None if no strides do."""
    origin: int | None
    _handle: object

    def __init__(self, layout: LayoutLike, extents: Mapping[str, int]) -> None:
        layout = Layout(layout)
        handle, size, origin, strides = _core.indexer_create(
            layout.notation, dict(extents), layout.axes
        )
        given = {axis.upper(): int(extent) for axis, extent in extents.items()}
        vars(self).update(
            layout=layout,
            extents={axis: given[axis] for axis in layout.axes},
            size=size,
            strides=None if strides is None else dict(zip(layout.axes, strides, strict=True)),
            origin=None if strides is None else origin,
            _handle=handle,
        )
        _core.check_layouts(text_of(layout), None, dict(self.extents))

    @overload
    def offset(self, **coordinates: int) -> int: ...
    @overload
    def offset(self, **coordinates: ArrayLike) -> Integers: ...
    def offset(self, **coordinates: Any) -> int | Integers:
        """The offset of an element: `indexer.offset(N=0, C=1, H=2, W=3)`. Arrays broadcast."""
        given = {axis.upper(): value for axis, value in coordinates.items()}
        if len(given) != len(coordinates) or given.keys() != set(self.layout.axes):
            raise ValueError(f"give one coordinate for each of {', '.join(self.layout.axes)}")
        if any(map(_is_array, given.values())):
            columns = [
                _below(given[axis], extent, f"{axis} coordinate", f"extents {self.extents}")
                for axis, extent in self.extents.items()
            ]
            rows = np.ascontiguousarray(np.stack(np.broadcast_arrays(*columns), axis=-1))
            offsets = np.empty(rows.shape[:-1], np.int64)
            _core.indexer_fill(self._handle, offsets, rows, False)
            return offsets
        offset = _core.indexer_offset(self._handle, [given[axis] for axis in self.layout.axes])
        if offset is None:
            raise ValueError(f"the coordinates {given} are outside the extents {self.extents}")
        return offset

    @overload
    def coordinates(self, offset: int) -> dict[str, int] | None: ...
    @overload
    def coordinates(self, offset: ArrayLike) -> dict[str, Integers]: ...
    def coordinates(self, offset: Any) -> Mapping[str, int | Integers] | None:
        """The coordinates at an offset, or None for padding."""
        if _is_array(offset):
            offsets = _below(offset, self.size, "offset", f"{self.size} stored elements")
            rows = np.empty((*offsets.shape, len(self.extents)), np.int64)
            _core.indexer_fill(self._handle, offsets, rows, True)
            return dict(zip(self.layout.axes, np.moveaxis(rows, -1, 0), strict=True))
        found = _core.indexer_coordinates(self._handle, offset)
        return None if found is None else dict(zip(self.layout.axes, found, strict=True))

    @overload
    def translate(self, offset: int, target: "Indexer") -> int | None: ...
    @overload
    def translate(self, offset: ArrayLike, target: "Indexer") -> Integers: ...
    def translate(self, offset: Any, target: "Indexer") -> int | Integers | None:
        """The same element's offset in `target`, or None for padding."""
        if self.extents != target.extents:
            raise ValueError(f"the extents {self.extents} and {target.extents} differ")
        at: Any = self.coordinates(offset)
        if not _is_array(offset):
            return None if at is None else target.offset(**at)
        is_element = next(iter(at.values()), -np.asarray(offset, np.int64)) >= 0
        found = np.full(np.shape(offset), -1, np.int64)
        found[is_element] = target.offset(**{axis: each[is_element] for axis, each in at.items()})
        return found

    def __repr__(self) -> str:
        return f"Indexer({self.layout.notation!r}, {self.extents})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Indexer, (self.layout, self.extents)
