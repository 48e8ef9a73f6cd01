"""Finds the default weights of a graph's target, by timing single operators in LiteRT.

Every operator reads the same number of floats, as [rows, 32, run]. The time that a short run adds,
over that of a long one, is counted in the bytes that a transpose with long runs moves meanwhile.
"""

import itertools
import statistics
import sys
import time
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

sys.path.insert(0, str(Path(__file__).parents[1] / "peers"))
from litert import record

COUNTS = (3 << 15, 3 << 17, 3 << 19)  # 0.4 to 6 MB, as feature maps are
RUNS = (1, 2, 3, 4, 8, 16, 32)
LONG = 128
TYPES = {"f": schema.TensorType.FLOAT32, "i": schema.TensorType.INT32}


def model_of(name, operands, result, options=None, copies=1):
    """An operand is an input's shape, or a constant's array."""
    tensors, buffers, inputs, outputs, operators = [], [record("Buffer")], [], [], []
    for _ in range(copies):
        first = len(tensors)
        for each in (*operands, result):
            if isinstance(each, tuple):
                inputs.append(len(tensors))
                tensors.append(record("Tensor", shape=each))
            else:
                element = TYPES[each.dtype.kind]
                tensors.append(
                    record("Tensor", shape=each.shape, type=element, buffer=len(buffers))
                )
                buffers.append(record("Buffer", data=each.reshape(-1).view(np.uint8)))
        outputs.append(inputs.pop())
        reads = list(range(first, outputs[-1]))
        operators.append(record("Operator", inputs=reads, outputs=outputs[-1:]))
        if options is not None:
            operators[-1].builtinOptions = options
            kind = type(options).__name__.removesuffix("T")
            operators[-1].builtinOptionsType = getattr(schema.BuiltinOptions, kind)
    code = getattr(schema.BuiltinOperator, name)
    graph = record("SubGraph", tensors=tensors, inputs=inputs, outputs=outputs, operators=operators)
    codes = [record("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code)]
    model = record("Model", version=3, operatorCodes=codes, subgraphs=[graph], buffers=buffers)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def seconds(*operator, copies=1):
    interpreter = Interpreter(model_content=model_of(*operator, copies=copies), num_threads=1)
    interpreter.allocate_tensors()
    for each in interpreter.get_input_details():
        interpreter.set_tensor(each["index"], np.ones(each["shape"], np.float32))
    marks = []
    for _ in range(10):
        interpreter.invoke()
        marks.append(time.perf_counter())
    return min(b - a for a, b in itertools.pairwise(marks))


def integers(*numbers):
    return np.array(numbers, np.int32)


def transpose(shape, order):
    return "TRANSPOSE", [shape, integers(*order)], tuple(shape[d] for d in order)


def operators(count, run):
    """Operators with count / run innermost runs."""
    rows = count // 32 // run
    shape = (rows, 32, run)
    twice = (rows, 32, 2 * run)
    half = (rows // 2, 32, run)
    shuffled = integers(*np.random.default_rng(0).permutation(32))
    concat, mean = record("ConcatenationOptions", axis=2), record("ReducerOptions", keepDims=True)
    found = {
        "slice": ("SLICE", [twice, integers(0, 0, 0), integers(*shape)], shape),
        "concat": ("CONCATENATION", [half, half], (rows // 2, 32, 2 * run), concat),
        "gather": ("GATHER", [shape, shuffled], shape, record("GatherOptions", axis=1)),
    }
    if run > 1:
        found |= {
            "broadcast": ("MUL", [shape, (1, 32, 1)], shape, record("MulOptions")),
            "reduce": ("MEAN", [shape, integers(0, 2)], (1, 32, 1), mean),
            "transpose of runs": transpose(shape, (1, 0, 2)),
            "transpose to runs": transpose((run, rows * 32), (1, 0)),
            "transpose from runs": transpose((rows * 32, run), (1, 0)),
        }
    return found


def main():
    extras = {}  # by operator and run: what each run adds, in bytes
    speeds = []
    for count in COUNTS:
        sides = [(side, count // side) for side in (48, 96, 192)]
        times = [seconds(*transpose(shape[::way], (1, 0))) for shape in sides for way in (1, -1)]
        byte = statistics.median(times) / (4 * count)
        speeds.append(byte)
        print(f"{4 * count:,} bytes are transposed at {1e-9 / byte:.1f} GB/s")
        long = {name: seconds(*each) for name, each in operators(count, LONG).items()}
        for run in RUNS:
            for name, each in operators(count, run).items():
                extra = (seconds(*each) - long[name]) / byte / (count / run)
                extras.setdefault(name, {}).setdefault(run, []).append(extra)

    print("| Bytes that each run adds |", " | ".join(map(str, RUNS)), "|")
    for name, row in extras.items():
        cells = [f"{statistics.median(row[run]):.0f}" if run in row else "" for run in RUNS]
        print(f"| {name} |", " | ".join(cells), "|")
    for run in RUNS:
        all_of = [each for row in extras.values() for each in row.get(run, ())]
        print(f"a run of {run} adds {statistics.median(all_of):.0f} bytes in the median")

    tiny = transpose((4, 4), (1, 0))
    added = (seconds(*tiny, copies=201) - seconds(*tiny)) / 200
    print(f"an operator adds {added * 1e9:.0f} ns: {added / statistics.median(speeds):.0f} bytes")


if __name__ == "__main__":
    main()
