"""The figures of `diff`, as JSON and in Python, and whole safetensors files."""

import json

import axismap
import numpy as np
import pyarrow as pa
import pytest
from packing import pack
from safetensors.numpy import save_file

RANDOM = np.random.default_rng(0)
A = RANDOM.normal(size=(2, 19, 5, 7)).astype(np.float32)
B = (A + RANDOM.normal(0, 0.01, A.shape)).astype(np.float32)


def test_the_figures_equal_numpys(axismap_cli, tmp_path):
    stored = pack(B, "NCHW", "NCHW8c", pad=np.nan)
    np.save(tmp_path / "a.npy", A)
    np.save(tmp_path / "b.npy", stored)
    line = "diff", "a.npy", "b.npy", "--from=NCHW", "--to=NCHW8c", "--atol=0.02", "--json"
    report = json.loads(axismap_cli(*line, status=1).stdout)
    found = axismap.diff(np.asfortranarray(A), stored, "NCHW", "NCHW8c", atol=0.02)

    a, b = A.astype(float), B.astype(float)
    error = abs(a - b)
    expected = {
        "elements": a.size,
        "mismatches": np.sum(error > 0.02),
        "max_error": error.max(),
        "cosine": np.sum(a * b) / np.linalg.norm(a) / np.linalg.norm(b),
        "snr_db": 10 * np.log10(np.sum(a**2) / np.sum(error**2)),
    }
    for name, value in expected.items():
        assert report[name] == pytest.approx(value, rel=1e-12)
        assert getattr(found, name) == pytest.approx(value, rel=1e-12)
    at = np.unravel_index(error.argmax(), a.shape)
    assert report["worst"]["at"] == found.worst.at == dict(zip("NCHW", at, strict=True))
    assert (found.worst.a, found.worst.b) == (a[at], b[at])
    first = np.argwhere(error > 0.02)[:10].tolist()
    assert [list(mismatch["at"].values()) for mismatch in report["first"]] == first
    assert [list(mismatch.at.values()) for mismatch in found.first] == first
    assert report["within"] == {axis: list(ends) for axis, ends in found.within.items()}


def test_json_stays_json(axismap_cli, tmp_path):
    np.save(tmp_path / "a.npy", np.array([2**63 + 1, 5], np.uint64))
    np.save(tmp_path / "b.npy", np.array([np.nan, 5]))
    text = axismap_cli("diff", "a.npy", "b.npy", "--json", status=1).stdout
    report = json.loads(text, parse_constant=pytest.fail)
    assert report["worst"] == {"at": {"A": 0}, "a": 2**63 + 1, "b": "nan", "error": "inf"}
    assert (report["cosine"], report["snr_db"]) == (1, "inf")


def test_a_pattern_along_an_axis_is_spelled_out(axismap_cli, tmp_path):
    wrong = A.copy()
    wrong[:, 2::8] = 0
    np.save(tmp_path / "a.npy", A)
    np.save(tmp_path / "b.npy", wrong)
    assert (
        "only    C=2,10,18\n"
        in axismap_cli("diff", "a.npy", "b.npy", "--from=NCHW", status=1).stdout
    )


@pytest.mark.parametrize(("a", "ok"), [(0.74, True), (1.25, True), (1.26, False), (0.7, False)])
def test_half_a_step(a, ok):
    found = axismap.diff(np.array([a + 0.01 * (a < 1)]), np.uint8([12]), scale=0.5, zero_point=10)
    assert found.ok == ok
    assert ok or found.worst.b == 1


def test_every_f16_rounding_is_allowed_and_no_more():
    x = np.exp(RANDOM.uniform(-20, 11, 5000)).astype(np.float32)
    nearest = x.astype(np.float16)
    assert axismap.diff(x, nearest, rounding=True).ok
    assert axismap.diff(nearest, x, rounding=True).ok
    further = np.nextafter(nearest, np.where(nearest >= x, np.inf, -np.inf).astype(np.float16))
    assert axismap.diff(x, further, rounding=True).mismatches == x.size


@pytest.mark.parametrize(
    ("b", "keywords", "kind", "words"),
    [
        (A, {"scale": 1}, TypeError, "must hold integers"),
        (A.astype("i1"), {"scale": [1, 2]}, ValueError, "axis C has extent 19"),
        (A.astype("i1"), {"scale": np.inf}, ValueError, "cannot be inf"),
        (A.astype("i1"), {"scale": 1, "along": "X"}, ValueError, "no such axis"),
        (A.astype("i1"), {"zero_point": 1}, ValueError, "needs a scale"),
        (A, {"atol": -1}, ValueError, "0 or more"),
        (A, {"offset": 4}, ValueError, "needs the type"),
        (A[:, :5], {}, ValueError, "the second tensor"),
        (b"short", {"dtype": "f32"}, ValueError, "too few"),
    ],
)
def test_errors_in_python(b, keywords, kind, words):
    with pytest.raises(kind, match=words):
        axismap.diff(A, b, "NCHW", **keywords)


