"""Shapes in the room, painted through a camera. The caller paints far things first."""

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.demo.camera import NEAR_M, Camera
from edge.demo.figure import FACE, HEAD_RADIUS_M, Colour, Joints, Look

_SHIFT = 4  # OpenCV takes sub-pixel positions as fixed-point numbers
_FIXED = 2**_SHIFT
_MOUTH = np.array([0, 0.84, -0.54])


def shade(colour: Colour, factor: float) -> Colour:
    return tuple(channel * factor for channel in colour)


def panel(image: Image, camera: Camera, corners_m: Floats, colour: Colour) -> None:
    """A flat convex shape, cut where it passes behind the camera."""
    ahead_m = (corners_m - camera.position_m) @ camera.axes[2] - NEAR_M
    if (ahead_m <= 0).any():
        following_m = np.roll(ahead_m, -1)
        crosses = ahead_m * following_m < 0
        share = ahead_m[crosses] / (ahead_m - following_m)[crosses]
        cuts = corners_m[crosses] + (np.roll(corners_m, -1, 0) - corners_m)[crosses] * share[:, None]
        corners_m = np.vstack([corners_m[ahead_m > 0], cuts])
    if len(corners_m):
        outline = cv2.convexHull((camera.project(corners_m)[:, :2] * _FIXED).astype(np.int32))
        cv2.fillConvexPoly(image, outline, colour, cv2.LINE_8, _SHIFT)


def rod(image: Image, camera: Camera, points_m: Floats, width_m: float, colour: Colour) -> None:
    """A limb or a leg of furniture through the points, with round ends."""
    seen = camera.project(points_m)
    if seen[:, 2].min() > NEAR_M:
        width_px = max(round(width_m * camera.focal_px / seen[0, 2]), 1)
        cv2.polylines(
            image, [(seen[:, :2] * _FIXED).astype(np.int32)], False, colour, width_px, cv2.LINE_8, _SHIFT
        )


def head(image: Image, camera: Camera, joints: Joints, look: Look) -> None:
    """A shaded ball with hair and a face, each pixel coloured by where its ray meets the ball."""
    x, y, depth_m = camera.project(joints.head)
    if depth_m < NEAR_M:
        return
    radius_px = HEAD_RADIUS_M * camera.focal_px / depth_m
    left, top = max(int(x - radius_px), 0), max(int(y - 1.1 * radius_px), 0)
    patch = image[top : max(int(y + 1.1 * radius_px) + 1, 0), left : max(int(x + radius_px) + 1, 0)]
    across = ((np.arange(patch.shape[1]) + left + 0.5 - x) / radius_px / 0.94)[None]
    down = ((np.arange(patch.shape[0]) + top + 0.5 - y) / radius_px / 1.08)[:, None]
    facing = 1 - across**2 - down**2
    rows, columns = np.nonzero(facing > 0)
    towards = (camera.position_m - joints.head) / np.linalg.norm(camera.position_m - joints.head)
    bulge = np.sqrt(facing[rows, columns])
    on_ball = (
        np.column_stack([across[0, columns], down[rows, 0], bulge])
        @ np.vstack([camera.axes[:2], towards])
        @ joints.head_axes.T
    )
    on_ball /= np.linalg.norm(on_ball, axis=1, keepdims=True)
    near = on_ball @ np.vstack([FACE / np.linalg.norm(FACE, axis=1, keepdims=True), _MOUTH]).T
    part = np.zeros(len(on_ball), int)
    part[on_ball[:, 2] > np.minimum(look.hairline, 0.05 + 0.9 * on_ball[:, 1])] = 1
    part[(near[:, 0] > 0.988) | (near[:, 3:5].max(1, initial=0) > 0.98)] = 2
    part[near[:, 1:3].max(1, initial=0) > 0.991] = 3
    part[(near[:, 5] > 0.96) & (abs(on_ball[:, 2] - _MOUTH[2]) < 0.05)] = 4
    palette = np.array([look.skin, look.hair, shade(look.skin, 0.8), (25, 25, 25), (60, 55, 130)])
    patch[rows, columns] = palette[part] * (0.72 + 0.28 * bulge[:, None])
