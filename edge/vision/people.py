"""The one result type between the engines and all later logic."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from edge.arrays import Bools, Floats, Ints
from edge.vision.names import CLASSES, KEYPOINTS

PRESENT_SCORE = 0.5
NO_FACE = -1  # not readable, or not asked for


@dataclass(frozen=True)
class People:
    """Parallel arrays, one row a person, in the picture's own pixels."""

    heads: Floats  # (n, 3): centre x, centre y, size
    scores: Floats  # (n,): the probability that this is a person
    readable: Bools  # (n,): large and visible enough for `classes` to be trusted
    keypoints: Floats  # (n, KEYPOINTS, 3): x, y, confidence
    classes: Floats  # (n, CLASSES): probabilities
    expressions: Ints  # (n,): an index in EXPRESSIONS, or NO_FACE

    @staticmethod
    def nobody() -> "People":
        return People(
            np.empty((0, 3)),
            np.empty(0),
            np.empty(0, bool),
            np.empty((0, len(KEYPOINTS), 3)),
            np.empty((0, len(CLASSES))),
            np.empty(0, int),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Bools | Ints) -> "People":
        return People(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def joined(groups: Sequence["People"]) -> "People":
        return People(
            *(np.concatenate([getattr(group, field.name) for group in groups]) for field in fields(People))
        )

    def __add__(self, other: "People") -> "People":
        return People.joined([self, other])

    def chance(self, name: str) -> Floats:
        return self.classes[:, CLASSES.index(name)]


@dataclass(frozen=True)
class Sight:
    """What one camera showed in one sample."""

    people: People
    size_wh: tuple[int, int]
