"""One view's seat map: where in the picture a seated pupil's head rests, learned from the pupils."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from edge.arrays import Floats
from edge.vision.matching import NOBODY, head_cost, match

SETTLE_S = 15.0  # sitting still for this long makes a seat
_MEMORY_S = 600.0  # a seat follows its pupil over about this long
_FADE = 0.75  # a well-used seat outlasts a dozen lessons empty
_MOVED_SHARE, _MOVED_SEATS = 0.35, 4  # this many pupils in new seats, with as many old ones empty
_SAME_SPOT_COST = 0.8
_LEANING_COST = 2.5


@dataclass(frozen=True)
class SeatMap:
    heads: Floats = field(default_factory=lambda: np.empty((0, 3)))
    held_s: Floats = field(default_factory=lambda: np.empty(0))  # how long each has been sat in
    size_wh: tuple[int, int] = (1, 1)  # of the picture

    def __len__(self) -> int:
        return len(self.held_s)

    def with_seats(self, heads: Floats) -> "SeatMap":
        return SeatMap(
            np.vstack([self.heads, heads]), np.append(self.held_s, np.zeros(len(heads))), self.size_wh
        )

    def resized(self, size_wh: tuple[int, int]) -> "SeatMap":
        across, down = np.divide(size_wh, self.size_wh)
        return SeatMap(self.heads * (across, down, (across * down) ** 0.5), self.held_s, size_wh)

    def refined(self, heads: Floats, seconds: Floats) -> "SeatMap":
        """A k-means step: each seat moves towards the mean head seen in it over `seconds`."""
        pull = seconds / np.maximum(np.minimum(self.held_s, _MEMORY_S) + seconds, 1e-9)
        return SeatMap(self.heads + (heads - self.heads) * pull[:, None], self.held_s + seconds, self.size_wh)

    def after_lesson(self, before: "SeatMap") -> tuple["SeatMap", bool]:
        """The map to start the next lesson with, and whether the desks or the camera seem to have moved.

        A seat that stays empty fades over a few lessons. After a move, the empty ones go at once.
        """
        used = self.held_s - np.pad(before.held_s, (0, len(self) - len(before))) >= SETTLE_S
        old, new = used[: len(before)], used[len(before) :]
        moved = bool(min((~old).sum(), new.sum()) >= max(_MOVED_SHARE * used.sum(), _MOVED_SEATS))
        held_s = np.where(used, self.held_s, np.minimum(self.held_s, _MEMORY_S) * (0 if moved else _FADE))
        kept = held_s >= SETTLE_S
        return SeatMap(self.heads[kept], held_s[kept], self.size_wh), moved


def settled_spots(heads: Sequence[Floats], durations_s: Floats, settle_s: float) -> tuple[Floats, Floats]:
    """The spots where one of `heads`, given sample by sample, stayed for `settle_s` in all, and how long."""
    spots = np.empty((0, 3))
    present = np.empty((0, len(heads)), bool)
    for sample, seen in enumerate(heads):
        if not len(seen):
            continue
        spot_of = match(head_cost(spots, seen).T, _SAME_SPOT_COST)
        old = spot_of[spot_of != NOBODY]
        present[old, sample] = True
        spots[old] += (seen[spot_of != NOBODY] - spots[old]) / present[old].sum(1, keepdims=True)
        spots = np.vstack([spots, seen[spot_of == NOBODY]])
        present = np.vstack(
            [present, np.tile(np.arange(len(heads)) == sample, (len(spots) - len(present), 1))]
        )

    # Two spots close together that are never used at once are one pupil, upright and leaning.
    kept: list[int] = []
    for spot in np.argsort(-(present @ durations_s), kind="stable"):
        cost = head_cost(spots[kept], spots[spot : spot + 1])[:, 0]
        twice = np.where(cost < _SAME_SPOT_COST, 0.6, 0.15)  # a half-hidden head is sometimes found twice
        cost[(present[kept] & present[spot]).sum(1) > twice * present[spot].sum()] = np.inf
        if (cost < _LEANING_COST).any():
            present[kept[cost.argmin()]] |= present[spot]
        else:
            kept.append(int(spot))
    stayed_s = present[kept] @ durations_s
    return spots[kept][stayed_s >= settle_s], stayed_s[stayed_s >= settle_s]
