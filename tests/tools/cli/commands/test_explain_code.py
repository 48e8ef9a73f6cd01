"""explain --lang. tests/frameworks runs its PyTorch."""

import json

import einops
import numpy as np
import pytest
from index_cases import conversions, explain_arguments


def run(code, x, **names):
    names |= {"np": np, "einops": einops, "x": x}
    exec(code, names)
    return names["x"]


def test_numpy(axismap_cli):
    for source, target in conversions(1, 80):
        result = axismap_cli(*explain_arguments(source, target), "--lang", "numpy", status=None)
        if result.returncode != 0:
            axis = result.stderr.removeprefix("axismap: reversing ")[0]
            assert axis in source.unknown, result.stderr
            continue
        code = result.stdout
        found = run(code, np.where(source.stored < 0, -7, source.stored), **source.unknown)
        np.testing.assert_array_equal(found, target.stored, code, strict=True)


def test_einops(axismap_cli):
    ran = 0
    for source, target in conversions(2, 200, "%@"):
        result = axismap_cli(*explain_arguments(source, target), "--lang", "einops", status=None)
        if result.returncode != 0:
            assert "needs a pad, which einops lacks" in result.stderr
            assert target.stored.min() < 0 or source.unknown
            continue
        found = run(result.stdout, source.stored, **source.unknown)
        np.testing.assert_array_equal(found, target.stored, result.stdout, strict=True)
        ran += 1
    assert ran > 30


def test_einops_has_one_pattern_where_one_will_do(axismap_cli):
    code = axismap_cli("explain", "NCHW", "NCHW8c", "--shape", "?,16,?,?", "--lang", "einops")
    assert code.stdout.endswith('x = einops.rearrange(x, "n (c c1) h w -> n c h w c1", c1=8)\n')


@pytest.mark.parametrize("shape", ["N,20,H,7", "?x20x?x7", "[-1, 20, None, 7]", "batch,20,max_h,7"])
def test_json_with_unknown_extents(axismap_cli, shape):
    output = axismap_cli("explain", "NCHW", "NCHW8c", f"--shape={shape}", "--lang", "json").stdout
    assert json.loads(output) == {
        "from": "NCHW",
        "to": "NCHW8c",
        "shape": ["N", 20, "H", 7],
        "pad": 0,
        "steps": [
            {"kind": "pad", "arguments": [0, 4, 0, 0], "shape": ["N", 24, "H", 7]},
            {"kind": "reshape", "arguments": ["N", 3, 8, "H", 7], "shape": ["N", 3, 8, "H", 7]},
            {"kind": "transpose", "arguments": [0, 1, 3, 4, 2], "shape": ["N", 3, "H", 7, 8]},
        ],
    }


@pytest.mark.parametrize(
    ("layout", "shape", "extents", "size"),
    [("C4c", "?,4", "", 12), ("(CM)", "?", "M=4", 3), ("(C3m)M2c", "?,2,2", "", 2)],
)
def test_extents_are_read_from_the_shape(axismap_cli, layout, shape, extents, size):
    target = {"C4c": "(C%2)", "(CM)": "-CM"}.get(layout, "(C%2)M")
    arguments = layout, target, "--shape", shape, "--axis", extents, "--lang", "numpy"
    x = np.zeros({"C4c": (3, 4), "(CM)": (12,)}.get(layout, (3, 2, 2)))
    assert len(run(axismap_cli("explain", *arguments).stdout, x)) == size


@pytest.mark.parametrize(
    ("typed", "dtype", "value"),
    [
        ("1/4", "f32", 0.25),
        ("010", "i8", 10),
        ("TRUE", "bool", True),
        ("-inf", "f16", -np.inf),
        ("NaN", "f32", np.nan),
        (f"{2**62 + 1}", "i64", 2**62 + 1),
    ],
)
def test_the_pad_value_is_a_literal(axismap_cli, typed, dtype, value):
    arguments = "explain", "C", "(C2c)", "--shape", "1", "--dtype", dtype, f"--pad={typed}"
    code = axismap_cli(*arguments, "--lang", "numpy").stdout
    np.testing.assert_array_equal(run(code, np.array([value])), [value, value], strict=True)
    in_json = json.loads(axismap_cli(*arguments, "--lang", "json").stdout)["pad"]
    np.testing.assert_equal(float(in_json) if isinstance(in_json, str) else in_json, value)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["HW", "WH", "--shape", "?,3"], "--lang"),
        (["HW", "WH", "--shape", "2,3", "--lang", "c"], "numpy, torch, einops or json"),
        (["HW", "WH", "--shape", "2,3", "--lang", "numpy", "--cast", "f16"], "--cast"),
        (["HW", "HW2w", "--shape", "2,3", "--lang", "numpy", "--pad", "print(1)"], "one number"),
        (["HW", "H-W", "--shape", "2,3", "--lang", "einops"], '"-W" needs a flip'),
        (["HW", "HW2w", "--shape", "2,3", "--lang", "einops"], '"2w" needs a pad'),
        (["HW", "H(W%4)", "--shape", "2,3", "--lang", "einops"], '"%4" needs a pad'),
        (["HW", "HW^1,0,1", "--shape", "2,4", "--lang", "torch"], '"^"'),
    ],
)
def test_errors(axismap_cli, arguments, words):
    assert words in axismap_cli.error("explain", *arguments)
