"""Rewrites real architectures' .tflite files, and prints their times before and after.

LiteRT runs the models with XNNPACK, turn about on one thread. Vela estimates the cycles of
the int8 ones on two NPUs. Its estimate leaves out the operators that stay on the CPU, so those are
counted beside it. This fails if an output changes, or if more operators are left to the CPU.
"""

import argparse
import csv
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from axismap.tflite import _runtime, assign_layouts
from tflite_models import FLOAT_ONLY, MODELS, cached, float_file, int8_file

TOLERANCE = 1e-4
NPUS = "ethos-u55-128", "ethos-u85-256"


def make_feed(path):
    random, feed = np.random.default_rng(0), {}
    inputs = Interpreter(str(path)).get_signature_runner().get_input_details()
    for name, x in inputs.items():
        scale = 1 if x["dtype"] == np.float32 else 30
        feed[name] = (scale * random.standard_normal(x["shape"])).clip(-127, 127).astype(x["dtype"])
    return feed


def left_to_cpu(path):
    """How many operators XNNPACK does not take."""
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    operators = interpreter._get_ops_details()
    written = [op for op in operators if op["op_name"] != "DELEGATE"]
    producers = {t: op for op in written for t in op["outputs"]}
    taken = set()
    for partition in operators[len(written) :]:
        pending = list(partition["outputs"])
        while pending:
            op = producers.get(t := pending.pop())
            if op and t not in partition["inputs"] and op["index"] not in taken:
                taken.add(op["index"])
                pending += list(op["inputs"])
    return len(written) - len(taken)


def estimate(path, npu):
    """Vela's cycles, and the operators that it leaves to the CPU; or None if it fails."""

    def write(result):
        with tempfile.TemporaryDirectory() as folder:
            options = ["--accelerator-config", npu, "--output-dir", folder]
            command = [sys.executable, "-m", "ethosu.vela", path, *options]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode < 0 or "regor.compile" in done.stderr:
                return result.write_text("null")
            done.check_returncode()
            (summary,) = csv.DictReader(next(Path(folder).glob("*.csv")).read_text().splitlines())
        left = int(re.search(r"CPU operators = (\d+)", done.stdout)[1])
        return result.write_text(json.dumps([float(summary["cycles_total"]), left]))

    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return json.loads(cached(f"{npu}-{digest}.json", write).read_text())


def rewrite(original, folder, faults):
    """The new file, and a feed for both."""
    result, feed = folder / original.name, make_feed(original)
    result.write_bytes(assign_layouts(original.read_bytes())[0])
    found = _runtime.run(result, feed)
    for name, wanted in _runtime.run(original, feed).items():
        tolerance = TOLERANCE * np.abs(wanted).max() if wanted.dtype.kind == "f" else 0
        if not np.allclose(found[name], wanted, rtol=0, atol=tolerance):
            faults.append(f"{original.name}: the outputs changed")
    if left_to_cpu(result) > left_to_cpu(original):
        faults.append(f"{original.name}: XNNPACK takes fewer operators")
    return result, feed


def litert_cells(original, result, feed, seconds):
    before, after = _runtime.times([(original, feed), (result, feed)], seconds)
    return [f"{1000 * before:.2f} → {1000 * after:.2f}", f"{before / after:.2f}"]


def vela_cells(original, result, faults):
    for npu in NPUS:
        before, after = (estimate(each, npu) for each in (original, result))
        if before and (not after or after[1] > before[1]):
            faults.append(f"{original.name}: {npu} takes fewer operators")
        yield " → ".join(map(describe, (before, after)))


def describe(estimated):
    if estimated is None:
        return "fails"
    cycles, left = estimated
    return f"{cycles / 1e6:,.1f}" + (f" ({left})" if left else "")


def main():
    parser = argparse.ArgumentParser(prog="./dev graphs --tflite", description=__doc__)
    parser.add_argument("only", nargs="*", metavar="TEXT", help="models with this in their name")
    parser.add_argument("--seconds", type=float, default=3, help="of LiteRT for a file; 0 for none")
    parser.add_argument("--no-vela", action="store_true")
    options = parser.parse_args()
    models = [m for m in MODELS if any(text in m.name for text in options.only or [""])]
    if not models:
        sys.exit(f"no such model; choose from {', '.join(model.name for model in MODELS)}")

    columns = ["float, ms", "times as fast", "int8, ms", "times as fast"] if options.seconds else []
    columns += [] if options.no_vela else [f"{npu}, M cycles (CPU operators)" for npu in NPUS]
    print(f"| Model | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    faults = []
    for model in models:
        cells, has_int8 = [], model.name not in FLOAT_ONLY
        with tempfile.TemporaryDirectory() as folder:
            for make in [float_file] * bool(options.seconds) + [int8_file] * has_int8:
                result, feed = rewrite(make(model), Path(folder), faults)
                if options.seconds:
                    cells += litert_cells(make(model), result, feed, options.seconds)
            if has_int8 and not options.no_vela:
                cells += vela_cells(int8_file(model), result, faults)
        cells += ["-"] * (len(columns) - len(cells))
        print(f"| {model.name} | {' | '.join(cells)} |", flush=True)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
