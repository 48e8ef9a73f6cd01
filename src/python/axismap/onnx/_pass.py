"""Layout assignment for an ONNX model.

A round infers the shapes (_inference.py), describes the graph to the C library (_problem.py), and
performs the answer's edits (_rewrite.py). Rounds go on until one finds nothing to gain, which is
usually the second. So running the whole pass on its own output changes nothing.
"""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass

import onnx_ir as ir

from .._front_end.check import End
from .._front_end.ends import RECORD
from ..graph import Transpose
from . import _functions, _group_norm, _products
from ._calls import Pin
from ._ends import read_ends
from ._inference import infer, input_sizes
from ._lift import FIRST_OPSET, lift
from ._nodes import OWN_DOMAINS, all_nodes, node_error, reads
from ._problem import Problem
from ._report import Report, bytes_moved, skipped_in, transposes_in
from ._rewrite import Rewrite
from ._target import Target

EFFORT = 2**26
"""Above the library's default, since reading a model takes seconds anyway."""


@dataclass(frozen=True)
class Outcome:
    report: Report
    changed: bool  # if false, keep the original: the model may have been lifted, inlined or sorted
    ends: dict[str, End]


def run(
    model: ir.Model,
    target: Target,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    sizes: Mapping[str, int],
) -> Outcome:
    """Changes `model`."""
    if "ai.onnx" in model.opset_imports:  # the standard domain's other name
        model.opset_imports.setdefault("", model.opset_imports.pop("ai.onnx"))
    if "" not in model.opset_imports and any(not node.domain for node in all_nodes(model)):
        raise ValueError("the model uses ONNX's operators, but does not say of which opset")
    opset = model.opset_imports.setdefault("", FIRST_OPSET)
    _check_sizes(model, sizes)
    changed = undone = _functions.inline(model, target)
    _sort(model.graph)
    lift(model)
    facts = infer(model, sizes)
    first_bytes = bytes_moved(model.graph, facts)
    if _group_norm.fuse(model, facts, target):
        facts, changed = infer(model, sizes), True
    ends = read_ends(model, facts, inputs, "input") | read_ends(model, facts, outputs, "output")
    named_ends = {f"{value.name}": end for value, end in ends.items()}
    model.metadata_props.update({RECORD + name: end.new for name, end in named_ends.items()})
    # Fix the default sizes now: they depend on a dimension's position, which `inputs` changes.
    sizes = input_sizes(model.graph, sizes)

    proofs: list[bool] = []
    last_bytes = None
    while True:
        problem = Problem(model, facts, target, ends, undone)
        answer = problem.graph.assign(EFFORT, target.weights)
        if not problem.can_apply(answer):
            problem = Problem(model, facts, target, ends, undone, only_reshapable=True)
            answer = problem.graph.assign(EFFORT, target.weights)
        proofs.append(answer.proved)
        before = bytes_moved(model.graph, facts)
        dissolved = [step.node for step in problem.steps if step.how is not None]
        gains = answer.bytes < bytes_moved(dissolved, facts) and (
            last_bytes is None or before < last_bytes
        )
        wraps = any(
            isinstance(step.how, Pin) and step.how.is_call(answer.choices[step.operator])
            for step in problem.steps
        )
        if gains or wraps or ends or undone:
            Rewrite(model, problem, answer).run()
        elif not _products.absorb_into_einsums(model.graph, facts):
            # An answer that would save time, but no bytes, is passed over.
            proofs[-1] &= not any(isinstance(edit, Transpose) for edit in answer.edits)
            break
        last_bytes = None if wraps or ends or undone else before
        facts, changed, undone, ends = infer(model, sizes), True, False, {}

    transposes = transposes_in(model.graph, facts)
    calls = sum(node.domain.startswith(OWN_DOMAINS) for node in model.graph)
    skipped = skipped_in(model.graph, facts, target)
    lifted_from = opset if changed and opset < FIRST_OPSET else None
    report = Report(transposes, before, first_bytes, calls, proofs[0], sizes, skipped, lifted_from)
    return Outcome(report, changed, named_ends)


def _check_sizes(model: ir.Model, sizes: Mapping[str, int]) -> None:
    known = input_sizes(model.graph, {})
    for name, size in sizes.items():
        if name not in known:
            choices = f"it has {', '.join(known)}" if known else "its inputs' shapes are fixed"
            raise ValueError(f'the model has no dimension "{name}"; {choices}')
        if size < 1:
            raise ValueError(f'the size of "{name}" is {size}; give 1 or more')


def _sort(graph: ir.Graph) -> None:
    """Leaves a sorted graph as it is."""

    def first_early_read() -> tuple[ir.Node, ir.Value] | None:
        seen = {*graph.inputs, *graph.initializers.values()}
        for node in graph:
            if early := [value for _, _, value in reads(node) if value not in seen]:
                return node, early[0]
            seen.update(node.outputs)
        return None

    if first_early_read() is not None:
        with contextlib.suppress(ValueError):
            graph.sort()
    if found := first_early_read():
        node, value = found
        problem = "nothing produces" if value.producer() is None else "a cycle leads to"
        raise node_error(node, f'{problem} its input "{value.name}"')
    for value in graph.outputs:
        if value.producer() is None and not (value.is_graph_input() or value.is_initializer()):
            raise ValueError(f'nothing produces the output "{value.name}"')
