"""npy and raw files, and files that are neither."""

import gzip
import io
import json
import pickle
import string
import warnings

import ml_dtypes
import numpy as np
import pytest
from handmade import assert_same, convert, counting, npy, npy_header, split_safetensors

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def read(cli, content):
    (cli.folder / "in.npy").write_bytes(content)
    cli("convert", "in.npy", "out.npy")
    return np.load(cli.folder / "out.npy")


def saved(save, *arguments, **options):
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", TYPES)
def test_every_type_moves_bit_for_bit(axismap_cli, code, order):
    native = np.dtype(code)
    noise = np.random.default_rng(3).bytes(30 * native.itemsize)
    x = np.frombuffer(noise, native.newbyteorder(order)).reshape(2, 3, 5)
    expected = x if x.dtype.isnative else x.byteswap().view(native)
    result = convert(axismap_cli, x, "--from", "HWC", "--to", "CHW")
    assert_same(result, expected.transpose(2, 0, 1))


@pytest.mark.parametrize("shape", [(), (5,), (0,), (2, 3), (123456, 0, 7), (1,) * 14, (1,) * 16])
def test_a_file_is_written_as_numpy_writes_it(axismap_cli, tmp_path, shape):
    convert(axismap_cli, counting(*shape))
    assert (tmp_path / "out.npy").read_bytes() == (tmp_path / "in.npy").read_bytes()


def test_fortran_order(axismap_cli):
    header = "{'descr': '<i8', 'fortran_order': True, 'shape': (2, 3), }"
    payload = np.array([0, 3, 1, 4, 2, 5], "<i8").tobytes()
    assert read(axismap_cli, npy(header, payload)).tolist() == [[0, 1, 2], [3, 4, 5]]


def test_a_large_big_endian_array_in_fortran_order(axismap_cli):
    x = counting(67, 3, 3001)
    result = convert(
        axismap_cli, np.asfortranarray(x.astype(">i8")), "--from", "NCW", "--to", "NWC"
    )
    assert_same(result, x.transpose(0, 2, 1))


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(
    ("header", "shape"),
    [
        ("{'descr': '<i8', 'fortran_order': False, 'shape': (), }", ()),
        ("{'descr': '<i8', 'fortran_order': False, 'shape': (5,), }   ", (5,)),
        ("{u'descr': u'<i8', 'fortran_order': False, 'shape': (2L, 3L), }", (2, 3)),
        ('{"shape":(2,3,),"fortran_order":False,"descr":"=i8"}', (2, 3)),
    ],
)
def test_spellings_of_the_header(axismap_cli, version, header, shape):
    x = counting(*shape)
    assert_same(read(axismap_cli, npy(header, x.tobytes(), version)), x)


def numpy_reads(descr):
    """The type that NumPy itself, without ml_dtypes, makes of a descr, or None."""
    try:
        with warnings.catch_warnings(action="ignore"):
            dtype = np.dtype(descr)
    except (TypeError, SyntaxError, ValueError):
        return None
    return dtype if dtype.type.__module__ == "numpy" else None


CODES = [*string.ascii_letters, "?", *(f"{k}{n}" for k in "biufcB" for n in (2, 4, 8, 16)), "b1"]
NAMES = [name for name in np.sctypeDict if isinstance(name, str) and numpy_reads(name) is not None]


@pytest.mark.parametrize(
    "descrs",
    [NAMES, *([order + code for code in CODES] for order in ["", "<", ">", "=", "|"])],
    ids=["names", "bare", "little", "big", "native", "none"],
)
def test_every_descr_means_what_it_does_to_numpy(axismap_cli, tmp_path, descrs):
    for descr in descrs:
        dtype = numpy_reads(descr)
        if dtype is None or dtype.str[1:] not in ["b1", *TYPES]:
            (tmp_path / "in.npy").write_bytes(npy(npy_header([2], descr), bytes(64)))
            assert f'("{descr}")' in axismap_cli.error("info", "in.npy")
            continue
        content = npy(npy_header([2, 3], descr), counting(2, 3, dtype=dtype).tobytes())
        expected = np.load(io.BytesIO(content)).astype(dtype.newbyteorder("="))
        assert_same(read(axismap_cli, content), expected)


