"""Writes a lesson as a page, as JSON and as CSV."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from edge.errors import InputError
from edge.lesson.summary import Lesson, SeatSummary
from edge.vision.names import ACTS, BEHAVIOURS, HEAD_STATES

SEAT_COLUMNS = ("seat", "seated_s", "read_s", *BEHAVIOURS, *(f"{name}_s" for name in BEHAVIOURS))
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def make_folder(folder: Path) -> None:
    """Call before the work, so that a bad folder does not waste it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made into a folder: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder}: cannot be written to")


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """An unknown value is an empty cell, and text never becomes a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in row
        )
    return "\ufeff" + text.getvalue()  # the mark tells Excel that this is UTF-8


def write_private(path: Path, text: str) -> None:
    path.touch(0o600)
    path.write_bytes(text.encode())


def seat_row(seat: SeatSummary) -> tuple[object, ...]:
    return (
        seat.label,
        seat.seated_s,
        seat.read_s,
        *(figures[name] for figures in (seat.counts, seat.seconds) for name in BEHAVIOURS),
    )


def write_lesson(lesson: Lesson, folder: Path, page: str) -> None:
    windows = (
        (
            round((window.start - lesson.start).total_seconds()),
            window.seconds,
            round(window.coverage, 3),
            window.people,
            *(round(window.shares[state], 3) if window.shares else None for state in HEAD_STATES),
            *(window.episodes[act] if window.episodes else None for act in ACTS),
        )
        for window in lesson.windows
    )
    window_header = (
        "offset_s",
        "seconds",
        "coverage",
        "people",
        *(f"{state}_share" for state in HEAD_STATES),
        *ACTS,
    )
    write_private(folder / "lesson.json", lesson.model_dump_json(indent=1) + "\n")
    write_private(folder / "seats.csv", as_csv(SEAT_COLUMNS, map(seat_row, lesson.seats)))
    write_private(folder / "windows.csv", as_csv(window_header, windows))
    write_private(folder / "report.html", page)
