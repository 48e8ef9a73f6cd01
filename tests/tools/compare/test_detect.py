import itertools

import numpy as np
import pytest
from packing import pack, place


def distinct(*shape):
    return np.random.default_rng(0).permutation(np.prod(shape)).reshape(shape).astype(np.float32)


@pytest.fixture
def detect(axismap_cli, tmp_path):
    """Returns the lines that it prints. A raw dump has no shape to go by."""

    def call(golden, dump, *options, layout="NCHW", raw=False, status=0):
        np.save(tmp_path / "golden.npy", golden)
        np.save(tmp_path / "dump.npy", dump)
        dump.tofile(tmp_path / "dump.bin")
        files = ["dump.bin", "--dtype", dump.dtype.name] if raw else ["dump.npy"]
        arguments = "detect", "golden.npy", *files, "--from", layout, *options
        if status == 2:
            return axismap_cli.error(*arguments)
        return axismap_cli(*arguments, status=status).stdout.splitlines()

    return call


def layouts(lines):
    return [line.split()[0] for line in lines[:-1] if not line.startswith(" ")]


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize(
    "layout",
    [
        *map("".join, itertools.permutations("NCHW")),
        *["NCHW8c", "NCHW2c", "NCHW64c", "NCHW7c", "CNHW4c", "NHCW16c", "NCH4cW", "3hNCHW"],
        *["NHW(C8c)", "NCH(W16w)", "NHW-C", "N-HWC", "N-CHW8c"],
    ],
)
def test_it_finds_the_one_layout(detect, layout, raw):
    golden = distinct(2, 67, 5, 7)
    lines = detect(golden, pack(golden, "NCHW", layout, pad=np.nan), raw=raw)
    assert layouts(lines) == [layout]
    assert lines[-1] == "one layout fits"


@pytest.mark.parametrize(("layout", "mirrored"), [("OI", "O -I"), ("HW", "H -W")])
def test_a_mirrored_matrix_is_not_taken_for_a_hyphenated_name(detect, layout, mirrored):
    golden = distinct(5, 7)
    lines = detect(golden, golden[:, ::-1].copy(), layout=layout)
    assert lines == [f"{mirrored}  [5,7]", "one layout fits"]


def test_spellings_of_one_order_count_once(detect):
    golden = distinct(1, 3, 5, 7)
    assert detect(golden, golden.transpose(0, 2, 3, 1).copy()) == [
        "NHWC  [1,5,7,3]  cudnn:NHWC, torch:channels_last",
        "  at these extents, the same as HNWC, HWNC, HWCN",
        "one layout fits",
    ]


def test_the_dumps_shape_picks_a_spelling_and_may_be_wrong(detect):
    golden = distinct(2, 8, 5, 7)
    dump = pack(golden, "NCHW", "NCHW8c")
    assert layouts(detect(golden, dump)) == ["NCHW8c"]
    assert layouts(detect(golden, dump.reshape(2, 5, 7, 2, 4))) == ["NHWC4c"]
    lines = detect(golden, dump.reshape(golden.shape))
    assert layouts(lines) == ["NHWC"]
    assert "NCHW8c" in lines[1]


def test_presets_are_tried_with_the_dumps_type(detect):
    golden = distinct(19, 20, 2, 2)
    dump = pack(golden, "OIHW", "(IHW)O16o16i").astype(np.float16)
    assert detect(golden, dump, layout="OIHW", raw=True) == [
        "(IHW)O16o16i  [8,2,16,16]  ascend:FRACTAL_Z, ascend:FRACTAL_Z_16",
        "one layout fits",
    ]
    dump = pack(golden, "OIHW", "-H-WIO")
    assert detect(golden, dump, layout="torch:conv")[0] == "-H-WIO  [2,2,20,19]  flax:deconv"


def test_a_golden_tensor_with_blocks_and_merges(detect):
    x = distinct(5, 2, 3, 7)
    lines = detect(
        pack(x, "CMHW", "(CM)1HW"), pack(x, "CMHW", "1HW(CM)"), "--axis=M=2", layout="(CM)1HW"
    )
    assert layouts(lines) == ["1HW(CM)"]
    x = distinct(20, 19, 3, 2)
    golden = pack(x, "OIHW", "OIHW4i16o4i")
    for layout in ["HWIO", "OIHW4i16o4i"]:
        dump = pack(x, "OIHW", layout, pad=-1)
        lines = detect(golden, dump, "--axis=O=20", "--axis=I=19", layout="OIhw4i16o4i")
        assert layouts(lines) == [layout]


def test_two_blocks_that_act_as_one_count_once(detect):
    dump = pack(distinct(2, 16, 5, 7), "NCHW", "NCHW8c")
    assert layouts(detect(dump.reshape(2, 2, 5, 7, 4, 2), dump, layout="NCHW4c2c")) == ["NCHW8c"]


