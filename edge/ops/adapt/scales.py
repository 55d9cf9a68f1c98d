"""New INT8 ranges from a site's own frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats, Image
from edge.errors import InputError
from edge.inference.cpu import CpuEngine
from edge.inference.engine import Engine
from edge.inference.engines import GRAPHS, Engines
from edge.inference.manifest import SHIPPED, load_network
from edge.inference.probe import outputs_agree
from edge.inference.ranges import measure_ranges
from edge.messages.types import Backend
from edge.vision.crops import cut
from edge.vision.detection import detect_input, whole_scale
from edge.vision.light import unveiled
from edge.vision.people import PRESENT_SCORE
from edge.vision.reading import read_picture_fully

_LEAST_FRAMES = 4


@dataclass(frozen=True)
class Recalibrated:
    network: str
    ranges: dict[str, tuple[float, float]]
    before: float  # agreement with float, on frames that set no range
    after: float


def _agreement(
    engine: Engine, name: str, batches: Sequence[Image], expected: Sequence[dict[str, Floats]]
) -> float:
    return float(
        np.mean(
            [
                outputs_agree(name, engine.run(batch), each)
                for batch, each in zip(batches, expected, strict=True)
            ]
        )
    )


def recalibrate(exact: Engines, backend: Backend, images: Sequence[Image]) -> list[Recalibrated]:
    """`exact` runs in float. Half the frames set the ranges, and half judge them on `backend`'s graph."""
    inputs: dict[str, list[Image]] = {"detect": [], "pose": []}
    for image in images:
        if people := read_picture_fully(exact, image, PRESENT_SCORE):
            pyramid = unveiled(image)
            inputs["detect"].append(detect_input(pyramid, whole_scale(image))[0])
            inputs["pose"].append(np.stack([cut(pyramid, head) for head in people.heads[:64]]))
    if len(inputs["pose"]) < _LEAST_FRAMES:
        raise InputError(f"calibrating needs at least {_LEAST_FRAMES} frames with people in them")
    found = []
    for name, engine in (("detect", exact.detect), ("pose", exact.pose)):
        network, judging = load_network(SHIPPED, exact.manifest, name), inputs[name][1::2]
        ranges, expected = (
            measure_ranges(network, inputs[name][::2]),
            [engine.run(batch) for batch in judging],
        )
        before, after = (
            _agreement(CpuEngine(GRAPHS[backend](network, each)), name, judging, expected)
            for each in (exact.manifest.networks[name].ranges, ranges)
        )
        found.append(Recalibrated(name, ranges, before, after))
    return found
