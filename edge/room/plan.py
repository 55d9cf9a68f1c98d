"""Rows and columns: seats are laid out as a bird would see them, then clustered on each axis."""

import itertools
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.cluster.vq import kmeans2

from edge.arrays import Floats, Ints
from edge.vision.matching import NOBODY, match
from edge.vision.perspective import expected_sizes, size_plane

_HEAD_M = 0.21
_LINE_SPREAD_M = 0.13  # how far the heads of one row or column stray from its line
_ROW_PITCH_M, _COLUMN_PITCH_M = 1.0, 0.75  # in a usual room
_NEAREST_PITCHES = 0.55  # lines are at least this far apart
_LINE_WORTH = 0.25  # the squared error, in pitches, that a line must save for each of its seats
_ROW_SHOVE_PITCHES = 0.75  # the columns that rows are first found from may be wrong
_STIFFNESS = 5.0  # keeps a few seats from bending the lines
_NEAR_M = 2.0
_SKEW_DEG = 22.0  # rows and columns this far from square lose all their merit
_LEAST_TO_SCALE = 6
_FOCAL_WIDTHS = 0.7  # a 70 degree lens; a wrong guess only stretches the view


@dataclass(frozen=True)
class Place:
    row: int  # 1 is the front; 0 is for a seat that a given map lacks
    column: int  # 1 is on the teacher's left

    @property
    def label(self) -> str:
        return f"R{self.row}C{self.column}"


def from_camera_m(heads: Floats, size_wh: tuple[int, int]) -> Floats:
    """Metres right of and away from the camera, by each head's own size. It suits someone standing."""
    rays = np.column_stack([heads[:, 0] - size_wh[0] / 2, np.full(len(heads), _FOCAL_WIDTHS * size_wh[0])])
    places_m: Floats = rays * _HEAD_M / heads[:, 2:]
    return places_m


def birds_eye(heads: Floats, size_wh: tuple[int, int]) -> Floats:
    """Metres right of and away from the camera."""
    if not len(heads):
        return np.empty((0, 2))
    plane, middle, focal_px = size_plane(heads, size_wh), np.array(size_wh) / 2, _FOCAL_WIDTHS * size_wh[0]
    sizes_px = np.clip(expected_sizes(heads, size_wh), heads[:, 2] / 2, heads[:, 2] * 2)
    points_m = (
        np.column_stack([heads[:, :2] - middle, np.full(len(heads), focal_px)]) * _HEAD_M / sizes_px[:, None]
    )
    down = np.array([*plane[:2], (plane[2] + plane[:2] @ middle) / focal_px])
    away = np.cross([1, 0, 0], down)
    axes = np.array([np.cross(down, away), away])
    return np.asarray(points_m @ (axes / np.linalg.norm(axes, axis=1, keepdims=True)).T)


def _depth_and_width(points_m: Floats) -> tuple[Floats, Floats]:
    """Each point's position across the two families of lines that gather the points best.

    Head sizes give perspective only roughly, so lines may still fan out a little, and cross a little askew.
    """
    centred = points_m - points_m.mean(0)
    fans = np.array(list(itertools.product(np.linspace(-0.2, 0.2, 7), repeat=2))) / max(abs(centred).max(), 1)
    stretch = 1 + fans @ centred.T
    first, second = np.triu_indices(len(points_m), 1)
    # Neighbours say most: far pairs also line up along diagonals, and a lens bends long lines.
    nearness = np.exp(-np.hypot(*(centred[first] - centred[second]).T) / _NEAR_M).astype(np.float32)
    first, second, nearness = (pairs[nearness > 0.02] for pairs in (first, second, nearness))

    def gathered(angle_deg: float) -> tuple[float, Floats]:
        angle_rad = np.radians(angle_deg)
        across = (centred @ (np.cos(angle_rad), np.sin(angle_rad)) / stretch).astype(np.float32)
        gaps = (across[:, first] - across[:, second]) ** 2 / (2 * _LINE_SPREAD_M**2)
        # Less the wider kernel, so that squeezing all the points together earns nothing.
        scores = (np.exp(-gaps) - np.exp(-gaps / 6.25) / 2.5) @ nearness - 1e-3 * abs(fans).sum(1)
        return float(scores.max()), across[scores.argmax()].astype(float)

    depths_deg, widths_deg = np.arange(42, 139, 1.5), np.arange(-60, 61, 1.5)
    depths, widths = ([gathered(angle) for angle in angles] for angles in (depths_deg, widths_deg))
    scores = np.add.outer([score for score, _ in depths], [score for score, _ in widths])
    skew_deg = np.subtract.outer(depths_deg, widths_deg) - 90
    scores -= abs(scores).max() * (skew_deg / _SKEW_DEG) ** 2 + 1e-5 * (
        abs(depths_deg - 90)[:, None] + abs(widths_deg)
    )
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    return depths[row][1], widths[column][1]


