"""`weights`: rules, records, and what is copied."""

import numpy as np
import pytest
from checkpoints import assert_holds, metadata, rules
from handmade import assert_same, counting, described, safetensors, split_safetensors
from safetensors.numpy import load_file, save_file

MODEL = {
    "a.conv.weight": counting(2, 3, 5, 7, dtype=np.float32),
    "a.conv.bias": counting(2, dtype=np.float32),
    "b.dw.weight": counting(6, 1, 5, 7, dtype=np.float16),
    "steps": np.array(9),
}
CONV = "*.conv.weight: torch:conv -> keras:conv"
DEPTHWISE = "*.dw.*: torch:depthwise -> tflite:depthwise M=2"
CONVERTED = MODEL | {
    "a.conv.weight": MODEL["a.conv.weight"].transpose(2, 3, 1, 0),
    "b.dw.weight": MODEL["b.dw.weight"].transpose(1, 2, 3, 0),
}
IN, OUT = "in.safetensors", "out.safetensors"


@pytest.fixture(autouse=True)
def _model(tmp_path):
    save_file(MODEL, tmp_path / IN, {"format": "pt"})


def test_it_converts_records_and_reports(axismap_cli, tmp_path):
    assert axismap_cli("weights", IN, OUT, *rules(CONV, DEPTHWISE)).stdout.splitlines() == [
        "a.conv.weight  OIHW [2,3,5,7] -> HWIO [5,7,3,2]",
        "b.dw.weight    (CM)1HW [6,1,5,7] -> 1HW(CM) [1,5,7,6]",
        "2 converted, 0 skipped, 2 copied",
    ]
    assert_holds(tmp_path / OUT, CONVERTED)
    assert metadata(tmp_path / OUT) == {
        "format": "tf",
        "axismap.from.a.conv.weight": "OIHW",
        "axismap.from.b.dw.weight": "(CM)1HW",
        "axismap.layout.a.conv.weight": "HWIO H=5 W=7 I=3 O=2",
        "axismap.layout.b.dw.weight": "1HW(CM) H=5 W=7 C=3 M=2",
    }


def test_a_second_run_changes_nothing(axismap_cli, tmp_path):
    axismap_cli("weights", IN, IN, *rules(CONV, DEPTHWISE))
    once = (tmp_path / IN).read_bytes()
    report = axismap_cli("weights", IN, IN, *rules(CONV, DEPTHWISE)).stdout
    assert "already HWIO" in report
    assert "0 converted, 2 skipped" in report
    assert (tmp_path / IN).read_bytes() == once


def test_the_record_supplies_true_extents(axismap_cli, tmp_path):
    axismap_cli("weights", IN, OUT, "--pad", 1, *rules("*conv.w*: OIHW -> OIHW8i", DEPTHWISE))
    assert (load_file(tmp_path / OUT)["a.conv.weight"][..., 3:] == 1).all()
    axismap_cli("weights", OUT, OUT, *rules("*conv.w*: OIHW8i -> oihw", "*dw*: 1HW(CM)->(CM)1HW"))
    assert_holds(tmp_path / OUT, MODEL)
    assert metadata(tmp_path / OUT)["axismap.layout.a.conv.weight"] == "OIHW O=2 I=3 H=5 W=7"


def test_convert_reads_the_record_and_keeps_it_true(axismap_cli, tmp_path):
    axismap_cli("weights", IN, OUT, *rules(DEPTHWISE))
    axismap_cli("convert", OUT, OUT, "--tensor", "b.dw.weight", "--to", "HWCM")
    assert metadata(tmp_path / OUT)["axismap.layout.b.dw.weight"] == "HWCM H=5 W=7 C=3 M=2"
    assert_same(
        load_file(tmp_path / OUT)["b.dw.weight"], CONVERTED["b.dw.weight"].reshape(5, 7, 3, 2)
    )


@pytest.mark.parametrize(
    "rule",
    ["*conv.weight: OIHW -> OHWI", "*dw*: 1HW(CM) -> HWCM M=1", "*dw*: HWCM -> 1HW(CM) M=3"],
)
def test_a_rule_may_not_contradict_the_record(axismap_cli, rule):
    axismap_cli("weights", IN, IN, *rules(CONV, DEPTHWISE))
    assert "contradicts its layout on record" in axismap_cli.error("weights", IN, OUT, *rules(rule))


