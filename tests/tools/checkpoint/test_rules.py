"""What a rule can do besides changing a layout, against NumPy. Each is also run a second time."""

import itertools
import re

import numpy as np
import pytest
from checkpoints import assert_holds, metadata, rules
from handmade import counting, described, safetensors, split_safetensors
from packing import pack, random_layout
from safetensors.numpy import save_file

IN, OUT, AGAIN = "in.safetensors", "out.safetensors", "again.safetensors"
Q, K, V = (counting(7, 5, dtype=np.float32) + 100 * i for i in range(3))
QKV = {"h.0.q.w": Q, "h.0.k.w": K, "h.0.v.w": V}
JOIN = "*.{T=q,k,v}.w: OI -> (TO)I as *.qkv.w"


@pytest.fixture
def check(axismap_cli, tmp_path):
    """Runs rules on tensors, or else on the last result, and then again on their own result."""

    def run(tensors, texts, expected, *options):
        if tensors is None:
            (tmp_path / OUT).rename(tmp_path / IN)
        else:
            save_file({name: x.copy() for name, x in tensors.items()}, tmp_path / IN)
        result = axismap_cli("weights", IN, OUT, *rules(*texts), *options)
        assert_holds(tmp_path / OUT, expected)
        report = axismap_cli("weights", OUT, AGAIN, *rules(*texts), *options).stdout
        assert re.search(r"^0 converted, \d+ skipped, \d+ copied$", report, re.M)
        assert (tmp_path / AGAIN).read_bytes() == (tmp_path / OUT).read_bytes()
        return result

    return run


@pytest.mark.parametrize(
    ("name", "rule", "renamed"),
    [
        ("a.b.c.w", "*.*.w: as *-*", "a-b.c"),
        ("a.b.c.w", "*.*.w: as *", "a"),
        ("a.w.w", "*.w: as *.k", "a.w.k"),
        ("abc", "**: as *|*", "|abc"),
        ("w", "*: as model.*", "model.w"),
        ("l1.x2.w", "l?.*[0-9].*: as *_*", "x_w"),
        ("a*b.w", "a[*]*.w: as \\**", "*b"),
        ("é.poids", "*.poids: as *.größe", "é.größe"),
        ("dense[0]/kernel:0", "dense[0]/kernel:0: as fc:0", "fc:0"),
        ("w", "w: as a\\ \\#\\{b} # a comment", "a #{b}"),
        ("w", "w:\tAS  drop", "drop"),
    ],
)
def test_renaming(check, name, rule, renamed):
    check({name: Q}, [rule], {renamed: Q})


def test_names_may_change_places(check):
    check(
        {"a": Q, "b": K, "c": V},
        ["a: as b", "b: as c", "c: OI -> IO as a"],
        {"b": Q, "c": K, "a": V.T},
    )


def test_a_result_is_safe_from_later_rules_in_a_second_run(check):
    tensors = {"model.a": Q, "model.b.w": K, "c.w": V, "junk": Q}
    texts = ["model.*: as *", "*.w: OI -> IO", "*: drop"]
    check(tensors, texts, {"a": Q, "b.w": K, "c.w": V.T})


def test_records_follow_a_name_and_leave_with_their_tensor(check, axismap_cli, tmp_path):
    records = {f"axismap.layout.{name}": "OI O=7 I=5" for name in ("a", "b", "stale", "other")}
    save_file({"a": Q, "b": K, "c": V}, tmp_path / OUT, records)
    check(None, ["a: as x", "b: drop", "c: as stale"], {"x": Q, "stale": V})
    assert metadata(tmp_path / OUT) == {
        "format": "pt",
        "axismap.layout.other": "OI O=7 I=5",
        "axismap.layout.x": "OI O=7 I=5",
        "axismap.source.x": "a",
        "axismap.source.stale": "c",
    }
    assert "matches no tensor" in axismap_cli.error("weights", OUT, AGAIN, *rules("a: as y"))


