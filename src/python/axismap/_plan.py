"""Plans, and convert()."""

import functools
import operator
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _cuda, _dtype, _emit, _packed
from ._ambiguity import check_strides
from ._cache import PlanCache, workers_for
from ._column import Column
from ._kinds import ArrowColumn, PyarrowColumn
from ._layout import LayoutLike
from ._operand import (
    Operand,
    dlpack_capsule,
    finish_target,
    is_column,
    mark_written,
    source_operand,
    target_operand,
)
from ._spec import Pad, check_list_shapes, make_spec
from ._tensor_array import TensorArray

Out = TypeVar("Out")

_KEYWORDS = ("axes", "pad", "cast", "mean", "std", "scale", "zero_point", "along", "threads")
_recent_plans: "PlanCache[Plan]" = PlanCache()


@dataclass(frozen=True)
class PlanSide:
    """What a plan reads, or what it writes."""

    layout: str
    """The notation, with any preset expanded."""
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes, but in elements for a 4-bit type."""


class Plan(_core.Plan):
    """A conversion that is planned once and run often: `plan(x)`, or `plan(x, out=y)`.

    It takes the keywords of convert(), for input of this stored `shape` and `dtype`. That input is
    row-major, or has these byte `strides`; others are planned when they change. A plan never
    changes, any number of threads may run it at once, and it pickles. `str(plan)` shows its loops.

    With a 4-bit `dtype`, `shape` counts those elements, and any integers may carry them.
    """

    def __init__(
        self,
        source: LayoutLike,
        target: LayoutLike,
        shape: Sequence[int],
        dtype: _dtype.DTypeLike,
        *,
        axes: Mapping[str, int] | None = None,
        pad: Pad = None,
        cast: _dtype.DTypeLike = None,
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        zero_point: ArrayLike | None = None,
        along: str | None = None,
        threads: int = 1,
        strides: Sequence[int] | None = None,
    ) -> None:
        lists = (mean, std, scale, zero_point)
        spec = make_spec(source, target, shape, dtype, axes, pad, cast, lists, along, strides)
        self._given = spec.shape, _plain_type(dtype), _plain_type(cast)
        shape, dtype, cast, carrier, self._checks_range = _packed.implied(spec, dtype, cast)
        name = _dtype.name_of(dtype)
        spec = spec._replace(
            shape=shape,
            dtype=name,
            cast=None if cast is None else _dtype.name_of(cast),
            strides=spec.strides if name == spec.dtype else None,
        )
        threads = operator.index(threads)
        workers = workers_for(threads)
        super().__init__(spec, workers.pool)
        self._spec, self._threads, self._workers = spec, threads, workers
        self._last_strided: tuple[object, _core.Plan] | None = None
        reads, writes, self._extents, self._kind = self._describe()
        self._source, self._target = PlanSide(*reads), PlanSide(*writes)
        check_list_shapes(lists, along, self._extents)
        if spec.strides is not None:
            check_strides("x", self._source.layout, spec.shape, spec.strides)
        if name in _dtype.PACKED:
            _packed.bytes_shape(spec.shape, name)
        self._result = _packed.result_of(self._target.shape, self._target.dtype, carrier)
        # Types that NumPy lacks are known only by the objects that the caller gave.
        given = dtype if cast is None else cast
        is_given = _dtype.name_of(given) == self._result[1]
        self._result_type = _dtype.numpy_type(given if is_given else self._result[1])
        if self._result_type is not None and self._target.dtype not in _dtype.PACKED:
            self._allocate_with(functools.partial(np.empty, self._target.shape, self._result_type))

    @property
    def source(self) -> PlanSide:
        return self._source

    @property
    def target(self) -> PlanSide:
        return self._target

    @property
    def extents(self) -> dict[str, int]:
        """Each axis's true extent."""
        return dict(self._extents)

    @property
    def kind(self) -> str:
        """How the layouts differ: "identity", "reshape", "transpose" or "repack"."""
        return self._kind

    def steps(self) -> tuple[_emit.Step, ...]:
        """The move as graph operators, without any cast or arithmetic. A swizzle has none."""
        return _emit.steps(self._source.layout, self._target.layout, self._extents)

    def _repr_svg_(self) -> str | None:
        return _emit.picture(self._source.layout, self._target.layout, self._extents)

    def __repr__(self) -> str:
        reads, writes = (f"{s.layout} {s.dtype} {s.shape}" for s in (self._source, self._target))
        return f"<Plan from {reads} to {writes}>"

    def __reduce__(self) -> tuple[Any, ...]:
        spec, (shape, dtype, cast) = self._spec, self._given
        make = functools.partial(Plan, **spec.keywords(), cast=cast, threads=self._threads)
        return make, (spec.source, spec.target, shape, dtype)

    @staticmethod
    def _capsule_of(tensor: Any) -> object:
        """For the extension, which leaves the call to _call_on_anything() if this fails."""
        # A tensor on a GPU is exported only once, with its stream.
        is_on_gpu = _cuda.device_of(tensor) is not None
        return None if is_on_gpu or is_column(tensor) else dlpack_capsule(tensor)

    _mark_written = staticmethod(mark_written)

    def _call_on_anything(self, x: Any, out: Any, stream: Any) -> Any:
        """Where a call goes unless both tensors are on the CPU, of the planned type and strides."""
        if on_gpu := _cuda.read(x, out, stream):
            return self._queue(*on_gpu, out)
        return self._convert(*_read(x, out), out)

    def _checked_source(self, source: Operand, *, may_copy: bool) -> Operand:
        source = _packed.view("x", source, self._source.dtype, may_copy=may_copy)
        _check("x", source, self._source, "make a plan for it")
        return source

    def _queue(self, source: Operand, target: Operand, stream: int, out: Out) -> Out:
        self._run_into(self._checked_source(source, may_copy=False), target, stream)
        mark_written(out)
        return out

    def _convert(self, source: Operand, column: Column | None, out: Any) -> Any:
        source = self._checked_source(source, may_copy=True)
        if column is not None:
            column.check_layout(self._source.layout)
        if self._checks_range:
            _packed.check_range(source)
        if out is not None:
            self._write(source, out)
            return out
        if column is None:
            return self._write(source, self._new_result())
        cell = column.result_type(self._source.layout, self._target.layout, *self._result)
        return column.wrap(self._write(source, self._new_result()), cell)

    def _new_result(self) -> NDArray[Any]:
        if self._result_type is None:
            raise TypeError(
                f"NumPy lacks {self._target.dtype}; give out=, or another type as cast="
            )
        return np.empty(self._result[0], self._result_type)

    def _write(self, source: Operand, out: Out) -> Out:
        self._run_into(source, target_operand(out))
        finish_target(out)
        return out

    def _run_into(self, source: Operand, target: Operand, stream: int = 0) -> None:
        target = _packed.view("out", target, self._target.dtype, may_copy=False)
        _check("out", target, self._target, "cast= sets the result's type")
        if self._run(source.handle, target.handle, stream):
            return
        strides, plan = self._last_strided or (None, None)
        if plan is None or strides != (source.strides, target.strides):
            check_strides("x", self._source.layout, source.shape, source.strides)
            check_strides("out", self._target.layout, target.shape, target.strides)
            strided = self._spec._replace(strides=_strides(source), target_strides=_strides(target))
            plan = _core.Plan(strided, self._workers.pool)
            self._last_strided = (source.strides, target.strides), plan
            self._also_try(plan)
        if not plan._run(source.handle, target.handle, stream):
            raise SystemError("a plan does not suit the strides that it was made for")

    def _bytes_held(self) -> int:
        spec = self._spec
        return _core.plan_size(spec) + len(spec.mean + spec.std + spec.scale + spec.zero_point)


