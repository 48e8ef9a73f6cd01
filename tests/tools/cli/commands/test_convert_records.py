"""What `convert` records in safetensors, and how every command reads a file's own layout."""

import numpy as np
import pytest
from checkpoints import metadata
from handmade import assert_same, counting
from safetensors.numpy import save_file

X = counting(3, 5, 7, dtype=np.float32)


@pytest.fixture(autouse=True)
def _plain(tmp_path):
    np.save(tmp_path / "x.npy", X)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--to CHW", X),
        ("--from CHW8c --to CHW", X),
        ("--from DHW8d --to DHW", X),
        ("--to -CHW", X[::-1]),
        ("--from -CHW8c --to CHW", X[::-1]),
    ],
)
def test_padding_does_not_come_back_as_channels(axismap_cli, tmp_path, options, expected):
    axismap_cli("convert", "x.npy", "x.safetensors", "--from=CHW", "--to=CHW8c")
    assert metadata(tmp_path / "x.safetensors") == {
        "format": "pt",
        "axismap.layout.tensor": "CHW8c C=3 H=5 W=7",
    }
    axismap_cli("convert", "x.safetensors", "y.npy", *options.split())
    assert_same(np.load(tmp_path / "y.npy"), expected)


@pytest.mark.parametrize("file", ["y.safetensors", "y.arrow"])
@pytest.mark.parametrize(
    "line",
    [
        "convert {} z.npy --from NWH --to NHW",
        "diff {} x.npy --from NWH --to NHW",
        "diff x.npy {} --from NHW --to NWH",
        "detect {} x.npy --from NWH",
    ],
)
def test_a_layout_that_contradicts_the_file(axismap_cli, tmp_path, file, line):
    np.save(tmp_path / "x.npy", X[..., :5])
    np.save(tmp_path / "y.npy", X[..., :5].swapaxes(1, 2))
    axismap_cli("convert", "y.npy", file, "--from=NHW")
    words = line.format(file).split()
    assert "says NWH, but the file says NHW; leave out" in axismap_cli.error(*words)
    axismap_cli(*words, "--afresh")


def test_another_letter_for_the_rows_or_the_batch_hides_nothing(axismap_cli, tmp_path):
    axismap_cli("convert", "x.npy", "x.arrow", "--from=NHW")
    assert "file says NHW" in axismap_cli.error("convert", "x.arrow", "y.npy", "--from=BWH")
    axismap_cli("convert", "x.npy", "x.safetensors", "--from=CHW", "--to=1CHW8c")
    line = ["convert", "x.safetensors", "y.npy", "--to=NCHW"]
    assert "file says 1CHW8c" in axismap_cli.error(*line, "--from=NHWC8c")
    axismap_cli(*line, "--from=NCHW8c")
    assert_same(np.load(tmp_path / "y.npy"), X[None])


@pytest.mark.parametrize(("layout", "read"), [("BNC", "BNC"), ("RBN", "CBN")])
def test_a_columns_names_count_if_one_is_n(axismap_cli, tmp_path, layout, read):
    swapped = read[0] + read[2] + read[1]
    axismap_cli("convert", "x.npy", "x.arrow", "--from", layout)
    line = ["convert", "x.arrow", "y.npy"]
    assert f"file says {read}" in axismap_cli.error(*line, "--from", swapped)
    axismap_cli(*line, "--to", swapped)
    assert_same(np.load(tmp_path / "y.npy"), X.swapaxes(1, 2))


def test_another_letter_hides_no_swap_within_a_dimension(axismap_cli, tmp_path):
    axismap_cli("convert", "x.npy", "x.safetensors", "--from=CHW", "--to=C(HW)")
    line = ["convert", "x.safetensors", "y.npy", "--to=DHW", "--axis=H=5"]
    assert "file says C(HW)" in axismap_cli.error(*line, "--from=D(WH)")
    axismap_cli(*line, "--from=D(HW)")
    assert_same(np.load(tmp_path / "y.npy"), X)


def test_another_letter_hides_no_padding(axismap_cli, tmp_path):
    axismap_cli("convert", "x.npy", "x.safetensors", "--from=CHW", "--to=HW(C8c)")
    line = ["convert", "x.safetensors", "y.npy", "--to=CTW"]
    assert "file says HW(C8c)" in axismap_cli.error(*line, "--from=TWC")
    axismap_cli(*line, "--from=TW(C8c)")
    assert_same(np.load(tmp_path / "y.npy"), X)


def test_an_old_record_is_listed_as_it_can_be_typed(axismap_cli, tmp_path):
    save_file({"x": X}, tmp_path / "x.safetensors", {"axismap.layout.x": "C-H-W C=3 H=5 W=7"})
    for options in ([], ["--json"]):
        assert "C -H -W C=3 H=5 W=7" in axismap_cli("info", "x.safetensors", *options).stdout
    axismap_cli("convert", "x.safetensors", "y.npy", "--from=C -H -W", "--to=CHW")
    assert_same(np.load(tmp_path / "y.npy"), X[:, ::-1, ::-1])


def test_other_letters_contradict_nothing(axismap_cli, tmp_path):
    axismap_cli("convert", "x.npy", "x.safetensors", "--from=CHW")
    axismap_cli("convert", "x.safetensors", "y.npy", "--from=OIK", "--to=IKO")
    assert_same(np.load(tmp_path / "y.npy"), X.transpose(1, 2, 0))


def test_a_new_layout_ends_the_record_of_a_rules_from(axismap_cli, tmp_path):
    save_file({"x": X}, tmp_path / "x.safetensors")
    files = ["x.safetensors"] * 2
    axismap_cli("weights", *files, "--rule=x: CHW -> HWC")
    axismap_cli("convert", *files, "--to=WCH")
    assert "already WCH" in axismap_cli("weights", *files, "--rule=x: HWC -> WCH").stdout
