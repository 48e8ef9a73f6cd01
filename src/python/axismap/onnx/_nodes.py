"""Small questions about ONNX nodes, and the groups that operators fall into."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import Any

import onnx_ir as ir

OWN_DOMAINS = "axismap."
OPERATOR_NODE = "operator"
"""In a function of those domains, the name of the operator's node between the transposes."""

ELEMENTWISE = frozenset(
    [
        "Abs",
        "Acos",
        "Acosh",
        "Add",
        "And",
        "Asin",
        "Asinh",
        "Atan",
        "Atanh",
        "BitCast",
        "BitShift",
        "BitwiseAnd",
        "BitwiseNot",
        "BitwiseOr",
        "BitwiseXor",
        "Cast",
        "Ceil",
        "Celu",
        "Clip",
        "Cos",
        "Cosh",
        "Div",
        "Dropout",
        "Elu",
        "Equal",
        "Erf",
        "Exp",
        "Expm1",
        "FastGelu",
        "Floor",
        "Gelu",
        "Greater",
        "GreaterOrEqual",
        "HardSigmoid",
        "HardSwish",
        "Identity",
        "IsInf",
        "IsNaN",
        "LeakyRelu",
        "Less",
        "LessOrEqual",
        "Log",
        "Log1p",
        "Max",
        "Mean",
        "Min",
        "Mish",
        "Mod",
        "Mul",
        "Neg",
        "Not",
        "Or",
        "PRelu",
        "Pow",
        "QLinearAdd",
        "QLinearLeakyRelu",
        "QLinearMul",
        "QLinearSigmoid",
        "QuickGelu",
        "Reciprocal",
        "Relu",
        "Round",
        "Selu",
        "Shrink",
        "Sigmoid",
        "Sign",
        "Sin",
        "Sinh",
        "Softplus",
        "Softsign",
        "Sqrt",
        "Sub",
        "Sum",
        "Swish",
        "Tan",
        "Tanh",
        "ThresholdedRelu",
        "Where",
        "Xor",
    ]
)
RANDOM = frozenset(
    {"Bernoulli", "Dropout", "Multinomial"}
    | {"RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}
)
RESHAPES = frozenset({"Flatten", "Reshape", "Squeeze", "Unsqueeze"})
VIEWS = RESHAPES | {"Transpose"}

_RUNTIME_DOMAIN = "com.microsoft"
_GELUS = frozenset({"BiasGelu", "FastGelu", "Gelu", "QuickGelu"})

# What ONNX Runtime's quantiser writes in its own domain, and the inputs that are not scales, zero
# points or biases.
_QUANTISED = {
    "QLinearConcat": slice(2, None, 3),
    **dict.fromkeys(["QGemm", "QLinearAdd", "QLinearMul"], slice(0, 4, 3)),
    **dict.fromkeys(
        [
            "DequantizeLinear",
            "QLinearAveragePool",
            "QLinearGlobalAveragePool",
            "QLinearLeakyRelu",
            "QLinearSigmoid",
            "QLinearSoftmax",
            "QuantizeLinear",
        ],
        slice(1),
    ),
}


def kind(node: ir.Node) -> str:
    """The operator's name if it is ONNX's own or a known one of ONNX Runtime's, else nothing."""
    if node.domain == _RUNTIME_DOMAIN and node.op_type in _GELUS:
        return node.op_type if operand(node, 1) is None else "BiasGelu"
    if node.domain == _RUNTIME_DOMAIN and node.op_type in _QUANTISED:
        return "" if attribute(node, "channels_last") else node.op_type
    return node.op_type if node.domain == "" else ""


def feature_inputs(node: ir.Node) -> list[int]:
    """The positions of the inputs that are given, but for a quantised operator's parameters."""
    picked = _QUANTISED.get(kind(node), slice(None))
    return [i for i in range(len(node.inputs))[picked] if node.inputs[i] is not None]


def name_of(node: ir.Node) -> str:
    """A node without a name goes by its first result's."""
    return node.name or next((value.name for value in node.outputs if value.name), node.op_type)


def node_error(node: ir.Node, problem: object) -> ValueError:
    return ValueError(f'node "{name_of(node)}" ({node.op_type}): {" ".join(str(problem).split())}')


def attribute(node: ir.Node, name: str, default: Any = None) -> Any:
    found = node.attributes.get(name)
    return default if found is None else found.value


def operand(node: ir.Node, index: int) -> ir.Value | None:
    return node.inputs[index] if index < len(node.inputs) else None


def present(node: ir.Node) -> list[int]:
    """The positions of the inputs that are given."""
    return [index for index, value in enumerate(node.inputs) if value is not None]


def transpose_of(node: ir.Node, rank: int) -> list[int]:
    return list(attribute(node, "perm", range(rank)[::-1]))


def only_reader(value: ir.Value) -> ir.Node | None:
    uses = value.uses()
    is_private = len(uses) == 1 and not value.is_graph_output()
    return next((use.node for use in uses if is_private and use.node.graph is value.graph), None)


def subgraphs(node: ir.Node) -> Iterator[ir.Graph]:
    for each in node.attributes.values():
        if each.type == ir.AttributeType.GRAPH and not each.is_ref():
            yield each.as_graph()
        elif each.type == ir.AttributeType.GRAPHS and not each.is_ref():
            yield from each.as_graphs()


def all_nodes(model: ir.Model) -> list[ir.Node]:
    """Those of subgraphs and functions too."""
    graphs = model.graph, *(function.graph for function in model.functions.values())
    return [node for graph in graphs for node in graph.all_nodes()]


def has_subgraph(node: ir.Node) -> bool:
    # Not any(subgraphs(node)): a graph without nodes counts as false.
    return next(subgraphs(node), None) is not None


def reads(node: ir.Node) -> Iterator[tuple[ir.Node, int, ir.Value]]:
    """Where a node reads a value from around it: as an input, or inside one of its subgraphs."""
    yield from (
        (node, index, value) for index, value in enumerate(node.inputs) if value is not None
    )
    for graph in subgraphs(node):
        own = {*graph.inputs, *graph.initializers.values()}
        own.update(value for inner in graph for value in inner.outputs)
        yield from (each for inner in graph for each in reads(inner) if each[2] not in own)


def remove_unused(graph: ir.Graph, values: Iterable[ir.Value]) -> None:
    """Removes those of the values that nothing reads, and then whatever only they needed."""
    # A queue without repeats: uses() is slow on a constant that thousands of nodes share.
    pending = OrderedDict.fromkeys(values)
    while pending:
        value, _ = pending.popitem(last=False)
        node = value.producer()
        if any(
            each.uses() or each.is_graph_output()
            for each in ([value] if node is None else node.outputs)
        ):
            continue
        if node is not None and node.graph is graph:
            for reader, index, each in list(reads(node)):
                pending[each] = None
                if reader is not node:  # or its subgraph would still count as a use
                    reader.replace_input_with(index, None)
            graph.remove(node, safe=True)
        elif graph.initializers.get(value.name or "") is value and not value.is_graph_input():
            del graph.initializers[value.name or ""]
