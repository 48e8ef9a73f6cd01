"""What quantised models need beyond their operators' rules."""

from collections.abc import Iterable, Set

import onnx_ir as ir

from ._builder import Names
from ._facts import Facts
from ._nodes import RESHAPES, attribute, kind, operand, remove_unused


def result_type(facts: Facts, node: ir.Node) -> ir.TypeProtocol | None:
    """For an operator of ONNX Runtime's quantiser, which ONNX cannot infer."""
    if node.op_type == "QuantizeLinear" and operand(node, 2) is None:
        return ir.TensorType(ir.DataType.UINT8)
    if node.op_type == "QGemm" and operand(node, 8) is None:
        return ir.TensorType(ir.DataType.FLOAT)
    like = {"DequantizeLinear": 1, "QGemm": 8, "QLinearConcat": 2, "QuantizeLinear": 2}
    return facts.types.get(operand(node, like.get(node.op_type, 0)))


def reshape_before_dequantising(
    graph: ir.Graph, added: Iterable[ir.Node], facts: Facts, names: Names, types: Set[ir.DataType]
) -> None:
    """A back end runs an operator on integers only if it reads straight from a DequantizeLinear.

    So a reshape that was `added` between the two moves before the DequantizeLinear, if the
    integers have one of the `types`.
    """
    for view in added:
        if view.graph is not graph or kind(view) not in RESHAPES:
            continue
        x, y = view.inputs[0], view.outputs[0]
        old = x.producer() if x else None
        if old is None or kind(old) != "DequantizeLinear" or attribute(old, "block_size"):
            continue
        integers, scale = old.inputs[:2]
        # A value that this round has added is not in `facts`, but its source is.
        source = integers
        while source and source not in facts.types and (maker := source.producer()):
            source = operand(maker, 0)
        tensor = source.const_value if source else None
        known = facts.types.get(source) if tensor is None else tensor
        readers = y.uses()
        if (
            y.is_graph_output()
            or all(kind(use.node) == "QuantizeLinear" for use in readers)
            or not facts.is_scalar(scale)
            or (known is not None and known.dtype not in types)
        ):
            continue
        result = ir.Value(name=y.name, type=y.type, shape=y.shape)
        y.name, y.type, y.shape = names.new(f"{y.name}_quantized"), None, None
        new = ir.Node(
            old.domain, old.op_type, [y, *old.inputs[1:]], old.attributes.values(), outputs=[result]
        )
        for reader, index in readers:
            reader.replace_input_with(index, result)
        view.replace_input_with(0, integers)
        graph.insert_after(view, new)
        remove_unused(graph, old.outputs)
        new.name = old.name if old.graph is None else names.new(f"{old.name or old.op_type}")
        new.doc_string = old.doc_string
        new.metadata_props.update(old.metadata_props)
