"""The rules of ONNX's operators that can run in more than one order, and how each is then updated.

An operator that is not here, or whose axes are not known before the model runs, stays as written.
"""

from collections.abc import Callable, Iterable, Sequence
from string import ascii_uppercase as LETTERS

import onnx_ir as ir

from . import _products, _scatter
from ._extents import multiply
from ._facts import Facts
from ._nodes import (
    ELEMENTWISE,
    RESHAPES,
    attribute,
    feature_inputs,
    kind,
    only_reader,
    operand,
    present,
    transpose_of,
)
from ._rule import Change, Rule

_BEFORE_A_PRODUCT = ELEMENTWISE | RESHAPES | {"DequantizeLinear", "QuantizeLinear"}


def rule_of(facts: Facts, node: ir.Node) -> Rule | None:
    name = kind(node)
    first = next((node.inputs[index] for index in feature_inputs(node)), None)
    if first not in facts.shapes or node.outputs[0] not in facts.shapes:
        return None
    rank = len(facts.shapes[first])
    if name in RESHAPES or (name == "Identity" and first in facts.constants):
        return Rule("reshape")
    if name == "Dropout" and facts.integers(node, 2) not in ([], [0]):
        return None  # in training, a seed gives the same mask only in the same order
    if name in ELEMENTWISE:
        return elementwise(node)
    make = _reduce if name.startswith("Reduce") else _RULES.get(name)
    return make(facts, node, rank) if make is not None else None


def elementwise(node: ir.Node) -> Rule:
    return Rule("elementwise", feature_inputs(node), _outputs(node))


def _outputs(node: ir.Node) -> list[int]:
    return [index for index, value in enumerate(node.outputs) if value.name]


def _listed(name: str, axes: Iterable[int]) -> str:
    return f"{name} {','.join(map(str, axes))}"


def _rank(facts: Facts, value: ir.Value | None) -> int | None:
    return len(facts.shapes[value]) if value in facts.shapes else None


def _transpose(facts: Facts, node: ir.Node, rank: int) -> Rule:
    return Rule(_listed("transpose", transpose_of(node, rank)))


def _along(
    default: int, operands: Callable[[ir.Node], Sequence[int]] = lambda node: (0,)
) -> "_Make":
    """For an operator that works along its attribute `axis`."""

    def make(facts: Facts, node: ir.Node, rank: int) -> Rule:
        axis = attribute(node, "axis", default)
        return Rule(f"along {axis}", operands(node), _outputs(node), _move_axis(axis, rank))

    return make


def _move_axis(axis: int, rank: int) -> Callable[[Change], None]:
    def update(change: Change) -> None:
        dimension = change.axis(axis % rank)
        if dimension != axis % len(change.port.shape):
            change.set_attribute("axis", dimension)

    return update


