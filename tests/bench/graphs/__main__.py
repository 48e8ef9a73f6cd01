"""Moves real architectures to channels last, and prints the transposes and bytes that are left.

Three columns: by ONNX Runtime's optimiser, by axismap, and by an integer programme over the
operators' axis orders. It fails if an output changes, or if axismap leaves more than ONNX
Runtime. It may leave more than the integer programme, which counts only bytes.
"""

import argparse
import importlib.util
import sys

import numpy as np
import onnx
import onnxruntime
import optimum
from baseline import measure_baseline
from counting import PINNED, Traffic, measure, run, varying_values
from models import MODELS, Export
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

TOLERANCE = 1e-4
COLUMNS = f"ONNX Runtime {onnxruntime.__version__}", "axismap", "integer programme"


def make_feed(export, scale=1):
    """`scale` multiplies the dynamic extents."""
    dynamic = export.dynamic_axes()
    shape = [n * scale if axis in dynamic else n for axis, n in enumerate(export.model.shape)]
    return {"x": np.random.default_rng(0).standard_normal(shape, np.float32)}


def differs(outputs, expected):
    return any(
        a.shape != b.shape or not np.allclose(a, b, rtol=TOLERANCE, atol=TOLERANCE)
        for a, b in zip(outputs, expected, strict=True)
    )


def measure_ours(export, expected, faults):
    import axismap.onnx

    model, _ = axismap.onnx.assign_layouts(onnx.load(export.file()), target="nhwc")
    feed = make_feed(export)
    outputs, traffic = measure(model, feed)
    if differs(outputs, expected):
        faults.append("axismap changed the outputs")
    if export.model.dynamic:
        larger = make_feed(export, 2)
        try:
            wanted = run(onnx.load(export.file()), larger)
        except Fail:
            print(f"{export.name}: the export itself runs at only one size", file=sys.stderr)
        else:
            if differs(run(model, larger).values(), wanted.values()):
                faults.append("axismap changed the outputs at another size")
    varying = varying_values(model, feed)
    plain = [n for n in model.graph.node if not n.domain and n.op_type in PINNED]
    plain = [node.output[0] for node in plain if node.input[0] in varying]
    values = run(model, feed, plain) if plain else {}
    faults += [f"axismap computes {name} channels-first" for name in plain if values[name].ndim > 2]
    return traffic


def compare(export, seconds):
    """The traffic of each column, or None; whether the last is proved best; and the faults."""
    model, feed, faults = onnx.load(export.file()), make_feed(export), []
    names = [name for node in model.graph.node for name in (*node.input, *node.output) if name]
    values = feed | run(model, feed, names)
    expected = [values[output.name] for output in model.graph.output]
    outputs, theirs = measure_baseline(model, feed, values)
    if differs(outputs, expected):
        faults.append("ONNX Runtime changed the outputs")
    best, is_proved = optimum.solve(model, feed, values, seconds) if seconds else (None, False)
    ours = None
    if importlib.util.find_spec("axismap.onnx"):
        ours = measure_ours(export, expected, faults)
        if ours.bytes > theirs.bytes:
            faults.append("axismap leaves more bytes than ONNX Runtime")
    return (theirs, ours, best), is_proved, faults


def print_row(name, traffics, is_proved):
    cells = [f"{t.bytes / 1e6:.2f} ({t.transposes})" if t else "-" for t in traffics]
    cells[-1] += ", not proved best" if traffics[-1] and not is_proved else ""
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def parse_options():
    parser = argparse.ArgumentParser(prog="./dev graphs", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="TEXT", help="models with this in their name")
    parser.add_argument("--exporter", choices=["torchscript", "dynamo"], default="torchscript")
    parser.add_argument("--opset", type=int, help="by default 17 for torchscript, 18 for dynamo")
    parser.add_argument("--dynamic", choices=["batch", "size"], help="size includes the batch")
    parser.add_argument("--seconds", type=float, default=60, help="for each integer programme")
    return parser.parse_args()


def main():
    options = parse_options()
    opset = options.opset or {"torchscript": 17, "dynamo": 18}[options.exporter]
    models = dict.fromkeys(m._replace(dynamic=options.dynamic or m.dynamic) for m in MODELS)
    exports = [Export(model, options.exporter, opset) for model in models]
    exports = [e for e in exports if any(text in e.name for text in options.only or [""])]
    if not exports:
        sys.exit(f"no such model; choose from {', '.join(dict.fromkeys(m.name for m in MODELS))}")

    print(f"Megabytes a run (and transposes), from the {options.exporter} exporter, opset {opset}.")
    print(f"\n| Model | {' | '.join(COLUMNS)} |\n|---|---|---|---|")
    rows, proofs, faults = [], [], []
    for export in exports:
        traffics, is_proved, found = compare(export, options.seconds)
        print_row(export.name, traffics, is_proved)
        rows.append(traffics)
        proofs.append(is_proved)
        faults += [f"{export.name}: {fault}" for fault in found]
    columns = zip(*rows, strict=True)
    totals = [Traffic(*np.sum(column, axis=0)) if all(column) else None for column in columns]
    print_row(f"all {len(rows)}", totals, all(proofs))
    sys.exit("\n".join(faults) or None)


main()
