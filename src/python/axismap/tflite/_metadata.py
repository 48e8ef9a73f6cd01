"""The metadata that names operators or tensors by their numbers."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ._file import listed


def renumber(model: Any, subgraph: int, old_numbers: Sequence[int | None]) -> None:
    """`old_numbers` has the former place of each of the subgraph's operators."""
    for entry in listed(model.metadata):
        if entry.name == b"OfflineMemoryAllocation":
            raise ValueError("the model's memory is planned already; rewrite it before that step")
        if entry.name == b"model_control_dependencies":
            buffer = model.buffers[entry.buffer]
            new = {old: number for number, old in enumerate(old_numbers)}
            numbers = _renumber_edges(_decode(listed(buffer.data)), subgraph, new)
            buffer.data = np.fromiter(_encode(numbers), np.uint8)


def _renumber_edges(numbers: Iterator[int], subgraph: int, new: dict[int | None, int]) -> list[int]:
    """The numbers are a version, a count of subgraphs, and for each a count and that many edges.

    An edge is two operators' numbers, each doubled, since the lowest bit is a sign.
    """
    result = list(itertools.islice(numbers, 2))
    if result[:1] != [1]:
        raise ValueError("the model's control dependencies are in an unknown format")
    for number, count in enumerate(numbers):
        flat = list(itertools.islice(numbers, 2 * count))
        edges = list(zip(flat[::2], flat[1::2], strict=True))
        if number == subgraph:
            edges = [
                (2 * new[a // 2], 2 * new[b // 2])
                for a, b in edges
                if {a // 2, b // 2} <= new.keys()
            ]
        result += [len(edges), *itertools.chain(*edges)]
    return result


def _decode(data: Sequence[int]) -> Iterator[int]:
    """Seven bits to a byte, the lowest first. The top bit says that more follow."""
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number
            number = shift = 0


def _encode(numbers: Sequence[int]) -> Iterator[int]:
    for number in numbers:
        while number >= 128:
            yield number & 127 | 128
            number >>= 7
        yield number
