"""Accuracy on real pictures, through the code that `inspect` runs. engines/README.md gives the methods."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from edge.arrays import Floats, Image, Ints
from edge.capture.frames import read_picture
from edge.inference.engine import POSE_BATCH, Engine
from edge.ops.measures import average_precision
from edge.vision.crops import Pyramid, cut
from edge.vision.heads import apart_sizes
from edge.vision.matching import NOBODY, in_boxes, match
from edge.vision.names import ACTS, BEHAVIOURS, CLASSES, HEAD_STATES, KEYPOINTS
from edge.vision.people import PRESENT_SCORE, People
from tools.evaluate.measures import centre_hits, f1
from tools.train import sets
from tools.train.scenes import Records

Split = Literal["test", "validation"]
Reader = Callable[[Image], People]
Figures = Iterator[tuple[str, float]]
_SCUT_EVERY = {"A": 25, "B": 30}
_LIGHTS: dict[str, Callable[[Image], Floats]] = {
    "plain": lambda image: image * 1.0,
    "grey": lambda image: image.mean(2, keepdims=True).repeat(3, 2),
    "dim": lambda image: image * 0.3,
    "veiled": lambda image: image * 0.35 + 130,
}
_SIZE_BANDS_PX = (0, 16, 24, 40, 10_000)


@dataclass
class Mistakes:
    """Crops of what went wrong, by kind, each with how badly."""

    crops: dict[str, list[tuple[float, Image]]] = field(default_factory=dict)

    def add(self, kind: str, badness: float, image: Image, head: Floats) -> None:
        self.crops.setdefault(kind, []).append((badness, cut(Pyramid(image), head)))


def _scut_boxes(data: Path, picture: Path) -> Floats:
    return sets.voc_boxes(data / "scut-head/Annotations" / f"{picture.stem}.xml")[0]


def scut_pictures(data: Path, part: str, split: Split) -> Iterator[tuple[Image, Floats]]:
    every = _SCUT_EVERY[part]
    for path in sorted((data / "scut-head/JPEGImages").glob(f"Part{part}_*"))[
        every // 2 * (split == "validation") :: every
    ]:
        yield read_picture(path), _scut_boxes(data, path)


def heads(read: Reader, data: Path, split: Split, mistakes: Mistakes) -> Figures:
    found_by_size: list[tuple[float, bool]] = []
    for part in _SCUT_EVERY:
        ranked: list[tuple[float, bool]] = []
        positives = 0
        for image, boxes in scut_pictures(data, part, split):
            people = read(image)
            taken, present = centre_hits(people.heads, boxes), people.scores >= PRESENT_SCORE
            ranked += zip(people.scores, taken >= 0, strict=True)
            positives += len(boxes)
            truths = np.column_stack(
                [(boxes[:, :2] + boxes[:, 2:]) / 2, np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(1)).clip(1)]
            )
            found = np.isin(np.arange(len(boxes)), taken[present])
            found_by_size += zip(truths[:, 2], found, strict=True)
            for row in np.flatnonzero(present & (taken < 0)):
                mistakes.add(f"{part}: false head", people.scores[row], image, people.heads[row])
            for head in truths[~np.isin(np.arange(len(boxes)), taken)]:
                mistakes.add(f"{part}: missed head", float(head[0] % 7), image, head)  # in no order
        scores, hits = np.transpose(ranked)
        yield f"Head AP, SCUT-HEAD {part}", average_precision(scores, hits > 0, positives)
        yield f"Head precision at 0.5, SCUT-HEAD {part}", float(hits[scores >= PRESENT_SCORE].mean())
        yield f"Head recall at 0.5, SCUT-HEAD {part}", float(hits[scores >= PRESENT_SCORE].sum() / positives)
    sizes_px, found = np.transpose(found_by_size)
    for low, high in pairwise(_SIZE_BANDS_PX):
        yield f"Head recall at 0.5, from {low} px", float(found[(sizes_px >= low) & (sizes_px < high)].mean())


def bad_light(read: Reader, data: Path, split: Split, mistakes: Mistakes) -> Figures:
    """Every third of the same pictures, spoiled by arithmetic."""
    pictures = [picture for part in _SCUT_EVERY for picture in scut_pictures(data, part, split)][::3]
    for name, spoil in _LIGHTS.items():
        found = 0
        for image, boxes in pictures:
            noise = np.random.default_rng(0).normal(0, 2, (*image.shape[:2], 1))
            people = read((spoil(image) + noise).clip(0, 255).astype(np.uint8))
            found += (centre_hits(people.heads[people.scores >= PRESENT_SCORE], boxes) >= 0).sum()
        yield f"Head recall at 0.5, {name}", found / sum(len(boxes) for _, boxes in pictures)


def empty_rooms(read: Reader, data: Path, split: Split, mistakes: Mistakes) -> Figures:
    empty = [
        path
        for path in sorted((data / "scut-head/JPEGImages").glob("PartA_*"))
        if not len(_scut_boxes(data, path))
    ]
    counts = []
    for path in empty[split == "validation" :: 2]:
        people = read(image := read_picture(path))
        counts.append((people.scores >= PRESENT_SCORE).sum())
        for row in range(counts[-1]):
            mistakes.add("empty room: false head", people.scores[row], image, people.heads[row])
    yield f"False heads in 10 empty frames (of {len(counts)})", 10 * float(np.mean(counts))


def room_readings(read: Reader, data: Path, split: Split, mistakes: Mistakes) -> tuple[Floats, Floats]:
    """Each labelled pupil's classes, as labelled and as read. Those of a pupil who was not found are NaN."""
    truths, guesses = [], []
    for room in ("blue",) if split == "test" else ("white", "yellow"):
        for path, labelled, held_out in sets.room_people(data, room):
            if split == "test" or held_out:
                people = read(image := read_picture(path))
                for truth, row in zip(
                    labelled["classes"], in_boxes(people.heads, people.scores, labelled["body"]), strict=True
                ):
                    truths.append(truth)
                    guesses.append(np.full(len(CLASSES), np.nan) if row == NOBODY else people.classes[row])
                    for column in np.flatnonzero(abs(guesses[-1] - truth)[: len(BEHAVIOURS)] > 0.5):
                        kind = f"{'missed' if truth[column] else 'false'} {CLASSES[column]}"
                        mistakes.add(kind, abs(guesses[-1] - truth)[column], image, people.heads[row])
    return np.array(truths), np.array(guesses)


