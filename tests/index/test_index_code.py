"""Index code in C, Python and JSON. tests/frameworks has the languages that need large tools."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from axismap import Layout
from emitted_program import write_program
from index_cases import Case, cases

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wundef", "-Werror"]
COMPILERS = {
    "gcc": ["gcc", "-xc", "-std=c99", "-Wstrict-prototypes", "-fsanitize=undefined"],
    "g++": ["g++", "-xc++", "-std=c++11"],
    "clang": ["clang", "-xc", "-std=c11"],
}


def function(code, name="x_offset"):
    names = {}
    exec(code, names)
    return names[name]


def body(layout, **options):
    return Layout(layout).emit("python", **options).split("return ")[1].strip()


@pytest.mark.parametrize(("seed", "compiler"), list(enumerate(COMPILERS)))
def test_c(seed, compiler, tmp_path):
    if shutil.which(compiler) is None:
        pytest.skip(f"there is no {compiler}")
    source = write_program(tmp_path, cases(seed, 80))
    subprocess.run([*COMPILERS[compiler], *STRICT, source, "-o", tmp_path / "check"], check=True)
    result = subprocess.run([tmp_path / "check"], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("", "")


def test_c_on_blocks_inside_pitches(tmp_path):
    """Their padded extents print as masks, which bind less tightly than a comparison."""
    found = []
    for channels, block, pitch in [(20, 8, 16), (5, 4, 3), (9, 2, 8), (7, 3, 4)]:
        stored = np.full((2, -(-channels // block) * block), -1)
        stored[:, :channels] = np.arange(2 * channels).reshape(2, -1)
        stored = np.pad(stored, [(0, 0), (0, -stored.shape[1] % pitch)], constant_values=-1)
        found.append(Case(f"N(C{block}c%{pitch})", [], {"N": 2, "C": channels}, {}, stored))
    source = write_program(tmp_path, found)
    subprocess.run(["gcc", *STRICT, source, "-o", tmp_path / "check"], check=True)
    assert subprocess.check_output([tmp_path / "check"]) == b""


def compiles(*texts):
    command = ["gcc", "-xc", *STRICT, "-fsyntax-only", "-"]
    result = subprocess.run(command, input="".join(texts), text=True, capture_output=True)
    return result.returncode == 0


def test_scalars_empty_tensors_and_long_shifts_compile():
    assert compiles(
        Layout("").emit("c", name="scalar"),
        Layout("1").emit("c", name="one"),
        Layout("N(C8c%3)H").emit("c", extents={"C": 0}, name="empty"),
        Layout("N-C").emit("c", extents={"N": 1, "C": 1}, name="single"),
        Layout("HW^2,1,40").emit("c", name="far", index="i32"),
    )


def test_two_layouts_of_one_name_clash():
    assert compiles(Layout("HW").emit("c"), Layout("HW").emit("c"))
    assert not compiles(Layout("HW").emit("c"), Layout("WH").emit("c", axes="HW"))


def test_python():
    for case in cases(10, 600):
        offset = function(Layout(case.layout).emit("python", case.axes, case.known))
        found = offset(*np.indices(case.offsets.shape), *case.unknown.values())
        np.testing.assert_array_equal(found, case.offsets, case.layout)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "uint64"])
def test_python_computes_in_its_index_type(dtype):
    row, column, columns = np.array([[300000], [0], [8192]], dtype)
    known = function(Layout("RC").emit("python", extents={"C": 8192}))
    assert known(row, column, 0).tolist() == [2457600000]
    assert function(Layout("RC").emit("python"))(300000, 0, 0, columns[0]) == 2457600000
    narrow = function(Layout("RC").emit("python", extents={"C": 200}, index="i32"))
    assert narrow(np.array([200], "uint8"), 1, 0).tolist() == [40001]
    assert function(Layout("-C").emit("python", extents={"C": 300}))(np.int8(1)) == 298


def test_json():
    for case in cases(11, 400):
        data = json.loads(Layout(case.layout).emit("json", case.axes, case.known))
        assert tuple(map(case.evaluate, data["shape"])) == case.stored.shape
        assert case.evaluate(data["size"]) == case.stored.size
        extents = dict(zip(data["axes"], map(case.evaluate, data["extents"]), strict=True))
        at = dict(zip(extents, np.indices(list(extents.values())), strict=True))
        offsets = np.zeros_like(case.offsets)
        for digit in data["digits"]:
            axis = digit["axis"]
            position = extents[axis] - 1 - at[axis] if digit["reversed"] else at[axis]
            extent, stride = case.evaluate(digit["extent"]), case.evaluate(digit["stride"])
            offsets += position // digit["step"] % extent * stride
        bits, base, shift = data["swizzle"] or (0, 0, 0)
        offsets ^= offsets >> shift & (2**bits - 1) << base
        np.testing.assert_array_equal(offsets, case.offsets, case.layout)


@pytest.mark.parametrize(
    ("layout", "extents", "expected"),
    [
        ("NHWC", {}, "((n*H + h)*W + w)*C + c"),
        ("NHWC", {"N": 1, "W": 7, "C": 3}, "(h*7 + w)*3 + c"),
        ("NCHW8c", {"C": 20}, "(((n*3 + (c >> 3))*H + h)*W + w)*8 + (c & 7)"),
        ("NCHW8c", {"C": 5}, "((n*H + h)*W + w)*8 + c"),
        ("NCHW8c", {"C": 20, "H": 1, "W": 1}, "n*24 + c"),
        ("NHW(C8c)", {"C": 20, "H": 5, "W": 5}, "((n*5 + h)*5 + w)*24 + c"),
        ("HW(C8c)", {}, "(h*W + w)*((C + 7) & ~7) + c"),
        ("CH3c", {}, "((c // 3)*H + h)*3 + c % 3"),
        ("C(HW%4)", {"H": 5, "W": 5}, "c*28 + h*5 + w"),
        ("H(WC%64)", {"C": 64}, "(h*W + w)*64 + c"),
        ("W-C", {"C": 3}, "w*3 + (2 - c)"),
    ],
)
def test_it_reads_as_a_person_writes(layout, extents, expected):
    assert body(layout, extents=extents) == expected


def test_the_other_languages_read_well():
    layout = Layout("NCHW8c")
    assert "#x = affine_map<(n, c, h, w) -> (n, c floordiv 8, h, w, c mod 8)>\n" in layout.emit(
        "mlir", extents={"N": 1}
    )
    assert function(layout.emit("tvm"), "x_index_map")(1, 19, 3, 5) == [1, 2, 3, 5, 3]
    assert function(layout.emit("CuTe", extents={"C": 20}), "x_layout")(2, 5, 7) == (
        (2, (8, 3), 5, 7),
        (840, (1, 280), 56, 8),
    )


def test_the_swizzle_of_the_manual():
    assert function(Layout("HW^3,3,3").emit("python"))(5, 16, 16, 64) == 376


def test_i32_holds_what_it_can():
    assert "int32_t" in Layout("HW").emit("c", extents={"H": 2**31 - 1}, index=np.int32)
    assert body("HW", extents={"H": 2**31, "W": 2**31}) == "h*2147483648 + w"


@pytest.mark.parametrize(
    ("layout", "lang", "options", "words"),
    [
        ("HW", "c", {"extents": {"H": 2**16, "W": 2**15}, "index": "i32"}, "overflow an i32"),
        ("NH8h", "c", {"extents": {"H": 2**31 - 1}, "index": "i32"}, "overflow an i32"),
        ("N(H%8)", "c", {"extents": {"H": 2**31 - 1}, "index": "i32"}, "overflow an i32"),
        ("NHW", "c", {"extents": {"N": 0, "H": 2**40}, "index": "i32"}, "overflow an i32"),
        ("HW^8,30,8", "c", {"index": "i32"}, "overflow an i32"),
        ("NHW", "c", {"extents": {"H": 2**40, "W": 2**40}}, "limit"),
        ("HW", "c", {"index": "u32"}, "i32 or i64"),
        ("HW", "c", {"axes": "HH"}, "each of"),
        ("HW", "c", {"extents": {"C": 3}}, "no such axis"),
        ("HW", "rust", {}, "python, mlir"),
        ("HW", "c", {"name": "x" * 65}, "limit of 64"),
        ("HW^3,3,3", "c", {"extents": {"H": 3, "W": 5}}, "leave the tensor"),
        ("HW^3,3,3", "mlir", {}, r'"\^".*MLIR'),
        ("HW^3,3,3", "tvm", {}, r'"\^".*TVM'),
        ("HW", "c", {"index": 32}, "i32 or i64"),
        ("H-W", "cute", {}, '"-W".*CuTe'),
    ],
)
def test_errors(layout, lang, options, words):
    with pytest.raises(ValueError, match=words):
        Layout(layout).emit(lang, **options)


@pytest.mark.parametrize("options", [{"axes": ["H", "W"]}, {"extents": "H=3"}, {"name": None}])
def test_arguments_of_other_types(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        Layout("HW").emit("c", **options)


@pytest.mark.parametrize("name", ["", "1x", "a b", "a-b", "x\n", "é", "*/ int y; /*"])
def test_a_name_is_an_identifier(name):
    with pytest.raises(ValueError, match="not an identifier"):
        Layout("HW").emit("c", name=name)
