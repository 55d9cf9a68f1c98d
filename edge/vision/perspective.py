"""What head sizes say of a room: seated heads lie in one plane, and standing ones above it."""

from dataclasses import replace

import numpy as np

from edge.arrays import Floats
from edge.vision.heads import logit, sigmoid
from edge.vision.names import CLASSES
from edge.vision.people import PRESENT_SCORE, People

_STANDING = CLASSES.index("standing")
_LEAST_SEATED = 8
_RISE_SIZES = 1.5
_LEAST_SPREAD = 0.06  # of the log of head size, among pupils of one age
_MOST_EVIDENCE = 2.0  # in log odds: an adult among children has a large head too


def size_plane(heads: Floats, size_wh: tuple[int, int]) -> Floats:
    """Seated heads lie in a plane, so their size is linear in x and y. Gives the three terms."""
    mean = heads.mean(0)
    terms = np.column_stack([(heads[:, :2] - mean[:2]) / size_wh[0], np.ones(len(heads))]) / heads[:, 2:]
    # One row alone says nothing about depth, so lean a little on a usual camera: level, and looking down.
    prior, usual = np.diag([0.3, 0.02, 0]) / mean[2], np.array([0, 3.5 * mean[2], 0])
    weights = np.ones(len(heads))
    for _ in range(6):  # a face on a screen must not tilt the plane
        plane = np.linalg.lstsq(
            np.vstack([terms * weights[:, None], prior]), np.append(weights, prior @ usual), rcond=None
        )[0]
        weights = 1 / np.hypot(1, (terms @ plane - 1) / 0.12)
    slopes = plane[:2] / size_wh[0]
    return np.array([*slopes, plane[2] - slopes @ mean[:2]])


def sizes_on(plane: Floats, heads: Floats) -> Floats:
    """The size that a seated head would have at each head's place in the picture."""
    sizes_px: Floats = heads[:, :2] @ plane[:2] + plane[2]
    return sizes_px


def expected_sizes(heads: Floats, size_wh: tuple[int, int]) -> Floats:
    return sizes_on(size_plane(heads, size_wh), heads)


def with_heights(people: People, size_wh: tuple[int, int]) -> People:
    """For one picture alone: a head that is too large for how high it is speaks for standing."""
    seated = people.heads[(people.scores >= PRESENT_SCORE) & (people.chance("standing") < 0.5)]
    if len(seated) < _LEAST_SEATED:
        return people
    plane = size_plane(seated, size_wh)

    def excess(heads: Floats) -> Floats:
        return np.asarray(np.log(heads[:, 2] / sizes_on(plane, heads).clip(1)))

    spread = max(1.5 * float(np.median(abs(excess(seated)))), _LEAST_SPREAD)
    on_rising = _RISE_SIZES * max(plane[1], 0)
    evidence = (excess(people.heads) - on_rising / 2) * on_rising / spread**2
    classes = people.classes.copy()
    classes[:, _STANDING] = sigmoid(
        logit(classes[:, _STANDING]) + evidence.clip(-_MOST_EVIDENCE, _MOST_EVIDENCE)
    )
    return replace(people, classes=classes)
