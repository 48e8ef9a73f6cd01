"""A working copy of one subgraph. Tensors go by their numbers, and -1 is an omitted one."""

import copy
import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike, NDArray

from ._file import listed, names_in, text

Shape: TypeAlias = tuple[int | str, ...]
"""An unknown extent is a symbol, or a product such as "49*n", as in axismap.graph."""

RESHAPES = frozenset({"RESHAPE", "SQUEEZE", "EXPAND_DIMS"})
VIEWS = RESHAPES | {"TRANSPOSE"}

_KINDS = names_in(schema.BuiltinOperator)
_TYPES = names_in(schema.TensorType)
# The types whose elements a transpose can move.
_DTYPES = {"FLOAT32": "f4", "FLOAT16": "f2", "BOOL": "?", "UINT8": "u1"} | {
    f"INT{8 * size}": f"i{size}" for size in (1, 2, 4, 8)
}
# These go once nothing reads them: they make constants, or compute shapes.
_DISPOSABLE = VIEWS | {"DEQUANTIZE", "SHAPE", "STRIDED_SLICE", "SLICE", "GATHER", "PACK", "CAST"}
_DISPOSABLE |= {"CONCATENATION", "REDUCE_PROD", "MUL", "FLOOR_DIV"}


@dataclass(eq=False)
class Operator:
    kind: str
    inputs: list[int]
    outputs: list[int]
    table: Any  # an OperatorT
    number: int | None = None  # in the file

    @property
    def options(self) -> Any:
        return self.table.builtinOptions

    def become(self, kind: str, inputs: list[int]) -> None:
        self.kind, self.inputs, self.table = kind, inputs, _new_table()

    def become_concatenation(self, inputs: list[int], axis: int) -> None:
        self.become("CONCATENATION", inputs)
        self.table.builtinOptionsType = schema.BuiltinOptions.ConcatenationOptions
        self.table.builtinOptions = schema.ConcatenationOptionsT()
        self.options.axis = axis


def _new_table() -> Any:
    """Subgraph.store() gives it a code."""
    table = schema.OperatorT()
    table.opcodeIndex = None
    return table


def factors(shape: Iterable[int | str]) -> tuple[int, list[str]]:
    """The number of elements, as a number times symbols."""
    words = [word for extent in shape for word in str(extent).split("*")]
    number = math.prod(int(word) for word in words if word.isdecimal())
    return number, sorted(word for word in words if not word.isdecimal())


def signature_of(shape: Shape) -> list[int]:
    return [extent if isinstance(extent, int) else -1 for extent in shape]


def fits_reshape(shape: Shape) -> bool:
    """A RESHAPE's constant can leave only one extent open."""
    return signature_of(shape).count(-1) <= 1


