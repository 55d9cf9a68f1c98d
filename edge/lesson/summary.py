"""A lesson as it is kept and shown on the box: all the data, unrounded. It is the form of lesson.json."""

from datetime import datetime

import numpy as np
from pydantic import BaseModel, Field

from edge.behaviour.actions import Role, Shown
from edge.config.measures import Score
from edge.config.timetable import Tags
from edge.lesson.grades import SeatGrades
from edge.lesson.measured import Measured, Missing
from edge.lesson.quality import Quality
from edge.lesson.scores import Concentration, Engagement, Expression
from edge.lesson.st import St
from edge.lesson.windows import Totals, Window
from edge.messages.types import CameraState, Source, WindowState
from edge.vision.names import ACTS, BEHAVIOURS, HEAD_STATES

Scored = Engagement | Expression | Concentration | SeatGrades | Quality | Missing


class WindowSummary(BaseModel):
    start: datetime
    seconds: int
    state: WindowState  # as published
    coverage: float
    fault: CameraState | None  # the usual cause of its time without a picture, where that is known
    people: int | None  # None without a picture
    read_s: float  # pupil-seconds
    shares: dict[str, float] | None  # None if nobody was read
    episodes: dict[str, int] | None
    measured: Measured
    actions_s: dict[Role, Shown]


class SeatSummary(BaseModel):
    label: str
    seated_s: float
    read_s: float
    counts: dict[str, int | None]  # None for a pupil who was never readable
    seconds: dict[str, float | None]
    active: bool | None  # raised a hand at least measures.active_hands times


class Kept(BaseModel):
    """What the database holds of a lesson."""

    site: str
    room: str
    number: int
    source: Source
    model: str
    start: datetime
    tags: Tags
    windows: list[WindowSummary]
    seats: list[SeatSummary]
    # By seat, and only for scores that were on.
    recounts: dict[str, dict[str, float]] = Field(exclude=True)
    engaged_s: dict[str, list[tuple[float, float]]] = Field(exclude=True)

    @property
    def seen_s(self) -> float:
        return sum(window.coverage * window.seconds for window in self.windows)

    def total(self, behaviour: str) -> int | None:
        counts = [count for seat in self.seats if (count := seat.counts[behaviour]) is not None]
        return sum(counts) if counts else None

    def share(self, state: str) -> float | None:
        read = [(window.shares[state], window.read_s) for window in self.windows if window.shares]
        return float(np.average([share for share, _ in read], weights=[s for _, s in read])) if read else None


class TeacherSummary(BaseModel):
    seen_s: float
    front_s: float
    among_pupils_s: float
    actions: dict[str, float]  # shares of the time seen
    zones: dict[str, float]


class Share(BaseModel):
    value: float


class Lesson(Kept):
    head_up_rate: float | Missing
    participation: float | Missing
    activities: dict[str, float] | Missing
    actions: dict[Role, dict[str, Share | Missing]]
    teacher: TeacherSummary | Missing
    st: St | Missing
    scores: dict[Score, Scored]


def summarise(
    window: Window, totals: Totals, measured: Measured, start: datetime, state: WindowState
) -> WindowSummary:
    read_s = float(totals.read_s.sum())
    episodes = {act: int(totals.episodes[:, BEHAVIOURS.index(act)].sum()) for act in ACTS}
    return WindowSummary(
        start=start,
        seconds=window.seconds,
        state=state,
        coverage=window.coverage,
        fault=window.fault,
        people=totals.people,
        read_s=read_s,
        shares=dict(zip(HEAD_STATES, (totals.states_s / read_s).tolist(), strict=True)) if read_s else None,
        episodes=episodes if read_s else None,
        measured=measured,
        actions_s=window.actions_s,
    )
