"""Plans: their calls, what they tell, pickling, threads and processes."""

import copy
import inspect
import multiprocessing
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import axismap
import dask.array
import distributed
import ml_dtypes
import numpy as np
import pytest

X = np.arange(2 * 3 * 5 * 7, dtype="f4").reshape(2, 3, 5, 7)
NHWC = X.transpose(0, 2, 3, 1)


@pytest.fixture
def plan():
    return axismap.Plan("NCHW", "NHWC", X.shape, X.dtype)


def test_calls(plan):
    assert np.array_equal(plan(X), NHWC)
    assert plan(X) is not plan(X)
    for call in [lambda out: plan(X, out=out), lambda out: plan(X, out)]:
        for out in [np.zeros(NHWC.shape, "f4"), np.zeros(NHWC.shape, ">f4", "F")]:
            assert call(out) is out
            assert np.array_equal(out, NHWC)
    assert np.array_equal(plan(X, out=None), NHWC)
    assert np.array_equal(plan(np.asfortranarray(X)), NHWC)
    assert np.array_equal(plan(X.astype(">f4")), NHWC)


def test_bad_calls(plan):
    with pytest.raises(TypeError, match="x holds i32, but must hold f32"):
        plan(X.view("i4"))
    with pytest.raises(ValueError, match=r"x has the shape \(1, 3, 5, 7\)"):
        plan(X[:1])
    with pytest.raises(ValueError, match="read-only"):
        plan(X, out=np.frombuffer(bytes(X.nbytes), "f4").reshape(NHWC.shape))
    with pytest.raises(TypeError, match="output"):
        plan(X, output=X)
    with pytest.raises(TypeError, match="argument"):
        plan()
    with pytest.raises(TypeError, match="cannot be changed"):
        plan.__init__("W", "W", (1,), "u8")
    with pytest.raises(TypeError, match="never initialised"):
        axismap.Plan.__new__(axismap.Plan)(X)
    with pytest.raises(ValueError, match="expected 4 strides, got 1"):
        axismap.Plan("NCHW", "NHWC", X.shape, "f32", strides=[4])
    assert np.array_equal(plan(X), NHWC)


def python_calls_in(function, *arguments, **keywords):
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(frame) if event == "call" else None)
    try:
        function(*arguments, **keywords)
    finally:
        sys.setprofile(None)
    return len(calls)


def test_a_call_on_the_planned_strides_runs_no_python_code(plan):
    mirrored = X[..., ::-1]
    strided = axismap.Plan("NCHW", "NHWC", X.shape, "f32", strides=mirrored.strides)
    assert np.array_equal(strided(mirrored), NHWC[:, :, ::-1])
    assert np.array_equal(strided(X), NHWC)
    assert python_calls_in(plan, X) == 0
    assert python_calls_in(plan, X, out=np.empty(NHWC.shape, "f4")) == 0
    assert python_calls_in(strided, mirrored) == 0
    assert python_calls_in(plan, mirrored) > 0


def test_calls_keep_no_reference(plan):
    tensors = [X.copy(), np.asfortranarray(X), np.empty(NHWC.shape, "f4"), np.empty(3)]
    before = [sys.getrefcount(tensor) for tensor in tensors]
    for i in range(2):
        plan(tensors[i])
        plan(tensors[i], out=tensors[2])
        with pytest.raises(TypeError):
            plan(tensors[i], out=tensors[3])
    assert [sys.getrefcount(tensor) for tensor in tensors] == before


def test_it_tells_what_it_does():
    plan = axismap.Plan("nChw8c", "NHWC", (1, 3, 5, 7, 8), "int8", axes={"C": 20}, cast="f32")
    assert plan.source == axismap.PlanSide("NCHW8c", "i8", (1, 3, 5, 7, 8), (840, 280, 56, 8, 1))
    assert plan.target == axismap.PlanSide("NHWC", "f32", (1, 5, 7, 20), (2800, 560, 80, 4))
    assert plan.extents == {"N": 1, "C": 20, "H": 5, "W": 7}
    assert plan.kind == "repack"
    assert "NCHW8c" in str(plan)
    assert repr(plan) == "<Plan from NCHW8c i8 (1, 3, 5, 7, 8) to NHWC f32 (1, 5, 7, 20)>"


