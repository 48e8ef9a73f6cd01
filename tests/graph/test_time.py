"""The estimate of time, on the shapes where the fewest bytes made real models slower."""

import dataclasses
import math

import pytest
from axismap.graph import Graph, Remove, Rewire, Target, Transpose
from random_graph import BYTES


class Chain(Graph):
    """Each step reads the last one's result. Both ends are fixed."""

    def __init__(self, *shape):
        super().__init__()
        self.last, self.shape = self.add_value(shape, "f32"), shape

    def then(self, rule, shape=None, *others):
        self.shape = shape or self.shape
        operands, self.last = [self.last, *others], self.add_value(self.shape, "f32")
        self.add_operator(rule, rule, operands, [self.last])
        return self

    def transpose(self, *order):
        return self.then(f"transpose {','.join(map(str, order))}", [self.shape[d] for d in order])

    def end(self):
        self.add_operator("output", "fixed", [self.last])
        return self


def group_norm(channels):
    graph = Chain(1, 64, 64, channels).transpose(0, 3, 1, 2)
    graph.then("reshape", (1, 32, channels * 128))
    for _ in range(2):
        x, shape = graph.last, graph.shape
        graph.then("reduce 2", (1, 32, 1)).then("elementwise", shape, x)
    return graph.then("reshape", (1, channels, 64, 64)).transpose(0, 2, 3, 1).end()


def gather(width):
    graph = Chain(784, 116, width).transpose(1, 0, 2).then("gather 0", (58, 784, width))
    return graph.transpose(1, 0, 2).end()


@pytest.mark.parametrize(("make", "short", "long"), [(group_norm, 128, 1024), (gather, 1, 64)])
def test_transposes_stay_only_if_a_run_would_be_short(make, short, long):
    graph = make(short)
    assert graph.assign(target=BYTES).bytes == 0
    assert graph.assign().edits == ()
    assert make(long).assign().bytes == 0


def test_a_slice_of_two_does_not_become_the_innermost_axis():
    graph = Chain(784, 58, 2).transpose(2, 0, 1).then("slice 0", (1, 784, 58))
    graph.then("reshape", (784, 58)).end()
    assert graph.assign(target=BYTES).choices[1].operands[0].shape == (784, 58, 2)
    assert graph.assign().choices[1].operands[0].shape[-1] != 2


def test_transposes_do_not_merge_past_the_highest_rank():
    graph = (
        Chain(2, 3, 5, 7, 143, 32)
        .transpose(1, 0, 3, 2, 4, 5)
        .then("reshape", (3, 2, 7, 5, 11, 13, 32))
    )
    graph.transpose(0, 1, 2, 3, 5, 4, 6).end()
    assert graph.assign().edits == ()
    (merged,) = graph.assign(target=Target(max_rank=7)).conversions
    assert merged.transpose == (1, 0, 3, 2, 5, 4, 6)


def test_a_conversion_past_the_highest_rank_takes_several_transposes():
    graph = Chain(2, 3, 5, 7, 11).then("ABCDE -> ABCDE; in EDCBA")
    edits = graph.assign(target=Target(max_rank=4)).edits
    assert [len(each.shape) for each in edits if isinstance(each, Transpose)] == [4, 3]


def test_an_operator_is_squeezed_to_the_highest_rank():
    graph = Chain(1, 12, 5, 7).then("NCHW -> NCHW; in NCHW4c")
    graph.then("elementwise", None, graph.add_value((12, 1, 1), "f32", constant=True))
    graph.then("NCHW -> NCHW; in NCHW4c")
    shapes = [
        graph.assign(target=dataclasses.replace(BYTES, max_rank=rank)).choices[1].results[0].shape
        for rank in (5, 4)
    ]
    assert shapes == [(1, 3, 5, 7, 4), (3, 5, 7, 4)]


@pytest.mark.parametrize(("kept", "moves"), [(60, False), (32, True)])
def test_a_gain_within_the_margin_changes_nothing(kept, moves):
    graph = Chain(64, 64, 64).transpose(2, 0, 1).then("slice 1", (64, kept, 64)).end()
    answer = graph.assign()
    assert (bool(answer.edits), answer.proved) == (moves, moves)
    assert graph.assign(target=Target(margin=0)).bytes == 64 * kept * 64 * 4


@pytest.mark.parametrize(("rank", "proved"), [(5, True), (6, False)])
def test_a_proof_does_not_try_every_pair_of_orders_of_six_axes(rank, proved):
    graph = Chain(*range(rank + 1, 1, -1)).transpose(*range(rank)[::-1]).then("elementwise")
    graph.then("reduce 0", (1, *graph.shape[1:])).end()
    answer = graph.assign(target=Target(margin=0))
    assert (answer.bytes, answer.proved) == (4 * math.factorial(rank + 1), proved)


def test_transposes_that_cancel_are_removed_and_nothing_else():
    graph = Chain(2, 3, 5).then("reshape", (6, 5)).transpose(1, 0).transpose(1, 0).then("fixed")
    rewire, *removals = graph.end().assign().edits
    assert (type(rewire), rewire.operator, rewire.operands) == (Rewire, 3, (1,))
    assert removals == [Remove(2), Remove(1)]


@pytest.mark.parametrize(
    ("clause", "cost", "layout"),
    [
        ("innermost C costs 100", 100, "NHWC"),
        ("innermost WC costs 100; costs 5", 105, "NHWC"),
        ("innermost HC costs 100", 0, "NHWC"),
        ("whole C costs 100", 100, "NHWC"),
        ("pin 0: 0,2,3,1 costs 100", 100, "NHWC"),
        ("pin 1: 0,1,2,3 costs 100", 0, "NHWC"),
        ("C=3 costs 100", 100, "NHWC"),
        ("innermost C costs 9999", 1680, "NCHW"),
        ("in NHWC; in NCHW costs 1; innermost C costs 9999", 1681, "NCHW"),
    ],
)
def test_a_cost_may_stand_on_any_clause(clause, cost, layout):
    graph = Graph()
    x, y = (graph.add_value((2, 3, 5, 7), "f32") for _ in range(2))
    graph.add_operator("first", "-> NCHW; in NHWC", [], [x])
    graph.add_operator("middle", f"NCHW -> NCHW; {clause}", [x], [y])
    graph.add_operator("last", "NCHW ->; in NHWC", [y])
    answer = graph.assign(target=BYTES)
    assert (answer.cost, answer.choices[1].results[0].layout, answer.proved) == (cost, layout, True)


def test_an_operator_leaves_a_dear_order_without_any_effort():
    answer = Chain(2, 3, 5).then("ABC -> ABC; innermost C costs 9999").end().assign(1, BYTES)
    assert answer.cost == 240


@pytest.mark.parametrize("field", [{"max_rank": 2}, {"run_cost": -1}, {"margin": float("nan")}])
def test_a_bad_target_is_refused(field):
    with pytest.raises(ValueError, match="or more"):
        Graph().assign(target=Target(**field))
