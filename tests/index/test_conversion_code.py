"""Whole conversions as C headers, compiled and run against plans and NumPy."""

import ctypes
import shutil
import subprocess

import axismap
import numpy as np
import pytest
from axismap import Layout
from index_cases import conversions

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wundef", "-Werror"]
MARGIN = 64


def program(headers):
    """Each header's conversion as run0, run1 and so on, given its text and unknown extents."""
    lines = ["#define I (this stands for the macro of complex.h)"]
    for i, (header, unknown) in enumerate(headers):
        extents = "".join(f", (int)e[{j}]" for j in range(unknown))
        lines += [header, header, f"void run{i}(const void *x, void *y, const int64_t *e)"]
        lines.append(f"{{ (void)e; x{i}_convert(x, y{extents}); }}")
    return "\n".join([*lines, ""])


def library(folder, compiler, headers):
    command = [*compiler, *STRICT, "-xc", "-", "-shared", "-fPIC", "-o", folder / "code.so"]
    subprocess.run(command, input=program(headers), text=True, check=True)
    return ctypes.CDLL(str(folder / "code.so"))


def check(function, x, extents, expected, what):
    """The target is written whole, and nothing around it is."""
    buffer = np.full(expected.nbytes + 2 * MARGIN, 0xA5, np.uint8)
    arrays = np.ascontiguousarray(x), buffer[MARGIN:], np.array(extents, np.int64)
    function(*(ctypes.c_void_p(each.ctypes.data) for each in arrays))
    assert buffer.tobytes() == b"\xa5" * MARGIN + expected.tobytes() + b"\xa5" * MARGIN, what


def headers_of(pairs, dtypes):
    for i, (source, target) in enumerate(pairs):
        options = {"to": target.layout, "dtype": dtypes[i % len(dtypes)], "pad": -1}
        index = (None, "i32", "i64")[i % 3]
        header = Layout(source.layout).emit(
            "c", source.axes, source.known, f"x{i}", index, **options
        )
        yield header, len(source.unknown)


@pytest.mark.parametrize(
    ("seed", "count", "compiler"),
    [(1, 400, "gcc -std=c99"), (2, 25, "gcc -O3"), (3, 100, "clang -std=c11")],
)
def test_random_pairs(seed, count, compiler, tmp_path):
    if shutil.which(compiler.split()[0]) is None:
        pytest.skip(f"there is no {compiler}")
    pairs, dtypes = conversions(seed, count), ["i2", "f4", "i8", "c8", "c16", "f2", "i1"]
    dtypes = list(map(np.dtype, dtypes))
    code = library(tmp_path, compiler.split(), headers_of(pairs, dtypes))
    for i, (source, target) in enumerate(pairs):
        dtype = dtypes[i % len(dtypes)]
        x = np.where(source.stored < 0, -7, source.stored).astype(dtype)
        planned = axismap.convert(x, source.layout, target.layout, axes=source.extents, pad=-1)
        np.testing.assert_array_equal(planned, target.stored.astype(dtype))
        what = source.layout, target.layout, source.extents, source.known
        check(code[f"run{i}"], x, [*source.unknown.values()], planned, what)


def test_one_header_serves_every_extent(tmp_path):
    layouts = ["CW", "W(C4c)", "CW8c", "-CW3c", "(WC%8)", "CW4c2w2c", "2c W C 4c"]
    pairs = [(source, target) for source in layouts for target in layouts]
    headers = [
        (Layout(source).emit("c", "CW", name=f"x{i}", to=target, dtype="i16"), 2)
        for i, (source, target) in enumerate(pairs)
    ]
    code = library(tmp_path, ["gcc"], headers)
    for i, (source, target) in enumerate(pairs):
        for c, w in [(0, 3), (5, 0), (1, 1), (3, 2), (8, 3), (13, 5), (16, 4), (23, 1)]:
            plain = np.arange(1, c * w + 1, dtype=np.int16).reshape(c, w)
            x, y = (
                axismap.convert(plain, "CW", source, pad=-7),
                axismap.convert(plain, "CW", target),
            )
            check(code[f"run{i}"], x, [c, w], y, (source, target, c, w))


