"""safetensors in `convert` and `info`, against the real package."""

import itertools
import json

import ml_dtypes
import numpy as np
import pytest
from handmade import assert_same, counting, described, safetensors, split_safetensors
from safetensors import SafetensorError, deserialize, safe_open
from safetensors.numpy import load_file, save_file

TYPES = [
    *map(np.dtype, ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8"]),
    *map(np.dtype, [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]),
]


@pytest.fixture
def model(tmp_path):
    tensors = {"w": counting(2, 3, 5, dtype=np.uint8), "odd": counting(3, dtype=np.int16)}
    save_file(tensors, tmp_path / "in.safetensors", {"format": "pt", 'é"\n': "\\"})
    return tensors


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_type_both_ways(axismap_cli, tmp_path, dtype):
    x = np.frombuffer(np.random.default_rng(4).bytes(30 * dtype.itemsize), dtype).reshape(2, 3, 5)
    save_file({"x": x}, tmp_path / "in.safetensors")
    save_file({"x": x.transpose(2, 0, 1).copy()}, tmp_path / "expected.safetensors")
    axismap_cli("convert", "in.safetensors", "out.safetensors", "--from", "HWC", "--to", "CHW")
    ours, theirs = ((tmp_path / f"{n}.safetensors").read_bytes() for n in ["out", "expected"])
    assert deserialize(ours) == deserialize(theirs)


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
@pytest.mark.parametrize("name", [None, "café"])
def test_from_npy(axismap_cli, tmp_path, shape, name):
    np.save(tmp_path / "in.npy", counting(*shape))
    axismap_cli("convert", "in.npy", "out.safetensors", *(["--tensor", name] if name else []))
    assert_same(load_file(tmp_path / "out.safetensors")[name or "tensor"], counting(*shape))


def test_the_rest_is_kept_and_stays_aligned(axismap_cli, tmp_path, model):
    options = ["--tensor", "w", "--from", "HWC", "--to", "CHW", "--cast", "f64"]
    assert axismap_cli("convert", "in.safetensors", "in.safetensors", *options).stderr == ""
    with safe_open(tmp_path / "in.safetensors", "np") as file:
        assert file.metadata() == {
            "format": "pt",
            'é"\n': "\\",
            "axismap.layout.w": "CHW C=5 H=2 W=3",
        }
        assert_same(file.get_tensor("odd"), model["odd"])
        assert_same(file.get_tensor("w"), model["w"].transpose(2, 0, 1).astype(np.float64))
    header, data = split_safetensors(tmp_path / "in.safetensors")
    start = (tmp_path / "in.safetensors").stat().st_size - len(data)
    assert (start + header["w"]["data_offsets"][0]) % 8 == 0


def test_what_is_left_out_is_named(axismap_cli, tmp_path, model):
    result = axismap_cli("convert", "in.safetensors", "w.npy", "--tensor", "w")
    assert result.stderr == 'axismap: note: w.npy: left out "odd", and the metadata\n'
    assert_same(np.load(tmp_path / "w.npy"), model["w"])
    (tmp_path / "link.npy").symlink_to("in.safetensors")
    message = axismap_cli.error("convert", "in.safetensors", "link.npy", "--tensor", "w")
    assert 'would lose "odd"' in message


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("options", [[], ["--tensor", "x"]])
def test_an_error_lists_the_tensors(axismap_cli, options):
    message = axismap_cli.error("convert", "in.safetensors", "out.npy", *options)
    assert '"odd", "w"' in message
    assert "--tensor" in message


def test_what_the_format_cannot_hold(axismap_cli, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros(2, np.complex128))
    message = axismap_cli.error("convert", "in.npy", "out.safetensors")
    assert "c128" in message
    assert "--cast" in message
    np.save(tmp_path / "in.npy", np.zeros(2))
    for name, words in [("__metadata__", "no tensor may be named"), ("\udcff", "not UTF-8")]:
        assert words in axismap_cli.error("convert", "in.npy", "out.safetensors", "--tensor", name)


@pytest.mark.parametrize("length", [101, 640])
def test_a_header_of_any_length(axismap_cli, tmp_path, length):
    """An odd one leaves the data unaligned, and 640 starts the file as a pickle starts."""
    header = json.dumps({"__metadata__": None, "x": described("I64", [2, 3], 0, 48)})
    content = safetensors(header.ljust(length), counting(2, 3).tobytes())
    (tmp_path / "in.safetensors").write_bytes(content)
    axismap_cli("convert", "in.safetensors", "out.npy", "--from", "HW", "--to", "WH")
    assert_same(np.load(tmp_path / "out.npy"), counting(2, 3).T)


@pytest.mark.parametrize(
    ("b", "size", "words"),
    [
        (described("U8", [4], 2, 6), 6, 'overlaps "a"'),
        (described("U8", [4], 0, 4), 4, 'overlaps "a"'),
        (described("U8", [4], 6, 10), 10, "a hole of 2 bytes"),
        (described("U8", [4], 4, 8), 9, "1 bytes that belong to no tensor"),
        (described("U8", [4], 4, 8), 7, "cut short"),
        (described("F32", [4], 4, 8), 8, "takes 16 bytes, but its data_offsets hold 4"),
        (described("U8", [0], 8, 4), 8, "not a start and an end"),
        (described("U8", [-4], 4, 8), 8, "-4"),
        (described("U8", [4.5], 4, 8), 8, "4.5"),
        (described(7, [4], 4, 8), 8, "dtype"),
        ({"dtype": "U8", "shape": [4]}, 8, "data_offsets"),
        ([], 4, "expected an object"),
    ],
)
def test_an_error_names_the_tensor(axismap_cli, tmp_path, b, size, words):
    header = {"a": described("U8", [4], 0, 4), "b": b}
    (tmp_path / "in.safetensors").write_bytes(safetensors(header, bytes(size)))
    message = axismap_cli.error("info", "in.safetensors")
    assert message.startswith('axismap: in.safetensors: tensor "b": ')
    assert words in message


EMPTY = json.dumps(described("U8", [0], 0, 0))


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (f'{{"a": {EMPTY}, "a": {EMPTY}}}', "appears twice"),
        (f'{{"a\\u0000b": {EMPTY}}}', "\\u0000"),
        ('{"__metadata__": {"epoch": 3}}', '"epoch" is not one string'),
        ('{"__metadata__": []}', "not an object"),
        ('{"a": }', "header"),
    ],
)
def test_a_damaged_header(axismap_cli, tmp_path, header, words):
    (tmp_path / "in.safetensors").write_bytes(safetensors(header))
    assert words in axismap_cli.error("info", "in.safetensors")


