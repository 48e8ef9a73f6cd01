"""Lists what compiled programs depend on: exported symbols, struct layouts and enum values.

abi.txt holds the list. After adding to the interface, run `./dev abi` to write it again.
"""

import re
import tempfile
from pathlib import Path

from toolchain import HEADERS, INCLUDE, run

RECORD = Path(__file__).with_name("abi.txt")
PREFACE = """\
# What programs built against axismap depend on. Sizes and offsets are those of 64-bit Linux.
# ./dev abi writes this file. A release may add lines, and lengthen a struct that says it may grow.
"""


def declarations(header):
    return re.sub(r"/\*.*?\*/|^#[^\n]*", "", header.read_text(), flags=re.S | re.M)


def exports(headers=HEADERS):
    pattern = re.compile(r"\bAXM_API\b[^;(]*\b(axm_\w+)[(;]")
    return sorted(name for header in headers for name in pattern.findall(declarations(header)))


def constants(header):
    """Yields C expressions whose values the header fixes."""
    pattern = r"\b(struct|enum) (axm_\w+) \{(.*?)^\}"
    for kind, name, body in re.findall(pattern, declarations(header), re.S | re.M):
        if kind == "enum":
            yield from re.findall(r"\bAXM_\w+", body)
            continue
        yield f"sizeof(struct {name})"
        without_function_types = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", body, flags=re.S)
        for field in re.findall(r"(\w+)(?:\[[^;]*\])?[,;]", without_function_types):
            yield f"offsetof(struct {name}, {field})"


def constant_values():
    expressions = [expression for header in HEADERS for expression in constants(header)]
    program = [
        "#include <stdio.h>",
        *(f"#include <axismap/{header.name}>" for header in HEADERS),
        "int main(void) {",
        *(f'printf("{each} = %lld\\n", (long long){each});' for each in expressions),
        "}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        run("cc", "-xc", "-I", INCLUDE, "-", "-o", f"{folder}/values", input="\n".join(program))
        return run(f"{folder}/values").splitlines()


if __name__ == "__main__":
    RECORD.write_text(PREFACE + "".join(f"{line}\n" for line in exports() + constant_values()))
