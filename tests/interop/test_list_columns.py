"""Columns of nested lists, read as tensors by the command and by Python. NumPy is the oracle."""

import itertools
import json
import pickle
import struct

import arrow_forge as forge
import axismap
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from arrow_tables import assert_same, counting, logical_rows, read, tensor_column, write

IMAGES = counting(7, 2, 5, 3, dtype="uint8")
PLANES = IMAGES.transpose(0, 3, 1, 2)
KINDS = {
    "f": lambda item, size: pa.list_(item, size),
    "l": lambda item, size: pa.list_(item),
    "L": lambda item, size: pa.large_list(item),
}
MIXES = ["".join(mix) for mix in itertools.product(KINDS, repeat=3)]


def list_type(mix, like=IMAGES):
    """`mix` has a letter of KINDS for each level, outermost first."""
    kind = pa.from_numpy_dtype(like.dtype)
    for letter, size in zip(mix[::-1], like.shape[:0:-1], strict=True):
        kind = KINDS[letter](kind, size)
    return kind


def lists_of(x, mix, null_rows=()):
    rows = [None if i in null_rows else row for i, row in enumerate(x.tolist())]
    return pa.array(rows, list_type(mix, x))


def with_extension(column, name, metadata):
    """A table whose field names an extension type that pyarrow does not know."""
    pairs = {"ARROW:extension:name": name, "ARROW:extension:metadata": metadata}
    return pa.table([column], schema=pa.schema([pa.field("t", column.type, metadata=pairs)]))


def info(axismap_cli, *arguments):
    return json.loads(axismap_cli("info", *arguments, "--json").stdout)


@pytest.mark.parametrize("mix", MIXES)
def test_every_mix_of_lists_in_memory(mix):
    column = lists_of(IMAGES, mix)
    result = axismap.convert(column[2:6], "NHWC", "NCHW")
    assert result.type.extension_name == "arrow.fixed_shape_tensor"
    assert_same(logical_rows(pa.chunked_array([result])), PLANES[2:6])

    view = axismap.TensorArray(column[2:6]).to_numpy()
    assert view.ctypes.data == column.buffers()[-1].address + IMAGES[:2].nbytes

    nulls = lists_of(IMAGES, mix, null_rows={0, 1, 4})
    chunks = pa.chunked_array([nulls[:0], nulls[:2], nulls[2:3], nulls[3:]])
    result = axismap.convert(chunks, "NHWC", "NCHW")
    assert result.is_null().to_pylist() == nulls.is_null().to_pylist()
    assert_same(logical_rows(result), PLANES[[2, 3, 5, 6]])


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
@pytest.mark.parametrize("mix", ["fff", "lll", "LLL", "lfL", "fLf"])
def test_files_of_lists(axismap_cli, tmp_path, mix, compression):
    x = IMAGES.astype("int16") * 100
    table = {"id": list("abcdefg"), "image": lists_of(x, mix), "label": range(7)}
    write(tmp_path / "x.arrows", table, rows_per_batch=3, compression=compression)
    axismap_cli("convert", "x.arrows", "y.npy", "--from", "NHWC", "--to", "NCHW")
    assert_same(np.load(tmp_path / "y.npy"), x.transpose(0, 3, 1, 2))
    axismap_cli("diff", "y.npy", "x.arrows", "--from", "NCHW", "--to", "NHWC")

    table["image"] = lists_of(x, mix, null_rows={0, 1, 2, 4})
    write(tmp_path / "x.arrow", table, rows_per_batch=3, compression=compression)
    assert "row 0 is null" in axismap_cli.error("convert", "x.arrow", "y.npy")
    axismap_cli("convert", "x.arrow", "y.arrow", "--from", "NHWC", "--to", "NCHW")
    result = read(tmp_path / "y.arrow")
    assert result.drop_columns("image") == pa.table(table).drop_columns("image")
    assert result["image"].type.dim_names == ["C", "H", "W"]
    assert_same(logical_rows(result["image"]), x.transpose(0, 3, 1, 2)[[3, 5, 6]])


@pytest.mark.parametrize("mix", KINDS)
def test_a_flat_list_takes_its_shape_from_the_layout(axismap_cli, tmp_path, mix):
    column = lists_of(IMAGES.reshape(7, -1), mix)
    result = axismap.convert(pa.chunked_array([column]), "N(HWC)", "NCHW", axes={"H": 2, "C": 3})
    assert_same(logical_rows(result), PLANES)
    write(tmp_path / "x.arrow", {"t": column})
    layouts = ["--from", "N(HWC)", "--to", "NCHW", "--axis", "H=2", "--axis", "C=3"]
    axismap_cli("convert", "x.arrow", "y.arrow", *layouts)
    assert_same(logical_rows(read(tmp_path / "y.arrow")["t"]), PLANES)


