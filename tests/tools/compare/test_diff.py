import ml_dtypes
import numpy as np
import pytest
from packing import extent_options, pack, random_layout

GOLDEN = np.arange(2 * 20 * 5 * 7, dtype=np.float32).reshape(2, 20, 5, 7)


@pytest.fixture
def diff(axismap_cli, tmp_path):
    """Compares two arrays, and returns the report's lines, or the error."""

    def call(a, b, *options, status=0):
        np.save(tmp_path / "a.npy", a)
        np.save(tmp_path / "b.npy", b)
        if status == 2:
            return axismap_cli.error("diff", "a.npy", "b.npy", *options)
        return axismap_cli("diff", "a.npy", "b.npy", *options, status=status).stdout.splitlines()

    return call


def test_mismatches_go_by_named_coordinate(diff):
    other = GOLDEN.copy()
    other[0, 17, 3, 5] += 0.5
    other[1, 16, 0, 5] -= 2
    assert diff(GOLDEN, other.transpose(0, 2, 3, 1), "--from=NCHW", "--to=NHWC", status=1) == [
        "2 of 1400 elements differ",
        "worst   N=1 C=16 H=0 W=5: 1265 against 1263, off by 2",
        "within  N=0..1 C=16..17 H=0..3 W=5",
        "first   N=0 C=17 H=3 W=5: 621 against 621.5, off by 0.5",
        "        N=1 C=16 H=0 W=5: 1265 against 1263, off by 2",
        "largest error 2, cosine similarity 1, SNR 83.3 dB",
    ]


def test_many_mismatches_are_counted_and_few_are_listed(diff):
    lines = diff(GOLDEN, 2 * GOLDEN, "--from", "NCHW", status=1)
    assert lines[0] == "1399 of 1400 elements differ"
    assert lines[1].startswith("worst   N=1 C=19 H=4 W=6:")
    assert len(lines) == 14


@pytest.mark.parametrize("seed", range(30))
def test_any_two_layouts(diff, seed):
    random = np.random.default_rng(seed)
    extents = {"A": 3, "B": 5, "C": 7}
    first, second = random_layout(random, "ABC"), random_layout(random, "ABC")
    x = np.arange(105, dtype=np.int16).reshape(3, 5, 7)
    options = "--from", first, "--to", second, *extent_options(extents)
    a = pack(x, "ABC", first, pad=-1)
    assert diff(a, pack(x, "ABC", second, pad=-2), *options) == ["105 of 105 elements match"]

    at = tuple(random.integers(x.shape))
    x[at] = -3
    count, worst, _ = diff(a, pack(x, "ABC", second, pad=-2), *options, status=1)
    assert count == "1 of 105 elements differ"
    assert sorted(worst.split(":")[0].split()) == [*map("{}={}".format, "ABC", at), "worst"]


@pytest.mark.parametrize("layout", ["NCHW8c", "N(CHW)", "(NH)W(C16c)"])
def test_one_file_settles_the_other_files_extents(diff, layout):
    stored = pack(GOLDEN, "NCHW", layout, pad=np.nan)
    assert diff(GOLDEN, stored, "--from", "NCHW", "--to", layout) == ["1400 of 1400 elements match"]
    assert diff(stored, GOLDEN, "--from", layout, "--to", "NCHW") == ["1400 of 1400 elements match"]


@pytest.mark.parametrize("shape", [[], ["--shape", "2,2,5,7,16"]])
def test_a_raw_file_of_another_type(axismap_cli, tmp_path, shape):
    np.save(tmp_path / "a.npy", GOLDEN)
    pack(GOLDEN, "NCHW", "NCHW16c").astype("<f2").tofile(tmp_path / "b.bin")
    command = "diff", "a.npy", "b.bin", "--from", "NCHW", "--dtype", "f16"
    assert "1400 of 1400" in axismap_cli(*command, "--to", "ascend:NC1HWC0", *shape).stdout
    assert "4480 bytes" in axismap_cli.error(*command, "--to", "NCHW8c")


def test_without_layouts_dimensions_go_by_position(diff):
    other = GOLDEN.copy()
    other[1, 2, 3, 4] = 0
    assert diff(GOLDEN, other, status=1)[1] == "worst   [1,2,3,4]: 795 against 0, off by 795"
    assert diff(GOLDEN, np.asfortranarray(GOLDEN).astype(">f8")) == ["1400 of 1400 elements match"]
    assert diff(np.float32(1), np.int8(1)) == ["1 of 1 elements match"]
    assert diff(np.zeros((0, 3)), np.zeros((3, 0)), "--from=HW", "--to=WH") == [
        "0 of 0 elements match"
    ]


