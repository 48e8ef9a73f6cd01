"""The pictures are read back, cell by cell."""

from pathlib import Path
from xml.etree import ElementTree

import axismap
import numpy as np
import pytest
from axismap import Access, Layout, Plan

DOCS = Path(__file__).resolve().parents[2] / "docs"


def cells(svg):
    """(upper label, lower label, colour, is framed, is in conflict) for each."""
    nodes = [*ElementTree.fromstring(svg), ElementTree.Element("end")]
    return [
        (
            nodes[i + 1].text,
            nodes[i + 2].text,
            node.get("fill"),
            "stroke" in node.attrib,
            nodes[i + 3].get("class") == "conflict",
        )
        for i, node in enumerate(nodes)
        if node.tag.endswith("rect") and "x" in node.attrib
    ]


@pytest.mark.parametrize(("tile", "has_conflicts"), [("MK", True), ("MK^3,3,3", False)])
def test_an_access(tile, has_conflicts):
    access = Access("ldmatrix:x4.a", tile, {"M": 16, "K": 64})
    found = cells(access.svg())
    key = [colour for _, _, colour, _, _ in found[-32:]]
    assert (len(found), len(set(key))) == (2 * 1024 + 32, 32)
    for m, k in np.ndindex(16, 64):
        lane, offset = m + k // 8 % 2 * 16, m * 64 + (k if has_conflicts else k ^ m % 8 * 8)
        marks = m < 8 and k < 8, has_conflicts
        assert found[m * 64 + k] == (str(lane), str(k % 8), key[lane], *marks)
        assert found[1024 + m * 64 + k] == (str(lane), str(k % 8), key[offset // 2 % 32], *marks)
    assert cells(access.svg("bank")) == found[1024:]


def test_only_the_lanes_in_conflict_are_marked():
    found = cells(Access("(KM)1 M=3 K=1", "MK", {"M": 3, "K": 16}, "f32").svg("lane"))
    assert [cell[4] for cell in found[:48]] == [True] * 16 + [False] * 16 + [True] * 16


def test_shared_elements_and_amd():
    bias = cells(Access("mma:m16n8k16.c", "N", {"N": 8}, "f32").svg("lane"))
    assert [cell[0] for cell in bias[:8]] == ["0+", "0+", "1+", "1+", "2+", "2+", "3+", "3+"]
    amd = cells(Access("mfma:32x32x8.a", "MK", {"M": 32, "K": 8}).svg())
    assert len(amd) == 256 + 32
    assert amd[255][:2] == ("63", "3")
    assert not any(cell[3] or cell[4] for cell in amd)


def test_a_layout_and_a_plan():
    labels = [cell[:2] for cell in cells(Layout("C2c")._repr_svg_())]
    assert labels == [("0", "0"), ("1", "1"), ("2", "2"), (None, None)]
    plan = Plan("CW", "-WC2c", (3, 5), "i32", pad=-1)
    moved = plan(np.arange(15, dtype=np.int32).reshape(3, 5)).ravel().tolist()
    assert [int(cell[1] or -1) for cell in cells(plan._repr_svg_())] == [*range(15), *moved]


def test_a_notebook_gets_a_bounded_picture():
    things = [Layout(name, "f16") for name in axismap.presets()]
    things += [Layout(text) for text in ["", "1", "ABCDEFGHIJKLMNOP", "HW^5,20,9", "C4096c"]]
    things += [
        Plan("HW", to, shape, "u8")
        for to in ["WH", "HW^3,3,3"]
        for shape in [(4096, 4096), (0, 64)]
    ]
    things.append(Access(["ldmatrix:x4.a"] * 3, "MK", {"M": 256, "K": 256}))
    for thing in things:
        svg = thing._repr_svg_()
        assert len(cells(svg)) <= 2048 + 32, thing
        assert len(svg) < 500_000, thing
    assert Layout("HW^20,20,20")._repr_svg_() is not None
    assert Layout("ABCD^20,20,20")._repr_svg_() is None


@pytest.mark.parametrize(("name", "options"), [("conflict", []), ("swizzled", ["--solve"])])
def test_the_manuals_pictures_are_current(axismap_cli, tmp_path, name, options):
    tile = "--tile=MK", "--axis=M=16,K=64", "--colour=bank"
    axismap_cli("access", "ldmatrix:x4.a", *tile, *options, "--svg=tile.svg")
    assert (tmp_path / "tile.svg").read_text() == (DOCS / f"tile-{name}.svg").read_text()
