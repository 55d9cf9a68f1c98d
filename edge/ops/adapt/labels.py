"""A folder of labelled frames in YOLO format: images/, labels/ and classes.txt."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.vision.heads import boxes
from edge.vision.names import ACTS, BEHAVIOURS, HEAD_STATES
from edge.vision.people import People

_PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
_SLACK = 0.05  # labelling tools let a box reach a little past the picture


@dataclass(frozen=True)
class Frame:
    image: Path
    boxes: Floats  # left, top, right, bottom, in shares of the picture
    names: list[str]


def proposed_labels(people: People, size_wh: tuple[int, int]) -> str:
    """One head box for each readable person: their act if they show one, or else their head state."""
    people, lines = people[people.readable], []
    for chances, box in zip(people.classes, (boxes(people.heads) / (size_wh * 2)).clip(0, 1), strict=True):
        acts = [BEHAVIOURS.index(act) for act in ACTS if chances[BEHAVIOURS.index(act)] > 0.5]
        sides = " ".join(f"{side:.5f}" for side in (*(box[:2] + box[2:]) / 2, *(box[2:] - box[:2])))
        lines += [f"{number} {sides}\n" for number in acts or [chances[: len(HEAD_STATES)].argmax()]]
    return "".join(lines)


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that holds something, with its place for a message."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: is not text in UTF-8; save it as UTF-8") from None
    return ((f"{path}:{number}", line.strip()) for number, line in enumerate(lines, 1) if line.strip())


def read_classes(folder: Path) -> list[str]:
    names = []
    for place, line in _lines(folder / "classes.txt"):
        if (name := re.sub(r"[\s-]+", "_", line.lower())) not in BEHAVIOURS:
            like = difflib.get_close_matches(name, BEHAVIOURS, 1, 0.5)
            hint = f"did you mean {like[0]}?" if like else f"use some of {', '.join(BEHAVIOURS)}"
            raise InputError(f"{place}: {line[:40]} is not a behaviour; {hint}")
        names.append(name)
    if not names:
        raise InputError(f"{folder / 'classes.txt'}: names no class")
    return names


def _box(place: str, line: str, classes: list[str]) -> tuple[str, list[float]]:
    try:
        number, x, y, width, height = map(float, line.split())
    except ValueError:
        raise InputError(
            f"{place}: must be five numbers: a class, a centre's x and y, a width and a height"
        ) from None
    if number not in range(len(classes)):
        raise InputError(
            f"{place}: class {number:g} is not in classes.txt, whose lines are 0 to {len(classes) - 1}"
        )
    if not all(0 <= side <= 1 + _SLACK for side in (x, y, width, height)):
        raise InputError(f"{place}: a box is given in shares of the picture, from 0 to 1, and not in pixels")
    return classes[int(number)], [x - width / 2, y - height / 2, x + width / 2, y + height / 2]


def _files(folder: Path, suffixes: tuple[str, ...]) -> dict[Path, Path]:
    paths = (path for path in sorted(folder.rglob("[!.]*")) if path.suffix.lower() in suffixes)
    return {path.relative_to(folder).with_suffix(""): path for path in paths}


def read_frames(folder: Path, classes: list[str]) -> list[Frame]:
    """A picture with no label file is left out, as nobody in it is labelled."""
    images, frames = _files(folder / "images", _PICTURES), []
    for stem, path in _files(folder / "labels", (".txt",)).items():
        if path.name == "classes.txt":  # some tools put a copy there
            continue
        if stem not in images:
            raise InputError(f"{path}: has no picture of the same name in {folder / 'images'}")
        if rows := [_box(place, line, classes) for place, line in _lines(path)]:
            frames.append(Frame(images[stem], np.array([box for _, box in rows]), [name for name, _ in rows]))
    return frames
