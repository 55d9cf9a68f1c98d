"""The central database, in SQL that SQLite and PostgreSQL both accept."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from edge.messages.rows import columns_of
from edge.messages.types import LessonMessage, WindowMessage
from tools.collector.fleet import POSTGRES

PERIOD_TABLES: dict[str, type[WindowMessage | LessonMessage]] = {
    "windows": WindowMessage,
    "lessons": LessonMessage,
    "recorded_windows": WindowMessage,
    "recorded_lessons": LessonMessage,
}
_TYPES = {
    "TIMESTAMPTZ": "start",
    "BOOLEAN": "clock_trusted partial teacher_in_view",
    "INTEGER": "seq seconds people hand_raised standing windows observed_windows teaching_quality",
    "DOUBLE PRECISION": "coverage sample_rate read_share look_up look_down turn participation"
    " rt ch teacher_front_share engagement expression concentration",
}
_OTHER_TABLES = (
    "boxes (site TEXT, room TEXT, stream TEXT, first_heard_s DOUBLE PRECISION,"
    " last_heard_s DOUBLE PRECISION, PRIMARY KEY (site, room, stream))",
    "latest (site TEXT, room TEXT, type TEXT, payload TEXT, PRIMARY KEY (site, room, type))",
    "rejected (site TEXT, room TEXT, reason TEXT, messages BIGINT, PRIMARY KEY (site, room, reason))",
)


class Database:
    def __init__(self, where: str) -> None:
        self._connection: Any
        if where.startswith(POSTGRES):
            import psycopg

            self._connection, self._mark = psycopg.connect(where), "%s"
            self._connection.execute("SELECT pg_advisory_xact_lock(7231)")  # collectors may start together
        else:
            self._connection, self._mark = sqlite3.connect(where, timeout=30), "?"
            self._connection.execute("PRAGMA journal_mode = WAL")
        types = {column: kind for kind, columns in _TYPES.items() for column in columns.split()}
        with self.transaction():
            for table, message in PERIOD_TABLES.items():
                columns = ", ".join(f"{column} {types.get(column, 'TEXT')}" for column in columns_of(message))
                # The room is in the key, so that no box can use up another's ids.
                key = "PRIMARY KEY (site, room, stream, seq)"
                self._connection.execute(
                    f"CREATE TABLE IF NOT EXISTS {table} (stream TEXT, {columns}, {key})"
                )
            for table in _OTHER_TABLES:
                self._connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            yield
            self._connection.commit()
        except BaseException:
            self._connection.rollback()
            raise

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.cursor().executemany(statement.replace("?", self._mark), list(rows))

    def read(self, query: str) -> list[Any]:
        with self.transaction():
            return list(self._connection.execute(query))

    def close(self) -> None:
        self._connection.close()
