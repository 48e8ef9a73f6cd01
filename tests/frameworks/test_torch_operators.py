"""axismap.torch, against einops and PyTorch's own operators, on each of its routes."""

import importlib
import itertools
import subprocess
import sys

import axismap
import axismap.torch
import einops
import numpy as np
import pytest
import torch
import torch._lazy.ts_backend
import torch.nn.functional as F
from patterns import random_pattern
from torch._dynamo.testing import CompileCounterWithBackend
from torch.fx.experimental.proxy_tensor import make_fx

convert = axismap.torch.convert
PATCHES = "b c (h p) (w q) -> b (h w) (p q c)"


def sample(*shape, dtype=torch.float32, **options):
    values = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 50
    return values.to(dtype).requires_grad_(options.get("requires_grad", False))


def blocked(x, pad=0.0):
    """NCHW to NCHW4c."""
    x = F.pad(x, (0, 0, 0, 0, 0, -x.shape[1] % 4), value=pad)
    return x.unflatten(1, (-1, 4)).permute(0, 1, 3, 4, 2)


def pitched(x, multiple):
    """Pads the last dimension."""
    return F.pad(x, (0, -x.shape[-1] % multiple))


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)


def assert_same_with_gradient(function, reference, x):
    result, expected = function(x), reference(x)
    assert_same(result, expected)
    assert result.is_contiguous()
    assert result.data_ptr() != x.data_ptr()
    weights = sample(*result.shape, dtype=result.dtype)
    assert_same(*(torch.autograd.grad(y, x, weights)[0] for y in (result, expected)))


def test_seeded_patterns_and_their_gradients():
    for seed in range(300):
        pattern, shape, sizes = random_pattern(seed)
        x = torch.nn.Parameter(sample(*shape, dtype=[torch.bfloat16, torch.float64][seed % 2]))

        def ours(x, pattern=pattern, sizes=sizes):
            return axismap.rearrange(x, pattern, **sizes)

        def theirs(x, pattern=pattern, sizes=sizes):
            return einops.rearrange(x, pattern, **sizes)

        assert_same_with_gradient(ours, theirs, x)
        with torch.no_grad():
            assert_same(ours(x), theirs(x))
            pair = torch.stack([x, -x])
            assert_same(torch.vmap(ours)(pair), torch.stack([theirs(x), theirs(-x)]))