@pytest.mark.parametrize(
    ("a", "b", "options", "match"),
    [
        (1.0, 1.5, ["--atol", "0.5"], True),
        (1.0, 1.5, ["--atol", "0.49"], False),
        (4.0, 5.5, ["--rtol", "1/4", "--atol", "1/2"], True),
        (4.0, 5.5, ["--rtol", "1/4", "--atol", "1/3"], False),
        (-2.0, -1.0, ["--rtol", "0.5"], True),
        (-1.0, -2.0, ["--rtol", "0.5"], False),
        (4.0, 5.5, ["--rtol", "0.25", "--atol", "0.5"], True),
        (0.0, -0.0, [], True),
        (np.nan, -np.float32(np.nan), [], True),
        (np.nan, 1.0, ["--atol", "1e300"], False),
        (1.0, np.nan, ["--atol", "1e300"], False),
        (np.inf, np.float16(np.inf), [], True),
        (np.inf, -np.inf, ["--rtol", "1"], False),
        (np.inf, 1.0, ["--rtol", "1"], False),
        (np.int64(2**62 + 1), np.int64(2**62), [], False),
        (np.int64(2**62), np.uint64(2**62 - 1), ["--atol", "1"], True),
        (np.int64(2**53 + 1), 2.0**53, [], False),
        (np.uint8(255), np.int8(-1), ["--atol", "1"], False),
        (True, 1.0, [], True),
        (1 + 1j, 4 + 5j, ["--atol", "5"], True),
        (1 + 1j, 4 + 5j, ["--atol", "4.9"], False),
    ],
)
def test_when_two_values_match(diff, a, b, options, match):
    verdict = diff(np.array([a]), np.array([b]), *options, status=0 if match else 1)[0]
    assert verdict == f"1 of 1 elements {'match' if match else 'differ'}"


@pytest.mark.parametrize(
    ("a", "b", "text"),
    [
        (np.uint64(2**64 - 1), np.int64(-(2**63)), f"{2**64 - 1} against {-(2**63)},"),
        (np.float32(0.1), np.nextafter(np.float32(0.1), 1), "0.1 against 0.10000001,"),
        (np.complex64(1 - 2j), 0.1 + 0.2, "1-2j against 0.30000000000000004,"),
    ],
)
def test_values_are_printed_exactly(diff, a, b, text):
    assert text in diff(np.array([a]), np.array([b]), status=1)[1]


@pytest.mark.parametrize("dtype", ["int16", "float16", "bfloat16", "float32", "float64"])
def test_the_count_equals_numpys(axismap_cli, tmp_path, dtype):
    random = np.random.default_rng(1)
    a = random.normal(0, 50, 5000)
    b = (a + random.normal(0, 1, a.shape)).astype(getattr(ml_dtypes, dtype, dtype))
    np.save(tmp_path / "a.npy", a)
    b.tofile(tmp_path / "b.bin")
    options = "--dtype", dtype, "--atol", 2, "--rtol", 0.01
    report = axismap_cli("diff", "a.npy", "b.bin", *options, status=1).stdout
    assert int(report.split()[0]) == np.sum(~np.isclose(b.astype(float), a, rtol=0.01, atol=2))


def test_a_nan_is_the_worst(diff):
    assert "[1]: 0 against nan" in diff(np.zeros(3), np.array([9, np.nan, 99]), status=1)[1]


@pytest.mark.parametrize(
    ("layout", "options", "words"),
    [
        ("NHWC", [], "give their layouts with --from and --to"),
        ("NHWC", ["--from=NCHW"], "axis C is 20 long in a.npy and 5 in b.npy"),
        ("NHWC", ["--to=NHWC"], "--from"),
        ("NHWC", ["--from=NCHW", "--to=HWIO"], "axes"),
        ("NHWC", ["--from=NCHW", "--to=HWC"], "b.npy"),
        ("NCHW", ["--from=NCH", "--to=NCHW"], "a.npy"),
        ("NCHW", ["--atol=-1"], "--atol"),
    ],
)
def test_errors(diff, layout, options, words):
    assert words in diff(GOLDEN, pack(GOLDEN, "NCHW", layout), *options, status=2)


