"""The daemon's live loop on an injected clock, with scripted detections for cameras and engines."""

import json
from datetime import datetime, timezone
from types import SimpleNamespace
from unittest import mock

from edge.pipeline import watch
from edge.pipeline.chores import Chores
from edge.pipeline.clock import Clock
from edge.pipeline.live import LiveLessons
from edge.pipeline.recorder import Recorder
from edge.room.room import Sample
from tests.builders import MODEL, Scene

MONDAY_S = datetime(2027, 1, 4, 8, tzinfo=timezone.utc).timestamp()


class School(Clock):
    """Time passes only while the loop rests. `events` maps a steady time to something that then happens."""

    def __init__(self, db, config, scene=None):
        super().__init__()
        self.db, self.config, self.events = db, config, {}
        self.now_s, self.lead_s, self.synced = 0.0, MONDAY_S, True
        self.sent, self.health, self.camera_log = [], [], []
        self._sights = [sample.sights for sample in (scene or Scene()).samples(97, 1)]

    def steady_s(self):
        return self.now_s

    def wall_s(self):
        return self.now_s + self.lead_s

    def synchronised(self):
        return self.synced

    def _cameras(self, *_):
        self.camera_log.append(("open", round(self.now_s)))
        close = lambda: self.camera_log.append(("close", round(self.now_s)))  # noqa: E731
        return SimpleNamespace(
            pictures=lambda: {"front": True}, states={"front": "ok"}, faults=dict, close=close
        )

    def _look(self, ticks, *_):
        for tick in ticks:
            sights = (
                self._sights[int(self.now_s) % len(self._sights)] if tick.images["front"] else {"front": None}
            )
            yield Sample(tick.time_s, tick.duration_s, sights, tick.paused, tick.fault)

    def _way_out(self, outbox):
        def pump(wait_s=0.0):
            self.now_s += wait_s
            for due_s in [due_s for due_s in self.events if due_s <= self.now_s]:
                self.events.pop(due_s)()
            if letters := outbox.unsent(0, 99):
                outbox.mark_sent(letter.row for letter in letters)
                self.sent += [json.loads(letter.payload) for letter in letters]

        return SimpleNamespace(
            pump=pump,
            drain=lambda _: pump(),
            close=dict,
            report=self.health.append,
            problem=None,
            refused=False,
        )

    def run(self, seconds):
        end_s, engines = self.now_s + seconds, SimpleNamespace(backend="cpu-int8", passed_over=())
        with (
            mock.patch.multiple(watch, LiveCameras=self._cameras, look=self._look),
            mock.patch("edge.pipeline.chores.Printer", self._way_out),
        ):
            recorder = Recorder(self.db, self.config, MODEL, "live")
            chores = Chores(self.db, self.config, recorder.sender, "live", engines, self)
            lessons = LiveLessons(self.db, recorder, self.config)
            watch.Watch(self.config, engines, lessons, chores, self, lambda: self.now_s >= end_s).run()
            chores.finish(1)
        return self

    def summary(self):
        return [(message.get("state", "lesson"), message["start"][11:16]) for message in self.sent]
