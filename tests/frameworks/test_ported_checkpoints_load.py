"""What `weights` writes is what the target's own code expects. Nothing here needs a download."""

from pathlib import Path

import numpy as np
import packers
import pytest
import safetensors.torch
import torch
import transformers
from checkpoints import assert_holds, rules
from safetensors.numpy import save_file

ROOT = Path(__file__).resolve().parents[2]
IN, OUT = "in.safetensors", "out.safetensors"


def test_a_layer_from_awq_equals_vllms_for_marlin(axismap_cli, tmp_path):
    random = np.random.default_rng(5)
    codes, zeros = (random.integers(0, 16, (rows, 5 * 64), np.int32) for rows in (3 * 128, 3))
    scales, bias = random.random(zeros.shape).astype("f2"), random.random(5 * 64).astype("f2")

    def layer(target):
        return {
            "fc.qweight": packers.WORD_PACKERS[f"{target}:qweight"](codes),
            "fc.qzeros": packers.ZERO_POINT_PACKERS[f"{target}:qzeros"](zeros),
        }

    save_file(layer("awq") | {"fc.scales": scales, "fc.bias": bias}, tmp_path / IN)
    axismap_cli("weights", IN, OUT, "--rules", ROOT / "docs/examples/awq-to-marlin.rules")
    floats = {
        "fc.scales": packers.vllm_scales(scales).reshape(3, -1),
        "fc.bias": packers.vllm_bias(bias),
    }
    assert_holds(tmp_path / OUT, layer("marlin") | floats)


@pytest.mark.parametrize("variant", [None, "fp16"])
def test_transformers_loads_shards_that_were_ported_in_place(axismap_cli, tmp_path, variant):
    config = transformers.GPT2Config(vocab_size=53, n_positions=7, n_embd=12, n_layer=2, n_head=3)
    model = transformers.GPT2LMHeadModel(config)
    model.save_pretrained(tmp_path / "in", max_shard_size="5KB", variant=variant)
    axismap_cli("weights", "in", "out", "--cast=f64")
    axismap_cli("weights", "out", "out", "--cast=f16")
    config.save_pretrained(tmp_path / "out")
    loaded = type(model).from_pretrained(tmp_path / "out", variant=variant, dtype=torch.float16)
    torch.testing.assert_close(loaded.state_dict(), model.half().state_dict(), rtol=0, atol=0)


def test_tied_weights_load_under_their_new_names(axismap_cli, tmp_path):
    def tied(*names):
        return torch.nn.ModuleDict(dict.fromkeys(names, torch.nn.Linear(3, 5, bias=False)))

    before, after = tied("embed", "head"), tied("my_embed", "my_head")
    safetensors.torch.save_model(before, tmp_path / IN)
    axismap_cli("weights", IN, OUT, *rules("*: as my_*"))
    with safetensors.safe_open(tmp_path / OUT, "pt") as file:
        assert file.metadata()["my_head.weight"] == "my_embed.weight"
    safetensors.torch.load_model(after, tmp_path / OUT)
    assert after["my_head"].weight.equal(before["head"].weight)


def test_mlx_reads_its_format_and_computes_the_same(axismap_cli, tmp_path):
    import mlx.core as mx
    import mlx.nn

    ours, x = torch.nn.Conv2d(3, 2, (5, 7)), torch.randn(2, 3, 11, 13)
    safetensors.torch.save_file(ours.state_dict(), tmp_path / IN, {"format": "pt"})
    axismap_cli("weights", IN, OUT, *rules("weight: torch:conv -> mlx:conv"))
    assert mx.load(str(tmp_path / OUT), return_metadata=True)[1]["format"] == "mlx"
    theirs = mlx.nn.Conv2d(3, 2, (5, 7)).load_weights(str(tmp_path / OUT))
    y = np.array(theirs(mx.array(x.permute(0, 2, 3, 1).numpy())))
    np.testing.assert_allclose(y.transpose(0, 3, 1, 2), ours(x).detach(), atol=1e-5)
