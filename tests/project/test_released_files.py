"""Files that a release wrote open in every later one, and mean the same.

Each release adds a folder to released/, with write_release_files.py, and never changes it.
"""

import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file
from toolchain import RELEASES, ROOT
from write_release_files import AWQ_RULE, CODES, NIBBLES, SHARD_RULES, TENSOR, TOKENS, rule_options


def since(*first):
    later = [each for each in RELEASES if tuple(map(int, each.name.split("."))) >= first]
    return pytest.mark.parametrize("release", later, ids=lambda folder: folder.name)


def read(axismap_cli, path, *options):
    axismap_cli("convert", path, "read.npy", *options)
    return np.load(axismap_cli.folder / "read.npy")


@since(1, 0)
@pytest.mark.parametrize("extension", ["npy", "safetensors", "arrow", "arrows"])
def test_values(axismap_cli, release, extension):
    values = read(axismap_cli, release / f"nhwc.{extension}")
    np.testing.assert_array_equal(values, TENSOR.transpose(0, 2, 3, 1), strict=True)


@since(1, 0)
def test_an_arrow_column_still_names_its_layout(axismap_cli, release):
    values = read(axismap_cli, release / "nhwc.arrow", "--to", "NCHW")
    np.testing.assert_array_equal(values, TENSOR, strict=True)


@since(1, 0)
def test_a_checkpoints_record_still_gives_its_layout_and_true_extents(axismap_cli, release):
    blocked = release / "blocked.safetensors"
    axismap_cli("weights", blocked, "again.safetensors", "--rule", "*: NCHW -> NCHW2c")
    axismap_cli("weights", "again.safetensors", "plain.safetensors", "--rule", "*: NCHW2c -> NCHW")
    np.testing.assert_array_equal(read(axismap_cli, "plain.safetensors"), TENSOR, strict=True)


@since(1, 1)
def test_4_bit_elements(axismap_cli, release):
    options = "--dtype", "uint4", "--from", "CHWN", "--to", "NCHW", "--cast", "u8"
    values = read(axismap_cli, release / "uint4.npy", *options)
    np.testing.assert_array_equal(values, NIBBLES, strict=True)
    pairs = read(axismap_cli, release / "f4.safetensors")
    np.testing.assert_array_equal(pairs[..., 0], NIBBLES[0] | NIBBLES[1] << 4, strict=True)


@since(1, 1)
def test_records_of_pitches_steps_and_swizzles(axismap_cli, release):
    rules = rule_options(f"{name}: {layout} -> NCHW" for name, layout in TOKENS.items())
    axismap_cli("weights", release / "tokens.safetensors", "plain.safetensors", *rules)
    tensors = load_file(axismap_cli.folder / "plain.safetensors")
    for name in TOKENS:
        np.testing.assert_array_equal(tensors[name], TENSOR, strict=True)


@since(1, 1)
def test_a_ported_folder_is_not_ported_twice_and_may_be_replaced(axismap_cli, release):
    folder = shutil.copytree(release / "shards", axismap_cli.folder / "shards")
    report = axismap_cli("weights", folder, folder, *rule_options(SHARD_RULES)).stdout
    assert report.endswith("0 converted, 4 skipped, 0 copied\n")
    tensors = load_file(folder / "a.safetensors") | load_file(folder / "b.safetensors")
    expected = {
        "new.weight": TENSOR[:, [2, 0, 1]].transpose(0, 2, 3, 1),
        "piece.q": TENSOR[0],
        "piece.k": TENSOR[1],
        "joined": np.stack([TENSOR, TENSOR]),
    }
    np.testing.assert_equal(tensors, expected)


@since(1, 1)
def test_an_order_record_still_contradicts_another_order(axismap_cli, release):
    rule = "new.weight: NHWC -> NHWC order C=1,0,2"
    assert "C=2,0,1" in axismap_cli.error("weights", release / "shards", "out", "--rule", rule)


@since(1, 1)
def test_a_record_opens_even_if_its_text_may_not_be_typed(axismap_cli, release):
    path = release / "reversed.safetensors"
    np.testing.assert_array_equal(read(axismap_cli, path, "--to=NCHW"), TENSOR, strict=True)
    axismap_cli("weights", path, "plain.safetensors", "--rule", "*: N -H -W -C -> NCHW")
    np.testing.assert_array_equal(read(axismap_cli, "plain.safetensors"), TENSOR, strict=True)


def test_a_record_that_counts_whole_integers_opens_but_is_mispacked(axismap_cli):
    path = ROOT / "tests" / "project" / "released" / "1.1.0" / "awq.safetensors"
    np.testing.assert_array_equal(read(axismap_cli, path), load_file(path)["w"], strict=True)
    assert read(axismap_cli, path, "--to=KN").shape == (16, 5)
    for line in (
        ["weights", "--rule", AWQ_RULE],
        ["weights", "--rule", "w: awq:qweight -> marlin:qweight"],
        ["weights", "--rule", "w: KN -> awq:qweight"],
        ["convert", "--from=awq:qweight", "--to=KN"],
    ):
        assert "mis-packed" in axismap_cli.error(*line, path, "out.safetensors")


@since(2, 0)
def test_records_of_4_bit_types_of_from_and_of_convert(axismap_cli, release):
    path = release / "awq.safetensors"
    np.testing.assert_array_equal(read(axismap_cli, path, "--to=KN"), CODES, strict=True)
    line = ["weights", path, "out.safetensors", "--rule"]
    assert "1 skipped" in axismap_cli(*line, AWQ_RULE).stdout
    assert "was converted from" in axismap_cli.error(*line, "w: marlin:qweight -> awq:qweight")
    values = read(axismap_cli, release / "padded.safetensors", "--to=NCHW")
    np.testing.assert_array_equal(values, TENSOR, strict=True)


def test_the_version_has_its_folder_its_changes_and_its_man_page(axismap_cli):
    version = axismap_cli("--version").stdout.split()[1]
    assert version in [release.name for release in RELEASES]
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()
    assert f'"axismap {version}"' in (ROOT / "docs" / "axismap.1").read_text()
