"""Tensor columns in Arrow files, both ways, against pyarrow, Polars, arrow-rs and NumPy."""

import itertools
import json
import struct

import arro3.io
import arrow_forge as forge
import numpy as np
import polars
import pyarrow as pa
import pytest
from arrow_tables import (
    assert_same,
    counting,
    logical,
    logical_rows,
    read,
    tensor_column,
    tensor_metadata,
    write,
)

PERMUTATIONS = [order for rank in range(1, 5) for order in itertools.permutations(range(rank))]
EXTENTS = (2, 3, 5, 7)
DTYPES = "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64"
CODECS = [None, "lz4", "zstd"]


def sliced_column(stored, permutation):
    """The column, as a slice of a longer list whose values are a slice too."""
    size = stored[0].size
    extra = np.full(2 * size + 3, -1, stored.dtype)
    values = pa.array(np.concatenate([extra, stored.ravel(), extra]))[3 : -size - 3]
    storage = pa.FixedSizeListArray.from_arrays(values, size)
    kind = pa.fixed_shape_tensor(values.type, stored.shape[1:], permutation=permutation)
    return pa.ExtensionArray.from_storage(kind, storage)[2:-1]


@pytest.mark.parametrize("extension", ["arrow", "arrows"])
@pytest.mark.parametrize("permutation", PERMUTATIONS, ids=str)
def test_every_permutation_both_ways(axismap_cli, tmp_path, permutation, extension):
    assert len(PERMUTATIONS) == 33
    rank = len(permutation)
    stored = counting(11, *EXTENTS[:rank])
    expected = logical(stored, permutation)
    source, target = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    write(source, {"t": sliced_column(stored, permutation)}, rows_per_batch=4)

    axismap_cli("convert", source, "logical.npy")
    assert_same(np.load(tmp_path / "logical.npy"), expected)

    # Without --to the permutation stays, and we are the ones to store by it.
    axismap_cli("convert", source, target, "--cast", "i64")
    column = read(target)["t"]
    assert_same(logical_rows(column), expected.astype("int64"))
    identity = permutation == tuple(range(rank))
    assert tensor_metadata(target) == {"shape": list(EXTENTS[:rank])} | (
        {} if identity else {"permutation": list(permutation)}
    )

    letters = "ABCD"[:rank]
    permuted = "".join(letters[axis] for axis in permutation)
    np.save(tmp_path / "stored.npy", stored)
    axismap_cli("convert", "stored.npy", target, "--from", "N" + letters, "--to", "N" + permuted)
    assert_same(logical_rows(read(target)["tensor"]), expected)
    assert tensor_metadata(target) == {"shape": list(expected.shape[1:]), "dim_names": [*permuted]}

    axismap_cli("convert", source, target, "--from", "N" + permuted, "--to", "N" + letters)
    assert_same(logical_rows(read(target)["t"]), stored)


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("permutation", PERMUTATIONS, ids=str)
def test_the_library_writes_slices(ipc_copy, tmp_path, permutation, codec):
    stored = counting(11, *EXTENTS[: len(permutation)])
    write(tmp_path / "in.arrow", {"t": tensor_column(stored, permutation, null_rows={0, 9})})
    ipc_copy(tmp_path / "in.arrow", tmp_path / "out.arrows", codec or "none")
    column = read(tmp_path / "out.arrows")["t"]
    assert column.is_null().to_pylist() == [row == 9 for row in range(1, 11)]
    assert_same(logical_rows(column), logical(np.delete(stored, [0, 9], axis=0), permutation))


@pytest.mark.parametrize("dtype", DTYPES.split())
def test_every_element_type(axismap_cli, tmp_path, dtype):
    data = counting(3, 2, 5, dtype=dtype)
    write(tmp_path / "in.arrow", {"t": tensor_column(data, [1, 0])})
    axismap_cli("convert", "in.arrow", "x.npy")
    axismap_cli("convert", "x.npy", "out.feather", "--tensor", "é")
    assert_same(logical_rows(read(tmp_path / "out.feather")["é"]), data.transpose(0, 2, 1))


@pytest.mark.parametrize("shape", [(5,), (0,), (0, 3), (3, 0), (3, 2, 0), (1,) * 16], ids=str)
def test_scalar_and_empty_cells_and_no_rows(axismap_cli, tmp_path, shape):
    data = counting(*shape)
    np.save(tmp_path / "x.npy", data)
    axismap_cli("convert", "x.npy", "a.arrow")
    axismap_cli("convert", "a.arrow", "b.arrows")
    axismap_cli("convert", "b.arrows", "y.npy")
    assert_same(np.load(tmp_path / "y.npy"), data)
    assert tensor_metadata(tmp_path / "b.arrows") == {"shape": list(shape[1:])}
    assert_same(logical_rows(read(tmp_path / "b.arrows")["tensor"]), data)


