"""Chooses a layout for every operator of a graph, so that a run takes the least time.

>>> graph = Graph()
>>> x, y, z = (graph.add_value(("n", 3, 8, 8), "f32") for _ in range(3))
>>> conv = graph.add_operator("conv", "NCHW -> NCHW; in NHWC", [x], [y])
>>> relu = graph.add_operator("relu", "elementwise", [y], [z])
>>> pool = graph.add_operator("pool", "NCHW ->; in NHWC", [z], [])
>>> answer = graph.assign()
>>> answer.choices[relu].results[0].shape
('n', 8, 8, 3)
>>> [(each.transpose, each.bytes) for each in answer.conversions]
[((0, 2, 3, 1), 768)]
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from string import ascii_uppercase as LETTERS
from typing import Any, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core, _dtype, _symbols, remap
from ._codec import Decoder, Domain, Encoder
from ._plan import convert

__all__ = [
    "NOT_STORED",
    "PRODUCED",
    "Answer",
    "Choice",
    "Conversion",
    "Edit",
    "Graph",
    "MoveConstant",
    "Port",
    "Remove",
    "Reshape",
    "Rewire",
    "Target",
    "Transpose",
]

_Value = TypeVar("_Value")
_DEFAULTS = _core.graph_default_target()

PRODUCED = -1
"""In place of a conversion's number: what the value's producer wrote."""

NOT_STORED = -2
"""In place of a conversion's number: no operator needs this order of the elements."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Target:
    """What the estimate of time knows of a back end.

    Time is counted in bytes: 1 is what a transpose takes for a byte, when its runs are long. A run
    is what an innermost loop covers. With the two costs and the margin at 0, only bytes count.
    """

    operator_cost: int = _DEFAULTS[0]
    """Of each transpose, for being an operator at all."""
    run_cost: int = _DEFAULTS[1]
    """Of starting a run. It falls evenly, to nothing at `long_run` elements."""
    long_run: int = _DEFAULTS[2]
    margin: float = _DEFAULTS[3]
    """The estimate's error: a change must save this much more than it adds."""
    max_rank: int = _DEFAULTS[4]
    """From 3. Pinned layouts and the ranks as written are exempt."""


@dataclass(frozen=True, slots=True)
class Port:
    """How an operator reads one operand, or writes one result."""

    layout: str
    """In the rule's letters. An axis that is split stands once for each factor."""
    shape: tuple[int | str, ...]
    value: int
    """The value whose elements these are, before any renaming."""
    conversion: int
    """The conversion to reshape to `shape`, or PRODUCED; for a dissolved operator, NOT_STORED."""
    changed: bool
    """Not as written; the factors of an axis may have moved within its dimension."""
    transpose: tuple[int, ...]
    """The written dimension of each stored one: (0, 2, 3, 1) for NHWC, as axismap.remap takes it.

    A dimension that is split stands more than once, and -1 is a new one of extent 1. Dimensions
    that were merged or dropped to meet `max_rank` are missing, but for the first of those merged.
    """

    def axes(self, axes: Iterable[int]) -> tuple[int, ...]:
        """Where these written dimensions, counted from 0, are stored. A split one is in several."""
        transpose, written = self._after_splitting()
        return remap.axes(transpose, [d for a in axes for d, w in enumerate(written) if w == a])

    def values(self, values: Sequence[_Value]) -> tuple[_Value, ...]:
        """Moves a list with one item for each written dimension. A split one's is repeated."""
        transpose, written = self._after_splitting()
        return remap.values(transpose, [values[d] for d in written])

    def encoder(self, written: Domain | Encoder | Decoder) -> Encoder:
        """Reads the stored tensor. Give the codec of the value as written, or just its domain."""
        domain = written if isinstance(written, Domain) else written.domain
        order = _core.graph_port_codec(self.layout, self.transpose, _permutation_of(written))
        return Encoder(domain, order)

    def _after_splitting(self) -> tuple[tuple[int, ...], list[int]]:
        """(0, 2, 1, 1) is the transpose (0, 3, 1, 2) of a tensor with the dimensions 0, 1, 1, 2."""
        places = sorted(range(len(self.transpose)), key=self.transpose.__getitem__)
        return remap.invert(places), sorted(self.transpose)


