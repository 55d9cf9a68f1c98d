"""A room with desks in rows, and its picture from a camera."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.demo import paint
from edge.demo.camera import Camera, aim
from edge.demo.figure import DESK_HEIGHT_M, Colour, Figure, Joints, Look, joints, random_colour

_WALL_HEIGHT_M = 3.4
_METAL = (70.0, 70.0, 75.0)
_NOISE_LEVELS = 3.0


@dataclass(frozen=True)
class Classroom:
    rows: int
    columns: int
    pitch_m: tuple[float, float]  # between columns, and between rows
    wall: Colour
    floor: Colour
    desk: Colour
    chair: Colour
    first_row_m: float = 3.0  # from the board

    @property
    def half_width_m(self) -> float:
        return self.columns * self.pitch_m[0] / 2 + 0.9

    @property
    def depth_m(self) -> float:
        return self.first_row_m + self.rows * self.pitch_m[1] + 1.2

    def seats(self) -> dict[str, tuple[float, float]]:
        """Each seat's place, by its label: row 1 is at the front, column 1 on the teacher's left."""
        return {
            f"R{row + 1}C{column + 1}": (
                (column - (self.columns - 1) / 2) * self.pitch_m[0],
                self.first_row_m + row * self.pitch_m[1],
            )
            for row in range(self.rows)
            for column in range(self.columns)
        }

    def pupils_camera(self, size_wh: tuple[int, int], aside_m: float = 0, height_m: float = 2.9) -> Camera:
        """On the front wall, wide enough for the first row."""
        reach_m = self.half_width_m - 0.9 + 0.1 * abs(aside_m)
        field_deg = 2 * np.degrees(np.arctan(reach_m / np.hypot(self.first_row_m, 1)))
        return aim(
            (aside_m, 0.05, height_m), (0.3 * aside_m, self.first_row_m + 1.6, 0.9), field_deg, size_wh
        )

    def teacher_camera(self, size_wh: tuple[int, int], aside_m: float = 0, height_m: float = 2.7) -> Camera:
        """On the back wall, zoomed in on the board."""
        field_deg = 2 * np.degrees(np.arctan(self.half_width_m / self.depth_m))
        return aim((aside_m, self.depth_m - 0.05, height_m), (0, 1, 1.0), field_deg, size_wh)


def random_classroom(rng: np.random.Generator, rows: int, columns: int) -> Classroom:
    wood = np.array([110, 160, 205]) * rng.uniform(0.6, 1.05) + rng.uniform(-25, 25, 3)
    return Classroom(
        rows,
        columns,
        pitch_m=(rng.uniform(0.85, 1.1), rng.uniform(1.0, 1.2)),
        wall=random_colour(rng, 185, 230),
        floor=paint.shade(random_colour(rng, 110, 140), rng.uniform(0.7, 1.3)),
        desk=tuple(wood.tolist()),
        chair=random_colour(rng, 40, 170),
    )


def _rectangle(
    corner: tuple[float, float, float], first: tuple[float, float, float], second: tuple[float, float, float]
) -> Floats:
    corners: Floats = corner + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ np.array([first, second], float)
    return corners


def _shell(room: Classroom, camera: Camera) -> Image:
    image = np.full((camera.size_wh[1], camera.size_wh[0], 3), 232, np.uint8)
    half, depth, up = room.half_width_m, room.depth_m, (0, 0, _WALL_HEIGHT_M)
    panels = [
        (_rectangle((-half, 0, 0), (2 * half, 0, 0), (0, depth, 0)), room.floor),
        *((_rectangle((x, 0, 0), (0, depth, 0), up), paint.shade(room.wall, 0.9)) for x in (-half, half)),
        *((_rectangle((-half, y, 0), (2 * half, 0, 0), up), room.wall) for y in (0, depth)),
        *(
            (_rectangle((half, y, 1.1), (0, 1.4, 0), (0, 0, 1.5)), (250, 240, 225))
            for y in range(2, int(depth) - 1, 2)
        ),
        (_rectangle((-2, 0, 0.9), (4, 0, 0), (0, 0, 1.3)), (60, 80, 45)),
        (_rectangle((-1.5, depth, 1.2), (2.2, 0, 0), (0, 0, 1)), room.desk),
    ]
    for corners, colour in panels:
        paint.panel(image, camera, corners, colour)
    return image


def _desk(image: Image, camera: Camera, room: Classroom, x: float, y: float) -> None:
    top = _rectangle((x - 0.33, y - 0.62, DESK_HEIGHT_M), (0.66, 0, 0), (0, 0.42, 0))
    for corner in top:
        paint.rod(image, camera, np.array([corner, corner * (1, 1, 0)]), 0.025, _METAL)
    paint.panel(
        image,
        camera,
        _rectangle((x - 0.33, y - 0.62, DESK_HEIGHT_M), (0.66, 0, 0), (0, 0, -0.3)),
        paint.shade(room.desk, 0.7),
    )
    paint.panel(image, camera, top, room.desk)
    paint.panel(
        image,
        camera,
        _rectangle((x - 0.14, y - 0.52, DESK_HEIGHT_M), (0.28, 0, 0), (0, 0.2, 0)),
        (235, 238, 240),
    )


def _chair(image: Image, camera: Camera, room: Classroom, x: float, y: float) -> None:
    frame = _rectangle((x + 0.18, y + 0.2, 0), (0, 0, 0.8), (-0.36, 0, 0))
    paint.rod(image, camera, frame, 0.025, _METAL)
    paint.panel(image, camera, _rectangle((x - 0.19, y + 0.2, 0.55), (0.38, 0, 0), (0, 0, 0.27)), room.chair)


def _trunk(image: Image, camera: Camera, body: Joints, look: Look) -> None:
    for leg in np.stack([body.hips, body.knees, body.feet], axis=1):
        paint.rod(image, camera, leg, 0.13, look.trousers)
    paint.rod(
        image, camera, np.array([body.shoulders.mean(0), body.head]), 0.08, paint.shade(look.skin, 0.75)
    )
    outline = np.vstack([body.shoulders, body.hips[::-1], body.shoulders[:1]])
    paint.panel(image, camera, outline, look.shirt)
    paint.rod(image, camera, outline, 0.08, look.shirt)
    paint.head(image, camera, body, look)


def _arms(image: Image, camera: Camera, body: Joints, look: Look) -> None:
    for shoulder, elbow, wrist in zip(body.shoulders, body.elbows, body.wrists, strict=True):
        paint.rod(image, camera, np.array([shoulder, elbow, wrist]), 0.07, paint.shade(look.shirt, 0.8))
        paint.rod(image, camera, np.array([wrist, wrist + 0.3 * (wrist - elbow)]), 0.07, look.skin)


class Renderer:
    """Pictures of one room from one camera, with the sensor's softness and noise."""

    def __init__(self, room: Classroom, camera: Camera, rng: np.random.Generator) -> None:
        self._room, self._camera, self._rng = room, camera, rng
        self._shell = _shell(room, camera)
        # Fresh noise for each frame would cost more than the picture, so frames slide over one sheet.
        self._noise = (
            rng.normal(0, _NOISE_LEVELS, (len(self._shell) + 64, *self._shell.shape[1:]))
            .round()
            .astype(np.int8)
        )

    def paint(self, figures: Sequence[Figure]) -> Image:
        """The noiseless picture."""
        image, camera = self._shell.copy(), self._camera
        parts: list[tuple[float, Callable[[], None]]] = []  # each with its distance from the board
        for x, y in self._room.seats().values():
            parts.append((y - 0.2, partial(_desk, image, camera, self._room, x, y)))
            parts.append((y + 0.2, partial(_chair, image, camera, self._room, x, y)))
        for figure in figures:
            body, y = joints(figure), figure.place_m[1]
            forward = float(np.cos(figure.heading_rad))
            parts.append((y, partial(_trunk, image, camera, body, figure.look)))
            parts.append((y - 0.25 * forward, partial(_arms, image, camera, body, figure.look)))
        for _, draw in sorted(parts, key=lambda part: -abs(part[0] - camera.position_m[1])):
            draw()
        return image

    def expose(self, painted: Image) -> Image:
        start = self._rng.integers(64)
        soft = cv2.GaussianBlur(painted, (3, 3), 0.7)
        return cv2.add(soft, self._noise[start : start + len(soft)], dtype=cv2.CV_8U)
