"""`report`, `replay`, `export` and `erase`."""

import math
import sys
from datetime import datetime, timedelta, timezone
from pathlib import Path

import typer

from edge.config.load import load_config
from edge.errors import InputError, RunError
from edge.publish.call import call_broker
from edge.store import database
from edge.store.outbox import Outbox


def _moment(option: str, text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        raise InputError(f"{option} {text}: write it as 2027-01-04 or 2027-01-04T09:00:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def _range_s(start: str | None, end: str | None) -> tuple[float, float]:
    from_s = _moment("--from", start).timestamp() if start else -math.inf
    to_s = (
        (_moment("--to", end) + timedelta(days=len(end) <= len("2027-01-04"))).timestamp()
        if end
        else math.inf
    )
    if to_s <= from_s:
        raise InputError("--to must come after --from")
    return from_s, to_s


def report(config_file: Path, out: Path | None, number: int | None, seats: bool) -> None:
    """Without `out`, lists the lessons."""
    from edge.report.files import make_folder, write_lesson
    from edge.report.page import render_page
    from edge.store.lessons import stored_lessons
    from edge.store.loading import earlier_lessons, load_lesson

    config = load_config(config_file)
    with database.open_for_reading(config.state_dir) as db:
        periods = {period.seq: period for period in stored_lessons(db)}
        if not periods:
            raise RunError(f"no lesson is stored in {config.state_dir}")
        if out is None:
            for seq, period in periods.items():
                start = f"{period.start:%Y-%m-%d %H:%M} UTC"
                print(f"{seq:5}  {start}  {period.seconds // 60:3} min  {period.source}")
            return
        if number is not None and number not in periods:
            raise InputError(f"lesson {number} is not stored; --list shows those that are")
        make_folder(out)
        lesson = load_lesson(db, number or max(periods), config)
        page = render_page(lesson, with_seats=seats, earlier=earlier_lessons(db, lesson), zone=config.zone)
        write_lesson(lesson, out, page)
    print(f"Wrote {out / 'report.html'}")


def replay(config_file: Path, start: str | None, end: str | None) -> None:
    config, range_s = load_config(config_file), _range_s(start, end)
    with database.open_for_reading(config.state_dir) as db:
        letters = list(Outbox(db).between(*range_s))
    if config.mqtt is None:
        sys.stdout.buffer.writelines(letter.payload + b"\n" for letter in letters)
        return
    with call_broker(config.mqtt) as call:
        for letter in letters:
            call.publish(letter.topic, letter.payload)
    print(f"The broker took {len(letters)} messages")


def export(config_file: Path, out: Path, form: str, seats: bool, start: str | None, end: str | None) -> None:
    from edge.ops.export import export_messages, export_seats
    from edge.report.files import make_folder

    config, range_s = load_config(config_file), _range_s(start, end)
    with database.open_for_reading(config.state_dir) as db:
        make_folder(out)
        written = export_messages(db, out, form, *range_s) | (
            export_seats(db, out, form, *range_s) if seats else {}
        )
    for path, rows in written.items():
        print(f"{path}: {rows} rows")


def erase(config_file: Path, yes: bool) -> None:
    state_dir = load_config(config_file).state_dir
    if not yes:
        typer.confirm(
            f"Delete the seat maps, counts, pages, links and messages in {state_dir}, unsent ones too?",
            abort=True,
        )
    left = database.erase(state_dir) if state_dir.exists() else []
    print(f"Erased all that classroom-edge kept in {state_dir}")
    for path in left:
        print(f"Left alone, as classroom-edge did not write it: {path}")
