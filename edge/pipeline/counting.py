"""A window's samples to its counts. No pixels and no clock, so any lesson can be replayed through it."""

import statistics
from collections.abc import Mapping, Sequence

import numpy as np

from edge.behaviour.actions import RESTS_ON, Shown, pupil_actions, teacher_clip_actions
from edge.behaviour.activities import ActivityReader, pupils_turn
from edge.behaviour.episodes import EpisodeCounter
from edge.behaviour.teaching import teacher_actions
from edge.config.types import Config
from edge.inference.temporal import load_temporal
from edge.lesson.grades import RECOUNT_S
from edge.lesson.windows import Window
from edge.room.room import Room, Sample
from edge.room.seats import SeatMap
from edge.room.teacher import Teacher, TeacherView

_PARTIAL_SHARE = 0.1


class Counter:
    """Lasts for one lesson."""

    def __init__(self, config: Config, seat_maps: Mapping[str, SeatMap]) -> None:
        self.room = Room([camera for camera in config.cameras if camera.view == "pupils"], seat_maps)
        self._config, self._temporal = config, load_temporal(config.measures.actions_model)
        self._teacher_views = {
            camera.name: TeacherView() for camera in config.cameras if camera.view == "teacher"
        }
        self._episodes, self._activities = EpisodeCounter(config.counting), ActivityReader(config.measures)
        recounting = config.counting.model_copy(update={"recount_after_s": RECOUNT_S})
        self._recounts = EpisodeCounter(recounting) if "seat_grades" in config.scores else None

    def _teacher(self, sample: Sample, teacher: Teacher | None) -> Teacher | None:
        if (own := self._config.own_models) and not own.pose:  # the teacher's actions need keypoints
            return None
        for name, view in self._teacher_views.items():
            if sight := sample.sights[name]:
                teacher = view.find(sight.people, sample.time_s, teacher)
        return teacher

    def _supported(self, shown: Shown) -> Shown:
        """A user's own detector may lack the class that an action rests on."""
        own = self._config.own_models
        return {
            name: seconds
            for name, seconds in shown.items()
            if not own or RESTS_ON.get(name) in (None, *own.classes)
        }

    def count(self, offset_s: int, samples: Sequence[Sample]) -> Window:
        durations_s, seconds = (
            np.array([sample.duration_s for sample in samples]),
            self._config.window_seconds,
        )
        readings = self.room.read(samples)
        acts = self._episodes.count(readings, durations_s)
        teachers = [self._teacher(*pair) for pair in zip(samples, readings.teachers, strict=True)]
        actions = teacher_actions(teachers, durations_s)
        activities = self._activities.read(readings, acts.active, durations_s)
        all_views = [all(sample.sights[name] for name in self.room.seat_maps) for sample in samples]
        faults = [
            sample.fault
            for sample, usable in zip(samples, readings.usable, strict=True)
            if sample.fault and not usable
        ]
        return Window(
            offset_s=offset_s,
            seconds=seconds,
            first_s=samples[0].time_s,
            durations_s=durations_s,
            readings=readings,
            acts=acts,
            recounts=self._recounts.count(readings, durations_s).started.sum(0) if self._recounts else None,
            activities=activities,
            pupils_turn=pupils_turn(activities, actions, self._config.measures.working_share),
            teachers=teachers,
            teacher_actions=actions,
            actions_s={
                "pupils": self._supported(pupil_actions(readings, durations_s, self._temporal)),
                "teacher": self._supported(
                    teacher_clip_actions(teachers, actions, durations_s, self._temporal)
                ),
            },
            partial=bool(durations_s @ (readings.usable & ~np.array(all_views)) >= _PARTIAL_SHARE * seconds),
            paused=any(sample.paused for sample in samples),
            fault=statistics.mode(faults) if faults else None,
        )
