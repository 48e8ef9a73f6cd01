"""pip installs the package and the command from a checkout, a git URL and a wheel."""

import os
import shutil
import subprocess
import sys

import pytest

CHECK = """
import importlib.metadata, importlib.resources, axismap, numpy
assert axismap.convert(numpy.arange(6).reshape(2, 3), "HW", "WH").tolist()[0] == [0, 3]
assert (importlib.resources.files("axismap") / "py.typed").is_file()
assert importlib.metadata.version("axismap") == axismap.__version__
print(axismap.__version__)
"""


def run(*command, **options):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(
        command, capture_output=True, text=True, check=False, env=environment, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def checkout(pytestconfig, tmp_path_factory):
    """A repository of the working tree's sources, whether they are committed or not."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ["include", "domains", "src", "docs"]:
        shutil.copytree(pytestconfig.rootpath / name, folder / name)
    for path in pytestconfig.rootpath.glob("*.*"):
        if path.is_file() and path.name != ".git":
            shutil.copy(path, folder)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", *identity, "commit", "--quiet", "--message", "Sources", cwd=folder)
    return folder


@pytest.mark.skipif(
    "AXISMAP_LARGE_TESTS" not in os.environ and "CI" not in os.environ,
    reason="builds the library three times, and needs a package index: ./dev test --large",
)
@pytest.mark.parametrize("origin", ["checkout", "git", "wheel"])
def test_install(origin, checkout, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    source = f"git+{checkout.as_uri()}" if origin == "git" else checkout
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, checkout)
        (source,) = tmp_path.glob("axismap-*-cp311-abi3-*.whl")
    run(programs / "pip", "install", source)
    version = run(programs / "python", "-c", CHECK, cwd=tmp_path).strip()
    assert version in run(programs / "axismap", "--version")