ML_TYPES = "bfloat16 float8_e4m3fn float8_e5m2 float8_e8m0fnu float8_e4m3fnuz float8_e5m2fnuz"


@pytest.mark.parametrize("name", ML_TYPES.split())
def test_a_type_that_numpy_lacks(axismap_cli, tmp_path, name):
    x = (2.0 ** (counting(2, 3, 2) - 5)).astype(getattr(ml_dtypes, name))
    moved = x.transpose(2, 0, 1).copy()
    np.save(tmp_path / "in.npy", x)
    np.save(tmp_path / "moved.npy", moved.astype(np.float32))
    layouts = "--from", "HWC", "--to", "CHW"
    axismap_cli("convert", "in.npy", "out.safetensors", "--dtype", name, *layouts)
    assert split_safetensors(tmp_path / "out.safetensors")[1] == moved.tobytes()
    axismap_cli("convert", "in.npy", "out.npy", "--dtype", name, *layouts)
    assert_same(np.load(tmp_path / "out.npy").view(x.dtype), moved)
    for line in (["in.npy", "moved.npy", *layouts], ["moved.npy", "out.npy"]):
        assert "12 of 12 elements match" in axismap_cli("diff", *line, "--dtype", name).stdout
    for wrong in ([], ["--dtype", "f32"]):
        message = axismap_cli.error("info", "in.npy", *wrong)
        assert f"untyped {8 * x.itemsize}-bit elements" in message
        axismap_cli("info", "in.npy", *message.split()[-2:])


@pytest.mark.parametrize(("descr", "order"), [("<V2", "<"), (">V2", ">"), ("bfloat16", "=")])
def test_bf16_is_cast_from_either_byte_order(axismap_cli, tmp_path, descr, order):
    bits = np.array([0x3F80, 0xC020, 0x4049], f"{order}u2")
    (tmp_path / "in.npy").write_bytes(npy(npy_header([3], descr), bits.tobytes()))
    axismap_cli("convert", "in.npy", "out.npy", "--dtype", "BF16", "--cast", "f32")
    assert np.load(tmp_path / "out.npy").tolist() == [1, -2.5, 3.140625]


def test_bf16_is_written_back_as_numpy_writes_it(axismap_cli, tmp_path):
    x = counting(2, 3, dtype=ml_dtypes.bfloat16)
    convert(axismap_cli, x, "--dtype", "bf16", "--from", "OI", "--to", "IO")
    assert (tmp_path / "out.npy").read_bytes() == saved(np.save, x.T.copy())


BAD_FILES = {
    "Python objects": saved(np.save, np.array([{}, 1], object)),
    "npy of strings": saved(np.save, np.array(["a"])),
    'strings ("|S1")': saved(np.save, np.array([b"a"])),
    "records": saved(np.save, np.zeros(2, "i4,f4")),
    'untyped bytes ("|V3")': saved(np.save, np.zeros(2, "V3")),
    "dates": saved(np.save, np.zeros(2, "M8[s]")),
    "npz": saved(np.savez, a=[1]),
    "a Python pickle": pickle.dumps(np.zeros(3)),
    "Python pickle": pickle.dumps(np.zeros(3), protocol=0),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
    "Parquet": b"PAR1" + bytes(20) + b"PAR1",
    "gzip": gzip.compress(b"x"),
    "empty": b"",
    "not an npy": b'{"abc": {"a": 1}}',
    "version 4.0": npy(npy_header([0]), version=4),
    "expected shape": npy("{'descr': '<i8', 'fortran_order': False}"),
    "once each": npy("{'shape': (), 'shape': ()}"),
    "an extent": npy(npy_header([-1])),
    '"," or ")"': npy("{'shape': (2 3)}"),
    "its end": npy(npy_header([0]) + "\0"),
    "takes 48 bytes, but only 47": npy(npy_header([2, 3]), bytes(47)),
}


