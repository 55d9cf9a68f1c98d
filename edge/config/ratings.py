"""Reads peers' and experts' ratings from a CSV file."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import dropwhile

from edge.config.quality import GRADES, QualityConfig
from edge.errors import InputError

MAX_BYTES = 5_000_000


@dataclass(frozen=True)
class Rating:
    teacher: str  # empty for any
    lesson: int | None  # None for any
    grades: dict[str, str]  # by indicator


def _plain(cell: str) -> str:
    return " ".join(cell.split()).casefold()


def _names_teacher(line: str) -> bool:
    return "teacher" in map(_plain, re.split('[,;\t"]', line))


def read_ratings(config: QualityConfig) -> list[Rating]:
    if (path := config.ratings) is None:
        return []
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: ratings may be at most {MAX_BYTES // 10**6} MB")
        text = path.read_text("utf-8-sig")
        names = next(filter(_names_teacher, text.splitlines()), "")
        separator = max(",;\t", key=names.count)  # a spreadsheet's depends on its language
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        rows = [(reader.line_num, cells) for row in reader if any(cells := [_plain(cell) for cell in row])]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path}: is not text in UTF-8; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: is not CSV: {error}") from None
    rows = list(dropwhile(lambda row: "teacher" not in row[1], rows))  # a title may stand above the names
    header = rows[0][1] if rows else []
    for name in ("teacher", "lesson", *map(_plain, config.rated)):
        if header.count(name) > 1 or (name not in header and name != "lesson"):
            raise InputError(f"{path}: the header row needs exactly one column named {name}")
    ratings = []
    for line, cells in rows[1:]:
        row = dict(zip(header, cells, strict=False))
        grades = {name: grade for name in config.rated if (grade := row.get(_plain(name)))}
        if any(cells[len(header) :]):
            raise InputError(f"{path}:{line}: has more cells than the header row has names")
        for name, grade in grades.items():
            if grade not in GRADES:
                raise InputError(f"{path}:{line}: {name} must be one of {', '.join(GRADES)}, or empty")
        if (lesson := row.get("lesson", "").removesuffix(".0")) and not lesson.isdecimal():
            raise InputError(f"{path}:{line}: lesson must be a number from report --list, or empty")
        ratings.append(Rating(row.get("teacher", ""), int(lesson) if lesson else None, grades))
    return ratings


def grades_given(ratings: list[Rating], teacher: str | None, lesson: int) -> dict[str, list[str]]:
    """A rating is for its lesson, or else for all its teacher's. No name matches only no name."""
    given: dict[str, list[str]] = {}
    for rating in ratings:
        same_teacher = rating.teacher == _plain(teacher or "")
        if (rating.lesson == lesson and (same_teacher or not rating.teacher)) or (
            rating.lesson is None and same_teacher
        ):
            for name, grade in rating.grades.items():
                given.setdefault(name, []).append(grade)
    return given