@pytest.mark.parametrize("record", ["(", "HWIO H=99"])
def test_a_damaged_record(axismap_cli, tmp_path, record):
    save_file(MODEL, tmp_path / IN, {"axismap.layout.a.conv.weight": record})
    assert '"a.conv.weight"' in axismap_cli.error("weights", IN, OUT, *rules(CONV))


@pytest.mark.parametrize(
    ("first", "second"),
    [("a.conv.weight", "*v.weight"), ("?.[a-c]*t", "a.conv.weight"), ("a.conv.weight",) * 2],
)
def test_a_rule_that_never_wins_is_an_error_unless_it_is_overridden(
    axismap_cli, tmp_path, first, second
):
    first, second = f"{first}: OIHW->HWIO", f"{second}: OI->IO"
    (tmp_path / "first").write_text(first)
    (tmp_path / "second").write_text(second)
    for words in (
        rules(first, second),
        ["--rules=first", "--rules=second"],
        ["--rules=first", *rules(second)],
    ):
        assert "put it before that rule" in axismap_cli.error("weights", IN, OUT, *words)
    assert (
        "it does nothing" in axismap_cli("weights", IN, OUT, *rules(first), "--rules=second").stderr
    )
    assert_same(load_file(tmp_path / OUT)["a.conv.weight"], CONVERTED["a.conv.weight"])


def test_a_rule_that_another_checkpoint_may_need_is_only_a_note(axismap_cli):
    line = ["weights", IN, OUT, "--allow-unmatched"]
    assert "it does nothing" in axismap_cli(*line, *rules("a.*: as x.*", "*.bias: as *.b")).stderr
    assert "put it before" in axismap_cli.error(*line, *rules("a.*: as x.*", "a.*.bias: drop"))
    beaten = rules("[ab].*: as x.*", "a.conv.weight: drop")
    assert "put it before" in axismap_cli.error(*line, *beaten)


def test_names_with_colons_and_brackets(axismap_cli, tmp_path):
    save_file({"dense[0]/kernel:0": counting(2, 3)}, tmp_path / IN)
    axismap_cli("weights", IN, OUT, *rules("dense[0]/kernel:0: keras:dense -> torch:dense"))
    assert_holds(tmp_path / OUT, {"dense[0]/kernel:0": counting(2, 3).T})


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("conv.weight: OIHW -> HWIO", ['rule "conv.weight"', "matches no tensor"]),
        ("a.conv.*: OIHW -> HWIO", ['tensor "a.conv.bias"', "rank 1", "narrow the glob"]),
        ("*.dw.*: (CM)1HW -> HWCM", ['tensor "b.dw.weight"', "as in M=1"]),
        ("*:OIHW->HWIO", ["is not a rule"]),
        ("*: OIHW HWIO", ["is not a rule"]),
        ("*: OIHW -> HWCM", ["same axes"]),
        ("*: OIHW -> HWIO M=two", ["M=two"]),
        ("*: OIHW -> torch:convolution", ["torch:convolution"]),
    ],
)
@pytest.mark.parametrize("mode", [[], ["--dry-run"]])
def test_errors_come_before_any_output(axismap_cli, tmp_path, rule, words, mode):
    message = axismap_cli.error("weights", IN, OUT, *rules(CONV, rule), *mode)
    assert [word for word in words if word not in message] == [], message
    assert [path.name for path in tmp_path.iterdir()] == [IN]


def test_a_dry_run(axismap_cli, tmp_path):
    report = axismap_cli("weights", IN, OUT, *rules(CONV), "--dry-run").stdout
    assert "OIHW [2,3,5,7] -> HWIO [5,7,3,2]" in report
    assert not (tmp_path / OUT).exists()


def test_it_needs_rules_and_safetensors(axismap_cli, tmp_path):
    assert "--rule" in axismap_cli.error("weights", IN, OUT)
    assert "out.npy: " in axismap_cli.error("weights", IN, "out.npy", *rules(CONV))
    np.save(tmp_path / "in.npy", counting(2))
    assert "in.npy: " in axismap_cli.error("weights", "in.npy", OUT, *rules(CONV))