def class_ap(truths: Floats, guesses: Floats) -> float:
    ranked = np.isfinite(truths) & np.isfinite(guesses)
    return average_precision(guesses[ranked], truths[ranked] == 1, int((truths == 1).sum()))


def behaviours(read: Reader, data: Path, split: Split, mistakes: Mistakes) -> Figures:
    truths, guesses = (
        dict(zip(CLASSES, table.T, strict=True)) for table in room_readings(read, data, split, mistakes)
    )
    precisions = {name: class_ap(truths[name], guesses[name]) for name in BEHAVIOURS}
    yield "Five behaviours, mean AP", float(np.mean(list(precisions.values())))
    yield from ((f"AP, {name}", value) for name, value in precisions.items())
    hands = truths["hand_raised"] == 1
    yield "Raised-hand F1 at 0.5", f1(guesses["hand_raised"] > 0.5, hands, int(hands.sum()))
    for state in HEAD_STATES:
        both = np.isfinite(truths[state] + guesses[state])
        yield f"Share read less share labelled, {state}", float((guesses[state] - truths[state])[both].mean())
    yield "AP, writing among heads down", class_ap(truths["writing"], guesses["writing"])


def other_rooms(read: Reader, data: Path, split: Split, mistakes: Mistakes) -> Figures:
    """The only validation from rooms outside training. Its labels are a model's."""
    if split == "test":
        return
    table = np.genfromtxt(
        Path(__file__).with_name("other_rooms.csv"),
        None,
        delimiter=",",
        names=True,
        encoding=None,
        filling_values=-1,
    )
    guesses = np.full((len(table), len(CLASSES)), np.nan)
    heads = np.column_stack([table[name] for name in ("x_px", "y_px", "size_px")])
    for picture in np.unique(table["picture"]):
        people = read(read_picture(data / f"scut-head/JPEGImages/{picture}.jpg"))
        marked = np.flatnonzero(table["picture"] == picture)
        rows = _nearest(heads[marked], people)
        guesses[marked[rows != NOBODY]] = people.classes[rows[rows != NOBODY]]
    for name in ("look_down", *ACTS):
        truths, guess = np.where(table[name] < 0, np.nan, table[name]), guesses[:, CLASSES.index(name)]
        yield f"AP, {name}, in other rooms", class_ap(truths, guess)
        known = np.isfinite(truths)
        yield (
            f"F1 at 0.5, {name}, in other rooms",
            f1(guess[known] > 0.5, truths[known] == 1, int(np.nansum(truths))),
        )


