"""Brings an old model up to the IR version and the opset that the pass works in."""

import onnx
import onnx.version_converter
import onnx_ir as ir

from . import _files
from ._facts import SMALL
from ._nodes import attribute, kind, node_error, operand

FIRST_OPSET = 13
_ITS_IR_VERSION = 7


def lift(model: ir.Model) -> None:
    """The model must have no local functions if its opset is old."""
    if model.ir_version < 4:
        # Until then every initializer had to be listed as an input, and was a constant even so.
        for graph in model.graphs():
            graph.inputs[:] = [value for value in graph.inputs if not value.is_initializer()]
    model.ir_version = max(model.ir_version, _ITS_IR_VERSION)
    opset = model.opset_imports[""]
    if opset >= FIRST_OPSET:
        return
    old = model.graph
    declared = {value.name: value.shape for node in old.all_nodes() for value in node.outputs}
    model.graph = _convert(model)
    for node in model.graph.all_nodes():
        _mend(node, opset)
    # The converter annotates every value, at times with a shape that no runtime gives.
    metadata = {node.name: node.metadata_props for node in old.all_nodes() if node.name}
    for node in model.graph.all_nodes():
        node.metadata_props.update(metadata.get(node.name or "", {}))
        for value in node.outputs:
            value.shape = declared.get(value.name)
            if value.shape is None and not value.is_graph_output():
                value.type = None


def _convert(model: ir.Model) -> ir.Graph:
    """Runs ONNX's version converter, with inputs in place of the large initializers."""
    graph, count = model.graph, len(model.graph.inputs)
    weights = {}
    for name, value in list(graph.initializers.items()):
        tensor = value.const_value
        if tensor is not None and tensor.size > SMALL:
            weights[name] = tensor
            del graph.initializers[name]
            if not value.is_graph_input():
                value.dtype, value.shape = tensor.dtype, ir.Shape(tensor.shape.numpy())
                graph.inputs.append(value)
    _files.read_data(model)
    try:
        proto = onnx.version_converter.convert_version(_files.to_proto(model), FIRST_OPSET)
    except (
        LookupError,
        RuntimeError,
        onnx.shape_inference.InferenceError,
        onnx.version_converter.ConvertError,
    ) as error:
        raise ValueError(
            f"ONNX's version converter cannot lift the model from opset {graph.opset_imports['']}: "
            f"{str(error).rpartition('failed: ')[2]}; export it with opset {FIRST_OPSET} or later"
        ) from None
    new = _files.from_proto(proto).graph
    for value in new.inputs:
        if value.name in weights:
            value.const_value = weights[value.name]
            new.register_initializer(value)
    new.inputs[:] = new.inputs[:count]
    return new


def _mend(node: ir.Node, old_opset: int) -> None:
    """Corrects, or refuses, what some versions of the converter get wrong."""
    name, x = kind(node), operand(node, 0)
    advice = f"export the model with opset {FIRST_OPSET} or later"
    if name == "Scan" and old_opset < 9:
        raise node_error(node, f"the converter would drop its batch axis; {advice}")
    if name == "Hardmax":
        last = len(x.shape) - 1 if x and x.shape else -1
        if attribute(node, "axis", 1) not in (-1, last):
            raise node_error(node, f"this version of onnx cannot lift it; {advice}")
    elif name == "Resize" and old_opset < 11:
        node.attributes.add(ir.AttrString("coordinate_transformation_mode", "asymmetric"))
        rounding = "floor"
        if old_opset == 10 and attribute(node, "mode", "nearest") == "nearest":
            # Opset 10 rounds down along an axis that grows, and up along one that shrinks.
            given, scales = operand(node, 2), None
            if given is not None and not given.is_graph_input():
                scales = ir.convenience.get_const_tensor(given)
            if scales is None or scales.numpy().min() < 1 < scales.numpy().max():
                raise node_error(node, f"later opsets cannot say how it rounds; {advice}")
            rounding = "ceil" if scales.numpy().min() < 1 else "floor"
        node.attributes.add(ir.AttrString("nearest_mode", rounding))
