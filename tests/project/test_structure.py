"""Includes point one way, and each part keeps to the libraries that it may use."""

import re

import pytest
from toolchain import HEADERS, PART_OF_HEADER, ROOT, includes

# A part may include itself and the parts of later rows.
ROWS = [
    ["tools/cli", "python"],
    ["tools/checkpoint", "tools/compare"],
    ["tools/formats"],
    ["arrow", "index/json", "move/cuda", "move/threads"],
    ["support/json"],
    ["move/cpu"],
    ["graph", "index", "move"],
    ["domains"],
    ["layout"],
    ["support"],
]
ROW_OF = {part: number for number, row in enumerate(ROWS) for part in row}
CORE_TARGET = {"move/cpu", "graph", "index", "move", "domains", "layout", "support"}

STANDARD_HEADERS = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|math|string"
    r"|std(align|arg|atomic|bool|def|int|io|lib))\.h"
)
COMPILER_HEADERS = re.compile(r"(\w*intrin|cpuid|arm_neon|simde/.*)\.h")

SOURCES = sorted(
    path
    for folder in ("include", "domains", "src")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in {".c", ".h", ".cu", ".cuh"}
)


def part_of(path):
    if path in HEADERS:
        return PART_OF_HEADER.get(path.stem)
    folders = (str(folder).removeprefix("src/") for folder in path.relative_to(ROOT).parents)
    return next((folder for folder in folders if folder in ROW_OF), None)


def faults(path):
    part = part_of(path)
    for name, included in includes(path):
        if included is not None:
            if part_of(included) != part and ROW_OF[part_of(included)] <= ROW_OF[part]:
                yield f"{name} lies in {part_of(included)}, which is not below {part}"
        elif STANDARD_HEADERS.fullmatch(name):
            continue
        elif path in HEADERS:
            yield f"{name} is not standard C, and this header is public"
        elif part in CORE_TARGET and not COMPILER_HEADERS.fullmatch(name):
            yield f"{name} is not standard C, and {part} is part of axismap::core"


@pytest.mark.parametrize("part", ROW_OF)
def test_includes_point_down(part):
    found = [
        f"{path.relative_to(ROOT)}: {fault}"
        for path in SOURCES
        if part_of(path) == part
        for fault in faults(path)
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("part", ["tools/checkpoint", "tools/compare", "tools/formats"])
def test_printing_and_the_process_are_left_to_the_command(part):
    forbidden = re.compile(r"\b(printf|puts|putchar|signal|sigaction|umask)\(|\bstd(out|err)\b")
    paths = [path for path in SOURCES if part_of(path) == part]
    assert paths
    assert [path.name for path in paths if forbidden.search(path.read_text())] == []


def test_every_file_belongs_to_a_part():
    assert len(SOURCES) > len(HEADERS) > 0
    assert [path for path in SOURCES if part_of(path) not in ROW_OF] == []