def _reduce(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    axes = facts.integers(node, 1, "axes")
    if node.op_type == "MeanVarianceNormalization":
        axes = attribute(node, "axes", [0, 2, 3])
    if axes is None or len({axis % max(rank, 1) for axis in axes}) < len(axes):
        return None
    if not axes:
        return Rule(
            _listed("reduce", () if attribute(node, "noop_with_empty_axes") else range(rank))
        )

    def update(change: Change) -> None:
        moved = sorted(change.axes(axis % rank for axis in axes))
        if operand(node, 1) is not None:
            change.set_input(1, change.builder.integers(moved))
        else:
            change.set_attribute("axes", moved)

    return Rule(_listed("reduce", axes), update=update)


def _cumulative(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    axes, given = facts.integers(node, 1), node.inputs[1]
    if not axes:
        return None

    def update(change: Change) -> None:
        change.set_input(1, change.builder.integers(change.axes([axes[0] % rank]), given))

    return Rule(_listed("along", axes), update=update)


def _slice(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    starts, axes, like = facts.extents(node.inputs[1]), facts.integers(node, 3), node.inputs[1]
    if starts is None or axes is None:
        return None
    sliced = [axis % rank for axis in axes or range(len(starts))]

    def update(change: Change) -> None:
        change.set_input(3, change.builder.integers(change.axes(sliced), like))

    is_strided = set(facts.integers(node, 4) or [1]) != {1}
    return Rule(_listed("gather" if is_strided else "slice", sliced), update=update)


def _per_axis(filler: int, lists: int) -> "_Make":
    """For Pad and Tile, whose second input has one or two lists of a number for each axis."""

    def make(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
        numbers, axes, like = facts.integers(node, 1), facts.integers(node, 3), operand(node, 3)
        if axes is None:
            return None
        touched = [axis % rank for axis in axes]
        if like is None:
            touched = [a for a in range(rank) if not numbers or set(numbers[a::rank]) != {filler}]

        def update(change: Change) -> None:
            builder = change.builder
            picks = [i * rank + axis for i in range(lists) for axis in change.values(range(rank))]
            if like is not None:
                change.set_input(3, builder.integers(change.axes(touched), like))
            elif numbers is not None:
                change.set_input(1, builder.integers(numbers[i] for i in picks))
            else:
                change.set_input(1, builder.add("Gather", node.inputs[1], builder.integers(picks)))

        return Rule(_listed("along", touched), update=update)

    return make


def _to_shape(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    """Expand and ConstantOfShape."""
    index = 1 if node.op_type == "Expand" else 0
    asked, shape = facts.extents(node.inputs[index]), facts.shapes[node.outputs[0]]
    if asked is None or not shape:
        return None
    is_static = isinstance(multiply(*shape), int)

    def update(change: Change) -> None:
        builder = change.builder
        if is_static:
            change.set_input(index, builder.extents(change.result_shape))
            return
        given = node.inputs[index]
        if len(asked) < len(shape):
            ones = builder.integers([1] * (len(shape) - len(asked)))
            given = builder.add("Concat", ones, given, axis=0)
        picks = builder.integers(change.values(range(len(shape))))
        change.set_input(index, builder.add("Gather", given, picks))

    letters = LETTERS[: len(shape)]
    text = "elementwise" if index == 1 else f"-> {letters}"
    return Rule(text if is_static else f"{text}; whole {letters}", range(index), update=update)


def _quantize(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    axis = attribute(node, "axis", 1)
    if attribute(node, "block_size"):
        return Rule(f"along {axis}", present(node), update=_move_axis(axis, rank))
    if facts.is_scalar(operand(node, 1)):
        return Rule("elementwise")
    return Rule(f"along {axis}", update=_move_axis(axis, rank))


def _softmax(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    """Two kinds keep their axis last, and let its factors move within it.

    One is an old Softmax after lifting, which reads flattened axes. The other is attention's: it
    is the largest tensor there, and a runtime would transpose it twice to work along an outer axis.
    """
    maker = node.inputs[0].producer() if node.inputs[0] else None
    reader = only_reader(node.outputs[0])
    while reader is not None and kind(reader) in _BEFORE_A_PRODUCT:
        reader = only_reader(reader.outputs[0])
    is_lifted = maker is not None and kind(maker) == "Flatten"
    is_attention = reader is not None and kind(reader) == "MatMul"
    if attribute(node, "axis", -1) in (-1, rank - 1) and (is_lifted or is_attention):
        return _layer_norm(facts, node, rank)
    return _along(-1)(facts, node, rank)


def _quantised_softmax(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    """Before opset 13 it ran over all the axes from `axis` on."""
    return _along(-1)(facts, node, rank) if attribute(node, "opset", 0) >= 13 else None


def _gather(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    axis, count = attribute(node, "axis", 0) % rank, _rank(facts, node.inputs[1])
    if count is None:
        return None
    merged = (axis, axis + count) if count > 1 else None
    update = _move_axis(attribute(node, "axis", 0), rank)
    return Rule(f"gather {axis}", update=update, merged=merged)


def _elements(facts: Facts, node: ir.Node, rank: int) -> Rule:
    """GatherElements and ScatterElements, whose indices may be shorter along any axis."""
    update = _move_axis(attribute(node, "axis", 0), rank)
    return Rule(_listed("along", range(rank)), present(node), update=update)


def _layer_norm(facts: Facts, node: ir.Node, rank: int) -> Rule:
    axis = attribute(node, "axis", -1)

    def update(change: Change) -> None:
        if axis >= 0 and len(change.port.shape) != rank:
            change.set_attribute("axis", axis - rank)

    return Rule(f"layer-norm {axis}", present(node), _outputs(node), update)


def _batch_norm(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    fits = rank == 2 and _outputs(node) == [0]
    return Rule("AB, B, B, B, B -> AB; innermost AB", present(node)) if fits else None


def _trilu(facts: Facts, node: ir.Node, rank: int) -> Rule:
    last = LETTERS[rank - 2 : rank]
    return Rule(f"elementwise; whole {last}; innermost {last}")


_Make = Callable[[Facts, ir.Node, int], Rule | None]
_RULES: dict[str, _Make] = {
    "BatchNormalization": _batch_norm,
    "BiasGelu": lambda facts, node, rank: Rule("layer-norm -1", present(node)),
    "CastLike": lambda facts, node, rank: Rule("elementwise", ignored=(1,)),
    "DynamicQuantizeLinear": lambda facts, node, rank: Rule("elementwise"),
    "Einsum": _products.einsum,
    "Gather": _gather,
    "Gemm": _products.gemm,
    "MeanVarianceNormalization": _reduce,
    "Pad": _per_axis(filler=0, lists=2),
    "QLinearSoftmax": _quantised_softmax,
    "ScatterND": _scatter.scatter,
    "Slice": _slice,
    "Tile": _per_axis(filler=1, lists=1),
    "Transpose": _transpose,
    "Trilu": _trilu,
    **dict.fromkeys(["ArgMax", "ArgMin", "Split"], _along(0)),
    **dict.fromkeys(["Hardmax", "LpNormalization", "TopK"], _along(-1)),
    **dict.fromkeys(["LogSoftmax", "Softmax"], _softmax),
    **dict.fromkeys(["Concat", "QLinearConcat"], _along(0, feature_inputs)),
    **dict.fromkeys(["ConstantOfShape", "Expand"], _to_shape),
    **dict.fromkeys(["CumProd", "CumSum"], _cumulative),
    **dict.fromkeys(["DequantizeLinear", "QuantizeLinear"], _quantize),
    **dict.fromkeys(["GatherElements", "ScatterElements"], _elements),
    **dict.fromkeys(["LayerNormalization", "RMSNormalization"], _layer_norm),
    **dict.fromkeys(["MatMul", "MatMulInteger", "QLinearMatMul"], _products.matmul),
}
