"""Measures the range of each activation, from which its INT8 scale follows."""

from collections.abc import Iterable

import numpy as np
from onnx import ModelProto, TensorProto, helper

from edge.arrays import Image
from edge.inference.cpu import CpuEngine
from edge.inference.graphs import calibrated_tensors, with_floats

_NARROWEST = 1e-3  # a layer that these pictures never excite still needs a scale


def measure_ranges(model: ModelProto, batches: Iterable[Image]) -> dict[str, tuple[float, float]]:
    """Each activation's mean extremes over the batches, so that one freak value does not set its range."""
    names, probe = calibrated_tensors(model), with_floats(model, TensorProto.FLOAT)
    del probe.graph.output[:]
    probe.graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names)
    engine = CpuEngine(probe)
    extremes = [[(values.min(), values.max()) for values in engine.run(batch).values()] for batch in batches]
    return {
        name: (round(low, 4), round(max(high, _NARROWEST), 4))
        for name, (low, high) in zip(names, np.mean(extremes, 0).tolist(), strict=True)
    }
