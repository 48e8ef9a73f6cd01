"""Follows the arithmetic that exporters leave on shapes: Shape, Gather, Mul and the like.

Only what every runtime computes alike is folded: moving elements, and exact arithmetic.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from ._extents import Extent, Product, Symbols, divide, factors, multiply
from ._facts import Contents, Facts
from ._nodes import attribute, kind

Evaluate = Callable[[Sequence[Contents | None]], list[Contents]]
"""Runs the node on numbers."""

# Operators that only pick elements, and the inputs that they pick from.
_PICKS = {
    "Concat": slice(None),
    "Where": slice(1, 3),
    **dict.fromkeys(
        [
            "Expand",
            "Flatten",
            "Gather",
            "Identity",
            "Reshape",
            "Slice",
            "Split",
            "Squeeze",
            "Tile",
            "Transpose",
            "Unsqueeze",
        ],
        slice(1),
    ),
}
_WIDE_TYPES = {ir.DataType.INT32, ir.DataType.INT64, ir.DataType.FLOAT, ir.DataType.DOUBLE}
_EXACT = (
    {"Abs", "Add", "Ceil", "Floor", "Max", "Min", "Mul", "Neg", "Reciprocal", "Sqrt", "Sub"}
    | {"And", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Not", "Or"}
    | {"Cast", "CastLike"}
)
_EXACT_ON_INTEGERS = {"Range", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum"}


def fold(facts: Facts, node: ir.Node, evaluate: Evaluate) -> list[Contents] | None:
    """The contents of a node's results, which are small, or None."""
    name = kind(node)
    if name in ("Shape", "Size"):
        shape = facts.shapes.get(node.inputs[0])
        if shape is None:
            return None
        part = shape[attribute(node, "start", 0) : attribute(node, "end")]
        return [np.array(part if name == "Shape" else multiply(*shape), object)]
    if any(value is not None and value not in facts.contents for value in node.inputs):
        return None
    inputs = [None if value is None else facts.contents[value] for value in node.inputs]
    given = [each for each in inputs if each is not None]
    are_numbers = all(each.dtype != object for each in given)
    if name in _PICKS or name == "ConstantOfShape":
        return evaluate(inputs) if are_numbers else _pick(inputs, _PICKS.get(name), evaluate)
    types = {facts.dtype(value) for value in (*node.inputs, *node.outputs) if value is not None}
    if not types <= _WIDE_TYPES | {ir.DataType.BOOL}:
        return None
    dtype = facts.dtype(node.outputs[0])
    is_float = any(each.is_floating_point() for each in types)
    if are_numbers and (name in _EXACT or name in ({"Div"} if is_float else _EXACT_ON_INTEGERS)):
        # Runtimes differ on NaN, and on a float that no integer can hold.
        is_tame = not is_float or all((abs(each) < 2**31).all() for each in given)
        return evaluate(inputs) if is_tame else None
    if name in ("Cast", "Ceil", "Floor") and dtype in _WIDE_TYPES:
        rounded = {"Ceil": math.ceil, "Floor": math.floor}.get(name, math.trunc)

        def convert(a: object) -> object:
            if isinstance(a, float) and math.isfinite(a) and (name != "Cast" or dtype.is_integer()):
                a = rounded(a)
            return _fitted(_as_extent(a), dtype)

        return [np.asarray(np.frompyfunc(convert, 1, 1)(given[0]), object)]
    if name == "ReduceProd" and given[0].ndim == 1 and not is_float:
        shape = facts.shapes[node.outputs[0]]
        is_whole = multiply(*shape) == 1 and None not in given[0].tolist()
        whole = _fitted(multiply(*given[0].tolist()), dtype) if is_whole else None
        return [np.full([1] * len(shape), whole, object)] if whole is not None else None
    if name in _BINARY and len(given) == 2:

        def combine(a: object, b: object) -> object:
            x, y = _as_extent(a), _as_extent(b)
            if x is None or y is None:
                return None
            return _fitted(_combine(facts.symbols, node, x, y, is_float), dtype)

        return [np.asarray(np.frompyfunc(combine, 2, 1)(*given), object)]
    return None


def _pick(
    inputs: list[Contents | None], picked: slice | None, evaluate: Evaluate
) -> list[Contents] | None:
    """Runs the operator on indices in place of the elements, which may be symbolic."""
    if picked is None:
        return None
    elements: list[Any] = []
    numbered = list(inputs)
    for index in range(len(inputs))[picked]:
        if (each := inputs[index]) is not None:
            numbered[index] = np.arange(each.size).reshape(each.shape) + len(elements)
            elements += each.reshape(-1).tolist()
    if any(each is not None and each.dtype == object for each in numbered):
        return None
    table = np.array(elements, object)
    return [np.asarray(table[result], object) for result in evaluate(numbered)]


def _as_extent(element: object) -> Extent | None:
    if isinstance(element, int | Product):
        return element
    return int(element) if isinstance(element, float) and element.is_integer() else None


def _fitted(extent: Extent | None, dtype: ir.DataType) -> Extent | None:
    """None for a number that would overflow or be rounded in this type."""
    bits = 24 if dtype.is_floating_point() else dtype.bitwidth - 1
    return None if isinstance(extent, int) and not -(2**bits) <= extent < 2**bits else extent


_BINARY: dict[str, Callable[[int, int], int]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": operator.floordiv,
    "Mod": operator.mod,
    "Max": max,
    "Min": min,
    "Equal": operator.eq,
}


def _combine(
    symbols: Symbols, node: ir.Node, a: Extent, b: Extent, is_float: bool
) -> Extent | None:
    name = node.op_type
    if name == "Mul":
        return multiply(a, b)
    if name in ("Add", "Sub"):
        return symbols.add(a, multiply(b, 1 if name == "Add" else -1))
    if name == "Equal":
        # Exporters compare a shape with -1, which asks for no extent in particular.
        is_minus_one = -1 in (a, b) and (symbols.is_natural(a) or symbols.is_natural(b))
        known = a == b or is_minus_one or (isinstance(a, int) and isinstance(b, int))
        return a == b if known else None
    x, y = symbols.size(a), symbols.size(b)
    if name in ("Div", "Mod") and (is_float or y <= 0):
        return None
    # Div and fmod round towards 0 where Python rounds down, which differs for a negative dividend.
    if (name == "Div" or attribute(node, "fmod")) and not symbols.is_natural(a):
        if isinstance(a, int) and isinstance(b, int):
            return -_BINARY[name](-a, b)
        return symbols.new(_BINARY[name](abs(x), y), ("towards 0", name, a, b))
    if isinstance(a, int) and isinstance(b, int):
        return _BINARY[name](a, b)
    if name == "Div" and isinstance(b, int):
        return symbols.floor(a, 0, b)
    quotient = divide(a, b) if name == "Div" else None
    if quotient is not None and factors(quotient).number.denominator == 1:
        return quotient
    return symbols.new(_BINARY[name](x, y), (name, a, b))
