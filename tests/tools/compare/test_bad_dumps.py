"""`detect` on dumps that are wrong, padded, quantised or misread."""

import json

import axismap
import ml_dtypes
import numpy as np
import pytest
from dumps import DATA, pack_with_pitches, random_recipe, random_shape
from packing import pack


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


GOLDEN = normal(2, 20, 21, 20)
BLOCKED = pack(GOLDEN, "NCHW", "NCH(W32w)8c")


@pytest.fixture
def detect(axismap_cli, tmp_path):
    """Runs the command on a raw dump."""

    def call(golden, dump, *options, layout="NCHW", status=0):
        np.save(tmp_path / "golden.npy", golden)
        (tmp_path / "dump.bin").write_bytes(dump)
        line = "detect", "golden.npy", "dump.bin", "--from", layout, *options
        return axismap_cli(*line, status=status).stdout

    return call


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("kind", [kind for kind in DATA if kind != "16 values"])
def test_random_layouts_with_bad_values_and_bytes_around(kind, seed):
    random = np.random.default_rng(seed)
    shape, recipe = random_shape(random), random_recipe(random, 4)
    golden = DATA[kind](random, shape)
    is_bad = random.random(shape) < [0, 0.0005, 0.01][seed % 3]
    before, after = random.choice([0, 0, 64, 13], 2)
    stored = recipe.apply(np.where(is_bad, golden + 77, golden))
    dump = random.bytes(before) + stored.tobytes() + random.bytes(after)

    found = axismap.detect(golden, dump, "NCHW", dtype=golden.dtype)
    best = found.layouts[0]
    assert (best.offset, best.mismatches, found.ok) == (before, is_bad.sum(), not is_bad.any())
    assert best.matched == pytest.approx(1 - is_bad.mean())
    # Its spelling must put every element where NumPy did.
    numbers = np.arange(1, golden.size + 1, dtype=np.int32).reshape(shape)
    spelled = pack_with_pitches(numbers, "NCHW", best.layout)
    assert np.array_equal(np.trim_zeros(spelled, "b"), np.trim_zeros(recipe.apply(numbers), "b"))
    for axis, at in zip("NCHW", np.nonzero(is_bad), strict=True):
        expected = dict(zip(*np.unique(at, return_counts=True), strict=True))
        assert found.difference.by_axis.get(axis, {}) == expected


@pytest.mark.parametrize(
    ("axes", "shape", "layout"),
    [
        ("OIHW", (20, 19, 3, 3), "OIHW8i8o"),
        ("OIHW", (20, 70, 3, 3), "OIHW32o32i"),
        ("OIHW", (20, 19, 3, 3), "OIHW2i8o2i"),
        ("HW", (70, 100), "HW32h32w"),
        ("NCHW", (1, 20, 7, 20), "NCH(W32w)8c"),
        ("NCHW", (1, 3, 7, 40), "NCH(W128w)"),
        ("NCHW", (1, 300, 3, 5), "NCHW256c"),
        ("NCHW", (1, 300, 3, 5), "NCHW96c"),
        ("NCHW", (1, 1, 30, 50), "NCHW4c"),
    ],
)
@pytest.mark.parametrize("before", [0, 7, 64])
def test_ordinary_layouts_get_their_usual_names(axes, shape, layout, before):
    golden = normal(*shape)
    dump = b"\1" * before + pack(golden, axes, layout).tobytes() + b"\2" * 5
    (fit,) = axismap.detect(golden, dump, axes, dtype="f32").layouts
    assert (fit.layout, fit.offset, fit.bytes_after, fit.matched) == (layout, before, 5, 1)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_pitches(dtype):
    golden = np.arange(1, 76, dtype=dtype).reshape(3, 5, 5)
    planes = np.pad(golden.reshape(3, 25), [(0, 0), (0, 3)]).ravel()
    assert axismap.detect(golden, planes, "CHW").layouts[0].layout == "C(HW%4)"
    (cut,) = axismap.detect(golden, planes[:-3], "CHW").layouts
    assert (cut.layout, cut.bytes_after, cut.matched) == ("C(HW%4)", -3 * golden.itemsize, 1)
    rows = np.pad(golden.transpose(1, 2, 0).reshape(5, 15), [(0, 0), (0, 49)])
    assert axismap.detect(golden, rows, "CHW").layouts[0].layout == "H(WC%64)"


