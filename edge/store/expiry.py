"""Deletes what is older than `privacy.keep_days`.

Age is measured on a clock of the database's own, which follows the wall clock while that is trusted
and running time otherwise. A box that boots in 1970 then neither keeps data for ever nor drops it all.
"""

import sqlite3

from edge.store.database import set_aside_files
from edge.store.outbox import MAX_UNSENT

_DAY_S = 86_400


def expire(db: sqlite3.Connection, keep_days: int, ran_s: float, trusted_wall_s: float | None) -> int:
    """Advance the age clock and delete what is due. Returns how many unsent messages were dropped."""
    with db:
        age_s, wall_less_age_s = db.execute("SELECT age_s, trusted_wall_less_age_s FROM stream").fetchone()
        age_s += ran_s
        if trusted_wall_s is not None:
            if wall_less_age_s is not None:
                age_s = max(age_s, trusted_wall_s - wall_less_age_s)
            wall_less_age_s = trusted_wall_s - age_s
        db.execute("UPDATE stream SET age_s = ?, trusted_wall_less_age_s = ?", (age_s, wall_less_age_s))
        oldest = (age_s - keep_days * _DAY_S,)
        deleted = db.execute("DELETE FROM lessons WHERE age_s < ?", oldest).rowcount
        deleted += db.execute("DELETE FROM seat_maps WHERE age_s < ?", oldest).rowcount
        db.execute("DELETE FROM outbox WHERE sent AND age_s < ?", oldest)
        over = "SELECT row FROM outbox WHERE NOT sent ORDER BY row DESC LIMIT -1 OFFSET ?"
        dropped = db.execute(f"DELETE FROM outbox WHERE row IN ({over})", (MAX_UNSENT,)).rowcount
    for aside in set_aside_files(db, *oldest):
        for path in aside.parent.glob(f"{aside.name}*"):
            path.unlink()
    if deleted:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages
    return dropped
