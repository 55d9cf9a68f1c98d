"""The TensorRT backend. The contract tests run on stand-ins, and with `pytest -m gpu` on the real thing."""

import importlib
import importlib.util
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from onnx import numpy_helper

from edge.errors import RunError
from edge.inference.cpu import CpuEngine
from edge.inference.engines import Models, graph_for, open_backend, open_engines
from edge.inference.manifest import SHIPPED

STANDINS = Path(__file__).with_name("standins")
MODULES = {"pycuda": "pycuda/__init__.py", "pycuda.driver": "pycuda/driver.py", "tensorrt": "tensorrt.py"}


@pytest.fixture
def stand_in(monkeypatch):
    """Puts fresh stand-ins in the place of the named modules, and imports the backend on top of them."""

    def stand_in(*names):
        for name in names:
            spec = importlib.util.spec_from_file_location(name, STANDINS / MODULES[name])
            monkeypatch.setitem(sys.modules, name, importlib.util.module_from_spec(spec))
            spec.loader.exec_module(sys.modules[name])
        gpu = importlib.import_module("edge.inference.gpu")
        return SimpleNamespace(trt=gpu.trt, cuda=gpu.cuda, gpu=gpu)

    yield stand_in
    sys.modules.pop("edge.inference.gpu", None)


@pytest.fixture
def fake(stand_in):
    return stand_in(*MODULES)


@pytest.fixture(scope="module")
def caches(tmp_path_factory):
    return tmp_path_factory.mktemp("engines")


@pytest.fixture(
    params=[
        "stand-ins",
        pytest.param("real pycuda", marks=pytest.mark.gpu),
        pytest.param("real TensorRT", marks=pytest.mark.gpu),
    ]
)
def cache(request, stand_in, caches):
    """Runs a contract test on each mix of real and stand-in that this machine allows."""
    replaced = {"stand-ins": list(MODULES), "real pycuda": ["tensorrt"], "real TensorRT": []}[request.param]
    for name in MODULES.keys() - replaced:
        pytest.importorskip(name, reason=f"needs a GPU with {name}")
    stand_in(*replaced)
    return caches / request.param


def probe_pixels(name):
    return np.load(SHIPPED / f"{name}.probe.npz")["pixels"]


@pytest.mark.parametrize("backend", ["tensorrt-int8", "tensorrt-fp16"])
def test_every_input_shape_gives_the_graphs_answers(cache, backend):
    crops, picture = probe_pixels("pose"), probe_pixels("detect")
    inputs = [
        ("pose", crops[:1]),
        ("pose", np.tile(crops, (4, 1, 1, 1))),
        ("pose", crops[::-3]),
        ("detect", picture),
        ("detect", picture[:, :96, 64:224]),
    ]
    with open_backend(backend, cache) as engines:
        answers = [getattr(engines, name).run(pixels) for name, pixels in inputs]
    for (name, pixels), outputs in zip(
        inputs, answers, strict=True
    ):  # after the buffers are reused and freed
        expected = CpuEngine(graph_for(backend, name)).run(pixels)
        assert outputs.keys() == expected.keys()
        for output, values in outputs.items():
            assert (values.shape, values.dtype) == (expected[output].shape, np.float32)
            assert abs(values - expected[output]).mean() < 0.03 * abs(values).mean()


def test_an_input_that_does_not_fit_is_refused_and_the_engine_lives(cache):
    with open_backend("tensorrt-int8", cache) as engines:
        with pytest.raises(RunError, match="take an input of shape"):
            engines.pose.run(np.zeros((33, 112, 96, 3), np.uint8))
        assert engines.pose.run(probe_pixels("pose"))["keypoints"].shape == (8, 13, 2)


def test_only_the_owning_thread_may_run_an_engine(cache):
    with (
        open_backend("tensorrt-int8", cache) as engines,
        ThreadPoolExecutor() as pool,
        pytest.raises(RunError, match="thread"),
    ):
        pool.submit(engines.pose.run, probe_pixels("pose")).result()


def test_the_gpu_can_be_opened_again_after_an_error(cache):
    with pytest.raises(KeyError), open_backend("tensorrt-int8", cache):
        raise KeyError
    with open_engines("tensorrt", cache) as engines:
        assert (engines.backend, engines.passed_over) == ("tensorrt-int8", ())


def start(cache, runtime="auto", **options):
    with open_engines(runtime, cache, **options) as engines:
        return engines.backend, [setback for _, setback, _ in engines.passed_over]


