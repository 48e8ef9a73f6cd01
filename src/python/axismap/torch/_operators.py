"""torch.ops.axismap.convert and rearrange: their kernels, result shapes and gradients.

A schema has no mappings, so sizes travel as names parted by spaces, and a list of numbers.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from .. import _core
from .._ambiguity import true_layout
from .._layout import outline_of
from .._pattern import resolve
from .._plan import _recent_plan
from . import _fallback, _kernels
from ._planning import result_of


def _named(names: str, sizes: Sequence[int]) -> dict[str, int]:
    return dict(zip(names.split(), sizes, strict=True))


def _rearrange(
    x: torch.Tensor, pattern: str, names: str = "", sizes: Sequence[int] = ()
) -> torch.Tensor:
    run = _kernels.rearrange if _kernels.is_in_reach(x) else _fallback.rearrange
    return run(x, pattern, _named(names, sizes))


def _rearrange_fake(
    x: torch.Tensor, pattern: str, names: str = "", sizes: Sequence[int] = ()
) -> torch.Tensor:
    return x.new_empty(resolve(pattern, x.shape, _named(names, sizes)).shape)


def _rearrange_setup(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    x, pattern, names, sizes = inputs
    ctx.opposite = resolve(pattern, x.shape, _named(names, sizes)).opposite()


def _rearrange_gradient(ctx: Any, gradient: torch.Tensor) -> torch.Tensor:
    pattern, sizes = ctx.opposite
    return rearrange(gradient, pattern, " ".join(sizes), list(sizes.values()))


class _Conversion(NamedTuple):
    """The arguments of the operator `convert` that follow x."""

    source: str
    target: str
    axes: str = ""
    extents: Sequence[int] = ()
    pad: Any = None
    cast: str | None = None
    mean: Sequence[float] | None = None
    std: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    zero_point: Sequence[int] | None = None
    along: str | None = None
    threads: int | None = None
    list_shape: Sequence[int] | None = None

    def keywords(self) -> tuple[Any, ...]:
        axes = _named(self.axes, [int(extent) for extent in self.extents])
        cast = None if self.cast is None else self.cast.removeprefix("torch.")
        lists = map(self._nested, (self.mean, self.std, self.scale, self.zero_point))
        pad = self.pad
        if isinstance(pad, torch.SymInt | torch.SymFloat):
            pad = int(pad) if isinstance(pad, torch.SymInt) else float(pad)
        return (axes, pad, cast, *lists, self.along, _kernels.count(self.threads))

    def _nested(self, numbers: Sequence[float] | None) -> Any:
        if numbers is None or self.list_shape is None or len(numbers) != math.prod(self.list_shape):
            return numbers
        return np.reshape(numbers, self.list_shape)


class _Outline(NamedTuple):
    """What a conversion's plan would say, but with symbolic extents."""

    source: str
    target: str
    extents: dict[str, int]
    shape: list[int]
    dtype: torch.dtype


