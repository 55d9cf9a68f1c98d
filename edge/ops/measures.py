"""How well a ranking finds what is there."""

import numpy as np

from edge.arrays import Bools, Floats


def average_precision(scores: Floats, hits: Bools, positives: int) -> float:
    """The mean, over all positives, of the precision at each one's rank. One never found scores 0."""
    ranked = hits[np.argsort(-scores, kind="stable")]
    precision = np.cumsum(ranked) / np.arange(1, len(ranked) + 1)
    return float(precision[ranked].sum() / positives)
