"""What exporters write, and what must stay as it was."""

import numpy as np
import onnx
import onnx_ir as ir
import pytest
from axismap.onnx import assign_layouts
from onnx_helpers import assert_same_outputs, assign, kinds, parse, random_feed, run

I64 = np.array


def test_a_residual_block_needs_only_the_transposes_at_its_ends():
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,3,5,7] y) {
            a = Conv(x, w)  b = Relu(a)  c = Conv(b, w)  d = Add(c, x)  y = Sigmoid(d) }""",
        w=(3, 3, 1, 1),
    )
    model.graph.node[1].metadata_props.add(key="layer", value="first")
    model.graph.node[0].doc_string = "the stem"
    result, report = assign(model)
    assert kinds(result) == ["Transpose", "Conv", "Relu", "Conv", "Transpose", "Add", "Sigmoid"]
    assert [(t.producer, t.consumer, t.bytes) for t in report.transposes] == [
        ("x", "to_a", 840),
        ("to_c", "to_d", 840),
    ]
    assert (report.bytes, report.calls, report.proved) == (1680, 2, True)
    relu = result.graph.node[2]
    assert (relu.name, relu.output, relu.metadata_props[0].value) == ("to_b", ["b"], "first")
    assert result.graph.node[1].doc_string == "the stem"
    assert result.graph.initializer == model.graph.initializer
    assert not result.graph.value_info
    (function,) = result.functions
    assert (function.domain, function.name) == ("axismap.nhwc", "Conv_2d")
    assert [node.op_type for node in function.node] == ["Transpose", "Conv", "Transpose"]


def test_a_model_that_gains_nothing_comes_back_as_it_was():
    model = parse(
        """g (float[2,3,5] x) => (float[2,5,3] y) {
            k = Constant<value=float[1] {2}>()  a = Mul(x, k)
            b = Transpose<perm=[0,2,1]>(a)  y = Softmax(b) }"""
    )
    assert assign(model)[0] == model


def test_squeeze_and_excitation_gets_no_reshape():
    model = parse(
        """g (float[n,3,h,w] x) => (float[n,5] y) {
            a = Conv(x, w)  p = GlobalAveragePool(a)  q = Conv(p, w)  r = Sigmoid(q)  s = Mul(a, r)
            t = GlobalMaxPool(s)  u = Flatten(t)  y = Gemm(u, v) }""",
        w=(3, 3, 1, 1),
        v=(3, 5),
    )
    result, _ = assign(model, random_feed(model, n=2, h=5, w=7))
    assert kinds(result) == ["Transpose", *kinds(model)]


@pytest.mark.parametrize(
    "dense", ["f = Flatten(a)  y = Gemm<transB=1>(f, t)", "f = Reshape(a, s)  y = MatMul(f, v)"]
)
def test_a_flatten_folds_into_the_weights(dense):
    model = parse(
        f"g (float[n,3,5,7] x) => (float[n,11] y) {{ a = Conv(x, w)  {dense} }}",
        w=(2, 3, 1, 1),
        t=(11, 70),
        v=(70, 11),
        s=I64([-1, 70]),
    )
    result, _ = assign(model, random_feed(model, n=3))
    assert kinds(result) == ["Transpose", *kinds(model)]
    assert {c.name for c in result.graph.initializer} == {"w", "t", "v", "s"}


def test_a_constant_shared_by_two_layouts_is_kept_for_one_and_moved_for_the_other():
    model = parse(
        """g (float[2,3,5,7] x, float[2,3,5,7] z) => (float[2,3,1,1] y, float[2,3,5,7] u) {
            a = Conv(x, w)  b = Mul(a, k)  y = GlobalAveragePool(b)  u = Mul(z, k) }""",
        w=(3, 3, 1, 1),
        k=(3, 5, 7),
    )
    result, report = assign(model)
    assert len(report.transposes) == 1
    assert sorted(tuple(c.dims) for c in result.graph.initializer if "k" in c.name) == [
        (3, 5, 7),
        (5, 7, 3),
    ]


@pytest.mark.parametrize("opset", [13, 21])
def test_quantisation_stays_around_each_operator(opset):
    rng = np.random.default_rng(0)
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,11] y) {
            w = DequantizeLinear<axis=0>(qw, ws)  a = Conv(x, w)
            q = QuantizeLinear<axis=1>(a, s, z)  d = DequantizeLinear<axis=1>(q, s, z)
            b = MaxPool<kernel_shape=[2,2]>(d)  f = Flatten(b)
            v = DequantizeLinear<axis=0>(qv, vs)  y = Gemm<transB=1>(f, v) }""",
        opset,
        qw=rng.integers(-9, 9, (2, 3, 1, 1), np.int8),
        ws=np.float32([0.5, 0.25]),
        s=np.float32([0.125, 0.25]),
        z=np.int8([1, -2]),
        qv=rng.integers(-9, 9, (11, 48), np.int8),
        vs=(11,),
    )
    result, report = assign(model, filter="OHWI")
    assert sorted(kinds(result)) == sorted(["Transpose", *kinds(model)])
    assert [t.producer for t in report.transposes] == ["x"]
    assert {c.name: list(c.dims) for c in result.graph.initializer}["qw"] == [2, 1, 1, 3]


