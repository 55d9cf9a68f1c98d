"""A score and a grade for each seat, in which rare acts count for more and common ones for less."""

import math
from collections.abc import Mapping

from pydantic import BaseModel

from edge.config.measures import SeatGradesConfig, Weights
from edge.lesson.measured import Missing
from edge.vision.names import ACTS

RECOUNT_S = 4.0  # so that holding a pose costs nothing
_GRADES = ("A+", "A", "B+", "B", "C", "D")


class SeatGrade(BaseModel):
    score: float
    grade: str


class SeatGrades(BaseModel):
    value: dict[str, SeatGrade]  # by seat
    weights: str  # the kind of lesson whose weights were used


def seat_grade(counts: Mapping[str, float], weights: Weights, config: SeatGradesConfig) -> SeatGrade:
    score = config.bias
    for name, count in counts.items():
        share = count / sum(counts.values())
        gain = 1 + share**config.beta if name in ACTS else math.exp(-config.alpha * share)
        score += getattr(weights, name) * gain * 100 * share
    return SeatGrade(score=round(score, 1), grade=_GRADES[sum(score < lowest for lowest in config.lowest)])


def seat_grades(
    recounts: Mapping[str, Mapping[str, float]], kind: str | None, config: SeatGradesConfig
) -> SeatGrades | Missing:
    used, weights = config.weights_for(kind)
    grades = {
        label: seat_grade(counts, weights, config)
        for label, counts in recounts.items()
        if any(counts.values())
    }
    if not grades:
        return Missing(reason="no pupil was read, or this score was off during the lesson")
    return SeatGrades(value=grades, weights=used)
