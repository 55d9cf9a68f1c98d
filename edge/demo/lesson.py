"""The demo's lesson, as two recordings that go through the pipeline like any others."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge.arrays import Image
from edge.capture.frames import Recording
from edge.config.measures import MeasuresConfig
from edge.config.types import CameraConfig, Config
from edge.demo.camera import Camera
from edge.demo.classroom import Renderer, random_classroom
from edge.demo.script import Script, write_script

_SEED = 7


class Film:
    """A script as one camera sees it, rendered as it is played."""

    def __init__(self, script: Script, camera: Camera, fps: float) -> None:
        self._script, self._renderer = script, Renderer(script.room, camera, np.random.default_rng(0))
        self.fps, self.duration_s = fps, script.seconds

    def sample(self, period_s: float) -> Iterator[Image]:
        shown, image = -1, None
        for tick in range(round(self.duration_s / period_s)):
            frame = int(tick * period_s * self.fps + 1e-6)
            if image is None or frame != shown:
                shown, image = (
                    frame,
                    self._renderer.expose(self._renderer.paint(self._script.figures(frame / self.fps))),
                )
            yield image


@dataclass(frozen=True)
class Demo:
    script: Script
    config: Config
    recordings: dict[str, Recording]


def demo_lesson(seconds: float) -> Demo:
    rng = np.random.default_rng(_SEED)
    room = random_classroom(rng, rows=5, columns=6)
    script = write_script(rng, room, seconds, empty_seats=2)
    recordings: dict[str, Recording] = {
        "front": Film(script, room.pupils_camera((1600, 900), aside_m=0.5), fps=3),
        "back": Film(script, room.teacher_camera((960, 540)), fps=1),
    }
    cameras = [
        CameraConfig(name="front", source="front"),
        CameraConfig(name="back", source="back", view="teacher"),
    ]
    return Demo(
        script,
        Config(
            site="demo",
            room="rendered classroom",
            cameras=cameras,
            window_seconds=30,
            measures=MeasuresConfig(interval_s=5 if seconds < 900 else 30),
        ),
        recordings,
    )
