"""Any tensor, as memory that the extension can read or write."""

import sys
from typing import Any, NamedTuple

import numpy as np

from . import _core, _dtype
from ._ambiguity import check_mask


class Operand(NamedTuple):
    handle: object
    """Keeps the memory alive."""
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def is_column(x: Any) -> bool:
    return hasattr(x, "__arrow_c_array__") or hasattr(x, "__arrow_c_stream__")


def source_operand(x: Any) -> Operand:
    """Copies only an array in the other byte order."""
    x = _as_tensor(x, "x", may_copy=True)
    if isinstance(x, np.ndarray) and not x.dtype.isnative:
        x = x.astype(x.dtype.newbyteorder("="))
    return _operand(x)


def target_operand(out: Any) -> Operand:
    """Always in native byte order: call finish_target() once it is written."""
    if is_column(out):
        raise TypeError("out is an Arrow column, which never changes; leave it out for a new one")
    out = _as_tensor(out, "out", may_copy=False)
    if isinstance(out, np.ndarray) and not out.dtype.isnative:
        out = out.view(out.dtype.newbyteorder("="))
    return _operand(out)


def finish_target(out: Any) -> None:
    mark_written(out)
    out = _as_tensor(out, "out", may_copy=False)
    if isinstance(out, np.ndarray) and not out.dtype.isnative:
        out.byteswap(inplace=True)


def mark_written(out: Any) -> None:
    """Lets autograd object if it saved the tensor's old values, as it does after copy_()."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(out, torch.Tensor):
        torch.autograd.graph.increment_version(out)


def _as_tensor(tensor: Any, role: str, *, may_copy: bool) -> Any:
    """A NumPy array, or an object with DLPack."""
    check_mask(role, tensor)
    if isinstance(tensor, np.ndarray) or hasattr(tensor, "__dlpack__"):
        return tensor
    if may_copy and (hasattr(tensor, "__array__") or hasattr(tensor, "__array_interface__")):
        return np.asarray(tensor)
    try:
        return np.asarray(memoryview(tensor))
    except TypeError:
        raise TypeError(
            f"{role} is a {type(tensor).__name__}; give a NumPy array, or a tensor with DLPack"
        ) from None


def _operand(tensor: Any) -> Operand:
    if not isinstance(tensor, np.ndarray):
        if str(getattr(tensor, "dtype", None)) == "torch.float4_e2m1fn_x2":
            raise TypeError(
                f'{tensor.dtype} is pairs of elements; view it as uint8, and give dtype="f4e2m1"'
            )
        return Operand(*_core.dlpack_operand(dlpack_capsule(tensor)))
    _dtype.check_array_type(tensor.dtype)
    name = _dtype.name_of(tensor.dtype)
    if _dtype.numpy_lacks(name):
        tensor = tensor.view(f"u{tensor.itemsize}")
    return Operand(*_core.buffer_operand(tensor, name))


def dlpack_capsule(tensor: Any, **options: int) -> object:
    # PyTorch exports a lazily negated view without its sign.
    if hasattr(tensor, "is_neg") and tensor.is_neg():
        raise ValueError("the tensor is negated lazily; call its resolve_neg() first")
    try:
        try:
            return tensor.__dlpack__(max_version=(1, 1), **options)
        except TypeError:
            return tensor.__dlpack__(**options)
    except BufferError as error:
        raise ValueError(f"the tensor cannot be shared through DLPack: {error}") from error
