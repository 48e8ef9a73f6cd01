"""Layouts, indexers, codecs and remapping, as Python sees them."""

import pickle

import axismap
import numpy as np
import pytest
from axismap import FEATURE, Decoder, Encoder, Indexer, Layout, remap

TO_NHWC = (0, 2, 3, 1)
EXTENTS = {"N": 2, "C": 5, "H": 3, "W": 7}


def test_layouts():
    layout = Layout("nChw8c")
    assert (str(layout), layout.axes, layout.rank, layout.is_plain) == ("NCHW8c", "NCHW", 5, False)
    assert {layout, Layout("N C H W 8c"), pickle.loads(pickle.dumps(layout))} == {layout}
    assert layout.shape({"N": 1, "C": 20, "H": 25, "W": 25}) == (1, 3, 25, 25, 8)
    assert layout.extents((2, 1, 3, 7, 8), {"C": 5}) == EXTENTS
    assert layout.extents((2, 1, 3, 7, 8))["C"] == 8
    assert Layout("NCHW").transpose_to("NHWC") == TO_NHWC
    with pytest.raises(ValueError, match="NCHW8c"):
        layout.transpose_to("NHWC")
    with pytest.raises(ValueError, match="W"):
        layout.shape({"N": 1, "C": 20, "H": 25})


