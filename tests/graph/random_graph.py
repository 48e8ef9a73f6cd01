"""Seeded random graphs that NumPy can run, as written and as an answer's ports or edits say."""

import math
import random
from dataclasses import dataclass, field

import numpy as np
from axismap.graph import PRODUCED, Graph, MoveConstant, Remove, Reshape, Rewire, Target, Transpose

LETTERS = "ABCDEFGHIJKLMNOP"
BYTES = Target(operator_cost=0, run_cost=0, margin=0, max_rank=16)


@dataclass
class Operator:
    kind: str
    operands: list
    result: int | None
    numbers: tuple = ()  # a transpose, or some dimensions
    listed: tuple = ()  # pairs of a transpose and a cost


@dataclass
class Model:
    shapes: list = field(default_factory=list)
    constants: set = field(default_factory=set)
    operators: list = field(default_factory=list)

    def value(self, shape, constant=False):
        self.shapes.append(tuple(shape))
        if constant:
            self.constants.add(len(self.shapes) - 1)
        return len(self.shapes) - 1

    def add(self, kind, operands, shape, numbers=(), listed=()):
        result = None if shape is None else self.value(shape)
        self.operators.append(Operator(kind, list(operands), result, tuple(numbers), listed))
        return result

    def rule(self, op):
        if op.kind != "listed":
            return f"{op.kind} {','.join(map(str, op.numbers))}"
        term = LETTERS[: len(self.shapes[op.result])]
        clauses = [
            f"in {''.join(term[d] for d in order)} costs {cost}" for order, cost in op.listed
        ]
        return "; ".join([f"{term} -> {term}", *clauses])

    def graph(self):
        graph = Graph()
        for number, shape in enumerate(self.shapes):
            graph.add_value(shape, "u8", number in self.constants)
        for number, op in enumerate(self.operators):
            results = [] if op.result is None else [op.result]
            graph.add_operator(f"{op.kind}{number}", self.rule(op), op.operands, results)
        return graph


def regroup(rng, shape):
    """Another shape of the same size, whose cuts need not suit the first."""
    primes = [p for extent in shape for p in prime_factors(extent)]
    if rng.random() < 0.3:
        rng.shuffle(primes)
    cuts = sorted(rng.randint(0, len(primes)) for _ in range(rng.randint(1, 3)))
    return [math.prod(primes[a:b]) for a, b in zip([0, *cuts], [*cuts, len(primes)], strict=True)]


def prime_factors(number):
    for p in range(2, number + 1):
        while number % p == 0:
            number //= p
            yield p


def random_model(seed, steps, kinds):
    rng = random.Random(seed)
    model = Model()
    live = [model.value(rng.sample([1, 2, 3, 4, 5, 6], rng.randint(3, 4)))]
    for _ in range(steps):
        x = rng.choice(live[-3:])
        shape = model.shapes[x]
        rank = len(shape)
        order = rng.sample(range(rank), rank)
        axis = rng.randrange(rank)
        twins = [v for v in live if model.shapes[v] == shape]
        match kind := rng.choice(kinds):
            case "listed":
                count = rng.choice([1, 1, 2])
                listed = [(rng.sample(range(rank), rank), rng.randint(0, 40)) for _ in range(count)]
                y = model.add(kind, [x], shape, listed=listed)
            case "transpose":
                y = model.add(kind, [x], [shape[d] for d in order], order)
            case "reshape":
                y = model.add(kind, [x], regroup(rng, shape))
            case "elementwise":
                y = model.add(kind, [x, rng.choice(twins)], shape)
            case "broadcast":
                small = [rng.choice([1, extent]) for extent in shape[axis:]]
                y = model.add("elementwise", [x, model.value(small, rng.random() < 0.5)], shape)
            case "reduce":
                kept = [*shape[:axis], 1, *shape[axis + 1 :]]
                y = model.add("elementwise", [x, model.add(kind, [x], kept, [axis])], shape)
            case "drop" if rank > 2:
                y = model.add("reduce", [x], shape[:axis] + shape[axis + 1 :], [axis])
            case "concat" if math.prod(shape) < 400:
                longer = [*shape[:axis], 2 * shape[axis], *shape[axis + 1 :]]
                y = model.add(kind, [x, rng.choice(twins)], longer, [axis])
            case "constant":
                turned = model.value([shape[d] for d in order], constant=True)
                other = model.add("transpose", [turned], shape, np.argsort(order).tolist())
                y = model.add("elementwise", [x, other], shape)
            case "output":
                y = x
                model.add("fixed", [x], None)
            case "matmul":
                batch = shape[rng.randint(0, rank - 2) : -2]
                other = model.value([*batch, shape[-1], 4], rng.random() < 0.7)
                y = model.add(kind, [x, other], [*shape[:-1], 4])
            case _:
                continue
        live.append(y)
    read = {v for op in model.operators for v in op.operands}
    for v in live:
        if v not in read:
            model.add("fixed", [v], None)
    return model


