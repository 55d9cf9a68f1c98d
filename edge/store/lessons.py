"""Lessons, their windows and their per-seat counts. The caller owns the transaction."""

import re
import sqlite3
from collections.abc import Sequence
from typing import Literal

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


def add_window(
    db: sqlite3.Connection, lesson: Period, seq: int, summary: WindowSummary, released: Released | None
) -> None:
    db.execute(
        "INSERT INTO lessons (seq, period, age_s) SELECT ?, ?, age_s FROM stream WHERE true"
        " ON CONFLICT (seq) DO UPDATE SET period = excluded.period",
        (lesson.seq, lesson.model_dump_json()),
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
    period = Period.model_validate_json(
        db.execute("SELECT period FROM lessons WHERE seq = ?", (lesson,)).fetchone()[0]
    )
    windows = db.execute("SELECT summary FROM windows WHERE lesson = ? ORDER BY seq", (lesson,))
    rows = db.execute(
        "SELECT seat, behaviour, episodes, active_s FROM seat_counts WHERE lesson = ?", (lesson,)
    )
    counted = {(seat, behaviour): (episodes, active_s) for seat, behaviour, episodes, active_s in rows}
    seats = [
        SeatSummary(
            label=label,
            seated_s=round(seated_s, 2),
            read_s=round(read_s, 2),
            counts={name: counted[seat, name][0] if read_s else None for name in BEHAVIOURS},
            seconds={name: round(counted[seat, name][1], 2) if read_s else None for name in BEHAVIOURS},
        )
        for seat, label, seated_s, read_s in db.execute(
            "SELECT seat, label, seated_s, read_s FROM seats WHERE lesson = ? AND seated_s > 0", (lesson,)
        )
    ]
    return Lesson(
        **period.model_dump(include={"site", "room", "source", "model", "start"}),
        windows=[WindowSummary.model_validate_json(summary) for (summary,) in windows],
        seats=sorted(seats, key=lambda seat: re.sub(r"\d+", lambda number: number[0].zfill(4), seat.label)),
        scores={score: Missing(reason="this version does not compute this score") for score in scores},
    )
