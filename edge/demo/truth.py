"""What was counted, beside what the script made happen."""

from edge.demo.script import Script
from edge.lesson.measured import Missing
from edge.lesson.summary import Lesson


def _percent(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.0%}"


def compare(lesson: Lesson, script: Script) -> list[tuple[str, str, str]]:
    """Rows of a name, the counted value and the true one."""
    rows = [("Pupils", str(len(lesson.seats)), str(len(script.pupils)))]
    rows.append(
        (
            "  in the right seat",
            str(sum(seat.label in script.pupils for seat in lesson.seats)),
            str(len(script.pupils)),
        )
    )
    for kind, name in (
        ("hand_raised", "Hands raised"),
        ("standing", "Stood up"),
        ("look_down", "Looked down"),
        ("turn", "Turned"),
    ):
        total, truth = lesson.total(kind), str(script.count(kind))
        right = sum(min(seat.counts[kind] or 0, script.count(kind, seat.label)) for seat in lesson.seats)
        rows += [
            (name, "unknown" if total is None else str(total), truth),
            ("  at the right seat", str(right), truth),
        ]
    for state, name in (
        ("look_up", "Time with head up"),
        ("look_down", "Time with head down"),
        ("turn", "Time turned"),
    ):
        rows.append((name, _percent(lesson.share(state)), _percent(script.share(state))))
    doing = [script.teacher_action(second + 0.5) for second in range(int(script.seconds))]
    for action in ("explaining", "writing_on_board", "guiding"):
        seen = None if isinstance(lesson.teacher, Missing) else lesson.teacher.actions[action]
        rows.append(
            (
                f"Teacher {action.replace('_', ' ')}",
                _percent(seen),
                _percent(doing.count(action) / len(doing)),
            )
        )
    return rows