@pytest.mark.usefixtures("model")
def test_info(axismap_cli):
    expected = "format: safetensors\ntensors: 2\n  odd  i16   [3]\n  w    u8    [2,3,5]\n"
    assert axismap_cli("info", "in.safetensors").stdout == expected
    assert json.loads(axismap_cli("info", "in.safetensors", "--json", "--tensor", "w").stdout) == {
        "format": "safetensors",
        "tensors": [{"name": "w", "dtype": "u8", "shape": [2, 3, 5]}],
    }


def test_names_stay_text(axismap_cli, tmp_path):
    name = '\x1b[2J\x7f\x9b\u202e"\\%s\né😀'
    header = {name: described("U8", [1], 0, 1), "x": described(name, [0], 1, 1)}
    (tmp_path / "in.safetensors").write_bytes(safetensors(header, b"x"))
    as_json = axismap_cli("info", "in.safetensors", "--json").stdout
    first, second = json.loads(as_json)["tensors"]
    assert first["name"] == second["dtype"] == name
    listing = axismap_cli("info", "in.safetensors").stdout
    assert '\\x1b[2J\\x7f\\u009b\\u202e"\\%s\\x0aé😀' in listing
    for text, lines in [
        (as_json, 1),
        (listing, 4),
        (axismap_cli.error("convert", "in.safetensors", "out.npy"), 1),
        (axismap_cli.error("convert", "in.safetensors", "out.npy", "--tensor", "x"), 1),
        (
            axismap_cli(
                "weights", "in.safetensors", "o.safetensors", "--rule", "*é?: C -> C"
            ).stdout,
            2,
        ),
    ]:
        assert [c for c in text if not c.isprintable()] == ["\n"] * lines