def _lines(across_m: Floats, gap_m: float) -> Ints:
    """Each point's line, in order, by k-means from one start for each peak of the points' density."""
    density = np.exp(-((across_m - across_m[:, None]) ** 2) / (2 * _LINE_SPREAD_M**2)).sum(1)
    starts: list[float] = []
    for position in across_m[np.argsort(-density, kind="stable")]:
        if all(abs(position - start) >= gap_m for start in starts):
            starts.append(position)
    return _ranks(kmeans2(across_m[:, None], np.sort(starts)[:, None], minit="matrix")[1])


def _ranks(lines: Ints) -> Ints:
    return np.unique(lines, return_inverse=True)[1]


def _centres(across_m: Floats, lines: Ints) -> Floats:
    return np.bincount(lines, across_m) / np.bincount(lines)


def _straightened(across_m: Floats, lines: Ints, along: Floats) -> Floats:
    """Takes out the slant and the fan that the lines share."""
    centres_m = _centres(across_m, lines)[lines]
    terms = np.column_stack([along, along * (centres_m - centres_m.mean()) / max(centres_m.std(), 1e-6)])
    within = terms - np.column_stack([_centres(term, lines)[lines] for term in terms.T])
    slopes = np.linalg.solve(within.T @ within + _STIFFNESS * np.eye(2), within.T @ across_m)
    straight_m: Floats = across_m - terms @ slopes
    return straight_m


def _settle(across_m: Floats, centres_m: Floats, crossing: Ints, shove_m: float) -> tuple[Ints, float]:
    """K-means in which the seats of one crossing line take different lines. Also the squared error.

    Two share a line where parting them would move one by more than `shove_m`.
    """
    lines, straight_m, along = np.empty(len(across_m), int), across_m, crossing - crossing.mean()
    for _ in range(4):
        for other in np.unique(crossing):
            cost = (straight_m[crossing == other, None] - centres_m) ** 2
            own = match(cost - cost.min(1, keepdims=True), shove_m**2)
            lines[crossing == other] = np.where(own == NOBODY, cost.argmin(1), own)
        lines = _ranks(lines)
        straight_m = _straightened(across_m, lines, along)
        centres_m = _centres(straight_m, lines)
    return lines, float(((straight_m - centres_m[lines]) ** 2).sum())


def _pitch(across_m: Floats, crossing: Ints, usual_m: float) -> float:
    """The step between neighbours on a crossing line. A low quantile, as seats may be empty."""
    steps_m = np.concatenate([np.diff(np.sort(across_m[crossing == other])) for other in np.unique(crossing)])
    return float(np.quantile(steps_m, 0.4).clip(0.4 * usual_m, 3 * usual_m)) if len(steps_m) >= 3 else usual_m


def _best_lines(across_m: Floats, crossing: Ints, usual_m: float, shove_pitches: float) -> Ints:
    """Tall and short pupils make a far row look like two, so a line must earn its place."""
    pitch_m = _pitch(across_m, crossing, usual_m)
    centres_m = _centres(across_m, _lines(across_m, _NEAREST_PITCHES * pitch_m))
    fullest = across_m[crossing == np.bincount(crossing).argmax()]
    left_over = match((fullest[:, None] - centres_m) ** 2, np.inf) == NOBODY
    settle = partial(_settle, across_m, crossing=crossing, shove_m=shove_pitches * pitch_m)
    lines, error = settle(np.sort(np.append(centres_m, fullest[left_over])))
    while len(centres_m := _centres(across_m, lines)) > len(fullest):
        fewer = [settle(np.delete(centres_m, line)) for line in range(len(centres_m))]
        costs = (np.array([its_error for _, its_error in fewer]) - error) / np.bincount(lines)
        if costs.min() > _LINE_WORTH * pitch_m**2:
            break
        lines, error = fewer[costs.argmin()]
    return _ranks(_centres(across_m, lines).argsort().argsort()[lines])


def places(points_m: Floats) -> list[Place]:
    """A place of its own for each seat in the bird's-eye view of a camera at the front of the room."""
    if not len(points_m):
        return []
    if (
        len(points_m) >= _LEAST_TO_SCALE
    ):  # heads and desks come in all sizes, so measure by the seats themselves
        nearest_m = np.sort(np.linalg.norm(points_m[:, None] - points_m, axis=2))[:, 1]
        points_m = points_m * max(_COLUMN_PITCH_M / max(float(np.median(nearest_m)), 0.2), 1)
    for _ in range(2):
        depth_m, width_m = _depth_and_width(points_m)
        columns = _lines(width_m, _NEAREST_PITCHES * _COLUMN_PITCH_M)
        # Depth is only as right as the guess at the lens, so rescale it to usual rows and look again.
        stretch = _ROW_PITCH_M / _pitch(depth_m, columns, _ROW_PITCH_M)
        if abs(stretch - 1) < 0.25:
            break
        points_m = points_m * (1, stretch)
    for _ in range(2):
        rows = _best_lines(depth_m, columns, _ROW_PITCH_M, _ROW_SHOVE_PITCHES)
        columns = _best_lines(width_m, rows, _COLUMN_PITCH_M, np.inf)
    return [Place(row + 1, column + 1) for row, column in zip(rows.tolist(), columns.tolist(), strict=True)]
