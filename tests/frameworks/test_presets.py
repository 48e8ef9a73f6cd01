"""Presets against the real frameworks: equal outputs from converted weights, or equal bytes."""

import itertools

import axismap
import numpy as np
import packers
import pytest
import runners
from layers import LAYERS

ALL_BUT_GROUPED_DECONV = [name for name in LAYERS if name != "deconv_grouped"]
LAYERS_OF = {
    "torch": list(LAYERS),
    "onnx": [*LAYERS, "matmul"],
    "keras": ALL_BUT_GROUPED_DECONV,
    "tensorflow": ALL_BUT_GROUPED_DECONV,
    "tflite": ALL_BUT_GROUPED_DECONV,
    "flax": ALL_BUT_GROUPED_DECONV,
    "mlx": list(LAYERS),
    "caffe": list(LAYERS),
    "xnnpack": [name for name in LAYERS if name not in {"conv1d", "conv3d"}],
}
CASES = [(framework, name) for framework, names in LAYERS_OF.items() for name in names]
CHANNELS_FIRST = {"torch", "onnx", "caffe"}
COREML_LAYERS = [name for name in LAYERS if name != "flatten_dense"]


def preset_of(framework, name):
    return f"{framework}:{LAYERS[name].kind if name in LAYERS else name}"


@pytest.fixture
def presets(axismap_cli):
    """The words after each preset's name: its layout, then how it was checked."""
    rows = [line.split() for line in axismap_cli("presets").stdout.splitlines()]
    return {name: words for name, *words in rows}


@pytest.fixture
def convert(axismap_cli, tmp_path):
    def call(array, source, target, extents):
        np.save(tmp_path / "in.npy", array)
        axes = [word for axis in extents for word in ("--axis", f"{axis}={extents[axis]}")]
        axismap_cli("convert", "in.npy", "out.npy", "--from", source, "--to", target, *axes)
        return np.load(tmp_path / "out.npy")

    return call


@pytest.mark.parametrize(("framework", "name"), CASES)
def test_converted_weights_give_equal_outputs(framework, name, convert, presets):
    layer = LAYERS.get(name, LAYERS["dense"])
    random = np.random.default_rng(5)
    x = random.standard_normal(layer.input_shape, np.float32)
    weights = random.standard_normal(list(layer.extents.values()), np.float32)
    source, target = f"torch:{layer.kind}", preset_of(framework, name)
    if name == "flatten_dense":
        # The input axis of the dense layer is the feature map, in the order it is flattened in.
        source = presets[source][0].replace("I", "(CHW)")
        target = presets[target][0].replace(
            "I", "(CHW)" if framework in CHANNELS_FIRST else "(HWC)"
        )

    torch_weights = convert(weights, "".join(layer.extents), source, layer.extents)
    expected = runners.run_torch(name if name in LAYERS else "dense", x, torch_weights).numpy()
    np.testing.assert_allclose(expected, layer.compute(x, weights), atol=1e-4)

    if framework not in CHANNELS_FIRST:
        x, expected = np.moveaxis(x, 1, -1).copy(), np.moveaxis(expected, 1, -1)
    run = getattr(runners, f"run_{framework}")
    output = run(name, x, convert(torch_weights, source, target, layer.extents))
    np.testing.assert_allclose(np.asarray(output), expected, atol=1e-4, strict=True)


@pytest.mark.parametrize("name", COREML_LAYERS)
def test_weights_equal_the_constants_of_coremltools(name, convert):
    layer = LAYERS[name]
    weights = np.random.default_rng(5).standard_normal(list(layer.extents.values()), np.float32)
    ours = {
        framework: convert(
            weights, "".join(layer.extents), preset_of(framework, name), layer.extents
        )
        for framework in ("torch", "coreml")
    }
    theirs = packers.coreml_weights(name, layer.input_shape, ours["torch"])
    np.testing.assert_array_equal(ours["coreml"], theirs, strict=True)


