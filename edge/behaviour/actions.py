"""Names actions over a few seconds, by joining the temporal network with the pose engine's classes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from edge.arrays import Floats, Ints
from edge.behaviour.clips import CLIP_S, clip_features, clip_steps
from edge.behaviour.teaching import TEACHER_ACTIONS
from edge.inference.temporal import Temporal
from edge.room.teacher import Teacher
from edge.room.view import Readings
from edge.vision.heads import softmax
from edge.vision.names import ARM_JOINTS, CLASSES
from edge.vision.people import People

Role = Literal["pupils", "teacher"]
ACTIONS: dict[Role, tuple[str, ...]] = {
    "pupils": (
        *("arguing", "clapping", "eating", "gossip", "hand_raise", "reading", "sitting_on_desk"),
        *("sleeping", "standing", "talking", "writing"),
    ),
    "teacher": (
        *("explaining", "hitting", "holding_book", "holding_phone", "holding_stick", "sitting_on_chair"),
        *("slapping", "walking", "writing_on_board"),
    ),
}
RESTS_ON = {
    "clapping": "clapping",
    "eating": "eating",
    "holding_phone": "phone",
    "sleeping": "lying",
} | dict.fromkeys(("reading", "writing"), "writing")
Shown = dict[str, tuple[float, float]]  # for each action with support: seconds shown, and seconds judged
_SLOWEST_MOTION_S = 1.1  # with samples further apart than this, movement cannot be told
_NEIGHBOUR_SIZES = 6.0
_WALKED_SIZES = 2.0


def _joined(
    role: Role, by_rule: dict[str, Floats], network: Temporal, features: Floats, moving: bool
) -> Shown:
    """An action that both know needs both: its chance is their geometric mean."""
    by_network = dict(zip(network.classes, softmax(network.run(features)).T, strict=True)) if moving else {}
    shown = {}
    for name in ACTIONS[role]:
        if chances := [source[name] for source in (by_rule, by_network) if name in source]:
            count = (np.prod(chances, 0) > 0.5 ** len(chances)).sum()
            shown[name] = (CLIP_S * float(count), CLIP_S * len(features))
    return shown


def _turned_together(readings: Readings, seats: Ints, steps: Ints) -> Floats:
    """For each clip, the chance that the pupil and one of their neighbours are both turned."""
    heads = readings.heads[steps[:, 0]]
    own = heads[np.arange(len(seats)), seats][:, None]
    apart = np.hypot(*(heads - own)[..., :2].transpose(2, 0, 1)) / own[..., 2]
    near = (apart > 0) & (apart < _NEIGHBOUR_SIZES) & (abs(heads[..., 2] / own[..., 2] - 1) < 0.2)
    turned = readings.chances[..., CLASSES.index("turn")][steps].mean(1)
    both: Floats = np.minimum(turned[np.arange(len(seats)), seats], (turned * near).max(1))
    return both


def pupil_actions(readings: Readings, durations_s: Floats, network: Temporal) -> Shown:
    seats, steps = clip_steps(durations_s, readings.read)
    if not len(seats):
        return {}
    at = (steps, seats[:, None])
    mean = dict(zip(CLASSES, readings.chances[at].mean(1).T, strict=True))
    down = mean["look_down"] * (mean["lying"] < 0.5)
    moving = bool(np.median(durations_s) < _SLOWEST_MOTION_S)
    by_rule = {
        "eating": mean["eating"],
        "hand_raise": mean["hand_raised"],
        "reading": down * (mean["writing"] <= 0.5),
        "sleeping": mean["lying"],
        "standing": mean["standing"],
        "talking": _turned_together(readings, seats, steps),
        "writing": down * (mean["writing"] > 0.5),
    } | ({"clapping": mean["clapping"]} if moving else {})
    features = clip_features(readings.heads[at][..., :2], readings.joints[at], readings.chances[at])
    return _joined("pupils", by_rule, network, features, moving)


def teacher_clip_actions(
    teachers: Sequence[Teacher | None], actions: Ints, durations_s: Floats, network: Temporal
) -> Shown:
    _, steps = clip_steps(durations_s, np.array([[each is not None] for each in teachers]))
    if not len(steps):
        return {}
    seen = People.joined([each.person for each in teachers if each])
    rows = (np.cumsum([each is not None for each in teachers]) - 1)[steps]
    heads, chances = seen.heads[rows], seen.classes[rows]
    mean = dict(zip(CLASSES, chances.mean(1).T, strict=True))
    moving = bool(np.median(durations_s) < _SLOWEST_MOTION_S)
    # Walking towards the camera moves a head little, but changes its size.
    travel = np.ptp(heads[..., :2], axis=1).max(1) / heads[..., 2].mean(1)
    walked = (travel > _WALKED_SIZES) | (abs(np.log(heads[:, -1, 2] / heads[:, 0, 2])) > 0.25)
    by_rule = {
        name: (actions[steps] == TEACHER_ACTIONS.index(name)).mean(1)
        for name in ("explaining", "writing_on_board")
    } | {"holding_phone": mean["phone"], "sitting_on_chair": (1 - mean["standing"]) * ~walked}
    by_rule |= {"walking": 1.0 * walked} if moving else {}
    features = clip_features(heads[..., :2], seen.keypoints[rows][:, :, ARM_JOINTS, :2], chances)
    return _joined("teacher", by_rule, network, features, moving)
