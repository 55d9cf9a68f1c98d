"""Teacher actions and S-T coding: python -m tools.evaluate.teaching [--data DIR]. See docs/measures.md."""

import argparse
from collections.abc import Iterator
from itertools import compress, product
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.behaviour.activities import ActivityReader, pupils_turn
from edge.behaviour.teaching import TEACHER_ACTIONS, UNSEEN
from edge.capture.frames import read_picture
from edge.capture.recordings import play
from edge.config.measures import MeasuresConfig
from edge.config.types import CameraConfig
from edge.demo.classroom import random_classroom
from edge.demo.lesson import Film
from edge.demo.script import write_script
from edge.inference.engines import Engines, open_engines, user_cache
from edge.room.view import Readings
from edge.vision.matching import NOBODY, in_boxes
from edge.vision.names import BEHAVIOURS
from edge.vision.people import PRESENT_SCORE
from edge.vision.reading import read_picture_fully
from tools.evaluate.lessons import ALIKE_LEVELS, CAMERA, count, stills, thumb, timed
from tools.train import sets

_SECONDS, _LESSONS = 120, 6
_LEAST_FRAMES = 6


def _actions(engines: Engines, seed: int) -> Iterator[tuple[str, bool]]:
    """Each sample's scripted action, and whether it was read."""
    rng = np.random.default_rng(seed)
    room = random_classroom(rng, 4, 6)
    script = write_script(rng, room, _SECONDS, 2)
    films = {
        "a": Film(script, room.pupils_camera((1600, 900), -0.6), 2),
        "b": Film(script, room.teacher_camera((1280, 720), 0.7), 1),
    }
    cameras = [CAMERA, CameraConfig(name="b", source="b", view="teacher")]
    _, windows = count(play(films, cameras, 2), cameras, engines)
    for time_s, window, index in timed(windows):
        truth = script.teacher_action(time_s)
        yield truth, window.teacher_actions[index] == TEACHER_ACTIONS.index(truth)


def rendered(engines: Engines, seed: int) -> None:
    lessons = [list(_actions(engines, seed + number)) for number in range(_LESSONS)]
    print("Teacher actions right:", *(f"{np.mean([right for _, right in each]):.3f}" for each in lessons))
    for action in TEACHER_ACTIONS:
        share = np.mean([right for each in lessons for truth, right in each if truth == action])
        print(f"  {action}: {share:.2f}")


def _turn(classes: Floats) -> bool:
    readings = Readings.blank(1, len(classes))
    readings.read[:], readings.chances[0] = True, np.nan_to_num(classes)
    measures = MeasuresConfig()
    activities = ActivityReader(measures).read(
        readings, readings.chances[..., : len(BEHAVIOURS)] > 0.5, np.ones(1)
    )
    return bool(pupils_turn(activities, np.array([UNSEEN]), measures.working_share)[0])


def _turns(engines: Engines, data: Path, room: str) -> Iterator[tuple[bool, bool]]:
    """Each frame's code by its labels, and as read. Frames that look alike count as one fixed camera's."""
    frames = [(path, people) for path, people, _ in sets.room_people(data, room) if len(people)]
    thumbs = np.array([thumb(read_picture(path)) for path, _ in frames])
    alike = np.array([abs(thumbs - each).mean((1, 2, 3)) < ALIKE_LEVELS for each in thumbs])
    while (rows := alike[alike.sum(1).argmax()].copy()).sum() >= _LEAST_FRAMES:
        alike[rows] = alike[:, rows] = False
        view = list(compress(frames, rows))
        _, windows = count(stills(read_picture(path) for path, _ in view), [CAMERA], engines)
        for (_, people), (_, window, index) in zip(view, timed(windows), strict=True):
            yield _turn(people["classes"]), bool(window.pupils_turn[index])


def _lone_turns(engines: Engines, data: Path, room: str) -> Iterator[tuple[bool, bool]]:
    """The same for each frame by itself, with no seats, over the pupils who have a label."""
    for path, labelled, _ in sets.room_people(data, room):
        if len(labelled):
            people = read_picture_fully(engines, read_picture(path), PRESENT_SCORE)
            rows = in_boxes(people.heads, people.scores, labelled["body"])
            yield _turn(labelled["classes"]), _turn(people.classes[rows[rows != NOBODY]])


def real(engines: Engines, data: Path) -> None:
    print("| Room | Read | S frames coded S | T frames coded T |\n|---|---|---|---|")
    for room, (way, read) in product(
        ("white", "yellow", "blue"), (("frame by frame", _lone_turns), ("as a lesson", _turns))
    ):
        turns = list(read(engines, data, room))
        cells = (
            f"{turns.count((truth, truth))} of {sum(label == truth for label, _ in turns)}"
            for truth in (True, False)
        )
        print(f"| {room} | {way} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.evaluate.teaching")
    parser.add_argument("--data", type=Path, help="code ClaBehavior's frames, and not a rendered lesson")
    parser.add_argument("--seed", type=int, default=2027, help="use another while developing")
    args = parser.parse_args()
    with open_engines("auto", user_cache()) as engines:
        real(engines, args.data) if args.data else rendered(engines, args.seed)


if __name__ == "__main__":
    main()
