"""How a GPU's lanes reach a tile in shared memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from . import _core, _dtype, _emit, _notes
from ._layout import Layout, LayoutLike, text_of


@dataclass(frozen=True)
class PatternAccess:
    """What one pattern does to a tile. AMD's patterns have no `ways` and no `wavefronts`."""

    pattern: str
    vector: int
    """The elements that a lane moves at once: a power of two, within 16 bytes."""
    ways: int | None
    """The most different words that one bank serves in a phase; 1 is no conflict."""
    wavefronts: int | None
    """That, summed over all phases."""
    instructions: int
    offsets: NDArray[np.int32] = field(repr=False, compare=False)
    """In elements, by the pattern's place along each axis, then by lane and by register."""
    note: str | None = field(repr=False)
    """None, unless ldmatrix gets under 16 bytes. It then says so, and there is no code."""


@dataclass(frozen=True, init=False, eq=False)
class Access:
    """Patterns of lanes and registers, composed with a tile, as by `axismap access`.

    A pattern is a preset such as "ldmatrix:x4.a", or a layout of lane and register with the extents
    that it covers, such as "(KM)8k M=16 K=16". With `solve`, the tile gets the swizzle or pitch
    that serves them best. `axes` orders a place's indices; by default it is the tile's order.
    """

    tile: Layout
    bytes: int
    accesses: tuple[PatternAccess, ...]
    extents: Mapping[str, int]
    dtype: str
    _patterns: tuple[str, ...] = field(repr=False)
    _axes: str | None = field(repr=False)

    def __init__(
        self,
        patterns: str | Iterable[str],
        tile: LayoutLike,
        extents: Mapping[str, int],
        dtype: _dtype.DTypeLike = "f16",
        *,
        solve: bool = False,
        axes: str | None = None,
    ) -> None:
        texts = (patterns,) if isinstance(patterns, str) else tuple(patterns)
        numbers, dtype = _emit._numbers(extents), _dtype.name_of(dtype)
        spec = (texts, text_of(tile), numbers, dtype, solve, axes, "x", 64)
        notation, size, rows = _core.access_describe(spec)
        accesses = tuple(
            PatternAccess(
                name,
                vector,
                ways if ways > 0 else None,
                wavefronts if ways > 0 else None,
                instructions,
                np.frombuffer(offsets, np.int32).reshape(shape),
                note,
            )
            for name, vector, ways, wavefronts, instructions, note, shape, offsets in rows
        )
        vars(self).update(tile=Layout(notation), bytes=size, accesses=accesses, extents=numbers)
        vars(self).update(dtype=dtype, _axes=axes, _patterns=texts)
        _notes.warn([each.note for each in accesses if each.note])

    def _spec(self, name: str = "x", bits: int = 64) -> tuple[object, ...]:
        tile, extents = self.tile.notation, dict(self.extents)
        return self._patterns, tile, extents, self.dtype, False, self._axes, name, bits

    def emit(self, lang: str, name: str = "x", index: _dtype.DTypeLike = "i64") -> str:
        """x_offset(lane, reg, places...) in "c" or "triton"; for several patterns, x0_offset on."""
        return _core.access_print(self._spec(name, _emit.index_bits(index)), lang)

    def svg(self, colour: Literal["lane", "bank"] | None = None) -> str:
        """The picture that `--svg` writes. By default it has both colourings."""
        return _core.access_print(self._spec(), colour, 2 * 256 * 256)

    def _repr_svg_(self) -> str:
        return _core.access_print(self._spec(), None, _emit.NOTEBOOK_CELLS)