def test_a_large_tensor_becomes_several_batches_and_comes_back(axismap_cli, tmp_path):
    data = counting(701, 97, 83)
    np.save(tmp_path / "x.npy", data)
    axismap_cli("convert", "x.npy", "x.arrow", "--from", "ABC", "--to", "CAB")
    column = read(tmp_path / "x.arrow")["tensor"]
    assert column.num_chunks == 2
    assert_same(logical_rows(column), data.transpose(2, 0, 1))
    axismap_cli("convert", "x.arrow", "y.npy", "--to=-NBA")
    assert_same(np.load(tmp_path / "y.npy"), data.transpose(2, 1, 0)[::-1])


@pytest.mark.parametrize(
    ("names", "layout"),
    [
        ("HWC", "NCHW"),
        ("hwc", "NCHW"),
        ("HWh", None),
        ("HW2", None),
        (["H", "W", "Ch"], None),
        (["H", "W", ""], None),
        (None, None),
    ],
)
def test_from_defaults_to_the_logical_names(axismap_cli, tmp_path, names, layout):
    stored = counting(2, 3, 5, 7)
    write(tmp_path / "x.arrow", {"t": tensor_column(stored, [2, 0, 1], names and list(names))})
    [tensor] = json.loads(axismap_cli("info", "x.arrow", "--json").stdout)["tensors"]
    assert (tensor["name"], tensor["dtype"], tensor["shape"]) == ("t", "i32", [2, 7, 3, 5])
    assert tensor.get("layout") == layout
    command = ["convert", "x.arrow", "x.npy", "--to", "NHWC"]
    if layout is None:
        assert "--from" in axismap_cli.error(*command)
        command += ["--from", "NCHW"]
    axismap_cli(*command)
    assert_same(np.load(tmp_path / "x.npy"), stored)


@pytest.mark.parametrize(
    ("names", "options", "metadata"),
    [
        (["y", "x", "depth"], [], {"permutation": [2, 0, 1], "dim_names": ["y", "x", "depth"]}),
        (None, ["--from", "NCHW"], {"permutation": [2, 0, 1], "dim_names": ["H", "W", "C"]}),
        ([*"HWC"], ["--to", "NWCH"], {"shape": [5, 7, 3], "dim_names": ["W", "C", "H"]}),
        ([*"HWC"], ["--to", "NCHW4c"], {"shape": [2, 3, 5, 4]}),
    ],
)
def test_the_type_that_is_written(axismap_cli, tmp_path, names, options, metadata):
    write(tmp_path / "x.arrow", {"t": tensor_column(counting(2, 3, 5, 7), [2, 0, 1], names)})
    axismap_cli("convert", "x.arrow", "y.arrow", *options)
    assert tensor_metadata(tmp_path / "y.arrow") == {"shape": [3, 5, 7]} | metadata


def test_diff_and_detect_read_the_logical_view_across_batches(axismap_cli, tmp_path):
    stored = counting(11, 3, 5, 7)
    write(tmp_path / "a.arrow", {"t": tensor_column(stored, [2, 0, 1], [*"HWC"])}, rows_per_batch=4)
    np.save(tmp_path / "b.npy", stored.transpose(0, 2, 3, 1))
    axismap_cli("diff", "a.arrow", "b.npy", "--to", "NWCH")
    assert "NWCH" in axismap_cli("detect", "a.arrow", "b.npy", "--from", "NCHW").stdout
    stored[9, 2, 4, 6] = 0
    write(tmp_path / "c.arrows", {"t": tensor_column(stored, None, [*"HWC"])}, rows_per_batch=3)
    assert "N=9 C=6 H=2 W=4" in axismap_cli("diff", "a.arrow", "c.arrows", status=1).stdout


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("extension", ["arrow", "arrows"])
@pytest.mark.parametrize("layout", [[], ["--to", "NWCH"]])
def test_polars_and_arrow_rs_read_what_we_write(axismap_cli, tmp_path, extension, codec, layout):
    stored = counting(5, 2, 3, 7, dtype="float32")
    labels = pa.array(["cat", "dog", None, "cat", "eel"]).dictionary_encode()
    columns = {"label": labels, "t": tensor_column(stored, [2, 0, 1], [*"HWC"], null_rows={3})}
    write(tmp_path / "in.arrow", columns, rows_per_batch=2, compression=codec)
    path = tmp_path / f"out.{extension}"
    axismap_cli("convert", "in.arrow", path, *layout)
    cells = (stored.transpose(0, 2, 3, 1) if layout else stored).reshape(5, -1).tolist()
    cells[3] = None

    frame = (polars.read_ipc if extension == "arrow" else polars.read_ipc_stream)(path)
    assert frame["label"].to_list() == labels.to_pylist()
    assert frame["t"].to_list() == cells
    rust_read = arro3.io.read_ipc if extension == "arrow" else arro3.io.read_ipc_stream
    table = pa.table(rust_read(path).read_all())
    assert table.equals(read(path))
    assert table["t"].to_pylist() == cells


