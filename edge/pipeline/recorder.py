"""Takes windows through the privacy gate into the database and its outbox."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

from edge.config.timetable import Tags
from edge.config.types import Config
from edge.lesson.measured import measure
from edge.lesson.scores import engaged_seconds
from edge.lesson.summary import summarise
from edge.lesson.windows import Window
from edge.messages.types import Period, Sender, Source
from edge.privacy import gate
from edge.store import lessons
from edge.store.database import stream_id
from edge.store.loading import grades_for
from edge.store.outbox import Outbox


class Recorder:
    def __init__(self, db: sqlite3.Connection, config: Config, model: str, source: Source) -> None:
        self.sender = Sender(site=config.site, room=config.room, model=model, config=config.version)
        self._db, self._outbox, self._stream = db, Outbox(db), stream_id(db)
        self._config, self._source = config, source
        self._lesson: Period | None = None
        with suppress(sqlite3.OperationalError):  # with a full disk it waits for the next lesson's end
            self.end_lesson()  # one that a crash left open

    def record(
        self, window: Window, labels: Sequence[str], start: datetime, clock_trusted: bool, tags: Tags
    ) -> int:
        """Store a window in one transaction, opening a lesson if need be. Returns the lesson's number."""
        with self._db:
            seq = lessons.take_seq(self._db, "window")
            period = Period(
                **dict(self.sender),
                id=f"{self._stream}:{seq}",
                seq=seq,
                source=self._source,
                start=start,
                seconds=window.seconds,
                clock_trusted=clock_trusted,
            )
            if self._lesson is None:
                number = lessons.take_seq(self._db, "lesson")
                lesson = period.model_copy(update={"id": f"{self._stream}:L{number}", "seq": number})
            else:
                longer = {
                    "seconds": self._lesson.seconds + window.seconds,
                    "clock_trusted": self._lesson.clock_trusted and clock_trusted,
                }
                lesson = self._lesson.model_copy(update=longer)
            released = gate.release(window, self._config)
            message = gate.window_message(period, window, released)
            totals = window.totals(window.readings.usable)
            measured = measure(window, np.ones_like(window.readings.usable), self._config.measures.interval_s)
            summary = summarise(window, totals, measured, start, message.state)
            lessons.add_window(self._db, lesson, tags, seq, summary, released)
            lessons.add_seat_counts(self._db, lesson.seq, labels, totals, window.recounts)
            if "engagement" in self._config.scores:
                lessons.add_seat_engagement(self._db, seq, engaged_seconds(window))
            self._outbox.add(message)
        self._lesson = lesson
        return lesson.seq

    def end_lesson(self) -> None:
        self._lesson = None
        with self._db:
            for lesson in lessons.open_lessons(self._db):
                windows, grades = (
                    lessons.close_lesson(self._db, lesson.seq),
                    grades_for(self._db, lesson.seq, self._config),
                )
                self._outbox.add(gate.lesson_message(lesson, windows, self._config, grades))
