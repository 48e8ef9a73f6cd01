"""PyTorch's tensors as operands, through DLPack."""

import contextlib

import axismap
import axismap.torch
import numpy as np
import pytest
import torch


@pytest.mark.parametrize(
    "dtype",
    [
        "bool",
        "uint8",
        "float16",
        "bfloat16",
        "float32",
        "complex64",
        "float8_e4m3fn",
        "float8_e5m2",
        "float8_e8m0fnu",
        "float8_e4m3fnuz",
        "float8_e5m2fnuz",
    ],
)
def test_a_strided_tensor_moves_into_another(dtype):
    dtype = getattr(torch, dtype)
    x = torch.arange(3 * 3 * 5 * 14).remainder(101).to(dtype).reshape(3, 3, 5, 14)[1:, ..., 1::2]
    out = torch.empty((2, 5, 7, 3), dtype=dtype)
    assert axismap.Plan("NCHW", "NHWC", x.shape, x.dtype)(x, out=out) is out
    assert torch.equal(out.view(torch.uint8), x.permute(0, 2, 3, 1).contiguous().view(torch.uint8))


def test_bf16_casts_as_in_torch():
    x = torch.randn((3, 5, 7), generator=torch.Generator().manual_seed(1))
    out = torch.empty((5, 7, 3), dtype=torch.bfloat16)
    axismap.convert(x, "CHW", "HWC", cast=torch.bfloat16, out=out)
    assert torch.equal(out, x.permute(1, 2, 0).bfloat16())
    back = axismap.convert(out, "HWC", "CHW", cast="f32", mean=torch.zeros(3))
    assert isinstance(back, np.ndarray)
    assert np.array_equal(back, x.bfloat16().float())
    with pytest.raises(TypeError, match="NumPy lacks bf16"):
        axismap.convert(out, "HWC", "CHW")


def test_channels_last_is_shared_as_a_permuted_column():
    x = torch.arange(120.0).reshape(2, 3, 4, 5).to(memory_format=torch.channels_last)
    array = axismap.TensorArray.from_tensor(x, "CHW")
    assert array.type.stored_names == ("H", "W", "C")
    assert torch.from_dlpack(array).data_ptr() == x.data_ptr()
    assert torch.equal(torch.from_dlpack(array), x)


def test_a_tensor_whose_memory_is_not_its_value_is_refused():
    with pytest.raises(ValueError, match="detach"):
        axismap.convert(torch.ones(2, requires_grad=True), "C", "C")
    with pytest.raises(ValueError, match="conj"):
        axismap.convert(torch.tensor([1j]).conj(), "C", "C")
    with pytest.raises(ValueError, match="resolve_neg"):
        axismap.convert(torch.tensor([1j]).conj().imag, "C", "C")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(2, 3, 5, 7), (2, 1, 5, 7), (1, 3, 1, 1), (2, 3, 1, 7)])
def test_channels_last_keeps_its_logical_shape(shape):
    x = torch.empty(shape, memory_format=torch.channels_last).normal_()
    assert np.array_equal(axismap.convert(x, "NCHW", "NHWC"), x.permute(0, 2, 3, 1))
    for stored in [x.permute(0, 2, 3, 1), torch.zeros(shape), torch.zeros(shape).movedim(1, 3)]:
        axismap.convert(stored, "torch:channels_last", "NCHW")
    with pytest.raises(ValueError, match='write "NCHW"'):
        axismap.convert(x, "torch:channels_last", "NCHW")


X = torch.arange(6.0).reshape(2, 3)
WRITES = {
    "convert": lambda out: axismap.convert(X, "AB", "BA", out=out),
    "convert from NumPy": lambda out: axismap.convert(X.numpy(), "AB", "BA", out=out),
    "plan": lambda out: axismap.Plan("AB", "BA", X.shape, X.dtype)(X, out=out),
    "other strides": lambda out: axismap.Plan("AB", "AB", X.shape, X.dtype)(X, out=out.T),
    "detached": lambda out: axismap.convert(X, "AB", "BA", out=out.detach()),
}


@pytest.mark.parametrize("write", WRITES)
def test_autograd_objects_if_a_saved_tensor_is_overwritten(write):
    saved = torch.ones(3, 2)
    loss = (torch.ones(3, 2, requires_grad=True) * saved).sum()
    WRITES[write](saved)
    assert torch.equal(saved, X.T)
    assert X._version == 0
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("write", WRITES)
def test_an_inference_tensor_has_no_version_to_bump(write):
    with torch.inference_mode():
        out = torch.ones(3, 2)
    WRITES[write](out)
    assert torch.equal(out, X.T)


@pytest.mark.parametrize("wrap", ["eager", "compiled", "vmap"])
def test_operators_follow_the_rules_of_conversion(wrap):
    def convert(x, *layouts, **keywords):
        def call(y):
            return axismap.torch.convert(y, *layouts, **keywords)

        if wrap == "vmap":
            return torch.func.vmap(call)(x[None])[0]
        return (torch.compile(call, backend="aot_eager") if wrap == "compiled" else call)(x)

    y = convert(torch.tensor([124, 0], dtype=torch.uint8), "C", "C", mean=124, std=64)
    assert (y.dtype, y.tolist()) == (torch.float32, [0, -124 / 64])
    wide = torch.tensor([1000000000.5], dtype=torch.float64)
    assert convert(wide, "C", "C", mean=1000000000.25).tolist() == [0.25]
    x = torch.rand(2, 3, 5, 7)
    assert torch.equal(convert(x.permute(0, 2, 3, 1), "NHWC", "NCHW"), x)
    with pytest.raises(ValueError, match='write "NCHW"'):
        convert(x.contiguous(memory_format=torch.channels_last), "NHWC", "NCHW")
    if wrap != "vmap":
        words = torch.full((3, 2), 0x76543210, dtype=torch.int32).T
        assert torch.equal(convert(words, "gptq:qweight", "KN")[:, 2], torch.arange(16).byte() % 8)


def test_a_tensor_is_exported_on_its_own_device(monkeypatch):
    """PyTorch refuses to export a tensor of any device but the current one."""
    current = [0]

    class Elsewhere(torch.Tensor):
        is_cpu = False

        def __dlpack_device__(self):
            return 2, 1

        def __dlpack__(self, **_):
            raise LookupError(f"exported on device {current[-1]}")

    @contextlib.contextmanager
    def device(index):
        current.append(index)
        try:
            yield
        finally:
            current.pop()

    monkeypatch.setattr(torch.cuda, "device", device)
    x = torch.zeros(2, 3).as_subclass(Elsewhere)
    with pytest.raises(LookupError, match="on device 1"):
        axismap.convert(x, "HW", "HW", out=x)
    assert current == [0]
