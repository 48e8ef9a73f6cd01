"""Each language's own tool reads the emitted code, and must find what NumPy does."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from axismap import Access, Layout
from emitted_program import write_program
from index_cases import cases, conversions, explain_arguments


def emit(case, language, name="x"):
    return Layout(case.layout).emit(language, case.axes, case.known, name)


def names_of(code):
    names = {}
    exec(code, names)
    return names


def sample(case, count=12):
    """Coordinates, and the stored index of each. The last element is among them."""
    size = case.offsets.size
    numbers = {*np.random.default_rng(size).integers(size, size=count).tolist(), size - 1}
    at = np.indices(case.offsets.shape).reshape(len(case.axes), -1).T
    indices = case.stored_indices
    return [(at[number].tolist(), indices[number].tolist()) for number in sorted(numbers)]


def test_nvcc(tmp_path):
    """The device code is compiled, and the same functions run on the host."""
    assert shutil.which("nvcc"), "run this through ./dev frameworks, which finds an nvcc"
    source = write_program(tmp_path, cases(20, 40))
    command = ["nvcc", "-x", "cu", "--Werror", "all-warnings", source, "-o", tmp_path / "check"]
    subprocess.run(command, check=True)
    assert subprocess.check_output([tmp_path / "check"]) == b""


def test_nvcc_takes_conversions_and_accesses(tmp_path):
    kernel = """__global__ void kernel(const float *x, float *y, int c) {
        a_convert(x, y + b_offset(threadIdx.x, 0, 0, 1), c, 5);
    }"""
    conversion = Layout("CW").emit("c", name="a", to="-W(C8c%3)", dtype="c64")
    access = Access("ldmatrix:x4.a", "MK^3,3,3", {"M": 16, "K": 64}).emit("c", "b", "i32")
    (tmp_path / "kernel.cu").write_text(conversion + access + kernel)
    command = ["nvcc", "--Werror", "all-warnings", "-cubin", "kernel.cu"]
    assert subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.STDOUT) == b""


def test_pycute():
    import pycute

    for case in cases(21, 300, "%@^"):
        names = names_of(emit(case, "cute"))
        layout = pycute.Layout(*names["x_layout"](*case.unknown.values()))
        if "x_swizzle" in names:
            layout = pycute.ComposedLayout(pycute.Swizzle(*names["x_swizzle"]), 0, layout)
        for at, _ in sample(case):
            assert layout(tuple(at)) == case.offsets[tuple(at)], case.layout


def test_tvm():
    from tvm.tirx import IndexMap

    for case in cases(22, 200, "-%@"):
        code = emit(case, "tvm")
        function = names_of(code)["x_index_map"]
        if "lambda" in code:
            function = function(
                *(case.extents[axis] for axis in inspect.signature(function).parameters)
            )
        index_map = IndexMap.from_func(function)
        for at, index in sample(case):
            assert [int(each) for each in index_map.map_indices(at)] == index, code


def mlir_function(number, case):
    """Applies each result of the map to constants, which canonicalising then folds."""
    code = emit(case, "mlir", f"map{number}")
    head, results = re.search(r"affine_map<(.*) -> \((.*)\)>", code).groups()
    symbols = re.findall("[A-Z]", head)
    lines, values, expected = [], [], []
    lines += [f"%{axis} = arith.constant {case.extents[axis]} : index" for axis in symbols]
    for i, (at, index) in enumerate(sample(case, 4)):
        lines += [f"%at{i}_{j} = arith.constant {value} : index" for j, value in enumerate(at)]
        operands = f"({', '.join(f'%at{i}_{j}' for j in range(len(at)))})"
        operands += f"[{', '.join(f'%{axis}' for axis in symbols)}]"
        for j, result in enumerate(results.split(", ")):
            lines.append(f"%r{i}_{j} = affine.apply affine_map<{head} -> ({result})>{operands}")
            values.append(f"%r{i}_{j}")
        expected += index
    types = ", ".join(["index"] * len(values))
    lines = [f"func.func @f{number}() -> ({types}) attributes {{map = #map{number}}} {{", *lines]
    return "\n".join([code, *lines, f"return {', '.join(values)} : {types}", "}"]), expected


def test_mlir():
    functions = [mlir_function(*each) for each in enumerate(cases(23, 200, "-%@"))]
    source = "\n".join(text for text, _ in functions)
    output = subprocess.check_output(["iree-opt", "--canonicalize", "-"], input=source, text=True)
    for (text, expected), body in zip(functions, output.split("func.func")[1:], strict=True):
        constants = dict(re.findall(r"(%\w+) = arith.constant (\d+)", body))
        returned = re.findall(r"%\w+", body.split("return")[1])
        assert [int(constants[value]) for value in returned] == expected, text


TRITON_KERNEL = """
import triton
import triton.language as tl

