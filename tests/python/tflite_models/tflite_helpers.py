"""Writes small .tflite models and runs them, with none of the front end's code."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from axismap.tflite import assign_layouts

KINDS = {number: name for name, number in vars(schema.BuiltinOperator).items() if name[0] != "_"}
TO_FIRST, TO_LAST = (0, 3, 1, 2), (0, 2, 3, 1)
SCALE = 0.05

# An extent that one of these primes divides is written as unknown, and fed as the other number.
UNKNOWN = {11: 2, 13: 3}

_OPTIONS = {
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D"], "Pool2D"),
    **dict.fromkeys(["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"], "Reducer"),
    "BATCH_MATMUL": "BatchMatMul",
    "CONV_2D": "Conv2D",
    "DEPTHWISE_CONV_2D": "DepthwiseConv2D",
}


def is_unknown(extent):
    return any(extent % prime == 0 for prime in UNKNOWN)


class Builder:
    """One subgraph. With `zero_point`, its floats are int8; with `halves`, its weights are fp16."""

    def __init__(self, seed=0, zero_point=None, halves=False, beside=None):
        self.random, self.zero_point, self.halves = np.random.default_rng(seed), zero_point, halves
        self.model = beside.model if beside else schema.ModelT()
        if not beside:
            vars(self.model).update(version=3, buffers=[schema.BufferT()], metadata=[])
            vars(self.model).update(operatorCodes=[], subgraphs=[], signatureDefs=[])
        self.graph, self.shapes = schema.SubGraphT(), []
        vars(self.graph).update(tensors=[], operators=[], inputs=[], outputs=[])
        self.model.subgraphs.append(self.graph)

    def tensor(self, shape, dtype=None, data=None, name=None):
        tensor = schema.TensorT()
        if dtype is None:
            dtype = "float32" if self.zero_point is None else "int8"
            if self.zero_point is not None:
                quantise(tensor, [SCALE], self.zero_point)
        tensor.type = getattr(schema.TensorType, str(dtype).upper())
        tensor.name, tensor.shape = name or f"t{len(self.shapes)}", list(shape)
        tensor.hasRank = True
        if data is not None:
            tensor.buffer = self.buffer(data)
        elif any(map(is_unknown, shape)):
            tensor.shape = [1 if is_unknown(n) else n for n in shape]
            tensor.shapeSignature = [-1 if is_unknown(n) else n for n in shape]
        self.graph.tensors.append(tensor)
        self.shapes.append(tuple(shape))
        return len(self.shapes) - 1

    def buffer(self, data):
        self.model.buffers.append(schema.BufferT())
        self.model.buffers[-1].data = np.frombuffer(bytes(data), np.uint8)
        return len(self.model.buffers) - 1

    def input(self, shape, name="x"):
        self.graph.inputs.append(self.tensor(shape, name=name))
        return self.graph.inputs[-1]

    def integers(self, numbers):
        array = np.array(numbers, np.int32)
        return self.tensor(array.shape, "int32", array.tobytes())

    def constant(self, shape, spread=1.0):
        numbers = spread * self.random.standard_normal(shape)
        if self.zero_point is not None:
            return self.tensor(shape, data=(numbers * 20).astype(np.int8).tobytes())
        if not self.halves:
            return self.tensor(shape, data=numbers.astype(np.float32).tobytes())
        stored = self.tensor(shape, "float16", numbers.astype(np.float16).tobytes())
        return self.op("DEQUANTIZE", [stored], shape)

    def weights(self, shape, axis=0):
        """With their bias. In int8 they have a scale for each channel."""
        count, spread = shape[axis], (shape[axis] / np.prod(shape)) ** 0.5
        if self.zero_point is None:
            return self.constant(shape, spread), self.constant([count])
        scales = spread * self.random.uniform(0.005, 0.02, count)
        w = self.tensor(shape, "int8", self.random.integers(-127, 128, shape, np.int8).tobytes())
        b = self.integers(self.random.integers(-999, 999, count))
        quantise(self.graph.tensors[w], scales, 0, axis)
        quantise(self.graph.tensors[b], scales * SCALE, 0)
        return w, b

    def op(self, kind, inputs, *shapes, dtype=None, **options):
        """Lists and tuples among the inputs become constants."""
        op, code = schema.OperatorT(), schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, kind)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        code.version = {"BROADCAST_TO": 2, "FULLY_CONNECTED": 4}.get(kind, 1)
        op.opcodeIndex = len(self.model.operatorCodes)
        self.model.operatorCodes.append(code)
        op.inputs = [self.integers(x) if isinstance(x, list | tuple) else x for x in inputs]
        op.outputs = [self.tensor(shape, dtype) for shape in shapes]
        name = _OPTIONS.get(kind, kind.title().replace("_", "")) + "Options"
        if hasattr(schema.BuiltinOptions, name) and kind != "RESHAPE":
            op.builtinOptionsType = getattr(schema.BuiltinOptions, name)
            op.builtinOptions = getattr(schema, f"{name}T")()
            vars(op.builtinOptions).update(options)
        self.graph.operators.append(op)
        return op.outputs[0] if len(shapes) == 1 else op.outputs

    def transpose(self, x, order):
        return self.op("TRANSPOSE", [x, list(order)], [self.shapes[x][d] for d in order])

    def reshape(self, x, shape):
        return self.op("RESHAPE", [x, [-1 if is_unknown(n) else n for n in shape]], shape)

    def conv(self, x, channels, size=1):
        *outer, given = self.shapes[x]
        inputs = [x, *self.weights([channels, size, size, given])]
        return self.op("CONV_2D", inputs, [*outer, channels], strideW=1, strideH=1)

    def first_conv(self, x, channels):
        """A channels-first convolution, as converters write it."""
        return self.transpose(self.conv(self.transpose(x, TO_LAST), channels), TO_FIRST)

    def dense(self, x, features, inner=None):
        """With `inner`, it flattens its operand to rows of that length."""
        shape = self.shapes[x]
        rows = [int(np.prod(shape)) // inner] if inner else shape[:-1]
        inputs = [x, *self.weights([features, inner or shape[-1]])]
        return self.op("FULLY_CONNECTED", inputs, [*rows, features], keepNumDims=not inner)

    def finish(self, *outputs, key="main"):
        """The file's contents. In the signature, the outputs are y, y1, y2 and so on."""
        self.graph.outputs = list(outputs)
        if key:
            signature = schema.SignatureDefT()
            signature.signatureKey = key
            signature.subgraphIndex = self.model.subgraphs.index(self.graph)
            signature.inputs = [_end(self.graph.tensors[t].name, t) for t in self.graph.inputs]
            signature.outputs = [_end(f"y{i or ''}", t) for i, t in enumerate(outputs)]
            self.model.signatureDefs.append(signature)
        return pack(self.model)

    def add_metadata(self, name, data):
        self.model.metadata.append(schema.MetadataT())
        vars(self.model.metadata[-1]).update(name=name, buffer=self.buffer(data))


