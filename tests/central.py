"""A central server as docs/collector.md sets it up, with the generated broker config."""

import json
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

from edge.config.types import MqttConfig
from tests.servers import Broker, wait_until
from tools.collector.tables import Database

PASSWORD = "test-only"


class Central:
    def __init__(self, folder, database, rooms=("b204", "8:30 三年级"), **settings):
        self.folder, self.database, self.broker, self.collectors = folder, str(database), Broker(folder), {}
        mqtt = {"host": "127.0.0.1", "port": self.broker.port, "username": "classroom", "password": PASSWORD}
        fleet = {"mqtt": mqtt, "database": self.database, "sites": {"north": list(rooms)}}
        (folder / "fleet.yaml").write_text(json.dumps(fleet | settings))
        users = self.tool("broker-config", "--out", folder).stdout.split()
        (folder / "passwords").write_text("".join(f"{user}:{PASSWORD}\n" for user in ["classroom", *users]))
        subprocess.run(["mosquitto_passwd", "-U", folder / "passwords"], check=True)
        self.start_broker()

    def _command(self, name, *arguments):
        return [
            sys.executable,
            "-m",
            "tools.collector",
            name,
            "--config",
            self.folder / "fleet.yaml",
            *arguments,
        ]

    def tool(self, *arguments):
        return subprocess.run(
            self._command(*arguments), capture_output=True, text=True, cwd=Path(__file__).parents[1]
        )

    def start_broker(self, *lines):
        self.broker.start(
            (self.folder / "classroom.conf").read_text(), f"persistence_location {self.folder}/", *lines
        )

    def start_collector(self, name="a"):
        log = self.folder / f"collector-{name}.log"
        with log.open("w") as file:
            self.collectors[name] = subprocess.Popen(
                self._command("run", "--name", name), stderr=file, cwd=Path(__file__).parents[1]
            )
        wait_until(lambda: "collecting" in log.read_text())

    def stop_collector(self, name="a", how=signal.SIGTERM):
        self.collectors[name].send_signal(how)
        return self.collectors.pop(name).wait()

    @contextmanager
    def acl(self, change):
        path = self.folder / "acl"
        original = path.read_text()
        path.write_text(change(original))
        self.broker.process.send_signal(signal.SIGHUP)
        yield
        path.write_text(original)
        self.broker.process.send_signal(signal.SIGHUP)

    def login(self, user="north/b204", port=None):
        return MqttConfig(host="127.0.0.1", port=port or self.broker.port, username=user, password=PASSWORD)

    def read(self, query):
        with closing(Database(self.database)) as db:
            return db.read(query)

    def count(self, table):
        return self.read(f"SELECT count(*) FROM {table}")[0][0]

    def close(self):
        for name in list(self.collectors):
            self.stop_collector(name, signal.SIGKILL)
        self.broker.stop()
