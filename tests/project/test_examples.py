"""Runs the examples of README.md and docs/, each page in order and in an empty folder.

c, cpp    a whole program, which is built and run, or an excerpt of a file in docs/examples/
python    runs with the names that the page's earlier blocks left; >>> lines are a doctest
console   each `$ command` must print the lines below it, where ... stands for any text
text      straight after a program and a sentence with "prints", that program's output
"""

import doctest
import os
import re
import subprocess
import sys
import textwrap
from typing import NamedTuple

import pytest
from toolchain import ROOT, WARNINGS, library, pkg_config, run

# The tutorial and the page on PyTorch need real frameworks, so tests/frameworks runs them.
PAGES_OF_FRAMEWORKS = {"tutorial", "pytorch"}
PAGES = [
    page
    for page in [*ROOT.glob("README.md"), *sorted((ROOT / "docs").glob("*.md"))]
    if page.stem not in PAGES_OF_FRAMEWORKS
]
FENCE = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.S | re.M)
NOT_RUN = {"", "text", "sh", "cmake", "json", "toml"}
# Which kernels a plan uses depends on the processor.
NAMES_A_TIER = re.compile(r"\b(portable|ssse3|avx2|avx512|neon)\b")


class Block(NamedTuple):
    place: str
    language: str
    code: str
    output: str | None


def blocks_of(page):
    text = page.read_text()
    fences = list(FENCE.finditer(text))
    for fence, following in zip(fences, [*fences[1:], None], strict=False):
        output = None
        if following and following[2] == "text":
            between = text[fence.end() : following.start()].strip()
            if "prints" in between and "\n\n" not in between:
                output = textwrap.dedent(following[3])
        line = text.count("\n", 0, fence.start()) + 1
        yield Block(f"{page.name}:{line}", fence[2], textwrap.dedent(fence[3]), output)


def stripped_lines(text):
    return "\n".join(line.rstrip() for line in text.strip("\n").splitlines())


def check_output(place, shown, printed):
    lines = ["..." if NAMES_A_TIER.search(line) else line for line in shown.splitlines()]
    # A last line of ... may stand for no line at all.
    text = stripped_lines("\n".join(lines))
    pattern = ".*".join(map(re.escape, text.removesuffix("\n...").split("...")))
    pattern += r"(\n.*)?" if text.endswith("\n...") else ""
    matches = re.fullmatch(pattern, stripped_lines(printed), re.S)
    assert matches, f"{place} shows\n{shown}\nbut it prints\n{printed}"


def check_excerpt(block):
    """Indentation does not count, and a line of ... parts one excerpt from the next."""
    examples = [path for path in (ROOT / "docs" / "examples").rglob("*") if path.is_file()]
    texts = [" ".join(path.read_text().split()) for path in examples]
    for piece in re.split(r"^\s*(?:/\* )?\.\.\.(?: \*/)?$", block.code, flags=re.M):
        found = any(" ".join(piece.split()) in text for text in texts)
        assert found, f"{block.place} has no main(), and this is not in docs/examples:\n{piece}"


def run_program(block, prefix):
    compiler = {"c": ["cc", "-xc", "-std=c11"], "cpp": ["c++", "-xc++"]}[block.language]
    flags = pkg_config(prefix, "--cflags", "--libs", "axismap")
    search = f"-Wl,-rpath,{library(prefix, 'libaxismap.so').parent}"
    run(*compiler, *WARNINGS, "-", *flags, "-lm", search, "-o", "example", input=block.code)
    return run("./example")


def run_python(block, names):
    if not block.code.startswith(">>>"):
        exec(compile(block.code, block.place, "exec"), names)
        return
    session = doctest.DocTestParser().get_doctest(block.code, names, block.place, None, None)
    doctest.DebugRunner(optionflags=doctest.ELLIPSIS).run(session, clear_globs=False)
    names.update(session.globs)


def run_console(block):
    for entry in re.split(r"^\$ ", block.code, flags=re.M)[1:]:
        command, shown = re.split(r"(?<!\\)\n", entry, maxsplit=1)
        result = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"], capture_output=True, text=True, check=False
        )
        check_output(f"{block.place}, `{command}`,", shown, result.stdout)
        assert shown or result.returncode == 0, f"{block.place}: `{command}` fails in silence"


def run_block(block, names, prefix, capsys):
    printed = None
    if block.language in {"c", "cpp"} and re.search(r"\bmain\(", block.code):
        printed = run_program(block, prefix)
    elif block.language in {"c", "cpp", "cuda"}:
        check_excerpt(block)
    elif block.language == "python":
        run_python(block, names)
        printed = capsys.readouterr().out
    elif block.language == "console":
        run_console(block)
    else:
        assert block.language in NOT_RUN, f"{block.place}: cannot run {block.language}"
    if printed is not None and block.output is not None:
        check_output(block.place, block.output, printed)


def start_page(prefix, folder, monkeypatch):
    """Returns the names that the page's Python starts with."""
    monkeypatch.chdir(folder)
    programs = [str(prefix / "bin"), os.path.dirname(sys.executable)]
    monkeypatch.setenv("PATH", os.pathsep.join(programs), prepend=os.pathsep)
    return {"__name__": "__main__"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, prefix, tmp_path, monkeypatch, capsys):
    names = start_page(prefix, tmp_path, monkeypatch)
    for block in blocks_of(page):
        run_block(block, names, prefix, capsys)