def _strides(operand: Operand) -> tuple[int, ...] | None:
    return None if operand.dtype in _dtype.PACKED else operand.strides


def _plain_type(dtype: _dtype.DTypeLike) -> _dtype.DTypeLike:
    """What pickles without the package that the type came from, unless that extends NumPy."""
    known = None if dtype is None else _dtype.numpy_type(dtype)
    return _dtype.name_of(dtype) if known is None and dtype is not None else known


def _read(x: Any, out: Any) -> tuple[Operand, Column | None]:
    if isinstance(x, np.ndarray) or not is_column(x):
        return source_operand(x), None
    column = Column(x, keep_nulls=out is None)
    return source_operand(column.values), column


def _check(role: str, operand: Operand, side: PlanSide, remedy: str) -> None:
    if operand.dtype != side.dtype:
        raise TypeError(f"{role} holds {operand.dtype}, but must hold {side.dtype}; {remedy}")
    if operand.shape != side.shape:
        unit = f" in {side.dtype} elements" if side.dtype in _dtype.PACKED else ""
        check_strides(role, side.layout, operand.shape, operand.strides)
        raise ValueError(
            f'{role} has the shape {operand.shape}{unit}, but "{side.layout}" here is {side.shape}'
        )


def _recent_plan(
    source: LayoutLike, target: LayoutLike, x: tuple[Any, ...], keywords: tuple[Any, ...]
) -> Plan:
    """Reading a plan's arguments in Python takes far longer than moving a small array."""
    key: tuple[Any, ...] | None
    # Equal Layouts are checked differently if they were typed differently.
    typed = getattr(source, "_text", None), getattr(target, "_text", None)
    try:
        # Unlike ==, a pickle tells -0.0 from 0.0 and 1 from 1.0, and it takes lists and arrays.
        key = (source, target, typed, x, pickle.dumps(keywords))
        plan = _recent_plans.get(key)
    except (pickle.PicklingError, TypeError, AttributeError):
        key = plan = None
    if plan is None:
        shape, dtype, strides = x
        if isinstance(dtype, np.dtype):
            _dtype.check_array_type(dtype)
        named = dict(zip(_KEYWORDS, keywords, strict=True))
        plan = Plan(source, target, shape, dtype, strides=strides, **named)
        if key is not None:
            _recent_plans.add(key, plan, len(key[-1]) + plan._bytes_held(), plan._workers)
    return plan


