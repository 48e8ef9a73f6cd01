"""Works out every value's shape, in extents that stay comparable when sizes are symbolic.

ONNX infers each node, with our extents as the names of its dimensions. _shape_rules.py fills in
what that loses, and each dimension that is still open becomes a new symbol. The model's own
annotations count only where nothing can be inferred, and only while none has proved stale, as
editing a model's inputs leaves them.
"""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import onnx
import onnx_ir as ir

from . import _arithmetic, _quantised, _shape_rules
from ._extents import Extent, Product, Shape, lone_symbol, multiply, symbols_in
from ._facts import SMALL, Contents, Facts
from ._nodes import (
    RANDOM,
    attribute,
    has_subgraph,
    kind,
    name_of,
    node_error,
    operand,
    reads,
    subgraphs,
)
from ._schema import Question, infer_with_subgraphs, is_specified

DEFAULT_BATCH = 1
DEFAULT_SIZE = 224
_IMAGE_RANK = 4  # a value of unknown extents weighs no more than one of this rank

# Runtimes keep these as they are, so their results count as computed even from constants.
_NEVER_CONSTANT = RANDOM | {"DequantizeLinear", "QuantizeLinear"}


def size_names(value: ir.Value) -> dict[int, str]:
    """What `sizes` calls each dimension of an input that is not fixed."""
    dimensions = enumerate(value.shape or ())
    return {
        d: getattr(each, "value", None) or f"{value.name}.{d}"
        for d, each in dimensions
        if not isinstance(each, int) or each < 0
    }


def input_sizes(graph: ir.Graph, sizes: Mapping[str, int]) -> dict[str, int]:
    found: dict[str, int] = {}
    for value in graph.inputs:
        for d, name in size_names(value).items():
            found.setdefault(name, sizes.get(name, DEFAULT_SIZE if d > 0 else DEFAULT_BATCH))
    return found


def infer(model: ir.Model, sizes: Mapping[str, int]) -> Facts:
    inference = _Inference(model)
    inference.add_inputs(input_sizes(model.graph, sizes))
    for node in model.graph:
        inference.add_node(node)
    return inference.facts


