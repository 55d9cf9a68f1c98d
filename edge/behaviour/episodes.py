"""Counts each act once, by time and not by frames."""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Bools, Floats, Ints
from edge.config.types import CountingConfig
from edge.room.view import Readings
from edge.vision.names import ACTS, BEHAVIOURS, HEAD_STATES

_STANDING = BEHAVIOURS.index("standing")
_STAY_CHANCE = 0.3  # an act under way needs less evidence than a new one
_IS_ACT = np.isin(BEHAVIOURS, ACTS)
_LEAST_WEIGHT = 0.15  # a doubtful act must last longer to start
_HIDDEN_S = 10.0  # an act outlasts this long out of sight
_TOGETHER_S = 3.0  # a class gets to its feet within this long
_LEAST_CLASS = 4
_SLACK_S = 1e-6


@dataclass(frozen=True)
class Acts:
    """Each array is (samples, seats, BEHAVIOURS)."""

    started: Ints  # episodes confirmed in the sample
    active: Bools


class EpisodeCounter:
    def __init__(self, counting: CountingConfig) -> None:
        self._counting = counting
        # Per seat and behaviour: seconds of evidence for a change, seconds active since last counted.
        self._against_s = self._held_s = np.zeros((0, len(BEHAVIOURS)))
        self._active = np.zeros((0, len(BEHAVIOURS)), bool)
        self._hidden_s: Floats = np.zeros(0)
        self._rising: list[tuple[float, int]] = []  # when each new stand is due to be counted, and its seat
        self._clock_s, self._all_rose_s = 0.0, -np.inf

    def count(self, readings: Readings, durations_s: Floats) -> Acts:
        new = (0, readings.read.shape[1] - len(self._hidden_s))
        self._against_s, self._held_s, self._active = (
            np.pad(state, (new, (0, 0))) for state in (self._against_s, self._held_s, self._active)
        )
        self._hidden_s = np.pad(self._hidden_s, new)
        chances = readings.chances[..., : len(BEHAVIOURS)]
        acts = Acts(np.zeros(chances.shape, int), np.zeros(chances.shape, bool))
        for index, duration_s in enumerate(durations_s.tolist()):
            read = readings.read[index]
            started = self._step(chances[index], read, duration_s)
            started[:, _STANDING] = self._lone_stands(started[:, _STANDING], read, duration_s)
            acts.started[index], acts.active[index] = started, self._active & read[:, None]
        return acts

    def _step(self, chances: Floats, read: Bools, duration_s: float) -> Ints:
        shown = chances > np.where(self._active, _STAY_CHANCE, 0.5)
        states = chances[:, : len(HEAD_STATES)] + (0.5 - _STAY_CHANCE) * self._active[:, : len(HEAD_STATES)]
        shown[:, : len(HEAD_STATES)] = states.argmax(1)[:, None] == np.arange(len(HEAD_STATES))
        weights = np.where(_IS_ACT & ~self._active, np.interp(chances, (0.5, 1), (_LEAST_WEIGHT, 1)), 1)
        self._against_s[read] = np.where(shown != self._active, self._against_s + weights * duration_s, 0)[
            read
        ]
        changed = self._against_s + _SLACK_S >= np.where(
            self._active, self._counting.leave_s, self._counting.enter_s
        )
        self._active ^= changed
        started = (changed & self._active).astype(int)
        self._held_s = (
            np.where(changed, self._against_s, self._held_s + duration_s * read[:, None]) * self._active
        )
        self._against_s[changed] = 0
        if every_s := self._counting.recount_after_s:
            again = ((self._held_s - _SLACK_S) // every_s).clip(0).astype(int) * shown * read[:, None]
            started, self._held_s = started + again, self._held_s - again * every_s
        self._hidden_s = np.where(read, 0, self._hidden_s + duration_s)
        lost = self._hidden_s > _HIDDEN_S
        self._active[lost], self._against_s[lost] = False, 0
        return started

    def _lone_stands(self, started: Ints, read: Bools, duration_s: float) -> Ints:
        """Holds each stand back until it is clear that the class is not rising as one."""
        self._rising += [
            (self._clock_s + _TOGETHER_S, seat) for seat in np.repeat(np.arange(len(read)), started).tolist()
        ]
        self._clock_s += duration_s
        if read.sum() >= _LEAST_CLASS and self._active[read, _STANDING].mean() > 0.5:
            self._all_rose_s = self._clock_s
        if self._clock_s - self._all_rose_s < _TOGETHER_S:
            self._rising = []
        due = [seat for due_s, seat in self._rising if due_s <= self._clock_s + _SLACK_S]
        self._rising = self._rising[len(due) :]
        return np.bincount(np.array(due, int), minlength=len(read))
