"""Past a limit comes a quick error, and below it memory stays small."""

import json
import os
import resource
import struct

import numpy as np
import pytest
from handmade import (
    assert_same,
    counting,
    described,
    npy,
    npy_header,
    safetensors,
    sparse_npy,
    split_safetensors,
)

on_request = pytest.mark.skipif(
    not os.environ.get("AXISMAP_LARGE_TESTS"), reason="large: run ./dev test --large"
)

TERABYTE = 2**40
PAST_LIMITS = {
    "npy header": (b"\x93NUMPY\2\0" + struct.pack("<I", 2**20 + 1), "limit of 1 MB"),
    "npy rank": (npy(npy_header([1] * 17), bytes(8)), "limit of 16"),
    "npy elements": (npy(npy_header([2**32, 2**32])), "limit of 2^63"),
    "npy bytes": (npy(npy_header([2**62])), "limit of 2^63"),
    "npy claim": (npy(npy_header([TERABYTE], "|u1")), f"takes {TERABYTE} bytes"),
    "header": (struct.pack("<Q", 10**8 + 1) + b'{"', "limit of 100 MB"),
    "huge header": (b'\xff\xff\xff\xff\xff\xff\xff\xff{"', "limit of 100 MB"),
    "absent header": (struct.pack("<Q", 10**8) + b"{}", "cut short"),
    "nesting": (safetensors('{"a":' + "[" * 100_000), "limit of 64"),
    "rank": (safetensors({"a": described("U8", [1] * 17, 0, 1)}, b"x"), "limit of 16"),
    "elements": (safetensors({"a": described("U8", [2**32] * 2, 0, 0)}), "limit of 2^63"),
    "claim": (safetensors({"a": described("U8", [TERABYTE], 0, TERABYTE)}), "cut short"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_a_file_past_a_limit(axismap_cli, tmp_path, capped, name):
    content, words = PAST_LIMITS[name]
    (tmp_path / "in").write_bytes(content)
    assert words in axismap_cli.error("convert", "in", "out.npy", **capped())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--shape", "1," * 16 + "1"], "limit of 16"),
        (["--shape", f"{2**32},{2**32}"], "limit of 2^63"),
        (["--shape", TERABYTE], f"takes {TERABYTE}"),
        (["--from", "A", "--to", "A" + "1" * 16], "limit of rank 16"),
        (["--from", "A", "--to", "(A" + "2a" * 32 + ")"], "limit of 32"),
    ],
)
def test_an_option_past_a_limit(axismap_cli, tmp_path, capped, options, words):
    (tmp_path / "in.bin").write_bytes(b"x")
    line = ["convert", "in.bin", "out.npy", "--dtype", "u8", *options]
    assert words in axismap_cli.error(*line, **capped())


def test_a_rules_file_past_its_limit(axismap_cli, tmp_path, capped):
    (tmp_path / "rules").write_bytes(b"\n" * (2**24 + 1))
    message = axismap_cli.error("weights", "a", "b", "--rules", "rules", **capped())
    assert "limit of 16 MB" in message


def test_a_tensor_larger_than_memory(axismap_cli, tmp_path, capped):
    small = capped(32, 20)
    sparse_npy(tmp_path / "in.npy", (40, 16, 128, 128))
    axismap_cli("convert", "in.npy", "out.safetensors", "--from", "NCHW", "--to", "NHWC", **small)
    axismap_cli("weights", *["out.safetensors"] * 2, "--rule", "*: NHWC -> -NWHC", **small)
    assert "[40,128,128,16]" in axismap_cli("info", "out.safetensors").stdout
    if small:
        line = ["convert", "in.npy", "out.npy", "--from", "NCHW", "--to", "CHWN"]
        assert "out of memory" in axismap_cli.error(*line, **small)


@pytest.mark.parametrize(
    "options",
    ["", "--from 1NHW4n --to NWH", "--from BNHW4n --to B-NHW8n --axis N=159"],
)
def test_ones_and_padding_do_not_hide_a_shared_axis(axismap_cli, tmp_path, capped, options):
    sparse_npy(tmp_path / "in.npy", (1, 40, 256, 256, 4))
    axismap_cli("convert", "in.npy", "out.bin", *options.split(), **capped(32, 20))
    assert (tmp_path / "out.bin").stat().st_size == 160 * 256 * 256 * 4