@pytest.mark.parametrize(
    ("source", "target", "keywords", "shape", "reference"),
    [
        ("NCHW", "NHWC", {}, (2, 3, 5, 7), lambda x: x.permute(0, 2, 3, 1)),
        ("NCHW", "NCHW", {}, (2, 3, 5, 7), lambda x: x),
        ("NCHW", "NCHW4c", {"pad": -2}, (2, 7, 3, 5), lambda x: blocked(x, -2)),
        ("HW-C", "1CHW", {}, (5, 7, 3), lambda x: x.flip(2).permute(2, 0, 1)[None]),
        ("CHW", "C(HW%4)", {}, (3, 5, 7), lambda x: pitched(x.flatten(1), 4)),
        ("CHW", "ncnn:mat", {}, (3, 5, 5), lambda x: pitched(x.flatten(1), 16 // x.itemsize)),
        (
            "CHW",
            "ncnn:mat",
            {"cast": torch.float16},
            (3, 5, 5),
            lambda x: pitched(x.flatten(1), 8).half(),
        ),
        (
            "H(WC%8)",
            "CHW",
            {"axes": {"W": 7, "C": 3}},
            (5, 24),
            lambda x: x[:, :21].unflatten(1, (7, 3)).permute(2, 0, 1),
        ),
        (
            "KN",
            "K(N 2n@1 4n@2)",
            {},
            (3, 13),
            lambda x: pitched(x, 8).unflatten(1, (2, 8))[..., [0, 2, 4, 6, 1, 3, 5, 7]].flatten(1),
        ),
        (
            "HW",
            "HW^1,0,2",
            {},
            (3, 8),
            lambda x: x[:, [0, 1, 2, 3, 5, 4, 7, 6]],
        ),
        (
            "CMW",
            "WMC",
            {"std": [[1, 2, 4], [8, 16, 32]], "along": "CM"},
            (2, 3, 5),
            lambda x: (x / 2 ** torch.arange(6).reshape(2, 3, 1)).permute(2, 1, 0),
        ),
        (
            "CW4c",
            "WC",
            {"axes": {"C": 7}},
            (2, 3, 4),
            lambda x: x.permute(1, 0, 2).flatten(1)[:, :7],
        ),
        (
            "NCHW",
            "NCHW4c",
            {"mean": [1, 2, 3], "std": [2, 4, 8], "cast": torch.float32},
            (2, 3, 5, 7),
            lambda x: blocked(
                (x - torch.tensor([[[1.0]], [[2]], [[3]]])) / torch.tensor([[[2]], [[4]], [[8]]])
            ),
        ),
    ],
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_gradient_is_the_opposite_plan(source, target, keywords, shape, reference, dtype):
    x = torch.nn.Parameter(sample(*shape, dtype=dtype))
    assert_same_with_gradient(lambda x: convert(x, source, target, **keywords), reference, x)
    compiled = torch.compile(convert, backend="aot_eager", fullgraph=True, dynamic=True)
    assert_same_with_gradient(lambda x: compiled(x, source, target, **keywords), reference, x)
    torch.compiler.reset()


def test_a_dynamic_number_of_groups_is_not_taken_for_one():
    x = sample(3, 64)
    compiled = torch.compile(convert, backend="aot_eager", fullgraph=True, dynamic=True)
    expected = x.reshape(3, 8, 8).transpose(1, 2).reshape(3, 64)
    assert torch.equal(compiled(x, "GN", "marlin:scales"), expected)
    torch.compiler.reset()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: convert(x, "NCHW", "NHW(C4c)", pad=1),
        lambda x: convert(x, "NCHW", "NC(W 2h@1 2h@2 H%16)"),
        lambda x: axismap.rearrange(x, PATCHES, p=2, q=1),
    ],
)
def test_every_kind_of_derivative(function):
    x = sample(2, 3, 4, 2, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(function, x, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, x)
    assert_same(torch.func.grad(lambda x: (function(x) ** 2).sum())(x), 2 * x)
    # The gradient of a sum has strides of 0.
    assert_same(torch.autograd.grad(function(x).sum(), x)[0], torch.ones_like(x))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("rearrange", ("b c h w -> b h w c",)),
        ("rearrange", ("b c h w -> b c h w",)),
        ("rearrange", (PATCHES, "p q", [2, 3])),
        ("rearrange", ("b ... -> (...) b",)),
        ("convert", ("NCHW", "NHWC")),
        ("convert", ("NCHW", "NCHW4c", "", [], 1.5)),
        ("convert", ("NCHW", "NC(HW%16)")),
        ("convert", ("NCHW", "NCH(W 2w@1 4w@2)")),
        ("convert", ("(GC)NHW", "GCNHW", "G", [2])),
        ("convert", ("NCHW", "NHWC", "", [], None, "f32", [1.0, 2.0, 3.0], [2.0])),
        ("convert", ("NCHW", "NHWC", "", [], None, "i8", None, None, [0.5], [3])),
    ],
)
def test_opcheck(name, arguments):
    plain = sample(2, 3, 4, 9, requires_grad=True)
    strided = sample(2, 4, 9, 3, dtype=torch.bfloat16).permute(0, 3, 1, 2)
    for x in (plain, strided):
        torch.library.opcheck(getattr(torch.ops.axismap, name).default, (x, *arguments))


def model(x):
    y = convert(x.sin(), "NCHW", "NHW(C4c)") * 2
    return axismap.rearrange(y, "b (h p) w c -> b h w (c p)", p=2)


def plain_model(x):
    y = F.pad(x.sin().permute(0, 2, 3, 1), (0, 1)) * 2
    return einops.rearrange(y, "b (h p) w c -> b h w (c p)", p=2)


def test_one_graph_serves_every_batch_and_image_size():
    counter = CompileCounterWithBackend("inductor")
    compiled = torch.compile(model, backend=counter, fullgraph=True, dynamic=True)
    for shape in [(5, 3, 8, 7), (9, 3, 12, 11)]:
        x = sample(*shape, requires_grad=True)
        results = [function(x) for function in (compiled, plain_model)]
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad((y * y).sum(), x) for y in results))
    assert counter.frame_count == 1


