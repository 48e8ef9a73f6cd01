"""Input that is valid but doubtful keeps its result, and earns one note on standard error."""

import numpy as np
import pytest
from handmade import assert_same, counting
from safetensors.numpy import save_file


def notes(result):
    lines = result.stderr.splitlines()
    assert all(line.startswith("axismap: note: ") for line in lines), lines
    return lines


@pytest.fixture
def uses(tmp_path):
    """Every place where a command reads a layout. `plain` means the same, and earns no note."""

    def lines(layout, plain, x):
        np.save(tmp_path / "x.npy", x)
        save_file({f"w{i}": x for i in range(3)}, tmp_path / "x.safetensors")
        (tmp_path / "rules").write_text(f"w0: {layout} -> {plain}\nw*: {layout} -> {layout}\n")
        shape = "--shape", ",".join(map(str, x.shape))
        sides = [(layout, plain), (plain, layout), (layout, layout)]
        for source, target in sides:
            yield "convert", "x.npy", "y.npy", "--from", source, "--to", target
            yield "diff", "x.npy", "x.npy", "--from", source, "--to", target
            yield "explain", source, target, *shape
            yield "index", source, "--to", target, "--offset=0", *shape
            yield "weights", "x.safetensors", "y.safetensors", f"--rule=*: {source} -> {target}"
        yield "detect", "x.npy", "x.npy", "--from", layout
        yield "weights", "x.safetensors", "y.safetensors", "--rules=rules", "--dry-run"

    return lines


@pytest.mark.parametrize(
    ("layout", "shape"),
    [("n h w c", (2, 3, 5, 7)), ("HW-C", (2, 3, 5)), ("mnn:NC4HW4", (1, 2, 3, 5, 4))],
)
def test_a_plain_layout_earns_none(axismap_cli, uses, layout, shape):
    for line in uses(layout, layout, counting(*shape, dtype=np.float32)):
        assert axismap_cli(*line).stderr == "", line


@pytest.mark.parametrize("layout", ["N-H-W-C", "seq dim", "b h p1 w"])
def test_every_command_refuses_doubtful_notation(axismap_cli, uses, layout):
    for line in uses(layout, layout, counting(2, 3, 5, 7)):
        assert "if that is meant" in axismap_cli.error(*line), line


@pytest.mark.parametrize(
    ("dtype", "options", "is_noted"),
    [
        ("uint8", "--mean 124,116,104 --std 58", True),
        ("int16", "--std 58", True),
        ("int8", "--mean 1/2", True),
        ("uint8", "--mean 124 --cast f32", False),
        ("uint8", "--mean 124 --cast u8", False),
        ("uint8", "--scale 1/255 --mean 0.45 --std 0.22", True),
        ("uint8", "--mean 124 --scale 2 --zero-point 128", False),
        ("float16", "--mean 124", False),
    ],
)
def test_normalising_into_an_integer_type(axismap_cli, tmp_path, dtype, options, is_noted):
    np.save(tmp_path / "x.npy", counting(2, 5, 3, dtype=dtype))
    for line in (
        ["convert", "x.npy", "y.npy", "--from=HWC"],
        ["explain", "HWC", "CHW", "--shape=2,5,3", "--dtype", dtype],
    ):
        found = notes(axismap_cli(*line, *options.split()))
        assert ["--cast f32" in note for note in found] == [True] * is_noted


def test_such_an_image_keeps_its_values(axismap_cli, tmp_path):
    np.save(tmp_path / "x.npy", np.uint8([[0, 160, 255], [255, 230, 140]]))
    axismap_cli("convert", "x.npy", "y.npy", "--from=WC", "--mean=124,116,104", "--std=58")
    assert_same(np.load(tmp_path / "y.npy"), np.uint8([[0, 1, 3], [2, 2, 1]]))
