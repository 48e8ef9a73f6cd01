"""Doubtful input keeps its result, and raises an AxismapWarning."""

import pickle
import warnings

import axismap
import numpy as np
import pytest
from axismap import AxismapWarning

pytestmark = pytest.mark.filterwarnings("error")

NCHW = np.arange(2 * 3 * 5 * 7, dtype="u1").reshape(2, 3, 5, 7)


def channels_last(x, first=1):
    """The same shape and values, as PyTorch's channels_last holds them."""
    return np.moveaxis(np.moveaxis(x, first, -1).copy(), -1, first)


@pytest.mark.parametrize(
    ("source", "target", "keywords", "words", "expected"),
    [
        ("NCHW", "NCHW", {"mean": 9}, 'give cast="f32"', np.maximum(NCHW, 9) - 9),
        ("NCHW", "NCHW", {"mean": 9, "scale": 1}, 'give cast="f32"', np.maximum(NCHW, 9) - 9),
    ],
)
def test_each_call_warns_once_at_its_own_line(source, target, keywords, words, expected):
    calls = [
        lambda: axismap.Plan(source, target, NCHW.shape, "u8", **keywords)(NCHW),
        *[lambda: axismap.convert(NCHW, source, target, **keywords)] * 2,
        *[lambda: axismap.convert(memoryview(NCHW), source, target, **keywords)] * 2,
    ]
    for call in calls:
        with pytest.warns(AxismapWarning, match=words) as caught:
            assert np.array_equal(call(), expected)
        assert [warning.filename for warning in caught] == [__file__]


def test_a_preset_is_doubted_by_shape():
    x = np.zeros((2, 5, 3, 7))
    axismap.convert(x[:1], "NCHW", "mnn:NC4HW4")
    with pytest.warns(AxismapWarning, match="mnn3:NC4HW4"):
        assert axismap.convert(x, "NCHW", "mnn:NC4HW4").shape == (2, 2, 3, 7, 4)
    with pytest.warns(AxismapWarning, match="mnn3:NC4HW4"):
        axismap.Indexer("mnn:NC4HW4", dict(zip("NCHW", x.shape, strict=True)))
    layout = axismap.Layout(axismap.Layout("mnn:NC4HW4"))
    axismap.convert(x[:1], "NCHW", layout)
    axismap.convert(x, "NCHW", axismap.Layout("NCHW4c"))
    with pytest.warns(AxismapWarning, match="mnn3:NC4HW4"):
        axismap.convert(x, "NCHW", layout)
    axismap.convert(x, "NCHW", axismap.Layout("NCHW4c"))


def test_what_was_made_quietly_unpickles_quietly():
    meant = axismap.Layout("N -C -H -W")
    assert pickle.loads(pickle.dumps(meant)) == meant
    plan = pickle.loads(pickle.dumps(axismap.Plan(meant, "NCHW", NCHW.shape, "u8")))
    assert np.array_equal(plan(NCHW), NCHW[:, ::-1, ::-1, ::-1])


def test_an_error_carries_the_note_that_explains_it():
    with pytest.raises(ValueError, match="out has the shape") as caught:
        axismap.convert(NCHW, "NCHW", "torch:channels_last", out=channels_last(NCHW))
    assert 'write "NCHW"' in caught.value.__notes__[0]


def test_normalising_as_meant_is_quiet():
    axismap.convert(NCHW, "NCHW", "NHWC", mean=9, cast="u8")
    axismap.convert(NCHW, "NCHW", "NHWC", mean=9, scale=0.5, zero_point=18)
    axismap.convert(NCHW.astype("f2"), "NCHW", "NHWC", std=2)


@pytest.mark.parametrize(
    ("x", "layout", "remedy"),
    [
        (channels_last(NCHW), "torch:channels_last", "NCHW"),
        (channels_last(NCHW)[:1, :, 1:4, ::-2], "NHW-C", "N-CHW"),
        (channels_last(NCHW[..., None].repeat(2, -1)), "NDHWC", "NCDHW"),
        (channels_last(NCHW), "tflite:conv", "OIHW"),
        (channels_last(NCHW[0], 0), "HWC", "CHW"),
    ],
)
def test_a_view_named_after_its_order_in_memory(x, layout, remedy):
    plan = axismap.Plan(layout, layout, x.shape, x.dtype)
    for call in [plan, *[lambda x: axismap.convert(x, layout, layout)] * 2]:
        with pytest.warns(AxismapWarning, match=f'strides of x .* write "{remedy}"') as caught:
            assert np.array_equal(call(x), x)
        assert len(caught) == 1
    with pytest.warns(AxismapWarning, match="strides of out"):
        plan(x.copy("C"), out=np.empty_like(x))


@pytest.mark.parametrize("shape", [(2, 3, 5, 7), (2, 1, 5, 7), (2, 3, 1, 7), (1, 3, 5, 1)])
def test_views_named_after_their_shape_are_quiet(shape):
    x = np.zeros(shape)
    axismap.convert(channels_last(x), "NCHW", "NHWC")
    axismap.convert(x.transpose(0, 2, 3, 1), "NHWC", "NCHW")
    axismap.convert(x[0].transpose(1, 2, 0), "HWC", "CHW")
    axismap.convert(x[:, :, 0].transpose(0, 2, 1), "NWC", "NCW")
    for view in [x, np.asfortranarray(x), x[:, 0][:, None], np.broadcast_to(x[:, :1], shape)]:
        axismap.convert(view, "NHWC", "NCHW")


def test_a_rotated_grey_image_is_quiet():
    grey = np.arange(35).reshape(5, 7, 1)
    assert np.array_equal(axismap.convert(np.rot90(grey), "HWC", "CHW")[0], np.rot90(grey[..., 0]))


def test_as_an_error_it_comes_before_any_writing():
    out = np.zeros_like(channels_last(NCHW))
    with pytest.raises(AxismapWarning):
        axismap.convert(NCHW, "NHWC", "NHWC", out=out)
    assert not out.any()
    with warnings.catch_warnings(action="ignore", category=AxismapWarning):
        assert np.array_equal(axismap.convert(NCHW, "NHWC", "NHWC", out=out), NCHW)
