"""A source's frame to one camera's picture, before anything looks at it."""

import cv2
import numpy as np

from edge.arrays import Image
from edge.config.types import CameraConfig

_BLANK_LEVELS = 6.0  # a covered lens or an unlit room has less contrast than this
_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_MASK_BGR = (114, 114, 114)


def frame_for(camera: CameraConfig, image: Image | None) -> Image | None:
    """Split, rotated, flipped and masked, in that order. None if there is nothing to see."""
    if image is None:
        return None
    if camera.half:
        middle = image.shape[1] // 2
        image = np.ascontiguousarray(image[:, :middle] if camera.half == "left" else image[:, middle:])
    if _is_blank(image):
        return None
    if camera.rotate:
        image = cv2.rotate(image, _TURNS[camera.rotate])
    if camera.flip:
        image = cv2.flip(image, 1)
    if camera.masks:
        image = image.copy()
        for mask in camera.masks:  # one at a time, or an overlap would be left unmasked
            cv2.fillPoly(image, [np.multiply(mask, image.shape[1::-1]).round().astype(np.int32)], _MASK_BGR)
    return image


def _is_blank(image: Image) -> bool:
    """Whether the picture shows nothing, so that finding nobody in it would mean nothing."""
    sparse = cv2.resize(image, (128, 72), interpolation=cv2.INTER_NEAREST)
    smooth = cv2.resize(sparse, (32, 18), interpolation=cv2.INTER_AREA).mean(2)
    low, high = np.percentile(smooth, (5, 95))  # a time stamp burnt into a black picture is still blank
    return bool(high - low < _BLANK_LEVELS)
