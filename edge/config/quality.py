"""The settings of the teaching-quality score: its indicators, and experts' comparisons of them."""

import math
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, model_validator

from edge.config.section import AnyCase, LocalPath, Section

Measurable = Literal["head_up", "hands", "participation", "ch"]
GRADES = ("excellent", "good", "fair", "poor")
ByGrade = tuple[float, float, float, float]
_MOST_INDICATORS = 10  # AHP's table of random indices ends there
_USUAL_PEAKS: dict[Measurable, ByGrade] = {
    "head_up": (0.8, 0.6, 0.4, 0.2),
    "hands": (6, 3, 1, 0),
    "participation": (0.75, 0.5, 0.25, 0),
    "ch": (0.45, 0.3, 0.15, 0),
}


def _ratio(typed: Any) -> float:
    try:
        ratio = float(Fraction(str(typed)[:20].replace(" ", "").lower().replace("e", "?")))
    except (ValueError, ZeroDivisionError):
        ratio = 0
    if not 0.11 <= ratio <= 9:
        raise ValueError("must be from 1/9 to 9, such as 3, 1/3 or 0.5")
    return ratio


Indicator = Annotated[str, AnyCase, Field(min_length=1, max_length=64)]
# How many times the outer indicator matters more than the inner one.
Comparisons = dict[Indicator, dict[Indicator, Annotated[float, BeforeValidator(_ratio)]]]


def comparison_matrix(names: list[str], comparisons: Comparisons) -> list[list[float]]:
    matrix = [[1.0 if first == second else math.nan for second in names] for first in names]
    for first, others in comparisons.items():
        for second, ratio in others.items():
            if unknown := {first, second} - set(names):
                raise ValueError(f"{min(unknown)} is not one of the indicators, {', '.join(names)}")
            row, column = names.index(first), names.index(second)
            if abs(math.log(matrix[row][column] / ratio)) > 0.05:
                raise ValueError(f"{first} and {second} are compared twice, in ways that disagree")
            matrix[row][column], matrix[column][row] = ratio, 1 / ratio
    for row, column in combinations(range(len(names)), 2):
        if math.isnan(matrix[row][column]):
            raise ValueError(f"{names[row]} is not compared with {names[column]}")
    return matrix


class QualityConfig(Section):
    measured: list[Annotated[Measurable, AnyCase]] = Field(default_factory=lambda: list(get_args(Measurable)))
    rated: list[Indicator] = Field(default_factory=list)
    ratings: LocalPath | None = None
    peaks: dict[Measurable, ByGrade] = Field(default_factory=dict)  # the value that is wholly each grade
    grade_values: ByGrade = (95, 80, 65, 50)
    experts: dict[str, Comparisons] = Field(default_factory=dict, max_length=100)

    @property
    def indicators(self) -> list[str]:
        return [*self.measured, *self.rated]

    def peaks_of(self, indicator: Measurable) -> ByGrade:
        return (_USUAL_PEAKS | self.peaks)[indicator]

    def matrices(self) -> list[list[list[float]]]:
        return [comparison_matrix(self.indicators, comparisons) for comparisons in self.experts.values()]

    @model_validator(mode="after")
    def _whole(self) -> "QualityConfig":
        names = self.indicators
        if not 0 < len(set(names)) == len(names) <= _MOST_INDICATORS:
            raise ValueError(f"measured and rated must name 1 to {_MOST_INDICATORS} indicators, each once")
        if bool(self.rated) != bool(self.ratings):
            raise ValueError("rated names the columns of the file in ratings, so give both")
        for name, values in [*self.peaks.items(), ("grade_values", self.grade_values)]:
            if any(better <= worse for better, worse in pairwise(values)):
                raise ValueError(f"{name} must fall, from {GRADES[0]} to {GRADES[-1]}")
        for expert, comparisons in self.experts.items():
            from edge.config.ahp import check_consistent  # NumPy would slow every command's start

            try:
                check_consistent(names, comparison_matrix(names, comparisons))
            except ValueError as error:
                raise ValueError(f"experts.{expert}: {error}") from None
        return self
