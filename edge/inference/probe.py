"""The known-answer check. An INT8 engine can build, run, and find nobody."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from edge.arrays import Floats
from edge.inference.engine import Engine

LEAST_AGREEMENT = 0.8
_KEYPOINT_SLACK_PX = 10.0  # a mean error this large is no agreement at all


def _overlap(logits: Floats, expected: Floats) -> float:
    """Shared probability over total probability, so that a wide empty background earns nothing."""
    first, second = expit(logits), expit(expected)
    return float(np.minimum(first, second).sum() / np.maximum(first, second).sum())


def agreement(folder: Path, name: str, engine: Engine) -> float:
    """From 0 to 1: how well an engine repeats what the float network said about a rendered picture."""
    with np.load(folder / f"{name}.probe.npz") as probe:
        expected = dict(probe)
    return outputs_agree(name, engine.run(expected["pixels"]), expected)


def outputs_agree(name: str, outputs: dict[str, Floats], expected: dict[str, Floats]) -> float:
    if not all(np.isfinite(values).all() for values in outputs.values()):
        return 0.0
    if name == "detect":
        at_heads = expected["heads"][0, 0] >= min(expected["heads"][0, 0].max(), 0)
        misplaced_cells = abs(outputs["heads"] - expected["heads"])[0, 1:, at_heads].mean()
        return max(
            min(_overlap(outputs["heads"][:, 0], expected["heads"][:, 0]), 1 - float(misplaced_cells)), 0
        )
    if name == "expression":
        return _overlap(outputs["expressions"], expected["expressions"])
    astray = abs(outputs["keypoints"] - expected["keypoints"]).mean() / _KEYPOINT_SLACK_PX
    overlaps = [_overlap(outputs[output], expected[output]) for output in ("head", "visible", "classes")]
    return max(min(*overlaps, 1 - float(astray)), 0)
