"""The daemon: cameras in, messages out."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import datetime, timezone

from edge.capture.frames import Tick
from edge.capture.live import LiveCameras
from edge.capture.recordings import open_recordings, play
from edge.config.types import Config
from edge.inference.engines import open_engines
from edge.lesson.windows import split_into_windows
from edge.messages.types import Source
from edge.pipeline import systemd
from edge.pipeline.chores import Chores
from edge.pipeline.clock import trusted_wall_s
from edge.pipeline.live import LiveLessons
from edge.pipeline.looking import look
from edge.pipeline.recorded import record_lesson
from edge.pipeline.recorder import Recorder
from edge.room.room import Sample
from edge.store.database import open_for_writing

log = logging.getLogger(__name__)
_DRAIN_S = 10.0
_DRAIN_ON_STOP_S = 1.5
_LATE_S = 2.0  # a picture stands for at most this long past its period; more is a gap
_CLOCK_STEP_S = 2.0


def run(config: Config, stop: threading.Event) -> None:
    source: Source = "live" if config.cameras[0].live else "recording"
    recordings = open_recordings(config.cameras) if source == "recording" else {}
    with ExitStack() as stack:
        db = stack.enter_context(open_for_writing(config.state_dir))
        engines = stack.enter_context(
            open_engines(config.runtime, config.engine_cache, systemd.still_starting)
        )
        log.info("running on %s", engines.backend)
        recorder = Recorder(db, config, engines.manifest.version, source)
        chores = Chores(db, config, recorder.sender, source, engines)
        stack.callback(
            lambda: chores.finish(_DRAIN_S if recordings and not stop.is_set() else _DRAIN_ON_STOP_S)
        )
        systemd.notify("READY=1")
        if recordings:
            ticks = _recorded_ticks(play(recordings, config.cameras, config.sample_rate), chores, stop)
            record_lesson(db, recorder, config, look(ticks, config.cameras, engines))
            return
        with closing(LiveCameras(config.cameras, config.sample_rate)) as cameras:
            lessons = LiveLessons(db, recorder, config)
            # Windows start on the wall clock's round times, and are then measured on the monotonic clock.
            origin_s = time.monotonic() - time.time() % config.window_seconds
            ticks = _live_ticks(cameras, lessons, chores, origin_s, 1 / config.sample_rate, stop)
            _record_live(look(ticks, config.cameras, engines), lessons, origin_s, config.window_seconds)


def _recorded_ticks(ticks: Iterable[Tick], chores: Chores, stop: threading.Event) -> Iterator[Tick]:
    for tick in ticks:
        if stop.is_set():
            return
        chores.do({name: "down" if image is None else "ok" for name, image in tick.images.items()}, {})
        yield tick


def _live_ticks(
    cameras: LiveCameras,
    lessons: LiveLessons,
    chores: Chores,
    origin_s: float,
    period_s: float,
    stop: threading.Event,
) -> Iterator[Tick]:
    """Each tick stands for the time since the last. A slow box takes fewer, and never falls behind."""
    last_s = due_s = time.monotonic()
    usual_s = period_s
    while True:
        due_s = max(due_s + period_s, time.monotonic())
        while (wait_s := due_s - time.monotonic()) > 0 and not stop.is_set():
            chores.rest(min(wait_s, 0.25))
        if stop.is_set():
            return
        now_s, images = time.monotonic(), cameras.pictures()
        usual_s += 0.05 * (now_s - last_s - usual_s)
        chores.keeping_up = usual_s < 1.25 * period_s
        states = {
            name: "moved" if state == "ok" and name in lessons.moved else state
            for name, state in cameras.states.items()
        }
        chores.do(states, cameras.faults())
        from_s = max(last_s, now_s - period_s - _LATE_S)
        if from_s > last_s:
            yield Tick(last_s - origin_s, from_s - last_s, dict.fromkeys(images))
        yield Tick(from_s - origin_s, now_s - from_s, images)
        last_s = now_s


def _record_live(samples: Iterable[Sample], lessons: LiveLessons, origin_s: float, window_s: int) -> None:
    wall_origin_s = 0
    for offset_s, in_window in split_into_windows(samples, window_s):
        measured_s = time.time() - time.monotonic() + origin_s
        if abs(measured_s - wall_origin_s) > _CLOCK_STEP_S:  # follow a step of the clock, but not its jitter
            wall_origin_s = round(measured_s)
        start = datetime.fromtimestamp(wall_origin_s + offset_s, timezone.utc)
        lessons.add(offset_s, in_window, start, clock_trusted=trusted_wall_s() is not None)
    lessons.end()