def test_presets_with_pitches_or_steps_are_named():
    planes = normal(3, 5, 5)
    weights = normal(7, 24)
    interleaved = weights.reshape(7, 3, 8)[..., [0, 2, 4, 6, 1, 3, 5, 7]]
    for golden, axes, dump, layout, preset in [
        (planes, "CHW", pack_with_pitches(planes, "CHW", "C(HW%4)"), "C(HW%4)", "ncnn:mat"),
        (weights, "KN", interleaved.flatten(), "K(N 2n@1 4n@2)", "awq:qweight"),
    ]:
        dump[1] = 9
        best = axismap.detect(golden, dump, axes).layouts[0]
        assert (best.layout, best.presets, best.mismatches) == (layout, (preset,), 1)


@pytest.mark.parametrize(
    ("region", "within"),
    [
        (np.s_[:, 16:], {"C": (16, 19)}),
        (np.s_[1], {"N": (1, 1)}),
        (np.s_[:, :, 11:], {"H": (11, 20)}),
        (np.s_[:, 3::8], {"C": (3, 19)}),
        (np.s_[..., 0], {"W": (0, 0)}),
    ],
)
def test_whole_regions_may_be_wrong(region, within):
    wrong = GOLDEN.copy()
    wrong[region] = 0
    found = axismap.detect(GOLDEN, pack(wrong, "NCHW", "NCH(W32w)8c"), "NCHW")
    assert found.layouts[0].layout == "NCH(W32w)8c"
    assert found.layouts[0].mismatches == wrong[region].size
    whole = {axis: (0, extent - 1) for axis, extent in zip("NCHW", GOLDEN.shape, strict=True)}
    assert found.difference.within == whole | within


def test_the_report_of_one_bad_value(detect):
    wrong = GOLDEN.copy()
    wrong[1, 17, 3, 5] = 9
    dump = b"head" + pack(wrong, "NCHW", "NCH(W32w)8c").tobytes()
    lines = detect(GOLDEN, dump, "--dtype=f32", status=1).splitlines()
    assert lines[:2] == ["no layout fits in full; the closest first:", "NCH(W32w)8c  [2,3,21,32,8]"]
    assert "  with 4 bytes before it and 0 after" in lines
    assert "  99.99% of the elements match" in lines
    assert "in NCH(W32w)8c, 1 of 16800 elements differ" in lines
    assert any(line.startswith("worst   N=1 C=17 H=3 W=5: ") for line in lines)

    report = json.loads(detect(GOLDEN, dump, "--dtype=f32", "--json", status=1))
    best = report["layouts"][0]
    assert (best["layout"], best["offset"]) == ("NCH(W32w)8c", 4)
    assert best["matched"] == pytest.approx(16799 / 16800, abs=1e-12)
    assert report["difference"]["worst"]["at"] == {"N": 1, "C": 17, "H": 3, "W": 5}


def test_the_closest_come_first():
    golden = normal(3, 40, 40)
    golden[:, :36, :36] += golden[:, :36, :36].swapaxes(1, 2).copy()
    dump = golden.copy()
    dump[0, 1, 2] = 9
    found = axismap.detect(golden, dump, "CHW").layouts
    assert [fit.layout for fit in found] == ["CHW", "CWH"]
    assert found[1].matched == pytest.approx(np.mean(dump.swapaxes(1, 2) == golden))


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("shape", [(1, 2, 2, 3), (2, 13, 11, 17)])
def test_unrelated_data_gets_no_answer(kind, shape):
    random = np.random.default_rng(5)
    golden = DATA[kind](random, shape)
    golden.flat[:3] = 1, 2, 3
    for dump in DATA[kind](random, shape), DATA[kind](random, (2, 16, 11, 32)):
        found = axismap.detect(golden, dump, "NCHW")
        assert (found.layouts, found.difference, found.hint) == ((), None, None)


