"""oneDNN's reorder, through the C interface of its version 2."""

import ctypes
import itertools
import re
import weakref
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p

LIBRARY = ctypes.CDLL("libdnnl.so.2")
LIBRARY.dnnl_fmt_tag2str.restype = ctypes.c_char_p
LIBRARY.dnnl_version.restype = ctypes.POINTER(c_int * 3)

TYPES = {"float16": 1, "float32": 3, "int8": 5, "uint8": 6}
TAGS = {LIBRARY.dnnl_fmt_tag2str(tag).decode(): tag for tag in range(2, 400)}
CPU, IN_ORDER, SOURCE, TARGET = 1, 1, 1, 17
Dimensions = c_int64 * 12


class Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


class UnsupportedError(Exception):
    pass


def call(name, *arguments):
    status = getattr(LIBRARY, f"dnnl_{name}")(*arguments)
    if status != 0:
        raise UnsupportedError(f"dnnl_{name} returned {status}")


def create(kind, *arguments):
    handle = c_void_p()
    call(f"{kind}_create", byref(handle), *arguments)
    return handle


ENGINE = create("engine", CPU, c_size_t(0))
STREAM = create("stream", ENGINE, IN_ORDER)


def version():
    return ".".join(map(str, LIBRARY.dnnl_version().contents))


def set_threads(count):
    LIBRARY.omp_set_num_threads(count)


def describe(how, array, extents, arrangement):
    if array.dtype.name not in TYPES or arrangement is None:
        raise UnsupportedError("no such type or format")
    description = (c_int64 * 128)()  # room for a dnnl_memory_desc_t
    call(
        f"memory_desc_init_by_{how}",
        *(description, len(extents), Dimensions(*extents), TYPES[array.dtype.name], arrangement),
    )
    return description


def by_strides(array):
    strides = (stride // array.itemsize for stride in array.strides)
    return describe("strides", array, array.shape, Dimensions(*strides))


def by_tag(array, layout, extents):
    """oneDNN's tags name the axes a, b, c..., in capitals where they have blocks: aBcd16b."""
    names = dict(zip(extents, map(chr, itertools.count(ord("a"))), strict=False))

    def rename(match):
        name = names[match[0].upper()]
        return name.upper() if match[0].isupper() and match[0].lower() in layout else name

    return describe("tag", array, list(extents.values()), TAGS.get(re.sub(r"\D", rename, layout)))


def reorder(source, source_description, target, target_description):
    """Returns a function that runs it."""
    choice = create(
        "reorder_primitive_desc", source_description, ENGINE, target_description, ENGINE, None
    )
    primitive = create("primitive", choice)
    call("primitive_desc_destroy", choice)
    arguments = (Argument * 2)(
        (SOURCE, create("memory", source_description, ENGINE, c_void_p(source.ctypes.data))),
        (TARGET, create("memory", target_description, ENGINE, c_void_p(target.ctypes.data))),
    )

    def run():
        LIBRARY.dnnl_primitive_execute(primitive, STREAM, 2, arguments)
        LIBRARY.dnnl_stream_wait(STREAM)

    weakref.finalize(run, call, "primitive_destroy", primitive)
    return run
