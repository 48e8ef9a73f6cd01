"""PyTorch's weights, converted by preset, give PyTorch's outputs in every other framework."""

import numpy as np
import pytest
import runners
import torch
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
}
CASES = [(framework, name) for framework, names in LAYERS_OF.items() for name in names]
CHANNELS_FIRST = {"torch", "onnx"}
MEMORY_FORMATS = {
    "torch:contiguous": torch.contiguous_format,
    "torch:channels_last": torch.channels_last,
}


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


@pytest.mark.parametrize("preset", MEMORY_FORMATS)
def test_memory_formats_equal_pytorch(preset, convert):
    x = torch.arange(2 * 3 * 5 * 7).reshape(2, 3, 5, 7)
    stored = x.contiguous(memory_format=MEMORY_FORMATS[preset]).as_strided([x.numel()], [1])
    np.testing.assert_array_equal(convert(x.numpy(), "NCHW", preset, {}).ravel(), stored)


def test_exactly_these_presets_are_marked_as_run(presets):
    marked = {name for name, words in presets.items() if words[1].startswith("run")}
    assert marked == {preset_of(*case) for case in CASES} | set(MEMORY_FORMATS)
