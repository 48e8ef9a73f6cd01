"""Describes an ONNX graph to axismap.graph.

A node becomes up to two operators: one with its rule, for the operands and results that the rule
covers, and a fixed one for all the rest, such as a Reshape's shape or what a subgraph captures.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import onnx_ir as ir

from .. import remap
from .._front_end.check import End
from ..graph import PRODUCED, Answer, Graph
from ._calls import Pin, pin_of
from ._extents import Shape, multiply
from ._facts import Facts
from ._functions import is_elementwise
from ._nodes import VIEWS, kind, name_of, node_error, reads
from ._operators import Rule, elementwise, rule_of
from ._schema import reshapable_types, transposable_types
from ._target import MAX_RANK, Target

_TYPE_OF_SIZE = {1: "u8", 2: "u16", 4: "u32", 8: "u64", 16: "c128"}

Read = tuple[ir.Node, int, ir.Value]


@dataclass
class Step:
    node: ir.Node
    how: Rule | Pin | None = None
    operator: int = -1  # for `how`
    fixed: int = -1  # the operator for the reads and results below
    fixed_reads: tuple[Read, ...] = ()
    fixed_results: tuple[ir.Value, ...] = ()


class Problem:
    def __init__(
        self,
        model: ir.Model,
        facts: Facts,
        target: Target,
        ends: Mapping[ir.Value, End],
        only_reshapable: bool = False,
    ) -> None:
        self.facts = facts
        self.graph = Graph(facts.symbols.graph_sizes())
        self.values: list[ir.Value] = []  # by their numbers in the graph
        self.numbers: dict[ir.Value, int] = {}
        self.ends: dict[ir.Value, int] = {}  # the operator of each input that changes
        self.outputs: dict[ir.Value, int] = {}
        self._model = model
        self._target = target
        opset = model.opset_imports[""]
        self.reshapable = reshapable_types(opset)
        self._movable = self.reshapable if only_reshapable else transposable_types(opset)

        for value in model.graph.inputs:
            if end := ends.get(value):
                rule = f"-> {end.old}; in {end.new}"
                self.ends[value] = self._add(f"{value.name}", rule, [], [value])
        self.steps = [self._add_node(node) for node in model.graph]
        for value in filter(self.has, dict.fromkeys(model.graph.outputs)):
            rule = f"{end.old} ->; in {end.new}" if (end := ends.get(value)) else "fixed"
            self.outputs[value] = self._add(f"{value.name}", rule, [value], [])

    def has(self, value: ir.Value | None) -> bool:
        """A value of unknown rank is left out: every node that touches it stays as written."""
        return value in self.facts.shapes and len(self.facts.shapes[value]) <= MAX_RANK

    def _can_move(self, value: ir.Value | None, how: Rule | Pin) -> bool:
        facts = self.facts
        if not self.has(value) or 0 in facts.shapes[value]:
            return False
        if isinstance(how, Pin):  # a call's body may reshape
            return facts.dtype(value) in self.reshapable
        return facts.dtype(value) in self._movable or value in facts.tensors

    def can_apply(self, answer: Answer) -> bool:
        """False if the answer needs a value in two shapes, and its type has no Reshape."""
        facts = self.facts
        rigid = {
            number: value
            for number, value in enumerate(self.values)
            if facts.dtype(value) not in self.reshapable and value not in facts.tensors
        }
        shapes: dict[tuple[int, int], set[tuple[int | str, ...]]] = defaultdict(set)
        for number, value in rigid.items():
            if value.is_graph_input():
                shape = tuple(map(facts.symbols.to_graph, facts.shapes[value]))
                shapes[number, PRODUCED].add(shape)
        for choice in answer.choices if rigid else ():
            for port in () if choice.dissolved else (*choice.operands, *choice.results):
                shapes[port.value, port.conversion].add(port.shape)
        for number, step in enumerate(answer.conversions):
            shapes[step.value, step.source].add(step.shape)
            shapes[step.value, number].add(remap.values(step.transpose, step.shape))
        return all(len(each) == 1 for (number, _), each in shapes.items() if number in rigid)

    def _new_value(self, value: ir.Value, shape: Shape) -> int:
        facts = self.facts
        dtype = _TYPE_OF_SIZE[facts.element_bytes(value)]
        self.values.append(value)
        return self.graph.add_value(
            map(facts.symbols.to_graph, shape), dtype, value in facts.constants
        )

    def _number(self, value: ir.Value) -> int:
        if value not in self.numbers:
            self.numbers[value] = self._new_value(value, self.facts.shapes[value])
        return self.numbers[value]

    def _add(
        self, name: str, rule: str, operands: Iterable[ir.Value], results: Iterable[ir.Value]
    ) -> int:
        return self.graph.add_operator(
            name, rule, map(self._number, operands), map(self._number, results)
        )

    def _how(self, node: ir.Node) -> Rule | Pin | None:
        facts = self.facts
        how: Rule | Pin | None = pin_of(self._target, facts, node, self._model.opset_imports[""])
        # A runtime computes these once, when it loads the model, so no layout saves anything.
        is_folded = node.outputs[0] in facts.constants or node.outputs[0] in facts.contents
        if how is None and (not is_folded or kind(node) in VIEWS | {"Identity"}):
            function = self._model.functions.get(node.op_identifier())
            how = (
                elementwise(node) if function and is_elementwise(function) else rule_of(facts, node)
            )
        if how is None:
            return None
        values = [node.inputs[i] for i in how.operands] + [node.outputs[i] for i in how.results]
        return how if all(self._can_move(value, how) for value in values) else None

    def _add_node(self, node: ir.Node) -> Step:
        step = Step(node, self._how(node) if node.outputs else None)
        how = step.how
        if how is not None:
            try:
                step.operator = self._add_ruled(node, how)
            except ValueError as error:
                if isinstance(how, Pin) or kind(node) in VIEWS:
                    raise node_error(node, str(error).split('": ', 2)[-1]) from None
                # ONNX has accepted the node, so it is a form that the rule does not cover.
                how = step.how = None
        covered = {*how.operands, *getattr(how, "ignored", ())} if how else set()
        if kind(node) in ("Shape", "Size"):
            covered = {0}
        step.fixed_reads = tuple(
            (reader, index, value)
            for reader, index, value in reads(node)
            if self.has(value) and not (reader is node and index in covered)
        )
        step.fixed_results = tuple(
            value
            for index, value in enumerate(node.outputs)
            if self.has(value) and not (how and index in how.results)
        )
        if step.fixed_reads or step.fixed_results:
            operands = [value for _, _, value in step.fixed_reads]
            step.fixed = self._add(name_of(node), "fixed", operands, step.fixed_results)
        return step

    def _add_ruled(self, node: ir.Node, how: Rule | Pin) -> int:
        operands = [self._number(value) for i in how.operands if (value := node.inputs[i])]
        results = [node.outputs[i] for i in how.results]
        if isinstance(how, Pin) or how.merged is None:
            return self.graph.add_operator(
                name_of(node), how.text, operands, map(self._number, results)
            )
        (result,), (first, end) = results, how.merged
        shape = self.facts.shapes[result]
        merged = self._new_value(
            result, (*shape[:first], multiply(*shape[first:end]), *shape[end:])
        )
        number = self.graph.add_operator(name_of(node), how.text, operands, [merged])
        self.graph.add_operator(name_of(node), "reshape", [merged], [self._number(result)])
        return number
