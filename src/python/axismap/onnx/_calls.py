"""An operator that a target pins becomes a call of a model-local function.

The function's body is that one operator in standard ONNX, between transposes. So a back end matches
the call, and any runtime can check the result.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import onnx_ir as ir

from .._front_end.ends import MAX_RANK, at_rank, written
from .._layout import Layout
from ..graph import Choice, Graph, Reshape, Transpose
from ..graph import Target as Weights
from . import _group_norm
from ._builder import Builder, Names
from ._extents import Shape
from ._facts import Facts
from ._nodes import OPERATOR_NODE, OWN_DOMAINS, attribute, kind, node_error, present
from ._target import SPATIAL, Option, Target

_FIRST_IR_WITH_FUNCTIONS = 8


@dataclass(frozen=True)
class Pin:
    """The layouts that a target offers for one node."""

    operands: Sequence[int]
    results: Sequence[int]
    terms: Sequence[str]  # as written: of those operands, then of those results
    options: Sequence[Option]
    text: str
    is_standard: bool  # false for a GroupNormalization whose body must be its expansion

    def is_call(self, choice: Choice) -> bool:
        return choice.changed or not self.is_standard


def pin_of(target: Target, facts: Facts, node: ir.Node, opset: int) -> Pin | None:
    name = kind(node)
    if name not in target.operators or node.outputs[0] not in facts.shapes:
        return None
    shape = facts.shapes[node.outputs[0]]
    rank = len(shape)
    is_standard = not _group_norm.needs_expansion(node, opset)
    # Without the number of channels, an old GroupNormalization's scales cannot be spread over them.
    if _resizes_channels_last(facts, node) or not (is_standard or isinstance(shape[1], int)):
        return None
    if name in SPATIAL:
        operands, results, filter_index = SPATIAL[name]
    else:
        operands, results = (
            tuple(i for i, value in enumerate(values) if len(facts.shapes.get(value, ())) == rank)
            for values in (node.inputs, node.outputs)
        )
        filter_index = None
    options = target.options(name, rank)
    operands = tuple(i for i in operands if i in present(node))
    results = tuple(i for i in results if i < len(node.outputs) and node.outputs[i].name)
    terms = [written("NC", rank)] * (len(operands) + len(results))
    has_filter = filter_index is not None and any(option.filter for option in options)
    if filter_index is not None and has_filter:
        terms.insert(len(operands), written("IO" if name == "ConvTranspose" else "OI", rank))
        operands = (*operands, filter_index)
    clauses = []
    for option in options:
        layouts = [at_rank(option.layout, "NC", rank)]
        if option.filter and has_filter:
            layouts.append(at_rank(option.filter, "OI", rank))
        if None in layouts:
            raise node_error(node, f'the filter "{option.filter}" does not serve rank {rank}')
        cost = option.cost + round(option.cost_per_byte * facts.bytes(node.outputs[0]))
        clauses.append(f"in {', '.join(map(str, layouts))} costs {cost}")
    sides = ", ".join(terms[: len(operands)]), ", ".join(terms[len(operands) :])
    rule = "; ".join([" -> ".join(sides), *clauses])
    return Pin(operands, results, terms, options, rule, is_standard) if options else None


def _resizes_channels_last(facts: Facts, node: ir.Node) -> bool:
    """Resize takes any layout. One that scales dimension 1 but not the last is channels-last."""
    if kind(node) != "Resize" or node.inputs[0] not in facts.shapes:
        return False
    old, new = facts.shapes[node.inputs[0]], facts.shapes[node.outputs[0]]
    return old[1:2] != new[1:2] and old[-1] == new[-1]


def domain_of(option: Option) -> str:
    """Every rank of a layout shares one domain, such as axismap.nhwc."""
    return OWN_DOMAINS + "".join(filter(str.isalnum, option.layout.lower()))


class Functions:
    """Makes one function for all the calls that have the same form."""

    def __init__(self, model: ir.Model, facts: Facts) -> None:
        self._model = model
        self._facts = facts
        self._made: dict[Hashable, str] = {}

    def wrap(self, node: ir.Node, pin: Pin, choice: Choice) -> None:
        """Turns the node into a call. Its inputs must still be those that the model had."""
        option = pin.options[choice.listed or 0]
        layouts = [port.layout for port in (*choice.operands, *choice.results)]
        values = [node.inputs[i] for i in pin.operands] + [node.outputs[i] for i in pin.results]
        shapes = [self._facts.shapes[value] for value in values if value is not None]
        while node.inputs and node.inputs[-1] is None:
            node.resize_inputs(len(node.inputs) - 1)
        while not node.outputs[-1].name:
            node.resize_outputs(len(node.outputs) - 1)
        is_plain = all(layout.isalpha() for layout in layouts)
        dtype = self._facts.dtype(node.outputs[0])
        key = (
            option.describe(node.op_type),
            node.op_type,
            *layouts,
            tuple(pin.operands),
            tuple(pin.results),
            tuple(present(node)),
            *(bool(value.name) for value in node.outputs),
            *sorted(node.attributes),
            *(() if is_plain else shapes),
            None if pin.is_standard else (attribute(node, "num_groups"), dtype),
        )
        if key not in self._made:
            self._made[key] = self._add(node, pin, option, layouts, shapes)
        node.domain, node.op_type, node.version = domain_of(option), self._made[key], None

    def _add(
        self,
        node: ir.Node,
        pin: Pin,
        option: Option,
        layouts: Sequence[str],
        shapes: Sequence[Shape],
    ) -> str:
        model, domain = self._model, domain_of(option)
        opset = model.opset_imports[""]
        formals = [ir.Value(name=f"x{i}") for i in range(len(node.inputs))]
        builder = Builder(self._facts, Names(), opset, in_function=True)
        inputs = [formals[i] if i in present(node) else None for i in range(len(formals))]
        ports = iter(zip(pin.terms, layouts, shapes, strict=True))
        for i in pin.operands:
            inputs[i] = self._convert(builder, formals[i], *next(ports), inward=True)

        references = [ir.RefAttr(a.name, a.name, a.type) for a in node.attributes.values()]
        if not pin.is_standard:
            outputs = [_group_norm.expand(builder, node, inputs)]
        else:
            outputs = [ir.Value(name=f"y{i}" if v.name else "") for i, v in enumerate(node.outputs)]
            builder.nodes.append(
                ir.Node(
                    node.domain,
                    node.op_type,
                    inputs,
                    references,
                    outputs=outputs,
                    name=OPERATOR_NODE,
                )
            )
        for i in pin.results:
            outputs[i] = self._convert(builder, outputs[i], *next(ports), inward=False)
        for i, value in enumerate(outputs):
            if not value.name:
                value.name = f"y{i}"

        name = stem = f"{node.op_type}_{len(shapes[0]) - 2}d"
        for number in range(1, len(model.functions) + 1):
            name = f"{stem}_{number}" if (domain, name, "") in model.functions else name
        opsets = {each: model.opset_imports.get(each, 1) for each in ("", node.domain)}
        body = ir.Graph(formals, outputs, nodes=builder.nodes, opset_imports=opsets, name=name)
        body.doc_string = option.describe(node.op_type)
        attributes = [ir.Attr(each.name, each.type, None) for each in references]
        model.functions[domain, name, ""] = ir.Function(
            domain, name, graph=body, attributes=attributes
        )
        model.opset_imports[domain] = 1
        model.ir_version = max(model.ir_version, _FIRST_IR_WITH_FUNCTIONS)
        return name

    def _convert(
        self, builder: Builder, value: ir.Value, term: str, layout: str, shape: Shape, inward: bool
    ) -> ir.Value:
        """From the stored layout to the one as written or, unless `inward`, back."""
        first, last = (layout, term) if inward else (term, layout)
        if layout.isalpha():
            order = Layout(first).transpose_to(last)
            return value if first == last else builder.add("Transpose", value, perm=list(order))
        # For blocks, let axismap.graph work out the reshapes and transposes between two operators.
        symbols = self._facts.symbols
        graph = Graph()
        x = graph.add_value(map(symbols.to_graph, shape), "u8")
        graph.add_operator("from", f"-> {term}; in {first}", [], [x])
        graph.add_operator("to", f"{term} ->; in {last}", [x])
        answer = graph.assign(target=Weights(max_rank=MAX_RANK))

        def shape_of(extents: Sequence[int | str]) -> Shape:
            return tuple(map(symbols.from_graph, extents))

        builder.note_shape(value, shape_of(answer.choices[0].results[0].shape))
        for edit in answer.edits:
            if isinstance(edit, Reshape):
                value = builder.reshape(value, shape_of(edit.shape))
            elif isinstance(edit, Transpose):
                value = builder.transpose(value, edit.transpose)
        return value
