"""Finds the ONNX value that a port reads, and adds the nodes or the constant for it if need be."""

from string import ascii_uppercase as LETTERS
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from .._plan import convert
from ..graph import PRODUCED, Answer, Port
from ._builder import Builder
from ._extents import Shape
from ._facts import elements
from ._problem import Problem


class Storage:
    def __init__(self, problem: Problem, answer: Answer, builder: Builder) -> None:
        self.moved_constants: dict[ir.Value, ir.Value] = {}  # each new one, and its original
        self.replaced: dict[ir.Value, ir.Node] = {}  # a new value, and the view that it stands for
        # Results that their operator now writes in another order than `facts.contents` has.
        self.reordered: set[ir.Value] = set()
        self._dropped: dict[tuple[int, int | Shape], ir.Node] = {}
        self._problem = problem
        self._answer = answer
        self._builder = builder
        # By a value's number and a conversion: that order of the elements, in each of its shapes.
        self._forms: dict[tuple[int, int], dict[Shape, ir.Value]] = {}

    def shape_of(self, extents: tuple[int | str, ...]) -> Shape:
        return tuple(map(self._problem.facts.symbols.from_graph, extents))

    def has(self, port: Port) -> bool:
        return bool(self._forms.get((port.value, port.conversion)))

    def add_dropped(self, view: ir.Node, result: Port) -> None:
        """Notes a dissolved view, whose names go to a new node with the same order or shape."""
        like = result.conversion if view.op_type == "Transpose" else self.shape_of(result.shape)
        self._dropped.setdefault((result.value, like), view)

    def add(self, number: int, conversion: int, value: ir.Value, shape: Shape) -> None:
        self._builder.note_shape(value, shape)
        self._forms.setdefault((number, conversion), {}).setdefault(shape, value)

    def read(self, port: Port) -> ir.Value:
        return self._read(port.value, port.conversion, self.shape_of(port.shape))

    def _read(self, number: int, conversion: int, shape: Shape) -> ir.Value:
        builder, facts = self._builder, self._problem.facts
        forms = self._forms.setdefault((number, conversion), {})
        root = self._problem.values[number]
        is_known = root in facts.tensors or facts.numbers(root) is not None
        if shape not in forms and is_known and root not in self.reordered:
            self.add(number, conversion, self._move_constant(root, conversion, shape), shape)
        if not forms:
            step = self._answer.conversions[conversion]
            source = self._read(number, step.source, self.shape_of(step.shape))
            moved = builder.transpose(source, step.transpose)
            self.add(number, conversion, moved, builder.shapes[moved])
            if old := self._dropped.pop((number, conversion), None):
                self.replaced[moved] = old
        if shape not in forms:
            old = self._dropped.pop((number, shape), None)
            forms[shape] = builder.reshape(next(iter(forms.values())), shape, like=old)
            if old is not None:
                self.replaced[forms[shape]] = old
        return forms[shape]

    def _move_constant(self, root: ir.Value, conversion: int, shape: Shape) -> ir.Value:
        facts = self._problem.facts
        tensor = facts.tensors[root] if root in facts.tensors else ir.Tensor(facts.contents[root])
        extents = [facts.symbols.size(extent) for extent in shape]

        def move() -> ir.TensorProtocol:
            moved = self._apply(elements(root, tensor), conversion)
            return ir.Tensor(moved.reshape(extents), tensor.dtype)

        # Moved when the model is saved, so that only one large constant is in memory at a time.
        lazy = ir.LazyTensor(move, tensor.dtype, ir.Shape(extents))
        value = self._builder.constant(lazy, f"{root.name}")
        self.moved_constants[value] = root
        return value

    def _apply(self, array: NDArray[Any], conversion: int) -> NDArray[Any]:
        if conversion == PRODUCED:
            return array
        step = self._answer.conversions[conversion]
        source = self._apply(array, step.source).reshape([int(each) for each in step.shape])
        # A plan only moves here, so any type of the same size serves.
        bits = source.view("c16" if source.itemsize == 16 else f"u{source.itemsize}")
        moved = convert(bits, LETTERS[: bits.ndim], "".join(LETTERS[d] for d in step.transpose))
        return np.asarray(moved).view(source.dtype)
