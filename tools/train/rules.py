"""Labels that a rule derives from keypoints. All of them count as model-labelled."""

import numpy as np

from edge.arrays import Floats

# Nose, eyes and ears in head sizes from the head's centre: right in the picture, down, forward.
_FACE = np.array([[0, 3.5, 11], [3.2, 0, 8], [-3.2, 0, 8], [7.5, 1.5, -0.5], [-7.5, 1.5, -0.5]]) / 22
_YAW, _PITCH = (
    a.ravel() for a in np.meshgrid(np.radians(np.arange(-110, 111, 10)), np.radians(np.arange(-30, 51, 10)))
)
_DEPTH = _FACE[:, 2] * np.cos(_YAW)[:, None] - _FACE[:, 0] * np.sin(_YAW)[:, None]
# The face seen from each direction, as complex numbers, so that scale and roll are one factor.
_VIEWS = (_FACE[:, 0] * np.cos(_YAW)[:, None] + _FACE[:, 2] * np.sin(_YAW)[:, None]) + 1j * (
    _FACE[:, 1] * np.cos(_PITCH)[:, None] + _DEPTH * np.sin(_PITCH)[:, None]
)
UNKNOWN = float("nan")


def head_from_face(points: Floats) -> Floats:
    """Fit a turned head to COCO's five face points. `points` is (17, 2), NaN where unlabelled."""
    seen = np.isfinite(points[:5, 0])
    face = points[:5][seen] @ [1, 1j]
    if seen.sum() >= 3:
        views = _VIEWS[:, seen]
        centred = views - views.mean(1, keepdims=True)
        factor = (centred.conj() @ (face - face.mean())) / (abs(centred) ** 2).sum(1)
        misfit = (abs(factor[:, None] * centred - (face - face.mean())) ** 2).sum(1)
        # Three points fit many views, so prefer an upright head that shows the ears that were seen.
        side = int(seen[4]) - int(seen[3])
        odd = np.angle(factor) ** 2 + (_PITCH - 0.1) ** 2 + 0.3 * (_YAW - 0.9 * side) ** 2
        best = np.argmin(misfit / max(float(np.var(face)), 1e-6) + 0.1 * odd)
        centre, size = face.mean() - factor[best] * views[best].mean(), abs(factor[best])
    elif seen[3] and seen[4]:
        size = abs(face[-1] - face[-2]) * 22 / 15
        centre = face[-2:].mean() - 0.07j * size
    else:
        return np.full(3, UNKNOWN)
    neck = abs(points[5:7].mean(0) @ [1, 1j] - centre)
    if np.isfinite(neck):  # steadies small faces, whose points are a pixel or two apart
        size = size**0.7 * np.clip(neck, 0.8 * size, 2 * size) ** 0.3
    return np.array([centre.real, centre.imag, size]) if size >= 4 else np.full(3, UNKNOWN)


def hand_raised(points: Floats, head: Floats) -> float:
    wrists = (points[9:11] - head[:2]) / head[2]
    lifted = (wrists[:, 1] < -0.1) & (points[9:11, 1] < points[7:9, 1] - 0.5 * head[2])
    upright = points[5:7, 1].mean() > head[1] + 0.4 * head[2]
    if upright and (lifted & (np.hypot(*wrists.T) > 0.9)).any():
        return 1.0
    return 0.0 if (wrists[:, 1] > 1.1).all() else UNKNOWN


def standing(points: Floats) -> float:
    torso = points[11:13].mean(0) - points[5:7].mean(0)
    thigh_drop = (points[13:15, 1] - points[11:13, 1]) / max(float(np.hypot(*torso)), 1e-6)
    if (thigh_drop > 0.55).all() and torso[1] > 2 * abs(torso[0]):
        return 1.0
    return 0.0 if (thigh_drop < 0.3).all() else UNKNOWN


def torso_shown(keypoints: Floats, heads: Floats) -> Floats:
    """From 0 to 1 for each person: whether the body is in view down to the hips."""
    hips = keypoints[:, 11:13]
    low_enough = np.interp((hips[..., 1].mean(1) - heads[:, 1]) / heads[:, 2], (1.9, 2.5), (0, 1))
    shown: Floats = np.nan_to_num(low_enough * np.interp(hips[..., 2].max(1), (0.55, 0.85), (0, 1)))
    return shown
