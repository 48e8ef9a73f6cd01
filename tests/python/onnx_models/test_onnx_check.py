"""--check and --feed"""

import os
import time

import numpy as np
import onnx
import pytest
from axismap._front_end import child
from axismap.onnx import _pass
from onnx_helpers import parse

CHECK = "in.onnx out.onnx --target nhwc --check"
UNCHECKED = "the result could not be checked"


@pytest.fixture
def no_child(monkeypatch):
    """Starting a process takes a second, so most tests do without."""

    def call(limits, function, *arguments):
        try:
            return function(*arguments)
        except Exception as error:
            raise child.Failed(str(error)) from None

    monkeypatch.setattr(child, "call", call)


def save(body, inputs="", output="float[2,3,5,7] y", **constants):
    text = f"g (float[2,3,5,7] x {inputs}) => ({output}) {{ a = Conv(x, w)  {body} }}"
    onnx.save(parse(text, w=(3, 3, 1, 1), **constants), "in.onnx")


@pytest.mark.parametrize(
    ("operator", "words"),
    [("Neg", 'the output "y" differs by up to'), ("Not", "the original runs and the result does")],
)
def test_a_wrong_result_is_not_written(command, no_child, monkeypatch, operator, words):
    real = _pass.run

    def spoil(model, *arguments):
        outcome = real(model, *arguments)
        next(node for node in model.graph if node.op_type == "Relu").op_type = operator
        return outcome

    monkeypatch.setattr(_pass, "run", spoil)
    assert words in command(CHECK, 1)
    assert os.listdir() == ["in.onnx"]


@pytest.mark.parametrize(
    ("body", "output", "words"),
    [
        ("z = Sub(a, a)  y = Div(z, z)", "float[2,3,5,7] y", 'the output "y" has no finite value'),
        ("z = Sub(a, a)  y = NonZero(z)", "int64[4,?] y", "all the outputs are empty"),
    ],
)
def test_outputs_without_a_number_prove_nothing(command, no_child, body, output, words):
    save(body, output=output)
    message = command(CHECK, 2)
    assert UNCHECKED in message
    assert words in message
    assert os.listdir() == ["in.onnx"]


def test_a_model_that_amplifies_rounding_is_not_called_different(command, no_child):
    body = "b = ReduceMean<axes=[2,3]>(a)  c = Mul(b, big)  d = Sin(c)  y = Conv(d, w)"
    text = f"g (float[2,3,61,67] x) => (float[2,3,1,1] y) {{ a = Conv(x, w)  {body} }}"
    onnx.save(parse(text, w=(3, 3, 1, 1), big=np.float32(1e9)), "in.onnx")
    assert "rounding the inputs" in command(CHECK, 2)


@pytest.mark.parametrize(
    "draw",
    [
        "r = RandomNormalLike(a)",
        "r = RandomUniform<shape=[2,3,5,7]>()",
        "s = Sigmoid(a)  r = Bernoulli(s)",
        "r = Dropout(a, half, yes)",
    ],
)
def test_both_models_draw_the_same_random_numbers(command, no_child, draw):
    save(f"{draw}  b = Add(a, r)  y = Conv(b, w)", half=np.float32(0.5), yes=np.array(True))
    assert "are equal" in command(CHECK)
    assert b"seed" not in onnx.load("out.onnx").SerializeToString()


def test_an_integer_division_is_checked_without_zeros(command):
    save("q = Div(i, i)  f = Cast<to=1>(q)  y = Add(a, f)", ", int32[5,7] i")
    assert "are equal" in command(CHECK)


def test_a_feed_is_in_the_layout_of_the_original(command, no_child):
    save("y = Reshape(a, s)", ", int64[2] s", "float[?,?] y")
    assert "--feed" in command(CHECK, 2)
    x = np.arange(210.0).reshape(2, 3, 5, 7)
    line = "in.onnx out.onnx --target nhwc --input x=NHWC --feed f.npz"
    np.savez("f.npz", x=x, s=[6, 35])
    assert "are equal" in command(line)
    np.savez("f.npz", x=x, S=[6, 35])
    assert 'lacks the input "s"; it has x, S' in command(line, 2)
    np.savez("f.npz", x=x, s=[6.5, 35])
    assert '"s" are not all int64' in command(line, 2)
    np.savez("f.npz", x=x.transpose(0, 2, 3, 1), s=[6, 35])
    assert "the original does not run" in command(line, 2)
    assert "numpy.savez" in command(line.replace("f.npz", "in.onnx"), 2)


def test_a_run_that_needs_too_much_memory_is_stopped(command):
    save("e = Expand(a, s)  y = ReduceSum(e)", output="float[1,1,1,1,1] y", s=[2**21, 1, 1, 1, 1])
    message = command(f"{CHECK} --check-memory 1", 2)
    assert UNCHECKED in message
    assert "needs more than 1 GB" in message
    assert "too large" in command(f"{CHECK} --check-memory 0.000001", 2)


def test_a_child_that_crashes_or_never_ends():
    with pytest.raises(child.Failed, match="Aborted"):
        child.call(child.Limits(4, 60), os.abort)
    with pytest.raises(child.OverLimit, match=r"more than 0\.05 s"):
        child.call(child.Limits(4, 0.05), time.sleep, 60)
