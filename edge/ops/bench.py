"""Times each backend on this box."""

import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.inference.engine import INPUT_SHAPES, POSE_BATCH, Engine, Shape
from edge.inference.engines import open_backend
from edge.messages.types import Backend

_WARM_UPS, _RUNS = 3, 15


@dataclass(frozen=True)
class Timing:
    device: str
    detect_ms: float
    pose_ms_each: float
    agreement: float


def _median_ms(engine: Engine, shape: Shape) -> float:
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    times_ms = []
    for _ in range(_WARM_UPS + _RUNS):
        start_s = time.perf_counter()
        engine.run(pixels)
        times_ms.append(1000 * (time.perf_counter() - start_s))
    return statistics.median(times_ms[_WARM_UPS:])


def time_backend(backend: Backend, cache: Path, threads: int) -> Timing:
    """From pixels in memory to results in memory, so a GPU's copies count."""
    with open_backend(backend, cache, threads=threads) as engines:
        detect_ms = _median_ms(engines.detect, INPUT_SHAPES["detect"][1])
        return Timing(
            engines.device,
            detect_ms,
            _median_ms(engines.pose, INPUT_SHAPES["pose"][2]) / POSE_BATCH,
            engines.agreement,
        )
