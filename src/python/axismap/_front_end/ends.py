"""The layouts of a model's *ends*, its inputs and outputs, as --input and --output give them."""

import functools
from collections.abc import Callable, Sequence

from .._layout import Layout
from .check import End

MAX_RANK = 16

RECORD = "axismap.layout."
"""A model's metadata keeps the layout of each end that was set, under a key that starts so."""


def written(first_two: str, rank: int) -> str:
    """The channels-first order at a rank: NCW, NCHW, NCDHW, or the same after OI."""
    return first_two + "ABEFGJKLMPQDHW"[MAX_RANK - rank :]


@functools.cache
def at_rank(layout: str, first_two: str, rank: int) -> str | None:
    """The layout for a tensor of this rank, if it serves it. "HW" stands for all spatial axes."""
    own = written(first_two, rank)
    if sorted(Layout(layout).axes) == sorted(f"{first_two}HW") and not set("hw") & set(layout):
        layout = layout.replace("HW", own[2:])
    return layout if sorted(Layout(layout).axes) == sorted(own) else None


def read_layout(text: object, first_two: str, where: str) -> str:
    if not isinstance(text, str):
        raise ValueError(f'{where}: {text!r} is no layout; write one such as "{first_two}HW"')
    try:
        layout = Layout(text)
    except ValueError as error:
        raise ValueError(f"{where}: {error}") from None
    if set(layout.axes) not in [set(written(first_two, rank)) for rank in (3, 4, 5)]:
        raise ValueError(f'{where}: "{text}" must name {first_two} and then W, HW or DHW')
    if any(token in str(layout) for token in "(-%^"):
        raise ValueError(f'{where}: "{text}" may only order and block its axes')
    return str(layout)


def read_end(
    what: str,
    name: str,
    text: str,
    rank: int,
    recorded: str | None,
    trace: Callable[[], str | None],
) -> End | None:
    """Reads "NHWC" or, with the old layout, "NCHW->NHWC". None if an earlier run has set it.

    `what` is "input" or "output". `trace` finds the old layout from the model's operators.
    """
    where = f'{what} "{name}"'
    layouts = [read_layout(each, "NC", where) for each in text.split("->", 1)]
    if recorded is not None:
        stated = [recorded in (each, at_rank(each, "NC", rank)) for each in layouts]
        if stated[-1]:
            return None
        if not recorded.isalpha():
            raise ValueError(f"{where} is {recorded} already; start from the original model")
        if len(layouts) == 2 and not stated[0]:
            raise ValueError(f'{where} is recorded as {recorded}, which "{text}" contradicts')
    new = at_rank(layouts[-1], "NC", rank)
    if new is not None and len(layouts) == 1:
        layouts.insert(0, recorded or trace() or "")
        if not layouts[0]:
            raise ValueError(
                f"the model does not show which layout {where} has now; state it, as in "
                f"'{name}={written('NC', rank)}->{new}' or, to keep it, '{name}={new}->{new}'"
            )
    old = at_rank(layouts[0], "NC", rank)
    if old is None or new is None:
        raise ValueError(f'{where} has rank {rank}, which "{text}" does not serve')
    return End(old, new)


def name_axes(shape: Sequence[object], letters: Sequence[str | None]) -> str | None:
    """Completes a traced layout with the letters that are left, if no other choice matters."""
    left = [letter for letter in written("NC", len(shape)) if letter not in letters]
    lost = [shape[d] for d, letter in enumerate(letters) if letter is None]
    batch = letters[0] is None and left[0] == "N"
    if len(left) != len(lost) or (len(lost[batch:]) > 1 and set(lost[batch:]) != {1}):
        return None
    return "".join(letter or left.pop(0) for letter in letters)
