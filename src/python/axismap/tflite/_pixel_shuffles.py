"""Lets a convolution do the transpose that follows it.

Once the weights have put the channels in order, a pixel shuffle is the transpose of [H,W,2,C] to
[H,2,W,C]. Two convolutions with half of the filters each, concatenated along W, write the same.
An NPU's compiler lets them write straight into the result, whereas a transpose would take about as
long as the convolution.
"""

import operator
from collections import Counter

from ..graph import Target
from ._constants import derive
from ._subgraph import RESHAPES, Operator, Subgraph, factors, fits_reshape, signature_of

MOST_PARTS = 4  # each reads the whole operand again


def split_convolutions(graph: Subgraph, target: Target) -> bool:
    """Returns whether it found any."""
    reads = Counter([*graph.outputs, *(t for op in graph.operators for t in op.inputs)])
    found = False
    for op in [op for op in graph.operators if op.kind == "TRANSPOSE" and len(op.inputs) == 2]:
        source: Operator | None = op
        while source and source.inputs and (source is op or source.kind in RESHAPES):
            source = graph.producers.get(source.inputs[0]) if reads[source.inputs[0]] == 1 else None
        if source and source.kind == "CONV_2D" and (split := _split(graph, source, op, target)):
            _replace(graph, source, op, *split)
            found = True
    return found


def _split(graph: Subgraph, conv: Operator, op: Operator, target: Target) -> tuple[int, int] | None:
    """How many convolutions replace the transpose `op`, and the axis of their concatenation.

    None unless all that `op` does is to move the channels' outermost factor before N, H or W.
    """
    shape, order = graph.shapes[op.inputs[0]], graph.integers(op.inputs[1]) or []
    moved = [d for d, source in enumerate(order) if source != d]
    if len(order) != len(shape) or not moved or len(conv.inputs) != 3 or len(op.outputs) != 1:
        return None
    first, last, made = moved[0], moved[-1], graph.shapes[conv.outputs[0]]
    parts, (x, *weights) = shape[last], conv.inputs
    if (
        order[first : last + 1] != [last, *range(first, last)]
        or not (len(made) == 4 and factors(shape[last:]) == factors(made[3:]))
        or not (isinstance(parts, int) and 1 < parts <= MOST_PARTS)
        or set(shape[first:last]) == {1}  # the transpose moves nothing
        or not graph.can_move(conv.outputs[0])
        or factors(made[3:])[0] < parts * target.long_run
        or not all(map(graph.is_movable_constant, weights))
        or graph.shapes[x][3:] != graph.shapes[weights[0]][3:]
        or graph.quantization(conv.outputs[0]) != graph.quantization(op.outputs[0])
        or not fits_reshape(graph.shapes[op.outputs[0]])
    ):
        return None
    axes = [d for d in (2, 1, 0) if factors(made[d:3]) == factors(shape[first:last])]
    return (parts, axes[0]) if axes and isinstance(made[axes[0]], int) else None


def _replace(graph: Subgraph, conv: Operator, op: Operator, parts: int, axis: int) -> None:
    shape, (x, *weights) = list(graph.shapes[conv.outputs[0]]), conv.inputs
    shape[3] = count = int(shape[3]) // parts
    results = []
    for part in range(parts):
        pick = operator.itemgetter(slice(part * count, (part + 1) * count))
        inputs = [x, *(derive(graph, t, pick) for t in weights)]
        results.append(graph.add_copy(conv, inputs, tuple(shape)))
    shape[axis] *= parts
    graph.set_shape(conv.outputs[0], tuple(shape))
    conv.become_concatenation(results, axis)
    op.become(
        "RESHAPE", [conv.outputs[0], graph.add_integers(signature_of(graph.shapes[op.outputs[0]]))]
    )
    for reader in graph.operators:
        if reader.kind == "RESHAPE" and reader.inputs[:1] == op.outputs:
            reader.inputs[0] = conv.outputs[0]
