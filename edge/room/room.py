"""All pupils views together. Each pupil counts once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.arrays import Floats
from edge.room.plan import Place, places
from edge.room.seats import SeatMap
from edge.room.view import Readings, View, read_view
from edge.vision.people import Sight

SeatId = tuple[str, int]  # the camera's name, and the seat's row in that camera's map


@dataclass(frozen=True)
class Sample:
    time_s: float
    duration_s: float
    sights: Mapping[str, Sight | None]  # by camera name; None without a usable picture


class Room:
    def __init__(self, seat_maps: Mapping[str, SeatMap]) -> None:
        self._views = {name: View(seats) for name, seats in seat_maps.items()}
        self.seats: list[SeatId] = []  # the columns of the readings; only ever appended to

    @property
    def seat_maps(self) -> dict[str, SeatMap]:
        return {name: view.seats for name, view in self._views.items()}

    def read(self, samples: Sequence[Sample]) -> Readings:
        times_s, durations_s = np.array([(sample.time_s, sample.duration_s) for sample in samples]).T
        readings = {name: self._read_view(name, samples, times_s, durations_s) for name in self._views}
        shape = (len(samples), len(self.seats))
        first = next(iter(readings.values()))
        fused = Readings(
            np.zeros(len(samples), bool),
            np.zeros(shape, bool),
            np.zeros(shape, bool),
            np.zeros((*shape, first.chances.shape[2])),
        )
        # Two views may show the same pupils, so a sample comes from one: the view that reads the most.
        for name, seen in sorted(readings.items(), key=lambda pair: -pair[1].read.sum()):
            rows = seen.usable & ~fused.usable
            cells = np.ix_(rows, np.array([camera == name for camera, _ in self.seats], bool))
            fused.usable[rows] = True
            fused.seated[cells], fused.read[cells], fused.chances[cells] = (
                seen.seated[rows],
                seen.read[rows],
                seen.chances[rows],
            )
        return fused

    def _read_view(
        self, name: str, samples: Sequence[Sample], times_s: Floats, durations_s: Floats
    ) -> Readings:
        sights = [sample.sights[name] for sample in samples]
        view = self._views[name]
        if latest := next(filter(None, reversed(sights)), None):
            view = replace(view, seats=view.seats.resized(latest.size_wh))
        # A camera that came back at another size has nothing to say for the time before.
        people = [sight.people if sight and sight.size_wh == view.seats.size_wh else None for sight in sights]
        self._views[name], readings = read_view(view, people, times_s, durations_s)
        self.seats += [
            (name, index) for index in range(readings.read.shape[1]) if (name, index) not in self.seats
        ]
        return readings

    def labels(self) -> list[str]:
        """One for each of `seats`. Those that only a second camera knows carry its name."""
        found: dict[SeatId, tuple[str, Place]] = {}
        for order, (name, seats) in enumerate(self.seat_maps.items()):
            for index, place in enumerate(places(seats.heads, seats.size_wh)):
                found[name, index] = (f"{name} " if order else "", place)
        return [found[seat][0] + found[seat][1].label for seat in self.seats]
