"""python -m tests.bench_fleet times the collector against real mosquitto, SQLite and PostgreSQL."""

import os
import re
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.central import Central
from tests.servers import postgres, wait_until


def peak_mb(process):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) // 1000


def measure(database, rooms, windows):
    """The messages wait at the broker, so that the collector's rate is its own."""
    with tempfile.TemporaryDirectory() as folder:
        central = Central(
            Path(folder), database or Path(folder, "fleet.sqlite"), [f"r{n}" for n in range(rooms)]
        )
        with closing(central):
            central.start_collector()
            central.stop_collector()
            with central.acl(lambda acl: acl.replace("pattern read ", "pattern readwrite ")):
                assert central.tool("simulate", "--windows", str(windows), "--live").returncode == 0
            start_s = time.monotonic()
            central.start_collector()
            wait_until(lambda: central.count("windows") == rooms * windows, 600, lambda: time.sleep(0.25))
            rate = rooms * windows / (time.monotonic() - start_s)
            assert "gap" not in central.tool("report").stdout
            memory_mb = f"{peak_mb(central.collectors['a'])} | {peak_mb(central.broker.process)}"
            return f"{rooms * windows:,} | {rate:,.0f} | {memory_mb}"


if __name__ == "__main__":
    os.environ["PATH"] += ":/usr/sbin"
    print(
        "| Load | Database | Stored, of as many sent | Messages a second | Collector, MB | Broker, MB |\n"
        + "|---" * 6
        + "|"
    )
    with postgres() as new_database:
        for load, rooms, windows in (
            ("1,000 rooms, 45 minutes", 1000, 45),
            ("40 rooms, a day each", 40, 1440),
        ):
            for name, database in (("SQLite", None), ("PostgreSQL", new_database())):
                print(f"| {load} | {name} | {measure(database, rooms, windows)} |", flush=True)
