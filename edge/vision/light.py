"""Takes off the veil that a window behind the pupils lays over the picture."""

import cv2
import numpy as np

from edge.arrays import Image
from edge.vision.crops import Pyramid

_USUAL_BLACK, _MOST_VEIL = 35, 140  # in levels


def unveiled(image: Image) -> Pyramid:
    """A picture whose darkest parts are already dark stays as it is."""
    levels = image[::16, ::16].ravel()
    darkest = len(levels) // 100
    veil = min(int(np.partition(levels, darkest)[darkest]) - _USUAL_BLACK, _MOST_VEIL)
    if veil <= 0:
        return Pyramid(image)
    gain = 255 / (255 - veil)
    return Pyramid(cv2.addWeighted(image, gain, image, 0, -veil * gain))
