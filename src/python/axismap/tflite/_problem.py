"""Describes a subgraph to axismap.graph, and finds an answer that LiteRT's kernels can run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._front_end.check import End
from ..graph import Answer, Graph, Remove, Reshape, Rewire, Target, Transpose
from ._operators import MAX_RANKS, Rule, rule_of
from ._subgraph import VIEWS, Operator, Shape, Subgraph, factors, fits_reshape, signature_of

UNKNOWN_SIZE = 64
"""What an unknown extent weighs, unless it is an input's first, the batch."""

_DELEGATED_TYPES = "FLOAT32", "INT8", "UINT8"  # XNNPACK reshapes and transposes these


@dataclass(frozen=True)
class Step:
    """One of the library's operators. An operator has a second for what its rule leaves out."""

    op: Operator | None  # None for an input or an output
    operands: Sequence[int]  # places among the operator's inputs; for an output, its tensor
    results: Sequence[int]
    rule: Rule | None = None

    def tensors(self) -> Sequence[int]:
        """Those of the operands."""
        return [self.op.inputs[i] for i in self.operands] if self.op else self.operands


class Problem:
    """The library's values have the tensors' numbers."""

    def __init__(self, graph: Subgraph, ends: Mapping[int, End]) -> None:
        self.graph, self._ends = graph, ends
        self.steps: list[Step] = []
        # Each FULLY_CONNECTED that flattens its operand, and the RESHAPE added to spell that out.
        self.flattenings: dict[Operator, Operator] = {}
        self.rules: dict[Operator, Rule] = {}
        self._whole: set[Operator] = set()
        for op in list(graph.operators):
            self._prepare(op)
            if op.outputs and not graph.is_constant(op.outputs[0]):
                self._find_rule(op)

    def _prepare(self, op: Operator) -> None:
        """Spells out the shapes that a rule needs."""
        graph = self.graph
        if len(op.inputs) < 2 or len(op.outputs) != 1:
            return
        x, given, shape = op.inputs[0], op.inputs[1], graph.shapes[op.outputs[0]]
        if op.kind == "RESHAPE" and given >= 0 and not graph.is_constant(given):
            if signature_of(shape).count(-1) == 1 and 0 not in shape:
                op.inputs[1] = graph.add_integers(signature_of(shape))
        elif op.kind == "FULLY_CONNECTED" and len(shape) == 2 and graph.can_move(x):
            matrix = shape[0], *graph.shapes[given][-1:]
            is_matrix = len(graph.shapes[x]) == 2 and graph.shapes[x][1:] == matrix[1:]
            if not is_matrix and not graph.is_constant(x):
                op.inputs[0] = graph.add_reshape(x, matrix)
                self.flattenings[op] = graph.producers[op.inputs[0]]
                self._find_rule(self.flattenings[op])

    def _find_rule(self, op: Operator) -> None:
        graph = self.graph
        if (rule := rule_of(graph, op)) is None:
            return
        self.rules[op] = rule
        operands = [op.inputs[i] for i in rule.operands]
        for t, term in zip(op.outputs, rule.terms[len(operands) :], strict=True):
            if -1 in signature_of(graph.shapes[t]):
                graph.shapes[t] = _infer(
                    rule, [graph.shapes[x] for x in operands], term, graph.shapes[t]
                )
        # No axis may be split if it has a list of scales, unless "innermost" keeps its factors in
        # one dimension. Nor may it be beside two unknown extents: no RESHAPE could do it.
        has_weights = "innermost" in rule.clauses
        if any(
            (graph.is_per_axis(t) and not has_weights) or not fits_reshape(graph.shapes[t])
            for t in operands + op.outputs
        ):
            self._whole.add(op)

    def solve(self, target: Target) -> Answer | None:
        """Restricts the operators that an answer asks too much of, until it asks that of none."""
        first = answer = self._assign(target)
        while sum(map(self._restrict, faults := self._faults(answer))):
            answer = self._assign(target)
        reshapes = [edit.shape for edit in answer.edits if isinstance(edit, Reshape)]
        # A layout that the caller asked for is given even if its transpose is left to the CPU.
        if (faults and not self._ends) or not all(map(fits_reshape, reshapes)):
            return None
        return replace(answer, proved=answer.proved and answer is first)

    def _assign(self, target: Target) -> Answer:
        """A new end must be served, so a TRANSPOSE moves its 1s where no RESHAPE can."""
        answer = self._describe().assign(target=target)
        shapes, edits = dict(enumerate(self.graph.shapes)), list(answer.edits)
        for i, edit in enumerate(edits if self._ends else ()):
            if isinstance(edit, Rewire):
                stored = (port.shape for port in edit.choice.results)
                shapes.update(zip(self.steps[edit.operator].results, stored, strict=True))
            elif not isinstance(edit, Remove):
                shapes[edit.result] = edit.shape
            if isinstance(edit, Reshape) and not fits_reshape(edit.shape):
                edits[i] = _as_transpose(edit, shapes[edit.source]) or edit
        return replace(answer, edits=tuple(edits))

    def _restrict(self, suspects: Sequence[Operator | None]) -> bool:
        """Makes the first suspect with a rule keep its axes whole, or if it does, its layout."""
        for op in suspects:
            if op is not None and op in self.rules:
                if op in self._whole or op.kind in VIEWS:
                    del self.rules[op]
                self._whole.add(op)
                return True
        return False

    def _faults(self, answer: Answer) -> list[tuple[Operator | None, ...]]:
        """For each edit that a kernel or a delegate would refuse, the operators to blame."""
        graph = self.graph
        viewed = {
            (op.kind == "TRANSPOSE", graph.type_name(op.outputs[0]))
            for op in graph.operators
            if op.kind in VIEWS and op.outputs
        }
        faults: dict[tuple[Operator | None, ...], None] = {}
        origins: dict[int, int] = {}
        for edit in answer.edits:
            if isinstance(edit, Reshape | Transpose):
                origins[edit.result] = t = origins.get(edit.source, edit.source)
                moves, given = isinstance(edit, Transpose), graph.type_name(t)
                is_delegated = given in _DELEGATED_TYPES or (moves, given) in viewed
                if not is_delegated or not (moves or fits_reshape(edit.shape)):
                    replaced = None if edit.replaces is None else self.steps[edit.replaces].op
                    reader = self.steps[edit.before]
                    views = [op for x in reader.tensors() if (op := graph.producers.get(x))]
                    views = [op for op in views if op.kind in VIEWS]
                    faults[replaced, graph.producers.get(t), reader.op, *views] = None
            elif isinstance(edit, Rewire) and (op := self.steps[edit.operator].op) in self.rules:
                rank = max(len(p.shape) for p in edit.choice.operands + edit.choice.results)
                if op and rank > max(MAX_RANKS.get(op.kind, 4), *map(len, self.rules[op].terms)):
                    faults[(op,)] = None
        return list(faults)

    def _describe(self) -> Graph:
        graph = self.graph
        symbols = factors(extent for shape in graph.shapes for extent in shape)[1]
        batches = {extent for t in graph.inputs for extent in graph.shapes[t][:1]}
        described = Graph({s: 1 if s in batches else UNKNOWN_SIZE for s in symbols})
        for t, shape in enumerate(graph.shapes):
            dtype = f"u{8 * graph.dtype(t).itemsize}"
            described.add_value(shape if graph.can_move(t) else (), dtype, graph.is_constant(t))
        self.steps = []

        def add(step: Step, name: str, text: str) -> None:
            described.add_operator(name, text, step.tensors(), step.results)
            self.steps.append(step)

        for t in graph.inputs:
            if end := self._ends.get(t):
                add(Step(None, [], [t]), graph.name(t), f"-> {end.old}; in {end.new}")
        for op in graph.live_operators():
            name, rule = graph.name(op.outputs[0]) if op.outputs else op.kind, self.rules.get(op)
            if rule is not None:
                try:
                    text = rule.text(op in self._whole and op.kind not in VIEWS)
                    add(Step(op, rule.operands, op.outputs, rule), name, text)
                except ValueError:
                    if op.kind in VIEWS and all(rule.terms):
                        raise
                    rule = None  # such as a file that gives no shapes inside
            covered = set(rule.operands if rule else ())
            rest = [i for i, t in enumerate(op.inputs) if t >= 0 and i not in covered]
            rest = [i for i in rest if not graph.is_constant(op.inputs[i])]
            results = [t for t in op.outputs if t >= 0 and not rule and not graph.is_constant(t)]
            results = [t for t in results if graph.can_move(t)]
            if rest or results:
                add(Step(op, rest, results), name, "fixed")
        for t in dict.fromkeys(graph.outputs):
            text = f"{end.old} ->; in {end.new}" if (end := self._ends.get(t)) else "fixed"
            add(Step(None, [t], []), graph.name(t), text)
        return described


