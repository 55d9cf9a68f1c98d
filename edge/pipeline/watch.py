"""The loop over live cameras: open during lessons, and closed at all other times."""

import math
from collections.abc import Callable, Iterator
from datetime import datetime, timezone

from edge.capture.frames import Tick
from edge.capture.live import LiveCameras
from edge.config.timetable import Slot
from edge.config.types import Config
from edge.inference.engines import Engines
from edge.lesson.windows import split_into_windows
from edge.messages.types import ClosedFor
from edge.pipeline.chores import Chores, Sensed
from edge.pipeline.clock import Clock
from edge.pipeline.live import LiveLessons
from edge.pipeline.looking import look
from edge.room.room import Sample
from edge.store.pause import paused_until_s
from edge.store.status import GLANCE_EVERY_S

_LATE_S = 2.0  # a picture stands for at most this long past its period; more is a gap
_CLOCK_STEP_S = 2.0
_NAP_S = 0.25
_IDLE_S = 1.0


def _utc(wall_s: float) -> datetime | None:
    return datetime.fromtimestamp(round(wall_s), timezone.utc) if math.isfinite(wall_s) else None


class Watch:
    def __init__(
        self,
        config: Config,
        engines: Engines,
        lessons: LiveLessons,
        chores: Chores,
        clock: Clock,
        stopping: Callable[[], bool],
    ) -> None:
        self._config, self._engines, self._lessons, self._chores = config, engines, lessons, chores
        self._clock, self._stopping = clock, stopping
        self._cameras: LiveCameras | None = None

    def run(self) -> None:
        timetable = self._config.timetable
        while not self._stopping():
            if timetable is None:
                self._record(None)
            elif (now_s := self._clock.trusted_s()) is None:
                self._stay_closed("clock", math.inf)
            elif (slot := timetable.slot(now_s)) and slot.start_s <= now_s:
                self._record(slot)
            else:
                self._stay_closed("timetable", slot.start_s if slot else math.inf)

    def _stay_closed(self, why: ClosedFor, until_s: float) -> None:
        self._report_closed(why, until_s)
        self._rest_until(self._clock.steady_s() + min(_IDLE_S, until_s - self._clock.wall_s()))

    def _report_closed(self, why: ClosedFor, until_s: float) -> None:
        states = dict.fromkeys((camera.name for camera in self._config.cameras), "closed")
        self._chores.do(
            Sensed(
                states, closed_for=why, closed_until=_utc(until_s), lost_windows=self._lessons.lost_windows
            )
        )

    def _rest_until(self, due_s: float) -> None:
        while (wait_s := due_s - self._clock.steady_s()) > 0 and not self._stopping():
            self._chores.rest(min(wait_s, _NAP_S))

    def _record(self, slot: Slot | None) -> None:
        """Windows start at the lesson's start or on round times, and then follow the steady clock."""
        clock, window_s = self._clock, self._config.window_seconds
        wall_origin_s = slot.start_s if slot else clock.wall_s() // window_s * window_s
        origin_s = clock.steady_s() - (clock.wall_s() - wall_origin_s)
        try:
            samples = look(self._ticks(origin_s, slot), self._config.cameras, self._engines)
            for offset_s, in_window in split_into_windows(self._with_glances(samples), window_s):
                measured_s = clock.wall_s() - clock.steady_s() + origin_s
                # Follow a step of the clock, but not its jitter. A timetabled lesson ends at such a step.
                if slot is None and abs(measured_s - wall_origin_s) > _CLOCK_STEP_S:
                    wall_origin_s = round(measured_s)
                start = datetime.fromtimestamp(wall_origin_s + offset_s, timezone.utc)
                trusted = slot is not None or clock.trusted_s() is not None
                self._lessons.add(offset_s, in_window, start, trusted, slot.tags if slot else None)
        finally:
            self._close_cameras()
            self._chores.show({})
        self._lessons.end()

    def _with_glances(self, samples: Iterator[Sample]) -> Iterator[Sample]:
        due_s = -math.inf
        for sample in samples:
            if sample.time_s >= due_s:
                due_s = sample.time_s + GLANCE_EVERY_S
                self._chores.show(self._lessons.glance(sample))
            yield sample

    def _close_cameras(self) -> None:
        if self._cameras:
            self._cameras.close()
        self._cameras = None

    def _in_lesson(self, slot: Slot | None, origin_s: float) -> bool:
        if slot is None:
            return True
        now_s = self._clock.trusted_s()
        return (
            now_s is not None
            and now_s < slot.end_s
            and abs(now_s - slot.start_s - (self._clock.steady_s() - origin_s)) < _CLOCK_STEP_S
        )

    def _ticks(self, origin_s: float, slot: Slot | None) -> Iterator[Tick]:
        """Each tick stands for the time since the last. A slow box takes fewer, and never falls behind."""
        config, clock, period_s = self._config, self._clock, 1 / self._config.sample_rate
        nothing = dict.fromkeys(camera.name for camera in config.cameras)
        pupils_views = [camera.name for camera in config.cameras if camera.view == "pupils"]
        last_s = due_s = clock.steady_s()
        usual_s = period_s
        while not self._stopping() and self._in_lesson(slot, origin_s):
            if (until_s := paused_until_s(config.state_dir, clock.trusted_s())) is not None:
                self._close_cameras()
                self._stay_closed("pause", until_s if clock.trusted_s() else math.inf)
                yield Tick(last_s - origin_s, clock.steady_s() - last_s, nothing, paused=True)
                last_s = due_s = clock.steady_s()
                continue
            self._cameras = cameras = self._cameras or LiveCameras(config.cameras, config.sample_rate)
            self._rest_until(due_s := max(due_s + period_s, clock.steady_s()))
            if not self._in_lesson(slot, origin_s):
                return
            now_s, images = clock.steady_s(), cameras.pictures()
            usual_s += 0.05 * (now_s - last_s - usual_s)
            states = {
                name: "moved" if state == "ok" and name in self._lessons.moved else state
                for name, state in cameras.states.items()
            }
            self._chores.do(
                Sensed(
                    states, cameras.faults(), round(1 / usual_s, 1), lost_windows=self._lessons.lost_windows
                )
            )
            from_s = max(last_s, now_s - period_s - _LATE_S)
            if from_s > last_s:
                yield Tick(last_s - origin_s, from_s - last_s, nothing)
            faults = (cameras.states[name] for name in pupils_views if images[name] is None)
            yield Tick(from_s - origin_s, now_s - from_s, images, fault=next(faults, None))
            last_s = now_s
