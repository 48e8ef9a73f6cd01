"""Which of a model's own functions are opened up, so that layouts can pass through them."""

import re

import onnx_ir as ir
from onnx_ir.passes.common import InlinePass, RemoveUnusedOpsetsPass

from ._lift import FIRST_OPSET
from ._nodes import ELEMENTWISE, OPERATOR_NODE, OWN_DOMAINS, RANDOM, kind
from ._schema import since_version
from ._target import Target

_CALL_NAME = "axismap.call"


def is_elementwise(function: ir.Function) -> bool:
    """Such a function, a GELU for one, runs in any order as it is."""

    def fits(node: ir.Node) -> bool:
        if kind(node) != "Constant":
            return kind(node) in ELEMENTWISE - RANDOM
        (given,) = node.attributes.values()
        if given.type == ir.AttributeType.TENSOR:
            return not given.is_ref() and given.as_tensor().shape.rank() == 0
        return given.type in (ir.AttributeType.FLOAT, ir.AttributeType.INT)

    return len(function.outputs) == 1 and all(map(fits, function))


def _match_opset(function: ir.Function, opset: int) -> None:
    """A function may name another opset than the model, if its operators are the same in both."""
    own = function.opset_imports.get("", opset)
    names = {kind(node) for node in function.all_nodes()}
    if all(since_version(name, own) == since_version(name, opset) for name in names):
        function.opset_imports[""] = opset


def inline(model: ir.Model, target: Target) -> bool:
    """Opens the functions. Returns whether any was an earlier run's call, for another target."""

    def is_opened(function: ir.Function) -> bool:
        if not function.domain.startswith(OWN_DOMAINS):
            # The version converter does not look into functions.
            return model.opset_imports[""] < FIRST_OPSET or not is_elementwise(function)
        name = function.name.split("_")[0]
        return all(o.describe(name) != function.doc_string for o in target.operators.get(name, ()))

    opened = [function for function in model.functions.values() if is_opened(function)]
    undone = {each.identifier() for each in opened if each.domain.startswith(OWN_DOMAINS)}
    # Inlining renames a body's nodes, but gives each the call's metadata.
    for node in model.graph:
        if node.op_identifier() in undone:
            node.metadata_props[_CALL_NAME] = node.name or ""
    for function in opened:
        _match_opset(function, model.opset_imports[""])
    try:
        if opened:
            InlinePass(is_opened)(model)
    except ir.passes.PreconditionError as error:  # a function calls itself
        raise ValueError(str(error)) from None
    for node in model.graph:
        name = node.metadata_props.pop(_CALL_NAME, None)
        if name is not None and re.fullmatch(rf"{OPERATOR_NODE}(_\d+)?", node.name or ""):
            node.name = name
    if undone:
        RemoveUnusedOpsetsPass()(model)
    return bool(undone)
