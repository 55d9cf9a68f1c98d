"""Seats and counts: python -m tools.evaluate.lessons [--data DIR]. docs/seats.md gives the methods."""

import argparse
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.capture.frames import Tick, read_picture
from edge.capture.recordings import open_recordings, play
from edge.config.types import CameraConfig, Config
from edge.demo.camera import Camera
from edge.demo.classroom import random_classroom
from edge.demo.figure import joints
from edge.demo.lesson import Film
from edge.demo.script import Script, write_script
from edge.inference.engines import Engines, open_engines, user_cache
from edge.lesson.windows import Window, split_into_windows
from edge.pipeline.counting import Counter
from edge.pipeline.looking import look
from edge.vision.following import STALE_S
from edge.vision.heads import apart_sizes
from edge.vision.matching import NOBODY, match
from edge.vision.names import ACTS, BEHAVIOURS, CLASSES
from tools.train import sets

CAMERA = CameraConfig(name="a", source="a")
ALIKE_LEVELS = 15
_LATE_S = 5.0  # an episode may be confirmed this long after its act began


@dataclass(frozen=True)
class Size:
    """What a seed draws a room and its camera from."""

    grids: tuple[tuple[int, int], ...]  # rows and columns
    height_m: tuple[float, float]
    first_row_m: float = 3.0
    size_wh: tuple[int, int] = (1920, 1080)


_SIZES = (
    Size(((2, 6), (3, 4), (4, 3)), (2.4, 3.0)),
    Size(((4, 8), (5, 6), (6, 5)), (2.7, 3.3)),
    Size(((6, 9), (7, 9), (8, 7)), (3.2, 3.8), 4.5),
    Size(((8, 15), (10, 12)), (4.3, 5.0), 7.0, (2560, 1440)),
)
_ASIDE_M = 2.0


