"""axismap-onnx"""

import argparse
import dataclasses
import json
from collections.abc import Sequence

from .._front_end import check, command, drafts
from . import _check, _files, _pass
from ._target import Target


def main(arguments: Sequence[str] | None = None) -> int:
    description = "Gives a model the layouts of a target, with the fewest transposes between them."
    parser = command.Parser("axismap-onnx", description, ".onnx")
    add = parser.add_argument
    add("--target", required=True, metavar="nhwc|nchw|FILE.json", help="the layouts to run in")
    add("--filter", metavar="OHWI", help="the layout of convolutions' filters")
    parser.add_pairs("size", "n=1", "weigh a symbolic dimension; the result serves every size")
    return command.main(parser, _run, arguments)


def _run(options: argparse.Namespace) -> None:
    source, path = options.source, options.result
    target = Target.read(options.target, options.filter, options.max_rank)
    inputs = command.pairs("input", options.input, "x=NHWC")
    outputs = command.pairs("output", options.output, "y=NHWC")
    sizes = {name: int(n) for name, n in command.pairs("size", options.size, "n=1").items()}
    proto, model = _files.load(source)
    data_files = _files.data_files(model)
    if path.resolve() in data_files:
        raise ValueError(f"{path} holds the input's data; choose another output")
    is_checked = options.check or options.feed
    if is_checked:
        limits = check.limits(options.check_memory, options.check_time, [source, *data_files])
        specs = _check.inputs_of(model.graph, sizes)
        feeds = check.made_up_feeds(specs, limits)
        if options.feed:
            feeds = iter([check.read_feed(options.feed, specs)])

    outcome = _pass.run(model, target, inputs, outputs, sizes)
    if not outcome.changed and data_files:
        _, model = _files.load(source)
    with drafts.draft_for(path) as draft:
        result = model if outcome.changed or data_files else proto
        data = _files.save(result, draft, path, external=bool(data_files))
        if is_checked:
            original, rewritten = (_check.runnable(each, draft.parent) for each in (source, draft))
            check.compare(_check.run, original, rewritten, feeds, outcome.ends, limits)
        # The data replaces nothing, so the model's rename alone switches from old to new.
        if data is not None:
            model_files = [source, path] if path.exists() else [source]
            drafts.publish(draft.with_name(data.name), data, [*model_files, *data_files])
        drafts.publish(draft, path, [source])

    if options.json:
        print(json.dumps(dataclasses.asdict(outcome.report), indent=2))
        return
    print(outcome.report)
    if data is not None and data != _files.data_path(path):
        print(f"The data is in {data}: another model may need {_files.data_path(path)}.")
    if is_checked:
        print("The outputs are equal in ONNX Runtime.")
