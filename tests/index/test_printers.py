"""Random formulas are printed in each syntax, and the language itself computes their values."""

import subprocess

import pytest

SYMBOLS = {"a": 5, "b": 19, "c": 46}


@pytest.fixture(scope="module")
def rows(axismap_path):
    program = axismap_path.parents[1] / "tests" / "index" / "random_formulas"
    lines = subprocess.check_output([program], text=True).splitlines()
    assert sum("& ~" in line for line in lines) > 500
    return [line.split("\t") for line in lines]


def test_c(rows, tmp_path):
    lines = ["#include <stdio.h>", "int main(void) {"]
    lines += [f"long long {name} = {value};" for name, value in SYMBOLS.items()]
    lines += [f'if (({code}) != {value}) puts("{code}");' for value, code, _, _ in rows]
    command = ["gcc", "-xc", "-", "-Werror=parentheses", "-o", tmp_path / "check"]
    subprocess.run(command, input="\n".join([*lines, "}"]), text=True, check=True)
    assert subprocess.check_output([tmp_path / "check"], text=True) == ""


def test_python(rows):
    for value, _, *spellings in rows:
        for code in spellings:
            assert eval(code, {}, SYMBOLS) == int(value), code
