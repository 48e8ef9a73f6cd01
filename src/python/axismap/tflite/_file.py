"""Reads and writes a .tflite file whole, as the objects of LiteRT's schema.

A file is a flatbuffer. Buffers may follow it, which is how a model passes 2 GB, and then a zip
archive with the files that its metadata names, such as labels.
"""

import io
import mmap
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, BinaryIO, TypeAlias, cast

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

Bytes: TypeAlias = bytes | bytearray | memoryview | mmap.mmap

ALIGNMENT = 64  # of buffers: the schema asks for 16, and XNNPACK reads whole cache lines
MOST_INSIDE = 2**31 - 2**27  # the bytes of buffers that leave a flatbuffer room for its tables
OUTSIDE = 2  # an offset from this on says that the data follows the flatbuffer

# A signature, a version, flags and a method: too long a pattern to occur among weights by chance.
_ZIP_ENTRY = re.compile(rb"PK\x03\x04[\x0a\x14\x2d]\0[\0\x08]{3}\0")


def names_in(enumeration: type) -> dict[int, str]:
    return {number: name for name, number in vars(enumeration).items() if name[0] != "_"}


def listed(vector: Any) -> list[Any]:
    """A vector of the schema's, which may be missing, or an array."""
    return [] if vector is None else vector.tolist() if hasattr(vector, "tolist") else list(vector)


def text(name: bytes | None) -> str:
    return (name or b"").decode(errors="replace")


def read(data: Bytes) -> Any:
    """A ModelT. All its buffers have `data`, as views of the argument, wherever they lie."""
    if data[4:8] != b"TFL3":
        raise ValueError("this is no .tflite file")
    try:
        model = schema.ModelT.InitFromPackedBuf(data)
        for owner, field, offset, size in _blobs(model):
            if (start := getattr(owner, offset)) >= OUTSIDE:
                setattr(owner, field, np.frombuffer(data, np.uint8, getattr(owner, size), start))
        _check_numbers(model)
        newer = next(_newer_tables(schema.Model.GetRootAs(data)), None)
    except (struct.error, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"the file is damaged or cut short ({error})") from None
    if newer:
        raise ValueError(
            f"the file has {newer} fields that this schema lacks; "
            "it is damaged, or needs a newer ai-edge-litert"
        )
    return model


def write(model: Any, original: Bytes, file: BinaryIO) -> None:
    """Buffers that lay outside the flatbuffer stay there. `model` is of no use afterwards."""
    blobs = [blob for blob in _blobs(model) if getattr(blob[0], blob[1]) is not None]
    inside = sum(getattr(b[0], b[1]).size for b in blobs if getattr(b[0], b[2]) < OUTSIDE)
    outside = []
    for owner, field, offset, size in blobs:
        data = getattr(owner, field)
        is_pushed_out = inside > MOST_INSIDE and data.size > 1024
        if getattr(owner, offset) >= OUTSIDE or is_pushed_out:
            outside.append((owner, offset, data))
            vars(owner).update({field: None, offset: OUTSIDE, size: data.size})
    # The offsets' values do not change the flatbuffer's length.
    end = len(_pack(model)) if outside else 0
    placed: dict[tuple[int, int], tuple[int, NDArray[np.uint8]]] = {}
    for owner, offset, data in outside:
        key = data.ctypes.data, data.size  # several buffers may share their bytes
        if key not in placed:
            placed[key] = end + -end % ALIGNMENT, data
            end = placed[key][0] + data.size
        setattr(owner, offset, placed[key][0])
    file.write(_pack(model))
    for start, data in placed.values():
        file.write(bytes(start - file.tell()))
        file.write(data.data)
    if any(each.name == b"TFLITE_METADATA" for each in listed(model.metadata)):
        _copy_archive(original, file)


class _Builder(flatbuffers.Builder):  # type: ignore[misc]
    """The schema's Python code ignores the alignment that the schema asks for."""

    def CreateNumpyVector(self, x: NDArray[Any]) -> int:
        if x.dtype == np.uint8:
            self.Prep(16, x.size)
        return cast(int, super().CreateNumpyVector(x))


