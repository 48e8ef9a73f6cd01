"""Times axismap on a GPU beside a copy, PyTorch (eager and compiled) and CuPy, in one process.

usage: peers.py PATH_OF_AXISMAP_CUDA_BENCH, which lists the cases

Every contender writes into memory that exists already, on the default stream, and its result is
checked first. Figures are shares of the speed of a copy that moves as many bytes.
"""

import statistics
import subprocess
import sys
from typing import NamedTuple

import axismap
import torch

try:
    import cupy
except ModuleNotFoundError:  # a machine without a network may have only PyTorch
    cupy = None

DEVICE = "cuda"
TYPES = {"f32": torch.float32, "f16": torch.float16, "i8": torch.int8, "u8": torch.uint8}
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
CALLS, ROUNDS = 20, 15


class Case(NamedTuple):
    name: str
    source: str
    target: str
    dtype: str
    normalises: bool
    shape: tuple[int, ...]

    def as_transpose(self):
        """The shape to view the source in, and the order to put its dimensions in."""
        if self.target == "NCHW32c":
            n, c, h, w = self.shape
            return (n, c // 32, 32, h, w), (0, 1, 3, 4, 2)
        return self.shape, tuple(self.source.index(axis) for axis in self.target)


def read_cases(benchmark):
    for line in subprocess.check_output([benchmark, "--list"], text=True).splitlines():
        name, source, target, dtype, normalises, *shape = line.split(",")
        yield Case(name, source, target, dtype, normalises == "1", tuple(map(int, shape)))


def channel_numbers():
    mean, std = (torch.tensor(each, device=DEVICE).view(3, 1, 1) for each in (MEAN, STD))
    return mean, 1 / std


def with_axismap(case, x, out):
    steps = {"cast": "f16", "mean": MEAN, "std": STD} if case.normalises else {}
    plan = axismap.Plan(case.source, case.target, case.shape, case.dtype, **steps)
    return lambda: plan(x, out=out)


def with_torch(case, x, out, compiled=False):
    shape, order = case.as_transpose()
    mean, inverse = channel_numbers()

    def run(x, out):
        view = x.view(shape).permute(order)
        out.copy_((view - mean) * inverse if case.normalises else view)

    if compiled:
        torch.compiler.reset()  # or the ninth case would pass the limit on recompiling
        run = torch.compile(run, dynamic=False, fullgraph=True)
    return lambda: run(x, out)


def with_compiled_torch(case, x, out):
    return with_torch(case, x, out, compiled=True)


def with_cupy(case, x, out):
    shape, order = case.as_transpose()
    view, target = cupy.from_dlpack(x).reshape(shape).transpose(order), cupy.from_dlpack(out)
    if not case.normalises:
        return lambda: cupy.copyto(target, view)
    mean, inverse = map(cupy.from_dlpack, channel_numbers())
    fused = cupy.ElementwiseKernel(
        "uint8 x, float32 mean, float32 inverse", "float16 y", "y = (x - mean) * inverse"
    )
    return lambda: fused(view, mean, inverse, target)


CONTENDERS = {
    "axismap": with_axismap,
    "PyTorch": with_torch,
    "compiled": with_compiled_torch,
    **({"CuPy": with_cupy} if cupy else {}),
}


def seconds_for(call):
    """The median round. Each starts with work queued, so that the GPU never waits for Python."""
    rounds = []
    for _ in range(ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        call()
        start.record()
        for _ in range(CALLS):
            call()
        end.record()
        end.synchronize()
        rounds.append(start.elapsed_time(end) / 1e3 / CALLS)
    return statistics.median(rounds)


def measure(case):
    """Returns the copy's GB/s, and each contender's share of it."""
    low = 0 if case.dtype == "u8" else -128
    x = torch.randint(low, low + 256, case.shape, device=DEVICE, dtype=torch.int16)
    x = x.to(TYPES[case.dtype])
    shape, order = case.as_transpose()
    result_type = torch.float16 if case.normalises else x.dtype
    expected = torch.empty([shape[i] for i in order], dtype=result_type, device=DEVICE)
    with_torch(case, x, expected)()

    copied = torch.empty((2, (x.nbytes + expected.nbytes) // 2), dtype=torch.uint8, device=DEVICE)
    copy = seconds_for(lambda: copied[0].copy_(copied[1]))
    shares = {}
    for name, prepare in CONTENDERS.items():
        out = torch.zeros_like(expected)
        call = prepare(case, x, out)
        call()
        torch.testing.assert_close(out, expected, msg=f"{name} is wrong on {case.name}")
        shares[name] = copy / seconds_for(call)
    return copied.nbytes / copy / 1e9, shares


def print_row(title, speed, cells):
    print(f"{title:28}{speed:>10}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def main(benchmark):
    cupy_version = cupy.__version__ if cupy else "is not installed"
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, CuPy {cupy_version}")
    print_row("", "copy GB/s", CONTENDERS)
    rows = []
    for case in read_cases(benchmark):
        speed, shares = measure(case)
        print_row(case.name, f"{speed:.0f}", (f"{share:.2f}" for share in shares.values()))
        rows.append(shares)
    for title, summary in [("geometric mean", statistics.geometric_mean), ("least", min)]:
        print_row(title, "", (f"{summary(row[name] for row in rows):.2f}" for name in CONTENDERS))
    wins = sum(max(row, key=row.get) == "axismap" for row in rows)
    print(f"axismap is ahead of the best peer in {wins} of {len(rows)} cases")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
