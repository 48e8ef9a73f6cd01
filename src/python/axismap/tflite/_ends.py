"""A model's inputs and outputs: their names, and their layouts for a caller who changes them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from .._front_end.check import End
from .._front_end.ends import RECORD, name_axes, read_end
from ._file import listed, text
from ._operators import CHANNELS_LAST
from ._problem import Problem
from ._subgraph import Subgraph

Dimension = tuple[int, int]  # a tensor, and one of its dimensions


class Place(NamedTuple):
    """Where an end is. Unlike a tensor's number, this outlasts a rewriting."""

    subgraph: int
    what: str  # "input" or "output"
    position: int

    def tensor(self, model: Any) -> int:
        return int(getattr(model.subgraphs[self.subgraph], f"{self.what}s")[self.position])


def places_of(model: Any, what: str) -> dict[str, Place]:
    """By name in the signature, or else by the tensor's. Among several it is "signature/name"."""
    signatures, found = listed(model.signatureDefs), {}
    for signature in signatures:
        prefix = f"{text(signature.signatureKey)}/" if len(signatures) > 1 else ""
        tensors = listed(getattr(model.subgraphs[signature.subgraphIndex], f"{what}s"))
        for end in listed(getattr(signature, f"{what}s")):
            position = tensors.index(end.tensorIndex)
            found[prefix + text(end.name)] = Place(signature.subgraphIndex, what, position)
    for position, t in enumerate(
        [] if signatures else listed(getattr(model.subgraphs[0], f"{what}s"))
    ):
        name = text(model.subgraphs[0].tensors[t].name)
        found[name if name and name not in found else f"#{position}"] = Place(0, what, position)
    return found


def read_ends(model: Any, asked: Mapping[str, str], what: str) -> dict[Place, End]:
    """A name serves every signature that has it."""
    places, ends = places_of(model, what), dict[Place, End]()
    for name, layout in asked.items():
        matches = {
            place
            for known, place in places.items()
            if f"/{known}".endswith(f"/{name}")
            or name == text(model.subgraphs[place.subgraph].tensors[place.tensor(model)].name)
        }
        if not matches:
            raise ValueError(f'the model has no {what} "{name}"; it has {", ".join(places)}')
        for place in [places[name]] if name in places else sorted(matches):
            end = _read(model, place, name, layout)
            # A tensor that is listed twice has one layout.
            twins = [
                each
                for each in places.values()
                if each.subgraph == place.subgraph and each.tensor(model) == place.tensor(model)
            ]
            if end and any(ends.setdefault(each, end) != end for each in twins):
                raise ValueError(f'{what} "{name}" is given two layouts')
    return ends


def record(model: Any, ends: Mapping[Place, End]) -> None:
    for place, end in ends.items():
        entry, buffer = schema.MetadataT(), schema.BufferT()
        entry.name, entry.buffer = _key(place), len(model.buffers)
        buffer.data = np.frombuffer(end.new.encode(), np.uint8)
        model.buffers.append(buffer)
        model.metadata = [*(old for old in listed(model.metadata) if old.name != entry.name), entry]


def _key(place: Place) -> bytes:
    return f"{RECORD}{place.subgraph}.{place.what}.{place.position}".encode()


def _read(model: Any, place: Place, name: str, layout: str) -> End | None:
    graph, t = Subgraph(model, place.subgraph), place.tensor(model)
    if t in graph.inputs and t in graph.outputs:
        raise ValueError(f'"{name}" is both an input and an output, so it has only one layout')
    if place.subgraph in _called(model):
        raise ValueError(
            f'{place.what} "{name}" must keep its layout, since an operator calls its subgraph; '
            "name another signature's, as signature/name"
        )
    if not graph.can_move(t):
        raise ValueError(f'{place.what} "{name}" has a shape or a type that no TRANSPOSE takes')
    records = [model.buffers[m.buffer] for m in listed(model.metadata) if m.name == _key(place)]
    recorded = text(bytes(listed(records[0].data))) if records else None
    rank = len(graph.shapes[t])
    return read_end(place.what, name, layout, rank, recorded, lambda: _trace(graph, t))


def _called(model: Any) -> Iterator[int]:
    """The subgraphs that control flow and composites name in their options."""
    for op in (op for subgraph in model.subgraphs for op in listed(subgraph.operators)):
        for options in filter(None, (op.builtinOptions, op.builtinOptions2)):
            for field, numbers in vars(options).items():
                yield from np.ravel(numbers) if "subgraph" in field.lower() else ()


def _trace(graph: Subgraph, end: int) -> str | None:
    """Follows each of an end's dimensions to the nearest convolutions and pools."""
    shape = graph.shapes[end]
    links: dict[Dimension, list[Dimension]] = defaultdict(list)
    for a, b in _links(graph):
        links[a].append(b)
        links[b].append(a)
    named: dict[Dimension, str] = {}
    for op in graph.operators:
        if op.kind in CHANNELS_LAST:
            for t in op.inputs[2 * (op.kind == "TRANSPOSE_CONV") :][:1] + op.outputs:
                # A convolution along one axis is written with a height or a width of 1.
                letters = "NWWC" if len(shape) == 3 else "NDHWC" if op.kind == "CONV_3D" else "NHWC"
                named.update({(t, d): letter for d, letter in enumerate(letters)})

    def letter(d: int) -> str | None:
        seen = front = {(end, d)}
        while front and not (found := {named[each] for each in front if each in named}):
            front = {other for each in front for other in links[each]} - seen
            seen |= front
        return found.pop() if len(found) == 1 else None

    found = [letter(d) for d in range(len(shape))]
    return name_axes(shape, found) if any(found) else None


def _links(graph: Subgraph) -> Iterator[tuple[Dimension, Dimension]]:
    """The dimensions that the operators' rules show to be the same axis."""
    for op, rule in Problem(graph, {}).rules.items():
        tensors = [op.inputs[i] for i in rule.operands] + op.outputs
        if rule.name == "reshape":  # it keeps the axes only if it does no more than move 1s
            old, new = (
                {(t, d): n for d, n in enumerate(graph.shapes[t]) if n != 1} for t in tensors
            )
            if list(old.values()) == list(new.values()):
                yield from zip(old, new, strict=True)
        elif op.kind not in CHANNELS_LAST:
            first: dict[str, Dimension] = {}
            for t, term in zip(tensors, rule.terms, strict=True):
                for d, axis in enumerate("" if graph.is_constant(t) else term):
                    yield first.setdefault(axis, (t, d)), (t, d)
