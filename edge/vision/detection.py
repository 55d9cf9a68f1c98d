"""Finds heads of every size: the whole picture, a small copy for close-ups, and the far rows enlarged."""

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.inference.engine import MAX_SIDE_PX, Engine
from edge.vision.crops import Pyramid
from edge.vision.heads import CELL_PX, apart_sizes, distinct, peaks
from edge.vision.matching import NOBODY, inside, match

MAX_HEADS = 400
_WHOLE_PIXELS = 1024 * 576
_MOST_ENLARGEMENT = 2.0
_STRIDE_PX = 32
_LARGEST_HEAD_PX, _FAR_HEAD_PX = 80, 20  # in the detector's input
_CLOSE_UP_SHRINK = 5
_FAR_PIXELS, _FAR_MARGIN_PX = 0.75 * _WHOLE_PIXELS, 32
_FAR_ZOOMS = (1.15, 1.7)  # a second look is worth no less, and gains from no more
_FAR_SCORE, _LEAST_FAR_HEADS = 0.3, 3
_SAME_HEAD_SIZES = 0.5


def _fitting_scale(size_wh: Floats, pixels: float) -> float:
    return float(min((pixels / size_wh.prod()) ** 0.5, (MAX_SIDE_PX - 1) / size_wh.max()))


def whole_scale(image: Image) -> float:
    return min(_fitting_scale(np.array(image.shape[:2]), _WHOLE_PIXELS), _MOST_ENLARGEMENT)


def detect_input(pyramid: Pyramid, scale: float) -> tuple[Image, Floats]:
    """The picture scaled and padded for the detector, and the exact scale on each axis."""
    source, factor = pyramid.shrunk(1.1 / scale)
    width, height = (max(round(side * factor * scale), 1) for side in source.shape[1::-1])
    image = cv2.resize(source, (width, height))
    padded = cv2.copyMakeBorder(
        image, 0, -height % _STRIDE_PX, 0, -width % _STRIDE_PX, cv2.BORDER_CONSTANT, value=(114,) * 3
    )
    return padded[None], np.array([width, height]) / source.shape[1::-1] / factor


def _look(detect: Engine, pyramid: Pyramid, scale: float, min_score: float) -> Floats:
    """Rows of x, y, size and score, in the picture's own pixels."""
    pixels, scale_xy = detect_input(pyramid, scale)
    heads, scores = peaks(detect.run(pixels)["heads"][0], CELL_PX, min_score)
    found = np.column_stack([heads / (*scale_xy, scale), scores])
    return _best(found[((found[:, :2] >= 0) & (found[:, :2] < pyramid.image.shape[1::-1])).all(1)])


def _best(found: Floats) -> Floats:
    found = found[np.argsort(-found[:, 3])[: 4 * MAX_HEADS]]
    return found[distinct(found[:, :3], found[:, 3])[:MAX_HEADS]]


def _with_far_rows(detect: Engine, image: Image, scale: float, found: Floats, min_score: float) -> Floats:
    """Where heads are small, a head's score becomes the mean of two looks."""
    far = found[(found[:, 3] > _FAR_SCORE) & (found[:, 2] * scale < _FAR_HEAD_PX), :2]
    if len(far) < _LEAST_FAR_HEADS:
        return found
    margin_px = _FAR_MARGIN_PX / scale
    corners = (
        np.array([far.min(0) - margin_px, far.max(0) + margin_px]).clip(0, image.shape[1::-1]).astype(int)
    )
    closer = min(_fitting_scale(corners[1] - corners[0], _FAR_PIXELS), _FAR_ZOOMS[1] * scale)
    if closer < _FAR_ZOOMS[0] * scale:
        return found
    (left, top), (right, bottom) = corners
    # Mirrored, so that the two looks make different mistakes.
    again = _look(detect, Pyramid(cv2.flip(image[top:bottom, left:right], 1)), closer, min_score)
    again[:, 0], again[:, 1] = right - again[:, 0], top + again[:, 1]
    rows = match(apart_sizes(again, found), _SAME_HEAD_SIZES)
    twice = rows != NOBODY
    again[twice, 3] += found[rows[twice], 3]
    again[:, 3] /= 2
    once = np.delete(found, rows[twice], 0)
    once[inside(once[:, :3], corners.reshape(1, 4))[0], 3] /= 2
    return np.vstack([again, once])


def find_heads(detect: Engine, pyramid: Pyramid, min_score: float) -> tuple[Floats, Floats]:
    """Candidate heads and the detector's scores for them, best first."""
    scale = whole_scale(pyramid.image)
    found = _look(detect, pyramid, scale, min_score / 2)
    found = _with_far_rows(detect, pyramid.image, scale, found, min_score / 2)
    near = _look(detect, pyramid, scale / _CLOSE_UP_SHRINK, min_score)
    found = _best(np.vstack([found[found[:, 3] >= min_score], near[near[:, 2] * scale > _LARGEST_HEAD_PX]]))
    return found[:, :3], found[:, 3]
