import json

import pytest


def test_the_options_reach_the_code(axismap_cli):
    options = "--axes", "chw", "--axis", "C=20", "--name", "image", "--index", "int32"
    header = axismap_cli("emit", "HW(C8c)", "--lang", "C", *options).stdout
    assert "int32_t image_offset(int32_t c, int32_t h, int32_t w,\n" in header
    assert "return (h*W + w)*24 + c;" in header
    assert "int64_t" not in header
    assert [line for line in header.splitlines() if line.startswith("#include")] == [
        "#include <stdbool.h>",
        "#include <stdint.h>",
    ]


@pytest.mark.parametrize("axes", ["WCH", "w,c,h", " W C H"])
def test_axes_as_people_list_them(axismap_cli, axes):
    code = axismap_cli("emit", "HWC", "--lang=python", "--axes", axes).stdout
    assert "def x_offset(w, c, h, W, C, H):" in code


def test_the_digits(axismap_cli):
    output = axismap_cli("emit", "-CH8c^1,0,3", "--lang", "json", "--axis", f"C={2**56 + 8}").stdout
    assert json.loads(output) == {
        "layout": "-CH8c^1,0,3",
        "axes": "CH",
        "extents": [2**56 + 8, "H"],
        "shape": [2**53 + 1, "H", 8],
        "size": f"H*{2**56 + 8}",
        "digits": [
            {"axis": "C", "reversed": True, "step": 8, "extent": 2**53 + 1, "stride": "H*8"},
            {"axis": "H", "reversed": False, "step": 1, "extent": "H", "stride": 8},
            {"axis": "C", "reversed": True, "step": 1, "extent": 8, "stride": 1},
        ],
        "swizzle": [1, 0, 3],
    }


def test_a_conversion(axismap_cli):
    options = "--to=CHW4c", "--lang=c", "--dtype=f32", "--pad=1", "--axis=C=3", "--axes=WHC"
    header = axismap_cli("emit", "HWC", *options).stdout
    assert "ptrdiff_t W, ptrdiff_t H) {" in header
    assert "pad = 0x3F800000;" in header


def test_a_preset(axismap_cli):
    assert "((o*I + i)*H + h)*W + w" in axismap_cli("emit", "torch:conv", "--lang=python").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["HW"], "--lang"),
        (["HW", "--lang", "numpy"], "c, python, mlir, tvm, cute, triton or json"),
        (["HW", "--lang", "c", "--index", "i16"], "i32 or i64"),
        (["HW", "--lang", "c", "--index", "i32", "--axis", "H=3000000000"], "overflow"),
        (["HW", "--lang", "json", "--name", "x(void);\nint y"], "not an identifier"),
        (["HW", "--lang", "c", "--axes", "HWC"], "each of"),
        (["HW", "--lang", "c", "--axes", "H,H"], "each of"),
        (["HW", "--lang", "cuda"], "c serves C++ and CUDA"),
        (["HW^1,0,1", "--lang", "mlir"], '"^"'),
        (["HW", "--to=WH^1,0,1", "--lang=c", "--dtype=u8"], '"^"'),
        (["HW^1,0,1", "--to=WH", "--lang=c", "--dtype=u8"], '"^"'),
        (["HW", "--to=WH", "--lang=c"], "--dtype"),
        (["HW", "--to=WH", "--lang=c", "--dtype=int4"], "int4"),
        (["HW", "--to=WH", "--lang=json", "--dtype=u8"], "only in c"),
        (["HW", "--to=WC", "--lang=c", "--dtype=u8"], "same axes"),
        (["H-W", "--to=W-H", "--lang=c", "--dtype=u8"], "minus sign"),
        (["HW", "--to=WH", "--lang=c", "--dtype=u8", "--pad=256"], "--pad"),
        (["HW", "--to=WH", "--lang=c", "--dtype=u8", "--pad=0; exit(1)"], "one number"),
        (["HW", "--lang=c", "--pad=1"], "--to"),
        (["wgmma:sw128", "--lang=c"], "--dtype"),
        (["gptq:qweight", "--lang=c", "--dtype=i32"], "give uint4"),
    ],
)
def test_errors(axismap_cli, arguments, words):
    assert words in axismap_cli.error("emit", *arguments)
    assert axismap_cli("emit", *arguments, status=2).stdout == ""
