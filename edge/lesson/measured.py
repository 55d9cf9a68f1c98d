"""The sums over one window from which every lesson measure is made."""

import numpy as np
from pydantic import BaseModel

from edge.arrays import Bools, Floats, Ints
from edge.behaviour.activities import ACTIVITIES
from edge.behaviour.teaching import TEACHER_ACTIONS
from edge.lesson.windows import Window
from edge.vision.names import EXPRESSIONS, HEAD_STATES

EXPRESSION_WEIGHTS = dict.fromkeys(EXPRESSIONS, -1) | {"neutral": 0, "happiness": 1, "surprise": 1}
LEAST_SEEN_S = 10.0  # of a teacher or of faces; a glimpse may be a false one, and describes no lesson


class Faces(BaseModel):
    """Over the samples with a readable face. A sample's mood is the sum of its expressions' weights."""

    seconds: float
    expressions_s: dict[str, float]
    lowest_mood: float
    highest_mood: float
    head_up_s: float  # each sample's seconds times its head-up rate
    head_up_mood_s: float  # and times its mood


class Measured(BaseModel):
    activities_s: dict[str, float]  # pupil-seconds
    interval_s: int
    intervals: dict[int, tuple[float, float]]  # by number: seconds coded, and of those, seconds coded S
    teacher_s: dict[str, float]  # by action
    zones_s: dict[str, float]  # the teacher's
    faces: Faces | None = None


def _seconds_of(names: tuple[str, ...], codes: Ints, weights_s: Floats) -> dict[str, float]:
    per_sample = codes.reshape(len(weights_s), -1)
    found = {name: float(weights_s @ (per_sample == code).sum(1)) for code, name in enumerate(names)}
    return {name: round(seconds, 3) for name, seconds in found.items() if seconds}


def _faces(window: Window, weights_s: Floats, least_faces: int) -> Faces | None:
    expressions, read = window.readings.expressions, window.readings.read
    weights_s = weights_s * ((expressions >= 0).sum(1) >= least_faces)
    if not weights_s.any():
        return None
    moods = np.where(expressions >= 0, np.take(list(EXPRESSION_WEIGHTS.values()), expressions), 0).sum(1)
    up = (window.readings.chances[..., : len(HEAD_STATES)].argmax(2) == HEAD_STATES.index("look_up")) & read
    head_up_s = weights_s * up.sum(1) / np.maximum(read.sum(1), 1)
    return Faces(
        seconds=weights_s.sum(),
        expressions_s=_seconds_of(EXPRESSIONS, expressions, weights_s),
        lowest_mood=moods[weights_s > 0].min(),
        highest_mood=moods[weights_s > 0].max(),
        head_up_s=head_up_s.sum(),
        head_up_mood_s=head_up_s @ moods,
    )


def measure(window: Window, samples: Bools, interval_s: int, least_faces: int = 1) -> Measured:
    weights_s = window.durations_s * samples
    numbers = np.arange(
        window.offset_s // interval_s, (window.offset_s + window.seconds - 1) // interval_s + 1
    )
    starts_s = window.first_s + window.durations_s.cumsum() - window.durations_s
    overlaps_s = (
        np.minimum(starts_s + window.durations_s, (numbers[:, None] + 1) * interval_s)
        - np.maximum(starts_s, numbers[:, None] * interval_s)
    ).clip(0) * (samples & window.readings.read.any(1))
    zones_s: dict[str, float] = {}
    for teacher, seconds in zip(window.teachers, weights_s.tolist(), strict=True):
        if teacher and seconds:
            zones_s[teacher.zone] = round(zones_s.get(teacher.zone, 0) + seconds, 3)
    return Measured(
        activities_s=_seconds_of(ACTIVITIES, window.activities, weights_s),
        interval_s=interval_s,
        intervals={
            int(number): (round(float(row.sum()), 3), round(float(row @ window.pupils_turn), 3))
            for number, row in zip(numbers, overlaps_s, strict=True)
        },
        teacher_s=_seconds_of(TEACHER_ACTIONS, window.teacher_actions, weights_s),
        zones_s=zones_s,
        faces=_faces(window, weights_s, least_faces),
    )


def summed(parts: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: sum(part.get(name, 0) for part in parts) for name in names}


def shares_of(names: tuple[str, ...], seconds: dict[str, float]) -> dict[str, float]:
    return {name: seconds.get(name, 0) / sum(seconds.values()) for name in names}


class Missing(BaseModel):
    """A value that lacks its inputs."""

    value: None = None
    reason: str
