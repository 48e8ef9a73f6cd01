"""axismap-tflite, and the layouts of a model's ends."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from axismap._front_end import child
from axismap.tflite import _command, _edits, _measure, assign_layouts
from tflite_helpers import TO_LAST, Builder, assert_close, feed_for, kinds, run, small_model


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs axismap-tflite in a folder that holds in.tflite, with no child processes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(child, "call", lambda limits, function, *rest: function(*rest))
    Path("in.tflite").write_bytes(small_model())

    def call(line, status=0):
        returned = _command.main(line.split())
        printed = capsys.readouterr()
        assert returned == status, printed.err
        if status != 0:
            assert printed.err.startswith("axismap-tflite: ")
            assert printed.err.count("\n") == 1
            assert not Path("out.tflite").exists()
        return printed.err if status != 0 else printed.out

    return call


def test_the_installed_script_reports_and_checks(command):
    script = Path(sys.executable).with_name("axismap-tflite")
    line = "in.tflite out.tflite --input x=NHWC --check"
    done = subprocess.run([script, *line.split()], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "         1,120  t15: CONV_2D t13 and the output t15 disagree",
        "1 transpose moves 1,120 bytes a run; before, it was 6,440.",
        "The outputs are equal in LiteRT.",
    ]
    report = json.loads(command("out.tflite again.tflite --input x=NHWC --json"))
    assert [(t["producer"], t["consumer"]) for t in report["transposes"]] == [("t13", "t15")]
    assert Path("again.tflite").read_bytes() == Path("out.tflite").read_bytes()


@pytest.mark.parametrize("output", ["y", "t15"])
@pytest.mark.parametrize("layout", ["NHWC", "NCHW->NHWC"])
def test_ends_by_their_signatures_or_their_tensors(output, layout):
    data, ends = small_model(), {"inputs": {"x": layout}, "outputs": {output: layout}}
    result, report = assign_layouts(data, **ends)
    assert (kinds(result), report.transposes) == (["CONV_2D", "RELU", "CONV_2D"], ())
    x = feed_for(data)["x"]
    wanted = run(data, {"x": x})["y"].transpose(TO_LAST)
    assert_close(run(result, {"x": x.transpose(TO_LAST).copy()}), {"y": wanted})
    assert assign_layouts(result, **ends)[0] == result


def test_an_end_that_is_channels_last_already_stays_so():
    b = Builder()
    data = b.finish(b.conv(b.op("ABS", [b.input([2, 5, 7, 3])], [2, 5, 7, 3]), 4))
    assert kinds(assign_layouts(data, inputs={"x": "NHWC"})[0]) == ["ABS", "CONV_2D"]
    result, _ = assign_layouts(data, inputs={"x": "NCHW"})
    x = feed_for(data)["x"]
    assert_close(run(result, {"x": x.transpose(0, 3, 1, 2).copy()}), run(data, {"x": x}))


@pytest.mark.parametrize("end", ["--input x=NHWC", "--output y=NHWC"])
def test_an_end_with_one_channel_and_unknown_height_and_width(command, end):
    b, shape = Builder(), [1, 1, 11, 13]
    x = b.input(shape)
    noise = b.first_conv(b.first_conv(x, 8), 1)
    Path("in.tflite").write_bytes(b.finish(b.op("SUB", [x, noise], shape)))
    assert "outputs are equal" in command(f"in.tflite out.tflite {end} --check")


def test_a_signature_that_an_operator_calls_keeps_its_ends(command):
    b, shape = Builder(), [2, 4, 4, 4]
    inner = Builder(beside=b)
    inner.finish(inner.first_conv(inner.input(shape), 4), key="inner")
    inputs = [b.tensor([1], "bool", b"\1"), b.first_conv(b.input(shape), 4)]
    y = b.op("IF", inputs, shape, thenSubgraphIndex=1, elseSubgraphIndex=1)
    Path("in.tflite").write_bytes(b.finish(y))
    assert "an operator calls its subgraph" in command("in.tflite out.tflite --input x=NHWC", 2)
    command("in.tflite out.tflite --input main/x=NHWC --check")


def test_an_end_whose_layout_does_not_show_must_be_stated(command):
    b = Builder()
    Path("in.tflite").write_bytes(b.finish(b.op("ABS", [b.input([2, 3, 5, 7])], [2, 3, 5, 7])))
    assert "'x=NCHW->NHWC'" in command("in.tflite out.tflite --input x=NHWC", 2)
    command("in.tflite out.tflite --input x=NCHW->NHWC --output y=NCHW->NHWC --check")
    assert kinds(Path("out.tflite").read_bytes()) == ["ABS"]


@pytest.mark.parametrize(("name", "counts"), [("x", [1, 1]), ("two/x", [2, 1])])
def test_an_end_among_several_signatures(command, name, counts):
    first = Builder()
    small_model(first, "one")
    Path("in.tflite").write_bytes(small_model(Builder(beside=first), "two"))
    command(f"in.tflite out.tflite --input {name}=NHWC --check")
    result = Path("out.tflite").read_bytes()
    assert [kinds(result, each).count("TRANSPOSE") for each in (0, 1)] == counts


def test_a_feed_for_a_file_without_signatures(command):
    Path("in.tflite").write_bytes(small_model(Builder(zero_point=0), key=None))
    np.savez("wrong.npz", z=1)
    assert 'lacks the input "x"' in command("in.tflite out.tflite --feed wrong.npz", 2)
    np.savez("feed.npz", x=np.arange(-105, 105).reshape(2, 3, 5, 7))
    assert "equal" in command("in.tflite out.tflite --input x=NHWC --feed feed.npz")


def test_the_check_finds_weights_that_were_not_moved(command, monkeypatch):
    b = Builder()
    Path("in.tflite").write_bytes(b.finish(b.dense(b.first_conv(b.input([2, 3, 5, 7]), 6), 4, 210)))
    monkeypatch.setattr(_edits, "_move_constant", lambda graph, moves: moves[0].source)
    assert 'the output "y" differs' in command("in.tflite out.tflite --check", 1)


@pytest.mark.parametrize(("times", "kept"), [([1, 2], "the input"), ([2, 1], "the default answer")])
def test_measuring_keeps_the_fastest(command, monkeypatch, times, kept):
    monkeypatch.setattr(_measure._runtime, "times", lambda models, seconds: times)
    report = json.loads(command("in.tflite out.tflite --measure --json"))
    assert (report["kept"], len(report["transposes"])) == (kept, 4 if kept == "the input" else 2)
    assert (Path("out.tflite").read_bytes() == small_model()) == (kept == "the input")
    assert sorted(path.name for path in Path().iterdir()) == ["in.tflite", "out.tflite"]


def test_measuring_with_a_new_layout_never_keeps_the_input(monkeypatch):
    monkeypatch.setattr(_measure, "SECONDS", 0.01)
    result, report = assign_layouts(small_model(), inputs={"x": "NHWC"}, measure=True)
    assert kinds(result)[0] == "CONV_2D"
    assert report.kept != "the input"
    assert min(report.seconds.values()) > 0


@pytest.mark.parametrize(
    ("contents", "options", "words"),
    [
        (b"", "", "no .tflite file"),
        (small_model()[:200], "", "damaged or cut short"),
        (small_model(), "--input z=NHWC", 'no input "z"; it has x'),
        (small_model(), "--input x=NWC", "has rank 4"),
        (small_model(), "--max-rank 2", "3 or more"),
    ],
    ids=range(5),
)
def test_bad_input_gets_one_line(command, contents, options, words):
    Path("in.tflite").write_bytes(contents)
    assert words in command(f"in.tflite out.tflite {options}", 2)
