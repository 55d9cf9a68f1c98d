"""Scripted detections, for testing everything after the engines."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timezone
from functools import cache

import numpy as np

from edge.config.types import Config
from edge.demo.camera import Camera
from edge.demo.classroom import Classroom, random_classroom
from edge.demo.figure import HEAD_RADIUS_M, Figure, Posture, joints, random_look
from edge.pipeline.live import LiveLessons
from edge.pipeline.recorded import record_lesson
from edge.pipeline.recorder import Recorder
from edge.room.room import Sample
from edge.store.database import throwaway
from edge.store.loading import load_lesson
from edge.store.outbox import Outbox
from edge.vision.names import CLASSES, EXPRESSIONS, HEAD_STATES, KEYPOINTS
from edge.vision.people import NO_FACE, People, Sight

SIZE_WH = (1920, 1080)
MODEL = "0123abcd"


def config(**settings):
    return Config(
        **{"site": "north", "room": "b204", "cameras": [{"name": "front", "source": "a.mp4"}]} | settings
    )


def classroom(rows=4, columns=5, seed=0):
    return random_classroom(np.random.default_rng(seed), rows, columns)


def heads_of(camera, points_m):
    seen = camera.project(np.reshape(points_m, (-1, 3)).astype(float))
    return np.column_stack([seen[:, :2], 2 * HEAD_RADIUS_M * camera.focal_px / seen[:, 2]])


def people_at(heads, doing):
    """`doing` holds, for each head, its behaviours' names and perhaps "unreadable"."""
    classes = np.array([[float(name in names) for name in CLASSES] for names in doing]).reshape(
        -1, len(CLASSES)
    )
    classes[:, 0] = classes[:, 1 : len(HEAD_STATES)].sum(1) == 0
    readable = np.array(["unreadable" not in names for names in doing], bool)
    return People(
        heads,
        np.ones(len(heads)),
        readable,
        np.zeros((len(heads), len(KEYPOINTS), 3)),
        classes,
        np.array(
            [
                next((index for index, name in enumerate(EXPRESSIONS) if name in names), NO_FACE)
                for names in doing
            ],
            int,
        ),
    )


@cache
def teacher_seen(room, action):
    posture = Posture(stand=1, gesture=action == "explaining", chalk=action == "writing_on_board")
    look = random_look(np.random.default_rng(0), 1.15)
    body, camera = (
        joints(Figure(look, posture, (0, 1), np.pi * ("board" not in action))),
        room.teacher_camera(SIZE_WH),
    )
    person = people_at(
        heads_of(camera, body.head), [{"standing", "look_down" if action == "showing_media" else ""}]
    )
    person.keypoints[0] = camera.project(body.keypoints()) * (1, 1, 0) + (0, 0, 1)
    return Sight(person, SIZE_WH)


@dataclass
class Scene:
    """A room whose pupils do what `does(seat, time_s)` says: a set of behaviours, or None when not seen."""

    room: Classroom = field(default_factory=classroom)
    does: object = lambda seat, time_s: set()
    teacher: object = lambda time_s: None  # a place in metres
    cameras: dict[str, Camera] | None = None
    works: object = lambda camera, time_s: True
    noise_sizes: float = 0.04
    teaching: object = None  # the action that a teacher view shows at each time

    def samples(self, seconds, rate=2.0):
        rng = np.random.default_rng(1)
        cameras = self.cameras or {"front": self.room.pupils_camera(SIZE_WH)}
        for tick in range(round(seconds * rate)):
            time_s, points, doing = tick / rate, [], []
            for seat, place in self.room.seats().items():
                if (names := self.does(seat, time_s)) is not None:
                    points.append((*place, 1.48 if "standing" in names else 1.11))
                    doing.append(names)
            if place := self.teacher(time_s):
                points.append((*place, 1.7))
                doing.append({"standing"})
            sights = {}
            for name, camera in cameras.items():
                heads = heads_of(camera, points)
                heads += rng.normal(0, self.noise_sizes, heads.shape) * heads[:, 2:]
                shown = ((heads[:, :2] > 0) & (heads[:, :2] < camera.size_wh)).all(1)
                sights[name] = (
                    Sight(people_at(heads, doing)[shown], camera.size_wh)
                    if self.works(name, time_s)
                    else None
                )
            if self.teaching:
                sights["back"] = teacher_seen(self.room, self.teaching(time_s))
            yield Sample(time_s, 1 / rate, sights)


def first_seats(room, count):
    return set(list(room.seats())[:count])


def replay(scene, seconds, rate=2.0, db=None, seats=None, **settings):
    """The local lesson, and every queued message."""
    db = db or throwaway()
    cameras = [
        {"name": name, "source": name, "seats": (seats or {}).get(name)}
        for name in scene.cameras or ["front"]
    ]
    cameras += [{"name": "back", "source": "back", "view": "teacher"}] if scene.teaching else []
    cfg = config(cameras=cameras, **settings)
    number = record_lesson(db, Recorder(db, cfg, MODEL, "recording"), cfg, scene.samples(seconds, rate))
    messages = [json.loads(letter.payload) for letter in Outbox(db).unsent(0, 10**6)]
    return load_lesson(db, number, cfg), messages


def record_live(db, config, scene, seconds, tags):
    live = LiveLessons(db, Recorder(db, config, MODEL, "live"), config)
    live.add(0, list(scene.samples(seconds)), datetime.now(timezone.utc), True, tags)
    live.end()


def counts(lesson, behaviour):
    return {seat.label: seat.counts[behaviour] for seat in lesson.seats if seat.counts[behaviour]}
