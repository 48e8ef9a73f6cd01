"""Seeded random graphs. Each move adds an operator that reads `x`, or returns None if it cannot."""

import math
import random

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from tflite_helpers import TO_FIRST, TO_LAST, Builder, is_unknown, quantise

INT32 = schema.TensorType.INT32
MOVES = []


def move(function):
    MOVES.append(function)
    return function


def known_axes(shape, least=1):
    return [d for d, n in enumerate(shape) if n >= least and not is_unknown(n)]


def replaced(shape, axis, *extents):
    return [*shape[:axis], *extents, *shape[axis + 1 :]]


def either_end(r, axis, shape):
    return r.choice([axis, axis - len(shape)])


def pick(b, r, anywhere, floats_only=""):
    return r.choice((anywhere + " " + (floats_only if b.zero_point is None else "")).split())


@move
def transpose(b, r, x, shape):
    return b.transpose(x, r.sample(range(len(shape)), len(shape)))


@move
def reshape(b, r, x, shape):
    d = r.randrange(len(shape))
    factors = [f for f in (1, 2, 3) if shape[d] % f == 0 and not is_unknown(shape[d])]
    if r.random() < 0.5 and len(shape) < 5 and factors:
        f = r.choice(factors)
        new = replaced(shape, d, *r.sample([f, shape[d] // f], 2))
    else:
        new = [*shape[:d], math.prod(shape[d : d + 2]), *shape[d + 2 :]]
    return b.reshape(x, new) if sum(map(is_unknown, shape)) < 2 else None


@move
def squeeze(b, r, x, shape):
    if 1 in shape and len(shape) > 1:
        d = shape.index(1)
        return b.op("SQUEEZE", [x], replaced(shape, d), squeezeDims=[d])
    return b.op("EXPAND_DIMS", [x, [1]], [shape[0], 1, *shape[1:]]) if len(shape) < 5 else None


@move
def shuffle(b, r, x, shape):
    axes = [d for d in known_axes(shape, 4) if shape[d] % 2 == 0]
    if not axes or len(shape) > 4 or sum(map(is_unknown, shape)) > 1:
        return None
    d = r.choice(axes)
    order = [*range(d), d + 1, d, *range(d + 2, len(shape) + 1)]
    return b.reshape(b.transpose(b.reshape(x, replaced(shape, d, 2, shape[d] // 2)), order), shape)


@move
def spatial(b, r, x, shape):
    if len(shape) != 4 or is_unknown(shape[1]):
        return None
    x, steps = b.transpose(x, TO_LAST), {"strideW": 1, "strideH": 1}
    shape, kind = b.shapes[x], r.choice(["CONV_2D", "DEPTHWISE_CONV_2D", "MAX_POOL_2D"])
    if kind == "CONV_2D":
        y = b.conv(x, r.choice([4, 6, 12]), r.choice([1, 3]))
    elif kind == "MAX_POOL_2D":
        y = b.op(kind, [x], shape, filterWidth=2, filterHeight=2, **steps)
    else:
        multiplier = r.choice([1, 1, 2])
        weights = b.weights([1, 3, 3, shape[3] * multiplier], axis=3)
        result = [*shape[:3], shape[3] * multiplier]
        y = b.op(kind, [x, *weights], result, depthMultiplier=multiplier, **steps)
    return b.transpose(y, TO_FIRST)


@move
def enlarge(b, r, x, shape):
    if len(shape) != 4 or any(map(is_unknown, shape)):
        return None
    x, (n, c, h, w) = b.transpose(x, TO_LAST), shape
    kind = r.choice(["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR", "TRANSPOSE_CONV"])
    if kind != "TRANSPOSE_CONV":
        return b.transpose(b.op(kind, [x, [2 * h, w]], [n, 2 * h, w, c]), TO_FIRST)
    (weights, bias), result = b.weights([6, 2, 2, c]), [n, 2 * h, w, 6]
    y = b.op(kind, [result, weights, x, bias], result, strideH=2, strideW=1)
    return b.transpose(y, TO_FIRST)


@move
def largest(b, r, x, shape):
    d = r.choice(known_axes(shape, 2) or [None])
    if d is None or len(shape) < 2 or b.zero_point is not None:
        return None
    if d == len(shape) - 1:
        result = replaced(shape, d, 2)
        values, indices = b.op("TOPK_V2", [x, b.integers(2)], result, result)
        b.graph.tensors[indices].type = INT32
        return values
    # Rounding could decide between equal sums, so the operand is the input, in some order.
    x = b.transpose(b.values[0], r.sample(range(4), 4))
    result = replaced(b.shapes[x], d % 4)
    indices = b.op("ARG_MAX", [x, b.integers(d % 4)], result, dtype="int32", outputType=INT32)
    return b.op("CAST", [indices], result)


@move
def unary(b, r, x, shape):
    kind = pick(b, r, "RELU ABS LEAKY_RELU HARD_SWISH", "GELU TANH LOGISTIC NEG SIN ELU RELU6")
    return b.op(kind, [x], shape)


@move
def binary(b, r, x, shape):
    kind = pick(
        b,
        r,
        "ADD SUB MUL" + " MAXIMUM" * (len(shape) < 5),
        "PRELU MINIMUM SQUARED_DIFFERENCE" * (len(shape) < 5),
    )
    twins = [t for t in b.values if b.shapes[t] == shape]
    small = [1 if is_unknown(n) or r.random() < 0.5 else n for n in shape]
    other = r.choice(twins) if r.random() < 0.5 else b.constant(small[r.randint(0, len(shape)) :])
    return b.op(kind, [x, other] if kind == "PRELU" else r.sample([x, other], 2), shape)


@move
def select(b, r, x, shape):
    if len(shape) > 4:
        return None
    mask = b.op("GREATER", [x, b.constant([])], shape, dtype="bool")
    return b.op("SELECT_V2", [mask, x, b.op("RELU", [x], shape)], shape)


@move
def reduce(b, r, x, shape):
    axes, keeps = r.sample(range(len(shape)), r.randint(1, len(shape))), r.random() < 0.6
    result = [1 if d in axes else n for d, n in enumerate(shape) if keeps or d not in axes]
    kind = pick(b, r, "MEAN REDUCE_MAX", "SUM REDUCE_MIN")
    y = b.op(kind, [x, [either_end(r, d, shape) for d in axes]], result, keepDims=keeps)
    return b.op("ADD", [x, y], shape) if keeps else y if result else None


@move
def join(b, r, x, shape):
    twin, d = r.choice([t for t in b.values if b.shapes[t] == shape]), r.randrange(len(shape))
    if r.random() < 0.5 and len(shape) < 5:
        return b.op("PACK", [x, twin], replaced(shape, d, 2, shape[d]), axis=d, valuesCount=2)
    result = replaced(shape, d, 2 * shape[d])
    return b.op("CONCATENATION", [x, twin], result, axis=either_end(r, d, shape))


@move
def cut(b, r, x, shape):
    d = r.choice(known_axes(shape, 2) or [None])
    if d is None or is_unknown(shape[d] - 1):
        return None
    n, rank, zeros = shape[d], len(shape), [0] * len(shape)
    rest, choice = replaced(shape, d, n - 1), r.randrange(6)
    if choice == 0:
        sizes = [-1 if is_unknown(e) or r.random() < 0.3 else e for e in rest]
        return b.op("SLICE", [x, replaced(zeros, d, 1), sizes], rest)
    if choice == 1 and not is_unknown(n // 2):
        drops, others = rank > 1 and r.random() < 0.5, 2**rank - 1 - 2**d
        lists = replaced(zeros, d, 1), replaced(zeros, d, n), replaced([1] * rank, d, 2 - drops)
        masks = {"beginMask": others, "endMask": others, "shrinkAxisMask": drops << d}
        return b.op("STRIDED_SLICE", [x, *lists], replaced(shape, d, *[n // 2][drops:]), **masks)
    if choice == 2 and n % 2 == 0:
        half = replaced(shape, d, n // 2)
        return b.op("SPLIT", [b.integers(d), x], half, half, numSplits=2)[1]
    if choice == 3:
        inputs = [x, [1, n - 1], b.integers(d)]
        return b.op("SPLIT_V", inputs, replaced(shape, d, 1), rest, numSplits=2)[1]
    if choice == 4 and rank > 1 and n < 8:
        return b.op("UNPACK", [x], *[replaced(shape, d)] * n, axis=d, num=n)[1]
    return b.op("GATHER", [x, [n - 1, 0, 1]], replaced(shape, d, 3), axis=either_end(r, d, shape))


@move
def grow(b, r, x, shape):
    d = r.choice(known_axes(shape) or [None])
    if d is None or is_unknown(shape[d] + 1):
        return None
    kind = r.choice(["PAD", "PADV2", "MIRROR_PAD", "TILE", "BROADCAST_TO"])
    if kind == "TILE":
        return b.op(kind, [x, replaced([1] * len(shape), d, 2)], replaced(shape, d, 2 * shape[d]))
    if kind == "BROADCAST_TO":
        result = [3 if n == 1 else n for n in shape]
        return None if any(map(is_unknown, shape)) else b.op(kind, [x, result], result)
    pads = replaced([[0, 0]] * len(shape), d, [1, 0])
    inputs = [x, pads, b.constant([])] if kind == "PADV2" else [x, pads]
    return b.op(kind, inputs, replaced(shape, d, shape[d] + 1), mode=1)


@move
def along(b, r, x, shape):
    d, kind = r.randrange(len(shape)), pick(b, r, "SOFTMAX REVERSE_V2", "CUMSUM LOG_SOFTMAX")
    if "SOFTMAX" not in kind:
        return b.op(kind, [x, [d] if kind == "REVERSE_V2" else b.integers(d)], shape)
    y = b.op(kind, [x], shape, beta=1.0)
    if b.zero_point is None:
        return y
    quantise(b.graph.tensors[y], [1 / 256], -128)
    return b.op("QUANTIZE", [y], shape)


@move
def write_some(b, r, x, shape):
    d = r.choice(known_axes(shape, 2) or [None])
    if d is None or any(map(is_unknown, shape)) or b.zero_point is not None:
        return None
    part, starts = replaced(shape, d, 1), replaced([0] * len(shape), d, 1)
    update = b.op("REDUCE_MAX", [x, [d]], part, keepDims=True)
    if r.random() < 0.5:
        return b.op("DYNAMIC_UPDATE_SLICE", [x, update, starts], shape)
    indices = np.stack(np.indices(part), -1) + starts
    return b.op("ADD", [x, b.op("SCATTER_ND", [indices.tolist(), update, shape], shape)], shape)


@move
def dense(b, r, x, shape):
    inner = math.prod(shape[r.randrange(len(shape)) :]) if r.random() < 0.5 else None
    if is_unknown(inner or shape[-1]) or sum(map(is_unknown, shape)) > 1:
        return None
    return b.dense(x, r.choice([4, 6, 12]), inner)


@move
def matmul(b, r, x, shape):
    if len(shape) < 2 or any(map(is_unknown, shape[-2:])):
        return None
    adjoint, other_adjoint = r.random() < 0.3, r.random() < 0.5
    *batch, m, k = (*shape[:-2], shape[-1], shape[-2]) if adjoint else shape
    if r.random() < 0.5:
        n, other = 6, b.constant([6, k] if other_adjoint else [k, 6], k**-0.5)
    else:
        n, other = m, b.op("RELU", [x], shape)
        if adjoint == other_adjoint:
            other = b.transpose(other, [*range(len(batch)), len(batch) + 1, len(batch)])
    return b.op("BATCH_MATMUL", [x, other], [*batch, m, n], adjX=adjoint, adjY=other_adjoint)


def random_model(seed, form):
    """`form` is "float", "fp16", "int8" or "dynamic"."""
    r = random.Random(f"{form} {seed}")
    b = Builder(seed, r.choice([0, -3]) if form == "int8" else None, form == "fp16")
    shape = [r.choice([1, 2]), *r.sample([3, 4, 5, 6, 7, 12], 3)]
    if form == "dynamic":
        shape = r.choice([[11, *shape[1:]], [11, *shape[1:]], [1, shape[1], 11, 13]])
    b.values = [b.input(shape)]
    for _ in range(r.randint(6, 24)):
        x = r.choice(b.values[-2:])
        y = r.choice([*MOVES, *[transpose] * 4, *[spatial] * 3])(b, r, x, b.shapes[x])
        if y is not None and math.prod(b.shapes[y]) < 50_000:
            b.values.append(y)
    read = {t for op in b.graph.operators for t in op.inputs}
    loose = [op.outputs[-1] for op in b.graph.operators if read.isdisjoint(op.outputs)]
    return b.finish(*dict.fromkeys([*loose, r.choice(b.values[1:] or loose)]))
