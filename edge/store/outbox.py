"""Messages as the very bytes that are sent, kept until the broker has taken them."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from edge.messages.types import LessonMessage, WindowMessage, payload_of, topic_of

MAX_UNSENT = 500_000  # a year of windows, day and night


class Letter(NamedTuple):
    row: int
    topic: str
    payload: bytes


class Outbox:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, message: WindowMessage | LessonMessage) -> None:
        """Joins the caller's transaction, so that a window is stored and queued or neither."""
        self._db.execute(
            "INSERT INTO outbox (topic, payload, start_s, age_s) SELECT ?, ?, ?, age_s FROM stream",
            (topic_of(message), payload_of(message), int(message.start.timestamp())),
        )

    def unsent(self, after_row: int, most: int) -> list[Letter]:
        query = "SELECT row, topic, payload FROM outbox WHERE NOT sent AND row > ? ORDER BY row LIMIT ?"
        return [Letter(*row) for row in self._db.execute(query, (after_row, most))]

    def between(self, from_s: float, to_s: float) -> Iterator[Letter]:
        """Every kept message, sent or not, whose period starts from `from_s` and before `to_s`."""
        query = "SELECT row, topic, payload FROM outbox WHERE start_s >= ? AND start_s < ? ORDER BY row"
        return map(Letter._make, self._db.execute(query, (from_s, to_s)))

    def mark_sent(self, rows: Iterable[int]) -> None:
        with self._db:
            self._db.executemany("UPDATE outbox SET sent = 1 WHERE row = ?", ((row,) for row in rows))

    def backlog(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM outbox WHERE NOT sent").fetchone()[0])
