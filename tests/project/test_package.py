"""Programs outside the project build against it in each of the ways that it offers."""

import re
import shutil

import pytest
from toolchain import INCLUDE, ROOT, WARNINGS, library, pkg_config, run

CONSUMER = ROOT / "tests" / "project" / "consumer"
OUTPUTS = {"core": "RrGgBb\n", "whole": '{"shape":[3,4]}\n'}
C_LIBRARY = {"libc", "libm"}


def needed(path):
    """The shared libraries that a program or a library names."""
    return set(re.findall(r"NEEDED.*\[(lib[^.]+)", run("readelf", "--dynamic", path)))


def build(source, folder, *options):
    """Builds without optimising, which the kernels take long over."""
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None", *options)
    run("cmake", "--build", folder)


def check_programs(folder, names):
    for name in names:
        assert run(folder / name) == run(folder / f"{name}_static") == OUTPUTS[name]
        assert any("axismap" in each for each in needed(folder / name))
        assert not any("axismap" in each for each in needed(folder / f"{name}_static"))
    assert needed(folder / "core_static") <= C_LIBRARY


def test_cmake_package(prefix, tmp_path):
    build(CONSUMER, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    check_programs(tmp_path, ["core", "whole"])


def test_fetch_content(tmp_path):
    origin = tmp_path / "origin"
    for name in ("domains", "include", "src"):
        shutil.copytree(ROOT / name, origin / name)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ("git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.com")
    run(*git, "init", "--initial-branch=main")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=A copy")

    def made():
        built = (tmp_path / "build" / "_deps" / "axismap-build").rglob("*axismap*")
        return {path.name for path in built if path.is_file() and path.suffix in {"", ".a", ".so"}}

    build(CONSUMER, tmp_path / "build", f"-DGIT_URL={origin.as_uri()}", "-DNAMES=core_static")
    assert made() == {"libaxismap_core.a"}, "a subproject builds only what is linked"
    build(CONSUMER, tmp_path / "build", "-UNAMES")
    check_programs(tmp_path / "build", ["core", "whole"])
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "installed")
    assert not (tmp_path / "installed").exists(), "a subproject installs nothing unless asked"


def test_the_core_alone_builds_and_installs_without_other_packages(tmp_path):
    absent = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("cJSON", "PkgConfig")]
    build(ROOT, tmp_path / "core", "-DAXISMAP_CORE_ONLY=ON", *absent)
    run("cmake", "--install", tmp_path / "core", "--prefix", tmp_path / "installed")
    build(CONSUMER, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path / 'installed'}")
    check_programs(tmp_path / "build", ["core"])
    assert not (tmp_path / "build" / "whole").exists()


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
@pytest.mark.parametrize(
    ("package", "compiler", "source"),
    [("axismap-core", "cc", "core.c"), ("axismap", "c++", "whole.cpp")],
)
def test_pkg_config(prefix, tmp_path, package, compiler, source, static):
    flags = pkg_config(prefix, "--cflags", "--libs", *(["--static"] if static else []), package)
    if static:
        # The whole archive, so that the file has to name every library that any part needs.
        own = f"-l{package.replace('-', '_')}"
        whole = f"-Wl,--push-state,-Bstatic,--whole-archive,{own},--pop-state"
        flags[flags.index(own)] = whole
    program = tmp_path / "program"
    run(compiler, *WARNINGS, CONSUMER / source, *flags, "-o", program)

    search = {"LD_LIBRARY_PATH": library(prefix, "libaxismap.so").parent}
    assert run(program, environment=search) == OUTPUTS[source.partition(".")[0]]
    assert any("axismap" in name for name in needed(program)) != static


def test_the_shared_core_needs_the_c_library_alone(prefix):
    assert needed(library(prefix, "libaxismap_core.so")) <= C_LIBRARY
    assert "libcuda" not in " ".join(needed(library(prefix, "libaxismap.so")))


def test_the_command_and_its_manual_are_installed(prefix):
    (version,) = pkg_config(prefix, "--modversion", "axismap")
    assert f'AXM_VERSION_STRING "{version}"' in (INCLUDE / "axismap" / "base.h").read_text()
    assert version in run(prefix / "bin" / "axismap", "--version")
    assert "convert" in run("man", "axismap", environment={"MANPATH": prefix / "share" / "man"})