class Subgraph:
    def __init__(self, model: Any, number: int) -> None:
        self.model, self.number = model, number
        table = model.subgraphs[number]
        self.tensors = listed(table.tensors)
        self.inputs: list[int] = listed(table.inputs)
        self.outputs: list[int] = listed(table.outputs)
        self.operators = [
            Operator(self._kind(op), listed(op.inputs), listed(op.outputs), op, number)
            for number, op in enumerate(listed(table.operators))
        ]
        self.shapes = [self._shape(t) for t in range(len(self.tensors))]
        self.producers: dict[int, Operator] = {}
        self._new_data: dict[int, NDArray[Any]] = {}
        self._names = {tensor.name for tensor in self.tensors}
        self._used = self._tensors_of(self.operators)
        self._read = {t for op in self.operators for t in op.inputs} | {*self.outputs}
        unmade = {t for op in self.operators for t in op.outputs} - {-1}
        for op in self.operators:
            if early := [t for t in op.inputs if t in unmade and not self.tensors[t].isVariable]:
                raise ValueError(f'the tensor "{self.name(early[0])}" is read before it is written')
            if twice := [t for t in op.outputs if t >= 0 and t not in unmade]:
                raise ValueError(f'the tensor "{self.name(twice[0])}" is written twice')
            unmade.difference_update(op.outputs)
            self.producers.update(dict.fromkeys(op.outputs, op))
        self._has_stale_shapes = self._find_stale_shapes()

    def _find_stale_shapes(self) -> bool:
        """Whether only the inputs have unknown extents, as when a batch was freed by hand."""
        unknown = {t for t, shape in enumerate(self.shapes) if -1 in signature_of(shape)}
        readers = (op.kind for op in self.operators if unknown.intersection(op.inputs))
        return unknown.isdisjoint(self.producers) and any("RESIZE" not in k for k in readers)

    def _kind(self, op: Any) -> str:
        code = self.model.operatorCodes[op.opcodeIndex]
        return _KINDS.get(max(code.builtinCode, code.deprecatedBuiltinCode), "UNKNOWN")

    def _shape(self, t: int) -> Shape:
        extents = listed(self.tensors[t].shapeSignature) or listed(self.tensors[t].shape)
        return tuple(n if n >= 0 else f"t{t}d{d}" for d, n in enumerate(extents))

    def name(self, t: int) -> str:
        return text(self.tensors[t].name) or f"#{t}"

    def type_name(self, t: int) -> str:
        return _TYPES.get(self.tensors[t].type, "UNKNOWN")

    def dtype(self, t: int) -> np.dtype[Any]:
        return np.dtype("<" + _DTYPES.get(self.type_name(t), "u1"))

    def size(self, t: int) -> int:
        """In bytes, with each unknown extent as 1."""
        return factors(self.shapes[t])[0] * self.dtype(t).itemsize

    def quantization(self, t: int) -> tuple[list[float], list[int]]:
        """The scales and the zero points."""
        table = self.tensors[t].quantization
        return (listed(table.scale), listed(table.zeroPoint)) if table else ([], [])

    def is_per_axis(self, t: int) -> bool:
        table = self.tensors[self.stored(t)].quantization
        return table is not None and table.scale is not None and len(table.scale) > 1

    def stored(self, t: int) -> int:
        """For weights that a DEQUANTIZE widens, as fp16 ones are, its operand; else `t`."""
        op = self.producers.get(t)
        is_widened = op and op.kind == "DEQUANTIZE" and op.inputs and self._has_data(op.inputs[0])
        return op.inputs[0] if op and is_widened else t

    def is_constant(self, t: int) -> bool:
        return self._has_data(self.stored(t))

    def _has_data(self, t: int) -> bool:
        data = self.model.buffers[self.tensors[t].buffer].data
        is_given = t < 0 or t in self.producers or t in self.inputs
        return t in self._new_data or (data is not None and data.size > 0 and not is_given)

    def can_move(self, t: int) -> bool:
        """False for packed, sparse and block-quantised weights, strings, state and the like.

        It is false, too, if the file does not give the true shape. An unknown rank is written as
        a scalar's shape, and only `hasRank` tells the two apart.
        """
        stored, shape = self.stored(t), self.shapes[t]
        tensor = self.tensors[stored]
        return (
            self.type_name(stored) in _DTYPES
            and (shape != () or tensor.hasRank or self.is_constant(t))
            and not (self._has_stale_shapes and stored in self.producers)
            and len(shape) <= 8
            and 0 not in shape
            and not (tensor.isVariable or tensor.sparsity or getattr(tensor, "externalBuffer", 0))
            and not (tensor.quantization and tensor.quantization.detailsType)
            and (self.is_constant(t) or not self.is_per_axis(t))
        )

    def is_movable_constant(self, t: int) -> bool:
        return self.is_constant(t) and self.can_move(t)

    def elements(self, t: int) -> NDArray[Any]:
        """Of a tensor that has data."""
        if t in self._new_data:
            return self._new_data[t]
        data = self.model.buffers[self.tensors[t].buffer].data
        if data.size < self.size(t):
            raise ValueError(f'the tensor "{self.name(t)}" has less data than its shape needs')
        array: NDArray[Any] = data[: self.size(t)].view(self.dtype(t))
        return array.reshape(listed(self.tensors[t].shape))

    def integers(self, t: int) -> list[int] | None:
        """A constant's numbers, in one list."""
        is_known = (
            self._has_data(t) and self.type_name(t) in ("INT32", "INT64") and self.can_move(t)
        )
        return listed(self.elements(t).ravel()) if is_known else None

    def set_shape(self, t: int, shape: Shape) -> None:
        tensor, self.shapes[t] = self.tensors[t], shape
        tensor.shape = [factors([extent])[0] for extent in shape]
        if tensor.shapeSignature is not None or -1 in signature_of(shape):
            tensor.shapeSignature = signature_of(shape)

    def new_name(self, like: str) -> bytes:
        name, count = like.encode(), len(self.tensors)
        while name in self._names:
            name, count = f"{like}_{count}".encode(), count + 1
        self._names.add(name)
        return name

    def add_tensor(self, like: int, shape: Shape, data: NDArray[Any] | None = None) -> int:
        """With the type and the quantisation of `like`."""
        tensor = copy.copy(self.tensors[like])
        tensor.name = self.new_name(self.name(like))
        tensor.buffer = tensor.buffer if data is not None else 0
        return self._append(tensor, shape, data)

    def add_integers(self, numbers: ArrayLike, dtype: np.dtype[Any] | str = "<i4") -> int:
        array, tensor = np.asarray(numbers, dtype), schema.TensorT()
        tensor.type = getattr(schema.TensorType, f"INT{8 * array.itemsize}")
        tensor.name = self.new_name("axismap")
        return self._append(tensor, array.shape, array)

    def _append(self, tensor: Any, shape: Shape, data: NDArray[Any] | None) -> int:
        t = len(self.tensors)
        self.tensors.append(tensor)
        self.shapes.append(shape)
        self.set_shape(t, shape)
        if data is not None:
            self._new_data[t] = data
        return t

    def _add(self, kind: str, inputs: list[int], result: int, table: Any = None) -> int:
        """store() puts the operator before its first reader."""
        self.producers[result] = Operator(kind, inputs, [result], table or _new_table())
        self.operators.append(self.producers[result])
        return result

    def add_copy(self, op: Operator, inputs: list[int], shape: Shape) -> int:
        """Like add_reshape() and add_transpose(), this returns the new operator's result."""
        return self._add(
            op.kind, inputs, self.add_tensor(op.outputs[0], shape), copy.copy(op.table)
        )

    def add_reshape(self, source: int, shape: Shape) -> int:
        result = self.add_tensor(source, shape)
        return self._add("RESHAPE", [source, self.add_integers(signature_of(shape))], result)

    def reshape_result(self, op: Operator, shape: Shape) -> None:
        """The operator now writes `shape`, and a new RESHAPE makes its old result of that."""
        (old,), new = op.outputs, self.add_tensor(op.outputs[0], shape)
        op.outputs, self.producers[new] = [new], op
        self._add("RESHAPE", [new, self.add_integers(signature_of(self.shapes[old]))], old)

    def add_transpose(self, source: int, order: Sequence[int]) -> int:
        result = self.add_tensor(source, tuple(self.shapes[source][d] for d in order))
        return self._add("TRANSPOSE", [source, self.add_integers(order)], result)

    def store(self, buffers: dict[bytes, int]) -> list[int | None]:
        """Writes the copy to the model, without what it no longer uses.

        `buffers` has the new ones by their digests, so that equal constants share one. Returns
        each operator's old number.
        """
        table, operators = self.model.subgraphs[self.number], self.live_operators()
        used = self._tensors_of(operators)
        old_count = len(table.tensors)
        kept = [
            t
            for t in range(len(self.tensors))
            if t in used or (t < old_count and t not in self._used)
        ]
        numbers = {t: number for number, t in enumerate(kept)} | {-1: -1}
        for t in kept:
            if t in self._new_data:
                self._store_data(self.tensors[t], self._new_data[t], buffers)
            for owner, field in self._references(t):
                setattr(owner, field, numbers[getattr(owner, field)])
        for op in operators:
            if op.table.opcodeIndex is None:
                op.table.opcodeIndex = self._code(op)
            op.table.inputs = [numbers[t] for t in op.inputs]
            op.table.outputs = [numbers[t] for t in op.outputs]
            op.table.intermediates = [numbers[t] for t in listed(op.table.intermediates)] or None
        outputs = dict(zip(listed(table.outputs), self.outputs, strict=True))
        for signature in self.signatures():
            for end in listed(signature.inputs):
                end.tensorIndex = numbers[end.tensorIndex]
            for end in listed(signature.outputs):
                end.tensorIndex = numbers[outputs[end.tensorIndex]]
        table.tensors = [self.tensors[t] for t in kept]
        table.operators = [op.table for op in operators]
        table.inputs = [numbers[t] for t in self.inputs]
        table.outputs = [numbers[t] for t in self.outputs]
        return [op.number for op in operators]

    def signatures(self) -> list[Any]:
        return [s for s in listed(self.model.signatureDefs) if s.subgraphIndex == self.number]

    def live_operators(self) -> list[Operator]:
        """In an order that can run, without those whose results have lost their readers."""
        ordered: dict[Operator, None] = {}
        present = set(self.operators)

        def place(op: Operator) -> None:
            for t in op.inputs:
                producer = self.producers.get(t) if t >= 0 else None
                is_due = producer in present and producer not in ordered
                if producer and is_due and not self.tensors[t].isVariable:
                    place(producer)
            ordered[op] = None

        for op in sorted(self.operators, key=lambda op: op.number is None):
            place(op)
        read, live = set(self.outputs), []
        for op in reversed(ordered):
            was_read = op.number is None or self._read.intersection(op.outputs)
            if read.intersection(op.outputs) or not (was_read and op.kind in _DISPOSABLE):
                live.append(op)
                read.update(op.inputs)
        return live[::-1]

    def _references(self, t: int) -> list[tuple[Any, str]]:
        """Block-quantised weights name the tensors that hold their scales and zero points."""
        details = getattr(self.tensors[t].quantization, "details", None)
        fields = [field for field in ("scales", "zeroPoints") if hasattr(details, field)]
        return [(details, f) for f in fields if 0 <= getattr(details, f) < len(self.tensors)]

    def _tensors_of(self, operators: Sequence[Operator]) -> set[int]:
        used = {*self.inputs, *self.outputs}
        for op in operators:
            used.update(op.inputs, op.outputs, listed(op.table.intermediates))
        return used | {getattr(*each) for t in used - {-1} for each in self._references(t)}

    def _store_data(self, tensor: Any, array: NDArray[Any], buffers: dict[bytes, int]) -> None:
        buffer = copy.copy(self.model.buffers[tensor.buffer])  # inside or outside, as its source
        buffer.data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        digest = hashlib.sha256(buffer.data).digest()
        tensor.buffer = buffers.setdefault(digest, len(self.model.buffers))
        if tensor.buffer == len(self.model.buffers):
            self.model.buffers.append(buffer)

    def _code(self, op: Operator) -> int:
        """Finds or adds the code of a new operator, in the version that its type and rank need."""
        kind, version = getattr(schema.BuiltinOperator, op.kind), 1
        given, rank = self.type_name(op.inputs[0]), len(self.shapes[op.inputs[0]])
        if op.kind == "TRANSPOSE":
            by_type = {"INT8": 2, "BOOL": 3, "INT16": 5}.get(given, 1)
            version = max(by_type, {5: 4, 6: 6}.get(rank, 1))
        elif op.kind == "CONCATENATION":
            version = {"INT8": 2, "INT16": 3}.get(given, 1)
        codes = self.model.operatorCodes = listed(self.model.operatorCodes)
        for number, code in enumerate(codes):
            if (
                max(code.builtinCode, code.deprecatedBuiltinCode) == kind
                and code.version >= version
            ):
                return number
        code = schema.OperatorCodeT()
        code.builtinCode, code.deprecatedBuiltinCode, code.version = kind, kind, version
        codes.append(code)
        return len(codes) - 1
