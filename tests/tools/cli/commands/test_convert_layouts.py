"""`convert` between layouts, whole and in slabs."""

import numpy as np
import pytest
from handmade import assert_same, convert, counting
from packing import extent_options, pack, random_layout


@pytest.mark.parametrize(
    ("source", "shape", "first", "axes", "target", "stored", "values"),
    [
        ("HWCM", (1, 2, 2, 2), 0, "", "(CM)1HW", (4, 1, 1, 2), "0 4 1 5 2 6 3 7"),
        ("O(CHW)", (1, 6), 0, "C=2 H=1", "O(HWC)", (1, 6), "0 3 1 4 2 5"),
        ("(GI)OHW", (4, 3, 1, 1), 0, "G=2", "(GO)IHW", (6, 2, 1, 1), "0 3 1 4 2 5 6 9 7 10 8 11"),
        ("NCHW", (1, 3, 1, 2), 1, "", "NCHW2c", (1, 2, 1, 2, 2), "1 3 2 4 5 0 6 0"),
        ("NCHW", (1, 3, 1, 2), 1, "", "NHW(C4c)", (1, 1, 2, 4), "1 3 5 0 2 4 6 0"),
        ("HW-C", (1, 2, 3), 0, "", "CHW", (3, 1, 2), "2 5 1 4 0 3"),
        ("NHWC", (1, 2, 2, 3), 1, "", "NHW(2h2wC)", (1, 1, 1, 12), "1 2 3 4 5 6 7 8 9 10 11 12"),
        ("NHWC", (1, 2, 2, 3), 1, "", "N(C2h2w)HW", (1, 12, 1, 1), "1 4 7 10 2 5 8 11 3 6 9 12"),
        ("NHWC", (1, 2, 4, 1), 0, "", "NHW(2h2wC)", (1, 1, 2, 4), "0 1 4 5 2 3 6 7"),
    ],
)
def test_known_mistakes(axismap_cli, source, shape, first, axes, target, stored, values):
    options = [word for axis in axes.split() for word in ("--axis", axis)]
    result = convert(
        axismap_cli, counting(*shape) + first, "--from", source, "--to", target, *options
    )
    assert_same(result, np.array(values.split(), np.int64).reshape(stored))


def test_a_blocked_source_is_unpadded_unless_its_extent_is_given(axismap_cli):
    x = counting(1, 20, 25, 25)
    blocked = convert(axismap_cli, x, "--from", "NCHW", "--to", "nChw8c")
    assert blocked.shape == (1, 3, 25, 25, 8)
    back = ["--from", "nChw8c", "--to", "nchw"]
    assert convert(axismap_cli, blocked, *back).shape == (1, 24, 25, 25)
    assert_same(convert(axismap_cli, blocked, *back, "--axis", "C=20"), x)


def test_random_pairs(axismap_cli):
    random = np.random.default_rng(1)
    extents = {"N": 2, "C": 7, "H": 3, "W": 5}
    x = counting(*extents.values(), dtype=np.int16)
    for _ in range(60):
        source, target = random_layout(random, "NCHW"), random_layout(random, "NCHW")
        options = ["--from", source, "--to", target, "--pad", -7, *extent_options(extents)]
        result = convert(axismap_cli, pack(x, "NCHW", source, pad=-1), *options)
        assert_same(result, pack(x, "NCHW", target, pad=-7))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("NCW", "NWC"),
        ("NCW", "(NW)C"),
        ("(NC)W", "NW(C4c)"),
        ("NCW", "NCW8n"),
        ("NC3nW", "NWC8n"),
        ("(N4n)CW", "NCW"),
        ("NCW", "-NWC"),
        ("-NCW", "NW-C4n"),
        ("-NCW3n", "-NWC2n"),
        ("NCW5n", "-NWC2n"),
        ("NCW3n", "-NWC"),
        ("NCW3n", "-NCW4n"),
        ("(-NC)W8n", "NCW8n"),
        ("1NCW", "N1WC"),
        ("NCW", "(1N)W1C"),
        ("NCW", "CWN"),
        ("NCW4c", "NCW4c"),
    ],
)
def test_a_tensor_of_several_slabs(axismap_cli, source, target):
    extents = {"N": 65, "C": 3, "W": 3001}
    x = counting(*extents.values())
    options = ["--from", source, "--to", target, "--pad", -7, *extent_options(extents)]
    result = convert(axismap_cli, pack(x, "NCW", source, pad=-1), *options)
    assert_same(result, pack(x, "NCW", target, pad=-7))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("along", "NC")
