"""Keeps LiteRT's memory planner from overwriting a tensor that is still needed.

Its own kernels let a RESHAPE share its operand's memory, and let a few operators write over an
operand. The planner counts the readers of that operand and of the memory's first tensor, but not
of the tensors between. So in this graph the MUL destroys `b`:

    b = ADD(a, k);  c = RESHAPE(b);  d = MUL(c, k);  e = ABS(b)

New reshapes can make such a graph. The MUL then gets a copy of `c`.
"""

from collections import Counter

from ._subgraph import RESHAPES, Subgraph

_IN_PLACE = frozenset({"ADD", "DIV", "DYNAMIC_UPDATE_SLICE", "MUL", "SOFTMAX", "SUB"})


def copy_endangered_operands(graph: Subgraph) -> None:
    operators = graph.live_operators()
    reads = Counter([*graph.outputs, *(t for op in operators for t in op.inputs)])
    sources: dict[int, int] = {}  # for a reshape's result, the tensor before all the reshapes
    last_reads: dict[int, int] = {}  # of such a tensor, under any of its shapes
    for place, op in enumerate(operators):
        last_reads.update({sources.get(t, t): place for t in op.inputs})
        if op.kind in RESHAPES and op.inputs and op.outputs:
            sources[op.outputs[0]] = sources.get(op.inputs[0], op.inputs[0])
    last_reads.update({sources.get(t, t): len(operators) for t in graph.outputs})

    def is_counted(source: int) -> bool:
        """Whether the planner sees that this memory has other readers."""
        writer = graph.producers.get(source)
        return writer is None or (reads[source] > 1 and writer.kind not in _IN_PLACE)

    for place, op in enumerate(operators):
        for i, t in enumerate(op.inputs if op.kind in _IN_PLACE and op.outputs else []):
            if t not in sources or reads[t] > 1 or graph.size(t) != graph.size(op.outputs[0]):
                continue
            if last_reads[sources[t]] > place and not is_counted(sources[t]) and graph.can_move(t):
                op.inputs[i] = graph.add_transpose(t, range(len(graph.shapes[t])))
