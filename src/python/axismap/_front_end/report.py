"""The transposes that are left in a model."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Transpose:
    name: str
    bytes: int | None
    """In one run, or None if its shape is unknown."""
    producer: str
    consumer: str
    """With the producer, the two nodes that disagree. Either may be an input or an output."""
    cause: str

    def __str__(self) -> str:
        return f"{'?' if self.bytes is None else f'{self.bytes:,}':>14}  {self.name}: {self.cause}"


def total(transposes: Sequence[Transpose]) -> str:
    """As in "2 transposes move 1,024 bytes"."""
    moves = "1 transpose moves" if len(transposes) == 1 else f"{len(transposes)} transposes move"
    return f"{moves} {sum(each.bytes or 0 for each in transposes):,} bytes"
