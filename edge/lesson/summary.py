"""A lesson as it is kept and shown on the box: all the data, unrounded. It is the form of lesson.json."""

from datetime import datetime

import numpy as np
from pydantic import BaseModel

from edge.config.timetable import Tags
from edge.config.types import Score
from edge.lesson.windows import Totals, Window
from edge.messages.types import Source, WindowState
from edge.vision.names import ACTS, BEHAVIOURS, HEAD_STATES


class Missing(BaseModel):
    value: None = None
    reason: str


class WindowSummary(BaseModel):
    start: datetime
    seconds: int
    state: WindowState  # as published
    coverage: float
    people: int | None  # None without a picture
    read_s: float  # pupil-seconds
    shares: dict[str, float] | None  # None if nobody was read
    episodes: dict[str, int] | None
    teacher_view_s: float  # with a usable picture from a teacher view
    teacher_seen_s: float  # of which with someone on their feet in it


class SeatSummary(BaseModel):
    label: str
    seated_s: float
    read_s: float
    counts: dict[str, int | None]  # None for a pupil who was never readable
    seconds: dict[str, float | None]


class Lesson(BaseModel):
    site: str
    room: str
    source: Source
    model: str
    start: datetime
    tags: Tags
    windows: list[WindowSummary]
    seats: list[SeatSummary]
    st: Missing = Missing(reason="this version does not measure S-T coding")
    scores: dict[Score, Missing]

    @property
    def seen_s(self) -> float:
        return sum(window.coverage * window.seconds for window in self.windows)

    def total(self, behaviour: str) -> int | None:
        counts = [count for seat in self.seats if (count := seat.counts[behaviour]) is not None]
        return sum(counts) if counts else None

    def share(self, state: str) -> float | None:
        read = [(window.shares[state], window.read_s) for window in self.windows if window.shares]
        return float(np.average([share for share, _ in read], weights=[s for _, s in read])) if read else None

    def teacher_seen_share(self) -> float | None:
        view_s = sum(window.teacher_view_s for window in self.windows)
        return sum(window.teacher_seen_s for window in self.windows) / view_s if view_s else None


def summarise(window: Window, totals: Totals, start: datetime, state: WindowState) -> WindowSummary:
    read_s = float(totals.read_s.sum())
    episodes = {act: int(totals.episodes[:, BEHAVIOURS.index(act)].sum()) for act in ACTS}
    return WindowSummary(
        start=start,
        seconds=window.seconds,
        state=state,
        coverage=window.coverage,
        people=totals.people,
        read_s=read_s,
        shares=dict(zip(HEAD_STATES, (totals.states_s / read_s).tolist(), strict=True)) if read_s else None,
        episodes=episodes if read_s else None,
        teacher_view_s=window.teacher_view_s,
        teacher_seen_s=window.teacher_seen_s,
    )
