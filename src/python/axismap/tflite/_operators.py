"""The rules of the builtin operators that can run in more than one order, and their updates.

An operator that is not here, or whose axes are not known before the model runs, stays as written.
"""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS

import numpy as np

from ..graph import Choice, Port
from ._subgraph import RESHAPES, Operator, Subgraph, fits_reshape, signature_of

Update = Callable[[Choice], None]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_UNARY = _words("""
    ABS CAST CEIL COS DEQUANTIZE ELU EXP FAKE_QUANT FLOOR GELU HARD_SWISH LEAKY_RELU LOG
    LOGICAL_NOT LOGISTIC NEG QUANTIZE RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 ROUND RSQRT SIGN SIN SQRT
    SQUARE TANH ZEROS_LIKE BUCKETIZE""")
_BROADCASTING = _words("""
    ADD ADD_N ATAN2 BITWISE_XOR DIV EQUAL FLOOR_DIV FLOOR_MOD GREATER GREATER_EQUAL LESS LESS_EQUAL
    LOGICAL_AND LOGICAL_OR MAXIMUM MINIMUM MUL NOT_EQUAL POW PRELU RIGHT_SHIFT SELECT SELECT_V2
    SQUARED_DIFFERENCE SUB""")
_REDUCING = _words("MEAN SUM REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN REDUCE_PROD")
_POOLING = _words("AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR")
_CONVOLVING = _words("CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV")

CHANNELS_LAST = _POOLING | _CONVOLVING | _words("CONV_3D DEPTH_TO_SPACE SPACE_TO_DEPTH")

MAX_RANKS = {
    **dict.fromkeys(_UNARY | _REDUCING | _words("ADD ADD_N MUL SUB SOFTMAX FULLY_CONNECTED"), 6),
    **dict.fromkeys(_words("ARG_MAX ARG_MIN BROADCAST_TO CONCATENATION GATHER SPLIT TILE"), 6),
    **dict.fromkeys(_words("BATCH_MATMUL DIV MAXIMUM MINIMUM PAD PADV2 SLICE STRIDED_SLICE"), 5),
}
"""What LiteRT's own kernels take. All the others take rank 4."""


@dataclass(frozen=True)
class Rule:
    terms: Sequence[str]  # a letter for each dimension of the operands, and then of the results
    operands: Sequence[int] = (0,)  # the inputs that it covers; the rest stay as written
    name: str = ""  # the library's name for such terms, if it has one
    clauses: str = ""  # of each alternative, with "|" between
    resized: str = ""  # the axes whose extents differ between the terms
    update: Update = lambda choice: None

    def text(self, whole: bool) -> str:
        """With `whole`, no axis is split, so no rank grows."""
        count = len(self.operands)
        head = self.name or f"{', '.join(self.terms[:count])} -> {', '.join(self.terms[count:])}"
        letters = "".join(sorted(set().union(*self.terms))) if whole else ""
        tail = letters and f"whole {letters}"
        return "|".join(f"{head}; {clauses}; {tail}" for clauses in self.clauses.split("|"))


def rule_of(graph: Subgraph, op: Operator) -> Rule | None:
    make = _RULES.get(op.kind)
    if make is None or not op.inputs or not op.outputs or -1 in op.outputs:
        return None
    try:
        rule = make(graph, op)
        tensors = [op.inputs[i] for i in rule.operands] + op.outputs if rule else []
    except (AttributeError, IndexError):  # it lacks an operand or its options, so it cannot run
        return None
    if rule is None or not all(t >= 0 and graph.can_move(t) for t in tensors):
        return None
    ranks = [len(graph.shapes[t]) for t in tensors]
    return rule if ranks == list(map(len, rule.terms)) else None


def _letters(graph: Subgraph, t: int) -> str:
    return LETTERS[: len(graph.shapes[t])]


def _numbered(name: str, axes: Iterable[int]) -> str:
    return f"{name} {','.join(map(str, axes))}"


def _axes(graph: Subgraph, t: int, numbers: Iterable[int] | None) -> list[int]:
    """Dimensions of `t`, counted from its start. Empty unless all are known and in range."""
    rank, given = len(graph.shapes[t]), list(numbers or ())
    return sorted({n % rank for n in given}) if all(-rank <= n < rank for n in given) else []


def _without(letters: str, axes: Iterable[int]) -> str:
    return "".join(sorted(set(letters) - {letters[axis] for axis in axes}))


