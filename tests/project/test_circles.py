"""No two files need each other, directly or through others. The built objects are the evidence."""

import graphlib
import itertools
import re

import pytest
from toolchain import ROOT, compilations, run


def symbols_of(objects, option):
    """Yields each object's name with each of its global symbols that the option of nm picks."""
    names = {str(path): name for name, path in objects.items()}
    listing = run("nm", "--extern-only", "--format=posix", "--print-file-name", option, *names)
    for path, symbol in re.findall(r"^(.+): (\S+) ", listing, re.M):
        yield names[path], symbol


def find_circles(objects):
    """`objects` maps each source to its object. Yields lists of sources that need each other."""
    definers = {symbol: source for source, symbol in symbols_of(objects, "--defined-only")}
    needs = {source: [] for source in objects}
    for source, symbol in symbols_of(objects, "--undefined-only"):
        if symbol in definers and definers[symbol] not in needs[source]:
            needs[source].append(definers[symbol])
    assert any(needs.values()), "the objects have no symbols to go by"
    while True:
        try:
            graphlib.TopologicalSorter(needs).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
        yield circle
        for source, needed in itertools.pairwise(circle):
            needs[source].remove(needed)


def test_no_files_need_each_other(axismap_path):
    objects = {
        str(source.relative_to(ROOT)): output
        for source, output, _ in compilations(axismap_path)
        if output.is_relative_to(axismap_path.parents[1] / "src")
    }
    assert "src/move/cpu/run.c" in objects
    circles = [" needs ".join(circle) for circle in find_circles(objects)]
    assert not circles, "\n".join(circles)


@pytest.mark.parametrize(
    ("callees", "expected"), [("bcaed", ["abc", "de"]), ("bcaez", ["abc"]), ("bczez", [])]
)
def test_every_circle_is_found(tmp_path, callees, expected):
    objects = {name: tmp_path / f"{name}.o" for name in "abcde"}
    for name, callee in zip(objects, callees, strict=True):
        code = f"void {callee}(void); void {name}(void) {{ {callee}(); }}"
        run("cc", "-xc", "-c", "-", "-o", objects[name], input=code)
    assert sorted("".join(sorted(set(circle))) for circle in find_circles(objects)) == expected
