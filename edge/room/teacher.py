"""Finds the teacher: in a view towards the board, or as whoever is on their feet with no seat."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Bools, Floats
from edge.room.plan import from_camera_m
from edge.room.seats import settled_spots
from edge.vision.matching import head_cost
from edge.vision.names import KEYPOINTS
from edge.vision.people import People

FRONT = "front"
_DEPTHS, _SIDES = ("front rows", "back rows"), ("left", "middle", "right")  # the teacher's left
ZONES = (FRONT, *(f"{depth}, {side}" for depth in _DEPTHS for side in _SIDES))
_LEFT_SHOULDER = KEYPOINTS.index("left_shoulder")
_SHOULDERS_SIZES = 1.5
_SURE_SCORE = 0.7
_FIXTURE_SHARE = 0.85  # a figure on one spot for this much of a window is a coat, a poster or a misread pupil
_BESIDE_DESK_M, _RISE_NEARS_M = 1.4, 0.25
_RECENT_S = 3.0
_SAME_PERSON_COST = 6.0
_BEYOND_PUPILS = 0.85  # a head this much smaller than the seated ones is at the board


@dataclass(frozen=True)
class Teacher:
    person: People  # one row
    facing: float  # 1 towards the class, to -1 towards the board
    zone: str


def _facing_camera(people: People) -> Floats:
    left, right = people.keypoints[:, _LEFT_SHOULDER : _LEFT_SHOULDER + 2, 0].T
    facing: Floats = np.clip((left - right) / people.heads[:, 2] / _SHOULDERS_SIZES, -1, 1)
    return facing


def _zone(head: Floats, seats_m: Floats, size_wh: tuple[int, int]) -> str:
    place_m = from_camera_m(head[None], size_wh)[0] + (0, _RISE_NEARS_M)
    apart_m = np.hypot(*(seats_m - place_m).T)
    if apart_m.min(initial=np.inf) > _BESIDE_DESK_M or place_m[1] < seats_m[:, 1].min() - 0.4:
        return FRONT
    across, away = (place_m - seats_m.min(0)) / np.maximum(np.ptp(seats_m, axis=0), 1e-6)
    return f"{_DEPTHS[int(away > 0.5)]}, {_SIDES[int(np.clip(3 * across, 0, 2))]}"


def among_pupils(
    samples: Sequence[People | None],
    unseated: Sequence[Bools],
    durations_s: Floats,
    seats: Floats,
    size_wh: tuple[int, int],
) -> list[Teacher | None]:
    """The teacher in each sample of a pupils view, whose camera is at the front."""
    on_foot = [
        people[free & (people.chance("standing") > 0.5) & (people.scores >= _SURE_SCORE)]
        if people
        else People.nobody()
        for people, free in zip(samples, unseated, strict=True)
    ]
    still_s = max(_FIXTURE_SHARE * float(durations_s.sum()), 25)
    fixtures, _ = settled_spots([people.heads for people in on_foot], durations_s, still_s)
    seats_m, teachers = from_camera_m(seats, size_wh), list[Teacher | None]()
    for people in on_foot:
        rows = np.flatnonzero(head_cost(fixtures, people.heads).min(0, initial=9) > 1)
        if not len(rows):
            teachers.append(None)
            continue
        person = people[rows][np.array([people.chance("standing")[rows].argmax()])]
        zone = _zone(person.heads[0], seats_m, size_wh)
        teachers.append(Teacher(person, -float(_facing_camera(person)[0]), zone))
    return teachers


class TeacherView:
    """From the back of the room, the teacher is the one who stands, or who faces the camera."""

    def __init__(self) -> None:
        self._head: Floats = np.ones((1, 3))
        self._seen_s = -np.inf

    def find(self, people: People, time_s: float, in_pupils_view: Teacher | None) -> Teacher | None:
        standing, facing = people.chance("standing"), _facing_camera(people)
        same = (head_cost(self._head, people.heads)[0] < _SAME_PERSON_COST) & (
            time_s - self._seen_s <= _RECENT_S
        )
        # Someone who sits is the teacher only if they were before: a pupil can turn round.
        eligible = people.readable & ((standing > 0.5) | (same & (facing > 0.5)))
        if not eligible.any():
            return in_pupils_view
        row = np.where(eligible, standing + 0.5 * facing.clip(0) + 0.7 * same, -1).argmax()
        self._head, self._seen_s = people.heads[row : row + 1], time_s
        seated_px = people.heads[standing < 0.5, 2]
        at_board = not len(seated_px) or people.heads[row, 2] < _BEYOND_PUPILS * np.quantile(seated_px, 0.25)
        zone = in_pupils_view.zone if in_pupils_view and not at_board else FRONT
        return Teacher(people[np.array([row])], float(facing[row]), zone)
