"""Fixed, disjoint stretches of time, and what each held."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from edge.arrays import Bools, Floats, Ints
from edge.behaviour.actions import Role, Shown
from edge.behaviour.episodes import Acts
from edge.messages.types import CameraState
from edge.room.room import Sample
from edge.room.teacher import Teacher
from edge.room.view import Readings
from edge.vision.names import HEAD_STATES

_SLACK_S = 1e-6


@dataclass(frozen=True)
class Totals:
    """Sums over some of a window's samples, by seat."""

    seconds: float
    people: int | None  # the median of seated pupils; None without a sample
    seated_s: Floats  # (seats,)
    read_s: Floats  # (seats,)
    states_s: Floats  # (HEAD_STATES,): pupil-seconds, from the probabilities
    episodes: Ints  # (seats, BEHAVIOURS)
    active_s: Floats  # (seats, BEHAVIOURS)


@dataclass(frozen=True)
class Window:
    offset_s: int  # from the first window's start
    seconds: int
    first_s: float  # when its first sample begins, on the same clock
    durations_s: Floats  # (samples,)
    readings: Readings
    acts: Acts
    recounts: Ints | None  # (seats, BEHAVIOURS): episodes as seat grades count them
    activities: Ints  # (samples, seats)
    pupils_turn: Bools  # (samples,): S, and not T
    teachers: list[Teacher | None]  # (samples,)
    teacher_actions: Ints  # (samples,)
    actions_s: dict[Role, Shown]
    partial: bool  # one of two pupils views was out for a tenth of the time or more
    paused: bool  # for any of its time
    fault: CameraState | None

    @property
    def coverage(self) -> float:
        return min(float(self.durations_s[self.readings.usable].sum()) / self.seconds, 1.0)

    @property
    def sample_rate(self) -> float:
        usable_s = self.durations_s[self.readings.usable]
        return len(usable_s) / float(usable_s.sum()) if len(usable_s) else 0.0

    def totals(self, samples: Bools) -> Totals:
        weights_s = self.durations_s * samples
        seated = self.readings.seated.sum(1)
        order = seated.argsort()
        middle = order[weights_s[order].cumsum().searchsorted(weights_s.sum() / 2 - _SLACK_S)]
        return Totals(
            seconds=float(weights_s.sum()),
            people=int(seated[middle]) if samples.any() else None,
            seated_s=weights_s @ self.readings.seated,
            read_s=weights_s @ self.readings.read,
            states_s=weights_s @ self.readings.chances[..., : len(HEAD_STATES)].sum(1),
            episodes=self.acts.started[samples].sum(0),
            active_s=(self.acts.active * weights_s[:, None, None]).sum(0),
        )


def split_into_windows(samples: Iterable[Sample], seconds: int) -> Iterator[tuple[int, list[Sample]]]:
    """Each window's offset and samples. A sample that spans a border is shared between the two."""

    def pieces() -> Iterator[tuple[int, Sample]]:
        for sample in samples:
            start_s, end_s = sample.time_s, sample.time_s + sample.duration_s
            while start_s < end_s - _SLACK_S:
                offset_s = int((start_s + _SLACK_S) // seconds) * seconds
                stop_s = min(end_s, offset_s + seconds)
                yield offset_s, replace(sample, time_s=start_s, duration_s=stop_s - start_s)
                start_s = stop_s

    for offset_s, group in itertools.groupby(pieces(), key=lambda piece: piece[0]):
        yield offset_s, [sample for _, sample in group]
