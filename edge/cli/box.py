"""`status`."""

from pathlib import Path

import typer

from edge.config.load import load_config
from edge.errors import RunError
from edge.store.status import read_status


def status(config_file: Path, as_json: bool) -> None:
    config = load_config(config_file)
    status = read_status(config.state_dir)
    if status is None:
        raise RunError(f"the daemon has not run with state_dir {config.state_dir}")
    health = status.health
    lines = [
        f"{health.site}/{health.room}: {'running' if status.running else 'NOT RUNNING; last seen so'}",
        f"runtime  {health.runtime}{'' if health.keeping_up else ', sampling slower than asked'}",
        *(f"camera   {camera.name}: {camera.state}" for camera in health.cameras),
        f"clock    {'synchronised' if health.clock_trusted else 'not synchronised'}",
        f"backlog  {health.backlog} messages",
        f"disk     {health.disk_free_mb} MB free",
        *(f"note     {problem}" for problem in status.problems),
    ]
    print(status.model_dump_json() if as_json else "\n".join(lines))
    raise typer.Exit(0 if status.running else 1)
