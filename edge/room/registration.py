"""Finds which seats two views share, with no set-up.

A pupil who looks down does so in both views at once. Seats that move together propose pairs, and the
pairs that one map between the two bird's-eye views explains are believed.
"""

from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.arrays import Bools, Floats, Ints
from edge.room.view import Readings
from edge.vision.matching import NOBODY, match

_LEAST_PAIRS = 6
_TOGETHER = 0.5  # the correlation that proposes a pair
_SAME_SEAT_M = 0.45
_PAIRS_FOR_PERSPECTIVE = 14
_QUIET = 0.3  # seats that have done next to nothing correlate with nobody


@dataclass(frozen=True)
class Evidence:
    """Running sums for the correlation of each second-view seat with each first-view seat."""

    products: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    second: Floats = field(default_factory=lambda: np.zeros(0))
    first: Floats = field(default_factory=lambda: np.zeros(0))

    def plus(self, first: Readings, second: Readings) -> "Evidence":
        both = first.usable & second.usable
        a, b = (_own_doing(readings.chances[both], readings.read[both]) for readings in (first, second))
        new = [(0, len(b) - len(self.second)), (0, len(a) - len(self.first))]
        return Evidence(
            np.pad(self.products, new) + b @ a.T,
            np.pad(self.second, new[0]) + (b**2).sum(1),
            np.pad(self.first, new[1]) + (a**2).sum(1),
        )

    @property
    def correlation(self) -> Floats:
        return self.products / np.sqrt(np.outer(self.second + _QUIET, self.first + _QUIET))


def _own_doing(chances: Floats, read: Bools) -> Floats:
    """Each seat's probabilities over time, less its own habit and less what the whole class did."""
    weights = read[..., None]
    for axis in (0, 1):
        chances = weights * (
            chances - chances.sum(axis, keepdims=True) / np.maximum(weights.sum(axis, keepdims=True), 1)
        )
    return chances.transpose(1, 0, 2).reshape(chances.shape[1], len(chances) * chances.shape[2])


def carried_over(second_m: Floats, first_m: Floats, twins: Ints) -> Floats:
    """The second view's seats in the first one's bird's-eye view, by the map that fits the twins."""
    paired = twins != NOBODY
    source, target = second_m[paired], first_m[twins[paired]]
    if (
        paired.sum() >= _PAIRS_FOR_PERSPECTIVE
        and (to_first := cv2.findHomography(source, target)[0]) is not None
    ):
        moved = np.column_stack([second_m, np.ones(len(second_m))]) @ to_first.T
        if moved[:, 2].min() > 0.5 * moved[:, 2].max():  # else it folds the room, far from the twins
            return np.asarray(moved[:, :2] / moved[:, 2:])
    centre = source.mean(0)
    return np.asarray(
        (second_m - centre) @ np.linalg.lstsq(source - centre, target - target.mean(0), rcond=None)[0]
        + target.mean(0)
    )


def register(second_m: Floats, first_m: Floats, correlation: Floats) -> Ints | None:
    """Each second-view seat's twin in the first view or NOBODY; None while the evidence is too thin."""
    twins = match(-correlation, -_TOGETHER)
    proposed = np.flatnonzero(twins != NOBODY)
    if len(proposed) < _LEAST_PAIRS:
        return None
    to_first, fits = cv2.estimateAffine2D(
        second_m[proposed], first_m[twins[proposed]], ransacReprojThreshold=_SAME_SEAT_M
    )
    if to_first is None or fits.sum() < _LEAST_PAIRS or not 0.2 < np.linalg.det(to_first[:, :2]) < 5:
        return None
    twins[proposed[fits[:, 0] == 0]] = NOBODY
    for _ in range(3):
        apart_m = np.linalg.norm(carried_over(second_m, first_m, twins)[:, None] - first_m, axis=2)
        # Counting one pupil twice is the worse mistake, so seats that move together may lie further apart.
        twins = match(apart_m / (_SAME_SEAT_M + 1.5 * correlation.clip(0) ** 2) - correlation, 1)
        if (twins != NOBODY).sum() < _LEAST_PAIRS:
            return None
    return twins