@triton.jit
def scatter(out, at, count{parameters}, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(out + x_offset({arguments}), i, mask=i < count)
"""


def triton_code(code, language):
    jit = "import triton\nx_offset = triton.jit(x_offset)\n"
    return code + (jit if language == "python" else "")


@pytest.mark.parametrize("language", ["triton", "python"])
def test_triton(language, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    import torch

    for number, case in enumerate(case for case in cases(24, 60) if case.offsets.size > 1):
        loads = [f"tl.load(at + {j} * count + i, mask=i < count)" for j in range(len(case.axes))]
        path = tmp_path / f"kernel{number}.py"
        path.write_text(
            triton_code(emit(case, language), language)
            + TRITON_KERNEL.format(
                parameters="".join(f", {axis}" for axis in case.unknown),
                arguments=", ".join([*loads, *case.unknown]),
            )
        )
        out = torch.full(case.stored.shape, -1, dtype=torch.int32)
        at, count = torch.from_numpy(np.indices(case.offsets.shape)), case.offsets.size
        scatter = runpy.run_path(str(path))["scatter"]
        scatter[(1,)](out, at, count, *case.unknown.values(), BLOCK=1 << count.bit_length())
        np.testing.assert_array_equal(out.numpy(), case.stored, case.layout)


TRITON_COPY = """
import triton.language as tl
from triton.backends.compiler import GPUTarget

@triton.jit
def copy(source, target):
    r, c = tl.arange(0, 64)[:, None], tl.arange(0, 64)[None, :]
    tl.store(target + r * 64 + c, tl.load(source + x_offset(r, c, 64)))

aligned = {(i,): [["tt.divisibility", 16]] for i in range(2)}
source = triton.compiler.ASTSource(copy, {"source": "*fp16", "target": "*fp16"}, attrs=aligned)
kernel = triton.compile(source, target=GPUTarget("cuda", 80, 32))
print(kernel.asm["ttir"], kernel.asm["ptx"])
"""


@pytest.mark.parametrize(
    ("layout", "language", "bits", "loads"),
    [
        ("CR8c", "triton", 64, 4),
        ("CR8c", "triton", 32, 4),
        ("RC^3,3,3", "triton", 64, 4),
        ("RC", "python", 64, 4),
    ],
)
def test_triton_compiles_wide_loads(layout, language, bits, loads, tmp_path):
    """Each of 128 threads loads 32 elements. Triton's interpreter must be off, hence a process."""
    code = Layout(layout).emit(language, "RC", {"C": 64}, index=f"i{bits}")
    (tmp_path / "kernel.py").write_text(triton_code(code, language) + TRITON_COPY)
    compiling = os.environ | {"TRITON_INTERPRET": "0"}
    output = subprocess.check_output(
        [sys.executable, tmp_path / "kernel.py"], text=True, env=compiling
    )
    assert len(re.findall(r"ld\.global", output)) == loads
    assert ("xi64>" in output) == (bits == 64)


TRITON_LANES = """
@triton.jit
def offsets(out):
    lane, reg = tl.arange(0, 32)[:, None], tl.arange(0, 8)[None, :]
    tl.store(out + lane * 8 + reg, x_offset(lane, reg, 1, 2))
"""


@pytest.mark.parametrize("tile", ["MK^3,3,3", "M(K%72)", "MK8k"])
def test_triton_gives_a_lanes_offsets(tile, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    import torch

    access = Access("mma:m16n8k16.a", tile, {"M": 32, "K": 64})
    (tmp_path / "kernel.py").write_text(access.emit("triton") + TRITON_LANES)
    out = torch.zeros((32, 8), dtype=torch.int64)
    runpy.run_path(str(tmp_path / "kernel.py"))["offsets"][(1,)](out)
    np.testing.assert_array_equal(out.numpy(), access.accesses[0].offsets[1, 2])


def test_python_widens_torchs_integers():
    import torch

    offset = names_of(Layout("RC").emit("python", extents={"C": 8192}))["x_offset"]
    row, column = torch.tensor([[300000], [0]], dtype=torch.int32)
    assert offset(row, column, 0).tolist() == [2457600000]


def test_torch(axismap_cli):
    import torch

    for source, target in conversions(25, 200):
        code = axismap_cli(*explain_arguments(source, target), "--lang", "torch").stdout
        x = torch.from_numpy(np.where(source.stored < 0, -7, source.stored))
        names = {"torch": torch, "x": x, **source.unknown}
        exec(code, names)
        assert names["x"].is_contiguous()
        np.testing.assert_array_equal(names["x"].numpy(), target.stored, code, strict=True)


DEVICE_CODE = """
#include <axismap/indexer32.h>
#include <axismap/view.h>

__global__ void compact(axm_indexer32 from, axm_indexer32 to, const float *x, float *y) {
    int32_t at[4];
    const int32_t offset = (int32_t)(blockIdx.x * blockDim.x + threadIdx.x);
    if (offset < to.size) {
        const bool is_element = axm_indexer32_coordinates(&to, 4, offset, at);
        y[offset] = is_element ? x[axm_indexer32_offset(&from, 4, at)] : 0;
    }
}

__global__ void strided(axm_view view, float *y) {
    const int64_t at[2] = {blockIdx.x, threadIdx.x};
    y[axm_view_offset(&view, 2, at)] = 0;
}
"""


def test_run_time_indexing_stays_in_a_gpus_registers(tmp_path):
    (tmp_path / "kernels.cu").write_text(DEVICE_CODE)
    include = Path(__file__).parents[2] / "include"
    command = ["nvcc", "-I", include, "--Werror", "all-warnings", "--resource-usage", "-cubin"]
    usage = subprocess.check_output(
        [*command, "kernels.cu"], cwd=tmp_path, stderr=subprocess.STDOUT, text=True
    )
    assert re.findall(r"(\d+) bytes stack frame", usage) == ["0", "0"], usage
