"""Each framework stores a tensor in one of its own layouts, and its memory is read as it lies."""

import ast
import ctypes
import importlib.util
import re
import runpy
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
import runners

# Channels leave a partial block, and every extent is above one.
FEATURES = {"N": 2, "C": 37, "H": 3, "W": 5}
VOLUMES = {"N": 2, "C": 37, "D": 7, "H": 3, "W": 5}
FILTERS = {"O": 37, "I": 19, "H": 3, "W": 5}
DEPTHWISE = {"C": 37, "M": 2, "H": 3, "W": 5}


def torch_format(name, x):
    import torch

    stored = torch.from_numpy(x).contiguous(memory_format=getattr(torch, name))
    return stored.as_strided([x.size], [1]).numpy()


def onednn_reorder(tag, x):
    """`tag` is a name in oneDNN's header, such as nChw8c, which stands for one such as aBcd8b."""
    onednn = runpy.run_path(Path(__file__).parents[1] / "bench" / "peers" / "onednn.py")
    header = Path("/usr/include/oneapi/dnnl/dnnl_types.h").read_text()
    (generic,) = re.findall(rf"\bdnnl_{tag} = dnnl_(\w+)", header) or [tag]
    if tag.startswith("G"):
        x = np.expand_dims(x, 2)  # each group has one input
    description = onednn["describe"]("tag", x, x.shape, onednn["TAGS"][generic])
    stored = np.full(onednn["LIBRARY"].dnnl_memory_desc_get_size(description) // 4, np.nan, "f4")
    onednn["reorder"](x, onednn["by_strides"](x), stored, description)()
    return stored


def torchao_scales(x):
    import torch
    from torchao.prototype.mx_formats.utils import to_blocked

    return to_blocked(torch.from_numpy(x)).numpy().ravel()


def ncnn_mat(x):
    import ncnn

    mat = ncnn.Mat(x.shape[2], x.shape[1], x.shape[0])
    mat.fill(0.0)
    planes = np.array(mat, copy=False)
    planes[...] = x
    return read_floats(planes.ctypes.data, mat.total())


def read_floats(address, count):
    return np.frombuffer(ctypes.string_at(address, 4 * count), "f4")


def padded_size(x, block):
    return x[:, 0].size * -(-x.shape[1] // block) * block


def mnn_host(x):
    from MNN import expr

    packed = expr.convert(expr.const(x, list(x.shape), expr.NCHW), expr.NC4HW4)
    return read_floats(packed.read().ctypes.data, padded_size(x, 4))


def mnn_avx2_session(x):
    """The input of a model that takes NC4HW4. MNN's wheel has no code for AVX-512."""
    import MNN

    if "avx2" not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip("MNN packs 8 channels only on AVX2")
    pooled = MNN.expr.max_pool(MNN.expr.placeholder(list(x.shape), MNN.expr.NC4HW4), [1, 1], [1, 1])
    with tempfile.NamedTemporaryFile() as model:
        MNN.expr.save([pooled], model.name)
        interpreter = MNN.Interpreter(model.name)
    tensor = interpreter.getSessionInput(interpreter.createSession())
    tensor.copyFrom(MNN.Tensor(x.shape, MNN.Halide_Type_Float, x, MNN.Tensor_DimensionType_Caffe))
    return read_floats(tensor.getNumpyData().ctypes.data, padded_size(x, 8))


def vela_bricks(x):
    """Puts each element at the address that Arm's compiler gives it."""
    from ethosu.vela import architecture_features, data_type, tensor

    x = x.transpose(0, 2, 3, 1)
    chip = architecture_features.create_default_arch(
        architecture_features.Accelerator.Ethos_U55_128
    )
    bricks = tensor.Tensor(list(x.shape), data_type.DataType.int32, "x")
    bricks.purpose = tensor.TensorPurpose.FeatureMap
    bricks.force_linear_format = False
    bricks.set_format(tensor.TensorFormat.NHCWB16, chip)
    bricks.address = 0
    stored = np.zeros(bricks.storage_size() // 4, "f4")
    for index, value in np.ndenumerate(x):
        stored[int(bricks.address_for_coordinate(list(index))) // 4] = value
    return stored


def coreml_weights(name, input_shape, torch_weights):
    """The constant that coremltools makes of a layer of PyTorch."""
    import torch

    with pytest.MonkeyPatch.context() as patch:
        # It would load its TensorFlow converter too, which is written for far older releases.
        patch.setitem(sys.modules, "tensorflow", None)
        import coremltools

    class Layer(torch.nn.Module):
        def forward(self, x):
            return runners.run_torch(name, x, torch_weights)

    exported = torch.export.export(Layer().eval(), (torch.zeros(input_shape),))
    program = coremltools.convert(
        exported.run_decompositions({}),
        convert_to="milinternal",
        compute_precision=coremltools.precision.FLOAT32,
    )
    (weight,) = [op.weight for op in program["main"].operations if "weight" in op.inputs]
    return weight.val


@cache
def vllm_functions():
    """Its reference packers. Importing vLLM needs all its dependencies, and these need none."""
    import torch

    folder = Path(importlib.util.find_spec("vllm").origin).parent
    folder /= "model_executor/layers/quantization/utils"
    wanted = {"get_pack_factor", "pack_rows", "pack_cols", "gptq_pack", "awq_pack"}
    wanted |= {"GPTQ_MARLIN_TILE", "get_weight_perm", "marlin_permute_weights", "marlin_weights"}
    wanted |= {"get_scale_perms", "marlin_permute_scales", "marlin_permute_bias", "unpack_cols"}
    wanted |= {"marlin_zero_points", "awq_to_marlin_zero_points"}
    names = {"torch": torch, "np": np, "numpy": np}
    for file in ("quant_utils.py", "marlin_utils.py", "marlin_utils_test.py"):
        for node in ast.parse((folder / file).read_text()).body:
            name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else None
            if getattr(node, "name", name) in wanted:
                exec(ast.unparse(node), names)
    return names


def vllm_words(function, codes):
    import torch

    return vllm_functions()[function](torch.from_numpy(codes), 4, *codes.shape).numpy()


def vllm_marlin_words(codes):
    import torch

    vllm = vllm_functions()
    order = vllm["get_weight_perm"](4)
    return vllm["marlin_weights"](torch.from_numpy(codes), *codes.shape, 4, order).numpy()


def vllm_scales(x):
    import torch

    groups, outputs = x.shape
    permute = vllm_functions()["marlin_permute_scales"]
    return permute(torch.from_numpy(x), 128 * groups, outputs, 128).numpy().ravel()


def vllm_bias(x):
    import torch

    return vllm_functions()["marlin_permute_bias"](torch.from_numpy(x)).numpy()


def vllm_marlin_zeros(codes):
    import torch

    return vllm_functions()["marlin_zero_points"](torch.from_numpy(codes), *codes.shape, 4).numpy()


# For each preset: the function that packs zero points, of shape [G,N], into 32-bit words.
ZERO_POINT_PACKERS = {
    "awq:qzeros": partial(vllm_words, "awq_pack"),
    "marlin:qzeros": vllm_marlin_zeros,
}

# For each preset: the function that packs 4-bit codes, of shape [K,N], into 32-bit words.
WORD_PACKERS = {
    "gptq:qweight": partial(vllm_words, "gptq_pack"),
    "awq:qweight": partial(vllm_words, "awq_pack"),
    "marlin:qweight": vllm_marlin_words,
}

ONEDNN_TAGS = [
    (FEATURES, "nChw8c nChw16c"),
    (VOLUMES, "nCdhw16c"),
    (FILTERS, "OIhw8i8o OIhw16i16o OIhw8i16o2i OIhw4i16o4i Ohwi16o"),
    (DEPTHWISE, "Goihw8g Goihw16g"),
]

# For each preset: the extents of a plain tensor, and the function that stores it.
PACKERS = {
    "amx:int8": ({"K": 70, "N": 131}, partial(onednn_reorder, "BA16a64b4a")),
    "amx:bf16": ({"K": 70, "N": 131}, partial(onednn_reorder, "BA16a64b2a")),
    "marlin:scales": ({"G": 3, "N": 5 * 64}, vllm_scales),
    "marlin:channel_scales": ({"G": 1, "N": 5 * 64}, vllm_scales),
    "marlin:bias": ({"N": 5 * 64}, vllm_bias),
    "nvfp4:scales": ({"R": 200, "C": 10}, torchao_scales),
    "mxfp4:scales": ({"R": 131, "C": 7}, torchao_scales),
    "ncnn:mat": ({"C": 3, "H": 5, "W": 7}, ncnn_mat),
    "torch:contiguous": (FEATURES, partial(torch_format, "contiguous_format")),
    "torch:channels_last": (FEATURES, partial(torch_format, "channels_last")),
    "mnn:C4NHW4": (FEATURES, mnn_host),
    "mnn3:NC4HW4": (FEATURES, mnn_host),
    "mnn3:NC8HW8": (FEATURES, mnn_avx2_session),
    "ethos-u:NHCWB16": (FEATURES, vela_bricks),
} | {
    f"onednn:{tag}": (extents, partial(onednn_reorder, tag))
    for extents, tags in ONEDNN_TAGS
    for tag in tags.split()
}
