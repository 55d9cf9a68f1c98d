"""Chooses the frames that are most worth a person's time to label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import entr

from edge.arrays import Floats, Image
from edge.inference.engines import Engines
from edge.vision.light import unveiled
from edge.vision.names import BEHAVIOURS
from edge.vision.people import PRESENT_SCORE, People
from edge.vision.reading import read_picture_fully, run_pose
from edge.vision.site_features import parts_of

_POOL_PER_FRAME = 8


@dataclass(frozen=True)
class Candidate:
    name: str
    jpeg: bytes
    size_wh: tuple[int, int]
    people: People  # the readable ones
    parts: Floats

    @property
    def doubts(self) -> Floats:
        """The entropy of each person's behaviours."""
        chances = self.people.classes[:, : len(BEHAVIOURS)]
        doubts: Floats = (entr(chances) + entr(1 - chances)).sum(1)
        return doubts


def candidate(engines: Engines, name: str, image: Image) -> Candidate | None:
    people = read_picture_fully(engines, image, PRESENT_SCORE)
    if not (people := people[people.readable]):
        return None
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()
    parts = parts_of(run_pose(engines.pose, unveiled(image), people.heads))
    return Candidate(name, jpeg, (image.shape[1], image.shape[0]), people, parts)


def choose(candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    """Each next frame has the most doubt about people who are unlike those already chosen."""
    if not candidates:
        return []
    frames = np.repeat(np.arange(len(candidates)), [len(each.people) for each in candidates])
    doubts = np.concatenate([each.doubts for each in candidates])
    looks = np.vstack([each.parts for each in candidates])
    looks -= looks.mean(0)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True).clip(1e-6)
    novelty, chosen = np.ones(len(frames)), list[int]()
    for _ in range(min(count, len(candidates))):
        worth = np.bincount(frames, doubts * novelty)
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
        novelty = np.minimum(novelty, 1 - (looks @ looks[frames == chosen[-1]].T).max(1))
    return [candidates[index] for index in chosen]


def choose_from_stream(candidates: Iterable[Candidate], count: int) -> list[Candidate]:
    """Holds a bounded pool, however long the source is."""
    pool: list[Candidate] = []
    for each in candidates:
        pool.append(each)
        if len(pool) >= _POOL_PER_FRAME * count:
            pool = choose(pool, len(pool) // 2)
    return choose(pool, count)
