"""A pinhole camera. The room's axes are in metres: x to the teacher's right, y away from the board, z up."""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats

NEAR_M = 0.3


@dataclass(frozen=True)
class Camera:
    position_m: Floats
    axes: Floats  # rows: the picture's right, its down, and the line of sight
    focal_px: float
    size_wh: tuple[int, int]

    def project(self, points_m: Floats) -> Floats:
        """Points (..., 3) as pixel x, pixel y and depth in metres."""
        seen = (points_m - self.position_m) @ self.axes.T
        depth_m = seen[..., 2:]
        pixels = seen[..., :2] * self.focal_px / np.maximum(depth_m, 1e-3) + np.array(self.size_wh) / 2
        return np.concatenate([pixels, depth_m], axis=-1)


def aim(
    position_m: tuple[float, float, float],
    target_m: tuple[float, float, float],
    field_deg: float,
    size_wh: tuple[int, int],
) -> Camera:
    """A level camera at `position_m` that looks at `target_m`, `field_deg` wide."""
    sight = np.subtract(target_m, position_m, dtype=float)
    sight /= np.linalg.norm(sight)
    right = np.cross(sight, (0, 0, 1))
    right /= np.linalg.norm(right)
    focal_px = size_wh[0] / 2 / np.tan(np.radians(field_deg) / 2)
    return Camera(np.array(position_m), np.array([right, np.cross(sight, right), sight]), focal_px, size_wh)