@pytest.mark.parametrize("words", BAD_FILES)
def test_an_error_says_what_a_file_is(axismap_cli, tmp_path, words):
    (tmp_path / "in.npy").write_bytes(BAD_FILES[words])
    message = axismap_cli.error("convert", "in.npy", "out.npy")
    assert message.startswith("axismap: in.npy: ")
    assert words in message


def test_content_decides_the_input_and_the_extension_the_output(axismap_cli, tmp_path):
    (tmp_path / "in.safetensors").write_bytes(saved(np.save, counting(3)))
    axismap_cli("convert", "in.safetensors", "OUT.NPY")
    assert_same(np.load(tmp_path / "OUT.NPY"), counting(3))
    assert ".npy, .safetensors" in axismap_cli.error("convert", "in.safetensors", "out.txt")


def test_a_second_array_is_never_dropped_in_silence(axismap_cli, tmp_path):
    content = saved(np.save, counting(3)) * 2
    (tmp_path / "in.npy").write_bytes(content)
    assert "left out 152 bytes after" in axismap_cli("convert", "in.npy", "out.npy").stderr
    assert "would lose 152 bytes" in axismap_cli.error("convert", "in.npy", "./in.npy")
    assert (tmp_path / "in.npy").read_bytes() == content


@pytest.mark.parametrize("name", ["in.bin", "in.RAW", "dump.0"])
@pytest.mark.parametrize(
    "shape", ["2,3,5", "2x3x5", "[2, 3, 5]", " (2, 3, 5,) ", "2 3 5", "2\xd73X5"]
)
def test_raw_to_raw(axismap_cli, tmp_path, name, shape):
    x = counting(2, 3, 5, dtype="<f4")
    x.tofile(tmp_path / name)
    raw = ["--shape", shape, "--dtype", "float32"]
    axismap_cli("convert", name, "out.raw", *raw, "--from", "hwc", "--to", "chw")
    assert (tmp_path / "out.raw").read_bytes() == x.transpose(2, 0, 1).tobytes()


def test_raw_bytes_may_look_like_anything(axismap_cli, tmp_path):
    content = BAD_FILES["npz"]
    (tmp_path / "in.bin").write_bytes(content)
    axismap_cli("convert", "in.bin", "out.npy", "--dtype", "u8")
    assert_same(np.load(tmp_path / "out.npy"), np.frombuffer(content, np.uint8))
    assert "PyTorch checkpoint" in axismap_cli.error("info", "in.bin")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--shape 2,3 --dtype f32", "has 20 bytes, but f32 [2,3] takes 24"),
        ("--shape 2,2 --dtype f32", "has 20 bytes, but f32 [2,2] takes 16"),
        ("--shape 5", "--dtype"),
        ("--dtype f32 --from HW --to WH", "--shape"),
        ("--dtype bf16", "--cast f32"),
    ],
)
def test_raw_errors(axismap_cli, tmp_path, options, words):
    (tmp_path / "in.bin").write_bytes(bytes(20))
    assert words in axismap_cli.error("convert", "in.bin", "out.npy", *options.split())


def test_info(axismap_cli, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros((2, 3), ">f4", "F"))
    expected = "format: npy\ntensors: 1\n  f32   [2,3]  column-major  big-endian\n"
    assert axismap_cli("info", "in.npy").stdout == expected
    (tmp_path / "in.npy").write_bytes(npy(npy_header([2**53 + 1, 0])))
    assert json.loads(axismap_cli("info", "--json", "in.npy").stdout) == {
        "format": "npy",
        "tensors": [{"name": "", "dtype": "i64", "shape": [2**53 + 1, 0]}],
    }