def test_the_first_call_may_be_a_compiled_one():
    program = """
import axismap, torch
turn = torch.compile(lambda x: axismap.rearrange(x, "a b -> b a"), backend="eager", fullgraph=True)
assert turn(torch.ones(2, 3)).shape == (3, 2)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_tracers_record_the_move():
    class Model(torch.nn.Module):
        def forward(self, x):
            return model(x)

    x, other = sample(2, 3, 4, 5), sample(2, 3, 4, 5) + 1
    exported = torch.export.export(Model(), (x,)).module()
    for traced in [exported, make_fx(model)(x)]:
        assert_same(traced(other), plain_model(other))
    assert model(x.to("meta")).shape == plain_model(x).shape


@pytest.fixture(scope="module")
def other_device():
    """A device whose tensors have no memory, and whose operators PyTorch runs itself."""
    torch._lazy.ts_backend.init()
    return "lazy"


def test_another_device(other_device):
    x = sample(2, 3, 4, 5).to(other_device).requires_grad_()
    result = model(x)
    assert result.device.type == other_device
    torch.testing.assert_close(result.cpu(), plain_model(x.cpu()))
    result.sum().backward()
    torch.testing.assert_close(x.grad.cpu(), 2 * x.detach().cpu().cos())


LAYOUTS = ["NCHW", "NHW-C", "NCHW4c", "N(HW)(C2h3w)", "-H1N(W4w)C", "NH(WC%8)", "NCH2w@1 3w@2 W"]
EXTENTS = {"N": 2, "C": 3, "H": 5, "W": 7}
TYPES = [torch.uint8, torch.int8, torch.int32, torch.int64, torch.bfloat16, torch.float32]


def through_steps(x, *arguments, **keywords):
    return torch.vmap(lambda x: convert(x, *arguments, **keywords))(x[None])[0]


def test_pytorchs_operators_make_the_same_moves():
    for source, target in itertools.product(LAYOUTS, repeat=2):
        x = sample(*axismap.Layout(source).shape(EXTENTS))
        for keywords in [{"pad": 9}, {"cast": "i8", "scale": [1, 2, 3], "zero_point": 5}]:
            expected = axismap.convert(x, source, target, axes=EXTENTS, **keywords)
            result = through_steps(x, source, target, axes=EXTENTS, **keywords)
            assert_same(result, torch.from_numpy(expected))


@pytest.mark.parametrize("along", ["CH", "HC", "wnc"])
def test_lists_along_several_axes_on_every_route(along):
    x = sample(*EXTENTS.values())
    letters = along.upper()
    scale = 2.0 ** (sample(*(EXTENTS[axis] for axis in letters)).round() % 5)
    spread = einops.repeat(scale, f"{' '.join(letters)} -> N C H W", **EXTENTS)
    compiled = torch.compile(convert, backend="aot_eager", fullgraph=True)
    routes = [convert, through_steps, lambda x, *a, **k: convert(x.requires_grad_(), *a, **k)]
    for numbers in (scale, scale.flatten().tolist(), scale.tolist()):
        for route in routes + [compiled] * isinstance(numbers, list):
            result = route(x.clone(), "NCHW", "NCHW4c", std=numbers, along=along)
            assert_same(result, blocked(x / spread))
            result = route(x.clone(), "NCHW", "NCHW4c", cast="i8", scale=numbers, along=along)
            assert_same(result, blocked((x / spread).round().clamp(-128, 127)).char())
    for route in routes:
        with pytest.raises(ValueError, match="std has the shape"):
            route(x.clone(), "NCHW", "NHWC", std=scale.transpose(0, 1), along=along)
    torch.compiler.reset()


@pytest.mark.parametrize(
    "lists", [{"std": [[1, 2, 3, 4], [5, 6]]}, {"mean": np.ones((2, 3)), "std": np.ones((3, 2))}]
)
def test_the_operator_refuses_lists_of_other_shapes(lists):
    with pytest.raises(ValueError, match=r"differ in length|need one shape"):
        convert(sample(2, 3, requires_grad=True), "AB", "BA", along="AB", **lists)


@pytest.mark.parametrize("cast", ["int4", "uint4"])
def test_four_bit_results_are_refused_on_every_route(cast):
    for x in (sample(3, 8), sample(3, 8, requires_grad=True), sample(3, 8).to("meta")):
        with pytest.raises(TypeError, match=r"use axismap\.convert"):
            convert(x, "AB", "AB", cast=cast)
    with pytest.raises(TypeError, match="view it as integers"):
        convert(torch.zeros(3, 8, dtype=torch.uint8).view(getattr(torch, cast)), "AB", "BA")


@pytest.mark.parametrize(("dtype", "cast"), list(itertools.product(TYPES, repeat=2)))
def test_pytorchs_operators_compute_the_same_values(dtype, cast):
    x = sample(30, 3)
    x[:3] = torch.tensor([[0.5, 1.5, -2.5], [np.nan, np.inf, -np.inf], [2**31, -(2**40), 2**63]])
    x = convert(x, "WC", "WC", cast=dtype)
    cases = [{}, {"mean": [1.5, -2, 3], "std": 0.3}]
    if not (dtype.is_floating_point and cast.is_floating_point):
        cases.append({"mean": 1, "scale": [0.1, 0.7, 3], "zero_point": [1, 2, 3]})
    for keywords in cases:
        arguments = (x, "WC", "CW4c")
        expected = convert(*arguments, cast=cast, **keywords)
        assert_same(through_steps(*arguments, cast=cast, **keywords), expected)


def test_views_lists_and_out():
    z = sample(3, 5, dtype=torch.complex64) * (1 + 2j)
    assert_same(axismap.rearrange(z.conj(), "a b -> b a"), z.conj().T)
    assert_same(convert(z.conj().imag, "AB", "BA"), -z.imag.T)
    assert_same(axismap.rearrange(list(z), "a b -> b a"), z.T)
    assert axismap.rearrange(z[:0], "a b -> b a").shape == (5, 0)
    x = torch.nn.Parameter(sample(3, 5, dtype=torch.bfloat16))
    out = torch.empty(5, 3, dtype=torch.bfloat16)
    with pytest.raises(ValueError, match="no gradient"):
        convert(x, "AB", "BA", out=out)
    with pytest.raises(ValueError, match="only x gets a gradient"):
        convert(x, "CB", "BC", std=torch.ones(3, requires_grad=True))
    with torch.no_grad():
        assert convert(x, "AB", "BA", out=out) is out
    assert_same(out, x.T)
    assert out._version > 0
    assert isinstance(axismap.convert(z, "AB", "BA"), np.ndarray)


def test_views_at_an_offset_and_tensors_without_memory():
    x = sample(4, 5, 7)[1:, 2:, 1::2]
    assert_same(axismap.rearrange(x, "a b c -> c a b"), x.permute(2, 0, 1))
    assert_same(convert(x[:1].expand(2, 3, 3), "ABC", "-CAB"), x[[0, 0]].permute(2, 0, 1).flip(0))
    freed = sample(3, 5)
    freed.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="no memory"):
        axismap.rearrange(freed, "a b -> b a")
    assert convert(torch.ones(3, 0), "AB", "BA").shape == (0, 3)


def test_the_manuals_page(pytestconfig, tmp_path, monkeypatch, capsys):
    root = pytestconfig.rootpath
    monkeypatch.syspath_prepend(root / "tests" / "project")
    manual = importlib.import_module("test_examples")
    manual.test_examples(root / "docs" / "pytorch.md", tmp_path, tmp_path, monkeypatch, capsys)


def test_out_on_every_route(other_device):
    x = sample(3, 5)
    compiled = torch.compile(convert, backend="aot_eager", fullgraph=True)
    for function, device in [(convert, "cpu"), (compiled, "cpu"), (convert, other_device)]:
        out = torch.zeros(5, 3, device=device)
        assert function(x.to(device), "AB", "BA", out=out) is out
        assert_same(out.cpu(), x.T)
    for device in ["cpu", other_device]:
        with pytest.raises(ValueError, match="out has the shape"):
            convert(x.to(device), "AB", "BA", out=torch.zeros(2, 5, 3, device=device))
        with pytest.raises(TypeError, match="out holds"):
            convert(x.to(device), "AB", "BA", out=torch.zeros(5, 3, device=device).half())
