"""The lesson page: one HTML file that fetches nothing."""

from collections.abc import Sequence
from datetime import datetime, timezone, tzinfo
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from edge.lesson.st import St
from edge.lesson.summary import Lesson
from edge.report import charts, seating
from edge.report.sentences import duration, gap_cause, sentences
from edge.room.teacher import FRONT

_WORDS = {
    "look_up": "Heads up",
    "look_down": "Heads down",
    "turn": "Turned",
    "gap": "Not seen",
    "raising_hand": "Raising a hand",
    "speaking": "Standing to speak",
    "listening": "Facing the front",
    "discussing": "Turned together",
    "inattentive": "Turned away, head on desk, or phone",
    "explaining": "Explaining with gestures",
    "silent": "Facing the class, hands at rest",
    "showing_media": "Looking down at notes or a screen",
    "writing_on_board": "Writing on the board",
    "looking_at_board": "Looking at the board",
    "guiding": "Among the desks",
    "front": "At the front",
    "head_up": "Head-up rate",
    "hands": "Hands per pupil-hour",
    "ch": "Ch",
}


def _clock(seconds: float) -> str:
    return f"{round(seconds) // 60}:{round(seconds) % 60:02d}"


@cache
def templates() -> Environment:
    found = Environment(
        loader=PackageLoader("edge.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters |= {
        "clock": _clock,
        "duration": duration,
        "percent": "{:.0%}".format,
        "words": lambda name: _WORDS.get(name) or name.replace("_", " ").capitalize(),
    }
    found.tests["missing"] = lambda value: hasattr(value, "reason")
    found.globals |= {"stacked": charts.stacked, "st_curve": charts.st_curve, "gap_cause": gap_cause}
    return found


def _teacher_places(lesson: Lesson) -> list[dict[str, float]]:
    columns = []
    for window in lesson.windows:
        front_s, seen_s = window.measured.zones_s.get(FRONT, 0), sum(window.measured.zones_s.values())
        seconds = {"front": front_s, "guiding": seen_s - front_s, "gap": window.seconds - seen_s}
        columns.append({name: part_s / window.seconds for name, part_s in seconds.items()})
    return columns


def render_page(
    lesson: Lesson,
    *,
    with_seats: bool,
    earlier: Sequence[tuple[datetime, St]] = (),
    zone: tzinfo = timezone.utc,
) -> str:
    hands = [window.episodes["hand_raised"] if window.episodes else None for window in lesson.windows]
    most_hands = max(filter(None, hands), default=0)
    heads = [
        window.shares
        and {state: share * window.coverage for state, share in window.shares.items()}
        | {"gap": 1 - window.coverage}
        for window in lesson.windows
    ]
    return (
        templates()
        .get_template("page.html")
        .render(
            lesson=lesson,
            zone=zone,
            sentences=sentences(lesson),
            gaps=charts.gaps(lesson),
            heads=heads,
            hands=[None if count is None else {"hand": count / (most_hands or 1)} for count in hands],
            most_hands=most_hands,
            halves=seating.front_and_back(lesson.seats),
            grids=seating.grids(seat.label for seat in lesson.seats) if with_seats else {},
            heat_maps=charts.heat_maps(lesson) if with_seats else [],
            places=_teacher_places(lesson),
            earlier=earlier,
        )
    )
