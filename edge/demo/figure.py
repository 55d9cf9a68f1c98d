"""A jointed figure: how it looks, how it is posed, and where that puts its joints."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.arrays import Floats

Colour = tuple[float, ...]  # blue, green, red
HEAD_RADIUS_M = 0.105
DESK_HEIGHT_M = 0.68
# Nose, eyes and ears on a unit head: to the figure's left, forward, up.
FACE = np.array([[0, 1, -0.25], [0.36, 0.92, 0.08], [-0.36, 0.92, 0.08], [0.97, 0, -0.1], [-0.97, 0, -0.1]])
_SIDES = np.array([[1.0, 1, 1], [-1, 1, 1]])  # mirrors the left limb into a left and right pair

# Elbow and wrist of the left arm, from its shoulder.
_ARMS = {
    "desk": np.array([[0.05, 0.13, -0.22], [-0.09, 0.33, -0.22]]),
    "hanging": np.array([[0.03, 0, -0.26], [0.03, 0.06, -0.5]]),
    "chin": np.array([[0, 0.16, -0.21], [-0.11, 0.13, 0.02]]),
    "high": np.array([[0.09, 0.06, 0.23], [0.08, 0.08, 0.48]]),
    "bent": np.array([[0.12, 0.16, -0.02], [0.13, 0.17, 0.25]]),
    "gesture": np.array([[0.08, 0.08, -0.23], [0.22, 0.27, -0.1]]),
    "chalk": np.array([[0.17, 0.15, -0.02], [0.22, 0.28, 0.2]]),
}


@dataclass(frozen=True)
class Look:
    skin: Colour
    hair: Colour
    shirt: Colour
    trousers: Colour
    height: float  # 1 is a pupil of about 1.5 m
    hairline: float  # how far up the unit head the fringe ends
    side: int  # the arm that is raised: 0 left, 1 right
    raises: Literal["high", "bent"]


@dataclass(frozen=True)
class Posture:
    yaw_rad: float = 0.0  # the head's, towards the figure's left
    pitch_rad: float = 0.0  # downwards
    hand: float = 0.0  # 0 at rest to 1 raised
    stand: float = 0.0  # 0 seated to 1 standing
    chin: float = 0.0  # 1 rests the chin on a hand
    sway_m: float = 0.0
    gesture: float = 0.0  # 1 holds a hand out, as when explaining
    chalk: float = 0.0  # 1 holds a hand to the board


@dataclass(frozen=True)
class Figure:
    look: Look
    posture: Posture
    place_m: tuple[float, float]
    heading_rad: float = 0.0  # 0 faces the board


@dataclass(frozen=True)
class Joints:
    """In the room's axes. Pairs are (left, right)."""

    head: Floats
    head_axes: Floats  # rows: the head's left, forward and up
    shoulders: Floats
    elbows: Floats
    wrists: Floats
    hips: Floats
    knees: Floats
    feet: Floats

    def keypoints(self) -> Floats:
        face = self.head + HEAD_RADIUS_M * FACE @ self.head_axes
        return np.vstack([face, self.shoulders, self.elbows, self.wrists, self.hips])


def random_colour(rng: np.random.Generator, low: float, high: float) -> Colour:
    return tuple(rng.uniform(low, high, 3).tolist())


def random_look(rng: np.random.Generator, height: float = 1.0) -> Look:
    tone = rng.uniform(0.4, 1.05)
    hair = np.array([40, 70, 110]) * rng.uniform(0, 1.2) ** 3 + rng.uniform(8, 28)
    return Look(
        skin=(160 * tone**1.3, 190 * tone**1.15, 232 * tone),
        hair=tuple(hair.tolist()),
        shirt=random_colour(rng, 20, 240),
        trousers=random_colour(rng, 20, 90),
        height=height * rng.uniform(0.95, 1.05),
        hairline=rng.uniform(0.38, 0.6),
        side=int(rng.integers(2)),
        raises="high" if rng.random() < 0.6 else "bent",
    )


def _mix(start: Floats, end: Floats, share: float) -> Floats:
    return start + (end - start) * share


def _facing(yaw_rad: float, pitch_rad: float) -> Floats:
    left = np.array([np.cos(yaw_rad), np.sin(yaw_rad), 0])
    level = np.array([np.sin(yaw_rad), -np.cos(yaw_rad), 0])
    up = np.array([0, 0, 1])
    cos, sin = np.cos(pitch_rad), np.sin(pitch_rad)
    return np.array([left, level * cos - up * sin, up * cos + level * sin])


def joints(figure: Figure) -> Joints:
    look, posture = figure.look, figure.posture
    bow = max(posture.pitch_rad, 0)
    pelvis = np.array([0, 0, 0.47 + 0.37 * posture.stand])
    neck = pelvis + np.array([posture.sway_m, 0.03 + 0.1 * bow, 0.45 - 0.02 * bow])
    shoulders = neck + _SIDES * [0.17, 0, 0]
    arms = np.array([_mix(_ARMS["desk"], _ARMS["hanging"], posture.stand)] * 2)
    moves = {"chin": posture.chin, "gesture": posture.gesture, "chalk": posture.chalk}
    for name, share in (moves | {look.raises: posture.hand}).items():
        arms[look.side] = _mix(arms[look.side], _ARMS[name], share)
    arms = shoulders[:, None] + arms * _SIDES[:, None]
    knee = _mix(np.array([0.09, 0.36, 0.47]), np.array([0.09, 0.02, 0.45]), posture.stand)
    body_axes = _facing(figure.heading_rad, 0)

    def placed(local_m: Floats) -> Floats:
        in_room: Floats = look.height * local_m @ body_axes + (*figure.place_m, 0)
        return in_room

    return Joints(
        head=placed(neck + np.array([0, 0.08 * bow, 0.19 - 0.06 * bow])),
        head_axes=_facing(figure.heading_rad + posture.yaw_rad, posture.pitch_rad),
        shoulders=placed(shoulders),
        elbows=placed(arms[:, 0]),
        wrists=placed(arms[:, 1]),
        hips=placed(pelvis + _SIDES * [0.11, 0, 0]),
        knees=placed(_SIDES * knee),
        feet=placed(_SIDES * knee * [1, 1, 0.1]),
    )
