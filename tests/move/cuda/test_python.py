"""The Python package on a GPU, against PyTorch. ./dev cuda runs this."""

import axismap
import pytest
import torch


def image_batch():
    return torch.randint(0, 256, (2, 5, 16, 3), dtype=torch.uint8, device="cuda")


def test_a_strided_source_and_a_conversion():
    x = image_batch()[:, 1:, ::2]
    out = torch.empty((2, 3, 4, 8), dtype=torch.float16, device="cuda")
    assert axismap.convert(x, "NHWC", "NCHW", cast="f16", mean=128, std=4, out=out) is out
    assert torch.equal(out, ((x.permute(0, 3, 1, 2).float() - 128) / 4).half())


def test_a_run_waits_for_work_on_another_stream():
    x = torch.zeros((8192, 4096), device="cuda")
    out = torch.zeros((4096, 8192), device="cuda")
    stream = torch.cuda.Stream()
    for _ in range(200):
        x += 1
    axismap.convert(x, "HW", "WH", out=out, stream=stream)
    stream.synchronize()
    assert bool((out == 200).all())


def test_a_graph_captures_a_plan():
    x = image_batch()
    out = torch.empty((2, 3, 5, 16), dtype=torch.uint8, device="cuda")
    plan = axismap.Plan("NHWC", "NCHW", x.shape, x.dtype)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        plan(x, out=out, stream=torch.cuda.current_stream())
    x.copy_(image_batch())
    graph.replay()
    assert torch.equal(out, x.permute(0, 3, 1, 2))


def test_cupy_arrays_with_a_negative_stride():
    cupy = pytest.importorskip("cupy")
    x = cupy.arange(35, dtype="f4").reshape(5, 7)[::-1]
    out = cupy.empty((7, 5), dtype="f4")
    axismap.convert(x, "HW", "WH", out=out, stream=cupy.cuda.get_current_stream().ptr)
    assert bool((out == x.T).all())


def test_tensor_to_tensor_with_a_gradient():
    x = image_batch().float().requires_grad_()
    y = axismap.rearrange(x, "n h (w p) c -> n c p h w", p=2)
    assert torch.equal(y, x.unflatten(2, (8, 2)).permute(0, 4, 3, 1, 2))
    assert torch.equal(torch.autograd.grad(y, x, y.detach())[0], x)
