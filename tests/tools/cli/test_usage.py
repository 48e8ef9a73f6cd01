"""Help, and command lines that are wrong."""

import re
from pathlib import Path

import numpy as np
import pytest
from handmade import assert_same, counting

DOCS = Path(__file__).resolve().parents[3] / "docs"


@pytest.fixture
def helps(axismap_cli):
    listing = axismap_cli("--help").stdout.split("commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listing.splitlines()]
    assert {"convert", "info", "weights"} <= set(names)
    return {name: axismap_cli(name, "x", "-h").stdout for name in names}


def test_version(axismap_cli):
    assert re.fullmatch(r"axismap \d+\.\d+\.\d+\n", axismap_cli("--version").stdout)


def test_each_command_has_help_with_examples(axismap_cli, helps):
    for name, text in helps.items():
        assert text.startswith(f"usage: axismap {name}")
        assert f"examples:\n  axismap {name}" in text
        assert text == axismap_cli("help", name).stdout


@pytest.mark.parametrize("page", ["cli.md", "axismap.1"])
def test_the_manuals_have_every_command_and_option(helps, page):
    manual = (DOCS / page).read_text().replace("\\-", "-")
    options = set(re.findall(r"^  (--[a-z-]+)", "".join(helps.values()), re.M))
    wanted = options | {f"axismap {name}" for name in helps}
    assert [word for word in wanted if word not in manual] == []


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "give a command: convert"),
        ("transpose", '"transpose" is not a command'),
        ("convert a.npy", "usage: axismap convert IN OUT"),
        ("convert a.npy b.npy -to NHWC", '"-to" is an argument too many'),
        ("convert a.npy b.npy --too NHWC", "no option --too"),
        ("convert a.npy b.npy --json", "no option --json"),
        ("convert a.npy b.npy --from --to NHWC", "--from needs a value"),
        ("convert a.npy b.npy --to A --to B", "--to is given twice"),
        ("convert a.npy b.npy --axis C=2 --axis c=3", "C=3 contradicts C=2"),
        ("convert a.npy b.npy --axis 20", "--axis: "),
        ("convert a.npy b.npy --cast f4", "--cast: "),
        ("convert a.npy b.npy --along CC", "--along: "),
        ("convert a.npy b.npy --threads -1", "--threads: "),
        ("convert a.npy b.npy --threads 1025", "1024"),
        ("convert a.npy b.npy --zero-point 1.5", "--zero-point: "),
        *[
            (f"convert a.npy b.npy --mean={bad}", "--mean: ")
            for bad in ["", "1,,2", "1-2", "nan", "1e999"]
        ],
        *[
            (f"info a.bin --shape {bad}", "--shape: ")
            for bad in ["1,,2", "2x", "[1,2", "1,-1", "1.5", "[1]2"]
        ],
        ("info a.npy --json=yes", "takes no value"),
        ("info a.npy", "a.npy: cannot open: No such file"),
        ("info .", "this is a folder"),
        (f"info {'é/' * 900}a.npy", "é/a.npy: cannot open: No such file"),
        ("info \udcff\x9b", "\\xff\\u009b: cannot open"),
    ],
    ids=lambda text: ascii(text[:50]),
)
def test_errors(axismap_cli, line, words):
    assert words in axismap_cli.error(*line.split())


def test_any_path(axismap_cli, tmp_path):
    (tmp_path / "mes données").mkdir()
    output = f"mes données/{'é' * 125}.npy"
    np.save(tmp_path / "--été 1.npy", counting(2, 3))
    axismap_cli("convert", "--from=HW", "--to=WH", "--", "--été 1.npy", output)
    assert_same(np.load(tmp_path / output), counting(2, 3).T)
