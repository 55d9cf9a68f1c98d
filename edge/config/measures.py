"""The settings of the measures and scores. docs/measures.md describes them."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field, model_validator

from edge.config.section import AnyCase, LocalPath, Section

Score = Literal["engagement", "expression", "concentration", "seat_grades", "teaching_quality"]
ClassScore = Literal["engagement", "expression", "concentration", "teaching_quality"]
Part = Annotated[float, Field(gt=0, lt=1)]
Weight = Annotated[float, Field(ge=0, le=100)]


class MeasuresConfig(Section):
    interval_s: int = Field(30, ge=3, le=300)
    working_share: Part = 0.25
    discussing_share: Part = 0.25
    turned_alone_s: float = Field(5.0, ge=0, le=600)
    active_hands: int = Field(6, ge=1)
    actions_model: LocalPath | None = None


class Weights(Section):
    look_up: Weight
    look_down: Weight
    turn: Weight
    hand_raised: Weight
    standing: Weight


_USUAL_WEIGHTS = {
    "theory": Weights(look_up=1, look_down=0.2, turn=0.3, hand_raised=4, standing=3),
    "practical": Weights(look_up=0.8, look_down=1, turn=0.6, hand_raised=3, standing=1.5),
}


class SeatGradesConfig(Section):
    weights: dict[Annotated[str, AnyCase], Weights] = Field(default_factory=dict)  # by the timetable's kind
    alpha: float = Field(0.3, ge=0, le=10)
    beta: float = Field(0.5, gt=0, le=10)
    bias: float = 0.0
    lowest: tuple[float, float, float, float, float] = (105, 95, 85, 70, 55)  # for A+, A, B+, B and C

    def weights_for(self, kind: str | None) -> tuple[str, Weights]:
        known, asked = _USUAL_WEIGHTS | self.weights, (kind or "").lower()
        used = asked if asked in known else "theory"
        return used, known[used]

    @model_validator(mode="after")
    def _descending(self) -> "SeatGradesConfig":
        if any(higher <= lower for higher, lower in pairwise(self.lowest)):
            raise ValueError("lowest must fall, from A+ to C")
        return self


class PublishConfig(Section):
    teaching: bool = False
    scores: list[Annotated[ClassScore, AnyCase]] = Field(default_factory=list)

    @model_validator(mode="after")
    def _teacher_needs_own_switch(self) -> "PublishConfig":
        if "teaching_quality" in self.scores and not self.teaching:
            raise ValueError("teaching_quality is about one person, so it needs teaching: true as well")
        return self
