"""The stock stack as a reader: YOLO11n-pose, with plain rules on its keypoints for the behaviours."""

from pathlib import Path

import numpy as np

from edge.arrays import Floats, Image
from edge.inference.cpu import CpuEngine
from edge.inference.yolo import Yolo, load_yolo
from edge.vision.heads import sigmoid
from edge.vision.names import CLASSES, DETAILS, KEYPOINTS
from edge.vision.own_models import find_poses, our_scores
from edge.vision.people import NO_FACE, People

_LEAST_SCORE = 0.01


def _classes(heads: Floats, points: Floats) -> Floats:
    offsets = (points[..., :2] - heads[:, None, :2]) / heads[:, None, 2:]
    nose = offsets[:, 0]
    ears, shoulders, wrists, hips = (
        offsets[:, (first := KEYPOINTS.index(f"left_{joint}")) : first + 2]
        for joint in ("ear", "shoulder", "wrist", "hip")
    )
    down = sigmoid(12 * (nose[:, 1] - ears[..., 1].mean(1) - 0.2))
    turn = (1 - down) * sigmoid(8 * (abs(nose[:, 0] - ears[..., 0].mean(1)) - 0.3))
    hand = sigmoid(3 * (shoulders[..., 1] - wrists[..., 1] - 0.3).max(1))
    standing = sigmoid(2 * (hips[..., 1].mean(1) - 2.8)) * points[:, -2:, 2].mean(1)
    classes = np.full((len(heads), len(CLASSES)), np.nan)
    classes[:, : -len(DETAILS)] = np.column_stack([1 - down - turn, down, turn, hand, standing])
    return classes


class Peer:
    def __init__(self, folder: Path) -> None:
        graph = load_yolo(folder / "pose.onnx", None)
        self._pose = Yolo(graph, CpuEngine(graph.model))

    def __call__(self, image: Image) -> People:
        heads, scores, points = find_poses(self._pose, image, _LEAST_SCORE)
        return People(
            heads=heads,
            scores=our_scores(scores),
            readable=np.ones(len(heads), bool),
            keypoints=points,
            classes=_classes(heads, points),
            expressions=np.full(len(heads), NO_FACE),
        )
