"""A stand-in for tensorrt that computes with ONNX Runtime, through whichever pycuda is imported.

It reads and writes the bound device addresses, so wrong buffer handling gives wrong answers.
A name in `faults` fails as the real call does, by its return value.
"""

import enum
import hashlib
import time
from types import SimpleNamespace

import numpy as np
import onnx
import pycuda.driver as cuda

from edge.inference.cpu import CpuEngine

__version__ = "10.3.0"
faults, builds = set(), []
tamper = None  # changes a parsed graph, as a bad build would
build_s = 0.0

Dims = tuple
DataType = enum.Enum("DataType", {"FLOAT": np.float32, "HALF": np.float16, "UINT8": np.uint8})
MemoryPoolType = enum.Enum("MemoryPoolType", "WORKSPACE")
NetworkDefinitionCreationFlag = enum.IntEnum("NetworkDefinitionCreationFlag", {"STRONGLY_TYPED": 1})


class ILogger:
    Severity = enum.IntEnum("Severity", "INTERNAL_ERROR ERROR WARNING", start=0)


class IProgressMonitor:
    pass


def _stamp(graph):
    return hashlib.sha256(__version__.encode() + graph).digest()


class OnnxParser:
    num_errors = 1

    def __init__(self, network, logger):
        self._network = network

    def parse(self, graph):
        self._network.model = onnx.load_from_string(graph)
        return "parse" not in faults

    def get_error(self, index):
        return SimpleNamespace(desc=lambda: "unsupported node")


class _Config:
    workspace = progress_monitor = timings = None

    def set_memory_pool_limit(self, pool, size):
        self.workspace = size

    def add_optimization_profile(self, profile):
        self.shapes = profile.shapes
        return -1 if "profile" in faults else 0

    def create_timing_cache(self, data):
        return SimpleNamespace(data=data, serialize=lambda: data + b"t")

    def set_timing_cache(self, cache, ignore_mismatch):
        self.timings = cache.data
        return set(cache.data) <= set(b"t")


class _Profile:
    def set_shape(self, name, *shapes):
        self.shapes = shapes


class Builder:
    create_builder_config, create_optimization_profile = _Config, _Profile

    def __init__(self, logger):
        pass

    def create_network(self, flags):
        assert flags == 1 << NetworkDefinitionCreationFlag.STRONGLY_TYPED
        return SimpleNamespace()

    def build_serialized_network(self, network, config):
        builds.append(config)
        for step in range(4):
            time.sleep(build_s / 4)
            if not config.progress_monitor.step_complete("tactics", step) or "build" in faults:
                return None
        if tamper:
            tamper(network.model)
        body = np.array(config.shapes, np.int64).tobytes() + network.model.SerializeToString()
        return _stamp(body) + body


class Runtime:
    def __init__(self, logger):
        pass

    def deserialize_cuda_engine(self, plan):
        whole = plan[:32] == _stamp(plan[32:]) and "deserialize" not in faults
        return ICudaEngine(np.frombuffer(plan[32:128], np.int64).reshape(3, 4), plan[128:]) if whole else None


class ICudaEngine:
    def __init__(self, shapes, graph):
        model = onnx.load_from_string(graph)
        self.shapes, self.network = shapes, CpuEngine(model)
        tensors = [*model.graph.output, *model.graph.input]  # not input first, so that nothing can assume it
        self.tensors = {tensor.name: tensor.type.tensor_type for tensor in tensors}
        self.num_io_tensors = len(tensors)

    def get_tensor_name(self, index):
        return list(self.tensors)[index]

    def get_tensor_dtype(self, name):
        return DataType(onnx.helper.tensor_dtype_to_np_dtype(self.tensors[name].elem_type).type)

    def create_execution_context(self):
        return None if "context" in faults else _Context(self)


class _Context:
    def __init__(self, engine):
        self._engine, self._addresses = engine, {}
        least = engine.network.run(np.zeros(engine.shapes[0], np.uint8))
        self._least = {name: values.shape for name, values in least.items()}

    def set_input_shape(self, name, shape):
        self._shape = shape
        return bool((self._engine.shapes[0] <= shape).all() and (shape <= self._engine.shapes[2]).all())

    def get_tensor_shape(self, name):
        batch, height, width, _ = self._shape
        if name == "heads":
            return (1, 4, height // 4, width // 4)
        return self._shape if name == "pixels" else (batch, *self._least[name][1:])

    def set_tensor_address(self, name, address):
        self._addresses[name] = address
        return address % 256 == 0 and "address" not in faults

    def execute_async_v3(self, stream_handle):
        assert stream_handle, "the default stream would stall every other"
        if "execute" in faults:
            return False
        cuda.Context.synchronize()
        pixels = np.empty(self._shape, np.uint8)
        cuda.memcpy_dtoh(pixels, self._addresses["pixels"])
        for name, values in self._engine.network.run(pixels).items():
            cuda.memcpy_htod(self._addresses[name], values)
        return True
