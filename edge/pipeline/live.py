"""Live windows to lessons. Only lessons are kept."""

import logging
import sqlite3
from collections.abc import Sequence
from datetime import datetime

from edge.config.timetable import Tags
from edge.config.types import Config
from edge.lesson.windows import Window
from edge.pipeline.counting import Counter
from edge.pipeline.recorder import Recorder
from edge.room.room import Room, Sample
from edge.room.seats import SETTLE_S, SeatMap
from edge.store.lessons import last_window_start
from edge.store.seat_maps import load_seat_maps, save_seat_maps

log = logging.getLogger(__name__)
_EMPTY_S = 180.0  # without a timetable, a lesson ends when the group has been seen to be gone for this long
_BLIND_S = 1800.0  # or has not been seen for this long


class LiveLessons:
    def __init__(self, db: sqlite3.Connection, recorder: Recorder, config: Config) -> None:
        self._db, self._recorder, self._config = db, recorder, config
        self._maps = load_seat_maps(db)  # as they stood before this lesson
        self._stopped_in = last_window_start(db)
        self._counter: Counter | None = None  # of the open lesson
        self._latest: Room | None = None
        self._empty_s = self._unseen_s = 0.0
        self.moved: set[str] = set()
        self.lost_windows = 0

    def add(
        self,
        offset_s: int,
        samples: Sequence[Sample],
        start: datetime,
        clock_trusted: bool,
        tags: Tags | None = None,
    ) -> None:
        """`tags` are given in a timetabled lesson. Otherwise one lasts while the minimum group is seated."""
        stopped_in, self._stopped_in = self._stopped_in, None
        if start == stopped_in:  # a restart within one window: windows must not overlap
            return
        # Between lessons the counter is thrown away, so a cleaner's rest makes no seat.
        counter = self._counter or Counter(self._config, self._maps)
        window = counter.count(offset_s, samples)
        self._latest = counter.room
        group_s = window.durations_s @ (window.readings.seated.sum(1) >= self._config.privacy.min_group)
        if tags is not None or group_s >= SETTLE_S:
            self._counter, self._empty_s, self._unseen_s = counter, 0.0, 0.0
        elif self._counter:
            self._empty_s += window.coverage * window.seconds
            self._unseen_s += window.seconds
        else:
            return
        self._store(counter, window, start, clock_trusted, tags or Tags())
        if self._empty_s >= _EMPTY_S or self._unseen_s >= _BLIND_S:
            self.end()

    def glance(self, sample: Sample) -> dict[str, str]:
        return self._latest.glance(sample) if self._latest and not sample.paused else {}

    def _store(
        self, counter: Counter, window: Window, start: datetime, clock_trusted: bool, tags: Tags
    ) -> None:
        after = {
            name: seats.after_lesson(self._maps.get(name, SeatMap()))
            for name, seats in counter.room.seat_maps.items()
        }
        moved = {name for name, (_, moved) in after.items() if moved}
        for name in moved - self.moved:
            log.warning(
                "camera %s: the desks or the camera have moved, so its seats are being learned anew", name
            )
        self.moved = moved
        try:
            save_seat_maps(self._db, {name: seats for name, (seats, _) in after.items()})
            self._recorder.record(window, counter.room.labels(), start, clock_trusted, tags)
        except sqlite3.OperationalError as error:
            self.lost_windows += 1
            log.error("the window from %s is lost: %s", start, error)

    def end(self) -> None:
        try:
            self._recorder.end_lesson()
        except sqlite3.OperationalError as error:
            log.error("the lesson's message must wait for the next lesson's end: %s", error)
        self._maps, self._counter = load_seat_maps(self._db), None
