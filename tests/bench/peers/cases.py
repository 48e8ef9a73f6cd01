"""Reads a table of cases, and restates each as the plain transpose that the peers understand."""

import csv
import math
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

DTYPES = {f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iuf" for size in (2, 4, 8)}
DTYPES |= {"i8": np.dtype("i1"), "u8": np.dtype("u1")}


class Transpose(NamedTuple):
    shape: tuple[int, ...]
    order: tuple[int, ...]
    dtype: np.dtype

    @property
    def target_shape(self):
        return tuple(self.shape[dimension] for dimension in self.order)

    def fused(self):
        """The same move in the fewest dimensions, which several peers cannot work out alone."""
        kept = [dimension for dimension, extent in enumerate(self.shape) if extent > 1]
        runs = []
        for dimension in (kept.index(each) for each in self.order if each in kept):
            if runs and runs[-1][-1] == dimension - 1:
                runs[-1].append(dimension)
            else:
                runs.append([dimension])
        shape = tuple(math.prod(self.shape[kept[each]] for each in run) for run in sorted(runs))
        return Transpose(shape, tuple(sorted(runs).index(run) for run in runs), self.dtype)

    def carried_as(self, dtype):
        """The same move of bytes in elements of another type, or None if they do not fit."""
        dtype = np.dtype(dtype)
        in_bytes = Transpose(
            (*self.shape, self.dtype.itemsize), (*self.order, len(self.order)), dtype
        ).fused()
        if dtype.itemsize == 1:
            return in_bytes
        *outer, run = in_bytes.shape
        if in_bytes.order[-1] != len(outer) or run % dtype.itemsize != 0:
            return None
        return Transpose((*outer, run // dtype.itemsize), in_bytes.order, dtype).fused()

    def views(self, source, target):
        """Two buffers as this transpose's input and output."""
        return (
            source.reshape(-1).view(self.dtype).reshape(self.shape),
            target.reshape(-1).view(self.dtype).reshape(self.target_shape),
        )


def factors(layout, extents):
    """For each stored dimension: its axis, the weight of one step, and of all its steps."""
    if not re.fullmatch(r"[A-Z]+(\d+[a-z])*", layout):
        raise ValueError(f"{layout} is more than a transpose")
    weights = dict.fromkeys(extents, 1)
    found = []
    for block, letter in reversed(re.findall(r"(\d*)([A-Za-z])", layout)):
        axis = letter.upper()
        low = weights[axis]
        weights[axis] = low * int(block) if block else extents[axis]
        found.insert(0, (axis, low, weights[axis]))
    return found


class Case:
    def __init__(self, row):
        self.name, self.type_name = row["name"], row["dtype"]
        self.source_layout, self.target_layout = row["from"], row["to"]
        axes = re.findall("[A-Z]", self.source_layout)
        self.extents = dict(zip(axes, map(int, row["extents"].split(",")), strict=True))
        source = factors(self.source_layout, self.extents)
        target = factors(self.target_layout, self.extents)
        self.source_shape = tuple(high // low for _, low, high in source)
        self.target_shape = tuple(high // low for _, low, high in target)

        def digits(side):
            """Cuts each dimension wherever the other layout has a block."""
            for axis, low, high in side:
                cuts = {cut for name, *ends in source + target if name == axis for cut in ends}
                cuts = sorted((cut for cut in cuts if low <= cut <= high), reverse=True)
                yield from ((axis, below, above) for above, below in pairwise(cuts))

        before, after = list(digits(source)), list(digits(target))
        if sorted(before) != sorted(after) or any(high % low for _, low, high in before):
            raise ValueError("its blocks need padding, or do not divide each other")
        self.transpose = Transpose(
            tuple(high // low for _, low, high in before),
            tuple(before.index(digit) for digit in after),
            DTYPES[self.type_name],
        )


def read_cases(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    return [Case(row) for row in csv.DictReader(lines, delimiter="\t")]
