"""Each pupil's activity, and whether a sample is the pupils' or the teacher's."""

import numpy as np

from edge.arrays import Bools, Floats, Ints
from edge.behaviour.teaching import TEACHER_ACTIONS
from edge.config.measures import MeasuresConfig
from edge.room.view import Readings
from edge.vision.names import BEHAVIOURS, CLASSES, HEAD_STATES

ACTIVITIES = ("raising_hand", "speaking", "discussing", "writing", "reading", "listening", "inattentive")
UNREAD = -1
_DICTATING = [TEACHER_ACTIONS.index(name) for name in ("explaining", "writing_on_board")]


def _share(doing: Bools, read: Bools) -> Floats:
    share: Floats = (doing & read).sum(1) / np.maximum(read.sum(1), 1)
    return share


class ActivityReader:
    def __init__(self, measures: MeasuresConfig) -> None:
        self._measures = measures
        self._alone_s: Floats = np.zeros(0)  # how long each seat has been turned while the class was not

    def read(self, readings: Readings, active: Bools, durations_s: Floats) -> Ints:
        """(samples, seats) indices in ACTIVITIES, or UNREAD. `active` marks the episodes under way."""
        hand, standing = (active[..., BEHAVIOURS.index(act)] for act in ("hand_raised", "standing"))
        lying, phone, writing = (
            readings.chances[..., CLASSES.index(name)] > 0.5 for name in ("lying", "phone", "writing")
        )
        state = readings.chances[..., : len(HEAD_STATES)].argmax(2)
        down, turned = ((state == HEAD_STATES.index(name)) & readings.read for name in ("look_down", "turn"))
        together = (_share(turned, readings.read) >= self._measures.discussing_share) & (turned.sum(1) > 1)
        alone = turned & ~together[:, None]
        self._alone_s = np.pad(self._alone_s, (0, alone.shape[1] - len(self._alone_s)))
        strayed = np.zeros_like(alone)
        for index, duration_s in enumerate(durations_s.tolist()):
            self._alone_s = (self._alone_s + duration_s) * alone[index]
            strayed[index] = self._alone_s > self._measures.turned_alone_s + 1e-6
        first_match = (
            (hand, "raising_hand"),
            (standing, "speaking"),
            (lying | phone, "inattentive"),
            (turned & together[:, None], "discussing"),
            (down & writing, "writing"),
            (down, "reading"),
            (strayed, "inattentive"),
        )
        activities = np.select(
            [shown for shown, _ in first_match],
            [ACTIVITIES.index(name) for _, name in first_match],
            ACTIVITIES.index("listening"),
        )
        return np.where(readings.read, activities, UNREAD)


def pupils_turn(activities: Ints, teacher_actions: Ints, working_share: float) -> Bools:
    """Which samples are S. Heads down while the teacher explains or writes are taking notes, which is T."""

    def doing(*names: str) -> Bools:
        return np.isin(activities, [ACTIVITIES.index(name) for name in names])

    own_work = doing("reading", "writing") & ~np.isin(teacher_actions, _DICTATING)[:, None]
    working = _share(own_work | doing("discussing", "raising_hand"), activities != UNREAD)
    turn: Bools = doing("speaking").any(1) | (working > working_share)
    return turn
