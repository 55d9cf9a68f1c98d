"""What the daemon does between samples: deliver, report, expire, and show that it is alive."""

import logging
import math
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from edge.config.types import Config
from edge.inference.engines import Engines
from edge.messages.types import CameraHealth, ClosedFor, HealthMessage, PassedOver, Sender, Source
from edge.pipeline import systemd
from edge.pipeline.clock import Clock
from edge.pipeline.pages import update_pages
from edge.publish.mqtt import Publisher
from edge.publish.printer import Printer
from edge.store.database import set_aside_files, stream_id
from edge.store.expiry import expire
from edge.store.lessons import closed_lessons
from edge.store.outbox import Outbox
from edge.store.status import WRITE_EVERY_S, Status, write_glance, write_status

log = logging.getLogger(__name__)
_EXPIRE_EVERY_S = 600.0
_HEALTH_EVERY_S = 60.0
# These always drift, so a change in them waits for the next report.
_GAUGES = {"backlog", "disk_free_mb", "sample_rate", "temperature_c"}


@dataclass(frozen=True)
class Sensed:
    """What the loop knows about the cameras."""

    states: Mapping[str, str]
    faults: Mapping[str, str] = field(default_factory=dict)
    sample_rate: float | None = None
    closed_for: ClosedFor | None = None
    closed_until: datetime | None = None
    lost_windows: int = 0


def _temperature_c() -> int | None:
    readings = []
    for zone in Path("/sys/class/thermal").glob("thermal_zone*/temp"):
        with suppress(OSError, TypeError, ValueError):  # a Jetson's idle zones refuse to be read
            readings.append(int(zone.read_bytes()) // 1000)
    return max(readings, default=None)


class Chores:
    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        sender: Sender,
        source: Source,
        engines: Engines,
        clock: Clock,
    ) -> None:
        self._db, self._config, self._sender, self._source = db, config, sender, source
        self._engines, self._clock, self._outbox = engines, clock, Outbox(db)
        self._way_out = (
            Publisher(config.mqtt, sender, stream_id(db), self._outbox)
            if config.mqtt
            else Printer(self._outbox)
        )
        self._reported: HealthMessage | None = None
        self._checked_s = self._reported_s = self._disk_failed_s = -math.inf
        self._expired_s = clock.steady_s()
        self._sensed = Sensed({camera.name: "closed" for camera in config.cameras})
        self._paged: list[int] | None = None
        self.show({})  # a crash leaves the last one behind
        self._expire()

    def do(self, sensed: Sensed) -> None:
        """Call once a sample, on the engines' thread: if they hang, the watchdog is not fed."""
        systemd.notify("WATCHDOG=1")
        now_s, before, self._sensed = self._clock.steady_s(), self._sensed, sensed
        if (sensed.states, sensed.closed_for) != (
            before.states,
            before.closed_for,
        ) or now_s - self._checked_s >= WRITE_EVERY_S:
            self._update_pages()
            self._checked_s, health, last = now_s, self._write_status(running=True), self._reported
            news = last is None or health.model_dump(exclude=_GAUGES) != last.model_dump(exclude=_GAUGES)
            if news or now_s - self._reported_s >= _HEALTH_EVERY_S:
                self._way_out.report(health)
                self._reported, self._reported_s = health, now_s
        if now_s - self._expired_s >= _EXPIRE_EVERY_S:
            self._expire()
        self.rest(0)

    def show(self, seat_states: Mapping[str, str]) -> None:
        with self._disk_may_be_full():
            write_glance(self._config.state_dir, seat_states)

    def _update_pages(self) -> None:
        with self._disk_may_be_full():
            if (closed := closed_lessons(self._db)) != self._paged:
                update_pages(self._db, self._config)
                self._paged = closed

    def rest(self, seconds: float) -> None:
        """Spend idle time on a backlog."""
        with self._disk_may_be_full():
            self._way_out.pump(seconds)

    def finish(self, drain_s: float) -> None:
        try:
            with self._disk_may_be_full():
                self._way_out.drain(drain_s)
        finally:
            self._way_out.close()
        self._expire()
        if backlog := self._write_status(running=False).backlog:
            log.warning("%d messages are still queued, and go out on the next run", backlog)

    @contextmanager
    def _disk_may_be_full(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            if isinstance(error, BrokenPipeError):  # whoever read the printed messages has gone
                raise
            if self._clock.steady_s() - self._disk_failed_s > _HEALTH_EVERY_S:
                log.error("cannot write to %s: %s", self._config.state_dir, error)
                self._disk_failed_s = self._clock.steady_s()

    def _expire(self) -> None:
        ran_s, self._expired_s = self._clock.steady_s() - self._expired_s, self._clock.steady_s()
        with self._disk_may_be_full():
            if dropped := expire(self._db, self._config.privacy.keep_days, ran_s, self._clock.trusted_s()):
                log.error("the outbox is full: its %d oldest messages were dropped", dropped)
        self._update_pages()

    def _write_status(self, running: bool) -> HealthMessage:
        passed_over, sensed, set_aside = self._engines.passed_over, self._sensed, set_aside_files(self._db)
        health = HealthMessage(
            **dict(self._sender),
            stream=stream_id(self._db),
            source=self._source,
            cameras=[CameraHealth(name=name, state=state) for name, state in sensed.states.items()],
            closed_for=sensed.closed_for,
            closed_until=sensed.closed_until,
            runtime=self._engines.backend,
            passed_over=[PassedOver(runtime=backend, cause=cause) for backend, cause, _ in passed_over],
            sample_rate=sensed.sample_rate,
            temperature_c=_temperature_c(),
            clock_trusted=self._clock.trusted_s() is not None,
            backlog=self._outbox.backlog(),
            refused=self._way_out.refused,
            disk_free_mb=shutil.disk_usage(self._config.state_dir).free // 10**6,
            lost_windows=sensed.lost_windows,
            database_set_aside=bool(set_aside),
        )
        problems = [f"not using {backend}: {detail}" for backend, _, detail in passed_over]
        problems += [f"camera {name}: {fault}" for name, fault in sensed.faults.items()]
        problems += [f"MQTT: {self._way_out.problem}"] if self._way_out.problem else []
        problems += (
            [f"{sensed.lost_windows} windows were lost, as the disk was full"] if sensed.lost_windows else []
        )
        problems += [f"the database was set aside as {path.name}: {why}" for path, why in set_aside.items()]
        with self._disk_may_be_full():
            write_status(self._config.state_dir, Status(running=running, health=health, problems=problems))
        return health
