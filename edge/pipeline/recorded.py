"""A recording as one lesson, on media time."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from datetime import datetime, timezone

from edge.capture.frames import Recording, Tick
from edge.capture.recordings import play
from edge.config.timetable import Tags
from edge.config.types import Config
from edge.inference.engines import Engines
from edge.lesson.summary import Lesson
from edge.lesson.windows import split_into_windows
from edge.pipeline.counting import Counter
from edge.pipeline.looking import look
from edge.pipeline.recorder import Recorder
from edge.room.room import Sample
from edge.store import lessons
from edge.store.database import throwaway
from edge.store.loading import load_lesson


def record_lesson(
    db: sqlite3.Connection, recorder: Recorder, config: Config, samples: Iterable[Sample]
) -> int | None:
    """Returns the lesson's number, or None if there was no sample. It learns seats of its own."""
    start_s = max(int(time.time()), lessons.recorded_until_s(db))
    counter, lesson = Counter(config, {}), None
    for offset_s, in_window in split_into_windows(samples, config.window_seconds):
        window = counter.count(offset_s, in_window)
        start = datetime.fromtimestamp(start_s + offset_s, timezone.utc)
        lesson = recorder.record(window, counter.room.labels(), start, clock_trusted=False, tags=Tags())
    recorder.end_lesson()
    return lesson


def analyse(
    config: Config, recordings: Mapping[str, Recording], engines: Engines, progress: Callable[[float], None]
) -> Lesson:
    """Keeps nothing and publishes nothing. `progress` is told the media time reached, in seconds."""

    def ticks() -> Iterator[Tick]:
        for tick in play(recordings, config.cameras, config.sample_rate):
            yield tick
            progress(tick.time_s + tick.duration_s)

    with closing(throwaway()) as db:
        recorder = Recorder(db, config, engines.version, "recording")
        lesson = record_lesson(db, recorder, config, look(ticks(), config.cameras, engines))
        assert lesson is not None  # an opened recording has a frame
        return load_lesson(db, lesson, config)
