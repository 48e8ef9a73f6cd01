"""Group normalisation, which exporters write as Reshape, InstanceNormalization, Reshape, Mul, Add.

That reshape merges channels with pixels, so channels-last data would be transposed twice around
each. As one operator it needs no transpose.
"""

from collections.abc import Sequence

import numpy as np
import onnx_ir as ir

from ._builder import Builder, Names
from ._extents import Shape, multiply
from ._facts import Facts
from ._nodes import OPERATOR_NODE, RESHAPES, attribute, kind, only_reader, operand, remove_unused
from ._target import Target

NAME = "GroupNormalization"
FIRST_OPSET = 21
"""Before it, ONNX had no such operator, or one with a scale for each group."""
_FUSED = "axismap.fused"
_QUANTISERS = "QuantizeLinear", "DequantizeLinear"


def needs_expansion(node: ir.Node, opset: int) -> bool:
    """Whether a call's body must be expand(), and not the operator itself.

    A fused node keeps its InstanceNormalization at every opset: ONNX defines GroupNormalization's
    variance as E[x²] - E[x]², which gives NaN where the mean is large beside the spread.
    """
    return kind(node) == NAME and (opset < FIRST_OPSET or _FUSED in node.meta)


def fuse(model: ir.Model, facts: Facts, target: Target) -> bool:
    """Gives each group normalisation the form of opset 21, for the target to pin."""
    graph, opset = model.graph, model.opset_imports[""]
    names = Names(model.graphs())
    changed = False
    for node in list(graph):
        builder = Builder(facts, names, opset)
        if kind(node) == "InstanceNormalization":
            changed |= _fuse(builder, target, graph, node)
        elif kind(node) == NAME and opset < FIRST_OPSET:
            changed |= _spread_scales(builder, target, graph, node)
    return changed


def expand(builder: Builder, node: ir.Node, inputs: Sequence[ir.Value | None]) -> ir.Value:
    """The usual expansion, for the body of the function that stands for `node`."""
    x, scale, bias = inputs
    groups, facts = attribute(node, "num_groups"), builder.facts
    dtype = facts.dtype(node.outputs[0]).numpy()
    ones, zeros = (
        builder.constant(ir.tensor(np.full(groups, number, dtype)), name)
        for number, name in ((1, "ones"), (0, "zeros"))
    )
    y = builder.add("Reshape", x, builder.integers([0, groups, -1]))
    y = builder.add("InstanceNormalization", y, ones, zeros, name=OPERATOR_NODE)
    if "epsilon" in node.attributes:
        builder.nodes[-1].attributes.add(ir.RefAttr("epsilon", "epsilon", ir.AttributeType.FLOAT))
    y = builder.add("Reshape", y, builder.add("Shape", x))
    spatial = builder.integers(range(1, len(facts.shapes[node.outputs[0]]) - 1))
    y = builder.add("Mul", y, builder.add("Unsqueeze", scale, spatial))
    return builder.add("Add", y, builder.add("Unsqueeze", bias, spatial))


def _channels(target: Target, shape: Shape | None) -> int | None:
    fits = shape is not None and 0 not in shape and target.options(NAME, len(shape))
    return shape[1] if fits and shape is not None and isinstance(shape[1], int) else None


def _quantises(facts: Facts, node: ir.Node) -> bool:
    """With one scale, so that it can change places with a reshape."""
    return kind(node) in _QUANTISERS and facts.is_scalar(operand(node, 1))


def _to_reshape(
    facts: Facts, node: ir.Node, forwards: bool
) -> tuple[ir.Node | None, list[ir.Node]]:
    """The Reshape before or after a node, and the quantising nodes between the two, in order."""
    between: list[ir.Node] = []
    while value := node.outputs[0] if forwards else node.inputs[0]:
        found = only_reader(value) if forwards else value.producer()
        if found is not None and kind(found) == "Reshape":
            return found, between if forwards else between[::-1]
        if found is None or not _quantises(facts, found) or not only_reader(value):
            break
        between.append(node := found)
    return None, []


def _repeats(pair: Sequence[ir.Node], neighbour: ir.Node | None) -> bool:
    """Whether a quantiser put this pair beside a Reshape, with the parameters of its other side."""
    return (
        [kind(node) for node in pair] == list(_QUANTISERS)
        and neighbour is not None
        and kind(neighbour) in _QUANTISERS
        and all(node.inputs[1:] == neighbour.inputs[1:] and operand(node, 2) for node in pair)
    )


def _pass_through(value: ir.Value, nodes: Sequence[ir.Node]) -> ir.Value:
    """Gives a chain of quantising nodes this value, which has another shape than they had."""
    for node in nodes:
        node.replace_input_with(0, value)
        value = node.outputs[0]
        value.shape = None
    return value


