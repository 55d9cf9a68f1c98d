"""The lesson page: one HTML file that fetches nothing."""

import re
import statistics

from jinja2 import Environment, PackageLoader, StrictUndefined

from edge.lesson.summary import Lesson, SeatSummary

_STATE_NAMES = {"look_up": "Heads up", "look_down": "Heads down", "turn": "Turned"}


def _clock(seconds: float) -> str:
    return f"{round(seconds) // 60}:{round(seconds) % 60:02d}"


def _counted(count: int | None, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def _sentences(lesson: Lesson) -> list[str]:
    if not lesson.seen_s:
        return ["The camera gave no usable picture, so nothing is known about this lesson."]
    up, down = lesson.share("look_up"), lesson.share("look_down")
    if up is None or down is None:
        return [
            "Pupils were seen, but too small or too hidden to read."
            if lesson.seats
            else "No seated pupil was seen."
        ]
    people = statistics.median_low(
        window.people for window in lesson.windows if window.people is not None and window.shares
    )
    raisers = sum(bool(seat.counts["hand_raised"]) for seat in lesson.seats)
    sentences = [
        f"About {_counted(people, 'pupil was', 'pupils were')} seen, for {_clock(lesson.seen_s)} minutes.",
        f"Heads were up {up:.0%} of the time, and down {down:.0%}.",
        f"A hand went up {_counted(lesson.total('hand_raised'), 'time', 'times')},"
        f" from {raisers} of {_counted(len(lesson.seats), 'seat', 'seats')}.",
        f"A pupil stood up {_counted(lesson.total('standing'), 'time', 'times')}.",
    ]
    if unread := sum(not seat.read_s for seat in lesson.seats):
        sentences.append(f"{_counted(unread, 'pupil was', 'pupils were')} too small or too hidden to read.")
    return sentences


def _seat_grids(lesson: Lesson) -> dict[str, list[list[SeatSummary | None]]]:
    """Rows of seats, back row first as the teacher sees them, for each camera that has seats of its own."""
    places: dict[str, dict[tuple[int, int], SeatSummary]] = {}
    for seat in lesson.seats:
        ((camera, row, column),) = re.findall(r"^(.*)R(\d+)C(\d+)$", seat.label)
        places.setdefault(camera, {})[int(row), int(column)] = seat
    return {
        camera: [
            [seats.get((row, column)) for column in range(1, max(column for _, column in seats) + 1)]
            for row in range(max(seats)[0], min(min(seats)[0], 1) - 1, -1)
        ]
        for camera, seats in places.items()
    }


def render_page(lesson: Lesson, *, with_seats: bool) -> str:
    templates = Environment(
        loader=PackageLoader("edge.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["clock"] = _clock
    return templates.get_template("page.html").render(
        lesson=lesson,
        sentences=_sentences(lesson),
        states=_STATE_NAMES,
        most_hands=max(
            (window.episodes["hand_raised"] for window in lesson.windows if window.episodes), default=0
        ),
        grids=_seat_grids(lesson) if with_seats else {},
    )