@pytest.mark.parametrize("opset", [13, 18, 21])
@pytest.mark.parametrize("tail", ["m = Mul(c, k)  e = Add(l, m)", "e = Relu(c)"])
def test_a_group_norm_runs_as_one_operator(opset, tail):
    is_affine = "Mul" in tail
    model = parse(
        f"""g (float[n,3,h,w] x) => (float[n,6,1,1] y) {{
            a = Conv(x, w)  s = Shape(a)  r = Reshape(a, groups)
            b = InstanceNormalization<epsilon=0.25>(r, one, zero)  c = Reshape(b, s)  {tail}
            y = GlobalMaxPool(e) }}""",
        opset,
        w=(6, 3, 1, 1),
        groups=I64([0, 2, -1]),
        one=np.ones(2, np.float32) if is_affine else (2,),
        zero=np.zeros(2, np.float32) if is_affine else (2,),
        k=(6, 1, 1),
        l=(1, 6, 1, 1),
    )
    feeds = random_feed(model, n=2, h=5, w=7), random_feed(model, n=3, h=2, w=3)
    result, report = assign(model, *feeds)
    assert kinds(result)[:3] == ["Transpose", "Conv", "GroupNormalization"]
    assert not {"Mul", "Add", "Shape"} & set(kinds(result))
    assert len(report.transposes) == 1
    body = {node.op_type for function in result.functions for node in function.node}
    assert "InstanceNormalization" in body
    plain, report = assign(result, *feeds, target="nchw")
    assert not plain.functions
    assert not report.transposes


def test_a_model_from_tensorflow_loses_every_transpose():
    model = parse(
        """g (float[2,5,7,3] x) => (float[2,5,7,3] y) {
            a = Transpose<perm=[0,3,1,2]>(x)  b = Conv(a, w)  c = Transpose<perm=[0,2,3,1]>(b)
            d = Add(c, k)  e = Transpose<perm=[0,3,1,2]>(d)  f = Conv(e, w)
            y = Transpose<perm=[0,2,3,1]>(f) }""",
        w=(3, 3, 1, 1),
        k=(3,),
    )
    assert kinds(assign(model)[0]) == ["Conv", "Add", "Conv"]
    assert kinds(assign(model, target="nchw")[0]) == [
        "Transpose",
        "Conv",
        "Add",
        "Conv",
        "Transpose",
    ]
    # The layout that an end has is read from the graph.
    assert kinds(assign_layouts(model, inputs={"x": "NHWC"})[0]) == ["Conv", "Add", "Conv"]
    result, _ = assign_layouts(model, "nchw", inputs={"x": "NCHW"}, outputs={"y": "nchw"})
    assert kinds(result) == ["Conv", "Add", "Conv"]


def test_squeeze_and_excitation_from_tensorflow_keeps_no_view():
    model = parse(
        """g (float[n,5,7,3] x) => (float[n,3,5,7] y) {
            a = Transpose<perm=[0,3,1,2]>(x)  p = GlobalAveragePool(a)
            b = Transpose<perm=[0,2,3,1]>(p)  c = Relu(b)  d = Transpose<perm=[0,3,1,2]>(c)
            e = Conv(d, w)  f = Transpose<perm=[0,2,3,1]>(e)  g = Add(f, k)  h = Sigmoid(g)
            i = Mul(x, h)  j = Transpose<perm=[0,3,1,2]>(i)  y = Conv(j, w) }""",
        w=(3, 3, 1, 1),
        k=(3,),
    )
    result, _ = assign(model, random_feed(model, n=2), target="nchw")
    assert kinds(result) == ["Transpose", *(each for each in kinds(model) if each != "Transpose")]


