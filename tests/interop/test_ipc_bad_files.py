"""Damaged and hostile Arrow files get a quick, clear error in little memory."""

import functools
import resource
import struct

import arrow_forge as forge
import numpy as np
import pyarrow as pa
import pytest
from arrow_tables import counting, read, tensor_column, write

MEMORY_CAP = 256 << 20
TERABYTE = 1 << 40
MEGA = 1 << 20
FIELD = forge.tensor_field({"shape": [3]}, 3)
SCHEMA = forge.schema(FIELD)
VALUES = bytes(24)
NODES = [(2, 0), (6, 0)]
BATCH = forge.tensor_batch(2, 3, VALUES)
WIDE_SCHEMA = forge.schema(forge.tensor_field({"shape": [MEGA]}, MEGA, bits=8))


@pytest.fixture
def limited(axismap_path):
    """Options for a run with 256 MB of address space and one second of the processor."""
    has_asan = b"__asan_init" in axismap_path.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

    # ASan reserves terabytes of address space for itself.
    return {} if has_asan else {"preexec_fn": limit}


def nested(depth, width=1):
    """Structs in structs. Each level is stored once, so a width of 2 doubles the tree for free."""
    leaf = forge.integer_field("x", 8)
    return functools.reduce(
        lambda tree, _: forge.struct_field([tree] * width), range(depth - 1), leaf
    )


def claiming(size, codec="zstd", data=VALUES):
    return struct.pack("<q", size) + pa.compress(data, codec, asbytes=True)


def wide(rows, values, **options):
    return WIDE_SCHEMA + forge.tensor_batch(rows, MEGA, values, **options)


def tensor_schema(metadata, list_size=3):
    return forge.schema(forge.tensor_field(metadata, list_size))


EXTENSION = {"ARROW:extension:name": "arrow.fixed_shape_tensor"}
BAD_FILES = {
    "long message": (struct.pack("<ii", -1, 65 * MEGA) + bytes(64), "limit of 64 MB"),
    "long footer": (b"ARROW1\0\0" + struct.pack("<i", 65 * MEGA) + b"ARROW1", "limit of 64 MB"),
    "deep types": (forge.schema(nested(65)), "limit of 64"),
    "unfolding types": (forge.schema(nested(60, width=2)), "limit of 64 MB"),
    "unfolding names": (forge.schema(*[forge.integer_field("x" * MEGA, 8)] * 999), "64 MB"),
    "deep JSON": (tensor_schema('{"shape":[3],"x":' + "[" * 64 + "]" * 64 + "}"), "64"),
    "rank 17": (tensor_schema({"shape": [1] * 16}, 1), "limit of 16"),
    "rank 18": (tensor_schema({"shape": [1] * 17}, 1), "16"),
    "huge cell": (tensor_schema({"shape": [65536, 65536]}, 0), "4294967296"),
    "terabyte body": (SCHEMA + forge.tensor_batch(2, 3, VALUES, body_size=TERABYTE), "truncated"),
    "terabyte of rows": (wide(MEGA, VALUES), f"call for {TERABYTE}"),
    "terabyte buffer": (
        SCHEMA + forge.batch(2, NODES, [VALUES], places=[(0, 0), (0, 0), (0, TERABYTE)]),
        f"claims {TERABYTE} bytes",
    ),
    "overflowing rows": (
        SCHEMA + forge.batch(1 << 62, [(1 << 62, 0), (6, 0)], [b"", b"", VALUES]),
        "do not make a batch",
    ),
    "too many rows": (forge.schema() + forge.batch(1 << 62, [], []) * 2, "2^63 - 1"),
    "compressed terabyte": (wide(MEGA, claiming(TERABYTE), codec="zstd"), "limit of 2147483648"),
    "size against lengths": (
        SCHEMA + forge.tensor_batch(2, 3, claiming(TERABYTE), codec="zstd"),
        "lengths call for 24",
    ),
    "hollow zstd": (wide(1024, claiming(1 << 30), codec="zstd"), "does not decompress"),
    "hollow lz4": (wide(1024, claiming(1 << 30, "lz4"), codec="lz4"), "does not decompress"),
    "overfull frame": (
        SCHEMA + forge.tensor_batch(2, 3, claiming(24, data=bytes(MEGA)), codec="zstd"),
        "does not decompress",
    ),
    "no prefix": (SCHEMA + forge.tensor_batch(2, 3, b"1234", codec="lz4"), "has no size"),
    "unknown codec": (SCHEMA + forge.tensor_batch(2, 3, VALUES, codec=9), "unknown compression"),
    "repeated block": (forge.file([FIELD], BATCH, listed=1000), "overlap"),
    "missing node": (SCHEMA + forge.batch(2, NODES[:1], [b"", b"", VALUES]), "columns of the"),
    "missing buffer": (SCHEMA + forge.batch(2, NODES, [b"", VALUES]), "columns of the"),
    "short child": (SCHEMA + forge.batch(2, [(2, 0), (5, 0)], [b"", b"", VALUES]), "5 values"),
    "negative rows": (SCHEMA + forge.batch(-1, NODES, [b"", b"", VALUES]), "no valid length"),
    "no bitmap": (SCHEMA + forge.batch(2, [(2, 1), (6, 0)], [b"", b"", VALUES]), "has 0 bytes"),
    "wrong nulls": (SCHEMA + forge.batch(2, [(2, 1), (6, 0)], [b"\3", b"", VALUES]), "0 nulls"),
    "no schema": (BATCH, "does not start with a schema"),
    "two schemas": (SCHEMA + SCHEMA, "out of place"),
    "two streams": ((SCHEMA + BATCH + forge.END) * 2, "follow the end"),
    "tensor message": (forge.message(4, {}), "only tables"),
    "old version": (forge.schema(FIELD, version=3), "version 3"),
    "new type": (forge.schema(forge.field("x", 99, {})), "type number 99"),
    "childless list": (forge.schema(forge.field("t", 16, {}, [], EXTENSION)), "0 children"),
    "bool storage": (forge.schema(forge.field("t", 6, {}, [], EXTENSION)), "type, got bool"),
    "bad JSON": (tensor_schema('{"shape":(3,4)}'), 'column "t": Invalid serialized JSON'),
    "wrong list size": (tensor_schema({"shape": [2, 4]}, 6), "[2,4]"),
}


