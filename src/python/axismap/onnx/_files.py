"""Models to and from protocol buffers and files."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError

from .._front_end import drafts
from ._nodes import all_nodes, subgraphs

_SMALLEST_EXTERNAL = 1024
_LARGEST_INLINE = 2**31 - 2**26  # protocol buffers end at 2 GB, and the graph needs room too


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    """onnx_ir wraps the cause in a dump of all that it was reading or writing."""
    try:
        yield
    except ir.serde.SerdeError as error:
        cause: BaseException = error
        while isinstance(cause, ir.serde.SerdeError) and cause.__cause__ is not None:
            cause = cause.__cause__
        raise ValueError(" ".join(str(cause).split())[:400]) from None


def to_proto(model: ir.Model) -> onnx.ModelProto:
    with _plain_errors():
        return ir.serde.serialize_model(model)


def from_proto(proto: onnx.ModelProto) -> ir.Model:
    if proto.graph.sparse_initializer or proto.training_info:
        raise ValueError("the model has sparse initializers or training steps, which would be lost")
    # onnx_ir logs a value that nothing produces; the pass has a better message for that.
    logger = logging.getLogger("onnx_ir.serde")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with _plain_errors():
            model = ir.serde.deserialize_model(proto)
    finally:
        logger.disabled = was_disabled
    annotated = {each.name for each in proto.graph.value_info}
    for name, value in model.graph.initializers.items():
        if name not in annotated and not (value.is_graph_input() or value.is_graph_output()):
            value.type = value.shape = None  # or else saving would annotate it
    return model


def load(path: Path) -> tuple[onnx.ModelProto, ir.Model]:
    """External data stays in its files until it is needed."""
    try:
        proto = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        proto = onnx.ModelProto()
    if not proto.HasField("graph"):
        raise ValueError(f"{path} is not an ONNX model")
    model = from_proto(proto)
    real_folder = path.resolve().parent

    def locate(tensor: ir.TensorProtocol) -> ir.TensorProtocol:
        if not isinstance(tensor, ir.ExternalTensor):
            return tensor
        # onnx_ir refuses data outside the model's folder. In a hub's cache both are links to
        # files of one other folder, which then counts as the model's.
        real = (path.parent / tensor.location).resolve()
        if real.parent == real_folder:
            return _external(tensor, real.name, tensor.offset, real_folder)
        tensor.base_dir = path.parent
        return tensor

    _replace_tensors(model, locate)
    return proto, model


def data_files(model: ir.Model) -> set[Path]:
    external = [each for each in _tensors(model) if isinstance(each, ir.ExternalTensor)]
    return {Path(path).resolve() for path in {each.path for each in external}}


def read_data(model: ir.Model) -> None:
    """Brings all external data into memory."""
    _replace_tensors(model, _in_memory)


def data_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.data")


def save(model: ir.Model | onnx.ModelProto, draft: Path, path: Path, external: bool) -> Path | None:
    """Writes the draft of `path`, and returns where its data is to go, if it has a file of data.

    That file's draft is beside the model's. It never replaces other data, which a copy of an
    earlier model may need. `model` is of no use afterwards.
    """
    data = None
    if isinstance(model, ir.Model):
        if external or sum(each.nbytes for each in _tensors(model)) > _LARGEST_INLINE:
            offsets = _write_data(model, data_path(draft))
            data = drafts.harmless_path(data_path(draft), data_path(path))
            data_path(draft).rename(draft.with_name(data.name))
            name = data.name
            _replace_tensors(
                model, lambda t: _external(t, name, offsets[id(t)]) if id(t) in offsets else t
            )
        model = to_proto(model)
    draft.write_bytes(model.SerializeToString())
    return data


def _write_data(model: ir.Model, path: Path) -> dict[int, int]:
    """Returns the offset of each tensor that it wrote, by the tensor's id.

    onnx_ir's writer uses NumPy's tofile(), which can miss that the disk is full.
    """
    offsets: dict[int, int] = {}

    def write(tensor: ir.TensorProtocol) -> ir.TensorProtocol:
        if tensor.dtype == ir.DataType.STRING or id(tensor) in offsets:
            return tensor
        if tensor.nbytes < _SMALLEST_EXTERNAL:  # ONNX's inference must be able to read shapes
            return _in_memory(tensor)
        offsets[id(tensor)] = start = file.tell()
        if isinstance(tensor, ir.ExternalTensor):
            tensor.tofile(file)
        else:
            file.write(tensor.tobytes())
        if file.tell() - start != tensor.nbytes:
            raise ValueError(f'the constant "{tensor.name}" does not have its shape\'s size')
        return tensor

    with path.open("wb") as file:
        _replace_tensors(model, write)
    return offsets


def _in_memory(tensor: ir.TensorProtocol) -> ir.TensorProtocol:
    is_external = isinstance(tensor, ir.ExternalTensor)
    return ir.external_data.convert_tensors_from_external([tensor])[0] if is_external else tensor


def _external(
    like: ir.TensorProtocol, location: str, offset: int | None, folder: Path | str = ""
) -> ir.ExternalTensor:
    return ir.ExternalTensor(
        location,
        offset,
        like.nbytes,
        like.dtype,
        shape=ir.Shape(like.shape.numpy()),
        name=like.name or "",
        doc_string=like.doc_string,
        metadata_props=dict(like.metadata_props),
        base_dir=folder,
    )


def _replace_tensors(
    model: ir.Model, replace: Callable[[ir.TensorProtocol], ir.TensorProtocol]
) -> None:
    """In initializers and attributes, of subgraphs and functions too."""
    nodes = all_nodes(model)
    for graph in model.graph, *(graph for node in nodes for graph in subgraphs(node)):
        for value in graph.initializers.values():
            if value.const_value is not None:
                value.const_value = replace(value.const_value)
    for node in nodes:
        for name, old in list(node.attributes.items()):
            if old.type == ir.AttributeType.TENSOR and not old.is_ref():
                node.attributes[name] = ir.AttrTensor(name, replace(old.value), old.doc_string)
            elif old.type == ir.AttributeType.TENSORS and not old.is_ref():
                tensors = [replace(each) for each in old.value]
                node.attributes[name] = ir.AttrTensors(name, tensors, old.doc_string)


def _tensors(model: ir.Model) -> list[ir.TensorProtocol]:
    found: list[ir.TensorProtocol] = []

    def note(tensor: ir.TensorProtocol) -> ir.TensorProtocol:
        found.append(tensor)
        return tensor

    _replace_tensors(model, note)
    return found