def test_swizzles(tmp_path):
    pairs = [
        (source, target)
        for source, target in conversions(5, 300, "-%@^")
        if "^" in source.layout + target.layout and not source.unknown
    ]
    assert len(pairs) > 50
    code = library(tmp_path, ["gcc"], headers_of(pairs, ["i32"]))
    for i, (source, target) in enumerate(pairs):
        x = np.where(source.stored < 0, -7, source.stored).astype(np.int32)
        check(code[f"run{i}"], x, [], target.stored.astype(np.int32), (source, target))


def test_a_swizzle_must_fit_every_unknown_extent(tmp_path):
    source, target = "M(K%16)^1,3,3", "wgmma:sw128"
    header = Layout(source).emit("c", name="x0", to=target, dtype="u16")
    code = library(tmp_path, ["gcc"], [(header, 2)])
    for m, k in [(0, 3), (1, 1), (11, 80)]:
        plain = np.arange(1, m * k + 1, dtype=np.uint16).reshape(m, k)
        x, y = axismap.convert(plain, "MK", source, pad=7), axismap.convert(plain, "MK", target)
        check(code["run0"], x, [m, k], y, (m, k))
    for pair in ("MK", "MK^3,3,3"), ("MK^3,3,3", "MK"):
        with pytest.raises(ValueError, match=r'"\^" .* multiple of 64'):
            Layout(pair[0]).emit("c", extents={"K": 96}, to=pair[1], dtype="u8")


def test_an_empty_tensor_gets_no_unused_swizzle():
    assert "swizzle" not in Layout("C^1,0,1").emit("c", extents={"C": 0}, to="C", dtype="u8")


@pytest.mark.parametrize("pair", [("gptq:qweight", "KN"), ("KN", "awq:qweight")])
def test_a_4_bit_preset_never_moves_whole_words(pair):
    with pytest.raises(TypeError, match="holds uint4"):
        Layout(pair[0]).emit("c", to=pair[1], dtype="i32")


def test_many_padded_axes_give_short_code(tmp_path):
    axes = "ABCDEFGH"
    target = axes + "".join(f"2{axis}" for axis in axes.lower())
    extents = dict.fromkeys(axes, 3)
    header = Layout(axes).emit("c", extents=extents, name="x0", to=target, dtype="u16")
    assert header.count("from[") <= 32
    x = np.arange(1, 3**8 + 1, dtype=np.uint16).reshape([3] * 8)
    code = library(tmp_path, ["gcc"], [(header, 0)])
    check(code["run0"], x, [], axismap.convert(x, axes, target), target)


@pytest.mark.parametrize(
    "compiler",
    [
        "g++ -xc++ -std=c++11 -fsyntax-only",
        "arm-none-eabi-gcc -xc -Os -mcpu=cortex-m4 -ffreestanding",
    ],
)
def test_it_needs_no_library(compiler, tmp_path):
    if shutil.which(compiler.split()[0]) is None:
        pytest.skip(f"there is no {compiler}")
    headers = list(headers_of(conversions(4, 12), ["i8", "f32", "c64"]))
    for source, target, extents in [
        ("", "1", {}),
        ("HW", "W(H%4)", {"H": 0}),
        ("C", "(C%4)", {"C": 1}),
    ]:
        header = Layout(source).emit("c", None, extents, f"x{len(headers)}", to=target, dtype="u8")
        headers.append((header, len(source) - len(extents)))
    command = [*compiler.split(), *STRICT, "-", "-nostdlib", "-shared", "-Wl,--no-undefined"]
    subprocess.run(
        [*command, "-o", tmp_path / "code"], input=program(headers), text=True, check=True
    )


def test_python_needs_the_target_and_the_type():
    for options in ({"to": "WH"}, {"dtype": "u8"}, {"pad": 1}):
        with pytest.raises(TypeError, match="to= and dtype="):
            Layout("HW").emit("c", **options)
