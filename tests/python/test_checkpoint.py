"""axismap.convert_checkpoint(). tests/tools/checkpoint has the rules and the shards in depth."""

import dataclasses
import os
import signal
import warnings

import axismap
import numpy as np
import pytest
from checkpoints import assert_holds, contents, metadata, save_shards
from handmade import counting, described, safetensors
from safetensors.numpy import save_file

W = counting(6, 5, dtype=np.float32)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_file({"w": W, "b": W[0], "junk": W}, "in.safetensors")


def test_it_gives_the_commands_bytes_and_lists_the_changes(axismap_cli, tmp_path):
    save_shards(tmp_path / "in", {"w": W}, {"b": W[0], "junk": W})
    (tmp_path / "rules.txt").write_text("junk: drop\n")
    rule = "w: (GH)I -> GHI4i order G=1,2,0 as k"
    changes = axismap.convert_checkpoint(
        tmp_path / "in",
        "ours",
        [f"# gates\n{rule}\n", tmp_path / "rules.txt"],
        cast=np.float16,
        metadata={"format": "mlx"},
        axes={"H": 2},
        pad=0.5,
        threads=2,
    )
    assert [dataclasses.astuple(change) for change in changes] == [
        ("converted", "w", "k", "(GH)I", "GHI4i", (6, 5), (3, 2, 2, 4), "G=1,2,0", "f16"),
        ("converted", "b", "b", None, None, (5,), (5,), None, "f16"),
        ("dropped", "junk", None, None, None, (6, 5), None, None, None),
    ]
    padded = np.pad(W.reshape(3, 2, 5)[[1, 2, 0]], [(0, 0), (0, 0), (0, 3)], constant_values=0.5)
    expected = {"k": padded.reshape(3, 2, 2, 4).astype("f2"), "b": W[0].astype("f2")}
    assert_holds(tmp_path / "ours", expected)
    options = "--rules=rules.txt --cast=f16 --metadata=format=mlx --pad=0.5"
    axismap_cli("weights", "in", "theirs", "--rule", rule, *options.split())
    assert contents(tmp_path / "ours") == contents(tmp_path / "theirs")


def test_a_file_gets_the_usual_mode_and_keeps_its_own(tmp_path):
    out = tmp_path / "out.safetensors"
    earlier = os.umask(0o027)
    try:
        axismap.convert_checkpoint("in.safetensors", out, "w: OI -> IO")
    finally:
        os.umask(earlier)
    assert out.stat().st_mode & 0o777 == 0o640
    out.chmod(0o604)
    changes = axismap.convert_checkpoint(out, out, "w: OI -> IO", metadata={"a": "b=c"})
    assert [change.action for change in changes] == ["copied", "copied", "skipped"]
    assert (out.stat().st_mode & 0o777, metadata(out)["a"]) == (0o604, "b=c")


def test_notes_are_warnings_and_as_errors_they_stop_it():
    line = ("in.safetensors", "out.safetensors", "x: OI -> IO")
    with pytest.warns(axismap.AxismapWarning, match="matches no tensor") as caught:
        axismap.convert_checkpoint(*line, allow_unmatched=True, dry_run=True)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"), pytest.raises(axismap.AxismapWarning):
        axismap.convert_checkpoint(*line, allow_unmatched=True)
    assert os.listdir() == ["in.safetensors"]


@pytest.mark.parametrize(
    ("keywords", "kind", "words"),
    [
        ({"rules": "\nx: as y"}, ValueError, 'rules: line 2: rule "x": it matches no tensor'),
        ({"rules": ["w: drop", "oops"]}, ValueError, r"rules\[1\]: line 1"),
        ({"source": "absent"}, OSError, "absent: cannot open"),
        ({"cast": "bool"}, TypeError, "cannot cast to bool"),
        ({"metadata": {"epoch": 3}}, TypeError, "metadata is text"),
        ({"metadata": {"a=b": "c"}}, ValueError, "choose another"),
        ({"threads": -1}, ValueError, "thread"),
    ],
)
def test_errors(keywords, kind, words):
    paths = {"source": "in.safetensors", "target": "out.safetensors"}
    with pytest.raises(kind, match=words):
        axismap.convert_checkpoint(**paths | keywords)
    assert os.listdir() == ["in.safetensors"]


def test_an_interrupt_stops_it_and_leaves_nothing(tmp_path):
    with (tmp_path / "in.safetensors").open("wb") as file:
        file.write(safetensors({"x": described("U8", [1 << 32], 0, 1 << 32)}))
        file.truncate(file.tell() + (1 << 32))
    earlier = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            axismap.convert_checkpoint("in.safetensors", "out.safetensors", "x: as y")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, earlier)
    assert os.listdir() == ["in.safetensors"]
