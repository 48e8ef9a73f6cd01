"""The transposes that a model has, with their bytes and their causes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import onnx_ir as ir

from .._front_end.report import Transpose, total
from ._facts import Facts
from ._lift import FIRST_OPSET
from ._nodes import VIEWS, kind, name_of, operand, reads, transpose_of
from ._target import Target


@dataclass(frozen=True)
class Report:
    transposes: tuple[Transpose, ...]
    """Those that remain, but for any that moves no element or only a constant."""
    bytes: int
    bytes_before: int
    """What the model's own transposes moved."""
    calls: int
    """How many operators became calls of a function, to run in the target's layout."""
    proved: bool
    """No choice among orders of whole axes has a lower estimate of time."""
    sizes: dict[str, int]
    """What each symbolic dimension of the inputs counted as."""
    skipped: dict[str, str]
    """The nodes that the target lists but that stay as written, and why."""
    lifted_from: int | None = None
    """The model's own opset, if that was below 13 and the result's is 13."""

    def __str__(self) -> str:
        rows = [str(each) for each in self.transposes]
        rows += [f"{'skipped':>14}  {name}: {why}" for name, why in self.skipped.items()]
        if self.lifted_from is not None:
            rows.append(f"The model was lifted from opset {self.lifted_from} to {FIRST_OPSET}.")
        sizes = ", ".join(f"{name}={size}" for name, size in self.sizes.items())
        run = f"a run at {sizes}" if sizes else "a run"
        verdict = "proved best among orders of whole axes" if self.proved else "not proved best"
        summary = f"{total(self.transposes)} {run}. The cost is {verdict}."
        return "\n".join([*rows, summary])


def skipped_in(graph: ir.Graph, facts: Facts, target: Target) -> dict[str, str]:
    def why(node: ir.Node) -> str | None:
        if node.graph is not graph:
            return "it is inside a subgraph"
        if any(value not in facts.shapes for value in (*node.inputs[:1], *node.outputs[:1])):
            return "its type or rank is unknown"
        rank = len(facts.shapes[node.outputs[0]])
        is_served = rank <= 2 or target.options(kind(node), rank)
        return None if is_served else f"no listed layout serves rank {rank}"

    listed = [node for node in graph.all_nodes() if kind(node) in target.operators]
    return {name_of(node): cause for node in listed if (cause := why(node))}


def bytes_moved(nodes: Iterable[ir.Node], facts: Facts) -> int:
    return sum(_bytes(facts, node) or 0 for node in nodes if moves(facts, node))


def transposes_in(graph: ir.Graph, facts: Facts) -> tuple[Transpose, ...]:
    first_readers: dict[ir.Value, ir.Node] = {}
    for node in graph:
        if kind(node) not in ("Shape", "Size"):
            for _, _, value in reads(node):
                first_readers.setdefault(value, node)
    return tuple(_describe(facts, node, first_readers) for node in graph if moves(facts, node))


def moves(facts: Facts, node: ir.Node) -> bool:
    """Whether it is a Transpose that moves some element in a run."""
    if kind(node) != "Transpose" or node.outputs[0] in facts.constants:
        return False
    shape = facts.shapes.get(node.inputs[0])
    if shape is None:
        return True
    order = [d for d in transpose_of(node, len(shape)) if shape[d] != 1]
    return order != sorted(order) and 0 not in shape


def _bytes(facts: Facts, node: ir.Node) -> int | None:
    return facts.bytes(node.outputs[0]) if node.outputs[0] in facts.shapes else None


def _describe(facts: Facts, node: ir.Node, first_readers: Mapping[ir.Value, ir.Node]) -> Transpose:
    first = last = node.outputs[0]
    while (writer := first.producer()) and kind(writer) in VIEWS and (source := operand(writer, 0)):
        first = source
    while reader := None if last.is_graph_output() else first_readers.get(last):
        if kind(reader) not in VIEWS or reader.inputs[0] is not last:
            break
        last = reader.outputs[0]
    producer = name_of(writer) if writer else f"{first.name}"
    consumer = name_of(reader) if reader else f"{last.name}"
    cause = (
        f"{writer.op_type if writer else 'the input'} {producer} and "
        f"{reader.op_type if reader else 'the output'} {consumer} disagree"
    )
    return Transpose(name_of(node), _bytes(facts, node), producer, consumer, cause)
