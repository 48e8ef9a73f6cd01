"""Rules, symbols, ties, and graphs that are too wide or too long for a plain search."""

import doctest
import math
import random
import re

import axismap.graph
import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
from axismap import FEATURE, FILTER, Encoder
from axismap.graph import NOT_STORED, PRODUCED, Graph
from random_graph import BYTES

CONV = "NCHW -> NCHW; in NHWC"


def chain(shape, *steps, sizes=None):
    """A channels-last producer, these pairs of a rule and a shape, and a fixed reader."""
    graph = Graph(sizes)
    x = graph.add_value(shape, "f32")
    graph.add_operator("conv", "-> NCHW; in NHWC", [], [x])
    for number, (rule, result, *constants) in enumerate(steps):
        others = [graph.add_value(each, "f32", constant=True) for each in constants]
        y = graph.add_value(result, "f32")
        graph.add_operator(f"step{number}", rule, [x, *others], [y])
        x = y
    graph.add_operator("output", "fixed", [x])
    return graph.assign(target=BYTES)


def test_the_example_in_the_docstring():
    assert doctest.testmod(axismap.graph) == (0, 8)


def test_a_bias_and_a_reduction_follow_the_convolution():
    shape = (2, 3, 5, 7)
    answer = chain(shape, ("nchw,c11->nchw", shape, (3, 1, 1)), ("NCHW -> NC11", (2, 3, 1, 1)))
    _, bias, reduce, _ = answer.choices
    assert [(p.layout, p.shape) for p in bias.operands] == [
        ("NHWC", (2, 5, 7, 3)),
        ("HWC", (1, 1, 3)),
    ]
    assert reduce.results[0].shape == (2, 1, 1, 3)
    assert (answer.conversions, answer.proved) == ((), True)


def test_a_tie_leaves_an_operator_as_it_was():
    answer = chain((2, 3, 5, 7), ("elementwise", (2, 3, 5, 7)))
    assert [choice.changed for choice in answer.choices] == [True, False, False]
    (conversion,) = answer.conversions
    assert (conversion.producer, conversion.consumer, conversion.bytes) == (0, 1, 840)
    assert (conversion.shape, conversion.transpose) == ((2, 5, 7, 3), (0, 3, 1, 2))


def test_views_with_symbols_dissolve():
    answer = chain(
        ("n", 6, "h", "w"),
        ("N(GC)HW -> NGCHW", ("n", 2, 3, "h", "w")),
        ("reshape", ("n", 6, "w*h")),
        ("NCL -> NLC", ("n", "h*w", 6)),
    )
    assert [choice.dissolved for choice in answer.choices] == [False, True, True, True, False]
    assert [c.results[0].conversion for c in answer.choices[1:4]] == [NOT_STORED] * 2 + [PRODUCED]
    assert answer.choices[-1].operands[0].shape == ("n", "h*w", 6)
    assert answer.conversions == ()


@pytest.mark.parametrize("operand", ["ABC", "1ABC", "AB1C", "(A1)(BC)"])
@pytest.mark.parametrize("result", ["1CAB", "C1AB", "CAB1", "1C1A1B", "(C1)(AB)"])
def test_a_view_may_add_and_drop_ones(operand, result):
    def shape(term):
        extents = {"A": 2, "B": 3, "C": 5}
        dimensions = re.findall(r"\(.*?\)|.", term)
        return [math.prod(extents.get(axis, 1) for axis in each) for each in dimensions]

    graph = Graph()
    x, y = (graph.add_value(shape(term), "u8") for term in (operand, result))
    graph.add_operator("view", f"{operand} -> {result}", [x], [y])
    graph.add_operator("output", "fixed", [y])
    (conversion,) = graph.assign().conversions
    converted = np.arange(30).reshape(conversion.shape).transpose(conversion.transpose)
    assert list(converted.flat) == list(np.arange(30).reshape(2, 3, 5).transpose(2, 0, 1).flat)


def test_a_rule_cannot_give_an_axis_two_extents():
    with pytest.raises(ValueError, match="G=3 contradicts G=2"):
        chain((2, 6, 5, 7), ("N(GC)HW -> N(CG)HW; G=2; G=3", (2, 6, 5, 7)))


def test_a_size_weighs_a_symbol_and_never_removes_it():
    for sizes, weight in ({}, 1), ({"h": 5}, 5):
        (conversion,) = chain((1, 3, "h", 1), sizes=sizes).conversions
        assert conversion.bytes == 12 * weight


def test_a_reshape_that_the_symbols_cannot_prove_stays_an_operator():
    answer = chain(("n", 3, 5, 7), ("reshape", ("m", 3)))
    assert not answer.choices[1].dissolved
    assert answer.conversions[0].consumer == 1