def test_presets():
    presets = axismap.presets()
    assert presets["torch:conv"].layout == "OIHW"
    for name, preset in presets.items():
        assert Layout(name, np.float16) == Layout(
            preset.layout.replace("?", str(preset.block_bytes // 2))
        )


@pytest.mark.parametrize("notation", ["NHWC", "NHW-C", "NCHW4c", "N(HW)(C2h3w)"])
def test_an_indexer_finds_what_a_plan_moved(notation):
    x = np.arange(2 * 5 * 3 * 7).reshape(2, 5, 3, 7)
    stored = axismap.convert(x, "NCHW", notation, pad=-1).ravel()
    indexer = pickle.loads(pickle.dumps(Indexer(notation, EXTENTS)))
    plain = Indexer("NCHW", EXTENTS)
    assert indexer.size == stored.size
    for offset, value in enumerate(stored):
        at = indexer.coordinates(offset)
        if value < 0:
            assert at is indexer.translate(offset, plain) is None
        else:
            assert x[at["N"], at["C"], at["H"], at["W"]] == value
            assert indexer.offset(**at) == offset
            assert indexer.translate(offset, plain) == value


@pytest.mark.parametrize("notation", ["NHWC", "NC-HW4c", "N(HW%8)C2c", "NHW(C8c)^1,1,2"])
def test_an_indexer_takes_and_gives_arrays(notation):
    x = np.arange(2 * 5 * 3 * 7).reshape(2, 5, 3, 7)
    stored = axismap.convert(x, "NCHW", notation, pad=-1)
    indexer, plain = Indexer(notation, EXTENTS), Indexer("NCHW", EXTENTS)
    offsets = indexer.offset(**dict(zip("NCHW", np.indices(x.shape, np.int8, True), strict=True)))
    np.testing.assert_array_equal(stored.ravel()[offsets], x, strict=True)
    assert indexer.offset(N=1, C=[4, 0], H=2, W=6).tolist() == offsets[1, [4, 0], 2, 6].tolist()

    everywhere = np.arange(stored.size, dtype=np.uint16).reshape(stored.shape).T
    at = indexer.coordinates(everywhere)
    found = np.where(at["W"] < 0, -1, x[at["N"], at["C"], at["H"], at["W"]])
    np.testing.assert_array_equal(found, stored.T)
    np.testing.assert_array_equal(indexer.translate(everywhere, plain), stored.T, strict=True)
    assert indexer.translate([], plain).shape == (0,)


def test_an_indexer_checks_arrays():
    indexer = Indexer("RC", {"R": 400000, "C": 8192})
    assert indexer.offset(R=np.array([300000], np.int32), C=0).tolist() == [2457600000]
    for bad in ([0, -1], [8192], np.array([2**64 - 1], np.uint64)):
        with pytest.raises(ValueError, match="outside the extents"):
            indexer.offset(R=0, C=bad)
    with pytest.raises(ValueError, match="offset -1 is outside"):
        indexer.coordinates([5, -1])
    for bad in ([0.5], [True], np.ma.array([1, 2], mask=[True, False])):
        with pytest.raises(TypeError, match="integer"):
            indexer.coordinates(bad)


def test_an_indexer_gives_constants_and_checks_its_arguments():
    indexer = Indexer("HW-C", {"h": 2, "w": 5, "c": 3})
    assert (indexer.origin, indexer.strides) == (2, {"H": 15, "W": 3, "C": -1})
    assert Indexer("CW2c", {"C": 3, "W": 2}).strides is None
    padded = Indexer("NHW(C8c)", {"N": 2, "H": 5, "W": 5, "C": 20})
    assert (padded.origin, padded.strides) == (0, {"N": 600, "H": 120, "W": 24, "C": 1})
    assert padded.coordinates(20) is None
    with pytest.raises(ValueError, match="outside the extents"):
        indexer.offset(H=0, W=5, C=0)
    with pytest.raises(ValueError, match="each of H, W, C"):
        indexer.offset(H=0, W=0)
    with pytest.raises(ValueError, match="offset 30 is outside"):
        indexer.coordinates(30)
    with pytest.raises(ValueError, match="differ"):
        indexer.translate(0, Indexer("HWC", {"H": 2, "W": 5, "C": 4}))


@pytest.mark.parametrize(
    ("domain", "letters", "extents", "coordinates"),
    [
        (FEATURE, "NHWC", "count depth height width", "batch channel row column"),
        (axismap.FILTER, "OHWI", "count depth height width", "nth channel row column"),
        (axismap.DEPTHWISE, "CHWM", "depth multiplier height width", "channel nth row column"),
    ],
)
def test_codecs(domain, letters, extents, coordinates):
    encoder, decoder = Encoder(domain, letters.lower()), Decoder(domain, (0, 3, 1, 2))
    assert (encoder.permutation, str(decoder)) == (decoder.permutation, letters)
    shape = dict(zip(extents.split(), (8, 4, -1, 7), strict=True))
    index = dict(zip(coordinates.split(), (1, 2, 0, 3), strict=True))
    assert encoder.shape((8, -1, 7, 4)) == shape
    assert decoder.shape(**shape) == (8, -1, 7, 4)
    assert encoder.index(**index) == (1, 0, 3, 2)
    assert decoder.index((1, 0, 3, 2)) == index
    assert pickle.loads(pickle.dumps(encoder)) == encoder != decoder


def test_another_domain_and_bad_codecs():
    tokens = axismap.Domain("token", [("B", "count", "batch"), ("S", "length", "position")])
    assert Encoder(tokens, "SB").shape((128, 4)) == {"count": 4, "length": 128}
    assert Encoder(axismap.MATRIX, (1, 0)).index(row=2, column=5) == (5, 2)
    for order in [(0, 6, 1, 2), (0, 2**32 + 3, 1, 2)]:
        with pytest.raises(ValueError, match="depth"):
            Encoder(FEATURE, order)
    with pytest.raises(ValueError, match="4"):
        Encoder(FEATURE, "NHWC").shape((1, 2, 3))
    with pytest.raises(TypeError, match="takes batch, channel, row, column"):
        Encoder(FEATURE, "NHWC").index(nth=0, channel=1, row=2, column=3)
    with pytest.raises(ValueError, match="same name"):
        axismap.Domain("twice", [("A", "a", "i"), ("B", "a", "j")])


def test_remapping():
    assert [remap.axis(TO_NHWC, 1), remap.axis(TO_NHWC, -1)] == [3, 2]
    assert remap.axes(TO_NHWC, [2, 1]) == (1, 3)
    assert remap.values(TO_NHWC, [1, 2, 3, 4]) == (1, 3, 4, 2)
    assert remap.pads(TO_NHWC, [0, 0, 1, 3, 0, 0, 2, 4]) == (0, 1, 3, 0, 0, 2, 4, 0)
    pairs = remap.pad_pairs(TO_NHWC, [(0, 0), (5, 6), (1, 2), (3, 4)])
    assert pairs == ((0, 0), (1, 2), (3, 4), (5, 6))
    assert remap.mask(TO_NHWC, 0b0010) == 0b1000
    assert remap.reduction(TO_NHWC, [2]) == (0, 2, 1)
    assert remap.broadcast(TO_NHWC, (3, 1, 1)) == ((1, 2, 0), (1, 1, 1, 3))
    assert remap.invert(TO_NHWC) == (0, 3, 1, 2)
    x = np.empty((2, 3, 5, 7))
    composed = remap.compose(TO_NHWC, (1, 0, 2, 3))
    assert x.transpose(composed).shape == x.transpose(TO_NHWC).transpose(1, 0, 2, 3).shape
    assert remap.is_reshape(TO_NHWC, (8, 1, 5, 7))
    assert not remap.is_reshape(TO_NHWC, x.shape)
    assert {(0, 1, 2, 3), TO_NHWC} <= set(remap.orders((2, 3, 1, 1), (24, 8, 8, 8), "i64"))
    assert remap.orders((2, 2), (0, 8), "i64") == []
    assert remap.fits((0, 1, 2, 3), x.shape, x.strides, x.dtype)
    assert not remap.fits(TO_NHWC, x.shape, x.strides, x.dtype)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: remap.axis(TO_NHWC, 4), "4"),
        (lambda: remap.axis(TO_NHWC, -5), "-5"),
        (lambda: remap.invert((0, 0)), "0"),
        (lambda: remap.values(TO_NHWC, range(33)), "limit"),
        (lambda: remap.mask(TO_NHWC, 2**32), "past the rank"),
        (lambda: remap.orders([1] * 16, [8] * 16, "i64"), "20922789888000 orders"),
    ],
)
def test_bad_remapping(call, words):
    with pytest.raises(ValueError, match=words):
        call()