@pytest.mark.parametrize("preset", packers.PACKERS)
def test_bytes_equal_the_frameworks_own(preset, convert):
    extents, pack = packers.PACKERS[preset]
    shape = list(extents.values())
    x = np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)
    ours = convert(x, "".join(extents), preset, {})
    np.testing.assert_array_equal(ours.ravel(), pack(x), strict=True)


@pytest.mark.parametrize(
    ("source", "target"), list(itertools.permutations(packers.WORD_PACKERS, 2))
)
def test_4_bit_weights_equal_vllms(source, target):
    codes = np.random.default_rng(5).integers(0, 16, (7 * 16, 5 * 64), np.int32)
    words, expected = (packers.WORD_PACKERS[name](codes) for name in (source, target))
    packed = axismap.convert(codes, "KN", source, cast="uint4")
    np.testing.assert_array_equal(packed.view("<i4"), words, strict=True)
    repacked = axismap.convert(words, source, target, dtype="uint4")
    np.testing.assert_array_equal(repacked.view("<i4"), expected, strict=True)


def test_pytorchs_pairs_of_4_bit_floats_go_as_bytes():
    import torch
    from torchao.prototype.mx_formats.kernels import pack_uint4

    codes = torch.from_numpy(np.random.default_rng(5).integers(0, 16, (6, 10), np.uint8))
    pairs = pack_uint4(codes)
    with pytest.raises(TypeError, match="view it as uint8"):
        axismap.convert(pairs.view(torch.float4_e2m1fn_x2), "NK", "KN")
    ours = axismap.convert(pairs, "NK", "KN", dtype="f4e2m1")
    np.testing.assert_array_equal(ours, pack_uint4(codes.T.contiguous()).numpy(), strict=True)


def test_the_notation_reads_ggufs_4_bit_blocks():
    """A block of Q4_0 is an f16 scale and 16 bytes, each with the elements i and i + 16."""
    import gguf

    kind = gguf.GGMLQuantizationType.Q4_0
    blocks = gguf.quantize(np.random.default_rng(5).standard_normal((7, 5 * 32), "f4"), kind)
    scales, codes = np.split(blocks.reshape(7, 5, 18), [2], axis=2)
    keywords = {"scale": scales.view("<f2")[..., 0], "zero_point": 8, "along": "NG"}
    ours = axismap.convert(
        codes, "NG(K 16k@1 2k@16)", "N(GK)", dtype="uint4", cast="f32", **keywords
    )
    np.testing.assert_array_equal(ours, gguf.dequantize(blocks, kind), strict=True)


@pytest.mark.parametrize(("batch", "channels"), [(1, 9), (3, 4), (3, 5)])
def test_the_older_name_is_refused_exactly_where_mnn_3_differs(batch, channels):
    x = np.arange(batch * channels * 14, dtype=np.float32).reshape(batch, channels, 2, 7)
    theirs = packers.mnn_host(x)
    if np.array_equal(axismap.convert(x, "NCHW", "NCHW4c").ravel(), theirs):
        assert np.array_equal(axismap.convert(x, "NCHW", "mnn:NC4HW4").ravel(), theirs)
    else:
        with pytest.raises(ValueError, match="two meanings"):
            axismap.convert(x, "NCHW", "mnn:NC4HW4")


def test_exactly_these_presets_are_marked_as_run(presets):
    marked = {name for name, words in presets.items() if {"run", "run;"} & set(words)}
    cases = [*CASES, *(("coreml", name) for name in COREML_LAYERS)]
    packed = {*packers.PACKERS, *packers.WORD_PACKERS, *packers.ZERO_POINT_PACKERS}
    # test_fragments.py compares these with CUTLASS.
    tiles = {f"wgmma:sw{mode}{side}" for mode in (32, 64, 128) for side in ("", ".b")}
    assert marked == {preset_of(*case) for case in cases} | packed | tiles
