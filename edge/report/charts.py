"""The figures of the page's charts, ready to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from edge.lesson.grades import SeatGrades
from edge.lesson.scores import Engagement
from edge.lesson.st import GAP
from edge.lesson.summary import Lesson
from edge.report.sentences import gap_cause

_SHADES = 5


@dataclass(frozen=True)
class HeatMap:
    title: str
    cells: dict[
        str, tuple[str, int]
    ]  # each seat's text, and its shade from 0; a seat that is absent is unknown


def stacked(columns: Sequence[Mapping[str, float] | None]) -> dict[str, str]:
    """An SVG path for each name, and for "gap". Columns are 1 wide, and shares stack upwards from y = 100."""
    paths = dict[str, str]()
    for x, column in enumerate(columns):
        top = 100.0
        for name, share in ({"gap": 1.0} if column is None else column).items():
            if share > 0:
                paths[name] = paths.get(name, "") + f"M{x} {top:.1f}h1v{-100 * share:.1f}h-1z"
            top -= 100 * share
    return paths


def gaps(lesson: Lesson) -> list[tuple[float, float, str]]:
    """Each gap's start and end in seconds from the lesson's start, and its cause."""
    found, start_s = [], 0
    for cause, windows in groupby(lesson.windows, gap_cause):
        end_s = start_s + sum(window.seconds for window in windows)
        found += [(float(start_s), float(end_s), cause)] if cause else []
        start_s = end_s
    return found


def st_curve(codes: str) -> tuple[str, list[tuple[int, int]], int]:
    """The path, which steps right for T and up for S; where gaps fall on it; and its square's side."""
    breaks, x, y = [], 0, 0
    for code, run in groupby(codes):
        count = len(list(run))
        breaks += [(x, y)] * (code == GAP)
        x, y = x + count * (code == "T"), y + count * (code == "S")
    steps = codes.replace(GAP, "").replace("T", "h1").replace("S", "v-1")
    return f"M0 0{steps}", breaks, max(x, y)


def _heat_map(
    title: str, values: Mapping[str, float | None], form: str, most: float | None = None
) -> HeatMap:
    known = {label: value for label, value in values.items() if value is not None}
    most = most or max(known.values(), default=0) or 1
    return HeatMap(
        title,
        {label: (form.format(value), round(value / most * (_SHADES - 1))) for label, value in known.items()},
    )


def heat_maps(lesson: Lesson) -> list[HeatMap]:
    up = {
        seat.label: min((seat.seconds["look_up"] or 0) / seat.read_s, 1)
        for seat in lesson.seats
        if seat.read_s
    }
    maps = [
        _heat_map("Hands raised", {seat.label: seat.counts["hand_raised"] for seat in lesson.seats}, "{}"),
        _heat_map("Times stood up", {seat.label: seat.counts["standing"] for seat in lesson.seats}, "{}"),
        _heat_map(
            "Time with the head up, in %", {label: 100 * share for label, share in up.items()}, "{:.0f}", 100
        ),
    ]
    if isinstance(engagement := lesson.scores.get("engagement"), Engagement) and engagement.seats:
        percents = {label: 100 * value for label, value in engagement.seats.items()}
        maps.append(_heat_map("Engagement, out of 100", percents, "{:.0f}", 100))
    if isinstance(grades := lesson.scores.get("seat_grades"), SeatGrades):
        shades = _heat_map("", {label: max(seat.score, 0) for label, seat in grades.value.items()}, "").cells
        maps.append(
            HeatMap("Grades", {label: (seat.grade, shades[label][1]) for label, seat in grades.value.items()})
        )
    return maps
