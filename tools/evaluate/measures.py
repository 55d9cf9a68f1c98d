"""Accuracy measures, as pure functions."""

import numpy as np

from edge.arrays import Bools, Floats, Ints


def centre_hits(heads: Floats, boxes: Floats) -> Ints:
    """For heads in order of score, the labelled box that each takes, or -1.

    A head may take any free box that, grown by 25%, holds its centre, and takes the nearest.
    """
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    apart = (abs(heads[:, None, :2] - centres) / np.maximum(1.25 * halves, 1e-6)).max(2)
    taken = np.full(len(heads), -1)
    for head, row in enumerate(apart):
        if (row <= 1).any():
            taken[head] = row.argmin()
            apart[:, taken[head]] = np.inf
    return taken


def f1(said: Bools, truths: Bools, positives: int) -> float:
    return float(2 * (said & truths).sum() / (said.sum() + positives))
