"""Which person is in which seat, sample by sample."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np

from edge.arrays import Bools, Floats, Ints
from edge.room.seats import SeatMap
from edge.vision.matching import NOBODY, head_cost, match
from edge.vision.people import People

_FIT_LIMIT = 3.0
_RISE_SIZES = (0.6, 2.6)  # how far a head goes up on standing
_RECENT_S = 2.0
_MAY_STAND, _SURE = 0.08, 0.85
_NEARER_LOG = 0.16  # a head larger than the seat's by about this much is of someone in front of it
_SAME_PERSON_COST = 0.8
_UNMOVED_COST, _STRIDE_COST = 0.2, 2.0  # from one sample to the next
_MAY_WALK, _UNSEEN_WALK_S = 0.25, 1.2  # a crop lags behind a walker, and so doubts or loses them
_PASSING_S = 3.0
_LEAST_WALK_SAMPLES = 3  # a head on its way down is sometimes found twice
_UNRISEN_COST, _DOUBT_COST = 0.7, 0.8
_HIDDEN_S = 12.0  # someone standing can only be the pupil of a seat that was held this recently


@dataclass(frozen=True)
class Tracks:
    """What the last samples left: each seat's latest head, and the people on their feet who have no seat."""

    heads: Floats = field(default_factory=lambda: np.empty((0, 3)))
    seen_s: Floats = field(default_factory=lambda: np.empty(0))
    standing: Bools = field(default_factory=lambda: np.empty(0, bool))
    walkers: Floats = field(default_factory=lambda: np.empty((0, 3)))
    walkers_seen_s: Floats = field(default_factory=lambda: np.empty(0))


def rise_sizes(seats: Floats, heads: Floats) -> Floats:
    return (seats[..., 1] - heads[..., 1]) / seats[..., 2]


def through_hiding(held: Bools, times_s: Floats, before: Tracks) -> Bools:
    """(samples, seats) with the short gaps filled: a pupil who is soon seen again was only hidden."""
    seen_s = np.pad(before.seen_s, (0, held.shape[1] - len(before.seen_s)), constant_values=-np.inf)
    last_s = np.maximum.accumulate(np.where(held, times_s[:, None], seen_s))
    next_s = np.minimum.accumulate(np.where(held, times_s[:, None], np.inf)[::-1])[::-1]
    soon: Bools = next_s - last_s <= _HIDDEN_S
    return soon


def track(tracks: Tracks, seats: SeatMap, people: People, time_s: float) -> tuple[Tracks, Ints]:
    """The next tracks, and each seat's row in `people` or NOBODY."""
    last = np.vstack([tracks.heads, seats.heads[len(tracks.heads) :]])
    seen_s = np.append(tracks.seen_s, np.full(len(seats) - len(tracks.seen_s), -np.inf))
    recent = time_s - seen_s <= _RECENT_S
    was_standing = np.pad(tracks.standing, (0, len(seats) - len(tracks.standing)))
    may_stand, standing, upright = (people.chance("standing") > least for least in (_MAY_STAND, 0.5, _SURE))

    rise = rise_sizes(seats.heads[:, None], people.heads)
    as_risen = (rise - rise.clip(*_RISE_SIZES)) ** 2 + _DOUBT_COST * (1 - people.chance("standing"))
    excused = np.where(may_stand, rise**2 - np.minimum(as_risen, rise**2 + 1.0 * standing), 0)
    cost = head_cost(seats.heads, people.heads) - excused
    nearer = np.log(people.heads[:, 2] / seats.heads[:, 2:]).clip(0) * standing
    # A pupil who has barely moved since the last sample keeps the seat, even when leaning far out of it.
    from_last = head_cost(last, people.heads)
    moved = np.minimum(from_last, cost + np.where(upright, 0.2, 1.5))
    unmoved = (from_last[recent] < _UNMOVED_COST).any(0)
    cost = np.where(recent[:, None], 0.4 * cost + 0.6 * moved, cost + _DOUBT_COST * unmoved)
    # Whoever surely stands with their head no higher than a seat's has likely risen in front of it.
    cost += (nearer / _NEARER_LOG) ** 2 + _UNRISEN_COST * (upright & (rise < _RISE_SIZES[0]))
    cost[(time_s - seen_s > _HIDDEN_S)[:, None] & (standing | (excused > 1))] = np.inf
    # The teacher keeps a track of their own, and so cannot slip into the seat of a pupil whom they hide.
    walking = 0.5 * head_cost(tracks.walkers, people.heads) + np.where(standing, 0, 1.0)
    # Nor can anyone change seats without sitting down.
    risen = np.flatnonzero(was_standing & recent)
    same = match(head_cost(np.vstack([last[risen], tracks.walkers]), people.heads), _SAME_PERSON_COST)
    for seat, row in zip_longest(risen, same, fillvalue=NOBODY):
        if row != NOBODY and standing[row]:
            cost[np.arange(len(seats)) != seat, row] = np.inf
    matched = match(np.vstack([cost, walking]), _FIT_LIMIT)
    rows, walker_rows = matched[: len(seats)], matched[len(seats) :]

    held = rows != NOBODY
    last[held], seen_s[held] = people.heads[rows[held]], time_s
    was_standing[held] = standing[rows[held]] & (rise[held, rows[held]] > _RISE_SIZES[0])
    on_foot = standing.copy()
    on_foot[rows[held]] = False
    unseen = (walker_rows == NOBODY) & (time_s - tracks.walkers_seen_s <= _RECENT_S)
    walkers = np.vstack([people.heads[on_foot], tracks.walkers[unseen]])
    return Tracks(
        last,
        seen_s,
        was_standing,
        walkers,
        np.append(np.full(on_foot.sum(), time_s), tracks.walkers_seen_s[unseen]),
    ), rows


def unplaced(people: People | None, rows: Ints) -> Bools:
    free = np.ones(len(people or ()), bool)
    free[rows[rows != NOBODY]] = False
    return free


def without_passers(samples: Sequence[People | None], times_s: Floats, rows: Ints) -> Ints:
    """In hindsight: whoever walks on while a seat's pupil shows again did not stand at that seat."""
    rows, next_sat_s = rows.copy(), np.full(rows.shape[1], np.inf)
    passers: Floats = np.empty((0, 5))  # a head, when it was seen, and for how many samples it walks on
    for people, time_s, seat_rows in zip(samples[::-1], times_s[::-1], rows[::-1], strict=True):
        if not people:
            continue
        passers = passers[passers[:, 3] - time_s <= _UNSEEN_WALK_S]
        upright, held = people.chance("standing") > _MAY_WALK, seat_rows != NOBODY
        same = match(np.where(upright, head_cost(passers[:, :3], people.heads), np.inf).T, _STRIDE_COST)
        walks_for = np.append(passers[:, 4], 0)[same]
        passed = held & (next_sat_s - time_s <= _PASSING_S) & (walks_for[seat_rows] >= _LEAST_WALK_SAMPLES)
        next_sat_s[held & ~passed & ~upright[seat_rows]] = time_s
        seat_rows[passed] = NOBODY
        seen = np.column_stack([people.heads, np.full(len(people), time_s), walks_for + 1])
        passers = np.vstack(
            [seen[upright & unplaced(people, seat_rows)], np.delete(passers, same[same != NOBODY], 0)]
        )
    return rows
