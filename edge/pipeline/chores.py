"""What the daemon does between samples: deliver, report, expire, and show that it is alive."""

import logging
import math
import shutil
import sqlite3
import time
from collections.abc import Mapping

from edge.config.types import Config
from edge.inference.engines import Engines
from edge.messages.types import CameraHealth, CameraState, HealthMessage, PassedOver, Sender, Source
from edge.pipeline import systemd
from edge.pipeline.clock import trusted_wall_s
from edge.publish.mqtt import Publisher
from edge.publish.printer import Printer
from edge.store.database import stream_id
from edge.store.expiry import expire
from edge.store.outbox import Outbox
from edge.store.status import WRITE_EVERY_S, Status, write_status

log = logging.getLogger(__name__)
_EXPIRE_EVERY_S = 600.0
_HEALTH_EVERY_S = 60.0
_GAUGES = {"backlog", "disk_free_mb"}  # these always drift, so a change in them waits for the next report


class Chores:
    def __init__(
        self, db: sqlite3.Connection, config: Config, sender: Sender, source: Source, engines: Engines
    ) -> None:
        self._db, self._config, self._sender, self._source, self._engines = (
            db,
            config,
            sender,
            source,
            engines,
        )
        self._outbox = Outbox(db)
        self._way_out = (
            Publisher(config.mqtt, sender, stream_id(db), self._outbox)
            if config.mqtt
            else Printer(self._outbox)
        )
        self._reported: HealthMessage | None = None
        self._checked_s = self._reported_s = -math.inf
        self._expired_s = time.monotonic()
        self._cameras: Mapping[str, CameraState] = {camera.name: "down" for camera in config.cameras}
        self._faults: Mapping[str, str] = {}
        self.keeping_up = True
        self._expire()

    def do(self, cameras: Mapping[str, CameraState], faults: Mapping[str, str]) -> None:
        """Call once a sample, on the engines' thread: if they hang, the watchdog is not fed."""
        systemd.notify("WATCHDOG=1")
        now_s, changed = time.monotonic(), cameras != self._cameras
        self._cameras, self._faults = dict(cameras), faults
        if changed or now_s - self._checked_s >= WRITE_EVERY_S:
            self._checked_s, health = now_s, self._write_status(running=True)
            last = self._reported
            if (
                last is None
                or now_s - self._reported_s >= _HEALTH_EVERY_S
                or health.model_dump(exclude=_GAUGES) != last.model_dump(exclude=_GAUGES)
            ):
                self._way_out.report(health)
                self._reported, self._reported_s = health, now_s
        if now_s - self._expired_s >= _EXPIRE_EVERY_S:
            self._expire()
        self._way_out.pump()

    def rest(self, seconds: float) -> None:
        """Spend idle time on a backlog."""
        self._way_out.pump(seconds)

    def finish(self, drain_s: float) -> None:
        try:
            self._way_out.drain(drain_s)
        finally:
            self._way_out.close()
        self._expire()
        if backlog := self._write_status(running=False).backlog:
            log.warning("%d messages are still queued, and go out on the next run", backlog)

    def _expire(self) -> None:
        now_s = time.monotonic()
        if dropped := expire(
            self._db, self._config.privacy.keep_days, now_s - self._expired_s, trusted_wall_s()
        ):
            log.error("the outbox is full: its %d oldest messages were dropped", dropped)
        self._expired_s = now_s

    def _write_status(self, running: bool) -> HealthMessage:
        passed_over = self._engines.passed_over
        health = HealthMessage(
            **dict(self._sender),
            stream=stream_id(self._db),
            source=self._source,
            cameras=[CameraHealth(name=name, state=state) for name, state in self._cameras.items()],
            runtime=self._engines.backend,
            passed_over=[PassedOver(runtime=backend, cause=cause) for backend, cause, _ in passed_over],
            keeping_up=self.keeping_up,
            clock_trusted=trusted_wall_s() is not None,
            backlog=self._outbox.backlog(),
            refused=self._way_out.refused,
            disk_free_mb=shutil.disk_usage(self._config.state_dir).free // 10**6,
        )
        problems = [f"not using {backend}: {detail}" for backend, _, detail in passed_over]
        problems += [f"camera {name}: {fault}" for name, fault in self._faults.items()]
        problems += [f"MQTT: {self._way_out.problem}"] if self._way_out.problem else []
        write_status(self._config.state_dir, Status(running=running, health=health, problems=problems))
        return health
