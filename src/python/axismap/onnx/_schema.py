"""Asks ONNX about one node at a time: its inference, and its reference implementation."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
import onnx.reference
import onnx_ir as ir

from ._facts import Contents
from ._nodes import node_error


class Question:
    """A node without its names, so that the answers serve every node like it."""

    def __init__(self, node: ir.Node, opsets: dict[str, int]) -> None:
        self._node = node
        self._opsets = opsets
        inputs = ["" if value is None else f"x{i}" for i, value in enumerate(node.inputs)]
        outputs = [f"y{i}" if value.name else "" for i, value in enumerate(node.outputs)]
        self._proto = onnx.helper.make_node(node.op_type, inputs, outputs, domain=node.domain)
        self._proto.attribute.extend(map(ir.serde.serialize_attribute, node.attributes.values()))
        self.key = self._proto.SerializeToString()

    def infer(
        self, types: Sequence[onnx.TypeProto], data: Sequence[Contents | None]
    ) -> list[onnx.TypeProto | None]:
        """Raises ValueError for a node that breaks its operator's specification."""
        node, names = self._node, self._proto.input
        types, data = _as_onnx_expects(node, list(types), list(data))
        try:
            found = onnx.shape_inference.infer_node_outputs(
                onnx.defs.get_schema(node.op_type, self._opsets[node.domain], node.domain),
                self._proto,
                {name: each for name, each in zip(names, types, strict=True) if name},
                {
                    name: ir.serde.serialize_tensor(ir.Tensor(each))
                    for name, each in zip(names, data, strict=True)
                    if each is not None
                },
                opset_imports=[onnx.helper.make_opsetid(*each) for each in self._opsets.items()],
            )
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
            raise node_error(node, error) from None
        return [found.get(name) for name in self._proto.output]

    def evaluate(self, inputs: Sequence[Contents | None]) -> list[Contents]:
        """Empty if the reference implementation fails. The node is then not folded."""
        try:
            with np.errstate(all="ignore"):
                evaluator = onnx.reference.ReferenceEvaluator(self._proto, opsets=self._opsets)
                results = evaluator.run(None, dict(zip(self._proto.input, inputs, strict=True)))
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError):
            return []
        return [np.asarray(each) for each in results]


def _as_onnx_expects(
    node: ir.Node, types: list[onnx.TypeProto], data: list[Contents | None]
) -> tuple[list[onnx.TypeProto], list[Contents | None]]:
    """Restates operands that exporters write and runtimes take, but ONNX's inference refuses."""
    dimensions = [each.tensor_type.shape.dim for each in types]
    if node.op_type == "STFT" and types and len(dimensions[0]) == 2:
        dimensions[0].add(dim_value=1)  # a real signal without its last dimension
    if node.op_type == "Pad" and data[3:]:
        data[3] = None  # axes in int32
    if node.op_type == "Range":
        for index, each in enumerate(dimensions):
            if [dimension.dim_value for dimension in each] == [1]:  # a list for a scalar
                each.pop()
                data[index] = None if (given := data[index]) is None else given.reshape(())
    return types, data


def infer_with_subgraphs(
    node: ir.Node, opsets: dict[str, int], types: Mapping[ir.Value, onnx.TypeProto]
) -> list[onnx.TypeProto | None]:
    """`types` has all that the node reads. Failing is no error, as annotations may be stale."""
    try:
        found = onnx.shape_inference.infer_node_outputs(
            onnx.defs.get_schema(node.op_type, opsets[node.domain], node.domain),
            ir.serde.serialize_node(node),
            {f"{value.name}": each for value, each in types.items()},
            opset_imports=[onnx.helper.make_opsetid(*each) for each in opsets.items()],
        )
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
        found = {}
    return [found.get(f"{value.name}") for value in node.outputs]


def is_specified(node: ir.Node, opsets: dict[str, int]) -> bool:
    version = opsets.get(node.domain)
    return (
        version is not None
        and onnx.defs.has(node.op_type, version, node.domain)
        and not onnx.defs.get_schema(node.op_type, version, node.domain).deprecated
    )


def since_version(name: str, opset: int) -> int | None:
    return onnx.defs.get_schema(name, opset).since_version if onnx.defs.has(name, opset) else None


def transposable_types(opset: int) -> frozenset[ir.DataType]:
    (allowed,) = onnx.defs.get_schema("Transpose", opset).type_constraints
    return frozenset(
        t for t in ir.DataType if f"tensor({t.name.lower()})" in allowed.allowed_type_strs
    )


def reshapable_types(opset: int) -> frozenset[ir.DataType]:
    """ONNX Runtime has no Reshape for elements that are smaller than a byte."""
    return frozenset(
        t for t in transposable_types(opset) if t == ir.DataType.STRING or t.bitwidth >= 8
    )