@pytest.mark.parametrize("target", ["out.npy", "out.arrow"])
@pytest.mark.parametrize("name", BAD_FILES)
def test_it_is_refused(axismap_cli, tmp_path, limited, name, target):
    data, words = BAD_FILES[name]
    (tmp_path / "bad.arrows").write_bytes(data)
    message = axismap_cli.error("convert", "bad.arrows", target, **limited)
    assert "bad.arrows" in message
    assert words in message
    assert [path.name for path in tmp_path.iterdir()] == ["bad.arrows"]


def test_the_forged_files_are_valid_until_they_are_spoilt(axismap_cli, tmp_path):
    (tmp_path / "x.arrow").write_bytes(forge.file([FIELD], BATCH))
    assert read(tmp_path / "x.arrow")["t"].to_pylist() == [[0, 0, 0]] * 2
    axismap_cli("convert", "x.arrow", "x.npy")
    (tmp_path / "deep.arrows").write_bytes(forge.schema(nested(64), FIELD))
    axismap_cli("convert", "deep.arrows", "deep.arrow")


def test_overlapping_buffers_cannot_multiply_the_output(axismap_cli, tmp_path):
    fields = [FIELD] + [forge.integer_field("x", 8)] * 9
    places = [(0, 0), (0, 0), (0, 24)] + [(0, 0), (0, 24)] * 9
    batch = forge.batch(2, NODES + [(2, 0)] * 9, [VALUES], places=places)
    (tmp_path / "x.arrows").write_bytes(forge.schema(*fields) + batch)
    assert "overlap" in axismap_cli.error("convert", "x.arrows", "y.arrows")


@pytest.mark.parametrize("target", ["y.npy", "y.arrow"])
def test_endless_rows_of_nothing_take_no_time(axismap_cli, tmp_path, limited, target):
    batch = forge.tensor_batch(1 << 50, 0, b"")
    (tmp_path / "x.arrows").write_bytes(tensor_schema({"shape": [3, 0]}, 0) + batch * 2)
    axismap_cli("convert", "x.arrows", target, "--from", "NHW", "--to", "NWH", **limited)
    assert f"[{1 << 51},0,3]" in axismap_cli("info", target).stdout


def test_a_true_bomb_is_refused(axismap_cli, tmp_path, limited):
    frames = pa.compress(bytes(16 * MEGA), "zstd", asbytes=True) * 256
    bomb = wide(4096, struct.pack("<q", 4096 * MEGA) + frames, codec="zstd")
    assert len(bomb) < MEGA
    (tmp_path / "x.arrows").write_bytes(bomb)
    assert "2 GiB" in axismap_cli.error("convert", "x.arrows", "x.npy", **limited)


def test_the_cap_on_decompression_can_be_set(axismap_cli, tmp_path):
    write(tmp_path / "x.arrow", {"t": tensor_column(counting(10, 25))}, compression="lz4")
    command = ["convert", "x.arrow", "x.npy", "--max-batch"]
    assert "1000 bytes, over the limit of 999" in axismap_cli.error(*command, 999)
    axismap_cli(*command, 1000)


@pytest.mark.parametrize("name", ["x.arrow", "x.arrows"])
def test_truncations(axismap_cli, tmp_path, name):
    """Each byte near the ends, and each place where a message can end. The C tests cut anywhere."""
    columns = {
        "label": pa.array(["a", "b"]).dictionary_encode(),
        "t": tensor_column(counting(2, 3)),
    }
    write(tmp_path / name, columns, rows_per_batch=1)
    data = (tmp_path / name).read_bytes()
    between_messages = []
    if name == "x.arrows":
        source = pa.BufferReader(data)
        between_messages = [source.tell() for _ in pa.ipc.MessageReader.open_stream(source)]
        assert len(between_messages) == 4
    for size in {*range(16), *range(0, len(data), 8), *range(len(data) - 16, len(data))}:
        (tmp_path / "cut").write_bytes(data[:size])
        axismap_cli("info", "cut", status=0 if size in between_messages else 2)


def test_memory_follows_the_batch_and_not_the_file(axismap_cli, tmp_path, limited):
    """300 MB of values go through a process that may have 256 MB."""
    batch = pa.record_batch({"t": tensor_column(np.zeros((1, 1024, 1024), "uint8"))})
    write(tmp_path / "x.arrows", [batch] * 300, compression="zstd")
    options = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP,) * 2)}
    for target in ["y.arrow", "y.npy"]:
        axismap_cli("convert", "x.arrows", target, **(options if limited else {}))
    assert np.load(tmp_path / "y.npy", mmap_mode="r").shape == (300, 1024, 1024)
    (tmp_path / "y.npy").unlink()
