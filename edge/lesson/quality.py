"""Teaching quality: fuzzy evaluation of measured indicators and people's ratings, with AHP weights."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from edge.config.ahp import priorities
from edge.config.quality import GRADES, Measurable, QualityConfig
from edge.lesson.measured import Missing


class Indicator(BaseModel):
    value: float | None  # None for one that people rate
    ratings: int
    weight: float
    membership: list[float]  # in each of GRADES


class Quality(BaseModel):
    value: float
    grade: str
    membership: dict[str, float]
    indicators: dict[str, Indicator]
    weights: str  # where they come from


def triangular(value: float, peaks: Sequence[float]) -> list[float]:
    """A value between two grades' peaks belongs partly to each. `peaks` fall."""
    return [float(np.interp(value, peaks[::-1], own[::-1])) for own in np.eye(len(peaks))]


def fuzzy(
    weights: Sequence[float], memberships: Sequence[Sequence[float]], grade_values: Sequence[float]
) -> tuple[list[float], float]:
    combined = np.dot(weights, memberships)
    return combined.tolist(), float(combined @ grade_values)


def teaching_quality(
    measured: Mapping[Measurable, float | None], rated: Mapping[str, Sequence[str]], config: QualityConfig
) -> Quality | Missing:
    """`rated` holds the grades that were given for each indicator."""
    memberships: dict[str, list[float]] = {}
    for name in config.measured:
        if (value := measured[name]) is None:
            return Missing(reason=f"{name} could not be measured, as too little of the lesson was seen")
        memberships[name] = triangular(value, config.peaks_of(name))
    for indicator in config.rated:
        if not (given := rated.get(indicator)):
            return Missing(reason=f"nobody has rated {indicator} for this lesson or its teacher")
        memberships[indicator] = [given.count(grade) / len(given) for grade in GRADES]
    weights, source = (
        [1 / len(memberships)] * len(memberships),
        "equal, as no expert has compared the indicators",
    )
    if config.experts:
        found = priorities(config.matrices())
        weights, source = found.weights, f"from experts' comparisons, with CR {found.consistency_ratio:.3f}"
    combined, score = fuzzy(weights, list(memberships.values()), config.grade_values)
    values: dict[str, float | None] = {name: measured[name] for name in config.measured}
    return Quality(
        value=score,
        grade=GRADES[int(np.argmax(combined))],
        membership=dict(zip(GRADES, combined, strict=True)),
        indicators={
            name: Indicator(
                value=values.get(name), ratings=len(rated.get(name, ())), weight=weight, membership=row
            )
            for (name, row), weight in zip(memberships.items(), weights, strict=True)
        },
        weights=source,
    )
