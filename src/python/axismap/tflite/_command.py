"""axismap-tflite"""

import argparse
import dataclasses
import json
import mmap
from collections.abc import Iterator, Sequence
from pathlib import Path

from .._front_end import check, child, command, drafts
from . import _file, _measure, _pass, _runtime


def main(arguments: Sequence[str] | None = None) -> int:
    description = "Removes the transposes that slow a LiteRT model down."
    parser = command.Parser("axismap-tflite", description, ".tflite")
    measure = "time a few answers on this machine, and keep the fastest"
    parser.add_argument("--measure", action="store_true", help=measure)
    return command.main(parser, _run, arguments)


def _run(options: argparse.Namespace) -> None:
    source, path = options.source, options.result
    inputs = command.pairs("input", options.input, "x=NHWC")
    outputs = command.pairs("output", options.output, "y=NHWC")
    request = _pass.Request(inputs, outputs, options.max_rank)
    data = _map(source)
    limits = check.limits(options.check_memory, options.check_time, [source])
    is_checked = options.check or options.feed
    with drafts.draft_for(path) as draft:
        if options.measure:
            feed = next(_feeds(data, options.feed, limits))
            outcome = _measure.run(data, request, draft, feed, limits)
        else:
            with draft.open("w+b") as file:
                outcome = _pass.run(data, request, file)
        if is_checked:
            feeds = _feeds(data, options.feed, limits)
            check.compare(
                _runtime.run, source, draft, feeds, outcome.inputs, limits, outcome.outputs
            )
        drafts.publish(draft, path, [source])

    if options.json:
        print(json.dumps(dataclasses.asdict(outcome.report), indent=2))
        return
    print(outcome.report)
    if is_checked:
        print("The outputs are equal in LiteRT.")


def _map(path: Path) -> _file.Bytes:
    """A large model's weights then pass through without being held in memory."""
    with path.open("rb") as file:
        if not path.is_file() or path.stat().st_size == 0:
            return file.read()
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _feeds(data: _file.Bytes, path: Path | None, limits: child.Limits) -> Iterator[check.Feed]:
    inputs = _runtime.inputs_of(_file.read(data))
    return iter([check.read_feed(path, inputs)]) if path else check.made_up_feeds(inputs, limits)