def test_the_report(check):
    tensors = {"a": Q, "b": K, "c": counting(6), "d": V, "e": V}
    texts = ["a: OI -> IO cast f16 as x", "b: drop", "c: (TG) -> G order G=1,2,0 as {T=y,z}"]
    expected = {"x": Q.T.astype("f2"), "y": np.array([1, 2, 0]), "z": np.array([4, 5, 3])}
    result = check(tensors, [*texts, "d: cast f32", "f: drop"], expected | {"d": V, "e": V})
    assert result.stdout.splitlines() == [
        "c  (TG) [6] -> G [3] order G=1,2,0 as y",
        "c  (TG) [6] -> G [3] order G=1,2,0 as z",
        "a  OI [7,5] -> IO [5,7] cast f16 as x",
        "b  dropped",
        "d  already done [7,5]",
        "2 converted, 1 skipped, 1 copied, 1 dropped",
    ]
    assert result.stderr == 'axismap: note: rule "f": it matches no tensor\n'


def test_casting(check):
    x = np.array([[0.1, 1 / 3, 2049], [-2.5, 1e-7, 3.5]])
    tensors = {"a": x, "b": x, "c": x, "steps": np.array(70001), "scalar": np.array(0.1)}
    expected = tensors | {"a": x.T.astype("f2"), "b": x.astype("f4")}
    expected |= {"c": np.rint(x).astype("i2"), "scalar": np.array(0.1, "f2")}
    check(
        tensors, ["a: OI -> IO", "b: cast float32", "c: cast i16 lossy"], expected, "--cast", "f16"
    )


def test_a_cast_reaches_a_tensor_whose_layout_is_done(check):
    check({"w": Q}, ["w: OI -> IO as k"], {"k": Q.T})
    check(None, ["w: OI -> IO as k"], {"k": Q.T.astype("f2")}, "--cast=f16")
    check(None, [], {"k": Q.T.astype("f8")}, "--cast=f64")


def test_types_that_only_move_are_renamed_but_not_cast(axismap_cli, tmp_path):
    header = {"p": described("F4", [2, 3], 0, 3), "e": described("F8_E4M3", [2], 3, 5)}
    (tmp_path / IN).write_bytes(safetensors(header, b"abcde"))
    notes = axismap_cli("weights", IN, OUT, *rules("p: as q"), "--cast=f16").stderr
    assert "F8_E4M3 cannot be cast" in notes
    written, data = split_safetensors(tmp_path / OUT)
    assert (written["q"], written["e"], data) == (header["p"], header["e"], b"abcde")
    for name in header:
        assert f'"{name}"' in axismap_cli.error("weights", IN, OUT, *rules(f"{name}: cast f16"))


def test_metadata(check, axismap_cli, tmp_path):
    save_file({"w": Q}, tmp_path / OUT, {"format": "pt", "kept": "yes"})
    options = ["--metadata=format=mlx", "--metadata", 'née="a=b"\n', "--metadata=empty="]
    check(None, [], {"w": Q}, *options)
    assert metadata(tmp_path / OUT) == {
        "format": "mlx",
        "kept": "yes",
        "née": '"a=b"\n',
        "empty": "",
    }
    for bad in (["a"], ["=a"], ["a = b"], ["a=\udcff"], ["axismap.layout.w=IO"], ["a=1", "a=2"]):
        words = [f"--metadata={text}" for text in bad]
        assert "metadata" in axismap_cli.error("weights", IN, OUT, *words)


def test_splitting_and_joining(check, tmp_path):
    fused = {"h.0.c_attn.w": np.concatenate([Q, K, V]).T}
    check(fused, ["*.c_attn.w: I(TO) -> OI as *.{T=q,k,v}.w"], QKV)
    assert metadata(tmp_path / OUT)["axismap.layout.h.0.k.w"] == "OI O=7 I=5"
    check(None, [JOIN], {"h.0.qkv.w": np.concatenate([Q, K, V])})
    assert metadata(tmp_path / OUT) == {
        "axismap.layout.h.0.qkv.w": "(TO)I T=3 O=7 I=5",
        "axismap.from.h.0.qkv.w": "OI of q,k,v",
        "format": "pt",
        "axismap.source.h.0.qkv.w": "h.0.q.w",
    }


