"""Arrow streams and files that no writer would make, built with Google's FlatBuffers package.

A table is a dict from slot to value: a (type, number) pair, text, a table, a list of tables, or the
bytes of a vector of structs with their size. The slots are those of Arrow's .fbs files.
"""

import json
import struct

import flatbuffers

END = b"\xff\xff\xff\xff\0\0\0\0"
CODECS = {"lz4": 0, "zstd": 1}


def add(builder, value, known):
    """Adds a value once, however often it is mentioned."""
    if id(value) in known:
        return known[id(value)]
    if isinstance(value, str):
        offset = builder.CreateString(value)
    elif isinstance(value, list):
        items = [add(builder, item, known) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        offset = builder.EndVector()
    elif isinstance(value, tuple):
        data, size = value
        builder.StartVector(size, len(data) // size, 8)
        for byte in reversed(data):
            builder.PrependByte(byte)
        offset = builder.EndVector()
    else:
        offset = add_table(builder, value, known)
    known[id(value)] = offset
    return offset


def add_table(builder, table, known):
    numbers = {s: v for s, v in table.items() if isinstance(v, tuple) and isinstance(v[0], str)}
    links = {slot: add(builder, v, known) for slot, v in table.items() if slot not in numbers}
    builder.StartObject(8)
    for slot, (kind, number) in numbers.items():
        getattr(builder, f"Prepend{kind}Slot")(slot, number, 0)
    for slot, offset in links.items():
        builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
    return builder.EndObject()


def padded(data):
    return bytes(data) + bytes(-len(data) % 8)


def encode(table):
    builder = flatbuffers.Builder()
    builder.Finish(add(builder, table, {}))
    return padded(builder.Output())


def structs(rows, numbers):
    return b"".join(struct.pack(f"<{numbers}q", *row) for row in rows), 8 * numbers


def pairs(mapping):
    return [{0: key, 1: value} for key, value in mapping.items()]


def field(name, type_id, type_table, children=(), metadata=None):
    table = {0: name, 1: ("Bool", True), 2: ("Uint8", type_id), 3: type_table}
    return table | {5: list(children), 6: pairs(metadata or {})}


def integer_field(name, bits):
    return field(name, 2, {0: ("Int32", bits), 1: ("Bool", True)})


def struct_field(children):
    return field("s", 13, {}, children)


def tensor_field(metadata, list_size, bits=32):
    extension = {
        "ARROW:extension:name": "arrow.fixed_shape_tensor",
        "ARROW:extension:metadata": metadata if isinstance(metadata, str) else json.dumps(metadata),
    }
    return field("t", 16, {0: ("Int32", list_size)}, [integer_field("item", bits)], extension)


def message(kind, header, body=b"", body_size=None, version=5, metadata=None):
    size = len(body) if body_size is None else body_size
    table = {0: ("Int16", version - 1), 1: ("Uint8", kind), 2: header, 3: ("Int64", size)}
    encoded = encode(table | {4: pairs(metadata or {})})
    return struct.pack("<ii", -1, len(encoded)) + encoded + body


def schema(*fields, big_endian=False, **options):
    return message(1, {0: ("Int16", int(big_endian)), 1: list(fields)}, **options)


def batch(rows, nodes, buffers, codec=None, places=None, **options):
    """`nodes` are (length, nulls). `places` replace the true offsets and sizes of the buffers."""
    body, true_places = b"", []
    for buffer in buffers:
        true_places.append((len(body), len(buffer)))
        body += padded(buffer)
    header = {0: ("Int64", rows), 1: structs(nodes, 2), 2: structs(places or true_places, 2)}
    if codec is not None:
        header[3] = {0: ("Int8", CODECS.get(codec, codec))}
    return message(3, header, body, **options)


def tensor_batch(rows, list_size, values, **options):
    return batch(rows, [(rows, 0), (rows * list_size, 0)], [b"", b"", values], **options)


def file(fields, one_batch, listed=1):
    """A file whose footer lists its one batch `listed` times."""
    head = b"ARROW1\0\0" + schema(*fields)
    metadata_size = 8 + struct.unpack_from("<i", one_batch, 4)[0]
    blocks = [(len(head), metadata_size, len(one_batch) - metadata_size)] * listed
    footer = encode({0: ("Int16", 4), 1: {1: list(fields)}, 3: structs(blocks, 3)})
    return head + one_batch + END + footer + struct.pack("<i", len(footer)) + b"ARROW1"