def test_a_flatten_moves_the_weights_and_nothing_else():
    answer = chain((2, 3, 5, 7), ("reshape", (2, 105)), ("matmul", (2, 11), (105, 11)))
    (conversion,) = answer.conversions
    assert (conversion.shape, conversion.transpose, conversion.bytes) == ((3, 35, 11), (1, 0, 2), 0)
    assert [port.changed for port in answer.choices[2].operands] == [True, True]


@pytest.mark.parametrize(("clause", "layout"), [("", "NCHWC"), ("; whole C", "NCHW")])
def test_an_axis_is_split_to_match_blocks_unless_it_is_whole(clause, layout):
    graph = Graph()
    x, y = (graph.add_value(("n", 12, 5, 7), "u8") for _ in range(2))
    graph.add_operator("first", "-> NCHW; in NCHW8c; in NCHW4c costs 3", [], [x])
    graph.add_operator("middle", f"NCHW -> NCHW{clause}", [x], [y])
    graph.add_operator("last", "NCHW ->; in NCHW4c", [y])
    answer = graph.assign(target=BYTES)
    assert (answer.choices[0].listed, answer.choices[0].results[0].shape) == (1, ("n", 3, 5, 7, 4))
    assert answer.choices[1].results[0].layout == layout
    assert (answer.bytes, answer.cost) == ((0, 3) if not clause else (840, 843))


def test_an_innermost_axis_moves_even_if_that_costs():
    answer = chain((2, 3, 5, 7), ("NCHW -> NCHW; innermost H", (2, 3, 5, 7)))
    assert answer.choices[1].results[0].layout == "NCWH"
    assert answer.bytes == 2 * 840


def test_an_empty_tensor_needs_no_conversion():
    answer = chain(
        (2, 0, 5, 7), ("N(GC)HW -> NGCHW", (2, 3, 0, 5, 7)), ("softmax 1", (2, 3, 0, 5, 7))
    )
    assert answer.conversions == ()


def test_many_readers_share_one_conversion():
    graph = Graph()
    x = graph.add_value((2, 3, 5, 7), "u8")
    for number in range(300):
        y, z = graph.add_value((2, 3, 5, 7), "u8"), graph.add_value((2, 7, 5, 3), "u8")
        graph.add_operator(f"relu{number}", "elementwise", [x], [y])
        graph.add_operator(f"swap{number}", "transpose 0,3,2,1", [y], [z])
        graph.add_operator(f"conv{number}", "NCHW ->; in NHWC", [z])
    answer = graph.assign(target=BYTES)
    assert (answer.bytes, answer.proved) == (210, True)


def least_cut(sizes, readers, pins):
    """The optimum with two layouts: an operator is 0 or 1; a value pays if its ports differ."""
    count = len(sizes)
    rows = [(value, reader) for reader, values in enumerate(readers) for value in values]
    matrix = scipy.sparse.lil_array((2 * len(rows), 2 * count))
    for row, (value, reader) in enumerate(rows):
        for side, sign in enumerate([1, -1]):
            matrix[2 * row + side, [value, reader, count + value]] = [sign, -sign, 1]
    low = [pins.get(number, 0) for number in range(count)] + [0] * count
    high = [pins.get(number, 1) for number in range(count)] + [1] * count
    found = scipy.optimize.milp(
        np.r_[np.zeros(count), sizes],
        constraints=scipy.optimize.LinearConstraint(matrix, lb=0),
        integrality=1,
        bounds=scipy.optimize.Bounds(low, high),
    )
    return round(found.fun)


@pytest.mark.parametrize("seed", range(3))
def test_a_randomly_wired_network_is_solved_exactly(seed):
    rng = random.Random(seed)
    graph, sizes, readers, pins = Graph(), [], [], {}
    for number in range(400):
        dtype, size = rng.choice([("u8", 210), ("f32", 840)])
        operands = rng.sample(range(number), min(number, rng.randint(1, 3)))
        rule = f"{', '.join(['NCHW'] * len(operands))} -> NCHW"
        if rng.random() < 0.3:
            pins[number] = int(rng.random() < 0.5)
            rule += f"; in {['NCHW', 'NHWC'][pins[number]]}"
        graph.add_operator(f"{number}", rule, operands, [graph.add_value((2, 3, 5, 7), dtype)])
        sizes.append(size)
        readers.append(operands)
    answer = graph.assign(target=BYTES)
    assert (answer.bytes, answer.proved) == (least_cut(sizes, readers, pins), True)


