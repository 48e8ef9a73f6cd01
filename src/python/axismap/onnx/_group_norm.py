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
from ._nodes import OPERATOR_NODE, RESHAPES, attribute, kind, remove_unused
from ._target import Target

NAME = "GroupNormalization"
FIRST_OPSET = 21
"""Before it, ONNX had no such operator, or one with a scale for each group."""
_FUSED = "axismap.fused"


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


def _only_reader(value: ir.Value) -> ir.Node | None:
    uses = value.uses()
    is_private = len(uses) == 1 and not value.is_graph_output()
    return next((use.node for use in uses if is_private and use.node.graph is value.graph), None)


def _for_channels(builder: Builder, value: ir.Value, groups: int, channels: int) -> ir.Value:
    """Repeats each group's number for each of its channels."""
    numbers = builder.facts.numbers(value)
    if numbers is not None:
        return builder.constant(ir.tensor(numbers.repeat(channels // groups)), f"{value.name}")
    return builder.add(
        "Gather", value, builder.integers(np.arange(channels) // (channels // groups))
    )


def _affine_step(facts: Facts, y: ir.Value, name: str) -> tuple[ir.Value, ir.Value] | None:
    """The result and the other operand of a following Mul or Add with one number a channel."""
    node, shape = _only_reader(y), facts.shapes[y]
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
    grouped, scale, bias = node.inputs
    split, merge = grouped.producer() if grouped else None, _only_reader(node.outputs[0])
    if not (split and merge and kind(split) == kind(merge) == "Reshape" and scale and bias):
        return False
    x, y = split.inputs[0], merge.outputs[0]
    shape, by_groups = facts.shapes.get(x), facts.shapes.get(split.outputs[0])
    channels = _channels(target, shape)
    if not (shape and by_groups and channels and facts.shapes.get(y) == shape):
        return False
    groups = by_groups[1]
    if by_groups[0] != shape[0] or not isinstance(groups, int) or channels % groups:
        return False

    operands = [_for_channels(builder, each, groups, channels) for each in (scale, bias)]
    ones, zeros = facts.numbers(scale), facts.numbers(bias)
    if ones is not None and zeros is not None and (ones == 1).all() and (zeros == 0).all():
        for index, name in enumerate(["Mul", "Add"]):
            if step := _affine_step(facts, y, name):
                y, operands[index] = step[0], _as_list(builder, step[1])
    attributes = [ir.AttrInt64("num_groups", groups), *node.attributes.values()]
    result = ir.Value(name=y.name, type=y.type, shape=y.shape, metadata_props=y.metadata_props)
    fused = ir.Node("", NAME, [x, *operands], attributes, outputs=[result], name=node.name)
    fused.metadata_props.update(node.metadata_props)
    fused.meta[_FUSED] = True
    builder.nodes.append(fused)
    made = builder.insert(graph, before=y.producer())
    y.replace_all_uses_with(result, replace_graph_outputs=True)
    remove_unused(graph, [y, *made])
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
