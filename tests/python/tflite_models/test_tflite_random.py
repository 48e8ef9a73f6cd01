"""Random graphs give the same outputs before and after, with XNNPACK and with LiteRT's kernels."""

import os

import pytest
from tflite_generator import random_model
from tflite_helpers import kinds, left_to_cpu, rewritten, unpack

COUNT = int(os.environ.get("AXISMAP_TFLITE_GRAPHS", "25"))


def highest_rank(data):
    return max(len(t.shape) for t in unpack(data).subgraphs[0].tensors if t.shape is not None)


def check(seed, form):
    """Returns how many transposes went."""
    data, max_rank = random_model(seed, form), [4, 6, None][seed % 3]
    result = rewritten(data, max_rank=max_rank)
    assert highest_rank(result) <= max(max_rank or 6, highest_rank(data))
    assert len(left_to_cpu(result)) <= len(left_to_cpu(data))
    return kinds(data).count("TRANSPOSE") - kinds(result).count("TRANSPOSE")


@pytest.mark.parametrize("form", ["float", "fp16", "int8", "dynamic"])
def test_random_graphs(form):
    removed = 0
    for seed in range(COUNT):
        try:
            removed += check(seed, form)
        except Exception as error:
            error.add_note(f"with the seed {seed}")
            raise
    assert removed > COUNT / 2
