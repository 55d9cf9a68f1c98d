"""One-to-one matching."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from edge.arrays import Bools, Floats, Ints

NOBODY = -1


def match(cost: Floats, limit: float) -> Ints:
    """Each row's column at the least total cost, or NOBODY where that would cost `limit` or more."""
    rows, columns = linear_sum_assignment(np.minimum(cost, limit))
    matched = np.full(len(cost), NOBODY)
    good = cost[rows, columns] < limit
    matched[rows[good]] = columns[good]
    return matched


def head_cost(places: Floats, heads: Floats) -> Floats:
    """How badly each head fits each place. A wrong size counts too, as it means another row."""
    apart = ((heads[:, :2] - places[:, None, :2]) ** 2).sum(2) / places[:, 2:] ** 2
    cost: Floats = apart + (np.log(heads[:, 2] / places[:, 2:]) / 0.35) ** 2
    return cost


def inside(heads: Floats, boxes: Floats) -> Bools:
    """(boxes, heads): whether the box holds the head's centre."""
    left, top, right, bottom = boxes.T[:, :, None]
    x, y, _ = heads.T
    held: Bools = (x > left) & (x < right) & (y > top) & (y < bottom)
    return held


def in_boxes(heads: Floats, scores: Floats, boxes: Floats) -> Ints:
    """Each box's person: of those whose head's centre it holds, the surest near its top."""
    left, top, right, _ = boxes.T[:, :, None]
    x, y, size = heads.T
    from_top = np.hypot((x - (left + right) / 2) / 2, y - 0.5 * size - top) / size
    return match(np.where(inside(heads, boxes), np.minimum(from_top, 2) + 2 * (1 - scores), np.inf), 9)