def test_it_says_when_several_fit(detect):
    golden = distinct(2, 3, 5, 5)
    golden += golden.swapaxes(2, 3)
    lines = detect(golden, pack(golden, "NCHW", "NHWC"))
    assert layouts(lines) == ["NHWC", "NWHC"]
    assert lines[-1].startswith("several layouts fit (2,")


def test_tolerances(detect):
    golden = distinct(2, 3, 5, 7) + 1
    dump = pack(golden, "NCHW", "NHWC")
    lines = detect(golden, dump + 0.25, status=1)
    assert lines[0] == "no layout fits, and none comes close"
    assert lines[-1] == "hint: NHWC fits with an atol of 0.27"
    assert layouts(detect(golden, dump + 0.25, "--atol=0.25")) == ["NHWC"]
    assert layouts(detect(golden, dump * 1.001, "--rtol=0.002")) == ["NHWC"]
    assert "209 elements" in detect(golden, dump.ravel()[1:], status=1)[1]


@pytest.mark.parametrize("share_of_zeros", [0, 0.5, 0.999, 1])
@pytest.mark.parametrize("spoilt", ["golden", "dump"])
def test_one_wrong_element_rules_a_layout_out(detect, share_of_zeros, spoilt):
    golden = distinct(2, 16, 31, 37)
    golden[golden < share_of_zeros * golden.size] = 0
    dump = pack(golden, "NCHW", "NCHW8c")
    assert "NCHW8c" in layouts(detect(golden, dump))
    {"golden": golden, "dump": dump}[spoilt].flat[20011] = -1
    assert detect(golden, dump, status=1)[0].startswith("no layout fits")


def all_candidates(axes, size):
    for order, reversed_axis in itertools.product(itertools.permutations(axes), ["", *axes]):
        letters = ["-" * (axis == reversed_axis) + axis for axis in order]
        yield "".join(letters)
        for axis, block, at in itertools.product(axes, range(2, size + 1), range(len(axes) + 1)):
            yield "".join([*letters[:at], f"{block}{axis.lower()}", *letters[at:]])


@pytest.fixture(scope="module")
def placements():
    """Every candidate's stored size and offsets, for one small shape."""
    extents = {"A": 2, "B": 4, "C": 6}
    placed = {layout: place(layout, extents) for layout in all_candidates("ABC", 8)}
    return {layout: (np.prod(shape), offsets) for layout, (shape, offsets) in placed.items()}


@pytest.mark.parametrize("seed", range(40))
def test_it_lists_what_trying_everything_finds(detect, placements, seed):
    """The data is ambiguous on purpose: sparse, repeated along axes, and near the tolerance."""
    random = np.random.default_rng(seed)
    atol, rtol = random.choice([0, 0.5, 2]), random.choice([0, 0, 0.5, 1.5])
    pattern = [extent if random.random() < 0.6 else 1 for extent in (2, 4, 6)]
    values = random.integers(-4, 5, pattern) / 2 * (random.random(pattern) < random.random())
    golden = np.broadcast_to(values, (2, 4, 6)).copy()
    truth = random.choice([layout for layout, (size, _) in placements.items() if size <= 64])
    dump = pack(golden + atol * random.integers(-1, 2, golden.shape), "ABC", truth).ravel()

    expected = {
        offsets.tobytes()
        for size, offsets in placements.values()
        if size == dump.size and np.isclose(dump[offsets], golden, rtol, atol).all()
    }
    found = layouts(detect(golden, dump, "--atol", atol, "--rtol", rtol, layout="ABC"))
    placed = [place(layout, {"A": 2, "B": 4, "C": 6})[1].tobytes() for layout in found]
    assert sorted(placed) == sorted(expected)


def test_ranks_from_0_to_6(detect):
    assert detect(np.float32(3), np.array([3]), layout="") == ['""  []', "one layout fits"]
    golden = distinct(2, 3, 4, 5, 2, 3)
    dump = pack(golden, "ABCDEF", "FCB-DAE2c")
    assert layouts(detect(golden, dump, layout="ABCDEF")) == ["FCB-DAE2c"]
    assert "rank 6 at most" in detect(golden[None], dump, layout="ABCDEFG", status=2)
    assert "empty" in detect(golden[:0], dump, layout="ABCDEF", status=2)


@pytest.mark.parametrize("dump", ["dump.bin", "dump.npy"])
def test_a_raw_golden_tensor(axismap_cli, tmp_path, dump):
    golden = np.arange(2 * 11 * 3 * 5, dtype="<f4").reshape(2, 11, 3, 5)
    golden.tofile(tmp_path / "golden.bin")
    pack(golden, "NCHW", "NCHW8c").astype("<f4").tofile(tmp_path / "dump.bin")
    np.save(tmp_path / "dump.npy", pack(golden, "NCHW", "NCHW8c").astype(np.int16))
    line = "detect", "golden.bin", dump, "--from=NCHW", "--dtype=f32"
    assert axismap_cli(*line, "--shape=2,11,3,5").stdout.startswith("NCHW8c  [2,2,3,5,8]")
    assert "--shape" in axismap_cli.error(*line)
