"""Pictures to people, for every camera."""

import math
from collections.abc import Iterable, Iterator, Sequence

from edge.capture.frames import Tick
from edge.config.types import CameraConfig
from edge.inference.engines import Engines
from edge.room.room import Sample
from edge.vision.following import STALE_S, Follower
from edge.vision.people import Sight

_TEACHER_EVERY_S = 1.0  # nothing that is measured in a teacher view changes faster


def look(
    ticks: Iterable[Tick], cameras: Sequence[CameraConfig], engines: Engines, stale_s: float = STALE_S
) -> Iterator[Sample]:
    followers = {camera.name: Follower(engines, stale_s) for camera in cameras}
    sights: dict[str, Sight | None] = {}
    due_s = dict.fromkeys(followers, -math.inf)
    for tick in ticks:
        for camera in cameras:
            name, image = camera.name, tick.images[camera.name]
            if image is None:
                sights[name], due_s[name] = None, -math.inf
            elif tick.time_s >= due_s[name]:
                sights[name] = Sight(
                    followers[name].look(image, tick.time_s), (image.shape[1], image.shape[0])
                )
                due_s[name] = tick.time_s + (_TEACHER_EVERY_S - 1e-6 if camera.view == "teacher" else 0)
        yield Sample(tick.time_s, tick.duration_s, dict(sights), tick.paused, tick.fault)