def _spread(port: Port, values: Mapping[int, int], others: Iterable[int]) -> list[int]:
    """A number for each stored dimension. `values` is by written ones; `others` has the rest."""
    return [values.get(d, other) for d, other in zip(port.transpose, others, strict=False)]


def _set(graph: Subgraph, op: Operator, index: int, numbers: Sequence[object]) -> None:
    """Replaces a constant operand, which other operators may share."""
    old = graph.elements(op.inputs[index])
    new = np.array(numbers, old.dtype).reshape((-1, *old.shape[1:]) if old.ndim else -1)
    new = new.reshape(()) if old.ndim == 0 and new.size == 1 else new
    if not np.array_equal(old, new):
        op.inputs[index] = graph.add_integers(new, old.dtype)


def interleaves_bytes(graph: Subgraph, t: int) -> bool:
    """Whether `t` is bytes in [P,k,C] with a small k, as in a quantised channel shuffle.

    XNNPACK transposes that to [P,C,k] a few bytes at a time. Two transposes, by way of [C,k,P], are
    twice as fast, so _edits.py adds those. The first gets no rule, lest a later round merge them.
    """
    shape = signature_of(graph.shapes[t])
    is_narrow = len(shape) == 3 and 1 < shape[1] <= 4 and shape[0] >= 32 and shape[2] >= 8
    return is_narrow and graph.dtype(t).itemsize == 1


def _view(graph: Subgraph, op: Operator) -> Rule | None:
    x, y = op.inputs[0], op.outputs[0]
    if graph.quantization(x) != graph.quantization(y) or graph.is_per_axis(x):
        return None
    numbers = graph.integers(op.inputs[1]) if op.inputs[1:] else []
    if numbers is None or (numbers == [2, 1, 0] and interleaves_bytes(graph, x)):
        return None
    letters = _letters(graph, x)
    if op.kind == "TRANSPOSE":
        moved = "".join(letters[d] for d in numbers)
        return Rule([letters, moved], name=_numbered("transpose", numbers))
    if not all(fits_reshape(graph.shapes[t]) for t in (x, y)):
        return None
    return Rule([letters, _letters(graph, y).lower()], name="reshape")


def _elementwise(graph: Subgraph, op: Operator) -> Rule | None:
    operands = range(1 if op.kind == "BROADCAST_TO" else len(op.inputs))
    letters, shapes = _letters(graph, op.outputs[0]), [graph.shapes[op.inputs[i]] for i in operands]
    terms = [*(letters[len(letters) - len(shape) :] for shape in shapes), letters]
    if op.kind == "SELECT" and len(set(shapes)) > 1:  # its condition lines up from the left
        return None
    if op.kind != "BROADCAST_TO":
        return Rule(terms, operands, "elementwise")
    if graph.integers(op.inputs[1]) != list(graph.shapes[op.outputs[0]]):
        return None
    return Rule(terms, name="elementwise", update=lambda c: _set(graph, op, 1, c.results[0].shape))


def _along(
    graph: Subgraph,
    op: Operator,
    axes: Sequence[int],
    update: Update,
    operands: Sequence[int] = (0,),
    name: str = "along",
) -> Rule:
    """For an operator that works along `axes`, which its results may drop."""
    letters = _letters(graph, op.inputs[operands[0]])
    drops = len(graph.shapes[op.outputs[0]]) < len(letters)
    results = [_without(letters, axes) if drops else letters] * len(op.outputs)
    resized = "".join(letters[axis] for axis in axes)
    terms = [letters] * len(operands) + results
    return Rule(terms, operands, _numbered(name, axes), resized=resized, update=update)


def _is_quantised_pooling(graph: Subgraph, op: Operator) -> bool:
    """LiteRT has a special kernel for a MEAN of [N,H,W,C] to [N,1,1,C]. It rounds differently."""
    x, y = op.inputs[0], op.outputs[0]
    if op.kind != "MEAN" or not graph.quantization(x)[0] or len(graph.shapes[y]) != 4:
        return False
    return _axes(graph, x, graph.integers(op.inputs[1])) == [1, 2]


