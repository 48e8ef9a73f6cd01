"""The public headers stand before and after Arrow's, nanoarrow's and DLPack's."""

import os
import subprocess

import pyarrow as pa
import pytest

ARROW_USE = """
int use(axm_tensor_type **type, struct ArrowArrayStream *stream, axm_tensor_array **array) {
    struct ArrowSchema field;
    struct ArrowArray storage;
    return stream->get_schema(stream, &field) || axm_tensor_type_import(type, &field, 0) ||
           stream->get_next(stream, &storage) || axm_tensor_array_import(array, *type, &storage, 0);
}
"""
DLPACK_USE = """
int use(DLManagedTensor *managed, axm_tensor *tensor, axm_owner *owner) {
    return managed->dl_tensor.ndim + axm_dlpack_import_legacy(managed, tensor, owner, 0);
}
"""
VERSIONED_USE = """
int use_versioned(const axm_tensor *tensor) {
    struct DLManagedTensorVersioned *managed;
    return axm_dlpack_export(tensor, true, 0, &managed, 0) + managed->dl_tensor.ndim;
}
"""
ARROW = "#include <arrow/c/abi.h>\n"

# nanoarrow's wheel has no headers. Unless they are on the include path, its guard stands in: it
# skips the structs of both interfaces once it sees a flag of the first.
NANOARROW = f"""
#if __has_include(<nanoarrow/nanoarrow.h>)
#include <nanoarrow/nanoarrow.h>
#elif !defined(ARROW_FLAG_DICTIONARY_ORDERED)
{ARROW}
#endif
"""
OTHERS = {
    "arrow": (ARROW, ARROW_USE),
    "nanoarrow": (NANOARROW, ARROW_USE),
    "dlpack": ("#include <dlpack/dlpack.h>\n", DLPACK_USE),
    "dlpack 1": ("#include <arrow/c/dlpack_abi.h>\n", DLPACK_USE + VERSIONED_USE),
}


@pytest.mark.parametrize("compiler", ["cc -xc -std=c11", "c++ -xc++ -std=c++17"])
@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("headers", [["axismap"], ["axismap", "arrow_abi"]], ids=" ".join)
@pytest.mark.parametrize("other", OTHERS)
def test_either_order(other, headers, ours_first, compiler, pytestconfig):
    theirs, use = OTHERS[other]
    ours = "".join(f"#include <axismap/{name}.h>\n" for name in headers)
    paths = ["-I", pytestconfig.rootpath / "include", "-isystem", pa.get_include()]
    result = subprocess.run(
        [*compiler.split(), "-Wall", "-Werror", "-c", "-o", os.devnull, *paths, "-"],
        input=(ours + theirs if ours_first else theirs + ours) + use,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