@pytest.mark.parametrize("name", ["F8_E8M0", "F8_E4M3FNUZ", "F8_E5M2FNUZ"])
def test_the_newer_8_bit_floats_move_and_keep_their_names(axismap_cli, tmp_path, name):
    content = safetensors({"s": described(name, [2, 3], 0, 6)}, bytes(range(120, 126)))
    (tmp_path / "in.safetensors").write_bytes(content)
    (tmp_path / "in.bin").write_bytes(content[-6:])
    layouts = "--from=OI", "--to=IO", "--tensor=s"
    for line in (
        ["weights", "in.safetensors", "--rule=s: OI -> IO"],
        ["convert", "in.safetensors", *layouts],
        ["convert", "in.bin", "--dtype", name, "--shape=2,3", *layouts],
    ):
        assert axismap_cli(*line, "out.safetensors").stderr == ""
        moved = {"dtype": name, "shape": [3, 2], "data": bytes([120, 123, 121, 124, 122, 125])}
        assert deserialize((tmp_path / "out.safetensors").read_bytes()) == [("s", moved)]
    listing = json.loads(axismap_cli("info", "in.safetensors", "--json").stdout)
    assert listing["tensors"] == [
        {"name": "s", "dtype": name.lower().replace("_", ""), "shape": [2, 3]}
    ]
    for output in ("out.npy", "out.arrow"):
        _cause, remedy = axismap_cli.error("convert", "in.safetensors", output).split(";")
        assert "write another format" in remedy


@pytest.mark.parametrize("space", ["\t", "\r\n", " ", "\n", " \t\r\n" * 40], ids=repr)
def test_white_space_around_the_header(axismap_cli, tmp_path, space):
    header = json.dumps({"x": described("I64", [2, 3], 0, 48)})
    path = tmp_path / "in.safetensors"
    path.write_bytes(safetensors(space + header + space, counting(2, 3).tobytes()))
    axismap_cli("convert", path, "out.npy", "--from", "HW", "--to", "WH")
    assert_same(np.load(tmp_path / "out.npy"), load_file(path)["x"].T)


@pytest.mark.parametrize("second", b"\t\r\n ")
def test_raw_numbers_are_not_taken_for_white_space(axismap_cli, tmp_path, second):
    x = np.array([2, second, 7], "<i8")
    x.tofile(tmp_path / "dump.0")
    axismap_cli("convert", "dump.0", "out.npy", "--dtype", "i64")
    assert np.load(tmp_path / "out.npy").tolist() == x.tolist()


@pytest.mark.parametrize("name", ["F4", "F6_E2M3", "F6_E3M2", "F8_E8M0", "F8_E5M2FNUZ"])
def test_a_size_that_the_package_refuses_is_refused(axismap_cli, tmp_path, name):
    verdicts = set()
    for shape, size in itertools.product([[3], [2, 3], [4, 3]], [1, 2, 3, 6, 9, 12]):
        header = {"w": described("U8", [1], 0, 1), "p": described(name, shape, 1, 1 + size)}
        content = safetensors(header, bytes(range(1 + size)))
        (tmp_path / "in.safetensors").write_bytes(content)
        try:
            is_valid = bool(deserialize(content))
        except SafetensorError:
            is_valid = False
        verdicts.add(is_valid)
        line = ["weights", "in.safetensors", "out.safetensors", "--rule=w: C->C"]
        if not is_valid:
            assert 'in.safetensors: tensor "p"' in axismap_cli.error(*line), (shape, size)
            continue
        axismap_cli(*line)
        written, data = split_safetensors(tmp_path / "out.safetensors")
        assert data[slice(*written["p"]["data_offsets"])] == content[-size:]
    assert verdicts == {True, False}


def test_a_tensor_of_a_wrong_size_is_never_read(axismap_cli, tmp_path):
    content = safetensors({"p": described("F8_E8M0", [2, 3], 0, 5)}, bytes(5))
    (tmp_path / "in.safetensors").write_bytes(content)
    words = "F8_E8M0 [2,3] takes 6 bytes, but its data_offsets hold 5"
    assert words in axismap_cli.error("info", "in.safetensors")
    assert words in axismap_cli.error("convert", "in.safetensors", "out.bin")
    assert words in axismap_cli.error("weights", *["in.safetensors"] * 2, "--rule=p: OI -> IO")
