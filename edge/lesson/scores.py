"""Engagement, expression and concentration. All three are inferred, and computed only when switched on."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from edge.arrays import Floats
from edge.behaviour.activities import ACTIVITIES
from edge.lesson.measured import EXPRESSION_WEIGHTS, LEAST_SEEN_S, Faces, Measured, Missing, shares_of, summed
from edge.lesson.windows import Window
from edge.vision.names import EXPRESSIONS

ENGAGEMENT = {
    "raising_hand": 1.0,
    "speaking": 0.81,
    "discussing": 0.76,
    "writing": 0.9,
    "reading": 0.86,
    "listening": 0.3,
    "inattentive": 0.0,
}
_LEVELS = ("very unfocused", "unfocused", "focused", "very focused")
_NO_FACES = Missing(
    reason="faces were too small or too rarely seen to read, or this score was off during the lesson"
)


class Engagement(BaseModel):
    value: float
    band: str
    curve: list[float | None]  # by window
    seats: dict[str, float]
    seat_curves: dict[str, list[float | None]]


class Expression(BaseModel):
    value: float  # the mean weight, from -1 to 1
    shares: dict[str, float]


class Concentration(BaseModel):
    value: float
    level: str


def mean_engagement(activities_s: Mapping[str, float]) -> float | None:
    total_s = sum(activities_s.values())
    return sum(ENGAGEMENT[name] * s for name, s in activities_s.items()) / total_s if total_s else None


def engaged_seconds(window: Window) -> Floats:
    """Each seat's seconds read, and those seconds weighted by engagement."""
    weights = np.take([ENGAGEMENT[name] for name in ACTIVITIES], window.activities) * window.readings.read
    return np.column_stack([window.durations_s @ window.readings.read, window.durations_s @ weights])


def engagement_band(value: float) -> str:
    return (
        "peak" if value > 0.7 else "centre" if value >= 0.4 else "low peak" if value >= 0.3 - 1e-9 else "low"
    )


def engagement(
    windows: Sequence[Measured], seats: Mapping[str, Sequence[tuple[float, float]]]
) -> Engagement | Missing:
    """`seats` holds each seat's seconds read in each window, and those seconds weighted by engagement."""
    if (value := mean_engagement(summed([window.activities_s for window in windows]))) is None:
        return Missing(reason="no pupil was read")
    read = {label: parts for label, parts in seats.items() if any(read_s for read_s, _ in parts)}
    return Engagement(
        value=value,
        band=engagement_band(value),
        curve=[mean_engagement(window.activities_s) for window in windows],
        seats={label: sum(e for _, e in parts) / sum(s for s, _ in parts) for label, parts in read.items()},
        seat_curves={
            label: [round(e / s, 3) if s else None for s, e in parts] for label, parts in read.items()
        },
    )


def _faces(windows: Sequence[Measured]) -> list[Faces]:
    faces = [window.faces for window in windows if window.faces]
    return faces if sum(each.seconds for each in faces) >= LEAST_SEEN_S else []


def expression(windows: Sequence[Measured]) -> Expression | Missing:
    if not (seconds := summed([faces.expressions_s for faces in _faces(windows)])):
        return _NO_FACES
    shares = shares_of(EXPRESSIONS, seconds)
    return Expression(
        value=sum(EXPRESSION_WEIGHTS[name] * share for name, share in shares.items()), shares=shares
    )


def concentration_level(value: float) -> str:
    return _LEVELS[min(int(value * len(_LEVELS)), len(_LEVELS) - 1)]


def concentration(windows: Sequence[Measured]) -> Concentration | Missing:
    """The mean of head-up rate times mood scaled from 0 to 1, which is linear in the windows' sums."""
    if not (faces := _faces(windows)):
        return _NO_FACES
    lowest, highest = min(each.lowest_mood for each in faces), max(each.highest_mood for each in faces)
    head_up_s, with_mood_s = sum(each.head_up_s for each in faces), sum(each.head_up_mood_s for each in faces)
    scaled_s = (with_mood_s - lowest * head_up_s) / (highest - lowest) if highest > lowest else head_up_s / 2
    value = scaled_s / sum(each.seconds for each in faces)
    return Concentration(value=value, level=concentration_level(value))
