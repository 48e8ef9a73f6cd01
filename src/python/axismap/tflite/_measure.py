"""--measure: times the input and a few answers on this machine, and keeps the fastest."""

import dataclasses
import filecmp
from pathlib import Path
from typing import Any

from .._front_end import check, child
from .._plan import convert
from . import _file, _pass, _runtime
from ._file import Bytes
from ._report import transposes_in

SECONDS = 1.0  # for each model
NOISE = 0.01  # a later candidate must be this much faster

# Weights for back ends that the default ones misjudge.
ALTERNATIVES: dict[str, dict[str, Any]] = {
    "the default answer": {},
    "the fewest bytes": {"run_cost": 0, "operator_cost": 0, "margin": 0, "max_rank": 6},
    "longer runs": {"run_cost": 32},
    "the longest runs": {"run_cost": 256, "max_rank": 6},
    "only sure gains": {"margin": 4},
}


def run(
    data: Bytes, request: _pass.Request, path: Path, feed: check.Feed, limits: child.Limits
) -> _pass.Outcome:
    """Writes the fastest to `path`, and the others beside it, in a folder that must be scratch."""
    paths = {"the input": path.with_name(f"{path.name}.0")}
    paths["the input"].write_bytes(data)
    feeds, outcomes = [feed], {}
    for number, (name, weights) in enumerate(ALTERNATIVES.items(), 1):
        candidate = path.with_name(f"{path.name}.{number}")
        with candidate.open("w+b") as file:
            outcome = _pass.run(data, dataclasses.replace(request, weights=weights), file)
        if any(filecmp.cmp(candidate, each, shallow=False) for each in paths.values()):
            candidate.unlink()
            continue
        paths[name], outcomes[name] = candidate, outcome
        ends = outcome.inputs
        feeds.append(feed | {x: convert(feed[x], end.old, end.new) for x, end in ends.items()})
    # The input is no choice if its ends have other layouts than were asked for.
    if not (outcome.inputs or outcome.outputs):
        left, size = transposes_in(_file.read(data)), outcome.report.bytes_before
        report = dataclasses.replace(outcome.report, transposes=left, bytes=size, proved=False)
        outcomes = {"the input": dataclasses.replace(outcome, report=report)} | outcomes

    limits = dataclasses.replace(limits, gigabytes=limits.gigabytes * len(paths))
    models = list(zip(paths.values(), feeds, strict=True))
    try:
        times = child.call(limits, _runtime.times, models, SECONDS * len(paths))
    except (child.Failed, child.OverLimit) as error:
        raise ValueError(f"the model could not be timed: {error}") from None
    seconds = dict(zip(paths, times, strict=True))
    least = min(seconds[name] for name in outcomes)
    kept = next(name for name in outcomes if seconds[name] <= least * (1 + NOISE))
    paths[kept].replace(path)
    report = dataclasses.replace(outcomes[kept].report, seconds=seconds, kept=kept)
    return dataclasses.replace(outcomes[kept], report=report)
