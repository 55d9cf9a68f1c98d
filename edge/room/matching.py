"""One-to-one matching."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from edge.arrays import Floats, Ints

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
