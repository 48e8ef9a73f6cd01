import re

import numpy as np
import pytest
from packing import extent_options, pack, random_layout, shape_option


def section(output, label):
    """The lines under a label, without the margin that it stands in."""
    lines = re.search(rf"^{label} .*\n(?: {{8}}.*\n)*", output, re.M)[0]
    return "\n".join(line[8:] for line in lines.splitlines())


def pictures(output):
    """The rows of the source's picture and of the target's, as lists of words."""
    _, source, target = re.split(r"^The .*:\n", output, flags=re.M)
    return [[line.split() for line in text.splitlines()] for text in (source, target)]


def test_a_transpose(axismap_cli):
    output = axismap_cli("explain", "NCHW", "NHWC", "--shape", "2,3,5,7").stdout
    assert section(output, "from") == "NCHW: f32 [2,3,5,7], byte strides [420,140,28,4], 840 bytes"
    assert section(output, "to") == "NHWC: f32 [2,5,7,3], byte strides [420,84,12,4], 840 bytes"
    assert section(output, "axes") == "N=2 C=3 H=5 W=7"
    assert section(output, "numpy") == "x = x.transpose([0,2,3,1])"


@pytest.mark.parametrize(
    ("source", "target", "kind"),
    [
        ("NCHW", "torch:contiguous", "identity"),
        ("NCHW", "N(CHW)", "reshape"),
        ("NCHW", "NHWC", "transpose"),
        ("NCHW", "NCHW2c", "repack"),
        ("-H-WIO", "OIHW", "repack"),
    ],
)
def test_the_kind(axismap_cli, source, target, kind):
    output = axismap_cli("explain", source, target, "--shape", "2,3,5,7").stdout
    assert section(output, "kind") == kind


def test_the_kernel_is_named_and_follows_the_options(axismap_cli):
    arguments = "explain", "HWC", "CHW", "--shape", "720,1280,3", "--dtype", "u8"
    moved = axismap_cli(*arguments).stdout
    cast = axismap_cli(*arguments, "--cast", "f16").stdout
    assert re.search(r"\b(portable|ssse3|avx2|avx512|neon)\b", section(moved, "plan"))
    assert section(cast, "plan") != section(moved, "plan")
    assert section(cast, "to").startswith("CHW: f16 [3,720,1280]")


def test_the_picture_marks_padding(axismap_cli):
    output = axismap_cli("explain", "NCHW", "NCHW2c", "--shape", "1,3,1,2").stdout
    assert "2 of its 8 elements are padding" in section(output, "to")
    assert pictures(output)[1] == [
        ["[0,0,0,0,:]", "0", "2"],
        ["[0,0,0,1,:]", "1", "3"],
        ["[0,1,0,0,:]", "4", "pad"],
        ["[0,1,0,1,:]", "5", "pad"],
    ]


def test_a_huge_tensor_gets_a_small_picture_with_its_padding(axismap_cli):
    output = axismap_cli("explain", "NCHW", "NCHW16c", "--shape", "64,1001,512,512").stdout
    for rows in pictures(output):
        assert len(rows) <= 12
        assert max(map(len, rows)) <= 13
    last = [str((63 * 1001 + channel + 1) * 512 * 512 - 1) for channel in range(992, 997)]
    assert pictures(output)[1][-1] == ["[63,62,511,511,:]", *last, "...", "pad", "pad", "pad"]


@pytest.mark.parametrize("seed", range(60))
def test_the_numpy_statements_and_the_picture_are_true(axismap_cli, seed):
    random = np.random.default_rng(seed)
    extents = dict(zip("ABC", random.permutation([2, 3, 5]).tolist(), strict=True))
    source, target = random_layout(random, "ABC"), random_layout(random, "ABC")
    x = np.arange(30).reshape(list(extents.values()))
    stored = pack(x, "ABC", source, pad=-7)
    options = *shape_option(stored.shape), *extent_options(extents), "--pad", "-1"
    output = axismap_cli("explain", source, target, *options).stdout

    names = {"np": np, "x": stored}
    exec(section(output, "numpy"), names)
    np.testing.assert_array_equal(names["x"], pack(x, "ABC", target, pad=-1), strict=True)

    offsets = np.argsort(stored, axis=None)[-x.size :].reshape(x.shape)
    for rows, layout in zip(pictures(output), (source, target), strict=True):
        expected = pack(offsets, "ABC", layout, pad=-1)
        for label, *cells in (row for row in rows if row != ["..."]):
            row = [str(cell) if cell >= 0 else "pad" for cell in eval(f"x{label}", {"x": expected})]
            assert cells == (row if len(row) <= 12 else [*row[:5], "...", *row[-3:]])


def test_empty_tensors_and_scalars(axismap_cli):
    empty = axismap_cli("explain", "NC", "CN4c", "--shape", "0,3").stdout
    assert section(empty, "to").startswith("CN4c: f32 [1,0,4]")
    assert pictures(axismap_cli("explain", "", "1", "--shape", "[]").stdout) == [
        [["[]", "0"]],
        [["[:]", "0"]],
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["NCHW", "NHWC"], "--shape"),
        (["NCHW", "NC4HW4", "--shape", "1,2,3,4"], "mnn:NC4HW4"),
        (["NCHW", "HWIO", "--shape", "1,2,3,4"], "axes"),
        (["NCHW", "NHWC", "--shape", "1,2,3"], "rank 3"),
        (["1HW(CM)", "HWCM", "--shape", "1,3,3,64"], "M=1"),
    ],
)
def test_errors(axismap_cli, arguments, words):
    assert words in axismap_cli.error("explain", *arguments)


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("gptq:qweight KN --shape=2,64 --dtype=i32", "KN: u8 [16,64]"),
        ("gptq:qweight KN --shape=2,512 --dtype=uint4", "KN: uint4 [16,64]"),
        ("KN gptq:qweight --shape=16,64 --dtype=u8", "K(N8k): uint4 [2,512]"),
        ("KN gptq:qweight --shape=16,64 --scale=0.5 --zero-point=8", "K(N8k): uint4 [2,512]"),
    ],
)
def test_a_4_bit_preset_implies_the_cast_that_convert_makes(axismap_cli, line, target):
    assert target in axismap_cli("explain", *line.split()).stdout.splitlines()[1]


def test_code_is_not_written_for_packed_words(axismap_cli):
    for pair in ["gptq:qweight", "KN"], ["KN", "gptq:qweight"]:
        line = ["explain", *pair, "--shape=?,?", "--lang=numpy"]
        assert "give --dtype uint4" in axismap_cli.error(*line, "--dtype=i32")
        assert axismap_cli(*line, "--dtype=uint4").stdout == axismap_cli(*line).stdout
