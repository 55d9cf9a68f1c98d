"""Pastes real arms onto people, raised or not.

Nearly all labelled raised hands are in one room, so a network could learn that room's children in place
of their arms. Here the same person appears with and without one, and the seams show in both. So that not
every streak or face beside a head reads as a hand, decoys and the heads of a crowd are pasted there too.
"""

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.vision.crops import offset_grid, offset_to_crop
from edge.vision.names import KEYPOINTS
from tools.train.scenes import Scene, with_head

Arm = tuple[Scene, Floats]  # with its shoulder, elbow and wrist in the picture
LEFT_ARM = np.array([KEYPOINTS.index(f"left_{joint}") for joint in ("shoulder", "elbow", "wrist")])
_HAND_FOREARMS = 0.5  # how far a hand reaches past its wrist
_LEAST_HEAD_PX = 16
_CHEEKS = np.s_[52:60, 42:54]  # of a crop
_KINDS = {
    "straight": 0.22,
    "bent": 0.14,
    "upright": 0.28,
    "at the chin": 0.16,
    "lowered": 0.1,
    "a neighbour's": 0.1,
}


def arms_in(scenes: list[Scene], *, upright: bool) -> list[Arm]:
    """Arms that are plainly seen, at full length. An `upright` forearm mostly ends in an open hand."""
    found = []
    for scene in scenes:
        for person in with_head(scene.people):
            size_px = person["head"][2]
            for joints in (person["keypoints"][LEFT_ARM + side] for side in (0, 1)):
                upper, fore = np.linalg.norm(np.diff(joints[:, :2], axis=0), axis=1) / size_px
                rises = (joints[1, 1] - joints[2, 1]) / size_px > 0.7 * fore or not upright
                if (
                    size_px >= _LEAST_HEAD_PX
                    and joints[1:, 2].min() > 0.55
                    and min(upper, fore) > 0.45
                    and rises
                ):
                    found.append((scene, joints[:, :2]))
    return found


def random_arm(rng: np.random.Generator, shoulder: Floats) -> tuple[Floats, bool, bool]:
    """Shoulder, elbow and wrist as offsets; whether the hand is raised; and whether the arm is one's own."""
    outwards, length = np.array([np.sign(shoulder[0]) or 1, 1]), rng.uniform(0.65, 1.25)

    def forearm(angle_rad: float) -> Floats:
        return length * np.array([np.sin(angle_rad), -np.cos(angle_rad)])

    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    if kind == "straight":  # past the ear
        angle_rad, length = rng.uniform(-0.15, 0.5), rng.uniform(0.8, 1.3)
        elbow = abs(shoulder) * (1, 0.8) + forearm(angle_rad)
        elbow[0] = max(elbow[0], 0.55)
        wrist = elbow + forearm(angle_rad + rng.normal(-0.1, 0.15))
    elif kind == "bent":  # down to an elbow that rests on the desk
        elbow = np.array([rng.uniform(0.7, 1.25), rng.uniform(-0.4, 0.3 + 1.2 * length)])
        wrist = np.maximum(elbow + forearm(rng.normal(0, 0.2)), (0.65, -9))
    elif kind == "upright":  # as young pupils do it: from a high camera, the hand may cover part of the face
        length = rng.uniform(0.6, 0.95)
        wrist = np.array([rng.uniform(0.2, 0.85), rng.uniform(-0.15, 0.45)])
        elbow = wrist - forearm(rng.normal(0, 0.12))
    elif kind == "at the chin":
        wrist = np.array([rng.uniform(0, 0.4), rng.uniform(0.7, 1.15)])
        elbow = wrist - forearm(rng.uniform(-0.9, -0.15))
    elif kind == "lowered":
        elbow = np.array([rng.uniform(0.8, 1.4), rng.uniform(1.5, 2.1)])
        wrist = elbow + forearm(rng.uniform(1.4, 5))
    else:
        elbow = np.array([rng.uniform(1.7, 2.3), rng.uniform(-0.5, 2)])
        wrist = elbow + forearm(rng.normal(0, 0.2))
        shoulder = (elbow + rng.uniform(0.4, 0.9, 2)) * outwards
    offsets = np.array([shoulder, elbow * outwards, wrist * outwards])
    return offsets, kind in ("straight", "bent", "upright"), kind != "a neighbour's"


def _cloth(crop: Image, shoulder: Floats, zoom: float) -> Image:
    """What is worn at the shoulder, repeated over the whole crop."""
    x, y = (offset_to_crop(shoulder * (0.75, 1) + (0, 0.15)) * zoom).astype(int).clip(5, 90)
    swatch = crop[y - 4 : y + 5, x - 5 : x + 6]
    return cv2.copyMakeBorder(swatch, 0, len(crop) - 9, 0, crop.shape[1] - 11, cv2.BORDER_REFLECT)


