"""What the pass knows of one node: its rule in axismap.graph, and how it is then updated."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import onnx_ir as ir

from ..graph import Choice, Port
from ._builder import Builder
from ._extents import Shape


@dataclass
class Change:
    """A node that is to run in another layout, whose operands are converted already."""

    node: ir.Node
    builder: Builder
    choice: Choice
    result_shape: Shape

    @property
    def port(self) -> Port:
        """The one whose dimensions the node's attributes count."""
        return (*self.choice.operands, *self.choice.results)[0]

    def axes(self, axes: Iterable[int]) -> list[int]:
        return list(self.port.axes(axes))

    def axis(self, axis: int) -> int:
        """For an axis that the rule keeps whole."""
        (moved,) = self.port.axes([axis])
        return moved

    def values(self, values: Sequence[int]) -> tuple[int, ...]:
        """Moves a list with one number for each axis of the result."""
        return self.choice.results[0].values(values)

    def set_input(self, index: int, value: ir.Value | None) -> None:
        self.node.resize_inputs(max(index + 1, len(self.node.inputs)))
        self.node.replace_input_with(index, value)

    def set_inputs(self, values: Sequence[ir.Value | None]) -> None:
        self.node.resize_inputs(len(values))
        for index, value in enumerate(values):
            self.node.replace_input_with(index, value)

    def set_attribute(self, name: str, value: int | str | list[int]) -> None:
        self.node.attributes[name] = ir.convenience.convert_attribute(name, value)


@dataclass
class Rule:
    text: str
    # The inputs and outputs that it covers. The rest stay as written.
    operands: Sequence[int] = (0,)
    results: Sequence[int] = (0,)
    update: Callable[[Change], None] = lambda change: None
    ignored: Sequence[int] = ()  # inputs whose elements are never read
    merged: tuple[int, int] | None = None  # result dimensions that count as one
    last_shape: Shape | None = None  # of the last operand, if the rule needs it reshaped
