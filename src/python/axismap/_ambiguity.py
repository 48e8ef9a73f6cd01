"""Refusals of tensors that say more of themselves than their elements, or than the layout given."""

import itertools
import re
import sys
from collections.abc import Sequence


def check_mask(role: str, x: object) -> None:
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(x, masked.MaskedArray) and masked.is_masked(x):
        filled = "" if role == "out" else f"{role}.filled(v), or "
        raise ValueError(
            f"{role} has masked elements, and only its data would be used; give {filled}"
            f"{role}.data to leave the mask out"
        )


def check_names(axes: str, dimensions: str, names: Sequence[str] | None) -> None:
    """`names` are those of an Arrow column's logical cell. `axes` are a layout's letters, and
    `dimensions` has the letter of each dimension that is one whole axis.
    """
    if not names or any(len(name) != 1 for name in names):
        return
    own = "".join(names).upper()
    is_same_set = len(set(own)) == len(own) >= len(axes) - 1 and set(own) <= set(axes)
    if is_same_set:
        contradicts = not axes.endswith(own)
    else:
        # With other letters, two that both have must lie in the same dimensions. One may be chance.
        pairs = zip(own, dimensions[1:], strict=False)
        stay = [name == axis for name, axis in pairs if name in dimensions]
        contradicts = len(stay) >= 2 and not all(stay)
    if contradicts:
        raise ValueError(
            f'the column\'s dim_names say that each row is "{own}", but the layout has the order '
            f'"{axes}"; write the axes in the column\'s order, or overrule its names by giving '
            "axismap.TensorArray(column).to_numpy()"
        )


# With one spatial axis, channels last is its own inverse, and the strides prove nothing.
_CHANNELS_LAST = re.compile(r"(?P<batch>[NBTO1]?)(?P<space>(?:-?[TDHW]){2,3})(?P<channels>-?[CI])")


def true_layout(notation: str, shape: Sequence[int], strides: Sequence[int]) -> str | None:
    """The layout of a view that is channels-first in shape, but was named for its order in memory.

    PyTorch's channels_last tensors are such views, and so is an HWC image after permute(2, 0, 1).
    """
    notation = notation.replace(" ", "")
    parts = _CHANNELS_LAST.fullmatch(notation)
    if parts is None or len(strides) != len(notation.replace("-", "")):
        return None
    first = len(parts["batch"])
    if abs(strides[first]) > abs(strides[-1]) or strides[first] == 0:
        return None
    if shape[-1] == 1 and abs(strides[first]) == abs(strides[-1]):
        return None  # a grey image, turned on its side
    channels, *space = map(abs, strides[first:])
    batch = [abs(strides[0])] if first == 1 and shape[0] > 1 else []
    if _never_rises([channels, *space]) or not _never_rises([*batch, *space, channels]):
        return None
    return parts.expand(r"\g<batch>\g<channels>\g<space>").replace("-", " -").strip()


def check_strides(role: str, notation: str, shape: Sequence[int], strides: Sequence[int]) -> None:
    if logical := true_layout(notation, shape, strides):
        raise ValueError(
            f"the strides of {role} show a channels-last view, whose shape {tuple(shape)} is not "
            f'"{notation}"; a layout names the dimensions of the shape, whatever their order in '
            f'memory, so write "{logical}", or make {role} row-major if "{notation}" is meant'
        )


def _never_rises(strides: Sequence[int]) -> bool:
    return all(outer >= inner for outer, inner in itertools.pairwise(strides))
