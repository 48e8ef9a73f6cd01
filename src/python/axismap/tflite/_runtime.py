"""LiteRT's side of --check and --measure. Each run is in a child process."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._front_end.check import Feed, Input
from . import _file
from ._ends import places_of
from ._problem import UNKNOWN_SIZE
from ._subgraph import Subgraph

LEAST_TURNS = 7


def inputs_of(model: Any) -> list[Input]:
    def describe(name: str, graph: Subgraph, t: int) -> Input:
        # An unknown batch is 2, since 1 would hide a wrong order.
        shape = [UNKNOWN_SIZE if d else 2 for d in range(len(graph.shapes[t]))]
        shape = [n if isinstance(n, int) else shape[d] for d, n in enumerate(graph.shapes[t])]
        dtype = np.dtype(np.sctypeDict.get(graph.type_name(t).lower(), object))
        return Input(name, dtype, tuple(shape))

    return [
        describe(name, Subgraph(model, place.subgraph), place.tensor(model))
        for name, place in places_of(model, "input").items()
    ]


def load(path: Path, feed: Feed) -> Callable[[], dict[str, Any]]:
    """A function that runs each signature once, on one thread, and returns the outputs."""
    from ai_edge_litert.interpreter import Interpreter  # only the child process needs it

    interpreter = Interpreter(model_path=str(path), num_threads=1)
    signatures = interpreter.get_signature_list()
    runners = {key: interpreter.get_signature_runner(key) for key in signatures}

    def run_signatures() -> Iterator[tuple[str, Any]]:
        for key, runner in runners.items():
            prefix = f"{key}/" if len(runners) > 1 else ""
            outputs = runner(**{name: feed[prefix + name] for name in signatures[key]["inputs"]})
            yield from ((prefix + name, array) for name, array in outputs.items())

    if signatures:
        return lambda: dict(run_signatures())
    model = _file.read(path.read_bytes())
    inputs, outputs = (
        {name: place.tensor(model) for name, place in places_of(model, what).items()}
        for what in ("input", "output")
    )
    for name, t in inputs.items():
        interpreter.resize_tensor_input(t, feed[name].shape)
    interpreter.allocate_tensors()

    def run_subgraph() -> dict[str, Any]:
        for name, t in inputs.items():
            interpreter.set_tensor(t, feed[name])
        interpreter.invoke()
        return {name: interpreter.get_tensor(t) for name, t in outputs.items()}

    return run_subgraph


def run(path: Path, feed: Feed) -> dict[str, Any]:
    return load(path, feed)()


def times(models: Sequence[tuple[Path, Feed]], seconds: float) -> list[float]:
    """Each model's median time. They run turn about, so that a busy machine slows them alike."""
    runs = [load(*each) for each in models]
    samples: list[list[float]] = [[] for _ in runs]
    end = time.perf_counter() + seconds
    while len(samples[0]) < LEAST_TURNS or time.perf_counter() < end:
        for each, taken in zip(runs, samples, strict=True):
            start = time.perf_counter()
            each()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in samples]