def _as_transpose(edit: Reshape, old: Shape) -> Transpose | None:
    """None unless the reshape only moves extents of 1."""
    sources, places = (np.argsort([n == 1 for n in s], kind="stable") for s in (old, edit.shape))
    if [old[d] for d in sources] != [edit.shape[d] for d in places]:
        return None
    order = tuple(sources[np.argsort(places)].tolist())
    return Transpose(edit.before, edit.source, edit.result, edit.shape, edit.replaces, order)


def _infer(rule: Rule, operands: Sequence[Shape], term: str, shape: Shape) -> Shape:
    """A result's unknown extents as those of the operands, where the rule shows them equal."""
    if rule.name == "reshape":
        (total, symbols), (known, _) = factors(operands[0]), factors(shape)
        if total % known or not symbols:
            return shape
        rest = "*".join([str(total // known)] * (total != known) + symbols)
        return tuple(extent if isinstance(extent, int) else rest for extent in shape)

    def extent(letter: str, own: int | str) -> int | str:
        given = zip(rule.terms, operands, strict=False)
        found = {x[letters.index(letter)] for letters, x in given if letter in letters} - {1}
        is_shown = len(found) == 1 and letter not in rule.resized and isinstance(own, str)
        return found.pop() if is_shown else own

    return tuple(map(extent, term, shape))
