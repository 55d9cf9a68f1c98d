"""One pupils view over a window: learn its seats, then read each seat in each sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edge.arrays import Bools, Floats, Ints
from edge.room.seats import SETTLE_S, SeatMap, settled_spots
from edge.room.teacher import Teacher, among_pupils
from edge.room.tracking import Tracks, rise_sizes, through_hiding, track, unplaced, without_passers
from edge.vision.matching import NOBODY
from edge.vision.names import ACTS, ARM_JOINTS, CLASSES, HEAD_STATES, KEYPOINTS
from edge.vision.people import NO_FACE, People
from edge.vision.perspective import expected_sizes, size_plane, sizes_on

_STANDING = CLASSES.index("standing")
_SEAT_SCORE = 0.7  # a doubtful head may keep a seat, but cannot make one
_STILL_SIZES = 0.015
_USUAL_SIZE = (0.65, 2.0)  # of what a head's place implies. A fist can pass for a small head
_BODY_SIZES = 3.0  # from a head's centre to the hips
_STANDING_SIZE = 1.22  # of a seated head's, at the same place in the picture
_STEADY_SHARE = 0.75  # of a window. A wide lens enlarges front pupils too, but they stay put
_LEAST_TO_COMPARE = 6
_RISEN_SIZES = (0.3, 0.8)
_HIGH_SIZES, _HIGH_ODDS = (0.6, 1.0), 12.0  # under 1 in 100 seated heads is this high


@dataclass(frozen=True)
class Readings:
    """Samples down, seats across."""

    usable: Bools  # (samples,): there was a picture
    seated: Bools  # (samples, seats): the seat's pupil was there: sitting, standing at it, or briefly hidden
    read: Bools  # (samples, seats): and was readable
    chances: Floats  # (samples, seats, CLASSES), 0 where not read
    heads: Floats  # (samples, seats, 3), in the picture that the seat was read from
    joints: Floats  # (samples, seats, ARM_JOINTS, 2), likewise
    expressions: Ints  # (samples, seats)
    teachers: list[Teacher | None]  # (samples,)

    @staticmethod
    def blank(samples: int, seats: int) -> "Readings":
        shape = (samples, seats)
        return Readings(
            np.zeros(samples, bool),
            np.zeros(shape, bool),
            np.zeros(shape, bool),
            np.zeros((*shape, len(CLASSES))),
            np.zeros((*shape, 3)),
            np.zeros((*shape, len(KEYPOINTS[ARM_JOINTS]), 2), np.float32),
            np.full(shape, NO_FACE, np.int8),
            [None] * samples,
        )


@dataclass(frozen=True)
class View:
    seats: SeatMap = field(default_factory=SeatMap)
    tracks: Tracks = field(default_factory=Tracks)
    watched_s: float = 0.0
    restlessness: Floats = field(default_factory=lambda: np.empty(0))  # each seat's most, in head sizes

    @property
    def pupils(self) -> Bools:
        """Which seats are people's. A poster never stirs, and a face on a screen has the wrong size."""
        stirred = np.pad(
            self.restlessness, (0, len(self.seats) - len(self.restlessness)), constant_values=np.nan
        )
        if np.isfinite(stirred).sum() < _LEAST_TO_COMPARE:
            return np.ones(len(self.seats), bool)
        still = stirred < min(_STILL_SIZES, float(np.nanmedian(stirred)) / 4 - 1e-6)
        size = self.seats.heads[:, 2] / expected_sizes(self.seats.heads, self.seats.size_wh).clip(1)
        usual: Bools = (size > _USUAL_SIZE[0]) & (size < _USUAL_SIZE[1])
        return ~still & usual


def _track_all(
    tracks: Tracks, seats: SeatMap, samples: Sequence[People | None], times_s: Floats
) -> tuple[Tracks, Ints]:
    rows = np.full((len(samples), len(seats)), NOBODY)
    for index, people in enumerate(samples):
        if people is not None:
            tracks, rows[index] = track(tracks, seats, people, float(times_s[index]))
    return tracks, without_passers(samples, times_s, rows)


def _unplaced_sitters(people: People | None, rows: Ints) -> Floats:
    if people is None:
        return np.empty((0, 3))
    return people.heads[
        unplaced(people, rows) & (people.chance("standing") < 0.5) & (people.scores >= _SEAT_SCORE)
    ]


