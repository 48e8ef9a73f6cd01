"""Tensor columns through pyarrow's raw storage and metadata alone, with NumPy as the oracle.

pyarrow's own conversions to and from NumPy get some permutations wrong.
"""

import json
import math
from pathlib import Path

import numpy as np
import pyarrow as pa


def counting(*shape, dtype="int32"):
    return np.arange(math.prod(shape)).astype(dtype).reshape(shape)


def tensor_column(stored, permutation=None, names=None, null_rows=None):
    """A column whose rows are stored[0], stored[1] and so on."""
    values = pa.array(stored.ravel())
    kind = pa.fixed_shape_tensor(
        values.type, stored.shape[1:], dim_names=names, permutation=permutation
    )
    validity = None
    if null_rows is not None:
        is_valid = [row not in null_rows for row in range(len(stored))]
        validity = pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    storage = pa.Array.from_buffers(kind.storage_type, len(stored), [validity], children=[values])
    return pa.ExtensionArray.from_storage(kind, storage)


def logical(stored, permutation):
    return stored.transpose(0, *(axis + 1 for axis in permutation or range(stored.ndim - 1)))


def logical_rows(column):
    """The logical view of the rows that are not null."""
    storage = pa.chunked_array([chunk.storage for chunk in column.chunks], column.type.storage_type)
    storage = storage.combine_chunks()
    stored = storage.flatten().to_numpy()
    stored = stored.reshape(len(storage) - storage.null_count, *column.type.shape)
    return logical(stored, column.type.permutation)


def is_stream(path):
    return Path(path).suffix in {".arrows", ".stream"}


def write(path, content, rows_per_batch=None, **options):
    """Writes a table, a dict of columns or a list of batches, in the format of the extension."""
    if not isinstance(content, list):
        content = pa.table(content).to_batches(rows_per_batch)
    new = pa.ipc.new_stream if is_stream(path) else pa.ipc.new_file
    with new(str(path), content[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in content:
            writer.write_batch(batch)


def open_reader(path, **options):
    opener = pa.ipc.open_stream if is_stream(path) else pa.ipc.open_file
    return opener(Path(path).read_bytes(), options=pa.ipc.IpcReadOptions(**options))


def read(path, validate=True, **options):
    table = open_reader(path, **options).read_all()
    table.validate(full=validate)
    return table


def tensor_metadata(path):
    """The JSON of a file's first tensor column, as it stands in the bytes."""
    data = Path(path).read_bytes()
    start = data.index(b'{"shape"')
    return json.loads(data[start : data.index(b"\0", start)])


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