def _by_operand(index: int, operand: int = 0) -> Callable[[Subgraph, Operator], Rule | None]:
    """For an operator whose input `index` lists its axes."""

    def make(graph: Subgraph, op: Operator) -> Rule | None:
        x, reduces = op.inputs[operand], op.kind in _REDUCING
        axes = _axes(graph, x, graph.integers(op.inputs[index]))
        if not axes or _is_quantised_pooling(graph, op):
            return None
        if len(axes) > 1 and not reduces:  # REVERSE_V2 takes several only if they are neighbours
            return None
        # A quantised product rounds after each factor, and a mean may need the RESHAPE below.
        is_open_mean = op.kind == "MEAN" and not fits_reshape(graph.shapes[op.outputs[0]])
        if graph.quantization(x)[0] and (op.kind == "REDUCE_PROD" or is_open_mean):
            return None

        def update(choice: Choice) -> None:
            _set(graph, op, index, sorted(choice.operands[0].axes(axes)))
            if _is_quantised_pooling(graph, op):  # without keepDims, it keeps the general kernel
                op.options.keepDims = False
                graph.reshape_result(op, choice.results[0].shape[::3])

        return _along(graph, op, axes, update, [operand], "reduce" if reduces else "along")

    return make


def _by_option(graph: Subgraph, op: Operator) -> Rule | None:
    """CONCATENATION, GATHER and UNPACK."""
    axes, gathers = _axes(graph, op.inputs[0], [op.options.axis]), op.kind == "GATHER"
    if not axes or (gathers and (op.options.batchDims or len(graph.shapes[op.inputs[1]]) > 1)):
        return None

    def update(choice: Choice) -> None:
        (op.options.axis,) = choice.operands[0].axes(axes)

    operands = range(1 if gathers else len(op.inputs))
    return _along(graph, op, axes, update, operands, "gather" if gathers else "along")


def _pack(graph: Subgraph, op: Operator) -> Rule:
    letters = _letters(graph, op.outputs[0])
    axis = letters.index(letters[op.options.axis])

    def update(choice: Choice) -> None:
        (op.options.axis,) = choice.results[0].axes([axis])
        # The operands of a PACK along dimension 0 count as broadcast, and so may gain a 1.
        if len(choice.operands[0].shape) == len(choice.results[0].shape):
            op.become_concatenation(op.inputs, op.options.axis)

    terms = [_without(letters, [axis])] * len(op.inputs) + [letters]
    return Rule(terms, range(len(op.inputs)), clauses=f"whole {letters[axis]}", update=update)


def _per_axis(graph: Subgraph, op: Operator) -> Rule | None:
    """TILE has a number for each axis, and the pads have two."""
    plain = [1] if op.kind == "TILE" else [0, 0]
    numbers, rank = graph.integers(op.inputs[1]), len(graph.shapes[op.inputs[0]])
    if numbers is None or len(numbers) != rank * len(plain):
        return None
    rows = [numbers[d * len(plain) : (d + 1) * len(plain)] for d in range(rank)]
    axes = [d for d in range(rank) if rows[d] != plain]
    return _along(graph, op, axes, lambda c: _set(graph, op, 1, c.operands[0].values(rows)))


def _slice(graph: Subgraph, op: Operator) -> Rule | None:
    begins, sizes = graph.integers(op.inputs[1]), graph.integers(op.inputs[2])
    shape = graph.shapes[op.inputs[0]]
    if begins is None or sizes is None:
        return None
    axes = [d for d, extent in enumerate(shape) if begins[d] or sizes[d] not in (-1, extent)]

    def update(choice: Choice) -> None:
        (port,) = choice.operands
        _set(graph, op, 1, port.values(begins))
        kept = {d: size for d, size in enumerate(sizes) if d in axes or size == -1}
        _set(graph, op, 2, _spread(port, kept, signature_of(port.shape)))

    return _along(graph, op, axes, update)