@pytest.mark.parametrize("seed", range(3))
def test_the_local_search_beats_converting_around_each_pinned_operator(seed):
    rng = random.Random(seed)
    graph, around = Graph(), 0
    values = [graph.add_value((3, 3, 3, 3), "u8")]
    for number in range(600):
        values.append(graph.add_value((3, 3, 3, 3), "u8"))
        order = ",".join(map(str, rng.sample(range(4), 4)))
        rule, count, cost = rng.choice(
            [(CONV, 1, 162), (f"transpose {order}", 1, 81), ("elementwise", 3, 0)]
        )
        graph.add_operator(f"{number}", rule, rng.choices(values[:-1], k=count), values[-1:])
        around += cost
    answer = graph.assign(effort=1, target=BYTES)
    assert not answer.proved
    assert answer.bytes < 0.7 * around


@pytest.mark.parametrize("extent", [-1, None, 2.5])
def test_an_unknown_extent_needs_a_name(extent):
    with pytest.raises((TypeError, ValueError), match="is no extent"):
        Graph().add_value((extent, 3), "f32")


def test_a_port_gives_a_transpose_and_a_codec():
    shape = (2, 3, 5, 7)
    answer = chain(shape, ("elementwise", shape, (5, 7)), ("NCHW -> NCHW; in NHWC", shape))
    x, plane = answer.choices[1].operands
    assert x.transpose == answer.choices[0].results[0].transpose == (0, 2, 3, 1)
    assert (plane.shape, plane.transpose) == ((5, 7, 1), (0, 1, -1))
    assert (x.axes([1, 2]), x.values("abcd")) == ((3, 1), tuple("acdb"))
    assert x.encoder(FEATURE).permutation == (0, 3, 1, 2)
    assert x.encoder(FEATURE).shape(x.shape) == {"count": 2, "depth": 3, "height": 5, "width": 7}
    assert str(x.encoder(Encoder(FEATURE, "CWNH"))) == "CNHW"
    assert answer.choices[-1].operands[0].transpose == (0, 1, 2, 3)


def test_a_split_port_has_no_codec():
    port = chain((2, 6, 5, 7), ("NCHW -> NCHW; in NCHW2c", (2, 6, 5, 7))).choices[1].results[0]
    assert (port.transpose, port.axes([1])) == ((0, 1, 2, 3, 1), (1, 4))
    with pytest.raises(ValueError, match="splits, merges or adds a dimension"):
        port.encoder(FEATURE)


@pytest.mark.parametrize("rule", ["fixed", "NCHW, _ -> NCHW; in NCHW", "NCHW, _ -> NCHW"])
def test_an_encoder_pins_an_operand(rule):
    graph = Graph()
    x, w, y = (graph.add_value((2, 3, 5, 7), "f32", constant) for constant in (False, True, False))
    conv = graph.add_operator("conv", rule, [x, w], [y])
    graph.pin(conv, 0, Encoder(FEATURE, "NHWC"))
    graph.pin(conv, 2, Encoder(FEATURE, "CNHW"), written=Encoder(FEATURE, "CWNH"))
    if rule.endswith("-> NCHW"):
        with pytest.raises(ValueError, match=r'operator "conv".*port 1 cannot be pinned'):
            graph.pin(conv, 1, Encoder(FILTER, "HWIO"))
    else:
        graph.pin(conv, 1, Encoder(FILTER, "HWIO"))
        assert graph.assign().choices[conv].operands[1].shape == (5, 7, 3, 2)
    choice = graph.assign().choices[conv]
    assert choice.operands[0].shape == choice.results[0].shape == (2, 5, 7, 3)
    with pytest.raises(ValueError, match="one of the 3 ports"):
        graph.pin(conv, 3, Encoder(FEATURE, "NHWC"))


@pytest.mark.parametrize(("cost", "alternative"), [(1679, 1), (1680, 0)])
def test_an_alternative_rule_is_taken_if_it_gains(cost, alternative):
    graph = Graph()
    x, y = graph.add_value((2, 3, 5, 7), "f32"), graph.add_value((2, 3, 5, 7), "f32")
    w = graph.add_value((7, 7), "f32", constant=True)
    graph.add_operator("first", "-> NCHW; in NCWH", [], [x])
    graph.add_operator("dense", f"matmul | matmul NKM; costs {cost}", [x, w], [y])
    graph.add_operator("last", "NCHW ->; in NCWH", [y])
    answer = graph.assign(target=BYTES)
    choice = answer.choices[1]
    assert (choice.alternative, answer.cost, answer.proved) == (alternative, cost, True)
    assert choice.operands[1].transpose == ((1, 0) if alternative else (0, 1))
