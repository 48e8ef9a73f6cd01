"""Which models are measured in LiteRT, and how their files are made."""

import warnings

from models import FOLDER, Model

# They are small enough to time in seconds, and for Vela to compile.
MODELS = [
    Model("timm", "pvt_v2_b0"),
    Model("own", "edsr_x4_small", (1, 3, 64, 64)),
    Model("own", "edsr_x4", (1, 3, 64, 64)),
    Model("own", "wav2vec2_convolutions", (1, 16000)),
    Model("torchvision", "shufflenet_v2_x1_0"),
    Model("timm", "mobilevit_xs", (1, 3, 256, 256)),
    Model("own", "vae_decoder", (1, 4, 16, 16)),
    Model("timm", "poolformer_s12"),
    Model("torchvision", "resnet18"),
    Model("torchvision", "swin_t"),
    Model("own", "espcn", (1, 3, 90, 160)),
    Model("timm", "edgenext_xx_small", (1, 3, 256, 256)),
    Model("torchvision", "mobilenet_v3_small"),
]
FLOAT_ONLY = {"edgenext_xx_small"}  # LiteRT refuses what the quantiser makes of it


def cached(name, write):
    """The file of this name, which `write(path)` makes unless an earlier run has."""
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_stem("unfinished-" + path.stem)
        write(unfinished)
        unfinished.replace(path)
    return path


def float_file(model):
    def write(path):
        import architectures  # PyTorch takes seconds to load
        import litert_torch
        import torch

        litert_torch.convert(architectures.build(model), (torch.randn(model.shape),)).export(path)

    return cached(f"{model.name}.tflite", write)


def int8_file(model):
    def write(path):
        import numpy as np
        from ai_edge_quantizer import Quantizer, recipe

        warnings.simplefilter("ignore")
        quantizer = Quantizer(str(float_file(model)), recipe.static_wi8_ai8())
        x = np.random.default_rng(0).standard_normal(model.shape, np.float32)
        ranges = quantizer.calibrate({"serving_default": [{"args_0": x}]})
        path.write_bytes(quantizer.quantize(ranges).quantized_model)

    return cached(f"{model.name}-int8.tflite", write)
