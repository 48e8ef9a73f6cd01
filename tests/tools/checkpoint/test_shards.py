"""`weights` on a folder: the index, joins across shards, and what becomes of the output folder."""

import itertools
import json
import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from checkpoints import INDEX, assert_holds, contents, metadata, rules, save_shards
from handmade import counting, described, safetensors
from safetensors.numpy import load_file, save_file

CONV, FC = counting(2, 3, 5, 7, dtype=np.float32), counting(3, 5, dtype=np.float32)
Q, K, V = FC + 100, FC[:2] + 200, FC[:1] + 300
SHARDS = [{"a.conv.weight": CONV, "k": K}, {"fc.weight": FC, "q": Q}, {"v": V}]
FIRST, SECOND, THIRD = (f"model-0000{i}-of-00003.safetensors" for i in (1, 2, 3))
RULES = rules("*.conv.weight: OIHW -> HWIO", "fc.weight: OI -> IO", "{T=q,k,v}: OI -> (TO)I as qkv")
PORTED = {
    "a.conv.weight": CONV.transpose(2, 3, 1, 0),
    "fc.weight": FC.T,
    "qkv": np.concatenate([Q, K, V]),
}


@pytest.fixture(autouse=True)
def _shards(tmp_path):
    save_shards(tmp_path / "in", *SHARDS)


def edit_index(folder, **places):
    index = json.loads((folder / INDEX).read_text())
    index["weight_map"] |= places
    (folder / INDEX).write_text(json.dumps(index))


@pytest.fixture
def refusal(axismap_cli, tmp_path):
    """The message of a run that must change nothing, and that a dry run must foresee."""

    def run(source="in", target="out"):
        before = contents(tmp_path)
        message = axismap_cli.error("weights", source, target, *RULES)
        assert axismap_cli.error("weights", source, target, *RULES, "--dry-run") == message
        assert contents(tmp_path) == before
        return message

    return run


@pytest.mark.parametrize(("source", "target"), [("in", "out"), (f"in/{INDEX}", "./out//")])
def test_rules_and_joins_reach_across_shards(axismap_cli, tmp_path, source, target):
    options = ["--cast=f16", "--metadata=format=mlx"]
    result = axismap_cli("weights", source, target, *RULES, *options, umask=0o027)
    assert (result.stdout.splitlines()[-1], result.stderr) == (
        "5 converted, 0 skipped, 0 copied",
        "",
    )
    out = tmp_path / "out"
    assert_holds(out, {name: x.astype("f2") for name, x in PORTED.items()})
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]
    assert sorted(os.listdir(out)) == [FIRST, SECOND, INDEX]
    assert metadata(out / FIRST)["format"] == metadata(out / SECOND)["format"] == "mlx"
    assert metadata(out / SECOND)["axismap.layout.qkv"] == "OI O=6 I=5"
    assert [path.stat().st_mode & 0o777 for path in (out, out / INDEX)] == [0o750, 0o640]


@pytest.mark.parametrize(("source", "target"), [("in", "out"), ("out", "out"), ("out", "other")])
def test_a_second_run_changes_nothing(axismap_cli, tmp_path, source, target):
    axismap_cli("weights", "in", "out", *RULES)
    once = contents(tmp_path / "out")
    axismap_cli("weights", source, target, *RULES)
    assert contents(tmp_path / target) == once


def test_other_files_stay_and_stale_shards_go(axismap_cli, tmp_path):
    out = tmp_path / "out"
    (out / "notes").mkdir(parents=True)
    (out / "config.json").write_text("{}")
    axismap_cli("weights", "in", "out", "--cast=f16")
    axismap_cli("weights", "../in", ".", *RULES, cwd=out)
    assert_holds(out, PORTED)
    assert sorted(os.listdir(out)) == ["config.json", FIRST, SECOND, INDEX, "notes"]


def test_it_never_replaces_what_it_did_not_write(axismap_cli, tmp_path, refusal):
    assert "which axismap did not write" in refusal("in", "in")
    axismap_cli("weights", "in", "out", *RULES)
    save_file({"tuned": FC}, tmp_path / "out" / SECOND)
    assert f"out: it holds {SECOND}, which axismap did not write" in refusal()
    (tmp_path / "file").write_text("mine")
    (tmp_path / "link").symlink_to("nowhere")
    assert "not a folder" in refusal(target="file")
    assert "not a folder" in refusal(target="link")
    assert "gives a folder" in refusal(target="x.safetensors")


