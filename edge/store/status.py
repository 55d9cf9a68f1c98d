"""The file in which the daemon tells local commands how it is."""

import time
from pathlib import Path

from pydantic import BaseModel

from edge.messages.types import HealthMessage

WRITE_EVERY_S = 5.0
_STALE_S = 30.0


class Status(BaseModel):
    running: bool
    health: HealthMessage
    problems: list[str]  # in words, which is why they are not published


def write_status(state_dir: Path, status: Status) -> None:
    part = state_dir / "status.part"
    part.touch(0o600)
    part.write_text(status.model_dump_json(), encoding="utf-8")
    part.replace(state_dir / "status.json")


def read_status(state_dir: Path) -> Status | None:
    """None if the daemon has never run here. One that was killed, or hangs, is not running."""
    path = state_dir / "status.json"
    if not path.exists() or not path.stat().st_size:  # a power cut can leave it empty
        return None
    status = Status.model_validate_json(path.read_bytes())
    return status.model_copy(
        update={"running": status.running and abs(time.time() - path.stat().st_mtime) < _STALE_S}
    )
