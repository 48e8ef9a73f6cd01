"""--check: runs a model and its rewritten form on the same inputs, and compares their outputs."""

import contextlib
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._plan import convert
from . import child

TOLERANCE = 1e-4
HALF_TOLERANCE = 1e-2
BASE_GIGABYTES = 4
SECONDS = 300

Feed = dict[str, NDArray[Any]]


class Different(Exception):
    """The result does not compute what the original does."""


class Unchecked(Exception):
    """Nothing can be said either way."""


@dataclass(frozen=True)
class End:
    """The layouts of an input or output that changes."""

    old: str
    new: str


@dataclass(frozen=True)
class Input:
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...] | None  # for made-up values; None if the rank is unknown


def limits(gigabytes: float | None, seconds: float, files: Sequence[Path]) -> child.Limits:
    """A runtime may hold a few copies of the weights, so the default grows with the files."""
    size = sum(path.stat().st_size for path in files)
    return child.Limits(gigabytes or BASE_GIGABYTES + 3 * size / 1e9, seconds)


def read_feed(path: Path, inputs: Sequence[Input]) -> Feed:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            feed = {name: np.asarray(array) for name, array in archive.items()}
    except (EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path}: {error}; write it with numpy.savez(file, NAME=array)") from None
    for each in inputs:
        if each.name not in feed:
            raise ValueError(f'{path} lacks the input "{each.name}"; it has {", ".join(feed)}')
        given = feed[each.name]
        # NumPy saves f64 and i64 unless told otherwise. Floats may round; integers must fit.
        with np.errstate(all="ignore"):
            feed[each.name] = cast = given.astype(each.dtype)
        if each.dtype.kind in "biu" and not np.array_equal(cast, given):
            raise ValueError(f'{path}: the values of "{each.name}" are not all {each.dtype}')
    return feed


def made_up_feeds(inputs: Sequence[Input], limits: child.Limits) -> Iterator[Feed]:
    """Random inputs, and then positive ones for a model that divides by them or takes roots."""
    if lacking := [each.name for each in inputs if each.shape is None or each.dtype.hasobject]:
        raise Unchecked(f'the input "{lacking[0]}" cannot be made up; give --feed INPUTS.npz')
    if 8 * sum(math.prod(each.shape or ()) for each in inputs) > limits.gigabytes * 1e9:
        raise Unchecked("made-up inputs would be too large; give --feed INPUTS.npz")
    random = np.random.default_rng(0)

    def make(each: Input, is_positive: bool) -> NDArray[Any]:
        shape = each.shape or ()
        if each.dtype.kind in "biu":
            # Integers wider than a byte may be indices, so they stay below 2.
            high = np.iinfo(each.dtype).max if each.dtype in (np.int8, np.uint8) else 1
            return np.asarray(random.integers(int(is_positive), high + 1, shape), each.dtype)
        numbers = random.uniform(0.1, 1, shape) if is_positive else random.standard_normal(shape)
        return np.asarray(numbers).astype(each.dtype)

    for is_positive in False, True:
        yield {each.name: make(each, is_positive) for each in inputs}


def compare(
    run: Callable[[Path, Feed], dict[str, Any]],
    original: Path,
    result: Path,
    feeds: Iterator[Feed],
    ends: Mapping[str, End],
    limits: child.Limits,
    output_ends: Mapping[str, End] | None = None,
) -> None:
    """Raises Different or Unchecked, unless the models agree on the first feed that can tell.

    `run` gives a model's outputs by name. It is called in a child process. `ends` serves the
    outputs too, unless a format lets them have an input's name and so gives `output_ends`.
    """
    input_ends, ends = ends, ends if output_ends is None else output_ends

    def moved(arrays: Mapping[str, Any], ends: Mapping[str, End] = ends) -> dict[str, Any]:
        return {
            name: convert(x, ends[name].old, ends[name].new) if name in ends else x
            for name, x in arrays.items()
        }

    advice = "give it inputs that suit it with --feed INPUTS.npz"
    for feed in feeds:
        try:
            expected = dict(_arrays(moved(child.call(limits, run, original, feed))))
        except child.OverLimit as error:
            raise Unchecked(f"the original {error}; or {advice}") from None
        except child.Failed as error:
            obstacle = f"the original does not run ({error})"
            continue
        try:
            found = dict(_arrays(child.call(limits, run, result, moved(feed, input_ends))))
        except child.OverLimit as error:
            raise Unchecked(f"the result {error}") from None
        except child.Failed as error:
            raise Different(f"the original runs and the result does not ({error})") from None
        for name in expected | found:
            if problem := _difference(found.get(name), expected.get(name)):
                # A sum in another order rounds differently, and some models amplify that.
                with contextlib.suppress(child.Failed, child.OverLimit):
                    again = dict(_arrays(moved(child.call(limits, run, original, _nudged(feed)))))
                    if _difference(again.get(name), expected.get(name)):
                        raise Unchecked(
                            f'the output "{name}" {problem}, but rounding the inputs differently '
                            "is enough to change the original's too"
                        )
                raise Different(f'the output "{name}" {problem}')
        if blank := [name for name, array in expected.items() if _has_no_number(array)]:
            obstacle = f'the output "{blank[0]}" has no finite value in either model'
        elif not any(array.size for array in expected.values()):
            obstacle = "all the outputs are empty"
        else:
            return
    raise Unchecked(f"{obstacle}; {advice}")


def _nudged(feed: Feed) -> Feed:
    """With each float changed in its last bits."""
    random = np.random.default_rng(0)

    def nudge(x: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(x * (1 + np.finfo(x.dtype).eps * random.uniform(-4, 4, x.shape)), x.dtype)

    return {name: nudge(x) if x.dtype.kind == "f" else x for name, x in feed.items()}


def _arrays(outputs: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """Each element of a sequence or map counts as an output, under a name such as y/0."""
    for name, value in outputs.items():
        if isinstance(value, list | dict):
            items = dict(enumerate(value)) if isinstance(value, list) else value
            yield from _arrays(items, f"{prefix}{name}/")
        elif value is not None:
            yield f"{prefix}{name}", np.asarray(value)


def _has_no_number(array: NDArray[Any]) -> bool:
    return array.size > 0 and array.dtype.kind == "f" and not np.isfinite(array).any()


def _difference(found: NDArray[Any] | None, wanted: NDArray[Any] | None) -> str | None:
    if found is None or wanted is None:
        return "comes from only one of the models"
    if (found.dtype, found.shape) != (wanted.dtype, wanted.shape):
        return f"is {found.dtype}{list(found.shape)}, not {wanted.dtype}{list(wanted.shape)}"
    if wanted.dtype.kind != "f":
        return None if np.array_equal(found, wanted) else "differs"
    tolerance = HALF_TOLERANCE if wanted.itemsize == 2 else TOLERANCE
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    with np.errstate(all="ignore"):
        wrong = ~np.isclose(found, wanted, rtol=0, atol=tolerance * scale, equal_nan=True)
        if not wrong.any():
            return None
        error = np.abs(found[wrong] - wanted[wrong]).max()
    return f"differs by up to {error:.3g}, where its values reach {scale:.3g}"