def test_arrow_columns_in_python():
    lists = pa.array(A.tolist())
    permuted = pa.array(
        axismap.TensorArray.from_tensor(pack(A, "NCHW", "NHWC").transpose(0, 3, 1, 2))
    )
    for column in lists, pa.chunked_array([lists[:1], lists[1:]]), permuted:
        assert axismap.diff(column, A).ok
        assert axismap.diff(B, column).mismatches == A.size
        assert axismap.detect(column, pack(A, "NCHW", "NHWC"), "NCHW").layouts[0].layout == "NHWC"
        assert axismap.detect(A, column, "NCHW").layouts[0].layout == "NCHW"
    with pytest.raises(ValueError, match="Null values"):
        axismap.diff(pa.array([[1], None]), np.ones((2, 1)))


def test_a_result_is_not_a_truth_value():
    for result in axismap.diff(A, B), axismap.detect(A, A, "NCHW"):
        with pytest.raises(TypeError, match="ok"):
            bool(result)


def test_a_name_for_each_file(axismap_cli, tmp_path):
    save_file({"x": A, "y": B}, tmp_path / "a.safetensors")
    save_file({"x": B, "z": pack(A, "NCHW", "NHWC")}, tmp_path / "b.safetensors")
    files = "a.safetensors", "b.safetensors", "--from=NCHW"
    axismap_cli("diff", *files, "--tensor=x", "--tensor=z", "--to=NHWC")
    axismap_cli("diff", *files, "--tensor=y", "--tensor=x")
    axismap_cli("diff", *files, "--tensor=x", status=1)
    assert axismap_cli("detect", *files, "--tensor=x", "--tensor=z").stdout.startswith("NHWC")
    assert "three times" in axismap_cli.error("diff", *files, *["--tensor=x"] * 3)


def test_whole_files(axismap_cli, tmp_path):
    def save(name, layout, weight=A, **more):
        record = {"axismap.layout.w": f"{layout} O=2 I=19 H=5 W=7"} if layout else None
        tensors = {"w": pack(weight, "OIHW", layout or "OIHW"), "bias": A[0, 0, 0].copy()} | more
        save_file(tensors, tmp_path / name, record)

    def verdicts(a, b, *options, status=0):
        report = json.loads(axismap_cli("diff", a, b, "--json", *options, status=status).stdout)
        return {tensor["name"]: tensor["verdict"] for tensor in report["tensors"]}

    save("plain", None)
    save("hwio", "HWIO")
    save("blocked", "OIHW8i8o")
    for pair in ("hwio", "blocked"), ("plain", "hwio"), ("blocked", "plain"), ("plain", "plain"):
        assert verdicts(*pair) == {"bias": "match", "w": "match"}
    assert axismap_cli("diff", "plain", "hwio").stdout.splitlines() == [
        "bias  equal",
        "w     OIHW against HWIO (detected): equal",
        "2 match, 0 differ, 0 not compared, 0 in one file only",
    ]
    save("noisy", "OHWI", B)
    assert verdicts("hwio", "noisy", status=1)["w"] == "differ"
    assert verdicts("hwio", "noisy", "--atol=0.1")["w"] == "match"
    assert verdicts("plain", "noisy", status=1)["w"] == "not_compared"
    assert verdicts("plain", "noisy", "--from=OIHW", status=1)["w"] == "differ"
    save("more", "HWIO", extra=A, bias=A)
    assert verdicts("hwio", "more", status=1) == {
        "bias": "not_compared",
        "extra": "only_in_b",
        "w": "match",
    }
    assert "--tensor" in axismap_cli.error("diff", "plain", "hwio", "--scale=2")


def test_whole_files_follow_renaming(axismap_cli, tmp_path):
    tensors = {"w": A, "x": A[0], "y": B[0], "fused": B, "q": A[0, 0], "k": B[0, 0]}
    save_file(tensors, tmp_path / "old.safetensors")
    rules = [
        "w: OIHW -> OIHW8i8o as kernel",
        "x: as y",
        "y: as x",
        "fused: TIHW -> IHW as {T=a,b}",
        "{T=q,k}: OI -> (TO)I as qk",
    ]
    axismap.convert_checkpoint(tmp_path / "old.safetensors", tmp_path / "new.safetensors", rules)

    def pairs(a, b, status):
        line = "diff", f"{a}.safetensors", f"{b}.safetensors", "--json"
        report = json.loads(axismap_cli(*line, status=status).stdout)["tensors"]
        matches = [each for each in report if each["verdict"] == "match"]
        assert all(each["verdict"].startswith("only") for each in report if each not in matches)
        return {each["name"]: each.get("b_name") for each in matches}, len(report)

    assert pairs("old", "new", 1) == ({"w": "kernel", "x": "y", "y": "x"}, 9)
    assert pairs("new", "old", 1) == ({"kernel": "w", "x": "y", "y": "x"}, 9)
    assert pairs("new", "new", 0) == (dict.fromkeys(["kernel", "x", "y", "a", "b", "qk"]), 6)


def test_python_refuses_layouts_that_have_two_readings():
    blocked = np.zeros((2, 2, 3, 5, 4), np.float32)
    for compare in (axismap.diff, axismap.detect):
        with pytest.raises(ValueError, match="two meanings"):
            compare(blocked, blocked, "mnn:NC4HW4")
    with pytest.raises(ValueError, match="minus sign"):
        axismap.diff(np.eye(3), np.eye(3), "H-W", "W-H")
