"""What the tests of the project as a whole share: its folders, and a way to run build tools."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
HEADERS = sorted((INCLUDE / "axismap").glob("*.h"))
RELEASES = sorted(Path(__file__).with_name("released").iterdir())
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# The lowest folder that needs each public header. axismap.h takes in all, so it counts as the top.
PUBLIC_HEADERS = {
    "tools/cli": "axismap",
    "tools/checkpoint": "checkpoint",
    "tools/compare": "compare",
    "arrow": "arrow_abi c_data column dlpack ipc owner tensor_array tensor_type",
    "move/cuda": "cuda",
    "move/threads": "thread_pool",
    "move": "isa plan",
    "index": "access emit expression indexer32 steps view",
    "graph": "graph remap",
    "domains": "depthwise feature filter matrix preset",
    "layout": "codec domain dtype indexer layout permutation shape tensor",
    "support": "base",
}
PART_OF_HEADER = {name: part for part, names in PUBLIC_HEADERS.items() for name in names.split()}


def run(*command, environment=None, **options):
    """Returns the output of a command that must succeed."""
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {name: str(value) for name, value in (environment or {}).items()},
        check=False,
        **options,
    )
    assert result.returncode == 0, f"{result.args}\n{result.stdout}{result.stderr}"
    return result.stdout


def includes(path):
    """Yields the name of each included header, and its file if it is the project's."""
    for quote, name in re.findall(r'^\s*#\s*include ([<"])(.+?)[>"]', path.read_text(), re.M):
        folders = [path.parent, ROOT / "src"] if quote == '"' else [ROOT / "include"]
        found = [folder / name for folder in folders if (folder / name).is_file()]
        yield name, found[0].resolve() if found else None


def compilations(axismap_path):
    """Yields the source, the object and the command of each file in the command's build."""
    for entry in json.loads((axismap_path.parents[1] / "compile_commands.json").read_text()):
        command = shlex.split(entry["command"])
        output = Path(entry["directory"], command[command.index("-o") + 1])
        yield Path(entry["file"]).resolve(), output.resolve(), command


def library(prefix, name):
    """An installed library. Its folder is lib, lib64 or a folder inside them, by system."""
    (path,) = prefix.glob(f"lib*/**/{name}")
    return path


def pkg_config(prefix, *arguments):
    folder = library(prefix, "axismap-core.pc").parent
    return run("pkg-config", *arguments, environment={"PKG_CONFIG_PATH": folder}).split()


def symbols(path, *options):
    """The global symbols that a library or an object file defines, or those that `options` pick."""
    listing = run("nm", "--extern-only", "--format=posix", *(options or ["--defined-only"]), path)
    return {line.split()[0] for line in listing.splitlines() if line and not line.endswith(":")}
