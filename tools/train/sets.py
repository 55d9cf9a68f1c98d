"""Readers that bring each public set into one form. docs/training.md gives the folder layout."""

import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.io import loadmat

from edge.arrays import Floats, Image, Ints
from edge.vision.names import ACTS, CLASSES, DETAILS, HEAD_STATES, KEYPOINTS
from tools.train import rules
from tools.train.scenes import Packed, Records, blank_people, pack

_CROWD_PEOPLE = 9  # COCO stops boxing people one by one in crowds
_ROOM_WIDTH_PX = 1600
_COCO_SIDES_PX = np.arange(640, 199, -1)
_SMALL_COCO_SCALE = 0.6
_MEETING_ROWS, _MEETING_SCALE, _MEETING_EVERY = slice(110, 570), 0.75, 3
_LSP_TO_COCO = {6: 10, 7: 8, 8: 6, 9: 5, 10: 7, 11: 9, 2: 12, 3: 11, 1: 14, 4: 13}
_SEATED = dict.fromkeys(ACTS + DETAILS[1:], 0.0)


def read_image(path: Path) -> Image:
    image = cv2.imread(str(path))
    if image is None:
        raise FileNotFoundError(f"{path} is missing or is not a picture")
    return image


def _classes(known: dict[str, float]) -> list[float]:
    return [known.get(name, np.nan) for name in CLASSES]


def _facing(state: str) -> dict[str, float]:
    return {name: float(name == state) for name in HEAD_STATES} | _SEATED


ROOM_CLASSES = {
    "lookup": _facing("look_up"),
    "read": _facing("look_down") | {"writing": 0.0},
    "write": _facing("look_down") | {"writing": 1.0},
    "turn_head": _facing("turn"),
    "raise_hand": _SEATED | {"hand_raised": 1.0},
    "stand": _SEATED | {"standing": 1.0},
}
ACTION_DETAILS = {
    "sleeping": "lying",
    "calling": "phone",
    "texting": "phone",
    "eating": "eating",
    "clapping": "clapping",
}


def _yolo_rows(path: Path, columns: int) -> Floats:
    words = path.read_text().split() if path.exists() else []
    return np.array(words, float).reshape(-1, columns)


def voc_boxes(path: Path) -> tuple[Floats, list[str]]:
    """A Pascal VOC file's boxes, and their names."""
    marks = list(ElementTree.parse(path).iter("object"))
    sides = [
        [float(mark.findtext(f"bndbox/{side}", "")) for side in ("xmin", "ymin", "xmax", "ymax")]
        for mark in marks
    ]
    return np.reshape(sides, (-1, 4)), [mark.findtext("name", "") for mark in marks]


def _corners(boxes: Floats, size_wh: Ints) -> Floats:
    """Of YOLO boxes, in pixels."""
    corners: Floats = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
    return corners * np.tile(size_wh, 2)


def _set_coco_pose(person: Records, row: Floats, size_wh: Ints) -> None:
    marks = row[5:].reshape(17, 3)
    points = np.where(marks[:, 2:] > 0, marks[:, :2] * size_wh, np.nan)
    _set_pose(person, points, rules.head_from_face(points))


def _set_pose(person: Records, points: Floats, head: Floats) -> None:
    upper = points[: len(KEYPOINTS)]
    person["head"] = head
    person["keypoints"] = np.column_stack([upper, np.isfinite(upper[:, 0])])
    person["classes"] = _classes(
        {"hand_raised": rules.hand_raised(points, head), "standing": rules.standing(points)}
    )


def coco_people(data: Path) -> Iterator[tuple[Path, Records, bool]]:
    """Each picture's path, its people, and whether it is one of the tenth kept for tests."""
    paths = sorted((data / "coco-images/coco/images").glob("*/*.jpg"), key=lambda path: path.name)
    for index, path in enumerate(paths):
        size_wh = np.array(read_image(path).shape[1::-1])
        label = f"{path.stem}.txt"
        boxes = _yolo_rows(data / "coco-images/coco/labels" / path.parent.name / label, 5)[:, 1:]
        people = blank_people(len(boxes))
        people["body"] = _corners(boxes, size_wh)
        for row in _yolo_rows(data / "coco-keypoints/labels/val2017" / label, 56):
            _set_coco_pose(people[abs(boxes - row[1:5]).sum(1).argmin()], row, size_wh)
        yield path, people, index % 10 == 0


def coco(data: Path) -> Iterator[Packed]:
    for path, people, held_out in coco_people(data):
        complete = len(people) < _CROWD_PEOPLE
        yield pack(read_image(path), people, complete=complete, held_out=held_out, quality=62)


