"""A lesson in which everything that happens is known."""

from dataclasses import dataclass

import numpy as np

from edge.demo.classroom import Classroom
from edge.demo.figure import Figure, Look, Posture, random_look
from edge.demo.teacher import teacher_at

_MOVE_S = 0.4  # how long it takes to get into or out of a posture
_QUIET_END_S = 5.0


@dataclass(frozen=True)
class Act:
    seat: str
    kind: str  # a behaviour other than look_up, or "chin", which must count as nothing
    start_s: float
    end_s: float
    direction: int = 1

    def share(self, time_s: float) -> float:
        return min(max(min(time_s - self.start_s, self.end_s - time_s) / _MOVE_S + 0.5, 0.0), 1.0)


@dataclass(frozen=True)
class Script:
    room: Classroom
    seconds: float
    pupils: dict[str, Look]  # by seat
    acts: dict[str, list[Act]]  # by seat
    teacher: Look

    def figures(self, time_s: float) -> list[Figure]:
        """The pupils in the order of `pupils`, then the teacher."""
        places = self.room.seats()
        figures = []
        for index, (seat, look) in enumerate(self.pupils.items()):
            now = {
                act.kind: act.share(time_s) * act.direction for act in self.acts[seat] if act.share(time_s)
            }
            fidget = float(np.sin(time_s * (0.2 + index % 7 / 20) + index))
            posture = Posture(
                yaw_rad=1.15 * now.get("turn", 0) + 0.12 * fidget,
                pitch_rad=0.72 * now.get("look_down", 0),
                hand=now.get("hand_raised", 0),
                stand=now.get("standing", 0),
                chin=now.get("chin", 0),
                sway_m=0.025 * fidget,
            )
            figures.append(Figure(look, posture, places[seat]))
        return [*figures, teacher_at(self.room, self.teacher, self.seconds, time_s)[0]]

    def teacher_action(self, time_s: float) -> str:
        return teacher_at(self.room, self.teacher, self.seconds, time_s)[1]

    def count(self, kind: str, seat: str | None = None) -> int:
        return sum(
            act.kind == kind and seat in (None, act.seat) for acts in self.acts.values() for act in acts
        )

    def share(self, state: str) -> float:
        """A head state's share of all pupil-time."""
        if state == "look_up":
            return 1 - self.share("look_down") - self.share("turn")
        spent_s = sum(
            act.end_s - act.start_s for acts in self.acts.values() for act in acts if act.kind == state
        )
        return spent_s / self.seconds / len(self.pupils)


def _pupil_acts(rng: np.random.Generator, seat: str, seconds: float) -> list[Act]:
    """Questions in the first and last third, and desk work between."""
    kinds = ("hand_raised", "standing", "look_down", "turn", "chin")
    keen = rng.uniform(0, 0.6)
    acts: list[Act] = []
    time_s = rng.uniform(2, 14)
    while True:
        working = 1 / 3 < time_s / seconds < 2 / 3
        odds = np.array([0.02, 0.01, 1, 0.2, 0] if working else [keen, 0.08, 0.25, 0.25, 0.15])
        kind = str(rng.choice(kinds, p=odds / odds.sum()))
        end_s = time_s + (rng.uniform(10, 25) if working and kind == "look_down" else rng.uniform(3, 8))
        if end_s > seconds - _QUIET_END_S:
            return acts
        acts.append(Act(seat, kind, time_s, end_s, int(rng.choice((-1, 1))) if kind == "turn" else 1))
        time_s = end_s + (rng.uniform(2.5, 5) if working else rng.uniform(5, 18))


def write_script(rng: np.random.Generator, room: Classroom, seconds: float, empty_seats: int) -> Script:
    empty = rng.choice(list(room.seats()), empty_seats, replace=False)
    pupils = {seat: random_look(rng) for seat in room.seats() if seat not in empty}
    return Script(
        room,
        seconds,
        pupils,
        {seat: _pupil_acts(rng, seat, seconds) for seat in pupils},
        random_look(rng, 1.15),
    )
