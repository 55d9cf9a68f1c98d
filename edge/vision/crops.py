"""One person's crop: scaled by head size, and magnified towards the head.

A head is (centre x, centre y, size) in pixels, where size is the square root of its box's area.
An offset is a position relative to a head's centre, in head sizes. The crop reaches 2.3 head sizes
up and sideways, for a raised arm, and 4.1 down, for the hips. An even scale would leave the head
21 px wide; this one leaves it 31 px wide at the same cost.
"""

import math
from functools import cache

import cv2
import numpy as np

from edge.arrays import Floats, Image

CROP_WH = (96, 112)
HEAD_AT_PX = 48.0  # both across and down
_REACH_HEADS = 0.9
_BEND_PER_PX = 1.67 / 48
_FINEST_HEAD_PX = 22  # sample from the smallest level on which the head is still this large
_OUTSIDE = (114, 114, 114)


def crop_to_offset(crop_px: Floats) -> Floats:
    return _REACH_HEADS * np.sinh((crop_px - HEAD_AT_PX) * _BEND_PER_PX)


def offset_to_crop(offset_heads: Floats) -> Floats:
    crop_px: Floats = np.arcsinh(offset_heads / _REACH_HEADS) / _BEND_PER_PX + HEAD_AT_PX
    return crop_px


@cache
def offset_grid(zoom: float) -> Floats:
    xs, ys = (crop_to_offset((np.arange(round(side * zoom)) + 0.5) / zoom) for side in CROP_WH)
    return np.dstack(np.meshgrid(xs, ys)).astype(np.float32)


class Pyramid:
    """An image and its halvings, each made when first needed."""

    def __init__(self, image: Image) -> None:
        self._levels = [image]

    @property
    def image(self) -> Image:
        return self._levels[0]

    def shrunk(self, at_most: float) -> tuple[Image, int]:
        """The smallest level that is shrunk by no more than `at_most`, and its factor."""
        level = int(math.log2(max(min(at_most, *self.image.shape[:2]), 1)))
        while len(self._levels) <= level:
            last = self._levels[-1]
            even = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            self._levels.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return self._levels[level], 2**level


def cut(pyramid: Pyramid, head: Floats, turn: Floats | None = None, zoom: float = 1.0) -> Image:
    """The crop around one head. Training passes a 2x2 `turn` of the offsets, or a `zoom`."""
    image, factor = pyramid.shrunk(float(head[2]) / (_FINEST_HEAD_PX * zoom))
    x, y, size = (head / factor).tolist()
    (a, b), (c, d) = ((size, 0), (0, size)) if turn is None else (turn * size).tolist()
    where = cv2.transform(offset_grid(zoom), np.array([[a, b, x - 0.5], [c, d, y - 0.5]]))
    return cv2.remap(image, where, None, cv2.INTER_LINEAR, borderValue=_OUTSIDE)
