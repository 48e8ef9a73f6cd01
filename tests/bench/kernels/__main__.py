"""Times kernels on emitted code and on views, beside the same written by hand for each layout."""

import argparse
import os
import subprocess
from pathlib import Path

import conversions

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = Path(os.environ.get("AXISMAP_BUILD_DIR", ROOT / "build" / "test"))

# Each layout's name in the code, and its settings for emitted.h.
LAYOUTS = {
    "nhwc": ("NHWC", "BLOCKS=1 LANES=C ROW_HINT="),
    "nchw": ("NCHW", "BLOCKS=C LANES=1 ROW_HINT="),
    "padded": ("NHW(C8c)", "BLOCKS=1 LANES=x_size(1,C,1,1) ROW_HINT="),
    "blocked": ("NCHW8c", "BLOCKS=(C+7)/8 LANES=8 ROW_HINT=NOT_VECTORISED"),
}
# Aligned loops keep the linker's placement out of a comparison of equal code.
FLAGS = ["-std=c11", "-O3", "-falign-loops=64", "-D_XOPEN_SOURCE=700", f"-I{ROOT / 'include'}"]


def build(compiler, flags):
    folder = BUILD / "kernels" / Path(compiler).name
    folder.mkdir(parents=True, exist_ok=True)
    command = [compiler, *FLAGS, *flags]
    for name, (layout, macros) in LAYOUTS.items():
        emit = [BUILD / "bin" / "axismap", "emit", layout, "--lang", "c", "--axes", "NCHW"]
        (folder / f"{name}.h").write_bytes(subprocess.check_output(emit))
        settings = ["-include", folder / f"{name}.h", *(f"-D{each}" for each in macros.split())]
        settings += [f"-DPOOL=emitted_pool_{name}", f"-DDEPTHWISE=emitted_depthwise_{name}"]
        subprocess.check_call(
            [*command, *settings, "-c", "-xc", HERE / "emitted.h", "-o", folder / f"{name}.o"]
        )
    inputs = [HERE / "main.c", HERE / "by_hand.c", HERE / "run_time.c"]
    inputs += [*(folder / f"{name}.o" for name in LAYOUTS), BUILD / "src" / "libaxismap_core.a"]
    subprocess.check_call([*command, *inputs, "-lm", "-o", folder / "kernels"])
    return folder / "kernels"


def main():
    parser = argparse.ArgumentParser("./dev bench --kernels", description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["1,64,56,56", "2,100,29,31"], help="N,C,H,W")
    parser.add_argument("--compiler", action="append", help="by default gcc and clang")
    parser.add_argument("--flags", default="", help="more for the compiler, as in --flags=-mavx2")
    parser.add_argument("--conversions", action="store_true", help=conversions.__doc__)
    options = parser.parse_args()
    if options.conversions:
        conversions.compare(
            BUILD, options.compiler or ["gcc", "clang"], FLAGS + options.flags.split()
        )
        return
    for compiler in options.compiler or ["gcc", "clang"]:
        program = build(compiler, options.flags.split())
        for shape in options.shapes:
            print(f"\n{compiler}, N,C,H,W = {shape}; times as multiples of by hand", flush=True)
            subprocess.check_call([program, *shape.split(",")])


main()
