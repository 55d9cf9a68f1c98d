"""Lessons, their windows and their per-seat counts. The caller owns the transaction."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from edge.arrays import Floats, Ints
from edge.config.timetable import Tags
from edge.lesson.summary import WindowSummary
from edge.lesson.windows import Totals
from edge.messages.types import Period
from edge.privacy.gate import Released
from edge.vision.names import BEHAVIOURS


def take_seq(db: sqlite3.Connection, kind: Literal["window", "lesson"]) -> int:
    """Numbers outlive their rows, so that none is used again after expiry."""
    db.execute(f"UPDATE stream SET next_{kind} = next_{kind} + 1")
    return int(db.execute(f"SELECT next_{kind} - 1 FROM stream").fetchone()[0])


def recorded_until_s(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT recorded_until_s FROM stream").fetchone()[0])


def last_window_start(db: sqlite3.Connection) -> datetime | None:
    row = db.execute("SELECT summary FROM windows ORDER BY seq DESC LIMIT 1").fetchone()
    return WindowSummary.model_validate_json(row[0]).start if row else None


def add_window(
    db: sqlite3.Connection,
    lesson: Period,
    tags: Tags,
    seq: int,
    summary: WindowSummary,
    released: Released | None,
) -> None:
    db.execute(
        "INSERT INTO lessons (seq, period, tags, age_s) SELECT ?, ?, ?, age_s FROM stream WHERE true"
        " ON CONFLICT (seq) DO UPDATE SET period = excluded.period",
        (lesson.seq, lesson.model_dump_json(), tags.model_dump_json()),
    )
    db.execute(
        "INSERT INTO windows VALUES (?, ?, ?, ?)",
        (seq, lesson.seq, summary.model_dump_json(), released.model_dump_json() if released else None),
    )
    if lesson.source == "recording":
        db.execute(
            "UPDATE stream SET recorded_until_s = ?", (int(lesson.start.timestamp()) + lesson.seconds,)
        )


def add_seat_counts(
    db: sqlite3.Connection, lesson: int, labels: Sequence[str], totals: Totals, recounts: Ints | None
) -> None:
    db.executemany(
        "INSERT INTO seats VALUES (?, ?, ?, ?, ?) ON CONFLICT (lesson, seat) DO UPDATE SET"
        " label = excluded.label, seated_s = seated_s + excluded.seated_s, read_s = read_s + excluded.read_s",
        (
            (lesson, seat, *row)
            for seat, row in enumerate(
                zip(labels, totals.seated_s.tolist(), totals.read_s.tolist(), strict=True)
            )
        ),
    )
    db.executemany(
        "INSERT INTO seat_counts VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (lesson, seat, behaviour) DO UPDATE"
        " SET episodes = episodes + excluded.episodes, active_s = active_s + excluded.active_s,"
        " recounts = recounts + excluded.recounts",
        (
            (
                lesson,
                seat,
                behaviour,
                int(totals.episodes[seat, column]),
                float(totals.active_s[seat, column]),
                0 if recounts is None else int(recounts[seat, column]),
            )
            for seat in range(len(labels))
            for column, behaviour in enumerate(BEHAVIOURS)
        ),
    )


def add_seat_engagement(db: sqlite3.Connection, window: int, seats: Floats) -> None:
    db.execute("INSERT INTO seat_engagement VALUES (?, ?)", (window, json.dumps(seats.round(2).tolist())))


def stored_lessons(db: sqlite3.Connection) -> list[Period]:
    return [
        Period.model_validate_json(period)
        for (period,) in db.execute("SELECT period FROM lessons ORDER BY seq")
    ]


def open_lessons(db: sqlite3.Connection) -> list[Period]:
    return [
        Period.model_validate_json(period)
        for (period,) in db.execute("SELECT period FROM lessons WHERE NOT closed")
    ]


def closed_lessons(db: sqlite3.Connection) -> list[int]:
    return [number for (number,) in db.execute("SELECT seq FROM lessons WHERE closed")]


def lessons_of(db: sqlite3.Connection, teacher: str | None) -> list[tuple[Period, Tags]]:
    """Newest first."""
    query = "SELECT period, tags FROM lessons WHERE json_extract(tags, '$.teacher') IS ? ORDER BY seq DESC"
    rows = db.execute(query, (teacher,))
    return [(Period.model_validate_json(period), Tags.model_validate_json(tags)) for period, tags in rows]


def close_lesson(db: sqlite3.Connection, lesson: int) -> list[Released | None]:
    db.execute("UPDATE lessons SET closed = 1 WHERE seq = ?", (lesson,))
    rows = db.execute("SELECT released FROM windows WHERE lesson = ? ORDER BY seq", (lesson,))
    return [Released.model_validate_json(released) if released else None for (released,) in rows]
