"""Emitted conversions beside plain hand-written loops: time here, instructions on a Cortex-M4."""

import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The function of conversions_by_hand.h, its layouts and type, and N, C, H and W.
CASES = [
    ("to_planes", "NHWC", "NCHW", "u8", (1, 3, 96, 96)),
    ("to_pixels", "NCHW", "NHWC", "f32", (2, 20, 23, 29)),
    ("to_bgr", "NHWC", "NHW-C", "u8", (1, 3, 96, 96)),
    ("upside_down", "NHWC", "N-HWC", "u8", (1, 3, 96, 96)),
    ("to_rgba", "NHWC", "NHW(C4c)", "u8", (1, 3, 96, 96)),
    ("to_pitch", "NHWC", "NH(WC%64)", "u8", (1, 3, 90, 90)),
    ("to_blocks", "NCHW", "NCHW8c", "f32", (2, 20, 23, 29)),
    ("to_blocks", "NCHW", "NCHW8c", "f32", (1, 3, 64, 64)),
    ("from_blocks", "NCHW8c", "NHWC", "f32", (2, 20, 23, 29)),
    ("to_tiles", "NCHW", "NCHW4c4n", "i8", (62, 30, 3, 3)),
    ("thirds_to_eighths", "NCHW3c", "NCHW8c", "i16", (2, 20, 23, 29)),
]
SIGNATURE = "(const void *restrict x, void *restrict y)"
CORTEX_M4 = "arm-none-eabi-gcc -Os -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
BOARD = "--specs=rdimon.specs -Wl,--section-start=.vectors=0,--undefined=board_vectors"
QEMU = "qemu-system-arm -M mps2-an386 -display none -semihosting -icount shift=0 -kernel"


def write_cases(axismap, path):
    """Each case twice: with extents that the compiler knows, and with ones that it does not."""
    lines, rows = ['#include "conversions_by_hand.h"'], []
    for number, (by_hand, source, target, dtype, extents) in enumerate(CASES):
        lines.append(f"static volatile int e{number}[] = {{{str(extents)[1:-1]}}};")
        for is_known in (True, False):
            name = f"x{len(rows)}"
            emit = [axismap, "emit", source, "--to", target, "--lang=c", "--dtype", dtype]
            emit += ["--name", name, "--axes=NCHW"]
            emit += [f"--axis={a}={n}" for a, n in zip("NCHW", extents, strict=True) if is_known]
            given = "".join(
                f", {n if is_known else f'e{number}[{i}]'}" for i, n in enumerate(extents)
            )
            unknown = "" if is_known else given
            lines += [
                subprocess.check_output(emit, text=True),
                f"static void {name}_by_hand{SIGNATURE} {{ {by_hand}(x, y{given}); }}",
                f"static void {name}{SIGNATURE} {{ {name}_convert(x, y{unknown}); }}",
            ]
            rows.append(f"{{{name}_by_hand, {name}}},")
    path.write_text(
        "\n".join(
            [*lines, "void (*const pairs[][2])(const void *, void *) = {", *rows, "{0}};", ""]
        )
    )


def compare(build, compilers, flags):
    folder = build / "kernels" / "conversions"
    folder.mkdir(parents=True, exist_ok=True)
    write_cases(build / "bin" / "axismap", folder / "cases.c")
    targets = {Path(each).name: ([each, *flags], []) for each in compilers}
    if shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm"):
        board = HERE.parents[1] / "targets" / "board.c"
        targets["Cortex-M4"] = [*CORTEX_M4.split(), *BOARD.split(), board], QEMU.split()
    columns = []
    for name, (compiler, runner) in targets.items():
        sources = HERE / "conversions.c", folder / "cases.c"
        subprocess.check_call([*compiler, "-I", HERE, *sources, "-o", folder / name])
        ratios = subprocess.check_output([*runner, folder / name], text=True).split()
        columns.append(
            [f"{known} {unknown}" for known, unknown in zip(ratios[::2], ratios[1::2], strict=True)]
        )
    print("As multiples of by hand, with known extents and with unknown ones")
    print(f"{'':42}" + "".join(f"{name:>12}" for name in targets))
    for (_, source, target, dtype, extents), *cells in zip(CASES, *columns, strict=True):
        case = f"{source} to {target}, {dtype} {extents}"
        print(f"{case:42}" + "".join(f"{cell:>12}" for cell in cells))
