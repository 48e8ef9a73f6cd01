"""Calls a function in a child process, where a crash or a runaway allocation harms nothing."""

import os
import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


class Failed(Exception):
    """The function raised an exception, or its process crashed."""


class OverLimit(Exception):
    """The function needed more memory or time than it was given."""


@dataclass(frozen=True)
class Limits:
    gigabytes: float
    seconds: float


def call(limits: Limits, function: Callable[..., Any], *arguments: object) -> Any:
    """The function, its arguments and its result must be fit for pickle."""
    # OpenBLAS reserves memory for every core, which would count against the limit.
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
        input=pickle.dumps((limits, function, arguments)),
        capture_output=True,
        env=environment,
        check=False,
    )
    if done.returncode == 0:
        return pickle.loads(done.stdout)
    if done.returncode == -signal.SIGALRM:
        raise OverLimit(f"takes more than {limits.seconds:g} s (see --check-time)")
    problem = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if any(words in problem for words in ("MemoryError", "bad_alloc", "to allocate")):
        raise OverLimit(f"needs more than {limits.gigabytes:.3g} GB (see --check-memory)")
    if done.returncode < 0:
        problem = f"{signal.strsignal(-done.returncode)}. {problem}"
    raise Failed(problem)


def _serve() -> None:
    limits, function, arguments = pickle.load(sys.stdin.buffer)
    # Whatever a runtime prints must stay out of the result.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    size = int(limits.gigabytes * 1e9)
    size = size if ceiling == resource.RLIM_INFINITY else min(size, ceiling)
    resource.setrlimit(resource.RLIMIT_DATA, (size, size))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The child keeps its own time, so it ends even if its parent is killed.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, limits.seconds)
    try:
        with results:
            pickle.dump(function(*arguments), results)
    except Exception as error:  # a runtime's errors share no other base
        sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))