def test_engines_are_built_once_wherever_the_box_starts_from(fake, tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path.parent):
        monkeypatch.chdir(folder)
        assert start(tmp_path / "cache") == ("tensorrt-int8", [])
    assert [(build.workspace, build.timings) for build in fake.trt.builds] == [(2**29, b""), (2**29, b"t")]


def test_the_pose_engine_with_parts_is_cached_beside_the_plain_one(fake, tmp_path):
    for parts in (False, True, False, True):
        with open_backend("tensorrt-int8", tmp_path, models=Models(parts=parts)) as engines:
            assert ("parts" in engines.pose.run(probe_pixels("pose"))) == parts
    assert len(fake.trt.builds) == 3


def test_a_new_tensorrt_or_a_damaged_file_means_one_rebuild(fake, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    start(tmp_path)
    fake.trt.__version__ = "10.16.2"
    start(tmp_path)
    assert len(fake.trt.builds) == 4
    (engine,) = tmp_path.glob("pose.*")
    engine.write_bytes(engine.read_bytes()[:5000])
    for timings in tmp_path.glob("*.timings"):
        timings.write_bytes(b"damaged")
    assert start(tmp_path) == start(tmp_path) == ("tensorrt-int8", [])
    assert len(fake.trt.builds) == 5
    assert "the cached one does not load" in caplog.text


def test_a_cache_that_cannot_be_written_is_reported(fake, tmp_path, caplog):
    (tmp_path / "file").touch()
    assert start(tmp_path / "file/cache") == ("tensorrt-int8", [])
    assert "engines cannot be cached" in caplog.text


def test_a_slow_build_reports_progress_and_is_cut_off(fake, tmp_path):
    fake.trt.build_s, fake.gpu.BUILD_LIMIT_S, signs = 0.4, 0.15, []
    with pytest.raises(RunError, match="could not build the engine in"):
        start(tmp_path, "tensorrt", alive=lambda: signs.append(1))
    assert 2 <= len(signs) <= 4
    assert not list(tmp_path.iterdir())


def test_a_build_killed_while_writing_leaves_no_engine(fake, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", sys.exit)
        with pytest.raises(SystemExit):
            start(tmp_path)
    assert not list(tmp_path.iterdir())
    (tmp_path / "pose.int8.0000.99.part").touch()  # as SIGKILL would leave it
    start(tmp_path)
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".engine", ".engine", ".timings"]


@pytest.mark.parametrize("factor", [100, 0.1])
def test_an_int8_engine_with_wrong_scales_gives_way_to_fp16(fake, tmp_path, factor):
    def wrong_scales(model):
        for tensor in model.graph.initializer:
            if tensor.name.endswith(".scale"):
                tensor.CopyFrom(
                    numpy_helper.from_array(numpy_helper.to_array(tensor) * np.float32(factor), tensor.name)
                )

    fake.trt.tamper = wrong_scales
    assert start(tmp_path) == ("tensorrt-fp16", ["wrong_answers"])


def assert_shut_down_in_order(cuda):
    assert (cuda.pushed, cuda.memory, cuda.pinned) == ([], {}, set())
    assert cuda.events.count("retain") == cuda.events.count("detach")


@pytest.mark.parametrize(
    "fault", ["parse", "profile", "build", "deserialize", "context", "address", "execute"]
)
def test_each_tensorrt_failure_falls_back_to_the_cpu_unless_that_is_forbidden(fake, tmp_path, fault):
    fake.trt.faults.add(fault)
    assert start(tmp_path) == ("cpu-int8", ["failed", "failed"])
    with pytest.raises(RunError, match="TensorRT could not"):
        start(tmp_path, "tensorrt")
    assert_shut_down_in_order(fake.cuda)


@pytest.mark.parametrize(
    ("call", "successes"),
    [
        ("Device", 0),
        ("retain", 0),
        ("push", 0),
        ("Stream", 0),
        ("pagelocked_empty", 3),
        ("mem_alloc", 3),
        ("copy in", 2),
        ("synchronize", 2),
    ],
)
def test_each_cuda_failure_is_shown_and_leaves_nothing_pushed(fake, caches, call, successes):
    fake.cuda.faults[call] = successes
    with (
        pytest.raises(RunError, match=f"{call} failed"),
        open_backend("tensorrt-int8", caches / "faults") as engines,
    ):
        engines.pose.run(probe_pixels("pose"))
    assert_shut_down_in_order(fake.cuda)


def test_a_gpu_that_this_user_cannot_open_is_never_a_silent_fallback(fake, tmp_path, caplog):
    fake.cuda.faults["init"] = 0
    assert start(tmp_path) == ("cpu-int8", ["no_gpu", "no_gpu"])
    assert "video and render groups" in caplog.text
