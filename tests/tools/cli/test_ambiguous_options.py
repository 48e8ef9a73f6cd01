"""Input with two readings gets the right result, or a refusal that names what to write."""

import numpy as np
import pytest
from handmade import assert_same, counting
from safetensors.numpy import save_file


@pytest.fixture
def uses(tmp_path):
    """Every place where a command reads a layout. `plain` means the same, and is taken."""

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
    ("layout", "plain", "shape", "words"),
    [
        ("mnn:NC4HW4", "NCHW4c", (2, 2, 3, 5, 4), "NCHW4c, or mnn3:NC4HW4"),
        ("ascend:NC1HWC0", "NCHW8c", (2, 2, 3, 5, 8), "ascend:NC1HWC0_16"),
    ],
)
def test_every_command_refuses_two_meanings(axismap_cli, uses, layout, plain, shape, words):
    for line in uses(layout, plain, counting(*shape, dtype=np.float32)):
        assert words in axismap_cli.error(*line), line


@pytest.mark.parametrize(
    ("layout", "shape"),
    [("n h w c", (2, 3, 5, 7)), ("HW-C", (2, 3, 5)), ("mnn:NC4HW4", (1, 2, 3, 5, 4))],
)
def test_a_plain_layout_is_taken(axismap_cli, uses, layout, shape):
    for line in uses(layout, layout, counting(*shape, dtype=np.float32)):
        assert axismap_cli(*line).stderr == "", line


@pytest.mark.parametrize("layout", ["N-H-W-C", "seq dim", "b h p1 w"])
def test_every_command_refuses_doubtful_notation(axismap_cli, uses, layout):
    for line in uses(layout, layout, counting(2, 3, 5, 7)):
        assert "if that is meant" in axismap_cli.error(*line), line


def test_normalised_integers_become_f32(axismap_cli, tmp_path):
    x = np.uint8([[0, 160, 255], [255, 230, 140]])
    np.save(tmp_path / "x.npy", x)
    line = "convert", "x.npy", "y.npy", "--from=WC", "--mean=124,116,104", "--std=64"
    assert axismap_cli(*line).stderr == ""
    assert_same(np.load(tmp_path / "y.npy"), np.float32((x - [124, 116, 104]) / 64))
    axismap_cli(*line, "--cast=u8")
    assert_same(np.load(tmp_path / "y.npy"), np.uint8([[0, 1, 2], [2, 2, 1]]))
    assert "give the cast with --cast" in axismap_cli.error(*line, "--scale=1/255")


def test_a_mean_is_not_rounded(axismap_cli, tmp_path):
    np.save(tmp_path / "x.npy", np.float64([1000000000.5, 1000000002]))
    axismap_cli("convert", "x.npy", "y.npy", "--from=C", "--mean=1000000000.25,1000000001")
    assert_same(np.load(tmp_path / "y.npy"), np.float64([0.25, 1]))


def test_zero_points_that_differ_need_a_pad(axismap_cli, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((2, 3), np.float32))
    line = "convert x.npy y.npy --from=CW --to=C(W4w) --cast=u8 --scale=1 --zero-point=3,200"
    assert "give the pad with --pad" in axismap_cli.error(*line.split())
    axismap_cli(*line.split(), "--pad=9")
    assert_same(np.load(tmp_path / "y.npy"), np.uint8([[4, 4, 4, 9], [201, 201, 201, 9]]))


def test_commands_without_a_file_take_a_presets_type(axismap_cli):
    pair = "gptq:qweight", "awq:qweight"
    assert ": uint4 [2,64]" in axismap_cli("explain", *pair, "--shape=2,64").stdout
    assert "byte 4" in axismap_cli("index", pair[0], "--shape=2,64", "K=0", "N=1").stdout
    assert "x_offset" in axismap_cli("emit", pair[1], "--lang=c").stdout
