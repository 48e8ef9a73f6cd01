"""A conversion's steps, run in NumPy."""

import pickle

import axismap
import numpy as np
import pytest
from axismap import Layout, Step
from index_cases import conversions

OPERATORS = {
    "reshape": np.reshape,
    "transpose": np.transpose,
    "flip": np.flip,
    "slice": lambda x, stops: x[tuple(map(slice, stops))],
    "pad": lambda x, widths: np.pad(x, [(0, width) for width in widths], constant_values=-1),
}


def run(steps, case):
    """The source's padding holds -7, which must not reach the target."""
    x = np.where(case.stored < 0, -7, case.stored)
    for step in steps:
        x = OPERATORS[step.kind](x, [case.evaluate(value) for value in step.arguments])
        assert x.shape == tuple(map(case.evaluate, step.shape))
    return x


@pytest.mark.parametrize("seed", range(4))
def test_steps_give_the_target(seed):
    for source, target in conversions(seed, 300):
        steps = Layout(source.layout).steps_to(target.layout, source.known)
        where = f"{source.layout} -> {target.layout}, {source.extents}, {source.known}"
        np.testing.assert_array_equal(run(steps, source), target.stored, where, strict=True)
        kinds = " ".join(step.kind for step in steps)
        assert kinds.count("transpose") <= 2, where
        assert "reshape reshape" not in kinds, where


def test_a_plan_has_the_steps_of_its_extents():
    plan = axismap.Plan("NCHW4c", "NHW(C8c)", (2, 5, 3, 7, 4), "f32", axes={"C": 18})
    assert plan.steps() == (
        Step("transpose", (0, 2, 3, 1, 4), (2, 3, 7, 5, 4)),
        Step("reshape", (2, 3, 7, 20), (2, 3, 7, 20)),
        Step("slice", (2, 3, 7, 18), (2, 3, 7, 18)),
        Step("pad", (0, 0, 0, 6), (2, 3, 7, 24)),
    )
    assert pickle.loads(pickle.dumps(plan.steps())) == plan.steps()


@pytest.mark.parametrize(
    ("source", "target", "extents", "kinds"),
    [
        ("NCHW", "NCHW", {}, ""),
        ("-HW", "-HW", {}, ""),
        ("NCHW", "NHWC", {}, "transpose"),
        ("NCHW", "NHWC", {"C": 1}, "reshape"),
        ("N(HW)C", "NC(HW)", {}, "transpose"),
        ("(CM)1HW", "1HW(CM)", {}, "transpose"),
        ("NCHW8c", "NHWC8c", {"C": 24}, "transpose"),
        ("NCHW8c", "NCHW16c", {"C": 48}, "reshape transpose reshape"),
        ("NCHW", "NCHW8c", {}, "pad reshape transpose"),
        ("NCHW8c", "NHWC", {}, "transpose reshape slice"),
        ("CHW", "C(HW%4)", {}, "reshape pad"),
    ],
)
def test_no_step_is_spare(source, target, extents, kinds):
    assert [step.kind for step in Layout(source).steps_to(target, extents)] == kinds.split()


def test_unknown_extents_are_formulas():
    pad, reshape, _ = Layout("NCHW").steps_to("NCHW8c", {"n": None, "H": "rows", "W": 7})
    assert pad.arguments == (0, "((C + 7) // 8)*8 - C", 0, 0)
    assert reshape.shape == ("N", "(C + 7) // 8", 8, "H", 7)


def test_an_empty_tensor():
    x = np.zeros((2, 0, 5, 4))
    for step in axismap.Plan("NCH4c", "HCN3c2n", x.shape, x.dtype).steps():
        x = OPERATORS[step.kind](x, step.arguments)
    assert x.shape == (5, 0, 1, 3, 2)


@pytest.mark.parametrize(
    ("source", "target", "extents", "words"),
    [
        ("HW", "HW^3,3,3", {}, r'"\^".*swizzle'),
        ("HW^3,3,3", "WH", {}, r'"\^".*swizzle'),
        ("HW", "HC", {}, "same axes"),
        ("HW", "WH", {"C": 3}, "no such axis"),
        ("HWC", "WH(C%8)", {"H": 2**30, "W": 2**31}, "limit"),
    ],
)
def test_errors(source, target, extents, words):
    with pytest.raises(ValueError, match=words):
        Layout(source).steps_to(target, extents)
