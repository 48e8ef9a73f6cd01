"""Writes the files that a release keeps in released/: write_release_files.py COMMAND FOLDER.

Every one comes from TENSOR, in NCHW. test_released_files.py reads them back.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

TENSOR = np.arange(2 * 3 * 5 * 7, dtype=np.int16).reshape(2, 3, 5, 7)
NIBBLES = (TENSOR % 13).astype(np.uint8)

# Each tensor of tokens.safetensors, and its layout there.
TOKENS = {"pitch": "NC(HW%4)", "steps": "NCH(W 2w@1 4w@2)", "swizzle": "NCHW8w^1,1,2"}

# From a.safetensors and b.safetensors, whose every tensor is TENSOR, to the folder "shards".
SHARD_RULES = [
    "old.*: NCHW -> NHWC order C=2,0,1 as new.*",
    "fused: TCHW -> CHW as piece.{T=q,k}",
    "{T=left,right}: NCHW -> TNCHW as joined",
]

# Codes of [16,40] are packed as GPTQ does, and this rule takes them to awq.safetensors.
CODES = np.resize(NIBBLES, (16, 40))
AWQ_RULE = "w: gptq:qweight -> awq:qweight"


def rule_options(rules):
    return [word for rule in rules for word in ("--rule", rule)]


def write(command, folder, scratch):
    def axismap(line, *more):
        words = [word.replace("OUT", str(folder)) for word in shlex.split(line)]
        subprocess.run([command, *words, *more], cwd=scratch, check=True)

    np.save(scratch / "x.npy", TENSOR)
    for extension in ("npy", "safetensors", "arrow", "arrows"):
        axismap(f"convert x.npy OUT/nhwc.{extension} --from NCHW --to NHWC")
    axismap("convert x.npy x.safetensors")
    axismap("weights x.safetensors OUT/blocked.safetensors --rule '*: NCHW -> NCHW2c'")

    np.save(scratch / "nibbles.npy", NIBBLES)
    axismap("convert nibbles.npy OUT/uint4.npy --from NCHW --to CHWN --cast uint4")
    axismap("convert OUT/uint4.npy OUT/f4.safetensors --dtype f4e2m1")

    save_file(dict.fromkeys(TOKENS, TENSOR), scratch / "t.safetensors")
    rules = [f"{name}: NCHW -> {layout}" for name, layout in TOKENS.items()]
    axismap("weights t.safetensors OUT/tokens.safetensors", *rule_options(rules))

    pairs = CODES.reshape(2, 4, 2, 40).transpose(0, 3, 1, 2)
    words = (pairs[..., 0] | pairs[..., 1] << 4).reshape(2, -1).copy().view("<i4")
    save_file({"w": words}, scratch / "gptq.safetensors")
    axismap("weights gptq.safetensors OUT/awq.safetensors --rule", AWQ_RULE)
    axismap("weights x.safetensors OUT/reversed.safetensors --rule '*: NCHW -> N -H -W -C'")
    axismap("convert x.npy OUT/padded.safetensors --from NCHW --to NCHW8c")

    (scratch / "in").mkdir()
    save_file({"old.weight": TENSOR, "left": TENSOR}, scratch / "in" / "a.safetensors")
    save_file({"fused": TENSOR, "right": TENSOR}, scratch / "in" / "b.safetensors")
    axismap("weights in OUT/shards", *rule_options(SHARD_RULES))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        write(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), Path(temporary))
