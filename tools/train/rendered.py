"""Rendered scenes with exact labels, so that the demo can go through the real engines."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from edge.demo import paint
from edge.demo.camera import Camera, aim
from edge.demo.classroom import Classroom, Renderer, random_classroom
from edge.demo.figure import HEAD_RADIUS_M, Figure, Posture, joints, random_look
from edge.vision.names import ARM_JOINTS, DETAILS, HEAD_STATES
from tools.train.scenes import Packed, blank_people, pack

_FIRST_SEED = 1_000_000  # the demo and the tests use small seeds, so they are never trained on
_SCENES = 1000
_SIZE_WH = (1024, 576)


def _pose(rng: np.random.Generator, stands: bool) -> tuple[Posture, list[float]]:
    state = rng.choice(HEAD_STATES, p=(0.45, 0.3, 0.25))
    raised = rng.random() < 0.18
    posture = Posture(
        yaw_rad=rng.choice((-1, 1)) * rng.uniform(0.8, 1.5) if state == "turn" else rng.uniform(-0.25, 0.25),
        pitch_rad=rng.uniform(0.5, 0.95) if state == "look_down" else rng.uniform(-0.2, 0.15),
        hand=rng.uniform(0.85, 1) * raised,
        stand=rng.uniform(0.85, 1) * stands,
        chin=float(rng.random() < 0.2),
        sway_m=rng.uniform(-0.05, 0.05),
    )
    return posture, [*(float(state == name) for name in HEAD_STATES), float(raised), float(stands)]


def _teacher(
    rng: np.random.Generator, place_m: tuple[float, float], camera_rad: float
) -> tuple[Figure, list[float]]:
    posture, truth = _pose(rng, True)
    arm = rng.choice(["rest", "gesture", "chalk"], p=(0.45, 0.4, 0.15))
    posture = replace(
        posture,
        hand=0,
        chin=0,
        gesture=rng.uniform(0.7, 1.2) * (arm == "gesture"),
        chalk=rng.uniform(0.8, 1.1) * (arm == "chalk"),
    )
    heading_rad = rng.choice([0, np.pi, np.pi, rng.uniform(-np.pi, np.pi)]) + rng.normal(0, 0.3)
    # Head states are about facing the camera, and a hand on the board may well look raised.
    states = truth[: len(HEAD_STATES)] if np.cos(heading_rad - camera_rad) > 0.85 else [np.nan] * 3
    figure = Figure(random_look(rng, 1.15), posture, place_m, heading_rad)
    return figure, [*states, np.nan if arm == "chalk" else 0.0, 1.0]


def _camera(rng: np.random.Generator, room: Classroom, at_board: bool) -> Camera:
    """Zoomed in on part of a usual view, so that back rows are large enough to read."""
    mount = room.teacher_camera if at_board else room.pupils_camera
    height_m = rng.uniform(2.2, 3.2) + 0.4 * (room.first_row_m - 3)
    whole = mount(_SIZE_WH, rng.uniform(-0.8, 0.8) * room.half_width_m * rng.random(), height_m)
    zoom = rng.uniform(0.8, 1.3) if at_board else rng.uniform(1.1, 2.2)
    field_deg = np.degrees(2 * np.arctan(_SIZE_WH[0] / 2 / whole.focal_px / zoom))
    x_m, y_m = rng.choice(list(room.seats().values()))
    target_m = (rng.uniform(-1, 1), 1, 1.2) if at_board else (0.7 * x_m, y_m, 1)
    return aim(tuple(whole.position_m), target_m, field_deg, _SIZE_WH)


def _scene(seed: int) -> Packed:
    rng = np.random.default_rng(seed)
    room = random_classroom(rng, int(rng.integers(3, 10)), int(rng.integers(4, 10)))
    at_board = rng.random() < 0.25
    room = room if at_board else replace(room, first_row_m=3 + 4 * rng.random() ** 2)
    camera, seats_m = _camera(rng, room, at_board), list(room.seats().values())
    present = rng.uniform(0.7, 1.2)
    figures, truths = [], []
    for place in seats_m:
        if rng.random() < present:
            posture, truth = _pose(rng, rng.random() < 0.13)
            figures.append(Figure(random_look(rng), posture, place))
            truths.append(truth)
    aisles_m = (
        rng.choice(seats_m, 3) + rng.uniform((-0.1, -0.5), (0.1, 0.5), (3, 2)) + (room.pitch_m[0] / 2, 0)
    )
    front_m = np.column_stack([np.linspace(-2, 2, 5) + rng.uniform(-0.3, 0.3, 5), rng.uniform(0.4, 2.2, 5)])
    for x_m, y_m in front_m if at_board else (*aisles_m, rng.choice(front_m)):
        figure, truth = _teacher(rng, (x_m, y_m), np.pi * at_board)
        figures.append(figure)
        truths.append(truth)

    renderer = Renderer(room, camera, rng)
    image = renderer.paint(figures)
    people = blank_people(len(figures))
    people["classes"] = np.pad(truths, ((0, 0), (0, len(DETAILS))))  # no figure shows any detail
    for person, figure in zip(people, figures, strict=True):
        body = joints(figure)
        x, y, depth_m = camera.project(body.head)
        if not (0 < x < _SIZE_WH[0] and 0 < y < _SIZE_WH[1]):
            person["head"], person["score"] = (x, y, 1), 0
            continue
        alone = np.zeros_like(image)
        paint.head(alone, camera, body, figure.look)
        on_head = alone[..., 2] > 0
        size_px = 2 * HEAD_RADIUS_M * camera.focal_px / max(depth_m, 0.1)
        shown = (alone[on_head] == image[on_head]).all(1).sum() / (np.pi * size_px**2 / 4)
        person["head"] = (x, y, size_px)
        person["score"] = 1 if shown > 0.25 else 0.2 if shown > 0.05 else 0
        person["keypoints"][:, :2] = camera.project(body.keypoints())[:, :2]
        person["keypoints"][ARM_JOINTS, 2] = 1
    return pack(
        renderer.expose(image), people[people["score"] > 0], complete=True, held_out=False, quality=70
    )


def scenes() -> Iterator[Packed]:
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(_scene, range(_FIRST_SEED, _FIRST_SEED + _SCENES))
