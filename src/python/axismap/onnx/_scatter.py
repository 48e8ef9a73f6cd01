"""The rule of a ScatterND that writes some places along one axis, as `x[:, 2:5] = y` does.

ScatterND indexes only leading dimensions, so in another layout it becomes slices and a Concat.
"""

import math

import numpy as np
import onnx_ir as ir

from ._extents import Extent
from ._facts import Contents, Facts, elements
from ._nodes import RESHAPES, attribute, kind
from ._rule import Change, Rule
from ._schema import Question

_MOST_INDICES = 2**24
_MOST_SLICES = 3  # with more, a Gather sorts the places


def scatter(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    found = _places(facts, node) if attribute(node, "reduction", "none") == "none" else None
    if found is None:
        return None
    axis, extent, places = found
    shape = facts.shapes[node.inputs[0]]
    shape = (*shape[:axis], len(places), *shape[axis + 1 :])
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
    last_shape = None if facts.shapes[node.inputs[2]] == shape else shape
    return Rule(f"{name} {axis}", (0, 2), update=update, last_shape=last_shape)


def _places(facts: Facts, node: ir.Node) -> tuple[int, int, Contents] | None:
    """The one axis that is not written whole, its extent, and the places along it."""
    data, indices, updates = (facts.shapes.get(value, ()) for value in node.inputs)
    whole = _evaluate(facts, node.inputs[1])
    if whole is not None and whole.ndim and whole.size and node.inputs[2] in facts.shapes:
        # Constant indices may list their grid in any shape, as [[0, 1], [0, 2]] does.
        rows = whole.reshape(-1, whole.shape[-1])
        counts = [len(np.unique(column)) for column in rows.T]
        if math.prod(counts) == len(rows):
            updates = (*counts, *updates[whole.ndim - 1 :])
            whole = rows.reshape(*counts, -1)
            indices = whole.shape
    depth = len(indices) - 1
    if not len(data) == len(updates) >= depth > 0 or indices != (*updates[:depth], depth):
        return None
    partial = []
    for d, extent in enumerate(data[:depth]):
        source = _source_of_column(facts, node.inputs[1], d) if whole is None else None
        if updates[d] == extent and _counts_to(facts, source, extent):
            continue
        column = _evaluate(facts, source) if whole is None else np.moveaxis(whole[..., d], d, -1)
        count = updates[d]
        if column is None or not (
            column.size and isinstance(extent, int) and isinstance(count, int)
        ):
            return None
        lines = column.reshape(-1, count)
        places = np.where(lines[0] < 0, lines[0] + extent, lines[0])
        if (lines != lines[0]).any() or (places // extent).any():
            return None
        if not np.array_equal(places, np.arange(extent)):
            partial.append((d, extent, places))
    return partial[0] if len(partial) == 1 else None


def _source_of_column(facts: Facts, indices: ir.Value | None, d: int) -> ir.Value | None:
    """PyTorch concatenates a column of indices for each axis d, and expands it from one list."""
    shape, node = facts.shapes[indices], indices.producer() if indices else None
    if node is None or kind(node) != "Concat" or attribute(node, "axis") not in (-1, shape[-1]):
        return None
    value = node.inputs[d] if len(node.inputs) == shape[-1] else None
    for name, wanted in ("Unsqueeze", (*shape[:-1], 1)), ("Expand", shape[:-1]):
        node = value.producer() if value else None
        if node is None or kind(node) != name or facts.shapes.get(value) != wanted:
            return None
        value = node.inputs[0]
    along = (shape[d], *[1] * (len(shape) - 2 - d))
    found = facts.shapes.get(value, ())
    return value if found[-len(along) :] == along and set(found[: -len(along)]) <= {1} else None


def _counts_to(facts: Facts, value: ir.Value | None, extent: Extent) -> bool:
    """Whether a value lists 0, 1, 2 and so on, up to an extent that may be symbolic."""
    while (node := value.producer() if value else None) and kind(node) in RESHAPES:
        value = node.inputs[0]
    bounds = [facts.extents(each) for each in node.inputs] if node and kind(node) == "Range" else []
    return bounds == [[0], [extent], [1]]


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