def _pack(model: Any) -> bytearray:
    builder = _Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return cast(bytearray, builder.Output())


def _blobs(model: Any) -> Iterator[tuple[Any, str, str, str]]:
    """What may lie outside the flatbuffer, with the names of its data, its offset and its size."""
    for buffer in listed(model.buffers):
        yield buffer, "data", "offset", "size"
    for subgraph in listed(model.subgraphs):
        for operator in listed(subgraph.operators):
            yield operator, "customOptions", "largeCustomOptionsOffset", "largeCustomOptionsSize"


def _copy_archive(original: Bytes, file: BinaryIO) -> None:
    """An archive's offsets count from the start of the file, so its bytes cannot be copied."""
    source = io.BytesIO(original)
    try:
        if zipfile.is_zipfile(source):
            with zipfile.ZipFile(source) as old, zipfile.ZipFile(file, "w") as new:
                for entry in old.infolist():
                    new.writestr(entry, old.read(entry))
        elif _ZIP_ENTRY.search(original):
            raise EOFError("their archive is cut short")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError(f"the files that the metadata names are damaged ({error})") from None


def _check_numbers(model: Any) -> None:
    def check(what: str, numbers: list[int], among: Any, least: int = 0) -> None:
        count = len(among or ())
        if wrong := [number for number in numbers if not least <= number < count]:
            raise ValueError(f"it has no {what} {wrong[0]}")

    check("subgraph", [0, *(s.subgraphIndex for s in listed(model.signatureDefs))], model.subgraphs)
    check("buffer", [0, *(each.buffer for each in listed(model.metadata))], model.buffers)
    for signature in listed(model.signatureDefs):
        for what in "inputs", "outputs":
            named = {end.tensorIndex for end in listed(getattr(signature, what))}
            if not named <= {*listed(getattr(model.subgraphs[signature.subgraphIndex], what))}:
                raise ValueError(f"a signature has {what} that its subgraph lacks")
    for subgraph in model.subgraphs:
        check("buffer", [tensor.buffer for tensor in listed(subgraph.tensors)], model.buffers)
        check("tensor", listed(subgraph.inputs) + listed(subgraph.outputs), subgraph.tensors)
        for op in listed(subgraph.operators):
            check("operator code", [op.opcodeIndex], model.operatorCodes)
            used = listed(op.inputs) + listed(op.outputs) + listed(op.intermediates)
            check("tensor", used, subgraph.tensors, least=-1)


def _newer_tables(model: Any) -> Iterator[str]:
    """The kinds of table that have fields which the schema does not know, and so would lose."""
    options = names_in(schema.BuiltinOptions), names_in(schema.BuiltinOptions2)
    tables = [("Model", model._tab)]
    for subgraph in map(model.Subgraphs, range(model.SubgraphsLength())):
        tables.append(("SubGraph", subgraph._tab))
        for tensor in map(subgraph.Tensors, range(subgraph.TensorsLength())):
            tables.append(("Tensor", tensor._tab))
            if quantization := tensor.Quantization():
                tables.append(("QuantizationParameters", quantization._tab))
                details = names_in(schema.QuantizationDetails).get(quantization.DetailsType())
                tables.append((details or "quantization", quantization.Details()))
        for op in map(subgraph.Operators, range(subgraph.OperatorsLength())):
            tables.append(("Operator", op._tab))
            tables.append((options[0].get(op.BuiltinOptionsType(), "option"), op.BuiltinOptions()))
            tables.append(
                (options[1].get(op.BuiltinOptions2Type(), "option"), op.BuiltinOptions2())
            )
    # Only the function that starts a table knows how many fields it has, with the deprecated ones.
    known: list[int] = []
    counter = SimpleNamespace(StartObject=known.append)
    for name, table in tables:
        if table is not None and name != "NONE":
            if start := getattr(schema, f"{name}Start", None):
                start(counter)
            if not start or any(table.Offset(4 + 2 * (known[-1] + i)) for i in range(4)):
                yield name
