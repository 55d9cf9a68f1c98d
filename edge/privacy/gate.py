"""The only way from what the box saw to what it sends. docs/privacy.md gives the rules and their limits."""

from collections.abc import Callable, Sequence

import numpy as np
from pydantic import BaseModel

from edge.arrays import Bools
from edge.config.measures import ClassScore
from edge.config.types import Config
from edge.lesson import scores
from edge.lesson.assess import Grades, quality_of, teacher_summary
from edge.lesson.measured import Measured, Missing, measure
from edge.lesson.st import St, st_analysis
from edge.lesson.windows import Window
from edge.messages.types import (
    COUNTED_FLOOR_S,
    SHARE_STEP,
    Episodes,
    LessonMessage,
    Period,
    Scores,
    Shares,
    Teaching,
    WindowMessage,
    WindowState,
)
from edge.vision.names import ACTS, BEHAVIOURS, HEAD_STATES

_LEAST_COVERAGE = 0.5
_SLACK = 1e-6


class Released(BaseModel):
    """What a released window passes on to its lesson's message. It names seats, so it stays on the box."""

    people: int
    read_share: float
    states_s: list[float]
    episodes: Episodes
    seats_read: list[int]
    seats_with_hand: list[int]
    measured: Measured | None  # only if the config publishes what is made from it


def release(window: Window, config: Config) -> Released | None:
    """The totals of the samples in which a whole group was read at once, if there are enough of those."""
    min_group, opted_in = config.privacy.min_group, config.publish.teaching or config.publish.scores
    counted = window.readings.read.sum(1) >= min_group
    totals = window.totals(counted)
    if totals.people is None or totals.seconds < COUNTED_FLOOR_S - _SLACK or not _observable(window):
        return None
    return Released(
        people=totals.people,
        read_share=float(totals.read_s.sum() / totals.seated_s.sum()),
        states_s=totals.states_s.tolist(),
        episodes=Episodes(**{act: int(totals.episodes[:, BEHAVIOURS.index(act)].sum()) for act in ACTS}),
        seats_read=np.flatnonzero(totals.read_s).tolist(),
        seats_with_hand=np.flatnonzero(totals.episodes[:, BEHAVIOURS.index("hand_raised")]).tolist(),
        measured=_measured(window, counted, config) if opted_in else None,
    )


def _measured(window: Window, counted: Bools, config: Config) -> Measured:
    """Faces are a group of their own, so they must reach the minimum too."""
    measured = measure(window, counted, config.measures.interval_s, config.privacy.min_group)
    enough = measured.faces and measured.faces.seconds >= COUNTED_FLOOR_S - _SLACK
    return measured if enough else measured.model_copy(update={"faces": None})


def window_message(period: Period, window: Window, released: Released | None) -> WindowMessage:
    state: WindowState = "observed" if released else "suppressed" if _observable(window) else "unobserved"
    return WindowMessage(
        **dict(period),
        state="paused" if window.paused else state,
        coverage=round(window.coverage, 2),
        partial=window.partial,
        sample_rate=round(window.sample_rate, 2),
        people=released.people if released else None,
        read_share=_in_steps(released.read_share) if released else None,
        shares=_shares([released]) if released else None,
        episodes=released.episodes if released else None,
    )


def lesson_message(
    period: Period, windows: Sequence[Released | None], config: Config, grades: Grades
) -> LessonMessage:
    """Made from released windows alone, so that subtracting them from it leaves nothing."""
    released = [window for window in windows if window]
    if not released:
        return LessonMessage(**dict(period), windows=len(windows), observed_windows=0)
    with_hand = {seat for window in released for seat in window.seats_with_hand}
    people = int(np.median([window.people for window in released]))
    participation = len(with_hand) / len({seat for window in released for seat in window.seats_read})
    measured = [window.measured for window in released if window.measured]
    return LessonMessage(
        **dict(period),
        windows=len(windows),
        observed_windows=len(released),
        people=people,
        shares=_shares(released),
        episodes=Episodes(**{act: sum(getattr(window.episodes, act) for window in released) for act in ACTS}),
        participation=_blurred(participation),
        teaching=_teaching(measured) if config.publish.teaching else None,
        scores=_scores(released, participation, config, grades) if config.publish.scores else None,
    )


def _teaching(measured: Sequence[Measured]) -> Teaching:
    st, teacher = st_analysis(measured), teacher_summary(measured)
    coded = st if isinstance(st, St) else None
    return Teaching(
        rt=coded and round(coded.rt, 2),
        ch=coded and round(coded.ch, 2),
        lesson_type=coded and coded.type,
        teacher_in_view=bool(coded and coded.teacher_in_view),
        teacher_front_share=None
        if isinstance(teacher, Missing)
        else _in_steps(teacher.front_s / teacher.seen_s),
    )


def _scores(released: Sequence[Released], participation: float, config: Config, grades: Grades) -> Scores:
    measured = [window.measured for window in released if window.measured]

    def quality() -> int | None:
        # From the blurred figures, or the score would give the exact ones away.
        hands, read_s = (
            sum(each.episodes.hand_raised for each in released),
            sum(sum(each.states_s) for each in released),
        )
        head_up, st = _shares(released).look_up, st_analysis(measured)
        value = quality_of(
            head_up, hands, read_s, _blurred(participation), st, grades, config.teaching_quality
        ).value
        return None if value is None else round(value)

    def blurred(value: float | None, lowest: float = 0) -> float | None:
        return None if value is None else _blurred(value, lowest)

    scorers: dict[ClassScore, Callable[[], float | None]] = {
        "engagement": lambda: blurred(scores.engagement(measured, {}).value),
        "expression": lambda: blurred(scores.expression(measured).value, -1),
        "concentration": lambda: blurred(scores.concentration(measured).value),
        "teaching_quality": quality,
    }
    return Scores(**{name: scorers[name]() for name in config.publish.scores})


def _observable(window: Window) -> bool:
    return not window.paused and window.coverage >= _LEAST_COVERAGE - _SLACK


def _in_steps(share: float) -> float:
    return round(round(share / SHARE_STEP) * SHARE_STEP, 2)


def _blurred(share: float, lowest: float = 0) -> float:
    """A share of 0 or 1 would say something about every pupil."""
    return _in_steps(min(max(share, lowest + SHARE_STEP), 1 - SHARE_STEP))


def _shares(released: Sequence[Released]) -> Shares:
    states_s = np.sum([window.states_s for window in released], 0)
    return Shares(
        **{
            state: _blurred(share)
            for state, share in zip(HEAD_STATES, (states_s / states_s.sum()).tolist(), strict=True)
        }
    )