@pytest.mark.parametrize("shape", [(5, 2, 3), (5,), (0, 3)], ids=str)
def test_polars_and_arrow_rs_read_a_new_table(axismap_cli, tmp_path, shape):
    data = counting(*shape)
    np.save(tmp_path / "x.npy", data)
    axismap_cli("convert", "x.npy", "x.arrow")
    cells = [np.ravel(cell).tolist() for cell in data]
    assert polars.read_ipc(tmp_path / "x.arrow")["tensor"].to_list() == cells
    table = pa.table(arro3.io.read_ipc(tmp_path / "x.arrow").read_all())
    assert table["tensor"].to_pylist() == cells


@pytest.mark.parametrize("codec", ["uncompressed", "lz4", "zstd"])
@pytest.mark.parametrize("writer", ["write_ipc", "write_ipc_stream"])
@pytest.mark.parametrize("library", ["polars", "arrow-rs"])
def test_we_read_what_polars_and_arrow_rs_write(axismap_cli, tmp_path, library, writer, codec):
    stored = counting(3, 2, 5, 7)
    label = pa.array(["cat", "a name of more than twelve bytes", "cat"])
    columns = {"label": label.dictionary_encode(), "name": label}
    table = pa.table(columns | {"t": tensor_column(stored, [2, 0, 1], [*"HWC"])})
    path = tmp_path / ("in.arrow" if writer == "write_ipc" else "in.arrows")
    if library == "polars":
        getattr(polars.from_arrow(table), writer)(path, compression=codec)
    else:
        getattr(arro3.io, writer)(table, path, compression=None if codec[0] == "u" else codec)
    axismap_cli("convert", path, "out.arrow", "--to", "NWHC")
    result = read(tmp_path / "out.arrow")
    assert_same(logical_rows(result["t"]), stored.transpose(0, 2, 1, 3))
    assert result["label"].to_pylist() == result["name"].to_pylist() == label.to_pylist()


def compressed(codec, data):
    return struct.pack("<q", len(data)) + pa.compress(data, codec, asbytes=True)


@pytest.mark.parametrize("codec", CODECS)
def test_a_big_endian_table_stays_big_endian(axismap_cli, tmp_path, codec):
    stored = counting(2, 3, 5) * 257
    buffers = [b"", struct.pack(">2q", 1, 258), b"", b"", stored.astype(">i4").tobytes()]
    buffers = [compressed(codec, each) if codec and each else each for each in buffers]
    fields = [forge.integer_field("label", 64), forge.tensor_field({"shape": [3, 5]}, 15)]
    batch = forge.batch(2, [(2, 0), (2, 0), (30, 0)], buffers, codec)
    (tmp_path / "in.arrows").write_bytes(forge.schema(*fields, big_endian=True) + batch)

    axismap_cli("convert", "in.arrows", "x.npy")
    assert_same(np.load(tmp_path / "x.npy"), stored)
    axismap_cli("convert", "in.arrows", "out.arrow", "--from=NHW", "--to=NWH", "--cast=i16")
    unswapped = read(tmp_path / "out.arrow", ensure_native_endian=False)
    assert unswapped["label"].to_numpy().byteswap().tolist() == [1, 258]
    expected = stored.transpose(0, 2, 1).astype("int16")
    assert_same(logical_rows(unswapped["t"]).byteswap(), expected)
    assert read(tmp_path / "out.arrow")["label"].to_pylist() == [1, 258]


VALUES = counting(2, 3).tobytes()


@pytest.mark.parametrize(
    "batch",
    [
        forge.tensor_batch(2, 3, struct.pack("<q", -1) + VALUES, codec="zstd"),
        forge.tensor_batch(2, 3, compressed("lz4", VALUES + bytes(40)), codec="lz4"),
        forge.tensor_batch(
            2,
            3,
            compressed("zstd", VALUES),
            version=4,
            metadata={"ARROW:experimental_compression": "ZSTD"},
        ),
        forge.batch(2, [(2, 0), (7, 1)], [b"", b"\x3f", VALUES + bytes(4)]),
    ],
    ids=["left uncompressed", "padding counted", "Arrow 0.17's codec", "a longer child"],
)
def test_rarer_encodings(axismap_cli, tmp_path, batch):
    (tmp_path / "in.arrows").write_bytes(
        forge.schema(forge.tensor_field({"shape": [3]}, 3)) + batch
    )
    axismap_cli("convert", "in.arrows", "x.npy")
    assert_same(np.load(tmp_path / "x.npy"), counting(2, 3))
    axismap_cli("convert", "in.arrows", "out.arrows")
    assert_same(logical_rows(read(tmp_path / "out.arrows")["t"]), counting(2, 3))
