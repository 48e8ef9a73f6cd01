import pytest
from toolchain import run


@pytest.fixture(scope="session")
def prefix(axismap_path, tmp_path_factory):
    """The build, installed and then moved: nothing in it may remember where it was."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", axismap_path.parents[1], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")
