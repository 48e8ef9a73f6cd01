"""What is known of a model's values before it runs."""

import copy
import math
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from ._extents import Extent, Shape, Symbols, multiply
from ._nodes import attribute, operand

Contents: TypeAlias = NDArray[Any]
"""A small value's elements: numbers or, as objects, extents and None for those unknown."""

SMALL = 256
"""The most elements that are followed through the graph."""


def elements(value: ir.Value, tensor: ir.TensorProtocol) -> Contents:
    try:
        if isinstance(tensor, ir.ExternalTensor):
            # Reading through a copy closes the file again; each tensor would keep it open.
            return np.array(copy.copy(tensor).numpy())
        return tensor.numpy()
    except (OSError, TypeError, ValueError) as error:
        raise ValueError(f'the constant "{value.name}" cannot be read: {error}') from None


class Facts:
    """The tables can be asked about an omitted input, which is None, and never hold one."""

    def __init__(self) -> None:
        self.symbols = Symbols()
        self.shapes: dict[ir.Value | None, Shape] = {}
        self.types: dict[ir.Value | None, ir.TypeProtocol] = {}
        self.contents: dict[ir.Value | None, Contents] = {}
        self.constants: set[ir.Value] = set()
        self.tensors: dict[ir.Value | None, ir.TensorProtocol] = {}  # of the stored constants
        self.equal: dict[Extent, Extent] = {}  # equalities that the reshapes imply
        self.names: dict[Extent, ir.SymbolicDim] = {}  # what the model calls an extent

    def add_tensor(self, value: ir.Value, tensor: ir.TensorProtocol) -> None:
        self.shapes[value] = tuple(tensor.shape.numpy())
        self.types[value] = ir.TensorType(tensor.dtype)
        self.constants.add(value)
        if tensor.dtype != ir.DataType.STRING:
            self.tensors[value] = tensor
            if math.prod(tensor.shape.numpy()) <= SMALL:
                self.contents[value] = np.array(elements(value, tensor))

    def numbers(self, value: ir.Value | None) -> Contents | None:
        """The elements, if all are known."""
        contents = self.contents.get(value)
        return None if contents is None or contents.dtype == object else contents

    def extents(self, value: ir.Value | None) -> list[Extent | None] | None:
        """The elements of a list of integers, if its length is known."""
        if value in self.contents:
            return list(self.contents[value].reshape(-1).tolist())
        match self.shapes.get(value):
            case (int(length),) if length <= SMALL:
                return [None] * length
            case ():
                return [None]
            case _:
                return None

    def integers(self, node: ir.Node, index: int, name: str = "") -> list[int] | None:
        """A list that is an input, or in older opsets an attribute. Empty if it is left out."""
        if operand(node, index) is None:
            return list(attribute(node, name, []))
        numbers = self.numbers(operand(node, index))
        return None if numbers is None else [int(number) for number in numbers.reshape(-1)]

    def is_scalar(self, value: ir.Value | None) -> bool:
        return value is None or self.shapes.get(value) in ((), (1,))

    def dtype(self, value: ir.Value | None) -> ir.DataType:
        return self.types[value].dtype or ir.DataType.UNDEFINED

    def element_bytes(self, value: ir.Value) -> int:
        dtype = self.dtype(value)
        return 8 if dtype == ir.DataType.STRING else math.ceil(dtype.itemsize)

    def bytes(self, value: ir.Value) -> int:
        return self.symbols.weight(multiply(*self.shapes[value])) * self.element_bytes(value)

    def annotation(self, shape: Iterable[Extent]) -> ir.Shape:
        return ir.Shape([each if isinstance(each, int) else self.names.get(each) for each in shape])