@pytest.mark.parametrize("name", [FIRST, INDEX, "model.safetensors"])
def test_a_file_in_the_way(tmp_path, refusal, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert f"it holds {name}" in refusal()


def test_a_lone_shard(axismap_cli, tmp_path):
    line = ["weights", f"in/{FIRST}", "x.safetensors", *RULES[:4]]
    assert "--allow-unmatched" in axismap_cli.error(*line)
    assert '"fc.weight": it matches no tensor' in axismap_cli(*line, "--allow-unmatched").stderr
    assert_holds(tmp_path / "x.safetensors", {"a.conv.weight": PORTED["a.conv.weight"], "k": K})
    assert '"q", to join' in axismap_cli.error(*line, *RULES[4:], "--allow-unmatched")


@pytest.mark.parametrize("path", ["../x.safetensors", "a/../../x.safetensors", "..", "{}"])
def test_an_index_that_points_outside(tmp_path, refusal, path):
    (tmp_path / "in" / THIRD).rename(tmp_path / "x.safetensors")
    edit_index(tmp_path / "in", v=path.format(tmp_path / "x.safetensors"))
    assert "outside the index's folder" in refusal()


def test_a_missing_shard(tmp_path, refusal):
    (tmp_path / "in" / THIRD).unlink()
    assert f"in/{THIRD}: cannot open" in refusal()
    (tmp_path / "in" / INDEX).unlink()
    assert "a shard is missing" in refusal()


@pytest.mark.parametrize("places", [{"q": FIRST}, {"absent": FIRST}])
def test_an_index_that_is_wrong(tmp_path, refusal, places):
    edit_index(tmp_path / "in", **places)
    assert "which has no such tensor" in refusal()


@pytest.mark.parametrize("text", ["{", "{}", '{"weight_map": []}', '{"weight_map": {"q": 1}}', ""])
def test_a_damaged_index(tmp_path, refusal, text):
    (tmp_path / "in" / INDEX).write_text(text)
    assert refusal().startswith(f"axismap: in/{INDEX}: ")


@pytest.mark.parametrize("text", ["// shards\n{}", '{"weight_map": {},}'])
def test_an_index_that_is_not_json(tmp_path, refusal, text):
    (tmp_path / "in" / INDEX).write_text(text)
    assert "must be strict JSON" in refusal(f"in/{INDEX}")


def test_one_name_in_two_shards(tmp_path, refusal):
    save_file({"v": V, "q": Q}, tmp_path / "in" / THIRD)
    assert 'tensor "q": it is in model-' in refusal()


def test_a_folder_with_two_indexes_or_no_tensors(tmp_path, refusal):
    (tmp_path / "in" / f"fp16.{INDEX}").write_text("{}")
    assert "2 indexes; name one" in refusal()
    (tmp_path / "empty").mkdir()
    assert "no .safetensors file" in refusal("empty")


def test_a_folder_as_people_have_it(axismap_cli, tmp_path):
    """With a link into a cache, a subfolder, an editor's marks, and an unlisted tensor."""
    source = tmp_path / "in"
    (source / FIRST).rename(tmp_path / "blob")
    (source / FIRST).symlink_to("../blob")
    (source / "more").mkdir()
    (source / THIRD).rename(source / "more" / THIRD)
    (source / f"._{INDEX}").write_bytes(bytes(9))
    places = {"a.conv.weight": FIRST, "k": f"./{FIRST}", "q": SECOND, "v": f"more/{THIRD}"}
    extras = {"step": 2**63 + 1, "rate": [1e-7, "é"]}
    text = json.dumps({"weight_map": places, "extras": extras}, indent="\t")
    (source / INDEX).write_bytes(f"\ufeff{text}\n".replace("\n", "\r\n").encode())
    for path in (source, source / INDEX):
        axismap_cli("weights", path, "out", *RULES)
        assert_holds(tmp_path / "out", PORTED)
        assert json.loads((tmp_path / "out" / INDEX).read_text())["extras"] == extras


def test_a_folder_without_an_index(axismap_cli, tmp_path):
    (tmp_path / "in" / INDEX).unlink()
    axismap_cli("weights", "in", "out", *RULES)
    assert_holds(tmp_path / "out", PORTED)
    (tmp_path / "one").mkdir()
    save_file({"w": FC}, tmp_path / "one" / "model.safetensors")
    for _ in range(2):
        axismap_cli("weights", "one", "ported", *rules("w: OI -> IO"))
        assert_holds(tmp_path / "ported", {"w": FC.T})


def test_an_unlisted_model_beside_an_index(axismap_cli, tmp_path, refusal):
    save_file({"w": FC}, tmp_path / "in" / "model.safetensors")
    assert "does not list it; name the one to read" in refusal()
    axismap_cli("weights", f"in/{INDEX}", "out", *RULES)


def test_a_variants_index_serves_where_there_is_no_plain_one(axismap_cli, tmp_path):
    variant = "model.safetensors.index.fp16.json"
    (tmp_path / "in" / variant).write_text(json.dumps({"weight_map": {"v": THIRD}}))
    axismap_cli("weights", "in", "plain", *RULES)
    (tmp_path / "in" / INDEX).unlink()
    axismap_cli("weights", "in", "out", "--cast=f16")
    assert sorted(os.listdir(tmp_path / "out")) == [THIRD, variant]


def test_tied_names_in_the_index_follow_their_tensor(axismap_cli, tmp_path):
    index = json.loads((tmp_path / "in" / INDEX).read_text())
    index["metadata"]["head"] = "q"
    (tmp_path / "in" / INDEX).write_text(json.dumps(index))
    axismap_cli("weights", "in", "out", *rules("q: as query"))
    assert json.loads((tmp_path / "out" / INDEX).read_text())["metadata"]["head"] == "query"


def test_replaced_files_keep_their_modes(axismap_cli, tmp_path):
    axismap_cli("weights", "in", "out", *RULES)
    modes = {FIRST: 0o600, SECOND: 0o660, INDEX: 0o640}
    for name, mode in modes.items():
        (tmp_path / "out" / name).chmod(mode)
    axismap_cli("weights", "in", "out", "--cast=f16", umask=0o022)
    found = {path.name: path.stat().st_mode & 0o777 for path in (tmp_path / "out").iterdir()}
    assert found == modes | {THIRD: modes[INDEX]}


@pytest.mark.parametrize("fault", ["signal=KILL", "error=EIO"])
def test_a_run_in_place_that_is_stopped_at_any_rename(axismap_cli, tmp_path, fault):
    """strace stops the n-th call of a kind, for every n, until a run gets through."""
    if not shutil.which("strace") or subprocess.run(["strace", "-o/dev/null", "true"]).returncode:
        pytest.skip("strace cannot run here")
    out = tmp_path / "out"
    axismap_cli("weights", "in", "old", "--cast=f64")
    axismap_cli("weights", "old", "new", *RULES)
    old, new = contents(tmp_path / "old"), contents(tmp_path / "new")
    line = ["weights", "out", "out", *RULES]
    stops = 0
    for calls in ["/^rename", "/^unlink"][: 2 if "KILL" in fault else 1]:
        for number in itertools.count(1):
            shutil.rmtree(out, ignore_errors=True)
            shutil.copytree(tmp_path / "old", out)
            strace = ["strace", "-o/dev/null", f"-einject={calls}:{fault}:when={number}"]
            without_leak_checks = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
            words = [*strace, axismap_cli.path, *line]
            if not subprocess.run(words, cwd=tmp_path, env=without_leak_checks).returncode:
                break
            stops += 1
            shown = {name: data for name, data in contents(out).items() if name[0] != "."}
            assert shown.items() <= old.items() or shown.items() <= new.items()
            assert INDEX not in shown or shown in (old, new)
            assert "KILL" in fault or contents(out) == old
            source, left = f"out/{INDEX}" if number % 2 else "out", contents(out)
            axismap_cli("weights", source, *line[2:], "--dry-run")
            axismap_cli("weights", source, "copy", *RULES)
            assert contents(out) == left
            assert contents(tmp_path / "copy") == new
            axismap_cli("weights", source, *line[2:])
            assert {n: data for n, data in contents(out).items() if n[0] != "."} == new
            assert not (out / ".axismap-commit").exists()
    assert stops >= len(old) + len(new) + 2


def test_the_recovery_follows_no_link_and_replaces_nothing(axismap_cli, tmp_path):
    line = ["weights", "in", "out", *RULES]
    axismap_cli(*line)
    commit = tmp_path / "out" / ".axismap-commit"
    (commit / "ready").mkdir(parents=True)
    (commit / "ready" / FIRST).write_text("another")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "file").write_text("mine")
    for cause in ["File exists", "cannot be put in place"]:
        before = contents(tmp_path)
        assert cause in axismap_cli.error(*line)
        assert contents(tmp_path) == before
        if not (commit / "old").exists():
            (commit / "old").symlink_to("../../mine")


