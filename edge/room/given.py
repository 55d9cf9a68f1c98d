"""A seat map from the config. It names the seats; where exactly each head rests is still learned."""

import itertools

import cv2
import numpy as np

from edge.arrays import Floats
from edge.config.types import SeatsConfig
from edge.room.plan import Place
from edge.vision.matching import NOBODY, match

_OFF_MAP_COST = 4.0  # two head sizes from any free seat
# In an empty room an installer marks chair backs, which lie below the heads by this many head sizes.
_DROPS = np.linspace(-0.5, 2.5, 13)


def given_seats(seats: SeatsConfig, size_wh: tuple[int, int]) -> dict[Place, Floats]:
    if seats.corners and seats.rows and seats.columns:
        ends = [(1, 1), (seats.columns, 1), (seats.columns, seats.rows), (1, seats.rows)]
        to_picture = cv2.getPerspectiveTransform(
            np.array(ends, np.float32), np.array(seats.corners, np.float32)
        )
        grid = list(itertools.product(range(1, seats.columns + 1), range(1, seats.rows + 1)))
        points = cv2.perspectiveTransform(np.array([grid], float), to_picture)[0]
        return {
            Place(row, column): point * size_wh for (column, row), point in zip(grid, points, strict=True)
        }
    return {
        Place(*map(int, label[1:].split("C"))): np.multiply(point, size_wh)
        for label, point in seats.listed.items()
    }


def named_places(heads: Floats, given: dict[Place, Floats]) -> list[Place]:
    """The given place of each learned seat. One that the map lacks goes in row 0."""
    names, offsets = list(given), (np.array(list(given.values())) - heads[:, None, :2]) / heads[:, None, 2:]
    best: tuple[float, list[int]] = (np.inf, [])
    for drop in _DROPS:
        cost = ((offsets - (0, drop)) ** 2).sum(2)
        taken = match(cost, _OFF_MAP_COST)
        total = np.where(
            taken == NOBODY, _OFF_MAP_COST, cost[np.arange(len(heads)), taken]
        ).sum() + 0.02 * len(heads) * abs(drop - 0.5)
        best = min(best, (float(total), taken.tolist()))
    extra = itertools.count(1)
    return [Place(0, next(extra)) if index == NOBODY else names[index] for index in best[1]]
