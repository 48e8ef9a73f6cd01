"""axismap-onnx"""

import json
import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from onnx_helpers import kinds, parse, small_model


def test_the_installed_script_reports_and_checks(command):
    script = Path(sys.executable).with_name("axismap-onnx")
    line = "in.onnx out.onnx --target NHWC --input x=NHWC --size n=2 --check"
    done = subprocess.run([script, *line.split()], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "        35,840  a/Transpose: Conv_2d to_a and Relu to_y disagree",
        "1 transpose moves 35,840 bytes a run at n=2. "
        "The cost is proved best among orders of whole axes.",
        "The outputs are equal in ONNX Runtime.",
    ]
    report = json.loads(command("out.onnx again.onnx --target nhwc --input x=NHWC --json"))
    assert [(t["producer"], t["consumer"], t["bytes"]) for t in report["transposes"]] == [
        ("to_a", "to_y", 17920)
    ]
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()


def test_a_target_file_as_an_editor_saves_it(command):
    Path("t.json").write_text('{\r\n"Relu": [{"layout": "n h w c"}]}', encoding="utf-8-sig")
    command("in.onnx out.onnx --target t.json")
    assert kinds(onnx.load("out.onnx")) == ["Conv", "Transpose", "Relu", "Transpose"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("a = Conv(x, w)  y = Add(a, x)", 'node "to_y" (Add): '),
        ("y = Conv(x, missing)", 'node "to_y" (Conv): nothing produces its input "missing"'),
        ("a = Add(x, y)  y = Relu(a)", 'node "to_a" (Add): a cycle leads to its input "y"'),
        ("y = Transpose<perm=[0,1,1,2]>(x)", 'node "to_y" (Transpose): '),
        ("y = Concat<axis=9>(x, x)", 'node "to_y" (Concat): '),
        ("y = Conv<strides=[1]>(x, w)", 'node "to_y" (Conv): '),
        ("y = Constant()", 'node "to_y" (Constant): '),
        ("a = Relu(x)", 'nothing produces the output "y"'),
    ],
)
def test_a_bad_model_names_its_node(command, body, words):
    onnx.save(small_model(body), "in.onnx")
    assert words in command("in.onnx out.onnx --target nhwc", 2)
    assert os.listdir() == ["in.onnx"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("in.onnx out.onnx", "required: --target"),
        ("none.onnx out.onnx --target nhwc", "none.onnx"),
        ("t.json out.onnx --target nhwc", "t.json is not an ONNX model"),
        ("in.onnx out.onnx --target nhwc --check-time 0", "--check-time"),
        ("in.onnx no/out.onnx --target nhwc", "cannot write no/out.onnx"),
        ("in.onnx out.onnx --target nwhc", "is not nhwc, nchw or a JSON file"),
        ("in.onnx out.onnx --target t.json", 'ONNX has no operator "Convolution"'),
        ("in.onnx out.onnx --target nchw --filter OHWI", "filters cannot change"),
        ("in.onnx out.onnx --target nhwc --filter NHWC", "must name OI"),
        ("in.onnx out.onnx --target nhwc --input z=NHWC", 'no input "z"; it has x'),
        ("in.onnx out.onnx --target nhwc --input x=NWC", "has rank 4"),
        ("in.onnx out.onnx --target nhwc --output NHWC", "such as y=NHWC"),
        ("in.onnx out.onnx --target nhwc --size batch=2", 'no dimension "batch"; it has n'),
        ("in.onnx out.onnx --target nhwc --size n=0", "give 1 or more"),
    ],
)
def test_a_bad_call_gets_one_line(command, line, words):
    Path("t.json").write_text('{"Convolution": ["NHWC"]}')
    assert words in command(line, 2)
    assert not Path("out.onnx").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"Transpose": ["NHWC"]}', "Transpose has no layout of its own"),
        ('{"Conv": ["NHWC"], "Conv": ["NCHW"]}', '"Conv" is given twice'),
        ('{"Conv": ["NHWC"], "conv": ["NCHW"]}', '"Conv" is given twice'),
        ('{"Conv": ["NCH"]}', "must name NC and then W, HW or DHW"),
        ('{"Conv": [{"order": "NHWC"}]}', '"order" is not layout, filter'),
        ('{"Conv": []}', "list the layouts of each operator"),
        pytest.param("[" * 100_000, "t.json: ", id="deep"),
    ],
)
def test_a_bad_target_gets_one_line(command, text, words):
    Path("t.json").write_text(text)
    assert words in command("in.onnx out.onnx --target t.json", 2)


@pytest.mark.parametrize("filters", [2, 128])
def test_a_constant_that_is_cut_short_is_named(command, filters):
    model = parse("g (float[2,3,5,7] x) => (float[] y) { y = Conv(x, w) }", w=(filters, 3, 1, 1))
    model.graph.initializer[0].raw_data = bytes(8)
    onnx.save(model, "in.onnx")
    assert 'the constant "w" cannot be read' in command(
        "in.onnx out.onnx --target nhwc --filter HWIO", 2
    )
    assert os.listdir() == ["in.onnx"]


def test_a_function_that_calls_itself_is_named(command):
    text = """g (float[2,3,5,7] x) => (float[] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 17, "local": 1]> F (x) => (y) { y = local.F(x) }"""
    onnx.save(parse(text), "in.onnx")
    assert "local::F" in command("in.onnx out.onnx --target nhwc", 2)