def _may_stand_out_of_view(spots: Floats, seats: SeatMap) -> Bools:
    """Someone who stands under the camera shows no body, but their head is too large for a seated one."""
    heads = np.vstack([spots, seats.heads])
    cut_off = seats.size_wh[1] - heads[:, 1] < _BODY_SIZES * heads[:, 2]
    if (~cut_off).sum() < _LEAST_TO_COMPARE:
        return np.zeros(len(spots), bool)
    plane = size_plane(heads[~cut_off], seats.size_wh)
    standing: Bools = cut_off & (heads[:, 2] > _STANDING_SIZE * sizes_on(plane, heads))
    return standing[: len(spots)]


def read_view(
    view: View, samples: Sequence[People | None], times_s: Floats, durations_s: Floats
) -> tuple[View, Readings]:
    """Seats are learned from the whole window first, so that even the first counts from its start."""
    usable = np.array([people is not None for people in samples])
    watched_s = view.watched_s + float(durations_s[usable].sum())
    seats = view.seats
    tracks, rows = _track_all(view.tracks, seats, samples, times_s)
    sitters = [_unplaced_sitters(*pair) for pair in zip(samples, rows, strict=True)]
    spots, stayed_s = settled_spots(sitters, durations_s, min(SETTLE_S, watched_s / 2))
    steady = stayed_s >= _STEADY_SHARE * durations_s[usable].sum()
    if len(spots := spots[steady | ~_may_stand_out_of_view(spots, seats)]):
        seats = seats.with_seats(spots)
        tracks, rows = _track_all(view.tracks, seats, samples, times_s)

    seated, blank = rows != NOBODY, Readings.blank(*rows.shape)
    read, heads, chances = blank.read, blank.heads, blank.chances
    for index, people in enumerate(samples):
        if people is not None:
            held, pupils = seated[index], rows[index, seated[index]]
            read[index, held], heads[index, held] = people.readable[pupils], people.heads[pupils]
            chances[index, held] = people.classes[pupils]
            blank.joints[index, held] = people.keypoints[pupils, ARM_JOINTS, :2]
            blank.expressions[index, held] = people.expressions[pupils]

    sitting_s = (seated & (chances[..., _STANDING] < 0.5)) * durations_s[:, None]
    seconds = sitting_s.sum(0)
    seats = seats.refined((heads * sitting_s[..., None]).sum(0) / np.maximum(seconds, 1e-9)[:, None], seconds)
    chances[..., _STANDING] = _standing(chances[..., _STANDING], seats.heads, heads)
    before = np.pad(view.restlessness, (0, len(seats) - len(view.restlessness)), constant_values=np.nan)
    there = through_hiding(seated, times_s, view.tracks) & usable[:, None]
    view = View(seats, tracks, watched_s, np.fmax(before, _restlessness(heads, seated, durations_s)))
    pupils = view.pupils
    seated, read = there & pupils, read & pupils
    unseated = [unplaced(*pair) for pair in zip(samples, rows, strict=True)]
    teachers = among_pupils(samples, unseated, durations_s, seats.heads[pupils], seats.size_wh)
    return view, replace(
        blank, usable=usable, seated=seated, read=read, chances=chances * read[..., None], teachers=teachers
    )


def state_of(view: View, seat: int, people: People, row: int) -> str:
    if not people.readable[row]:
        return "unreadable"
    chances = dict(zip(CLASSES, people.classes[row].tolist(), strict=True))
    chances["standing"] = _standing(people.classes[row, _STANDING], view.seats.heads[seat], people.heads[row])
    return next((act for act in ACTS if chances[act] > 0.5), max(HEAD_STATES, key=chances.__getitem__))


def _standing(chances: Floats, seats: Floats, heads: Floats) -> Floats:
    """A fixed camera knows what one crop cannot: whether the head has gone up from its seat."""
    rise = rise_sizes(seats, heads)
    odds = chances * np.interp(rise, _HIGH_SIZES, (1, _HIGH_ODDS))
    standing: Floats = odds / (odds + 1 - chances) * np.interp(rise, _RISEN_SIZES, (0, 1))
    return standing


def _restlessness(heads: Floats, seated: Bools, durations_s: Floats) -> Floats:
    """How far each seat's head strayed from its mean, in head sizes. NaN for one seen too briefly to tell."""
    weights = seated[..., None] / np.maximum(seated.sum(0), 1)[:, None]
    mean = (heads * weights).sum(0)
    spread_px = np.sqrt((((heads - mean) ** 2 * weights)[..., :2]).sum((0, 2)))
    long_enough = (durations_s @ seated >= 2 * SETTLE_S - 1) & (seated.sum(0) >= 5)
    return np.where(long_enough, spread_px / np.maximum(mean[:, 2], 1), np.nan)
