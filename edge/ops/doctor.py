"""Checks that a box is ready, and names the fix for what is not."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.arrays import Image
from edge.capture.live import LiveCameras
from edge.capture.recordings import open_recordings, play
from edge.config.types import CameraConfig, Config
from edge.errors import InputError, RunError
from edge.inference.engines import Engines, open_engines
from edge.pipeline.clock import trusted_wall_s
from edge.publish.call import try_broker
from edge.store.status import Status, read_status
from edge.vision.people import PRESENT_SCORE
from edge.vision.reading import READABLE_HEAD_PX, read_picture_fully

_FIRST_PICTURE_S = 10.0
_LEAST_FREE_MB = 500


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warn", "FAIL"]
    subject: str
    words: str


def first_pictures(config: Config) -> tuple[dict[str, Image | None], dict[str, str]]:
    """A picture from each camera, and the fault of each that is down."""
    if not config.cameras[0].live:
        return next(play(open_recordings(config.cameras), config.cameras, config.sample_rate)).images, {}
    with closing(LiveCameras(config.cameras, config.sample_rate)) as cameras:
        deadline_s = time.monotonic() + _FIRST_PICTURE_S
        while (
            any(picture is None for picture in cameras.pictures().values()) and time.monotonic() < deadline_s
        ):
            time.sleep(0.1)
        return cameras.pictures(), cameras.faults()


def _picture(camera: CameraConfig, image: Image, engines: Engines, min_group: int) -> Iterator[Finding]:
    subject, people = f"camera {camera.name}", read_picture_fully(engines, image, PRESENT_SCORE)
    yield Finding("ok", subject, f"{image.shape[1]}x{image.shape[0]}, {len(people)} people in view")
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
            engines = stack.enter_context(open_engines(config.runtime, config.engine_cache))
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
            pictures, faults = first_pictures(config)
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
            "ok" if camera.state == "ok" else "warn" if camera.state == "moved" else "FAIL",
            f"camera {camera.name}",
            camera.state,
        )
    yield from (Finding("warn", "daemon", problem) for problem in status.problems)


def examine(config: Config) -> Iterator[Finding]:
    status = read_status(config.state_dir)
    yield from _from_daemon(status) if status and status.running else _seeing(config)
    if trusted_wall_s() is None:
        yield Finding(
            "warn", "clock", "not synchronised, so times are marked untrusted; run timedatectl set-ntp true"
        )
    else:
        yield Finding("ok", "clock", "synchronised")
    nearest = next(
        folder for folder in (config.state_dir, *config.state_dir.absolute().parents) if folder.exists()
    )
    free_mb = shutil.disk_usage(nearest).free // 10**6
    if free_mb < _LEAST_FREE_MB:
        yield Finding("FAIL", "disk", f"{free_mb} MB free; make {_LEAST_FREE_MB} MB free, or move state_dir")
    else:
        yield Finding("ok", "disk", f"{free_mb} MB free")
    if config.mqtt:
        problem = try_broker(config.mqtt)
        yield Finding("FAIL" if problem else "ok", "broker", problem or "accepts this box's login")
