"""Checks that a box is ready, and names the fix for what is not."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.arrays import Image
from edge.config.types import CameraConfig, Config
from edge.errors import InputError, RunError
from edge.inference.engines import Engines, Models, open_engines
from edge.messages.types import topic_for
from edge.ops.watching import watch
from edge.pipeline.clock import Clock
from edge.publish.call import try_broker
from edge.store.status import Status, read_status
from edge.vision.people import PRESENT_SCORE
from edge.vision.reading import READABLE_HEAD_PX, read_picture_fully

_LEAST_FREE_MB = 500
_DIM_LEVEL = 45


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warn", "FAIL"]
    subject: str
    words: str


def _picture(camera: CameraConfig, image: Image, engines: Engines, min_group: int) -> Iterator[Finding]:
    subject, people = f"camera {camera.name}", read_picture_fully(engines, image, PRESENT_SCORE)
    yield Finding("ok", subject, f"{image.shape[1]}x{image.shape[0]}, {len(people)} people in view")
    if image.mean() < _DIM_LEVEL:
        yield Finding(
            "warn", subject, "the picture is dim; switch the lights on, or turn the camera from the windows"
        )
    if camera.view == "pupils" and len(people):
        if small := int(np.sum(people.heads[:, 2] < READABLE_HEAD_PX)):
            yield Finding(
                "warn",
                subject,
                f"{small} heads are under {READABLE_HEAD_PX} px; use a larger size or a narrower lens",
            )
        if people.readable.sum() < min_group:
            yield Finding(
                "warn", subject, f"with fewer than {min_group} readable pupils, no figures are published"
            )


def _seeing(config: Config) -> Iterator[Finding]:
    with ExitStack() as stack:
        try:
            engines = stack.enter_context(
                open_engines(config.runtime, config.engine_cache, models=Models.of(config))
            )
        except RunError as error:
            yield Finding("FAIL", "engines", str(error))
            return
        yield Finding(
            "ok",
            "engines",
            f"{engines.backend} on {engines.device}, {engines.agreement:.0%} agreement with float",
        )
        for backend, setback, detail in engines.passed_over:
            yield Finding(
                "ok" if setback == "not_installed" else "warn", "engines", f"not using {backend}: {detail}"
            )
        try:
            with watch(config) as (ticks, faults):
                pictures = next(ticks).images
        except InputError as error:
            yield Finding("FAIL", "cameras", str(error))
            return
        for camera in config.cameras:
            if (image := pictures[camera.name]) is None:
                yield Finding(
                    "FAIL",
                    f"camera {camera.name}",
                    faults.get(camera.name, "the picture is blank; check the lens cap and the lights"),
                )
            else:
                yield from _picture(camera, image, engines, config.privacy.min_group)


def _from_daemon(status: Status) -> Iterator[Finding]:
    """A running daemon holds the cameras and the GPU, so it is asked instead."""
    yield Finding("ok", "engines", f"{status.health.runtime}, in the running daemon")
    for camera in status.health.cameras:
        yield Finding(
            "ok" if camera.state in ("ok", "closed") else "warn" if camera.state == "moved" else "FAIL",
            f"camera {camera.name}",
            camera.state,
        )
    yield from (Finding("warn", "daemon", problem) for problem in status.problems)


def examine(config: Config) -> Iterator[Finding]:
    status = read_status(config.state_dir)
    yield from _from_daemon(status) if status and status.running else _seeing(config)
    if Clock(config.trust_clock).trusted_s() is None:
        yield Finding(
            "FAIL" if config.timetable else "warn", "clock", "not synchronised; run timedatectl set-ntp true"
        )
    else:
        yield Finding("ok", "clock", "synchronised")
    given = [camera.seats.count for camera in config.cameras if camera.seats]
    if given and max(given) < config.privacy.min_group:
        yield Finding(
            "warn",
            "seats",
            f"{max(given)} seats can never make the minimum group of {config.privacy.min_group}",
        )
    nearest = next(
        folder for folder in (config.state_dir, *config.state_dir.absolute().parents) if folder.exists()
    )
    free_mb = shutil.disk_usage(nearest).free // 10**6
    if free_mb < _LEAST_FREE_MB:
        yield Finding("FAIL", "disk", f"{free_mb} MB free; make {_LEAST_FREE_MB} MB free, or move state_dir")
    else:
        yield Finding("ok", "disk", f"{free_mb} MB free")
    if config.mqtt:
        problem = try_broker(config.mqtt, topic_for(config.site, config.room, "doctor"))
        yield Finding("FAIL" if problem else "ok", "broker", problem or "accepts this box's login and topics")
