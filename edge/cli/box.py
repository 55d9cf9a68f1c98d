"""`status`, `pause` and `resume`."""

import math
import re
from datetime import datetime, timezone
from pathlib import Path

import typer

from edge.config.load import load_config
from edge.errors import InputError, RunError
from edge.pipeline.clock import Clock
from edge.store import pause as pause_file
from edge.store.status import WHY_CLOSED, read_status

_UNIT_S = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}


def status(config_file: Path, as_json: bool) -> None:
    config = load_config(config_file)
    status = read_status(config.state_dir)
    if status is None:
        raise RunError(f"the daemon has not run with state_dir {config.state_dir}")
    health = status.health
    until = f", until {health.closed_until:%Y-%m-%d %H:%M} UTC" if health.closed_until else ""
    lines = [
        f"{health.site}/{health.room}: {'running' if status.running else 'NOT RUNNING; last seen so'}",
        f"runtime  {health.runtime}",
        f"sampling {health.sample_rate} a second"
        if health.closed_for is None
        else f"closed   {WHY_CLOSED[health.closed_for]}{until}",
        *(f"camera   {camera.name}: {camera.state}" for camera in health.cameras),
        f"clock    {'synchronised' if health.clock_trusted else 'not synchronised'}",
        f"backlog  {health.backlog} messages",
        f"disk     {health.disk_free_mb} MB free",
        *(f"note     {problem}" for problem in status.problems),
    ]
    print(status.model_dump_json() if as_json else "\n".join(lines))
    raise typer.Exit(0 if status.running else 1)


def pause(config_file: Path, length: str | None) -> None:
    config, until_s = load_config(config_file), math.inf
    if length is not None:
        found = re.fullmatch(r"(\d{1,4}(?:\.\d+)?) ?(s|min|m|h|d)", length.lower())
        if not found:
            raise InputError(f"--for {length}: give a number and a unit, such as 45m, 2h or 3d")
        if now_s := Clock(config.trust_clock).trusted_s():
            until_s = now_s + float(found[1]) * _UNIT_S[found[2]]
        else:
            print("The clock is not synchronised, so this pause cannot end by itself")
    config.state_dir.mkdir(0o700, parents=True, exist_ok=True)
    pause_file.pause(config.state_dir, until_s)
    print(
        "Paused until",
        "resume"
        if until_s == math.inf
        else f"{datetime.fromtimestamp(until_s, timezone.utc):%Y-%m-%d %H:%M} UTC",
    )


def resume(config_file: Path) -> None:
    pause_file.resume(load_config(config_file).state_dir)
    print("Not paused")