def _outline(x: torch.Tensor, call: _Conversion) -> _Outline:
    """An axis that is a whole dimension on both sides keeps its symbol; the rest become numbers."""
    source, target = outline_of(call.source), outline_of(call.target)
    reads, writes = _core.layout_whole_axes(source), _core.layout_whole_axes(target)
    given = {axis.upper(): extent for axis, extent in _named(call.axes, call.extents).items()}
    lists = (call.mean, call.std, call.scale, call.zero_point)
    has_lists = any(len(numbers or ()) > 1 for numbers in lists)
    along = (call.along or "C").upper() if has_lists else ""
    # A swizzle ties all extents together, as it needs a certain multiple of elements.
    # Packed integers hold several elements each, so their lengths are no extents.
    is_packed = any(map(_core.preset_dtype, call[:2]))
    is_tied = "^" in source + target or is_packed
    free = set() if is_tied else set(writes) - {" ", *along}
    symbols = {
        axis: length
        for axis, length in zip(reads, x.shape, strict=False)
        if isinstance(length, torch.SymInt) and axis in free
    }

    # A plan with 2 for each symbol checks the arguments, and finds all other extents. PyTorch
    # makes no symbol of 1, which some presets treat apart.
    stand_in = [2 if reads[i : i + 1] in symbols else int(n) for i, n in enumerate(x.shape)]
    for axis in given.keys() & symbols.keys():
        torch._check_value(given[axis] == symbols[axis], lambda: "axes= contradicts the shape")
    fixed = {axis: extent for axis, extent in given.items() if axis not in symbols}
    keywords = call._replace(axes=" ".join(fixed), extents=list(fixed.values()), threads=1)
    described = tuple(stand_in), x.dtype, None
    plan = _recent_plan(call.source, call.target, described, keywords.keywords())
    stored, dtype = result_of(plan)
    shape = [symbols.get(axis, n) for axis, n in zip(writes, stored, strict=True)]
    extents = plan.extents | symbols
    return _Outline(plan.source.layout, plan.target.layout, extents, shape, dtype)


def _convert(x: torch.Tensor, *arguments: Any) -> torch.Tensor:
    call = _Conversion(*arguments)
    run = _kernels.convert if _kernels.is_in_reach(x) else _fallback.convert
    return run(x, call.source, call.target, call.keywords())


def _convert_fake(x: torch.Tensor, *arguments: Any) -> torch.Tensor:
    outline = _outline(x, _Conversion(*arguments))
    return x.new_empty(outline.shape, dtype=outline.dtype)


def _convert_setup(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    x, call = inputs[0], _Conversion(*inputs[1:])
    outline = _outline(x, call)
    # The mean has no slope, and the source's padding gets a gradient of 0.
    ctx.opposite = _Conversion(
        outline.target,
        outline.source,
        " ".join(outline.extents),
        list(outline.extents.values()),
        cast=str(x.dtype),
        std=call.std,
        along=call.along if call.std is not None else None,
        threads=call.threads,
    )


def _convert_gradient(ctx: Any, gradient: torch.Tensor) -> torch.Tensor:
    # A gradient's strides are whatever came later, and say nothing of its axes.
    if true_layout(ctx.opposite.source, gradient.shape, gradient.stride()):
        gradient = gradient.contiguous()
    return convert(gradient, *ctx.opposite)


def _define(
    name: str,
    parameters: str,
    kernel: Callable[..., torch.Tensor],
    fake: Callable[..., torch.Tensor],
    setup: Callable[..., None],
    gradient_of_x: Callable[[Any, torch.Tensor], torch.Tensor],
) -> Callable[..., torch.Tensor]:
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[Any, ...]:
        # An empty list counts as a list of tensors, and its gradient must have that form too.
        others: list[Any] = [[] if needs == [] else None for needs in ctx.needs_input_grad[1:]]
        return gradient_of_x(ctx, gradient), *others

    schema = f"(Tensor x, {parameters}) -> Tensor"
    defined = torch.library.custom_op(f"axismap::{name}", kernel, mutates_args=(), schema=schema)
    defined.register_fake(fake)
    defined.register_autograd(backward, setup_context=setup)
    operator: Callable[..., torch.Tensor] = getattr(torch.ops.axismap, name).default
    return operator


rearrange = _define(
    "rearrange",
    'str pattern, str names="", SymInt[] sizes=[]',
    _rearrange,
    _rearrange_fake,
    _rearrange_setup,
    _rearrange_gradient,
)
convert = _define(
    "convert",
    'str source, str target, str axes="", SymInt[] extents=[], Scalar? pad=None, str? cast=None, '
    "float[]? mean=None, float[]? std=None, float[]? scale=None, int[]? zero_point=None, "
    "str? along=None, int? threads=None, int[]? list_shape=None",
    _convert,
    _convert_fake,
    _convert_setup,
    _convert_gradient,
)