@pytest.mark.parametrize("layout", ["NHWC", "NCHW->NHWC"])
def test_the_ends_can_change_their_layouts_and_keep_their_names(layout):
    model = parse("g (float[n,3,h,7] x) => (float[n,2,h,7] y) { y = Conv(x, w) }", w=(2, 3, 1, 1))
    ends = {"inputs": {"x": layout}, "outputs": {"y": layout}}
    result, _ = assign_layouts(model, **ends)
    onnx.checker.check_model(result, full_check=True)
    assert kinds(result) == ["Conv"]
    assert [
        onnx.helper.printable_value_info(v) for v in (*result.graph.input, *result.graph.output)
    ] == [
        "%x[FLOAT, nxhx7x3]",
        "%y[FLOAT, nxhx7x2]",
    ]
    x = random_feed(model, n=2, h=5)["x"]
    (y,) = run(result, {"x": x.transpose(0, 2, 3, 1)})
    np.testing.assert_array_equal(y.transpose(0, 3, 1, 2), run(model, {"x": x})[0])
    assert assign_layouts(result, **ends)[0] == result


def test_outputs_that_share_their_elements_keep_their_own_names():
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,3,5,7] a, float[2,5,7,3] b, float[2,5,7,3] c) {
            a = Conv(x, w)  b = Transpose<perm=[0,2,3,1]>(a)  c = Transpose<perm=[0,2,3,1]>(a) }""",
        w=(3, 3, 1, 1),
    )
    assert assign(model)[1].bytes == 1680


def test_unknown_operators_and_subgraphs_keep_their_operands():
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,3,5,7] y) {
            a = Conv(x, w)  b = com.microsoft.Trilu(a)  c = Conv(b, w)  d = Relu(c)
            e = If(yes) <then_branch = t () => (float[2,3,5,7] p) { p = CumSum(d, one) },
                         else_branch = f () => (float[2,3,5,7] q) { q = Neg(d) }>
            y = Conv(e, w) }""",
        w=(3, 3, 1, 1),
        yes=np.array(True),
        one=I64(1),
    )
    result, report = assign(model)
    assert (report.calls, len(report.transposes)) == (3, 6)
    assert "com.microsoft" in {node.domain for node in result.graph.node}