def _end(name, t):
    end = schema.TensorMapT()
    end.name, end.tensorIndex = name, t
    return end


def quantise(tensor, scales, zero_point, axis=0):
    tensor.quantization = table = schema.QuantizationParametersT()
    table.scale, table.zeroPoint = list(scales), [zero_point] * len(scales)
    table.quantizedDimension = axis


def pack(model):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def unpack(data):
    return schema.ModelT.InitFromPackedBuf(data)


def kinds(data, subgraph=0):
    model = unpack(data)
    codes = [KINDS[code.builtinCode] for code in model.operatorCodes]
    return [codes[op.opcodeIndex] for op in model.subgraphs[subgraph].operators]


def small_model(builder=None, key="main"):
    """Two convolutions with a RELU between, all channels-first. One pair of transposes can go."""
    b = builder or Builder()
    a = b.first_conv(b.input([2, 3, 5, 7]), 8)
    return b.finish(b.first_conv(b.op("RELU", [a], b.shapes[a]), 4), key=key)


def feed_for(data, key="main"):
    random, feed = np.random.default_rng(1), {}
    runner = Interpreter(model_content=data).get_signature_runner(key)
    for name, x in runner.get_input_details().items():
        sizes = iter(UNKNOWN.values())
        shape = [n if n >= 0 else next(sizes) for n in x["shape_signature"]]
        feed[name] = (random.standard_normal(shape) * (1 if x["dtype"] == "f" else 25)).astype(
            x["dtype"]
        )
    return feed


def run(data, feed, key="main", delegate=True):
    resolver = OpResolverType.AUTO if delegate else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=resolver)
    return interpreter.get_signature_runner(key)(**feed)


def left_to_cpu(data):
    """The kinds of the operators that XNNPACK does not take."""
    interpreter = Interpreter(model_content=data)
    interpreter.allocate_tensors()
    operators = interpreter._get_ops_details()
    left = {op["index"]: op["op_name"] for op in operators if op["op_name"] != "DELEGATE"}
    producers = {t: op for op in operators[: len(left)] for t in op["outputs"]}
    for partition in operators[len(left) :]:
        pending = list(partition["outputs"])
        while pending:
            op = producers.get(t := pending.pop())
            if op and t not in partition["inputs"] and left.pop(op["index"], None):
                pending += list(op["inputs"])
    return sorted(kind for kind in left.values() if kind != "DEQUANTIZE")


def assert_close(found, wanted):
    assert found.keys() == wanted.keys()
    for name, array in wanted.items():
        tolerance = 1e-4 * np.abs(array).max() if array.dtype.kind == "f" else 0
        np.testing.assert_allclose(found[name], array, rtol=0, atol=tolerance, strict=True)


def rewritten(data, key="main", **options):
    """The result, once both sets of kernels show it equal and a second run has changed nothing."""
    result, _ = assign_layouts(data, **options)
    feed = feed_for(data, key)
    for delegate in True, False:
        assert_close(run(result, feed, key, delegate), run(data, feed, key, delegate))
    assert assign_layouts(result, **options)[0] == result
    return result
