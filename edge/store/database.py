"""Opens the database: one writer, private files, and the current format."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from edge.errors import InputError, RunError

FILE_NAME = "edge.sqlite"
FORMAT = 1


@contextmanager
def open_for_writing(state_dir: Path) -> Iterator[sqlite3.Connection]:
    path = state_dir / FILE_NAME
    with ExitStack() as stack:
        try:
            state_dir.mkdir(0o700, parents=True, exist_ok=True)
            lock = os.open(state_dir / "lock", os.O_CREAT | os.O_RDWR, 0o600)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.touch(0o600)  # SQLite gives its side files the same mode
        except BlockingIOError:
            raise RunError(f"{state_dir} is in use by another classroom-edge") from None
        except OSError as error:
            raise InputError(
                f"state_dir {state_dir}: {error.strerror}; choose a folder that you can write to"
            ) from None
        db = stack.enter_context(closing(sqlite3.connect(path)))
        _prepare(db, str(path))
        yield db


def throwaway() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    _prepare(db, "memory")
    return db


def _prepare(db: sqlite3.Connection, name: str) -> None:
    try:
        found = db.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.DatabaseError as error:
        raise RunError(f"{name}: {error}; move it aside to start afresh") from None
    if found > FORMAT:
        raise RunError(
            f"{name} has format {found}, from a newer classroom-edge; this one reads up to {FORMAT}"
        )
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        db.execute(f"PRAGMA {pragma}")
    for step in range(found + 1, FORMAT + 1):
        script = Path(__file__).with_name(f"format-{step}.sql").read_text(encoding="utf-8")
        db.executescript(f"BEGIN; {script} PRAGMA user_version = {step}; COMMIT;")


def stream_id(db: sqlite3.Connection) -> str:
    return str(db.execute("SELECT id FROM stream").fetchone()[0])
