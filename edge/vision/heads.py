"""Heads from the detection engine's map."""

import cv2
import numpy as np

from edge.arrays import Floats, Ints

CELL_PX = 4
_SAME_HEAD_SIZES = 0.42  # centres nearer than this share of the larger head's size are one head
_BOX_HALF_SIZES = np.array([0.45, 0.555])


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    chances: Floats = weights / weights.sum(-1, keepdims=True)
    return chances


def logit(chances: Floats) -> Floats:
    clipped = np.clip(chances, 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


def peaks(head_map: Floats, cell_px: float, min_score: float) -> tuple[Floats, Floats]:
    """Heads (n, 3) and their scores from a (4, rows, columns) map of logit, x, y and log size."""
    logits = head_map[0]
    highest = cv2.dilate(logits, np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero((logits == highest) & (logits >= logit(np.array(min_score))))
    peak, x, y, log_size = head_map[:, rows, columns]
    return np.column_stack([columns + 0.5 + x, rows + 0.5 + y, np.exp(log_size)]) * cell_px, sigmoid(peak)


def apart_sizes(first: Floats, second: Floats) -> Floats:
    """The distance between each pair of centres, in sizes of the first head."""
    apart: Floats = np.hypot(first[:, :1] - second[:, 0], first[:, 1:2] - second[:, 1]) / first[:, 2:3]
    return apart


def distinct(heads: Floats, scores: Floats) -> Ints:
    """The indices of the heads that repeat no better one, best first."""
    order = np.argsort(-scores, kind="stable")
    apart = apart_sizes(heads[order], heads[order])
    repeats = np.triu(np.minimum(apart, apart.T) < _SAME_HEAD_SIZES, 1)
    keep = np.ones(len(order), bool)
    for index in np.flatnonzero(repeats.any(1)):
        if keep[index]:
            keep &= ~repeats[index]
    return order[keep]


def boxes(heads: Floats) -> Floats:
    """Heads as left, top, right, bottom."""
    half = heads[:, 2:] * _BOX_HALF_SIZES
    return np.hstack([heads[:, :2] - half, heads[:, :2] + half])
