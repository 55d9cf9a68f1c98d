"""Live cameras: the newest frame of each, whatever the others do."""

import json
import logging
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from edge.arrays import Image
from edge.capture.addresses import shown
from edge.capture.framing import frame_for
from edge.config.types import CameraConfig
from edge.messages.types import CameraState

log = logging.getLogger(__name__)
READER = [sys.executable, "-m", "edge.capture.reader"]
_STALE_S = 2.0
_FROZEN_S = 5.0  # a real sensor never repeats itself exactly
_SILENT_S = 12.0
_RETRY_S = (0.5, 10.0)  # first and longest
_EXIT_S = 1.0
_DARK_LEVEL = 30


class LiveSource:
    """Keeps a reader process running, and holds its newest frame."""

    def __init__(self, camera: CameraConfig, rate: float) -> None:
        self._camera, self._rate = camera, rate
        self._newest: tuple[Image, float, float] | None = None  # with when it came, and when it last differed
        self._heard_s = 0.0
        self._closing, self._ended = threading.Event(), threading.Event()
        self.fault = "no picture yet"
        self._thread = threading.Thread(target=self._supervise, name=f"camera {camera.name}", daemon=True)
        self._thread.start()

    def newest(self) -> tuple[Image | None, CameraState]:
        newest = self._newest
        if newest is None or time.monotonic() - newest[1] > _STALE_S + 1 / self._rate:
            return None, "down"
        image, came_s, changed_s = newest
        return (None, "frozen") if came_s - changed_s > _FROZEN_S else (image, "ok")

    def stop(self) -> None:
        self._closing.set()
        self._ended.set()

    def join(self) -> None:
        self._thread.join()

    def _supervise(self) -> None:
        retry_s, logged = _RETRY_S[0], ""
        while not self._closing.is_set():
            started_s = time.monotonic()
            self._read_until_failure()
            if self._newest and self._newest[1] > started_s + _RETRY_S[1]:
                retry_s, logged = _RETRY_S[0], ""
            self._newest = None
            if self.fault != logged and not self._closing.is_set():
                log.warning(
                    "camera %s (%s): %s; retrying", self._camera.name, shown(self._camera.source), self.fault
                )
                logged = self.fault
            self._closing.wait(retry_s)
            retry_s = min(2 * retry_s, _RETRY_S[1])

    def _read_until_failure(self) -> None:
        order = {"camera": self._camera.model_dump(mode="json"), "rate": self._rate}
        # Its standard error is dropped, as FFmpeg and GStreamer print the address and its password there.
        with subprocess.Popen(
            READER,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as reader:
            self._ended.clear()
            self._heard_s = time.monotonic()
            receiver = threading.Thread(target=self._receive, args=(reader, json.dumps(order)), daemon=True)
            receiver.start()
            while not self._closing.is_set() and not self._ended.wait(0.25):
                if time.monotonic() - self._heard_s > _SILENT_S + 1 / self._rate:
                    self.fault = "it sends no picture"
                    break
            reader.terminate()
            with suppress(subprocess.TimeoutExpired):
                reader.wait(_EXIT_S)
            reader.kill()
            receiver.join()

    def _receive(self, reader: "subprocess.Popen[bytes]", order: str) -> None:
        assert reader.stdin
        assert reader.stdout
        with suppress(BrokenPipeError):
            os.write(reader.stdin.fileno(), order.encode() + b"\n")
        while (line := reader.stdout.readline()).endswith(b"\n"):
            header = json.loads(line)
            if "fault" in header:
                self.fault = header["fault"]
                break
            size = math.prod(header["shape"])
            if len(pixels := reader.stdout.read(size)) < size:
                break
            image, self._heard_s = np.frombuffer(pixels, np.uint8).reshape(header["shape"]), time.monotonic()
            last = self._newest
            same = last is not None and np.array_equal(last[0][::7, ::7], image[::7, ::7])
            self._newest = (image, self._heard_s, last[2] if last and same else self._heard_s)
            self.fault = "the stream stopped"
        self._ended.set()


class LiveCameras:
    def __init__(self, cameras: Sequence[CameraConfig], rate: float) -> None:
        by_source = {camera.source: camera for camera in cameras}
        self._cameras = cameras
        self._sources = {source: LiveSource(camera, rate) for source, camera in by_source.items()}
        self.states: dict[str, CameraState] = {camera.name: "down" for camera in cameras}

    def pictures(self) -> dict[str, Image | None]:
        pictures = {}
        for camera in self._cameras:
            image, state = self._sources[camera.source].newest()
            pictures[camera.name] = frame_for(camera, image)
            if image is not None and pictures[camera.name] is None:
                state = "dark" if np.median(image[::16, ::16]) < _DARK_LEVEL else "covered"
            self.states[camera.name] = state
        return pictures

    def faults(self) -> dict[str, str]:
        return {
            camera.name: self._sources[camera.source].fault
            for camera in self._cameras
            if self.states[camera.name] == "down"
        }

    def close(self) -> None:
        for source in self._sources.values():
            source.stop()
        for source in self._sources.values():
            source.join()
