"""Warnings about input that is valid, but more often a slip than meant."""

import itertools
import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from types import FrameType

from . import _core


class AxismapWarning(UserWarning):
    """The input is valid and was used as given, but is more often a slip than meant."""


def warn(notes: Sequence[str]) -> None:
    """Blames the first caller outside the package, so that Python shows each line's notes once."""
    if not notes:
        return
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("axismap."):
        level, frame = level + 1, frame.f_back
    for note in notes:
        warnings.warn(note, AxismapWarning, stacklevel=level)


def on_layout(layout: object, dtype: str | None, extents: Mapping[str, int]) -> list[str]:
    if isinstance(layout, str):
        return _core.layout_notes(layout, dtype, dict(extents))
    # A Layout gave its notes when it was made, except those on a preset that depend on extents.
    preset = getattr(layout, "_preset", None)
    return [] if preset is None else _core.layout_notes(preset, None, dict(extents))


# With one spatial axis, channels last is its own inverse, and the strides prove nothing.
_CHANNELS_LAST = re.compile(r"(?P<batch>[NO1]?)(?P<space>(?:-?[DHW]){2,3})(?P<channels>-?[CI])")


def on_strides(role: str, notation: str, shape: Sequence[int], strides: Sequence[int]) -> list[str]:
    """Finds a view that is channels-first in shape, but was named after its order in memory.

    PyTorch's channels_last tensors are such views, and so is an HWC image after permute(2, 0, 1).
    """
    parts = _CHANNELS_LAST.fullmatch(notation)
    if parts is None or len(strides) != len(notation.replace("-", "")):
        return []
    first = len(parts["batch"])
    if abs(strides[first]) > abs(strides[-1]) or strides[first] == 0:
        return []
    if shape[-1] == 1 and abs(strides[first]) == abs(strides[-1]):
        return []  # a grey image, turned on its side
    channels, *space = map(abs, strides[first:])
    batch = [abs(strides[0])] if first == 1 and shape[0] > 1 else []
    if _never_rises([channels, *space]) or not _never_rises([*batch, *space, channels]):
        return []
    logical = parts.expand(r"\g<batch>\g<channels>\g<space>")
    return [
        f"the strides of {role} show a channels-last view, whose shape {tuple(shape)} is "
        f'"{logical}", but it is taken as "{notation}"; a layout names the dimensions of the '
        f'shape, whatever their order in memory, so write "{logical}"'
    ]


def _never_rises(strides: Sequence[int]) -> bool:
    return all(outer >= inner for outer, inner in itertools.pairwise(strides))
