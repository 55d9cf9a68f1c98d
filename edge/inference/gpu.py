"""TensorRT, through pycuda. It makes only calls that 10.3 to 11.x all have, and checks what each returns."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pycuda.driver as cuda
import tensorrt as trt

from edge.arrays import Floats, Image
from edge.errors import RunError
from edge.inference.engine import Shape

log = logging.getLogger(__name__)
WORKSPACE_BYTES = 512 * 2**20  # the default is all memory, which on a Jetson the system needs too
BUILD_LIMIT_S = 1200.0
_INPUT = "pixels"
_KINDS = {"UINT8": np.uint8, "HALF": np.float16, "FLOAT": np.float32}
Result = TypeVar("Result")


def _checked(result: Result | None, action: str) -> Result:
    if result is None or result is False:
        raise RunError(f"TensorRT could not {action}")
    return result


class _Logger(trt.ILogger):
    def __init__(self) -> None:
        trt.ILogger.__init__(self)

    def log(self, severity: trt.ILogger.Severity, message: str) -> None:
        if int(severity) <= int(trt.ILogger.Severity.ERROR):
            log.warning("TensorRT: %s", message)


_LOGGER = _Logger()  # TensorRT keeps the first logger that it is given for the life of the process


class _BuildWatch(trt.IProgressMonitor):
    """Tells the caller that a build is alive, and cancels one that takes too long."""

    def __init__(self, alive: Callable[[], None]) -> None:
        trt.IProgressMonitor.__init__(self)
        self._alive, self._deadline_s = alive, time.monotonic() + BUILD_LIMIT_S

    def in_time(self) -> bool:
        return time.monotonic() < self._deadline_s

    def phase_start(self, phase: str, parent: str, steps: object) -> None:
        self._alive()

    def phase_finish(self, phase: str) -> None:
        self._alive()

    def step_complete(self, phase: str, step: object) -> bool:
        self._alive()
        return self.in_time()


@dataclass(frozen=True)
class _Buffer:
    host: Any  # a flat, pinned array
    device: Any


class GpuEngine:
    def __init__(self, engine: trt.ICudaEngine, largest: Shape, stream: Any, buffers: ExitStack) -> None:
        self._engine, self._stream, self._thread = engine, stream, threading.get_ident()
        self._context = _checked(engine.create_execution_context(), "create an execution context")
        self._set_shape(largest)
        self._buffers: dict[str, _Buffer] = {}
        for name in map(engine.get_tensor_name, range(engine.num_io_tensors)):
            kind = _KINDS[engine.get_tensor_dtype(name).name]
            host = cuda.pagelocked_empty(math.prod(self._shape_of(name)), kind)
            buffers.callback(host.base.free)
            device = cuda.mem_alloc(host.nbytes)
            buffers.callback(device.free)
            _checked(self._context.set_tensor_address(name, int(device)), f"bind {name}")
            self._buffers[name] = _Buffer(host, device)

    def _set_shape(self, shape: tuple[int, ...]) -> None:
        _checked(
            self._context.set_input_shape(_INPUT, trt.Dims(list(shape))), f"take an input of shape {shape}"
        )

    def _shape_of(self, name: str) -> list[int]:
        dims = self._context.get_tensor_shape(name)
        return [dims[axis] for axis in range(len(dims))]

    def run(self, pixels: Image) -> dict[str, Floats]:
        if threading.get_ident() != self._thread:
            raise RunError("a GPU engine must run on the thread that loaded it")
        self._set_shape(pixels.shape)
        shapes = {name: self._shape_of(name) for name in self._buffers}
        used = {
            name: self._buffers[name].host[: math.prod(shape)].reshape(shape)
            for name, shape in shapes.items()
        }
        used[_INPUT][...] = pixels
        cuda.memcpy_htod_async(self._buffers[_INPUT].device, used.pop(_INPUT), self._stream)
        _checked(self._context.execute_async_v3(self._stream.handle), "run the engine")
        for name, host in used.items():
            cuda.memcpy_dtoh_async(host, self._buffers[name].device, self._stream)
        self._stream.synchronize()
        return {
            name: host.astype(np.float32) for name, host in used.items()
        }  # copies: the buffers are reused

    def release(self) -> None:
        del self._context, self._engine, self._stream
        self._buffers = {}


class Gpu:
    def __init__(self, device: Any, buffers: ExitStack) -> None:
        self.identity = (
            f"TensorRT {trt.__version__} on {device.name()}, capability {device.compute_capability()}"
        )
        self.options = f"strongly typed, workspace {WORKSPACE_BYTES}"
        self._buffers, self._engines = buffers, list[GpuEngine]()
        self._runtime = trt.Runtime(_LOGGER)
        self._stream = cuda.Stream()

    def build(
        self, graph: bytes, shapes: tuple[Shape, Shape, Shape], timings: bytes, alive: Callable[[], None]
    ) -> tuple[bytes, bytes]:
        """The serialised engine, and the timing cache with what this build measured."""
        builder = trt.Builder(_LOGGER)
        # Strong typing takes precision from the graph. It is the only mode of 11.x.
        network = _checked(
            builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED)),
            "create a network",
        )
        parser = trt.OnnxParser(network, _LOGGER)
        if not parser.parse(graph):
            causes = "; ".join(parser.get_error(index).desc() for index in range(parser.num_errors))
            raise RunError(f"TensorRT could not parse the network: {causes}")
        config = _checked(builder.create_builder_config(), "create a builder config")
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
        profile = _checked(builder.create_optimization_profile(), "create a profile")
        profile.set_shape(_INPUT, *(trt.Dims(list(shape)) for shape in shapes))
        _checked(config.add_optimization_profile(profile) >= 0, "add the profile")
        cache = config.create_timing_cache(timings)
        if cache is None or not config.set_timing_cache(cache, False):  # damaged, or from another device
            cache = _checked(config.create_timing_cache(b""), "create a timing cache")
            _checked(config.set_timing_cache(cache, False), "use a timing cache")
        config.progress_monitor = watch = _BuildWatch(alive)
        plan = builder.build_serialized_network(network, config)
        plan = _checked(
            plan, "build the engine" if watch.in_time() else f"build the engine in {BUILD_LIMIT_S:.0f} s"
        )
        return _copied(plan), _copied(_checked(cache.serialize(), "save the timing cache"))

    def load(self, plan: bytes, largest: Shape) -> GpuEngine:
        engine = _checked(self._runtime.deserialize_cuda_engine(plan), "load the engine")
        self._engines.append(GpuEngine(engine, largest, self._stream, self._buffers))
        return self._engines[-1]

    def release(self) -> None:
        try:
            self._stream.synchronize()
        finally:
            for engine in self._engines:
                engine.release()
            del self._runtime, self._stream


def _copied(host_memory: Any) -> bytes:
    return bytes(memoryview(host_memory))


@contextmanager
def open_gpu() -> Iterator[Gpu]:
    """Everything is freed, in order, before the context is popped: pycuda aborts over one left pushed."""
    try:
        with ExitStack() as stack:
            try:
                cuda.init()
            except cuda.Error as error:
                raise RunError(
                    f"CUDA did not start ({error}); is this user in the video and render groups?"
                ) from None
            device = cuda.Device(0)
            context = device.retain_primary_context()  # the one that TensorRT's own CUDA calls use
            stack.callback(context.detach)
            context.push()
            stack.callback(context.pop)
            gpu = Gpu(device, stack.enter_context(ExitStack()))
            stack.callback(gpu.release)
            yield gpu
    except cuda.Error as error:
        first: BaseException = error
        while isinstance(first.__context__, cuda.Error | RunError):  # clean-up fails too once the GPU has
            first = first.__context__
        raise RunError(f"the GPU failed: {first}") from None
