"""Shows an installer the seat map, as text and as a picture."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.capture.frames import Tick
from edge.config.types import CameraConfig, Config
from edge.errors import RunError
from edge.inference.engines import Models, open_engines
from edge.ops.watching import watch
from edge.pipeline.counting import Counter
from edge.pipeline.looking import look
from edge.room.given import given_seats
from edge.room.plan import Place
from edge.room.room import Room
from edge.store.database import open_for_reading
from edge.store.seat_maps import load_seat_maps
from edge.store.status import read_status
from edge.vision.reading import READABLE_HEAD_PX, read_picture_fully

_HEADS_A_SEAT_WIDTH = 3.5
_INK_BGR = (0, 255, 255)


@dataclass(frozen=True)
class Survey:
    room: Room
    pictures: dict[str, Image]  # with people blurred


def _blurred(image: Image, heads: Floats) -> Image:
    image = image.copy()
    for x, y, size in heads:
        person = image[
            max(int(y - size), 0) : int(y + 3 * size), max(int(x - 1.3 * size), 0) : int(x + 1.3 * size)
        ]
        if person.size:
            person[:] = cv2.resize(
                cv2.resize(person, (3, 4), interpolation=cv2.INTER_AREA), person.shape[1::-1]
            )
    return image


def survey(config: Config, seconds: float, *, need_pictures: bool) -> Survey:
    """Watches the cameras and stores nothing. A running daemon holds them, so its own map is shown."""
    if (status := read_status(config.state_dir)) and status.running:
        if need_pictures:
            raise RunError("the daemon holds the cameras; stop it to take a picture")
        with open_for_reading(config.state_dir) as db:
            return Survey(Counter(config, load_seat_maps(db)).room, {})
    pictures: dict[str, Image] = {}
    with (
        open_engines(config.runtime, config.engine_cache, models=Models.of(config)) as engines,
        watch(config) as (ticks, faults),
    ):
        if faults:
            raise RunError("; ".join(f"camera {name}: {fault}" for name, fault in faults.items()))

        def kept() -> Iterator[Tick]:
            for tick in itertools.takewhile(lambda tick: tick.time_s < seconds, ticks):
                pictures.update({name: image for name, image in tick.images.items() if image is not None})
                yield tick

        room = Counter(config, {}).room
        room.read(list(look(kept(), config.cameras, engines)))
        if blank := [camera.name for camera in config.cameras if camera.name not in pictures]:
            raise RunError(f"camera {blank[0]}: the picture is blank; check the lens cap and the lights")
        # Even a doubtful head is blurred.
        return Survey(
            room,
            {
                name: _blurred(image, read_picture_fully(engines, image, 0.02).heads)
                for name, image in pictures.items()
            },
        )


def _seats(camera: CameraConfig, room: Room) -> dict[Place, Floats]:
    """Heads as they were seen, over those that a given map leads one to expect."""
    if camera.view != "pupils":
        return {}
    seats, expected = room.seat_maps[camera.name], {}
    if camera.seats and seats.size_wh != (1, 1):
        given = given_seats(camera.seats, seats.size_wh)
        for place, point in given.items():
            widths = [
                np.hypot(*(other - point))
                for beside, other in given.items()
                if beside.row == place.row and beside != place
            ]
            expected[place] = np.array([*point, min(widths, default=np.nan) / _HEADS_A_SEAT_WIDTH])
    return expected | {
        place: seats.heads[index]
        for (name, index), (_, place) in room.places().items()
        if name == camera.name
    }


def describe(config: Config, found: Survey) -> Iterator[str]:
    for camera in (camera for camera in config.cameras if camera.view == "pupils"):
        seats = _seats(camera, found.room)
        if not seats:
            yield f"{camera.name}: no seats yet; they are learned in the first lesson, or given under seats:"
            continue
        yield f"{camera.name}: {len(seats)} seats, with head sizes in pixels; the front is at the bottom"
        columns = range(1, max(place.column for place in seats) + 1)
        yield "    " + "".join(f"{f'C{column}':>4}" for column in columns)
        for row in sorted({place.row for place in seats}, reverse=True):
            sizes_px = {place.column: head[2] for place, head in seats.items() if place.row == row}
            cells = "".join(
                f"{sizes_px[column]:4.0f}" if column in sizes_px else "   ." for column in columns
            )
            small = np.median(list(sizes_px.values())) < 1.15 * READABLE_HEAD_PX
            yield f"{f'R{row}':4}{cells}{'   WARNING: too small to read reliably' if small else ''}"
    if len(found.room.seat_maps) == 2:
        yield f"Seats known to be in both views: {found.room.shared_seats}"


def write_pictures(config: Config, found: Survey, folder: Path) -> Iterator[Path]:
    for camera in config.cameras:
        image = found.pictures[camera.name]
        height, width = image.shape[:2]
        scale = width / 2400
        for tenth in range(1, 10):  # a ruler, in the units of corners and masks
            cv2.putText(image, f"|0.{tenth}", (width * tenth // 10, round(30 * scale)), 0, scale, _INK_BGR, 1)
            cv2.putText(image, f"_0.{tenth}", (0, height * tenth // 10), 0, scale, _INK_BGR, 1)
        for place, (x, y, _) in _seats(camera, found.room).items():
            cv2.circle(image, (round(x), round(y)), 3, _INK_BGR, -1)
            cv2.putText(image, place.label, (round(x - 35 * scale), round(y) - 6), 0, scale, _INK_BGR, 1)
        path = folder / f"{quote(camera.name)}.png"
        path.touch(0o600)
        cv2.imencode(".png", image)[1].tofile(path)
        yield path