def _for_channels(builder: Builder, value: ir.Value, groups: int, channels: int) -> ir.Value:
    """Repeats each group's number for each of its channels."""
    numbers = builder.facts.numbers(value)
    if numbers is not None:
        return builder.constant(ir.tensor(numbers.repeat(channels // groups)), f"{value.name}")
    node = value.producer()
    if node and _quantises(builder.facts, node) and (integers := node.inputs[0]):
        spread = _for_channels(builder, integers, groups, channels)
        result = builder.add(node.op_type, spread, *node.inputs[1:])
        builder.nodes[-1].domain = node.domain
        builder.nodes[-1].attributes.update(node.attributes)
        return result
    return builder.add(
        "Gather", value, builder.integers(np.arange(channels) // (channels // groups))
    )


def _affine_step(facts: Facts, y: ir.Value, name: str) -> tuple[ir.Value, ir.Value] | None:
    """The result and the other operand of a following Mul or Add with one number a channel."""
    node, shape = only_reader(y), facts.shapes[y]
    if node is None or kind(node) != name:
        return None
    (other,) = (value for value in node.inputs if value is not y)
    wanted = (shape[1], *[1] * (len(shape) - 2))
    if other not in facts.constants or facts.shapes.get(other) not in (wanted, (1, *wanted)):
        return None
    return node.outputs[0], other


def _as_list(builder: Builder, value: ir.Value) -> ir.Value:
    """A constant of shape [C,1,1] as [C]."""
    facts = builder.facts
    while (node := value.producer()) and kind(node) in RESHAPES and node.inputs[0] in facts.shapes:
        value = node.inputs[0] or value
    shape = (multiply(*facts.shapes[value]),)
    if facts.shapes[value] != shape and value in facts.tensors:
        return builder.constant(ir.tensor(facts.tensors[value].numpy().ravel()), f"{value.name}")
    builder.note_shape(value, facts.shapes[value])
    return builder.reshape(value, shape)


def _fuse(builder: Builder, target: Target, graph: ir.Graph, node: ir.Node) -> bool:
    facts = builder.facts
    _, scale, bias = node.inputs
    split, before = _to_reshape(facts, node, forwards=False)
    merge, after = _to_reshape(facts, node, forwards=True)
    if not (split and merge and scale and bias and (x := split.inputs[0])):
        return False
    y = merge.outputs[0]
    shape, by_groups = facts.shapes.get(x), facts.shapes.get(split.outputs[0])
    channels = _channels(target, shape)
    if not (shape and by_groups and channels and facts.shapes.get(y) == shape):
        return False
    groups = by_groups[1]
    if by_groups[0] != shape[0] or not isinstance(groups, int) or channels % groups:
        return False

    operands = [_for_channels(builder, each, groups, channels) for each in (scale, bias)]
    ones, zeros = facts.numbers(scale), facts.numbers(bias)
    is_plain = ones is not None and zeros is not None and (ones == 1).all() and (zeros == 0).all()
    if is_plain and not after:
        for index, name in enumerate(["Mul", "Add"]):
            if step := _affine_step(facts, y, name):
                y, operands[index] = step[0], _as_list(builder, step[1])
    source, reader = x.producer(), only_reader(y)
    if _repeats(before, source) and source and kind(source) == "DequantizeLinear":
        before = []
    if _repeats(after, reader):
        after = []
    attributes = [ir.AttrInt64("num_groups", groups), *node.attributes.values()]
    inputs = [_pass_through(x, before), *operands]
    fused = ir.Node("", NAME, inputs, attributes, outputs=[ir.Value()], name=node.name)
    fused.metadata_props.update(node.metadata_props)
    fused.meta[_FUSED] = True
    builder.nodes.append(fused)
    made = builder.insert(graph, before=after[0] if after else y.producer())
    fused.outputs[0].name = node.outputs[0].name
    result = _pass_through(fused.outputs[0], after)
    result.name, result.type, result.shape = y.name, y.type, y.shape
    result.metadata_props.update(y.metadata_props)
    y.replace_all_uses_with(result, replace_graph_outputs=True)
    remove_unused(graph, [y, node.outputs[0], *made])
    facts.shapes[result], facts.types[result] = shape, facts.types[y]
    return True


def _spread_scales(builder: Builder, target: Target, graph: ir.Graph, node: ir.Node) -> bool:
    x, *parameters = node.inputs
    channels = _channels(target, builder.facts.shapes.get(x))
    groups = attribute(node, "num_groups")
    replaced = []
    for index, value in enumerate(parameters, 1):
        if (
            value
            and channels
            and channels != groups
            and builder.facts.shapes.get(value) == (groups,)
        ):
            node.replace_input_with(index, _for_channels(builder, value, groups, channels))
            replaced.append(value)
    builder.insert(graph, before=node)
    remove_unused(graph, replaced)
    return bool(replaced)
