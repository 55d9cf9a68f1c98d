"""Lessons, their windows and their per-seat counts. The caller owns the transaction."""

import re
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from edge.config.timetable import Tags
from edge.config.types import Score
from edge.lesson.summary import Lesson, Missing, SeatSummary, WindowSummary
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


def add_seat_counts(db: sqlite3.Connection, lesson: int, labels: Sequence[str], totals: Totals) -> None:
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
        "INSERT INTO seat_counts VALUES (?, ?, ?, ?, ?) ON CONFLICT (lesson, seat, behaviour) DO UPDATE SET"
        " episodes = episodes + excluded.episodes, active_s = active_s + excluded.active_s",
        (
            (
                lesson,
                seat,
                behaviour,
                int(totals.episodes[seat, column]),
                float(totals.active_s[seat, column]),
            )
            for seat in range(len(labels))
            for column, behaviour in enumerate(BEHAVIOURS)
        ),
    )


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


def close_lesson(db: sqlite3.Connection, lesson: int) -> list[Released | None]:
    db.execute("UPDATE lessons SET closed = 1 WHERE seq = ?", (lesson,))
    rows = db.execute("SELECT released FROM windows WHERE lesson = ? ORDER BY seq", (lesson,))
    return [Released.model_validate_json(released) if released else None for (released,) in rows]


def load_lesson(db: sqlite3.Connection, lesson: int, scores: Sequence[Score]) -> Lesson:
    header, tags = db.execute("SELECT period, tags FROM lessons WHERE seq = ?", (lesson,)).fetchone()
    period = Period.model_validate_json(header)
    windows = db.execute("SELECT summary FROM windows WHERE lesson = ? ORDER BY seq", (lesson,))
    # A seat that two views learned before they were registered has two rows, and one label.
    rows = db.execute(
        "SELECT label, behaviour, sum(episodes), sum(active_s) FROM seat_counts"
        " JOIN seats USING (lesson, seat) WHERE lesson = ? GROUP BY label, behaviour",
        (lesson,),
    )
    counted = {(label, behaviour): (episodes, active_s) for label, behaviour, episodes, active_s in rows}
    times = (
        "SELECT label, sum(seated_s), sum(read_s) FROM seats WHERE lesson = ? AND seated_s > 0 GROUP BY label"
    )
    seats = [
        SeatSummary(
            label=label,
            seated_s=round(seated_s, 2),
            read_s=round(read_s, 2),
            counts={name: counted[label, name][0] if read_s else None for name in BEHAVIOURS},
            seconds={name: round(counted[label, name][1], 2) if read_s else None for name in BEHAVIOURS},
        )
        for label, seated_s, read_s in db.execute(times, (lesson,))
    ]
    return Lesson(
        **period.model_dump(include={"site", "room", "source", "model", "start"}),
        tags=Tags.model_validate_json(tags),
        windows=[WindowSummary.model_validate_json(summary) for (summary,) in windows],
        seats=sorted(seats, key=lambda seat: re.sub(r"\d+", lambda number: number[0].zfill(4), seat.label)),
        scores={score: Missing(reason="this version does not compute this score") for score in scores},
    )
