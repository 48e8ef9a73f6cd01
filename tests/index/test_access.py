"""Accesses, against known values and against a model that visits every lane's every word."""

import copy
import itertools
import json
import re
import subprocess
from collections import defaultdict

import numpy as np
import pytest
from axismap import Access, AxismapWarning, Indexer, Layout
from index_cases import random_case

BITS = {"int4": 4, "i8": 8, "f16": 16, "f32": 32, "f64": 64, "c128": 128}
COLUMN = "(KM)1 M=32 K=1"
KEYS = "vector", "ways", "wavefronts", "instructions"


def counts(each):
    return tuple(getattr(each, key) for key in KEYS)


@pytest.mark.parametrize(
    ("pattern", "dtype", "axes", "tile", "expected"),
    [
        ("ldmatrix:x4.a", "f16", "M=64,K=64", "MK", (8, 8, 512, 16)),
        ("ldmatrix:x4.a", "f16", "M=64,K=64", "MK^2,3,3", (8, 2, 128, 16)),
        ("ldmatrix:x4.a", "f16", "M=64,K=64", "MK^3,3,3", (8, 1, 64, 16)),
        ("ldmatrix:x4.a", "f16", "M=64,K=64", "M(K%72)", (8, 1, 64, 16)),
        ("ldmatrix:x4.a", "f16", "M=64,K=64", "MK^3,2,4", (4, 2, 128, 32)),
        ("ldmatrix:x4.a", "f16", "M=64,K=128", "MK^3,3,3", (8, 2, 256, 32)),
        ("ldmatrix:x4.a", "f16", "M=64,K=128", "MK^3,3,4", (8, 1, 128, 32)),
        ("ldmatrix:x4.a", "f16", "M=64,K=80", "MK", (8, 2, 160, 20)),
        ("ldmatrix:x4.a", "f16", "M=64,K=80", "MK^1,3,3", (8, 1, 80, 20)),
        ("mma:m16n8k16.a", "f16", "M=64,K=64", "MK", (2, 8, 512, 64)),
        ("mma:m16n8k16.a", "f16", "M=64,K=64", "MK^3,3,3", (2, 1, 64, 64)),
        ("mma:m16n8k16.c", "f32", "M=64,N=64", "MN", (2, 4, 512, 64)),
        ("mma:m16n8k16.c", "f32", "M=64,N=64", "MN^2,3,3", (2, 1, 128, 64)),
        (COLUMN, "f32", "M=32,K=32", "MK", (1, 32, 1024, 32)),
        (COLUMN, "f32", "M=32,K=32", "MK^5,0,5", (1, 1, 32, 32)),
        (COLUMN, "f32", "M=32,K=32", "M(K%33)", (1, 1, 32, 32)),
        ("mfma:32x32x8.a", "f16", "M=64,K=64", "MK", (4, None, None, 16)),
    ],
)
def test_known_counts(axismap_cli, pattern, dtype, axes, tile, expected):
    options = "--tile", tile, "--axis", axes, "--dtype", dtype, "--json"
    found = json.loads(axismap_cli("access", pattern, *options).stdout)
    size = Indexer(tile, {each[0]: int(each[2:]) for each in axes.split(",")}).size
    accesses = [dict(zip(KEYS, expected, strict=True))]
    assert found == {"tile": tile, "bytes": size * BITS[dtype] // 8, "accesses": accesses}


def test_known_offsets():
    (each,) = Access("mma:m16n8k16.a", "MK^3,3,3", {"M": 64, "K": 64}, "f16").accesses
    assert each.offsets[0, 0, 5].tolist() == [74, 75, 586, 587, 66, 67, 578, 579]


@pytest.mark.parametrize(
    ("preset", "dtype", "pattern"),
    [
        ("mma:m16n8k16.a", "f16", "(8m@1 4k@2)(MK 2k@8 2m@8 2k@1) M=16 K=16"),
        ("mma:m16n8k16.b", "bf16", "(8n 4k@2)(NK 2k@8 2k@1) N=8 K=16"),
        (" MMA:M16N8K16.C ", "f32", "(8m@1 4n@2)(MN 2m@8 2n@1), m = 16, n = 8"),
        ("wgmma:m64n24.d", "f32", "(M 8m@1 4n@2)(N 2m@8 2n@1) M=64 N=24"),
        ("ldmatrix:x4.a", "f16", "(KM)8k M=16 K=16"),
        ("mfma:32x32x8.a", "f16", "(KM)4k M=32 K=8"),
        ("mfma:32x32x8.b", "f16", "(KN)4k K=8 N=32"),
        ("mfma:32x32x8.c", "f32", "(2m@4 N)(M 4m@1) M=32 N=32"),
        ("mma:m16n8k8.a", "f32", "(8m@1 4k@1)(MK 2k@4 2m@8) M=16 K=8"),
        ("mma:m16n8k32.a", "i8", "(8m@1 4k@4)(MK 2k@16 2m@8 4k@1) M=16 K=32"),
    ],
)
def test_known_presets(preset, dtype, pattern):
    a, b = Access([preset, pattern], "MNK", {"M": 64, "N": 96, "K": 32}, dtype).accesses
    np.testing.assert_array_equal(a.offsets, b.offsets)


def model(offsets, bits):
    """The definitions, word for word."""
    *_, lanes, registers = offsets.shape
    offsets = offsets.reshape(-1, lanes, registers)

    def is_vector(v):
        runs = offsets.reshape(-1, v)
        return (runs == runs[:, :1] // v * v + np.arange(v)).all()

    vector = max(
        v for v in 2 ** np.arange(6) if v * bits <= 128 and registers % v == 0 and is_vector(v)
    )
    phase = {64: 16, 128: 8}.get(vector * bits, 32)
    ways, instructions = [], 0
    for place, first, warp in itertools.product(
        offsets, range(0, registers, vector), range(0, lanes, 32)
    ):
        instructions += 1
        for lane in range(warp, min(warp + 32, lanes), phase):
            banks = defaultdict(set)
            for offset in place[lane : lane + phase, first : first + vector].ravel().tolist():
                for word in range(offset * bits // 32, ((offset + 1) * bits - 1) // 32 + 1):
                    banks[word % 32].add(word)
            ways.append(max(map(len, banks.values())))
    return vector, max(ways), sum(ways), instructions


def random_accesses(seed, count):
    """Yields (access, the offsets that NumPy finds). B is an axis that the tile lacks."""
    random = np.random.default_rng(seed)
    while count:
        covers = {"M": int(random.choice([3, 4, 8, 16])), "K": int(random.choice([4, 6, 8, 16]))}
        covers |= {"B": 2} if random.random() < 0.2 else {}
        pattern = random_case(random, "-@", covers, covers)
        words = [each.strip("()") for each in pattern.dimensions]
        if pattern.stored.min() < 0 or len(words) < 2:
            continue
        cut = random.integers(1, len(words))
        held = pattern.stored.reshape(np.prod(pattern.stored.shape[:cut]), -1)
        text = f"({' '.join(words[:cut])})({' '.join(words[cut:])}) "
        text += " ".join(f"{axis}={extent}" for axis, extent in covers.items())
        extents = {"M": covers["M"] * 2, "K": covers["K"] * int(random.choice([1, 3, 4]))}
        extents |= {"S": 2} if random.random() < 0.2 else {}
        tile = random_case(random, "-%@^", extents, extents)
        if random.random() < 0.5:
            tile = tile._replace(
                layout="".join(reversed(extents)),
                stored=np.arange(tile.offsets.size).reshape(tile.offsets.shape).T,
            )
        at = dict(zip(covers, np.unravel_index(held, list(covers.values())), strict=True))
        places = np.indices([n // covers.get(axis, 1) for axis, n in extents.items()])
        coordinates = tuple(
            place[..., None, None] * covers.get(axis, 1) + at.get(axis, 0)
            for axis, place in zip(extents, places, strict=True)
        )
        dtype = str(random.choice(list(BITS)))
        yield Access(text, tile.layout, extents, dtype, axes=tile.axes), tile.offsets[coordinates]
        count -= 1


def test_random_patterns_and_tiles():
    vectors = set()
    for access, offsets in random_accesses(1, 300):
        (each,) = access.accesses
        np.testing.assert_array_equal(each.offsets, offsets, str(access))
        assert counts(each) == model(offsets, BITS[access.dtype]), access
        vectors.add(each.vector)
    assert vectors >= {1, 2, 4}


def test_the_c_code_gives_every_offset(tmp_path):
    lines, calls, expected = ["#include <stdio.h>"], [], []
    for i, (access, offsets) in enumerate(random_accesses(2, 120)):
        lines.append(access.emit("c", f"x{i}", ("i32", "i64")[i % 2]))
        loops = "".join(
            f"for (int i{j} = 0; i{j} < {n}; i{j}++) " for j, n in enumerate(offsets.shape)
        )
        order = ", ".join(f"i{j}" for j in np.roll(range(offsets.ndim), 2))
        calls.append(f'{loops} printf("%d ", (int)x{i}_offset({order}));\nputs("");')
        expected.append((access, offsets.ravel().tolist()))
    source = "\n".join([*lines, "int main(void) {", *calls, "}"])
    command = [
        "gcc",
        "-xc",
        "-",
        "-Wall",
        "-Wextra",
        "-Wconversion",
        "-Werror",
        "-o",
        tmp_path / "a",
    ]
    subprocess.run(command, input=source, text=True, check=True)
    printed = subprocess.check_output([tmp_path / "a"], text=True).splitlines()
    for line, (access, offsets) in zip(printed, expected, strict=True):
        assert list(map(int, line.split())) == offsets, access


def test_the_code_is_simplified_and_named():
    access = Access(["ldmatrix:x4.a", COLUMN], "MK", {"M": 32, "K": 64})
    code = access.emit("triton")
    assert re.findall(r"def (.*):", code) == [
        "x0_offset(lane, reg, m, k)",
        "x1_offset(lane, reg, m, k)",
    ]
    assert re.findall("return (.*)", code) == [
        "m*1024 + k*16 + (lane // 16)*8 + (lane % 16)*64 + reg",
        "k + lane*64",
    ]
    assert copy.deepcopy(access).emit("triton") == code


@pytest.mark.parametrize(
    ("patterns", "tile", "extents", "dtype"),
    [
        (["ldmatrix:x4.a"], "MK", {"M": 16, "K": 80}, "f16"),
        (["ldmatrix:x4.a", "(M4k)(K8k) M=8 K=32"], "MK", {"M": 16, "K": 96}, "f16"),
        (["ldmatrix:x4.a", COLUMN], "MK", {"M": 32, "K": 32}, "f16"),
        (["mma:m16n8k16.c", "(MN)4n M=4 N=32"], "MN", {"M": 16, "N": 32}, "f32"),
        ([COLUMN, "(MK)1 M=1 K=24"], "MK", {"M": 32, "K": 24}, "f32"),
        (["(KM)1 M=7 K=3"], "MK", {"M": 7, "K": 96}, "i8"),
        (["(KM)1 M=15 K=1"], "MK", {"M": 15, "K": 10}, "f64"),
        (["(SM)1 S=8 M=3"], "SMK", {"S": 8, "M": 3, "K": 16}, "f32"),
        (["(MK)1 M=1 K=32"], "MK", {"M": 4, "K": 32}, "f32"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*cannot run on this tile")
def test_solving_equals_trying_every_one(patterns, tile, extents, dtype):
    size = int(np.prod(list(extents.values())))
    tiles = [tile]
    for b, m, s in itertools.product(range(1, 8), range(11), range(1, 12)):
        tiles += [f"{tile}^{b},{m},{s}"] if s >= b and size % 2 ** (b + m) == 0 else []
    for axis, padding in itertools.product(tile, range(1, 2048 // BITS[dtype])):
        tiles.append(tile.replace(axis, f"({axis}%{extents[axis] + padding})"))

    def cost(layout):
        access = Access(patterns, layout, extents, dtype)
        totals = np.sum([counts(each) for each in access.accesses], axis=0)
        narrow = any(a.pattern.startswith("ldmatrix") and a.vector != 8 for a in access.accesses)
        return narrow, totals[2], totals[3], access.bytes

    assert Access(patterns, tile, extents, dtype, solve=True).tile == Layout(min(tiles, key=cost))


@pytest.mark.parametrize(
    ("tile", "columns", "expected"),
    [
        ("MK", 64, "MK^3,3,3"),
        ("MK", 80, "MK^1,3,3"),
        ("MK", 256, "MK^3,3,5"),
        ("MK^3,2,4", 64, "MK^3,3,3"),
        ("M(K%72)", 64, "MK^3,3,3"),
        ("MK^3,3,40", 16, "MK^1,3,3"),
        ("wgmma:sw64", 64, "KM32k^2,3,3"),
    ],
)
def test_known_solutions(tile, columns, expected):
    access = Access("ldmatrix:x4.a", tile, {"M": columns // 16 * 16, "K": columns}, solve=True)
    assert (str(access.tile), access.accesses[0].ways) == (expected, 1)


@pytest.mark.parametrize(("tile", "bits"), [("MK^3,2,4", 64), ("KM", 16)])
def test_ldmatrix_under_16_bytes_gets_a_note_and_no_code(axismap_cli, tile, bits):
    command = "access", "ldmatrix:x4.a", f"--tile={tile}", "--axis=M=32,K=64"
    words = f"plain loads of {bits} bits"
    for output in [], ["--json"]:
        assert words in axismap_cli(*command, *output).stderr
    assert "16 bytes in a row along K" in axismap_cli.error(*command, "--lang=c")
    with pytest.warns(AxismapWarning, match=words):
        access = Access("ldmatrix:x4.a", tile, {"M": 32, "K": 64})
    assert words in access.accesses[0].note
    assert words in access.svg()


def test_solving_fails_if_no_tile_lets_ldmatrix_run():
    with pytest.raises(ValueError, match="16 bytes in a row along M"):
        Access("ldmatrix:x4.trans.a", "MK", {"M": 32, "K": 64}, solve=True)


@pytest.mark.parametrize("tile", ["MK", "SMK", "K"])
def test_stages_and_shared_rows_need_no_note(tile):
    assert Access("ldmatrix:x4.a", tile, dict.fromkeys(tile, 16)).accesses[0].note is None


@pytest.mark.parametrize(("dtype", "bits"), BITS.items())
@pytest.mark.parametrize("mode", [32, 64, 128])
def test_wgmmas_swizzles_count_bytes(mode, dtype, bits):
    width = mode * 8 // bits
    m, k = np.indices((16, 2 * width))
    plain = (k // width * 16 + m) * mode * 8 + k % width * bits  # in bits
    swizzled = plain ^ (plain >> 3 & (mode // 16 - 1) << 7)
    indexer = Indexer(Layout(f"wgmma:sw{mode}", dtype), {"M": 16, "K": 2 * width})
    np.testing.assert_array_equal(indexer.offset(M=m, K=k) * bits, swizzled)


@pytest.mark.parametrize(
    ("pattern", "options", "words"),
    [
        ("mma:m16n8k16.a", "--dtype=f32", "no fragment of f32, only of i8, u8, f16"),
        ("mma:m16n8k8.b", "--dtype=i8", "no fragment of i8"),
        ("mma:m16n8k32.a", "", "no fragment of f16"),
        ("mma:m16n8k16.c", "--dtype=bf16", '"(8m@1 4n@2)(MN 2m@8 2n@1) M=16 N=8"'),
        ("wgmma:m64n40.d", "--dtype=i32", "no fragment of i32"),
        ("wgmma:m64n20.d", "", "multiple of 8"),
        ("wgmma:m64n264.d", "", "up to 256"),
        ("mma:m16n8k16", "", "mma:m16n8k16.a, mma:m16n8k16.b"),
        ("mma:m16n8k16.b", "", "use its letters"),
        ("torch:conv", "", "ldmatrix:"),
        ("(KM)8k", "", "extent of each axis"),
        ("KM8k M=16 K=16", "", "two dimensions"),
        ("(KM)8k M=16 K=16 N=2", "", "is no pattern"),
        ("=", "", "not an extent"),
        ("", "", "is no pattern"),
        ("(KM)8k M=16 K=12", "", "whole blocks"),
        ("(KM)8k M=0 K=8", "", "whole blocks"),
        ("(KM%32)8k M=16 K=8", "", '"%"'),
        ("(KM)8k M=48 K=8", "", "M=64 must be a multiple"),
        ("(KB)M B=4096 M=1 K=1", "", "limit of 2^22"),
        ("(KM)8k^1,3,3 M=16 K=16", "--lang=c", '"^"'),
        ("mfma:32x32x8.a", "--solve", "only NVIDIA's"),
        ("mfma:32x32x8.a", "--svg=a.svg --colour=bank", "only NVIDIA's"),
        (COLUMN, "--svg=a.svg --colour=red", "lane or bank"),
        (COLUMN, "--svg=a.svg --lang=python", "c or triton"),
        (COLUMN, "--svg=none/a.svg", "none/a.svg"),
        (COLUMN, "--colour=lane", "--svg"),
        (COLUMN, "--lang=c --json", "not both"),
        (COLUMN, "--lang=c --name=a*/", "not an identifier"),
        (COLUMN, "--axis=N=8", "no such axis"),
    ],
)
def test_errors(axismap_cli, tmp_path, pattern, options, words):
    arguments = "access", pattern, "--tile=MK", "--axis=M=64,K=64", *options.split()
    assert words in axismap_cli.error(*arguments)
    assert list(tmp_path.iterdir()) == []


def test_a_stray_extent_is_named(axismap_cli):
    arguments = "access", COLUMN, "--tile=MK", "--axis", "M=64", "K=64"
    assert '"K=64" is no pattern' in axismap_cli.error(*arguments)


@pytest.mark.parametrize(
    ("tile", "extents", "words"),
    [
        ("MK", {"M": 16}, "extent of K"),
        ("MK", {"M": 16, "K": 0}, "0 elements"),
        ("MK", {"M": 2**20, "K": 2**20}, "limit"),
        ("RC", {"R": 16, "C": 16}, "use its letters"),
    ],
)
def test_tiles_that_are_refused(tile, extents, words):
    with pytest.raises(ValueError, match=words):
        Access("ldmatrix:x4.a", tile, extents)