def compute(op, arrays, dimensions, shape):
    """`dimensions` are those that the operator's numbers stand for."""
    match op.kind:
        case "elementwise":
            return (arrays[0] * 3 + arrays[1]) % 1009
        case "reduce":
            return arrays[0].sum(tuple(dimensions), keepdims=len(shape) == arrays[0].ndim)
        case "concat":
            (axis,) = dimensions
            return np.concatenate(arrays, axis)
        case "matmul":
            return arrays[0] @ arrays[1] % 1009
        case _:  # A listed operator reads its memory in order, so any other order shows.
            return np.cumsum(arrays[0]).reshape(shape) % 1009


def inputs(model):
    rng = np.random.default_rng(0)
    produced = {op.result for op in model.operators}
    return {v: rng.integers(0, 1009, s) for v, s in enumerate(model.shapes) if v not in produced}


def run_as_written(model, answer):
    values = inputs(model)
    outputs = []
    for op, choice in zip(model.operators, answer.choices, strict=True):
        x = values[op.operands[0]]
        if op.kind == "fixed":
            outputs.append(x)
        elif op.kind == "transpose":
            values[op.result] = x.transpose(op.numbers)
        elif op.kind == "reshape":
            values[op.result] = x.reshape(model.shapes[op.result])
        elif op.kind == "listed":
            order = op.listed[choice.listed][0]
            moved = x.transpose(order)
            values[op.result] = compute(op, [moved], (), moved.shape).transpose(np.argsort(order))
        else:
            arrays = [values[v] for v in op.operands]
            values[op.result] = compute(op, arrays, op.numbers, model.shapes[op.result])
    return outputs


def run_as_answered(model, answer):
    """The outputs, and the bytes that the conversions moved."""
    stored = {(v, PRODUCED): x for v, x in inputs(model).items()}
    moved = 0

    def read(value, number):
        nonlocal moved
        if (value, number) not in stored:
            conversion = answer.conversions[number]
            source = read(value, conversion.source).reshape(conversion.shape)
            stored[value, number] = source.transpose(conversion.transpose)
            moved += 0 if value in model.constants else source.size
        return stored[value, number]

    outputs = []
    for op, choice in zip(model.operators, answer.choices, strict=True):
        if choice.dissolved:
            continue
        arrays = [read(p.value, p.conversion).reshape(p.shape) for p in choice.operands]
        if op.kind == "fixed":
            outputs.append(arrays[0])
            continue
        letters = choice.operands[0].layout
        dimensions = [d for d, letter in enumerate(letters) if LETTERS.index(letter) in op.numbers]
        result = compute(op, arrays, dimensions, choice.results[0].shape)
        assert result.shape == choice.results[0].shape
        stored[op.result, PRODUCED] = result
    return outputs, moved


def edited(model, answer):
    """What a front end does: the new model, and the elements of its inputs and constants."""
    new = Model(list(model.shapes), set(model.constants))
    arrays = inputs(model)
    steps = [[op] for op in model.operators]
    for edit in answer.edits:
        if isinstance(edit, Reshape | Transpose | MoveConstant):
            assert edit.source < edit.result == new.value(edit.shape, type(edit) is MoveConstant)
        match edit:
            case Reshape():
                steps[edit.before].insert(-1, Operator("reshape", [edit.source], edit.result))
            case Transpose():
                added = Operator("transpose", [edit.source], edit.result, edit.transpose)
                steps[edit.before].insert(-1, added)
            case MoveConstant():
                arrays[edit.result] = edit.apply(arrays[edit.source])
            case Rewire(number, operands, choice):
                op = model.operators[number]
                numbers = choice.operands[0].axes(op.numbers)
                listed = ((range(len(model.shapes[op.operands[0]])), 0),) if op.listed else ()
                steps[number][-1] = Operator(op.kind, list(operands), op.result, numbers, listed)
                for port in choice.results:
                    new.shapes[op.result] = port.shape
            case Remove(number):
                steps[number].pop()
    new.operators = [op for each in steps for op in each]
    return new, arrays


def run_plainly(model, arrays):
    """The outputs of an edited model, and the bytes that its transposes moved."""
    outputs, moved, constants = [], 0, set(model.constants)
    for op in model.operators:
        x = arrays[op.operands[0]]
        if op.kind == "fixed":
            outputs.append(x)
            continue
        shape = model.shapes[op.result]
        if op.kind in ("transpose", "reshape") and op.operands[0] in constants:
            constants.add(op.result)
        if op.kind == "transpose":
            result = x.transpose(op.numbers)
            long = [d for d in op.numbers if x.shape[d] != 1]
            moved += x.size if long != sorted(long) and op.result not in constants else 0
        elif op.kind == "reshape":
            result = x.reshape(shape)
        else:
            result = compute(op, [arrays[v] for v in op.operands], op.numbers, shape)
        assert result.shape == shape
        arrays[op.result] = result
    return outputs, moved
