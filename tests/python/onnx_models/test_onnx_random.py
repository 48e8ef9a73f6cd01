"""Seeded random models, run before and after.

They have shape arithmetic as exporters leave it, constants at every operand, omitted inputs and
outputs, old opsets, and extents that are symbolic or that only a run can tell.
"""

import math
import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_helpers import assign, random_feed, transposed_bytes

SIZES = {"n": 2, "h": 4, "w": 6}, {"n": 3, "h": 10, "w": 2}
OPSETS = 13, 17, 21, 9, 11, 18, 10
LISTED = "Add", "Sub", "Mul", "Clip", "Concat", "Conv", "MaxPool", "Pad", "Softmax", "Split", "Tanh"
TARGETS = {"nhwc": "nhwc", "nchw": "nchw", "listed": dict.fromkeys(LISTED, "NHWC")}

# The inputs that were attributes once: until which opset, and their names.
ATTRIBUTES = {
    "Pad": (11, ["pads"]),
    "ReduceSum": (13, ["axes"]),
    "Slice": (10, ["starts", "ends", "axes"]),
    "Split": (13, ["split"]),
    "Unsqueeze": (13, ["axes"]),
}


class Maker:
    """Follows each value's shape at both sizes. An extent that is the same at both is fixed."""

    def __init__(self, seed, opset, dynamic):
        self.dynamic = dynamic
        self.rng = random.Random(seed)
        self.opset = opset
        self.nodes, self.constants = [], []
        self.shapes = {"x": [(2, 3), (6, 6), (4, 10), (6, 2)]}

    def constant(self, array):
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape):
        numbers = np.random.default_rng(len(self.constants)).standard_normal(shape, np.float32)
        return self.constant(numbers / 2)

    def add(self, op_type, inputs, shape=None, more_outputs=(), **attributes):
        """An input may be a list of integers."""
        until, names = ATTRIBUTES.get(op_type, (0, []))
        if self.opset < until:
            attributes |= zip(names, inputs[1:], strict=True)
            inputs = inputs[:1]
        inputs = [self.constant(each) if isinstance(each, list) else each for each in inputs]
        name = f"v{len(self.nodes)}"
        outputs = [name, *more_outputs]
        self.nodes.append(helper.make_node(op_type, inputs, outputs, f"to_{name}", **attributes))
        if shape is not None:
            self.shapes[name] = shape
        return name

    def extent(self, x, d):
        return self.add("Gather", [self.add("Shape", [x]), self.constant([d])])

    def reshape(self, x, parts, shape):
        return self.add("Reshape", [x, self.add("Concat", parts, axis=0)], shape)

    def step(self, x):
        rng, shape = self.rng, self.shapes[x]
        rank = len(shape)
        d = rng.randrange(rank)
        axis = d - rng.choice([0, rank]) * (self.opset >= 11)
        fixed = [a if a == b else None for a, b in shape]
        twin = rng.choice([v for v, s in self.shapes.items() if s == shape])
        is_image = 3 <= rank <= 5

        def with_extent(*extents):
            return [*shape[:d], *extents, *shape[d + 1 :]]

        def parts(first, end):
            return [self.extent(twin, i) for i in range(first, end)]

        match rng.choice([*range(27), 0, 0, 0, 1, 1, 1, 17]):
            case 0 if is_image and fixed[1]:
                count = rng.choice([1, 4, 6])
                w = self.weights(count, fixed[1], *[3] * (rank - 2))
                new = [shape[0], (count, count), *shape[2:]]
                return self.add("Conv", [x, w], new, pads=[1] * (2 * rank - 4))
            case 1:
                order = rng.sample(range(rank), rank)
                return self.add("Transpose", [x], [shape[i] for i in order], perm=order)
            case 2 if rank > 2 and d + 1 < rank:
                merged = tuple(a * b for a, b in zip(shape[d], shape[d + 1], strict=True))
                product = self.add("Mul", parts(d, d + 2))
                middle = rng.choice([product, self.constant([-1])])
                new = [*shape[:d], merged, *shape[d + 2 :]]
                return self.reshape(x, [*parts(0, d), middle, *parts(d + 2, rank)], new)
            case 3 if rank < 6 and all(extent % 2 == 0 for extent in shape[d]):
                half = self.add("Div", [self.extent(x, d), self.constant([2])])
                pair = [(half, tuple(e // 2 for e in shape[d])), (self.constant([2]), (2, 2))]
                rng.shuffle(pair)
                asked = [*parts(0, d), pair[0][0], pair[1][0], *parts(d + 1, rank)]
                return self.reshape(x, asked, with_extent(pair[0][1], pair[1][1]))
            case 4:
                return self.add(rng.choice(["Add", "Sub", "Max"]), [x, twin], shape)
            case 5:
                bias = self.weights(*(rng.choice([1, e or 1]) for e in fixed[d:]))
                return self.add("Tanh", [self.add("Mul", rng.sample([x, bias], 2))], shape)
            case 6:
                total = self.add("ReduceSum", [x, [axis]], with_extent((1, 1)))
                return self.add("Sub", [x, total], shape)
            case 7 if rank > 2:
                return self.add("ReduceSum", [x, [axis]], with_extent(), keepdims=0)
            case 8 if math.prod(a for a, _ in shape) < 600:
                longer = with_extent(tuple(2 * e for e in shape[d]))
                return self.add("Concat", [x, twin], longer, axis=axis)
            case 9 if min(shape[d]) > 1:
                bounds = [1], [2**40], [axis]
                return self.add("Slice", [x, *bounds], with_extent(tuple(e - 1 for e in shape[d])))
            case 10:
                pads = [(i == d) + 0 for i in range(rank)] * 2
                return self.add("Pad", [x, pads], with_extent(tuple(e + 2 for e in shape[d])))
            case 11:
                return self.add("Softmax", [x], shape, axis=axis)
            case 12 if fixed[-1]:
                return self.add("MatMul", [x, self.weights(fixed[-1], 4)], [*shape[:-1], (4, 4)])
            case 13 if rank < 6:
                return self.add("Unsqueeze", [x, [d]], with_extent((1, 1), shape[d]))
            case 14 if fixed[-1] and self.opset >= 17:
                inputs = [x, self.weights(fixed[-1]), *[""] * rng.randrange(2)]
                omitted = [""] * rng.randrange(3)
                return self.add("LayerNormalization", inputs, shape, omitted, axis=rank - 1)
            case 15 if 2 < rank < 6:
                indices = np.zeros(rng.choice([(), (2,), (2, 3)]), np.int64)
                indices.flat[0] = -(self.opset >= 11)
                new = with_extent(*((n, n) for n in indices.shape))
                return self.add("Gather", [x, self.constant(indices)], new, axis=axis)
            case 16 if is_image:
                return self.add("GlobalMaxPool", [x], [*shape[:2], *[(1, 1)] * (rank - 2)])
            case 17:
                # Later steps take this for any operand, and their results are constants too.
                extents = [e or 1 for e in fixed] if rng.random() < 0.5 else [2, 3, 2, 2]
                name = self.weights(*extents)
                self.shapes[name] = [(e, e) for e in extents]
                return self.step(name)
            case 18 if is_image:
                window = {"kernel_shape": [2] * (rank - 2), "pads": [1] * (2 * rank - 4)}
                new = [*shape[:2], *((a + 1, b + 1) for a, b in shape[2:])]
                return self.add("MaxPool", [x], new, [""] * rng.randrange(2), **window)
            case 19 if self.opset >= 11:
                bounds = rng.choice([["", 0.5], [-0.5, ""], ["", ""]])
                bounds = [each and self.constant(np.float32(each)) for each in bounds]
                return self.add("Clip", [x, *bounds], shape)
            case 20:
                omitted = ["", ""] * (self.opset >= 12)
                return self.add("Dropout", [x, *omitted], shape, [""])
            case 21 if rank == 4 and self.opset >= 13 and math.prod(a for a, _ in shape) < 600:
                sizes = self.add("Mul", [self.add("Shape", [x]), [1, 1, 2, 1]])
                new = [*shape[:2], tuple(2 * e for e in shape[2]), shape[3]]
                return self.add("Resize", [x, "", "", sizes], new)
            case 22 if (fixed[d] or 0) > 1:
                first, rest = with_extent((fixed[d] - 1,) * 2), [f"rest{len(self.nodes)}"]
                return self.add("Split", [x, [fixed[d] - 1, 1]], first, rest, axis=axis)
            case 23 if self.dynamic and self.opset >= 10 and min(shape[d]) > 1 and not fixed[d]:
                # It ends at -1, but only a run can tell.
                top = self.add("Cast", [self.add("ReduceMax", [self.add("Abs", [x])])], to=7)
                top = self.add("Reshape", [top, [1]])
                end = self.add("Sub", [self.add("Sub", [top, top]), [1]])
                new = with_extent(tuple(e - 1 for e in shape[d]))
                return self.add("Slice", [x, [0], end, [axis]], new)
            case 24:
                return self.add("LpNormalization", [x], shape, axis=axis, p=rng.choice([1, 2]))
            case 25 if self.opset >= 18:
                count = rng.randrange(2)
                pads, axes = (np.array(each * count, np.int64) for each in ([1, 0], [axis]))
                new = with_extent(tuple(e + count for e in shape[d]))
                return self.add("Pad", [x, self.constant(pads), "", self.constant(axes)], new)
            case 26 if others := [v for v, s in self.shapes.items() if broadcasts(s, shape)]:
                return self.add("Add", rng.sample([x, rng.choice(others)], 2), shape)
        return None


def broadcasts(small, shape):
    pairs = zip(small[::-1], shape[::-1], strict=False)
    return len(small) <= len(shape) and all(a in (b, (1, 1)) for a, b in pairs)


def random_model(seed, dynamic):
    maker = Maker(seed, opset=OPSETS[seed % len(OPSETS)], dynamic=dynamic)
    live = ["x"]
    while len(live) < 18:
        live += filter(None, [maker.step(maker.rng.choice(live[-3:]))])
    read = {name for node in maker.nodes if node.op_type != "Shape" for name in node.input}
    outputs = [name for name in live[1:] if name not in read or maker.rng.random() < 0.05]
    graph = helper.make_graph(
        maker.nodes,
        "random",
        [
            helper.make_tensor_value_info(
                "x", TensorProto.FLOAT, ["n", 6, "h", "w"] if dynamic else [2, 6, 4, 6]
            )
        ],
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [None] * len(maker.shapes[name]))
            for name in outputs
        ],
        maker.constants,
    )
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", maker.opset)], ir_version=10
    )


@pytest.mark.parametrize("seed", range(28))
@pytest.mark.parametrize("target", TARGETS)
def test_a_random_model_computes_the_same(seed, target):
    dynamic = seed % 2 == 0
    model = random_model(seed, dynamic)
    if seed % 5 == 0:
        annotated = onnx.shape_inference.infer_shapes(model)
        model.graph.value_info.extend(annotated.graph.value_info)
    feeds = [random_feed(model, **sizes) for sizes in SIZES[: 1 + dynamic]]
    sizes = SIZES[0] if dynamic else {}
    result, report = assign(model, *feeds, target=TARGETS[target], sizes=sizes)
    if not dynamic:
        assert transposed_bytes(result, feeds[0]) == report.bytes
    if target == "nchw":
        assert not result.functions
        assert report.bytes <= report.bytes_before
    else:
        pinned = {"Conv", "MaxPool"} | ({"GlobalMaxPool"} if target == "nhwc" else set())
        assert not pinned & {node.op_type for node in result.graph.node}
