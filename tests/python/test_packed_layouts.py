"""Pitches, steps, swizzles, lists along several axes and 4-bit elements, in Python and in files."""

import itertools

import axismap
import ml_dtypes
import numpy as np
import pytest
from packing import extent_options, halves, pack, place, shape_option

QWEIGHTS = ["gptq:qweight", "awq:qweight", "marlin:qweight"]


@pytest.mark.parametrize("layout", ["C(HW%4)", "H(W-C%64)^2,3,3", "(C 2c@1 3c@2)H(W 2w@1 2w@2%3)"])
def test_tokens_agree_with_numpy(layout):
    extents = {"C": 7, "H": 3, "W": 5}
    x = np.arange(105, dtype=np.int16).reshape(7, 3, 5)
    stored = axismap.convert(x, "CHW", layout, pad=-1)
    np.testing.assert_array_equal(stored, pack(x, "CHW", layout, -1), strict=True)
    np.testing.assert_array_equal(axismap.convert(stored, layout, "CHW", axes=extents), x)
    assert (
        axismap.Indexer(layout, extents).offset(C=5, H=2, W=3) == place(layout, extents)[1][5, 2, 3]
    )


@pytest.mark.parametrize(("source", "target"), list(itertools.permutations(QWEIGHTS, 2)))
def test_repacking_weights(source, target):
    codes = np.random.default_rng(1).integers(0, 16, (1008, 576))
    x, expected = (
        halves(pack(codes, "KN", str(axismap.Layout(each)))) for each in (source, target)
    )
    result = axismap.convert(x.view("<i4"), source, target, dtype="uint4", threads=3)
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize(("cast", "top"), [("int8", 127), ("int4", 7)])
def test_scales_along_two_axes(cast, top):
    x = np.random.default_rng(2).normal(0, 9, (2, 2, 3, 2)).astype(np.float32)
    scale = np.arange(1, 7, dtype=np.float32).reshape(3, 2) / 3
    expected = np.clip(np.rint(x / scale), -top - 1, top).astype(np.int8).reshape(1, 2, 2, 6)
    layouts = "keras:depthwise", "tflite:depthwise"
    result = axismap.convert(x, *layouts, cast=cast, scale=scale, along="CM")
    np.testing.assert_array_equal(result, halves(expected) if top == 7 else expected, strict=True)
    with pytest.raises(ValueError, match=r"the shape \(3, 2\) of CM"):
        axismap.convert(x, *layouts, cast=cast, scale=scale.T, along="CM")


def test_an_odd_last_dimension_suggests_padding():
    with pytest.raises(ValueError, match="pad the last dimension"):
        axismap.convert(np.zeros((3, 2), np.uint8), "HW", "WH", dtype="uint4")


@pytest.mark.parametrize("dtype", [None, "int4"])
def test_an_array_of_a_byte_for_each_element_is_refused(dtype):
    with pytest.raises(TypeError, match="gives each element a byte"):
        axismap.convert(np.zeros((4, 6), ml_dtypes.int4), "HW", "WH", dtype=dtype)


def test_a_wrong_shape_says_what_it_counts():
    with pytest.raises(ValueError, match=r"\(4, 48\) in uint4 elements"):
        axismap.Plan("HW", "WH", (4, 6), "uint4")(np.zeros((4, 6), np.int32))


@pytest.mark.parametrize("name", ["y.npy", "y.safetensors", "y.arrow"])
def test_files_carry_4_bit_elements(axismap_cli, tmp_path, name):
    codes = np.random.default_rng(3).integers(0, 16, (6, 24))
    np.save(tmp_path / "x.npy", np.asfortranarray(halves(codes).view("<i4").astype(">i4")))
    axismap_cli("convert", "x.npy", name, "--dtype=uint4", "--from=KN", "--to=awq:qweight")
    back = "--dtype=uint4", "--from=awq:qweight", "--to=KN", "--cast=u8"
    axismap_cli("convert", name, "z.npy", *back)
    np.testing.assert_array_equal(np.load(tmp_path / "z.npy"), codes)


def test_a_raw_file_ends_in_a_zero_half(axismap_cli, tmp_path):
    (tmp_path / "x.bin").write_bytes(bytes.fromhex("21436587f9"))
    options = "--dtype=int4", *shape_option([3, 3]), "--from=HW", "--to=WH"
    axismap_cli("convert", "x.bin", "y.bin", *options)
    assert (tmp_path / "y.bin").read_bytes().hex() == "4127856309"
    assert "pad the last dimension" in axismap_cli.error("convert", "x.bin", "y.npy", *options)


def test_slabs_cut_a_list_along_two_axes(axismap_cli, tmp_path):
    x = np.random.default_rng(4).normal(0, 9, (5, 50_000, 3)).astype(np.float32)
    scale = np.arange(1, 16, dtype=np.float32).reshape(3, 5)
    np.save(tmp_path / "x.npy", x)
    options = "--cast=int4", "--along=NG", "--scale", ",".join(map(str, scale.ravel()))
    axismap_cli("convert", "x.npy", "y.npy", "--from=GKN", "--to=GN(K%64)", *options)
    codes = np.clip(np.rint(x / scale.T[:, None]), -8, 7).astype(np.int8)
    np.testing.assert_array_equal(
        np.load(tmp_path / "y.npy"), halves(pack(codes, "GKN", "GN(K%64)"))
    )


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("width", [100_003, 100_004])
@pytest.mark.parametrize(
    ("source", "target"), [("NCW", "NWC"), ("-NCW", "NW(C2n)"), ("N(CW%2)", "NC(W%16)^2,1,3")]
)
def test_large_raw_files_of_4_bit_elements(axismap_cli, tmp_path, source, target, width, threads):
    """Past one slab, with rows that end in whole bytes and rows that do not."""
    codes = np.random.default_rng(5).integers(0, 16, (15, 3, width), np.uint8)
    x, expected = (axismap.convert(codes, "NCW", layout).ravel() for layout in (source, target))
    halves(np.pad(x, (0, x.size % 2))).tofile(tmp_path / "x.bin")
    extents = {"N": 15, "C": 3, "W": width}
    options = *shape_option(axismap.Layout(source).shape(extents)), *extent_options(extents)
    options += f"--from={source}", f"--to={target}", f"--threads={threads}"
    axismap_cli("convert", "x.bin", "y.bin", "--dtype=uint4", *options)
    result = np.fromfile(tmp_path / "y.bin", np.uint8)
    np.testing.assert_array_equal(result, halves(np.pad(expected, (0, expected.size % 2))))


def test_diff_reads_the_second_file_as_packed(axismap_cli, tmp_path):
    codes = np.random.default_rng(6).integers(0, 16, (6, 24), np.int8)
    np.save(tmp_path / "codes.npy", codes)
    np.save(tmp_path / "words.npy", halves(pack(codes, "KN", "K(N 2n@1 4n@2)")).view("<i4"))
    options = "--dtype=uint4", "--from=KN", "--to=awq:qweight"
    result = axismap_cli("diff", "codes.npy", "words.npy", *options)
    assert (result.stdout, result.stderr) == ("144 of 144 elements match\n", "")