def test_an_unused_subgraph_goes_with_what_only_it_read():
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,3,5,7] y) {
            a = Conv(x, w)
            b = If(yes) <then_branch = t () => (float[2,3,5,7] p) { p = Abs(a) },
                         else_branch = f () => (float[2,3,5,7] q) { q = Neg(a) }>
            y = Conv(a, w)  unused = Transpose(b) }""",
        w=(3, 3, 1, 1),
        yes=np.array(True),
    )
    assert kinds(assign(model)[0]) == ["Transpose", "Conv", "Conv", "Transpose"]


@pytest.mark.parametrize("opset", [17, 19])
def test_layouts_pass_through_local_functions(opset):
    model = parse(
        """g (float[2,3,5,7] x) => (float[2,3,1,1] y) {
            a = local.Block<pad=[1,1,1,1]>(x, w)  b = local.Swish(a)  y = GlobalMaxPool(b) }
        <domain: "local", opset_import: ["": 17]>
        Block <pad> (x, w) => (y) { c = Conv<pads: ints = @pad>(x, w)  y = Relu(c) }
        <domain: "local", opset_import: ["": 17]>
        Swish (x) => (y) { s = Sigmoid(x)  y = Mul(x, s) }""",
        opset,
        w=(3, 3, 3, 3),
    )
    result, report = assign(model)
    assert kinds(result)[:5] == ["Transpose", "Conv", "Relu", "Swish", "GlobalMaxPool"]
    assert len(report.transposes) == 1


def test_the_standard_domain_under_its_other_name():
    model = parse("g (float[2,3,5,7] x) => (float[2,2,5,7] y) { y = Conv(x, w) }", w=(2, 3, 1, 1))
    model.opset_import[0].domain = "ai.onnx"
    assert kinds(assign(model)[0]) == ["Transpose", "Conv", "Transpose"]


def test_a_stale_annotation_is_not_believed():
    model = parse(
        """g (float[n,6,5,7] x) => (float[?,6,1,1] y) <float[1,6,5,7] a> {
            a = Conv(x, w)  b = Reshape(a, s)  c = Transpose<perm=[0,2,1,3,4]>(b)  d = Reshape(c, t)
            e = Conv(d, w)  y = GlobalMaxPool(e) }""",
        w=(6, 6, 1, 1),
        s=I64([-1, 2, 3, 5, 7]),
        t=I64([-1, 6, 5, 7]),
    )
    assert_same_outputs(assign_layouts(model)[0], model, random_feed(model, n=3))


def test_a_pool_whose_last_window_is_dropped():
    model = parse(
        """g (float[2,3,5,5] x) => (float[2,?,3] y) {
            a = MaxPool<kernel_shape=[2,2], strides=[2,2], pads=[1,1,1,1], ceil_mode=1>(x)
            b = Reshape(a, s)  y = Transpose<perm=[0,2,1]>(b) }""",
        s=I64([2, 3, -1]),
    )
    assert len(assign(model)[1].transposes) == 1


def test_a_target_chooses_among_its_layouts_by_their_costs():
    model = parse(
        """g (float[n,3,h,7] x) => (float[n,4,h,7] y) {
            a = Conv(x, w)  b = Relu(a)  c = Conv(b, v)  y = Softmax<axis=1>(c) }""",
        w=(8, 3, 1, 1),
        v=(4, 8, 1, 1),
    )
    feeds = random_feed(model, n=2, h=5), random_feed(model, n=1, h=3)

    def domains(target):
        result, _ = assign(model, *feeds, target=target)
        return [node.domain for node in result.graph.node if node.name in ("to_a", "to_c", "to_y")]

    assert domains({"Conv": ["NHWC", {"layout": "NCHW", "cost": 10}]}) == ["", "", ""]
    dear = {"layout": "NCHW", "cost_per_byte": 9}
    assert domains({"conv": ["nhwc", dear], "Softmax": ["NHWC"]}) == ["axismap.nhwc"] * 3
    blocked = {"layout": "NCHW4c", "filter": "OIHW4i2o"}
    assert domains({"Conv": [blocked, dear]}) == ["", "axismap.nchw4c", ""]
    with pytest.raises(ValueError, match=r'node "to_a" \(Conv\): no listed layout fits'):
        assign_layouts(model, {"Conv": [blocked]})


def test_another_target_starts_from_the_plain_operators():
    model = parse(
        "g (float[2,3,5,7] x) => (float[2,2,6,8] y) { a = ConvTranspose(x, w)  y = Relu(a) }",
        w=(3, 2, 2, 2),
    )
    first, _ = assign(model)
    second, _ = assign(first, filter="HWIO")
    assert [list(c.dims) for c in second.graph.initializer] == [[2, 2, 3, 2]]
    plain, _ = assign(second, target="nchw")
    assert [(n.op_type, n.name) for n in plain.graph.node] == [
        ("ConvTranspose", "to_a"),
        ("Relu", "to_y"),
    ]
    assert plain.graph.initializer == model.graph.initializer
    assert not any(each.domain.startswith("axismap") for each in plain.opset_import)


def test_a_model_of_onnx_ir_comes_back_as_one():
    proto = parse("g (float[2,3,5,7] x) => (float[2,2,5,7] y) { y = Conv(x, w) }", w=(2, 3, 1, 1))
    model = ir.from_proto(proto)
    result, _ = assign_layouts(model, filter="OHWI")
    assert [node.op_type for node in model.graph] == ["Conv"]
    assert_same_outputs(ir.to_proto(result), proto, random_feed(proto))


def test_a_group_norm_whose_mean_is_large_beside_its_spread():
    model = parse(
        """g (float[2,6,5,7] x) => (float[2,6,5,7] y) {
            r = Reshape(x, groups)  b = InstanceNormalization(r, one, zero)  y = Reshape(b, s) }""",
        21,
        groups=I64([0, 2, -1]),
        s=I64([2, 6, 5, 7]),
        one=np.ones(2, np.float32),
        zero=np.zeros(2, np.float32),
    )
    result, _ = assign(model, {"x": random_feed(model)["x"] / 10 + 3000})
    assert "GroupNormalization" in kinds(result)


@pytest.mark.parametrize(
    ("body", "target"),
    [
        ('b, "" = MaxPool<kernel_shape=[1,1]>(a)', "nhwc"),
        ('b, "" = Dropout(a, "", "")', "nhwc"),
        ('b = Resize(a, "", "", sizes)', "nhwc"),
        ('b = Clip(a, "", limit)', {"Clip": "NHWC"}),
        ('c, "", d = LayerNormalization(a, g)  b = Mul(c, d)', "nhwc"),
        ('c, "", d = LayerNormalization(a, g)  b = Mul(c, d)', {"LayerNormalization": "NHWC"}),
        ('b = Pad(a, none, "", none)', "nhwc"),
        ("b = Slice(a, none, none, none)", "nhwc"),
        ("b = ReduceMax<noop_with_empty_axes=1>(a, none)", "nhwc"),
        ("c = Add(a, g)  b = Add(g, c)", {"Add": "NHWC"}),
        ("c = Sub(a, g)  b = Sub(g, c)", {"Sub": "NCHW3c"}),
    ],
)
def test_operands_that_are_omitted_empty_or_swapped(body, target):
    model = parse(
        f"g (float[2,3,5,7] x) => (float[2,3,5,7] y) {{ a = Conv(x, w)  {body}  y = Conv(b, w) }}",
        18,
        w=(3, 3, 1, 1),
        g=(7,),
        sizes=I64([2, 3, 5, 7]),
        limit=np.float32(0.5),
        none=np.zeros(0, np.int64),
    )
    assign(model, target=target)
