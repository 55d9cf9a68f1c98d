"""Opens the database: one writer, private files, and the current format."""

import errno
import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edge.errors import InputError, RunError

FILE_NAME = "edge.sqlite"
FORMAT = 1


@contextmanager
def locked(state_dir: Path) -> Iterator[None]:
    """The one right to write under `state_dir`."""
    try:
        state_dir.mkdir(0o700, parents=True, exist_ok=True)
        if not os.access(state_dir, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        folder = os.open(state_dir, os.O_RDONLY)
    except OSError as error:
        raise InputError(
            f"state_dir {state_dir}: {error.strerror}; choose a folder that you can write to"
        ) from None
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RunError(f"{state_dir} is in use by a running classroom-edge; stop that first") from None
        yield
    finally:
        os.close(folder)


@contextmanager
def open_for_writing(state_dir: Path) -> Iterator[sqlite3.Connection]:
    path = state_dir / FILE_NAME
    with locked(state_dir):
        path.touch(0o600)  # SQLite gives its side files the same mode
        with closing(sqlite3.connect(path)) as db:
            _prepare(db, str(path))
            yield db


@contextmanager
def open_for_reading(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """Safe beside a running daemon."""
    path = (state_dir / FILE_NAME).absolute()
    if not path.exists():
        raise RunError(f"nothing is stored in {state_dir}")
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        yield db


def erase(state_dir: Path) -> list[Path]:
    """Delete all that the daemon keeps. Returns what is left, which is someone else's."""
    with locked(state_dir):
        own = (
            f"{FILE_NAME}*",
            "status.json",
            "status.part",
            "engines/*.engine",
            "engines/*.timings",
            "engines/*.part",
        )
        for path in [path for pattern in own for path in state_dir.glob(pattern)]:
            path.unlink()
        with suppress(OSError):
            (state_dir / "engines").rmdir()
        return sorted(state_dir.iterdir())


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
