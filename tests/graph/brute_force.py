"""The least cost of a random graph over all orders of its operators' axes, from NumPy alone."""

import functools
import itertools
import math

import numpy as np


def layouts(model, op):
    """Yields a cost, and a transpose for each operand and result."""
    ranks = [len(model.shapes[v]) for v in [*op.operands, op.result] if v is not None]
    rank = max(ranks)
    if op.kind == "fixed":
        yield 0, [range(rank)]
    elif op.kind == "listed":
        yield from ((cost, [order, order]) for order, cost in op.listed)
    else:
        still = 0 if op.kind != "matmul" else 1 if ranks[1] == 2 else 2
        for head in itertools.permutations(range(rank - still)):
            order = [*head, *range(rank - still, rank)]
            if op.kind == "reduce" and ranks[1] < rank:
                (gone,) = op.numbers
                yield 0, [order, [d - (d > gone) for d in order if d != gone]]
            else:
                orders = [[d - rank + r for d in order if d >= rank - r] for r in ranks]
                if op.kind == "matmul" and still == 1:
                    orders[1] = [0, 1]
                yield 0, orders


def short_runs(target, count, length):
    return count * target.run_cost * max(1 - length / target.long_run, 0) if count > 1 else 0


def steady_steps(places):
    """For how many elements a list of places keeps its first stride."""
    steps = np.diff(places)
    return 1 + int(np.argmax(np.append(steps != steps[0], True)))


def conversion_time(target, source, result):
    """Both list the numbers of a tensor's elements, as they lie in memory."""
    places = np.argsort(source)[result]
    length = min(steady_steps(places), steady_steps(np.argsort(places)))
    tiles = 1 if places[1] == 1 else 4
    runs = short_runs(target, len(places) / length, length * tiles) / tiles
    return len(places) + int(target.operator_cost + runs)


def operator_time(target, model, op, order):
    """The loops nest in `order`. The innermost run goes on while no operand's role changes."""
    if op.kind in ("fixed", "listed", "matmul"):
        return 0
    shapes = [model.shapes[v] for v in [*op.operands, op.result]]
    if op.kind == "reduce":
        shapes[1] = [1 if d in op.numbers else extent for d, extent in enumerate(shapes[0])]
    shapes = np.array([[1] * (len(order) - len(shape)) + list(shape) for shape in shapes])
    extents = shapes.max(0)
    loops = [d for d in order if extents[d] > 1]
    joined = op.numbers if op.kind == "concat" else ()
    run = []
    while loops and loops[-1] not in joined:
        if run and ((shapes[:, run[0]] > 1) != (shapes[:, loops[-1]] > 1)).any():
            break
        run.append(loops.pop())
    if not joined or not loops:
        return int(short_runs(target, extents[loops].prod(), extents[run].prod()))
    run.append(loops.pop())
    times = [short_runs(target, extents[loops].prod(), shape[run].prod()) for shape in shapes]
    return int(max(sum(times[:-1]), times[-1]))


def least_cost(model, target, limit):
    """None if there are more than `limit` combinations.

    Each element has a number, so an order of a tensor is just a list of those. Converting between
    any two orders counts once, which with reshapes makes this a lower bound.
    """
    made = {op.result for op in model.operators if op.kind in ("transpose", "reshape")}
    roots = {v: v for v in range(len(model.shapes)) if v not in made}
    numbers = {v: np.arange(math.prod(model.shapes[v])).reshape(model.shapes[v]) for v in roots}
    produced = {op.result for op in model.operators}
    given = {v: numbers[v].tobytes() for v in roots if v not in produced}
    options = []
    for op in model.operators:
        x = op.operands[0]
        if op.kind in ("transpose", "reshape"):
            shape = model.shapes[op.result]
            roots[op.result] = roots[x]
            numbers[op.result] = (
                numbers[x].reshape(shape)
                if op.kind == "reshape"
                else numbers[x].transpose(op.numbers)
            )
            continue
        values = [v for v in [*op.operands, op.result] if v is not None]
        found = set()
        for cost, orders in layouts(model, op):
            stored = tuple(
                (roots[v], numbers[v].transpose(order).tobytes())
                for v, order in zip(values, orders, strict=True)
            )
            cost += operator_time(target, model, op, max(orders, key=len))
            found.add((cost, frozenset(stored), () if op.result is None else stored[-1:]))
        options.append(found)
    if math.prod(map(len, options)) > limit:
        return None

    @functools.cache
    def price(source, result):
        return conversion_time(target, *(np.frombuffer(each, int) for each in (source, result)))

    def total(combination):
        costs, stored, results = zip(*combination, strict=True)
        first = given | dict(itertools.chain(*results))
        wanted = [each for each in frozenset().union(*stored) if each[0] not in model.constants]
        return sum(costs) + sum(price(first[v], order) for v, order in wanted if order != first[v])

    return min(map(total, itertools.product(*options)))