@pytest.mark.parametrize("megabytes", [32, 160], ids=["to start them", "for their slabs"])
def test_too_little_memory_for_the_threads(axismap_cli, tmp_path, capped, megabytes):
    """Sixteen threads take 120 MB for their stacks, and 64 MB for slabs."""
    if not capped():
        pytest.skip("a sanitizer needs more address space")
    cap = capped(megabytes, 20)["preexec_fn"]

    def limit():
        cap()
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 20,) * 2)

    sparse_npy(tmp_path / "in.npy", (40, 16, 128, 128))
    line = ["convert", "in.npy", "out.npy", "--from=NCHW", "--to=NHWC", "--threads"]
    message = axismap_cli.error(*line, 16, preexec_fn=limit)
    assert (message.count(";"), message.count("--threads")) == (1, 1), message
    axismap_cli(*line, 2, preexec_fn=limit)


def test_many_tensors_with_a_rule_each(axismap_cli, tmp_path, capped):
    """Any step that took quadratic time would run out of it."""
    names = [f"layer.{i}.weight" for i in range(100_000)]
    header = {name: described("U8", [2, 3], 6 * i, 6 * i + 6) for i, name in enumerate(names)}
    (tmp_path / "x.safetensors").write_bytes(safetensors(header, b"abcdef" * len(names)))
    (tmp_path / "rules").write_text("".join(f"{name}: OI -> IO\n" for name in names))
    line = ["weights", "x.safetensors", "x.safetensors", "--rules", "rules"]
    assert axismap_cli(*line, **capped(256, 20)).stdout.endswith(
        "100000 converted, 0 skipped, 0 copied\n"
    )
    assert split_safetensors(tmp_path / "x.safetensors")[1] == b"adbecf" * len(names)
    listing = axismap_cli("info", "x.safetensors", "--json", **capped(256, 20)).stdout
    assert {tensor["layout"] for tensor in json.loads(listing)["tensors"]} == {"IO I=3 O=2"}


GLOB_SHAPES = [
    "model.layers.{0}{1}{2}{3}.*",
    "*.w{0}{1}{2}{3}",
    "*.{0}{1}{2}{3}.*",
    "*l*s.{0}*{1}*{2}*{3}.block*",
    "?????.*[.][{0}][{1}][{2}][{3}].block?.*",
]


def test_thousands_of_globs_of_every_shape(axismap_cli, tmp_path, capped):
    """Trying each glob on each name would run out of time. A glob's ten tensors share a layout."""
    layers = [f"{i:04}" for i in range(5000)]
    names = [f"model.layers.{layer}.block{i}.w{layer}" for layer in layers for i in range(10)]
    header = {name: described("U8", [2, 3], 6 * i, 6 * i + 6) for i, name in enumerate(names)}
    (tmp_path / "x.safetensors").write_bytes(safetensors(header, b"abcdef" * len(names)))
    with (tmp_path / "rules").open("w") as rules:
        for i, layer in enumerate(layers):
            print(
                GLOB_SHAPES[i % 5].format(*layer), f": OI -> {'IO' if i % 3 else 'OI'}", file=rules
            )
    line = ["weights", "x.safetensors", "x.safetensors", "--rules", "rules"]
    assert axismap_cli(*line, **capped(256, 10)).stderr == ""
    expected = b"".join((b"adbecf" if i % 3 else b"abcdef") * 10 for i in range(5000))
    assert split_safetensors(tmp_path / "x.safetensors")[1] == expected


@on_request
def test_four_gigabytes_within_512_megabytes(axismap_cli, tmp_path, capped):
    shape = (1400, 64, 112, 112)
    x = np.lib.format.open_memmap(tmp_path / "in.npy", "w+", np.float32, shape)
    image = counting(*shape[1:], dtype=np.float32)
    for n in range(len(x)):
        x[n] = image + n
    line = ["convert", "in.npy", "in.npy", "--from", "NCHW", "--to", "NHWC"]
    axismap_cli(*line, timeout=None, **capped(512, 600))
    y = np.load(tmp_path / "in.npy", "r")
    (tmp_path / "in.npy").unlink()
    assert len(y) == len(x)
    image = image.transpose(1, 2, 0).copy()
    for n in range(len(y)):
        assert_same(y[n], image + n)


@on_request
def test_more_elements_than_32_bits_count(axismap_cli, tmp_path):
    x = np.lib.format.open_memmap(tmp_path / "in.npy", "w+", np.uint8, (5800, 5800, 64))
    random = np.random.default_rng(5)
    for plane in x:
        plane[...] = np.frombuffer(random.bytes(plane.size), np.uint8).reshape(plane.shape)
    axismap_cli("convert", "in.npy", "in.npy", "--from", "ABC", "--to", "CBA", timeout=None)
    y = np.load(tmp_path / "in.npy", "r")
    (tmp_path / "in.npy").unlink()
    for b in range(5800):
        assert np.array_equal(y[:, b].copy(), x[:, b].copy().T)