def small_coco_people(data: Path) -> Iterator[tuple[Image, Records, bool]]:
    """More of COCO, from copies squashed to 256 px. A tenth is kept for validation."""
    for path in sorted((data / "coco-small/data").glob("*resized2014/*.jpg")):
        number = path.stem.rpartition("_")[2]
        rows = _yolo_rows(data / f"coco-keypoints/labels/train2017/{number}.txt", 56)
        marks = rows[:, 5:].reshape(-1, 3)
        if (marks[:, 2] > 0).sum() < 5:
            continue
        # Keypoints were marked on whole pixels, which gives away each side's first length.
        stray = abs((marks[:, :2, None] * _COCO_SIDES_PX + 0.5) % 1 - 0.5).max(0)
        size_wh = (_COCO_SIDES_PX[(stray < 0.01).argmax(1)] * _SMALL_COCO_SCALE).astype(int)
        people = blank_people(len(rows))
        people["body"] = _corners(rows[:, 1:5], size_wh)
        for person, row in zip(people, rows, strict=True):
            _set_coco_pose(person, row, size_wh)
        image = cv2.resize(read_image(path), size_wh.tolist(), interpolation=cv2.INTER_CUBIC)
        yield image, people, int(number) % 10 == 0


def small_coco(data: Path) -> Iterator[Packed]:
    for image, people, held_out in small_coco_people(data):
        yield pack(image, people, complete=False, held_out=held_out, quality=85)


def meeting(data: Path) -> Iterator[Packed]:
    """Adults round a table, in panoramas that box each person and each raised forearm."""
    for path in sorted((data / "meeting/Annotations").glob("*.xml"))[::_MEETING_EVERY]:
        boxes, names = voc_boxes(path)
        boxes = (boxes - np.array([0, _MEETING_ROWS.start] * 2)) * _MEETING_SCALE
        bodies, arms = (boxes[np.isin(names, kinds)] for kinds in (["person"], ["voting", "speaking"]))
        if not len(bodies):
            continue
        shared_wh = np.minimum(arms[:, None, 2:], bodies[:, 2:]) - np.maximum(
            arms[:, None, :2], bodies[:, :2]
        )
        owners = shared_wh.clip(0).prod(2).argmax(1)
        people = blank_people(len(bodies))
        people["body"] = bodies
        people["classes"] = [
            _classes({"hand_raised": float(row in owners), "standing": 0.0, "lying": 0.0})
            for row in range(len(bodies))
        ]
        image = read_image(data / f"meeting/JPEGImages/{path.stem}.jpg")[_MEETING_ROWS]
        image = cv2.resize(image, None, fx=_MEETING_SCALE, fy=_MEETING_SCALE, interpolation=cv2.INTER_AREA)
        yield pack(image, people, complete=False, held_out=False, quality=85)


def lsp(data: Path) -> Iterator[Packed]:
    """The roughly upright people only: a classroom has no somersaults."""
    for index, joints in enumerate(loadmat(data / "lsp/joints.mat")["joints"].transpose(2, 0, 1)):
        marks = np.where(joints[:, 2:] > 0, joints[:, :2], np.nan)
        up = marks[13] - marks[12]
        size = float(np.hypot(*up)) * 0.95
        if not (size >= 16 and -up[1] > 0.7 * abs(up[0]) and marks[2:4, 1].mean() > marks[12, 1]):
            continue
        image = read_image(data / f"lsp/images/im{index + 1:05d}.jpg")
        left, top = np.maximum(marks[13] - 4 * size, 0).astype(int)
        image = image[top : top + round(10 * size), left : left + round(8 * size)]
        marks -= (left, top)
        points = np.full((17, 2), np.nan)
        points[list(_LSP_TO_COCO.values())] = marks[list(_LSP_TO_COCO)]
        people = blank_people(1)
        _set_pose(people[0], points, np.array([*(marks[12] + 0.55 * up), size]))
        people["keypoints"][:, :5] = np.nan
        yield pack(image, people, complete=False, held_out=False, quality=65)


def action_rows(data: Path) -> Iterator[tuple[Path, str, bool]]:
    """Each still's path, its action, and whether it is one of the tenth kept for tests."""
    folder = data / "human-actions/data"
    with (folder / "Training_set.csv").open(encoding="utf-8-sig") as rows:
        for index, row in enumerate(csv.DictReader(rows)):
            yield folder / "train" / row["filename"], row["label"], index % 10 == 0


