"""Layouts, presets and index translation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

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
        _core.check_layouts(text_of(self), text_of(target), _emit._numbers(extents))
        return _emit.steps(self.notation, Layout(target).notation, extents)

    def emit(
        self,
        lang: str,
        axes: str | None = None,
        extents: Mapping[str, object] | None = None,
        name: str = "x",
        index: _dtype.DTypeLike = "i64",
    ) -> str:
        """Index code in "c", "python", "mlir", "tvm", "cute" or "json", as `axismap emit` prints.

        Coordinates come in the order of `axes`, by default the layout's own. An axis that is not in
        `extents` becomes a parameter. `name` starts the code's names, and `index` may be "i32".
        """
        _core.check_layouts(text_of(self), None, _emit._numbers(extents))
        return _emit.index_code(self.notation, lang, axes, extents, name, index)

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


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Indexer:
    """A layout bound to true extents. Offsets and strides count elements."""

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

    def offset(self, **coordinates: int) -> int:
        """The offset of an element: `indexer.offset(N=0, C=1, H=2, W=3)`."""
        given = {axis.upper(): value for axis, value in coordinates.items()}
        if len(given) != len(coordinates) or given.keys() != set(self.layout.axes):
            raise ValueError(f"give one coordinate for each of {', '.join(self.layout.axes)}")
        offset = _core.indexer_offset(self._handle, [given[axis] for axis in self.layout.axes])
        if offset is None:
            raise ValueError(f"the coordinates {given} are outside the extents {self.extents}")
        return offset

    def coordinates(self, offset: int) -> dict[str, int] | None:
        """The coordinates at an offset, or None for padding."""
        found = _core.indexer_coordinates(self._handle, offset)
        return None if found is None else dict(zip(self.layout.axes, found, strict=True))

    def translate(self, offset: int, target: "Indexer") -> int | None:
        """The same element's offset in `target`, or None for padding."""
        if self.extents != target.extents:
            raise ValueError(f"the extents {self.extents} and {target.extents} differ")
        coordinates = self.coordinates(offset)
        return None if coordinates is None else target.offset(**coordinates)

    def __repr__(self) -> str:
        return f"Indexer({self.layout.notation!r}, {self.extents})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Indexer, (self.layout, self.extents)
