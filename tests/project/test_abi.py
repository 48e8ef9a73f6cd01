"""The libraries export what their headers declare and nothing else, and that does not drift."""

import sys

import abi
import pytest
from toolchain import HEADERS, PART_OF_HEADER, library, symbols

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


def test_the_shared_library_exports_exactly_what_is_declared(prefix):
    exported = symbols(library(prefix, "libaxismap.so"), "--dynamic", "--defined-only")
    assert exported == declared(leaving_out={"cuda"})


def test_the_shared_core_exports_exactly_its_own_part(prefix):
    exported = symbols(library(prefix, "libaxismap_core.so"), "--dynamic", "--defined-only")
    assert exported == declared(leaving_out={"arrow", "cuda", "threads"})


def test_the_static_library_defines_only_names_with_its_prefix(prefix):
    names = symbols(library(prefix, "libaxismap.a"))
    assert "axm_plan_run" in names
    assert {name for name in names if not name.startswith(("axm_", "__x86."))} == set()


def test_the_library_never_aborts_exits_or_prints(prefix):
    called = symbols(library(prefix, "libaxismap.a"), "--undefined-only")
    assert "free" in called
    assert not called & {"abort", "exit", "_exit", "__assert_fail", "stdout", "stderr"}
    assert not called & {"printf", "__printf_chk", "puts", "putchar", "perror"}
