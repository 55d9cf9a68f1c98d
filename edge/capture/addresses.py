"""A live source's address in the forms that FFmpeg, GStreamer and a log need."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from edge.config.types import CameraConfig
from edge.errors import InputError

log = logging.getLogger(__name__)
_TO_BGR = "nvvidconv ! video/x-raw,format=BGRx ! videoconvert ! video/x-raw,format=BGR"
_SINK = "appsink drop=true max-buffers=1 sync=false"


def url_of(source: str) -> str:
    """The URL with its login encoded, so that a password may be typed as it is."""
    scheme, _, rest = source.partition("://")
    login, at, address = rest.rpartition("@")
    if not at or "/" in login.partition(":")[0]:  # the @ is in the path
        return source
    user, colon, password = login.partition(":")
    return f"{scheme}://{quote(unquote(user), safe='')}{colon}{quote(unquote(password), safe='')}@{address}"


def shown(source: str) -> str:
    """The source without anything that could be a secret. Some cameras take the password in the path."""
    if source.startswith(("/", "csi://")):
        return source
    scheme, _, rest = url_of(source).partition("://")
    return f"{scheme}://{re.split('[/?#]', rest)[0].rpartition('@')[2]}"


def gstreamer_pipeline(camera: CameraConfig, rate: float) -> str | None:
    """The pipeline for a source that needs the Jetson's own hardware, or None for one that FFmpeg reads."""
    width, height = camera.size.split("x")
    mode = f"width={width},height={height},framerate={round(camera.fps or 30)}/1"
    if camera.source.startswith("csi://"):
        start = [
            f"nvarguscamerasrc sensor-id={camera.source.removeprefix('csi://')}",
            f"video/x-raw(memory:NVMM),{mode}",
        ]
    elif not camera.hardware_decode:
        return None
    elif camera.source.startswith("/"):
        start = [f"v4l2src device={_quoted(camera.source)}", f"image/jpeg,{mode}", "nvv4l2decoder mjpeg=1"]
    elif camera.source.startswith("rtsp"):
        source = f"rtspsrc location={_quoted(url_of(camera.source))} protocols=tcp latency=100"
        start = [source, "application/x-rtp,media=video", "parsebin", "nvv4l2decoder"]
    else:
        start = [
            f"souphttpsrc location={_quoted(url_of(camera.source))} is-live=true",
            "parsebin",
            "nvv4l2decoder",
        ]
    return " ! ".join([*start, f"videorate drop-only=true max-rate={int(2 * rate) + 1}", _TO_BGR, _SINK])


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def check_sources(cameras: Sequence[CameraConfig]) -> None:
    paths = [source for source in dict.fromkeys(camera.source for camera in cameras) if "://" not in source]
    if len({Path(path).resolve() for path in paths}) < len(paths):
        raise InputError(f"{' and '.join(paths)} are one and the same")
    for device in filter(re.compile(r"/dev/video\d+").fullmatch, paths):
        log.warning("%s can be another camera after a reboot; use its name under /dev/v4l/by-path", device)
