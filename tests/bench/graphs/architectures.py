"""Real architectures with seeded random weights, and their export to ONNX."""

import warnings
from functools import partial

import timm
import torch
from models import Export, Model
from torchvision.models import get_model


class Part(torch.nn.Module):
    """What `run(model, x)` computes: a model without its post-processing, say."""

    def __init__(self, model, run):
        super().__init__()
        self.model, self.run = model, run

    def forward(self, x):
        return self.run(self.model, x)


def detector(name):
    def run(model, x):
        return tuple(model.head(list(model.backbone(x).values())).values())

    return Part(get_model(name, weights_backbone=None), run)


def segmenter(name):
    return Part(get_model(name, weights_backbone=None), lambda model, x: model(x)["out"])


def espcn():
    """The super-resolution network of Shi et al., which ends in a pixel shuffle."""
    conv, tanh = partial(torch.nn.Conv2d, padding="same"), torch.nn.Tanh
    layers = conv(3, 64, 5), tanh(), conv(64, 32, 3), tanh(), conv(32, 27, 3)
    return torch.nn.Sequential(*layers, torch.nn.PixelShuffle(3))


class Residual(torch.nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


def edsr_x4(depth=16, width=64):
    """The baseline of Lim et al.: residual blocks, and then two pixel shuffles."""
    conv, relu = partial(torch.nn.Conv2d, width, kernel_size=3, padding=1), torch.nn.ReLU
    body = Residual(
        *(Residual(conv(width), relu(), conv(width)) for _ in range(depth)), conv(width)
    )
    tail = [layer for _ in range(2) for layer in (conv(4 * width), torch.nn.PixelShuffle(2))]
    return torch.nn.Sequential(torch.nn.Conv2d(3, width, 3, padding=1), body, *tail, conv(3))


def edsr_x4_small():
    return edsr_x4(depth=8, width=32)


def wav2vec2_convolutions():
    from transformers import Wav2Vec2Config
    from transformers.models.wav2vec2.modeling_wav2vec2 import Wav2Vec2FeatureEncoder

    return Wav2Vec2FeatureEncoder(Wav2Vec2Config())


def wav2vec2():
    from transformers import Wav2Vec2Config, Wav2Vec2Model

    config = Wav2Vec2Config(num_hidden_layers=2, attn_implementation="eager")
    return Part(Wav2Vec2Model(config), lambda model, x: model(x).last_hidden_state)


def unet():
    from diffusers import UNet2DModel

    model = UNet2DModel(
        block_out_channels=(32, 64, 128),
        layers_per_block=1,
        norm_num_groups=8,
        down_block_types=("DownBlock2D", "DownBlock2D", "AttnDownBlock2D"),
        up_block_types=("AttnUpBlock2D", "UpBlock2D", "UpBlock2D"),
    )
    return Part(model, lambda model, x: model(x, torch.tensor([7])).sample)


def vae_decoder():
    from diffusers import AutoencoderKL

    model = AutoencoderKL(
        block_out_channels=(64, 128, 128),
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
    )
    return Part(model, lambda model, x: model.decode(x).sample)


OWN = espcn, edsr_x4, edsr_x4_small, wav2vec2_convolutions, wav2vec2, unet, vae_decoder
BUILDERS = {
    "torchvision": get_model,
    "timm": timm.create_model,
    "detector": detector,
    "segmenter": segmenter,
    "own": lambda name: {f.__name__: f for f in OWN}[name](),
}


def calibrate(norm, inputs):
    """Gives a BatchNorm random statistics on the scale of what reaches it."""
    channels = inputs[0].transpose(0, 1).flatten(1)
    # The whole mean would fit one input so closely that another's rounding errors grow.
    mean = channels.mean(1) * 0.5
    variance = (channels - mean[:, None]).square().mean()
    norm.running_mean.copy_(mean)
    norm.running_var.uniform_(0.5, 1.5).mul_(variance)


@torch.no_grad()
def randomise(model, shape):
    """Makes a wrong layout show in the outputs, which a fresh model's would hide.

    Its scales and biases are the same in every channel, some branches start at zero, and the
    signal fades away under BatchNorm's default statistics.
    """
    for name, parameter in model.named_parameters():
        if parameter.min() == parameter.max():
            if name.endswith("bias"):
                parameter.normal_(0, 0.1)
            elif parameter.squeeze().ndim <= 1:
                parameter.uniform_(0.5, 1.0)
            else:
                parameter.normal_(0, 0.02)
    model.eval()
    norms = [each for each in model.modules() if getattr(each, "running_var", None) is not None]
    hooks = [norm.register_forward_pre_hook(calibrate) for norm in norms]
    model(torch.randn(4, *shape[1:]))
    for hook in hooks:
        hook.remove()


def build(model: Model):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    module = BUILDERS[model.source](model.name)
    randomise(module, model.shape)
    return module


def write(export: Export, path):
    model, shape = build(export.model), export.model.shape
    names = export.dynamic_axes()
    options = {"input_names": ["x"], "opset_version": export.opset, "external_data": False}
    if export.exporter == "torchscript":
        options |= {"dynamo": False, "dynamic_axes": {"x": names}}
    else:
        options |= {"dynamo": True, "verbose": False, "dynamic_shapes": (names,) if names else None}
        if 0 in names:  # torch.export takes an example's extent of 1 for a constant
            shape = (2, *shape[1:])
    unfinished = path.with_suffix(".part")
    torch.onnx.export(model, (torch.randn(shape),), unfinished, **options)
    unfinished.replace(path)