def _nearest(heads: Floats, people: People) -> Ints:
    return match(apart_sizes(heads, people.heads) + 1 - people.scores, 1.5)


def _posed(data: Path, split: Split) -> Iterator[tuple[Image, Records]]:
    if split == "test":
        return ((read_picture(path), people) for path, people, held_out in sets.coco_people(data) if held_out)
    return ((image, people) for image, people, held_out in sets.small_coco_people(data) if held_out)


def keypoints(read: Reader, data: Path, split: Split, mistakes: Mistakes) -> Figures:
    errors = []
    for image, labelled in _posed(data, split):
        if len(wanted := labelled[labelled["head"][:, 2] >= 20]):
            people = read(image)
            for person, row in zip(wanted, _nearest(wanted["head"], people), strict=True):
                read_px = np.full(2, 1e9) if row == NOBODY else people.keypoints[row, :, :2]
                errors.append(np.hypot(*(person["keypoints"][:, :2] - read_px).T) / person["head"][2])
    known = np.isfinite(errors)
    right = np.array(errors) <= 0.5 * 0.6 * 1.43  # PCKh's unit is 0.6 of the head box's diagonal
    yield "Keypoints, PCKh@0.5", float(right[known].mean())
    for joint in ("shoulder", "elbow", "wrist"):
        pair = [name.endswith(joint) for name in KEYPOINTS]
        yield f"PCKh@0.5, {joint}s", float(right[known & pair].mean())


def details(read: Reader, data: Path, split: Split, mistakes: Mistakes) -> Figures:
    shown, guesses = [], []
    for path, action, held_out in sets.action_rows(data) if split == "test" else ():
        if held_out:
            people = read(read_picture(path))
            shown.append(sets.ACTION_DETAILS.get(action))
            main = (people.heads[:, 2] * people.scores).argmax() if len(people) else None
            guesses.append(np.full(len(CLASSES), np.nan) if main is None else people.classes[main])
    for name in dict.fromkeys(sets.ACTION_DETAILS.values()) if shown else ():
        yield (
            f"AP, {name}, in action stills",
            class_ap((np.array(shown) == name) * 1.0, np.array(guesses)[:, CLASSES.index(name)]),
        )


TESTS = {
    test.__name__: test
    for test in (heads, bad_light, empty_rooms, behaviours, other_rooms, keypoints, details)
}


def expression_accuracy(engine: Engine, data: Path, split: Split) -> float:
    faces, truths = sets.faces(data, split)
    batches = np.array_split(np.repeat(faces[..., None], 3, 3), len(faces) // POSE_BATCH + 1)
    return float(
        (np.vstack([engine.run(batch)["expressions"] for batch in batches]).argmax(1) == truths).mean()
    )
