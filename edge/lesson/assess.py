"""From what was kept of a lesson to its measures, and to the scores that are switched on."""

from collections.abc import Callable, Mapping, Sequence

from edge.behaviour.actions import ACTIONS, Role
from edge.behaviour.activities import ACTIVITIES
from edge.behaviour.teaching import TEACHER_ACTIONS
from edge.config.measures import Score
from edge.config.quality import Measurable, QualityConfig
from edge.config.types import Config
from edge.lesson import scores
from edge.lesson.grades import seat_grades
from edge.lesson.measured import LEAST_SEEN_S, Measured, Missing, shares_of, summed
from edge.lesson.quality import Quality, teaching_quality
from edge.lesson.st import St, st_analysis
from edge.lesson.summary import Kept, Lesson, Scored, Share, TeacherSummary
from edge.room.teacher import FRONT, ZONES

Grades = Mapping[str, Sequence[str]] | Missing  # given by people, for each rated indicator
_NOBODY = Missing(reason="no pupil was read")


def teacher_summary(windows: Sequence[Measured]) -> TeacherSummary | Missing:
    actions_s, zones_s = (
        summed([each.teacher_s for each in windows]),
        summed([each.zones_s for each in windows]),
    )
    if sum(actions_s.values()) < LEAST_SEEN_S:
        return Missing(reason=f"the teacher was {'hardly' if actions_s else 'not'} seen")
    return TeacherSummary(
        seen_s=sum(zones_s.values()),
        front_s=zones_s.get(FRONT, 0),
        among_pupils_s=sum(seconds for zone, seconds in zones_s.items() if zone != FRONT),
        actions=shares_of(TEACHER_ACTIONS, actions_s),
        zones=shares_of(ZONES, zones_s),
    )


def quality_of(
    head_up: float,
    hands: int,
    read_s: float,
    participation: float,
    st: St | Missing,
    grades: Grades,
    config: QualityConfig,
) -> Quality | Missing:
    measured: dict[Measurable, float | None] = {
        "head_up": head_up,
        "hands": hands * 3600 / read_s,
        "participation": participation,
        "ch": st.ch if isinstance(st, St) else None,
    }
    return grades if isinstance(grades, Missing) else teaching_quality(measured, grades, config)


def _actions(kept: Kept, role: Role) -> dict[str, Share | Missing]:
    found: dict[str, Share | Missing] = {}
    for name in ACTIONS[role]:
        parts = [shown[name] for window in kept.windows if name in (shown := window.actions_s[role])]
        judged_s = sum(judged_s for _, judged_s in parts)
        found[name] = (
            Share(value=sum(s for s, _ in parts) / judged_s) if parts else Missing(reason="not available")
        )
    return found


def assess(kept: Kept, config: Config, grades: Grades) -> Lesson:
    windows = [window.measured for window in kept.windows]
    st, head_up = st_analysis(windows), kept.share("look_up")
    raised = [count > 0 for seat in kept.seats if (count := seat.counts["hand_raised"]) is not None]
    activities_s = summed([window.activities_s for window in windows])

    def quality() -> Scored:
        if head_up is None or not raised:
            return _NOBODY
        hands, read_s = kept.total("hand_raised") or 0, sum(window.read_s for window in kept.windows)
        return quality_of(
            head_up, hands, read_s, sum(raised) / len(raised), st, grades, config.teaching_quality
        )

    scorers: dict[Score, Callable[[], Scored]] = {
        "engagement": lambda: scores.engagement(windows, kept.engaged_s),
        "expression": lambda: scores.expression(windows),
        "concentration": lambda: scores.concentration(windows),
        "seat_grades": lambda: seat_grades(kept.recounts, kept.tags.kind, config.seat_grades),
        "teaching_quality": quality,
    }
    return Lesson(
        **dict(kept),
        head_up_rate=_NOBODY if head_up is None else head_up,
        participation=sum(raised) / len(raised) if raised else _NOBODY,
        activities=shares_of(ACTIVITIES, activities_s) if activities_s else _NOBODY,
        actions={role: _actions(kept, role) for role in ACTIONS},
        teacher=teacher_summary(windows),
        st=st,
        scores={name: scorers[name]() for name in config.scores},
    )
