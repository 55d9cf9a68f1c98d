"""`analyse` and `demo`."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from edge.capture.frames import Recording
from edge.capture.recordings import open_recordings
from edge.config.load import load_config
from edge.config.types import CameraConfig, Config
from edge.demo.lesson import demo_lesson
from edge.demo.truth import compare
from edge.errors import InputError
from edge.inference.engines import Models, open_engines, user_cache
from edge.inference.temporal import load_temporal
from edge.lesson.summary import Lesson
from edge.pipeline import recorded
from edge.report.files import make_folder, write_lesson
from edge.report.page import render_page


def _cameras(config: Config, sources: list[Path], fps: float | None) -> list[CameraConfig]:
    """Each source replaces one of the config's in turn, so a side-by-side recording feeds both halves."""
    configured = list(dict.fromkeys(camera.source for camera in config.cameras))
    if len(sources) > len(configured):
        raise InputError("two recordings need a config with two sources, or no config")
    replacing = dict(zip(configured, sources, strict=False))
    cameras = [
        camera.model_copy(update={"source": str(source), "fps": fps or camera.fps})
        if (source := replacing.get(camera.source))
        else camera
        for camera in config.cameras
        if camera.source in replacing or not camera.live
    ]
    if all(camera.view == "teacher" for camera in cameras):
        raise InputError("SOURCE replaces the config's first camera, which must then have view: pupils")
    return cameras


def analyse(
    sources: list[Path], out: Path, config_file: Path | None, fps: float | None, seats: bool, second_view: str
) -> None:
    views = zip(("first", "second"), ("pupils", second_view), sources, strict=False)
    given = [CameraConfig(name=name, source=name, view=view) for name, view, _ in views]
    config = (
        load_config(config_file)
        if config_file
        else Config(site="local", room="a recorded room", cameras=given)
    )
    config = config.model_copy(update={"cameras": _cameras(config, sources, fps)})
    _analyse(config, open_recordings(config.cameras), out, seats)


def demo(out: Path, seconds: int) -> None:
    demo = demo_lesson(seconds)
    table = Table(title="A rendered lesson, through the real engines", title_justify="left")
    table.add_column("")
    for heading in ("Counted", "Script's truth"):
        table.add_column(heading, justify="right")
    for row in compare(_analyse(demo.config, demo.recordings, out, seats=True), demo.script):
        table.add_row(*row)
    Console().print(table)


def _analyse(config: Config, recordings: Mapping[str, Recording], out: Path, seats: bool) -> Lesson:
    make_folder(out)
    load_temporal(config.measures.actions_model)  # a bad file is refused before the work
    total_s = max(recording.duration_s or 0 for recording in recordings.values())
    with (
        open_engines(config.runtime, user_cache(), models=Models.of(config)) as engines,
        _progress(total_s) as progress,
    ):
        lesson = recorded.analyse(config, recordings, engines, progress)
    write_lesson(lesson, out, render_page(lesson, with_seats=seats, zone=config.zone))
    print(f"Wrote {out / 'report.html'}, lesson.json, seats.csv and windows.csv")
    return lesson


@contextmanager
def _progress(total_s: float) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal, and a line for each tenth in a log."""
    console = Console(stderr=True)
    tenths = 0
    with Progress(console=console, disable=not console.is_terminal, refresh_per_second=2) as bar:
        task = bar.add_task("Reading the lesson", total=total_s or None)

        def advance(done_s: float) -> None:
            nonlocal tenths
            bar.update(task, completed=done_s)
            if bar.disable and total_s and (reached := min(int(10 * done_s / total_s + 1e-6), 10)) > tenths:
                tenths = reached
                print(f"Reading the lesson: {10 * tenths}%", file=sys.stderr)

        yield advance
