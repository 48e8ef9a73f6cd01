"""Describes an ONNX graph to axismap.graph.

A node becomes up to two operators: one with its rule, for the operands and results that the rule
covers, and a fixed one for all the rest, such as a Reshape's shape or what a subgraph captures.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import onnx_ir as ir

from .._front_end.check import End
from .._front_end.ends import MAX_RANK
from ..graph import Answer, Graph, Remove, Reshape, Rewire
from ._calls import Pin, pin_of
from ._extents import Shape, multiply
from ._facts import Facts
from ._functions import is_elementwise
from ._nodes import VIEWS, kind, name_of, node_error, reads
from ._operators import elementwise, rule_of
from ._report import moves
from ._rule import Rule
from ._schema import reshapable_types, transposable_types
from ._target import Target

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

    @property
    def is_merged(self) -> bool:
        return isinstance(self.how, Rule) and self.how.merged is not None


class Problem:
    def __init__(
        self,
        model: ir.Model,
        facts: Facts,
        target: Target,
        ends: Mapping[ir.Value, End],
        after_undoing: bool,
        only_reshapable: bool = False,
    ) -> None:
        """`after_undoing` says that an earlier run's calls were inlined. Transposes that cost
        nothing then go too; otherwise they are the author's, and stay.
        """
        self._after_undoing = after_undoing
        self.facts = facts
        self.graph = Graph(facts.symbols.graph_sizes())
        self.values: list[ir.Value] = []  # by their numbers in the graph
        self.numbers: dict[ir.Value, int] = {}
        self.ends: dict[ir.Value, int] = {}  # the operator of each input that changes
        self.outputs: dict[ir.Value, int] = {}
        self.reshaped: dict[int, Shape] = {}  # the values that only exist for Rule.last_shape
        self._model = model
        self._target = target
        opset = model.opset_imports[""]
        self.reshapable = reshapable_types(opset)
        self._movable = self.reshapable if only_reshapable else transposable_types(opset)

        for value in model.graph.initializers.values():
            if self.has(value) and not self._is_known(value) and value in facts.constants:
                self._add(f"{value.name}", "fixed", [], [value])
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

    def _is_known(self, value: ir.Value) -> bool:
        """Such a constant gets no producer in the graph, so the edits move its elements."""
        return value in self.facts.tensors or self.facts.numbers(value) is not None

    def _can_move(self, value: ir.Value | None, how: Rule | Pin) -> bool:
        facts = self.facts
        if not self.has(value) or 0 in facts.shapes[value]:
            return False
        if isinstance(how, Pin):  # a call's body may reshape
            return facts.dtype(value) in self.reshapable
        return facts.dtype(value) in self._movable or value in facts.tensors

    def can_apply(self, answer: Answer) -> bool:
        """False if the answer needs a value in two shapes, and its type has no Reshape."""
        types = [self.facts.dtype(value) for value in self.values]
        reshaped = [answer.choices[s.operator].results[0] for s in self.steps if s.is_merged]
        needed = {types[port.value] for port in reshaped if port.changed}
        for edit in answer.edits:
            if not isinstance(edit, Rewire | Remove):
                types.append(types[edit.source])
            if isinstance(edit, Reshape):
                needed.add(types[edit.source])
        return needed <= self.reshapable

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
            if self.has(value) and not (self._is_known(value) or (how and index in how.results))
        )
        if step.fixed_reads or step.fixed_results:
            operands = [value for _, _, value in step.fixed_reads]
            step.fixed = self._add(name_of(node), "fixed", operands, step.fixed_results)
        return step

    def _add_ruled(self, node: ir.Node, how: Rule | Pin) -> int:
        operands = [self._number(value) for i in how.operands if (value := node.inputs[i])]
        results = [node.outputs[i] for i in how.results]
        if isinstance(how, Rule) and how.last_shape is not None:
            reshaped = self._new_value(self.values[operands[-1]], how.last_shape)
            self.graph.add_operator(name_of(node), "reshape", operands[-1:], [reshaped])
            operands[-1], self.reshaped[reshaped] = reshaped, how.last_shape
        if isinstance(how, Pin) or how.merged is None:
            is_idle = kind(node) in VIEWS and results[0] in self.facts.constants
            is_idle = is_idle or (kind(node) == "Transpose" and not moves(self.facts, node))
            text = f"{how.text}; costs 1" if self._after_undoing and is_idle else how.text
            return self.graph.add_operator(
                name_of(node), text, operands, map(self._number, results)
            )
        (result,), (first, end) = results, how.merged
        shape = self.facts.shapes[result]
        merged = self._new_value(
            result, (*shape[:first], multiply(*shape[first:end]), *shape[end:])
        )
        number = self.graph.add_operator(name_of(node), how.text, operands, [merged])
        self.graph.add_operator(name_of(node), "reshape", [merged], [self._number(result)])
        return number
