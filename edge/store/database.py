"""Opens the database: one writer, private files, and the current format."""

import errno
import fcntl
import logging
import math
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from edge.errors import InputError, RunError

log = logging.getLogger(__name__)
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


def _unfit(path: Path, owner: str) -> str | None:
    with closing(sqlite3.connect(path)) as db:
        try:
            if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                return "it is damaged"
        except sqlite3.OperationalError:  # a full disk or a lock, and no reason to give up the file
            raise
        except sqlite3.DatabaseError:
            return "it is damaged"
        _prepare(db, str(path))
        found = db.execute("SELECT owner FROM stream").fetchone()[0]
        return None if found in (None, owner) else "it comes from another box or room"


@contextmanager
def open_for_writing(state_dir: Path, owner: str = "") -> Iterator[sqlite3.Connection]:
    """A database that is damaged or is another `owner`'s is set aside, and a fresh stream begins."""
    path, aside = state_dir / FILE_NAME, f"{FILE_NAME}.aside-{secrets.token_hex(4)}"
    with locked(state_dir):
        path.touch(0o600)  # SQLite gives its side files the same mode
        if why := _unfit(path, owner):
            log.warning("%s is set aside as %s, and a fresh stream begins: %s", path, aside, why)
            for file in [path, *state_dir.glob(f"{FILE_NAME}-*")]:
                file.rename(state_dir / file.name.replace(FILE_NAME, aside))
            path.touch(0o600)
        with closing(sqlite3.connect(path)) as db:
            _prepare(db, str(path))
            with db:
                db.execute("UPDATE stream SET owner = ? WHERE owner IS NULL", (owner,))
                for file in state_dir.glob(f"{FILE_NAME}.aside-????????") if why else ():
                    db.execute(
                        "INSERT INTO set_aside (name, why) VALUES (?, ?)",
                        (file.name, why if file.name == aside else "earlier"),
                    )
            yield db


def set_aside_files(db: sqlite3.Connection, before_age_s: float = math.inf) -> dict[Path, str]:
    folder = Path(db.execute("PRAGMA database_list").fetchone()[2]).parent
    rows = db.execute("SELECT name, why FROM set_aside WHERE age_s < ?", (before_age_s,))
    return {folder / name: why for name, why in rows if (folder / name).exists()}


@contextmanager
def open_for_reading(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """Safe beside a running daemon."""
    path = (state_dir / FILE_NAME).absolute()
    if not path.exists():
        raise RunError(f"nothing is stored in {state_dir}")
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        yield db


def erase(state_dir: Path) -> list[Path]:
    """Delete all that the daemon keeps, but not a pause. Returns what else is left, which is not ours."""
    with locked(state_dir):
        own = (
            f"{FILE_NAME}*",
            "status.json",
            "status.part",
            "pause.part",
            "glance.json",
            "glance.part",
            "pages/*-*.html",
            "pages/*-*.part",
            "links/*.link",
            "links/*.part",
            "engines/*.engine",
            "engines/*.timings",
            "engines/*.part",
        )
        for path in [path for pattern in own for path in state_dir.glob(pattern)]:
            path.unlink()
        for folder in ("engines", "pages", "links"):
            with suppress(OSError):
                (state_dir / folder).rmdir()
        return sorted(path for path in state_dir.iterdir() if path.name != "pause")


def throwaway() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    _prepare(db, "memory")
    return db


def _prepare(db: sqlite3.Connection, name: str) -> None:
    found = db.execute("PRAGMA user_version").fetchone()[0]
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
