"""Long runs that must stay flat: python -m tests.soak live|week|year."""

import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timezone
from pathlib import Path

from edge.config.timetable import Tags
from edge.demo.lesson import Film, demo_lesson
from edge.pipeline.counting import Counter
from edge.pipeline.recorder import Recorder
from edge.store.database import open_for_reading, open_for_writing
from edge.store.expiry import expire
from edge.store.outbox import Outbox
from tests.builders import MODEL, Scene, classroom, config
from tests.conftest import COMMAND
from tests.media import write_video
from tests.school import MONDAY_S, School
from tests.servers import Broker, RtspCamera

DAY_S = 86_400


def held(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    memory_kb, threads = (int(re.search(rf"{field}:\s+(\d+)", status)[1]) for field in ("VmRSS", "Threads"))
    descriptors = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return f"{memory_kb // 1000} MB, {threads} threads, {descriptors} descriptors"


def live(folder):
    """30 minutes of the real daemon on RTSP. Every 3, the camera dies and hangs and the broker restarts."""
    script = demo_lesson(100).script
    video = write_video(
        folder / "a.mp4", Film(script, script.room.pupils_camera((1280, 720)), 3).sample(1 / 3), 3
    )
    camera, broker = RtspCamera(video).__enter__(), Broker(folder).start()
    settings = {
        "site": "north",
        "room": "b204",
        "state_dir": "state",
        "sample_rate": 1,
        "cameras": [{"name": "a", "source": camera.url}],
    }
    (folder / "room.yaml").write_text(
        json.dumps(settings | {"mqtt": {"host": "127.0.0.1", "port": broker.port}})
    )
    with subprocess.Popen(
        [*COMMAND, "run", "--config", folder / "room.yaml"], stderr=subprocess.DEVNULL
    ) as daemon:
        try:
            for minute in range(3, 31, 3):
                time.sleep(50)
                camera.__exit__()
                broker.stop()
                time.sleep(15)
                camera.__enter__()
                broker.start()
                time.sleep(35)
                camera.process.send_signal(signal.SIGSTOP)
                time.sleep(20)
                camera.process.send_signal(signal.SIGCONT)
                time.sleep(60)
                print(f"minute {minute}: {held(daemon.pid)}", flush=True)
            daemon.terminate()
            print("exit code", daemon.wait(5))
        finally:
            daemon.kill()
            camera.__exit__()
            broker.stop()
    with open_for_reading(folder / "state") as db:
        print(
            db.execute("SELECT summary ->> 'state', count(*) FROM windows GROUP BY 1").fetchall(),
            "backlog",
            Outbox(db).backlog(),
        )


def week(folder):
    """Five days of six lessons, on an injected clock."""
    lessons = [
        {"days": "mon tue wed thu fri", "start": f"{hour}:00", "end": f"{hour}:45"} for hour in range(8, 14)
    ]
    with open_for_writing(folder) as db:
        school = School(
            db,
            config(state_dir=folder, sample_rate=1, timetable={"zone": "UTC", "lessons": lessons}),
            Scene(classroom(5, 6)),
        )

        def evening():
            print(
                f"day {school.now_s // DAY_S + 1:.0f}: {len(school.sent)} messages, {held(os.getpid())}",
                flush=True,
            )
            school.sent.clear()
            school.health.clear()

        school.events = {day * DAY_S + 8 * 3600: evening for day in range(5)}
        school.run(4 * DAY_S + 9 * 3600)


def year(folder):
    """190 days of six lessons with 40 seats, with nothing expired and nothing sent."""
    settings, scene = config(privacy={"keep_days": 366}), Scene(classroom(5, 8))
    counter = Counter(settings, {})
    window, labels = counter.count(0, list(scene.samples(60))), counter.room.labels()
    with open_for_writing(folder) as db:
        db.execute("PRAGMA synchronous = OFF")
        recorder = Recorder(db, settings, MODEL, "live")
        for day, hour in itertools.product(range(190), range(6)):
            for minute in range(45):
                start = datetime.fromtimestamp(
                    MONDAY_S + day * DAY_S + hour * 3600 + minute * 60, timezone.utc
                )
                recorder.record(window, labels, start, True, Tags())
            recorder.end_lesson()
            expire(db, 366, 0, start.timestamp())
        size_mb = sum(path.stat().st_size for path in folder.iterdir()) // 10**6
        print(f"{Outbox(db).backlog()} messages, {size_mb} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"live": live, "week": week, "year": year}[sys.argv[1]](Path(folder))
