"""Arrow's fixed-shape tensor type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from . import _core, _dtype
from ._codec import Domain, Encoder, pair_of


@dataclass(frozen=True, init=False, repr=False, eq=False)
class TensorType:
    """`arrow.fixed_shape_tensor`, whose logical cell is `stored.transpose(permutation)`."""

    dtype: str | None
    """None if the values are not numbers."""
    metadata: str
    """The JSON that Arrow keeps under ARROW:extension:metadata."""
    permutation: tuple[int, ...]
    stored_shape: tuple[int, ...]
    logical_shape: tuple[int, ...]
    stored_names: tuple[str, ...] | None
    logical_names: tuple[str, ...] | None
    _handle: object

    def __init__(
        self,
        dtype: _dtype.DTypeLike,
        shape: Sequence[int],
        permutation: Sequence[int] | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        """`shape` and `names` describe storage. `dtype` may also be any Arrow type."""
        is_arrow = hasattr(dtype, "__arrow_c_schema__")
        values = dtype.__arrow_c_schema__() if is_arrow else _dtype.name_of(dtype)
        texts = None if names is None else tuple(names)
        self._adopt(_core.type_create(values, shape, permutation, texts))

    @classmethod
    def from_arrow(cls, field: Any) -> Self:
        """From a type or a field of any package: whatever has `__arrow_c_schema__`."""
        if not hasattr(field, "__arrow_c_schema__"):
            raise TypeError(f"a {type(field).__name__} is no Arrow type or field")
        return cls._wrap(_core.type_import(field.__arrow_c_schema__()))

    @classmethod
    def from_encoder(cls, encoder: Encoder, shape: Sequence[int], dtype: _dtype.DTypeLike) -> Self:
        """For a column that holds the tensor which `encoder` reads; dimension 0 is the rows."""
        domain = pair_of(encoder.domain)
        return cls._wrap(
            _core.type_from_encoder(domain, encoder.permutation, _dtype.name_of(dtype), shape)
        )

    def encoder(self, domain: Domain) -> Encoder:
        """Of the stored column, if the names are the domain's letters but one; else of a cell."""
        return Encoder(domain, _core.type_encoder(self._handle, pair_of(domain)))

    @property
    def view_strides(self) -> tuple[int, ...]:
        """In bytes, of the logical view over a stored cell."""
        return _core.type_strides(self._handle, False)

    @property
    def packed_strides(self) -> tuple[int, ...]:
        """In bytes, of a cell that was copied into logical order."""
        return _core.type_strides(self._handle, True)

    def __arrow_c_schema__(self) -> object:
        return _core.type_export(self._handle)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TensorType):
            return NotImplemented
        return _core.type_equal(self._handle, other._handle)

    def __hash__(self) -> int:
        return hash((self.dtype, self.metadata))

    def __repr__(self) -> str:
        return f"<TensorType of {self.dtype or 'Arrow values'} {self.metadata}>"

    def __reduce__(self) -> tuple[Any, ...]:
        if self.dtype is None:
            raise TypeError("only tensor types of numbers pickle; pickle an Arrow package's type")
        return TensorType, (self.dtype, self.stored_shape, self.permutation, self.stored_names)

    @classmethod
    def _wrap(cls, handle: object) -> Self:
        made = cls.__new__(cls)
        made._adopt(handle)
        return made

    def _adopt(self, handle: object) -> None:
        values = (*_core.type_describe(handle), handle)
        vars(self).update(zip(TensorType.__dataclass_fields__, values, strict=True))
