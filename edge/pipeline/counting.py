"""A window's samples to its counts. No pixels and no clock, so any lesson can be replayed through it."""

from collections.abc import Mapping, Sequence

import numpy as np

from edge.behaviour.episodes import EpisodeCounter
from edge.config.types import Config
from edge.lesson.windows import Window
from edge.room.room import Room, Sample
from edge.room.seats import SeatMap

_PARTIAL_SHARE = 0.1


class Counter:
    """Lasts for one lesson."""

    def __init__(self, config: Config, seat_maps: Mapping[str, SeatMap]) -> None:
        self.room = Room([camera for camera in config.cameras if camera.view == "pupils"], seat_maps)
        self._teacher_views = [camera.name for camera in config.cameras if camera.view == "teacher"]
        self._episodes = EpisodeCounter(config.counting)
        self._seconds = config.window_seconds

    def count(self, offset_s: int, samples: Sequence[Sample]) -> Window:
        durations_s = np.array([sample.duration_s for sample in samples])
        readings = self.room.read(samples)
        all_views = [all(sample.sights[name] for name in self.room.seat_maps) for sample in samples]
        teacher = [
            (sample.duration_s, bool((sight.people.chance("standing") > 0.5).any()))
            for sample in samples
            for name in self._teacher_views
            if (sight := sample.sights[name])
        ]
        return Window(
            offset_s,
            self._seconds,
            durations_s,
            readings,
            self._episodes.count(readings, durations_s),
            partial=bool(
                durations_s @ (readings.usable & ~np.array(all_views)) >= _PARTIAL_SHARE * self._seconds
            ),
            paused=any(sample.paused for sample in samples),
            teacher_view_s=sum(duration_s for duration_s, _ in teacher),
            teacher_seen_s=sum(duration_s for duration_s, seen in teacher if seen),
        )
