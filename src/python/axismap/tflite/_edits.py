"""Performs the library's edits on a subgraph."""

import functools
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from ..graph import Edit, MoveConstant, Remove, Reshape, Rewire, Transpose
from ._constants import derive
from ._operators import interleaves_bytes
from ._problem import Problem
from ._subgraph import Subgraph


def perform(problem: Problem, edits: Sequence[Edit]) -> None:
    graph, steps = problem.graph, problem.steps
    made: dict[int, int] = {}  # the tensor of each new value
    # A constant is made only once it is read: on the way, its scales may lie along no one axis.
    moves: dict[int, list[MoveConstant]] = {}
    removed = {steps[edit.operator].op for edit in edits if isinstance(edit, Remove)}
    outputs: dict[int, int] = {}

    def tensor(value: int) -> int:
        if value in moves and value not in made:
            made[value] = _move_constant(graph, moves[value])
        return made.get(value, value)

    for edit in edits:
        match edit:
            case MoveConstant():
                moves[edit.result] = [*moves.get(edit.source, []), edit]
            case Reshape() | Transpose():
                made[edit.result] = t = _add_view(graph, edit, tensor(edit.source))
                old = None if edit.replaces is None else steps[edit.replaces].op
                if old and old in removed and old.outputs[0] not in graph.outputs:
                    _swap_names(graph, t, old.outputs[0])
            case Rewire():
                step = steps[edit.operator]
                operands = dict(zip(step.operands, map(tensor, edit.operands), strict=True))
                if step.op is None:
                    outputs |= operands
                else:
                    step.op.inputs = [operands.get(i, t) for i, t in enumerate(step.op.inputs)]
                for t, port in zip(step.results, edit.choice.results, strict=True):
                    if port.changed:
                        graph.set_shape(t, port.shape)
                if step.rule and edit.choice.changed:
                    step.rule.update(edit.choice)
    graph.operators = [op for op in graph.operators if op not in removed]
    for op, reshape in problem.flattenings.items():
        if op.inputs[0] == reshape.outputs[0]:
            op.inputs[0] = reshape.inputs[0]
    _set_outputs(graph, outputs)


def _add_view(graph: Subgraph, edit: Reshape | Transpose, source: int) -> int:
    if isinstance(edit, Reshape):
        return graph.add_reshape(source, edit.shape)
    if edit.transpose == (0, 2, 1) and interleaves_bytes(graph, source):
        turned = graph.add_transpose(source, (2, 1, 0))
        return graph.add_transpose(turned, (2, 0, 1))
    return graph.add_transpose(source, edit.transpose)


def _swap_names(graph: Subgraph, a: int, b: int) -> None:
    graph.tensors[a].name, graph.tensors[b].name = graph.tensors[b].name, graph.tensors[a].name


def _set_outputs(graph: Subgraph, outputs: dict[int, int]) -> None:
    """Each output keeps its name, and stays a tensor of its own that an operator writes."""
    taken = {*graph.inputs, *graph.outputs}
    for old, new in outputs.items():
        if new != old:
            if new in taken or graph.is_constant(new):
                new = outputs[old] = graph.add_transpose(new, range(len(graph.shapes[new])))
            taken.add(new)
            _swap_names(graph, old, new)
    graph.outputs = [outputs.get(t, t) for t in graph.outputs]


def _move_constant(graph: Subgraph, moves: Sequence[MoveConstant]) -> int:
    def moved(array: NDArray[Any]) -> NDArray[Any]:
        return functools.reduce(lambda x, move: move.apply(x), moves, array)

    return derive(graph, moves[0].source, moved)