def test_convert_has_the_keywords_of_a_plan():
    keywords = [
        {name: p.default for name, p in inspect.signature(f).parameters.items() if p.kind == 3}
        for f in (axismap.Plan.__init__, axismap.convert)
    ]
    assert keywords[0].pop("strides") is None
    assert [keywords[1].pop(name) for name in ("dtype", "out", "stream")] == [None] * 3
    assert keywords[0] == keywords[1]


@pytest.mark.parametrize(
    ("dtype", "keywords"),
    [
        ("f4", {"pad": -1, "axes": {"C": 3}, "threads": 2, "strides": X[::-1].strides}),
        (
            "f4",
            {
                "cast": "u8",
                "scale": [0.7, 1.9],
                "zero_point": [3, 4],
                "along": "N",
                "mean": 1,
                "pad": 5,
            },
        ),
        ("f4", {"cast": ml_dtypes.bfloat16, "std": [1, 2, 3]}),
        (ml_dtypes.bfloat16, {}),
    ],
)
def test_pickles(dtype, keywords):
    x = X.astype(dtype)
    plan = axismap.Plan("NCHW", "NCHW2c", x.shape, x.dtype, **keywords)
    for again in [pickle.loads(pickle.dumps(plan)), copy.deepcopy(plan)]:
        assert (again.source, again.target, str(again)) == (plan.source, plan.target, str(plan))
        assert again(x).dtype == plan(x).dtype
        assert again(x).tobytes() == plan(x).tobytes()
    assert b"axismap._" not in pickle.dumps(plan)


@pytest.fixture(scope="module")
def large():
    x = np.random.default_rng(3).random((4, 67, 101, 103), "f4")
    return x, x.transpose(0, 2, 3, 1)


@pytest.mark.parametrize("threads", [1, 3, 0])
def test_many_threads_share_a_plan(large, threads):
    x, expected = large
    plan = axismap.Plan("NCHW", "NHWC", x.shape, x.dtype, threads=threads)
    with ThreadPoolExecutor(4) as executor:
        assert all(executor.map(lambda _: np.array_equal(plan(x), expected), range(8)))


def test_the_gil_is_released(large):
    """With switching off, the other thread can only get its turn inside the call."""
    x, expected = large
    plan, out = axismap.Plan("NCHW", "NHWC", x.shape, x.dtype), np.empty(expected.shape, "f4")
    gate, turns = threading.Lock(), []
    gate.acquire()
    other = threading.Thread(target=lambda: turns.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        for _ in range(1000):
            if not turns:
                plan(x, out=out)
        assert turns
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_hang(large):
    x, expected = large
    plan = axismap.Plan("NCHW", "NHWC", x.shape, x.dtype, threads=3)
    plan(x)

    def child():
        results = [plan(x), axismap.convert(x, "NCHW", "NHWC", threads=3)]
        sys.exit(0 if all(np.array_equal(result, expected) for result in results) else 1)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0


def test_the_manuals_dask_recipe_on_two_worker_processes(pytestconfig):
    manual = (pytestconfig.rootpath / "docs" / "python.md").read_text()
    (recipe,) = [block for block in manual.split("```") if "def convert_blocks" in block]
    names = {"__name__": "__main__"}
    exec(recipe.removeprefix("python"), names)
    frames = np.random.default_rng(4).integers(0, 256, (45, 5, 7, 3), "u1")
    lazy = dask.array.from_array(frames, chunks=(4, 2, -1, -1))
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        # Each worker has its own mean, so that neither can be given the other's result.
        for number, worker in enumerate(client.nthreads()):
            mean = np.float32([number, 2, 3])
            expected = (frames - mean).transpose(0, 3, 1, 2)
            result = names["convert_blocks"](lazy, "NHWC", "NCHW", cast="f32", mean=mean)
            assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
            assert np.array_equal(client.compute(result, workers=[worker]).result(), expected)
        assert list(client.run(lambda: "axismap._core" in sys.modules).values()) == [True, True]


def test_a_large_broadcast_is_repeated_and_not_transposed():
    column = np.arange(1080 * 3, dtype=np.uint16).reshape(1080, 1, 3)
    x = np.broadcast_to(column, (1080, 1920, 3))
    plan = axismap.Plan("HWC", "CHW", x.shape, x.dtype, strides=x.strides)
    assert "kernel: repeat" in str(plan)
    np.testing.assert_array_equal(plan(x), x.transpose(2, 0, 1))
