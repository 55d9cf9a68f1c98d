"""Runs a head network over whole scenes, and joins what it finds with a set's own labels."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import nn

from edge.arrays import Floats, Image
from edge.vision.heads import apart_sizes, distinct, peaks
from edge.vision.matching import inside
from tools.train.batches import DEVICE
from tools.train.loop import mixed_precision
from tools.train.scenes import DOUBT_SCORE, SURE_SCORE, Records, Scene, blank_people, on_unlabelled

_LEAST_SCORE = 0.05
_SCENES_AT_ONCE = 128


def _tiles(scene: Scene, long_px: int, side_px: int, rim_px: int) -> Image:
    """The scene at one scale as (rows, columns, side, side, 3) tiles that overlap by two rims."""
    shrink = max(scene.picture.image.shape) / long_px
    source, factor = scene.picture.shrunk(shrink)
    image = cv2.resize(source, None, fx=factor / shrink, fy=factor / shrink)
    stride = side_px - 2 * rim_px
    padding = [(0, max(side_px - length, (side_px - length) % stride)) for length in image.shape[:2]]
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(image, [*padding, (0, 0)]), (side_px, side_px, 3)
    )
    return windows[::stride, ::stride, 0].copy()


def _stitch(maps: Floats, rim: int) -> Floats:
    def joined(parts: Floats, axis: int) -> Floats:
        side = parts.shape[-1 if axis == -1 else -2]
        spans = [
            range(rim * (index > 0), side - rim * (index < len(parts) - 1)) for index in range(len(parts))
        ]
        return np.concatenate([part.take(span, axis) for part, span in zip(parts, spans, strict=True)], axis)

    return joined(joined(maps, -2), -1)


@torch.no_grad()
def find_heads(
    network: nn.Module, scenes: list[Scene], long_px: tuple[int, ...], side_px: int, cell_px: int
) -> Iterator[tuple[Floats, Floats]]:
    """Each scene's heads and scores, from its long side scaled to each of `long_px`, largest first."""
    rim = 8
    for start in range(0, len(scenes), _SCENES_AT_ONCE):
        chunk = scenes[start : start + _SCENES_AT_ONCE]
        found: list[list[Floats]] = [[] for _ in chunk]
        for length in long_px:
            with ThreadPoolExecutor() as pool:
                grids = list(
                    pool.map(partial(_tiles, long_px=length, side_px=side_px, rim_px=rim * cell_px), chunk)
                )
            tiles = torch.cat([torch.from_numpy(grid).to(DEVICE).flatten(0, 1) for grid in grids])
            torch.backends.cudnn.benchmark = False  # the last batch's size keeps changing
            with mixed_precision():
                maps = torch.cat(
                    [network(batch) for batch in tiles.split(64 if DEVICE.type == "cuda" else 4)]
                ).cpu()
            parts = maps.split([len(grid) * grid.shape[1] for grid in grids])
            for scene, grid, part, rows in zip(chunk, grids, parts, found, strict=True):
                head_map = _stitch(part.unflatten(0, grid.shape[:2]).numpy(), rim)
                heads, scores = peaks(np.ascontiguousarray(head_map), cell_px, _LEAST_SCORE)
                cells = heads[:, 2] / cell_px
                suits = ((cells > 3) | (length == long_px[0])) & ((cells < 22) | (length == long_px[-1]))
                rows.append(np.column_stack([heads * max(scene.picture.image.shape) / length, scores])[suits])
        for scene, rows in zip(chunk, found, strict=True):
            both = np.vstack(rows)
            both = both[((both[:, :2] >= 0) & (both[:, :2] < scene.picture.image.shape[1::-1])).all(1)]
            both = both[distinct(both[:, :3], both[:, 3])]
            yield both[:, :3], both[:, 3]


def _as_people(heads: Floats, scores: Floats) -> Records:
    people = blank_people(len(heads))
    people["head"], people["score"] = heads, scores
    return people


def join_heads(given: Records, heads: Floats, scores: Floats, *, whole_picture: bool) -> Records:
    """Give each labelled person the head found for them, and add the heads that nobody labelled.

    With `whole_picture` the one label is the picture's, and goes to a head that clearly dominates it.
    """
    people, (left, top, right, _) = given.copy(), given["body"].T[:, :, None]
    x, y, size = heads.T
    if whole_picture:
        sizes = size * (scores >= SURE_SCORE)
        rivals = (sizes > 0.7 * sizes.max(initial=0)).sum()
        cost = np.where((sizes == sizes.max(initial=0)) & (rivals == 1), 0.0, 9.0)[None]
    else:
        fits = inside(heads, given["body"]) & (scores >= DOUBT_SCORE) & (size < 1.3 * (right - left))
        from_top = np.hypot((x - (left + right) / 2) / 2, y - 0.5 * size - top) / size
        boxed = np.where(fits, np.minimum(from_top, 2) + 1 - scores, 9)
        apart = apart_sizes(given["head"], heads)
        cost = np.where(np.isfinite(apart), np.where(apart < 0.5, apart - scores, 9), boxed)
    pairs = [
        (person, head)
        for person, head in zip(*linear_sum_assignment(cost), strict=True)
        if cost[person, head] < 9
    ]
    for person, head in pairs:
        own = people["head"][person]
        if np.isnan(own[0]):
            people["head"][person], people["score"][person] = heads[head], min(scores[head] + 0.12, 1)
        elif scores[head] >= SURE_SCORE:
            people["head"][person] = 0.3 * own + 0.7 * heads[head]  # the teacher's sizes agree across sets
    extra = np.delete(_as_people(heads, scores), [head for _, head in pairs])
    return np.concatenate([people[np.isfinite(people["head"][:, 0])], extra])


def reject_strays(people: Records, given: Records) -> Records:
    """Where every person has a box, a head that was found outside them all is false."""
    judged = people.copy()
    judged["score"] *= inside(people["head"], given["body"]).any(0) | np.isfinite(people["body"][:, 0])
    return judged


def add_false_heads(people: Records, heads: Floats, scores: Floats) -> Records:
    """Add, with score 0, the heads that the small network believes in and nobody else does."""
    possible = people["head"][people["score"] >= DOUBT_SCORE / 2]
    on_somebody = on_unlabelled(people, heads)
    false = (scores > 0.12) & ~(apart_sizes(possible, heads) <= 0.7).any(0) & ~on_somebody
    return np.concatenate([people, _as_people(heads[false], np.zeros(false.sum()))])