def _strided_slice(graph: Subgraph, op: Operator) -> Rule | None:
    begins, ends, steps = (graph.integers(op.inputs[i]) or [] for i in (1, 2, 3))
    options, shape = op.options, graph.shapes[op.inputs[0]]
    if options.ellipsisMask or options.newAxisMask or options.offset:
        return None
    if not len(begins) == len(ends) == len(steps) == len(shape):
        return None
    masks = {name: getattr(options, name) for name in ("beginMask", "endMask", "shrinkAxisMask")}

    def is_untouched(d: int, extent: int | str) -> bool:
        from_start, to_end, dropped = (mask >> d & 1 for mask in masks.values())
        to_end = to_end or (isinstance(extent, int) and ends[d] >= extent)
        return bool((from_start or begins[d] == 0) and to_end and steps[d] == 1 and not dropped)

    axes = [d for d, extent in enumerate(shape) if not is_untouched(d, extent)]

    def update(choice: Choice) -> None:
        (port,) = choice.operands
        _set(graph, op, 1, port.values(begins))
        _set(graph, op, 2, _spread(port, {d: ends[d] for d in axes}, signature_of(port.shape)))
        _set(graph, op, 3, port.values(steps))
        for name, mask in masks.items():
            others = itertools.repeat(int(name != "shrinkAxisMask"))
            bits = _spread(port, {d: mask >> d & 1 for d in axes}, others)
            setattr(options, name, sum(bit << d for d, bit in enumerate(bits)))

    if not options.shrinkAxisMask:
        return _along(graph, op, axes, update, name="along" if set(steps) == {1} else "gather")
    letters = _letters(graph, op.inputs[0])
    resized = "".join(letters[d] for d in axes)
    terms = [letters, _without(letters, (d for d in axes if options.shrinkAxisMask >> d & 1))]
    return Rule(terms, clauses=resized and f"whole {resized}", resized=resized, update=update)


def _update_slice(graph: Subgraph, op: Operator) -> Rule | None:
    starts, (whole, part) = graph.integers(op.inputs[2]), (graph.shapes[t] for t in op.inputs[:2])
    if starts is None or not len(starts) == len(whole) == len(part):
        return None
    # LiteRT clamps the start along an axis that the update fills, so that one may be repeated.
    axes = [d for d in range(len(whole)) if whole[d] != part[d]]
    return _along(
        graph, op, axes, lambda c: _set(graph, op, 2, c.results[0].values(starts)), (0, 1)
    )


def _scatter(graph: Subgraph, op: Operator) -> Rule | None:
    """For constant indices that name single elements, which is how some channels are written."""
    rank = len(graph.shapes[op.outputs[0]])
    if graph.shapes[op.inputs[0]][rank:] != (rank,) or not graph.integers(op.inputs[2]):
        return None
    if not graph.is_constant(op.inputs[0]):
        return None

    def update(choice: Choice) -> None:
        indices = graph.elements(op.inputs[0]).transpose(*choice.operands[0].transpose, rank)
        columns = list(choice.results[0].transpose)
        op.inputs[0] = graph.add_integers(indices[..., columns], indices.dtype)
        _set(graph, op, 2, choice.results[0].shape)

    return _along(graph, op, range(rank), update, [1])


def _last_axis(graph: Subgraph, op: Operator) -> Rule:
    letters = _letters(graph, op.inputs[0])
    resized = letters[-1] if op.kind == "TOPK_V2" else ""
    # A quantised softmax adds floats, so the order of its terms can change an integer result.
    is_whole = resized or graph.quantization(op.inputs[0])[0]
    clauses = f"innermost {letters[-1]}" + (f"; whole {letters[-1]}" if is_whole else "")
    return Rule([letters] * (1 + len(op.outputs)), clauses=clauses, resized=resized)


def _weights(graph: Subgraph, op: Operator, terms: Mapping[int, str]) -> dict[int, str]:
    """The terms of those of these inputs that are there; none unless all are movable constants."""
    given = {i: term for i, term in terms.items() if i < len(op.inputs) and op.inputs[i] >= 0}
    return given if all(graph.is_movable_constant(op.inputs[i]) for i in given) else {}


def _channels_last(graph: Subgraph, op: Operator) -> Rule | None:
    """The dimensions stay, but the channels' factors may move, and the weights follow them.

    So the channels that a pixel shuffle spreads over neighbouring pixels come out side by side.
    """
    if op.kind in _POOLING:
        return Rule(["NHWC", "NYXC"], clauses="innermost NHWYXC; whole NHWYX")
    x, bias = (2, 3) if op.kind == "TRANSPOSE_CONV" else (0, 2)
    made = "C" if op.kind == "DEPTHWISE_CONV_2D" else "O"
    weights = _weights(graph, op, {1: "ORSC", bias: made})
    is_grouped = graph.shapes[op.inputs[x]][3] != graph.shapes[op.inputs[1]][3]
    if is_grouped or not weights:
        return None
    clauses = "innermost NHWYXORSC; whole NHWYXRS"
    return Rule(["NHWC", *weights.values(), f"NYX{made}"], [x, *weights], clauses=clauses)


