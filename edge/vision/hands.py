"""One raised arm has one owner, though it can show beside several heads."""

from dataclasses import replace

import numpy as np

from edge.vision.heads import logit, sigmoid
from edge.vision.names import CLASSES, KEYPOINTS
from edge.vision.people import PRESENT_SCORE, People

_HAND, _ELBOW, _WRIST = (
    CLASSES.index("hand_raised"),
    KEYPOINTS.index("left_elbow"),
    KEYPOINTS.index("left_wrist"),
)
_CLAIM_CHANCE = 0.25
_SURER_LOGIT = 1.6  # between two who are about as sure, each has most often raised their own
_CERTAIN_LOGIT = 4.5
_REACH_FOREARMS = (0.0, 1.5)  # from the elbow to the fingertips
_SAME_ARM_SIZES = 0.5
_BORROWED = 0.25  # what is left of the chance of a hand that is another's
_BODY_SIZES = (1.5, 5.0)  # to each side of a standing head, and below it
_ON_BODY_LOGIT = 2.0


def with_own_hands(people: People) -> People:
    """Where one person's raised wrist lies on a much surer person's forearm, the arm is the surer one's.

    A wrist that lies over someone who stands is doubted, as their hanging arm looks much the same.
    """
    rows = np.flatnonzero((people.classes[:, _HAND] > _CLAIM_CHANCE) & (people.scores >= PRESENT_SCORE))
    if not len(rows):
        return people
    points, logits = people.keypoints[rows, :, :2] @ (1, 1j), logit(people.classes[rows, _HAND])
    each, side = np.arange(len(rows)), points[:, _WRIST : _WRIST + 2].imag.argmin(1)
    elbows, wrists = points[each, _ELBOW + side], points[each, _WRIST + side]
    forearms = wrists - elbows + 1e-6j
    along = (wrists[:, None] - elbows) / forearms
    apart_px = abs((along - along.real.clip(*_REACH_FOREARMS)) * forearms)
    surer = logits.clip(max=_CERTAIN_LOGIT) > logits[:, None] + _SURER_LOGIT
    borrowed = ((apart_px < _SAME_ARM_SIZES * people.heads[rows, 2]) & surer).any(1)
    offsets = (wrists[:, None] - people.heads[:, :2] @ (1, 1j)) / people.heads[:, 2]
    on_body = (abs(offsets.real) < _BODY_SIZES[0]) & (offsets.imag > 0) & (offsets.imag < _BODY_SIZES[1])
    on_body[each, rows] = False
    doubted = (on_body & (people.chance("standing") > 0.5) & (people.scores >= PRESENT_SCORE)).any(1)
    classes = people.classes.copy()
    classes[rows[doubted], _HAND] = sigmoid(logits[doubted] - _ON_BODY_LOGIT)
    classes[rows[borrowed], _HAND] *= _BORROWED
    return replace(people, classes=classes)