@dataclass(frozen=True, slots=True)
class Choice:
    operands: tuple[Port, ...]
    results: tuple[Port, ...]
    listed: int | None
    """Which of the rule's "in" clauses, from 0."""
    changed: bool
    dissolved: bool
    """The operator only renames: leave it out."""
    alternative: int
    """Which of the rules between "|", from 0."""


@dataclass(frozen=True, slots=True)
class Conversion:
    """`source.reshape(shape).transpose(transpose)`. Each reader reshapes the result."""

    value: int
    source: int
    """An earlier conversion, or PRODUCED."""
    shape: tuple[int | str, ...]
    transpose: tuple[int, ...]
    bytes: int
    """0 for a constant."""
    producer: int | None
    consumer: int
    """With the producer, the two operators that disagree."""


@dataclass(frozen=True, slots=True)
class Reshape:
    """Adds `result = source.reshape(shape)`."""

    before: int
    """The operator that first needs the result."""
    source: int
    result: int
    """A new value. These are numbered on from the graph's."""
    shape: tuple[int | str, ...]
    replaces: int | None
    """The removed operator whose name the new one may take."""


@dataclass(frozen=True, slots=True)
class Transpose:
    """Adds `result = source.transpose(transpose)`, which has `shape`. The rest is as in Reshape."""

    before: int
    source: int
    result: int
    shape: tuple[int | str, ...]
    replaces: int | None
    transpose: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class MoveConstant:
    """Adds the constant `result = source.reshape(factors).transpose(transpose).reshape(shape)`."""

    before: int
    source: int
    result: int
    shape: tuple[int | str, ...]
    factors: tuple[int | str, ...]
    transpose: tuple[int, ...]

    def apply(self, source: NDArray[Any]) -> NDArray[Any]:
        """The new constant's elements, from the old one's."""
        factors = np.ascontiguousarray(source).reshape([int(each) for each in self.factors])
        # A plan only moves here, so any type of the same size serves.
        bits = factors.view("c16" if factors.itemsize == 16 else f"u{factors.itemsize}")
        if list(self.transpose) != sorted(self.transpose):
            bits = convert(bits, LETTERS[: bits.ndim], "".join(LETTERS[d] for d in self.transpose))
        return np.asarray(bits).view(source.dtype).reshape([int(each) for each in self.shape])


@dataclass(frozen=True, slots=True)
class Rewire:
    """The operator reads `operands`. Its attributes and its results' shapes follow its ports."""

    operator: int
    operands: tuple[int, ...]
    choice: Choice


@dataclass(frozen=True, slots=True)
class Remove:
    """Nothing reads this reshape or transpose any more."""

    operator: int


Edit: TypeAlias = Reshape | Transpose | MoveConstant | Rewire | Remove


@dataclass(frozen=True, slots=True)
class Answer:
    choices: tuple[Choice, ...]
    """One for each operator."""
    conversions: tuple[Conversion, ...]
    bytes: int
    cost: int
    """The estimate of all the time that depends on layouts."""
    proved: bool
    """No choice among orders of whole axes has a lower `cost`."""
    edits: tuple[Edit, ...]
    """They turn the graph into the answer, in this order. What they do not name stays as it is."""


