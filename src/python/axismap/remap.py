"""What a compiler's layout pass asks when it moves an operator to another layout.

An operator reads x, and is to read `x.transpose(transpose)` instead. From NCHW to NHWC that is
`Layout("NCHW").transpose_to("NHWC")`, or (0, 2, 3, 1), which the examples here use.
"""

from collections.abc import Sequence

from . import _core, _dtype

__all__ = [
    "axes",
    "axis",
    "broadcast",
    "compose",
    "fits",
    "invert",
    "is_reshape",
    "mask",
    "orders",
    "pad_pairs",
    "pads",
    "reduction",
    "values",
]


def axis(transpose: Sequence[int], axis: int) -> int:
    """An axis attribute: 1 gives 3, and -1 gives 2."""
    return _core.remap_axes(transpose, [axis])[0]


def axes(transpose: Sequence[int], axes: Sequence[int]) -> tuple[int, ...]:
    """A list of distinct axes, whose order is kept."""
    return _core.remap_axes(transpose, axes)


def values(transpose: Sequence[int], values: Sequence[int]) -> tuple[int, ...]:
    """One value for each axis, such as a shape."""
    return _core.remap_values(transpose, values)


def pads(transpose: Sequence[int], pads: Sequence[int]) -> tuple[int, ...]:
    """ONNX's pads: every axis's begin, then every axis's end."""
    return _core.remap_pads(transpose, pads, False)


def pad_pairs(
    transpose: Sequence[int], pairs: Sequence[Sequence[int]]
) -> tuple[tuple[int, int], ...]:
    """The pads of TensorFlow and NumPy: a begin and an end for each axis."""
    flat = _core.remap_pads(transpose, [n for begin, end in pairs for n in (begin, end)], True)
    return tuple(zip(flat[::2], flat[1::2], strict=True))


def mask(transpose: Sequence[int], mask: int) -> int:
    """Bit i stands for axis i, as in a strided slice."""
    return _core.remap_mask(transpose, mask)


def reduction(transpose: Sequence[int], axes: Sequence[int]) -> tuple[int, ...]:
    """For an operator that drops `axes`, the transpose from its old result to its new one."""
    return _core.remap_reduction(transpose, axes)


def broadcast(
    transpose: Sequence[int], operand_shape: Sequence[int]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """For an operand that broadcasts against x: how to transpose it, and then to reshape it."""
    return _core.remap_broadcast(transpose, operand_shape)


def invert(transpose: Sequence[int]) -> tuple[int, ...]:
    """The transpose that undoes this one."""
    return _core.transpose_invert(transpose)


def compose(first: Sequence[int], second: Sequence[int]) -> tuple[int, ...]:
    """The one transpose that does what `first` and then `second` do."""
    return _core.transpose_compose(first, second)


def is_reshape(transpose: Sequence[int], shape: Sequence[int]) -> bool:
    """Whether transposing a row-major tensor of this shape moves no element."""
    return _core.transpose_is_reshape(transpose, shape)


def fits(
    order: Sequence[int], shape: Sequence[int], strides: Sequence[int], dtype: _dtype.DTypeLike
) -> bool:
    """Whether `x.transpose(order)` is row-major, for an x with these byte strides."""
    return _core.strides_fit(_dtype.name_of(dtype), shape, strides, order)


def orders(
    shape: Sequence[int], strides: Sequence[int], dtype: _dtype.DTypeLike, *, limit: int = 5040
) -> list[tuple[int, ...]]:
    """Every order that fits. Extents of 1 let many, so more than `limit` is an error."""
    return _core.strides_orders(_dtype.name_of(dtype), shape, strides, limit)
