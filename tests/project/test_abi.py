"""The libraries export what their headers declare and nothing else, and that does not drift."""

import shutil
import sys

import abi
import pytest
from toolchain import HEADERS, INCLUDE, PART_OF_HEADER, RELEASES, library, symbols

RECORDED = [line for line in abi.RECORD.read_text().splitlines() if not line.startswith("#")]
REMEDY = "if this only adds to the interface, run ./dev abi"


def declared(leaving_out):
    headers = [header for header in HEADERS if PART_OF_HEADER[header.stem] not in leaving_out]
    return set(abi.exports(headers))


def test_the_list_of_symbols_is_the_recorded_one():
    assert set(abi.exports()) == {line for line in RECORDED if "=" not in line}, REMEDY


@pytest.mark.skipif(sys.maxsize < 2**32, reason="the record is of a 64-bit system")
def test_structs_and_enums_are_the_recorded_ones():
    assert set(abi.constant_values()) == {line for line in RECORDED if "=" in line}, REMEDY


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_the_headers_only_add_to_each_release(release):
    assert list(abi.breaks(release / "include", INCLUDE)) == []
    abi.redeclare(release / "include", INCLUDE)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("emit", "emit_spec index_formulas"),
        ("checkpoint", "checkpoint_spec checkpoint_change"),
        ("compare", "compare_spec mismatch difference fit detection"),
        ("graph", "graph_answer graph_port graph_choice graph_conversion"),
        ("view", ""),
    ],
)
def test_a_struct_may_grow_where_its_header_says_so(header, names):
    found = abi.growing_structs([INCLUDE / "axismap" / f"{header}.h"])
    assert found == {f"axm_{name}" for name in names.split()}


def edited_release(folder, header, old, new):
    path = shutil.copytree(RELEASES[0] / "include", folder / "include") / "axismap" / header
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return RELEASES[0] / "include", folder / "include"


@pytest.mark.parametrize(
    ("header", "old", "new", "words"),
    [
        ("plan.h", "} axm_plan_spec;", "int64_t added;\n} axm_plan_spec;", None),
        ("plan.h", "} axm_plan_side;", "int64_t added;\n} axm_plan_side;", None),
        ("plan.h", "} axm_parallel;", "char added;\n} axm_parallel;", "added) is a new field"),
        ("plan.h", "char along;", "char along; char added;", "added) is a new field"),
        ("plan.h", "size_t source_offset;", "", "source_offset) is gone"),
        ("plan.h", "REPACK = 3", "REPACK = 4", "AXM_PLAN_REPACK was 3, and is 4"),
        ("plan.h", "axm_plan_extents(", "axm_plan_axes(", "axm_plan_extents is gone"),
        ("layout.h", "TEXT_SIZE 704", "TEXT_SIZE 1024", "AXM_LAYOUT_TEXT_SIZE 704 has changed"),
    ],
)
def test_a_break_is_told_from_an_addition(tmp_path, header, old, new, words):
    found = "\n".join(abi.breaks(*edited_release(tmp_path, header, old, new)))
    assert words in found if words else not found


def test_a_changed_argument_is_a_break(tmp_path):
    with pytest.raises(AssertionError, match="conflicting types"):
        abi.redeclare(*edited_release(tmp_path, "plan.h", "size_t *size,", "int *size,"))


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