def test_a_failure_says_what_was_searched(detect):
    lines = detect(GOLDEN, normal(17000, seed=1).tobytes(), "--dtype=f32", status=1).splitlines()
    assert lines[0] == "no layout fits, and none comes close"
    assert "17000 elements of f32" in lines[1]
    assert "blocks of up to 256" in lines[1]
    assert json.loads(detect(GOLDEN, b"", "--dtype=f32", "--json", status=1))["layouts"] == []


@pytest.mark.parametrize("per_channel", [False, True])
def test_quantised_dumps(detect, per_channel):
    scale = np.linspace(0.04, 0.08, 20 if per_channel else 1, dtype=np.float32)
    zero_point = 120 + np.arange(scale.size)
    codes = np.rint(GOLDEN / scale[:, None, None]) + zero_point[:, None, None]
    options = ["--dtype=u8", "--json"]
    for name, values in ("--scale", scale), ("--zero-point", zero_point):
        options += [name, ",".join(map(str, values))]
    for steps in 0, 2:
        codes[1, 2, 3, 4] += steps
        dump = pack(codes.astype(np.uint8), "NCHW", "NCH(W32w)8c").tobytes()
        best = json.loads(detect(GOLDEN, dump, *options, status=steps // 2))["layouts"][0]
        assert (best["layout"], best["mismatches"]) == ("NCH(W32w)8c", steps // 2)


@pytest.mark.parametrize(
    "dtype", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
)
def test_narrower_floats(dtype):
    dump = BLOCKED.astype(dtype)
    strict = axismap.detect(GOLDEN, dump, "NCHW")
    assert not strict.ok
    assert strict.hint.startswith("NCH(W32w)8c fits with rounding to")
    assert axismap.detect(GOLDEN, dump, "NCHW", rounding=True).ok
    dump.view(f"u{dump.itemsize}")[0, 0, 0, 0, 0] += 2
    assert axismap.detect(GOLDEN, dump, "NCHW", rounding=True).layouts[0].mismatches == 1


@pytest.mark.parametrize(
    ("dump", "dtype", "words"),
    [
        (BLOCKED.byteswap(), "f32", "the other byte order"),
        (BLOCKED, "f16", "type is f32"),
        (BLOCKED, "i32", "type is f32"),
        (BLOCKED.astype(np.float16), "f32", "type is f16"),
        (BLOCKED.astype(ml_dtypes.bfloat16), "f16", "type is bf16"),
        (BLOCKED.astype(">f2"), "bf16", "type is f16, in the other byte order"),
        (BLOCKED + 1e-4 * normal(*BLOCKED.shape, seed=1), "f32", "an atol of 0.0004"),
        (np.rint(BLOCKED / 0.05 + 3).astype(np.int8), "i8", "a zero point near 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_hints(detect, dump, dtype, words):
    hint = detect(GOLDEN, dump.tobytes(), "--dtype", dtype, status=1).splitlines()[-1]
    assert hint.startswith("hint: NCH(W32w)8c fits ")
    assert words in hint


def test_what_detect_finds_diff_accepts(detect, axismap_cli):
    dump = b"odd" + BLOCKED.astype(">f2").tobytes() + b"tail"
    options = "--dtype=f16", "--swap-bytes", "--rounding"
    best = json.loads(detect(GOLDEN, dump, *options, "--json"))["layouts"][0]
    line = "diff", "golden.npy", "dump.bin", "--from=NCHW", "--to", best["layout"], *options
    assert "16800 of 16800 elements match" in axismap_cli(*line, "--offset", best["offset"]).stdout
    assert "too few" in axismap_cli.error(*line, "--offset", 64)
    found = axismap.diff(
        GOLDEN, dump, "NCHW", best["layout"], dtype=np.dtype(">f2"), offset=3, rounding=True
    )
    assert found.ok