@pytest.mark.parametrize("sizes", ["O=7,2,3", "[o = 7, 2, 3]", "I=5 O=7,2,3", "O=7,2,3, I=5"])
def test_pieces_of_different_sizes(check, tmp_path, sizes):
    pieces = {"q": Q, "k": K[:2], "v": V[:3]}
    check(pieces, ["{T=q,k,v}: OI -> I(TO) as x"], {"x": np.concatenate([*pieces.values()]).T})
    assert metadata(tmp_path / OUT)["axismap.layout.x"] == "IO I=5 O=12"
    check(None, [f"x: I(TO) -> OI {sizes} as {{ t = q, k, v }}"], pieces)


def test_each_layer_joins_its_own_pieces(check):
    tensors = {f"{n}.w{end}": Q + n + len(end) for n in range(12) for end in ("", "_reverse")}
    expected = {f"{n}.both": np.stack([Q + n, Q + n + 8]) for n in range(12)}
    check(tensors, ["*.w{D=,_reverse}: OI -> DOI as *.both"], expected)


def test_a_cast_joins_pieces_of_different_types(check, axismap_cli):
    joined = np.concatenate([Q, K, V]).astype("f8")
    check(QKV | {"h.0.k.w": K.astype("f2")}, [f"{JOIN} cast f64"], {"h.0.qkv.w": joined})
    assert "add a cast" in axismap_cli.error("weights", IN, OUT, *rules(JOIN))


@pytest.mark.parametrize(("order", "rows"), [("1,0,2", [2, 1, 3]), ("0,3,1,2", [1, 4, 2, 3])])
def test_the_order_of_gates(check, tmp_path, order, rows):
    def gates(numbers):
        return np.repeat(numbers, 2)[:, None] * np.ones(3)

    check({"w": gates(sorted(rows))}, [f"w: (GH)I -> (GH)I order G={order}"], {"w": gates(rows)})
    assert metadata(tmp_path / OUT)["axismap.order.w"] == f"G={order}"


def test_another_order_must_start_afresh(check, axismap_cli):
    x = counting(3)
    check({"w": x}, ["w: G -> G order G=1,2,0"], {"w": x[[1, 2, 0]]})
    back = "w: G -> G order G=2,0,1"
    assert "order on record" in axismap_cli.error("weights", OUT, AGAIN, *rules(back))
    check(None, [f"{back} afresh"], {"w": x})


def test_a_layout_on_record_does_not_hide_a_missing_order(check):
    check({"w": counting(3)}, ["w: G -> G"], {"w": counting(3)})
    check(None, ["w: G -> G order G=1,2,0"], {"w": np.array([1, 2, 0])})


def test_a_dense_rule_after_a_rotary_one(check, axismap_cli):
    x = counting(30, 7)
    rotated = x.reshape(3, 2, 5, 7).transpose(0, 2, 1, 3).reshape(30, 7)
    check({"q": x}, ["q: (HPD)I -> (HDP)I P=2 D=5"], {"q": rotated})
    assert "add afresh" in axismap_cli.error("weights", OUT, AGAIN, *rules("q: OI -> IO"))
    check(None, ["q: OI -> IO afresh"], {"q": rotated.T})


def test_a_backslash_makes_braces_text(check):
    check({"{T=a,b}": Q}, ["\\{T=a,b}: OI -> IO"], {"{T=a,b}": Q.T})


def test_rules_that_overlap_pass_a_second_run(check):
    tensors = {"a.w": Q, "a.b": K, "n.b": V, "h.1": Q, "h.10": Q}
    texts = ["*.w: as *.k", "*.b: as *.x with *.w", "*.b: as *.y", "h.?: cast f64", "h.*: drop"]
    check(tensors, texts, {"a.k": Q, "a.x": K, "n.y": V, "h.1": Q.astype("f8")})


