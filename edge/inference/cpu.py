"""ONNX Runtime on the CPU."""

import os

import onnxruntime
from onnx import ModelProto

from edge.arrays import Floats, Image

_MOST_THREADS = 4  # these small networks gain little from more


class CpuEngine:
    def __init__(self, model: ModelProto, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(len(os.sched_getaffinity(0)), _MOST_THREADS)
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it would keep a plan for every batch size
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
        self._input = model.graph.input[0].name
        self._outputs = [output.name for output in model.graph.output]

    def run(self, pixels: Image) -> dict[str, Floats]:
        return dict(zip(self._outputs, self._session.run(self._outputs, {self._input: pixels}), strict=True))
