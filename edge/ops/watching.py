"""A look through the cameras, for commands that run while the daemon does not."""

import itertools
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from edge.capture.addresses import check_sources
from edge.capture.frames import Tick
from edge.capture.live import LiveCameras
from edge.capture.recordings import open_recordings, play
from edge.config.types import Config

_FIRST_PICTURE_S = 10.0
_RATE = 1.0


@contextmanager
def watch(config: Config) -> Iterator[tuple[Iterator[Tick], dict[str, str]]]:
    """About a tick a second from when the cameras are up, and the fault of each that never came up."""
    check_sources(config.cameras)
    if not config.cameras[0].live:
        yield play(open_recordings(config.cameras), config.cameras, _RATE), {}
        return
    with closing(LiveCameras(config.cameras, config.sample_rate)) as cameras:
        deadline_s = time.monotonic() + _FIRST_PICTURE_S
        while (
            any(picture is None for picture in cameras.pictures().values()) and time.monotonic() < deadline_s
        ):
            time.sleep(0.1)

        def ticks() -> Iterator[Tick]:
            start_s = time.monotonic()
            for time_s in itertools.count(0, 1 / _RATE):
                time.sleep(max(start_s + time_s - time.monotonic(), 0))
                yield Tick(time_s, 1 / _RATE, cameras.pictures())

        yield ticks(), cameras.faults()
