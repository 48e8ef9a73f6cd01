"""Index code, a conversion's steps, and pictures."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from . import _core, _dtype
from ._symbols import number_of

NOTEBOOK_CELLS = 2048


@dataclass(frozen=True)
class Step:
    """One operator of a conversion. What depends on an unknown extent is a formula: "(C + 7) // 8".

    Its `arguments` are, by kind:
        reshape: the new shape.
        transpose: the old dimension that each new one is, as in NumPy.
        flip: the dimensions to reverse.
        slice: how much to keep at the start of each dimension.
        pad: how much to add at the end of each dimension.
    """

    kind: Literal["reshape", "transpose", "flip", "slice", "pad"]
    arguments: tuple[int | str, ...]
    shape: tuple[int | str, ...]
    """Of the result."""


def _numbers(extents: Mapping[str, object] | None) -> dict[str, int]:
    if extents is not None and not isinstance(extents, Mapping):
        raise TypeError(f"extents={extents!r} is no mapping; give them by letter: {{'C': 20}}")
    return {axis: number_of(extent) for axis, extent in (extents or {}).items()}


def steps(source: str, target: str, extents: Mapping[str, object] | None) -> tuple[Step, ...]:
    found = json.loads(_core.conversion_steps(source, target, _numbers(extents)))["steps"]
    return tuple(Step(s["kind"], tuple(s["arguments"]), tuple(s["shape"])) for s in found)


def index_bits(index: _dtype.DTypeLike) -> int:
    if index is None:
        return 0
    bits = None if isinstance(index, int) else {"i32": 32, "i64": 64}.get(_dtype.name_of(index))
    if bits is None:
        raise ValueError(f"index={index!r} is no type for an index; use i32 or i64")
    return bits


def index_code(
    layout: str,
    lang: str,
    axes: str | None,
    extents: Mapping[str, object] | None,
    name: str,
    index: _dtype.DTypeLike,
    to: str | None,
    dtype: _dtype.DTypeLike,
    pad: complex | None,
) -> str:
    if not isinstance(lang, str) or not isinstance(name, str) or not isinstance(axes, str | None):
        raise TypeError("lang, axes and name are text, as in emit('c', axes='NCHW', name='x')")
    if (to is None) != (dtype is None) or (to is None and pad is not None):
        raise TypeError("a conversion needs both to= and dtype=, as in to='CHW', dtype='u8'")
    type_name = None if dtype is None else _dtype.name_of(dtype)
    pad = pad.item() if isinstance(pad, np.generic) else pad
    bits = index_bits(index)
    return _core.emit(lang, layout, _numbers(extents), axes, name, bits, to, type_name, pad)


def picture(source: str, target: str | None, extents: dict[str, int]) -> str | None:
    """For a notebook, which shows the repr instead if no small extents suit the layout."""
    try:
        return _core.layouts_draw(source, target, extents, NOTEBOOK_CELLS)
    except ValueError:
        return None
