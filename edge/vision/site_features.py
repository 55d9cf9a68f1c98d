"""What a site's own linear heads read of each person."""

from collections.abc import Mapping

import numpy as np

from edge.arrays import Floats
from edge.inference.site import PLACE_WAVES
from edge.vision.crops import crop_to_offset

_SEAT_WIDTHS = 0.03  # of the picture: people this near each other are taken to share a seat
# Frequencies spread as a normal distribution, so that a sum of the waves can make a bump on any one seat.
_SHARES = (np.arange(PLACE_WAVES) + 0.5) / PLACE_WAVES
_WAVES = (
    np.sqrt(-2 * np.log(_SHARES)) / _SEAT_WIDTHS * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(PLACE_WAVES))
)


def site_features(outputs: Mapping[str, Floats]) -> Floats:
    """The embedding, the geometry and the place. A pupil at the side, for one, faces the front aslant."""
    (x, y, size), (aside, down) = outputs["places"].T, crop_to_offset(outputs["keypoints"][:, 0]).T
    geometry = np.column_stack([x, y, np.log(size), aside, down, aside * (x - 0.5), abs(x - 0.5)])
    phases = np.outer(x, _WAVES.real) + np.outer(y, _WAVES.imag)
    return np.hstack([outputs["embedding"], geometry, np.cos(phases), np.sin(phases)])
