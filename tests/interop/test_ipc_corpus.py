"""Arrow's own integration files, and some of other writers', where the test data has them."""

import gzip
import json

import numpy as np
import pyarrow as pa
import pytest
from arrow_tables import assert_same, counting, logical_rows, read, tensor_column, write


@pytest.fixture(scope="module")
def corpus(shared_dir):
    paths = (shared_dir / "arrow-files").glob("*/*")
    found = sorted(path for path in paths if path.suffix != ".gz")
    assert len(found) > 100
    return found


def test_info_gives_the_columns_and_rows_of_every_file(axismap_cli, corpus):
    for path in corpus:
        if path.parent.name == "peers":
            table = read(path)
            columns, rows = table.column_names, table.num_rows
        else:
            truth = json.loads(gzip.decompress(path.with_suffix(".json.gz").read_bytes()))
            columns = [field["name"] for field in truth["schema"]["fields"]]
            rows = sum(batch["count"] for batch in truth["batches"])
        info = json.loads(axismap_cli("info", path, "--json").stdout)
        assert (info["columns"], info["rows"]) == (columns, rows), path


@pytest.mark.parametrize("target", ["copy.arrow", "copy.arrows"])
def test_a_rewrite_keeps_all_of_every_file(ipc_copy, tmp_path, corpus, target):
    for path in corpus:
        ipc_copy(path, tmp_path / target)
        copy, original = (read(each, validate=False) for each in (tmp_path / target, path))
        assert copy.equals(original, check_metadata=True), path


def test_a_tensor_column_is_found_between_columns_of_every_type(axismap_cli, tmp_path, corpus):
    for path in corpus:
        if path.suffix != ".stream" or path.parent.name != "cpp-21.0.0":
            continue
        for batch in read(path).to_batches()[-1:]:
            stored = counting(batch.num_rows, 2, 3)
            fields = [*batch.schema, pa.field("t", tensor_column(stored).type), *batch.schema]
            arrays = [*batch.columns, tensor_column(stored), *batch.columns]
            write(tmp_path / "in.arrows", [pa.record_batch(arrays, schema=pa.schema(fields))])
            axismap_cli("convert", "in.arrows", "out.arrow", "--from", "NHW", "--to", "NWH")
            result, original = read(tmp_path / "out.arrow"), read(tmp_path / "in.arrows")
            assert_same(logical_rows(result["t"]), stored.transpose(0, 2, 1))
            at = batch.num_columns
            assert result.remove_column(at).equals(original.remove_column(at), True), path


@pytest.mark.parametrize(
    "name", ["polars_ext.arrow", "pyarrow.arrow", "pyarrow.arrows", "pyarrow.feather"]
)
def test_the_tensors_of_other_writers(axismap_cli, tmp_path, shared_dir, name):
    path = shared_dir / "arrow-files" / "peers" / name
    axismap_cli("convert", path, "x.npy")
    assert_same(np.load(tmp_path / "x.npy"), logical_rows(read(path)["t"]))
