"""The layouts of a model's inputs and outputs, for a caller who wants them changed."""

import functools
from collections import deque
from collections.abc import Iterator, Mapping

import onnx_ir as ir

from .. import remap
from .._front_end.check import End
from .._front_end.ends import RECORD, at_rank, name_axes, read_end
from ._facts import Facts
from ._functions import is_elementwise
from ._nodes import ELEMENTWISE, OWN_DOMAINS, RESHAPES, kind, operand, transpose_of
from ._target import SPATIAL

# Where an operand and a result of these have the same rank, their axes are in the same order.
_KEEP_ORDER = (
    ELEMENTWISE
    | {"ArgMax", "ArgMin", "Concat", "Expand", "Pad", "Resize", "Slice", "Split", "Tile"}
    | {"LayerNormalization", "LogSoftmax", "LpNormalization", "RMSNormalization", "Softmax"}
    | {"DequantizeLinear", "DynamicQuantizeLinear", "QLinearConcat", "QuantizeLinear"}
)

Places = tuple[int | None, ...]
"""For each dimension of an end, where it is in another value; None if lost in a reshape."""


def read_ends(
    model: ir.Model, facts: Facts, asked: Mapping[str, str], what: str
) -> dict[ir.Value, End]:
    """`what` is "input" or "output". A layout is "NHWC" or, with the old one, "NCHW->NHWC"."""
    values = {each.name: each for each in getattr(model.graph, f"{what}s")}
    ends = {}
    for name, text in asked.items():
        where = f'{what} "{name}"'
        if name not in values:
            raise ValueError(f"the model has no {where}; it has {', '.join(map(str, values))}")
        value = values[name]
        if value not in facts.shapes or 0 in facts.shapes[value] or value.is_initializer():
            raise ValueError(f"{where} is empty, has a default value, or has no known rank")
        if value.is_graph_input() and value.is_graph_output():
            raise ValueError(f"{where} is both an input and an output, so it has only one layout")
        rank = len(facts.shapes[value])
        recorded = model.metadata_props.get(RECORD + name)
        trace = functools.partial(_trace, model, facts, value)
        if end := read_end(what, name, text, rank, recorded, trace):
            ends[value] = end
    return ends


def _trace(model: ir.Model, facts: Facts, end: ir.Value) -> str | None:
    """Follows an end's axes to the nearest convolutions and pools, which must agree on them."""
    shape = facts.shapes[end]
    found: list[str] = []
    places: dict[ir.Value, Places] = {end: tuple(range(len(shape)))}
    queue = deque([end])
    while queue:
        value = queue.popleft()
        for node in filter(None, [value.producer(), *value.consumers()]):
            layout = _layout_of(model, node, len(shape))
            if layout is None:
                for other, moved in _follow(model, facts, node, value, places[value]):
                    if other not in places and other not in facts.constants:
                        places[other] = moved
                        queue.append(other)
            elif value in (operand(node, 0), node.outputs[0]):
                if len(facts.shapes[value]) != len(shape):
                    continue
                letters = [None if place is None else layout[place] for place in places[value]]
                if named := name_axes(shape, letters):
                    found.append(named)
    long_axes = {tuple(a for a, n in zip(each, shape, strict=True) if n != 1) for each in found}
    return found[0] if len(long_axes) == 1 else None


def _layout_of(model: ir.Model, node: ir.Node, rank: int) -> str | None:
    """The layout that a convolution or the like reads and writes, also as an earlier run's call."""
    function = model.functions.get(node.op_identifier())
    is_call = function is not None and node.domain.startswith(OWN_DOMAINS)
    name = node.op_type.split("_")[0] if is_call else kind(node)
    if name not in SPATIAL or name in _KEEP_ORDER:
        return None
    layout = f"{function.doc_string}".split(",")[0] if function and is_call else "NCHW"
    return at_rank(layout, "NC", rank) if layout.isalpha() else None


def _follow(
    model: ir.Model, facts: Facts, node: ir.Node, value: ir.Value, places: Places
) -> Iterator[tuple[ir.Value, Places]]:
    """The node's other values that hold the same axes as `value`."""
    name, shape = kind(node), facts.shapes[value]
    function = model.functions.get(node.op_identifier())
    x, y = operand(node, 0), node.outputs[0]
    other = y if value is x else x if value is y else None
    if name in _KEEP_ORDER or name.startswith("Reduce") or (function and is_elementwise(function)):
        for each in filter(None, (*node.inputs, *node.outputs)):
            if len(facts.shapes.get(each, ())) == len(shape) > 1:
                yield each, places
    elif other is None or other not in facts.shapes:
        return
    elif name == "Transpose":
        order = transpose_of(node, len(shape))
        transpose = order if other is y else remap.invert(order)
        yield other, tuple(d if d is None else remap.axis(transpose, d) for d in places)
    elif name in RESHAPES:
        # Only a reshape that adds, drops or moves dimensions of 1 keeps the other axes.
        old, new = (
            {d: n for d, n in enumerate(facts.shapes[each]) if n != 1} for each in (value, other)
        )
        if list(old.values()) == list(new.values()):
            yield other, tuple(map(dict[int | None, int](zip(old, new, strict=True)).get, places))
