import re
from pathlib import Path

import numpy as np
import pytest
from packing import pack

MANUAL = Path(__file__).resolve().parents[4] / "docs" / "presets.md"


def manual_rows():
    """Yields (name, layout, how it was checked) from the manual's two tables."""
    kinds = []
    for line in MANUAL.read_text().splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        quoted = [re.findall(r"`(.+?)`", cell) for cell in cells]
        if cells[:1] == ["Framework"]:
            kinds = quoted[1:-1]
        elif cells[-1:] in (["run"], ["from documentation"]) and ":" in cells[0]:
            yield quoted[0][0], quoted[1][0], cells[-1]
        elif cells[-1:] in (["run"], ["from documentation"]):
            for (kind,), layouts in zip(kinds, quoted[1:-1], strict=True):
                for layout in layouts:
                    yield from ((f"{name}:{kind}", layout, cells[-1]) for name in quoted[0])


def test_the_manual_lists_the_same_presets(axismap_cli):
    listing = axismap_cli("presets").stdout
    rows = re.findall(r"^(\S+) +(.+?) +(run|from documentation)\b", listing, re.M)
    assert len(rows) == len(listing.splitlines())
    assert sorted(rows) == sorted(manual_rows())
    assert re.search(r"^ascend:NC1HWC0 .*\? is a block of 32 bytes$", listing, re.M)


@pytest.mark.parametrize(("cast", "layout"), [("f16", "NCHW16c"), ("i8", "NCHW32c")])
def test_blocks_in_bytes_follow_their_own_side(axismap_cli, tmp_path, cast, layout):
    x = np.arange(120, dtype=np.float32).reshape(1, 20, 2, 3)
    np.save(tmp_path / "x.npy", x)
    axismap_cli("convert", "x.npy", "y.npy", "--from=NCHW", "--to=ascend:NC1HWC0", "--cast", cast)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), pack(x, "NCHW", layout))
