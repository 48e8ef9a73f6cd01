"""The extents that ONNX's own inference loses when sizes are symbolic.

Each rule gives the shape of a node's first result, with None where it knows no more than ONNX.
Where a rule and ONNX give different numbers, the extent counts as unknown until the model runs.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import onnx_ir as ir

from ._extents import Extent, Shape, Symbols, divide, multiply, symbols_in
from ._facts import Facts
from ._nodes import ELEMENTWISE, attribute, feature_inputs, kind, operand

Guess = Sequence[Extent | None] | None
_TO_THE_END = 2**31 - 1

DISPUTED = -1
"""In place of an extent on which runtimes differ from ONNX's inference, or from each other."""


def guess(facts: Facts, node: ir.Node) -> Guess:
    name = kind(node)
    first = next((node.inputs[index] for index in feature_inputs(node)), None)
    shape = facts.shapes.get(first)
    if name == "Reshape":
        return _reshape(facts, node, shape)
    if name == "ConstantOfShape":
        return facts.extents(first)
    if shape is None:
        return None
    if name in ELEMENTWISE:
        shapes = _input_shapes(facts, node)
        return None if None in shapes else _broadcast(facts, *(each or () for each in shapes))
    return _RULES[name](facts, node, shape) if name in _RULES else None


def has_disputed_rank(facts: Facts, node: ir.Node) -> bool:
    """Without axes, a Squeeze drops each open dimension that is 1 in a run.

    With an empty list of them ONNX Runtime does the same, and ONNX drops none.
    """
    if kind(node) != "Squeeze":
        return False
    if (axes := operand(node, 1)) is not None:
        return facts.shapes.get(axes) == (0,)
    shape = facts.shapes.get(operand(node, 0))
    return shape is None or bool(symbols_in(*shape))


def may_be_disputed(node: ir.Node) -> bool:
    """For a node in a subgraph, where only ONNX's own inference reaches."""
    is_padded = attribute(node, "auto_pad", "NOTSET") != "NOTSET" or attribute(node, "ceil_mode")
    return bool(is_padded) or kind(node) in ("Range", "Resize", "Slice")


def _input_shapes(facts: Facts, node: ir.Node) -> list[Shape | None]:
    return [facts.shapes.get(node.inputs[index]) for index in feature_inputs(node)]


def _reshape(facts: Facts, node: ir.Node, shape: Shape | None) -> Guess:
    asked, equal = facts.extents(operand(node, 1)), facts.equal
    if asked is None:
        return None
    result = [None if each in (None, -1) else equal.get(each or 0, each) for each in asked]
    for d, extent in enumerate(result):
        if extent == 0 and not attribute(node, "allowzero"):
            result[d] = shape[d] if shape is not None and d < len(shape) else None
    if shape is None:
        return result
    total = multiply(*shape)
    known = [extent for extent in result if extent is not None]
    if len(known) == len(result) and multiply(*known) != total:
        # The sizes must match, so x.reshape(h // 2, 2, ...) shows that h is even.
        exact = [facts.symbols.without_floor(extent) for extent in known]
        if multiply(*exact) == total:
            equal.update(zip(known, exact, strict=True))
            return exact
    # If just one dimension is unknown, or has symbols that the operand lacks, divide to find it.
    unsure = [d for d, e in enumerate(result) if e is None or symbols_in(e) - symbols_in(total)]
    if len(unsure) == 1:
        (d,) = unsure
        rest = [extent for extent in result[:d] + result[d + 1 :] if extent is not None]
        left, written = divide(total, multiply(*rest)), result[d]
        if left is not None and written is not None:
            equal[written] = left
        result[d] = written if left is None else left
    return result


def _broadcast(facts: Facts, *shapes: Sequence[Extent | None]) -> Guess:
    rank = max(map(len, shapes))
    result: list[Extent | None] = []
    for extents in zip(*((*[1] * (rank - len(each)), *each) for each in shapes), strict=True):
        long = frozenset(extents) - {1}
        if len(long) > 1:
            long = frozenset(each and facts.equal.get(each, each) for each in long)
        numbers = [extent for extent in long if isinstance(extent, int)]
        if numbers or len(long) <= 1:
            result.append(next(iter(numbers or long), 1))
        elif None in long:
            result.append(None)
        else:
            result.append(facts.symbols.new(max(map(facts.symbols.size, long)), long))
    return result