def test_a_rule_with_a_partner_leaves_other_tensors_to_later_rules(check):
    tensors = {"a.w": Q, "a.b": K[:, 0], "norm.b": K[0]}
    texts = ["*.w: OI -> IO", "*.b: O -> -O with *.w", "*.b: cast f16"]
    check(tensors, texts, {"a.w": Q.T, "a.b": K[::-1, 0], "norm.b": K[0].astype("f2")})


@pytest.mark.parametrize(
    ("first", "corrected"),
    [
        ("x: ABC -> CAB", "x: BAC -> CAB"),
        ("x: ABC -> CAB as y", "x: BAC -> CAB as y"),
        ("x: ABC -> CAB order A=1,2,0", "x: ABC -> CAB"),
        ("x: TBC -> BC as {T=q,k,v}", "x: TBC -> BC as {T=k,v,q}"),
        ("x: (TA)BC -> ABC A=1,2 as {T=q,k}", "x: (TA)BC -> ABC A=2,1 as {T=q,k}"),
        ("{T=x,z}: ABC -> TABC as y", "{T=z,x}: ABC -> TABC as y"),
    ],
)
def test_a_corrected_rule_does_not_pass_as_done(axismap_cli, tmp_path, first, corrected):
    save_file({"x": counting(3, 3, 3), "z": counting(3, 3, 3)}, tmp_path / IN)
    axismap_cli("weights", IN, OUT, *rules(first))
    assert "0 converted" in axismap_cli("weights", OUT, AGAIN, *rules(first)).stdout
    message = axismap_cli.error("weights", OUT, AGAIN, *rules(corrected), "--allow-unmatched")
    assert "run the corrected rule on the original file" in message


def test_a_preset_that_counts_bytes_is_done_after_a_cast(check):
    x = counting(1, 1, 2, 3, 4, dtype=np.float32)
    expected = x[:, 0].transpose(0, 3, 1, 2).astype("f2")
    check({"x": x}, ["x: rk3588:NC1HWC2 -> NCHW cast f16"], {"x": expected})


@pytest.mark.parametrize("seed", range(40))
def test_random_layouts_pieces_and_orders(check, seed):
    random = np.random.default_rng(seed)
    x = counting(3, 2, 5, 7, dtype=np.int16) + 1
    plain, fused = random_layout(random, "ABC"), random_layout(random, "TABC")
    orders = {axis: random.permutation(x.shape[i]) for i, axis in [(2, "B"), (3, "C")][: seed % 3]}
    y = x[:, :, orders.get("B", slice(None))][..., orders.get("C", slice(None))].astype("f4")
    words = "".join(f" order {axis}={','.join(map(str, order))}" for axis, order in orders.items())
    words = f"A=2 B=5 C=7{words} cast f32"

    def pieces(whole):
        return {name: pack(part, "ABC", plain, 9) for name, part in zip("qkv", whole, strict=True)}

    def joined(whole):
        return {"x": pack(whole, "TABC", fused, 9)}

    check(pieces(x), [f"{{T=q,k,v}}: {plain} -> {fused} {words} as x"], joined(y), "--pad=9")
    check(joined(x), [f"x: {fused} -> {plain} {words} as {{T=q,k,v}}"], pieces(y), "--pad=9")


@pytest.mark.parametrize("sizes", list(itertools.permutations([0, 2, 3])), ids=str)
def test_uneven_pieces_inside_a_dimension(axismap_cli, tmp_path, sizes):
    parts = [counting(2, size, 5, 7) + 1000 * size for size in sizes]
    pieces = {name: pack(part, "GHDI", "GH-DI") for name, part in zip("qkv", parts, strict=True)}
    save_file(pieces, tmp_path / IN)
    axismap_cli("weights", IN, OUT, *rules("{T=q,k,v}: GH-DI -> I4i(GTHD) as x"))
    assert_holds(tmp_path / OUT, {"x": pack(np.concatenate(parts, 1), "GHDI", "I4i(GHD)")})
    listed = ",".join(map(str, sizes))
    axismap_cli("weights", OUT, OUT, *rules(f"x: I4i(GTHD) -> GH-DI H={listed} as {{T=q,k,v}}"))
    assert_holds(tmp_path / OUT, pieces)