def test_a_null_row_with_values_of_its_own_is_passed_over():
    """Its length is free, so the rows are evenly spaced only if it happens to be theirs."""
    for offsets, shares in [([1, 3, 5, 7], True), ([1, 3, 4, 6], False), ([1, 3, 8, 10], False)]:
        values = pa.array(np.arange(10))
        column = pa.ListArray.from_arrays(offsets, values, mask=pa.array([False, True, False]))
        array = axismap.TensorArray(column)
        assert pa.array(array).to_pylist() == column.to_pylist()
        assert np.shares_memory(array[0], values.to_numpy()) == shares


def spoil(rows, row, depth, change):
    place = rows[row]
    for _ in range(depth):
        place = place[-1]
    change(place)


FAULTS = {
    "is ragged": list.pop,
    "is ragged:": lambda items: items.append(items[0]),
    "has some": lambda items: items.__setitem__(-1, None),
}


@pytest.mark.parametrize("words", FAULTS)
@pytest.mark.parametrize("depth", range(3))
def test_the_first_bad_row_is_named(axismap_cli, tmp_path, depth, words):
    rows = IMAGES.tolist()
    rows[1] = None
    spoil(rows, 4, depth, FAULTS[words])
    spoil(rows, 5, 0, FAULTS[words])
    column = pa.array(rows, list_type("lLl"))
    with pytest.raises(ValueError, match=f"row 4 {words}"):
        axismap.convert(pa.chunked_array([column[:3], column[3:]]), "NHWC", "NCHW")
    write(tmp_path / "x.arrow", {"t": column}, rows_per_batch=3)
    assert f"row 4 {words}" in axismap_cli.error("convert", "x.arrow", "y.arrow")
    assert not (tmp_path / "y.arrow").exists()


def test_a_row_of_the_right_size_and_another_shape_is_ragged():
    with pytest.raises(ValueError, match="row 1 is ragged: its dimension 2 has the length 1, not"):
        axismap.TensorArray(pa.array([[[1, 2], [3, 4]], [[1], [2, 3, 4]]]))


@pytest.mark.parametrize(
    ("rows", "shape"),
    [([], [0, 0, 3]), ([None], [1, 0, 3]), ([[], []], [2, 0, 3]), ([None, [[1, 2, 3]]], [2, 1, 3])],
)
def test_columns_with_little_to_learn_from(axismap_cli, tmp_path, rows, shape):
    column = pa.array(rows, pa.list_(pa.list_(pa.int8(), 3)))
    for given in [column, pa.chunked_array([column] if rows else [], column.type)]:
        array = axismap.TensorArray(given)
        assert [len(array), *array.type.logical_shape] == shape
    write(tmp_path / "x.arrow", [pa.record_batch({"t": column})])
    assert info(axismap_cli, "x.arrow")["tensors"][0]["shape"] == shape
    axismap_cli("convert", "x.arrow", "y.arrow")
    assert read(tmp_path / "y.arrow")["t"].type.shape == shape[1:]


def test_info_lists_them_last_and_a_tensor_stays_the_default(axismap_cli, tmp_path):
    tokens = [[1] * (3 if row < 5 else 4) for row in range(7)]
    columns = {"tokens": tokens, "raw": lists_of(IMAGES + 1, "lff"), "words": [["a"]] * 7}
    write(tmp_path / "x.arrow", columns | {"t": tensor_column(IMAGES)}, rows_per_batch=2)
    listed = info(axismap_cli, "x.arrow")
    tensor, ragged, raw = listed["tensors"]
    assert tensor["name"] == "t"
    assert "row 5 is ragged" in ragged.pop("error")
    assert ragged == {"name": "tokens", "dtype": "i64"}
    assert raw == {"name": "raw", "dtype": "u8", "shape": [7, 2, 5, 3]}
    assert len(info(axismap_cli, "x.arrow", "--tensor", "tokens")["tensors"]) == 1
    assert "row 5 is ragged" in axismap_cli("info", "x.arrow").stdout

    axismap_cli("convert", "x.arrow", "y.npy")
    assert_same(np.load(tmp_path / "y.npy"), IMAGES)
    axismap_cli("convert", "x.arrow", "y.npy", "--tensor", "raw")
    assert_same(np.load(tmp_path / "y.npy"), IMAGES + 1)
    write(tmp_path / "x.arrow", columns)
    assert "choose one with --tensor" in axismap_cli.error("convert", "x.arrow", "y.npy")


