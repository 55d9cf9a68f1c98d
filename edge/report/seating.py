"""A lesson's seats, laid out as the teacher sees them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from edge.lesson.summary import SeatSummary

_LEAST_HALF = 5  # in a smaller part of the room, a share would point at a pupil


def _place(label: str) -> tuple[str, int, int]:
    ((camera, row, column),) = re.findall(r"^(.*)R(\d+)C(\d+)$", label)
    return camera.strip(), int(row), int(column)


def grids(labels: Iterable[str]) -> dict[str, dict[int, list[str | None]]]:
    """Labels by row, back row first, for each camera that numbers seats of its own."""
    cameras: dict[str, dict[tuple[int, int], str]] = {}
    for label in labels:
        camera, row, column = _place(label)
        cameras.setdefault(camera, {})[row, column] = label
    return {
        camera: {
            row: [seats.get((row, column)) for column in range(1, max(column for _, column in seats) + 1)]
            for row in range(max(seats)[0], min(min(seats)[0], 1) - 1, -1)
        }
        for camera, seats in cameras.items()
    }


@dataclass(frozen=True)
class Half:
    name: str
    pupils: int
    raisers: int
    hands: int


def front_and_back(seats: Sequence[SeatSummary]) -> list[Half]:
    """Split between the two rows that halve the class best. Empty if that leaves a part too small."""
    read = [
        (row, hands)
        for seat in seats
        if (row := _place(seat.label)[1]) and (hands := seat.counts["hand_raised"]) is not None
    ]
    last_front = min(
        {row for row, _ in read},
        key=lambda last: abs(2 * sum(row <= last for row, _ in read) - len(read)),
        default=0,
    )
    halves = {
        name: [hands for row, hands in read if (row <= last_front) == (name == "Front rows")]
        for name in ("Front rows", "Back rows")
    }
    if min(map(len, halves.values())) < _LEAST_HALF:
        return []
    return [Half(name, len(hands), sum(map(bool, hands)), sum(hands)) for name, hands in halves.items()]
