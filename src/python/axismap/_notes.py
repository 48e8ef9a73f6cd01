"""Warnings that only inform."""

import sys
import warnings
from collections.abc import Sequence
from types import FrameType


class AxismapWarning(UserWarning):
    """Something that a checkpoint's conversion left out or left alone, or an access's note."""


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