def save_zeros(folder, names, megabytes):
    """A shard for each tensor, which takes no room on the disk."""
    folder.mkdir()
    for name in names:
        with (folder / f"{name}.safetensors").open("wb") as file:
            file.write(
                safetensors({name: described("U8", [megabytes, 1 << 20], 0, megabytes << 20)})
            )
            file.truncate(file.tell() + (megabytes << 20))


@pytest.mark.parametrize("has_earlier", [False, True])
def test_a_run_that_fails_or_is_stopped_leaves_no_trace(axismap_cli, tmp_path, has_earlier):
    save_zeros(tmp_path / "large", ["b"], 4096)
    save_file({"a": FC}, tmp_path / "large" / "a.safetensors")
    work = tmp_path / "work"
    work.mkdir()
    if has_earlier:
        axismap_cli("weights", "in", "work/out", *RULES)
    before = contents(work)
    line = ["weights", "large", "work/out", "--cast=f16"]

    message = axismap_cli.error(
        *line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    )
    assert "work/out: cannot write: File too large" in message
    assert contents(work) == before

    process = subprocess.Popen([axismap_cli.path, *line], cwd=tmp_path)
    while not any(work.rglob("b.safetensors")):
        assert process.poll() is None
        time.sleep(0.001)
    assert (work / "out").exists() == has_earlier
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert contents(work) == before


def test_memory_stays_near_the_largest_join(axismap_cli, tmp_path, capped):
    """The checkpoint has 144 MB, and a join 24 MB."""
    save_zeros(tmp_path / "large", [f"{layer}.{piece}" for layer in range(6) for piece in "qkv"], 8)
    axismap_cli(
        "weights", "large", "out", *rules("*.{T=q,k,v}: OI -> (TO)I as *"), **capped(40, 20)
    )
    assert load_file(tmp_path / "out" / "5.q.safetensors")["5"].shape == (24, 1 << 20)
