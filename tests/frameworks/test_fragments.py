"""The presets of patterns and swizzles, against CUTLASS's traits and Triton's layouts."""

import importlib.util
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from axismap import Access, Indexer, Layout

# An instruction of CUTLASS, and its types for A and B, and for C.
MMA = {
    "SM80_16x8x8_F16F16F16F16_TN": ("f16", "f16"),
    "SM80_16x8x8_F32BF16BF16F32_TN": ("bf16", "f32"),
    "SM80_16x8x8_F32TF32TF32F32_TN": ("f32", "f32"),
    "SM90_16x8x8_F64F64F64F64_TN": ("f64", "f64"),
    "SM80_16x8x16_F32F16F16F32_TN": ("f16", "f32"),
    "SM80_16x8x16_S32S8S8S32_TN": ("i8", "i32"),
    "SM90_16x8x16_F64F64F64F64_TN": ("f64", "f64"),
    "SM80_16x8x32_S32U8U8S32_TN": ("u8", "i32"),
    "SM89_16x8x32_F32E4M3E4M3F32_TN": ("f8e4m3", "f32"),
    "SM80_16x8x32_S32S4S4S32_TN": ("int4", "i32"),
}
C_TYPES = {"f16": "half_t", "f32": "float", "i8": "int8_t", "f64": "double", "int4": "int4b_t"}

PROGRAM = """
#include <cute/tensor.hpp>
#include <cute/atom/mma_traits_sm80.hpp>
#include <cute/atom/mma_traits_sm89.hpp>
#include <cute/atom/mma_traits_sm90.hpp>
#include <cute/atom/mma_traits_sm90_gmma.hpp>
#include <cute/atom/copy_traits_sm75.hpp>
using namespace cute;

template <class L> void show(const char *name, L layout) {
    printf("%s %d", name, int(size<0>(layout)));
    for (int i = 0; i < size<0>(layout); i++)
        for (int j = 0; j < size<1>(layout); j++) printf(" %d", int(layout(i, j)));
    printf("\\n");
}

template <class T, class Atom> void show_tile(const char *name, Atom atom) {
    show(name, as_position_independent_swizzle_layout(tile_to_shape(atom, Shape<_16, _512>{})));
}
"""


def cutlass_lines():
    for name in MMA:
        for operand in "ABC":
            yield f'show("{name}.{operand}", MMA_Traits<{name}>::{operand}Layout{{}});'
    for n in range(8, 257, 8):
        yield f'show("m64n{n}.d", GMMA::CLayout_64xN<{n}>{{}});'
    for k in (8, 16, 32):
        yield f'show("m64k{k}.a", GMMA::ALayout_64x{k}{{}});'
    for name in ("U32x4_LDSM_N", "U32x2_LDSM_N", "U16x8_LDSM_T"):
        yield f'show("{name}", Copy_Traits<SM75_{name}>::DstLayout{{}});'
    for dtype, c_type in C_TYPES.items():
        for mode in (32, 64, 128):
            atom = f"GMMA::Layout_K_SW{mode}_Atom<{c_type}>{{}}"
            yield f'show_tile<{c_type}>("sw{mode}.{dtype}", {atom});'


@pytest.fixture(scope="module")
def cutlass(tmp_path_factory):
    """Each layout's values, by lane and register, or by row and column."""
    folder = tmp_path_factory.mktemp("cutlass")
    package = Path(importlib.util.find_spec("cutlass_library").origin).parent
    (folder / "traits.cpp").write_text("\n".join([PROGRAM, "int main() {", *cutlass_lines(), "}"]))
    command = ["nvcc", "-std=c++17", "-I", package / "source" / "include", "traits.cpp"]
    subprocess.run([*command, "-o", "traits"], cwd=folder, check=True)
    lines = subprocess.check_output([folder / "traits"], text=True).splitlines()
    return {
        name: np.array(values, int).reshape(int(rows), -1)
        for name, rows, *values in map(str.split, lines)
    }


def held(pattern, dtype, **extents):
    """By lane and register, in a tile where the first axis varies fastest, as in CuTe."""
    (each,) = Access(pattern, "".join(reversed(extents)), extents, dtype).accesses
    return each.offsets[0, 0]


@pytest.mark.parametrize("name", MMA)
def test_mma(cutlass, name):
    k, (dtype, accumulator) = int(re.search(r"x(\d+)_", name)[1]), MMA[name]
    preset = f"mma:m16n8k{k}"
    np.testing.assert_array_equal(held(f"{preset}.a", dtype, M=16, K=k), cutlass[f"{name}.A"])
    np.testing.assert_array_equal(held(f"{preset}.c", accumulator, M=16, N=8), cutlass[f"{name}.C"])
    if dtype == "int4":
        # This trait of CUTLASS 4.2 gives several lanes the same elements. Triton's is used below.
        assert np.unique(cutlass[f"{name}.B"]).size < 8 * k
    else:
        np.testing.assert_array_equal(held(f"{preset}.b", dtype, N=8, K=k), cutlass[f"{name}.B"])


