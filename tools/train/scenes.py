"""The one form that every training set is brought into, and its files in the work folder."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Bools, Floats, Image
from edge.vision.crops import Pyramid
from edge.vision.matching import inside
from edge.vision.names import CLASSES, KEYPOINTS

Records = NDArray[Any]  # of PERSON

# NaN means unlabelled in every float field.
PERSON = np.dtype(
    [
        ("scene", "i4"),
        ("head", "f4", 3),  # centre x, centre y, size
        ("score", "f4"),  # 1 for a set's own label, else the teacher's confidence
        ("body", "f4", 4),  # a box that holds the head, for people whose head is unlabelled
        ("keypoints", "f4", (len(KEYPOINTS), 3)),  # x, y, visible
        ("classes", "f4", len(CLASSES)),
    ]
)
CLASSROOMS = ("hall", "rooms", "rendered")
SURE_SCORE = 0.35  # a teacher's head is a head from here up
DOUBT_SCORE = 0.15  # and is not one below here


def blank_people(count: int) -> Records:
    people = np.zeros(count, PERSON)
    for field in ("head", "body", "keypoints", "classes"):
        people[field] = np.nan
    people["score"] = 1
    return people


def with_head(people: Records) -> Records:
    sure: Records = people[np.isfinite(people["head"][:, 0]) & (people["score"] >= SURE_SCORE)]
    return sure


def on_unlabelled(people: Records, heads: Floats) -> Bools:
    """Which of `heads` lie on somebody whose own head is unlabelled."""
    return np.asarray(inside(heads, people["body"][np.isnan(people["head"][:, 0])]).any(0))


@dataclass
class Scene:
    picture: Pyramid
    people: Records
    complete: bool  # whatever is outside the people's boxes and heads holds no head
    held_out: bool
    classroom: bool  # its set labels head states


@dataclass
class Packed:
    """A scene whose picture is compressed, so that all sets together are a few hundred MB."""

    webp: NDArray[np.uint8]
    people: Records
    complete: bool
    held_out: bool


def pack(image: Image, people: Records, *, complete: bool, held_out: bool, quality: int) -> Packed:
    webp = cv2.imencode(".webp", image, [cv2.IMWRITE_WEBP_QUALITY, quality])[1]
    return Packed(webp, people, complete, held_out)


def save_set(work: Path, name: str, scenes: list[Packed]) -> None:
    np.savez(
        work / f"{name}.pictures.npz",
        webp=np.concatenate([scene.webp for scene in scenes]),
        ends=np.cumsum([len(scene.webp) for scene in scenes]),
        held_out=[scene.held_out for scene in scenes],
    )
    complete = np.array([scene.complete for scene in scenes])
    save_labels(work, name, "given", [scene.people for scene in scenes], complete)


def save_labels(work: Path, name: str, stage: str, people: list[Records], complete: Bools) -> None:
    joined = np.concatenate(people)
    joined["scene"] = np.repeat(np.arange(len(people)), [len(each) for each in people])
    np.savez_compressed(work / f"{name}.{stage}.npz", people=joined, complete=complete)


def save_taught(work: Path, name: str, scenes: list[Scene]) -> None:
    complete = np.array([scene.complete for scene in scenes])
    save_labels(work, name, "taught", [scene.people for scene in scenes], complete)


def load_set(work: Path, name: str, stage: str) -> list[Scene]:
    """A set with its labels as `given`, with the teacher's `heads`, or fully `taught`."""
    pyramids, held_out = _pictures(work / f"{name}.pictures.npz")
    labels = np.load(work / f"{name}.{stage}.npz")
    joined = labels["people"]
    people = np.split(joined, np.searchsorted(joined["scene"], np.arange(1, len(pyramids))))
    columns = zip(pyramids, people, labels["complete"], held_out, strict=True)
    return [Scene(*fields, classroom=name in CLASSROOMS) for fields in columns]


@cache
def _pictures(path: Path) -> tuple[list[Pyramid], Bools]:
    packed = np.load(path)
    with ThreadPoolExecutor() as pool:
        return list(pool.map(_decode, np.split(packed["webp"], packed["ends"][:-1]))), packed["held_out"]


def _decode(webp: NDArray[np.uint8]) -> Pyramid:
    image = cv2.imdecode(webp, cv2.IMREAD_COLOR)
    assert image is not None
    pyramid = Pyramid(image)
    pyramid.shrunk(16)  # made now, so that the loader's processes share the levels
    return pyramid


def training_part(scenes: list[Scene]) -> list[Scene]:
    return [scene for scene in scenes if not scene.held_out]