@pytest.mark.parametrize(
    ("a", "b", "options"),
    [
        ("NCHW.bin", "NHWC.bin", "--shape 2,20,5,7"),
        ("NCHW.bin", "NCHW8c.bin", "--shape 2,20,5,7"),
        ("NCHW8c.bin", "NHWC.bin", "--shape 2,3,5,7,8 --axis C=20"),
        ("NCHW.dump", "N(CHW).dump", "--shape 2,20,5,7"),
        ("NCHW8c.bin", "NHWC.npy", "--shape 2,3,5,7,8"),
        ("NCHW8c.bin", "NHWC.npy", ""),
        ("NCHW.bin", "NCHW.npy", ""),
        ("(NCHW).bin", "NHWC.npy", ""),
    ],
)
def test_a_raw_first_file(axismap_cli, tmp_path, a, b, options):
    """An npy file has a type of its own, which --dtype does not touch."""
    other = GOLDEN.copy()
    other[1, 17, 3, 5] = -1
    source, target = (name.split(".")[0] for name in (a, b))
    pack(GOLDEN, "NCHW", source).astype("<f4").tofile(tmp_path / a)
    if b.endswith("npy"):
        np.save(tmp_path / b, pack(other, "NCHW", target).astype(np.int16))
    else:
        pack(other, "NCHW", target).astype("<f4").tofile(tmp_path / b)
    layouts = ["--from", source, *(["--to", target] if target != source else [])]
    result = axismap_cli("diff", a, b, "--dtype=f32", *layouts, *options.split(), status=1)
    assert result.stdout.splitlines()[:2] == [
        "1 of 1400 elements differ",
        "worst   N=1 C=17 H=3 W=5: 1321 against -1, off by 1322",
    ]


@pytest.mark.parametrize(
    ("b", "shape", "place"),
    [("b.bin", [], "[24]"), ("b.bin", ["--shape=2,3,5"], "[1,1,4]"), ("b.npy", [], "[1,1,4]")],
)
def test_raw_files_without_layouts(axismap_cli, tmp_path, b, shape, place):
    x = np.zeros((2, 3, 5), np.uint8)
    x.tofile(tmp_path / "a.bin")
    x[1, 1, 4] = 9
    x.tofile(tmp_path / "b.bin")
    np.save(tmp_path / "b.npy", x)
    result = axismap_cli("diff", "a.bin", b, "--dtype=u8", *shape, status=1)
    assert f"worst   {place}: 0 against 9" in result.stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a.bin a.bin", "a.bin: a raw file does not describe itself"),
        ("a.bin a.bin --dtype=u8 --from=HW", "give the stored shape with --shape"),
        ("a.bin a.bin --dtype=u8 --shape=7", "a.bin: the file has 6 bytes, but u8 [7] takes 7"),
        ("a.bin a.bin --dtype=u8 --shape=2,3 --from=HW --to=HW2w", "check the layouts"),
        ("a.bin b.npy --dtype=u8 --to=HW", "--from"),
        ("b.npy b.npy --dtype=u8", "it holds i16, not u8"),
        ("b.npy b.npy --shape=3,2", "its shape is [2,3], not [3,2]"),
    ],
)
def test_errors_about_raw_files(axismap_cli, tmp_path, line, words):
    (tmp_path / "a.bin").write_bytes(bytes(6))
    np.save(tmp_path / "b.npy", np.zeros((2, 3), np.int16))
    assert words in axismap_cli.error("diff", *line.split())


def test_scales_may_follow_several_axes_and_be_zero(axismap_cli, tmp_path):
    steps = np.random.default_rng(0).integers(-100, 100, (2, 3, 5), dtype=np.int8)
    scales = np.array([[1, 2], [0, 4], [5, 0.5]], np.float32)  # by C, then N
    np.save(tmp_path / "a.npy", steps * scales.T[:, :, None])
    np.save(tmp_path / "b.npy", steps.transpose(2, 0, 1).copy())
    files = "a.npy", "b.npy", "--scale", ",".join(map(str, scales.flat))
    axismap_cli("diff", *files, "--from", "NCW", "--to", "WNC", "--along", "CN")
    axismap_cli("diff", *files, "--from", "NCW", "--to", "WNC", "--along", "NC", status=1)
    assert axismap_cli("detect", *files, "--from", "NCW", "--along", "CN").stdout.startswith("WNC")
