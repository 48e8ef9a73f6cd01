"""Layout assignment for a .tflite model.

A round describes a subgraph to the C library (_problem.py) and performs its edits (_edits.py).
Rounds go on until one finds nothing to gain, so running the pass on its own output changes nothing.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO

from .._front_end.check import End
from ..graph import Rewire, Target
from . import _ends, _file, _metadata
from ._aliases import copy_endangered_operands
from ._edits import perform
from ._file import Bytes, listed
from ._pixel_shuffles import split_convolutions
from ._problem import Problem
from ._report import Report, transposes_in
from ._subgraph import Subgraph

MAX_RANK = 6
"""Above it, XNNPACK leaves an operator to LiteRT's slower kernels."""

FOR_NPUS = Target(max_rank=4, run_cost=4)
"""For quantised models. An NPU has four dimensions, and no short run is worth a transpose there."""

MOST_ROUNDS = 16


@dataclass(frozen=True)
class Request:
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]
    max_rank: int | None
    weights: Mapping[str, Any] = dataclasses.field(default_factory=dict)  # fields of a Target


@dataclass(frozen=True)
class Outcome:
    report: Report
    inputs: dict[str, End]  # the ends that changed
    outputs: dict[str, End]


def run(data: Bytes, request: Request, file: BinaryIO) -> Outcome:
    """Writes the result to `file`. If nothing gains, that is `data` itself."""
    if request.max_rank is not None and request.max_rank < 3:
        raise ValueError(f"the highest rank must be 3 or more, not {request.max_rank}")
    model = _file.read(data)
    before = sum(each.bytes or 0 for each in transposes_in(model))
    ends = _ends.read_ends(model, request.inputs, "input")
    ends |= _ends.read_ends(model, request.outputs, "output")
    used, buffers = _used_buffers(model), dict[bytes, int]()
    outcomes = [
        _rewrite(model, number, request, ends, buffers) for number in range(len(model.subgraphs))
    ]
    left = transposes_in(model)
    report = Report(left, sum(t.bytes or 0 for t in left), before, all(p for _, p in outcomes))
    inputs, outputs = (
        {name: ends[place] for name, place in _ends.places_of(model, what).items() if place in ends}
        for what in ("input", "output")
    )
    if ends or any(changed for changed, _ in outcomes):
        for number in used.union(buffers.values()) - _used_buffers(model):
            vars(model.buffers[number]).update(data=None, offset=0, size=0)
        _ends.record(model, ends)
        _file.write(model, data, file)
    else:
        file.write(data)
    return Outcome(report, inputs, outputs)


def _rewrite(
    model: Any,
    number: int,
    request: Request,
    places: Mapping[_ends.Place, End],
    buffers: dict[bytes, int],
) -> tuple[bool, bool]:
    """Returns whether the subgraph changed, and whether the last answer was proved.

    Problem() edits the Subgraph that it is given, so each use takes a fresh one.
    """
    ends = {place.tensor(model): end for place, end in places.items() if place.subgraph == number}
    target = _target(Subgraph(model, number), request)
    for rounds in range(MOST_ROUNDS):
        graph = Subgraph(model, number)
        problem = Problem(graph, ends)
        answer = problem.solve(target)
        if answer is not None and any(isinstance(edit, Rewire) for edit in answer.edits):
            perform(problem, answer.edits)
        elif answer is None and ends:
            raise ValueError(
                "that layout needs a RESHAPE with several unknown extents; give a --max-rank as "
                "high as the model's ranks, or convert it with fixed sizes"
            )
        elif not split_convolutions(graph := Subgraph(model, number), target):
            return rounds > 0, answer is not None and answer.proved
        copy_endangered_operands(graph)
        _metadata.renumber(model, number, graph.store(buffers))
        ends = {}
    return True, False


def _target(graph: Subgraph, request: Request) -> Target:
    is_quantised = any(graph.quantization(t)[0] for t in graph.producers if t >= 0)
    target = dataclasses.replace(FOR_NPUS if is_quantised else Target(), **request.weights)
    return dataclasses.replace(target, max_rank=min(request.max_rank or target.max_rank, MAX_RANK))


def _used_buffers(model: Any) -> set[int]:
    owners = [tensor for subgraph in model.subgraphs for tensor in listed(subgraph.tensors)]
    return {each.buffer for each in owners + listed(model.metadata)} | {
        *listed(model.metadataBuffer)
    }
