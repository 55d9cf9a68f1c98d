"""The only way from what the box saw to what it sends. docs/privacy.md gives the rules and their limits."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from edge.lesson.windows import Window
from edge.messages.types import (
    COUNTED_FLOOR_S,
    SHARE_STEP,
    Episodes,
    LessonMessage,
    Period,
    Shares,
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


def release(window: Window, min_group: int) -> Released | None:
    """The totals of the samples in which a whole group was read at once, if there are enough of those."""
    totals = window.totals(window.readings.read.sum(1) >= min_group)
    if totals.people is None or totals.seconds < COUNTED_FLOOR_S - _SLACK or not _observable(window):
        return None
    return Released(
        people=totals.people,
        read_share=float(totals.read_s.sum() / totals.seated_s.sum()),
        states_s=totals.states_s.tolist(),
        episodes=Episodes(**{act: int(totals.episodes[:, BEHAVIOURS.index(act)].sum()) for act in ACTS}),
        seats_read=np.flatnonzero(totals.read_s).tolist(),
        seats_with_hand=np.flatnonzero(totals.episodes[:, BEHAVIOURS.index("hand_raised")]).tolist(),
    )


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


def lesson_message(period: Period, windows: Sequence[Released | None]) -> LessonMessage:
    """Made from released windows alone, so that subtracting them from it leaves nothing."""
    released = [window for window in windows if window]
    if not released:
        return LessonMessage(**dict(period), windows=len(windows), observed_windows=0)
    with_hand = {seat for window in released for seat in window.seats_with_hand}
    people = int(np.median([window.people for window in released]))
    return LessonMessage(
        **dict(period),
        windows=len(windows),
        observed_windows=len(released),
        people=people,
        shares=_shares(released),
        episodes=Episodes(**{act: sum(getattr(window.episodes, act) for window in released) for act in ACTS}),
        participation=_blurred(
            len(with_hand) / len({seat for window in released for seat in window.seats_read})
        ),
    )


def _observable(window: Window) -> bool:
    return not window.paused and window.coverage >= _LEAST_COVERAGE - _SLACK


def _in_steps(share: float) -> float:
    return round(round(share / SHARE_STEP) * SHARE_STEP, 2)


def _blurred(share: float) -> float:
    """A share of 0 or 1 would say something about every pupil."""
    return _in_steps(min(max(share, SHARE_STEP), 1 - SHARE_STEP))


def _shares(released: Sequence[Released]) -> Shares:
    states_s = np.sum([window.states_s for window in released], 0)
    return Shares(
        **{
            state: _blurred(share)
            for state, share in zip(HEAD_STATES, (states_s / states_s.sum()).tolist(), strict=True)
        }
    )
