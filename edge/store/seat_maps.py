"""The live cameras' seat maps."""

import json
import sqlite3
from collections.abc import Mapping

import numpy as np

from edge.room.seats import SeatMap


def save_seat_maps(db: sqlite3.Connection, maps: Mapping[str, SeatMap]) -> None:
    with db:
        db.executemany(
            "INSERT OR REPLACE INTO seat_maps SELECT ?, ?, ?, ?, age_s FROM stream",
            (
                (
                    name,
                    *seats.size_wh,
                    json.dumps(np.column_stack([seats.heads, seats.held_s]).round(2).tolist()),
                )
                for name, seats in maps.items()
            ),
        )


def load_seat_maps(db: sqlite3.Connection) -> dict[str, SeatMap]:
    maps = {}
    for camera, width_px, height_px, seats in db.execute(
        "SELECT camera, width_px, height_px, seats FROM seat_maps"
    ):
        rows = np.reshape(json.loads(seats), (-1, 4))
        maps[camera] = SeatMap(rows[:, :3], rows[:, 3], (width_px, height_px))
    return maps
