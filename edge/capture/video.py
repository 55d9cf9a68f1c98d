"""A video file as a recording."""

import logging
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from edge.arrays import Image
from edge.capture.frames import MAX_PIXELS
from edge.errors import InputError

log = logging.getLogger(__name__)
_STILL_FORMATS = ("image2", "_pipe")
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg will draw a text file as a film
_HOLD_S = 1.0  # a frame stands for at most this long past its due time; more is a gap
_MAX_JUMP_S = 3600.0  # a larger leap in the time stamps is a fault in them


class VideoFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.stat().st_size:
            raise InputError(f"{path}: the file is empty")
        try:
            with self._open() as container:
                self._check(container)
                stream = container.streams.video[0]
                self.fps = float(stream.guessed_rate or stream.average_rate or 25)
                self.duration_s = _claimed_s(container, self.fps)
                if next(self._decode(container, []), None) is None:
                    raise InputError(f"{path}: the video has no frame that can be decoded")
        except av.error.FFmpegError:
            with path.open("rb") as file:
                is_mp4 = file.read(8)[4:] == b"ftyp"
            cause = "an MP4 that was cut short before its index was written" if is_mp4 else "not a video file"
            raise InputError(f"{path}: {cause}") from None

    def _open(self) -> InputContainer:
        # A playlist posing as a recording must not reach the network.
        return av.open(
            f"file:{self._path}", "r", options={"protocol_whitelist": "file"}, metadata_errors="replace"
        )

    def _check(self, container: InputContainer) -> None:
        streams = container.streams.video
        if not streams or streams[0].codec_context is None or streams[0].codec_context.name in _TEXT_CODECS:
            raise InputError(f"{self._path}: not a video file")
        if container.format.name.endswith(_STILL_FORMATS) and self._path.suffix.lower() not in (
            ".mjpg",
            ".mjpeg",
        ):
            raise InputError(f"{self._path}: a single picture, not a video; use inspect for pictures")
        if streams[0].width * streams[0].height > MAX_PIXELS:
            raise InputError(f"{self._path}: a frame may have at most {MAX_PIXELS // 10**6} megapixels")

    def sample(self, period_s: float) -> Iterator[Image | None]:
        faults: list[str] = []
        tick, end_s = 0, 0.0
        with self._open() as container:
            for frame, start_s, end_s in self._timed(self._decode(container, faults)):
                image = None
                while (due_s := tick * period_s) < end_s - 1e-4:
                    if due_s > start_s + 1 / self.fps + _HOLD_S:
                        yield None
                    else:
                        image = to_image(frame) if image is None else image
                        yield image
                    tick += 1
        if self.duration_s is not None and end_s < self.duration_s - max(0.5, 2 / self.fps):
            log.warning(
                "%s: the recording is cut short: it ends after %.1f s of %.1f s",
                self._path,
                end_s,
                self.duration_s,
            )
        elif faults:
            log.warning(
                "%s: the recording is cut short or damaged: %s; read %.1f s", self._path, faults[0], end_s
            )

    @staticmethod
    def _decode(container: InputContainer, faults: list[str]) -> Iterator[av.VideoFrame]:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        try:
            for packet in container.demux(stream):
                try:
                    frames = stream.decode(packet)
                except av.error.FFmpegError as error:
                    faults.append(str(error.strerror))
                    continue
                if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
                    faults.append("a frame is incomplete")
                yield from frames
        except av.error.FFmpegError as error:
            faults.append(str(error.strerror))

    def _timed(self, frames: Iterator[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, float, float]]:
        """Each frame with when it appears and when the next does, counted from the first."""
        shown, start_s = next(frames), 0.0
        latest_s = shown.time
        for frame in frames:
            step_s = 1 / self.fps if frame.time is None or latest_s is None else frame.time - latest_s
            if -_HOLD_S < step_s <= 0:  # AVI stamps frames in decoding order
                step_s = 0.0
            else:
                step_s, latest_s = step_s if 0 < step_s < _MAX_JUMP_S else 1 / self.fps, frame.time
            yield shown, start_s, start_s + step_s
            shown, start_s = frame, start_s + step_s
        yield shown, start_s, start_s + 1 / self.fps


def _claimed_s(container: InputContainer, fps: float) -> float | None:
    stream = container.streams.video[0]
    if (
        container.format.name == "avi" and stream.frames
    ):  # FFmpeg shortens a cut AVI's duration, but not its count
        return float(stream.frames / (stream.average_rate or fps))
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return container.duration / av.time_base if container.duration else None


def to_image(frame: av.VideoFrame) -> Image:
    """Upright, as a player would show it."""
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="bgr24"), round(frame.rotation / 90)))
