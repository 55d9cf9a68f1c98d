"""Random faults between the real daemon and PostgreSQL. FAULT_ROUNDS=200 gives the long run."""

import json
import os
import random
import signal
import subprocess
import time
from contextlib import closing, suppress

from edge.store.database import open_for_reading
from tests.central import PASSWORD, Central
from tests.conftest import COMMAND
from tests.media import numbered, write_folder
from tests.servers import Link, wait_until

ROUNDS = int(os.environ.get("FAULT_ROUNDS", "10"))
FAULTS = ("kill the daemon", "restart the broker", "cut the link", "refuse by ACL", "kill the collector")


def test_no_closed_window_is_lost_or_stored_twice(tmp_path, new_postgres):
    rng = random.Random(6)

    def start_daemon(frames):
        mqtt = central.login(port=link.port).model_dump() | {"password": PASSWORD}
        cameras = [{"name": "a", "source": frames, "fps": 1 / 30}]  # each frame closes a window
        config = {
            "site": "north",
            "room": "b204",
            "state_dir": "state",
            "window_seconds": 30,
            "cameras": cameras,
            "mqtt": mqtt,
        }
        (tmp_path / "room.yaml").write_text(json.dumps(config))
        return subprocess.Popen(
            [*COMMAND, "run", "--config", tmp_path / "room.yaml"], stderr=subprocess.DEVNULL
        )

    def on_the_box(table):
        if not (tmp_path / "state/status.json").exists():
            return []
        with open_for_reading(tmp_path / "state") as db:
            return db.execute(f"SELECT seq FROM {table} ORDER BY seq").fetchall()

    write_folder(tmp_path / "long", (numbered(n % 100) for n in range(600)))
    write_folder(tmp_path / "short", [numbered(1)])
    with closing(Central(tmp_path, new_postgres())) as central, closing(Link(central.broker.port)) as link:
        central.start_collector()
        daemon = start_daemon("long")
        try:
            for fault in rng.sample(FAULTS * (ROUNDS // len(FAULTS)), ROUNDS):
                if daemon.poll() is not None:
                    daemon = start_daemon("long")
                closed = len(on_the_box("windows"))
                wait_until(lambda: len(on_the_box("windows")) > closed or daemon.poll() is not None, 60)  # noqa: B023
                time.sleep(rng.uniform(0, 1.2))
                if fault == "kill the daemon":
                    daemon.kill()
                    daemon.wait()
                elif fault == "restart the broker":
                    central.broker.stop()
                    central.start_broker()
                elif fault == "cut the link":
                    link.cut()
                    time.sleep(rng.uniform(0, 0.5))
                    link.up = True
                elif fault == "refuse by ACL":
                    with central.acl(lambda acl: acl.replace("write classroom/v1/north", "write elsewhere")):
                        time.sleep(rng.uniform(0.1, 0.5))
                else:
                    central.stop_collector(how=signal.SIGKILL)
                    central.start_collector()
        finally:
            daemon.kill()
            daemon.wait()
        assert start_daemon("short").wait() == 0
        assert len(on_the_box("windows")) > ROUNDS
        for table in ("windows", "lessons"):
            with suppress(AssertionError):  # the comparison below says what is missing
                wait_until(lambda: central.count(f"recorded_{table}") >= len(on_the_box(table)))  # noqa: B023
            stored = central.read(f"SELECT seq FROM recorded_{table} ORDER BY seq")
            assert stored == on_the_box(table), f"lost: {sorted(set(on_the_box(table)) - set(stored))}"
        print(f"{ROUNDS} faults, {len(on_the_box('windows'))} windows, {len(on_the_box('lessons'))} lessons")