def test_wgmma(cutlass):
    for n in range(8, 257, 8):
        np.testing.assert_array_equal(
            held(f"wgmma:m64n{n}.d", "f32", M=64, N=n), cutlass[f"m64n{n}.d"]
        )
    for k, dtype in [(8, "f32"), (16, "f16"), (32, "i8")]:
        np.testing.assert_array_equal(
            held(f"wgmma:m64k{k}.a", dtype, M=64, K=k), cutlass[f"m64k{k}.a"]
        )


@pytest.mark.parametrize(
    ("name", "dtype", "bits", "k"),
    [
        *(
            (name, *each)
            for name in ("x4.a", "x4.b", "x2.b")
            for each in [("f32", 32, 8), ("f16", 16, 16), ("i8", 8, 32), ("int4", 4, 64)]
        ),
        ("x4.trans.a", "f16", 16, 16),
        ("x4.trans.b", "f16", 16, 16),
    ],
)
@pytest.mark.filterwarnings("ignore:.*cannot run")  # held() lays tiles out by column
def test_ldmatrix_delivers_the_fragments_of_mma(cutlass, name, dtype, bits, k):
    """CUTLASS says which of the addressed bits each register receives."""
    copy = "U16x8_LDSM_T" if "trans" in name else f"U32{name[:2]}_LDSM_N"
    axis, rows = ("M", 16) if name[-1] == "a" else ("N", int(name[1]) * 4)
    extents = {axis: rows, "K": k}
    received = held(f"ldmatrix:{name}", dtype, **extents).ravel()[cutlass[copy][:, ::bits] // bits]
    # Two int4 fragments of k32 make the 64 that ldmatrix fetches.
    mma = f"mma:m16n8k{min(k, 32)}.{name[-1]}"
    (fragments,) = Access(mma, f"K{axis}", extents, dtype, axes=f"{axis}K").accesses
    np.testing.assert_array_equal(received, np.moveaxis(fragments.offsets, 2, 0).reshape(32, -1))


@pytest.mark.parametrize("dtype", C_TYPES)
@pytest.mark.parametrize("mode", [32, 64, 128])
def test_swizzles(cutlass, mode, dtype):
    rows, k = np.indices((16, 512))
    for suffix, axis in [("", "M"), (".b", "N")]:
        indexer = Indexer(Layout(f"wgmma:sw{mode}{suffix}", dtype), {axis: 16, "K": 512})
        np.testing.assert_array_equal(
            indexer.offset(K=k, **{axis: rows}), cutlass[f"sw{mode}.{dtype}"]
        )


def in_triton(layout, rows, columns):
    """By lane and register, the row + rows * column of each element."""
    view = layout.format_tensor_view([rows, columns])
    holders = np.array(re.findall(r"T(\d+):\s*(\d+)", view), int).reshape(rows, columns, 2)
    found = np.full(holders.max(axis=(0, 1)) + 1, -1)
    found[holders[..., 0], holders[..., 1]] = np.arange(rows * columns).reshape(columns, rows).T
    return found


def check_operands(name, parent, dtype, accumulator, shape, width):
    from triton.experimental.gluon.language import DotOperandLayout

    (m, n, k), lanes = shape, 64 if "mfma" in name else 32
    a, b = (DotOperandLayout(operand, parent, width) for operand in (0, 1))
    # Triton's operands are at least this deep, with one fragment after another in the registers.
    depth = max(k, 8 * width)
    first_a, first_b = np.s_[:, : m * k // lanes], np.s_[:, : n * k // lanes]
    np.testing.assert_array_equal(
        held(f"{name}.a", dtype, M=m, K=depth), in_triton(a, m, depth)[first_a]
    )
    np.testing.assert_array_equal(
        held(f"{name}.b", dtype, K=depth, N=n), in_triton(b, depth, n)[first_b]
    )
    np.testing.assert_array_equal(held(f"{name}.c", accumulator, M=m, N=n), in_triton(parent, m, n))


@pytest.mark.parametrize(
    ("size", "k", "dtype"),
    [(32, 8, "f16"), (16, 16, "bf16"), (32, 16, "f16"), (32, 16, "i8"), (16, 32, "f8e4m3fnuz")],
)
def test_mfma(size, k, dtype):
    from triton.experimental.gluon.language.amd import AMDMFMALayout

    parent = AMDMFMALayout(4, [size, size, k], False, [1, 1])
    check_operands(f"mfma:{size}x{size}x{k}", parent, dtype, "f32", (size, size, k), k * size // 64)


@pytest.mark.parametrize(
    ("k", "dtype", "width"),
    [
        (8, "f32", 1),
        (8, "f16", 2),
        (16, "f16", 2),
        (16, "f8e5m2", 4),
        (32, "i8", 4),
        (32, "int4", 8),
    ],
)
def test_mma_in_triton(k, dtype, width):
    from triton.experimental.gluon.language import NVMMADistributedLayout

    parent = NVMMADistributedLayout([2, 0], [1, 1], [16, 8])
    check_operands(f"mma:m16n8k{k}", parent, dtype, "f32", (16, 8, k), width)
