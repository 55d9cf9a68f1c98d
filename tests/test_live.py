"""Lessons on live cameras: replayed detections first, then the daemon itself."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest

from edge.demo.camera import aim
from edge.lesson.windows import split_into_windows
from edge.pipeline.live import LiveLessons
from edge.pipeline.recorder import Recorder
from edge.store.database import throwaway
from edge.store.loading import load_lesson
from edge.store.outbox import Outbox
from edge.store.seat_maps import load_seat_maps
from edge.store.status import read_status
from tests.builders import MODEL, SIZE_WH, Scene, classroom, config, replay
from tests.conftest import COMMAND
from tests.media import numbered
from tests.servers import MjpegCamera, wait_until

MONDAY = datetime(2027, 1, 4, 9, tzinfo=timezone.utc)


def live(db, scene, minutes):
    """One start of the daemon. Returns the cameras found moved, and all messages so far."""
    lessons = LiveLessons(db, Recorder(db, config(), MODEL, "live"), config())
    for offset_s, samples in split_into_windows(scene.samples(60 * minutes, 0.5), 60):
        lessons.add(offset_s, samples, MONDAY + timedelta(seconds=offset_s), clock_trusted=True)
    lessons.end()
    return lessons.moved, [json.loads(letter.payload) for letter in Outbox(db).unsent(0, 999)]


def test_windows_are_sent_during_lessons_only():
    def does(seat, time_s):
        return set() if 120 <= time_s < 300 or time_s >= 720 or seat == "R1C1" else None

    _, messages = live(throwaway(), Scene(does=does, works=lambda camera, t: t < 780), 15)
    assert [(message.get("state", "lesson"), message["start"][14:16]) for message in messages] == [
        *(("observed", minute) for minute in ("02", "03", "04")),
        *(("suppressed", minute) for minute in ("05", "06", "07")),
        ("lesson", "02"),
        ("observed", "12"),
        *(("unobserved", minute) for minute in ("13", "14")),
        ("lesson", "12"),
    ]


def test_seats_keep_their_names_across_a_restart_and_a_recording_leaves_them_alone():
    db = throwaway()
    live(db, Scene(), 2)
    learned = load_seat_maps(db)["front"].heads
    replay(Scene(classroom(3, 6, seed=5)), 60, db=db)
    assert (load_seat_maps(db)["front"].heads == learned).all()
    moved, _ = live(db, Scene(does=lambda seat, t: None if "1" in seat else set()), 2)
    assert [seat.label for seat in load_lesson(db, 3, config()).seats] == [
        seat for seat in classroom().seats() if "1" not in seat
    ]
    assert not moved


def test_a_moved_camera_is_noticed_and_its_seats_are_learned_anew(caplog):
    db = throwaway()
    live(db, Scene(), 2)
    knocked = Scene(cameras={"front": aim((0, 0, 2.9), (0.7, 3.2, 0.9), 92, SIZE_WH)})
    moved, messages = live(db, knocked, 2)
    assert (moved, messages[-1]["people"], len(load_seat_maps(db)["front"])) == ({"front"}, 20, 20)
    assert "have moved" in caplog.text
    assert not live(db, knocked, 2)[0]


@pytest.fixture
def camera():
    rng = np.random.default_rng(0)
    with MjpegCamera(lambda: numbered(int(rng.integers(100)))) as camera:
        yield camera


@contextmanager
def daemon(tmp_path, camera, *lines, command=COMMAND):
    """The daemon on a live camera, and the socket on which it would talk to systemd."""
    text = f"site: north\nroom: b204\nstate_dir: state\ncameras: [{{name: front, source: '{camera.url}'}}]\n"
    (tmp_path / "room.yaml").write_text(text + "\n".join(lines))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        systemd.settimeout(30)
        environment = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify")}
        with subprocess.Popen(
            [*command, "run", "--config", tmp_path / "room.yaml"], env=environment
        ) as process:
            try:
                assert systemd.recv(99) == b"READY=1"
                yield process, systemd
            finally:
                process.kill()


def test_health_follows_the_camera_and_sigterm_is_quick_while_it_hangs(
    tmp_path, camera, broker, subscribe, cli
):
    broker.start()
    subscriber = subscribe()

    def health():
        return (subscriber.of_type("health") or [{}])[-1]

    with daemon(tmp_path, camera, f"mqtt: {{host: 127.0.0.1, port: {broker.port}}}") as (process, _):
        wait_until(lambda: health().get("cameras") == [{"name": "front", "state": "ok"}])
        if health()["runtime"].startswith("cpu"):
            assert [entry["runtime"] for entry in health()["passed_over"]] == [
                "tensorrt-int8",
                "tensorrt-fp16",
            ]
        status = cli("status", "--config", "room.yaml", "--json")
        assert (status.returncode, json.loads(status.stdout)["health"]["runtime"]) == (0, health()["runtime"])
        camera.picture = lambda: None
        wait_until(lambda: health()["cameras"][0]["state"] == "down")
        process.send_signal(signal.SIGTERM)
        assert process.wait(5) == 0
    wait_until(lambda: subscriber.of_type("status")[-1]["state"] == "offline")
    assert subscriber.of_type("window") == []


HANG_ON_CALL_10 = """
import itertools, time
from edge.cli.main import main
from edge.inference.cpu import CpuEngine
calls, run = itertools.count(), CpuEngine.run
CpuEngine.run = lambda *arguments: run(*arguments) if next(calls) < 10 else time.sleep(99)
main()
"""


def test_the_watchdog_is_fed_until_an_engine_hangs(tmp_path, camera):
    with daemon(tmp_path, camera, "runtime: cpu", command=[sys.executable, "-c", HANG_ON_CALL_10]) as (
        process,
        systemd,
    ):
        systemd.settimeout(3)
        pings, deadline_s = 0, time.monotonic() + 40
        with suppress(TimeoutError):
            while time.monotonic() < deadline_s:
                pings += systemd.recv(99) == b"WATCHDOG=1"
        assert pings > 2
        assert time.monotonic() < deadline_s
        assert process.poll() is None


def test_reload_pause_and_resume_reach_the_running_daemon(tmp_path, camera, cli):
    def health():
        status = read_status(tmp_path / "state")
        return status and status.health

    with daemon(tmp_path, camera, "trust_clock: true") as (process, _):
        wait_until(lambda: health() and health().cameras[0].state == "ok")
        first, good = health().config, (tmp_path / "room.yaml").read_text()
        for bad in ("window_seconds: 5", "sample_rate: 2\nmqtt: {host: 127.0.0.1, ca_file: absent.pem}"):
            (tmp_path / "room.yaml").write_text(f"{good}\n{bad}")
            process.send_signal(signal.SIGHUP)
            time.sleep(1)
            wait_until(lambda: health().cameras[0].state == "ok")
            assert (process.poll(), health().config) == (None, first)
        (tmp_path / "room.yaml").write_text(f"{good}\nsample_rate: 2")
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: health().config != first)
        assert cli("pause", "--config", "room.yaml", "--for", "2h").returncode == 0
        wait_until(lambda: health().closed_for == "pause")
        assert health().closed_until.timestamp() == pytest.approx(time.time() + 7200, abs=30)
        assert not any(path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/children"))
        cli("resume", "--config", "room.yaml")
        wait_until(lambda: health().cameras[0].state == "ok")
