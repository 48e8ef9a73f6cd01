"""Input with two readings gets the right result, or a refusal that names what to write."""

import pickle

import axismap
import numpy as np
import pyarrow as pa
import pytest
from axismap import Layout, Plan, convert

pytestmark = pytest.mark.filterwarnings("error")

NCHW = np.arange(2 * 3 * 5 * 7, dtype="u1").reshape(2, 3, 5, 7)


def channels_last(x, first=1):
    """The same shape and values, as PyTorch's channels_last holds them."""
    return np.moveaxis(np.moveaxis(x, first, -1).copy(), -1, first)


def test_normalised_integers_become_f32():
    x = np.uint8([124, 0, 255])
    plan = pickle.loads(pickle.dumps(Plan("C", "C", (3,), "u8", mean=124, std=58)))
    for y in [convert(x, "C", "C", mean=124, std=58), plan(x)]:
        assert y.dtype == np.float32
        np.testing.assert_allclose(y, [0, -124 / 58, 131 / 58], rtol=1e-6)
    assert convert(x, "C", "C", mean=124, std=58, cast="u8").tolist() == [0, 0, 2]
    assert convert(x, "C", "C", mean=124, std=58, scale=1, zero_point=9).tolist() == [9, 7, 11]
    assert convert(x[:1], "C", "C4c", std=2, pad=-0.5).tolist() == [[62, -0.5, -0.5, -0.5]]
    with pytest.raises(ValueError, match="give the cast"):
        convert(x, "C", "C", mean=124, scale=0.5)


@pytest.mark.parametrize("dtype", ["f8", "i4", "u4", "i8", "u8"])
@pytest.mark.parametrize("cast", [None, "f32", "f64"])
@pytest.mark.parametrize("target", ["HWC", "CHW", "C(H%2)W", "HW3cC^0,0,0", "HWC^1,0,1"])
def test_wide_types_are_normalised_in_f64(dtype, cast, target):
    x = (1e9 + np.arange(4 * 67 * 3).reshape(4, 67, 3) * 1.5).astype(dtype)
    mean, std = [1e9 + 0.1, 1e9 - 7, 1e9 + 1 / 3], [0.1, 3, 1 / 7]
    y = convert(
        convert(x, "HWC", target, mean=mean, std=std, cast=cast), target, "HWC", axes={"H": 4}
    )
    assert y.dtype == ("f8" if cast == "f64" or (dtype, cast) == ("f8", None) else "f4")
    assert np.array_equal(y, ((x - np.array(mean)) / std).astype(y.dtype))


def test_either_side_may_be_the_wide_one():
    assert convert(np.array([1000000000.5]), "C", "C", mean=1e9).tolist() == [0.5]
    assert convert(np.uint8([1]), "C", "C", mean=0.1, cast="f64").tolist() == [0.9]
    assert convert(np.float32([1]), "C", "C", mean=-1e9, cast="i32").tolist() == [1000000001]
    assert convert(np.int32([2**24 + 1]), "C", "C", scale=1, cast="f64").tolist() == [2**24 + 1]
    x = np.array([500000000.25, 500000000.75, np.nan])
    y = convert(x, "C", "C", scale=0.5, zero_point=1, cast="i64")
    assert y.tolist() == [1000000001, 1000000003, 1]
    with pytest.raises(ValueError, match="range of float32"):
        convert(np.float32([1]), "C", "C", mean=1e300)


def test_hyphens_are_no_separators():
    x = NCHW[0, 0]
    for call in [
        lambda: convert(x, "H-W", "W-H"),
        lambda: convert(x, Layout("H-W"), Layout("W-H")),
        lambda: Layout("H-W").steps_to("W-H"),
        lambda: convert(x, "O-I", "IO"),
        lambda: Layout("seq dim"),
    ]:
        with pytest.raises(ValueError, match="if that is meant"):
            call()
    assert np.array_equal(convert(x, "HW", "H-W"), x[:, ::-1])
    assert np.array_equal(convert(x, Layout("H -W"), Layout("W -H")), x[::-1, ::-1].T)
    meant = Layout("N -C -H -W")
    assert pickle.loads(pickle.dumps(meant)) == meant == Layout(str(meant))
    plan = pickle.loads(pickle.dumps(Plan(meant, "NCHW", NCHW.shape, "u8")))
    assert np.array_equal(plan(NCHW), NCHW[:, ::-1, ::-1, ::-1])


