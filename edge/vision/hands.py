"""One raised arm has one owner, though it can show beside several heads."""

from dataclasses import replace

import numpy as np

from edge.vision.names import CLASSES, KEYPOINTS
from edge.vision.people import PRESENT_SCORE, People

_HAND, _ELBOW, _WRIST = (
    CLASSES.index("hand_raised"),
    KEYPOINTS.index("left_elbow"),
    KEYPOINTS.index("left_wrist"),
)
_CLAIM_CHANCE = 0.25
_SURER = 0.3  # between two who are about as sure, each has most often raised their own
_REACH_FOREARMS = (0.0, 1.5)  # from the elbow to the fingertips
_SAME_ARM_SIZES = 0.5
_BORROWED = 0.25  # what is left of the chance of a hand that is another's


def with_own_hands(people: People) -> People:
    """Where one person's raised wrist lies on a much surer person's forearm, the arm is the surer one's."""
    rows = np.flatnonzero((people.classes[:, _HAND] > _CLAIM_CHANCE) & (people.scores >= PRESENT_SCORE))
    if len(rows) < 2:
        return people
    points, chances = people.keypoints[rows, :, :2] @ (1, 1j), people.classes[rows, _HAND]
    each, side = np.arange(len(rows)), points[:, _WRIST : _WRIST + 2].imag.argmin(1)
    elbows, wrists = points[each, _ELBOW + side], points[each, _WRIST + side]
    forearms = wrists - elbows + 1e-6j
    along = (wrists[:, None] - elbows) / forearms
    apart_px = abs((along - along.real.clip(*_REACH_FOREARMS)) * forearms)
    borrowed = (
        (apart_px < _SAME_ARM_SIZES * people.heads[rows, 2]) & (chances > chances[:, None] + _SURER)
    ).any(1)
    classes = people.classes.copy()
    classes[rows[borrowed], _HAND] *= _BORROWED
    return replace(people, classes=classes)
