"""Arrow tensor columns as the source and the result of a conversion."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _dtype
from ._ambiguity import check_names
from ._layout import Layout, LayoutLike, outline_of
from ._operand import source_operand
from ._tensor_array import TensorArray, import_column, view_of
from ._tensor_type import TensorType


class Column:
    """A column's logical view, rows first, and which of its rows are null."""

    def __init__(self, x: Any, *, keep_nulls: bool) -> None:
        type_handle, handles = import_column(x)
        chunks = [TensorArray._wrap(handle) for handle in handles]
        cell = TensorType._wrap(type_handle)
        views = [view_of(chunk._handle, past_null_rows=keep_nulls) for chunk in chunks]
        self.values = _join(views, cell)
        self._given, self._names = x, cell.logical_names
        self._validity = b""
        if any(chunk.null_count for chunk in chunks):
            nulls = b"".join(_core.array_nulls(chunk._handle) for chunk in chunks)
            self._validity = np.packbits(~np.frombuffer(nulls, bool), bitorder="little").tobytes()

    def check_layout(self, layout: LayoutLike) -> None:
        notation = outline_of(layout)
        check_names(Layout(notation).axes, _core.layout_whole_axes(notation), self._names)

    def result_type(
        self, source: str, target: str, shape: tuple[int, ...], dtype: str
    ) -> TensorType:
        """The type of a column of results. The layouts are the notation, not presets."""
        rows = _row_axis(source)
        if rows is None or rows != _row_axis(target):
            raise ValueError(
                f'from "{source}" to "{target}" the row axis does not stay first, whole and '
                "forwards, as an Arrow column needs; give out= to get a plain tensor"
            )
        layout = Layout(target)
        return TensorType(dtype, shape[1:], names=layout.axes[1:] if layout.is_plain else None)

    def wrap(self, result: NDArray[Any], cell: TensorType) -> Any:
        """A column of the results, with the same null rows; pyarrow gets its own classes back."""
        values = source_operand(result).handle
        array = TensorArray._wrap(
            _core.array_from_values(cell._handle, len(result), values, self._validity)
        )
        pyarrow = sys.modules.get("pyarrow")
        if pyarrow is not None and isinstance(self._given, pyarrow.Array):
            return pyarrow.array(array)
        if pyarrow is not None and isinstance(self._given, pyarrow.ChunkedArray):
            return pyarrow.chunked_array([pyarrow.array(array)])
        return array


def _join(views: list[NDArray[Any]], cell: TensorType) -> NDArray[Any]:
    if views:
        return views[0] if len(views) == 1 else np.concatenate(views)
    _ = cell.view_strides  # refuses values that are not numbers
    return np.empty((0, *cell.logical_shape), _dtype.numpy_type(cell.dtype))


def _row_axis(notation: str) -> str | None:
    """The axis that is the whole of dimension 0, if there is one."""
    first = notation[:1]
    return first if first.isalpha() and not {first.lower(), "^"} & set(notation) else None
