"""What happened in a lesson, in a few plain sentences."""

import statistics

from edge.lesson.measured import Missing
from edge.lesson.summary import Lesson, WindowSummary
from edge.messages.types import CameraState, LessonType

_STYLES: dict[LessonType, str] = {
    "practice": "mostly the pupils' own work",
    "lecture": "mostly led by the teacher",
    "conversational": "a quick back and forth between teacher and pupils",
    "mixed": "a mix of teaching and the pupils' own work",
}
_FAULTS: dict[CameraState | None, str] = {
    "down": "the camera was down",
    "frozen": "the picture was frozen",
    "covered": "the camera was covered",
    "dark": "the room was too dark",
}


def counted(count: int | None, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"


def duration(seconds: float) -> str:
    if round(seconds) < 90:
        return counted(round(seconds), "second", "seconds")
    return counted(round(seconds / 60), "minute", "minutes")


def gap_cause(window: WindowSummary) -> str | None:
    """Why a window shows nothing, or under half of its time."""
    if window.shares and window.coverage >= 0.5:
        return None
    if window.state == "paused":
        return "paused"
    if window.coverage < 0.5:
        return _FAULTS.get(window.fault, "little usable picture" if window.coverage else "no usable picture")
    return "pupils were too small or too hidden to read" if window.people else "no seated pupil was seen"


def sentences(lesson: Lesson) -> list[str]:
    if not lesson.seen_s:
        why = gap_cause(lesson.windows[0])
        return [
            f"Nothing is known about this lesson: {'the cameras were paused' if why == 'paused' else why}."
        ]
    up, down = lesson.share("look_up"), lesson.share("look_down")
    if up is None or down is None:
        return [
            "Pupils were seen, but too small or too hidden to read."
            if lesson.seats
            else "No seated pupil was seen."
        ]
    people = statistics.median_low(window.people or 0 for window in lesson.windows if window.shares)
    raisers, hands = (
        sum(bool(seat.counts["hand_raised"]) for seat in lesson.seats),
        lesson.total("hand_raised"),
    )
    said = [
        f"About {counted(people, 'pupil was', 'pupils were')} seen, for {duration(lesson.seen_s)}.",
        f"Heads were up {up:.0%} of the time, and down {down:.0%}.",
        f"A hand went up {'once' if hands == 1 else f'{hands} times'}, from {raisers} of"
        f" {counted(len(lesson.seats), 'seat', 'seats')}."
        if hands
        else "No raised hand was seen.",
    ]
    if not isinstance(lesson.st, Missing):
        said.append(f"By posture alone, the lesson was {_STYLES[lesson.st.type]}.")
    if not isinstance(lesson.teacher, Missing) and lesson.teacher.among_pupils_s >= 10:
        said.append(f"The teacher was seen among the desks for {duration(lesson.teacher.among_pupils_s)}.")
    if unread := sum(not seat.read_s for seat in lesson.seats):
        said.append(f"{counted(unread, 'pupil was', 'pupils were')} too small or too hidden to read.")
    return said
