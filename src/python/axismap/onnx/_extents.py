"""Extents that depend on the inputs' sizes, in a form where equal ones are seen to be equal.

An extent is an integer, or a fraction times symbols. Whatever else a model computes, such as the
height after a strided convolution, becomes a symbol of its own, and the same formula always gives
the same symbol.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Product:
    number: Fraction
    symbols: tuple[int, ...]  # ascending, with repeats; never empty in an extent


Extent: TypeAlias = int | Product
Shape: TypeAlias = tuple[Extent, ...]


def factors(extent: Extent) -> Product:
    return Product(Fraction(extent), ()) if isinstance(extent, int) else extent


def _extent(number: Fraction, symbols: Iterable[int]) -> Extent:
    symbols = tuple(sorted(symbols))
    return Product(number, symbols) if symbols and number else int(number)


def multiply(*extents: Extent) -> Extent:
    if all(isinstance(extent, int) for extent in extents):
        return math.prod(extent for extent in extents if isinstance(extent, int))
    parts = [factors(extent) for extent in extents]
    number = math.prod((part.number for part in parts), start=Fraction(1))
    return _extent(number, (symbol for part in parts for symbol in part.symbols))


def divide(dividend: Extent, divisor: Extent) -> Extent | None:
    """The quotient of a division that is known to leave nothing, if it has this form."""
    a, b = factors(dividend), factors(divisor)
    left = list(a.symbols)
    for symbol in b.symbols:
        if symbol not in left:
            return None
        left.remove(symbol)
    if not b.number or not (left or (a.number / b.number).denominator == 1):
        return None
    return _extent(a.number / b.number, left)


def symbols_in(*extents: Extent) -> set[int]:
    return {symbol for each in extents if isinstance(each, Product) for symbol in each.symbols}


def lone_symbol(extent: Extent) -> int | None:
    """The symbol that an extent is a plain multiple of."""
    return extent.symbols[0] if isinstance(extent, Product) and len(extent.symbols) == 1 else None


class Symbols:
    def __init__(self) -> None:
        self._sizes: list[int] = []
        self._divisors: list[int] = []  # what the model's reshapes show to divide each
        self._by_formula: dict[Hashable, Product] = {}
        self._floors: dict[Extent, tuple[Extent, int, int]] = {}
        self._sums: dict[frozenset[Extent], Extent] = {}  # of the two parts of a cut
        self.measured: set[int] = set()  # the symbols that some tensor has a dimension of

    def new(self, size: int, formula: Hashable = None) -> Product:
        """`size` is its value at the sizes that weigh the bytes."""
        if formula is not None and formula in self._by_formula:
            return self._by_formula[formula]
        self._sizes.append(size)
        self._divisors.append(1)
        self._by_formula[formula] = Product(Fraction(1), (len(self._sizes) - 1,))
        return self._by_formula[formula]

    def size(self, extent: Extent) -> int:
        if isinstance(extent, int):
            return extent
        return math.floor(extent.number * math.prod(self._sizes[s] for s in extent.symbols))

    def floor(self, extent: Extent, offset: int, divisor: int = 1) -> Extent:
        """(extent + offset) // divisor."""
        if isinstance(extent, int):
            return (extent + offset) // divisor
        base, inner_offset, inner_divisor = self._floors.get(extent, (extent, 0, 1))
        offset, divisor = inner_offset + offset * inner_divisor, inner_divisor * divisor
        common = math.gcd(divisor, int(self._whole_number(base)))
        base, offset, divisor = divide(base, common) or base, offset // common, divisor // common
        if (offset, divisor) == (0, 1):
            return base
        result = self.new((self.size(base) + offset) // divisor, ("floor", base, offset, divisor))
        self._floors[result] = (base, offset, divisor)
        return result

    def is_natural(self, extent: Extent) -> bool:
        """Whether it is 0 or more at every size, which h - 5 is not."""
        if extent in self._floors:
            base, offset, _ = self._floors[extent]
            if offset >= 0 and self.is_natural(base):
                return True
        return factors(extent).number >= 0 and symbols_in(extent) <= self.measured

    def without_floor(self, extent: Extent) -> Extent:
        """What an extent is if each division in it leaves nothing."""
        parts: list[Extent] = []
        for symbol in factors(extent).symbols:
            own = Product(Fraction(1), (symbol,))
            base, offset, divisor = self._floors.get(own, (own, 0, 1))
            parts.append((divide(base, divisor) if offset == 0 else None) or own)
        whole = factors(multiply(*parts))
        return _extent(whole.number * factors(extent).number, whole.symbols)

    def add(self, a: Extent, b: Extent) -> Extent:
        if isinstance(b, int):
            return self.floor(a, b)
        if isinstance(a, int):
            return self.floor(b, a)
        if a.symbols == b.symbols:
            return _extent(a.number + b.number, a.symbols)
        parts = frozenset((a, b))
        return self._sums.get(parts) or self.new(self.size(a) + self.size(b), ("add", parts))

    def cut(self, extent: Extent, at: Extent) -> tuple[Extent, Extent]:
        """The lengths of [:at] and [at:], which a roll joins again."""
        size = len(range(self.size(extent))[: self.size(at)])
        head = self.new(size, ("head", extent, at))
        tail = self.new(self.size(extent) - size, ("tail", extent, at))
        self._sums[frozenset((head, tail))] = extent
        return head, tail

    def take_as_whole(self, extent: Extent) -> bool:
        """Notes that an extent such as h/2 is whole, so that h is even.

        Returns False for one such as h*w/2, where it is not known which symbol is even.
        """
        symbol = lone_symbol(extent)
        if symbol is not None:
            denominator = factors(extent).number.denominator
            self._divisors[symbol] = math.lcm(self._divisors[symbol], denominator)
        return self._whole_number(extent).denominator == 1

    # axismap.graph takes whole numbers only, so there each symbol is divided by its divisor.

    def graph_sizes(self) -> dict[str, int]:
        return {f"s{symbol}": self._graph_size(symbol) for symbol in range(len(self._sizes))}

    def to_graph(self, extent: Extent) -> int | str:
        if isinstance(extent, int):
            return extent
        return "*".join([str(self._whole_number(extent)), *(f"s{s}" for s in extent.symbols)])

    def from_graph(self, extent: int | str) -> Extent:
        if isinstance(extent, int):
            return extent
        words = extent.split("*")
        symbols = [int(word[1:]) for word in words if word[0] == "s"]
        number = math.prod(int(word) for word in words if word[0] != "s")
        return _extent(Fraction(number, math.prod(self._divisors[s] for s in symbols)), symbols)

    def weight(self, extent: Extent) -> int:
        """An extent's size as axismap.graph counts it, where every symbol is at least 1."""
        sizes = map(self._graph_size, factors(extent).symbols)
        return int(self._whole_number(extent)) * math.prod(sizes)

    def _graph_size(self, symbol: int) -> int:
        return max(self._sizes[symbol] // self._divisors[symbol], 1)

    def _whole_number(self, extent: Extent) -> Fraction:
        product = factors(extent)
        return product.number * math.prod(self._divisors[s] for s in product.symbols)
