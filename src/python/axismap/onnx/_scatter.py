"""The rule of a ScatterND that writes some places along one axis, as `x[:, 2:5] = y` does.

ScatterND indexes only leading dimensions, so in another layout it becomes slices and a Concat.
"""

import math

import numpy as np
import onnx_ir as ir

from ._facts import Contents, Facts, elements
from ._nodes import attribute
from ._rule import Change, Rule
from ._schema import Question

_MOST_INDICES = 2**24
_MOST_SLICES = 3  # with more, a Gather sorts the places


def scatter(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    found = _places(facts, node) if attribute(node, "reduction", "none") == "none" else None
    if found is None:
        return None
    axis, extent, places = found
    # For each place of the result, its place among the data followed by the updates.
    sources = np.arange(extent)
    sources[places] = extent + np.arange(len(places))
    runs = np.split(sources, 1 + np.flatnonzero((np.diff(sources) != 1) | (sources[1:] == extent)))

    def update(change: Change) -> None:
        builder, at, (data, _, updates) = change.builder, change.axis(axis), node.inputs

        def take(run: Contents) -> ir.Value | None:
            value, start = (data, run[0]) if run[0] < extent else (updates, run[0] - extent)
            if value is updates and len(run) == len(places) and run[0] == extent:
                return value
            bounds = [start], [start + len(run)], [at]
            return builder.add("Slice", value, *map(builder.integers, bounds))

        if len(runs) <= _MOST_SLICES:
            node.op_type = "Concat"
            change.set_inputs([take(run) for run in runs])
        else:
            node.op_type = "Gather"
            both = builder.add("Concat", data, updates, axis=at)
            change.set_inputs([both, builder.integers(sources)])
        node.attributes.clear()
        change.set_attribute("axis", at)

    name = "along" if len(runs) <= _MOST_SLICES else "gather"
    return Rule(f"{name} {axis}", (0, 2), update=update)


def _places(facts: Facts, node: ir.Node) -> tuple[int, int, Contents] | None:
    """The one axis that is not written whole, its extent, and the places along it."""
    data, _, updates = (facts.shapes.get(value, ()) for value in node.inputs)
    indices = _evaluate(facts, node.inputs[1]) if len(data) == len(updates) > 1 else None
    if indices is None or indices.shape[:-1] != updates[: indices.shape[-1]] or not indices.size:
        return None
    extents = [extent for extent in data[: indices.shape[-1]] if isinstance(extent, int)]
    if len(extents) < indices.shape[-1] or not np.isin(indices // extents, (-1, 0)).all():
        return None
    columns = np.moveaxis(indices % extents, -1, 0)
    grid = np.indices(columns.shape[1:])
    odd = [d for d, n in enumerate(extents) if n != updates[d] or (columns[d] != grid[d]).any()]
    axis = odd[0] if odd else 0
    lines = np.moveaxis(columns[axis], axis, -1).reshape(-1, columns.shape[1 + axis])
    return (axis, extents[axis], lines[0]) if len(odd) <= 1 and (lines == lines[0]).all() else None


def _evaluate(facts: Facts, wanted: ir.Value | None) -> Contents | None:
    """A constant's elements, even if there are too many for `facts` to have followed."""
    known: dict[ir.Value | None, Contents | None] = {None: None}
    pending = [wanted]
    while pending:
        value = pending[-1]
        shape = [n if isinstance(n, int) else math.inf for n in facts.shapes.get(value, ())]
        if value is None or value not in facts.constants or not math.prod(shape) <= _MOST_INDICES:
            return None
        node = value.producer()
        if value in facts.tensors:
            known[value] = elements(value, facts.tensors[value])
        elif (numbers := facts.numbers(value)) is not None:
            known[value] = numbers
        elif node is None or node.graph is None or node.domain:
            return None
        elif missing := [each for each in node.inputs if each not in known]:
            pending += missing
            continue
        elif value not in known:
            results = Question(node, node.graph.opset_imports).evaluate(
                [*map(known.get, node.inputs)]
            )
            if len(results) != len(node.outputs):
                return None
            known.update(zip(node.outputs, results, strict=True))
        pending.pop()
    return known[wanted]