def paste_arm(
    crop: Image, arm: Arm, offsets: Floats, zoom: float, rng: np.random.Generator, *, dressed: bool
) -> Image:
    """Bends `arm` to the three `offsets`. A `dressed` one takes the person's own skin and sleeve.

    Points are complex, so that a turn and a scale are one factor.
    """
    scene, source = arm[0], arm[1] @ (1, 1j)
    target, grid = offsets @ (1, 1j), offset_grid(zoom).view(np.complex64)[..., 0]
    gain = np.clip((crop.mean() / max(scene.picture.shrunk(16)[0].mean(), 1)) ** 0.6, 0.4, 1.6)
    radius, cloth = rng.uniform(0.12, 0.22), _cloth(crop, offsets[0], zoom)
    sleeve_bones, sleeve_radius = (
        dressed * rng.choice((0, 0.7, 1.4, 1.9, 1.9)),
        radius + rng.uniform(0.02, 0.1),
    )
    skin = crop[_CHEEKS].mean((0, 1)) * rng.uniform(0.9, 1.25)
    for bone, reach in ((0, 1), (1, 1 + _HAND_FOREARMS)):
        length = target[bone + 1] - target[bone]
        along = (grid - target[bone]) / length
        apart = abs(along - along.real.clip(0, reach - 0.15)) * abs(length)
        alpha = np.clip((radius + 0.05 * (1 - bone) - apart) / 0.07 + 0.5, 0, 1).astype(np.float32)
        where = source[bone] + along * (source[bone + 1] - source[bone])
        image, factor = scene.picture.shrunk(abs(source[bone + 1] - source[bone]) / 20 / zoom)
        xs, ys = ((part / factor - 0.5).astype(np.float32) for part in (where.real, where.imag))
        patch = cv2.remap(image, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        if dressed and skin[2] > 1.15 * skin[0] and alpha.any():  # or else the face is turned away
            gain = (skin / (np.average(patch, (0, 1), alpha) + 1)).clip(0.4, 2.5)
        crop = cv2.blendLinear(cv2.convertScaleAbs(patch * gain), crop, alpha, 1 - alpha)
        if (covered := min(sleeve_bones - bone, 1)) > 0:
            apart = (
                abs(along - along.real.clip(0, covered - 0.1))
                * abs(length)
                / (sleeve_radius + 0.04 * (1 - bone))
            )
            alpha = np.clip((1 - apart) * 4 + 0.5, 0, 1).astype(np.float32)
            shaded = cloth * (1.05 - 0.25 * apart.clip(0, 1) ** 2)[..., None]
            crop = cv2.blendLinear(cv2.convertScaleAbs(shaded), crop, alpha, 1 - alpha)
    return crop


def decoy(arm: Arm, rng: np.random.Generator) -> Arm:
    """A strip of the same picture, from beside the arm."""
    scene, joints = arm
    angle_rad, reach_px = (
        rng.uniform(0, 2 * np.pi),
        np.linalg.norm(joints[2] - joints[1]) * rng.uniform(1.2, 3),
    )
    return scene, joints + reach_px * np.array([np.cos(angle_rad), np.sin(angle_rad)])


def paste_behind(crop: Image, scene: Scene, head: Floats, zoom: float, rng: np.random.Generator) -> Image:
    """Seats another person in a row behind, where a raised hand would be."""
    grid, size = offset_grid(zoom), rng.uniform(0.5, 0.95)
    across, up = rng.choice((-1, 1)) * rng.uniform(0.6, 1.9), rng.uniform(0.1, 1.8)
    theirs = ((grid - (across, -up)) / size).astype(np.float32)
    x, y = theirs.transpose(2, 0, 1)
    inside = np.maximum(0.6 - np.hypot(x, y), 0.85 - np.hypot(x, 1.3 * (y - 1)))
    own = np.minimum(np.hypot(*grid.transpose(2, 0, 1)) - 0.6, 0.5 - grid[..., 1])
    alpha = np.clip(np.minimum(inside, own) / 0.12, 0, 1).astype(np.float32)
    image, factor = scene.picture.shrunk(head[2] / size / 24 / zoom)
    where = ((head[:2] + theirs * head[2]) / factor - 0.5).astype(np.float32)
    patch = cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return cv2.blendLinear(patch, crop, alpha, 1 - alpha)
