"""What a site's own linear heads read of each person."""

from collections.abc import Mapping

import numpy as np

from edge.arrays import Floats
from edge.inference.site import PARTS, PLACE_WAVES
from edge.vision.crops import crop_to_offset

_SEAT_WIDTHS = 0.03  # of the picture: people this near each other are taken to share a seat
# Frequencies spread as a normal distribution, so that a sum of the waves can make a bump on any one seat.
_SHARES = (np.arange(PLACE_WAVES) + 0.5) / PLACE_WAVES
_WAVES = (
    np.sqrt(-2 * np.log(_SHARES)) / _SEAT_WIDTHS * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(PLACE_WAVES))
)


def parts_of(outputs: Mapping[str, Floats]) -> Floats:
    """The middle map's cells over the head and shoulders. The outer ones are mostly the neighbours'."""
    return outputs["parts"][:, :, 1:5, 1:5].reshape(-1, PARTS)


def site_features(outputs: Mapping[str, Floats]) -> Floats:
    """The embedding, the geometry, the place and the parts. A pupil at the side faces the front aslant."""
    (x, y, size), (aside, down) = outputs["places"].T, crop_to_offset(outputs["keypoints"][:, 0]).T
    geometry = np.column_stack([x, y, np.log(size), aside, down, aside * (x - 0.5), abs(x - 0.5)])
    phases = np.outer(x, _WAVES.real) + np.outer(y, _WAVES.imag)
    return np.hstack(
        [outputs["embedding"], geometry, np.cos(phases), np.sin(phases), parts_of(outputs)], dtype=np.float32
    )