def test_a_preset_with_two_meanings_names_both():
    x = np.zeros((2, 5, 3, 7), "f4")
    layout = Layout(Layout("mnn:NC4HW4"))
    extents = dict(zip("NCHW", x.shape, strict=True))
    assert convert(x[:1], "NCHW", layout).shape == (1, 2, 3, 7, 4)
    assert convert(x, "NCHW", Layout("NCHW4c")).shape == (2, 2, 3, 7, 4)
    for call in [
        lambda: convert(x, "NCHW", "mnn:NC4HW4"),
        lambda: convert(x, "NCHW", layout),
        lambda: axismap.Indexer(layout, extents),
        lambda: layout.shape(extents),
        lambda: layout.emit("c"),
    ]:
        with pytest.raises(ValueError, match="NCHW4c, or mnn3:NC4HW4"):
            call()
    with pytest.raises(TypeError, match=r"NCHW8c.* ascend:NC1HWC0_16"):
        convert(x, "NCHW", "ascend:NC1HWC0")
    assert convert(x, "NCHW", "ascend:NC1HWC0", cast="f16").shape[-1] == 16
    assert convert(x, "NCHW", Layout("ascend:NC1HWC0", "f16")).shape[-1] == 16


def test_presets_for_4_bit_weights_know_their_type():
    values = np.random.default_rng(1).integers(16, size=(24, 40), dtype="u1")
    shifts = 4 * np.arange(8, dtype="u4")
    gptq = (values.reshape(3, 8, 40) << shifts[:, None]).sum(1, "u4").view("i4")
    in_order = values.reshape(24, 5, 8)[..., [0, 2, 4, 6, 1, 3, 5, 7]]
    awq = (in_order << shifts).sum(2, "u4").view("i4")
    plan = pickle.loads(pickle.dumps(Plan("gptq:qweight", "awq:qweight", gptq.shape, "i32")))
    for y, expected in [
        (convert(gptq, "gptq:qweight", "awq:qweight"), awq),
        (plan(np.asfortranarray(gptq)), awq),
        (convert(awq, "awq:qweight", "KN"), values),
        (convert(values, "KN", "gptq:qweight"), gptq.view("u1")),
        (convert(values.astype("i8"), "KN", "gptq:qweight"), gptq),
        (convert(values / 2, "KN", "awq:qweight", scale=0.5), awq.view("u1")),
        (convert(gptq, "gptq:qweight", "KN", scale=0.5, cast="f64"), values / 2),
    ]:
        np.testing.assert_array_equal(y, expected, strict=True)
    for outside in [values + 1, values.astype("i1") - 1]:
        with pytest.raises(ValueError, match="from 0 to 15"):
            convert(outside, "KN", "gptq:qweight", out=np.empty_like(gptq))
    with pytest.raises(TypeError, match="holds uint4, not i32"):
        convert(values / 1, "KN", "awq:qweight", cast="i32")
    with pytest.raises(TypeError, match="last dimension of integers"):
        convert(gptq.view("f2"), "gptq:qweight", "awq:qweight")

    late = b"abc" + awq.tobytes()
    assert axismap.diff(gptq, gptq, "gptq:qweight").elements == values.size
    assert axismap.diff(gptq, awq, "gptq:qweight", "awq:qweight").ok
    assert axismap.diff(values, awq ^ 1, "KN", "awq:qweight").mismatches == awq.size
    assert axismap.diff(values, late, "KN", "awq:qweight", dtype="i32", offset=3).ok
    assert axismap.detect(gptq, values.T.copy(), "gptq:qweight").layouts[0].layout == "NK"


def test_a_mask_is_never_dropped():
    x = np.ma.masked_equal(NCHW, 5)
    plan = Plan("NCHW", "NCHW", x.shape, "u8")
    for call in [
        lambda: convert(x, "NCHW", "NHWC"),
        lambda: plan(x),
        lambda: plan(NCHW, out=x.copy()),
        lambda: convert(NCHW, "NCHW", "NHWC", mean=np.ma.masked_equal([1, 2, 3], 2)),
        lambda: axismap.diff(NCHW, x),
        lambda: axismap.TensorArray.from_tensor(x),
    ]:
        with pytest.raises(ValueError, match="masked elements"):
            call()
    assert np.array_equal(plan(np.ma.masked_equal(NCHW, 255)), NCHW)
    assert axismap.rearrange(list(x), "n c h w -> n h w c").mask.sum() == 1


def test_padding_dequantises_to_zero():
    x = np.ones((2, 3), "f4")
    keywords = {"cast": "u8", "scale": 1, "zero_point": [3, 200]}
    for target in ["C(W4w)", "C(W%4)", "C(W4w)4c"]:
        with pytest.raises(ValueError, match="give the pad"):
            convert(x, "CW", target, **keywords)
    assert convert(x, "CW", "C(W4w)", **keywords, pad=9)[:, 3].tolist() == [9, 9]
    assert convert(x, "CW", "W(C3c)", **keywords)[0].tolist() == [4, 201, 0]
    assert convert(x, "CW", "C(W4w)", **keywords | {"zero_point": [7, 7]})[:, 3].tolist() == [7, 7]