@pytest.mark.parametrize(
    ("texts", "words"),
    [
        (["*.q.w: as *.k.w"], 'two tensors would be named "h.0.k.w"'),
        (["*.?.w: as *"], 'two tensors would be named "h.0"'),
        (["*.q.w: as __metadata__"], "no tensor may be named"),
        (["*h.0.q.w: as *"], "no tensor may be named"),
        (["*.w: as *.*"], "more stars"),
        (["*.w: OI -> IO with"], "give one name after with"),
        (["*.q.w: OI -> IO", "*.k.w: IO -> OI with *.q.w"], 'does not go with "h.0.q.w"'),
        (["*.w: H-W -> W-H"], "H-W"),
        (["*.w: as"], "give one name"),
        (["*.w: as a b"], 'cannot read "b"'),
        (["*.w: as *#1"], "before the comment"),
        (["*.w: as *.{a,b}"], "name no axis"),
        (["*.w:\xa0drop"], "no-break space"),
        (["*.w: cast"], "give one type"),
        (["*.w: cast f17"], "f17"),
        (["*.w: cast bool"], "bool"),
        (["*.w: drop as x"], "stands alone"),
        (["*.w: OI -> IO drop"], "stands alone"),
        (["*.w: order O=1,0"], "need layouts"),
        (["*.w: OI -> OI order O"], "needs an axis and a list"),
        (["*.w: OI -> OI order I=0,1,2,3,3"], "each of 0 to 4 once"),
        (["*.w: OI -> OI order I=1,2,3,4,5"], "each of 0 to 4 once"),
        (["*.w: OI -> OI order I=1,0"], "with I=2 needs dimension 1"),
        (["*.w: OI -> OI I=5 order I=1,0"], "I=5 contradicts"),
        (["*.w: OI -> OI order G=1,0"], "in both layouts"),
        (["*.w: OI -> OI order I=0 order i=0"], "given twice"),
        (["*.w: OI -> OI as *.{T=a,b}"], "to split along T"),
        (["*.w: (TO)I -> OI as *.{T=a,b}"], "a multiple of 2"),
        (["*.w: (TO)I -> OI T=7 as *.{T=a,b}"], "contradicts the 2 pieces"),
        (["*.w: (TO)I -> OI O=3,3,1 as *.{T=a,b}"], "one for each of the 2"),
        (["*.w: (TO)I -> OI O=3,5 as *.{T=a,b}"], "to be 8"),
        (["*.w: (OT)I -> OI O=3,4 as *.{T=a,b}"], "may differ only"),
        (["*.w: (TO)I -> OI as *.{T=a,a}"], "listed twice"),
        (["*.w: (TO)I -> OI as *.{T=a,b"], "one pair of braces"),
        (["*.{T=q,k}.w: OI -> (TO)I"], "needs one name"),
        (["*.{T=q,k}.w: OI -> OI as x"], "to join along T"),
        (["*.{T=q,*}.w: OI -> TOI as x"], "not plain text"),
        (["*.{T=q,k,z}.w: OI -> TOI as x"], '"h.0.z.w", to join with "h.0.k.w", is missing'),
        (["*.v.w: drop", JOIN], '"h.0.v.w", to join with "h.0.k.w", is taken by an earlier'),
        (["*.{T=q,k}.w: OI -> (TO)I O=7,6 as x"], 'tensor "h.0.k.w"'),
        (["{T=h.0.q.w,short}: OI -> TOI as x"], 'it has O=2, but "h.0.q.w" has O=7'),
        (["{T=h.0.q.w,short}: OI -> O(TI) as x"], 'it has O=2, but "h.0.q.w" has O=7'),
        ([f"{{T={','.join(map(str, range(1025)))}}}: A -> TA as x"], "limit of 1024"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_errors_come_before_any_output(axismap_cli, tmp_path, texts, words):
    save_file(QKV | {"short": Q[:2]}, tmp_path / IN)
    assert words in axismap_cli.error("weights", IN, OUT, *rules(*texts))
    assert [path.name for path in tmp_path.iterdir()] == [IN]
