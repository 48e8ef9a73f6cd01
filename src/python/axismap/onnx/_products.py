"""The rules of MatMul, Gemm and Einsum, which can absorb the transposes around them."""

import itertools
import math
from string import ascii_lowercase as LETTERS

import onnx_ir as ir

from .. import remap
from ._extents import multiply
from ._facts import Facts
from ._nodes import attribute, kind, only_reader, operand, present, remove_unused, transpose_of
from ._rule import Change, Rule

_GEMM_TYPES = ir.DataType.FLOAT16, ir.DataType.FLOAT, ir.DataType.DOUBLE
_VECTOR = 16  # the columns that a kernel computes at once
_COST_OF_EMPTY = 0.25  # for each byte of the matrix, as ONNX Runtime shows with 2 to 8 columns


def matmul(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    operands = (0, 3) if node.op_type == "QLinearMatMul" else (0, 1)
    others = [value for index, value in enumerate(node.inputs) if index not in operands]
    if not all(map(facts.is_scalar, others)):
        return None
    ranks = {len(facts.shapes.get(value, ())) for value in node.inputs}
    if node.op_type != "MatMul" or min(ranks) < 2 or _is_quantised(node):
        return Rule("matmul", operands)
    if ranks == {2} and facts.dtype(node.outputs[0]) in _GEMM_TYPES:
        return gemm(facts, node, rank)

    def update(change: Change) -> None:
        if change.choice.alternative:  # the transpose of A B is B's transpose times A's
            change.set_inputs(node.inputs[::-1])

    return Rule(
        f"matmul | matmul NKM; costs {_swapping_cost(facts, node)}", operands, update=update
    )


def gemm(facts: Facts, node: ir.Node, rank: int) -> Rule:
    """Gemm's flags take either operand transposed, and swapping the two transposes the result.

    With the flags as written, the factors within a dimension may move too, as C, H and W within K.
    That folds the new order of a flattened feature map into the weights.
    """
    a = "KM" if attribute(node, "transA") else "MK"
    b = "NK" if attribute(node, "transB") else "KN"
    bias = ["MN"[2 - len(facts.shapes.get(value, ())) :] for value in node.inputs[2:] if value]
    terms = f"{', '.join([a, b, *bias])} -> MN"
    order = {"MKKN": "MKN", "MKNK": "MNK", "KMKN": "KMN"}.get(a + b)
    results = ["MN"] if _is_quantised(node) else ["MN", f"NM costs {_swapping_cost(facts, node)}"]
    layouts = itertools.product(results, [b, b[::-1]], [a, a[::-1]])
    listed = "; ".join([terms, *(f"in {', '.join(each[::-1])}" for each in layouts)])

    def update(change: Change) -> None:
        if change.choice.listed is None:
            return
        first, second = (port.layout for port in change.choice.operands[:2])
        flags = first == "KM", second == "NK"
        if change.choice.results[0].layout == "NM":
            flags = second == "KN", first == "MK"
            change.set_inputs([node.inputs[1], node.inputs[0], *node.inputs[2:]])
            if bias == ["N"]:
                column = change.builder.integers([1])
                change.set_input(2, change.builder.add("Unsqueeze", operand(node, 2), column))
        node.op_type = "Gemm" if any(flags) else node.op_type
        for name, flag in zip(["transA", "transB"], flags, strict=True):
            if flag or name in node.attributes:
                change.set_attribute(name, int(flag))

    text = f"{terms}; innermost {order} | {listed}" if order else listed
    return Rule(text, present(node), update=update)


def _swapping_cost(facts: Facts, node: ir.Node) -> int:
    """Runtimes pack a constant second operand once, and a first one in every run.

    Swapping also turns the result's rows into columns, which may leave the last vector part
    empty. That costs in proportion to the second operand, for each product of the batch.
    """
    weights = node.inputs[1]
    if weights is None or weights not in facts.shapes:
        return 0
    size = facts.symbols.size
    *batch, rows, columns = map(size, (1, 1, *facts.shapes[node.outputs[0]]))
    empty = max(-rows % _VECTOR - max(_VECTOR - columns, 0), 0) / _VECTOR
    matrix = size(multiply(*facts.shapes[weights][-2:])) * facts.element_bytes(weights)
    packing = facts.bytes(weights) if weights in facts.constants else 0
    return packing + round(math.prod(batch) * matrix * empty * _COST_OF_EMPTY)


def _is_quantised(node: ir.Node) -> bool:
    """A back end looks for the quantised weights in the second operand."""
    makers = [value.producer() for value in node.inputs if value is not None]
    return any(maker is not None and kind(maker) == "DequantizeLinear" for maker in makers)


def einsum(facts: Facts, node: ir.Node, rank: int) -> Rule | None:
    terms = _einsum_terms(facts, node)
    if terms is None or not any(terms):
        return None
    used = sorted(set("".join(terms)))

    def update(change: Change) -> None:
        # A new dimension of 1 gets a letter of its own, and so is summed away.
        spare = (letter for letter in LETTERS + LETTERS.upper() if letter not in used)
        ports = *change.choice.operands, *change.choice.results
        moved = [
            "".join(term[d] if d >= 0 else next(spare) for d in port.transpose)
            for term, port in zip(terms, ports, strict=True)
        ]
        _set_equation(node, moved)

    text = f"{', '.join(terms[:-1])} -> {terms[-1]}; whole {''.join(used)}"
    return Rule(text, present(node), update=update)


def absorb_into_einsums(graph: ir.Graph, facts: Facts) -> bool:
    """The rule gives all terms one order. The transposes that this leaves go into the equation."""
    dropped: list[ir.Value] = []
    for node in graph:
        terms = _einsum_terms(facts, node) if kind(node) == "Einsum" else None
        if terms is None:
            continue
        count = len(dropped)
        for index, value in enumerate(node.inputs):
            maker = value.producer() if value and only_reader(value) else None
            if value and maker and kind(maker) == "Transpose" and value not in facts.constants:
                undo = remap.invert(transpose_of(maker, len(terms[index])))
                terms[index] = "".join(remap.values(undo, list(terms[index])))
                node.replace_input_with(index, maker.inputs[0])
                dropped.append(value)
        if (reader := only_reader(node.outputs[0])) and kind(reader) == "Transpose":
            new, old = node.outputs[0], reader.outputs[0]
            terms[-1] = "".join(remap.values(transpose_of(reader, len(terms[-1])), list(terms[-1])))
            new.name, new.type, new.shape = old.name, old.type, old.shape
            new.metadata_props.update(old.metadata_props)
            old.replace_all_uses_with(new, replace_graph_outputs=True)
            dropped.append(old)
        if len(dropped) > count:
            _set_equation(node, terms)
    remove_unused(graph, dropped)
    return bool(dropped)


def _set_equation(node: ir.Node, terms: list[str]) -> None:
    node.attributes.add(ir.AttrString("equation", f"{','.join(terms[:-1])}->{terms[-1]}"))


def _einsum_terms(facts: Facts, node: ir.Node) -> list[str] | None:
    """The operands and the result in small letters, without an ellipsis. None for a diagonal."""
    values = *node.inputs, node.outputs[0]
    if not all(value in facts.shapes for value in values):
        return None
    ranks = [len(facts.shapes[value]) for value in values]
    left, arrow, right = "".join(attribute(node, "equation", "").split()).partition("->")
    once = sorted(letter for letter in left if letter.isalpha() and left.count(letter) == 1)
    terms = [*left.split(","), right if arrow else "..." * ("..." in left) + "".join(once)]
    if len(terms) != len(ranks):
        return None
    names: dict[str | int, int] = {}
    found = []
    for term, rank in zip(terms, ranks, strict=True):
        head, dots, tail = term.partition("...")
        hidden = rank - len(head) - len(tail) if dots else 0
        axes: list[str | int] = [*head, *range(-hidden, 0), *tail]
        if len(set(axes)) != rank:
            return None
        found.append([names.setdefault(axis, len(names)) for axis in axes])
    fits = len(names) <= len(LETTERS)
    return ["".join(LETTERS[number] for number in term) for term in found] if fits else None