def _describe(x: object, operand: Operand, dtype: _dtype.DTypeLike) -> tuple[Any, ...]:
    """The shape, type and strides to plan for."""
    name = operand.dtype if dtype is None else _dtype.name_of(dtype)
    if name in _dtype.PACKED:
        return _packed.shape_of("x", operand.dtype, operand.shape, name), name, None
    if name != operand.dtype:
        raise TypeError(f"x holds {operand.dtype}, not {name}; cast= sets the result's type")
    return operand.shape, x.dtype if isinstance(x, np.ndarray) else name, operand.strides


class _Keywords(TypedDict, total=False):
    dtype: _dtype.DTypeLike
    axes: Mapping[str, int] | None
    pad: Pad
    cast: _dtype.DTypeLike
    mean: ArrayLike | None
    std: ArrayLike | None
    scale: ArrayLike | None
    zero_point: ArrayLike | None
    along: str | None
    threads: int
    stream: object


@overload
def convert(
    x: NDArray[Any],
    source: LayoutLike,
    target: LayoutLike,
    *,
    out: None = None,
    **keywords: Unpack[_Keywords],
) -> NDArray[Any]: ...
@overload
def convert(
    x: PyarrowColumn,
    source: LayoutLike,
    target: LayoutLike,
    *,
    out: None = None,
    **keywords: Unpack[_Keywords],
) -> Any: ...
@overload
def convert(  # type: ignore[overload-overlap]
    x: ArrowColumn,
    source: LayoutLike,
    target: LayoutLike,
    *,
    out: None = None,
    **keywords: Unpack[_Keywords],
) -> TensorArray: ...
@overload
def convert(
    x: object,
    source: LayoutLike,
    target: LayoutLike,
    *,
    out: None = None,
    **keywords: Unpack[_Keywords],
) -> NDArray[Any]: ...
@overload
def convert(
    x: object, source: LayoutLike, target: LayoutLike, *, out: Out, **keywords: Unpack[_Keywords]
) -> Out: ...
def convert(
    x: object,
    source: LayoutLike,
    target: LayoutLike,
    *,
    dtype: _dtype.DTypeLike = None,
    axes: Mapping[str, int] | None = None,
    pad: Pad = None,
    cast: _dtype.DTypeLike = None,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    scale: ArrayLike | None = None,
    zero_point: ArrayLike | None = None,
    along: str | None = None,
    threads: int = 1,
    out: object = None,
    stream: object = None,
) -> Any:
    """Moves x from the layout `source` to `target`, and may convert its elements on the way.

    x is a NumPy array, a tensor with DLPack, or an Arrow column of tensors or of lists. The result
    is `out` if given, an Arrow column for an Arrow column, and else a new NumPy array.

    Keywords:
        dtype: a 4-bit type that the integers of x carry in their last dimension. A 4-bit result
            is u8 with its last dimension halved, or any integers given as `out`. A preset for
            4-bit weights implies uint4, and its result has the integer type of `cast` or x.
        axes: true extents that the shape leaves open, as in {"C": 20}.
        pad: the value of the target's padding; by default its zero point, else 0.
        cast: the result's element type; by default that of x, but f32 for normalised integers.
        mean, std: normalise, as (x - mean) / std.
        scale, zero_point: dequantise from an integer type, or quantise into one.
        along: the axes that lists of those four follow, such as "CM"; "C" by default.
        threads: 1 by default; 0 means one for each processor.
        stream: for tensors on a GPU, which need `out` too, the CUDA stream to queue the work on.
    """
    keywords = (axes, pad, cast, mean, std, scale, zero_point, along, threads)
    if type(x) is np.ndarray and stream is None and dtype is None:
        return _recent_plan(source, target, (x.shape, x.dtype, x.strides), keywords)(x, out)
    on_gpu = _cuda.read(x, out, stream)
    operand, column = (on_gpu[0], None) if on_gpu else _read(x, out)
    plan = _recent_plan(source, target, _describe(x, operand, dtype), keywords)
    return plan._queue(*on_gpu, out) if on_gpu else plan._convert(operand, column, out)
