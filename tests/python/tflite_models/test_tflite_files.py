"""All that a file holds besides its operators comes through."""

import io
import os
import random
import zipfile

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from axismap.tflite import _command, _file, assign_layouts
from tflite_helpers import (
    TO_FIRST,
    Builder,
    assert_close,
    feed_for,
    kinds,
    pack,
    rewritten,
    run,
    small_model,
    unpack,
)


def flattening(b, key="main"):
    """A model whose dense weights will move."""
    x = b.transpose(b.conv(b.input([2, 5, 7, 3]), 6), TO_FIRST)
    return b.finish(b.dense(x, 4, inner=210), key=key)


def metadata_of(data):
    model = unpack(data)
    return {each.name: bytes(model.buffers[each.buffer].data) for each in model.metadata}


def with_buffers_outside(data):
    model, tail, start = unpack(data), b"", 2**14
    for buffer in model.buffers[1:]:
        buffer.offset, buffer.size = start + len(tail), buffer.data.size
        tail, buffer.data = tail + bytes(buffer.data).ljust(2**12, b"\0"), None
    return pack(model).ljust(start, b"\0") + tail


def test_a_model_that_gains_nothing_comes_back_as_it_was():
    b = Builder()
    data = b.finish(b.dense(b.first_conv(b.input([2, 3, 5, 7]), 8), 4, inner=7)) + b"more"
    assert assign_layouts(data)[0] == data


def test_names_metadata_and_the_archive_stay():
    b = Builder()
    b.model.description, b.graph.name = b"about", b"graph"
    b.add_metadata(b"TFLITE_METADATA", b"anything")
    file = io.BytesIO(small_model(b))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    result = rewritten(file.getvalue())
    model = unpack(result)
    assert kinds(result) == ["TRANSPOSE", "CONV_2D", "RELU", "CONV_2D", "TRANSPOSE"]
    assert (model.description, model.subgraphs[0].name) == (b"about", b"graph")
    assert {t.name.decode() for t in model.subgraphs[0].tensors} < {t.name for t in b.graph.tensors}
    assert metadata_of(result) == {b"TFLITE_METADATA": b"anything"}
    assert zipfile.ZipFile(io.BytesIO(result)).read("labels.txt") == b"cat\ndog\n"
    with pytest.raises(ValueError, match="archive is cut short"):
        assign_layouts(file.getvalue()[:-9])


def test_buffers_are_aligned():
    result = rewritten(flattening(Builder(zero_point=0)))
    start = np.frombuffer(result, np.uint8).ctypes.data
    arrays = [buffer.data for buffer in unpack(result).buffers if buffer.data is not None]
    assert {(array.ctypes.data - start) % 16 for array in arrays} == {0}


@pytest.mark.parametrize("both_move", [True, False])
def test_signatures_that_share_their_weights(both_move):
    first = Builder()
    flattening(first, "one")
    weights = first.graph.tensors[first.graph.operators[-1].inputs[1]]
    second = Builder(beside=first)
    if both_move:
        flattening(second, "two")
    else:
        second.finish(second.dense(second.input([2, 210]), 4), key="two")
    own = second.graph.tensors[second.graph.operators[-1].inputs[1]]
    second.model.buffers[own.buffer].data, own.buffer = None, weights.buffer
    data = pack(second.model)
    result = rewritten(data, "one")
    assert result == rewritten(data, "two")
    assert "TRANSPOSE" not in kinds(result, 0) + kinds(result, 1)
    sizes = [buffer.data.size for buffer in unpack(result).buffers if buffer.data is not None]
    assert sizes.count(4 * 210 * 4) == (1 if both_move else 2)


def test_a_branchs_subgraph_is_rewritten_too():
    b = Builder()
    branch = Builder(beside=b)
    small_model(branch, key=None)
    condition = b.tensor([1], "bool", b"\1")
    inputs = [condition, b.input([2, 3, 5, 7])]
    y = b.op("IF", inputs, [2, 4, 5, 7], thenSubgraphIndex=1, elseSubgraphIndex=1)
    assert kinds(rewritten(b.finish(y)), 1).count("TRANSPOSE") == 2


def test_buffers_outside_the_flatbuffer_stay_there():
    result = rewritten(with_buffers_outside(flattening(Builder())))
    assert "TRANSPOSE" not in kinds(result)
    assert 4 * 210 * 4 in [buffer.size for buffer in unpack(result).buffers]


def test_buffers_move_outside_when_the_flatbuffer_is_full(monkeypatch):
    monkeypatch.setattr(_file, "MOST_INSIDE", 1000)
    result = rewritten(flattening(Builder()))
    assert 4 * 210 * 4 in [buffer.size for buffer in unpack(result).buffers]


@pytest.mark.skipif(not os.environ.get("AXISMAP_LARGE_TESTS"), reason="needs ./dev test --large")
def test_a_file_past_two_gigabytes(tmp_path):
    b, rows, start = Builder(), 2**21 + 3, 2**16
    small = flattening(b)
    table = b.tensor([rows, 256], data=b"")
    vars(b.model.buffers[-1]).update(data=None, offset=start, size=rows * 1024)
    last_row = b.op("GATHER", [table, [rows - 1]], [1, 256])
    b.model.signatureDefs.clear()
    with (tmp_path / "in.tflite").open("wb") as file:
        file.write(b.finish(b.graph.outputs[0], last_row))
        file.seek(start + (rows - 1) * 1024)
        file.write(np.arange(256, dtype=np.float32).tobytes())
    assert _command.main([f"{tmp_path}/in.tflite", f"{tmp_path}/out.tflite"]) == 0
    feed = feed_for(small)
    found = Interpreter(f"{tmp_path}/out.tflite").get_signature_runner()(**feed)
    assert_close(found, run(small, feed) | {"y1": np.arange(256, dtype=np.float32)[None]})
    (tmp_path / "out.tflite").unlink()


def test_control_dependencies_follow_their_operators():
    b = Builder()
    b.add_metadata(b"model_control_dependencies", [1, 1, 2, 2 * 1, 2 * 5, 2 * 2, 2 * 3])
    result = rewritten(small_model(b))
    assert list(metadata_of(result)[b"model_control_dependencies"]) == [1, 1, 1, 2 * 1, 2 * 3]


def test_a_memory_plan_is_refused():
    b = Builder()
    b.add_metadata(b"OfflineMemoryAllocation", bytes(12))
    with pytest.raises(ValueError, match="planned already"):
        assign_layouts(small_model(b))


def test_fields_of_a_newer_schema_are_refused(monkeypatch):
    def start(builder):
        builder.StartObject(40)
        builder.PrependInt32Slot(len(vars(schema.TensorT())), 7, 0)

    with monkeypatch.context() as patch:
        patch.setattr(schema, "TensorStart", start)
        data = small_model()
    with pytest.raises(ValueError, match="Tensor fields that this schema lacks"):
        assign_layouts(data)


def test_damage_gives_a_value_error_or_nothing():
    r, refused = random.Random(0), 0
    for data in small_model(), flattening(Builder(zero_point=1)):
        for _ in range(int(os.environ.get("AXISMAP_TFLITE_GRAPHS", "150"))):
            damaged = bytearray(data)
            for _ in range(r.randint(1, 3)):
                damaged[r.randrange(len(data)) & ~r.choice([0, 3])] = r.choice(
                    [0, 1, 2, 9, 128, 255]
                )
            try:
                assign_layouts(damaged[: r.choice([len(data)] * 9 + [r.randrange(len(data))])])
            except ValueError:
                refused += 1
    assert refused > 50
