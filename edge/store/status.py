"""The files in which the daemon tells local commands how it is."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from edge.messages.types import HealthMessage
from edge.store.pages import replace_private

WRITE_EVERY_S = 5.0
GLANCE_EVERY_S = 3.0
WHY_CLOSED = {"timetable": "outside lessons", "pause": "paused", "clock": "until the clock is synchronised"}
_STALE_S = 30.0


class Status(BaseModel):
    running: bool
    health: HealthMessage
    problems: list[str]  # in words, which is why they are not published


def write_status(state_dir: Path, status: Status) -> None:
    replace_private(state_dir / "status.json", status.model_dump_json())


def write_glance(state_dir: Path, states: Mapping[str, str]) -> None:
    """Each seat's state just now, for `watch`. With no seats to show, no file is left."""
    if states:
        replace_private(state_dir / "glance.json", json.dumps(states))
    else:
        (state_dir / "glance.json").unlink(missing_ok=True)


def read_glance(state_dir: Path) -> dict[str, str]:
    path = state_dir / "glance.json"
    with suppress(FileNotFoundError):
        if abs(time.time() - path.stat().st_mtime) < 4 * GLANCE_EVERY_S:
            return dict(json.loads(path.read_bytes()))
    return {}


def read_status(state_dir: Path) -> Status | None:
    """None if the daemon has never run here. One that was killed, or hangs, is not running."""
    path = state_dir / "status.json"
    if not path.exists() or not path.stat().st_size:  # a power cut can leave it empty
        return None
    status = Status.model_validate_json(path.read_bytes())
    return status.model_copy(
        update={"running": status.running and abs(time.time() - path.stat().st_mtime) < _STALE_S}
    )
