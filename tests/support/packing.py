"""The layout notation in NumPy, one coordinate at a time: a reference that shares no code."""

import itertools
import math
import re

import numpy as np

FACTOR = r"%\d+|(?:\d*[2-9]\d*|\d\d+)[a-z](?:@\d+)?|-?[A-Z]|1"


def factors_by_dimension(layout):
    return [re.findall(FACTOR, part) for part in re.findall(rf"\(.*?\)|{FACTOR}", layout)]


def place(layout, extents):
    """The stored shape, and each element's offset in an array over the axes of `extents`."""
    layout, _, swizzle = layout.partition("^")
    dimensions = factors_by_dimension(layout)
    factors = [factor for dimension in dimensions for factor in dimension]
    shape = list(extents.values())
    sizes, digits = [1] * len(factors), [0] * len(factors)
    for (axis, extent), position in zip(extents.items(), np.indices(shape), strict=True):
        rest = extent - 1 - position if f"-{axis}" in factors else position
        blocks = [i for i in reversed(range(len(factors))) if axis.lower() in factors[i]]
        for i in sorted(blocks, key=lambda i: int(factors[i].partition("@")[2] or 0)):
            sizes[i] = int(factors[i].partition(axis.lower())[0])
            rest, digits[i] = divmod(rest, sizes[i])
            extent = -(-extent // sizes[i])
        letter = [factor.lstrip("-") for factor in factors].index(axis)
        sizes[letter], digits[letter] = extent, rest
    offsets, stored = np.zeros(shape, np.int64), []
    left = zip(sizes, digits, strict=True)
    for dimension in dimensions:
        length, index = 1, 0
        for size, digit in itertools.islice(left, len(dimension)):
            length, index = length * size, index * size + digit
        pitch = int(dimension[-1][1:]) if dimension[-1].startswith("%") else 1
        stored.append(-(-length // pitch) * pitch)
        offsets = offsets * stored[-1] + index
    if swizzle:
        bits, base, shift = map(int, swizzle.split(","))
        offsets ^= (offsets >> shift) & (((1 << bits) - 1) << base)
    return stored, offsets


def halves(codes):
    """4-bit codes, two to a byte along the last dimension, the first in the low half."""
    codes = np.asarray(codes).astype(np.uint8) & 15
    return codes[..., ::2] | codes[..., 1::2] << 4


def pack(x, axes, layout, pad=0):
    """Stores an array, whose dimensions are `axes`, in a layout with upper-case axes."""
    shape, offsets = place(layout, dict(zip(axes, x.shape, strict=True)))
    stored = np.full(math.prod(shape), pad, x.dtype)
    stored[offsets] = x
    return stored.reshape(shape)


def random_layout(random, axes):
    """Blocks, merges, reversals and dimensions of size one."""
    factors = [("-" if random.random() < 0.2 else "") + axis for axis in axes]
    factors += [f"{random.integers(2, 5)}{random.choice(list(axes)).lower()}" for _ in range(2)][
        : random.integers(3)
    ]
    random.shuffle(factors)
    if len(factors) > 1 and random.random() < 0.4:
        start = random.integers(len(factors) - 1)
        factors[start : start + 2] = [f"({factors[start]}{factors[start + 1]})"]
    return "".join(factors).replace("-", " -") + ("1" if random.random() < 0.2 else "")


def extent_options(extents):
    return [word for axis in extents for word in ("--axis", f"{axis}={extents[axis]}")]


def shape_option(shape):
    return "--shape", ",".join(map(str, shape))
