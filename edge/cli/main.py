"""The commands. Each imports what it needs when it runs, so that `--help` and `check` start quickly."""

import signal
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from edge.cli import models
from edge.cli.exits import command_group, on_signals, run_commands

app = command_group("Counts classroom behaviours on this box, and publishes only anonymous room totals.")
ConfigFile = Annotated[Path, typer.Option("--config", metavar="FILE", help="The YAML config.")]
OutFolder = Annotated[
    Path,
    typer.Option("--out", metavar="DIR", help="Where to write report.html, lesson.json and the CSV files."),
]


@app.command()
def run(config: ConfigFile) -> None:
    """Read the cameras, count, and publish."""
    stop, reload = on_signals(signal.SIGTERM, signal.SIGINT), on_signals(signal.SIGHUP)
    from edge.config.load import load_config

    load_config(config)  # a mistake is reported before the slow imports
    from edge.pipeline import daemon

    daemon.serve(lambda: load_config(config), stop, reload)


class View(str, Enum):
    PUPILS = "pupils"
    TEACHER = "teacher"


@app.command()
def analyse(
    source: Annotated[Path, typer.Argument(help="A video file, or a folder of frames.")],
    out: OutFolder,
    second: Annotated[Path | None, typer.Argument(help="The same lesson from a second camera.")] = None,
    second_view: Annotated[
        View, typer.Option(help="What SECOND shows, when there is no config.")
    ] = View.TEACHER,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A config, whose sources the recordings replace.")
    ] = None,
    fps: Annotated[
        float | None, typer.Option(min=0.01, max=240, help="The rate of a folder of frames.")
    ] = None,
    seats: Annotated[bool, typer.Option("--seats", help="Show each seat on the page.")] = False,
) -> None:
    """Turn a recorded lesson into a page. Keeps no state and publishes nothing."""
    from edge.cli import lessons

    lessons.analyse([source, second] if second else [source], out, config, fps, seats, second_view.value)


@app.command()
def demo(
    out: OutFolder, seconds: Annotated[int, typer.Option(min=30, max=3600, help="The lesson's length.")] = 120
) -> None:
    """Run a rendered lesson through the real engines, and compare the counts with its script."""
    from edge.cli import lessons

    lessons.demo(out, seconds)


@app.command()
def inspect(
    images: Annotated[list[Path], typer.Argument(metavar="IMAGE...", help="Pictures to read.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON line for each picture.")] = False,
    min_score: Annotated[float, typer.Option(min=0, max=1, help="Leave out people who score lower.")] = 0.5,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write marked copies, which show faces, here.")
    ] = None,
    site_model: Annotated[Path | None, typer.Option(metavar="DIR", help="From adapt fit.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Use this config's models.")] = None,
) -> None:
    """Show what the engines see in pictures."""
    from edge.cli import pictures

    pictures.inspect(images, as_json, min_score, draw, site_model, config)


@app.command()
def check(config: ConfigFile) -> None:
    """Validate a config, without touching hardware."""
    from edge.config.load import load_config
    from edge.config.ratings import read_ratings

    settings = load_config(config)
    read_ratings(settings.teaching_quality)
    cameras = ", ".join(f"{camera.name} ({camera.view})" for camera in settings.cameras)
    way_out = "standard output"
    if mqtt := settings.mqtt:
        way_out = "{}:{} {} TLS".format(*mqtt.address, "with" if mqtt.uses_tls else "without")
    print(f"OK: {settings.site}/{settings.room}, cameras {cameras}, messages to {way_out}")


@app.command()
def status(
    config: ConfigFile, as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False
) -> None:
    """Show what the daemon is doing. Exits 1 if it is not running."""
    from edge.cli import box

    box.status(config, as_json)


@app.command()
def pause(
    config: ConfigFile,
    length: Annotated[
        str | None, typer.Option("--for", metavar="TIME", help="Such as 45m, 2h or 3d.")
    ] = None,
) -> None:
    """Close the cameras until `resume`, or for a while. It outlasts a restart."""
    from edge.cli import box

    box.pause(config, length)


@app.command()
def resume(config: ConfigFile) -> None:
    """End a pause."""
    from edge.cli import box

    box.resume(config)


@app.command()
def watch(
    config: ConfigFile, once: Annotated[bool, typer.Option("--once", help="Print it once.")] = False
) -> None:
    """Show the live seat grid, every 3 seconds. It only reads."""
    from edge.cli import teachers

    teachers.watch(config, once)


@app.command()
def link(
    config: ConfigFile,
    teacher: Annotated[str, typer.Option(metavar="NAME", help="As the timetable names them.")] = "",
    revoke: Annotated[bool, typer.Option("--revoke", help="Stop this teacher's link from working.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="List the teachers who have a link.")] = False,
) -> None:
    """Print a new secret link to a teacher's lessons, with its QR code."""
    from edge.cli import teachers

    teachers.link(config, teacher, revoke, listing)


@app.command()
def doctor(config: ConfigFile) -> None:
    """Check the engines, cameras, clock, disk and broker, and name each fix. Exits 1 on a failure."""
    from edge.cli import checks

    checks.doctor(config)


@app.command()
def calibrate(
    config: ConfigFile,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to watch.")] = 30,
    picture: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each view, with people blurred, here.")
    ] = None,
) -> None:
    """Print the seat map, and warn of rows too small to read."""
    from edge.cli import checks

    checks.calibrate(config, seconds, picture)


From = Annotated[
    str | None,
    typer.Option("--from", metavar="TIME", help="A date or time in ISO form; UTC unless it says otherwise."),
]
To = Annotated[
    str | None, typer.Option("--to", metavar="TIME", help="The last day, or the time to stop before.")
]


class Form(str, Enum):
    CSV = "csv"
    JSON = "json"


@app.command()
def report(
    config: ConfigFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the lesson's files.")] = Path(
        "lesson"
    ),
    lesson: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="From --list; the latest by default.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the stored lessons.")] = False,
    seats: Annotated[bool, typer.Option("--seats", help="Show each seat on the page.")] = False,
) -> None:
    """Write a stored lesson's page."""
    from edge.cli import records

    records.report(config, None if listing else out, lesson, seats)


@app.command()
def replay(config: ConfigFile, start: From = None, end: To = None) -> None:
    """Send kept messages again, byte for byte."""
    from edge.cli import records

    records.replay(config, start, end)


@app.command()
def export(
    config: ConfigFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the files.")],
    form: Annotated[Form, typer.Option("--format")] = Form.CSV,
    seats: Annotated[
        bool, typer.Option("--seats", help="Also write the per-seat counts, which are never sent.")
    ] = False,
    start: From = None,
    end: To = None,
) -> None:
    """Write a copy of the kept window and lesson messages."""
    from edge.cli import records

    records.export(config, out, form.value, seats, start, end)


@app.command()
def erase(
    config: ConfigFile, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Delete all that this box keeps."""
    from edge.cli import records

    records.erase(config, yes)


@app.command()
def privacy(config: ConfigFile) -> None:
    """Print exactly what this config sees, keeps and sends."""
    from edge.config.load import load_config
    from edge.ops.inventory import inventory

    print("\n".join(inventory(load_config(config))))


app.add_typer(models.engines, name="engines")
app.add_typer(models.adapt, name="adapt")


def main() -> None:
    run_commands(app)
