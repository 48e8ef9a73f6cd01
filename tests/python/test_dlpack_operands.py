"""Tensors that offer nothing but DLPack. tests/frameworks has PyTorch's."""

import sys

import axismap
import numpy as np
import pytest


class Versioned:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class Legacy(Versioned):
    def __dlpack__(self):
        return self.array.__dlpack__()


class Copying(Versioned):
    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options, copy=True)


@pytest.mark.parametrize("wrap", [Versioned, Legacy])
@pytest.mark.parametrize("dtype", ["bool", "u1", "i2", "f2", "f4", "u8", "c16"])
def test_read_and_written(wrap, dtype):
    x = (np.arange(3 * 10 * 7) % 11).astype(dtype).reshape(3, 10, 7)[:, ::-2]
    out = np.zeros((7, 3, 5), dtype, "F")
    references = sys.getrefcount(x), sys.getrefcount(out)
    assert np.array_equal(axismap.convert(wrap(x), "ABC", "CAB"), x.transpose(2, 0, 1))
    assert axismap.Plan("ABC", "CAB", x.shape, x.dtype)(wrap(x), out=wrap(out)).array is out
    assert np.array_equal(out, x.transpose(2, 0, 1))
    assert (sys.getrefcount(x), sys.getrefcount(out)) == references


def test_an_empty_tensor():
    assert axismap.convert(Versioned(np.zeros((2, 0))), "AB", "BA").shape == (0, 2)


def test_what_cannot_be_written_is_refused():
    frozen = np.frombuffer(b"abc", "u1")
    assert axismap.convert(Versioned(frozen), "W", "-W").tobytes() == b"cba"
    for out in [Versioned(frozen), Copying(np.zeros(3, "u1"))]:
        with pytest.raises(ValueError, match="read-only"):
            axismap.convert(b"xyz", "W", "W", out=out)
    with pytest.raises(ValueError, match="cannot be shared through DLPack"):
        axismap.convert(Legacy(frozen), "W", "W")


@pytest.mark.parametrize("wrap", [Versioned, Legacy])
def test_tensors_of_the_planned_strides(wrap):
    x, out = np.arange(6).reshape(2, 3), np.zeros((3, 2), int)
    references = sys.getrefcount(x), sys.getrefcount(out)
    axismap.Plan("AB", "BA", x.shape, x.dtype)(wrap(x), out=wrap(out))
    assert np.array_equal(out, x.T)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == references


def test_a_plan_writes_to_no_copy():
    plan = axismap.Plan("W", "W", (3,), "u8")
    with pytest.raises(ValueError, match="read-only"):
        plan(b"xyz", out=Copying(np.zeros(3, "u1")))


def test_an_interrupt_while_sharing_is_not_lost():
    interrupts = [KeyboardInterrupt]

    class Interrupted(Versioned):
        def __dlpack__(self, **options):
            if interrupts:
                raise interrupts.pop()
            return super().__dlpack__(**options)

    with pytest.raises(KeyboardInterrupt):
        axismap.Plan("W", "W", (3,), "u8")(Interrupted(np.zeros(3, "u1")))
