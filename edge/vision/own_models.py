"""One picture to people, by a user's own behaviour detector and pose model."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.inference.engines import OwnModels
from edge.inference.yolo import Yolo
from edge.vision.matching import NOBODY, in_boxes
from edge.vision.names import CLASSES, HEAD_STATES, KEYPOINTS
from edge.vision.people import NO_FACE, PRESENT_SCORE, People

_USUAL_SCORE = 0.25  # YOLO's own threshold
_THEIR_SCORES, _OUR_SCORES = (0, _USUAL_SCORE, 0.4, 1), (0, PRESENT_SCORE, 0.75, 1)
_SAME_BOX_IOU = 0.55
_MOST_CANDIDATES = 3000
_MEANS = {
    "reading": ("look_down",),
    "writing": ("look_down", "writing"),
    "phone": ("look_down", "phone"),
    "lying": ("look_down", "lying"),
}


def _detections(yolo: Yolo, image: Image, chances: slice, floor: float) -> tuple[Floats, Floats, float]:
    """Boxes as left, top, right, bottom; the rest of each row; and picture pixels to one of the model's."""
    _, height, width, _ = yolo.graph.shape
    shrink = max(image.shape[0] / height, image.shape[1] / width)
    small = cv2.resize(image, [max(int(side / shrink), 1) for side in image.shape[1::-1]])
    padding = (0, height - small.shape[0], 0, width - small.shape[1])
    table = yolo.candidates(cv2.copyMakeBorder(small, *padding, cv2.BORDER_CONSTANT, value=(114,) * 3)[None])
    scores = table[:, chances].max(1)
    rows = np.argsort(-scores)[: min((scores >= floor).sum(), _MOST_CANDIDATES)]
    corners, sizes = table[rows, :2] - table[rows, 2:4] / 2, table[rows, 2:4]
    kept = np.array(
        cv2.dnn.NMSBoxes(np.hstack([corners, sizes]).tolist(), scores[rows].tolist(), 0, _SAME_BOX_IOU), int
    )
    return np.hstack([corners, corners + sizes])[kept] * shrink, table[rows[kept], 4:], shrink


def _classes(scores: Floats, names: Sequence[str]) -> Floats:
    means = np.array([[name in _MEANS.get(own, (own,)) for name in CLASSES] for own in names], float)
    # A detector gives one class to a box, so each counts by its share of the box's scores.
    classes: Floats = (scores / scores.sum(1, keepdims=True).clip(1e-9)) @ means
    classes[:, 0] = 1 - classes[:, 1 : len(HEAD_STATES)].sum(1)  # a pupil with a hand up is taken to look up
    return classes.clip(0, 1)


def _heads_of_boxes(boxes: Floats) -> Floats:
    """Where the head of an upper body usually is."""
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    size = np.minimum(0.5 * width, 0.45 * height).clip(1)
    return np.column_stack([boxes[:, 0] + width / 2, boxes[:, 1] + 0.55 * size, size])


def _heads_of_poses(points: Floats) -> Floats:
    face, shoulders = points[:, :5], points[:, 5:7, :2]
    centres = (face[..., :2] * face[..., 2:]).sum(1) / face[..., 2:].sum(1).clip(1e-9)
    spans = (
        np.ptp(shoulders[..., 0], axis=1) / 1.6,
        np.hypot(*(shoulders.mean(1) - centres).T),
        np.ptp(face[..., 0], axis=1) * 1.4,
    )
    return np.column_stack([centres, np.median(spans, 0).clip(1)])


def find_poses(pose: Yolo, image: Image, floor: float) -> tuple[Floats, Floats, Floats]:
    """Heads, the model's own scores, and keypoints, best first."""
    _, poses, shrink = _detections(pose, image, np.s_[4:5], floor)
    points = poses[:, 1:].reshape(len(poses), 17, 3)[:, : len(KEYPOINTS)] * (shrink, shrink, 1)
    return _heads_of_poses(points), poses[:, 0], points


def our_scores(scores: Floats) -> Floats:
    return np.interp(scores, _THEIR_SCORES, _OUR_SCORES)


def read_with_own_models(own: OwnModels, image: Image, min_score: float) -> People:
    floor = float(np.interp(min_score, _OUR_SCORES, _THEIR_SCORES))
    boxes, scores, _ = _detections(own.behaviours, image, np.s_[4:], max(floor, 1e-3))
    wanted = np.array(own.classes)[scores.argmax(1)] != "ignore"
    boxes, scores = boxes[wanted], scores[wanted]
    heads, keypoints = _heads_of_boxes(boxes), np.zeros((len(boxes), len(KEYPOINTS), 3))
    if own.pose:
        posed, pose_scores, points = find_poses(own.pose, image, _USUAL_SCORE)
        rows = in_boxes(posed, pose_scores, boxes)
        found = rows != NOBODY
        heads[found], keypoints[found] = posed[rows[found]], points[rows[found]]
    return People(
        heads=heads,
        scores=our_scores(scores.max(1)),
        readable=np.ones(len(boxes), bool),
        keypoints=keypoints,
        classes=_classes(scores, own.classes),
        expressions=np.full(len(boxes), NO_FACE),
    )
