"""4-bit weights in checkpoints, against packers in NumPy. tests/frameworks has vLLM's own."""

import json
from pathlib import Path

import axismap
import numpy as np
import pytest
from checkpoints import assert_holds, metadata, rules
from handmade import assert_same
from safetensors.numpy import load_file, save_file

IN, OUT, AGAIN = "in.safetensors", "out.safetensors", "again.safetensors"
TO_MARLIN = f"--rules={Path(__file__).parents[3] / 'docs' / 'examples' / 'awq-to-marlin.rules'}"
K, N, G = 3 * 128, 5 * 64, 3
RANDOM = np.random.default_rng(7)
CODES, ZEROS = (RANDOM.integers(0, 16, (rows, N), np.uint8) for rows in (K, G))
SCALES, BIAS = RANDOM.random((G, N)).astype("f2"), RANDOM.random(N).astype("f2")


def words(codes):
    return np.ascontiguousarray(codes[:, ::2] | codes[:, 1::2] << 4).view("<i4")


def shuffled(x, shape, order):
    """Each run of columns is seen in this shape, and transposed."""
    return x.reshape(-1, *shape).transpose(0, *order).reshape(x.shape)


def awq(codes):
    return words(shuffled(codes, (4, 2), (2, 1)))


def gptq(codes):
    return words(codes.reshape(-1, 8, codes.shape[1]).swapaxes(1, 2).reshape(len(codes) // 8, -1))


def marlin(codes):
    tiles = codes.reshape(-1, 2, 4, 2, N // 64, 4, 2, 8).transpose(0, 4, 7, 2, 5, 3, 6, 1)
    return words(tiles.reshape(K // 16, -1))


AWQ_LAYER = {"fc.qweight": awq(CODES), "fc.qzeros": awq(ZEROS), "fc.scales": SCALES}


@pytest.mark.parametrize("bias", [True, False])
def test_the_example_takes_a_layer_from_awq_to_marlin(axismap_cli, tmp_path, bias):
    save_file(AWQ_LAYER | {"norm.bias": BIAS} | ({"fc.bias": BIAS} if bias else {}), tmp_path / IN)
    axismap_cli("weights", IN, OUT, TO_MARLIN)
    expected = {
        "fc.qweight": marlin(CODES),
        "fc.qzeros": awq(shuffled(ZEROS, (8, 8), (2, 1))),
        "fc.scales": shuffled(SCALES, (8, 8), (2, 1)),
        "norm.bias": BIAS,
    }
    expected |= {"fc.bias": shuffled(BIAS, (4, 4, 2), (2, 1, 3))} if bias else {}
    assert_holds(tmp_path / OUT, expected)
    assert metadata(tmp_path / OUT)["axismap.layout.fc.qzeros"].startswith("uint4 G(N ")
    assert "0 differ, 0 not compared" in axismap_cli("diff", IN, OUT).stdout
    assert "\n0 converted" in axismap_cli("weights", OUT, AGAIN, TO_MARLIN).stdout
    assert (tmp_path / OUT).read_bytes() == (tmp_path / AGAIN).read_bytes()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"fc.qweight": gptq(CODES)}, 'does not go with "fc.qweight"'),
        ({"fc.qweight": gptq(CODES), "fc.g_idx": np.arange(K) // 128}, "does not go with"),
        ({"fc.qzeros": awq(ZEROS[:1]), "fc.scales": SCALES[:1]}, "marlin:channel_scales"),
    ],
)
def test_the_example_refuses_gptq_and_a_single_group(axismap_cli, tmp_path, changes, cause):
    save_file(AWQ_LAYER | changes, tmp_path / IN)
    assert cause in axismap_cli.error("weights", IN, OUT, TO_MARLIN)


@pytest.mark.parametrize(
    ("source", "layouts", "expected"),
    [
        (gptq(CODES), "gptq:qweight -> awq:qweight", awq(CODES)),
        (gptq(CODES).view("u1"), "gptq:qweight -> awq:qweight", awq(CODES).view("u1")),
        (gptq(CODES), "gptq:qweight -> NK", CODES.T),
        (gptq(CODES), "gptq:qweight -> NK cast f16", CODES.T.astype("f2")),
        (gptq(CODES), "gptq:qweight -> uint4 NK", words(CODES.T)),
        (CODES, "KN -> gptq:qweight cast i32", gptq(CODES)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_repacking_packing_and_unpacking(axismap_cli, tmp_path, source, layouts, expected):
    save_file({"w": source}, tmp_path / OUT)
    for report in ("1 converted", "1 skipped"):
        assert report in axismap_cli("weights", OUT, OUT, *rules(f"w: {layouts}")).stdout
        assert_holds(tmp_path / OUT, {"w": expected})


def test_joining_and_splitting(axismap_cli, tmp_path):
    pieces = {"q": awq(CODES), "k": awq(CODES[:, :64])}
    save_file(pieces, tmp_path / IN)
    axismap_cli("weights", IN, OUT, *rules("{T=q,k}: awq:qweight -> uint4 K(TN) as x"))
    assert_holds(tmp_path / OUT, {"x": words(np.hstack([CODES, CODES[:, :64]]))})
    axismap_cli("weights", OUT, OUT, *rules(f"x: uint4 K(TN) -> awq:qweight N={N},64 as {{T=q,k}}"))
    assert_holds(tmp_path / OUT, pieces)


def test_what_would_scramble_the_elements_is_refused(axismap_cli, tmp_path):
    save_file({"w": CODES + 1}, tmp_path / IN)
    pack = ["weights", IN, OUT, *rules("w: KN -> awq:qweight")]
    assert "uint4 cannot hold its value 16" in axismap_cli.error(*pack)
    assert "value 16" in axismap_cli.error("convert", IN, OUT, "--from=KN", "--to=awq:qweight")
    save_file({"w": CODES}, tmp_path / IN)
    axismap_cli(*pack)
    assert "scramble" in axismap_cli.error("weights", OUT, AGAIN, *rules("w: cast i32"))
    assert "contradicts" in axismap_cli.error("weights", OUT, AGAIN, *rules("w: KN -> NK"))


def test_convert_and_diff_follow_the_presets_and_the_record(axismap_cli, tmp_path):
    save_file({"w": gptq(CODES), "b": BIAS}, tmp_path / IN)
    axismap_cli("convert", IN, OUT, "--tensor=w", "--from=gptq:qweight", "--to=awq:qweight")
    assert_same(load_file(tmp_path / OUT)["w"], awq(CODES))
    assert metadata(tmp_path / OUT)["axismap.layout.w"] == f"uint4 K(N 2n@1 4n@2) K={K} N={N}"
    axismap_cli("diff", IN, OUT, "--tensor=w", "--from=gptq:qweight")
    axismap_cli("diff", IN, OUT, "--from=gptq:qweight")
    for options, expected in [([], awq(CODES)), (["--to=KN"], CODES)]:
        axismap_cli("convert", OUT, "w.npy", "--tensor=w", *options)
        assert_same(np.load(tmp_path / "w.npy"), expected)


@pytest.mark.parametrize(
    ("x", "source", "keywords", "carrier"),
    [
        (CODES, "KN", {}, "u1"),
        (CODES, "KN", {"cast": "i32"}, "i4"),
        (CODES.astype("i4"), "KN", {}, "i4"),
        (CODES.astype("i8"), "KN", {}, "i4"),
        (CODES / 2, "KN", {"scale": 0.5}, "u1"),
        (CODES / 2, "KN", {"scale": 0.5, "cast": "i32"}, "i4"),
        (gptq(CODES), "gptq:qweight", {"cast": "uint4"}, "i4"),
        (gptq(CODES), "gptq:qweight", {"cast": "u8"}, "u1"),
        (gptq(CODES), "gptq:qweight", {"dtype": "uint4"}, "u1"),
        (gptq(CODES), "gptq:qweight", {"dtype": "uint4", "cast": "i32"}, "i4"),
    ],
)
def test_the_command_and_python_pack_alike(axismap_cli, tmp_path, x, source, keywords, carrier):
    np.save(tmp_path / "x.npy", x)
    options = [f"--{name}={value}" for name, value in keywords.items()]
    axismap_cli("convert", "x.npy", "y.npy", "--from", source, "--to=awq:qweight", *options)
    assert_same(np.load(tmp_path / "y.npy"), awq(CODES).view(carrier))
    assert_same(axismap.convert(x, source, "awq:qweight", **keywords), awq(CODES).view(carrier))


def test_diff_and_detect_read_packed_dumps(axismap_cli, tmp_path):
    np.save(tmp_path / "gptq.npy", gptq(CODES))
    for name, x in {"gptq": gptq(CODES), "awq": awq(CODES), "plain": CODES}.items():
        x.tofile(tmp_path / f"{name}.bin")
    (tmp_path / "late.bin").write_bytes(b"abc" + awq(CODES).tobytes())
    (tmp_path / "own.bin").write_bytes(b"abc" + gptq(CODES).tobytes())
    to_awq = "--to=awq:qweight"
    for line in [
        "gptq.npy gptq.npy",
        "gptq.npy gptq.bin --dtype=i32",
        "gptq.npy plain.bin --dtype=u8 --to=KN",
        "gptq.bin gptq.npy --dtype=i32 --to=gptq:qweight",
        f"gptq.npy awq.bin --dtype=i32 {to_awq}",
        f"gptq.bin awq.bin --dtype=i32 {to_awq} --shape={K // 8},{N}",
        "gptq.npy own.bin --dtype=i32 --offset=3",
        f"gptq.npy late.bin --dtype=i32 {to_awq} --offset=3",
        f"gptq.npy late.bin --dtype=uint4 {to_awq} --offset=3",
    ]:
        report = axismap_cli("diff", *line.split(), "--from=gptq:qweight").stdout
        assert report == f"{K * N} of {K * N} elements match\n"
    line = "detect gptq.npy own.bin --from=gptq:qweight --dtype=uint4 --json"
    best = json.loads(axismap_cli(*line.split()).stdout)["layouts"][0]
    assert (best["offset"], best["presets"]) == (3, ["gptq:qweight"])
    line = f"explain gptq:qweight awq:qweight --dtype=i32 --shape={K // 8},{N}"
    assert f"K={K} N={N}" in axismap_cli(*line.split()).stdout
