"""Runs docs/tutorial.md, as the tests of the manual run its other pages."""

import importlib
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def test_flax_gives_pytorchs_logits(axismap_path, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "tests" / "project")
    manual = importlib.import_module("test_examples")
    page = ROOT / "docs" / "tutorial.md"
    manual.test_examples(page, axismap_path.parents[1], tmp_path, monkeypatch, capsys)

    expected, logits = (np.load(tmp_path / f"{name}_logits.npy") for name in ("torch", "flax"))
    np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-3, strict=True)
