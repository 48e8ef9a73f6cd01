import math
import re

import numpy as np
import pytest
from packing import extent_options, place, random_layout, shape_option


def line_for(layout, shape, offset, element_size=4):
    index = ",".join(map(str, np.unravel_index(offset, shape)))
    layout = layout.replace(" -", "-")
    return f"offset {offset} in {layout}: index [{index}], byte {offset * element_size}"


@pytest.mark.parametrize("words", [["N=0", "C=1", "H=2", "W=3"], ["w=3, h=2 c=1", "n=0"]])
def test_coordinates_give_an_offset(axismap_cli, words):
    output = axismap_cli("index", "NHWC", "--shape", "1,720,1280,3", "--dtype", "u16", *words)
    assert output.stdout == "N=0 H=2 W=3 C=1\noffset 7690 in NHWC: index [0,2,3,1], byte 15380\n"


def test_offsets_past_32_bits(axismap_cli):
    shape = (70001, 70003, 5)
    output = axismap_cli("index", "HWC", *shape_option(shape), "--offset", math.prod(shape) - 2)
    assert output.stdout.splitlines() == [
        "H=70000 W=70002 C=3",
        line_for("HWC", shape, math.prod(shape) - 2),
    ]


@pytest.mark.parametrize("seed", range(25))
def test_every_answer_agrees_with_numpy(axismap_cli, seed):
    def answer(*words):
        return re.sub("(?<! in) -", "-", axismap_cli(*words).stdout).splitlines()

    random = np.random.default_rng(seed)
    extents = {"A": 3, "B": 5, "C": 7}
    source, target = random_layout(random, "ABC"), random_layout(random, "ABC")
    shape, offsets = place(source, extents)
    target_shape, target_offsets = place(target, extents)
    command = "index", source, *shape_option(shape), *extent_options(extents), "--to", target
    for offset in random.integers(math.prod(shape), size=4):
        first, *places = answer(*command, "--offset", offset)
        if offset not in offsets:
            assert [first, *places] == ["padding", line_for(source, shape, offset)]
            continue
        (at,) = np.argwhere(offsets == offset)
        coordinates = [f"{axis}={value}" for axis, value in zip("ABC", at, strict=True)]
        assert sorted(first.split()) == coordinates
        assert places == [
            line_for(source, shape, offset),
            line_for(target, target_shape, target_offsets[tuple(at)]),
        ]
        assert answer(*command, *coordinates) == [first, *places]


def test_a_4_bit_preset_takes_the_integers_that_convert_takes(axismap_cli):
    def places(line):
        return axismap_cli("index", *line.split(), "K=9", "N=3").stdout.splitlines()[1:]

    # GPTQ has K=9 in the second half-byte of word [1,3].
    gptq = f"offset 537 in K(N8k): index [1,25], byte {(64 + 3) * 4}, high half"
    assert places("gptq:qweight --shape=2,64 --dtype=i32") == [gptq]
    assert places("gptq:qweight --shape=2,512") == [gptq]
    plain = f"offset 579 in KN: index [9,3], byte {(9 * 64 + 3) * 2}"
    assert places("KN --shape=16,64 --dtype=i16 --to=gptq:qweight") == [plain, gptq]
    unpacked = "offset 579 in KN: index [9,3], byte 579"
    assert places("gptq:qweight --shape=2,64 --dtype=i32 --to=KN") == [gptq, unpacked]
    assert places("KN --shape=16,64 --to=gptq:qweight") == [unpacked, gptq]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "axis H has no coordinate"),
        (["H=1"], "axis C has no coordinate"),
        (["H=1", "C=5"], "C=5 is out of range; give a coordinate below 5"),
        (["H=1", "C=-1"], '"C=-1" is no coordinate'),
        (["H=1", "C=1x"], '"C=1x" is no coordinate'),
        (["H=1", "C=99999999999999999999"], "is no coordinate"),
        (["H=1", "h=1"], "axis H has two coordinates"),
        (["H=1", "W=1"], "no axis W"),
        (["--offset", "24"], "there are 24"),
        (["--offset", "-1"], "--offset"),
        (["--offset", "0", "H=1"], "not both"),
        (["--offset", "0", "--to", "HW"], "axes"),
    ],
)
def test_errors(axismap_cli, arguments, words):
    assert words in axismap_cli.error("index", "HC4c", "--shape=3,2,4", "--axis=C=5", *arguments)
