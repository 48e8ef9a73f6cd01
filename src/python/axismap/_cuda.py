"""Tensors on a GPU, and the stream that a run is queued on."""

import contextlib
import operator
import sys
from typing import Any

from . import _core
from ._operand import Operand, dlpack_capsule, is_column

_DLPACK_CUDA_TYPES = (2, 13)  # device memory, and managed memory
_LEGACY_DEFAULT_STREAM = 1  # in DLPack and in CUDA alike


def read(x: Any, out: Any, stream: Any) -> tuple[Operand, Operand, int] | None:
    """The source, the target and the stream's handle; None if the call is for the CPU."""
    device, out_device = device_of(x), device_of(out)
    if device is None and out_device is None:
        if stream is not None:
            raise ValueError("stream= is for tensors on a GPU, but x is not on one; leave it out")
        return None
    if out is None:
        raise ValueError(
            "x is on a GPU, where axismap allocates nothing; give out= on that GPU "
            "(in a build with CUDA), or move x to the CPU"
        )
    if device != out_device:
        places = ["the CPU" if each is None else f"GPU {each}" for each in (device, out_device)]
        raise ValueError(f"x is on {places[0]} and out on {places[1]}; put both in one place")
    handle = _handle_of(stream)
    # Told of the stream, each tensor's owner makes it wait for the work queued on that tensor.
    return _operand(x, handle), _operand(out, handle), handle


def _operand(tensor: Any, stream: int) -> Operand:
    with _on_its_device(tensor):
        return Operand(*_core.cuda_operand(dlpack_capsule(tensor, stream=stream)))


def _on_its_device(tensor: Any) -> Any:
    """PyTorch exports only tensors of the current device, and CuPy syncs that device's stream."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and isinstance(tensor, torch.Tensor):
        return torch.cuda.device(device_of(tensor))
    if cupy is not None and isinstance(tensor, cupy.ndarray):
        return tensor.device
    return contextlib.nullcontext()


def device_of(tensor: Any) -> int | None:
    if getattr(tensor, "is_cpu", None) is True:  # PyTorch answers this far sooner than DLPack
        return None
    if not hasattr(tensor, "__dlpack_device__") or is_column(tensor):
        return None
    kind, index = tensor.__dlpack_device__()
    return int(index) if kind in _DLPACK_CUDA_TYPES else None


def _handle_of(stream: Any) -> int:
    if stream is None:
        return _LEGACY_DEFAULT_STREAM
    if hasattr(stream, "__cuda_stream__"):
        _version, stream = stream.__cuda_stream__()
    try:
        handle = operator.index(stream)
    except TypeError:
        raise TypeError(
            f"stream is a {type(stream).__name__}; give an object with __cuda_stream__, "
            "or a stream's handle as an integer"
        ) from None
    if not 0 <= handle < 2**63:
        raise ValueError(f"{handle} is no stream's handle")
    return handle or _LEGACY_DEFAULT_STREAM
