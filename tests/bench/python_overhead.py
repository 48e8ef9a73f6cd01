"""Times a call from Python on a tensor so small that the call is nearly all of it.

Each figure is the whole call, the run included, and so a bound on what Python adds.
"""

import timeit

import axismap
import numpy as np

CALLS = [
    "plan(x, out=y)",
    "plan(x)",
    "plan(fortran, out=y)",
    "axismap.convert(x, 'NCHW', 'NHWC')",
    "axismap.convert(x, 'NCHW', 'NHWC', cast='f16')",
    "np.copyto(y, x.transpose(0, 2, 3, 1))",
]


def main():
    x = np.ones((1, 8, 4, 4), "f4")
    plan = axismap.Plan("NCHW", "NHWC", x.shape, x.dtype)
    names = {"axismap": axismap, "np": np, "plan": plan, "x": x, "y": plan(x)}
    names["fortran"] = np.asfortranarray(x)
    for call in CALLS:
        seconds = min(timeit.repeat(call, number=200, repeat=500, globals=names)) / 200
        print(f"{seconds * 1e6:6.2f} µs  {call}")


if __name__ == "__main__":
    main()
