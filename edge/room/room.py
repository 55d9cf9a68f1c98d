"""One or two pupils views together. Each pupil counts once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.arrays import Floats
from edge.config.types import CameraConfig
from edge.messages.types import CameraState
from edge.room.given import given_seats, named_places
from edge.room.plan import Place, birds_eye, places
from edge.room.registration import Evidence, carried_over, register
from edge.room.seats import SeatMap
from edge.room.tracking import Tracks, track
from edge.room.view import Readings, View, read_view, state_of
from edge.vision.matching import NOBODY
from edge.vision.people import People, Sight

SeatId = tuple[str, int]  # the camera's name, and the seat's row in that camera's map


@dataclass(frozen=True)
class Sample:
    time_s: float
    duration_s: float
    sights: Mapping[str, Sight | None]  # by camera name; None without a usable picture
    paused: bool = False
    fault: CameraState | None = None  # of a pupils view, where a live camera tells


class Room:
    def __init__(self, cameras: Sequence[CameraConfig], seat_maps: Mapping[str, SeatMap]) -> None:
        self._given = {camera.name: camera.seats for camera in cameras if camera.seats}
        # A view with a given map comes first, as the other takes its names.
        ordered = sorted(cameras, key=lambda camera: not camera.seats)
        self._views = {camera.name: View(seat_maps.get(camera.name, SeatMap())) for camera in ordered}
        self._evidence = Evidence()
        self._twins: dict[SeatId, SeatId] | None = (
            None  # second view to first; None until they are registered
        )
        self._labelled: tuple[object, list[str]] = (None, [])
        self._columns: dict[SeatId, int] = {}  # of the readings; only ever added to

    @property
    def seat_maps(self) -> dict[str, SeatMap]:
        return {name: view.seats for name, view in self._views.items()}

    @property
    def shared_seats(self) -> int:
        return len(self._twins or ())

    def read(self, samples: Sequence[Sample]) -> Readings:
        times_s, durations_s = np.array([(sample.time_s, sample.duration_s) for sample in samples]).T
        readings = {name: self._read_view(name, samples, times_s, durations_s) for name in self._views}
        if len(readings) == 2:
            self._evidence = self._evidence.plus(*readings.values())
            self._twins = self._pair_up()
        shape = (len(samples), len(self._columns))
        fused = Readings.blank(*shape)
        quality = np.zeros(shape)
        for name, seen in sorted(readings.items(), key=lambda pair: -pair[1].read.sum()):
            # Views that are not registered may show the same pupils, so a sample then comes from one alone.
            rows = seen.usable & (~fused.usable | (self._twins is not None))
            fused.usable[rows] = True
            fused.teachers[:] = [
                first or own for first, own in zip(fused.teachers, seen.teachers, strict=True)
            ]
            for index, size_px in enumerate(self._views[name].seats.heads[:, 2]):
                column = self._columns[(self._twins or {}).get((name, index), (name, index))]
                fused.seated[rows, column] |= seen.seated[rows, index]
                # A head that is often lost is half hidden, and that costs more than a few pixels.
                own = size_px * seen.read[seen.usable, index].mean() ** 4 if seen.usable.any() else 0
                better = rows & seen.read[:, index] & (own > quality[:, column])
                fused.read[better, column], quality[better, column] = True, own
                for field in ("chances", "heads", "joints", "expressions"):
                    getattr(fused, field)[better, column] = getattr(seen, field)[better, index]
        return fused

    def glance(self, sample: Sample) -> dict[str, str]:
        """Each known seat's plainest state in one sample. It changes no track and no count."""
        labels, states = self.labels(), dict[str, str]()
        for name, view in self._views.items():
            sight, seats = sample.sights[name], view.seats
            people = sight.people if sight and sight.size_wh == seats.size_wh else People.nobody()
            rows = track(Tracks(seats.heads, np.full(len(seats), -5.0)), seats, people, 0)[1]
            for index in np.flatnonzero(view.pupils).tolist():
                label = labels[self._columns[name, index]]
                if states.get(label, "away") in ("away", "unreadable"):
                    states[label] = (
                        "away" if rows[index] == NOBODY else state_of(view, index, people, rows[index])
                    )
        return states

    def _read_view(
        self, name: str, samples: Sequence[Sample], times_s: Floats, durations_s: Floats
    ) -> Readings:
        sights, view = [sample.sights[name] for sample in samples], self._views[name]
        if latest := next(filter(None, reversed(sights)), None):
            view = replace(view, seats=view.seats.resized(latest.size_wh))
        # A camera that came back at another size has nothing to say for the time before.
        people = [sight.people if sight and sight.size_wh == view.seats.size_wh else None for sight in sights]
        self._views[name], readings = read_view(view, people, times_s, durations_s)
        for index in range(readings.read.shape[1]):
            self._columns.setdefault((name, index), len(self._columns))
        return readings

    def _pupils(self, name: str) -> tuple[list[SeatId], Floats]:
        view = self._views[name]
        return [(name, index) for index in np.flatnonzero(view.pupils).tolist()], view.seats.heads[
            view.pupils
        ]

    def _from_above(self, name: str) -> tuple[list[SeatId], Floats]:
        seats, heads = self._pupils(name)
        return seats, birds_eye(heads, self._views[name].seats.size_wh)

    def _named(self, name: str) -> dict[SeatId, Place]:
        seats, heads = self._pupils(name)
        given = given_seats(self._given[name], self._views[name].seats.size_wh)
        return dict(zip(seats, named_places(heads, given), strict=True))

    def _pair_up(self) -> dict[SeatId, SeatId] | None:
        if len(self._given) == 2:
            first_names, second_names = map(self._named, self._views)
            by_place = {place: seat for seat, place in first_names.items()}
            pairs = {seat: by_place[place] for seat, place in second_names.items() if place in by_place}
            # Seats that both maps lack could be the same pupils twice.
            return (
                None
                if all(
                    any(not place.row for place in names.values()) for names in (first_names, second_names)
                )
                else pairs
            )
        (first, first_m), (second, second_m) = map(self._from_above, self._views)
        both = np.ix_(*(view.pupils for view in reversed(self._views.values())))
        twins = register(second_m, first_m, self._evidence.correlation[both])
        return (
            None
            if twins is None
            else {seat: first[twin] for seat, twin in zip(second, twins, strict=True) if twin != NOBODY}
        )

    def places(self) -> dict[SeatId, tuple[str, Place]]:
        """Each pupil's seat's place, with the camera's name if it is numbered apart from the first view's."""
        twins, found = self._twins or {}, dict[SeatId, tuple[str, Place]]()
        if twins and not self._given:
            (first, first_m), (second, second_m) = map(self._from_above, self._views)
            rows = np.array([first.index(twins[seat]) if seat in twins else NOBODY for seat in second])
            points_m = np.vstack([first_m, carried_over(second_m, first_m, rows)[rows == NOBODY]])
            seats = first + [seat for seat in second if seat not in twins]
            found = {seat: ("", place) for seat, place in zip(seats, places(points_m), strict=True)}
        else:
            for order, name in enumerate(self._views):
                seats, points_m = self._from_above(name)
                own = (
                    self._named(name)
                    if name in self._given
                    else dict(zip(seats, places(points_m), strict=True))
                )
                found |= {
                    seat: (name if order and name not in self._given else "", place)
                    for seat, place in own.items()
                }
        return found | {seat: found[twin] for seat, twin in twins.items()}

    def labels(self) -> list[str]:
        """One for each column of the readings. Finding rows is slow, so it waits until the seats change."""
        settling = int(np.log2(1 + max(view.watched_s for view in self._views.values()) / 60))
        seats = (settling, self._twins, [view.pupils.tolist() for view in self._views.values()])
        if seats != self._labelled[0]:
            found = {
                seat: ("", Place(0, column + 1)) for seat, column in self._columns.items()
            } | self.places()
            self._labelled = (
                seats,
                [f"{found[seat][0]} {found[seat][1].label}".lstrip() for seat in self._columns],
            )
        return self._labelled[1]