class Graph:
    """Values, and operators with rules. Both are numbered from 0 as they are added.

    An extent is an integer, a symbol such as "n", or a product such as "2*h*w". The answer holds
    at every size: `sizes` only weighs the estimate, and a symbol that it lacks counts as 1.
    """

    def __init__(self, sizes: Mapping[str, int] | None = None) -> None:
        self._handle = _core.graph()
        self._sizes = dict(sizes or {})
        self._symbols: dict[str, int] = {}
        self._operand_counts: list[int] = []

    def add_value(
        self, shape: Iterable[SupportsIndex | str], dtype: _dtype.DTypeLike, constant: bool = False
    ) -> int:
        """A value that no operator produces is an input, and is stored as written."""
        extents = [self._extent(extent) for extent in shape]
        return _core.graph_add_value(self._handle, extents, _dtype.name_of(dtype), constant)

    def add_operator(
        self, name: str, rule: str, operands: Iterable[int], results: Iterable[int] = ()
    ) -> int:
        """To keep an output as written, give it to an operator with the rule "fixed"."""
        operands = tuple(operands)
        _core.graph_add_operator(self._handle, name, rule, (*operands, *results), len(operands))
        self._operand_counts.append(len(operands))
        return len(self._operand_counts) - 1

    def pin(
        self,
        operator: int,
        port: int,
        codec: Encoder | Decoder,
        written: Encoder | Decoder | None = None,
    ) -> None:
        """Stores an operand or a result as `codec` says. `port` counts operands, then results.

        `written` is the value's codec as written, if that is not the domain's own order.
        """
        if written is not None and written.domain != codec.domain:
            raise ValueError(f"{written!r} and {codec!r} are of different domains")
        old = _permutation_of(written or codec.domain)
        _core.graph_pin(self._handle, operator, port, old, codec.permutation)

    def assign(self, effort: int | None = None, target: Target | None = None) -> Answer:
        """`effort` bounds the steps of the exact search, after which a local search takes over."""
        weights = astuple(target or Target())
        total, cost, count, edits, proved = _core.graph_assign(self._handle, effort or 0, weights)
        names = {extent: name for name, extent in self._symbols.items()}

        def spell(extent: int) -> str:
            number, symbols = _core.graph_factor(self._handle, extent)
            return "*".join([str(number)] * (number != 1) + sorted(names[s] for s in symbols))

        @functools.cache
        def shape_of(extents: tuple[int, ...]) -> tuple[int | str, ...]:
            return tuple(extent if extent >= 0 else spell(extent) for extent in extents)

        def choice(operator: int, split: int) -> Choice:
            rows, listed, changed, dissolved, number = _core.graph_choice(self._handle, operator)
            ports = tuple(Port(row[0], shape_of(row[1]), *row[2:]) for row in rows)
            return Choice(
                ports[:split], ports[split:], _optional(listed), changed, dissolved, number
            )

        def conversion(number: int) -> Conversion:
            row = _core.graph_conversion(self._handle, number)
            value, source, shape, transpose, size, producer, consumer = row
            return Conversion(
                value, source, shape_of(shape), transpose, size, _optional(producer), consumer
            )

        def edit(number: int) -> Edit:
            row = _core.graph_edit(self._handle, number, self._operand_counts)
            kind, operator, source, result, replaces, shape, factors, transpose, operands = row
            made = operator, source, result, shape_of(shape)
            match kind:
                case 0:
                    return Reshape(*made, _optional(replaces))
                case 1:
                    return Transpose(*made, _optional(replaces), transpose)
                case 2:
                    return MoveConstant(*made, shape_of(factors), transpose)
                case 3:
                    return Rewire(operator, tuple(operands), choices[operator])
                case _:
                    return Remove(operator)

        choices = tuple(choice(*each) for each in enumerate(self._operand_counts))
        conversions = tuple(map(conversion, range(count)))
        return Answer(choices, conversions, total, cost, proved, tuple(map(edit, range(edits))))

    def _extent(self, extent: SupportsIndex | str) -> int:
        if type(extent) is int and extent >= 0:
            return extent
        product = 1
        for factor in _symbols.factors_of(extent):
            if isinstance(factor, str):
                if factor not in self._symbols:
                    size = self._sizes.get(factor, 1)
                    self._symbols[factor] = _core.graph_add_symbol(self._handle, factor, size)
                factor = self._symbols[factor]
            elif not isinstance(factor, int) or factor < 0:
                raise ValueError(
                    f"{extent!r} is no extent; give 0 or more, or a symbol such as 'n'"
                )
            product = _core.graph_multiply(self._handle, product, factor)
        return product


def _permutation_of(written: Domain | Encoder | Decoder) -> Sequence[int]:
    return range(len(written.axes)) if isinstance(written, Domain) else written.permutation


def _optional(number: int) -> int | None:
    return number if number >= 0 else None
