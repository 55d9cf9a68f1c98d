"""`link` and `watch`."""

import os
import time
from contextlib import suppress
from pathlib import Path

import segno
from rich.console import Console, Group
from rich.live import Live

from edge.config.load import load_config
from edge.config.types import Config
from edge.errors import InputError, RunError
from edge.pipeline.identity import owner_of
from edge.store import pages
from edge.store.database import open_for_reading
from edge.store.status import GLANCE_EVERY_S, read_glance, read_status


def link(config_file: Path, teacher: str, revoke: bool, listing: bool) -> None:
    config = load_config(config_file)
    if listing:
        for name in sorted(pages.linked_teachers(config.state_dir).values()):
            print(name or "(lessons with no teacher named)")
        return
    if revoke:
        if not pages.revoke_link(config.state_dir, teacher):
            raise InputError("that teacher has no link; --list shows who has")
        print("Revoked")
        return
    if config.web is None:
        raise InputError(f"{config_file}: has no web section, so there is nothing for a link to open")
    names = {entry.teacher or "" for entry in config.timetable.lessons} if config.timetable else {""}
    if teacher not in names:
        known = ", ".join(sorted(filter(None, names))) or "nobody"
        raise InputError(f"--teacher must be a teacher in the timetable, which names {known}")
    if config.state_dir.exists() and config.state_dir.stat().st_uid != os.geteuid():
        raise InputError(f"run this as {config.state_dir.owner()}, or the daemon could not read the link")
    url = f"{config.web.base_url}/{pages.new_link(config.state_dir, owner_of(config), teacher)}/"
    print(url)
    code = segno.make(url)
    code.terminal(border=2)
    print("It is shown only now. Any earlier link of this teacher's has stopped working.")


def _screen(config: Config) -> Group:
    from edge.report.grid import seat_grid
    from edge.store.lessons import open_lessons
    from edge.store.loading import load_seats

    if (status := read_status(config.state_dir)) is None:
        raise RunError(f"the daemon has not run with state_dir {config.state_dir}")
    with open_for_reading(config.state_dir) as db:
        seats = [seat for period in open_lessons(db)[-1:] for seat in load_seats(db, period.seq)]
    return Group(*seat_grid(status, read_glance(config.state_dir), seats))


def watch(config_file: Path, once: bool) -> None:
    config, console = load_config(config_file), Console()
    if once or not console.is_terminal:
        console.print(_screen(config))
        return
    with (
        Live(_screen(config), console=console, auto_refresh=False, screen=True) as live,
        suppress(KeyboardInterrupt),
    ):
        while True:
            live.update(_screen(config), refresh=True)
            time.sleep(GLANCE_EVERY_S)