@pytest.mark.parametrize("name", ["out.npz", "out.npy", "out.bin", "out.pt", "out"])
def test_the_remedy_for_another_output_works(axismap_cli, name):
    message = axismap_cli.error("weights", IN, name, *rules(CONV))
    assert message.endswith("; end the name with .safetensors\n")
    axismap_cli("weights", IN, f"{name}.safetensors", *rules(CONV))


@pytest.mark.parametrize("name", ["model.bin", "model.pt"])
@pytest.mark.parametrize(
    ("content", "remedy"),
    [(b"PK\3\4zip", "checkpoint as safetensors"), (bytes(99), "save it as one"), (b"", "again")],
)
def test_no_remedy_names_an_option_that_it_lacks(axismap_cli, tmp_path, name, content, remedy):
    (tmp_path / name).write_bytes(content)
    assert axismap_cli.error("weights", name, OUT, *rules(CONV)).endswith(f"{remedy}\n")
    (tmp_path / IN).rename(tmp_path / name)
    axismap_cli("weights", name, OUT, *rules(CONV, DEPTHWISE))
    assert_holds(tmp_path / OUT, CONVERTED)


def test_unknown_types_are_copied_as_bytes(axismap_cli, tmp_path):
    header = {"packed": described("F4", [2, 3], 0, 3), "w": described("U8", [2, 2], 3, 7)}
    (tmp_path / IN).write_bytes(safetensors(header, b"abc1234"))
    axismap_cli("weights", IN, OUT, *rules("w: OI -> IO"))
    records = {
        "__metadata__": {"format": "pt", "axismap.layout.w": "IO I=2 O=2", "axismap.from.w": "OI"}
    }
    assert split_safetensors(tmp_path / OUT) == (header | records, b"abc1324")
    assert "F4 can only be copied" in axismap_cli.error("weights", IN, OUT, *rules("*: OI -> IO"))


@pytest.mark.parametrize(
    "text",
    [
        f"{CONV}\n{DEPTHWISE}",
        f"\ufeff{CONV}\r\n\r\n# for: a -> b\r\n  {DEPTHWISE}  \r\n",
        f"{CONV} # one: two\r\t\r{DEPTHWISE}\r",
        "*.conv.weight :\toihw→hwio\n*.dw.*:  (C M) 1 H W  ->  1HW(CM)  [m = 2, C=3]\n",
        "*.conv.weight: OIHW -> HWIO\n*.dw.*: (CM)1HW M=2 -> 1HW(CM)\n",
    ],
)
def test_a_rules_file_as_people_type_it(axismap_cli, tmp_path, text):
    (tmp_path / "mes règles.txt").write_bytes(text.encode())
    axismap_cli("weights", IN, OUT, "--rules", "mes règles.txt")
    assert_holds(tmp_path / OUT, CONVERTED)


def test_rules_from_a_pipe_with_a_common_extent(axismap_cli, tmp_path):
    text = f"{CONV}\n{DEPTHWISE.removesuffix('M=2')}"
    axismap_cli("weights", IN, OUT, "--rules", "/dev/stdin", "--axis", "M=2", input=text)
    assert_holds(tmp_path / OUT, CONVERTED)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"# a\r\n\r\n{CONV}\r\noops\r\n".encode(), 'rules.txt: line 4: "oops" is not a rule'),
        (f"{CONV}\nx: OI -> IO".encode(), 'rules.txt: line 2: rule "x": it matches no'),
        (CONV.encode("utf-16"), "save the file as UTF-8"),
        (b"# nothing\n", "rules.txt: there is no rule"),
    ],
)
def test_a_bad_rules_file(axismap_cli, tmp_path, content, words):
    (tmp_path / "rules.txt").write_bytes(content)
    assert words in axismap_cli.error("weights", IN, OUT, "--rules", "rules.txt")


def test_a_record_without_its_from_means_what_it_did(axismap_cli, tmp_path):
    save_file({"w": counting(2, 3, 5, 7)}, tmp_path / IN, {"axismap.layout.w": "HWIO"})
    assert "already HWIO" in axismap_cli("weights", IN, OUT, *rules("w: IOHW -> HWIO")).stdout