@pytest.mark.parametrize(("source", "target"), [("NCHW8c", "NHW-C"), ("N-CHW8c", "NHWC")])
def test_turning_a_blocked_axis_round_needs_its_extent(source, target):
    blocked = convert(NCHW, "NCHW", "NCHW8c")
    with pytest.raises(ValueError, match="give its extent"):
        convert(blocked, source, target)
    y = convert(blocked, source, target, axes={"C": 3})
    assert np.array_equal(y, NCHW.transpose(0, 2, 3, 1)[..., ::-1])


def test_a_pruned_channel_dequantises_to_zeros():
    y = convert(NCHW, "NCHW", "NCHW", scale=[2, 0, 1], zero_point=3, cast="f32")
    assert np.array_equal(y, (NCHW - 3.0) * np.reshape([2, 0, 1], (3, 1, 1)))
    with pytest.raises(ValueError, match="divided by"):
        convert(y, "NCHW", "NCHW", scale=[2, 0, 1], cast="u8")


def test_a_layout_may_not_contradict_a_columns_names():
    column = pa.array(axismap.TensorArray.from_tensor(NCHW, list("chw")))
    plan = Plan("NHWC", "NCHW", NCHW.shape, "u8")
    for call in [
        lambda: convert(column, "NHWC", "NCHW"),
        lambda: convert(column, "NHWD", "NDHW"),
        lambda: plan(column),
        lambda: axismap.diff(column, NCHW, "NHWC"),
        lambda: axismap.diff(NCHW, column, "NHWC"),
    ]:
        with pytest.raises(ValueError, match=r'each row is "CHW".*to_numpy'):
            call()
    assert np.array_equal(plan(axismap.TensorArray(column).to_numpy()), NCHW.transpose(0, 3, 1, 2))
    for source, expected in [("B-CHW", NCHW[:, ::-1]), ("BXYZ", NCHW)]:
        y = convert(column, source, source.replace("-", ""))
        assert np.array_equal(y.to_numpy_ndarray(), expected)


@pytest.mark.parametrize(
    ("x", "layout", "remedy"),
    [
        (channels_last(NCHW), "torch:channels_last", "NCHW"),
        (channels_last(NCHW)[:1, :, 1:4, ::-2], "NHW-C", "N -CHW"),
        (channels_last(NCHW[..., None].repeat(2, -1)), "NDHWC", "NCDHW"),
        (channels_last(NCHW), "BHWC", "BCHW"),
        (channels_last(NCHW[..., None].repeat(2, -1)), "BTHWC", "BCTHW"),
        (channels_last(NCHW), "tflite:conv", "OIHW"),
        (channels_last(NCHW[0], 0), "HWC", "CHW"),
    ],
)
def test_a_view_named_after_its_order_in_memory(x, layout, remedy):
    plan = axismap.Plan(layout, layout, x.shape, x.dtype)
    for call in [
        plan,
        plan,
        lambda x: convert(x, layout, layout),
        lambda x: axismap.diff(x, x, layout),
        lambda x: axismap.diff(x.copy("C"), x, layout),
    ]:
        with pytest.raises(ValueError, match=f'channels-last view.* write "{remedy}"'):
            call(x)
    out = np.zeros_like(x)
    with pytest.raises(ValueError, match="strides of out"):
        plan(x.copy("C"), out=out)
    assert not out.any()


@pytest.mark.parametrize("shape", [(2, 3, 5, 7), (2, 1, 5, 7), (2, 3, 1, 7), (1, 3, 5, 1)])
def test_views_named_after_their_shape_are_taken(shape):
    x = np.zeros(shape)
    axismap.convert(channels_last(x), "NCHW", "NHWC")
    axismap.convert(x.transpose(0, 2, 3, 1), "NHWC", "NCHW")
    axismap.convert(x[0].transpose(1, 2, 0), "HWC", "CHW")
    axismap.convert(x[:, :, 0].transpose(0, 2, 1), "NWC", "NCW")
    for view in [x, np.asfortranarray(x), x[:, 0][:, None], np.broadcast_to(x[:, :1], shape)]:
        axismap.convert(view, "NHWC", "NCHW")


def test_a_rotated_grey_image_is_taken():
    grey = np.arange(35).reshape(5, 7, 1)
    assert np.array_equal(axismap.convert(np.rot90(grey), "HWC", "CHW")[0], np.rot90(grey[..., 0]))