class _Inference:
    def __init__(self, model: ir.Model) -> None:
        self.facts = Facts()
        self._model = model
        self._opsets = dict(model.opset_imports)
        self._is_stale = False  # whether inference has contradicted some annotation
        self._unranked: set[ir.Value] = set()  # whose annotated ranks need not hold in a run
        self._by_name: dict[str, Extent] = {}
        self._names: dict[Extent, str] = {}
        self._answers: dict[Hashable, list[onnx.TypeProto | None]] = {}
        self._folded: dict[Hashable, list[Contents]] = {}

    def add_inputs(self, sizes: Mapping[str, int]) -> None:
        graph = self._model.graph
        for value in graph.initializers.values():
            # A caller may replace an initializer that is also an input.
            if value.const_value is not None and not value.is_graph_input():
                self.facts.add_tensor(value, value.const_value)
        for value in graph.inputs:
            shape: list[Extent | None] | None = self._annotated(value)
            names = size_names(value)
            for d, name in names.items():
                # Some exporters write "?" for every open dimension, which makes none equal.
                is_shared = name.isidentifier() and list(names.values()).count(name) == 1
                if shape is not None:
                    shape[d] = self.facts.symbols.new(sizes[name], name if is_shared else None)
            self._record(value, value.type, shape)

    def add_node(self, node: ir.Node) -> None:
        facts = self.facts
        is_whole = len(node.outputs) == len(node.attributes) == 1  # or else ONNX says what is wrong
        if kind(node) == "Constant" and is_whole and "sparse_value" not in node.attributes:
            # get_const_tensor() would write a name into the caller's own tensor.
            given = node.attributes.get_tensor("value")
            tensor = ir.convenience.get_const_tensor(node.outputs[0]) if given is None else given
            if tensor is not None:
                facts.add_tensor(node.outputs[0], tensor)
                return
        if (function := self._model.functions.get(node.op_identifier())) is not None:
            self._add_call(node, function)
            return
        self._assume_rank(node)
        is_known = is_specified(node, self._opsets) and not has_subgraph(node)
        is_typed = all(value is None or value in facts.types for value in node.inputs)
        question = Question(node, self._opsets) if is_known else None
        self._add_results(node, question if is_typed else None)
        if question is not None and is_typed and kind(node) not in _NEVER_CONSTANT:
            self._fold(node, question)
            if all(value in facts.constants for _, _, value in reads(node)):
                facts.constants.update(node.outputs)

    def _add_results(self, node: ir.Node, question: Question | None) -> None:
        inferred = self._ask_subgraphs(node) or self._ask(node, question, concrete=False)
        try:
            guess = _shape_rules.guess(self.facts, node)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            raise node_error(node, "its attributes or inputs do not suit its shapes") from None
        for index, (value, proto) in enumerate(zip(node.outputs, inferred, strict=True)):
            value_type, shape = self._read(proto)
            if guess is not None and (index == 0 or kind(node) == "MaxPool"):
                shape = _merge(shape, guess)
                if value_type is None and kind(node) == "GroupNormalization":
                    value_type = self.facts.types.get(operand(node, 0))
            if value_type is None and kind(node) in ("GreaterOrEqual", "LessOrEqual"):
                value_type = ir.TensorType(ir.DataType.BOOL)  # old versions of onnx do not say
            if node.domain and kind(node):
                value_type = _quantised.result_type(self.facts, node)
            follows = shape is None and not self._unranked.isdisjoint(v for _, _, v in reads(node))
            if follows or _shape_rules.has_disputed_rank(self.facts, node):
                self._unranked.add(value)
                shape = None
            elif shape is None or has_subgraph(node):
                shape = self._doubt(node, self._annotated(value) if shape is None else shape)
            if shape is not None and None in shape:
                shape = self._fill(node, question, index, shape)
            if value.name:
                self._record(value, value_type or value.type, shape)

    def _doubt(
        self, node: ir.Node, shape: list[Extent | None] | None
    ) -> list[Extent | None] | None:
        """Makes symbols of an annotation's or a subgraph's numbers, if they may be wrong."""
        if shape is None:
            return None
        operands = [self.facts.shapes.get(value, ()) for _, _, value in reads(node)]
        is_fixed = all(isinstance(extent, int) for extent in shape)
        inner = [each for graph in subgraphs(node) for each in graph.all_nodes()]
        is_doubtful = (
            self._is_stale
            or (is_fixed and any(symbols_in(*each) for each in operands))
            or any(map(_shape_rules.may_be_disputed, inner))
        )
        new = self.facts.symbols.new
        return [new(each) if is_doubtful and isinstance(each, int) else each for each in shape]

    def _fill(
        self, node: ir.Node, question: Question | None, index: int, shape: list[Extent | None]
    ) -> list[Extent | None]:
        """Gives each open dimension a symbol, and the size that it has at the inputs' sizes."""
        facts = self.facts
        try:
            sample = self._read(self._ask(node, question, concrete=True)[index])[1]
        except ValueError:
            sample = None
        like = facts.shapes.get(operand(node, 0), ())
        if sample is None or len(sample) != len(shape):
            sample = shape
        sizes = [ours if ours is not None else its for ours, its in zip(shape, sample, strict=True)]
        if kind(node) == "Reshape" and like and None in sizes:
            # Whichever dimension holds the elements, they weigh the same.
            known = facts.symbols.size(multiply(*(each for each in sizes if each is not None)))
            sizes[sizes.index(None)] = facts.symbols.size(multiply(*like)) // max(known, 1)
            like = (1,) * len(shape)
        elif len(like) != len(shape):
            like = tuple(DEFAULT_SIZE if 0 < d < _IMAGE_RANK else 1 for d in range(len(shape)))
        return [
            facts.symbols.new(facts.symbols.size(guess if size is None else size))
            if extent is None
            else extent
            for extent, size, guess in zip(shape, sizes, like, strict=True)
        ]

    def _record(
        self,
        value: ir.Value,
        value_type: ir.TypeProtocol | None,
        shape: Sequence[Extent | None] | None,
    ) -> None:
        if value_type is not None and value_type.dtype != ir.DataType.UNDEFINED:
            self.facts.types[value] = value_type
        if shape is None or not isinstance(self.facts.types.get(value), ir.TensorType):
            return
        self.facts.shapes[value] = tuple(self._measurable(extent) for extent in shape)
        if value.shape is not None and len(value.shape) == len(shape):
            for extent, dimension in zip(self.facts.shapes[value], value.shape, strict=True):
                if isinstance(dimension, ir.SymbolicDim) and dimension.value is not None:
                    self.facts.names.setdefault(extent, dimension)
                elif isinstance(dimension, int) and dimension >= 0 and dimension != extent:
                    self._is_stale = True

    def _measurable(self, extent: Extent | None) -> Extent:
        """An inserted Reshape must be able to read each symbol from some earlier tensor's shape."""
        symbols = self.facts.symbols
        if isinstance(extent, int) and extent >= 0:
            return extent
        if not isinstance(extent, Product) or extent.number < 0:
            extent = symbols.new(DEFAULT_SIZE)
        is_readable = lone_symbol(extent) is not None or symbols_in(extent) <= symbols.measured
        if not (is_readable and symbols.take_as_whole(extent)):
            extent = symbols.new(symbols.size(extent), extent)
        symbols.measured |= symbols_in(extent)
        return extent

    def _assume_rank(self, node: ir.Node) -> None:
        """After an unknown operator, a convolution, pool or transpose shows its operand's rank."""
        x, weights = operand(node, 0), operand(node, 1)
        if x is None or x in self.facts.shapes or not kind(node):
            return
        rank = len(attribute(node, "kernel_shape", ())) + 2
        if node.op_type == "Transpose":
            rank = len(attribute(node, "perm", ()))
        elif node.op_type in ("Conv", "ConvTranspose") and weights in self.facts.shapes:
            rank = len(self.facts.shapes[weights])
            self.facts.types.setdefault(x, self.facts.types[weights])
        if rank > 2:
            self._record(x, None, self._fill(node, None, 0, [None] * rank))

    def _add_call(self, node: ir.Node, function: ir.Function) -> None:
        """Infers a copy of the body, on the call's own operands and attributes."""
        values = dict(zip(function.inputs, node.inputs, strict=False))
        for inner in function:
            attributes = []
            for each in inner.attributes.values():
                name = each.ref_attr_name or ""
                given = node.attributes.get(name, function.attributes.get(name)) if name else each
                if given is not None and given.value is not None:
                    attributes.append(ir.Attr(each.name, given.type, given.value))
            inputs = [None if value is None else values.get(value) for value in inner.inputs]
            outputs = [ir.Value(name=value.name) for value in inner.outputs]
            copy = ir.Node(
                inner.domain, inner.op_type, inputs, attributes, outputs=outputs, name=name_of(node)
            )
            self.add_node(copy)
            values.update(zip(inner.outputs, outputs, strict=True))
            copy.resize_inputs(0)
        for value, formal in zip(node.outputs, function.outputs, strict=False):
            inner_value = values.get(formal) or value
            shape = self.facts.shapes.get(inner_value, self._doubt(node, self._annotated(value)))
            self._record(value, self.facts.types.get(inner_value, value.type), shape)
            if inner_value in self.facts.constants:
                self.facts.constants.add(value)

    def _fold(self, node: ir.Node, question: Question) -> None:
        facts = self.facts
        counts = [multiply(*facts.shapes.get(value, [SMALL + 1])) for value in node.outputs]
        if not all(isinstance(count, int) and count <= SMALL for count in counts):
            return

        def evaluate(inputs: Sequence[Contents | None]) -> list[Contents]:
            key = (question.key, *map(_fingerprint, inputs))
            if key not in self._folded:
                self._folded[key] = question.evaluate(inputs)
            return self._folded[key]

        results = _arithmetic.fold(facts, node, evaluate) or []
        for value, contents in zip(node.outputs, results, strict=False):
            dtype = facts.dtype(value)
            if contents.shape != facts.shapes[value] or dtype == ir.DataType.STRING:
                continue
            if all(isinstance(each, int | float) for each in contents.reshape(-1).tolist()):
                contents = contents.astype(dtype.numpy())
                facts.constants.add(value)
            facts.contents[value] = contents

    def _ask(
        self, node: ir.Node, question: Question | None, concrete: bool
    ) -> list[onnx.TypeProto | None]:
        """ONNX's inference: on our extents' names, or on their sizes."""
        if question is None:
            return [None] * len(node.outputs)
        facts = self.facts
        types = [self._type_proto(value, concrete) for value in node.inputs]
        data = [facts.numbers(value) for value in node.inputs]
        for i, value in enumerate(node.inputs if concrete else ()):
            if value in facts.contents and data[i] is None and None not in facts.contents[value]:
                sizes = np.frompyfunc(self._size, 1, 1)(facts.contents[value])
                data[i] = np.asarray(sizes, facts.dtype(value).numpy())
        key = (question.key, *(t.SerializeToString() for t in types), *map(_fingerprint, data))
        if key not in self._answers:
            self._answers[key] = question.infer(types, data)
        return self._answers[key]

    def _ask_subgraphs(self, node: ir.Node) -> list[onnx.TypeProto | None] | None:
        """For an If, Loop or Scan with a result that the model does not annotate."""
        if not has_subgraph(node) or not is_specified(node, self._opsets):
            return None
        values = {value for _, _, value in reads(node)}
        is_annotated = all(value.shape is not None for value in node.outputs)
        if is_annotated or any(value not in self.facts.types for value in values):
            return None
        types = {value: self._type_proto(value, concrete=False) for value in values}
        return infer_with_subgraphs(node, self._opsets, types)

    def _size(self, element: object) -> object:
        return self.facts.symbols.size(element) if isinstance(element, Product) else element

    def _type_proto(self, value: ir.Value | None, concrete: bool) -> onnx.TypeProto:
        if value is None:
            return onnx.TypeProto()
        if value not in self.facts.shapes:
            return ir.serde.serialize_type(self.facts.types[value])
        shape: Shape = self.facts.shapes[value]
        dimensions = [self.facts.symbols.size(e) if concrete else self._name(e) for e in shape]
        return onnx.helper.make_tensor_type_proto(self.facts.dtype(value), dimensions)

    def _name(self, extent: Extent) -> int | str:
        if isinstance(extent, int):
            return extent
        name = self._names.setdefault(extent, f"e{len(self._names)}")
        self._by_name[name] = extent
        return name

    def _read(
        self, proto: onnx.TypeProto | None
    ) -> tuple[ir.TypeProtocol | None, list[Extent | None] | None]:
        if proto is None:
            return None, None
        value_type = ir.serde.deserialize_type_proto_for_type(proto)
        if not proto.tensor_type.HasField("shape"):
            return value_type, None
        return value_type, [
            each.dim_value if each.HasField("dim_value") else self._by_name.get(each.dim_param)
            for each in proto.tensor_type.shape.dim
        ]

    @staticmethod
    def _annotated(value: ir.Value) -> list[Extent | None] | None:
        if value.shape is None:
            return None
        return [each if isinstance(each, int) and each >= 0 else None for each in value.shape]


def _merge(
    inferred: list[Extent | None] | None, guess: Sequence[Extent | None]
) -> list[Extent | None]:
    if inferred is not None and len(inferred) != len(guess):
        return inferred
    merged: list[Extent | None] = []
    for theirs, ours in zip(inferred or [None] * len(guess), guess, strict=True):
        are_numbers = isinstance(theirs, int) and isinstance(ours, int)
        if ours == _shape_rules.DISPUTED or (are_numbers and theirs != ours):
            merged.append(None)
        else:
            merged.append(theirs if ours is None or isinstance(theirs, int) else ours)
    return merged


def _fingerprint(contents: Contents | None) -> Hashable:
    return None if contents is None else (contents.dtype.name, contents.shape, contents.tobytes())