@pytest.mark.parametrize(
    ("values", "source", "target", "words"),
    [
        ([1, 70000], "f4", "f16", "f16 cannot hold its value 70000"),
        ([np.inf, -65520], "f8", "f16", "65520"),
        ([1e39], "f8", "f32", "1e+39"),
        ([3.4e38], "f4", "bf16", "bf16 cannot hold"),
        ([70000], "i4", "f16", "70000"),
        ([0, 1e-9, -2e-8], "f4", "f16", "all zeros"),
        ([1, 2.5], "f2", "i32", "2.5"),
        ([np.nan], "f4", "i8", "nan"),
        ([300], "f4", "u8", "300"),
        ([-1], "i8", "u64", "-1"),
    ],
)
@pytest.mark.parametrize("rule", ["w: ", "w: AB -> BA ", "{T=v,w}: AB -> TAB as x "])
def test_a_cast_that_does_more_than_round(
    axismap_cli, tmp_path, values, source, target, words, rule
):
    """The values lie in the last of several slabs, and in the last piece of a join."""
    x = np.zeros((3, 70000), source)
    x[-1, -len(values) :] = values
    save_file({"v": np.zeros_like(x), "w": x}, tmp_path / IN)
    rule += f"cast {target}"
    message = axismap_cli.error("weights", IN, OUT, *rules(rule), "--dry-run")
    assert [word for word in ('tensor "w"', words, "lossy") if word not in message] == [], message
    axismap_cli("weights", IN, OUT, *rules(f"{rule} lossy"))


def test_ordinary_rounding_stays(axismap_cli, tmp_path):
    x = np.array([65519, 1e-9, 0.1, -np.inf, np.nan], "f4")
    tensors = {"x": x, "zeros": x[:0], "whole": np.array([-128, 127], "f4"), "big": x[:1] * 2}
    save_file(tensors, tmp_path / IN)
    line = ["weights", IN, OUT, "--cast=f16", *rules("whole: cast i8")]
    assert 'tensor "big"' in axismap_cli.error(*line)
    axismap_cli(*line, *rules("big: lossy"))
    found = load_file(tmp_path / OUT)
    np.testing.assert_array_equal(found["x"], x.astype("f2"), strict=True)
    assert (found["whole"].tolist(), found["big"].tolist()) == ([-128, 127], [np.inf])


@pytest.mark.parametrize(
    ("before", "target", "after"),
    [
        (None, "HWIO", "pt"),
        ("np", "tflite:conv", "np"),
        ("pt", "mlx:conv", "mlx"),
        ("pt", "Flax:conv", "flax"),
        (None, "tensorflow:conv", "tf"),
        ("mlx", "torch:conv", "pt"),
    ],
)
def test_the_format_names_the_target(axismap_cli, tmp_path, before, target, after):
    save_file(MODEL, tmp_path / IN, before and {"format": before})
    line = ["weights", IN, OUT, *rules(f"*conv.weight: OIHW -> {target}")]
    axismap_cli(*line)
    assert metadata(tmp_path / OUT)["format"] == after
    axismap_cli(*line, "--metadata=format=mine")
    assert metadata(tmp_path / OUT)["format"] == "mine"


def test_two_targets_need_a_format(axismap_cli):
    line = ["weights", IN, OUT, *rules(CONV, "*.dw.*: torch:depthwise -> mlx:depthwise M=2")]
    assert "both tf and mlx" in axismap_cli.error(*line)
    axismap_cli(*line, "--metadata=format=tf")


def test_tied_names_follow_their_tensor(axismap_cli, tmp_path):
    save_file(
        {"embed": counting(2), "pt": counting(2)}, tmp_path / IN, {"head": "embed", "format": "pt"}
    )
    for source in (IN, OUT):
        axismap_cli("weights", source, OUT, *rules("*: as model.*"))
        kept = {k: v for k, v in metadata(tmp_path / OUT).items() if "axismap" not in k}
        assert kept == {"model.head": "model.embed", "format": "pt"}