def drawn_lesson(seed: int, number: int, seconds: float) -> tuple[Script, Camera]:
    rng, size = np.random.default_rng([seed, number]), _SIZES[number]
    rows, columns = rng.choice(size.grids).tolist()
    room = replace(random_classroom(rng, rows, columns), first_row_m=size.first_row_m)
    aside_m = rng.uniform(-1, 1) * min(_ASIDE_M, 0.7 * room.half_width_m)
    camera = room.pupils_camera(size.size_wh, aside_m, rng.uniform(*size.height_m))
    return write_script(rng, room, seconds, rows * columns // 10), camera


def count(
    ticks: Iterable[Tick], cameras: list[CameraConfig], engines: Engines, stale_s: float = STALE_S
) -> tuple[Counter, list[Window]]:
    counter = Counter(Config(site="a", room="a", cameras=cameras), {})
    return counter, [
        counter.count(*window) for window in split_into_windows(look(ticks, cameras, engines, stale_s), 60)
    ]


def timed(windows: list[Window]) -> Iterator[tuple[float, Window, int]]:
    for window in windows:
        for index, start_s in enumerate(window.durations_s.cumsum() - window.durations_s):
            yield window.offset_s + start_s, window, index


def _in_right_seat(script: Script, camera: Camera, labels: list[str], windows: list[Window]) -> Floats:
    """The shares of pupil-samples held in the right seat, and read there. Hidden pupils are only held."""
    right, holders = [], dict[str, int]()
    for time_s, window, index in timed(windows):
        truths = camera.project(np.array([joints(figure).head for figure in script.figures(time_s)]))[:, :2]
        read = np.flatnonzero(window.readings.read[index])
        apart = apart_sizes(window.readings.heads[index, read], truths)
        whose = {
            labels[seat]: row.argmin() if row.min() < 0.6 else NOBODY
            for seat, row in zip(read, apart, strict=True)
        }
        holders |= whose
        held = {labels[seat] for seat in np.flatnonzero(window.readings.seated[index])}
        right += [
            (seat in held and holders.get(seat) == person, whose.get(seat) == person)
            for person, seat in enumerate(script.pupils)
        ]
    return np.asarray(np.mean(right, 0))


def _episodes(script: Script, labels: list[str], windows: list[Window], act: str) -> str:
    unmet = [scripted for acts in script.acts.values() for scripted in acts if scripted.kind == act]
    truths, counted = len(unmet), 0
    for time_s, window, index in timed(windows):
        for seat in np.flatnonzero(window.acts.started[index, :, BEHAVIOURS.index(act)]):
            counted += 1
            met = [
                truth
                for truth in unmet
                if truth.seat == labels[seat] and -0.5 < time_s - truth.start_s < _LATE_S
            ]
            unmet = [truth for truth in unmet if truth not in met[:1]]
    return f"{2 * (truths - len(unmet)) / max(truths + counted, 1):.3f} ({counted} of {truths})"


def rendered(engines: Engines, seed: int, seconds: float, rates: list[float], stale_s: float) -> None:
    print("| Seats | Samples a second | In the right seat | And read there | Hands, F1 | Standing, F1 |")
    print("|---" * 6 + "|")
    for number in range(len(_SIZES)):
        script, camera = drawn_lesson(seed, number, seconds)
        seats = f"{script.room.rows} x {script.room.columns}"
        for rate in rates:
            counter, windows = count(
                play({"a": Film(script, camera, rate)}, [CAMERA], rate), [CAMERA], engines, stale_s
            )
            labels = counter.room.labels()
            episodes = " | ".join(_episodes(script, labels, windows, act) for act in ACTS)
            held, read = _in_right_seat(script, camera, labels, windows)
            print(f"| {seats} | {rate:g} | {held:.3f} | {read:.3f} | {episodes} |", flush=True)


def stills(images: Iterable[Image]) -> Iterator[Tick]:
    return (Tick(5.0 * index, 5.0, {"a": image}) for index, image in enumerate(images))


def _against_map(
    name: str, counter: Counter, labelled: dict[str, Any], frame: Image, draw: Path | None
) -> dict[int, str]:
    """Prints how the learned seats agree with a labelled map. Returns each seat's labelled name."""
    places = {index: place for (_, index), (_, place) in counter.room.places().items()}
    heads, names = counter.room.seat_maps["a"].heads[list(places)], list(labelled["seats"])
    rows = match(
        apart_sizes(heads, np.array(list(labelled["seats"].values())) * frame.shape[1::-1]) ** 2, 1.2
    )
    truths = {index: names[row] for index, row in zip(places, rows, strict=True) if row != NOBODY}
    in_row = sum(truth.startswith(f"R{places[index].row}C") for index, truth in truths.items())
    in_column = sum(truth.endswith(f"C{places[index].column}") for index, truth in truths.items())
    print(f"{name}: {len(places)} seats, {len(names)} labelled; right row {in_row}, right column {in_column}")
    if draw:
        for (index, place), (x, y, size) in zip(places.items(), heads, strict=True):
            colour = (0, 255, 0) if truths.get(index) == place.label else (0, 0, 255)
            cv2.putText(
                frame,
                place.label,
                (round(x - size / 2), round(y)),
                0,
                len(frame) / 1400,
                colour,
                len(frame) // 450,
            )
        cv2.imwrite(str(draw / f"{name}.png"), frame)
    return truths


def thumb(image: Image) -> Floats:
    """Two frames whose thumbnails differ by under ALIKE_LEVELS are one fixed camera's."""
    return cv2.resize(image, (32, 18), interpolation=cv2.INTER_AREA).astype(float)


def _room(engines: Engines, data: Path, name: str, labelled: dict[str, Any], draw: Path | None) -> None:
    frame = read_picture(data / "clabehavior/dataset/coco" / labelled["frame"])
    # Some frames are zoomed in, and so are no fixed camera's.
    frames = [
        (path, people)
        for path, people, _ in sets.room_people(data, name)
        if abs(thumb(read_picture(path)) - thumb(frame)).mean() < ALIKE_LEVELS
    ]
    counter, windows = count(stills(read_picture(path) for path, _ in frames), [CAMERA], engines)
    truths = _against_map(name, counter, labelled, frame, draw)
    points = np.array(list(labelled["seats"].values())) * frame.shape[1::-1]
    landed = []
    for (_, people), (_, window, index) in zip(frames, timed(windows), strict=True):
        for left, top, right, bottom in people["body"][
            people["classes"][:, CLASSES.index("hand_raised")] == 1
        ]:
            centre = np.array([left + right, 1.2 * top + 0.8 * bottom]) / 2
            owner = list(labelled["seats"])[np.hypot(*(points - centre).T).argmin()]
            x, y, _ = window.readings.heads[index].T
            raised = window.readings.chances[index, :, BEHAVIOURS.index("hand_raised")] > 0.5
            seats = np.flatnonzero(raised & (x > left) & (x < right) & (y > top) & (y < bottom))
            landed.append(owner in [truths.get(seat) for seat in seats.tolist()])
    print(f"{name}: {sum(landed)} of {len(landed)} raised hands at their seats, in {len(frames)} frames")


def real(engines: Engines, data: Path, draw: Path | None) -> None:
    maps = json.loads(Path(__file__).with_name("seat_maps.json").read_text())
    hall = [read_picture(path) for path in sorted((data / "lecture-hall").glob("*.jpg"))]
    counter, _ = count(stills(hall), [CAMERA], engines)
    _against_map(
        "lecture-hall",
        counter,
        maps["lecture-hall"],
        read_picture(data / "lecture-hall" / maps["lecture-hall"]["frame"]),
        draw,
    )
    halves = (
        replace(tick, images={"a": image[:, :1000].copy(), "b": image[:, -900:].copy()})
        for tick, image in zip(stills(hall), hall, strict=True)
    )
    _, windows = count(halves, [CAMERA, CameraConfig(name="b", source="b")], engines)
    print(
        "lecture-hall as two views, people in each window:",
        [window.totals(window.readings.usable).people for window in windows],
    )
    for name in ("white", "yellow"):
        _room(engines, data, name, maps[name], draw)
    cameras = [CameraConfig(name="a", source=str(data / "clip/classroom.mp4"))]
    _, (window,) = count(play(open_recordings(cameras), cameras, 5), cameras, engines)
    seated, episodes = window.readings.seated.sum(1), window.acts.started.sum((0, 1))
    print(
        f"clip: {seated.min()} to {seated.max()} seated;",
        *(f"{act} {episodes[BEHAVIOURS.index(act)]}" for act in ACTS),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.evaluate.lessons")
    parser.add_argument(
        "--data", type=Path, help="measure real pictures from this folder, and not rendered lessons"
    )
    parser.add_argument("--draw", type=Path, help="write each real room's seats to this folder")
    parser.add_argument("--seed", type=int, default=2028, help="use another while developing")
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--rates", type=float, nargs="+", default=[2, 10], help="samples a second")
    parser.add_argument("--no-skipping", action="store_true", help="read everyone in every sample")
    args = parser.parse_args()
    with open_engines("auto", user_cache()) as engines:
        if args.data:
            real(engines, args.data, args.draw)
        else:
            rendered(engines, args.seed, args.seconds, args.rates, 0 if args.no_skipping else STALE_S)


if __name__ == "__main__":
    main()
