"""One picture to people: find the heads, then read a crop around each."""

from collections.abc import Mapping

import numpy as np

from edge.arrays import Floats, Image
from edge.inference.engine import POSE_BATCH, Engine
from edge.inference.engines import Engines
from edge.inference.site import LinearHead
from edge.vision.crops import Pyramid, crop_to_offset, cut
from edge.vision.detection import find_heads
from edge.vision.faces import with_expressions
from edge.vision.hands import with_own_hands
from edge.vision.heads import distinct, logit, sigmoid, softmax
from edge.vision.light import unveiled
from edge.vision.names import BEHAVIOURS, CLASSES, HEAD_STATES, KEYPOINTS
from edge.vision.own_models import read_with_own_models
from edge.vision.people import NO_FACE, People
from edge.vision.perspective import with_heights
from edge.vision.site_features import site_features

READABLE_HEAD_PX = 14
_ACTS = slice(len(HEAD_STATES), len(BEHAVIOURS))
_DOUBT_LOGITS = (-1.5, 3.5)  # further up than down, as a false act is often fairly sure
_FACE_AND_SHOULDERS = KEYPOINTS.index("right_shoulder") + 1


def _run(pose: Engine, crops: Image) -> dict[str, Floats]:
    batches = [pose.run(crops[start : start + POSE_BATCH]) for start in range(0, len(crops), POSE_BATCH)]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def run_pose(pose: Engine, pyramid: Pyramid, heads: Floats, turn: Floats | None = None) -> dict[str, Floats]:
    """A person whose hand or stance is in doubt is read again in a mirror, and gets the mean of both."""
    crops = np.stack([cut(pyramid, head, turn) for head in heads])
    outputs = _run(pose, crops)
    acts = outputs["classes"][:, _ACTS]
    doubted = ((acts > _DOUBT_LOGITS[0]) & (acts < _DOUBT_LOGITS[1])).any(1)
    if doubted.any():
        mirrored = _run(pose, np.ascontiguousarray(crops[doubted, :, ::-1]))
        outputs["classes"][doubted] = (outputs["classes"][doubted] + mirrored["classes"]) / 2
    return outputs | {"places": heads / pyramid.image.shape[1]}


def class_chances(outputs: Mapping[str, Floats], site_heads: Mapping[str, LinearHead]) -> Floats:
    states = np.s_[:, : len(HEAD_STATES)]
    chances = sigmoid(outputs["classes"])
    chances[states] = softmax(outputs["classes"][states])
    if not site_heads:
        return chances
    features = site_features(outputs)
    for column, name in enumerate(CLASSES):
        if head := site_heads.get(name):
            shipped = head.keep * logit(chances[:, column])
            chances[:, column] = sigmoid(shipped + features @ head.all_weights + head.bias).clip(1e-6)
    chances[states] /= chances[states].sum(1, keepdims=True)
    return chances


def read_people(engines: Engines, pyramid: Pyramid, heads: Floats, head_scores: Floats) -> People:
    """One row for each candidate head, in the same order. A false one gets a low score."""
    if not len(heads):
        return People.nobody()
    outputs = run_pose(engines.pose, pyramid, heads)
    head, points_px, visible = (outputs[name] for name in ("head", "keypoints", "visible"))
    centres, sizes = heads[:, :2], heads[:, 2:]
    corrected = np.hstack([centres + head[:, 1:3] * sizes, sizes * np.exp(head[:, 3:].clip(-0.5, 0.5))])
    points = centres[:, None] + crop_to_offset(points_px) * sizes[:, None]
    confidence = sigmoid(visible)
    detect_weight, pose_weight, bias = engines.manifest.score_weights
    people = People(
        heads=corrected,
        scores=sigmoid(detect_weight * logit(head_scores) + pose_weight * head[:, 0] + bias),
        readable=(corrected[:, 2] >= READABLE_HEAD_PX) & (confidence[:, :_FACE_AND_SHOULDERS].max(1) > 0.5),
        keypoints=np.dstack([points, confidence]),
        classes=class_chances(outputs, engines.site_heads),
        expressions=np.full(len(heads), NO_FACE),
    )
    return with_expressions(engines.expression, pyramid, people) if engines.expression else people


def settled(candidates: People, min_score: float) -> People:
    """Those who score enough, each once, and each with only their own hand."""
    people = candidates[candidates.scores >= min_score]
    return with_own_hands(people[distinct(people.heads, people.scores)])


def candidate_floor(min_score: float) -> float:
    """The detector score under which a head is not worth a crop, as it will not reach `min_score`."""
    return float(np.interp(min_score, (0.05, 0.5), (0.07, 0.2)))


def read_picture_fully(engines: Engines, image: Image, min_score: float) -> People:
    if engines.own:
        return read_with_own_models(engines.own, image, min_score)
    pyramid = unveiled(image)
    people = read_people(engines, pyramid, *find_heads(engines.detect, pyramid, candidate_floor(min_score)))
    return with_heights(settled(people, min_score), (image.shape[1], image.shape[0]))
