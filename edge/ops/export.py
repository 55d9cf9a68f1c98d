"""Copies of what the box keeps."""

import json
import sqlite3
from pathlib import Path

from edge.messages.rows import columns_of, row_of
from edge.messages.types import LessonMessage, WindowMessage
from edge.report.files import SEAT_COLUMNS, as_csv, seat_row, write_private
from edge.store.lessons import stored_lessons
from edge.store.loading import load_seats
from edge.store.outbox import Outbox

_PERIODS: dict[str, type[WindowMessage | LessonMessage]] = {"window": WindowMessage, "lesson": LessonMessage}


def export_messages(
    db: sqlite3.Connection, folder: Path, form: str, from_s: float, to_s: float
) -> dict[Path, int]:
    """Returns each file written, with its number of rows."""
    letters, written = list(Outbox(db).between(from_s, to_s)), {}
    for name, kind in _PERIODS.items():
        payloads = [letter.payload for letter in letters if letter.topic.endswith(f"/{name}")]
        if form == "json":
            text = "[\n" + b",\n".join(payloads).decode() + "\n]\n"
        else:
            text = as_csv(
                columns_of(kind),
                (list(row_of(kind.model_validate_json(payload)).values()) for payload in payloads),
            )
        write_private(folder / f"{name}s.{form}", text)
        written[folder / f"{name}s.{form}"] = len(payloads)
    return written


def export_seats(
    db: sqlite3.Connection, folder: Path, form: str, from_s: float, to_s: float
) -> dict[Path, int]:
    columns = ("lesson", "start", *SEAT_COLUMNS)
    rows = [
        (period.id, period.model_dump(mode="json")["start"], *seat_row(seat))
        for period in stored_lessons(db)
        if from_s <= period.start.timestamp() < to_s
        for seat in load_seats(db, period.seq)
    ]
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    write_private(
        folder / f"seats.{form}",
        json.dumps(records, indent=1) + "\n" if form == "json" else as_csv(columns, rows),
    )
    return {folder / f"seats.{form}": len(rows)}
