"""The scripted teacher: at the board, then among the desks, then at the board again."""

from bisect import bisect

import numpy as np

from edge.demo.classroom import Classroom
from edge.demo.figure import Figure, Look, Posture

# Each part of the lesson, and the share of the lesson at which it ends.
_PLAN = (
    ("explaining", 0.11),
    ("writing_on_board", 0.22),
    ("looking_at_board", 0.28),
    ("silent", 0.34),
    ("guiding", 0.66),
    ("showing_media", 0.76),
    ("explaining", 1.0),
)
_AT_BOARD_M, _BEFORE_DESKS_M = 1.0, 0.65


def _walk(room: Classroom, share: float) -> tuple[float, float]:
    """Up the aisle beside the middle column, and back."""
    aisle_m = room.pitch_m[0] / 2 * (room.columns % 2)
    far_m = room.first_row_m + (room.rows - 1) * room.pitch_m[1] * 0.7
    beside_first_m = room.first_row_m - _BEFORE_DESKS_M
    shares = (0, 0.05, 0.45, 0.55, 0.95, 1)
    away_m = np.interp(
        share, shares, (_AT_BOARD_M, beside_first_m, far_m, far_m, beside_first_m, _AT_BOARD_M)
    )
    return aisle_m, float(away_m)


def teacher_at(room: Classroom, look: Look, seconds: float, time_s: float) -> tuple[Figure, str]:
    """The figure, and the action that it shows."""
    part = min(bisect([end for _, end in _PLAN], time_s / seconds), len(_PLAN) - 1)
    action, stir = _PLAN[part][0], float(np.sin(1.3 * time_s))
    if action == "guiding":
        share = (time_s / seconds - _PLAN[part - 1][1]) / (_PLAN[part][1] - _PLAN[part - 1][1])
        place, outwards = _walk(room, share), share < 0.5
        if place[1] < room.first_row_m - _BEFORE_DESKS_M:
            action = "silent" if outwards else "looking_at_board"
        return Figure(look, Posture(stand=1), place, np.pi * outwards), action
    posture = Posture(
        stand=1,
        pitch_rad=0.75 * (action == "showing_media"),
        gesture=(1 + 0.12 * stir) * (action == "explaining"),
        chalk=(0.95 + 0.1 * stir) * (action == "writing_on_board"),
    )
    # Paces to one side and back in each part, so that the parts join.
    begins = _PLAN[part - 1][1] if part else 0
    across_m = _walk(room, 0)[0] + (-1) ** part * np.sin(
        np.pi * (time_s / seconds - begins) / (_PLAN[part][1] - begins)
    )
    return Figure(
        look, posture, (float(across_m), _AT_BOARD_M), np.pi * ("board" not in action) + 0.2 * stir
    ), action
