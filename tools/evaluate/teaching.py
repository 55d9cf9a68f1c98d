"""Teacher actions and S-T coding: python -m tools.evaluate.teaching [--data DIR]. See docs/measures.md."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import cv2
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
from edge.vision.names import BEHAVIOURS
from tools.evaluate.lessons import CAMERA, count, stills, timed
from tools.train import sets

_SECONDS = 120


def rendered(engines: Engines, seed: int) -> None:
    rng = np.random.default_rng(seed)
    room = random_classroom(rng, 4, 6)
    script = write_script(rng, room, _SECONDS, 2)
    films = {
        "a": Film(script, room.pupils_camera((1600, 900), -0.6), 2),
        "b": Film(script, room.teacher_camera((1280, 720), 0.7), 1),
    }
    cameras = [CAMERA, CameraConfig(name="b", source="b", view="teacher")]
    _, windows = count(play(films, cameras, 2), cameras, engines)
    right: dict[str, list[bool]] = {action: [] for action in TEACHER_ACTIONS}
    for time_s, window, index in timed(windows):
        truth = script.teacher_action(time_s)
        right[truth].append(window.teacher_actions[index] == TEACHER_ACTIONS.index(truth))
    print(f"Teacher actions right: {np.mean([each for samples in right.values() for each in samples]):.3f}")
    print(*(f"  {action}: {np.mean(samples):.2f}" for action, samples in right.items()), sep="\n")


def _labelled_turn(classes: Floats) -> bool:
    readings = Readings.blank(1, len(classes))
    readings.read[:], readings.chances[0] = True, np.nan_to_num(classes)
    measures = MeasuresConfig()
    activities = ActivityReader(measures).read(
        readings, readings.chances[..., : len(BEHAVIOURS)] > 0.5, np.ones(1)
    )
    return bool(pupils_turn(activities, np.array([UNSEEN]), measures.working_share)[0])


def _turns(engines: Engines, data: Path, room: str) -> Iterator[tuple[bool, bool]]:
    """Each frame's code by its labels, and as read. Zoomed frames are left out, as no fixed camera's."""
    frames = [(path, people) for path, people, _ in sets.room_people(data, room) if len(people)]
    thumbs = np.array(
        [cv2.resize(read_picture(path), (32, 18), interpolation=cv2.INTER_AREA) for path, _ in frames]
    )
    unlike = abs(thumbs - np.median(thumbs, 0)).mean((1, 2, 3))
    frames = [frame for frame, levels in zip(frames, unlike, strict=True) if levels < 15]
    _, windows = count(stills(read_picture(path) for path, _ in frames), [CAMERA], engines)
    for (_, people), (_, window, index) in zip(frames, timed(windows), strict=True):
        yield _labelled_turn(people["classes"]), bool(window.pupils_turn[index])


def real(engines: Engines, data: Path) -> None:
    print("| Room | S frames coded S | T frames coded T |\n|---|---|---|")
    for room in ("white", "yellow", "blue"):
        turns = list(_turns(engines, data, room))
        cells = (
            f"{turns.count((truth, truth))} of {sum(label == truth for label, _ in turns)}"
            for truth in (True, False)
        )
        print(f"| {room} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.evaluate.teaching")
    parser.add_argument("--data", type=Path, help="code ClaBehavior's frames, and not a rendered lesson")
    parser.add_argument("--seed", type=int, default=2027, help="use another while developing")
    args = parser.parse_args()
    with open_engines("auto", user_cache()) as engines:
        real(engines, args.data) if args.data else rendered(engines, args.seed)


if __name__ == "__main__":
    main()
