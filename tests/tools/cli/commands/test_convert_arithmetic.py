"""Casts, normalisation and quantisation in `convert`, against the same steps in NumPy's f32."""

import numpy as np
import pytest
from handmade import assert_same, convert, counting
from packing import pack

RANDOM = np.random.default_rng(2)


def listed(values):
    return ",".join(repr(value) for value in np.asarray(values).ravel().tolist())


def test_a_cast_rounds_to_even_and_saturates(axismap_cli):
    x = np.array([0.5, 1.5, -3, 300, np.nan, np.inf], np.float32)
    assert convert(axismap_cli, x, "--cast", "uint8").tolist() == [0, 2, 0, 255, 0, 255]


def test_a_bgr_frame_becomes_a_normalised_input(axismap_cli):
    frame = RANDOM.integers(0, 256, (37, 41, 3), np.uint8)
    mean, std = np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])
    result = convert(
        axismap_cli,
        frame,
        *["--from", "HW-C", "--to", "1CHW", "--cast", "f16"],
        *["--mean", "123.675,116.28,103.53", "--std", "[58.395, 57.12, 57.375]"],
    )
    expected = (frame[..., ::-1] - mean) * (np.float32(1) / std)
    assert_same(result, expected.transpose(2, 0, 1)[None].astype(np.float16))


def test_a_blocked_output_is_dequantised(axismap_cli):
    x = RANDOM.integers(-128, 128, (2, 20, 3, 5), np.int8)
    result = convert(
        axismap_cli,
        pack(x, "NCHW", "NCHW16c"),
        *["--from", "NCHW16c", "--to", "NCHW", "--axis", "C=20", "--cast", "f32"],
        *["--scale", "0.05", "--zero-point", "-3"],
    )
    assert_same(result, (x.astype(np.float32) + 3) * np.float32(0.05))


def test_padding_is_the_one_zero_point(axismap_cli):
    options = ["--from", "C", "--to", "(C4c)", "--cast", "u8", "--scale", 0.5, "--zero-point", 9]
    assert convert(axismap_cli, np.float32([1, 2, 3]), *options).tolist() == [11, 13, 15, 9]


@pytest.mark.parametrize("along", ["O", "I"])
@pytest.mark.parametrize(
    ("source", "target"),
    [("OIW", "OW(I4i)"), ("-OIW", "OWI2o"), ("OIW", "-OW-I4i"), ("-OIW", "-OWI")],
)
def test_lists_follow_their_axis_through_slabs(axismap_cli, along, source, target):
    """Each row is large enough to be a slab of its own, where a list is cut to one number."""
    x = RANDOM.normal(size=(5, 3, 100_003)).astype(np.float32)
    shape = (5, 1, 1) if along == "O" else (1, 3, 1)
    steps = counting(*shape, dtype=np.float32) + 1
    mean, std, scale, zero = steps / 4, steps / 2, steps / 50, steps.astype(np.int32) * 3
    result = convert(
        axismap_cli,
        pack(x, "OIW", source),
        *["--from", source, "--to", target, "--cast", "i8", "--along", along.lower()],
        *["--mean", listed(mean), "--std", listed(std)],
        *["--scale", listed(scale), "--zero-point", listed(zero)],
        *(["--pad", 0] if along == {"4i": "O", "2o": "I"}.get(target.strip(")")[-2:]) else []),
    )
    expected = np.rint((x - mean) * (np.float32(1) / std) / scale) + zero
    assert_same(result, pack(expected.clip(-128, 127).astype(np.int8), "OIW", target))


@pytest.mark.parametrize("scale", ["1/255", "1 / 255", "1./255.", "-2e0/-510", "[1/255]"])
def test_a_fraction_is_the_number_that_python_makes_of_it(axismap_cli, scale):
    x = counting(256, dtype=np.uint8)
    result = convert(axismap_cli, x, "--scale", scale, "--cast", "F32")
    assert_same(result, x * np.float32(1 / 255))


def test_a_scale_without_a_cast_names_the_option(axismap_cli):
    message = axismap_cli.error("explain", "C", "C", "--shape=3", "--dtype=u8", "--scale=1/255")
    assert message.endswith("--cast f32\n")


def test_fractions_in_lists_and_as_padding(axismap_cli):
    x = counting(3, dtype=np.float32)
    lists = ["--mean", "1/3,2/7 5", "--std", "(1/3, 1 / 7, 9/5)"]
    result = convert(axismap_cli, x, "--from=C", "--to=(C4c)", *lists, "--pad=-1/3")
    expected = (x - np.float32([1 / 3, 2 / 7, 5])) * (1 / np.float32([1 / 3, 1 / 7, 9 / 5]))
    assert_same(result, np.float32([*expected, -1 / 3]))
    quantised = convert(axismap_cli, x, "--cast=u8", "--scale=1/4", "--zero-point=256/2")
    assert quantised.tolist() == [128, 132, 136]


@pytest.mark.parametrize("text", ["1/0", "0/0", "1/", "/2", "1/2/3", "1//2", "1/inf", "nan/2"])
@pytest.mark.parametrize("option", ["--scale", "--pad"])
def test_what_is_no_fraction(axismap_cli, option, text):
    message = axismap_cli.error("explain", "C", "C", "--shape=3", "--cast=u8", option, text)
    assert f'{option}: cannot read "{text}"' in message


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("F32", "f4"), ("fp16", "f2"), ("INT8", "i1"), ("half", "f2"), ("Double", "f8")],
)
def test_types_as_people_spell_them(axismap_cli, name, dtype):
    assert_same(convert(axismap_cli, counting(5), "--cast", name), counting(5, dtype=dtype))


@pytest.mark.parametrize(("name", "choices"), [("float", "f32 or f64"), ("int", "i32 or i64")])
def test_a_type_of_no_fixed_width(axismap_cli, name, choices):
    assert choices in axismap_cli.error("info", "x.bin", "--dtype", name)
