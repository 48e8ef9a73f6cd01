"""No run of axismap-onnx loses or exposes a file."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx_helpers import assert_same_outputs, parse, random_feed, small_model


def save_with_data(path, location, model=None):
    onnx.save(model or small_model(), path, save_as_external_data=True, location=location)


def assert_is_the_small_model(path):
    assert_same_outputs(onnx.load(path), small_model(), random_feed(small_model(), n=2))


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_external_data_goes_to_a_file_beside_the_output(command):
    os.mkdir("from")
    save_with_data("from/in.onnx", "weights")
    for _ in range(2):
        command("from/in.onnx out.onnx --target nhwc --filter OHWI")
        assert sorted(os.listdir()) == ["from", "in.onnx", "out.onnx", "out.onnx.data"]
    assert_is_the_small_model("out.onnx")
    assert "holds the input's data" in command("from/in.onnx from/weights --target nhwc", 2)
    os.remove("from/weights")
    assert "weights" in command("from/in.onnx lost.onnx --target nhwc", 2)
    assert not any("lost" in name or "axismap" in name for name in os.listdir())


@pytest.mark.parametrize("source", ["m.onnx", "copy.onnx"])
def test_data_that_a_copy_shares_is_not_replaced(command, source):
    save_with_data("m.onnx", "m.onnx.data")
    shutil.copy("m.onnx", "copy.onnx")
    assert "is in m.onnx.1.data" in command(f"{source} m.onnx --target nhwc --filter HWIO")
    assert_is_the_small_model("m.onnx")
    assert_is_the_small_model("copy.onnx")


def test_a_run_that_stops_between_its_renames_leaves_the_old_model(command, monkeypatch):
    save_with_data("m.onnx", "m.onnx.data")
    events, replace = [], os.replace

    def replace_only_data(draft, path):
        events.append(path.name)
        if path.suffix != ".data":
            raise OSError("stopped")
        replace(draft, path)

    monkeypatch.setattr(os, "replace", replace_only_data)
    monkeypatch.setattr(os, "fsync", lambda descriptor: events.append("sync"))
    command("m.onnx m.onnx --target nhwc --filter HWIO", 2)
    assert events == ["sync", "m.onnx.1.data", "sync", "sync", "m.onnx"]
    assert_is_the_small_model("m.onnx")


def test_a_disk_that_fills_during_the_last_block(command):
    model = parse("g (float[2,3,5,7] x) => (float[] y) { y = Conv(x, w) }", w=(1000, 3, 1, 1))
    save_with_data("m.onnx", "m.onnx.data", model)
    before = contents()
    done = subprocess.run(
        [
            Path(sys.executable).with_name("axismap-onnx"),
            *["m.onnx", "m.onnx", "--target", "nhwc", "--filter", "HWIO"],
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (11_990, 11_990)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert contents() == before


def test_modes_are_kept(command):
    save_with_data("m.onnx", "m.onnx.data")
    os.chmod("m.onnx", 0o660)
    os.chmod("m.onnx.data", 0o600)
    command("m.onnx m.onnx --target nhwc --filter HWIO")
    os.chmod("in.onnx", 0o400)
    command("in.onnx new.onnx --target nhwc")
    modes = [os.stat(name).st_mode & 0o777 for name in ("m.onnx", "m.onnx.1.data", "new.onnx")]
    assert modes == [0o660, 0o600, 0o600]


def test_a_model_in_a_hub_cache(command):
    os.makedirs("cache/snapshots/main")
    os.mkdir("cache/blobs")
    save_with_data("m.onnx", "m.onnx_data")
    for name, blob in ("m.onnx", "1f"), ("m.onnx_data", "2e"):
        os.rename(name, f"cache/blobs/{blob}")
        os.symlink(f"../../blobs/{blob}", f"cache/snapshots/main/{name}")
    command("cache/snapshots/main/m.onnx out.onnx --target nhwc --filter HWIO --check")
    assert_is_the_small_model("out.onnx")

    # A link to anywhere else would copy that file's bytes into the result.
    os.rename("cache/blobs/2e", "private")
    os.symlink("../../private", "cache/blobs/2e")
    assert "outside" in command("cache/snapshots/main/m.onnx leak.onnx --target nhwc", 2)


def test_data_of_attributes_subgraphs_and_an_old_opset(command):
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,3,5,7] y) {
            k = Constant<value = float {0}>()  a = Conv(x, w)  b = Mul(a, k)
            y = If(yes) <then_branch = t () => (float[2,3,5,7] p) { p = Add(b, c) },
                         else_branch = f () => (float[2,3,5,7] q) { q = Neg(b) }> }""",
        11,
        w=(3, 3, 1, 1),
        yes=np.array(True),
    )
    numbers = np.arange(210, dtype=np.float32).reshape(2, 3, 5, 7)
    model.graph.node[0].attribute[0].t.CopyFrom(onnx.numpy_helper.from_array(numbers, "k"))
    branch = model.graph.node[-1].attribute[0].g
    branch.initializer.append(onnx.numpy_helper.from_array(-numbers, "c"))
    os.mkdir("from")
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    options = {"size_threshold": 0, "convert_attribute": True}
    onnx.save(copy, "from/m.onnx", save_as_external_data=True, location="weights", **options)
    command("from/m.onnx out.onnx --target nhwc")
    shutil.rmtree("from")
    assert_same_outputs(onnx.load("out.onnx"), model, random_feed(model))
