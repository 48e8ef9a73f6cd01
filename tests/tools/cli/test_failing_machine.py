"""Whatever stops a run, its input and an earlier output stay whole."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from handmade import assert_same, counting, described, safetensors

IN, OUT = "in.safetensors", "out.safetensors"
NOBODY = 65534


@pytest.fixture(params=["convert", "weights"])
def line(request):
    return {
        "convert": ["convert", IN, OUT, "--from", "NCW", "--to", "NWC"],
        "weights": ["weights", IN, OUT, "--rule", "*: NCW -> NWC"],
    }[request.param]


def prepare(folder, megabytes):
    """Makes an input of zeros and an earlier output. Returns a check that nothing has changed."""
    size = megabytes << 20
    with (folder / IN).open("wb") as file:
        file.write(safetensors({"x": described("U8", [megabytes, 1024, 1024], 0, size)}))
        file.truncate(file.tell() + size)
    (folder / OUT).write_bytes(b"earlier")

    def state():
        facts = (folder / IN).stat()
        return facts.st_ino, facts.st_size, facts.st_mtime_ns, (folder / OUT).read_bytes()

    before, names = state(), set(os.listdir(folder))

    def check(leftovers=0):
        assert state() == before
        assert len(set(os.listdir(folder)) - names) == leftovers

    return check


def start_writing(cli, line, **options):
    process = subprocess.Popen([cli.path, *line], cwd=cli.folder, **options)
    while not any(path.stat().st_size for path in cli.folder.glob(".axismap-*")):
        assert process.poll() is None
        time.sleep(0.001)
    return process


HARMLESS = "CHLD CONT STOP TSTP TTIN TTOU URG WINCH PIPE XFSZ"
ENDING = sorted(signal.valid_signals() - {signal.Signals[f"SIG{n}"] for n in HARMLESS.split()})


def hear_signals():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in set(ENDING) - {signal.SIGKILL}:
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize("number", ENDING)
def test_every_signal_that_ends_a_run(axismap_cli, tmp_path, line, number):
    check = prepare(tmp_path, 4096)
    uncaught = os.environ | {"ASAN_OPTIONS": "handle_segv=0:handle_sigbus=0:handle_sigfpe=0"}
    line = [*line, "--threads", "2"]
    process = start_writing(axismap_cli, line, preexec_fn=hear_signals, env=uncaught)
    process.send_signal(number)
    assert process.wait() == -number
    check(leftovers=int(number == signal.SIGKILL))


def test_an_ignored_or_harmless_signal_ends_nothing(axismap_cli, tmp_path, line):
    prepare(tmp_path, 4096)
    process = start_writing(
        axismap_cli, line, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    )
    (temporary,) = tmp_path.glob(".axismap-*")
    for number in (signal.SIGHUP, signal.SIGWINCH, signal.SIGCHLD, signal.SIGPIPE):
        process.send_signal(number)
    size = temporary.stat().st_size
    while temporary.stat().st_size < size + (8 << 20):
        assert process.poll() is None
    process.terminate()
    assert process.wait() == -signal.SIGTERM


def test_a_limit_on_file_size(axismap_cli, tmp_path, line):
    check = prepare(tmp_path, 1)
    message = axismap_cli.error(
        *line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    )
    assert f"{OUT}: cannot write: File too large" in message
    check()


def test_a_full_disk(axismap_cli, tmp_path, line):
    prepare(tmp_path, 1)
    (tmp_path / "disk").mkdir()
    script = f"""mount -t tmpfs -o size=64k none disk && cd disk || exit
        ln -s ../{IN} . && cp ../{OUT} . && "$@"; echo $? $(ls -A) $(cat {OUT})"""
    private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    result = subprocess.run(
        ["env", *private, "sh", "-c", script, "sh", axismap_cli.path, *line],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    if not result.stdout:
        pytest.skip(f"cannot mount a small disk here: {result.stderr}")
    assert result.stdout == f"2 {IN} {OUT} earlier\n"
    assert "No space left on device; free some space" in result.stderr


@pytest.mark.parametrize(("folder_mode", "file_mode"), [(0o555, 0o666), (0o777, 0o444)])
def test_a_read_only_folder_or_file(axismap_cli, tmp_path, line, folder_mode, file_mode):
    """Root may write anywhere, so it runs a copy of the command as another user."""
    shutil.copy(axismap_cli.path, tmp_path)
    axismap_cli.path = "./axismap"
    check = prepare(tmp_path, 1)
    (tmp_path / IN).chmod(0o444)
    (tmp_path / OUT).chmod(file_mode)
    tmp_path.chmod(folder_mode)
    message = axismap_cli.error(*line, user=None if os.geteuid() else NOBODY)
    tmp_path.chmod(0o700)
    assert f"{OUT}: cannot write: Permission denied" in message
    check()


@pytest.mark.parametrize("words", [["info", IN], ["weights", IN, OUT, "--rule", "*: NCW -> NWC"]])
def test_a_closed_standard_output(axismap_cli, tmp_path, words):
    check = prepare(tmp_path, 1)
    reader, writer = os.pipe()
    os.close(reader)
    assert "standard output" in axismap_cli.error(*words, stdout=writer)
    os.close(writer)
    check()


def test_an_output_that_is_a_pipe(axismap_cli, tmp_path, line):
    prepare(tmp_path, 4)
    (tmp_path / OUT).unlink()
    os.mkfifo(tmp_path / OUT)
    with subprocess.Popen(["head", "-c", "9", OUT], cwd=tmp_path, stdout=subprocess.PIPE) as head:
        assert f"{OUT}: cannot write: Broken pipe" in axismap_cli.error(*line)
        assert head.stdout.read().endswith(b"{")
    assert (tmp_path / OUT).is_fifo()
    assert "pipe" in axismap_cli.error("info", OUT)


def test_a_missing_folder(axismap_cli, tmp_path):
    prepare(tmp_path, 1)
    assert "no/x.npy: cannot write" in axismap_cli.error("convert", IN, "no/x.npy")


def test_a_link_and_a_mode_outlive_the_file(axismap_cli, tmp_path):
    (tmp_path / "data").mkdir()
    real, link = tmp_path / "data" / "x.npy", tmp_path / "data" / "link.npy"
    np.save(real, counting(2, 3))
    real.chmod(0o640)
    link.symlink_to("x.npy")
    axismap_cli("convert", link, "data/link.npy", "--from", "HW", "--to", "WH")
    assert_same(np.load(real), counting(2, 3).T)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    axismap_cli("convert", real, "new.npy", umask=0o002)
    assert (tmp_path / "new.npy").stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(axismap_cli, tmp_path, is_terminal):
    """The run is made long by an output that is slow to take its bytes."""
    prepare(tmp_path, 8)
    os.mkfifo(tmp_path / "slow.bin")
    try:
        ours, theirs = pty.openpty() if is_terminal else os.pipe()
    except OSError as error:
        pytest.skip(f"cannot open a terminal here, as in a chroot without /dev/pts: {error}")
    words = [axismap_cli.path, "convert", IN, "slow.bin"]
    process = subprocess.Popen(words, cwd=tmp_path, stderr=theirs)
    with (tmp_path / "slow.bin").open("rb") as pipe:
        pipe.read(1)
        time.sleep(0.6)
        pipe.read()
    assert process.wait() == 0
    os.write(theirs, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    if is_terminal:
        assert b"%, 2 MB written" in shown
        assert shown.endswith(b" \rend")
    else:
        assert shown == b"end"
