"""The libraries export what their headers declare, and nothing else."""

import re

from toolchain import HEADERS, PART_OF_HEADER, library, symbols


def declared(leaving_out):
    return {
        name
        for header in HEADERS
        if PART_OF_HEADER[header.stem] not in leaving_out
        for name in re.findall(r"^AXM_API\b[^;(]*\b(axm_\w+)[(;]", header.read_text(), re.M)
    }


def test_the_shared_library_exports_exactly_what_is_declared(prefix):
    exported = symbols(library(prefix, "libaxismap.so"), "--dynamic", "--defined-only")
    assert exported == declared(leaving_out={"move/cuda"})


def test_the_shared_core_exports_exactly_its_own_part(prefix):
    exported = symbols(library(prefix, "libaxismap_core.so"), "--dynamic", "--defined-only")
    outside = {"arrow", "move/cuda", "move/threads", "tools/checkpoint", "tools/compare"}
    assert exported == declared(leaving_out=outside)


def test_the_static_library_defines_only_names_with_its_prefix(prefix):
    names = symbols(library(prefix, "libaxismap.a"))
    assert "axm_plan_run" in names
    assert {name for name in names if not name.startswith(("axm_", "__x86."))} == set()


def test_the_library_never_aborts_exits_or_prints(prefix):
    called = symbols(library(prefix, "libaxismap.a"), "--undefined-only")
    assert "free" in called
    assert not called & {"abort", "exit", "_exit", "__assert_fail", "stdout", "stderr"}
    assert not called & {"printf", "__printf_chk", "puts", "putchar", "perror"}
