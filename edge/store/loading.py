"""Reads stored lessons back, with their measures."""

import json
import re
import sqlite3
from datetime import datetime

import numpy as np

from edge.config.ratings import grades_given, read_ratings
from edge.config.timetable import Tags
from edge.config.types import Config
from edge.errors import InputError
from edge.lesson.assess import Grades, assess
from edge.lesson.measured import Missing
from edge.lesson.st import St, st_analysis
from edge.lesson.summary import Kept, Lesson, SeatSummary, WindowSummary
from edge.messages.types import Period
from edge.vision.names import BEHAVIOURS

_MOST_EARLIER = 20
# A seat that two views learned before they were registered has two rows, and one label.
_COUNTS = (
    "SELECT label, behaviour, sum(episodes), sum(active_s), sum(recounts) FROM seat_counts"
    " JOIN seats USING (lesson, seat) WHERE lesson = ? GROUP BY label, behaviour"
)


def _heading(db: sqlite3.Connection, lesson: int) -> tuple[Period, Tags]:
    period, tags = db.execute("SELECT period, tags FROM lessons WHERE seq = ?", (lesson,)).fetchone()
    return Period.model_validate_json(period), Tags.model_validate_json(tags)


def _windows(db: sqlite3.Connection, lesson: int) -> list[WindowSummary]:
    rows = db.execute("SELECT summary FROM windows WHERE lesson = ? ORDER BY seq", (lesson,))
    return [WindowSummary.model_validate_json(summary) for (summary,) in rows]


def load_seats(db: sqlite3.Connection, lesson: int, active_hands: int | None = None) -> list[SeatSummary]:
    counted = {(label, name): figures for label, name, *figures in db.execute(_COUNTS, (lesson,))}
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
            active=counted[label, "hand_raised"][0] >= active_hands if read_s and active_hands else None,
        )
        for label, seated_s, read_s in db.execute(times, (lesson,))
    ]
    return sorted(seats, key=lambda seat: re.sub(r"\d+", lambda number: number[0].zfill(4), seat.label))


def _engaged_s(
    db: sqlite3.Connection, lesson: int, labels: list[str]
) -> dict[str, list[tuple[float, float]]]:
    label_of = dict(db.execute("SELECT seat, label FROM seats WHERE lesson = ?", (lesson,)))
    query = (
        "SELECT seats FROM windows LEFT JOIN seat_engagement ON window = seq WHERE lesson = ? ORDER BY seq"
    )
    windows = [json.loads(seats or "[]") for (seats,) in db.execute(query, (lesson,))]
    sums = {label: np.zeros((len(windows), 2)) for label in label_of.values()}
    for index, seats in enumerate(windows):
        for seat, seconds in enumerate(seats):
            sums[label_of[seat]][index] += seconds
    return {label: [(read_s, engaged_s) for read_s, engaged_s in sums[label].tolist()] for label in labels}


def grades_for(db: sqlite3.Connection, lesson: int, config: Config) -> Grades:
    """The file is read afresh, as ratings come after a lesson. A broken one costs only its own score."""
    try:
        ratings = read_ratings(config.teaching_quality) if "teaching_quality" in config.scores else []
    except InputError as error:
        return Missing(reason=str(error))
    return grades_given(ratings, _heading(db, lesson)[1].teacher, lesson)


def load_lesson(db: sqlite3.Connection, lesson: int, config: Config) -> Lesson:
    (period, tags), seats = _heading(db, lesson), load_seats(db, lesson, config.measures.active_hands)
    recounts: dict[str, dict[str, float]] = {seat.label: {} for seat in seats}
    for label, name, *_, count in db.execute(_COUNTS, (lesson,)):
        recounts.get(label, {})[name] = count
    kept = Kept(
        **period.model_dump(include={"site", "room", "source", "model", "start"}),
        number=lesson,
        tags=tags,
        windows=_windows(db, lesson),
        seats=seats,
        recounts=recounts,
        engaged_s=_engaged_s(db, lesson, list(recounts)) if "engagement" in config.scores else {},
    )
    return assess(kept, config, grades_for(db, lesson, config))


def earlier_lessons(db: sqlite3.Connection, lesson: Lesson) -> list[tuple[datetime, St]]:
    """Of the same teacher and group. With no teacher named, nobody knows whose the others were."""
    query = (
        "SELECT seq FROM lessons WHERE seq < ? AND json_extract(tags, '$.teacher') = ?"
        " AND json_extract(tags, '$.group') IS ? ORDER BY seq DESC LIMIT ?"
    )
    rows = db.execute(
        query, (lesson.number, lesson.tags.teacher, lesson.tags.group, _MOST_EARLIER)
    ).fetchall()
    found = [
        (_heading(db, number)[0].start, st_analysis([window.measured for window in _windows(db, number)]))
        for (number,) in reversed(rows)
    ]
    return [(start, st) for start, st in found if isinstance(st, St)]
