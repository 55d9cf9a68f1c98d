"""The process that reads one live source. A read can hang for good, and only a process can be killed.

It takes its camera on standard input, where `ps` cannot show a password, and writes to standard output
a JSON line for each frame followed by its pixels, or one line with the fault that ended it.
"""

import errno
import json
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import av
import cv2

from edge.arrays import Image
from edge.capture.addresses import gstreamer_pipeline, url_of
from edge.capture.frames import MAX_PIXELS
from edge.capture.video import to_image
from edge.config.types import CameraConfig
from edge.errors import RunError

_TIMEOUT_S = 4.0
Frames = Generator[Callable[[], Image], None, None]  # lazily, so that only sampled frames are converted


def _ffmpeg_frames(camera: CameraConfig) -> Frames:
    if camera.source.startswith("/"):
        options = {"input_format": "mjpeg", "video_size": camera.size} | (
            {"framerate": str(camera.fps)} if camera.fps else {}
        )
        container = av.open(camera.source, "r", "v4l2", options)
    else:
        options = {
            "rtsp_transport": "tcp",
            "allowed_media_types": "video",
            "fflags": "nobuffer",
            "analyzeduration": "500000",
        }
        container = av.open(url_of(camera.source), "r", options=options, timeout=_TIMEOUT_S)
    with container:
        if not container.streams.video:
            raise RunError("the source has no video")
        stream = container.streams.video[0]
        for packet in container.demux(stream):
            if (
                stream.codec_context.name == "mjpeg" and packet.size
            ):  # each frame stands alone, so skip decoding too
                yield partial(lambda packet: to_image(packet.decode()[0]), packet)
                continue
            try:
                frames = stream.decode(packet)
            except av.error.InvalidDataError:  # joined between key frames, or a damaged packet
                continue
            yield from (partial(to_image, frame) for frame in frames if not frame.is_corrupt)


def _gstreamer_frames(pipeline: str) -> Frames:
    if not re.search(r"GStreamer:\s+YES", cv2.getBuildInformation()):
        raise RunError(
            f"the OpenCV in {Path(cv2.__file__).parent} lacks GStreamer; uninstall every opencv-python"
            " wheel, and use a venv with --system-site-packages so that JetPack's own is found"
        )
    capture = cv2.VideoCapture(pipeline, cv2.CAP_GSTREAMER)
    try:
        while capture.grab():
            yield lambda: capture.retrieve()[1]
    finally:
        capture.release()  # a CSI session that is left open blocks the next
    hint = "; if a CSI camera is stuck, restart nvargus-daemon" if pipeline.startswith("nvargus") else ""
    raise RunError(f"GStreamer gives no picture{hint}")


def explain(error: Exception) -> str:
    """Never the library's own message, which quotes the address and its password."""
    if isinstance(error, RunError):
        return str(error)
    if getattr(error, "errno", None) == errno.ENOSPC:
        return (
            "the USB bus lacks the bandwidth (the disk is not full); use MJPG, a smaller size or another bus"
        )
    if isinstance(error, av.error.ExitError):
        return "it does not answer"
    return str(getattr(error, "strerror", None) or type(error).__name__)


def _sampled(frames: Frames, period_s: float) -> Iterator[Image]:
    due_s = 0.0
    for convert in frames:
        if (now_s := time.monotonic()) >= due_s:
            due_s = max(due_s + period_s, now_s + period_s / 2)
            try:
                yield convert()
            except av.error.InvalidDataError:
                continue


def _say(line: dict[str, Any], pixels: Any = b"") -> None:
    sys.stdout.buffer.writelines([json.dumps(line).encode() + b"\n", pixels])
    sys.stdout.buffer.flush()


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(2)
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    order = json.loads(sys.stdin.readline())
    camera = CameraConfig(**order["camera"])
    threading.Thread(target=_end_with_parent, daemon=True).start()
    pipeline = gstreamer_pipeline(camera, order["rate"])
    try:
        with closing(_gstreamer_frames(pipeline) if pipeline else _ffmpeg_frames(camera)) as frames:
            for image in _sampled(frames, 1 / order["rate"]):
                if image.size > 3 * MAX_PIXELS:
                    raise RunError(f"a frame may have at most {MAX_PIXELS // 10**6} megapixels")
                _say({"shape": image.shape}, image.data)
        _say({"fault": "the stream ended"})
    except Exception as error:
        _say({"fault": explain(error)})


if __name__ == "__main__":
    main()
