"""Dumps in random layouts, made with NumPy's pad, reshape and transpose alone."""

import math
import re
from typing import NamedTuple

import numpy as np
from packing import FACTOR, pack


def smooth(random, shape):
    x = random.normal(size=shape)
    for axis in range(len(shape)):
        x = x.cumsum(axis)
    return (x - x.min()) / np.ptp(x)


DATA = {
    "f32": lambda random, shape: random.normal(size=shape).astype(np.float32),
    "f16": lambda random, shape: random.normal(size=shape).astype(np.float16),
    "u8": lambda random, shape: random.integers(0, 256, shape, np.uint8),
    "relu": lambda random, shape: random.normal(size=shape).clip(0).astype(np.float32),
    "relu u8": lambda random, shape: random.normal(0, 20, shape).clip(0, 255).astype(np.uint8),
    "sparse": lambda random, shape: random.normal(-1.3, 1, shape).clip(0).astype(np.float32),
    "image": lambda random, shape: (
        smooth(random, shape) * 230 + random.integers(0, 12, shape)
    ).astype(np.uint8),
    "16 values": lambda random, shape: random.integers(-8, 8, shape, np.int8),
}


class Recipe(NamedTuple):
    blocks: dict[int, int]  # by axis
    order: list[tuple[int, bool]]  # outermost first: an axis, and whether this is its block
    reversed_axes: tuple[int, ...]
    pitch: tuple[int, int]  # the last so many dimensions are padded to a multiple of this

    def apply(self, x, pad=0):
        """Returns the dump, flat."""
        x = np.flip(x, self.reversed_axes)
        blocks = [self.blocks.get(axis, 1) for axis in range(x.ndim)]
        widths = [(0, -n % block) for n, block in zip(x.shape, blocks, strict=True)]
        x = np.pad(x, widths, constant_values=pad)
        x = x.reshape([k for n, b in zip(x.shape, blocks, strict=True) for k in (n // b, b)])
        order = [2 * axis + is_block for axis, is_block in self.order]
        x = x.transpose(order + [i for i in range(x.ndim) if i not in order])
        count, multiple = self.pitch
        x = x.reshape(-1, math.prod(x.shape[len(order) - count :]))
        return np.pad(x, [(0, 0), (0, -x.shape[1] % multiple)], constant_values=pad).ravel()


def random_recipe(random, rank):
    blocked = random.permutation(rank)[: random.integers(3)].tolist()
    blocks = {axis: int(random.choice([3, 4, 4, 8, 8, 16, 32])) for axis in blocked}
    order = [(axis, False) for axis in random.permutation(rank).tolist()]
    for axis in blocked:
        order.insert(len(order) - (random.random() < 0.2), (axis, True))
    reversed_axes = tuple(axis for axis in range(rank) if random.random() < 0.08)
    pitch = int(random.integers(1, 3)), int(random.choice([1, 1, 4, 16, 64]))
    return Recipe(blocks, order, reversed_axes, pitch)


def random_shape(random):
    return tuple(random.permutation([random.choice([1, 2, 3]), *random.choice(range(7, 42), 3)]))


def pack_with_pitches(x, axes, layout):
    """As pack(), for a layout that may have "%n"; flat."""
    pitches = [int(n or 1) for n in re.findall(rf"\([^%)]*%?(\d*)\)|{FACTOR}", layout)]
    stored = pack(x, axes, re.sub(r"%\d+", "", layout))
    return np.pad(stored, [(0, -n % p) for n, p in zip(stored.shape, pitches, strict=True)]).ravel()
