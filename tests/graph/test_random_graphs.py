"""An answer computes the same values, moves the bytes that it says, and is the best there is."""

import numpy as np
import pytest
from axismap.graph import Remove, Reshape, Rewire, Target, Transpose
from brute_force import least_cost
from random_graph import BYTES, edited, random_model, run_as_answered, run_as_written, run_plainly

PLAIN = ["listed", "listed", "transpose", "elementwise", "broadcast", "reduce", "drop", "concat"]
WITH_MATMUL = [*PLAIN, "matmul"]
WITH_RESHAPES = [*WITH_MATMUL, "reshape", "reshape", "transpose"]
EVERYTHING = [*WITH_RESHAPES, "constant", "output"]
# The tensors are tiny, so these weights are too.
TIME = Target(operator_cost=16, run_cost=4, long_run=16, margin=0, max_rank=16)


def check_runs(model, answer):
    outputs, moved = run_as_answered(model, answer)
    for got, expected in zip(outputs, run_as_written(model, answer), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)
    assert moved == answer.bytes == sum(each.bytes for each in answer.conversions)


@pytest.mark.parametrize("effort", [None, 1])
def test_the_values_and_the_bytes_are_right(effort):
    split = chained = 0
    for seed in range(400):
        model = random_model(seed, 14, WITH_RESHAPES)
        answer = model.graph().assign(effort, BYTES)
        check_runs(model, answer)
        layouts = [port.layout for choice in answer.choices for port in choice.results]
        split += any(len(set(layout)) < len(layout) for layout in layouts)
        chained += any(each.source >= 0 for each in answer.conversions)
    assert split > 0
    assert chained > 0


@pytest.mark.parametrize("kinds", [WITH_MATMUL, WITH_RESHAPES])
def test_no_order_of_the_axes_costs_less(kinds):
    compared = 0
    for seed in range(300):
        model = random_model(seed, 6, kinds)
        best = least_cost(model, BYTES, limit=5000)
        answer = model.graph().assign(target=BYTES)
        if best is None or any(each.source >= 0 for each in answer.conversions):
            continue
        compared += 1
        assert answer.proved, seed
        assert answer.cost <= best, seed
        # Splitting an axis can beat every order, but only a reshape gives a reason to.
        assert answer.cost == best or "reshape" in kinds, seed
    assert compared > 150


def test_no_order_of_the_axes_takes_less_time():
    compared = 0
    for seed in range(200):
        model = random_model(seed, 6, WITH_MATMUL)
        best = least_cost(model, TIME, limit=2000)
        answer = model.graph().assign(target=TIME)
        if best is not None:
            compared += 1
            assert answer.proved, seed
            # Two transposes as written can beat the one that does both.
            in_a_row = any(each.source >= 0 for each in answer.conversions)
            assert answer.cost <= best if in_a_row else answer.cost == best, seed
    assert compared > 100


@pytest.mark.parametrize(
    "target",
    [BYTES, Target(), TIME, Target(max_rank=3, run_cost=1), Target(max_rank=4, run_cost=0)],
)
def test_the_edits_give_the_same_values_with_nothing_needless(target):
    kinds = set()
    for seed in range(200):
        model = random_model(seed, 14, EVERYTHING if seed % 2 else EVERYTHING[2:])
        answer = model.graph().assign(target=target)
        check_runs(model, answer)
        new, arrays = edited(model, answer)
        outputs, moved = run_plainly(new, arrays)
        for got, expected in zip(outputs, run_as_written(model, answer), strict=True):
            np.testing.assert_array_equal(got, expected, strict=True)
        assert moved == answer.bytes, seed

        read = {v for op in new.operators for v in op.operands}
        views = [op for op in new.operators if op.kind in ("reshape", "transpose")]
        assert all(op.result in read for op in views), seed
        reshaped = set()
        for edit in answer.edits:
            kinds.add(type(edit))
            if isinstance(edit, Reshape):
                assert edit.source not in reshaped, seed
                assert new.shapes[edit.source] != edit.shape, seed
                reshaped.add(edit.result)
            if isinstance(edit, Transpose):
                written = () if edit.replaces is None else model.operators[edit.replaces].numbers
                assert len(edit.shape) <= max(target.max_rank, len(written)), seed
            if isinstance(edit, Rewire):
                op = model.operators[edit.operator]
                assert edit.choice.changed or list(edit.operands) != op.operands, seed
                written = max(
                    len(model.shapes[v]) for v in [*op.operands, op.result] if v is not None
                )
                ranks = [len(port.shape) for port in (*edit.choice.operands, *edit.choice.results)]
                assert max(ranks) <= max(target.max_rank, written), seed
            if isinstance(edit, Remove):
                assert model.operators[edit.operator].result not in read, seed
    assert len(kinds) == 5


def test_an_edited_graph_needs_no_more_edits():
    for seed in range(300):
        model = random_model(seed, 10, [*WITH_MATMUL[2:], "transpose", "transpose", "output"])
        new, _ = edited(model, model.graph().assign())
        assert new.graph().assign().edits == (), seed


def test_the_same_graph_gives_the_same_answer():
    model = random_model(1, 200, WITH_RESHAPES)
    graph = model.graph()
    assert graph.assign() == graph.assign() == model.graph().assign()
