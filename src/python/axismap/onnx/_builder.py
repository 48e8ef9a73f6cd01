"""Writes new nodes and constants, under names that the model does not use yet."""

import itertools
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import onnx_ir as ir

from ._extents import Extent, Shape, factors, lone_symbol, multiply
from ._facts import Facts
from ._nodes import attribute


class Names:
    def __init__(self, graphs: Iterable[ir.Graph] = ()) -> None:
        self._taken: set[str | None] = set()
        self._next: dict[str, int] = {}
        for graph in graphs:
            self._taken.update(graph.initializers, (value.name for value in graph.inputs))
            for node in graph:
                self._taken.update((node.name, *(value.name for value in node.outputs)))

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._next[wanted] = self._next.get(wanted, 0) + 1
            name = f"{wanted}_{self._next[wanted]}"
        self._taken.add(name)
        return name


class Builder:
    """Collects the nodes of a graph, or of a function's body, in order."""

    def __init__(self, facts: Facts, names: Names, opset: int, in_function: bool = False) -> None:
        self.facts = facts
        self.names = names
        self.opset = opset
        self.nodes: list[ir.Node] = []
        self.initializers: list[ir.Value] = []
        self.shapes: dict[ir.Value, Shape] = {}  # as stored
        self._in_function = in_function
        self._lists: dict[tuple[Extent, ...], ir.Value] = {}
        self._sources: dict[int, tuple[ir.Value, int]] = {}  # where to read each symbol
        self._shape_nodes: dict[ir.Value, ir.Value] = {}

    def note_shape(self, value: ir.Value, shape: Shape) -> None:
        self.shapes[value] = shape
        for dimension, extent in enumerate(shape):
            if (symbol := lone_symbol(extent)) is not None:
                self._sources.setdefault(symbol, (value, dimension))

    def add(
        self, op_type: str, *inputs: ir.Value | None, name: str = "", **attributes: Any
    ) -> ir.Value:
        name = self.names.new(name or f"{inputs[0].name if inputs and inputs[0] else ''}/{op_type}")
        result = ir.Value(name=self.names.new(f"{name}_output"))
        self.nodes.append(ir.node(op_type, inputs, attributes, outputs=[result], name=name))
        return result

    def insert(self, graph: ir.Graph, before: ir.Node | None) -> list[ir.Value]:
        """Moves what was collected into a graph, by default at its end. Returns the new values."""
        made = self.initializers + [value for node in self.nodes for value in node.outputs]
        for value in self.initializers:
            graph.register_initializer(value)
        if before is None:
            graph.extend(self.nodes)
        elif self.nodes:
            graph.insert_before(before, self.nodes)
        self.nodes, self.initializers = [], []
        return made

    def constant(self, tensor: ir.TensorProtocol, name: str) -> ir.Value:
        if self._in_function:
            return self.add("Constant", name=name, value=tensor)
        value = ir.Value(name=self.names.new(name), const_value=tensor)
        self.initializers.append(value)
        return value

    def integers(self, numbers: Iterable[int], like: ir.Value | None = None) -> ir.Value:
        """A list of int64, or else of the type and rank of `like`."""
        numbers = tuple(map(int, numbers))
        name = "_".join(["integers", *map(str, numbers[:8])]).replace("-", "m")
        if like is not None:
            array = np.array(numbers, self.facts.dtype(like).numpy())
            array = array if self.facts.shapes[like] else array.reshape(())
            if array.dtype != np.int64 or array.ndim == 0:
                return self.constant(ir.tensor(array), name)
        if numbers not in self._lists:
            self._lists[numbers] = self.constant(ir.tensor(np.array(numbers, np.int64)), name)
        return self._lists[numbers]

    def extents(self, shape: Shape) -> ir.Value:
        """A list of extents, read from earlier tensors' shapes when the model runs."""
        numbers = [extent for extent in shape if isinstance(extent, int)]
        if len(numbers) == len(shape):
            return self.integers(numbers)
        if shape not in self._lists:
            parts: list[ir.Value] = []
            for is_number, run in itertools.groupby(shape, lambda each: isinstance(each, int)):
                some = tuple(run)
                parts += [self.extents(some)] if is_number else map(self._extent, some)
            self._lists[shape] = self.add("Concat", *parts, axis=0) if parts[1:] else parts[0]
        return self._lists[shape]

    def _extent(self, extent: Extent) -> ir.Value:
        if (extent,) in self._lists:
            return self._lists[extent,]
        number = factors(extent).number
        parts = []
        for symbol in factors(extent).symbols:
            value, dimension = self._sources[symbol]
            found = self.shapes[value][dimension]
            if value not in self._shape_nodes:
                self._shape_nodes[value] = self.add("Shape", value)
            if (found,) not in self._lists:
                index = self.integers([dimension])
                self._lists[found,] = self.add("Gather", self._shape_nodes[value], index)
            number = Fraction(number / factors(found).number)
            parts.append(self._lists[found,])
        result, *rest = parts + [self.integers([number.numerator])] * (number.numerator != 1)
        for part in rest:
            result = self.add("Mul", result, part)
        if number.denominator != 1:
            result = self.add("Div", result, self.integers([number.denominator]))
        self._lists[extent,] = result
        return result

    def transpose(self, value: ir.Value, order: Sequence[int]) -> ir.Value:
        result = self.add("Transpose", value, perm=list(order))
        return self._describe(result, value, tuple(self.shapes[value][d] for d in order))

    def reshape(self, value: ir.Value, shape: Shape, like: ir.Node | None = None) -> ir.Value:
        """Reshapes in a way that holds at every size, and avoids run-time arithmetic if it can.

        `like` is a node of the model that gave this shape. It is copied if it suits `value` too.
        """
        old = self.shapes[value]
        if shape == old:
            return value
        open_dimensions = [d for d, extent in enumerate(shape) if not isinstance(extent, int)]
        if like is not None and self._does_the_same(like, old, shape):
            result = self.add(like.op_type, value, *like.inputs[1:])
            self.nodes[-1].attributes.update(like.attributes)
        elif (axes := _added_ones(shape, old)) is not None:
            result = self.add("Squeeze", value, self.integers(axes))
        elif (axes := _added_ones(old, shape)) is not None:
            result = self.add("Unsqueeze", value, self.integers(axes))
        elif all(shape[d : d + 1] == old[d : d + 1] for d in open_dimensions):
            asked = [extent if isinstance(extent, int) else 0 for extent in shape]
            result = self.add("Reshape", value, self.integers(asked))
        elif len(open_dimensions) == 1:
            asked = [extent if isinstance(extent, int) else -1 for extent in shape]
            result = self.add("Reshape", value, self.integers(asked))
        elif _added_ones(bare := tuple(extent for extent in old if extent != 1), shape) is not None:
            result = self.reshape(self.reshape(value, bare), shape)
        else:
            exact = {"allowzero": 1} if self.opset >= 14 else {}
            result = self.add("Reshape", value, self.extents(shape), name="", **exact)
        return self._describe(result, value, shape)

    def _does_the_same(self, node: ir.Node, old: Shape, new: Shape) -> bool:
        if node.op_type == "Flatten":
            axis = attribute(node, "axis", 1)
            return abs(axis) <= len(old) and bool(multiply(*old[:axis]) == new[0])
        asked = self.facts.tensors.get(node.inputs[1]) if node.op_type == "Reshape" else None
        return asked is not None and 0 not in asked.numpy()

    def _describe(self, result: ir.Value, source: ir.Value, shape: Shape) -> ir.Value:
        self.note_shape(result, shape)
        if source.type is not None and source.shape is not None and not source.is_graph_input():
            result.type, result.shape = source.type, self.facts.annotation(shape)
        return result


def _added_ones(shorter: Shape, longer: Shape) -> list[int] | None:
    """The dimensions of 1 that make one shape of the other, if that is all that differs."""
    added: list[int] = []
    for d, extent in enumerate(longer):
        if shorter[d - len(added) : d - len(added) + 1] != (extent,):
            added.append(d)
    fits = len(longer) - len(added) == len(shorter) and all(longer[d] == 1 for d in added)
    return added if fits else None
