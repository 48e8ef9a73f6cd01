import signal

import onnx
import pytest
from axismap.onnx import _command
from onnx_helpers import small_model


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs axismap-onnx in a folder that holds in.onnx, and returns what it prints."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    onnx.save(small_model(), "in.onnx")

    def call(line, status=0):
        returned = _command.main(line.split())
        printed = capsys.readouterr()
        assert returned == status, printed.err
        if status != 0:
            assert printed.err.startswith("axismap-onnx: ")
            assert printed.err.count("\n") == 1
        return printed.err if status != 0 else printed.out

    return call
