"""Domains, and the encoders and decoders over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import _core


class Axis(NamedTuple):
    letter: str
    name: str
    """What a shape calls its extent."""
    index_name: str
    """What an index calls its coordinate."""


@dataclass(frozen=True, init=False)
class Domain:
    """A list of named axes: `Domain("token", [("B", "count", "batch"), ...])`."""

    name: str
    axes: tuple[Axis, ...]

    def __init__(self, name: str, axes: Sequence[tuple[str, str, str]]) -> None:
        vars(self).update(name=name, axes=tuple(Axis(*axis) for axis in axes))
        _core.domain_print(pair_of(self), range(len(self.axes)))
        for field, column in zip(Axis._fields, zip(*self.axes, strict=True), strict=False):
            if len(set(column)) < len(column):
                raise ValueError(f"two axes of {name} have the same {field}: {column}")


def pair_of(domain: Domain) -> tuple[str, tuple[Axis, ...]]:
    """As the extension takes it."""
    if not isinstance(domain, Domain):
        raise TypeError(f"{domain!r} is no domain; give one such as axismap.FEATURE")
    return domain.name, domain.axes


_PLANE = [("H", "height", "row"), ("W", "width", "column")]
FEATURE = Domain("feature", [("N", "count", "batch"), ("C", "depth", "channel"), *_PLANE])
FILTER = Domain("filter", [("O", "count", "nth"), ("I", "depth", "channel"), *_PLANE])
DEPTHWISE = Domain(
    "depthwise filter", [("C", "depth", "channel"), ("M", "multiplier", "nth"), *_PLANE]
)
MATRIX = Domain("matrix", _PLANE)


@dataclass(frozen=True, init=False, repr=False)
class _Codec:
    domain: Domain
    permutation: tuple[int, ...]
    """For each axis of the domain, the tensor dimension that holds it."""

    def __init__(self, domain: Domain, order: str | Sequence[int]) -> None:
        """`order` is letters such as "NHWC", or the permutation."""
        letters = order if isinstance(order, str) else _core.domain_print(pair_of(domain), order)
        vars(self).update(domain=domain, permutation=_core.domain_parse(pair_of(domain), letters))

    def __str__(self) -> str:
        return _core.domain_print(pair_of(self.domain), self.permutation)

    def __repr__(self) -> str:
        return f"<{self.domain.name} {type(self).__name__.lower()} {self}>"

    def _apply(self, values: Sequence[int], *, is_shape: bool) -> tuple[int, ...]:
        encodes = isinstance(self, Encoder)
        return _core.codec_apply(pair_of(self.domain), self.permutation, values, encodes, is_shape)

    def _in_order(self, names: list[str], given: Mapping[str, int]) -> list[int]:
        if given.keys() != set(names):
            raise TypeError(
                f"a {self.domain.name} takes {', '.join(names)}, but got {', '.join(given)}"
            )
        return [given[name] for name in names]


class Encoder(_Codec):
    """Reads a tensor into a domain. An extent of -1 is unknown, and passes through."""

    def shape(self, tensor_shape: Sequence[int]) -> dict[str, int]:
        """The domain's shape, by the names of its axes."""
        extents = self._apply(tensor_shape, is_shape=True)
        return {axis.name: extent for axis, extent in zip(self.domain.axes, extents, strict=True)}

    def index(self, **coordinates: int) -> tuple[int, ...]:
        """The tensor's index: `encoder.index(batch=0, channel=1, row=2, column=3)`."""
        values = self._in_order([axis.index_name for axis in self.domain.axes], coordinates)
        return self._apply(values, is_shape=False)


class Decoder(_Codec):
    """The mirror of an encoder: writes a domain into a tensor."""

    def shape(self, **extents: int) -> tuple[int, ...]:
        """The tensor's shape: `decoder.shape(count=1, depth=3, height=720, width=1280)`."""
        values = self._in_order([axis.name for axis in self.domain.axes], extents)
        return self._apply(values, is_shape=True)

    def index(self, tensor_index: Sequence[int]) -> dict[str, int]:
        """The domain's index, by the names of its coordinates."""
        values = self._apply(tensor_index, is_shape=False)
        return {axis.index_name: at for axis, at in zip(self.domain.axes, values, strict=True)}