def actions(data: Path) -> Iterator[Packed]:
    for path, action, held_out in action_rows(data):
        if held_out:
            continue
        image = read_image(path)
        known = {name: float(name == ACTION_DETAILS.get(action)) for name in DETAILS[1:]}
        if action in ("sitting", "using_laptop", "sleeping", "running"):
            known["standing"] = float(action == "running")
        if action in ("calling", "texting", "eating", "drinking", "using_laptop", "sleeping"):
            known["hand_raised"] = 0.0
        people = blank_people(1)
        people["body"] = (0, 0, *image.shape[1::-1])
        people["classes"] = _classes(known)
        yield pack(image, people, complete=False, held_out=False, quality=60)


def stills(data: Path) -> Iterator[Packed]:
    """The action stills that came with no label."""
    for path in sorted((data / "human-actions/data/test").glob("*.jpg")):
        yield pack(read_image(path), blank_people(0), complete=False, held_out=False, quality=60)


def hall(data: Path) -> Iterator[Packed]:
    # The set repeats each frame, named by its leading number, with added noise. The smallest file has least.
    paths = sorted(
        (data / "cctv-accurate/datasets/dataset").glob("*/images/*.jpg"),
        key=lambda path: -path.stat().st_size,
    )
    frames = {path.name.replace("_", ".").split(".")[0]: path for path in paths}
    kinds = [_facing("look_down"), _facing("turn"), _facing("look_down") | {"phone": 1.0}, _facing("look_up")]
    for path in frames.values():
        image = read_image(path)
        rows = _yolo_rows(path.parents[1] / "labels" / f"{path.stem}.txt", 5)
        boxes = rows[:, 1:] * np.tile(image.shape[1::-1], 2)
        people = blank_people(len(rows))
        people["head"] = np.column_stack([boxes[:, :2], np.sqrt(boxes[:, 2] * boxes[:, 3])])
        people["classes"] = [_classes(kinds[int(kind)]) for kind in rows[:, 0]]
        yield pack(image, people, complete=True, held_out=False, quality=80)


def room_people(data: Path, room: str) -> Iterator[tuple[Path, Records, bool]]:
    """One ClaBehavior room: each frame's path, its people, and whether it is kept for validation."""
    folder = data / "clabehavior/dataset/coco"
    names = json.loads((data / "clabehavior-rooms.json").read_text())[room]
    boxes: dict[str, list[tuple[str, list[float]]]] = {}
    for split in ("train2017", "val2017"):
        labels = json.loads((folder / f"annotations/instances_{split}.json").read_text())
        kinds = {kind["id"]: kind["name"] for kind in labels["categories"]}
        files = {image["id"]: f"{split}/{image['file_name']}" for image in labels["images"]}
        for box in labels["annotations"]:
            if kinds[box["category_id"]] in ROOM_CLASSES:
                boxes.setdefault(files[box["image_id"]], []).append((kinds[box["category_id"]], box["bbox"]))
    # File names are shuffled, so neighbouring frames are found by their likeness.
    thumbs = [cv2.resize(read_image(folder / name), (64, 36), interpolation=cv2.INTER_AREA) for name in names]
    blocks = kmeans2(np.reshape(thumbs, (len(names), -1)).astype(float), 24, minit="++", seed=0)[1]
    for name, block in zip(names, blocks, strict=True):
        people = blank_people(len(boxes.get(name, [])))
        for person, (kind, (x, y, width, height)) in zip(people, boxes.get(name, []), strict=True):
            person["body"] = (x, y, x + width, y + height)
            person["classes"] = _classes(ROOM_CLASSES[kind])
        yield folder / name, people, block % 6 == 0


def rooms(data: Path) -> Iterator[Packed]:
    for room in ("white", "yellow"):  # never blue, the test room
        for path, people, held_out in room_people(data, room):
            image = read_image(path)
            scale = _ROOM_WIDTH_PX / image.shape[1]
            image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            people["body"] *= scale
            yield pack(image, people, complete=False, held_out=held_out, quality=75)


READERS: dict[str, Callable[[Path], Iterator[Packed]]] = {
    "hall": hall,
    "rooms": rooms,
    "coco": coco,
    "small-coco": small_coco,
    "meeting": meeting,
    "lsp": lsp,
    "actions": actions,
    "stills": stills,
}


def faces(data: Path, split: str) -> tuple[Image, Ints]:
    """FER2013's grey faces and their expressions. `split` is train, validation or test."""
    folders = sorted((data / "fer2013" / split).iterdir())  # their names sort as EXPRESSIONS does
    found = [
        (read_image(path)[..., 0], expression)
        for expression, folder in enumerate(folders)
        for path in sorted(folder.glob("*.jpg"))
        if path.name.count(".jpg") == 1  # the others are copies
    ]
    return np.stack([face for face, _ in found]), np.array([expression for _, expression in found])
