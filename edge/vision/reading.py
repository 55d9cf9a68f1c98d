"""One picture to people: find the heads, then read a crop around each."""

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.inference.engine import MAX_SIDE_PX, POSE_BATCH, Engine
from edge.inference.engines import Engines
from edge.vision.crops import Pyramid, crop_to_offset, cut
from edge.vision.faces import with_expressions
from edge.vision.heads import CELL_PX, distinct, logit, peaks, sigmoid, softmax
from edge.vision.names import HEAD_STATES, KEYPOINTS
from edge.vision.people import NO_FACE, People

MAX_HEADS = 400
READABLE_HEAD_PX = 14
_DETECT_PIXELS = 1024 * 576
_MOST_ENLARGEMENT = 2.0
_STRIDE_PX = 32
_LARGEST_HEAD_PX = 80  # in the detector's input; larger ones are found in a smaller copy
_CLOSE_UP_SHRINK = 5
_FACE_AND_SHOULDERS = KEYPOINTS.index("right_shoulder") + 1


def _detect_input(pyramid: Pyramid, scale: float) -> tuple[Image, Floats]:
    """The picture scaled and padded for the detector, and the exact scale on each axis."""
    source, factor = pyramid.shrunk(1.1 / scale)
    width, height = (max(round(side * factor * scale), 1) for side in source.shape[1::-1])
    image = cv2.resize(source, (width, height))
    padded = cv2.copyMakeBorder(
        image, 0, -height % _STRIDE_PX, 0, -width % _STRIDE_PX, cv2.BORDER_CONSTANT, value=(114,) * 3
    )
    return padded[None], np.array([width, height]) / source.shape[1::-1] / factor


def find_heads(detect: Engine, pyramid: Pyramid, min_score: float) -> tuple[Floats, Floats]:
    """Candidate heads and the detector's scores for them, best first."""
    height, width = pyramid.image.shape[:2]
    full_scale = min(
        (_DETECT_PIXELS / (height * width)) ** 0.5, _MOST_ENLARGEMENT, (MAX_SIDE_PX - 1) / max(height, width)
    )
    found = []
    for scale in (full_scale, full_scale / _CLOSE_UP_SHRINK):
        pixels, scale_xy = _detect_input(pyramid, scale)
        heads, scores = peaks(detect.run(pixels)["heads"][0], CELL_PX, min_score)
        heads /= (*scale_xy, scale)
        wanted = ((heads[:, :2] >= 0) & (heads[:, :2] < (width, height))).all(1)
        if scale != full_scale:
            wanted &= heads[:, 2] * full_scale > _LARGEST_HEAD_PX
        found.append(np.column_stack([heads, scores])[wanted])
    both = np.vstack(found)
    both = both[np.argsort(-both[:, 3])[: 4 * MAX_HEADS]]
    both = both[distinct(both[:, :3], both[:, 3])[:MAX_HEADS]]
    return both[:, :3], both[:, 3]


def read_people(engines: Engines, pyramid: Pyramid, heads: Floats, head_scores: Floats) -> People:
    """One row for each candidate head, in the same order. A false one gets a low score."""
    if not len(heads):
        return People.nobody()
    crops = np.stack([cut(pyramid, head) for head in heads])
    batches = [
        engines.pose.run(crops[start : start + POSE_BATCH]) for start in range(0, len(crops), POSE_BATCH)
    ]
    head, points_px, visible, classes = (
        np.concatenate([batch[name] for batch in batches])
        for name in ("head", "keypoints", "visible", "classes")
    )
    centres, sizes = heads[:, :2], heads[:, 2:]
    corrected = np.hstack([centres + head[:, 1:3] * sizes, sizes * np.exp(head[:, 3:].clip(-0.5, 0.5))])
    points = centres[:, None] + crop_to_offset(points_px) * sizes[:, None]
    confidence = sigmoid(visible)
    states, others = np.hsplit(classes, [len(HEAD_STATES)])
    detect_weight, pose_weight, bias = engines.manifest.score_weights
    people = People(
        heads=corrected,
        scores=sigmoid(detect_weight * logit(head_scores) + pose_weight * head[:, 0] + bias),
        readable=(corrected[:, 2] >= READABLE_HEAD_PX) & (confidence[:, :_FACE_AND_SHOULDERS].max(1) > 0.5),
        keypoints=np.dstack([points, confidence]),
        classes=np.hstack([softmax(states), sigmoid(others)]),
        expressions=np.full(len(heads), NO_FACE),
    )
    return with_expressions(engines.expression, pyramid, people) if engines.expression else people


def candidate_floor(min_score: float) -> float:
    """The detector score under which a head is not worth a crop, as it will not reach `min_score`."""
    return float(np.interp(min_score, (0.05, 0.5), (0.07, 0.2)))


def read_picture_fully(engines: Engines, image: Image, min_score: float) -> People:
    pyramid = Pyramid(image)
    people = read_people(engines, pyramid, *find_heads(engines.detect, pyramid, candidate_floor(min_score)))
    people = people[people.scores >= min_score]
    return people[distinct(people.heads, people.scores)]
