"""Times `axismap convert` on Arrow tables of more and more batches.

Usage: python tests/bench/arrow_batches.py AXISMAP. It needs GNU time.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

ROWS, CELL = 8, [32, 32, 3]


def write_table(path, batch_count):
    kind = pa.fixed_shape_tensor(pa.uint8(), CELL, dim_names=["H", "W", "C"])
    pixels = np.random.default_rng(0).integers(256, size=ROWS * np.prod(CELL), dtype=np.uint8)
    storage = pa.FixedSizeListArray.from_arrays(pixels, type=kind.storage_type)
    images = pa.ExtensionArray.from_storage(kind, storage)
    batch = pa.record_batch({"image": images, "label": range(ROWS)})
    with pa.ipc.new_file(path, batch.schema) as writer:
        for _ in range(batch_count):
            writer.write_batch(batch)


def seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command):
    """Processor seconds, and the peak of resident memory in kB, by GNU time."""
    start = seconds_of_children()
    result = subprocess.run(["time", "-f%M", *command], capture_output=True, check=True)
    return seconds_of_children() - start, int(result.stderr.split()[-1])


def main(axismap):
    print("batches  input    output      seconds  peak memory")
    with tempfile.TemporaryDirectory() as name:
        source = Path(name, "in.arrow")
        for batch_count in (1000, 10000):
            write_table(source, batch_count)
            for target in ("out.arrow", "out.npy"):
                command = [axismap, "convert", source, Path(name, target), "--to", "NCHW"]
                seconds, memory = min(measure(command) for _ in range(5))
                size = source.stat().st_size / 1e6
                print(
                    f"{batch_count:7}  {size:3.0f} MB   {target:10}  {seconds:7.3f}  "
                    f"{memory / 1e3:.1f} MB"
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
