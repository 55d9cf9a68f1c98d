"""What the teacher is doing, from head, hand and body."""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats, Ints
from edge.room.teacher import FRONT, Teacher
from edge.vision.names import KEYPOINTS

TEACHER_ACTIONS = ("explaining", "writing_on_board", "looking_at_board", "showing_media", "silent", "guiding")
UNSEEN = -1
_EXPLAINING, _SILENT = map(TEACHER_ACTIONS.index, ("explaining", "silent"))
_SHOULDERS, _ELBOWS, _WRISTS = (
    np.s_[(first := KEYPOINTS.index(f"left_{joint}")) : first + 2] for joint in ("shoulder", "elbow", "wrist")
)
_BACK_TURNED = -0.3
_LEVEL_FOREARM_SIZES = 0.6  # a wrist less far under its elbow is held out
_HIGH_HAND_SIZES = 0.5  # and one less far under its shoulder is up
_LEAST_CONFIDENCE = 0.2
_VOTE_S = 1.5  # on each side
_GESTURE_VOTES = 2.5  # hands rest between the gestures of one explanation


def _action(teacher: Teacher) -> str:
    if teacher.zone != FRONT:
        return "guiding"
    points = teacher.person.keypoints[0]
    down_sizes, shown = points[:, 1] / teacher.person.heads[0, 2], points[_WRISTS, 2] > _LEAST_CONFIDENCE
    if teacher.facing < _BACK_TURNED:
        high = shown & (down_sizes[_WRISTS] - down_sizes[_SHOULDERS] < _HIGH_HAND_SIZES)
        return "writing_on_board" if high.any() else "looking_at_board"
    if (shown & (down_sizes[_WRISTS] - down_sizes[_ELBOWS] < _LEVEL_FOREARM_SIZES)).any():
        return "explaining"
    return "showing_media" if teacher.person.chance("look_down")[0] > 0.5 else "silent"


def teacher_actions(teachers: Sequence[Teacher | None], durations_s: Floats) -> Ints:
    """Each sample's index in TEACHER_ACTIONS, by a vote of the samples around it, or UNSEEN."""
    actions = np.array([TEACHER_ACTIONS.index(_action(each)) if each else UNSEEN for each in teachers])
    votes_s = (actions[:, None] == np.arange(len(TEACHER_ACTIONS))) * durations_s[:, None]
    totals_s = np.pad(votes_s.cumsum(0), ((1, 0), (0, 0)))
    middles_s = durations_s.cumsum() - durations_s / 2
    first, last = middles_s.searchsorted([middles_s - _VOTE_S, middles_s + _VOTE_S])
    around_s = totals_s[last] - totals_s[first] + 1e-3 * votes_s
    winners = around_s.argmax(1)
    gestures = (winners == _SILENT) & (_GESTURE_VOTES * around_s[:, _EXPLAINING] > around_s[:, _SILENT])
    return np.where(actions == UNSEEN, UNSEEN, np.where(gestures, _EXPLAINING, winners))