def test_what_polars_writes(axismap_cli, tmp_path):
    array = pl.Series(IMAGES)
    frame = pl.DataFrame({"array": array, "list": array.cast(pl.List(pl.List(pl.List(pl.UInt8))))})
    frame.write_ipc(tmp_path / "x.arrow", compression="zstd")
    for name in frame.columns:
        assert_same(axismap.convert(frame[name][1:], "NHWC", "NCHW").to_numpy(), PLANES[1:])
        options = ["--tensor", name, "--from", "NHWC", "--to", "NCHW"]
        axismap_cli("convert", "x.arrow", "y.arrow", *options)
        assert_same(logical_rows(read(tmp_path / "y.arrow")[name]), PLANES)
    assert np.shares_memory(axismap.TensorArray(array).to_numpy(), array.to_numpy())


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_shape_in_metadata_is_read_only_as_json(axismap_cli, tmp_path):
    flat = lists_of(IMAGES.reshape(7, -1), "L")
    trap = pickle.dumps(Trap(tmp_path / "unpickled"))
    for metadata, shape in [("[2, 5, 3]", [7, 2, 5, 3]), (trap, [7, 30]), ("", [7, 30])]:
        table = with_extension(flat, "ray.data.arrow_tensor_v2", metadata)
        write(tmp_path / "x.arrow", table)
        assert info(axismap_cli, "x.arrow")["tensors"][0]["shape"] == shape

        class Column:
            def __arrow_c_array__(self, table=table):
                return table.field("t").__arrow_c_schema__(), flat.__arrow_c_array__()[1]

        assert_same(axismap.TensorArray(Column()).to_numpy(), IMAGES.reshape(shape))
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("mix", "name", "metadata", "words"),
    [
        ("l", "ray.data.arrow_tensor", "[2,5,4]", "row 0 is ragged"),
        ("f", "ray.data.arrow_tensor", "[2,5,4]", "fixed size 30"),
        ("l", "ray.data.arrow_tensor", "[2,-15]", "in the shape that ray"),
        ("l", "ray.data.arrow_tensor", json.dumps([1] * 16), "limit of 16"),
        ("lll", "datasets.features.features.Array3DExtensionType", '[[5,2,3],"uint8"]', "row 0"),
        ("lll", "datasets.features.features.Array2DExtensionType", '[[2,15],"uint8"]', "rank 2"),
    ],
)
def test_a_shape_that_the_rows_contradict(axismap_cli, tmp_path, mix, name, metadata, words):
    column = lists_of(IMAGES if len(mix) == 3 else IMAGES.reshape(7, -1), mix)
    write(tmp_path / "x.arrow", with_extension(column, name, metadata))
    assert words in axismap_cli.error("convert", "x.arrow", "y.npy")
    assert words in info(axismap_cli, "x.arrow")["tensors"][0]["error"]


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (pa.array([1, 2]), "got plain int64"),
        (pa.array([[True]]), "lists of bool"),
        (pa.array([[["a"]]]), "lists of string"),
        (pa.ListArray.from_arrays([0, 1], pa.array([5]).dictionary_encode()), "of dictionary"),
        (pa.ListArray.from_arrays([0, 7], tensor_column(IMAGES)), "of arrow.fixed_shape_tensor"),
    ],
)
def test_other_columns_are_no_tensors(axismap_cli, tmp_path, column, words):
    with pytest.raises(TypeError, match=words):
        axismap.TensorArray(column)
    write(tmp_path / "x.arrow", {"t": column})
    assert "no tensor column" in axismap_cli.error("convert", "x.arrow", "y.npy")


def test_the_rank_has_a_limit(axismap_cli, tmp_path):
    deep = np.ones([1] * 17, "int8")
    write(tmp_path / "x.arrow", {"a": lists_of(deep[0], "l" * 15), "b": lists_of(deep, "l" * 16)})
    fits, too_deep = info(axismap_cli, "x.arrow")["tensors"]
    assert fits["shape"] == [1] * 16
    assert "limit of 16" in too_deep["error"]


def forged(offsets, bits=b"", order="<"):
    """A stream of list<int32> over the values 0 to 5."""
    rows = len(offsets) - 1
    nulls = rows - sum(byte.bit_count() for byte in bits) if bits else 0
    field = forge.field("t", 12, {}, [forge.integer_field("item", 32)])
    numbers = [struct.pack(f"{order}{len(each)}i", *each) for each in (offsets, range(6))]
    batch = forge.batch(rows, [(rows, nulls), (6, 0)], [bits, numbers[0], b"", numbers[1]])
    return forge.schema(field, big_endian=order == ">") + batch


def test_big_endian_offsets(axismap_cli, tmp_path):
    (tmp_path / "x.arrows").write_bytes(forged([0, 3, 6], order=">"))
    axismap_cli("convert", "x.arrows", "y.npy")
    assert_same(np.load(tmp_path / "y.npy"), counting(2, 3))


@pytest.mark.parametrize(
    ("offsets", "bits"),
    [([0, 4, 8], b""), ([-3, 0, 3], b""), ([6, 3, 0], b""), ([9, 9], b""), ([0, 6, 0, 6], b"\5")],
)
def test_damaged_offsets(axismap_cli, tmp_path, offsets, bits):
    (tmp_path / "x.arrows").write_bytes(forged(offsets, bits))
    assert "offsets of a list" in axismap_cli.error("convert", "x.arrows", "y.arrows")


def test_filling_in_null_rows_has_a_limit(axismap_cli, tmp_path):
    write(tmp_path / "x.arrow", {"t": pa.array([[1] * 1000] + [None] * 999, pa.list_(pa.int8()))})
    message = axismap_cli.error("convert", "x.arrow", "y.arrow", "--max-batch", 999_999)
    assert "would take 1000000 bytes" in message
    axismap_cli("convert", "x.arrow", "y.arrow", "--max-batch", 1_000_000)
