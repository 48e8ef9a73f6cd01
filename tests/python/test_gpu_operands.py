"""Calls with tensors on a GPU, as far as they go without one. tests/move/cuda has the rest."""

import axismap
import numpy as np
import pytest

CUDA, MANAGED = 2, 13


class Pretender:
    """Says that it is on a GPU, and notes the streams that it is asked to wait for."""

    def __init__(self, shape, dtype="u1", device=(CUDA, 0)):
        self.values, self.device, self.streams = np.zeros(shape, dtype), device, []

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        return self.values.__dlpack__(max_version=max_version)


class Stream:
    def __cuda_stream__(self):
        return 0, 0x7F00_0000_1230


@pytest.fixture(params=["convert", "plan"])
def transpose(request, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    if request.param == "plan":
        return axismap.Plan("HW", "WH", (2, 3), "u8")
    return lambda x, **keywords: axismap.convert(x, "HW", "WH", **keywords)


@pytest.mark.parametrize("kind", [CUDA, MANAGED])
@pytest.mark.parametrize(
    ("stream", "handle"), [(None, 1), (0, 1), (2, 2), (4096, 4096), (Stream(), 0x7F00_0000_1230)]
)
def test_both_tensors_learn_the_stream_and_the_cpu_keeps_off(transpose, kind, stream, handle):
    x, out = Pretender((2, 3), device=(kind, 0)), Pretender((3, 2))
    x.values[...] = 7
    with pytest.raises(ValueError, match=r"cannot run on a GPU: .*(without CUDA|there is no)"):
        transpose(x, out=out, stream=stream)
    assert x.streams == out.streams == [handle]
    assert not out.values.any()


def test_out_is_needed(transpose):
    x = Pretender((2, 3))
    with pytest.raises(ValueError, match="give out= on that GPU"):
        transpose(x)
    assert x.streams == []


@pytest.mark.parametrize(
    ("x", "out", "words"),
    [
        (Pretender((2, 3)), np.zeros((3, 2), "u1"), "x is on GPU 0 and out on the CPU"),
        (np.zeros((2, 3), "u1"), Pretender((3, 2)), "x is on the CPU and out on GPU 0"),
        (Pretender((2, 3)), Pretender((3, 2), device=(CUDA, 1)), "on GPU 0 and out on GPU 1"),
        (Pretender((2, 3)), Pretender((2, 3)), r"out has the shape \(2, 3\)"),
    ],
)
def test_tensors_that_do_not_go_together(transpose, x, out, words):
    with pytest.raises(ValueError, match=words):
        transpose(x, out=out)


def test_a_plan_checks_the_source():
    with pytest.raises(TypeError, match="x holds f32, but must hold u8"):
        axismap.Plan("HW", "WH", (2, 3), "u8")(Pretender((2, 3), "f4"), out=Pretender((3, 2)))


def test_out_must_be_writable(transpose):
    out = Pretender((3, 2))
    out.values.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        transpose(Pretender((2, 3)), out=out)


@pytest.mark.parametrize(("stream", "kind"), [("main", TypeError), (-1, ValueError)])
def test_what_is_no_stream(transpose, stream, kind):
    with pytest.raises(kind, match="stream's handle"):
        transpose(Pretender((2, 3)), out=Pretender((3, 2)), stream=stream)


def test_a_stream_is_not_ignored_on_the_cpu(transpose):
    with pytest.raises(ValueError, match="stream= is for tensors on a GPU"):
        transpose(np.zeros((2, 3), "u1"), stream=0)
