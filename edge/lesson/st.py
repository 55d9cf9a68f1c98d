"""S-T analysis: whose turn each interval was, and what kind of lesson that makes."""

from collections.abc import Sequence
from itertools import pairwise

from pydantic import BaseModel

from edge.lesson.measured import Measured, Missing
from edge.messages.types import LessonType

GAP = "-"
_SLACK_S = 1e-2


class St(BaseModel):
    rt: float
    ch: float
    type: LessonType
    codes: str  # S, T or GAP for each interval
    teacher_in_view: bool  # for half the coded time; if not, note-taking reads as the pupils' own work


def analyse_codes(codes: str, teacher_in_view: bool) -> St | Missing:
    if not (count := len(codes) - codes.count(GAP)):
        return Missing(reason="no pupil was read for half of any interval")
    rt = codes.count("T") / count
    ch = sum(first != second and GAP not in (first, second) for first, second in pairwise(codes)) / count
    kind: LessonType = (
        "practice" if rt <= 0.3 else "lecture" if rt >= 0.7 else "conversational" if ch >= 0.4 else "mixed"
    )
    return St(rt=rt, ch=ch, type=kind, codes=codes, teacher_in_view=teacher_in_view)


def st_analysis(windows: Sequence[Measured]) -> St | Missing:
    coded_s: dict[int, float] = {}
    pupils_s: dict[int, float] = {}
    for window in windows:
        for number, (coded, pupils) in window.intervals.items():
            coded_s[number], pupils_s[number] = (
                coded_s.get(number, 0) + coded,
                pupils_s.get(number, 0) + pupils,
            )

    def code(number: int) -> str:
        if coded_s.get(number, 0) < windows[0].interval_s / 2 - _SLACK_S:
            return GAP
        return "S" if pupils_s[number] >= coded_s[number] / 2 - _SLACK_S else "T"

    codes = "".join(map(code, range(min(coded_s, default=0), max(coded_s, default=-1) + 1)))
    teacher_s = sum(sum(window.teacher_s.values()) for window in windows)
    return analyse_codes(codes, teacher_s >= sum(coded_s.values()) / 2)