def _expand(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    asked = facts.extents(operand(node, 1))
    return None if asked is None else _broadcast(facts, shape, asked)


def _flatten(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    axis = attribute(node, "axis", 1)
    return [multiply(*shape[:axis]), multiply(*shape[axis:])]


def _concat(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    axis = attribute(node, "axis")
    result: list[Extent | None] = [None] * len(shape)
    shapes = _input_shapes(facts, node)
    if None not in shapes:
        # The operands agree on the other axes, so take a number where any of them has one.
        columns = zip(*filter(None, shapes), strict=True)
        result = [min(column, key=lambda each: not isinstance(each, int)) for column in columns]
        result[axis] = functools.reduce(facts.symbols.add, [each[axis] for each in shapes if each])
    return result


def _slice(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    starts, ends = facts.extents(operand(node, 1)), facts.extents(operand(node, 2))
    axes, steps = facts.integers(node, 3), facts.integers(node, 4)
    if starts is None or ends is None or axes is None:
        return [None] * len(shape)
    result: list[Extent | None] = list(shape)
    for i, axis in enumerate(axes or range(len(starts))):
        step = None if steps is None else steps[i] if steps else 1
        result[axis] = _sliced(facts.symbols, shape[axis], starts[i], ends[i], step)
    return result


def _sliced(
    symbols: Symbols, extent: Extent, start: Extent | None, end: Extent | None, step: int | None
) -> Extent | None:
    if start is None or end is None or not step:
        return None
    is_huge = isinstance(end, int) and end >= _TO_THE_END
    if is_huge and step < 0:
        return DISPUTED  # ONNX Runtime goes back to the first element, and ONNX takes none
    to_the_end = is_huge or end == extent
    if start == 0 and to_the_end and step > 0:
        return symbols.floor(extent, step - 1, step)
    if start == step == -1 and isinstance(end, int) and end <= -_TO_THE_END:
        return extent
    if step == 1 and (start == 0 or to_the_end):
        return symbols.cut(extent, start)[1] if to_the_end else symbols.cut(extent, end)[0]
    return None


def _pad(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    pads, axes = facts.extents(operand(node, 1)), facts.integers(node, 3)
    if pads is None or axes is None:
        return [None] * len(shape)
    result: list[Extent | None] = list(shape)
    for axis, begin, end in zip(
        axes or range(len(shape)), pads, pads[len(pads) // 2 :], strict=False
    ):
        add = facts.symbols.add
        result[axis] = None if begin is None or end is None else add(shape[axis], add(begin, end))
    return result


def _tile(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    repeats = facts.extents(operand(node, 1)) or [None] * len(shape)
    return [None if n is None else multiply(n, e) for n, e in zip(repeats, shape, strict=True)]


def _resize(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    axes = attribute(node, "axes", range(len(shape)))
    sizes, scales = facts.extents(operand(node, 3)), facts.numbers(operand(node, 2))
    exact = attribute(node, "keep_aspect_ratio_policy", "stretch") == "stretch"
    crops = attribute(node, "coordinate_transformation_mode") == "tf_crop_and_resize"
    result: list[Extent | None] = list(shape)
    for i, axis in enumerate(axes):
        if sizes:
            result[axis] = sizes[i] if exact else DISPUTED
        elif scales is None or not scales.size or crops:
            result[axis] = DISPUTED
        elif float(scales[i]).is_integer():
            result[axis] = multiply(shape[axis], int(scales[i]))
        elif isinstance(extent := shape[axis], int):
            # In single precision, as ONNX Runtime does: there 10 * 0.7 is 7, and for ONNX it is 6.
            result[axis] = int(np.float32(extent) * np.float32(scales[i]))
        else:
            result[axis] = None
    return result


def _window(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    """Convolutions and pools."""
    count = len(shape) - 2
    weights = operand(node, 3 if node.op_type == "QLinearConv" else 1)
    filter_shape = facts.shapes.get(weights, ())
    kernel = attribute(node, "kernel_shape", filter_shape[2:])
    pads = attribute(node, "pads", [0] * 2 * count)
    padding = attribute(node, "auto_pad", "NOTSET")
    channels = shape[1] if node.op_type.endswith("Pool") else None
    result: list[Extent | None] = [shape[0], channels, *[None] * count]
    if attribute(node, "output_shape"):
        return result
    if len(kernel) != count or symbols_in(*kernel):
        return [*result[:2], *[DISPUTED] * count]
    for i, extent in enumerate(shape[2:]):
        stride = attribute(node, "strides", [1] * count)[i]
        reach = (kernel[i] - 1) * attribute(node, "dilations", [1] * count)[i] + 1
        spare = pads[i] + pads[count + i] - reach
        if node.op_type == "ConvTranspose":
            extra = attribute(node, "output_padding", [0] * count)[i] - spare - stride
            if not padding.startswith("SAME"):
                result[2 + i] = facts.symbols.floor(multiply(extent, stride), extra)
            else:
                result[2 + i] = multiply(extent, stride) if reach >= stride else DISPUTED
        elif padding.startswith("SAME"):
            # ONNX Runtime pads a pool as if it had no dilations.
            is_plain = reach == kernel[i] or not node.op_type.endswith("Pool")
            rounded_up = facts.symbols.floor(extent, stride - 1, stride)
            result[2 + i] = rounded_up if is_plain else DISPUTED
        elif attribute(node, "ceil_mode"):
            # A last window that would start in the padding is dropped.
            result[2 + i] = facts.symbols.floor(
                extent, stride - 1 + min(spare + stride, pads[i]), stride
            )
        else:
            result[2 + i] = facts.symbols.floor(extent, spare + stride, stride)
    return result


def _global_pool(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    return [*shape[:2], *[1] * (len(shape) - 2)]


def _quantised_gemm(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    weights = facts.shapes.get(operand(node, 3), (None, None))
    return [shape[attribute(node, "transA", 0)], weights[1 - attribute(node, "transB", 0)]]


def _depth_to_space(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    size = attribute(node, "blocksize")
    return [shape[0], divide(shape[1], size * size), *(multiply(e, size) for e in shape[2:])]


def _space_to_depth(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    size = attribute(node, "blocksize")
    return [shape[0], multiply(shape[1], size * size), *(divide(e, size) for e in shape[2:])]


def _range(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    start, end, step = ((facts.extents(value) or [None])[0] for value in node.inputs)
    if node.inputs[0] in facts.types and facts.dtype(node.inputs[0]).is_floating_point():
        return [None if all(_is_whole(each) for each in (start, end, step)) else DISPUTED]
    is_count = (start, step) == (0, 1) and end is not None and facts.symbols.is_natural(end)
    return [end if is_count else None]


def _is_whole(number: object) -> bool:
    return isinstance(number, float) and number.is_integer()


def _stft(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    """Old versions of onnx infer the number of bins with the wrong default for `onesided`."""
    return [None, None, None if "onesided" in node.attributes else DISPUTED, None]


def _unpool(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    return facts.extents(operand(node, 2))


def _same(facts: Facts, node: ir.Node, shape: Shape) -> Guess:
    return shape


_RULES: dict[str, Callable[[Facts, ir.Node, Shape], Guess]] = {
    "Concat": _concat,
    "DepthToSpace": _depth_to_space,
    "Expand": _expand,
    "Flatten": _flatten,
    "MaxUnpool": _unpool,
    "Pad": _pad,
    "QGemm": _quantised_gemm,
    "QLinearConcat": _concat,
    "QLinearGlobalAveragePool": _global_pool,
    "Range": _range,
    "Resize": _resize,
    "STFT": _stft,
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Tile": _tile,
    **dict.fromkeys(["BiasGelu", "GroupNormalization", "MeanVarianceNormalization"], _same),
    **dict.fromkeys(["DequantizeLinear", "QLinearSoftmax", "QuantizeLinear"], _same),
    **dict.fromkeys(
        [
            "AveragePool",
            "Conv",
            "ConvInteger",
            "ConvTranspose",
            "DeformConv",
            "LpPool",
            "MaxPool",
            "QLinearAveragePool",
            "QLinearConv",
        ],
        _window,
    ),
}
