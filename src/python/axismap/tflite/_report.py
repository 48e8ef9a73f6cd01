"""The transposes that a model has, with their bytes and their causes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .._front_end.report import Transpose, total
from ._subgraph import VIEWS, Operator, Subgraph


@dataclass(frozen=True)
class Report:
    transposes: tuple[Transpose, ...]
    """Those that remain, but for any that moves no element or only a constant."""
    bytes: int
    """What they move in one run of each subgraph, with each unknown extent as 1."""
    bytes_before: int
    proved: bool
    """No choice among orders of whole axes has a lower estimate of time."""
    seconds: dict[str, float] | None = None
    """With `measure`, the time of the input and of each answer that was tried."""
    kept: str | None = None
    """With `measure`, which of those the result is."""

    def __str__(self) -> str:
        rows = [str(each) for each in self.transposes]
        rows.append(f"{total(self.transposes)} a run; before, it was {self.bytes_before:,}.")
        for name, seconds in (self.seconds or {}).items():
            rows.append(f"{1000 * seconds:11.3f} ms  {name}{' (kept)' * (name == self.kept)}")
        return "\n".join(rows)


def transposes_in(model: Any) -> tuple[Transpose, ...]:
    graphs = (Subgraph(model, number) for number in range(len(model.subgraphs)))
    return tuple(each for graph in graphs for each in _transposes(graph))


def _transposes(graph: Subgraph) -> Iterator[Transpose]:
    first_readers = {t: op for op in reversed(graph.operators) for t in op.inputs}

    def is_view(op: Operator | None) -> bool:
        return bool(op and op.kind in VIEWS and op.inputs and op.outputs)

    def describe(op: Operator | None, t: int, end: str) -> tuple[str, str]:
        name = graph.name(op.outputs[0] if op and op.outputs else t)
        return name, f"{op.kind if op else end} {name}"

    for op in graph.operators:
        if op.kind != "TRANSPOSE" or not is_view(op) or not _moves(graph, op):
            continue
        first = last = op.outputs[0]
        while (writer := graph.producers.get(first)) and is_view(writer):
            first = writer.inputs[0]
        while (reader := None if last in graph.outputs else first_readers.get(last)) and is_view(
            reader
        ):
            last = reader.outputs[0]
        if not graph.is_constant(first):
            producer, consumer = (
                describe(writer, first, "the input"),
                describe(reader, last, "the output"),
            )
            cause = f"{producer[1]} and {consumer[1]} disagree"
            name, size = graph.name(op.outputs[0]), graph.size(op.outputs[0])
            yield Transpose(name, size, producer[0], consumer[0], cause)


def _moves(graph: Subgraph, op: Operator) -> bool:
    shape, order = graph.shapes[op.inputs[0]], graph.integers(op.inputs[-1])
    if not order or sorted(order) != list(range(len(shape))):
        return True
    long = [d for d in order if shape[d] != 1]
    return long != sorted(long)
