"""The examples of each released manual still build, run and print what they did.

The exceptions are listed here, each with the changelog's words on it.
"""

import json

import pytest
from test_examples import Block, run_block, start_page
from toolchain import RELEASES, ROOT

# By release and place: words of the changelog, and how the example reads after that upgrade step.
CASTS_ARRAYS = ("casts arrays to the index type", "C):\n    return", "C):\n...\n    return")
PROVED = "proved best among orders of whole axes"
F32 = "become f32, without a warning"
UPGRADES = {
    ("1.1.0", "arrow-files.md:14"): [
        ("columns of lists under `tensors`", "tensors: 0\nlists: 1", "tensors: 1")
    ],
    ("1.1.0", "python.md:59"): [
        (
            F32,
            "print(caught[0].message)\nthe normalised values",
            "print(y.dtype, caught)\nfloat32 []",
        ),
        (
            F32,
            ' are rounded and clamped to u8, the source\'s type; to keep them, give cast="f32"',
            "",
        ),
    ],
    ("1.1.0", "cli.md:176"): [CASTS_ARRAYS],
    ("1.1.0", "kernels.md:17"): [CASTS_ARRAYS],
    ("1.1.0", "onnx.md:25"): [(PROVED, ", which is proved best.", f". The cost is {PROVED}.")],
}

PAGES = [
    pytest.param(release.name, blocks, id=f"{release.name}-{name}")
    for release in RELEASES
    if (release / "examples.json").exists()
    for name, blocks in json.loads((release / "examples.json").read_text()).items()
]


@pytest.mark.parametrize(("release", "blocks"), PAGES)
def test_released_examples(release, blocks, prefix, tmp_path, monkeypatch, capsys):
    changes = (ROOT / "CHANGELOG.md").read_text().partition(f"\n## {release}\n")[0]
    names = start_page(prefix, tmp_path, monkeypatch)
    for place, language, code, output in blocks:
        for words, old, new in UPGRADES.get((release, place), []):
            assert words in " ".join(changes.split())
            assert old in code + (output or "")
            code, output = code.replace(old, new), output and output.replace(old, new)
        run_block(Block(place, language, code, output), names, prefix, capsys)
