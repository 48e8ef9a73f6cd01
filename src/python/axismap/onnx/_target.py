"""A target says in which layouts a back end runs each operator, and at what cost."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import onnx

from .._front_end.ends import MAX_RANK, at_rank, read_layout
from ..graph import Target as Weights
from ._nodes import VIEWS

TargetLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


WEIGHTS = Weights(run_cost=1)
"""For a back end that nobody has timed, and that may well fuse a bias into its convolution.

An operator's short runs then cost less than one transpose of its result, in any type.
"""

# A target may not list these. Transposes and reshapes are what the pass inserts, so pinning them
# would never end. The others read no feature map, or hand theirs to a subgraph.
_NEVER_PINNED = VIEWS | {"Constant", "ConstantOfShape", "If", "Loop", "Scan", "Shape", "Size"}

# The operators that treat dimension 1 as channels: their inputs and outputs that are feature maps,
# and the input that is a filter.
_IMAGE = ((0,), (0,), None)
SPATIAL: dict[str, tuple[tuple[int, ...], tuple[int, ...], int | None]] = {
    **dict.fromkeys(["Conv", "ConvInteger", "ConvTranspose"], ((0,), (0,), 1)),
    "DeformConv": ((0, 2, 4), (0,), 1),
    "QLinearConv": ((0,), (0,), 3),
    "MaxPool": ((0,), (0, 1), None),
    "MaxUnpool": ((0, 1), (0,), None),
    **dict.fromkeys(
        [
            "AveragePool",
            "BatchNormalization",
            "DepthToSpace",
            "GlobalAveragePool",
            "GlobalLpPool",
            "GlobalMaxPool",
            "GridSample",
            "GroupNormalization",
            "InstanceNormalization",
            "LRN",
            "LpPool",
            "MaxRoiPool",
            "QLinearAveragePool",
            "QLinearGlobalAveragePool",
            "Resize",
            "RoiAlign",
            "SpaceToDepth",
        ],
        _IMAGE,
    ),
}


@dataclass(frozen=True)
class Option:
    layout: str
    filter: str | None = None
    cost: int = 0
    cost_per_byte: float = 0

    def describe(self, operator: str) -> str:
        """A function's doc string, which tells a back end and a later run what it takes."""
        has_filter = self.filter and operator in SPATIAL and SPATIAL[operator][2] is not None
        return f"{self.layout}, filter {self.filter}" if has_filter else self.layout


@dataclass(frozen=True)
class Target:
    operators: Mapping[str, tuple[Option, ...]]
    weights: Weights = WEIGHTS

    def options(self, operator: str, rank: int) -> list[Option]:
        listed = self.operators.get(operator, ()) if 2 < rank <= MAX_RANK else ()
        return [option for option in listed if at_rank(option.layout, "NC", rank)]

    @classmethod
    def read(cls, target: TargetLike, filter_layout: str | None, max_rank: int | None) -> "Target":
        found = cls._read(target, filter_layout)
        if max_rank is None:
            return found
        weights = _read_weights(found.weights, {"max_rank": max_rank}, "the target")
        return replace(found, weights=weights)

    @classmethod
    def _read(cls, target: TargetLike, filter_layout: str | None) -> "Target":
        if filter_layout is not None:
            filter_layout = read_layout(filter_layout, "OI", "the filter")
        name = target.strip().lower() if isinstance(target, str) else None
        if name == "nhwc":
            return cls(dict.fromkeys(SPATIAL, (Option("NHWC", filter_layout),)))
        if name == "nchw":
            if filter_layout is not None:
                raise ValueError("the target nchw gives plain ONNX, whose filters cannot change")
            return cls({})
        if isinstance(target, Mapping):
            return cls._from_json(target, filter_layout, "the target")
        if not Path(target).is_file():
            raise ValueError(f'the target "{target}" is not nhwc, nchw or a JSON file')
        try:
            content = json.loads(Path(target).read_bytes(), object_pairs_hook=_without_repeats)
        except (RecursionError, ValueError) as error:
            raise ValueError(f"{target}: {error}") from None
        return cls._from_json(content, filter_layout, str(target))

    @classmethod
    def _from_json(cls, content: object, filter_layout: str | None, where: str) -> "Target":
        if not isinstance(content, Mapping) or not all(content.values()):
            example = '{"Conv": [{"layout": "NHWC"}, {"layout": "NCHW", "cost": 4096}]}'
            raise ValueError(f"{where}: list the layouts of each operator, as in {example}")
        operators: dict[str, tuple[Option, ...]] = {}
        content = dict(content)
        weights = _read_weights(WEIGHTS, content.pop("weights", {}), where)
        for text, listed in content.items():
            name = _operator_name(f"{text}", where)
            if name in operators:
                raise ValueError(f'{where}: "{name}" is given twice')
            operators[name] = tuple(
                _read_option(each, filter_layout, f"{where}, {name}")
                for each in (listed if isinstance(listed, list | tuple) else [listed])
            )
        return cls(operators, weights)


def _read_weights(weights: Weights, content: object, where: str) -> Weights:
    least = {"operator_cost": 0, "run_cost": 0, "long_run": 0, "margin": 0, "max_rank": 3}
    if not isinstance(content, Mapping) or not content.keys() <= least.keys():
        raise ValueError(f'{where}: "weights" may have {", ".join(least)}')
    for name, number in content.items():
        kinds = (int, float) if name == "margin" else (int,)
        if type(number) not in kinds or not least[name] <= number < 2**31:
            raise ValueError(f"{where}: {name} is {number!r}; give a number from {least[name]}")
    return replace(weights, **content)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'"{key}" is given twice')
        found[key] = value
    return found


def _operator_name(name: str, where: str) -> str:
    standard = [each.name for each in onnx.defs.get_all_schemas() if not each.domain]
    known = {each.lower(): each for each in (*standard, *SPATIAL)}
    found = known.get(name.strip().lower())
    if found is None:
        raise ValueError(f'{where}: ONNX has no operator "{name}"')
    if found in _NEVER_PINNED:
        raise ValueError(f"{where}: {found} has no layout of its own; leave it out")
    return found


def _read_option(content: object, filter_layout: str | None, where: str) -> Option:
    fields: dict[str, Any] = dict(content) if isinstance(content, Mapping) else {"layout": content}
    for key in fields:
        if key not in ("layout", "filter", "cost", "cost_per_byte"):
            raise ValueError(f'{where}: "{key}" is not layout, filter, cost or cost_per_byte')
    layout = read_layout(fields.get("layout"), "NC", where)
    if "filter" in fields:
        filter_layout = read_layout(fields["filter"], "OI", where)
    costs = [fields.get(key, 0) for key in ("cost", "cost_per_byte")]
    if not all(type(cost) in (int, float) and 0 <= cost < 2**60 for cost in costs):
        raise ValueError(f"{where}: a cost is a number of bytes, from 0 to 2^60")
    return Option(layout, filter_layout, round(costs[0]), costs[1])
