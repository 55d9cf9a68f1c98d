"""Opens recordings, and samples them together on media time."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from pathlib import Path

from edge.arrays import Image
from edge.capture.folder import FrameFolder
from edge.capture.frames import Recording, Tick
from edge.capture.framing import frame_for
from edge.capture.video import VideoFile
from edge.config.types import CameraConfig
from edge.errors import InputError

_AHEAD = 4


def open_recordings(cameras: Sequence[CameraConfig]) -> dict[str, Recording]:
    """By source: the two halves of a side-by-side recording are decoded once."""
    recordings: dict[str, Recording] = {}
    for source, camera in {camera.source: camera for camera in cameras}.items():
        path = Path(source)
        try:
            recordings[source] = FrameFolder(path, camera.fps) if path.is_dir() else VideoFile(path)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
    return recordings


def _read_ahead(samples: Iterator[tuple[Image | None, ...]]) -> Iterator[tuple[Image | None, ...]]:
    """Decodes on another core while the engines work."""
    with ThreadPoolExecutor(1) as reader:
        coming = deque(reader.submit(next, samples, ()) for _ in range(_AHEAD))
        while frames := coming.popleft().result():
            coming.append(reader.submit(next, samples, ()))
            yield frames


def play(
    recordings: Mapping[str, Recording], cameras: Sequence[CameraConfig], sample_rate: float
) -> Iterator[Tick]:
    period_s = 1 / min(sample_rate, max(recording.fps for recording in recordings.values()))
    for index, frames in enumerate(
        _read_ahead(zip_longest(*(recording.sample(period_s) for recording in recordings.values())))
    ):
        by_source = dict(zip(recordings, frames, strict=True))
        yield Tick(
            index * period_s,
            period_s,
            {camera.name: frame_for(camera, by_source[camera.source]) for camera in cameras},
        )
