"""The tensor columns that Hugging Face datasets and Ray write."""

import json
import os
import subprocess
import sys

import axismap
import datasets
import numpy as np
import pyarrow as pa
import pytest

EXTENTS = (2, 5, 3, 7, 4)
LAYOUTS = ["--from", "NHWC", "--to", "NCHW"]


def sample(*shape, dtype="uint8"):
    return np.random.default_rng(0).integers(0, 250, shape).astype(dtype)


def saved(folder, feature, rows):
    features = datasets.Features({"label": datasets.Value("int8"), "x": feature})
    dataset = datasets.Dataset.from_dict({"label": range(len(rows)), "x": rows}, features)
    dataset.save_to_disk(folder / "dataset")
    (path,) = (folder / "dataset").glob("*.arrow")
    return dataset, path


@pytest.mark.parametrize("is_dynamic", [False, True])
@pytest.mark.parametrize("rank", [2, 3, 4, 5])
def test_hugging_face_arrays(axismap_cli, tmp_path, rank, is_dynamic):
    x = sample(11, *EXTENTS[:rank], dtype="float32")
    shape = (None if is_dynamic else EXTENTS[0], *EXTENTS[1:rank])
    dataset, path = saved(tmp_path, getattr(datasets, f"Array{rank}D")(shape, "float32"), list(x))
    source = "NABCDE"[: rank + 1]
    target = "N" + source[-1] + source[1:-1]
    expected = np.moveaxis(x, -1, 1)

    axismap_cli("convert", path, "y.npy", "--from", source, "--to", target)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), expected, strict=True)
    column = dataset.select([7, 2, 3]).with_format("arrow")[:]["x"]
    result = axismap.TensorArray(axismap.convert(column, source, target))
    np.testing.assert_array_equal(result.to_numpy(), expected[[7, 2, 3]], strict=True)


def test_hugging_face_embeddings_and_ragged_rows(axismap_cli, tmp_path):
    x = sample(5, 6, dtype="float32")
    _, path = saved(tmp_path, datasets.List(datasets.Value("float32")), list(x))
    axismap_cli("convert", path, "y.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), x, strict=True)

    _, path = saved(tmp_path, datasets.Array2D((None, 6), "float32"), [x, x, x[:4]])
    assert "row 2 is ragged" in axismap_cli.error("convert", path, "y.npy")


def test_a_null_row_and_the_labels_are_kept(axismap_cli, tmp_path):
    x = sample(3, 2, 5, 3)
    _, path = saved(tmp_path, datasets.Array3D((2, 5, 3), "uint8"), [x[0], None, x[2]])
    axismap_cli("convert", path, "y.arrow", *LAYOUTS)
    table = pa.ipc.open_file(tmp_path / "y.arrow").read_all()
    first, _, last = x.transpose(0, 3, 1, 2).reshape(3, -1).tolist()
    assert table.to_pydict() == {"label": [0, 1, 2], "x": [first, None, last]}


# Ray reads its setting at import, and registers its types with pyarrow for the whole process.
RAY = """
import sys, axismap, numpy as np, pyarrow as pa, ray.data
from ray.data.block import BlockAccessor
from ray.data._internal.tensor_extensions.arrow import FixedShapeTensorFormat

context = ray.data.DataContext.get_current()
context.arrow_fixed_shape_tensor_format = FixedShapeTensorFormat[sys.argv[1]]
x = np.load("x.npy")
block = BlockAccessor.batch_to_arrow_block({"id": np.arange(len(x)), "x": x})
with pa.ipc.new_file("x.arrow", block.schema) as writer:
    writer.write_table(block, max_chunksize=4)
if sys.argv[2] == "json":  # Ray will not read its own pickle
    assert np.array_equal(axismap.TensorArray(block["x"][1:]).to_numpy(), x[1:])
"""


@pytest.mark.parametrize(
    ("version", "is_pickled", "name"),
    [
        ("V1", False, b"ray.data.arrow_tensor"),
        ("V2", False, b"ray.data.arrow_tensor_v2"),
        ("V2", True, b"ray.data.arrow_tensor_v2"),
    ],
)
def test_ray_tensors(axismap_cli, tmp_path, version, is_pickled, name):
    x = sample(7, 2, 5, 3)
    np.save(tmp_path / "x.npy", x)
    setting = {"RAY_DATA_ARROW_EXTENSION_SERIALIZATION_CLOUDPICKLE": str(int(is_pickled))}
    command = [sys.executable, "-c", RAY, version, "pickle" if is_pickled else "json"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | setting, check=True)
    assert (
        pa.ipc.open_file(tmp_path / "x.arrow").schema[1].metadata[b"ARROW:extension:name"] == name
    )

    stored = x.reshape(7, 30) if is_pickled else x
    (listed,) = json.loads(axismap_cli("info", "x.arrow", "--json").stdout)["tensors"]
    assert listed == {"name": "x", "dtype": "u8", "shape": list(stored.shape)}
    flat = ["--from", "N(HWC)", "--axis", "H=2", "--axis", "W=5", "--to", "NCHW"]
    axismap_cli("convert", "x.arrow", "y.npy", *(flat if is_pickled else LAYOUTS))
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), x.transpose(0, 3, 1, 2), strict=True)