def _fully_connected(graph: Subgraph, op: Operator) -> Rule | None:
    """The rows stand in any order, and the orders of the features go into the weights."""
    rows = _letters(graph, op.inputs[0])[:-1]
    has_spec = getattr(op.options, "quantSpec", None) is not None  # older schemas lack the field
    if has_spec or (op.options and op.options.weightsFormat):
        return None
    order = "NK" if op.options and op.options.keepNumDims else f"{rows}NK"
    weights = _weights(graph, op, {1: "NK", 2: "N"})
    clauses = f"innermost {order}" + ("" if weights else "; whole NK")
    return Rule([f"{rows}K", *weights.values(), f"{rows}N"], [0, *weights], clauses=clauses)


def _matmul(graph: Subgraph, op: Operator) -> Rule:
    """Its flags take either operand transposed, and swapping the two transposes the result."""
    x, y = op.inputs[0], op.inputs[1]
    batch = _letters(graph, op.outputs[0])[:-2]
    written = "KM" if op.options.adjX else "MK", "NK" if op.options.adjY else "KN", "MN"
    starts = [len(batch) + 2 - len(graph.shapes[t]) for t in (x, y, op.outputs[0])]
    terms = [batch[start:] + matrix for start, matrix in zip(starts, written, strict=True)]
    # Part of a batch lines up from the right, so then its order must stay.
    pinned = batch if any(0 < start < len(batch) for start in starts) else ""
    can_swap = all(graph.type_name(t) == "FLOAT32" and not graph.is_constant(t) for t in (x, y))

    def cost(a: str, b: str, result: str) -> int:
        """A kernel packs its second operand, from either order, and transposes an adjoint first."""
        first, second, stored = (x, y, a) if result == "MN" else (y, x, b)
        is_adjoint = stored[0] == "K" and 1 not in graph.shapes[first][-2:]
        more_packing = max(graph.size(second) - graph.size(y), 0)
        return (graph.size(first) * is_adjoint + more_packing) // 2

    def clause(form: tuple[str, ...]) -> str:
        for order in map("".join, itertools.permutations("MKN")):
            if all(order.index(outer) < order.index(inner) for outer, inner in map(list, form)):
                # Against one matrix, the rows are just more of the batch.
                last = order.removeprefix("M") if len(terms[1]) == 2 else order
                return f"innermost {pinned}{last}" + (pinned and f"; whole {pinned}")
        # No one order of the axes gives the forms with both flags.
        return "in " + ", ".join(
            term[:-2] + matrix for term, matrix in zip(terms, form, strict=True)
        )

    may_turn = graph.type_name(x) == graph.type_name(y), not graph.is_constant(y), can_swap
    forms = list(
        itertools.product(
            *([m, m[::-1]] if may else [m] for m, may in zip(written, may_turn, strict=True))
        )
    )

    def update(choice: Choice) -> None:
        a, b, result = forms[choice.alternative]
        if result == "NM":
            op.inputs.reverse()
            a, b = b, a
        op.options.adjX, op.options.adjY = a[0] == "K", b[1] == "K"

    alternatives = [f"{clause(form)}; costs {cost(*form)}" for form in forms]
    return Rule(terms, (0, 1), clauses=" | ".join(alternatives), update=update)


_RULES: dict[str, Callable[[Subgraph, Operator], Rule | None]] = {
    "BATCH_MATMUL": _matmul,
    "DYNAMIC_UPDATE_SLICE": _update_slice,
    "FULLY_CONNECTED": _fully_connected,
    "PACK": _pack,
    "SCATTER_ND": _scatter,
    "SLICE": _slice,
    "SPLIT": _by_operand(0, operand=1),
    "SPLIT_V": _by_operand(2),
    "STRIDED_SLICE": _strided_slice,
    **dict.fromkeys(RESHAPES | {"TRANSPOSE"}, _view),
    **dict.fromkeys(_UNARY | _BROADCASTING | {"BROADCAST_TO"}, _elementwise),
    **dict.fromkeys(_REDUCING | _words("ARG_MAX ARG_MIN CUMSUM REVERSE_V2"), _by_operand(1)),
    **dict.fromkeys(_POOLING | _CONVOLVING, _channels_last),
    **dict.fromkeys(_words("CONCATENATION GATHER UNPACK"), _by_option),
    **dict.fromkeys(_words("L2_NORMALIZATION LOG_SOFTMAX SOFTMAX TOPK_V2"), _last_axis),
    **dict.fromkeys(_words("MIRROR_PAD PAD PADV2 TILE"), _per_axis),
}