@pytest.mark.parametrize(
    ("source", "target"), [("NCW3c", "N-CW"), ("N-CW3c", "(NC)W2c"), ("NCW", "CW2nN")]
)
def test_slabs_of_a_batch_of_one(axismap_cli, source, target, along, order):
    x = counting(1, 65, 20011, dtype=np.float32)
    mean = np.arange(1, 66 if along == "C" else 2, dtype=np.float32) / 4
    options = ["--from", source, "--to", target, "--axis", "C=65", "--along", along]
    stored = np.asarray(pack(x, "NCW", source, pad=-1), order=order)
    result = convert(axismap_cli, stored, *options, "--mean", ",".join(map(str, mean)))
    assert_same(result, pack(x - mean[:, None], "NCW", target))


@pytest.mark.parametrize("threads", [0, 3])
def test_threads(axismap_cli, threads):
    x = counting(5, 61, 67, 71, dtype=np.float32)
    result = convert(axismap_cli, x, "--from", "NCHW", "--to", "NHWC", "--threads", threads)
    assert_same(result, x.transpose(0, 2, 3, 1))


@pytest.mark.parametrize("shape", [(0, 3, 5), (2, 0, 5), (2**40, 3, 0)])
def test_an_empty_tensor(axismap_cli, shape):
    x = np.zeros(shape, np.float32)
    assert_same(convert(axismap_cli, x, "--from", "NCW", "--to", "NWC"), x.transpose(0, 2, 1))


def test_rank_zero_and_sixteen(axismap_cli):
    assert_same(convert(axismap_cli, np.array(7), "--from", "", "--to", "11"), np.array([[7]]))
    letters = "ABCDEFGHIJKLMNOP"
    x = counting(*[2, 1] * 8)
    assert_same(convert(axismap_cli, x, "--from", letters, "--to", letters[::-1]), x.T)


def test_presets(axismap_cli):
    x = counting(6, 1, 5, 7)
    options = ["--from", "torch:depthwise", "--to", "keras:depthwise", "--axis", "M=2"]
    assert_same(convert(axismap_cli, x, *options), x.reshape(3, 2, 5, 7).transpose(2, 3, 0, 1))


def test_a_preset_counts_bytes_of_the_type_on_its_side(axismap_cli):
    x = counting(1, 3, 2, 5, dtype=np.float32)
    options = ["--from", "NCHW", "--to", "ascend:NC1HWC0", "--cast", "f16"]
    assert_same(convert(axismap_cli, x, *options), pack(x.astype(np.float16), "NCHW", "NCHW16c"))


def test_a_layout_may_start_with_a_minus(axismap_cli):
    x = counting(2, 3, 5, 7)
    result = convert(axismap_cli, x, "--from", "IOHW", "--to", "-H-WIO")
    assert_same(result, x.transpose(2, 3, 0, 1)[::-1, ::-1])


def test_a_change_of_container_leaves_the_padding(axismap_cli):
    stored = pack(counting(3, 5), "CW", "CW2c", pad=9)
    assert_same(convert(axismap_cli, stored, "--from", "CW2c", "--axis", "C=3"), stored)


@pytest.mark.parametrize(
    ("dtype", "pad"),
    [
        (np.uint64, str(2**64 - 1)),
        (np.int64, str(-(2**63) + 1)),
        (np.float32, "nan"),
        (np.float16, "-inf"),
        (np.float64, "-0"),
        (np.complex64, "1.5"),
        (np.bool_, "true"),
    ],
)
def test_pad_values(axismap_cli, dtype, pad):
    result = convert(axismap_cli, np.zeros(1, dtype), "--from", "C", "--to", "(C2c)", "--pad", pad)
    assert_same(result, np.array([0, dtype(pad)], dtype))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--to NHWC", ["in.npy", "[1,3,3,64]", "--from"]),
        ("--from 1HW(CM) --to HWCM", ["in.npy", "merges C and M", "as in --axis M=1"]),
        ("--from HWC --to CHW", ["in.npy", "rank 3", "rank 4"]),
        ("--from NHWC --to NCHX", ["in.npy", "same axes"]),
        ("--from NHWC --to NC(HW", ["--to", "NC(HW"]),
        ("--from NHWC --to torch:nothing", ["--to", "torch:nothing"]),
        ("--from NHWC --to NCHW --axis C=20", ["C=20"]),
        ("--from NHWC --to NCHW7c --pad 300", ["--pad", "u8 cannot hold 300"]),
        ("--from NHWC --to NCHW7c --pad x", ["--pad", "one number"]),
        ("--cast f32 --mean 1,2,3", ["--from"]),
        ("--from NHWC --cast f32 --mean 1,2,3", ["mean", "64"]),
        ("--from NHWD --cast f32 --mean 1,2,3", ["runs along C", "--along"]),
        ("--dtype f32", ["holds u8", "--cast"]),
        ("--shape 9,64", ["[1,3,3,64]", "--shape"]),
    ],
)
def test_errors(axismap_cli, tmp_path, options, words):
    np.save(tmp_path / "in.npy", np.zeros((1, 3, 3, 64), np.uint8))
    message = axismap_cli.error("convert", "in.npy", "out.npy", *options.split())
    assert [word for word in words if word not in message] == [], message
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]
