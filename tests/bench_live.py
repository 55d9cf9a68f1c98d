"""python -m tests.bench_live WORK times the commands as users run them. WORK keeps the rendered films."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import av
import numpy as np

from edge.capture.live import LiveCameras
from edge.config.types import CameraConfig
from edge.report.files import write_lesson
from edge.report.page import render_page
from edge.store.database import throwaway
from edge.store.loading import load_lesson
from edge.store.status import read_status
from tests.builders import Scene, classroom, config, replay
from tests.conftest import COMMAND
from tests.servers import MjpegCamera, RtspCamera, wait_until
from tools.bench.films import film, scripted

SCORES = ["engagement", "expression", "concentration", "seat_grades", "teaching_quality"]


def looped(source, path, times):
    with av.open(str(path), "w") as out:
        stream, offset = None, 0
        for _ in range(times):
            with av.open(str(source)) as film:
                stream = stream or out.add_stream_from_template(film.streams.video[0])
                for packet in film.demux(video=0):
                    if packet.size:
                        packet.pts, packet.dts, packet.stream = (
                            packet.pts + offset,
                            packet.dts + offset,
                            stream,
                        )
                        out.mux(packet)
                offset += film.streams.video[0].duration
    return path


def family(pid):
    children = [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    return [pid, *children]


def cpu_s(pids):
    ticks = (Path(f"/proc/{pid}/stat").read_text().split()[13:15] for pid in pids)
    return sum(int(each) for pair in ticks for each in pair) / os.sysconf("SC_CLK_TCK")


def memory_mb(pids):
    """Shared libraries count once."""
    return (
        sum(int(re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) for pid in pids)
        // 1000
    )


def timed(*arguments):
    start_s = time.monotonic()
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        usage = os.wait4(process.pid, 0)[2]
    return time.monotonic() - start_s, usage.ru_maxrss // 1000


def live(work, folder):
    script = scripted(5, 10, 60)
    films = [
        looped(film(work / f"5x10{side}.mp4", script, aside_m), folder / f"{side}.mp4", 4)
        for side, aside_m in (("a", -1.5), ("b", 1.5))
    ]
    with ExitStack() as stack:
        cameras = [{"name": path.stem, "source": stack.enter_context(RtspCamera(path)).url} for path in films]
        (path := folder / "room.yaml").write_text(
            json.dumps({"site": "a", "room": "a", "state_dir": "state", "cameras": cameras})
        )
        start_s, daemon = (
            time.monotonic(),
            stack.enter_context(subprocess.Popen([*COMMAND, "run", "--config", path])),
        )
        stack.callback(daemon.terminate)
        wait_until(
            lambda: (status := read_status(folder / "state")) and status.health.cameras[0].state == "ok"
        )
        print(f"run to its first sample: {time.monotonic() - start_s:.1f} s")
        time.sleep(10)
        pids, start_s = family(daemon.pid), time.monotonic()
        before_s, peak_mb = cpu_s(pids), 0
        for _ in range(120):
            time.sleep(1)
            peak_mb = max(peak_mb, memory_mb(pids))
        cores, rate = (
            (cpu_s(pids) - before_s) / (time.monotonic() - start_s),
            read_status(folder / "state").health.sample_rate,
        )
        print(f"Two live views of 50 seats: {cores:.2f} cores, at most {peak_mb} MB, {rate} samples a second")
    for arguments in (
        ["--help"],
        *([name, "--config", path] for name in ("check", "status", "privacy", "watch")),
    ):
        print(f"{arguments[0]}: {statistics.median(timed(*arguments)[0] for _ in range(3)):.2f} s")


def frame_age():
    """From a real HTTP camera's exposure, which the picture itself carries, to the pipeline's reading it."""

    def picture():
        image = np.full((1080, 1920, 3), 40, np.uint8)
        image[:540, : int(time.monotonic() * 100) % 1900 + 10] = 255
        return image

    with (
        MjpegCamera(picture) as camera,
        closing(LiveCameras([CameraConfig(name="a", source=camera.url)], 5)) as cameras,
    ):
        wait_until(lambda: cameras.pictures()["a"] is not None)
        ages_s = []
        for _ in range(100):
            time.sleep(0.207)
            if (image := cameras.pictures()["a"]) is not None:
                ages_s.append((time.monotonic() * 100 - (image[9, :, 0] > 128).sum() + 10) % 1900 / 100)
    print(f"A frame's age when read: median {statistics.median(ages_s):.2f} s, at most {max(ages_s):.2f} s")


def recorded(work, folder):
    for minutes in (4, 45):
        path = looped(film(work / "5x8.mp4", scripted(5, 8, 60)), folder / "long.mp4", minutes)
        took_s, peak_mb = timed("analyse", path, "--out", folder / "out")
        speed = 60 * minutes / took_s
        print(f"analyse, {minutes} minutes: {speed:.1f} times real time, at most {peak_mb} MB", flush=True)


def page(_, folder):
    def does(seat, time_s):
        return {
            "happiness",
            ("look_up", "look_down", "turn", "hand_raised")[int(time_s / 17 + int(seat[-1])) % 4],
        }

    db, scene = throwaway(), Scene(classroom(10, 12), does, teaching=lambda time_s: "silent")
    replay(scene, 3 * 3600, rate=0.2, db=db, scores=SCORES, window_seconds=30)
    start_s = time.monotonic()
    lesson = load_lesson(db, 1, config(scores=SCORES))
    write_lesson(lesson, folder, render_page(lesson, with_seats=True))
    size_kb = (folder / "report.html").stat().st_size // 1000
    print(f"The page of 3 hours and 120 seats: {time.monotonic() - start_s:.2f} s, {size_kb} kB")


if __name__ == "__main__":
    parts = {"live": live, "age": lambda *_: frame_age(), "recorded": recorded, "page": page}
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(sys.argv[1]), Path(folder))
